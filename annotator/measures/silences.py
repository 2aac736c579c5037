"""Pauses, gaps and overlaps, after Heldner and Edlund (2010)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.measures.floor import Floor
from annotator.model.spans import Indices, Spans, union

SHORTEST_S = 1e-6
"""Anything shorter is the rounding of two times that were meant to be equal."""


@dataclass(frozen=True)
class Silences:
    """In order of time."""

    spans: Spans
    overlap: NDArray[np.bool_]
    before: Indices
    """The segment that leads in."""
    after: Indices
    """The segment that leads out."""
    speaker_change: NDArray[np.bool_]

    @property
    def kinds(self) -> NDArray[np.str_]:
        return np.where(self.overlap, "overlap", np.where(self.speaker_change, "gap", "pause"))


def find_silences(floor: Floor) -> Silences:
    """
    A  [---]     [---]     [--------]   [-----------]
    B                   [----]              [--]
            pause     gap  overlap          overlap without a change of speaker
    """
    starts, ends = floor.spans.T
    reach = np.maximum.accumulate(ends)
    # For each segment, the one among it and those before that ends last.
    furthest = np.searchsorted(reach, reach, "left")

    opens = np.flatnonzero((starts[1:] > reach[:-1]) & (np.diff(floor.stretch) == 0)) + 1
    silent = np.c_[reach[opens - 1], starts[opens]]

    both = union(np.c_[starts[1:], np.minimum(ends[1:], reach[:-1])])
    already = np.searchsorted(reach, both[:, 0], "right")
    remaining = furthest[np.searchsorted(starts, both[:, 1], "left") - 1]

    spans = np.r_[silent, both]
    order = np.argsort(spans[:, 0], kind="stable")
    order = order[np.diff(spans[order]).ravel() >= SHORTEST_S]
    before, after = np.r_[furthest[opens - 1], already][order], np.r_[opens, remaining][order]
    changes = floor.speaker[before] != floor.speaker[after]
    return Silences(spans[order], order >= len(silent), before, after, changes)
