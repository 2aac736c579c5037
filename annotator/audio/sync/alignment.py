"""Placing a second recorder on the first one's clock."""

from bisect import bisect
from dataclasses import replace
from itertools import pairwise

import numpy as np

from annotator.audio.source import Source
from annotator.audio.sync.clock_fit import TOLERANCE_S, WIDEST_ROOM_S, Offsets, fit_clock
from annotator.audio.sync.coarse_offset import FRAME_HZ, Levels, Match, match_rhythm
from annotator.audio.sync.gcc_phat import PROBE_S, REACH_S, measure_offset
from annotator.audio.track import Stretch, Track
from annotator.progress import Progress, part

CELL_S = 12
"""Each cell of the session gives two probes, one for the speaker at either recorder."""
FEWEST_CELLS = 24
CLOCK_PROBES = 12
HANDOVER_PROBES = 48
LEAST_SUPPORT = 0.25
"""The share of the probes that must lie on the fitted clock, for the files to belong together."""


def steadiness(ours: Source, theirs: Source) -> float:
    """The share of small delays that recur at both ends: near 1 for one recorder's tracks."""
    if not equally_long(ours, theirs):
        return 0

    def offsets_s(low: float, high: float) -> np.ndarray:
        starts_s = np.linspace(low, high, CLOCK_PROBES) * max(ours.duration_s - PROBE_S, 0)
        found = (measure_offset(ours, theirs, start_s, 0) for start_s in starts_s)
        return np.array([s for s in found if s is not None and abs(s) < WIDEST_ROOM_S])

    early_s, late_s = offsets_s(0, 0.3), offsets_s(0.7, 1)
    alike = np.abs(early_s[:, None] - late_s) < TOLERANCE_S
    if alike.sum() < 3:
        return 0
    return float(min(alike.any(axis=0).mean(), alike.any(axis=1).mean()))


def equally_long(ours: Source, theirs: Source) -> bool:
    return (ours.rate_hz, ours.frames) == (theirs.rate_hz, theirs.frames)


def align(
    ours: Source, theirs: Source, levels: tuple[Levels, Levels], progress: Progress
) -> Track | None:
    """Their sound on our clock, or None if the two never hear the same thing."""
    matches = match_rhythm(*levels, part(progress, 0, 0.3))
    if not matches:
        return None
    probes = _choose_probes(*levels, matches)
    found = []
    for number, (start_s, about_s, side) in enumerate(probes):
        progress(0.3 + 0.7 * number / len(probes), "Aligning the recorders")
        if (offset_s := measure_offset(ours, theirs, start_s, about_s)) is not None:
            found.append((start_s + PROBE_S / 2, offset_s, side))
    points = Offsets(*np.array(sorted(found)).reshape(-1, 3).T)
    stretches = fit_clock(points)
    support = sum(np.sum(np.abs(points.residuals_s(s)) < WIDEST_ROOM_S) for s in stretches)
    if not stretches or support < LEAST_SUPPORT * len(probes):
        return None
    shifts_s = [s.own_s(t) - t for s in stretches for t in (s.start_s, s.end_s)]
    steady = np.abs(shifts_s).max() < WIDEST_ROOM_S / 2 and np.ptp(shifts_s) < 3 * TOLERANCE_S
    if steady and equally_long(ours, theirs):
        return Track(theirs)  # one recorder's tracks after all
    return Track(theirs, _extended(stretches, ours, theirs))


