"""The figures of agreement. Each keeps its parts in seconds, so recordings pool by adding them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

CLOSE_S = 0.1
PAIRED_S = 0.5
"""A boundary with no counterpart this near was not moved: the other annotation lacks it."""


@dataclass(frozen=True)
class Errors:
    """The diarization error rate. Time counts once for each person who speaks in it."""

    speech_s: float
    missed_s: float
    false_alarm_s: float
    confusion_s: float

    @property
    def der(self) -> float:
        return self.rate(self.missed_s + self.false_alarm_s + self.confusion_s)

    def rate(self, error_s: float) -> float:
        """As a fraction of the reference's speech. Without any, an error counts as 1."""
        return error_s / self.speech_s if self.speech_s else float(error_s > 0)


@dataclass(frozen=True)
class Detection:
    """How well the other annotation finds something, such as one person's speech."""

    reference_s: float
    other_s: float
    shared_s: float

    @property
    def precision(self) -> float | None:
        return ratio(self.shared_s, self.other_s)

    @property
    def recall(self) -> float | None:
        return ratio(self.shared_s, self.reference_s)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.shared_s, self.reference_s + self.other_s)


@dataclass(frozen=True)
class Kappa:
    """Cohen's kappa in continuous time."""

    total_s: float
    agreed_s: float
    by_chance_s: float

    @property
    def value(self) -> float | None:
        return ratio(self.agreed_s - self.by_chance_s, self.total_s - self.by_chance_s)


@dataclass(frozen=True, eq=False)
class Boundaries:
    """For each start and end in the reference, how much later the matched speaker's nearest is."""

    starts_s: NDArray[np.float64]
    ends_s: NDArray[np.float64]

    def summary(self) -> dict[str, float | None]:
        distances_s = np.abs(np.r_[self.starts_s, self.ends_s]).round(9)
        paired_s = _paired(distances_s)
        return {
            "count": len(distances_s),
            "paired_fraction": ratio(len(paired_s), len(distances_s)),
            "within_100_ms_fraction": ratio(np.sum(distances_s <= CLOSE_S), len(distances_s)),
            "median_s": _median(paired_s),
            "mean_s": ratio(paired_s.sum(), len(paired_s)),
            "start_shift_s": _median(_paired(self.starts_s)),
            "end_shift_s": _median(_paired(self.ends_s)),
        }


@dataclass(frozen=True)
class SpeakerMatch:
    """A speaker under their name in each annotation, which is None where they have no match."""

    reference: str | None
    other: str | None
    speech: Detection
    kappa: Kappa


@dataclass(frozen=True)
class Agreement:
    errors: Errors
    collar_s: float
    collared: Errors
    """The errors that are left when the collar on each side of a boundary is ignored."""
    speakers: tuple[SpeakerMatch, ...]
    overlap: Detection
    kappa: Kappa
    boundaries: Boundaries


def pool(agreements: Sequence[Agreement]) -> Agreement:
    """Several recordings as one. Speakers pool by their name in the reference."""
    by_name: dict[str | None, list[SpeakerMatch]] = {}
    for speaker in (speaker for each in agreements for speaker in each.speakers):
        by_name.setdefault(speaker.reference, []).append(speaker)
    return Agreement(
        _added([each.errors for each in agreements]),
        agreements[0].collar_s,
        _added([each.collared for each in agreements]),
        tuple(
            SpeakerMatch(
                name, None, _added([s.speech for s in same]), _added([s.kappa for s in same])
            )
            for name, same in by_name.items()
        ),
        _added([each.overlap for each in agreements]),
        _added([each.kappa for each in agreements]),
        Boundaries(
            np.concatenate([each.boundaries.starts_s for each in agreements]),
            np.concatenate([each.boundaries.ends_s for each in agreements]),
        ),
    )


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 1e-9 else None


_Parts = TypeVar("_Parts", Errors, Detection, Kappa)


def _added(parts: Sequence[_Parts]) -> _Parts:
    return type(parts[0])(*map(sum, zip(*map(astuple, parts), strict=True)))


def _paired(offsets_s: NDArray[np.float64]) -> NDArray[np.float64]:
    return offsets_s[np.abs(offsets_s) <= PAIRED_S]


def _median(values: NDArray[np.float64]) -> float | None:
    return float(np.median(values)) if len(values) else None
