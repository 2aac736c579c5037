import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soxr

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from tests.audio.sounds import RATE, dialogue, encode, error_db, write

SOUND = dialogue(8)
WRITERS = {
    "a.flac": lambda path: write(path, SOUND, subtype="PCM_24"),
    "a.aiff": lambda path: write(path, SOUND, subtype="PCM_16"),
    "a.ogg": lambda path: write(path, SOUND, subtype="VORBIS", compression_level=0),
    "mu-law.wav": lambda path: write(path, SOUND, subtype="ULAW"),
    "פגישה 1: 50%.MP3": lambda path: write(path, SOUND, subtype=None, compression_level=0),
    "untagged.mp3": lambda path: encode(path, SOUND, "libmp3lame", write_xing="0"),
    "a.m4a": lambda path: encode(path, SOUND, "aac", movflags="faststart"),
    "a.wma": lambda path: encode(path, SOUND, "wmav2"),
    "a.mp4": lambda path: encode(path, SOUND, "aac", picture=True),
    "a.mov": lambda path: encode(path, SOUND, "pcm_s16le", picture=True),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    return {name: writer(folder / name.replace(":", "")) for name, writer in WRITERS.items()}


@pytest.mark.parametrize("name", WRITERS)
def test_any_span_is_the_original_sound_to_the_sample(files, name):
    recording = open_recording([files[name]])
    assert recording.duration_s == pytest.approx(8, abs=0.08)
    assert not recording.tracks[0].source.issues
    starts = [0, *np.random.default_rng(0).integers(0, 7 * RATE - 1000, 12), 7 * RATE - 1000]

    def read(at):
        return recording.read(at / RATE, at / RATE + 1)

    with ThreadPoolExecutor(3) as pool:
        for at, found in zip(starts, pool.map(read, starts), strict=True):
            errors_db = [error_db(np.roll(found, n), SOUND[:, at : at + RATE]) for n in (-1, 0, 1)]
            assert errors_db[1] == min(errors_db) < -8


@pytest.mark.parametrize("name", ["a.m4a", "untagged.mp3", "a.ogg"])
def test_a_copy_for_another_process_reads_the_same(files, name):
    recording = open_recording([files[name]])
    recording.read(1, 2)
    assert np.array_equal(pickle.loads(pickle.dumps(recording)).read(4, 5), recording.read(4, 5))


def test_sound_keeps_step_with_the_picture_across_a_gap(tmp_path):
    def stamp(at):
        return at + RATE * (at >= 4 * RATE)

    recording = open_recording(
        [encode(tmp_path / "a.mp4", SOUND, "aac", picture=True, stamp=stamp)]
    )
    assert error_db(recording.read(6, 8), SOUND[:, 5 * RATE : 7 * RATE]) < -10


@pytest.mark.parametrize("name", ["a.flac", "a.aiff", "a.m4a", "פגישה 1: 50%.MP3"])
def test_a_file_cut_short_is_read_and_says_so(files, tmp_path, name):
    content = files[name].read_bytes()
    (path := tmp_path / "half").write_bytes(content[: len(content) // 2])
    recording = open_recording([path])
    assert 3 < recording.duration_s < 5
    assert error_db(recording.read(0, 3), SOUND[:, : 3 * RATE]) < -10
    assert "of the 0:08" in recording.tracks[0].source.issues[0].problem


@pytest.mark.parametrize("name", ["a.flac", "a.m4a"])
def test_a_damaged_passage_is_never_read_as_silence(files, tmp_path, name):
    content = bytearray(files[name].read_bytes())
    content[len(content) // 3 : len(content) // 2] = b"\xaa" * (
        len(content) // 2 - len(content) // 3
    )
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(AnnotatorError, match="damaged"):
        open_recording([path]).read(0, 8)


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_file_that_disappears_is_reported(tmp_path, name):
    recording = open_recording([write(tmp_path / name, SOUND, subtype="PCM_16")])
    (tmp_path / name).unlink()
    with pytest.raises(AnnotatorError, match="changed or moved"):
        recording.read(0, 1)


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a", ".flac", ".aac"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"Notes on the session\n" * 200, "not an audio"),
        (np.random.default_rng(0).bytes(300_000), "not an audio"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not an audio"),
    ],
    ids=["missing", "empty", "text", "random", "playlist"],
)
def test_what_is_not_audio_is_named(tmp_path, capfd, suffix, content, cause):
    write(tmp_path / "other.wav", SOUND)
    path = tmp_path / f"session{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AnnotatorError, match=f"session{suffix} .*{cause}"):
        open_recording([path])
    assert not capfd.readouterr().err


def test_a_folder_and_a_silent_film_are_named(tmp_path):
    with pytest.raises(AnnotatorError, match="is a folder"):
        open_recording([tmp_path])
    film = encode(tmp_path / "a.mp4", SOUND, "aac", picture=True)
    film.write_bytes(film.read_bytes().replace(b"soun", b"text").replace(b"mp4a", b"text"))
    with pytest.raises(AnnotatorError, match="no sound"):
        open_recording([film])


FILMED = soxr.resample(SOUND.T, RATE, 48_000).T


def film(path, codec, sound=FILMED, **options):
    return encode(path, sound, codec, rate=48_000, picture=True, **options)


@pytest.mark.parametrize(
    ("name", "codec", "delay"),
    [
        ("a.MTS", "ac3", 256),
        ("a.m2ts", "pcm_bluray", 0),
        ("a.mxf", "pcm_s24le", 0),
        ("a.mpg", "mp2", 481),
        ("a.vob", "ac3", 256),
        ("a.mkv", "flac", 0),
    ],
)
def test_a_camcorders_sound_is_read_from_anywhere(tmp_path, name, codec, delay):
    """The codec's own delay is part of the time by the picture."""
    recording = open_recording([film(tmp_path / name, codec)])
    assert recording.duration_s == pytest.approx(8, abs=0.05)
    assert not recording.tracks[0].source.issues
    for at in (240_000, 0, 100_001, 330_000):
        found = recording.read((at + delay) / 48_000, (at + delay) / 48_000 + 1)
        assert error_db(found, FILMED[:, at : at + 48_000]) < -12


def test_a_camcorders_clips_join_where_their_stamps_run_on(tmp_path):
    first, rest = FILMED[:, : 1536 * 125], FILMED[:, 1536 * 160 :]
    paths = [encode(tmp_path / "00000.MTS", first, "ac3", rate=48_000, stamp=lambda at: at + 4800)]
    for name, late in ("00001.MTS", first.shape[1] + 4800), ("00002.MTS", 4800):
        paths.append(encode(tmp_path / name, rest, "ac3", rate=48_000, stamp=late.__add__))
    assert open_recording(paths[:2]).duration_s == pytest.approx(6.9, abs=0.05)
    with pytest.raises(AnnotatorError, match="--files"):
        open_recording(paths[::2])


@pytest.mark.parametrize(
    ("name", "codec", "rows", "rate", "cause"),
    [
        ("a.mp3", "libmp3lame", 1, RATE, "changes from 2 channels at 16 kHz to 1 channel"),
        ("a.aac", "aac", 2, 22_050, "changes from 2 channels at 16 kHz to 2 channels at 22.05"),
        ("a.ts", "mp2", 1, RATE, "changes from 2 channels at 16 kHz to 1 channel"),
        ("a.ogg", "libopus", 2, RATE, "changes to another stream"),
    ],
)
def test_a_stream_that_changes_midway_is_named(tmp_path, name, codec, rows, rate, cause):
    path = tmp_path / name
    first = encode(path, SOUND, codec).read_bytes()
    path.write_bytes(first + encode(path, SOUND[:rows], codec, rate=rate).read_bytes())
    with pytest.raises(AnnotatorError, match=f"{cause}.* at 0:0[789]") as refusal:
        open_recording([path]).read(0, 16)
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "head", "cause"),
    [
        ("memo.bin", b"\x02dss", "a DSS dictation"),
        ("memo.wav", b"\x03ds2", "a DSS dictation"),
        ("memo.msv", b"MS_VOICE", "a Sony voice recording"),
        ("double_click_to_convert_01.zoom", b"", "an unconverted Zoom meeting"),
        ("memo.xyz", b"", "in a format that annotator reads"),
    ],
)
def test_a_format_that_cannot_be_decoded_is_not_called_damaged(tmp_path, name, head, cause):
    (tmp_path / name).write_bytes(head + bytes(20_000))
    with pytest.raises(AnnotatorError, match=cause) as refusal:
        open_recording([tmp_path / name])
    assert "damaged" not in str(refusal.value)


