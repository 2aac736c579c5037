"""Noticing that two people changed places, which only their voices or a correction can show."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.diarization.adaptive.sampling import CELL_S
from annotator.model.spans import Indices
from annotator.spatial.stft import Floats

REVERSAL = 1.5  # in squared standard deviations of one person's moments
OPPOSITE = 0.5  # the cosine between the difference before and the reversed one after
FEWEST_CROSSED = 12  # moments of each seat: more than a slip at a change of speaker
CONFIRMATION_WEIGHT = 3  # crossed moments that one confirmed moment outweighs


class Swap(NamedTuple):
    """The time at which the people in two seats changed places."""

    time_s: float
    seats: tuple[int, int]

    def applied(self, speakers: Indices, times_s: NDArray[np.float64]) -> Indices:
        """Return each moment's speaker, with the two exchanged after the swap."""
        moved = (times_s > self.time_s) & np.isin(speakers, self.seats)
        return np.where(moved, sum(self.seats) - speakers, speakers)


def find_swap(
    traits: Floats, seats: Indices, times_s: NDArray[np.float64], fewest: int
) -> Swap | None:
    """Find the time, if any, after which the difference between two seats' traits is reversed.

    `traits` has a row per moment. Each seat needs `fewest` moments on each side of that time.
    """
    # Successive moments of one seat differ as one person's do, whoever is sitting there.
    order = np.argsort(seats, kind="stable")
    steps = np.diff(traits[order], axis=0)
    scatter = steps.T @ steps / (2 * len(seats)) + 1e-3 * np.eye(traits.shape[1])
    whitened = np.linalg.solve(np.linalg.cholesky(scatter), traits.T).T

    apart = np.unique(times_s // CELL_S, return_index=True)[1]
    best, swap = 0.0, None
    for pair in combinations(range(seats.max() + 1), 2):
        inside = apart[np.isin(seats[apart], pair)]
        if (cut := _reversal(whitened[inside], seats[inside] == pair[0], fewest)) and cut[0] > best:
            best = cut[0]
            swap = Swap(float(times_s[inside[cut[1] : cut[1] + 2]].mean()), pair)
    return swap


def corrected_swap(checked: Indices, seats: Indices, times_s: NDArray[np.float64]) -> Swap | None:
    """Find the swap, if any, that a person implied by exchanging two seats' names.

    `checked` is the seat whose usual name they gave each moment, or -1. Nothing says how long
    before the first such correction it happened, so it starts there.
    """
    for pair in combinations(range(seats.max() + 1), 2):
        judged = np.flatnonzero(np.isin(seats, pair) & np.isin(checked, pair))
        crossed = checked[judged] != seats[judged]
        if not crossed.any():
            continue
        first = np.cumsum(np.where(crossed, 1, -CONFIRMATION_WEIGHT)[::-1])[::-1].argmax()
        since = seats[judged[first:][crossed[first:]]]
        both_ways = min(np.sum(since == seat) for seat in pair) >= FEWEST_CROSSED
        if both_ways and crossed[first:].mean() > 0.9:
            return Swap(float(times_s[judged[first]]) - CELL_S, pair)
    return None


def _reversal(traits: Floats, in_first: NDArray[np.bool_], fewest: int) -> tuple[float, int] | None:
    """Return the size of the best reversal and the last moment before it, or None if it is weak."""
    sides = np.array([in_first, ~in_first])[..., None]
    counts, sums = sides.cumsum(axis=1), (sides * traits).cumsum(axis=1)
    counts_after, sums_after = counts[:, -1:] - counts, sums[:, -1:] - sums
    cuts = np.flatnonzero(np.minimum(counts, counts_after).min(axis=0) >= fewest)
    if not len(cuts):
        return None
    people = (sums + sums_after[::-1]) / np.maximum(counts + counts_after[::-1], 1)
    cut = cuts[np.sum((people[0] - people[1]) ** 2, axis=1)[cuts].argmax()]
    before = np.subtract(*(sums[:, cut] / counts[:, cut]))
    after = np.subtract(*(sums_after[:, cut] / counts_after[:, cut]))
    size = float(-before @ after)
    opposite = size > OPPOSITE * np.linalg.norm(before) * np.linalg.norm(after)
    return (size, int(cut)) if opposite and size > REVERSAL else None
