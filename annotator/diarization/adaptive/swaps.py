"""Noticing that two people changed places, which only their voices or a correction can show."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.diarization.adaptive.sampling import CELL_S
from annotator.model.spans import Indices
from annotator.spatial.stft import Floats

FEWEST_BEYOND = 15  # moments on the shorter side of a swap
FEWEST_KNOWN = 10  # moments of each seat on the other side
MOST_WAY = 0.5  # how much of the way to the other person's traits a swap moves, at least
PLAIN_COSINE = 0.6  # between that move and the way
SOME_WAY, SOME_COSINE = 0.3, 0.42  # what is still worth a doubt
SHORTEST_WAY = 1.3  # standard deviations; people who are more alike show no swap
SHRINKAGE = 0.3
FEWEST_CROSSED = 12  # moments of each seat: more than a slip at a change of speaker
CONFIRMATION_WEIGHT = 3  # crossed moments that one confirmed moment outweighs


class Swap(NamedTuple):
    """The time at which the people in two seats changed places."""

    time_s: float
    seats: tuple[int, int]
    plain: bool = True
    """Whether it is sure enough to act on."""

    def applied(self, speakers: Indices, times_s: NDArray[np.float64]) -> Indices:
        """Return each moment's speaker, with the two exchanged after the swap."""
        moved = (times_s > self.time_s) & np.isin(speakers, self.seats)
        return np.where(moved, sum(self.seats) - speakers, speakers)


def find_swap(views: Sequence[Floats], seats: Indices, times_s: NDArray[np.float64]) -> Swap | None:
    """Find the time, if any, after which each of two seats sounds as the other did before.

    Each view has a row of traits per moment, and all must agree. A mood can raise a voice to the
    partner's pitch, but does not also bring the partner's vowels or the colour of their microphone.
    """
    apart = np.unique(times_s // CELL_S, return_index=True)[1]
    apart = apart[seats[apart] >= 0]
    if len(apart) < 2 * (FEWEST_BEYOND + FEWEST_KNOWN):
        return None
    seats, times_s = seats[apart], times_s[apart]
    whitened = [_whitened(view[apart], seats) for view in views]
    best, swap = SOME_COSINE, None
    for pair in combinations(range(seats.max() + 1), 2):
        inside = np.flatnonzero(np.isin(seats, pair))
        in_first, rows = seats[inside] == pair[0], [view[inside] for view in whitened]
        if len(inside) <= 2 * FEWEST_BEYOND:
            continue
        fits = np.sum([_fit_by_cut(view, in_first) for view in rows], axis=0)
        cut = FEWEST_BEYOND + int(np.argmax(fits[FEWEST_BEYOND - 1 : -FEWEST_BEYOND]))
        moves = [_move(view, in_first, np.arange(len(inside)) < cut) for view in rows]
        way, cosine = np.min(moves, axis=0)
        if cosine > best and way > SOME_WAY and max(each[0] for each in moves) > MOST_WAY:
            plain = bool(way > MOST_WAY and cosine > PLAIN_COSINE)
            best, swap = cosine, Swap(float(times_s[inside[cut - 1 : cut + 1]].mean()), pair, plain)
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


def _whitened(traits: Floats, seats: Indices) -> np.ndarray:
    """Scale traits by how one seat's moments differ within a few seconds, whoever sits there."""
    by_seat = traits[np.argsort(seats, kind="stable")].astype(float)
    steps = by_seat[3:] - by_seat[:-3]
    scatter = steps.T @ steps / (2 * len(steps))
    scatter += np.diag(SHRINKAGE * np.diag(scatter) + 1e-3)
    return np.linalg.solve(np.linalg.cholesky(scatter), traits.T).T


def _fit_by_cut(traits: np.ndarray, in_first: NDArray[np.bool_]) -> np.ndarray:
    """Measure how much of the traits two people explain, if they swap after each moment."""
    sides = np.array([in_first, ~in_first])[..., None]
    counts, sums = sides.cumsum(axis=1), (sides * traits).cumsum(axis=1)
    counts, sums = (each + (each[:, -1:] - each)[::-1] for each in (counts, sums))
    people = sums / np.maximum(counts, 1)
    return np.sum((people[0] - people[1]) ** 2, axis=1) * counts.prod(axis=0)[:, 0]


def _move(
    traits: np.ndarray, in_first: NDArray[np.bool_], before: NDArray[np.bool_]
) -> tuple[float, float]:
    """Measure how far, and how straight, the seats' traits move towards each other's at a cut."""

    def fewest(side: NDArray[np.bool_]) -> int:
        return min(int(np.sum(side & seat)) for seat in (in_first, ~in_first))

    known = max(before, ~before, key=fewest)
    if fewest(known) < FEWEST_KNOWN:
        return 0.0, 0.0
    first, second = (traits[known & seat].mean(axis=0) for seat in (in_first, ~in_first))
    move = np.where(in_first[:, None], traits - first, second - traits)[~known].mean(axis=0)
    if (length := np.linalg.norm(second - first)) < SHORTEST_WAY:
        return 0.0, 0.0
    along = float(move @ (second - first) / length)
    return float(along / length), float(along / (np.linalg.norm(move) + 1e-9))
