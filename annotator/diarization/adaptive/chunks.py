"""The time and frequency grid of the analysis, and the chunks in which a recording is read."""

from functools import cache

import numpy as np

from annotator.audio.source import Samples
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats, Spectra, stft

RATE_HZ = 16_000
SIZE = 512
HOP = 256
HOP_S = HOP / RATE_HZ
BINS = 224  # up to 7 kHz
BIN_HZ = RATE_HZ / SIZE
CHUNK_FRAMES = 1008
CHUNK = CHUNK_FRAMES * HOP
CHUNK_S = CHUNK / RATE_HZ
PITCHES_HZ = np.geomspace(70, 450, 96)
HARMONICS_TOP_HZ = 2500


def spectra_of(samples: Samples) -> Spectra:
    """Return the STFT up to 7 kHz, with its two lowest bins emptied of offset and rumble."""
    spectra = stft(samples, SIZE, HOP)[..., :BINS]
    spectra[..., :2] = 0
    return spectra


def pooling(edges_hz: list[int]) -> np.ndarray:
    """Return the matrix, shaped (bands, bins), that sums bins into bands with these edges."""
    band = np.digitize(np.arange(BINS) * BIN_HZ, edges_hz)
    return (band == np.arange(1, len(edges_hz))[:, None]).astype(np.float32)


def harmonicity(power: Floats, bin_hz: float) -> Floats:
    """Measure how strongly a spectrum shows the harmonics of each of PITCHES_HZ.

    This is the cepstrum at those pitches, from (..., bins) to (..., pitches). The level has no
    effect on it.
    """
    comb = _comb(bin_hz)
    low = power[..., : len(comb)]
    return np.log(low + 1e-4 * low.mean(axis=-1, keepdims=True) + TINY) @ comb


@cache
def _comb(bin_hz: float) -> Floats:
    """Return the weights, shaped (bins, pitches), that pick out each pitch's harmonics."""
    frequencies_hz = np.arange(0, HARMONICS_TOP_HZ, bin_hz)
    of_top = frequencies_hz / HARMONICS_TOP_HZ
    taper = np.minimum(frequencies_hz / 150, 1) ** 2 * np.cos(of_top * np.pi / 2)
    comb = taper[:, None] * np.cos(2 * np.pi * frequencies_hz[:, None] / PITCHES_HZ)
    # Projecting out slow cosines keeps formants from passing for a high pitch.
    envelope = np.linalg.qr(np.cos(np.pi * np.outer(of_top, range(6))))[0]
    comb -= envelope @ (envelope.T @ comb)
    return (comb / taper.sum()).astype(np.float32)
