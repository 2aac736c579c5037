"""Placing a second recorder on the first one's clock.

The loudness envelopes give the offset to about 20 ms. GCC-PHAT then measures it exactly at probes
all over the session, and `fit_clock` fits straight pieces to those measurements.
"""

from bisect import bisect
from dataclasses import replace
from itertools import pairwise

import numpy as np

from annotator.audio.source import Source
from annotator.audio.sync.clock_fit import TOLERANCE_S, WIDEST_ROOM_S, MeasuredOffsets, fit_clock
from annotator.audio.sync.coarse_offset import (
    FRAME_HZ,
    MOST_DRIFT,
    PHRASE_S,
    CoarseMatch,
    Levels,
    coarse_offsets,
)
from annotator.audio.track import Track
from annotator.model.clock import ClockPiece
from annotator.progress import Progress, part

CELL_S = 12
"""Each cell of the session gives two probes, one for the speaker at either recorder."""
FEWEST_CELLS = 24
CLOCK_PROBES = 12
HANDOVER_PROBES = 48
LEAST_SUPPORT = 0.25
"""The share of the probes that must lie on the fitted clock, for the files to belong together."""

FEWEST_PHRASES = 4
LEAST_AGREEMENT = 0.9

RATE_HZ = 8000
PROBE_S = 1.0
REACH_S = 0.1
LEAST_PROMINENCE = 7.0
"""A peak counts when it is this many times the spread of the correlation around it."""

SIZE = 1 << 14
FREQUENCIES_HZ = np.fft.rfftfreq(SIZE, 1 / RATE_HZ)
BAND = (FREQUENCIES_HZ > 200) & (FREQUENCIES_HZ < 3600)


def shared_clock_score(ours: Source, theirs: Source) -> float:
    """Return the share of small delays that recur at both ends of two equally long files.

    It is near 1 for the tracks of one recorder, which do not drift apart.
    """
    if not equally_long(ours, theirs):
        return 0

    def offsets_s(low: float, high: float) -> np.ndarray:
        starts_s = np.linspace(low, high, CLOCK_PROBES) * max(ours.duration_s - PROBE_S, 0)
        found = (_gcc_phat(ours, theirs, start_s, 0) for start_s in starts_s)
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
    """Return their sound placed on our clock, or None if the two never hear the same thing."""
    matches = coarse_offsets(*levels, part(progress, 0, 0.3))
    if not matches:
        return None
    probes = _choose_probes(*levels, matches)
    found = []
    for number, (start_s, about_s, side) in enumerate(probes):
        progress(0.3 + 0.7 * number / len(probes), "Aligning the recorders")
        if (offset_s := _gcc_phat(ours, theirs, start_s, about_s)) is not None:
            found.append((start_s + PROBE_S / 2, offset_s, side))
    points = MeasuredOffsets(*np.array(sorted(found)).reshape(-1, 3).T)
    pieces = fit_clock(points)
    support = sum(np.sum(np.abs(points.residuals_s(s)) < WIDEST_ROOM_S) for s in pieces)
    if not pieces or support < LEAST_SUPPORT * len(probes):
        return None
    shifts_s = [s.own_s(t) - t for s in pieces for t in (s.start_s, s.end_s)]
    steady = np.abs(shifts_s).max() < WIDEST_ROOM_S / 2 and np.ptp(shifts_s) < 3 * TOLERANCE_S
    if steady and equally_long(ours, theirs):
        return Track(theirs)  # one recorder's tracks after all
    return Track(theirs, _extended(pieces, ours, theirs))


def align_distant(
    ours: Source, theirs: Source, levels: tuple[Levels, Levels], progress: Progress
) -> Track | None:
    """Place a microphone that hears mostly echoes, to about 10 ms, which is enough for a picture.

    No single probe shows the direct sound, so the probes of each matched phrase are summed. Nearly
    all phrases must then lie on one line.
    """
    matches = coarse_offsets(*levels, part(progress, 0, 0.3))
    if len(matches) < FEWEST_PHRASES:
        return None
    found_s = []
    for number, match in enumerate(matches):
        progress(0.3 + 0.7 * number / len(matches), "Aligning the recorders")
        starts_s = match.time_s + np.arange(-PHRASE_S / 2, PHRASE_S / 2, PROBE_S)
        power = np.sum([_correlation(ours, theirs, s, match.offset_s) ** 2 for s in starts_s], 0)
        found_s.append(match.offset_s + power.argmax() / RATE_HZ - REACH_S)
    times_s, offsets_s = np.array([match.time_s for match in matches]), np.array(found_s)
    one, other = np.triu_indices(len(matches), 1)  # Theil and Sen's median of the slopes
    slopes = (offsets_s[other] - offsets_s[one]) / np.maximum(times_s[other] - times_s[one], 1)
    drift = float(np.clip(np.median(slopes), -MOST_DRIFT, MOST_DRIFT))
    offset_s = float(np.median(offsets_s - drift * times_s))
    on_line = np.abs(offsets_s - offset_s - drift * times_s) < 2 * WIDEST_ROOM_S
    if on_line.sum() < max(FEWEST_PHRASES, LEAST_AGREEMENT * len(matches)):
        return None
    return Track(theirs, _extended([ClockPiece(0, 0, offset_s, drift)], ours, theirs))


