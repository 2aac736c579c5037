"""The `features` command, its files and refusals, and measuring again after an edit."""

import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from annotator.cli.main import run
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats.annotations import write_annotation
from annotator.formats.feature_tables import write_tables
from annotator.formats.table_files import write_csv
from annotator.formats.times import read_range
from annotator.measures.pipeline import measure
from annotator.measures.scope import bin_spans, find_scope
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import TABLE_NAMES, prefixes
from annotator.measures.voice import praat
from annotator.measures.voice.analyser import Analyser
from annotator.model.annotation import Annotation, Kind
from annotator.model.session import Diarization
from annotator.safe_write import replacing
from annotator.workflow.opening import new_session
from tests.measures.synthetic import hold, measured, recorded, tier
from tests.sessions import write_session


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def features(dialogue, out, *options):
    recording, *tiers = dialogue
    write_annotation(Annotation(recording.duration_s, tuple(tiers)), out / "a.TextGrid")
    files = [recording.paths[0], "--annotation", out / "a.TextGrid", "--out", out]
    return run(["features", *map(str, files), *options], open_window=None)


def test_the_command_writes_documented_tables(dialogue, tmp_path):
    assert features(dialogue, tmp_path, "--window", "0:02-17", "--bin-step", "0.5") == 0
    entries = read(tmp_path / "visit.dictionary.csv")
    assert all(all(entry.values()) for entry in entries)
    for name in TABLE_NAMES:
        header = list(read(tmp_path / f"visit.{name}.csv")[0])
        assert header == [entry["column"] for entry in entries if entry["table"] == name]
    assert len(read(tmp_path / "visit.bins.csv")) == 30
    used = {row["setting"]: row["value"] for row in read(tmp_path / "visit.settings.csv")}
    assert (used["window_start_s"], used["bin_s"]) == ("2.0", "0.5")
    paragraph = (tmp_path / "visit.methods.txt").read_text(encoding="utf-8")
    assert f"Praat {used['praat_version']}" in paragraph and "from 0:02 to 0:17" in paragraph
    book = openpyxl.load_workbook(tmp_path / "visit.tables.xlsx")
    assert book.sheetnames == [*TABLE_NAMES, "dictionary", "settings", "methods"]


def test_text_stays_text(dialogue, tmp_path):
    recording, low, high = dialogue
    labels = ["=1+1", '-2, "so"\nyes', "@x", "007"]
    low = tier("מטופלת", *((*span, text) for span, text in zip(low.spans, labels, strict=True)))
    tables = measured(recording, low, replace(high, name="=李"))
    write_tables(tables, tmp_path, "visit")
    rows = read(tmp_path / "visit.segments.csv")
    assert [row["label"] for row in rows[::2]] == ["'=1+1", '\'-2, "so" yes', "'@x", "007"]
    assert [row["speaker"] for row in rows[:2]] == ["מטופלת", "'=李"]
    assert rows[0]["confidence"] == ""
    sheet = openpyxl.load_workbook(tmp_path / "visit.tables.xlsx")["segments"]
    columns = {column[0].value: column[1:] for column in sheet.columns}
    assert [(c.value, c.data_type) for c in columns["label"][::2]] == [(t, "s") for t in labels]
    assert [cell.value for cell in columns["f0_median_hz"]] == tables["segments"]["f0_median_hz"]


def test_words_and_a_labs_dictionary_reach_the_tables(dialogue, tmp_path):
    recording, low, high = dialogue
    (words := tmp_path / "lab.dic").write_text("%\n1 ppron\n%\ni 1\n")
    low = tier("low", *((*span, "I do " * 8) for span in low.spans.tolist()))
    high = tier("high", *((*span, "I do it now? " * 4) for span in high.spans.tolist()))
    assert (
        features((recording, low, high), tmp_path, "--dictionary", str(words), "--jobs", "1") == 0
    )
    (row,), (pair,) = (read(tmp_path / f"visit.{name}.csv") for name in ("sessions", "dyads"))
    assert (row["low_words"], row["high_questions"], row["high_dict_ppron_share"]) == (
        "64",
        "16",
        "0.25",
    )
    assert float(pair["language_style_matching"]) == pytest.approx(2 / 3, abs=1e-4)


def test_frames_are_written_on_request_and_never_left_stale(dialogue, tmp_path):
    tables = measured(*dialogue, settings=MeasureSettings(frames=True))
    write_tables(tables, tmp_path, "visit")
    first = [row for row in read(tmp_path / "visit.frames.csv") if row["segment"] == "1"]
    assert np.diff([float(row["time_s"]) for row in first]) == pytest.approx(0.01, abs=2e-4)
    f0_hz = np.median([float(row["f0_hz"]) for row in first if row["f0_hz"]])
    assert f0_hz == pytest.approx(tables["segments"]["f0_median_hz"][0], abs=0.01)
    write_tables(measured(*dialogue), tmp_path, "visit")
    assert not (tmp_path / "visit.frames.csv").exists()


def test_episodes_have_each_voice_and_its_arousal(dialogue, tmp_path):
    tables = measured(*dialogue, tier("Codes", (8.9, 12.6, "rupture"), kind=Kind.CODES))
    write_tables(tables, tmp_path, "visit")
    (row,) = read(tmp_path / "visit.episodes.csv")
    assert float(row["low_during_f0_median_hz"]) == pytest.approx(120, rel=0.01)
    assert float(row["low_during_arousal"]) == tables["segments"]["arousal"][4]


