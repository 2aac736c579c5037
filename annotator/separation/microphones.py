"""The microphone at which each speaker's voice is given."""

import numpy as np

from annotator.audio.recording import Recording
from annotator.model.spans import Flags
from annotator.separation.excerpt import RATE_HZ, Activity
from annotator.separation.grid import Grid
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import power

SAMPLED_FRAMES = 16
BAND_HZ = (150, 4000)
OWN_ADVANTAGE_DB = 9.0
"""Two lapels reach this when each hears its wearer 4.5 dB above the partner."""


def choose_microphones(recording: Recording, grid: Grid, activity: Activity) -> tuple[int, ...]:
    """For each speaker, the microphone that they wear, or else the first.

    Levels are compared between microphones and then between speakers, so that neither a channel's
    gain nor a loud voice counts.
    """
    clearest = activity.clearest
    chosen = np.zeros(len(clearest), int)
    heard = np.flatnonzero(clearest.any(axis=1))
    if len(heard) > 1:
        levels_db = np.array([_levels_db(recording, grid, clearest[j]) for j in heard])
        advantage_db = _above_the_others(_above_the_others(levels_db, axis=1), axis=0)
        own = advantage_db.max(axis=1) >= OWN_ADVANTAGE_DB
        chosen[heard[own]] = advantage_db.argmax(axis=1)[own]
    return tuple(chosen.tolist())


def _levels_db(recording: Recording, grid: Grid, frames: Flags) -> np.ndarray:
    """Each channel's usual level in these frames, relative to the channels' mean."""
    among = np.flatnonzero(frames)
    sampled = np.unique(among[np.linspace(0, len(among) - 1, SAMPLED_FRAMES).astype(int)])
    low, high = (hz * grid.size // RATE_HZ for hz in BAND_HZ)
    spectra = np.concatenate([grid.spectra(recording, range(at, at + 1)) for at in sampled], axis=1)
    levels_db = 10 * np.log10(power(spectra[..., low:high]).sum(axis=2) + TINY)
    return np.median(levels_db - levels_db.mean(axis=0), axis=1)


def _above_the_others(values: np.ndarray, *, axis: int) -> np.ndarray:
    others = (values.sum(axis=axis, keepdims=True) - values) / (values.shape[axis] - 1)
    return values - others
