"""Following the delay between two channels, which wireless links change without warning.

Over time, the lag between the channels draws a line for each of two speakers. A change of speaker
moves from one line to the other; a jump of the link moves both.

    lag      b b   bb |  a aa   a
           a    aa    |
                      | b    bb      <- after a jump
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.model.spans import Indices, runs

MAX_LAG = 384  # 24 ms
STEP_S = 0.5
JUMP_COST = 7.0  # in observations that fit
LINE_WIDTH = 4
SMALLEST_GAP = 7  # in samples, like the width
NEIGHBOURS = 40  # moments that each is compared with, to find the gap
LONG_EPOCH_S = 45.0


class Lags(NamedTuple):
    """How much later and louder the second channel is, at voiced moments."""

    times_s: NDArray[np.float64]
    samples: Indices
    contrasts_db: NDArray[np.float32]


class Delays(NamedTuple):
    """The link's delay in samples, from each start until the next."""

    starts_s: NDArray[np.float64] = np.zeros(1)
    samples: Indices = np.zeros(1, np.intp)

    def at(self, times_s: NDArray[np.float64]) -> Indices:
        """Return the delay at each of these times."""
        return self.samples[np.maximum(np.searchsorted(self.starts_s, times_s, "right") - 1, 0)]


def track_delay(lags: Lags) -> Delays:
    """Find the link's delay over time. It is 0 throughout if there is too little to go by."""
    if len(lags.samples) <= NEIGHBOURS:
        return Delays()
    gap, contrasts_db = _line_gap(lags)
    steps = (lags.times_s / STEP_S).astype(np.intp)
    observed, step_of = np.unique(steps, return_inverse=True)
    lower_line = _best_path(lags, step_of, gap, contrasts_db)[step_of]

    offsets = lags.samples - lower_line
    starts_s, delays = [], []
    edges = np.r_[0, np.flatnonzero(np.diff(lower_line)) + 1, len(steps)]
    for first, last in pairwise(edges):
        on_line = [np.abs(offsets[first:last] - line) < LINE_WIDTH for line in (0, gap)]
        fitting = first + np.flatnonzero(on_line[0] | on_line[1])
        # A short visit to one line is more likely a third person than two jumps.
        both_speak = all(len(runs(hits)) >= 2 and hits.sum() >= 4 for hits in on_line)
        if len(fitting) and (both_speak or np.ptp(lags.times_s[fitting]) > LONG_EPOCH_S):
            starts_s.append(observed[step_of[first]] * STEP_S)
            delays.append(lower_line[first] + gap // 2)
    if not delays:
        return Delays()
    return Delays(np.array(starts_s), np.clip(delays, -MAX_LAG, MAX_LAG))


def _line_gap(lags: Lags) -> tuple[int, tuple[float, float]]:
    """Return the gap between the two lines, and the level contrast on the lower and the upper."""
    repeats = np.abs(np.diff(lags.samples)) <= 1
    steady = np.flatnonzero(np.r_[repeats, False] | np.r_[False, repeats])
    shifts = np.arange(1, NEIGHBOURS + 1)
    earlier, shift = np.nonzero(np.arange(len(steady))[:, None] + shifts < len(steady))
    pairs = steady[np.c_[earlier, earlier + shifts[shift]]]
    pairs = np.take_along_axis(pairs, np.argsort(lags.samples[pairs], axis=1), axis=1)
    gaps = np.diff(lags.samples[pairs], axis=1)[:, 0]
    counts = np.convolve(np.bincount(gaps, minlength=2 * MAX_LAG), [1, 2, 3, 2, 1], "same")
    gap = SMALLEST_GAP + int(counts[SMALLEST_GAP:].argmax())
    across = pairs[np.abs(gaps - gap) <= 2]
    if len(across) < NEIGHBOURS:
        return 0, (0.0, 0.0)
    lower_db, upper_db = np.median(lags.contrasts_db[across], axis=0)
    return gap, (float(lower_db), float(upper_db))


def _best_path(
    lags: Lags, step_of: Indices, gap: int, contrasts_db: tuple[float, float]
) -> Indices:
    """Find the lower line's lag at each step, by the Viterbi algorithm."""
    # The level says which line a lone speaker is on, where the lag cannot.
    nearer_upper = np.abs(lags.contrasts_db - contrasts_db[0]) - np.abs(
        lags.contrasts_db - contrasts_db[1]
    )
    upper = 0.15 * np.tanh(nearer_upper / 3)
    width = np.arange(1 - LINE_WIDTH, LINE_WIDTH)
    shape = 1 - (width / LINE_WIDTH) ** 2
    origin = MAX_LAG + gap + LINE_WIDTH
    score = np.zeros(origin + MAX_LAG + LINE_WIDTH + 1)
    stayed = np.empty((step_of[-1] + 1, (len(score) + 7) // 8), np.uint8)
    leaders = np.empty(len(stayed), np.intp)
    previous = -1
    for step, lag, favour in zip(step_of, lags.samples + origin, upper, strict=True):
        if step != previous:
            previous, leaders[step] = step, score.argmax()
            by_jump = score[leaders[step]] - JUMP_COST
            stayed[step] = np.packbits(score >= by_jump)
            np.maximum(score, by_jump, out=score)
        score[lag + 1 - LINE_WIDTH : lag + LINE_WIDTH] += (1 - favour) * shape
        if gap:
            score[lag - gap + 1 - LINE_WIDTH : lag - gap + LINE_WIDTH] += (1 + favour) * shape
    path = np.empty(len(stayed), np.intp)
    state = int(score.argmax())
    for step in reversed(range(len(path))):
        path[step] = state
        if not stayed[step, state // 8] >> (7 - state % 8) & 1:
            state = int(leaders[step])
    return path - origin
