"""Praat's harmonicity and smoothed cepstral peak prominence, for many frames at once.

Praat takes a frame at a time, and these two were a quarter of a session's work. Here they follow
its algorithms and standard settings, and the tests hold them to Praat's own values.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import RATE_HZ
from annotator.model.spans import Indices

SUMMARY_FRAMES = 40
SUMMARY_STEPS_S = (0.01, 0.06)
"""Only the means of harmonicity and cepstrum are used. They take about SUMMARY_FRAMES frames of a
piece, at a step within these bounds."""
SILENCE_THRESHOLD = 0.1
PEAKS, SINC_TAPS, SINC_STEPS = 4, 24, 8
"""The highest peaks of a correlation are interpolated from this many lags on each side."""

CEPSTRUM_RATE_HZ = 10_000
CEPSTRUM_WINDOW, CEPSTRUM_SIZE = 1000, 1024
PRE_EMPHASIS_HZ = 50
SMOOTHED_BINS = 10
"""A millisecond of quefrency. The trend is fitted from the same quefrency on."""
LOWEST_PEAK_HZ = 60


def hnr_db(samples: Samples, floor_hz: float) -> float:
    """Return the mean of "To Harmonicity (cc)" with one period per window, or NaN if unvoiced.

    A frame's strength is the highest peak of its normalised forward cross-correlation.
    """
    size = 2 * (int(RATE_HZ / floor_hz) // 2 - 1)
    frames = sliding_window_view(samples, 2 * size)[
        _summary_starts(len(samples), 2 * size, RATE_HZ)
    ]
    frames -= frames.mean(axis=1, keepdims=True)
    peak = max(np.abs(samples - samples.mean()).max(), 1e-30)
    # Praat judges loudness in a frame's first period. A faint one must be all the more periodic.
    needed = 2 - np.abs(frames[:, :size]).max(axis=1) / (SILENCE_THRESHOLD * peak)
    frames, needed = frames[needed < 1], np.maximum(needed[needed < 1], 0)
    if not len(frames):
        return np.nan
    length = fft.next_fast_len(2 * size, real=True)
    products = fft.irfft(
        fft.rfft(frames, length) * fft.rfft(frames[:, :size], length).conj(), length
    )
    so_far = np.cumsum(np.pad(frames**2, ((0, 0), (1, 0))), axis=1, dtype=float)
    energies = so_far[:, size:] - so_far[:, : size + 1]
    r = products[:, : size + 1] / np.sqrt(np.maximum(energies * energies[:, :1], 1e-60))

    inner = r[:, 2:-1]
    heights = np.where((inner > r[:, 1:-2]) & (inner >= r[:, 3:]), inner, 0)
    lags = np.argpartition(heights, -PEAKS, axis=1)[:, -PEAKS:]
    rows = np.arange(len(r))[:, None]
    padded = np.hstack([r[:, SINC_TAPS:0:-1], r, 2 * r[:, -1:] - r[:, -2 : -SINC_TAPS - 2 : -1]])
    around = sliding_window_view(padded, 2 * SINC_TAPS + 1, axis=1)[rows, lags + 2]
    fine = _highest(around.reshape(-1, around.shape[-1]) @ _sinc()).reshape(lags.shape)
    strength = np.where(heights[rows, lags] > 0, np.minimum(fine, 1 / np.maximum(fine, 1)), 0)
    voiced = np.minimum(strength.max(axis=1)[strength.max(axis=1) > needed], 1 - 1e-15)
    return float(np.mean(10 * np.log10(voiced / (1 - voiced)))) if len(voiced) else np.nan


@cache
def _sinc() -> Numbers:
    """Return the weights that interpolate up to one lag to each side, shaped (lags, steps)."""
    steps = np.linspace(-1, 1, 2 * SINC_STEPS + 1)
    distances = np.arange(-SINC_TAPS, SINC_TAPS + 1)[:, None] - steps
    weights = np.sinc(distances) * np.cos(np.pi / 2 * distances / (SINC_TAPS + 1)) ** 2
    return weights / weights.sum(axis=0)


def cpps_db(voiced: Samples, ceiling_hz: float) -> float:
    """Return "Get CPPS" with a straight, robustly fitted trend, or NaN for too few samples."""
    if len(voiced) < 1.1 * CEPSTRUM_WINDOW * RATE_HZ / CEPSTRUM_RATE_HZ:
        return np.nan
    # Praat's resampling filter ends as abruptly as this one. A gentler one gives 0.5 dB less.
    size = 16 * fft.next_fast_len(len(voiced) // 16 + 128, real=True)
    samples = fft.irfft(fft.rfft(voiced, size), size * CEPSTRUM_RATE_HZ // RATE_HZ)
    samples = samples[: len(voiced) * CEPSTRUM_RATE_HZ // RATE_HZ]
    samples[1:] -= (
        np.float32(np.exp(-2 * np.pi * PRE_EMPHASIS_HZ / CEPSTRUM_RATE_HZ)) * samples[:-1]
    )
    starts = _summary_starts(len(samples), CEPSTRUM_WINDOW, CEPSTRUM_RATE_HZ)
    frames = sliding_window_view(samples, CEPSTRUM_WINDOW)[starts]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * _gaussian()
    spectra = np.log(np.abs(fft.rfft(frames, CEPSTRUM_SIZE)) + np.float32(1e-30))
    cepstra = fft.irfft(spectra)[:, : CEPSTRUM_SIZE // 2 + 1].astype(float) ** 2
    cepstra[:, 0] = 0  # It is the level, which would swamp the running sum and is never used.
    bins = np.arange(cepstra.shape[1])
    low, high = (
        np.maximum(bins - SMOOTHED_BINS // 2, 0),
        np.minimum(bins + SMOOTHED_BINS // 2, len(bins)),
    )
    so_far = np.cumsum(np.pad(cepstra, ((0, 0), (1, 0))), axis=1)
    levels_db = 10 * np.log10((so_far[:, high] - so_far[:, low]) / (high - low) + 1e-30)

    # Theil's incomplete method pairs each point of the first half with one of the second.
    fitted_db, at = levels_db[:, SMOOTHED_BINS:], bins[SMOOTHED_BINS:]
    pairs, apart = len(at) // 2, (len(at) + 1) // 2
    slopes = np.median(fitted_db[:, apart:] - fitted_db[:, :pairs], axis=1) / apart
    intercepts = np.median(fitted_db - slopes[:, None] * at, axis=1)
    first, stop = int(CEPSTRUM_RATE_HZ / ceiling_hz) + 1, CEPSTRUM_RATE_HZ // LOWEST_PEAK_HZ + 1
    peaks = first + levels_db[:, first:stop].argmax(axis=1)
    return float(np.mean(_highest(levels_db[:, first:stop]) - intercepts - slopes * peaks))


@cache
def _gaussian() -> Samples:
    edge, phase = np.exp(-12), (np.arange(CEPSTRUM_WINDOW) + 1) / (CEPSTRUM_WINDOW + 1) - 0.5
    return ((np.exp(-48 * phase**2) - edge) / (1 - edge)).astype(np.float32)


def _summary_starts(length: int, window: int, rate_hz: int) -> Indices:
    """Return the first samples of frames that lie evenly around the middle of a piece."""
    step = round(np.clip(length / rate_hz / SUMMARY_FRAMES, *SUMMARY_STEPS_S) * rate_hz)
    return np.arange((length - window) % step // 2, length - window + 1, step)


def _highest(values: Numbers) -> Numbers:
    """Return each row's maximum, with a parabola through it unless it is at an end."""
    best = values.argmax(axis=1)
    middle = np.clip(best, 1, values.shape[1] - 2)
    before, at, after = (values[np.arange(len(values)), middle + step] for step in (-1, 0, 1))
    bend = np.maximum(2 * at - before - after, 1e-30)
    return np.where(best == middle, at + (after - before) ** 2 / (8 * bend), values.max(axis=1))
