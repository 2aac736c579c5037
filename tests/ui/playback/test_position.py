"""The position that the picture follows, from a device that takes sound in steps."""

import numpy as np
import pytest

output = pytest.importorskip("annotator.ui.playback.output", exc_type=ImportError)
RATE_HZ, STEP = 48000, 4096


def test_steps_become_a_steady_count_that_stops_with_the_device():
    count, times_s = output.SmoothCount(RATE_HZ), np.arange(0, 4, 0.016)
    exact = np.minimum(times_s, 3) * RATE_HZ
    steady = np.array([count.at(t, n // STEP * STEP) for t, n in zip(times_s, exact, strict=True)])
    running = (times_s > 0.5) & (times_s < 3)
    assert np.abs(steady - exact)[running].max() < 0.008 * RATE_HZ
    assert (np.diff(steady) >= 0).all() and steady[-1] <= exact[-1] + STEP
