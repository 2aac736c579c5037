"""A recording is known by its sound, whatever its tags, names and order."""

import os
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from numpy.typing import ArrayLike

from annotator.audio.decode.readers import open_file
from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.progress import silent
from tests.audio.sounds import RATE, chunk, dialogue, encode, write

SOUND = np.round(dialogue(8) * 2**15) / 2**15
PICTURE = np.random.default_rng(0).bytes(100_001)
"""Random bytes, like a compressed picture's, hold what looks like the start of an MP3 frame."""
LOSSY = {
    "a.mp3": "libmp3lame",
    "a.aac": "aac",
    "a.m4a": "aac",
    "a.mp4": "aac",
    "a.opus": "libopus",
    "a.ogg": None,
}


def fingerprint(path: Path, content: bytes | None = None) -> str:
    """Return the fingerprint of a file or, given `content`, of a renamed copy that holds it."""
    if content is not None:
        (path := path.with_name("Müller, renamed")).write_bytes(content)
    return open_file(path, silent).fingerprint()


def pcm(path: Path, sound: ArrayLike = SOUND, subtype: str = "PCM_16") -> Path:
    return write(path, (np.asarray(sound) * 2**15).astype(np.int16), subtype=subtype)


def lossy(path: Path, sound: np.ndarray = SOUND) -> Path:
    if codec := LOSSY["a" + path.suffix]:
        return encode(path, sound, codec, picture=path.suffix == ".mp4")
    return write(path, sound, subtype="VORBIS")


def remuxed(path: Path, *, early_s: float = 0, **tags: str) -> Path:
    """Copy a file's packets as `ffmpeg -c copy` does. MP4 hides those moved before time 0."""
    copy = path.with_stem("copy")
    with av.open(path) as original, av.open(copy, "w") as container:
        container.metadata.update(tags)
        streams = [container.add_stream_from_template(stream) for stream in original.streams]
        for packet in filter(lambda packet: packet.size, original.demux()):
            packet.pts -= round(early_s / packet.time_base)
            packet.dts -= round(early_s / packet.time_base)
            packet.stream = streams[packet.stream.index]
            container.mux(packet)
    return copy


def id3v2(picture: bytes) -> bytes:
    body = b"\0image/png\0\x03\0" + picture
    frame = b"APIC" + struct.pack(">IH", len(body), 0) + body
    return b"ID3\x03\0\0" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame


def ape(picture: bytes) -> bytes:
    item = struct.pack("<II", len(picture), 2) + b"Cover Art (Front)\0" + picture
    header, footer = (
        b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, flags)
        for flags in (0xA000_0000, 0x8000_0000)
    )
    return header + item + footer


ID3V1 = b"TAG" + b"Session 4".ljust(124) + b"\xff"


def test_the_digests_that_sessions_store_never_change(tmp_path: Path) -> None:
    ramps = np.arange(3 * RATE) * [[37], [101]] % 2001 - 1000
    ramps[:, : RATE + 7] = 0
    both = pcm(tmp_path / "a.wav", ramps / 2**15), pcm(tmp_path / "b.wav", 0 * ramps)
    assert fingerprint(both[0]) == "6a1bb56caef33743"
    assert open_recording(both).fingerprint == "f6b3337ffb2bd9dd"

    silent_frame = b"\xff\xfb\x90\x00" + bytes(412)
    frames = b"".join(silent_frame + bytes([number]) for number in range(40))
    assert fingerprint(tmp_path / "a.mp3", frames) == "2f49e36d79b17ce3"


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW", "IMA_ADPCM"])
@pytest.mark.parametrize(
    "tag",
    [
        chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Week 4\0")),
        chunk(b"bext", bytes(603)),
        chunk(b"id3 ", id3v2(PICTURE)),
    ],
    ids=["LIST", "bext", "id3"],
)
def test_a_wav_chunk_before_or_after_the_sound_changes_nothing(
    tmp_path: Path, subtype: str, tag: bytes
) -> None:
    path = write(tmp_path / "a.wav", SOUND, subtype=subtype)
    chunks = path.read_bytes()[12:]
    for tagged in tag + chunks, chunks + tag:
        assert fingerprint(path, chunk(b"RIFF", b"WAVE" + tagged)) == fingerprint(path)


def test_flac_comments_pictures_and_id3_tags_change_nothing(tmp_path: Path) -> None:
    path = pcm(tmp_path / "a.flac")
    flac, wanted = path.read_bytes(), fingerprint(path)
    picture = struct.pack(">II9s6I", 3, 9, b"image/png", 0, 1, 1, 24, 0, len(PICTURE)) + PICTURE
    block = b"\x06" + len(picture).to_bytes(3, "big") + picture
    assert fingerprint(path, flac[:42] + block + flac[42:]) == wanted
    assert fingerprint(path, id3v2(PICTURE) + flac + ID3V1) == wanted
    with soundfile.SoundFile(tmp_path / "titled.flac", "w", RATE, 2) as titled:
        titled.title = "Week 4"
        titled.write(soundfile.read(path, dtype="int16")[0])
    assert fingerprint(tmp_path / "titled.flac") == wanted


