"""Worked examples of turns, silences and what is left out."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from annotator.formats.annotations import read_annotation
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


def floor_of(*tiers):
    return find_floor(Annotation(3600, tiers), as_spans((0, 3600)), backchannel_s=1)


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


@pytest.mark.parametrize(
    ("b", "turns", "backchannels"),
    [
        ([(5.2, 5.7)], [0, -1, 0], 1),  # in A's pause
        ([(6.5, 7)], [0, 1, 2], 0),  # an answer, after a silence
        ([(5.2, 5.7), (6, 7.5)], [0, 1, 1, 2], 0),  # the start of a turn
        ([(1, 4)], [0, -1, 0], 0),  # speech that fails to take the floor
        ([(4.2, 5.2)], [0, -1, 0], 1),  # exactly as long as a backchannel may be
    ],
)
def test_what_takes_the_floor(b, turns, backchannels):
    floor = floor_of(tier("A", (0, 5), (8, 12)), tier("B", *b))
    assert floor.turn.tolist() == turns
    assert floor.backchannel.sum() == backchannels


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
