"""How two channels relate: copies of one sound, microphones in one room, or a call's two ends.

Correlation cannot tell a copy: two microphones a centimetre apart are more alike than two copies
after a lossy codec. But a codec's noise averages out over a patch of time and frequency, whereas
distance leaves a difference of phase, and direction a difference of level that changes with the
speaker.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from annotator.audio.quality.excerpts import TINY, Excerpts
from annotator.model.spans import Flags

BANDS = 9
COPY_PHASE = 0.012
"""Microphones 1 cm apart give twice this."""
COPY_LEVEL_DB = 3.0
COPY_COHERENCE = 0.99
ALIKE_PHASE = 0.05
ALIKE_LEVEL_DB = 5.0
HOT_PEAK = 0.7
"""Above this a limiter may be at work, which changes a copy's level."""
MIXDOWN_RESIDUE = 0.005


@dataclass(frozen=True)
class PairDifference:
    """How two channels differ, in the ways that a copy does not."""

    phase: float
    """The mean squared sine of the phase difference."""
    level_db: float
    """How far the difference in level ever moves from its usual value."""
    coherence: float
    """Near 1 where one fixed filter or delay turns one channel into the other, noise and all."""

    @property
    def is_copy(self) -> bool:
        scaled = self.phase < COPY_PHASE and self.level_db < COPY_LEVEL_DB
        return scaled or self.coherence > COPY_COHERENCE

    @property
    def is_slight(self) -> bool:
        return self.phase < ALIKE_PHASE and self.level_db < ALIKE_LEVEL_DB


class ChannelComparison:
    """Compares channels by their cross-spectra. Each is given by its row in the excerpts."""

    def __init__(self, excerpts: Excerpts) -> None:
        self._hot = (excerpts.clipped > 0) | (excerpts.peaks > HOT_PEAK)
        self._power = excerpts.power.mean(axis=2, dtype=np.float64) + TINY
        self._noise = 10 ** (excerpts.noise_db / 10)
        gains = (10 ** (-excerpts.speech_db / 20) * ~excerpts.dead).astype(np.float32)
        spectra = excerpts.spectra * gains[:, None, None, None]
        channels, count, frames, _ = spectra.shape
        power = np.square(np.abs(spectra)).sum(axis=0)
        patch_power = power.reshape(count, frames, BANDS, -1).sum(axis=(1, 3))
        self._loud = patch_power >= np.quantile(patch_power, 0.6, axis=0)

        # Each point weighs about the same, so that one harmonic does not speak for a patch.
        spectra /= np.sqrt(power + 0.3 * power.mean(axis=1, keepdims=True) + TINY)
        patches = spectra.reshape(channels, count, frames, BANDS, -1).transpose(1, 3, 0, 2, 4)
        self._by_patch = _covariances(patches.reshape(count, BANDS, channels, -1))
        self._by_bin = _covariances(
            spectra.reshape(channels, count * frames, -1).transpose(2, 0, 1)
        )

    def difference(self, one: int, other: int) -> PairDifference:
        patches = _coherency(self._by_patch, one, other)
        loud = patches[self._loud]
        shared = np.sum(np.abs(loud) ** 2)
        phase = np.sum(loud.imag**2) / shared if shared > 0.01 * loud.size else 1

        coherence = np.median(np.abs(_coherency(self._by_bin, one, other)) ** 2)
        return PairDifference(float(phase), self._level_change_db(one, other), float(coherence))

    def _level_change_db(self, one: int, other: int) -> float:
        """Return how far the level difference moves, in the excerpts that no limiter touched."""
        cool = ~(self._hot[one] | self._hot[other])
        if not cool.any():
            return 0
        power, noise = self._power[[one, other]][:, cool], self._noise[[one, other]]
        loudest = np.argsort(power.prod(axis=0))[-max(cool.sum() // 4, 1) :]
        gain = np.median(power[0, loudest] / power[1, loudest])
        floor = 20 * max(noise[0], gain * noise[1])  # so that noise alone makes no difference
        return float(np.abs(10 * np.log10((power[0] + floor) / (gain * power[1] + floor))).max())

    def is_mixdown(self, row: int, others: list[int]) -> bool:
        """Return whether a channel is a sum of the others, with no negative weight.

        A real microphone is also fitted well by its neighbours, but as a difference of them.
        """
        cool = ~self._hot[row] if not self._hot[row].all() else slice(None)
        upper = self._by_patch[cool, BANDS // 2 :]  # where an array's neighbours differ most
        covariance = upper.real.sum(axis=(0, 1), dtype=np.float64)
        while len(others) > 1:
            shared = covariance[others, row]
            weights = np.linalg.lstsq(covariance[np.ix_(others, others)], shared, rcond=1e-5)[0]
            if weights.min() >= 0:
                return bool(weights @ shared > (1 - MIXDOWN_RESIDUE) * covariance[row, row])
            others = [other for other in others if other != others[weights.argmin()]]
        return False


def _covariances(points: NDArray[np.complex64]) -> NDArray[np.complex64]:
    """Turn (..., channels, points) into covariances shaped (..., channels, channels)."""
    points = np.ascontiguousarray(points)
    return points @ points.conj().swapaxes(-1, -2)


def _coherency(covariances: NDArray[np.complex64], one: int, other: int) -> NDArray[np.complex64]:
    """Return the complex coherency of two channels: their normalised cross-spectrum."""
    power = covariances[..., one, one].real * covariances[..., other, other].real
    return np.asarray(covariances[..., one, other] / np.sqrt(power + TINY))


SPEECH_RANGE_DB = 15.0
FLOOR_RANGE_DB = 4.0
INAUDIBLE_DB = 60.0
LEAST_DEAF_SHARE = 0.4


def is_deaf(own_db: np.ndarray, other_db: np.ndarray) -> bool:
    """Return whether a channel often stays at its noise floor while the other is loud.

    The two arrays are levels at the same moments. The channel must be working throughout them.
    """
    if not len(own_db):
        return False
    floor_db = max(np.quantile(own_db, 0.05) + FLOOR_RANGE_DB, own_db.max() - INAUDIBLE_DB)
    loud: Flags = other_db > max(
        other_db.max() - SPEECH_RANGE_DB, np.quantile(other_db, 0.05) + SPEECH_RANGE_DB
    )
    return bool(loud.any() and np.mean(own_db[loud] < floor_db) > LEAST_DEAF_SHARE)


def hear_only_their_own(levels_db: np.ndarray) -> bool:
    """Return whether no channel hears another, given levels shaped (moments, channels)."""
    rows = levels_db.T
    return len(rows) > 1 and all(is_deaf(own, other) for own, other in permutations(rows, 2))
