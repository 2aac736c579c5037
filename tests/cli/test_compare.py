import csv
import json

import numpy as np
import pytest
import soundfile

from annotator.cli.main import run
from annotator.formats.annotations import read_annotation, write_annotation
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.exclusion import redact
from annotator.model.session import Diarization, RecordingFile, Session
from tests.sessions import write_session

THERAPIST = Tier("Therapist", segments=(Segment(0.0, 4.0),))
CLIENT = Tier("Client", segments=(Segment(5.0, 9.0),))
MANUAL = Annotation(10.0, (THERAPIST, CLIENT))
FOUND = Annotation(
    10.0,
    (
        Tier("Speaker 1", segments=(Segment(5.0, 9.0),)),
        Tier("Speaker 2", segments=(Segment(0.0, 3.0),)),
    ),
)


@pytest.fixture
def annotator(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with two annotations; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    write_annotation(MANUAL, "manual.TextGrid")
    write_annotation(FOUND, "found.rttm")
    return lambda line: (run(line.split(), lambda paths: 1), *capsys.readouterr())


def save_session(path, annotation):
    files = (RecordingFile(path.with_name("visit.wav"), 1),)
    write_session(
        Session(files=files, annotation=annotation, diarization=Diarization(FOUND, "1")), path
    )


def test_compare_prints_json_with_the_chosen_collar(annotator):
    found = json.loads(annotator("compare manual.TextGrid found.rttm --json")[1])
    assert [found[key] for key in ("der", "missed", "false_alarm", "confusion")] == [
        1 / 8,
        1 / 8,
        0,
        0,
    ]
    found = json.loads(annotator("compare manual.TextGrid found.rttm --json --collar 0.5")[1])
    assert (found["der"], found["without_collar"]["der"]) == (0.5 / 6, 1 / 8)


def test_compare_shows_the_match(annotator):
    status, printed, _ = annotator("compare manual.TextGrid found.rttm")
    assert status == 0
    assert "Therapist = Speaker_2" in printed
    assert "12.5%" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare manual.TextGrid gone.rttm", "Cannot read gone.rttm"),
        ("compare manual.TextGrid found.rttm --collar -1", "collar must be"),
        ("compare manual.TextGrid found.rttm --collar nan", "collar must be"),
        ("compare manual.TextGrid found.rttm --range 20-30", "in the time that is scored"),
        ("compare manual.TextGrid found.rttm --automatic", "not a session file"),
        ("compare manual.TextGrid found.rttm --out manual.TextGrid", "must end in .csv"),
    ],
)
def test_failures_are_one_plain_message(annotator, line, cause):
    status, printed, message = annotator(line)
    assert (status, printed, message.count("\n")) == (1, "", 1)
    assert cause in message
    assert read_annotation("manual.TextGrid") == MANUAL


def test_each_side_has_its_own_layout(annotator, tmp_path):
    rows = ["ann,0,4,T", "ann,4,8,C", "bo,0,2,T", "bo,2,8,C"]
    (tmp_path / "two.csv").write_text("\n".join(["tier,start,end,label", *rows]))
    line = "compare two.csv two.csv --json --tier ann=labels --tier bo=ignore"
    assert "--other-" in annotator(line)[2]
    printed = annotator(f"{line} --other-tier bo=labels --other-tier ann=ignore")[1]
    assert json.loads(printed)["confusion"] == 0.25


def test_corrections_compare_with_the_automatic_result(annotator, tmp_path):
    save_session(tmp_path / "v.session.json", MANUAL)
    printed = annotator("compare v.session.json v.session.json --automatic --json")[1]
    assert json.loads(printed)["der"] == 1 / 8


def test_folders_compare_pair_by_pair(annotator, tmp_path):
    for name, annotation in {
        "lab/a.TextGrid": MANUAL,
        "lab/b_therapist.TextGrid": Annotation(10.0, (THERAPIST,)),
        "lab/b_client.TextGrid": Annotation(10.0, (CLIENT,)),
        "lab/alone.rttm": MANUAL,
        "ours/week 1/A.rttm": MANUAL,
        "ours/b.TextGrid": FOUND,
        "ours/b.rttm": FOUND,
        "ours/b.segments.csv": FOUND,
    }.items():
        write_annotation(annotation, name)
    save_session(tmp_path / "ours/b.session.json", FOUND)
    status, printed, warnings = annotator("compare lab ours --json --out figures.csv")
    found = json.loads(printed)
    assert (status, found["der"]) == (0, 1 / 16)
    assert {pair["recording"]: pair["der"] for pair in found["pairs"]} == {"a": 0, "b": 1 / 8}
    assert warnings.count("no counterpart") == 1
    with (tmp_path / "figures.csv").open(encoding="utf-8-sig") as file:
        rows = [(r["recording"], r["der"]) for r in csv.DictReader(file) if r["row"] == "recording"]
    assert rows == [("a", "0.0"), ("b", "0.125"), ("(pooled)", "0.0625")]

    write_annotation(MANUAL, "ours/b.TextGrid")  # as if corrected in Praat
    assert json.loads(annotator("compare lab ours --json")[1])["der"] == 0
    checked = Tier("Speaker 2", segments=(Segment(0.0, 2.0, checked=True),))
    save_session(tmp_path / "ours/b.session.json", FOUND.with_tier(1, checked))
    assert "a person's corrections" in annotator("compare lab ours --prefer json")[2]
    status, printed, message = annotator("compare lab ours --out figures.csv")
    assert (status, "(pooled)" in printed, "--prefer" in message) == (1, True, True)
    assert json.loads(annotator("compare lab ours --json --prefer textgrid")[1])["der"] == 0