def test_an_unknown_codec_and_an_unfinished_file_are_told_apart(files, tmp_path):
    wav = bytearray(write(tmp_path / "a.wav", SOUND, subtype="PCM_16").read_bytes())
    wav[20:22] = b"ww"
    (tmp_path / "a.wav").write_bytes(wav)
    with pytest.raises(AnnotatorError, match="in a coding that annotator cannot decode"):
        open_recording([tmp_path / "a.wav"])
    (tmp_path / "a.mp4").write_bytes(files["a.mp4"].read_bytes()[:20_000])
    with pytest.raises(AnnotatorError, match="never finished"):
        open_recording([tmp_path / "a.mp4"])


def test_tags_need_not_be_utf_8(files, tmp_path):
    content = files["a.m4a"].read_bytes()
    assert b"Lavf" in content
    (tmp_path / "a.m4a").write_bytes(content.replace(b"Lavf", b"caf\xe9"))
    assert open_recording([tmp_path / "a.m4a"]).read(1, 2).any()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
@pytest.mark.parametrize("name", ["a.flac", "a.m4a"])
def test_names_need_not_be_utf_8(files, tmp_path, name):
    (path := tmp_path / os.fsdecode(b"M\xfcller")).write_bytes(files[name].read_bytes())
    assert open_recording([path]).read(1, 2).any()


def test_decoding_between_qt_calls_does_not_abort_python(files: dict[str, Path]) -> None:
    script = f"""
import random
from PySide6.QtCore import QObject, Signal
from annotator.audio.recording import open_recording

class Sender(QObject):
    signal = Signal()

recording, sender = open_recording([{str(files["a.m4a"])!r}]), Sender()
sender.signal.connect(lambda: None)
random.seed(0)
for read in range(500):
    recording.read(read % 7, read % 7 + 0.02)
    for _ in range(30):
        held = [None] * random.randrange(40)
        sender.signal.emit()
        import os  # PySide hooks every import.
"""
    subprocess.run([sys.executable, "-c", script], check=True)
