"""Placing one file on another's clock from their loudness envelopes alone.

Recorders in one room rise and fall together, so `coarse_offsets` correlates their onsets, which is
right to about 20 ms. The tracks of a call never hear each other, so `find_call_start` looks for the
shift at which they take turns best, which is right to a second or two.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.audio.source import Source
from annotator.model.spans import Flags
from annotator.progress import Progress

FRAME_HZ = 50
BLOCK_S = 20
PHRASE_S = 20
MOST_PHRASES = 96
LEAST_CORRELATION = 0.25
MOST_DRIFT = 1e-3

type Levels = NDArray[np.float32]
"""The power of each frame of 1 / FRAME_HZ seconds."""

SHORTEST_S = 20
TURN_S = 5
"""Shifted by more than this, two tracks avoid each other only by chance."""
MOST_OVERLAP = 0.5
"""A call's tracks overlap less than this fraction of what unrelated tracks would."""
LEAST_LEAD = 1.3
"""At an estimated start, tracks must avoid each other this many times better than by chance."""
LITTLE_TALK = 0.15
"""A track with a smaller share of talk fits into the other's pauses at many shifts."""
PADDING_S = 0.5
"""Tracks that start together differ this much in length through their codecs alone."""
CLEARLY_BETTER = 1.03
MUCH_BETTER = 1.4


@dataclass(frozen=True)
class CoarseMatch:
    """At `time_s` of the session, the other recorder's clock is about `offset_s` ahead."""

    time_s: float
    offset_s: float

    def agrees_with(self, other: CoarseMatch) -> bool:
        """Return whether drift alone could explain the difference between two offsets."""
        slack_s = 2 / FRAME_HZ + MOST_DRIFT * abs(self.time_s - other.time_s)
        return abs(self.offset_s - other.offset_s) <= slack_s


