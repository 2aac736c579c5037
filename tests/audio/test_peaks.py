import numpy as np
import pytest
import soundfile

from annotator.audio.peaks import Peaks, outline
from annotator.audio.recording import open_recording
from annotator.errors import Cancelled


@pytest.fixture
def summary(tmp_path):
    """Summarise a minute with a burst at 50 s in the first channel, over a steady offset."""
    samples = np.full((60 * 11025, 2), 0.1)
    samples[50 * 11025 :][:100, 0] += 0.5 * (-1) ** np.arange(100)
    soundfile.write(tmp_path / "burst.wav", samples, 11025)
    return Peaks(open_recording([tmp_path / "burst.wav"]))


@pytest.mark.parametrize(("start_s", "end_s"), [(0, 59), (45, 55), (49.9, 50.1)])
def test_a_burst_shows_in_its_place_at_every_scale(summary, start_s, end_s):
    summary.fill()
    peaks = summary.peaks(start_s, end_s, 100)
    column_s = (end_s - start_s) / 100
    assert peaks[0].max() == pytest.approx(0.5, abs=0.01)
    assert start_s + peaks[0].argmax() * column_s == pytest.approx(50, abs=1.5 * column_s + 0.004)
    assert peaks[1].max() < 0.01


def test_what_is_looked_at_is_filled_first(summary):
    def stop(fraction, step):
        raise Cancelled

    summary.focus_s = 50
    with pytest.raises(Cancelled):
        summary.fill(stop)
    assert summary.filled_fraction == 0.25
    assert summary.peaks(49, 51, 10).max() > 0.4


def test_an_outline_is_unbroken():
    low, high = outline(np.array([[0, 1, -1]], np.float32), 4)
    assert np.all(low[0, 1:] <= high[0, :-1]) and np.all(high[0, 1:] >= low[0, :-1])
    assert (low.min(), high.max()) == (-1, 1)
