"""The short-time Fourier transform with a Hann window. Frame i starts at sample i * hop."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

type Floats = NDArray[np.float32]
type Spectra = NDArray[np.complex64]


@cache
def hann(size: int) -> Floats:
    """Return the periodic Hann window. It is cached, so do not write to it."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def stft(samples: Floats, size: int, hop: int) -> Spectra:
    """Transform (..., samples) to (..., frames, bins). Only whole frames are taken."""
    return fft.rfft(sliding_window_view(samples, size, axis=-1)[..., ::hop, :] * hann(size))


def istft(spectra: Spectra, hop: int) -> Floats:
    """Transform (..., frames, bins) to (..., samples) by weighted overlap-add.

    `hop` must divide the frame at least twice. The first and last (size - hop) samples lie under
    too few frames, so they fade in and out.
    """
    *outer, frames, bins = spectra.shape
    size = 2 * (bins - 1)
    overlap = size // hop
    window = hann(size).reshape(overlap, hop)
    pieces = fft.irfft(spectra).reshape(*outer, frames, overlap, hop)
    pieces *= window / np.sum(window**2, axis=0)
    samples = np.zeros((*outer, frames + overlap - 1, hop), np.float32)
    for shift in range(overlap):
        samples[..., shift : shift + frames, :] += pieces[..., shift, :]
    return samples.reshape(*outer, -1)


def power(spectra: Spectra) -> Floats:
    return np.square(spectra.real) + np.square(spectra.imag)