@pytest.mark.parametrize("name", ["a.mp3", "a.aac"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (id3v2(PICTURE), b""),
        (b"", ID3V1),
        (b"", ape(b"small")),
        (b"", ape(PICTURE)),
        (id3v2(b"small"), ape(PICTURE) + ID3V1),
    ],
    ids=["ID3v2", "ID3v1", "APE", "APE picture", "all"],
)
def test_tags_around_a_bare_stream_change_nothing(
    tmp_path: Path, name: str, before: bytes, after: bytes
) -> None:
    path = lossy(tmp_path / name)
    assert fingerprint(path, before + path.read_bytes() + after) == fingerprint(path)


@pytest.mark.parametrize("name", LOSSY)
def test_copying_the_packets_under_a_new_title_changes_nothing(tmp_path: Path, name: str) -> None:
    path = lossy(tmp_path / name)
    assert fingerprint(remuxed(path, title="Week 4")) == fingerprint(path)


def test_lossless_conversion_changes_nothing(tmp_path: Path) -> None:
    paths = [
        *(pcm(tmp_path / f"a.{suffix}") for suffix in ("wav", "flac", "aiff", "w64", "caf")),
        pcm(tmp_path / "deep.wav", subtype="PCM_24"),
        pcm(tmp_path / "deep.flac", subtype="PCM_24"),
        write(tmp_path / "float.wav", SOUND),
        encode(tmp_path / "a.m4a", SOUND, "alac"),
    ]
    assert len(set(map(fingerprint, paths))) == 1


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.m4a"])
def test_tracks_that_are_silent_nearly_everywhere_differ(tmp_path: Path, name: str) -> None:
    tracks = np.zeros((4, 1, 20 * RATE))
    for track, at, word in zip(tracks, (7, 7, 13.1), (*SOUND, SOUND[0]), strict=False):
        track[0, round(at * RATE) :][:800] = word[RATE // 2 :][:800]
    make = lossy if name in LOSSY else pcm
    paths = [make(tmp_path / f"{number}{name}", track) for number, track in enumerate(tracks)]
    assert len(set(map(fingerprint, paths))) == 4


def test_one_sample_is_found_wherever_it_lies_in_silence(tmp_path: Path) -> None:
    places = [0, 1, 4095, 4096, 4097, 20_478, 20_479, 20_480, 29_999, 30_000, 479_999]
    clicks = (np.arange(480_000) == np.array(places)[:, None, None]) / 2
    paths = [pcm(tmp_path / f"{number}.wav", click) for number, click in enumerate(clicks)]
    assert len(set(map(fingerprint, paths))) == len(places)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.ogg"])
def test_a_trimmed_copy_differs(tmp_path: Path, name: str) -> None:
    make = lossy if name in LOSSY else pcm
    sounds = SOUND, SOUND[:, RATE // 5 :], SOUND[:, : -RATE // 5]
    paths = [make(tmp_path / f"{number}{name}", sound) for number, sound in enumerate(sounds)]
    assert len(set(map(fingerprint, paths))) == 3


def test_a_copy_that_is_trimmed_only_by_its_edit_list_differs(tmp_path: Path) -> None:
    path = lossy(tmp_path / "a.m4a")
    trimmed = remuxed(path, early_s=0.5)
    assert open_recording([trimmed]).duration_s == pytest.approx(7.5, abs=0.07)
    assert fingerprint(trimmed) != fingerprint(path)


def test_a_damaged_passage_does_not_keep_a_file_from_opening(tmp_path: Path) -> None:
    path = pcm(tmp_path / "a.flac")
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    path.write_bytes(content)
    recording = open_recording([path])
    assert np.array_equal(recording.read(0, 1), SOUND[:, :RATE])
    assert recording.fingerprint == fingerprint(path, content)


def test_the_order_of_the_files_changes_nothing(tmp_path: Path) -> None:
    paths = [pcm(tmp_path / f"{name}.wav", row) for name, row in zip("ab", SOUND, strict=True)]
    one, other = open_recording(paths), open_recording(paths[::-1])
    assert one.sounds == other.sounds[::-1] == tuple(map(fingerprint, paths))
    assert one.fingerprint == other.fingerprint not in one.sounds
    assert open_recording(paths[:1]).fingerprint == one.sounds[0]


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_a_file_that_is_replaced_after_opening_is_noticed(tmp_path: Path, name: str) -> None:
    make = lossy if name in LOSSY else pcm
    recording = open_recording([path := make(tmp_path / name)])
    os.utime(path, (0, 0))
    recording.require_unchanged()

    other = make(tmp_path / f"other{name}", SOUND[::-1])
    assert other.stat().st_size == path.stat().st_size
    path.write_bytes(other.read_bytes())
    with pytest.raises(AnnotatorError, match=f"{name} was changed"):
        recording.require_unchanged()
    path.unlink()
    with pytest.raises(AnnotatorError, match=f"{name} was changed"):
        recording.require_unchanged()
