"""Praat's intensity, harmonicity and smoothed cepstral peak prominence, for many frames at once.

Praat takes a frame at a time, which is several times slower. These follow its algorithms and
standard settings, and the tests hold them to its own values.
"""

from functools import cache, lru_cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import RATE_HZ, STEP_S
from annotator.model.spans import Indices

HOP = round(STEP_S * RATE_HZ)
INTENSITY_PERIODS = 6.4
KAISER_BETA = 2 * np.pi**2 + 0.5
HEARING_THRESHOLD = 4e-10
"""The power that is 0 dB, where full scale is one pascal."""

SUMMARY_FRAMES = 40
SUMMARY_STEPS_S = (0.01, 0.06)
"""Only the means of harmonicity and cepstrum are used. They take about SUMMARY_FRAMES frames of a
piece, at a step within these bounds."""
SILENCE_THRESHOLD = 0.1
HNR_PEAKS = 3
SINC_TAPS, SINC_STEPS = 24, 8
"""The highest peaks of a correlation are interpolated from this many lags on each side."""

CEPSTRUM_RATE_HZ = 10_000
CEPSTRUM_WINDOW, CEPSTRUM_SIZE = 1000, 1024
PRE_EMPHASIS_HZ = 50
SMOOTHED_BINS = 10
"""A millisecond of quefrency. The trend is fitted from the same quefrency on."""
LOWEST_PEAK_HZ = 60


