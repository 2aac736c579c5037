"""The exact delay with which a moment of speech reaches two recorders."""

import numpy as np

from annotator.audio.source import Source

RATE_HZ = 8000
PROBE_S = 1.0
REACH_S = 0.1
LEAST_PROMINENCE = 7.0
"""A peak counts when it is this many times the spread of the correlation around it."""

SIZE = 1 << 14
FREQUENCIES_HZ = np.fft.rfftfreq(SIZE, 1 / RATE_HZ)
BAND = (FREQUENCIES_HZ > 200) & (FREQUENCIES_HZ < 3600)


def measure_offset(ours: Source, theirs: Source, start_s: float, about_s: float) -> float | None:
    """How far ahead their clock is for the sound at `start_s`, if they both hear it.

    The sound's own way from one microphone to the other is part of the result.
    """
    about_s = round(about_s * RATE_HZ) / RATE_HZ
    start_s = round(start_s * RATE_HZ) / RATE_HZ
    cross = _whitened(theirs, start_s + about_s) * _whitened(ours, start_s).conj()
    # The envelope of the correlation, which peaks at the delay whatever the polarity and phase.
    reach = round(REACH_S * RATE_HZ)
    correlation = np.abs(np.roll(np.fft.ifft(cross, SIZE), reach)[: 2 * reach + 1])
    peak = int(correlation[1:-1].argmax()) + 1
    before, top, after = correlation[peak - 1 : peak + 2]
    if top <= max(LEAST_PROMINENCE * np.median(correlation), before, after):
        return None
    fraction = (after - before) / (2 * (2 * top - before - after))
    return about_s + float(peak + fraction - reach) / RATE_HZ


def _whitened(source: Source, start_s: float) -> np.ndarray:
    """The phases of the liveliest channel."""
    samples = np.diff(source.read_seconds(start_s, PROBE_S, RATE_HZ))
    channel = samples[samples.std(axis=1).argmax()]
    edge = np.minimum(np.arange(len(channel)), np.arange(len(channel))[::-1])
    spectrum = np.fft.rfft(channel * np.minimum(edge / 400, 1).astype(np.float32), SIZE)
    return BAND * spectrum / (np.abs(spectrum) + 1e-20)
