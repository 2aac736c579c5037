"""Time: sets of it as arrays shaped (spans, 2) of start and end in seconds, and clock times.

Every function on sets returns sorted, disjoint spans, and all but `union` expect them.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]
type Span = tuple[float, float]
type Spans = NDArray[np.float64]


def as_spans(pairs: ArrayLike) -> Spans:
    return np.asarray(pairs, np.float64).reshape(-1, 2)


def union(*sets: ArrayLike, bridge_s: float = 0.0) -> Spans:
    """Return all the time in any of the sets, with gaps of up to `bridge_s` filled."""
    spans = np.concatenate([as_spans([]), *map(as_spans, sets)])
    spans = spans[spans[:, 1] > spans[:, 0]]
    if not len(spans):
        return spans
    spans = spans[np.argsort(spans[:, 0], kind="stable")]
    reach = np.maximum.accumulate(spans[:, 1])
    opens = np.r_[True, spans[1:, 0] > reach[:-1] + bridge_s]
    return np.c_[spans[opens, 0], reach[np.r_[opens[1:], True]]]


def intersect(a: Spans, b: Spans) -> Spans:
    """Return the time in both.

    a       [-----]   [---]
    b          [--------]
    result     [--]   [-]
    """
    first = np.searchsorted(b[:, 1], a[:, 0], "right")
    counts = np.maximum(np.searchsorted(b[:, 0], a[:, 1], "left") - first, 0)
    in_a = np.repeat(np.arange(len(a)), counts)
    in_b = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    both = np.c_[np.maximum(a[in_a, 0], b[in_b, 0]), np.minimum(a[in_a, 1], b[in_b, 1])]
    return both[both[:, 1] > both[:, 0]]


def subtract(a: Spans, b: Spans) -> Spans:
    """Return the time in `a` that is not in `b`."""
    return intersect(a, np.r_[-np.inf, b.ravel(), np.inf].reshape(-1, 2))


def total_s(spans: Spans) -> float:
    return float(np.sum(spans[:, 1] - spans[:, 0]))


def contains(spans: Spans, times_s: ArrayLike) -> NDArray[np.bool_]:
    """Tell whether each time lies in a span; a span holds its start and not its end."""
    return np.asarray(np.searchsorted(spans.ravel(), np.asarray(times_s), "right") % 2 == 1)


def covered_s(spans: Spans, windows: Spans) -> NDArray[np.float64]:
    """Return how much of each window the spans cover. Windows may overlap, in any order."""
    if not len(spans):
        return np.zeros(len(windows))
    lengths = spans[:, 1] - spans[:, 0]
    after = np.cumsum(lengths)
    so_far = np.interp(windows, spans.ravel(), np.c_[after - lengths, after].ravel())
    return so_far[:, 1] - so_far[:, 0]


def runs(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the first index and the one past the end of each run of True, shaped (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def clock(time_s: float, decimals: int = 0) -> str:
    """Write a time as 4:05.25, or as 1:04:05.25 from the first hour on."""
    whole, fraction = divmod(round(abs(time_s) * 10**decimals), 10**decimals)
    minutes, seconds = divmod(whole, 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return ("-" if time_s < 0 else "") + text + (f".{fraction:0{decimals}}" if decimals else "")
