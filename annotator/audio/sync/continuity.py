"""Deciding whether one file is the next part of another.

Three signs cannot be chance: a time code that runs on, names that number the parts of one take, and
a waveform that continues across the joint.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.source import Source

TIMECODE_SLACK_S = 0.05
ORDER = 512
"""The samples on each side of the joint that the linear predictor spans."""
FITTED = 8 * ORDER
RIVALS = 8 * ORDER
NEAREST_RIVAL = 2 * ORDER
"""Nearer to the end than this, a held vowel fits almost as well as the end itself."""
LOUDEST_CLICK = 25.0
"""The mean power of the prediction error at a true joint, over its median nearby, is about 3."""
FAINTEST = 0.45
PADDING = 0.02
LEAST_MARGIN = 25.0
"""A true joint wins by this many nats. tests/benchmarks/audio_joints.py measures false ones."""

PART_NUMBERS = (
    r"(.*(?<![^\W\d_])part[ ._-]?)(?P<part>\d+)(.*)",  # visit_part2
    r"(zoom\d{4}_(?:lr|ms|bu|tr\d+))(?:-(?P<part>\d{2,4}))?",  # ZOOM0007_LR, ZOOM0007_LR-0001
    r"(g[hx])(?P<part>\d\d)(\d{4})",  # GoPro: GH010007, GH020007
    r"(g)(?:opr|p(?P<part>\d\d))(\d{4})",  # older GoPro: GOPR0007, GP010007
)
"""Names that number the parts of one take. A plain counter, as in ZOOM0007, numbers the takes."""
FULL_BYTES = (2 * 10**9, 2**31, 4 * 10**9, 2**32)
"""Where recorders close a file and go on in the next, for their card's or their format's sake."""
FULL_WITHIN = 0.002


def can_follow(before: Source, after: Source) -> bool:
    """Return whether two files have the same sample rate and channel count."""
    return (before.rate_hz, before.channel_count) == (after.rate_hz, after.channel_count)


def follows(before: Source, after: Source) -> bool:
    """Return whether the time code, the names or the waveform show that `after` comes next."""
    return can_follow(before, after) and (
        _timecode_runs_on(before, after)
        or _numbered_as_parts(before, after)
        or continuity(before, after) > LEAST_MARGIN
    )


def in_counting_order(files: Sequence[Source]) -> Sequence[Source]:
    """Undo a shell's or a file manager's order of 1, 10, 2. The first file stays first."""
    if [file.name for file in files] != sorted(file.name for file in files):
        return files
    if len({_pattern(file) for file in files}) > 1:
        return files
    return [files[0], *sorted(files[1:], key=_numbers)]


def _timecode_runs_on(before: Source, after: Source) -> bool:
    if not (before.timecode and after.timecode) or before.timecode.date != after.timecode.date:
        return False
    step_s = after.timecode.start_s - before.timecode.start_s
    return step_s > 0 and abs(step_s - before.duration_s) < TIMECODE_SLACK_S


def _numbered_as_parts(before: Source, after: Source) -> bool:
    """Return whether the names count the parts of one take, or count on from a full file."""
    (take, number), (next_take, next_number) = _part_number(before), _part_number(after)
    if take and take == next_take:
        return next_number == number + 1
    full = any(0 <= 1 - before.size_bytes / size < FULL_WITHIN for size in FULL_BYTES)
    return full and _steps(before, after) == [1]


def _part_number(file: Source) -> tuple[tuple[str, ...], int]:
    """Split a name into its take and its part number. The take is empty if it has no number."""
    for pattern in PART_NUMBERS:
        if match := re.fullmatch(pattern, PurePath(file.name).stem.lower()):
            rest = (text for at, text in enumerate(match.groups(), 1) if at != 2)
            return tuple(rest), int(match["part"] or 0)
    return (), 0


def _steps(before: Source, after: Source) -> list[int]:
    """Return the differences between the numbers in two names that are otherwise the same."""
    if _pattern(before) != _pattern(after):
        return []
    return [b - a for a, b in zip(_numbers(before), _numbers(after), strict=True) if a != b]


def _pattern(file: Source) -> str:
    return re.sub(r"\d+", "\0", file.name.lower())


def _numbers(file: Source) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", file.name)]


def continuity(before: Source, after: Source) -> float:
    """Return how much better the two sides of the joint predict each other than any rival does.

    The rivals are silence and thousands of places further from the joint. They share its room, its
    hum and its voices, so only the very next samples can beat them. The result is a log-likelihood
    ratio in nats, under a linear predictor of each channel, averaged over both directions.
    """
    length = NEAREST_RIVAL + RIVALS + ORDER
    if min(before.frames, after.frames) < length:
        return -np.inf
    channels = range(before.channel_count)
    endings = before.read(before.frames - length, before.frames, channels, before.rate_hz)
    openings = after.read(0, length, channels, after.rate_hz)
    fitted = []
    for sides in np.stack([endings[:, ::-1], openings], axis=1).astype(float):  # from the joint out
        if sides.std():
            if _fades(sides):
                return -np.inf
            sides -= sides[:, :ORDER].mean()
            fitted.append((sides, _burg(sides[:, :FITTED])))
    margin = -np.inf
    for step in (64, 1) if fitted else ():  # a few rivals dismiss most joints
        fits = np.sum(
            [
                [_log_likelihoods(sides[at], sides[1 - at], whitener, step) for at in (0, 1)]
                for sides, whitener in fitted
            ],
            axis=0,
        )
        margin = float(np.mean(fits[:, 0] - fits[:, 1:].max(axis=1)))
        if margin <= LEAST_MARGIN:
            break
    return margin


def _fades(sides: NDArray[np.float64]) -> bool:
    """Return whether the sound dies away at the joint, where any two sounds would then meet.

    An editor's fade does that within milliseconds, and a codec's padding for a frame or two.
    """
    motion = np.diff(sides[:, : FITTED + 1]).reshape(2, -1, 8).std(axis=2)
    near = np.median(motion[:, : ORDER // 4], axis=1)
    padded = motion[:, 0] <= PADDING * motion.mean(axis=1)
    return bool(np.all(motion[:, 0] < FAINTEST * near) or padded.any())


def _log_likelihoods(
    known: np.ndarray, predicted: np.ndarray, whitener: np.ndarray, step: int
) -> np.ndarray:
    """Score how well `predicted` continues `known`, then rivals `step` apart, and last silence.

    The joint itself gets minus infinity if it would click.
    """
    pasts = sliding_window_view(known, ORDER)[
        np.r_[0, NEAREST_RIVAL : NEAREST_RIVAL + RIVALS : step]
    ]
    sizes = np.linalg.norm(pasts, axis=1, keepdims=True) + 1e-30
    pasts = np.vstack([pasts * (sizes[0] / sizes), np.zeros(ORDER)])  # all as loud as the nearest
    ringing = sliding_window_view(np.r_[whitener[1:], np.zeros(ORDER - 1)], ORDER).copy()
    errors = pasts @ ringing + np.convolve(predicted[:ORDER], whitener)[:ORDER]
    fits = -ORDER / 2 * np.log(np.square(errors).sum(axis=1) + 1e-30)
    usual = max(
        np.median(np.convolve(side[: 2 * ORDER], whitener, "valid") ** 2)
        for side in (known, predicted)
    )
    if np.mean(errors[0, : ORDER // 8] ** 2) > LOUDEST_CLICK * usual:
        fits[0] = -np.inf
    return fits


def _burg(stretches: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fit a prediction-error filter of `ORDER` to (stretches, samples) by Burg's method."""
    forward, backward, whitener = stretches, stretches, np.ones(1)
    for _ in range(ORDER):
        forward, backward = forward[:, 1:], backward[:, :-1]
        power = np.vdot(forward, forward) + np.vdot(backward, backward) + 1e-30
        reflection = -2 * np.vdot(forward, backward) / power
        forward, backward = forward + reflection * backward, backward + reflection * forward
        whitener = np.r_[whitener, 0] + reflection * np.r_[0, whitener[::-1]]
    return whitener
