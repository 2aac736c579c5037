"""Finding when the turns of a transcript without times were spoken, from their order and lengths.

As Gale and Church (1993) align the sentences of a translation, dynamic programming gives each turn
a run of speech whose duration fits its number of letters. Other speakers' speech within that run
costs its duration, unless it is what transcripts leave out: brief, overlapped or excluded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.spans import Flags, Indices, Spans

BRIEF_S = 1.0
SKIPPING = 2.0
SKIPPING_LIGHTLY = 0.3
"""The costs of a second of speech that is in no turn."""
WITHOUT_SPEECH = 1.5
WITHIN_SEGMENT = 0.5
"""The costs of a turn that has no run of its own, and of one that starts within a segment."""
LOOK_BACK_S = 40.0
BEAM = 100
"""A path this many pieces of speech away from the best is given up, so time grows as the length."""


@dataclass(frozen=True)
class Speech:
    """The lanes' segments in order, each cut wherever another speaker starts."""

    spans: Spans
    lane: Indices
    starts_segment: Flags
    overlapped: Flags
    excluded: Flags

    @classmethod
    def of(cls, annotation: Annotation, lanes: Sequence[int]) -> Speech:
        rows = []
        for lane in lanes:
            others = [annotation.tiers[other].spans for other in lanes if other != lane]
            starts_s = np.sort(np.concatenate([spans.as_spans([]), *others])[:, 0])
            own = annotation.tiers[lane].spans
            for start_s, end_s in own.tolist():
                first, stop = np.searchsorted(starts_s, [start_s + 0.3, end_s - 0.3])
                edges_s = [start_s, *(starts_s[first:stop] + 1e-3), end_s]
                rows += [(a, b, lane, a == start_s) for a, b in pairwise(edges_s) if a < b]
        table = np.array(sorted(rows), float).reshape(-1, 4)
        time, owner = table[:, :2], table[:, 2].astype(np.intp)
        half_s, overlapped = np.diff(time)[:, 0] / 2, np.zeros(len(time), bool)
        for lane in lanes:
            rest = spans.union(time[owner != lane])
            overlapped |= (owner == lane) & (spans.covered_s(rest, time) > half_s)
        excluded = spans.covered_s(annotation.time_of(Kind.EXCLUDED), time) > half_s
        return cls(time, owner, table[:, 3] > 0, overlapped, excluded)

    @property
    def durations_s(self) -> np.ndarray:
        return np.diff(self.spans)[:, 0]


def match(speech: Speech, lanes: Indices, letters: np.ndarray) -> tuple[float, list[Spans]]:
    """Return the cost of the best match, and the time of each turn, which may be none."""
    durations_s, count = speech.durations_s, len(speech.spans)
    light = speech.overlapped | speech.excluded | (durations_s <= BRIEF_S)
    skipping = np.where(speech.excluded, 0.1, np.where(light, SKIPPING_LIGHTLY, SKIPPING))
    own_s, skipped, aside_s, pace = {}, {}, {}, {}
    overall = durations_s.sum() / letters.sum()
    for lane in set(lanes.tolist()):
        own = speech.lane == lane
        own_s[lane] = np.r_[0, np.cumsum(durations_s * own)]
        skipped[lane] = np.r_[0, np.cumsum(durations_s * skipping * ~own)]
        aside_s[lane] = _latest_aside_s(speech, own)
        found = own_s[lane][-1] / letters[lanes == lane].sum()
        pace[lane] = float(np.clip(found, overall / 1.3, overall * 1.3))
    entering = np.r_[WITHIN_SEGMENT * ~speech.starts_segment, 0]

    first, costs, steps = 0, np.zeros(1), []
    for lane, size in zip(lanes.tolist(), letters.tolist(), strict=True):
        expected_s, starts = size * pace[lane], np.arange(first, first + len(costs))
        reach = np.searchsorted(own_s[lane], own_s[lane][starts[-1]] + 2 * expected_s + 5) + 3
        ends = np.arange(first, min(reach, count) + 1)
        heard_s = own_s[lane][ends] - own_s[lane][starts, None]
        unheard = WITHOUT_SPEECH + np.minimum(
            _misfit(aside_s[lane][starts], expected_s), _misfit(0.0, expected_s)
        )
        total = np.where(
            heard_s > 0, _misfit(heard_s, expected_s) + entering[starts, None], unheard[:, None]
        )
        total += costs[:, None] + skipped[lane][ends] - skipped[lane][starts, None]
        total[ends < starts[:, None]] = np.inf
        costs = total.min(axis=0)
        low = max(int(costs.argmin()) - BEAM, 0)
        steps.append((first, first + total.argmin(axis=0)))
        first, costs = first + low, costs[low : low + 2 * BEAM]

    left_over = np.r_[np.cumsum((durations_s * skipping)[::-1])[::-1], 0]
    costs = costs + left_over[first : first + len(costs)]
    edges = [first + int(costs.argmin())]
    for offset, came_from in reversed(steps):
        edges.append(int(came_from[edges[-1] - offset]))
    return float(costs.min()), _times(speech, lanes, edges[::-1])


def _misfit(heard_s: np.ndarray | float, expected_s: float) -> np.ndarray | float:
    """Return the cost of a duration. Its spread grows with the turn, and its tails are heavy."""
    variance = 0.15 + 0.12 * expected_s + 0.01 * expected_s**2
    return 4 * np.log1p(np.square(heard_s - expected_s) / variance / 8)


def _latest_aside_s(speech: Speech, own: Flags) -> np.ndarray:
    """Return, before each piece of speech, the length of the lane's latest if that overlapped.

    A transcript may give such a remark after the turn that it fell into.
    """
    latest = np.maximum.accumulate(np.where(own, np.arange(len(own)), 0))
    recent = speech.spans[:, 0] - speech.spans[latest, 0] < LOOK_BACK_S
    return np.r_[0, (speech.durations_s * speech.overlapped * own)[latest] * recent]


def _times(speech: Speech, lanes: Indices, edges: list[int]) -> list[Spans]:
    """Return each turn's speech: that of its run, or else what its speaker said just before."""
    owner = np.full(len(speech.lane), -1)
    for turn, (first, stop) in enumerate(pairwise(edges)):
        owner[first:stop][speech.lane[first:stop] == lanes[turn]] = turn
    placed = set(owner.tolist())
    for lane in set(lanes.tolist()):
        own = np.flatnonzero(speech.lane == lane)
        for turn in np.flatnonzero(lanes == lane).tolist():
            before = own[: np.searchsorted(own, edges[turn])][-1:]
            if turn not in placed and len(before) and owner[before[0]] < 0:
                owner[before[0]] = turn
        for earlier, later in pairwise(own.tolist()):  # the rest of a segment that was cut
            if owner[later] < 0 and not speech.starts_segment[later]:
                owner[later] = owner[earlier]
    order = np.argsort(owner, kind="stable")
    bounds = np.searchsorted(owner[order], np.arange(len(lanes) + 1))
    starts_s = np.r_[speech.spans[:, 0], speech.spans[-1, 1]]
    return [
        speech.spans[order[a:b]] if a < b else spans.as_spans([starts_s[edge]] * 2)
        for (a, b), edge in zip(pairwise(bounds), edges, strict=False)
    ]
