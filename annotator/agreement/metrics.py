"""Diarization error rate, precision and recall, Cohen's kappa, and the deviation of boundaries.

Each metric keeps its parts in seconds, so recordings are pooled by adding them.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.agreement.overlay import Overlay, Pair
from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.model.spans import Flags, Spans

CLOSE_S = 0.1
PAIRED_S = 0.5
"""A boundary with no counterpart this near counts as missing from the other side, not as moved."""


@dataclass(frozen=True)
class Errors:
    """The parts of the diarization error rate. Time counts once for each person who speaks."""

    speech_s: float
    missed_s: float
    false_alarm_s: float
    confusion_s: float

    @property
    def der(self) -> float:
        return self.rate(self.missed_s + self.false_alarm_s + self.confusion_s)

    def rate(self, error_s: float) -> float:
        """Divide by the reference's speech. Where it has none, any error gives 1."""
        return error_s / self.speech_s if self.speech_s else float(error_s > 0)


@dataclass(frozen=True)
class PrecisionRecall:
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
    speech: PrecisionRecall
    kappa: Kappa


@dataclass(frozen=True)
class Agreement:
    errors: Errors
    collar_s: float
    collared: Errors
    """The errors that are left when the collar on each side of a boundary is ignored."""
    speakers: tuple[SpeakerMatch, ...]
    overlap: PrecisionRecall
    kappa: Kappa
    boundaries: Boundaries


def score(reference: Annotation, other: Annotation, scored: Spans, collar_s: float) -> Agreement:
    """Measure the agreement within the scored time. Only `collared` depends on the collar."""
    overlay = Overlay.of(reference, other, scored)
    weights_s = overlay.weights_s
    ours, theirs = overlay.matched
    speakers = tuple(
        SpeakerMatch(
            None if pair[0] is None else reference.speakers[pair[0]].name,
            None if pair[1] is None else other.speakers[pair[1]].name,
            _detection(one, another, weights_s),
            _kappa(one[None], another[None], weights_s),
        )
        for pair, one, another in zip(overlay.pairs, ours, theirs, strict=True)
    )
    edges_s = np.concatenate([[], *(tier.spans.ravel() for tier in reference.speakers)])
    collars = spans.union(np.c_[edges_s - collar_s, edges_s + collar_s])
    return Agreement(
        _errors(overlay),
        collar_s,
        _errors(Overlay.of(reference, other, _without_slivers(spans.subtract(scored, collars)))),
        speakers,
        _detection(ours.sum(0) > 1, theirs.sum(0) > 1, weights_s),
        _kappa(ours, theirs, weights_s),
        _boundaries(reference, other, overlay.pairs, scored),
    )


def _without_slivers(scored: Spans) -> Spans:
    """Drop the rounding errors that are left between two collars that just meet."""
    return scored[scored[:, 1] - scored[:, 0] > 1e-9]


def _errors(overlay: Overlay) -> Errors:
    lacking, extra = overlay.surplus
    confused = np.minimum(lacking, extra)
    counts = np.array([overlay.reference.sum(0), lacking - confused, extra - confused, confused])
    return Errors(*(counts @ overlay.weights_s).tolist())


def _detection(ours: Flags, theirs: Flags, weights_s: NDArray[np.float64]) -> PrecisionRecall:
    return PrecisionRecall(*(np.array([ours, theirs, ours & theirs]) @ weights_s).tolist())


def _kappa(ours: Flags, theirs: Flags, weights_s: NDArray[np.float64]) -> Kappa:
    """Compute Cohen's kappa, with each set of people who speak at once, or none, as a category."""
    categories = np.zeros((2, len(weights_s)), np.intp)
    for speaks in np.stack([ours, theirs], 1):
        categories = 2 * categories + speaks
        if categories.max(initial=0) > 1024:  # renumbered, so any number of speakers fits
            categories = np.unique(categories, return_inverse=True)[1].reshape(2, -1)
    ours_s, theirs_s = (
        np.bincount(row, weights_s, categories.max(initial=0) + 1) for row in categories
    )
    total_s = float(weights_s.sum())
    agreed_s = float(weights_s @ (categories[0] == categories[1]))
    return Kappa(total_s, agreed_s, float(ours_s @ theirs_s) / total_s if total_s else 0.0)


def _boundaries(
    reference: Annotation, other: Annotation, pairs: list[Pair], scored: Spans
) -> Boundaries:
    """Measure how far boundaries moved. Two of a person's segments that touch have none."""
    offsets_s: tuple[list[NDArray[np.float64]], ...] = ([np.zeros(0)], [np.zeros(0)])
    for ours, theirs in pairs:
        if ours is None:
            continue
        speech = spans.union(reference.speakers[ours].spans)
        found = spans.union([] if theirs is None else other.speakers[theirs].spans)
        for side, inwards_s in enumerate((1e-9, -1e-9)):
            times_s = speech[spans.contains(scored, speech[:, side] + inwards_s), side]
            offsets_s[side].append(_to_nearest(times_s, found[:, side]))
    return Boundaries(*map(np.concatenate, offsets_s))


def _to_nearest(
    times_s: NDArray[np.float64], candidates_s: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the signed distance from each time to the nearest of the sorted candidates."""
    padded_s = np.r_[-np.inf, candidates_s, np.inf]
    after = np.searchsorted(padded_s, times_s)
    earlier_s, later_s = padded_s[after - 1] - times_s, padded_s[after] - times_s
    return np.where(later_s < -earlier_s, later_s, earlier_s)


def pool(agreements: Sequence[Agreement]) -> Agreement:
    """Add up several recordings as one. Speakers are pooled by their name in the reference."""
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


def _added[Parts: (Errors, PrecisionRecall, Kappa)](parts: Sequence[Parts]) -> Parts:
    return type(parts[0])(*map(sum, zip(*map(astuple, parts), strict=True)))


def _paired(offsets_s: NDArray[np.float64]) -> NDArray[np.float64]:
    return offsets_s[np.abs(offsets_s) <= PAIRED_S]


def _median(values: NDArray[np.float64]) -> float | None:
    return float(np.median(values)) if len(values) else None