def test_two_coders_folders_pair_despite_their_initials(annotator):
    for name in ("ann/s1_ann", "ann/s2_ann", "bo/s1_bo", "bo/s2_bo"):
        write_annotation(MANUAL, f"{name}.rttm")
    pairs = json.loads(annotator("compare ann bo --json")[1])["pairs"]
    assert [pair["recording"] for pair in pairs] == ["s1", "s2"]


def test_a_folders_text_transcripts_are_paired_whatever_their_stamps(annotator, tmp_path):
    for name, text in {
        "a": "[00:00:00] T: one\n[00:00:04] C: two\n",
        "b": "1\n00:00:00,000 --> 00:00:04,000\nT: one\n",
    }.items():
        write_annotation(MANUAL, f"ours/{name}.rttm")
        (tmp_path / "lab").mkdir(exist_ok=True)
        (tmp_path / f"lab/{name}.txt").write_text(text)
    pairs = json.loads(annotator("compare lab ours --json")[1])["pairs"]
    assert [pair["recording"] for pair in pairs] == ["a", "b"]


def test_vocal_measures_move_with_the_annotation(annotator):
    time_s = np.arange(160_000) / 16000
    pitch_hz = np.where(time_s < 1.8, 120, np.where(time_s < 4.5, 150, 220))
    voice = 0.3 * (np.cumsum(pitch_hz) / 16000 % 1 - 0.5)
    channels = np.c_[voice * (time_s < 4), voice * (time_s > 5) * (time_s < 9)]
    noise = np.random.default_rng(0).normal(0, 1e-3, channels.shape)
    soundfile.write("found.wav", channels + 0.1 * np.roll(channels[:, ::-1], 40, 0) + noise, 16000)
    printed = annotator("compare manual.TextGrid found.rttm --json --recording .")[1]
    therapist, client = (s["measures"]["f0_median_hz"] for s in json.loads(printed)["speakers"])
    assert therapist == pytest.approx({"reference": 150, "other": 120, "change": -30}, abs=2)
    assert client == pytest.approx({"reference": 220, "other": 220, "change": 0}, abs=2)

    sound = soundfile.read("found.wav")[0]
    for name, half in zip("ab", np.split(sound, [72_000]), strict=True):
        soundfile.write(f"{name}.wav", half, 16000)
    command = "compare manual.TextGrid found.rttm --json --recording a.wav --recording b.wav"
    assert annotator(f"{command} --files parts")[1] == printed


def test_the_choice_of_a_recording_has_no_option_for_the_other_side(annotator, tmp_path):
    lines = "".join(f"SPEAKER {name} 1 0 1 <NA> <NA> x\n" for name in "ab")
    (tmp_path / "two.rttm").write_text(lines)
    message = annotator("compare manual.TextGrid two.rttm")[2]
    assert "--recording-id" in message and "--other-" not in message


PRIVATE = Annotation(
    10.0,
    (
        Tier("Therapist", segments=(Segment(0.0, 2.0, "hello"), Segment(3.0, 4.0, "secret"))),
        Tier("Notes", Kind.NOTES, (Segment(3.0, 3.5, "secret"),)),
        Tier("Excluded", Kind.EXCLUDED, (Segment(2.0, 10.0, "secret"),)),
    ),
)


@pytest.mark.parametrize(
    "other",
    ["v.session.json", "v.session.json --automatic", "v.TextGrid", "v.rttm", "v.csv", "v.txt"],
)
def test_a_session_and_its_exports_score_and_show_nothing_excluded(annotator, tmp_path, other):
    save_session(tmp_path / "v.session.json", PRIVATE)
    for suffix in ("TextGrid", "rttm", "csv", "txt"):
        write_annotation(redact(PRIVATE), f"v.{suffix}")
    status, printed, warnings = annotator(f"compare manual.TextGrid {other} --json --out out.csv")
    found = json.loads(printed)
    assert (status, found["scored_ranges_s"], found["der"]) == (0, [[0, 2]], 0)
    assert "secret" not in printed + warnings + (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("export", [redact(PRIVATE), PRIVATE], ids=["redacted", "version 0.2.0"])
def test_an_untouched_export_is_no_rival_to_its_session(annotator, tmp_path, export):
    write_annotation(MANUAL, "lab/v.TextGrid")
    write_annotation(export, "ours/v.TextGrid")
    save_session(tmp_path / "ours/v.session.json", PRIVATE)
    status, printed, _ = annotator("compare lab ours --json")
    assert status == 0
    assert json.loads(printed)["pairs"][0]["files"][1][0].endswith("v.session.json")
