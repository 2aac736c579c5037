"""The Max-Corr paper's scheme: a spectral mask, an LCMV beamformer and a postfilter.

Equation numbers are those of Laufer-Goldshtein, Talmon and Gannot, EURASIP J. Audio Speech Music
Proc. 2021:5. It needs a microphone for each speaker. The sources are the speakers and, last, the
noise.
"""

from collections.abc import Sequence

import numpy as np

from annotator.model.spans import Indices
from annotator.separation.observation import Observation, apply_filters, diagonally_loaded
from annotator.spatial import covariance
from annotator.spatial.covariance import TINY, Matrices
from annotator.spatial.stft import Floats, Spectra

FRAME_SIZE = 2048
BETA = 0.3


def separate(observation: Observation, microphones: Sequence[int]) -> Spectra:
    """Return each speaker as heard at their microphone, shaped (speakers, wanted frames, bins)."""
    speaking, probabilities = observation.activity.speaking, observation.probabilities
    if probabilities is None:
        probabilities = (speaking / np.maximum(speaking.sum(axis=0), 1)).astype(np.float32)
    mask = spectral_mask(observation.spectra, probabilities)
    return beamform(observation.spectra, mask, microphones)[:, : observation.wanted]


def spectral_mask(spectra: Spectra, probabilities: Floats) -> Indices:
    """Return the source that dominates each of (frames, bins), given p_j(l) as (speakers, frames).

    Each bin polls the other frames, weighted by how alike their microphone ratios are, so time
    grows with the square of the number of frames.
    """
    votes = np.vstack([probabilities, np.maximum(1 - probabilities.sum(axis=0), 0)]).T
    votes /= votes.sum(axis=0) + TINY  # (29)
    ratios = spectra[1:] / np.where(spectra[0] == 0, 1, spectra[0])  # (4)
    points = np.concatenate([ratios.real, ratios.imag]).T
    mask = np.empty(spectra.shape[1:], np.intp)
    for index, at_frequency in enumerate(map(np.ascontiguousarray, points)):
        lengths = np.square(at_frequency).sum(axis=1)
        squared = at_frequency @ (-2 * at_frequency.T) + lengths + lengths[:, None]
        weights = np.exp(-np.sqrt(squared.clip(0, 50**2)))  # (28)
        np.fill_diagonal(weights, 0)
        mask[:, index] = (weights @ votes).argmax(axis=1)  # (27)
    return mask


def beamform(spectra: Spectra, mask: Indices, microphones: Sequence[int]) -> Spectra:
    """Apply the beamformer and the postfilter (algorithm 3), giving (speakers, frames, bins)."""
    speakers = np.arange(len(microphones))
    indicators = mask == np.arange(len(speakers) + 1)[:, None, None]
    weights = indicators / np.maximum(indicators.sum(axis=1, keepdims=True), 1)
    densities = covariance.weighted_sums(
        covariance.outer_products(spectra), weights.transpose(2, 0, 1).astype(np.float32, order="C")
    )
    noise = diagonally_loaded(covariance.unpack(densities[:, -1]))
    transfer = _transfer_functions(covariance.unpack(densities[:, :-1]), noise)
    transfer *= indicators[:-1].any(axis=1).T[:, None]
    whitened = np.linalg.solve(noise, transfer).conj().mT
    filters = np.linalg.pinv(whitened @ transfer, rtol=1e-6, hermitian=True) @ whitened  # (31)
    filters *= transfer[:, microphones, speakers, None]
    return apply_filters(filters, spectra) * np.where(indicators[:-1], 1, BETA).astype(np.float32)


def _transfer_functions(speech: Matrices, noise: Matrices) -> Matrices:
    """Estimate transfer functions by covariance whitening, shaped (bins, channels, speakers).

    Each is the noise covariance times the principal generalised eigenvector, at unit length.
    Scaling a filter by one of its entries makes it relative to that microphone, with no division by
    an entry that may be near 0.
    """
    root = np.linalg.cholesky(noise)[:, None]
    whiten = np.linalg.inv(root)
    principal = np.linalg.eigh(whiten @ speech @ whiten.conj().mT).eigenvectors[..., -1:]
    transfer = (root @ principal)[..., 0].mT
    return transfer / np.linalg.norm(transfer, axis=1, keepdims=True)
