"""The papers' feature: the ratios between the microphones, in every bin of a long frame."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from annotator.model.settings import Method
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import unit_rows
from annotator.spatial.stft import Floats, Spectra, power

RATE_HZ = 16_000
SIZE = 2048
HOP = 512
AVERAGED_FRAMES = 5
GUARD_FRAMES = 7  # Frames this close share samples, once they are averaged.


def ratio_features(spectra: Spectra, method: Method) -> Floats:
    """Return r(l) of (4) and (7), from (channels, frames, bins) to a unit row per frame.

    Each estimator gets the band of its own paper. The averaging and the unit length are from the
    Simplex-EVD paper, and the other leaves them unsaid.
    """
    low_hz, high_hz = (0, 4500) if method is Method.SIMPLEX_EVD else (1000, 3000)
    band = spectra[..., low_hz * SIZE // RATE_HZ : high_hz * SIZE // RATE_HZ + 1]
    cross = uniform_filter1d(band[1:] * band[0].conj(), AVERAGED_FRAMES, axis=1)
    reference = uniform_filter1d(power(band[0]), AVERAGED_FRAMES, axis=0)
    # The floor only keeps a digitally silent first channel from overflowing.
    ratios = cross / (np.abs(reference) + 1e-6 * np.abs(cross).max(axis=0) + TINY)
    flat = ratios.transpose(1, 0, 2).reshape(band.shape[1], -1)
    return unit_rows(np.concatenate([flat.real, flat.imag], axis=1))
