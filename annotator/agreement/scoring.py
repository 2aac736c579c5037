"""Scoring one annotation against another."""

import numpy as np
from numpy.typing import NDArray

from annotator.agreement.figures import (
    Agreement,
    Boundaries,
    Detection,
    Errors,
    Kappa,
    SpeakerMatch,
)
from annotator.agreement.overlay import Overlay, Pair
from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.model.spans import Flags, Spans


def score(reference: Annotation, other: Annotation, scored: Spans, collar_s: float) -> Agreement:
    """The agreement within the scored time. Only `collared` depends on the collar."""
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
    """Two collars that just meet leave a rounding error between them."""
    return scored[scored[:, 1] - scored[:, 0] > 1e-9]


def _errors(overlay: Overlay) -> Errors:
    lacking, extra = overlay.surplus
    confused = np.minimum(lacking, extra)
    counts = np.array([overlay.reference.sum(0), lacking - confused, extra - confused, confused])
    return Errors(*(counts @ overlay.weights_s).tolist())


def _detection(ours: Flags, theirs: Flags, weights_s: NDArray[np.float64]) -> Detection:
    return Detection(*(np.array([ours, theirs, ours & theirs]) @ weights_s).tolist())


def _kappa(ours: Flags, theirs: Flags, weights_s: NDArray[np.float64]) -> Kappa:
    """Each set of people who speak at once is a category, the empty set included."""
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
    """Where two of a person's segments touch, their speech has no boundary."""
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
    padded_s = np.r_[-np.inf, candidates_s, np.inf]
    after = np.searchsorted(padded_s, times_s)
    earlier_s, later_s = padded_s[after - 1] - times_s, padded_s[after] - times_s
    return np.where(later_s < -earlier_s, later_s, earlier_s)
