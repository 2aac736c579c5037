"""Fitting straight pieces to the offsets measured between two recorders.

A voice reaches the nearer microphone first, so the offsets lie on two lines some milliseconds
apart. The clocks' own offset runs midway between them, and the two lines must stay apart after
alignment, since that is how speakers are told apart::

    offset │      . · ˙   near the first recorder
           │ . · ˙  . · ˙
           │  . · ˙       near the second
           └──────────── time
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotator.audio.sync.coarse_offset import MOST_DRIFT
from annotator.model.clock import ClockPiece

TOLERANCE_S = 0.0007
"""An offset this near a line is on it. It is 24 cm of sound, since people lean in their chairs."""
WIDEST_ROOM_S = 0.02
"""The longest time that sound takes from one microphone to another."""
FEWEST_POINTS = 4
LONGEST_MISS = 8
"""A piece ends where this many offsets in a row, or more, lie on another line."""
TRIALS = 300


@dataclass(frozen=True)
class MeasuredOffsets:
    """How far ahead the second recorder's clock was found to be, at times of the session."""

    times_s: NDArray[np.float64]
    """The times are in ascending order."""
    offsets_s: NDArray[np.float64]
    sides: NDArray[np.float64]
    """1 where the first recorder heard the sound relatively louder, and -1 where the second did."""

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Self:
        return type(self)(self.times_s[which], self.offsets_s[which], self.sides[which])

    def residuals_s(self, piece: ClockPiece) -> NDArray[np.float64]:
        return self.offsets_s - piece.offset_s - piece.drift * self.times_s


def fit_clock(points: MeasuredOffsets) -> list[ClockPiece]:
    """Return the clock's pieces in order, each from the first to the last offset on it."""
    centred = replace(points, offsets_s=points.offsets_s - _half_spread_s(points) * points.sides)
    refitted = (
        _refined(
            piece, centred[(piece.start_s <= points.times_s) & (points.times_s <= piece.end_s)]
        )
        for piece in _pieces(centred, None)
    )
    return [piece for piece in refitted if piece]


def _half_spread_s(points: MeasuredOffsets) -> float:
    """Estimate half the distance between the two lines, from neighbours on different sides."""
    steps_s, waits_s = np.diff(points.offsets_s), np.diff(points.times_s)
    turns = np.diff(points.sides) / 2
    steady = np.flatnonzero((turns == 0) & (waits_s > 0) & (abs(steps_s) <= MOST_DRIFT * waits_s))
    spreads_s = []
    for at in np.flatnonzero(turns):
        place = int(np.searchsorted(steady, at))
        near = steady[max(place - 8, 0) : place + 8]
        drift = np.median(steps_s[near] / waits_s[near]) if len(near) else 0
        spreads_s.append((steps_s[at] - drift * waits_s[at]) * turns[at])
    apart_s = np.array([s for s in spreads_s if 2 * TOLERANCE_S < s < 2 * WIDEST_ROOM_S])
    if len(apart_s) < 2:
        return 0.0
    alike = np.abs(apart_s - apart_s[:: len(apart_s) // TRIALS + 1, None]) < 1.5 * TOLERANCE_S
    return float(np.median(apart_s[alike[alike.sum(axis=1).argmax()]])) / 2


def _pieces(points: MeasuredOffsets, beside: ClockPiece | None) -> list[ClockPiece]:
    """Fit the best-supported line, then recurse on each long run of offsets that it misses."""
    line = _ransac_line(points)
    if line is None or (beside and _is_another_seat(line, beside, points)):
        return []
    hits = np.flatnonzero(_on_line(points, line))
    pieces, start_s = [], line.start_s
    for before, after in pairwise([-1, *hits, len(points)]):
        inner = before >= 0 and after < len(points)
        if after - before > (LONGEST_MISS if inner else FEWEST_POINTS) and (
            others := _pieces(points[before + 1 : after], line)
        ):
            if before >= 0:
                pieces.append(replace(line, start_s=start_s, end_s=points.times_s[before]))
            pieces += others
            if after == len(points):
                return pieces
            start_s = points.times_s[after]
    return [*pieces, replace(line, start_s=start_s)]


def _ransac_line(points: MeasuredOffsets) -> ClockPiece | None:
    """Fit a line by RANSAC. The seed is fixed so that a session always opens the same."""
    if len(points) < FEWEST_POINTS:
        return None
    times_s, offsets_s = points.times_s, points.offsets_s
    rng = np.random.default_rng(0)
    one = rng.integers(len(points) - 1, size=TRIALS)
    other = one + np.ceil((len(points) - 1 - one) ** rng.random(TRIALS)).astype(int)
    drifts = (offsets_s[other] - offsets_s[one]) / np.maximum(times_s[other] - times_s[one], 0.1)
    drifts = np.clip(drifts, -MOST_DRIFT, MOST_DRIFT)
    misses_s = offsets_s - offsets_s[one, None] - drifts[:, None] * (times_s - times_s[one, None])
    best = np.maximum(1 - (misses_s / TOLERANCE_S) ** 2, 0).sum(axis=1).argmax()
    offset_s = offsets_s[one[best]] - drifts[best] * times_s[one[best]]
    return _refined(ClockPiece(0, 0, offset_s, drifts[best]), points)


def _refined(line: ClockPiece, points: MeasuredOffsets) -> ClockPiece | None:
    """Refit a line by least squares to the offsets near it. Return None if too few are."""
    for _ in range(4):
        near = points[_on_line(points, line)]
        if len(near) < FEWEST_POINTS or np.ptp(near.times_s) == 0:
            return None
        drift, offset_s = np.polyfit(near.times_s, near.offsets_s, 1)
        line = ClockPiece(*map(float, (near.times_s[0], near.times_s[-1], offset_s, drift)))
    return line if abs(line.drift) <= MOST_DRIFT else None


def _on_line(points: MeasuredOffsets, line: ClockPiece) -> NDArray[np.bool_]:
    return np.abs(points.residuals_s(line)) < TOLERANCE_S


def _is_another_seat(line: ClockPiece, beside: ClockPiece, points: MeasuredOffsets) -> bool:
    """Return whether a line differs from the one beside it only because someone moved.

    A small shift is the clock's only if it shows on both sides.
    """
    shift_s = max(abs(line.own_s(t) - beside.own_s(t)) for t in (line.start_s, line.end_s))
    sides = points.sides[_on_line(points, line)]
    both = min(np.sum(sides > 0), np.sum(sides < 0)) >= 2
    return shift_s < 1.5 * TOLERANCE_S or (shift_s < WIDEST_ROOM_S and not both)