def test_column_names_are_distinct_and_plain():
    names = ["Speaker 1", "speaker-1", "2", "=", "मरीज़", "é" * 40]
    expected = ["Speaker_1_", "speaker_1_2_", "speaker_2_", "speaker_", "मरीज़_", "é" * 18 + "_"]
    assert prefixes(names) == expected


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        (Annotation(18, (tier("A"),)), "no speech"),
        (Annotation(18, (tier("?", (1, 2), kind=Kind.UNASSIGNED),)), "assigned to a speaker"),
        (Annotation(600, (tier("A", (1, 2)),)), r"longer than the recording \(10:00 against 0:18"),
        (Annotation(18, (tier("A", (1, 2)), tier("x", (0, 3), kind=Kind.EXCLUDED))), "excluded"),
    ],
)
def test_an_annotation_that_does_not_fit_is_refused(dialogue, annotation, cause):
    with pytest.raises(AnnotatorError, match=cause):
        measure(dialogue[0], annotation)


def test_a_partial_annotation_is_pointed_out():
    tiers, settings = (tier("A", (60, 90)),), MeasureSettings()
    short = find_scope(Annotation(120, tiers), 3000, settings)
    assert short.window == (0, 120) and "annotation ends at 2:00" in short.warnings[0]
    assert (
        "only from 1:00 to 1:30" in find_scope(Annotation(3000, tiers), 3000, settings).warnings[0]
    )


def test_a_session_file_puts_its_diarization_on_record(dialogue, tmp_path, capsys):
    recording, *tiers = dialogue
    annotation = Annotation(18, tuple(tiers))
    found = Diarization(annotation, "9.9")
    session = replace(new_session(recording), annotation=annotation, diarization=found)
    write_session(session, tmp_path / "a.session.json")
    files = [recording.paths[0], "--annotation", tmp_path / "a.session.json", "--out", tmp_path]
    assert run(["features", *map(str, files), "--jobs", "1"], open_window=None) == 0
    assert "annotator 9.9" in (tmp_path / "visit.methods.txt").read_text(encoding="utf-8")
    assert "Warning" not in capsys.readouterr().err


def test_a_recording_without_the_speech_is_noticed(tmp_path):
    with pytest.raises(AnnotatorError, match="silent"):
        measured(recorded(tmp_path, np.zeros((2, 48000))), tier("A", (1, 2)))
    hiss = recorded(tmp_path, np.random.default_rng(0).normal(0, 0.01, (2, 48000)))
    assert "little or no speech" in measured(hiss, tier("A", (1, 2))).warnings[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--window", "5"], "not a range"),
        (["--window", "9-3"], "analysis window"),
        (["--window", "15:00-45:00"], "starts at 15:00"),
        (["--exclude", "a-b"], "not a time"),
        (["--bin-step", "nan"], "bin step"),
        (["--pitch-range", "300", "100"], "pitch floor"),
    ],
)
def test_bad_settings_name_their_cause(dialogue, tmp_path, capsys, options, cause):
    assert features(dialogue, tmp_path, *options) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("*.csv"))


def test_times_and_bins():
    assert read_range(" 1:30.5 – 1:00:00") == (90.5, 3600)
    assert bin_spans((0.1, 0.4), 0.1).shape == (3, 2)
    with pytest.raises(AnnotatorError, match="limit"):
        bin_spans((0, 86400), 0.04)


def test_only_what_an_edit_touched_is_analysed_again(dialogue, monkeypatch):
    recording, low, high = dialogue
    analyser, analysed, analyse = Analyser(workers=0), [], praat.analyse
    chosen = MeasureSettings(pitch_range_hz=(75, 400))
    measure(recording, Annotation(18, (low, high)), settings=chosen, analyser=analyser)
    monkeypatch.setattr(praat, "analyse", lambda *a, **k: analysed.append(1) or analyse(*a, **k))
    low = tier("renamed", (1, 2.45), *low.spans[1:].tolist())
    chosen = replace(chosen, bin_s=2)
    again = measure(recording, Annotation(18, (low, high)), settings=chosen, analyser=analyser)
    assert len(analysed) == 1
    assert again == measured(recording, low, high, settings=chosen)


def test_workers_give_the_same_tables_after_a_cancel(dialogue):
    recording, *tiers = dialogue

    def cancel(fraction, step):
        if fraction > 0.2:
            raise Cancelled

    with Analyser(workers=2) as analyser:
        with pytest.raises(Cancelled):
            measure(recording, Annotation(18, tuple(tiers)), progress=cancel, analyser=analyser)
        tables = measure(recording, Annotation(18, tuple(tiers)), analyser=analyser)
    assert tables == measured(*dialogue)


def test_a_held_table_leaves_the_earlier_set_whole(dialogue, tmp_path, monkeypatch):
    recording, low, high = dialogue
    written = write_tables(measured(recording, low, high), tmp_path, "visit")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert set(written) == set(before)
    hold(monkeypatch, "visit.bins.csv")
    with (
        Analyser(workers=1) as analyser,
        pytest.raises(AnnotatorError, match=r"visit\.bins\.csv: it is open in another program"),
    ):
        write_tables(measured(recording, low), tmp_path, "visit", analyser=analyser)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_tables_wait_for_the_rest_of_the_callers_set(dialogue, tmp_path):
    with replacing() as files:
        written = write_tables(measured(*dialogue), tmp_path, "visit", files=files)
        write_csv(tmp_path / "more.csv", ["a"], [[1]], files)
        assert not list(tmp_path.glob("[!.]*"))
    assert set(tmp_path.iterdir()) == {*written, tmp_path / "more.csv"}


def test_only_making_tables_loads_pandas():
    modules = "annotator.measures.pipeline, annotator.measures.voice.praat, annotator.study.tables"
    script = f"import sys, {modules}; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
