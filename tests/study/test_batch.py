from dataclasses import replace
from statistics import mean
from unittest.mock import Mock

import pytest
import soundfile

from annotator.cli.main import run
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats.session_file import read_session
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import TABLE_NAMES
from annotator.model.edits import lanes
from annotator.model.settings import DiarizationSettings
from annotator.study import cache, tables
from annotator.study.entries import StudySettings
from annotator.study.scan import reopen_study
from tests.diarization.talks import RATE, talk
from tests.sessions import write_format_1, write_session
from tests.study.results import correct, rows


def client_arousal(out):
    found = {}
    for row in rows(out, "segments"):
        if row["speaker"] == "client" and row["arousal"]:
            found.setdefault(row["recording"], []).append(float(row["arousal"]))
    return {recording: mean(values) for recording, values in found.items()}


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


@pytest.mark.parametrize("table", TABLE_NAMES)
def test_every_table_has_the_manifests_columns(first_run, table):
    out = first_run[0] / "out"
    stacked = rows(out, table)
    columns = ("recording", "dyad", "session", "roles", "arm", "manifest_turn")
    assert {tuple(row[column] for column in columns) for row in stacked} == {
        ("quiet/visit", "D1", "1", "given", "'=1+1", "first"),
        ("loud/visit", "D1", "2", "given", "CBT", "second"),
        ("שיחה", "", "", "unconfirmed", "", ""),
    }
    assert {(row["client_id"], row["therapist_id"]) for row in stacked} == {
        ("D1:client", "D1:therapist"),
        ("", ""),
    }
    explained = [row["column"] for row in rows(out, "dictionary") if row["table"] == table]
    assert explained == list(stacked[0])


def test_arousal_across_sessions_ignores_their_gain(first_run):
    out = first_run[0] / "out"
    assert list(client_arousal(out).values()) == pytest.approx([0, 0], abs=0.05)  # 14 dB apart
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
    def interrupt(entry, record):
        if record.stamps:
            raise Cancelled

    before = rows(folder / "out", "segments")
    for name in ("loud/visit.turns.csv", "quiet/visit.batch.json"):
        (folder / "out" / name).unlink()
    with pytest.raises(Cancelled):
        again(finished=interrupt)
    assert again() == ["quiet/visit"]
    assert again() == []
    assert rows(folder / "out", "segments") == before


def test_what_nobody_touched_is_not_searched_again(folder, again, monkeypatch):
    (folder / "out/loud/visit.turns.csv").unlink()
    assert again() == ["loud/visit"]
    monkeypatch.setattr(cache, "stamps_of", searched := Mock(wraps=cache.stamps_of))
    assert again() == [] and not searched.called
    correct(folder / "out/loud/visit.session.json", folder / "loud/visit.session.json", "new")
    assert again() == ["loud/visit"]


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
        saved = read_session(target)
        assert again() == ["loud/visit"]
        assert read_session(target) == saved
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
    (folder / "manifest.csv").write_text("file,dyad,session\nquiet/visit,a,1\nloud/visit,a,1\n")
    again()
    assert "holds corrections for visit.wav" in rows(folder / "out", "recordings")[2]["warnings"]


def test_bins_go_by_order_where_a_study_has_many_names(folder, again, monkeypatch):
    named = rows(folder / "out", "bins")
    monkeypatch.setattr(tables, "MOST_BIN_NAMES", 3)
    (folder / "out" / "study.bins.csv").unlink()
    again()
    assert [row["speaker_1_speech_fraction"] for row in rows(folder / "out", "bins")] == [
        row["client_speech_fraction"] or row["Speaker_1_speech_fraction"] for row in named
    ]


def test_the_tables_are_stacked_again_only_when_something_changed(folder, again, monkeypatch):
    again()
    stack = Mock(wraps=tables.make_rows)
    monkeypatch.setattr(tables, "make_rows", stack)
    again()
    assert not stack.called
    (folder / "out" / "study.turns.csv").write_text("spoiled")
    again()
    assert rows(folder / "out", "turns")
    (folder / "manifest.csv").write_text((folder / "manifest.csv").read_text().replace("CBT", "x"))
    again()
    assert {row["arm"] for row in rows(folder / "out", "turns")} == {"'=1+1", "x", ""}


