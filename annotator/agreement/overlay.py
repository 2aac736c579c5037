"""Two annotations on one time axis, cut wherever either changes.

reference  [-----A-----]   [--B--]
other         [----x------]  [-y-]
pieces     |  |        |  || |   |

Within a piece nothing changes, so every figure is an exact sum over pieces.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.model import spans
from annotator.model.annotation import Annotation, Segment
from annotator.model.spans import Flags, Spans

type Pair = tuple[int | None, int | None]
"""A speaker of the reference and one of the other annotation, by their place among the speakers.
None stands for nobody."""

_SAME_NAME_S = 1e-9
"""Settles ties, and matches namesakes who never speak at the same time."""


@dataclass(frozen=True)
class Overlay:
    edges_s: NDArray[np.float64]
    scored: Flags
    reference: Flags
    """Who speaks in each piece, shaped (speakers, pieces). So is `other`."""
    other: Flags
    same_name: Flags
    """Shaped (the reference's speakers, the other's)."""

    @staticmethod
    def of(reference: Annotation, other: Annotation, scored: Spans) -> Overlay:
        tiers = (*reference.speakers, *other.speakers)
        edges_s = np.unique(np.concatenate([scored, *(tier.spans for tier in tiers)]))
        speaking = np.zeros((len(tiers), len(edges_s[:-1])), bool)
        for row, tier in zip(speaking, tiers, strict=True):
            row[:] = spans.contains(tier.spans, edges_s[:-1])
        names = np.array([_plain(tier.name) for tier in tiers], object)
        count = len(reference.speakers)
        return Overlay(
            edges_s,
            spans.contains(scored, edges_s[:-1]),
            speaking[:count],
            speaking[count:],
            names[:count, None] == names[count:],
        )

    @cached_property
    def weights_s(self) -> NDArray[np.float64]:
        """How much each piece counts: its duration, or nothing if it is not scored."""
        return np.diff(self.edges_s) * self.scored

    @cached_property
    def pairs(self) -> list[Pair]:
        """The one-to-one match with the most shared speech, then everyone who is left over."""
        shared_s = (self.reference * self.weights_s) @ self.other.T + _SAME_NAME_S * self.same_name
        partner = {ours: theirs for ours, theirs in _assign(shared_s) if shared_s[ours, theirs] > 0}
        return [
            *((ours, partner.get(ours)) for ours in range(len(self.reference))),
            *(
                (None, theirs)
                for theirs in range(len(self.other))
                if theirs not in partner.values()
            ),
        ]

    @cached_property
    def matched(self) -> tuple[Flags, Flags]:
        """`reference` and `other` with a row for each pair."""
        rows = np.zeros((2, len(self.pairs), len(self.scored)), bool)
        for row, (ours, theirs) in enumerate(self.pairs):
            if ours is not None:
                rows[0, row] = self.reference[ours]
            if theirs is not None:
                rows[1, row] = self.other[theirs]
        return rows[0], rows[1]

    @cached_property
    def surplus(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each piece, how many speak only in the reference, and how many only in the other."""
        ours, theirs = self.matched
        return (ours & ~theirs).sum(0), (theirs & ~ours).sum(0)


def _assign(shared_s: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Match rows to columns for the largest sum, which is the linear assignment problem."""
    if not shared_s.size:
        return []
    favourites = shared_s.argmax(1).tolist()
    if len(set(favourites)) == len(favourites):
        return list(enumerate(favourites))
    # Only where two want the same partner, since this import outlasts a whole comparison.
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(shared_s, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _plain(name: str) -> str:
    return name.casefold().replace("_", " ")


class Difference(StrEnum):
    """What the other annotation did, seen from the reference."""

    MISSED = "missed"
    ADDED = "added"
    WRONG_SPEAKER = "wrong speaker"


def match_speakers(reference: Annotation, other: Annotation) -> list[Pair]:
    """Match two annotations' speakers by all of their speech, as `Overlay.pairs` does."""
    speech = spans.union(*(tier.spans for tier in (*reference.speakers, *other.speakers)))
    return Overlay.of(reference, other, speech).pairs


def disagreements(overlay: Overlay) -> tuple[Segment, ...]:
    """Return the disagreements in order of time, each with its `Difference` as its text."""
    lacking, extra = overlay.surplus
    kinds = ((lacking > 0) + 2 * (extra > 0)) * overlay.scored
    changes = np.flatnonzero(np.diff(kinds, prepend=0, append=0))
    first, past = changes[:-1], changes[1:]
    real = (kinds[first] > 0) & (overlay.edges_s[past] - overlay.edges_s[first] > 1e-6)
    first, past = first[real], past[real]
    texts = np.array(["", *Difference], object)[kinds[first]]
    starts_s, ends_s = overlay.edges_s[first].tolist(), overlay.edges_s[past].tolist()
    return tuple(map(Segment, starts_s, ends_s, texts, strict=True))
