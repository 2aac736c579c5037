import io
import os
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.audio.decode.wav import read_layout
from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from tests.audio.sounds import RATE, chunk, dialogue, error_db, write

SAMPLES = np.random.default_rng(0).integers(-20_000, 20_000, (2 * RATE, 2)).astype("<i2")
SOUND = SAMPLES.tobytes()


def wav(sound=SOUND, *, claimed=None, before=b"", after=b"", channels=2, rate=RATE, kind=b"RIFF"):
    described = chunk(
        b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, 0, 2 * channels % 2**16, 16)
    )
    return kind + bytes(4) + b"WAVE" + before + described + chunk(b"data", sound, claimed) + after


def opened(tmp_path, content):
    path = tmp_path / "session.wav"
    path.write_bytes(content)
    recording = open_recording([path])
    assert path.read_bytes() == content
    return recording


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize(
    ("subtype", "step"),
    [("PCM_U8", 2**-7), ("PCM_16", 2**-15), ("PCM_24", 2**-23), ("PCM_32", 1e-7), ("DOUBLE", 0)],
)
def test_every_sample_size_is_read(tmp_path, container, subtype, step):
    sound = dialogue(3)
    recording = open_recording(
        [write(tmp_path / "a.WAV", sound, subtype=subtype, format=container)]
    )
    assert np.abs(recording.read(0, 3) - sound).max() <= step
    assert np.array_equal(recording.select([1]).read(1, 2)[0], recording.read(0, 3)[1, RATE:-RATE])


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 48_000, 192_000])
def test_resampled_reads_are_in_time_and_join(tmp_path, rate):
    def tone(rate):
        return np.sin(2 * np.pi * 997 * np.arange(2 * rate) / rate)[None] / 2

    recording = open_recording([write(tmp_path / "a.wav", tone(rate), rate)])
    edges = [-0.5, 0.123, 0.124, 1.5, 2.5]
    pieces = np.hstack([recording.read(*edges[n : n + 2], rate_hz=RATE) for n in range(4)])
    assert np.allclose(pieces, recording.read(-0.5, 2.5, rate_hz=RATE), atol=1e-5)
    assert not pieces[:, : RATE // 2].any() and not pieces[:, -RATE // 2 :].any()
    assert error_db(pieces[:, RATE : 2 * RATE], tone(RATE)[:, RATE // 2 : -RATE // 2]) < -80


def test_invalid_samples_become_silence(tmp_path):
    recording = open_recording([write(tmp_path / "a.wav", [[0.5, np.nan, np.inf, -1e38, 2] * 900])])
    assert recording.read(0, 5 / RATE).tolist() == [[0.5, 0, 0, 0, 2]]
    assert np.isfinite(recording.read(0, 1, rate_hz=8000)).all()


@pytest.mark.parametrize("after", [b"", chunk(b"LIST", b"INFOabc")])
@pytest.mark.parametrize("claimed", [0, 4000, len(SOUND) - 400])
def test_an_unfinished_header_hides_nothing(tmp_path, claimed, after):
    recording = opened(tmp_path, wav(claimed=claimed, after=after))
    assert np.array_equal(recording.read(0, recording.duration_s) * 2**15, SAMPLES.T)
    assert "more sound than its header says" in recording.tracks[0].source.issues[0].problem


def test_an_unfinished_file_may_start_with_digital_silence(tmp_path):
    assert opened(tmp_path, wav(bytes(len(SOUND)) + SOUND, claimed=0)).duration_s == 4


@pytest.mark.parametrize(
    "parts",
    [
        {"before": chunk(b"bext", bytes(603)), "after": chunk(b"iXML", b"<x/>" * 50_000)},
        {"before": chunk(b"JUNK", b"odd")[:-1]},
        {"after": b"ID3\x03\0\0\0\0\x01\x01" + b"x" * 129},
        {"after": b"TAG" + b"x" * 125},
        {"after": bytes(300)},
        {"claimed": 2**32 - 1},
    ],
)
def test_metadata_is_not_sound(tmp_path, parts):
    recording = opened(tmp_path, wav(**parts))
    assert recording.duration_s == 2
    assert not recording.tracks[0].source.issues


def test_a_file_cut_short_says_so(tmp_path):
    recording = opened(tmp_path, wav()[: -len(SOUND) // 2 + 1])
    assert recording.duration_s == 1
    assert "only 0:01 of the 0:02" in recording.tracks[0].source.issues[0].problem


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
@pytest.mark.parametrize("claimed", [len(SOUND), 2**32 - 1, 2**32 - 40])
def test_a_plain_file_past_4_gb_is_read_to_its_end(tmp_path, claimed):
    path = tmp_path / "long.wav"
    with path.open("wb") as file:
        file.write(wav(b"", claimed=claimed))
        file.seek(2**32, io.SEEK_CUR)
        file.write(SOUND + chunk(b"LIST", b"INFO"))
    recording = open_recording([path])
    end_s = recording.duration_s
    assert end_s == pytest.approx(2**30 / RATE + 2, abs=1e-6)
    assert np.array_equal(recording.read(end_s - 2, end_s) * 2**15, SAMPLES.T)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (wav(channels=33), "33 channels"),
        (wav(channels=0), "0 channels"),
        (wav(rate=0), "sample rate of 0"),
        (wav(rate=2**31), "sample rate"),
        (wav(kind=b"RF64", before=chunk(b"ds64", struct.pack("<3Q", 0, 2**60, 0))), "24 hours"),
        (wav(before=chunk(b"JUNK", b"", 2**31)), "damaged"),
        (wav(b""), "no sound"),
        (wav()[:30], "damaged"),
        (wav() + wav(), "run together"),
    ],
    ids=range(9),
)
def test_absurd_headers_are_refused(tmp_path, content, cause):
    with pytest.raises(AnnotatorError, match=cause):
        opened(tmp_path, content)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(
    st.sampled_from([b"RIFF", b"RF64"]),
    st.lists(st.tuples(st.integers(0, 130), st.binary(min_size=1, max_size=4)), max_size=5),
    st.integers(0, 300),
)
def test_a_mangled_header_is_refused_or_stays_inside_the_file(kind, changes, length):
    sizes = chunk(b"ds64", struct.pack("<3Q", 0, 40, 10))
    content = bytearray(wav(SOUND[:40], kind=kind, before=sizes, after=chunk(b"LIST", b"INFO")))
    for at, value in changes:
        content[at : at + len(value)] = value
    content = content[:length]
    try:
        layout = read_layout(io.BytesIO(content), "a.wav")
    except AnnotatorError as error:
        assert "a.wav" in str(error)
    else:
        if layout:
            assert (
                0
                <= layout.frames * layout.width * layout.channel_count
                <= len(content) - layout.start
            )