def test_names_that_differ_only_in_case_are_one(folder, again):
    before = {
        table: rows(folder / "out", table) for table in ("bins", "turns", "silences", "dyads")
    }
    manifest = (folder / "manifest.csv").read_text()
    (folder / "manifest.csv").write_text(
        manifest.replace("client|therapist,=", "Client|THERAPIST,=")
    )
    assert again() == ["quiet/visit"]
    assert {table: rows(folder / "out", table) for table in before} == before


def test_the_manifest_gives_a_session_its_own_window(folder, again):
    (folder / "manifest.csv").write_text("file,Analysis window\nloud/visit,0:05-0:15\n")
    again()
    analysed_s = {row["recording"]: row["analysed_s"] for row in rows(folder / "out", "speakers")}
    assert analysed_s == {"loud/visit": "10.0", "quiet/visit": "20.0", "שיחה": "20.0"}
    (folder / "manifest.csv").write_text("file,Analysis window\nloud/visit,15-45\n")
    with pytest.raises(AnnotatorError, match="minutes and seconds"):
        again()
    assert "its own time window" in (folder / "out/study.methods.txt").read_text(encoding="utf-8")


def test_a_part_of_a_study_does_not_replace_the_wholes_tables(folder, again, capsys):
    before = rows(folder / "out", "segments")
    assert run(["batch", str(folder / "loud"), "--out", str(folder / "out")], None) == 1
    assert "holds the tables of the study" in capsys.readouterr().err
    assert rows(folder / "out", "segments") == before


def test_other_settings_than_last_time_are_pointed_out(folder, again, capsys):
    run(["batch", str(folder), "--out", str(folder / "out"), "--bin-step", "5"], None)
    assert "bin_s was 1.0" in capsys.readouterr().err


def test_a_copy_of_a_study_reopens_with_its_own_files(folder):
    study, _ = reopen_study(folder / "out")
    assert (study.folder, study.manifest) == (folder, folder / "manifest.csv")


def test_no_study_tables_stay_when_every_recording_fails(folder, again):
    for path in (*folder.glob("*/visit.wav"), folder / "שיחה.flac"):
        path.write_text("no audio")
    assert again() == []
    left = {path.name for path in (folder / "out").rglob("*") if path.suffix in (".csv", ".xlsx")}
    assert left == {"study.recordings.csv"}


@pytest.fixture
def at_a_table(tmp_path):
    """A study in which the person on the left speaks first, then second, then as one of three."""
    seats = [[0, 5], [5, 0], [2, 2]]
    for name, turns in ("a", [0, 1]), ("b", [1, 0]), ("couple", [0, 1, 2]):
        samples, _ = talk(seats[: len(turns)], turns * 6)
        soundfile.write(tmp_path / f"{name}.wav", samples.T, RATE)
    return tmp_path


def named(folder):
    return {r["recording"]: (r["speakers"], r["roles"]) for r in rows(folder / "out", "recordings")}


def test_a_study_names_speakers_only_on_evidence(at_a_table, capsys):
    folder = at_a_table
    batch = ["batch", str(folder), "--out", str(folder / "out"), "--speakers", "client,therapist"]
    assert run(batch, None) == 0
    neutral, three = "Speaker 1; Speaker 2", ("Speaker 1; Speaker 2; Speaker 3", "unconfirmed")
    assert named(folder) == {**dict.fromkeys("ab", (neutral, "unconfirmed")), "couple": three}
    assert "who is who in 3 of the recordings" in capsys.readouterr().err

    (folder / "manifest.csv").write_text("file,First speaker\na,Client\nb,\ncouple,client\n")
    session = read_session(path := folder / "out/b.session.json")
    write_session(
        replace(session, annotation=lanes.rename(session.annotation, {1: "client"})), path
    )
    assert run(batch, None) == 0
    given = {"a": ("client; therapist", "given"), "b": ("therapist; client", "given")}
    assert named(folder) == given | {"couple": three}


def test_diarize_says_which_rule_named_the_speakers(at_a_table, first_run, capsys):
    rules = {at_a_table / "a.wav": "who speaks first", first_run[0] / "loud/visit.wav": "channels"}
    for path, rule in rules.items():
        assert run(["diarize", str(path), "--out", str(at_a_table), "--speakers", "x,y"], None) == 0
        assert rule in capsys.readouterr().err.splitlines()[-1]


def test_names_by_microphone_in_a_format_1_session_are_kept(folder, again):
    correct(path := folder / "out/loud/visit.session.json", path, "kept")
    write_format_1(read_session(path), path)
    assert not any(tier.is_identified for tier in read_session(path).annotation.speakers)
    again()
    assert named(folder)["loud/visit"] == ("client; therapist", "given")
