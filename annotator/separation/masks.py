"""Which source dominates each bin, by a spatial mixture model that the annotation guides.

Each source is a complex angular central Gaussian at each frequency. Its full-rank covariance holds
the reverberation that a single transfer function cannot. The mixture weights, or shares, are
the papers' p_j(l): one per frame for all frequencies. The sources are the speakers and, last, the
noise, and arrays are shaped (bins, sources, frames).
"""

from typing import NamedTuple

import numpy as np

from annotator.model.spans import Flags
from annotator.separation.excerpt import RATE_HZ, Activity
from annotator.separation.filters import LOADING
from annotator.spatial import covariance
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats

SPEECH_BAND_HZ = (100, 4000)
OVERLAP_WEIGHT = 0.02
"""What a frame of overlap teaches about a speaker at first, beside a frame of theirs alone."""
ABSENT_ODDS = 0.01
LEAST_SHARE = 1e-3
FOUND_SHARE = 0.2
"""A speaker who has this much of a frame's loud bins is there, whatever the annotation says."""
FEWEST_LOUD_BINS = 0.08
"""A fraction of the band. It keeps a few stray bins in a quiet frame from counting."""
LOUD_ABOVE_NOISE = 4.0


class Masks(NamedTuple):
    probabilities: Floats
    present: Flags
    """(speakers, frames): those annotated, and those from whose place something else sounds."""


def estimate_masks(products: Floats, activity: Activity) -> Masks:
    """From every bin's packed outer product, shaped (bins, terms, frames).

    The sources are fitted to their clear frames, and then once to all frames. Further rounds cost
    time and gain nothing.
    """
    low, high = (2 * len(products) * hz // RATE_HZ for hz in SPEECH_BAND_HZ)
    band = slice(low, high, 2)
    levels = covariance.trace(products) + TINY
    directions = products / levels[:, None]
    known = activity.speaking.sum(axis=1, keepdims=True) > 0

    lessons = np.where(activity.alone, 1, OVERLAP_WEIGHT * activity.speaking)
    likelihoods, distances = _fit(directions, _with_noise(lessons, activity.silent + 1e-4))
    shares = _with_noise(known, 1)
    for _ in range(3):
        unguided = _posterior(likelihoods[band], shares)
        shares = unguided.mean(axis=0)
    present = activity.audible | _found(unguided[:, :-1], levels[band], activity.silent)

    odds = _with_noise(np.where(present, 1, ABSENT_ODDS) * known, 1)
    shares = _guided(likelihoods[band], (shares + LEAST_SHARE) * odds, odds)
    likelihoods, _ = _fit(directions, _posterior(likelihoods, shares) / distances)
    return Masks(_posterior(likelihoods, _guided(likelihoods[band], shares, odds)), present)


def _with_noise(speakers: np.ndarray, noise: np.ndarray | float) -> Floats:
    return np.vstack([speakers, np.broadcast_to(noise, speakers.shape[1])], dtype=np.float32)


def _fit(directions: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each source's likelihoods, up to a factor per bin, and the distances behind them."""
    shapes = covariance.weighted_sums(directions, weights)
    distances = covariance.distances(covariance.precisions(shapes, loading=LOADING), directions)
    closeness = distances.min(axis=1, keepdims=True) / distances
    channels = np.sqrt(directions.shape[1], dtype=np.float32)
    return np.power(closeness, channels, out=closeness), distances


def _posterior(likelihoods: Floats, shares: Floats) -> Floats:
    joint = likelihoods * shares
    joint /= joint.sum(axis=1, keepdims=True) + TINY
    return joint


def _guided(likelihoods: Floats, shares: Floats, odds: Floats) -> Floats:
    """The shares after one more step, weighted by who is thought to be present."""
    return (_posterior(likelihoods, shares).mean(axis=0) + LEAST_SHARE) * odds


def _found(probabilities: Floats, levels: Floats, silent: Flags) -> Flags:
    """Frames in which a speaker holds enough of what rises above the noise, and those beside."""
    quietest = np.argsort(levels.sum(axis=0))[: max(silent.sum() // 2, 4)]
    noise = levels[:, quietest].mean(axis=1, keepdims=True)
    loud = np.square(levels / (levels + LOUD_ABOVE_NOISE * noise))
    held = np.einsum("bsf,bf->sf", probabilities, loud)
    found = held > FOUND_SHARE * (loud.sum(axis=0) + FEWEST_LOUD_BINS * len(loud))
    padded = np.pad(found, ((0, 0), (1, 1)))
    return padded[:, :-2] | found | padded[:, 2:]
