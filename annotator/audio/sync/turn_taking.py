"""Placing the tracks of a call, which never hear each other, by how they take turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotator.audio.sync.coarse_offset import FRAME_HZ, Levels
from annotator.model.spans import Flags

SHORTEST_S = 20
TURN_S = 5
"""Shifted by more than this, two tracks avoid each other only by chance."""
MOST_OVERLAP = 0.5
"""Of the overlap that unrelated tracks would have."""
LEAST_LEAD = 1.3
"""How much better than at any chance shift they must avoid each other at a start that is sought."""
LITTLE_TALK = 0.15
"""A track with a smaller share of talk fits into the other's pauses at many shifts."""
PADDING_S = 0.5
"""Tracks that start together differ this much in length through their codecs alone."""
CLEARLY_BETTER = 1.03
MUCH_BETTER = 1.4


class Start(NamedTuple):
    """When a track starts on the session's clock."""

    time_s: float
    exact: bool
    """Turn-taking alone gives a start only to within a second or two."""


def talking(levels: Levels) -> Flags:
    """The frames within 20 dB of loud speech, however rarely the person speaks."""
    noise = 10 * np.quantile(levels, 0.1) if len(levels) else 0
    sounds = levels[levels > noise]
    return levels > max(noise, np.quantile(sounds, 0.98) / 100 if len(sounds) else 0)


def find_start(ours: Flags, theirs: Flags, likely_s: Sequence[float]) -> Start | None:
    """Where their talk falls into our pauses, or None if it does so nowhere beyond chance.

    The result is one of `likely_s`, the earlier in that list the sooner, unless another start
    fits much better.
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

    start = Start(likely_s[0], exact=True)
    for start_s in likely_s[1:]:
        if abs(start_s) > PADDING_S and at(start_s) > CLEARLY_BETTER * at(start.time_s):
            start = Start(start_s, exact=True)
    if avoidance.max() > MUCH_BETTER * at(start.time_s):
        start = Start(float(shifts[avoidance.argmax()] / FRAME_HZ), exact=False)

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
    """The talk starting `shift` frames late, cut or padded to `length` frames."""
    return np.pad(talk[max(-shift, 0) :], (max(shift, 0), length))[:length]


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each shift of theirs at which the two meet, from the earliest to the latest."""
    count = len(ours) + len(theirs) - 1
    size = 1 << count.bit_length()
    return np.fft.irfft(np.fft.rfft(ours, size) * np.fft.rfft(theirs[::-1], size))[:count]
