"""Worked examples of turns, silences and what is left out."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from annotator.formats.annotations import read_annotation
from annotator.measures.pipeline import measure_timing
from annotator.measures.settings import MeasureSettings
from annotator.measures.turns import find_floor, find_silences
from annotator.model.annotation import Annotation, Kind
from annotator.model.spans import as_spans, contains
from tests.measures.synthetic import measured, recorded, tier

CONSULTATIONS = Path(__file__).parents[3] / "shared" / "data" / "consultations"

#    0    2    4    6    8    10   12   14   16   18   20
# A  [----]  [------]         [------]           [---]
# B            []     [---------]           [--]
A = tier("A", (0, 2, "so"), (3, 6, "tell me"), (10, 13), (18, 19.5))
B = tier("B", (4, 4.5, "mm"), (6.5, 11), (16, 17.5))


@pytest.fixture(scope="module")
def hiss(tmp_path_factory):
    noise = np.random.default_rng(0).normal(0, 0.01, (1, 20 * 8000))
    return recorded(tmp_path_factory.mktemp("hiss"), noise, 8000)


def rows(table, *columns):
    return list(zip(*(table[name] for name in columns), strict=True))


def floor_of(*tiers, **chosen):
    return find_floor(Annotation(3600, tiers), as_spans((0, 3600)), MeasureSettings(**chosen))


def test_the_worked_example(hiss):
    tables = measured(hiss, A, B)
    assert rows(tables["turns"], "speaker", "start_s", "end_s", "speech_s", "latency_s") == [
        ("A", 0, 6, 5, None),
        ("B", 6.5, 11, 4.5, 0.5),
        ("A", 10, 13, 3, -1),
        ("B", 16, 17.5, 1.5, 3),
        ("A", 18, 19.5, 1.5, 0.5),
    ]
    assert tables["turns"]["label"][0] == "so tell me"
    assert tables["turns"]["backchannels_received"] == [1, 0, 0, 0, 0]
    assert tables["turns"]["previous_duration_s"] == [None, 6, 4.5, 3, 1.5]
    columns = (
        "kind",
        "start_s",
        "end_s",
        "speaker_before",
        "speaker_after",
        "at_backchannel",
        "long",
    )
    assert rows(tables["silences"], *columns) == [
        ("pause", 2, 3, "A", "A", 0, 0),
        ("overlap", 4, 4.5, "A", "A", 1, 0),
        ("gap", 6, 6.5, "A", "B", 0, 0),
        ("overlap", 10, 11, "B", "A", 0, 0),
        ("gap", 13, 16, "A", "B", 0, 1),
        ("gap", 17.5, 18, "B", "A", 0, 0),
    ]
    columns = "talk_time_s", "talk_share", "turns", "backchannels", "interruptions", "interrupted"
    assert rows(tables["speakers"], *columns, "latency_mean_s", "pauses") == [
        (9.5, 0.59375, 3, 0, 1, 0, -0.25, 1),
        (6.5, 0.40625, 2, 1, 0, 1, 1.75, 0),
    ]
    assert tables["segments"]["turn"] == [1, 1, None, 2, 3, 4, 5]
    assert tables["bins"]["B_speech_fraction"][3:8] == [0, 0.5, 0, 0.5, 1]
    assert tables["dyads"]["exchanges"] == [4]


def test_turns_carry_the_speakers_own_last_values(hiss):
    assert measured(hiss, A, B)["turns"]["own_previous_duration_s"] == [None, None, 6, 4.5, 3]
    apart = measured(hiss, A, B, settings=MeasureSettings(excluded=((14, 15),)))["turns"]
    assert apart["own_previous_duration_s"] == [None, None, 6, None, None]


def test_the_sessions_row_sums_silences_by_kind_length_and_speakers(hiss):
    row = {name: cell for name, (cell,) in measured(hiss, A, B)["sessions"].items()}
    expected = {
        **{"turns": 5, "silence_s": 5, "silence_share": 0.25, "pauses": 1, "pause_s": 1},
        **{"gaps": 3, "gap_s": 4, "gap_median_s": 0.5, "overlaps": 2, "overlap_s": 1.5},
        **{"gaps_0_to_1s": 2, "gaps_3_to_10s": 1, "pauses_1_to_3s": 1, "gaps_from_10s": 0},
        **{"long_silences": 1, "A_to_B_long_silence_s": 3, "B_to_A_long_silences": 0},
        **{"A_talk_time_s": 9.5, "B_backchannels": 1, "A_interruptions": 1},
    }
    assert {name: row[name] for name in expected} == expected


def test_the_timing_needs_no_audio(dialogue, monkeypatch):
    recording, *tiers = dialogue
    whole = measured(*dialogue)
    monkeypatch.delattr(type(recording), "read")
    timing = measure_timing(recording, Annotation(18, tuple(tiers)))
    assert not timing.has_voices and timing["silences"] == whole["silences"]
    assert timing["turns"]["latency_s"] == whole["turns"]["latency_s"]
    assert list(timing["speakers"]) == list(whole["speakers"])
    assert set(timing["segments"]["f0_median_hz"]) == {None}


@pytest.mark.parametrize(
    ("b", "resumes_s", "turns", "backchannels"),
    [
        ([(5.2, 5.6)], 5.8, [0, -1, 0], 1),  # in a short pause of A's
        ([(5.3, 6.1)], 6.5, [0, 1, 2], 0),  # "No, never": A stopped for it
        ([(6.5, 7)], 8, [0, 1, 2], 0),  # an answer, after a silence
        ([(5.1, 5.3), (5.5, 7.5)], 5.9, [0, 1, 1, 2], 0),  # the start of a turn
        ([(1, 4)], 8, [0, -1, 0], 0),  # speech that fails to take the floor
        ([(4.2, 5.2)], 6, [0, -1, 0], 1),  # it and A's pause are exactly as long as they may be
    ],
)
def test_what_takes_the_floor(b, resumes_s, turns, backchannels):
    floor = floor_of(tier("A", (0, 5), (resumes_s, 12)), tier("B", *b))
    assert floor.turn.tolist() == turns
    assert floor.backchannel.sum() == backchannels


@pytest.mark.parametrize(
    ("before", "said", "resumes_s", "backchannels"),
    [
        ("Do you smoke?", "No, never.", 5.8, 0),
        ("Do you smoke?", "Yes.", 5.8, 0),
        ("I left.", "and then what happened", 5.8, 0),
        ("I left.", "Mm-hm.", 8, 1),
    ],
)
def test_words_settle_what_timing_cannot(before, said, resumes_s, backchannels):
    floor = floor_of(tier("A", (0, 5, before), (resumes_s, 12)), tier("B", (5.1, 5.7, said)))
    assert floor.backchannel.sum() == backchannels


def test_the_pause_around_a_backchannel_is_a_setting():
    tiers = tier("A", (0, 5), (6.5, 12)), tier("B", (5.3, 6.1))
    assert floor_of(*tiers, backchannel_pause_s=2).backchannel.sum() == 1


@pytest.mark.parametrize(("least_s", "expected"), [(0.5, [0, 0, 1, 0]), (0, [0, 1, 1, 0])])
def test_an_early_start_is_no_interruption(hiss, least_s, expected):
    tiers = tier("A", (0, 5), (9.5, 14)), tier("B", (4.9, 10), (14, 18))
    turns = measured(hiss, *tiers, settings=MeasureSettings(interruption_s=least_s))["turns"]
    assert turns["interruption"] == expected


def test_nothing_is_measured_across_excluded_time(hiss):
    away = tier("Excluded", (13.5, 15, "phone"), kind=Kind.EXCLUDED)
    chosen = MeasureSettings(start_s=1, end_s=19, excluded=((7, 8),), bin_s=0.5)
    tables = measured(hiss, A, B, away, settings=chosen)
    assert rows(tables["turns"], "start_s", "end_s", "latency_s") == [
        (1, 6, None),
        (6.5, 7, 0.5),
        (8, 11, None),
        (10, 13, -1),
        (16, 17.5, None),
        (18, 19, 0.5),
    ]
    assert tables["segments"]["truncated"] == [1, 0, 0, 1, 1, 0, 0, 1]
    assert tables["silences"]["start_s"] == [2, 4, 6, 10, 17.5]
    assert tables["speakers"]["analysed_s"] == [15.5, 15.5]
    bins = rows(tables["bins"], "start_s", "excluded_fraction", "B_speech_fraction")
    assert (len(bins), bins[11], bins[12]) == (36, (6.5, 0, 1), (7, 1, None))
    assert tables.provenance["excluded"] == "13.500 to 15.000 s"


def test_unassigned_speech_is_no_silence(hiss):
    tables = measured(hiss, A, B, tier("?", (14, 15), kind=Kind.UNASSIGNED))
    assert 13 not in tables["silences"]["start_s"]
    assert tables["turns"]["latency_s"][3] is None
    assert "1.0 s of speech is not assigned" in tables.warnings[0]


def test_codes_notes_and_other_tiers_reach_their_rows(hiss):
    tables = measured(
        hiss,
        A,
        B,
        tier("Codes", (1.9, 6, "rupture"), (13, 16, "crying"), kind=Kind.CODES),
        tier("More", (3, 3.2, "reflection"), kind=Kind.CODES),
        tier("Notes", (18.2, 18.4, "check"), kind=Kind.NOTES),
        tier("events", (7, 7, "cough"), kind=Kind.POINTS),
    )
    assert tables["segments"]["codes"][:3] == ["", "rupture; reflection", "rupture"]
    assert tables["silences"]["codes"][4] == tables["bins"]["codes"][14] == "crying"
    assert tables["turns"]["notes"] == ["", "", "", "", "check"]
    assert tables["segments"]["other_tiers"][3] == "events: cough"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sets(st.integers(0, 30), min_size=2), min_size=1, max_size=3))
def test_silences_are_where_nobody_or_several_speak(edges):
    spans = [np.reshape(sorted(own)[: len(own) // 2 * 2], (-1, 2)) / 2 for own in edges]
    floor = floor_of(*(tier(str(n), *own.tolist()) for n, own in enumerate(spans)))
    found = find_silences(floor)
    times_s = np.arange(floor.spans.min() + 0.25, floor.spans.max(), 0.5)
    talking = sum(contains(own, times_s).astype(int) for own in spans)
    assert (contains(found.spans[found.overlap], times_s) == (talking > 1)).all()
    assert (contains(found.spans[~found.overlap], times_s) == (talking == 0)).all()
    assert (floor.spans[found.before, 0] <= found.spans[:, 0]).all()
    assert (floor.spans[found.after, 1] >= found.spans[:, 1]).all()
    assert np.diff(floor.speaker[floor.first]).all()
    assert (np.diff(floor.turn_spans, axis=0) >= 0).all()


@pytest.mark.skipif(not CONSULTATIONS.is_dir(), reason="needs the PriMock57 annotations")
@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_real_consultations_are_sensible(number):
    files = sorted(CONSULTATIONS.glob(f"*{number:02}_*.TextGrid"))
    floor = floor_of(*read_annotation(files).speakers)
    turns = np.bincount(floor.speaker[floor.first])
    assert turns[0] == approx(turns[1], abs=1) and turns.min() > 20
    assert np.nanmedian(floor.latency_s) == approx(0, abs=1)
    assert floor.backchannel.mean() < 0.3
