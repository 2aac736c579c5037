"""Following a voice's pitch over its whole range, by Praat's autocorrelation (Boersma, 1993).

This is "To Pitch" with its standard settings, for all frames at once, in less than half its time.

A ceiling that fits someone's usual speech halves their pitch when they raise their voice. One that
is high enough for shouting lets hiss and room resonances into calm speech. So a path is found under
each ceiling through the same candidates, and the high one holds wherever it is convincing.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.acoustics import SINC_TAPS, refined_peaks
from annotator.measures.voice.frames import RATE_HZ, STEP_S, PitchRange
from annotator.model.spans import Flags, Indices, runs

PERIODS_PER_WINDOW = 3
CANDIDATES = 5
SILENCE_THRESHOLD, VOICING_THRESHOLD = 0.03, 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICED_UNVOICED_COST = 0.01, 0.35, 0.14
COST_STEP_S = 0.01
"""The last two costs are for frames that are this far apart."""
BLOCK = 128
"""This many frames' spectra stay in the processor's cache."""
RUMBLE_FILTER = (0.8, 0.15)
"""The edge of the band that is stopped, and its smoothing, as shares of the pitch floor."""
RINGING = 2048
"""The samples for which that filter rings."""
SHORTEST_RISE = 4
STRONG, STRONGER_BY = 0.7, 0.05
"""A rise above the usual ceiling must last that many frames, and have this autocorrelation or beat
the lower path's by this much."""


class Pitch(NamedTuple):
    times_s: Numbers
    f0_hz: Numbers
    """NaN where a frame is unvoiced."""


def track(samples: Samples, range_hz: PitchRange, step_s: float = STEP_S) -> Pitch:
    samples, duration_s = _without_rumble(samples, range_hz.floor), len(samples) / RATE_HZ
    count = int((duration_s - PERIODS_PER_WINDOW / range_hz.floor) / step_s) + 1
    times_s = (duration_s - (count - 1) * step_s) / 2 + step_s * np.arange(count)
    middles = np.floor(times_s * RATE_HZ + 0.5).astype(int)
    found = [
        _candidates(samples, middles[at : at + BLOCK], range_hz) for at in range(0, count, BLOCK)
    ]
    hz, strength, peaks = map(np.concatenate, zip(*found, strict=True))
    loudness = peaks / max(np.abs(samples - samples.mean()).max(), 1e-30)
    quietness = np.maximum(2 - loudness * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD, 0)
    # The first candidate of each frame is that it is unvoiced.
    hz = np.column_stack([np.full(count, np.nan), hz])
    strength = np.column_stack([VOICING_THRESHOLD + quietness, strength])
    paths = _best_paths(hz, strength, np.array([range_hz.usual, range_hz.ceiling]), step_s)
    chosen = np.arange(count), paths
    is_raised = _rises(paths, hz[chosen], strength[chosen], range_hz.usual)
    return Pitch(times_s, np.where(is_raised, *hz[chosen][::-1]))


def _candidates(
    samples: Samples, middles: Indices, range_hz: PitchRange
) -> tuple[Numbers, Numbers, Samples]:
    """Return the candidates' frequencies and strengths, and the peak amplitude of each frame."""
    window, window_r, size = _window(range_hz.floor)
    period, half = int(RATE_HZ / range_hz.floor), len(window) // 2
    frames = sliding_window_view(samples, len(window))[middles - half]
    frames -= frames[:, half - period : half + period].mean(axis=1, keepdims=True)
    frames *= window
    peaks = np.abs(frames[:, half - period // 2 - 1 : half + period // 2 + 1]).max(axis=1)
    spectra = fft.rfft(frames, size)
    products = fft.irfft(spectra * spectra.conj(), size)[:, : len(window_r)]
    r = products / (np.maximum(products[:, :1], np.float32(1e-30)) * window_r)
    lags = np.arange(max(int(RATE_HZ / range_hz.ceiling), 2), len(window) // PERIODS_PER_WINDOW + 2)
    found, strength = refined_peaks(r, lags, CANDIDATES, -OCTAVE_COST * np.log2(lags, dtype="f4"))
    return RATE_HZ / found, strength, peaks


@lru_cache(16)
def _window(floor_hz: float) -> tuple[Samples, Samples, int]:
    """Return the Hann window, its own autocorrelation at the lags used, and the FFT's size."""
    length = 2 * (int(PERIODS_PER_WINDOW / floor_hz * RATE_HZ) // 2 - 1)
    window = np.hanning(length + 2)[1:-1]
    lags = min(length // PERIODS_PER_WINDOW + 2 + SINC_TAPS, length // 2)
    r = np.correlate(window, window, "full")[length - 1 :][:lags]
    size = fft.next_fast_len(length + lags, real=True)
    return window.astype(np.float32), (r / r[0]).astype(np.float32), size


def _best_paths(hz: Numbers, strength: Numbers, ceilings_hz: Numbers, step_s: float) -> Indices:
    """Return the Viterbi path through the candidates under each ceiling, as (ceilings, frames)."""
    octaves = np.log2(hz)
    worth = strength[:, None] - OCTAVE_COST * (np.log2(ceilings_hz)[:, None] - octaves[:, None])
    worth[(hz[:, None] >= ceilings_hz[:, None]) | (strength[:, None] == 0)] = -np.inf
    worth[..., 0] = strength[:, :1]
    costs = OCTAVE_JUMP_COST * np.abs(octaves[:-1, :, None] - octaves[1:, None, :])
    costs[:, 0, :] = costs[:, :, 0] = VOICED_UNVOICED_COST
    costs[:, 0, 0] = 0
    # Shaped (frames, candidate before, ceilings, candidate). Each becomes the total up to there.
    totals = worth[1:, None] - (costs * (COST_STEP_S / step_s))[:, :, None]
    best = worth[0]
    for step in totals:
        step += best.T[:, :, None]
        best = np.maximum.reduce(step)
    paths = []
    for at, came_from in zip(
        best.argmax(axis=1), totals.argmax(axis=1).swapaxes(0, 1), strict=True
    ):
        paths.append([at, *(at := before[at] for before in came_from[::-1].tolist())][::-1])
    return np.array(paths)


def _rises(paths: Indices, hz: Numbers, strength: Numbers, usual_hz: float) -> Flags:
    """Flag where the voice really is above its usual ceiling, given the usual and the wide path."""
    flags = np.zeros(paths.shape[1], bool)
    for first, stop in runs((paths[1] > 0) & (paths[1] != paths[0])).tolist():
        if stop - first >= SHORTEST_RISE and hz[1, first:stop].max() >= usual_hz:
            low, high = strength[:, first:stop]
            lead = (high - low)[paths[0, first:stop] > 0]
            was_halved = 2 * len(lead) >= stop - first and lead.mean() > STRONGER_BY
            flags[first:stop] = was_halved or high.mean() >= STRONG
    return flags


def _without_rumble(samples: Samples, floor_hz: float) -> Samples:
    """Remove ventilation and mains hum below the voice, which make weak frames seem unvoiced.

    This is Praat's "Filter (stop Hann band)", in a tenth of its time.
    """
    edge_hz, smoothing_hz = (share * floor_hz for share in RUMBLE_FILTER)
    size = fft.next_fast_len(len(samples) + RINGING, real=True)
    spectrum = fft.rfft(samples, size)
    hz = np.arange(0, edge_hz + smoothing_hz, RATE_HZ / size)
    spectrum[: len(hz)] *= (
        1 + np.sin(np.clip((hz - edge_hz) / smoothing_hz, -1, 1) * np.pi / 2)
    ) / 2
    return fft.irfft(spectrum, size)[: len(samples)]