def _choose_probes(
    ours: Levels, theirs: Levels, matches: list[Match]
) -> list[tuple[float, float, int]]:
    """In each cell, the loud moments that most favour either recorder: (start, offset, side)."""
    length = round(PROBE_S * FRAME_HZ)
    ours, theirs = (
        np.log(np.convolve(x, np.ones(length), "valid") + 1e-20) for x in (ours, theirs)
    )
    our_floor, their_floor = (np.quantile(x[x > -40], 0.05) for x in (ours, theirs))
    cell = int(np.clip(min(len(ours), len(theirs)) // FEWEST_CELLS, length, CELL_S * FRAME_HZ))
    probes = []
    for first in range(0, len(ours), cell):
        for about_s in _likely_offsets_s(matches, (first + cell / 2) / FRAME_HZ):
            shift = round(about_s * FRAME_HZ)
            at = np.arange(max(first, -shift), min(first + cell, len(ours), len(theirs) - shift))
            height = np.minimum(ours[at] - our_floor, theirs[at + shift] - their_floor)
            if len(at) and height.max() > 0.5:
                at = at[height > height.max() / 3]
                lead = ours[at] - theirs[at + shift]
                for best in {int(lead.argmax()), int(lead.argmin())}:
                    probes.append((at[best] / FRAME_HZ, about_s, lead[best]))
    if not probes:
        return []
    middle = np.quantile([lead for _, _, lead in probes], [0.05, 0.95]).mean()
    return [(start_s, about_s, 1 if lead > middle else -1) for start_s, about_s, lead in probes]


def _likely_offsets_s(matches: list[Match], time_s: float) -> list[float]:
    """One offset between matches that agree, and both where the clock jumps between them."""
    at = bisect(matches, time_s, key=lambda match: match.time_s)
    before, after = matches[max(at - 1, 0)], matches[min(at, len(matches) - 1)]
    if before.agrees_with(after) or abs(after.offset_s - before.offset_s) < REACH_S / 2:
        ends_s = (before.time_s, after.time_s)
        return [float(np.interp(time_s, ends_s, (before.offset_s, after.offset_s)))]
    return [before.offset_s, after.offset_s]


def _extended(stretches: list[Stretch], ours: Source, theirs: Source) -> tuple[Stretch, ...]:
    """The pieces extended until they meet, and to both ends of the recorder's sound."""
    starts_s, ends_s = [stretches[0].session_s(0)], []
    for before, after in pairwise(stretches):
        end_s, start_s = _handover_s(before, after, ours, theirs)
        ends_s.append(max(end_s, starts_s[-1]))
        starts_s.append(max(start_s, ends_s[-1]))
    ends_s.append(stretches[-1].session_s(theirs.duration_s))
    spans = zip(stretches, starts_s, ends_s, strict=True)
    return tuple(replace(s, start_s=float(a), end_s=float(b)) for s, a, b in spans)


def _handover_s(
    before: Stretch, after: Stretch, ours: Source, theirs: Source
) -> tuple[float, float]:
    """Where one piece ends and the next starts: apart only if their recorder paused."""
    low_s, high_s = before.end_s, after.start_s
    lost_s = before.own_s((low_s + high_s) / 2) - after.own_s((low_s + high_s) / 2)
    if abs(lost_s) < WIDEST_ROOM_S:
        bend = before.drift - after.drift
        crossing_s = (after.offset_s - before.offset_s) / bend if bend else np.inf
        low_reach_s, high_reach_s = (before.start_s + low_s) / 2, (high_s + after.end_s) / 2
        at_s = crossing_s if low_reach_s < crossing_s < high_reach_s else (low_s + high_s) / 2
        return at_s, at_s

    def file_matches(stretch: Stretch, time_s: float) -> bool:
        about_s = stretch.own_s(time_s) - time_s
        found_s = measure_offset(ours, theirs, time_s - PROBE_S / 2, about_s)
        return found_s is not None and abs(found_s - about_s) < WIDEST_ROOM_S / 2

    pause_s = max(lost_s, 0)
    ends_s = np.linspace(low_s, max(high_s - pause_s, low_s), HANDOVER_PROBES)
    votes = np.cumsum(
        [int(file_matches(before, t)) - int(file_matches(after, t + pause_s)) for t in ends_s]
    )
    end_s = float(np.median(ends_s[votes == votes.max()]))
    return end_s, end_s + pause_s
