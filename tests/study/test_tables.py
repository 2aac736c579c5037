"""A study's tables: one set of files, true methods, and the same bytes however they came about."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from pytest import approx

from annotator.errors import AnnotatorError
from annotator.formats.manifest import Listing
from annotator.measures.arousal import rescore
from annotator.measures.entrainment import entrainment_table, pairs_of
from annotator.measures.pipeline import measure_timing
from annotator.measures.renaming import renamed
from annotator.measures.sessions import with_summaries
from annotator.model.annotation import Annotation
from annotator.progress import silent
from annotator.safe_write import replacing
from annotator.study import people, tables
from annotator.study.cache import Outline, RunRecord, Stamps, write_measured
from annotator.study.entries import Entry
from annotator.study.reading import read_study
from annotator.study.status import ReviewSummary
from tests.measures.synthetic import hold, measured, recorded, tier, vowel

NAMES = "client", "therapist"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Makes the tables of 8 minutes in which both voices follow one course, plus their own."""
    recording = recorded(tmp_path_factory.mktemp("voices"), [np.zeros(480 * 4000)], 4000)
    used = measured(
        recorded(tmp_path_factory.mktemp("a"), [vowel(100, 1)]), tier("a", (0, 1))
    ).provenance
    turns = [(at, at + 7.5) for at in range(0, 480, 8)]
    annotation = Annotation(480, (tier(NAMES[0], *turns[::2]), tier(NAMES[1], *turns[1::2])))

    def session(seed, *, own=1.0, common=0.0, higher_hz=0.0):
        found, random = measure_timing(recording, annotation), np.random.default_rng(seed)
        course = own * np.repeat(random.normal(size=10), 6) + common * np.linspace(-2, 2, 60)
        for name in "f0_median_hz", "intensity_median_db", "hf500":
            values = 100 + higher_hz + course + random.normal(0, 0.2, 60)
            found["segments"][name] = found["turns"][name] = values.round(3).tolist()
        found = rescore(replace(found, provenance=used), {})
        found.tables["entrainment"] = entrainment_table(pairs_of(found))
        found = with_summaries(found)
        return found

    return session


def finished(folder, name, found, ids=()):
    listing = Listing(dyad=ids[0], names=NAMES, people=ids) if ids else Listing()
    entry = Entry(name, (Path(f"{name}.wav"),), folder / "each", listing)
    with replacing() as files:
        write_measured(found, entry, files)
    return entry, RunRecord(ReviewSummary(), stamps=Stamps(name, "", ()), outline=Outline.of(found))


@pytest.fixture
def done(tmp_path, session):
    """Four clients of two therapists."""
    return [finished(tmp_path, f"r{n}", session(n), (f"00{n}", f"T{n % 2}")) for n in range(4)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_a_held_table_leaves_the_earlier_set_whole(done, tmp_path, monkeypatch):
    tables.stack(done[:1], tmp_path, silent)
    before = contents(tmp_path)
    hold(monkeypatch, "study.speakers.csv")
    with pytest.raises(AnnotatorError, match=r"study\.speakers\.csv: it is open in another"):
        tables.stack(done, tmp_path, silent)
    assert contents(tmp_path) == before


def test_the_tables_wait_for_the_rest_of_the_callers_set(done, tmp_path):
    with replacing() as files:
        tables.stack(done, tmp_path, silent, files)
        assert not any(path.exists() for path in tables.stacked_files(tmp_path))
    assert set(tmp_path.glob("*.*")) <= set(tables.stacked_files(tmp_path))


def test_the_methods_claim_only_what_was_checked(session, tmp_path):
    heard = replace(session(0), provenance=session(0).provenance | {"checked_fraction": 0.5})
    done = [finished(tmp_path, "a", session(0)), finished(tmp_path, "b", heard)]
    tables.stack(done[:1], tmp_path, silent)
    assert "person" not in read_study(tmp_path).methods
    tables.stack(done, tmp_path, silent)
    assert "25% of the annotated speech, in 1 of 2 recordings" in read_study(tmp_path).methods


def test_any_history_of_changes_gives_the_bytes_of_a_fresh_study(done, session, tmp_path):
    unnamed = finished(tmp_path, "r1b", renamed(session(9), ["Speaker 1", "Speaker 2"]))
    for step, now in enumerate([done[1:], done, [*done[:2], unnamed, *done[2:]], done[:3]]):
        (fresh := tmp_path / f"fresh-{step}").mkdir()
        tables.stack(now, tmp_path, silent)
        tables.stack(now, fresh, silent)
        assert contents(tmp_path) == contents(fresh)


def test_a_new_recording_leaves_most_rows_as_they_are(session, tmp_path, monkeypatch):
    monkeypatch.setattr(people, "MOST_BASELINE_SESSIONS", 2)
    monkeypatch.setattr(people, "STRANGERS", 1)
    found = session(0)
    done = [finished(tmp_path, f"r{n}", found, (f"C{n}", f"T{n % 2}")) for n in range(13)]
    tables.stack(done[:-1], tmp_path, silent)
    monkeypatch.setattr(tables, "make_rows", making := Mock(wraps=tables.make_rows))
    tables.stack(done, tmp_path, silent)
    assert [r.source.name for r in making.call_args.args[0] if "bins" in r.headers] == ["r12"]


def test_a_persons_baseline_spans_their_sessions(session, tmp_path):
    ids, found = ("C1", "T1"), {"calm": session(0), "raised": session(0, higher_hz=9)}
    tables.stack([finished(tmp_path, *each, ids) for each in found.items()], tmp_path, silent)
    calm, raised = read_study(tmp_path).sessions["client_arousal"]
    assert raised == approx(-calm, abs=0.01) and raised > 0.3


@pytest.mark.parametrize(("own", "common", "by_chance"), [(1, 0, 0), (0, 1, 1)])
def test_pairs_who_never_met_share_only_what_every_session_does(
    session, tmp_path, own, common, by_chance
):
    found = [session(n, own=own, common=common) for n in range(4)]
    done = [finished(tmp_path, f"r{n}", found[n], (f"C{n}", f"T{n % 2}")) for n in range(4)]
    tables.stack(done, tmp_path, silent)
    rows = read_study(tmp_path).entrainment.query("measure == 'f0' and follower.isna()")
    assert set(rows.query("statistic == 'synchrony'")["unmet_pairs"]) == {
        4
    }  # the other therapist's
    for statistic in "synchrony", "turn_synchrony", "minute_synchrony":
        means = rows[rows["statistic"] == statistic][["value", "unmet_mean"]].mean()
        assert means.tolist() == approx([0.9, by_chance], abs=0.25)


def test_ids_come_back_as_the_text_that_they_were(done, tmp_path):
    tables.stack(done, tmp_path, silent)
    study = read_study(tmp_path)
    assert study.sessions["client_id"].tolist() == ["000", "001", "002", "003"]
    assert study.turns[["person", "previous_person"]].iloc[1].tolist() == ["T0", "000"]
    assert study.silences[["person_before", "person_after"]].iloc[0].tolist() == ["000", "T0"]
