import time

import numpy as np
import pytest
import soundfile

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.ui.playback.rendering import (
    PlaybackSource,
    Programme,
    ReadAhead,
    folded,
    levelled,
    recording_source,
    render,
)

RATE = 16000
LOUD, QUIET, PAUSE = (1.2, 2.8), (4.2, 5.8), (6.6, 7.8)


@pytest.fixture
def recording(tmp_path):
    """A loud person on the first lapel, then one who is 24 dB quieter on the second."""
    times = np.arange(8 * RATE) / RATE
    syllables = np.sin(2 * np.pi * 150 * times) * np.sin(2 * np.pi * 2 * times) ** 2
    loud = 0.4 * syllables * ((times > 1) & (times < 3))
    quiet = 0.025 * syllables * ((times > 4) & (times < 6))
    samples = np.c_[loud + 0.1 * quiet, quiet + 0.1 * loud]
    samples += np.random.default_rng(0).normal(0, 3e-4, samples.shape)
    samples[round(5.9 * RATE), 1] = 0.9  # a click
    soundfile.write(tmp_path / "in.wav", samples, RATE, "FLOAT")
    return open_recording([tmp_path / "in.wav"])


def level_db(source, span):
    return 10 * np.log10(np.mean(source.read(*span) ** 2))


def test_levelling_evens_the_speakers_and_leaves_pauses_alone(recording):
    plain = recording_source(recording, None)
    even = levelled(plain, recording)
    assert level_db(plain, LOUD) - level_db(plain, QUIET) > 23
    assert abs(level_db(even, LOUD) - level_db(even, QUIET)) < 3
    assert level_db(even, PAUSE) == pytest.approx(level_db(plain, PAUSE), abs=0.5)
    assert np.abs(even.read(0, 8)).max() < 1


def test_levelling_does_not_raise_the_crosstalk_in_a_solo_channel(recording):
    even = levelled(recording_source(recording, 1), recording)
    assert level_db(even, QUIET) - level_db(even, LOUD) > 17


def test_levelled_blocks_join_exactly(recording):
    even = levelled(recording_source(recording, None), recording)
    parts = np.c_[even.read(3, 4.113), even.read(4.113, 6)]
    np.testing.assert_allclose(parts, even.read(3, 6), atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3, 4, 16])
def test_every_channel_of_an_array_is_heard_and_none_can_clip(channels):
    weights = folded(np.eye(channels, dtype=np.float32), 2)
    assert (weights.sum(axis=0) > 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=1e-6)


def test_solo_counts_rows_of_a_narrowed_recording(recording):
    source = recording_source(recording.select([1, 0]), 0)
    np.testing.assert_array_equal(source.read(4, 5), recording.read(4, 5)[1:])


def test_a_source_that_fails_is_reported_to_the_player():
    def read(start_s, end_s):
        raise AnnotatorError("The drive is unplugged.")

    programme = Programme(source=PlaybackSource(read, RATE), start_s=0, end_s=1, from_s=0)
    ahead = ReadAhead(render(programme, rate_hz=RATE, ears=2))
    ahead.thread.join()
    with pytest.raises(AnnotatorError, match="unplugged"):
        ahead.take()


def test_an_endless_loop_reads_only_a_little_ahead_and_can_be_cancelled():
    reads = []
    source = PlaybackSource(lambda *span: reads.append(span) or np.zeros((1, 16), np.float32), RATE)
    programme = Programme(source=source, start_s=0, end_s=0.001, from_s=0, loop=True)
    ahead = ReadAhead(render(programme, rate_hz=RATE, ears=2))
    time.sleep(0.05)
    ahead.cancel()
    ahead.thread.join(5)
    assert not ahead.thread.is_alive() and len(reads) < 10
