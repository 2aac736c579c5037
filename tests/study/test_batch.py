import csv
import shutil
from dataclasses import replace
from statistics import mean

import numpy as np
import pytest

from annotator.cli.main import run
from annotator.errors import Cancelled
from annotator.formats.session_file import read_session, write_session
from annotator.measures.arousal import INPUTS, arousal
from annotator.measures.settings import MeasureSettings
from annotator.model.annotation import Segment
from annotator.model.settings import DiarizationSettings
from annotator.workflow.study import running, stacking
from annotator.workflow.study.discovery import find_study
from annotator.workflow.study.settings import StudySettings

MANIFEST = """\
file,dyad,session,speakers,arm,turn
quiet/visit,D1,1,client|therapist,=1+1,first
loud/visit,D1,2,client|therapist,CBT,second
"""


def rows(out, table):
    with (out / f"study.{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def client_arousal(out):
    found = {}
    for row in rows(out, "segments"):
        if row["speaker"] == "client" and row["arousal"]:
            found.setdefault(row["recording"], []).append(float(row["arousal"]))
    return {recording: mean(values) for recording, values in found.items()}


def correct(source, target, text):
    session = read_session(source)
    tier = replace(session.annotation.tiers[0], segments=(Segment(5, 7, text, checked=True),))
    write_session(replace(session, annotation=session.annotation.with_tier(0, tier)), target)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, record):
    folder = tmp_path_factory.mktemp("study")
    record(folder / "quiet" / "visit.wav", 0.2)
    record(folder / "loud" / "visit.wav")
    record(folder / "שיחה.flac", 8)
    record(folder / "mono.wav", channels=0)
    (folder / "bad.wav").write_text("no audio")
    (folder / "manifest.csv").write_text(MANIFEST)
    return folder, run(["batch", str(folder), "--out", str(folder / "out"), "--jobs", "2"], None)


@pytest.fixture
def folder(first_run, tmp_path):
    """A copy of the study after its first run."""
    return shutil.copytree(first_run[0], tmp_path / "copy")


@pytest.fixture
def again(folder, monkeypatch):
    """Runs the study in this process, and returns the recordings that were finished."""

    def in_this_process(work, jobs, count, report):
        for key, job in jobs.items():
            yield key, work(job, lambda fraction, step: report({}))

    def again(**options):
        names = []
        options.setdefault("finished", lambda entry, done: done.stamps and names.append(entry.name))
        running.run_study(find_study(folder, folder / "out"), **options)
        return names

    monkeypatch.setattr(running, "run_in_processes", in_this_process)
    return again


def test_goes_on_past_bad_files_and_lists_them(first_run):
    folder, status = first_run
    summary = {row["recording"]: row for row in rows(folder / "out", "recordings")}
    assert status == 1
    assert [name for name, row in summary.items() if row["status"] == "failed"] == ["bad", "mono"]
    assert "spatial" in summary["mono"]["warnings"]
    assert "clipped" in summary["שיחה"]["recording_problems"]
    assert "gain" in summary["שיחה"]["recording_advice"]
    for name in ("quiet/visit", "loud/visit", "שיחה"):
        for ending in ("TextGrid", "rttm", "session.json", "segments.csv", "dyads.csv"):
            assert (folder / "out" / f"{name}.{ending}").is_file()


def test_the_command_names_each_failure(folder, again, capsys):
    assert run(["batch", str(folder), "--out", str(folder / "out")], None) == 1
    errors = capsys.readouterr().err
    assert "2 of 5 recordings failed:\n  bad: " in errors
    assert "Warning: שיחה: " in errors


@pytest.mark.parametrize("table", ["segments", "turns", "silences", "bins", "speakers", "dyads"])
def test_every_table_has_the_manifests_columns(first_run, table):
    out = first_run[0] / "out"
    stacked = rows(out, table)
    columns = ("recording", "dyad", "session", "roles", "arm", "manifest_turn")
    assert {tuple(row[column] for column in columns) for row in stacked} == {
        ("quiet/visit", "D1", "1", "given", "'=1+1", "first"),
        ("loud/visit", "D1", "2", "given", "CBT", "second"),
        ("שיחה", "", "", "unconfirmed", "", ""),
    }
    explained = [row["column"] for row in rows(out, "dictionary") if row["table"] == table]
    assert explained == list(stacked[0])


