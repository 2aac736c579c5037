"""What the recording itself teaches about each speaker: their seat over time, level and voice."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.diarization.candidates import membership
from annotator.diarization.chunks import BINS, CHUNK_S
from annotator.diarization.cues import Cues, envelope
from annotator.diarization.voicing import PITCHES_HZ
from annotator.model.spans import Indices
from annotator.spatial.covariance import TINY, precisions
from annotator.spatial.stft import Floats

MOST_EPOCHS = 128
MEMORY_S = 45.0
DISTANT_WEIGHT = 0.003
PITCH_SPREAD = 0.1  # in natural log units
LOADING = 3e-3


@dataclass(frozen=True)
class Profiles:
    """Arrays have a row per speaker, unless stated."""

    epochs_s: NDArray[np.float64]
    """The mean time of the moments in each epoch."""
    epoch_stages: Indices
    moves_s: NDArray[np.float64]
    """When people changed seats. An epoch's stage is the number of moves before it."""
    covariances: Floats
    """(epochs, bins, speakers, terms): sums over each epoch."""
    spectra: Floats
    """The usual power in each bin, with the noise at 1."""
    pitches: Floats
    """How likely each of `PITCHES_HZ` is, with a peak of 1."""
    voice_weights: Floats
    voice_offsets: Floats
    """With the weights, a linear discriminant of the envelope."""

    def seats(self, time_s: float) -> Floats:
        """(bins, speakers, terms): covariances of trace 1 that favour nearby epochs."""
        nearness = np.exp(-np.abs(self.epochs_s - time_s) / MEMORY_S) + DISTANT_WEIGHT
        nearness[self.epoch_stages != np.searchsorted(self.moves_s, time_s)] = DISTANT_WEIGHT**2
        return of_unit_trace(np.tensordot(nearness.astype(np.float32), self.covariances, 1))


def of_unit_trace(covariances: Floats) -> Floats:
    channels = round(covariances.shape[-1] ** 0.5)
    return covariances / (covariances[..., :channels].sum(axis=-1, keepdims=True) + TINY)


def build_profiles(cues: Cues, speakers: Indices, moves_s: tuple[float, ...] = ()) -> Profiles:
    """`speakers` gives each moment's speaker, or -1 for none. Each speaker needs a moment."""
    members = membership(speakers)
    shares = members / members.sum(axis=1, keepdims=True)

    stages = np.searchsorted(moves_s, cues.times_s)
    slots = (cues.times_s // max(CHUNK_S, cues.times_s[-1] / MOST_EPOCHS)).astype(np.intp)
    firsts = np.unique(slots + stages, return_index=True)[1]
    epochs = np.split(np.arange(len(speakers)), firsts[1:])
    weights = _tyler_weights(cues, members)
    covariances = [
        (members[:, epoch] * weights[epoch].T[:, None]) @ cues.covariances[epoch].swapaxes(0, 1)
        for epoch in epochs
    ]

    # Loud moments count for less, so that one laugh does not set a speaker's usual level.
    loudness = np.sqrt(cues.spectra.sum(axis=1, keepdims=True)) + TINY
    spectra = shares @ (cues.spectra / loudness) * (shares @ loudness)

    distance = (cues.voices()[:, :1] - np.log(PITCHES_HZ)) / PITCH_SPREAD
    pitches = shares @ np.exp(-0.5 * distance**2).astype(np.float32)
    return Profiles(
        np.array([cues.times_s[epoch].mean() for epoch in epochs]),
        stages[firsts],
        np.array(moves_s),
        np.stack(covariances),
        spectra,
        pitches / pitches.max(axis=1, keepdims=True),
        *_discriminant(envelope(cues.spectra), shares, speakers),
    )


def _tyler_weights(cues: Cues, members: Floats) -> Floats:
    """(moments, bins): less for bins that point away from their speaker's seat."""
    weights = np.ones((len(cues.times_s), BINS), np.float32)
    for own in members.astype(bool):
        covariances = cues.covariances[own]
        mass = covariances[..., : cues.channels].sum(axis=2)
        for _ in range(2):
            seat = precisions(np.einsum("nf,nfc->fc", weights[own], covariances), loading=LOADING)
            weights[own] = mass / (np.einsum("nfc,fc->nf", covariances, seat) + TINY)
    return weights


def _discriminant(envelopes: Floats, shares: Floats, speakers: Indices) -> tuple[Floats, Floats]:
    means = shares @ envelopes
    residual = (envelopes - means[speakers])[speakers >= 0]
    scatter = residual.T @ residual / len(residual)
    scatter += np.eye(len(scatter)) * (0.05 + 20 / len(residual))
    weights = np.linalg.solve(scatter, means.T).T.astype(np.float32)
    return weights, -0.5 * np.sum(weights * means, axis=1)
