import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import pytest
import soundfile

import annotator
from annotator.cli.main import run
from annotator.formats.annotations import write_annotation
from annotator.model.edits import segments
from annotator.workflow import diarize as diarized_files
from tests.diarization.talks import RATE, demo
from tests.sessions import write_session


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "talk.wav", demo()[0][:, : 20 * RATE].T, RATE)
    return tmp_path / "talk.wav"


def diarize(wav, *options):
    return run(["diarize", str(wav), "--out", str(wav.parent / "out"), *options], None)


def without_first_segment(session):
    return replace(session, annotation=segments.delete(session.annotation, [(0, 0)]))


def test_writes_three_files_without_qt(wav):
    code = (
        "import sys; from annotator.cli.main import run; status = run(sys.argv[1:], None);"
        "sys.exit(status or 'PySide6' in sys.modules)"
    )
    arguments = ["diarize", wav, "--out", wav.parent / "out", "--speakers", "client, therapist"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)
    assert not done.stdout
    files = sorted((wav.parent / "out").iterdir())
    assert [file.name for file in files] == ["talk.TextGrid", "talk.rttm", "talk.session.json"]
    for file in files:
        names = {tier.name for tier in annotator.read_annotation(file).speakers}
        assert names == {"client", "therapist"}


@pytest.mark.parametrize("content", [None, b"", b"Dear diary, this is no recording."])
def test_a_bad_file_gets_one_message(content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    assert diarize(tmp_path / "bad.wav") == 1
    assert "bad.wav" in capsys.readouterr().err.splitlines()[-1]


def test_mono_is_refused(wav, capsys):
    assert diarize(wav, "--channels", "1") == 1
    assert "spatial" in capsys.readouterr().err


@pytest.mark.parametrize("speakers", ["0", "-1", "99", "a,A", "a,,b"])
def test_impossible_speakers_are_refused(speakers, wav):
    assert diarize(wav, f"--speakers={speakers}") == 1


def test_its_own_results_are_replaced(wav):
    assert diarize(wav) == diarize(wav, "--speakers", "a,b") == 0
    assert annotator.read_annotation(wav.parent / "out/talk.TextGrid").speakers[0].name == "a"


@pytest.mark.parametrize("folder", [".", "out"])
@pytest.mark.parametrize("options", [[], ["--again"]])
def test_a_corrected_session_is_kept_and_exported(folder, options, wav):
    automatic = annotator.diarize(wav, wav.parent / "out")
    corrected = without_first_segment(automatic)
    write_session(corrected, wav.parent / folder / "talk.session.json")
    assert diarize(wav, *options) == 0
    deleted = automatic.annotation.speakers[0].segments[0]
    for name in ("talk.session.json", "talk.TextGrid"):
        speaker = annotator.read_annotation(wav.parent / "out" / name).speakers[0]
        assert speaker.segments[0].start_s >= deleted.end_s


def test_diarizing_again_keeps_to_the_sessions_channels(wav, monkeypatch):
    corrected = replace(without_first_segment(annotator.diarize(wav)), channels=(1, 0))
    write_session(corrected, wav.parent / "talk.session.json")
    detect = Mock(wraps=diarized_files.detect)
    monkeypatch.setattr(diarized_files, "detect", detect)
    assert diarize(wav, "--again") == 0
    assert detect.call_args.args[0].channels == (1, 0)


def test_a_textgrid_corrected_in_praat_is_taken_in_and_stays(wav, capsys):
    textgrid = wav.parent / "out/talk.TextGrid"
    corrected = without_first_segment(annotator.diarize(wav, textgrid.parent)).annotation
    write_annotation(corrected, textgrid)
    before = textgrid.read_bytes()
    assert diarize(wav) == 0
    assert "talk.TextGrid holds corrections" in capsys.readouterr().err
    assert textgrid.read_bytes() == before
    assert annotator.read_session(wav.parent / "out/talk.session.json").annotation == corrected


def test_someones_own_textgrid_is_never_replaced(wav, capsys):
    textgrid = wav.parent / "out/talk.TextGrid"
    write_annotation(without_first_segment(annotator.diarize(wav)).annotation, textgrid)
    before = textgrid.read_bytes()
    assert diarize(wav) == 1
    assert "corrections" in capsys.readouterr().err
    assert textgrid.read_bytes() == before


def test_another_recording_of_the_same_name_is_kept_apart(wav):
    first = annotator.diarize(wav, wav.parent / "out")
    (wav.parent / "other").mkdir()
    soundfile.write(wav.parent / "other/talk.wav", demo()[0][:, -20 * RATE :].T, RATE)
    second = annotator.diarize(wav.parent / "other/talk.wav", wav.parent / "out")
    assert annotator.read_session(wav.parent / "out/talk.session.json") == first
    assert annotator.read_session(wav.parent / "out/talk.wav.session.json") == second


def test_the_python_api_goes_from_a_recording_to_tables(wav):
    session = annotator.diarize(str(wav), speakers=["client", "therapist"])
    assert list(wav.parent.iterdir()) == [wav]
    tables = annotator.features(wav, session, wav.parent / "out")
    assert set(tables["speakers"]["speaker"]) == {"client", "therapist"}
    assert (wav.parent / "out/talk.segments.csv").exists()
    assert annotator.compare(session, session.annotation).agreement.errors.der == 0
    tracks = annotator.separate(wav, wav.parent / "out", annotation=session)
    assert [track.name for track in tracks] == ["talk.client.wav", "talk.therapist.wav"]


def test_separate_takes_the_names_that_diarize_gave(wav):
    assert diarize(wav, "--speakers", "client|therapist") == 0
    tracks = annotator.separate(wav, wav.parent / "out")
    assert [track.name for track in tracks] == ["talk.client.wav", "talk.therapist.wav"]


@pytest.mark.parametrize("job", ["features", "separate"])
def test_a_namesakes_tables_and_tracks_are_not_replaced(wav, job):
    session, out = annotator.diarize(wav), wav.parent / "out"
    other = wav.parent / "other" / wav.name
    other.parent.mkdir()
    soundfile.write(other, soundfile.read(wav)[0] / 2, RATE)
    options = {"annotation": session.annotation, "out": out}
    for _ in range(2):
        getattr(annotator, job)(wav, **options)
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(annotator.AnnotatorError, match="another recording"):
        getattr(annotator, job)(other, **options)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_the_api_measures_on_the_sessions_channels_as_the_command_does(wav):
    session = replace(annotator.diarize(wav), channels=(1,))
    write_session(session, path := wav.with_name("talk.session.json"))
    for given in session, path:
        tables = annotator.features(wav, given, jobs=1)
        assert tables["speakers"]["channel"].tolist() == [2, 2] and len(tables) == 8


def test_the_api_takes_settings_as_text_and_converts_a_session(wav):
    with pytest.raises(annotator.AnnotatorError, match="max-corr"):
        annotator.DiarizationSettings(method="maxcorr")
    settings = annotator.DiarizationSettings(method="max-corr", names=["a", "b"])
    assert settings.method is annotator.Method.MAX_CORR
    session = annotator.diarize(wav, settings=settings, channels=[1, 0])
    annotator.convert(session, wav.with_suffix(".eaf"))
    assert annotator.compare(session, wav.with_suffix(".eaf")).agreement.errors.der < 1e-3
    assert session.channels == (1, 0)


def test_a_mistyped_command_and_a_file_as_folder_are_named(wav, capsys):
    assert run(["diarise", str(wav), "--out", "x"], None) == 1
    assert "Did you mean diarize?" in capsys.readouterr().err
    assert run(["diarize", str(wav), "--out", str(wav)], None) == 1
    assert "it is a file, not a folder" in capsys.readouterr().err


@pytest.fixture
def apart(tmp_path):
    """Two stretches of one session, with nothing to show that they are."""
    for name, start_s in ("monday", 0), ("friday", 30):
        sound = demo()[0][:, start_s * RATE :][:, : 20 * RATE]
        soundfile.write(tmp_path / f"{name}.wav", sound.T, RATE)
    return [str(tmp_path / "monday.wav"), str(tmp_path / "friday.wav")]


def test_files_without_evidence_need_the_users_word(apart, tmp_path, capsys):
    out = ["--out", str(tmp_path / "out")]
    assert run(["diarize", *apart, *out], None) == 1
    assert "--files parts" in capsys.readouterr().err
    assert run(["diarize", *apart, *out, "--files", "Parts"], None) == 0
    session = annotator.read_session(tmp_path / "out/monday.session.json")
    assert session.annotation.end_s == 40
    assert len(annotator.separate(apart, tmp_path / "out")) == 2
    assert len(annotator.features(apart, session.annotation, files="parts", jobs=1)["segments"])
    with pytest.raises(annotator.AnnotatorError, match="parts, microphones"):
        annotator.diarize(apart, files="both")


def test_a_corrected_session_keeps_its_files_as_they_were(apart, tmp_path):
    corrected = without_first_segment(annotator.diarize(apart, files="parts"))
    write_session(corrected, tmp_path / "monday.session.json")
    with pytest.warns(annotator.AnnotatorWarning, match="holds corrections"):
        assert annotator.diarize(apart, tmp_path / "out").annotation == corrected.annotation
    assert max(annotator.features(apart, corrected, jobs=1)["segments"]["end_s"]) > 35
    with pytest.raises(annotator.AnnotatorError, match="saved session lasts 0:40"):
        annotator.diarize(apart, tmp_path / "out", files="microphones")


def test_its_help_needs_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "annotator", "diarize", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--speakers" in done.stdout
    assert "annotator.cli" in done.stderr
    assert "numpy" not in done.stderr
