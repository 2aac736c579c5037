"""What the recording itself teaches about each speaker: their seat over time, level and voice."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.diarization.adaptive.chunks import BINS, CHUNK_S, PITCHES_HZ
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.model.spans import Flags, Indices
from annotator.spatial.covariance import TINY, precisions
from annotator.spatial.stft import Floats

MOST_EPOCHS = 128
MEMORY_S = 45.0  # the time over which an epoch's weight falls by a factor of e
DISTANT_WEIGHT = 0.003
PITCH_SPREAD = 0.1  # in natural log units
ENOUGH_WEIGHT = 5000.0  # bins: about ten moments
LOADING = 3e-3  # diagonal loading, as a share of the mean power


@dataclass(frozen=True)
class SpeakerModels:
    """A model of each speaker. Arrays have a row per speaker, unless stated.

    A seat is the covariance of a complex angular central Gaussian at each frequency. The recording
    is cut into epochs, so that a seat can follow a person who moves.
    """

    epochs_s: NDArray[np.float64]
    """The mean time of the moments in each epoch."""
    epoch_stages: Indices
    moves_s: NDArray[np.float64]
    """When people changed seats. An epoch's stage is the number of moves before it."""
    covariances: Floats
    """(epochs, bins, speakers, terms): sums over each epoch."""
    transfers: Floats
    """(epochs, 4, speakers, bins): sums over each epoch, from which Max-Corr's anchors come."""
    spectra: Floats
    """The usual power in each bin, with the noise at 1."""
    pitches: Floats
    """How likely each of `PITCHES_HZ` is, with a peak of 1."""
    voice_weights: Floats
    voice_offsets: Floats
    """With the weights, a linear discriminant of the `timbre`."""
    loudspeakers: Flags
    """Which of them is no person, but a radio or music."""

    def seats(self, time_s: float) -> tuple[Floats, Floats]:
        """Return the covariances around a time, with a trace of 1, and the sums of `transfers`."""
        nearness = np.exp(-np.abs(self.epochs_s - time_s) / MEMORY_S) + DISTANT_WEIGHT
        nearness[self.epoch_stages != np.searchsorted(self.moves_s, time_s)] = DISTANT_WEIGHT**2
        weights = nearness.astype(np.float32)
        transfers = np.tensordot(weights, self.transfers, 1)
        # What is known of a seat from long ago still counts fully where nothing is more recent.
        known, near = self.transfers[:, 3].sum(axis=(0, 2)), transfers[3].sum(axis=1) + TINY
        transfers *= np.maximum(np.minimum(known, ENOUGH_WEIGHT) / near, 1)[:, None]
        return of_unit_trace(np.tensordot(weights, self.covariances, 1)), transfers


def timbre(spectra: Floats) -> Floats:
    """Return the log spectrum, which holds the voice and how the room colours it from its seat."""
    return np.log(spectra + 1)


def of_unit_trace(covariances: Floats) -> Floats:
    """Scale packed covariances to a trace of 1."""
    channels = round(covariances.shape[-1] ** 0.5)
    return covariances / (covariances[..., :channels].sum(axis=-1, keepdims=True) + TINY)


def fit_speaker_models(
    features: MomentFeatures,
    speakers: Indices,
    moves_s: tuple[float, ...] = (),
    *,
    loudspeaker: int | None = None,
) -> SpeakerModels:
    """Fit the models, given each moment's speaker or -1. Each speaker needs a moment.

    A `loudspeaker` is modelled as a speaker is, so that its sound is taken for nobody else's.
    """
    members = membership(speakers)
    shares = members / members.sum(axis=1, keepdims=True)

    stages = np.searchsorted(moves_s, features.times_s)
    slots = (features.times_s // max(CHUNK_S, features.times_s[-1] / MOST_EPOCHS)).astype(np.intp)
    firsts = np.unique(slots + stages, return_index=True)[1]
    epochs = np.split(np.arange(len(speakers)), firsts[1:])
    weights = _tyler_weights(features, members)
    covariances = [
        (members[:, epoch] * weights[epoch].T[:, None]) @ features.covariances[epoch].swapaxes(0, 1)
        for epoch in epochs
    ]

    # Loud moments count for less, so that one laugh does not set a speaker's usual level.
    loudness = np.sqrt(features.spectra.sum(axis=1, keepdims=True)) + TINY
    spectra = shares @ (features.spectra / loudness) * (shares @ loudness)

    distance = (features.voices()[:, :1] - np.log(PITCHES_HZ)) / PITCH_SPREAD
    pitches = shares @ np.exp(-0.5 * distance**2).astype(np.float32)
    return SpeakerModels(
        np.array([features.times_s[epoch].mean() for epoch in epochs]),
        stages[firsts],
        np.array(moves_s),
        np.stack(covariances),
        np.stack([np.tensordot(members[:, e], features.transfers[e], 1) for e in epochs]).swapaxes(
            1, 2
        ),
        spectra,
        pitches / pitches.max(axis=1, keepdims=True),
        *_discriminant(timbre(features.spectra), shares, speakers),
        np.arange(len(members)) == loudspeaker,
    )


def _tyler_weights(features: MomentFeatures, members: Floats) -> Floats:
    """Weight each moment's bins by Tyler's estimator: less if they point away from the seat."""
    weights = np.ones((len(features.times_s), BINS), np.float32)
    for own in members.astype(bool):
        covariances = features.covariances[own]
        mass = covariances[..., : features.channels].sum(axis=2)
        for _ in range(2):
            seat = precisions(np.einsum("nf,nfc->fc", weights[own], covariances), loading=LOADING)
            weights[own] = mass / (np.einsum("nfc,fc->nf", covariances, seat) + TINY)
    return weights


def _discriminant(timbres: Floats, shares: Floats, speakers: Indices) -> tuple[Floats, Floats]:
    """Fit a linear discriminant of the speakers' timbres, and return its weights and offsets."""
    means = shares @ timbres
    residual = (timbres - means[speakers])[speakers >= 0]
    scatter = residual.T @ residual / len(residual)
    scatter += np.eye(len(scatter)) * (0.2 + 150 / len(residual))
    weights = np.linalg.solve(scatter, means.T).T.astype(np.float32)
    return weights, -0.5 * np.sum(weights * means, axis=1)