def test_arousal_is_against_the_persons_other_sessions(first_run):
    out = first_run[0] / "out"
    own = [row for row in rows(out, "segments") if row["speaker"] == "client" and row["arousal"]]
    pooled = np.array([[row[name] for name in INPUTS] for row in own], float)
    found = [float(row["arousal"]) for row in own]
    assert found == pytest.approx(arousal(pooled, pooled), abs=1e-5)
    assert client_arousal(out)["loud/visit"] > 0 > client_arousal(out)["quiet/visit"]
    assert "across their sessions" in (out / "study.methods.txt").read_text(encoding="utf-8")
    kinds = {row["recording"]: row["arousal_baseline"] for row in rows(out, "speakers")}
    assert kinds == {"quiet/visit": "study", "loud/visit": "study", "שיחה": "session"}


def test_one_name_in_two_dyads_is_two_people_unless_their_ids_agree(folder, again):
    pooled = client_arousal(folder / "out")
    manifest = "file,dyad,speakers,people\nquiet/visit,D1,client|therapist,{}\n"
    manifest += "loud/visit,D2,client|therapist,{}\n"
    (folder / "manifest.csv").write_text(manifest.format("", ""))
    assert again() == []
    assert list(client_arousal(folder / "out").values()) == pytest.approx([0, 0], abs=1e-4)
    (folder / "manifest.csv").write_text(manifest.format("C1|T1", "C1|T2"))
    again()
    assert client_arousal(folder / "out") == pooled
    assert {row["person"] for row in rows(folder / "out", "speakers")} == {"C1", "T1", "T2", ""}


def test_resumes_without_redoing_finished_work(folder, again):
    def interrupt(entry, receipt):
        if receipt.stamps:
            raise Cancelled

    before = rows(folder / "out", "segments")
    for name in ("loud/visit.turns.csv", "quiet/visit.batch.json"):
        (folder / "out" / name).unlink()
    with pytest.raises(Cancelled):
        again(finished=interrupt)
    assert again() == ["quiet/visit"]
    assert again() == []
    assert rows(folder / "out", "segments") == before


def test_other_measure_settings_do_not_diarize_again(folder, again):
    grid = folder / "out" / "loud" / "visit.TextGrid"
    written_ns = grid.stat().st_mtime_ns
    assert len(again(settings=StudySettings(measures=MeasureSettings(bin_s=10)))) == 3
    assert len(rows(folder / "out", "bins")) == 6
    assert grid.stat().st_mtime_ns == written_ns


@pytest.mark.parametrize("place", ["out/loud", "loud"])
def test_corrections_after_a_run_feed_the_next(folder, again, place):
    target = folder / place / "visit.session.json"
    for text in ("first thoughts", "second thoughts"):
        correct(folder / "out" / "loud" / "visit.session.json", target, text)
        content = target.read_bytes()
        assert again() == ["loud/visit"]
        assert target.read_bytes() == content
        own = [row for row in rows(folder / "out", "segments") if row["recording"] == "loud/visit"]
        assert [row["label"] for row in own if row["speaker"] == "client"] == [text]
        assert rows(folder / "out", "recordings")[1]["status"] == "partly checked"
    assert again() == []


def test_a_corrected_session_with_unnamed_speakers_takes_the_studys_names(folder, again):
    correct(folder / "out" / "שיחה.session.json", folder / "out" / "שיחה.session.json", "kept")
    again(settings=StudySettings(DiarizationSettings(names=("one", "other"), shortest_pause_s=0.5)))
    used = {row["setting"]: row["value"] for row in rows(folder / "out", "settings")}
    assert used["shortest_pause_s"] == "0.5"
    assert used["differing_between_recordings"] == "shortest_pause_s"
    kept = next(row for row in rows(folder / "out", "segments") if row["label"] == "kept")
    assert (kept["speaker"], kept["roles"]) == ("one", "given")


def test_corrections_on_another_grouping_are_not_passed_over(folder, again):
    correct(folder / "out" / "loud" / "visit.session.json", folder / "loud/visit.session.json", "x")
    (folder / "manifest.csv").write_text("file,session\nquiet/visit,1\nloud/visit,1\n")
    again()
    assert "holds corrections for visit.wav" in rows(folder / "out", "recordings")[2]["warnings"]


def test_bins_go_by_order_where_a_study_has_many_names(folder, again, monkeypatch):
    named = rows(folder / "out", "bins")
    monkeypatch.setattr(stacking, "MOST_BIN_NAMES", 3)
    again()
    assert [row["speaker_1_speech_fraction"] for row in rows(folder / "out", "bins")] == [
        row["client_speech_fraction"] or row["Speaker_1_speech_fraction"] for row in named
    ]
