"""Max-Corr's own view: the relative transfer function of long frames, and who shares each frame.

A frame of 128 ms holds most of a room's response, so its ratio between two microphones differs
from seat to seat even where both lie in one direction. Its correlation with a speaker's anchor is
the share of the frame's bins that this speaker holds: the papers' p_j(l). Nothing here is trained.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from annotator.audio.source import Samples
from annotator.diarization.adaptive import chunks
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import unit_rows
from annotator.spatial.stft import Floats, Spectra, power, stft

SIZE = 2048
HOP = 512
BINS = slice(12, 396)  # 94 Hz to 3.1 kHz
FREQUENCIES_HZ = np.arange(BINS.start, BINS.stop) * chunks.RATE_HZ / SIZE
BAND_EDGES_HZ = [90, 400, 900, 1800, 3100]
BANDS = (np.digitize(FREQUENCIES_HZ, BAND_EDGES_HZ) == np.c_[1:5]).astype(np.float32)
HALF_WEIGHT = 12.0  # the power over the noise floor at which a bin counts half
ANCHOR_PRIOR = 2.0  # frames that point nowhere, so that a bin which is seldom heard counts little
RIDGE = 0.01


class Scaling(NamedTuple):
    """What brings two channels to a common scale, at each frequency."""

    gains: Floats
    """(2, bins): they bring the noise floor to 1."""
    balance: Floats
    """(bins,): a further gain for the second channel, towards the first one's level of speech."""


def long_spectra(samples: Samples) -> Spectra:
    """Transform the first channel and the one opposite, to (2, ..., frames, bins)."""
    return stft(samples[[0, len(samples) // 2]], SIZE, HOP)[..., BINS]


def fit_scaling(gains: Floats, speech: Spectra) -> Scaling:
    """Fit the scaling to the short frames' `gains` and to the `long_spectra` of some speech."""
    at_hz = np.arange(chunks.BINS) * chunks.BIN_HZ
    pair = np.array([np.interp(FREQUENCIES_HZ, at_hz, row) for row in gains[[0, len(gains) // 2]]])
    pair = (pair * np.sqrt(chunks.SIZE / SIZE)).astype(np.float32)
    levels = np.log(power(speech).reshape(2, -1, pair.shape[1]) * pair[:, None] ** 2 + 1)
    ahead = ndimage.uniform_filter1d((levels[0] - levels[1]).mean(axis=0), 41)
    return Scaling(pair, np.exp(ahead / 4))  # Only halfway, or a deaf channel's noise would lead.


def transfer_features(spectra: Spectra, scaling: Scaling) -> Floats:
    """Turn `long_spectra` into features shaped (4, ..., frames, bins).

    The first three are the ratio of the channels as a point on a sphere, which keeps it bounded:
    its real part, its imaginary part and its level. The last is the bin's weight, from 0 in noise
    to 1, by which the others are already multiplied.
    """
    first = spectra[0] * scaling.gains[0]
    second = spectra[1] * (scaling.gains[1] * scaling.balance)
    first_power, second_power = power(first), power(second)
    heard = first_power + second_power / scaling.balance**2
    features = np.empty((4, *heard.shape), np.float32)
    np.divide(heard, heard + np.float32(HALF_WEIGHT), out=features[3])
    scale = features[3] / (first_power + second_power + TINY)
    np.multiply(second_power - first_power, scale, out=features[2])
    second *= first.conj()
    scale *= 2
    np.multiply(second.real, scale, out=features[0])
    np.multiply(second.imag, scale, out=features[1])
    return features


def transfer_rows(features: Floats, below_hz: float = np.inf) -> Floats:
    """Flatten features (rows, 4, bins) into unit rows. Every other bin says all there is."""
    bins = slice(0, np.searchsorted(FREQUENCIES_HZ, below_hz), 2)
    return unit_rows(features[:, :3, bins].reshape(len(features), -1))


class Shares(NamedTuple):
    """Each is shaped (speakers, bands, frames). The last band is all of the others together."""

    probabilities: Floats
    """The share of the frame's bins that each speaker holds."""
    correlations: Floats
    """The frame's correlation with each speaker's anchor."""
    distinctness: Floats
    """The length of the part of each anchor that the others do not explain, from 0 to 1."""
    weights: Floats
    """How much of the band is above the noise, with one row for all speakers."""


def max_corr_shares(features: Floats, sums: Floats) -> Shares:
    """Estimate who holds each frame, from its `transfer_features` and each speaker's sum of them.

    The sums, shaped (4, speakers, bins), stand in for the paper's single anchor frames. Its
    equation 21 takes the anchors to be uncorrelated. Seats in one room are not, so the
    correlations are unmixed by least squares.
    """
    anchors = sums[:3] / (sums[3] + np.float32(ANCHOR_PRIOR))
    speakers, frames = anchors.shape[1], features.shape[1]

    def by_band(values: Floats) -> Floats:
        """Prepare (..., rows, bins) for a product that sums the bins of each band."""
        banded = values[..., None, :, :] * BANDS[:, None]
        return banded.reshape(*values.shape[:-2], -1, values.shape[-1]).swapaxes(-1, -2)

    def with_total(values: Floats, *shape: int) -> Floats:
        values = values.reshape(frames, len(BANDS), *shape)
        return np.concatenate([values, values.sum(axis=1, keepdims=True)], axis=1)

    products = with_total((features[:3] @ by_band(anchors)).sum(axis=0), speakers)
    pairs = np.einsum("csf,ctf->stf", anchors, anchors).reshape(speakers**2, -1)
    gram = with_total(features[3] @ by_band(pairs), speakers, speakers)
    mass = with_total(features[3] @ BANDS.T, 1) + 1
    gram += np.eye(speakers, dtype=np.float32) * (RIDGE * mass + 0.5)[..., None]
    inverse = np.linalg.inv(gram)
    shares = (
        np.einsum("tbsr,tbr->tbs", inverse, products),
        products / np.sqrt(np.diagonal(gram, axis1=2, axis2=3) * mass),
        1 / np.sqrt(np.diagonal(inverse, axis1=2, axis2=3) * mass),
        mass / np.r_[BANDS.sum(axis=1), BANDS.sum()].astype(np.float32)[:, None],
    )
    return Shares._make(each.T for each in shares)
