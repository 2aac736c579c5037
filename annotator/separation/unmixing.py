"""The Simplex-EVD paper's scheme: in each frame, invert the mixing of those who speak in it.

Equation numbers are that paper's. There may be more speakers than microphones, as long as no more
speak at once.
"""

from collections.abc import Sequence

import numpy as np

from annotator.separation.observation import Observation, apply_filters, speaker_sets
from annotator.spatial.covariance import TINY, Matrices
from annotator.spatial.estimators import BETA, GAMMA
from annotator.spatial.stft import Spectra

FRAME_SIZE = 2048


def separate(observation: Observation, microphones: Sequence[int]) -> Spectra:
    """Return each speaker as heard at their microphone, shaped (speakers, wanted frames, bins)."""
    alone, active = observation.activity.clearest, observation.activity.audible
    if (probabilities := observation.probabilities) is not None:
        # (20), lowered for a speaker whose probability never gets so high
        alone = probabilities >= GAMMA * probabilities.max(axis=1, keepdims=True)
        active = probabilities > BETA  # (19)
    transfer = np.stack(
        [
            _relative_transfer_function(observation.spectra[:, frames], microphone)
            for frames, microphone in zip(alone, microphones, strict=True)
        ],
        axis=-1,
    )
    spectra = observation.spectra[:, : observation.wanted]
    active = active[:, : observation.wanted]
    voices = spectra[list(microphones)] * active[..., None]  # (3)
    for speakers, frames in speaker_sets(active):
        if len(speakers) > 1:
            filters = np.linalg.pinv(transfer[..., speakers], rtol=1e-3)  # (5)
            voices[np.ix_(speakers, frames)] = apply_filters(filters, spectra[:, frames])
    return voices


def _relative_transfer_function(spectra: Spectra, microphone: int) -> Matrices:
    """Estimate a speaker's RTF from their frames, by (6). It is shaped (bins, channels)."""
    cross = np.sum(spectra * spectra[microphone].conj(), axis=1)
    return (cross / (cross[microphone].real + TINY)).T