def measure_levels(source: Source, progress: Progress) -> Levels:
    """Return a source's loudness envelope, summed over its channels.

    Samples 1/4 ms apart are differenced first, which favours speech over hum and rumble.
    """
    step = max(source.rate_hz // 4000, 1)
    blocks = []
    for start_s in np.arange(0, source.duration_s, BLOCK_S):
        progress(start_s / source.duration_s, "Aligning the recorders")
        samples = source.read_seconds(start_s, BLOCK_S, source.rate_hz)[:, ::step]
        power = np.square(np.diff(samples, append=samples[:, -1:])).sum(axis=0)
        edges = np.arange(BLOCK_S * FRAME_HZ) * len(power) // (BLOCK_S * FRAME_HZ)
        blocks.append(np.add.reduceat(power, edges))
    return np.concatenate(blocks)[: int(source.duration_s * FRAME_HZ)]


def coarse_offsets(ours: Levels, theirs: Levels, progress: Progress) -> list[CoarseMatch]:
    """Locate phrases of the shorter envelope in the longer, by normalised cross-correlation.

    A match is kept only if a neighbouring one agrees with it.
    """
    if len(ours) < len(theirs):
        mirrored = coarse_offsets(theirs, ours, progress)
        return [CoarseMatch(match.time_s + match.offset_s, -match.offset_s) for match in mirrored]
    length = min(PHRASE_S * FRAME_HZ, len(theirs) // 3)
    if length < FRAME_HZ:
        return []
    whole, phrases = _onsets(ours), _onsets(theirs)
    size = 1 << (len(whole) - 1).bit_length()
    spectrum = np.fft.rfft(whole, size)
    energy = np.cumsum(np.square(np.pad(whole, (1, 0)), dtype=np.float64))
    norms = np.sqrt(energy[length:] - energy[:-length])
    norms = np.maximum(norms, 0.3 * norms.max() + 1e-9)
    count = min(MOST_PHRASES, 2 * len(phrases) // length - 1)
    matches = []
    for start in np.linspace(0, len(phrases) - length, count).astype(int):
        progress(start / len(phrases), "Aligning the recorders")
        phrase = phrases[start : start + length]
        fit = np.fft.irfft(spectrum * np.fft.rfft(phrase, size).conj())[: len(norms)] / norms
        best = int(fit.argmax())
        if fit[best] > LEAST_CORRELATION * np.linalg.norm(phrase):
            matches.append(CoarseMatch((best + length / 2) / FRAME_HZ, (start - best) / FRAME_HZ))
    return sorted(
        (
            match
            for at, match in enumerate(matches)
            if sum(map(match.agrees_with, matches[max(at - 2, 0) : at + 3])) > 1
        ),
        key=lambda match: match.time_s,
    )


def _onsets(levels: Levels) -> NDArray[np.float32]:
    """Return how sharply the level rises at each frame. Rises survive reverberation."""
    floor = np.quantile(levels[levels > 0], 0.1) if levels.any() else 1
    logs = np.log(levels + floor)
    rises = np.clip(logs - np.concatenate([logs[:2], logs[:-2]]), 0, 2)
    return (rises - np.convolve(rises, np.full(25, 1 / 25), "same")).astype(np.float32)


class CallStart(NamedTuple):
    """When a track starts on the session's clock."""

    time_s: float
    exact: bool
    """False if it was estimated from turn-taking alone, to within a second or two."""


def talking(levels: Levels) -> Flags:
    """Flag the frames within 20 dB of loud speech, however rarely the person speaks."""
    noise = 10 * np.quantile(levels, 0.1) if len(levels) else 0
    sounds = levels[levels > noise]
    return levels > max(noise, np.quantile(sounds, 0.98) / 100 if len(sounds) else 0)


def find_call_start(ours: Flags, theirs: Flags, likely_s: Sequence[float]) -> CallStart | None:
    """Return the start at which their talk falls into our pauses, or None if none beats chance.

    The result is one of `likely_s`, with earlier entries preferred, unless another start fits much
    better.
    """
    if min(len(ours), len(theirs)) < SHORTEST_S * FRAME_HZ or not (ours.any() and theirs.any()):
        return None
    shifts = np.arange(1 - len(theirs), len(ours))
    # The quieter track is not centred, since its long silences say nothing about the start.
    quieter = bool(theirs.sum() < ours.sum())
    one, other = ours - ours.mean() * quieter, theirs - theirs.mean() * (not quieter)
    spread = _correlation(one**2, other**2)
    avoidance = -_correlation(one, other) / np.sqrt(np.maximum(spread, spread.max() / 2) + 1e-9)

    def at(start_s: float) -> float:
        return float(np.interp(start_s * FRAME_HZ, shifts, avoidance, 0, 0))

    start = CallStart(likely_s[0], exact=True)
    for start_s in likely_s[1:]:
        if abs(start_s) > PADDING_S and at(start_s) > CLEARLY_BETTER * at(start.time_s):
            start = CallStart(start_s, exact=True)
    if avoidance.max() > MUCH_BETTER * at(start.time_s):
        start = CallStart(float(shifts[avoidance.argmax()] / FRAME_HZ), exact=False)

    shift = round(start.time_s * FRAME_HZ)
    chance = avoidance[np.abs(shifts - shift) > TURN_S * FRAME_HZ].max()
    both = slice(max(shift, 0), min(shift + len(theirs), len(ours)))
    first, second = ours[both], shifted(theirs, shift, len(ours))[both]
    if len(first) < SHORTEST_S * FRAME_HZ:
        return None
    if np.mean(first & second) >= MOST_OVERLAP * first.mean() * second.mean():
        return None
    if not start.exact:
        return start if at(start.time_s) > LEAST_LEAD * chance else None
    little = min(ours.sum(), theirs.sum()) < LITTLE_TALK * max(len(ours), len(theirs))
    return start if little or at(start.time_s) > chance else None


def shifted(talk: Flags, shift: int, length: int) -> Flags:
    """Delay the talk by `shift` frames, and cut or pad it to `length` frames."""
    return np.pad(talk[max(-shift, 0) :], (max(shift, 0), length))[:length]


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Return the cross-correlation at every shift of theirs, from the earliest to the latest."""
    count = len(ours) + len(theirs) - 1
    size = 1 << count.bit_length()
    return np.fft.irfft(np.fft.rfft(ours, size) * np.fft.rfft(theirs[::-1], size))[:count]
