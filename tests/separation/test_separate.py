import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.cli.main import run
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats import tracks as wav
from annotator.formats.annotations import write_annotation
from annotator.formats.session_file import session_path
from annotator.model.annotation import Kind, Segment, Tier
from annotator.model.edits import lanes
from annotator.workflow.opening import new_session
from annotator.workflow.separate import separate_to_folder
from tests.sessions import write_session


def separate(*arguments):
    return run(["separate", *map(str, arguments)], open_window=None)


def export_tracks(recording, annotation, out, **options):
    return list(separate_to_folder(recording.paths, out, annotation=annotation, **options).paths)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_command_writes_mono_tracks_on_the_recordings_clock(scene, tmp_path):
    room = scene()
    write_annotation(room.annotation, tmp_path / "a.TextGrid")
    out = tmp_path / "out"
    assert (
        separate(tmp_path / "visit.wav", "--annotation", tmp_path / "a.TextGrid", "--out", out) == 0
    )
    assert names_in(out) == ["visit.A.wav", "visit.B.wav"]
    tracks, rates = zip(*(soundfile.read(out / name) for name in names_in(out)), strict=True)
    assert rates == (16000, 16000)
    assert room.sdr_db(np.array(tracks), (0, 1)).min() > 20


def test_without_an_annotation_it_diarizes(scene, tmp_path):
    room, out = scene(), tmp_path / "out"
    assert separate(tmp_path / "visit.wav", "--speakers", "Ann,Bo", "--out", out) == 0
    assert names_in(out) == ["visit.Ann.wav", "visit.Bo.wav"]
    tracks = np.array([soundfile.read(out / name)[0] for name in names_in(out)])
    assert room.sdr_db(tracks, (0, 1)).min() > 12


@pytest.mark.parametrize("place", [".", "out"])
def test_a_corrected_session_is_used(scene, tmp_path, capsys, place):
    room = scene()
    session = replace(new_session(room.recording), annotation=room.annotation)
    write_session(session, session_path(tmp_path / place, "visit"))
    assert separate(tmp_path / "visit.wav", "--out", tmp_path / "out") == 0
    assert {"visit.A.wav", "visit.B.wav"} <= set(names_in(tmp_path / "out"))
    assert "holds corrections" in capsys.readouterr().err


def test_the_annotation_of_a_longer_recording_is_refused(scene, tmp_path, capsys):
    room = scene()
    write_annotation(
        room.annotation.with_tier(0, Tier("A", segments=(Segment(1, 90),))), tmp_path / "a.rttm"
    )
    out = tmp_path / "out"
    assert separate(tmp_path / "visit.wav", "--annotation", tmp_path / "a.rttm", "--out", out) == 1
    assert "another recording" in capsys.readouterr().err


@pytest.mark.parametrize("most_wav_samples", [wav.MOST_WAV_SAMPLES, 100])
def test_only_an_earlier_track_is_replaced(scene, tmp_path, monkeypatch, most_wav_samples):
    monkeypatch.setattr(wav, "MOST_WAV_SAMPLES", most_wav_samples)
    room = scene()
    paths = export_tracks(room.recording, room.annotation, tmp_path)
    assert export_tracks(room.recording, room.annotation, tmp_path) == paths
    with pytest.raises(AnnotatorError, match="may be a recording"):
        wav.require_replaceable(paths, recording=[paths[0]], fingerprints=())

    soundfile.write(paths[1], np.full(100, 0.5), 8000)
    before = [path.read_bytes() for path in paths]
    with pytest.raises(AnnotatorError, match=r"visit\.B\.wav already exists"):
        export_tracks(room.recording, room.annotation, tmp_path)
    assert [path.read_bytes() for path in paths] == before


def test_cancelling_leaves_nothing(scene, tmp_path):
    def cancel(fraction, step):
        if fraction > 0.1:
            raise Cancelled

    room = scene()
    with pytest.raises(Cancelled):
        export_tracks(room.recording, room.annotation, tmp_path / "out", progress=cancel)
    assert names_in(tmp_path / "out") == []


def test_an_excluded_range_is_silent_and_fades(scene, tmp_path):
    room = scene()
    excluded = Tier("Excluded", Kind.EXCLUDED, (Segment(1, 2),))
    annotation = replace(room.annotation, tiers=(*room.annotation.tiers, excluded))
    track, rate_hz = soundfile.read(export_tracks(room.recording, annotation, tmp_path)[0])
    assert not track[rate_hz : 2 * rate_hz].any()
    assert np.abs(track[rate_hz - 3 : rate_hz]).max() < 0.01
    assert track[2 * rate_hz : 3 * rate_hz].std() > 0.02


def test_names_stay_as_they_are_where_they_can():
    speakers = ["a/b", "a_b", "Ann", "ANN", "מטפלת", "Speaker 1", "../x"]
    assert [path.name for path in wav.track_paths(Path(), "s", speakers)] == [
        f"s.{name}.wav" for name in ("a_b-2", "a_b", "Ann", "ANN-2", "מטפלת", "Speaker 1", ".._x")
    ]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text() | st.text("aAée\u0301/:-2 ", max_size=3) | st.just("é" * 300), max_size=12),
    st.sampled_from(["visit", "x" * 240]),
)
def test_names_are_valid_and_distinct_everywhere(speakers, stem):
    paths = wav.track_paths(Path("out"), stem, speakers)
    assert len({unicodedata.normalize("NFC", path.name).lower() for path in paths}) == len(speakers)
    for path in paths:
        assert path.parent == Path("out")
        assert len(path.name.encode()) <= 255
        assert not any(letter in '<>:"/\\|?*' or letter < " " for letter in path.name)


def test_tracks_under_a_speakers_former_name_go(scene, tmp_path):
    room, out = scene(), tmp_path / "out"
    export_tracks(room.recording, room.annotation, out)
    soundfile.write(out / "visit.other recorder.wav", np.full(100, 0.5), 8000)
    export_tracks(room.recording, lanes.rename(room.annotation, {0: "Ann"}), out)
    assert names_in(out) == ["visit.Ann.wav", "visit.B.wav", "visit.other recorder.wav"]


def test_no_audio_has_a_name_until_it_is_complete(scene, tmp_path):
    room, out, seen = scene(), tmp_path / "out", set()
    out.mkdir()
    export_tracks(
        room.recording, room.annotation, out, progress=lambda *_: seen.update(names_in(out))
    )
    assert not seen and len(names_in(out)) == 2


def test_a_recording_that_is_replaced_midway_gives_no_tracks(scene, tmp_path):
    def replace_it(fraction, step):
        if fraction > 0.1:
            samples, rate_hz = soundfile.read(tmp_path / "visit.wav")
            soundfile.write(tmp_path / "visit.wav", samples[::-1], rate_hz)

    room = scene()
    with pytest.raises(AnnotatorError, match="replaced while it was being read"):
        export_tracks(room.recording, room.annotation, tmp_path / "out", progress=replace_it)
    assert names_in(tmp_path / "out") == []
