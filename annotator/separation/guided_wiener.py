"""The default scheme: masks from a guided spatial mixture model, and a multichannel Wiener filter.

The masks come from a complex angular central Gaussian mixture model (cACGMM) that the annotation
guides. Each source has a full-rank covariance at each frequency, which holds the reverberation that
a single transfer function cannot. The mixture weights, called shares here, are the papers' p_j(l):
one per frame for all frequencies. The sources are the speakers and, last, the noise, and the
model's arrays are shaped (bins, sources, frames).

As in the Simplex-EVD paper, only those who talk in a frame are separated, and as in the Max-Corr
paper, a mask follows the beamformer. Someone who talks alone passes almost unchanged, with the
room's noise, so that their voice sounds and measures as it was recorded.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from annotator.model.spans import Flags, Indices, runs
from annotator.separation.observation import (
    LOADING,
    RATE_HZ,
    Activity,
    Observation,
    apply_filters,
    diagonally_loaded,
    speaker_sets,
)
from annotator.spatial import covariance
from annotator.spatial.covariance import TINY, Matrices
from annotator.spatial.stft import Floats, Spectra

FRAME_SIZE = 4096
"""A frame as long as much of the reverberation separates 1 to 2 dB better than the papers' 2048."""
MASK_FLOOR = 0.25
HARMONICS_TOP_HZ = 2000
PITCH_RANGE_HZ = (70, 400)
VOICED_CORRELATION = 0.18

SPEECH_BAND_HZ = (100, 4000)
OVERLAP_WEIGHT = 0.02
"""In the first fit, a frame of overlap weighs this much beside a frame of one speaker alone."""
ABSENT_ODDS = 0.01
LEAST_SHARE = 1e-3
FOUND_SHARE = 0.2
"""A speaker who has this much of a frame's loud bins is there, whatever the annotation says."""
FEWEST_LOUD_BINS = 0.08
"""This fraction of the band keeps a few stray bins in a quiet frame from counting."""
LOUD_ABOVE_NOISE = 4.0


def separate(observation: Observation, microphones: Sequence[int]) -> Spectra:
    """Return each speaker as heard at their microphone, shaped (speakers, wanted frames, bins)."""
    products = covariance.outer_products(observation.spectra)
    masks, present = _estimate_masks(products, observation.activity)
    frame_counts = np.r_[present.sum(axis=1) + 1, present.shape[1]].astype(np.float32)
    covariances = covariance.weighted_sums(products, masks) / frame_counts[:, None]

    wanted = slice(observation.wanted)
    spectra, present = observation.spectra[:, wanted], present[:, wanted]
    gains = (masks[:, :-1, wanted] + masks[:, -1:, wanted]).transpose(1, 2, 0)
    voices = np.zeros(gains.shape, np.complex64)
    for speakers, frames in speaker_sets(present):
        where, heard_at = np.ix_(speakers, frames), np.take(microphones, speakers)
        if len(speakers) == 1:
            voices[where] = spectra[heard_at, frames] * gains[where]
        elif len(speakers):
            filtered = apply_filters(_wiener(covariances, speakers, heard_at), spectra[:, frames])
            voices[where] = filtered * (MASK_FLOOR + (1 - MASK_FLOOR) * gains[where])
    _drop_noises(voices, present & ~observation.activity.audible[:, wanted])
    return voices