def _gcc_phat(ours: Source, theirs: Source, start_s: float, about_s: float) -> float | None:
    """Return how far ahead their clock is at `start_s`, or None if they share no sound there.

    This is generalised cross-correlation with the phase transform (GCC-PHAT), searched within
    `REACH_S` of `about_s`. The result includes the sound's travel time between the microphones.
    """
    about_s = round(about_s * RATE_HZ) / RATE_HZ
    correlation, reach = _correlation(ours, theirs, start_s, about_s), round(REACH_S * RATE_HZ)
    peak = int(correlation[1:-1].argmax()) + 1
    before, top, after = correlation[peak - 1 : peak + 2]
    if top <= max(LEAST_PROMINENCE * np.median(correlation), before, after):
        return None
    fraction = (after - before) / (2 * (2 * top - before - after))
    return about_s + float(peak + fraction - reach) / RATE_HZ


def _correlation(ours: Source, theirs: Source, start_s: float, about_s: float) -> np.ndarray:
    """Return the envelope of a probe's correlation, within `REACH_S` of `about_s`.

    The envelope peaks at the delay whatever the polarity and phase.
    """
    start_s, reach = round(start_s * RATE_HZ) / RATE_HZ, round(REACH_S * RATE_HZ)
    cross = _whitened(theirs, start_s + about_s) * _whitened(ours, start_s).conj()
    return np.abs(np.roll(np.fft.ifft(cross, SIZE), reach)[: 2 * reach + 1])


def _whitened(source: Source, start_s: float) -> np.ndarray:
    """Return the phase transform of a probe: its loudest channel's spectrum at unit magnitude."""
    samples = np.diff(source.read_seconds(start_s, PROBE_S, RATE_HZ))
    channel = samples[samples.std(axis=1).argmax()]
    edge = np.minimum(np.arange(len(channel)), np.arange(len(channel))[::-1])
    spectrum = np.fft.rfft(channel * np.minimum(edge / 400, 1).astype(np.float32), SIZE)
    return BAND * spectrum / (np.abs(spectrum) + 1e-20)


def _choose_probes(
    ours: Levels, theirs: Levels, matches: list[CoarseMatch]
) -> list[tuple[float, float, int]]:
    """Choose in each cell the loud moments that most favour either recorder.

    Each probe is (start, coarse offset, side), with the side as in `MeasuredOffsets`.
    """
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


def _likely_offsets_s(matches: list[CoarseMatch], time_s: float) -> list[float]:
    """Return the offset at a time, or the two on either side if the clock jumps near it."""
    at = bisect(matches, time_s, key=lambda match: match.time_s)
    before, after = matches[max(at - 1, 0)], matches[min(at, len(matches) - 1)]
    if before.agrees_with(after) or abs(after.offset_s - before.offset_s) < REACH_S / 2:
        ends_s = (before.time_s, after.time_s)
        return [float(np.interp(time_s, ends_s, (before.offset_s, after.offset_s)))]
    return [before.offset_s, after.offset_s]


def _extended(pieces: list[ClockPiece], ours: Source, theirs: Source) -> tuple[ClockPiece, ...]:
    """Extend the pieces until they meet, and to both ends of the recorder's sound."""
    starts_s, ends_s = [pieces[0].session_s(0)], []
    for before, after in pairwise(pieces):
        end_s, start_s = _handover_s(before, after, ours, theirs)
        ends_s.append(max(end_s, starts_s[-1]))
        starts_s.append(max(start_s, ends_s[-1]))
    ends_s.append(pieces[-1].session_s(theirs.duration_s))
    spans = zip(pieces, starts_s, ends_s, strict=True)
    return tuple(replace(s, start_s=float(a), end_s=float(b)) for s, a, b in spans)


def _handover_s(
    before: ClockPiece, after: ClockPiece, ours: Source, theirs: Source
) -> tuple[float, float]:
    """Return where one piece ends and the next starts. They differ if their recorder paused."""
    low_s, high_s = before.end_s, after.start_s
    lost_s = before.own_s((low_s + high_s) / 2) - after.own_s((low_s + high_s) / 2)
    if abs(lost_s) < WIDEST_ROOM_S:
        bend = before.drift - after.drift
        crossing_s = (after.offset_s - before.offset_s) / bend if bend else np.inf
        low_reach_s, high_reach_s = (before.start_s + low_s) / 2, (high_s + after.end_s) / 2
        at_s = crossing_s if low_reach_s < crossing_s < high_reach_s else (low_s + high_s) / 2
        return at_s, at_s

    def fits(piece: ClockPiece, time_s: float) -> bool:
        about_s = piece.own_s(time_s) - time_s
        found_s = _gcc_phat(ours, theirs, time_s - PROBE_S / 2, about_s)
        return found_s is not None and abs(found_s - about_s) < WIDEST_ROOM_S / 2

    pause_s = max(lost_s, 0)
    ends_s = np.linspace(low_s, max(high_s - pause_s, low_s), HANDOVER_PROBES)
    votes = np.cumsum([int(fits(before, t)) - int(fits(after, t + pause_s)) for t in ends_s])
    end_s = float(np.median(ends_s[votes == votes.max()]))
    return end_s, end_s + pause_s
