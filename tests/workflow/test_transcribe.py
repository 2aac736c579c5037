"""`annotator transcribe`, with the real `tiny` on a part of the demo."""

import csv
import shutil
from dataclasses import replace

import jiwer
import numpy as np
import pytest
import soundfile

from annotator.bundled import resource
from annotator.cli.main import run
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats.annotations import read_annotation, write_annotation
from annotator.formats.session_file import read_session
from annotator.measures.language import tokens
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.edits import segments
from annotator.model.exclusion import with_exclusions
from annotator.transcription import transcriber
from annotator.transcription.windows import waiting
from annotator.workflow import transcribe
from annotator.workflow.transcribe import transcribe_to_folder
from tests.sessions import excluding, write_session
from tests.speech import tiny  # noqa: F401

pytestmark = pytest.mark.usefixtures("tiny")
LENGTH_S = 30.5
TRUTH = read_annotation(resource("demo/synthetic-demo-truth.TextGrid"))


def truth_until(end_s, *, text=False):
    return Annotation(
        LENGTH_S,
        tuple(
            Tier(
                tier.name,
                segments=tuple(
                    replace(s, text=s.text * text) for s in tier.segments if s.end_s < end_s
                ),
            )
            for tier in TRUTH.tiers
        ),
    )


@pytest.fixture
def visit(tmp_path):
    samples, rate_hz = soundfile.read(resource("demo/synthetic-demo.flac"))
    soundfile.write(tmp_path / "visit.wav", samples[: round(LENGTH_S * rate_hz)], rate_hz)
    return tmp_path / "visit.wav"


def words_in(folder):
    with (folder / "visit.words.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_speaker_gets_their_own_words_and_work_on_them_is_kept(visit, tmp_path):
    out = tmp_path / "out"
    command = ["transcribe", str(visit), "--out", str(out)]
    assert run([*command, "--speakers", "client,therapist"], None) == 0
    rows = words_in(out)
    for tier in truth_until(LENGTH_S, text=True).tiers:
        found = tokens(" ".join(row["word"] for row in rows if row["speaker"] == tier.name))
        spoken = tokens(" ".join(segment.text for segment in tier.segments))
        assert jiwer.wer(" ".join(spoken), " ".join(found)) < 0.3
    (tuesday,) = (row for row in rows if row["word"].startswith("Tuesday"))  # said in an overlap
    (true,) = (s for s in TRUTH.tiers[0].segments if s.text.startswith("Tuesday"))
    assert tuesday["speaker"] == "client" and abs(float(tuesday["start_s"]) - true.start_s) < 0.3
    assert "client: Honestly" in (out / "visit.transcript.txt").read_text()
    assert read_session(out / "visit.session.json").annotation.tiers[0].segments[0].language == "en"

    # A word is corrected on its tier in Praat, the Word file is edited, and a range is excluded.
    grid = out / "visit.TextGrid"
    grid.write_text(grid.read_text().replace('"manager"', '"supervisor"'))
    (out / "visit.transcript.docx").write_bytes(b"my own notes")
    assert run(command, None) == 0
    assert [row["source"] for row in words_in(out) if row["word"] == "supervisor"] == ["person"]
    assert [path.read_bytes() for path in out.glob("*earlier*")] == [b"my own notes"]
    session = excluding(read_session(out / "visit.session.json"), (true.start_s, true.end_s))
    write_session(session, out / "visit.session.json")
    assert run(["diarize", *command[1:]], None) == 0
    for name in "visit.words.csv", "visit.transcript.txt", "visit.TextGrid":
        assert (
            "Tuesday" not in (out / name).read_text() and "supervisor" in (out / name).read_text()
        )


def test_it_resumes_and_never_hears_excluded_time(visit, tmp_path, monkeypatch):
    heard, hear = [], transcriber.hear

    def one_round_only(job, progress):
        if len(heard) == 1:
            heard.append(())
            raise Cancelled
        heard.append(job.segments)
        return hear(job, progress)

    monkeypatch.setattr(transcriber, "hear", one_round_only)
    monkeypatch.setattr(transcribe, "ROUND_WINDOWS", 1)
    write_annotation(
        with_exclusions(truth_until(8), [(2.8, 4.6)]), given := tmp_path / "a.TextGrid"
    )
    with pytest.raises(Cancelled):
        transcribe_to_folder([visit], tmp_path / "out", annotation=given, language="en")
    assert [row["word"] for row in words_in(tmp_path / "out")][2:4] == ["see", "you"]
    session = transcribe_to_folder([visit], tmp_path / "out").session
    assert not {*heard[0]} & {*heard[2]} and not waiting(session.annotation)
    client, therapist = ([s.text for s in tier.segments] for tier in session.annotation.speakers)
    assert "a bit of a mess" in client[0] and therapist[1] == ""

    write_session(
        replace(session, annotation=segments.set_text(session.annotation, (0, 0), "Mine.")),
        tmp_path / "out" / "visit.session.json",
    )
    with pytest.raises(AnnotatorError, match="holds corrections that differ"):
        transcribe_to_folder([visit], tmp_path / "out", annotation=truth_until(20))


def test_nothing_is_invented_over_silence_noise_or_music(tmp_path):
    time_s, random = np.arange(48_000) / 16_000, np.random.default_rng(0)
    pitch_hz = 131 * 2 ** (random.choice([0, 4, 7, 12, 16], 12).repeat(4000) / 12)
    tune = sum(np.sin(2 * np.pi * k * pitch_hz * time_s) / k for k in range(1, 6))
    noise = random.normal(0, 0.02, 48_000)
    sounds = (
        0 * noise,
        noise,
        noise * np.sin(3 * time_s) ** 2,
        0.1 * tune * np.exp(-8 * (time_s % 0.25)),
    )
    soundfile.write(tmp_path / "visit.wav", np.concatenate(sounds), 16_000)
    marked = tuple(Segment(at + 0.3, at + 2.7) for at in range(0, 12, 3))
    choice = transcribe.choose()
    recording = transcribe.open_located([tmp_path / "visit.wav"], None, None).recording
    talk = Annotation(12, (Tier("A", segments=marked[::2]), Tier("B", segments=marked[1::2])))
    heard = transcriber.hear(transcriber.plan(recording, talk, choice, windows=4, threads=1))
    filled = transcriber.with_heard(talk, heard)
    assert [s.text for tier in filled.tiers for s in tier.segments] == [""] * 4
    assert not waiting(filled)


def test_a_model_in_a_folder_is_used_and_a_damaged_one_is_named(visit, tiny, tmp_path):  # noqa: F811
    folder = shutil.copytree(tiny, tmp_path / "whisper")
    found = transcribe_to_folder([visit], None, model=folder, annotation=truth_until(3))
    assert found.annotation.tiers[1].segments[0].text.endswith("see you again.")
    (folder / "model.bin").write_bytes(b"cut short")
    with pytest.raises(AnnotatorError, match="is damaged"):
        transcribe_to_folder([visit], None, model=folder, annotation=truth_until(3))


def test_laying_a_transcript_needs_no_model(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_MODELS", str(tmp_path / "none"))
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.500\nGood to see you again.\n")
    transcribe_to_folder(
        [visit], tmp_path, annotation=truth_until(8), transcript=tmp_path / "a.vtt"
    )
    assert [(row["speaker"], row["source"]) for row in words_in(tmp_path)] == [
        ("therapist", "untimed")
    ] * 5