def _estimate_masks(products: Floats, activity: Activity) -> tuple[Floats, Flags]:
    """Fit the mixture model by EM to packed outer products, shaped (bins, terms, frames).

    Return the masks, and who is present as (speakers, frames): those who are annotated, and those
    from whose place something else sounds.

    The sources are fitted to their clear frames, and then once to all frames. Further rounds cost
    time and gain nothing.
    """
    low, high = (2 * len(products) * hz // RATE_HZ for hz in SPEECH_BAND_HZ)
    band = slice(low, high, 2)
    levels = covariance.trace(products) + TINY
    directions = products / levels[:, None]
    known = activity.speaking.sum(axis=1, keepdims=True) > 0

    training = np.where(activity.alone, 1, OVERLAP_WEIGHT * activity.speaking)
    likelihoods, distances = _fit(directions, _with_noise(training, activity.silent + 1e-4))
    shares = _with_noise(known, 1)
    for _ in range(3):
        unguided = _posterior(likelihoods[band], shares)
        shares = unguided.mean(axis=0)
    present = activity.audible | _detected(unguided[:, :-1], levels[band], activity.silent)

    odds = _with_noise(np.where(present, 1, ABSENT_ODDS) * known, 1)
    shares = _guided(likelihoods[band], (shares + LEAST_SHARE) * odds, odds)
    likelihoods, _ = _fit(directions, _posterior(likelihoods, shares) / distances)
    return _posterior(likelihoods, _guided(likelihoods[band], shares, odds)), present


def _with_noise(speakers: np.ndarray, noise: np.ndarray | float) -> Floats:
    """Append a row for the noise to the speakers' rows."""
    return np.vstack([speakers, np.broadcast_to(noise, speakers.shape[1])], dtype=np.float32)


def _fit(directions: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fit each source's covariance. Return its likelihoods, scaled per bin, and distances."""
    shapes = covariance.weighted_sums(directions, weights)
    distances = covariance.distances(covariance.precisions(shapes, loading=LOADING), directions)
    closeness = distances.min(axis=1, keepdims=True) / distances
    channels = np.sqrt(directions.shape[1], dtype=np.float32)
    return np.power(closeness, channels, out=closeness), distances


def _posterior(likelihoods: Floats, shares: Floats) -> Floats:
    """Return the probability that each source dominates each bin."""
    joint = likelihoods * shares
    joint /= joint.sum(axis=1, keepdims=True) + TINY
    return joint


def _guided(likelihoods: Floats, shares: Floats, odds: Floats) -> Floats:
    """Re-estimate the shares by one EM step, weighted by the prior odds of being present."""
    return (_posterior(likelihoods, shares).mean(axis=0) + LEAST_SHARE) * odds


def _detected(probabilities: Floats, levels: Floats, silent: Flags) -> Flags:
    """Flag where a speaker holds enough of what rises above the noise, and a frame to each side."""
    quietest = np.argsort(levels.sum(axis=0))[: max(silent.sum() // 2, 4)]
    noise = levels[:, quietest].mean(axis=1, keepdims=True)
    loud = np.square(levels / (levels + LOUD_ABOVE_NOISE * noise))
    held = np.einsum("bsf,bf->sf", probabilities, loud)
    found = held > FOUND_SHARE * (loud.sum(axis=0) + FEWEST_LOUD_BINS * len(loud))
    padded = np.pad(found, ((0, 0), (1, 1)))
    return padded[:, :-2] | found | padded[:, 2:]


def _wiener(covariances: Floats, speakers: Indices, microphones: Indices) -> Matrices:
    """Return the Wiener filters for when these speakers talk, shaped (bins, speakers, channels)."""
    total = covariance.unpack(covariances[:, speakers].sum(axis=1) + covariances[:, -1])
    rows = covariance.unpack(covariances[:, speakers])[:, range(len(speakers)), microphones]
    return rows @ covariance.inverses(diagonally_loaded(total))


def _drop_noises(voices: Spectra, unannotated: Flags) -> None:
    """Silence the unvoiced sounds from a speaker's place that the annotation lacks.

    Those are breaths, and cloth on a microphone. The voiced ones are words that it missed.
    """
    for voice, flags in zip(voices, unannotated, strict=True):
        for first, end in runs(flags):
            if not _voiced(voice[first:end]):
                voice[first:end] = 0


def _voiced(spectra: Spectra) -> bool:
    """Return whether the spectra have the harmonics of a pitch. Loud frames count most."""
    correlation = fft.irfft(np.abs(spectra[:, : HARMONICS_TOP_HZ * FRAME_SIZE // RATE_HZ + 1]))
    longest, shortest = (2 * HARMONICS_TOP_HZ // hz for hz in PITCH_RANGE_HZ)
    peaks = correlation[:, shortest : longest + 1].max(axis=1)
    return bool(peaks.sum() > VOICED_CORRELATION * correlation[:, 0].sum())