def intensity_db(samples: Samples, floor_hz: float, times_s: Numbers) -> Numbers:
    """Return "To Intensity" with the mean subtracted, at these times."""
    half = min(int(INTENSITY_PERIODS / 2 / floor_hz * RATE_HZ), (len(samples) - 1) // 2)
    steps, spare = divmod(len(samples) - 2 * half - 1, HOP)
    weights = _intensity_weights(half)
    # A window spans a few hops, so each hop's share in every window is one matrix product.
    hops = np.zeros((steps + weights.shape[2], HOP), np.float32)
    used = samples[spare // 2 :][: hops.size]
    hops.ravel()[: len(used)] = used - samples.mean()
    shares = np.array([hops**2 @ weights[0], hops @ weights[0], hops @ weights[1]], float)
    squares, weighted, mean = np.sum(
        [shares[:, at : at + steps + 1, at] for at in range(shares.shape[2])], axis=0
    )
    power = np.maximum((squares - 2 * mean * weighted + mean**2) / HEARING_THRESHOLD, 1e-30)
    centres_s = (spare // 2 + half + 0.5 + HOP * np.arange(steps + 1)) / RATE_HZ
    return np.interp(times_s, centres_s, 10 * np.log10(power))


@lru_cache(16)
def _intensity_weights(half: int) -> Samples:
    """Return a Kaiser and a flat window, cut into hops: shaped (2, samples of a hop, hops)."""
    size = 2 * half + 1
    windows = np.array([np.kaiser(size, KAISER_BETA), np.ones(size)])
    padded = np.pad(windows / windows.sum(axis=1, keepdims=True), ((0, 0), (0, -size % HOP)))
    return np.ascontiguousarray(padded.reshape(2, -1, HOP).transpose(0, 2, 1), np.float32)


def hnr_db(samples: Samples, floor_hz: float) -> float:
    """Return the mean of "To Harmonicity (cc)" with one period per window, or NaN if unvoiced.

    A frame's strength is the highest peak of its normalised forward cross-correlation.
    """
    size = 2 * (int(RATE_HZ / floor_hz) // 2 - 1)
    frames = sliding_window_view(samples, 2 * size)[
        _summary_starts(len(samples), 2 * size, RATE_HZ)
    ]
    frames -= frames.mean(axis=1, keepdims=True)
    peak = max(float(np.abs(samples - samples.mean()).max()), 1e-30)
    # Praat judges loudness in a frame's first period. A faint one must be all the more periodic.
    needed = 2 - np.abs(frames[:, :size]).max(axis=1) / (SILENCE_THRESHOLD * peak)
    frames, needed = frames[needed < 1], np.maximum(needed[needed < 1], 0)
    if not len(frames):
        return np.nan
    length = fft.next_fast_len(2 * size, real=True)
    products = fft.irfft(
        fft.rfft(frames, length) * fft.rfft(frames[:, :size], length).conj(), length
    )
    so_far = np.cumulative_sum(frames**2, axis=1, dtype=float, include_initial=True)
    energies = so_far[:, size:] - so_far[:, : size + 1]
    r = products[:, : size + 1] / np.sqrt(np.maximum(energies * energies[:, :1], 1e-60))

    # Near its end, the correlation is continued as its own mirror image.
    r = np.hstack([r, 2 * r[:, -1:] - r[:, -2 : -SINC_TAPS - 2 : -1]])
    strength = refined_peaks(r, np.arange(2, size), HNR_PEAKS)[1].max(axis=1)
    voiced = np.minimum(strength[strength > needed], 1 - 1e-15)
    return float(np.mean(10 * np.log10(voiced / (1 - voiced)))) if len(voiced) else np.nan


def refined_peaks(
    r: Numbers, lags: Indices, count: int, bonus: Numbers | float = 0.0
) -> tuple[Numbers, Numbers]:
    """Return the exact lag and strength of each correlation's best peaks, as (frames, count).

    The peaks are sought among these consecutive `lags`, with a `bonus` for each. Where there are
    too few, the strength is 0.
    """
    before, at, after = (r[:, lags[0] + step :][:, : len(lags)] for step in (-1, 0, 1))
    merit = (at + bonus + 1) * ((at > before) & (at >= after) & (at > 0))
    rows, chosen = np.arange(len(r)), np.zeros((count, len(r)), int)
    exists = np.zeros(chosen.shape, bool)
    for rank in range(count):
        chosen[rank] = merit.argmax(axis=1)
        exists[rank] = merit[rows, chosen[rank]] > 0
        merit[rows, chosen[rank]] = 0
    chosen += lags[0]
    padded = np.zeros((len(r), max(r.shape[1], lags[-1] + 1 + SINC_TAPS) + SINC_TAPS), r.dtype)
    padded[:, SINC_TAPS:][:, : r.shape[1]] = r
    padded[:, :SINC_TAPS] = padded[:, 2 * SINC_TAPS : SINC_TAPS : -1]
    around = sliding_window_view(padded, 2 * SINC_TAPS + 1, axis=1)[rows, chosen]
    place, height = _highest(around.reshape(-1, around.shape[-1]) @ _sinc().astype(r.dtype))
    found = chosen + (place / SINC_STEPS - 1).reshape(chosen.shape)
    strength = np.minimum(height, 1 / np.maximum(height, 1)).reshape(chosen.shape) * exists
    return found.T, strength.T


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
    cepstra = fft.irfft(spectra)[:, : CEPSTRUM_SIZE // 2 + SMOOTHED_BINS // 2] ** 2
    # This moving average starts at bin SMOOTHED_BINS, and ends at the middle of the cepstrum.
    first, count = SMOOTHED_BINS // 2, CEPSTRUM_SIZE // 2 + 1 - SMOOTHED_BINS
    smooth = reduce(np.add, (cepstra[:, first + at :][:, :count] for at in range(SMOOTHED_BINS)))
    levels_db = 10 * np.log10(smooth + np.float32(1e-30))

    # Theil's incomplete method pairs each point of the first half with one of the second.
    pairs, apart = count // 2, (count + 1) // 2
    slopes = _medians(levels_db[:, apart:] - levels_db[:, :pairs]) / apart
    above_db = levels_db - slopes[:, None] * np.arange(count, dtype=np.float32)
    first = max(int(CEPSTRUM_RATE_HZ / ceiling_hz) + 1 - SMOOTHED_BINS, 0)
    searched_db = levels_db[:, first : CEPSTRUM_RATE_HZ // LOWEST_PEAK_HZ + 1 - SMOOTHED_BINS]
    place, peak_db = _highest(searched_db)
    return float(np.mean(peak_db - _medians(above_db) - slopes * (first + place)))


def _medians(rows: Samples) -> Samples:
    """Return the middle of each row of odd length. NumPy sorts faster than it takes a median."""
    return np.sort(rows)[:, rows.shape[1] // 2]


@cache
def _gaussian() -> Samples:
    edge, phase = np.exp(-12), (np.arange(CEPSTRUM_WINDOW) + 1) / (CEPSTRUM_WINDOW + 1) - 0.5
    return ((np.exp(-48 * phase**2) - edge) / (1 - edge)).astype(np.float32)


def _summary_starts(length: int, window: int, rate_hz: int) -> Indices:
    """Return the first samples of frames that lie evenly around the middle of a piece."""
    step = round(np.clip(length / rate_hz / SUMMARY_FRAMES, *SUMMARY_STEPS_S) * rate_hz)
    return np.arange((length - window) % step // 2, length - window + 1, step)


def _highest(values: Numbers) -> tuple[Numbers, Numbers]:
    """Return the place and height of each row's maximum, by a parabola unless it is at an end."""
    rows, best = np.arange(len(values)), values.argmax(axis=1)
    middle = np.clip(best, 1, values.shape[1] - 2)
    before, at, after = (values[rows, middle + step] for step in (-1, 0, 1))
    shift = (best == middle) * (after - before) / np.maximum(2 * (2 * at - before - after), 1e-30)
    return best + shift, values[rows, best] + shift * (after - before) / 4
