"""What every scheme takes: the frames to separate, others to learn from, and who talks in each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.spans import Flags, Indices
from annotator.spatial.stft import Spectra

RATE_HZ = 16_000
ONSET_S = 0.08
REVERBERATION_S = 0.25


@dataclass(frozen=True)
class Activity:
    """Who talks in each frame. Both arrays are shaped (speakers, frames)."""

    speaking: Flags
    audible: Flags
    """Also where a segment's onset or reverberation reaches, and unassigned or excluded time."""

    @classmethod
    def at(cls, annotation: Annotation, times_s: NDArray[np.float64]) -> Activity:
        reach = np.array([-ONSET_S, REVERBERATION_S])
        unknown = (*annotation.of_kind(Kind.UNASSIGNED), *annotation.of_kind(Kind.EXCLUDED))
        anybody = [tier.spans + reach for tier in unknown]
        speaking = np.zeros((len(annotation.speakers), len(times_s)), bool)
        audible = speaking.copy()
        for row, tier in enumerate(annotation.speakers):
            speaking[row] = spans.contains(tier.spans, times_s)
            audible[row] = spans.contains(spans.union(tier.spans + reach, *anybody), times_s)
        return cls(speaking, audible)

    @property
    def alone(self) -> Flags:
        return self.speaking & (self.audible.sum(axis=0) == 1)

    @property
    def silent(self) -> Flags:
        return self.audible.sum(axis=0) == 0

    @property
    def clearest(self) -> Flags:
        """Each speaker's frames alone or, for one who is never alone, all their frames."""
        alone = self.alone
        return np.where(alone.any(axis=1, keepdims=True), alone, self.speaking)

    def packed(self, frames: Indices) -> bytes:
        """That of some frames, as a value that can be compared and hashed."""
        return np.stack([self.speaking[:, frames], self.audible[:, frames]]).tobytes()

    @classmethod
    def unpacked(cls, packed: bytes, *, speakers: int) -> Activity:
        return cls(*np.frombuffer(packed, bool).reshape(2, speakers, -1))


def speaker_sets(active: Flags) -> Iterator[tuple[Indices, Indices]]:
    """Each set of speakers that occurs in (speakers, frames), with the frames in which it does."""
    sets, which = np.unique(active.T, axis=0, return_inverse=True)
    for index, members in enumerate(sets):
        yield np.flatnonzero(members), np.flatnonzero(which == index)


@dataclass(frozen=True)
class Excerpt:
    spectra: Spectra
    """(channels, frames, bins): the wanted frames, and after them those only to learn from."""
    activity: Activity
    wanted: int
