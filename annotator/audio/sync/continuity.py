"""Whether one file is the next part of another, on evidence that cannot be chance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.source import Source
from annotator.audio.sync.part_names import numbered_as_parts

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
"""In nats. tests/benchmarks/audio_joints.py shows how near false joints come."""


def can_follow(before: Source, after: Source) -> bool:
    return (before.rate_hz, before.channel_count) == (after.rate_hz, after.channel_count)


def follows(before: Source, after: Source) -> bool:
    """By the time code, by the numbers of parts in the names, or by the waveform."""
    return can_follow(before, after) and (
        _timecode_runs_on(before, after)
        or numbered_as_parts(before, after)
        or continuity(before, after) > LEAST_MARGIN
    )


def _timecode_runs_on(before: Source, after: Source) -> bool:
    if not (before.timecode and after.timecode) or before.timecode.date != after.timecode.date:
        return False
    step_s = after.timecode.start_s - before.timecode.start_s
    return step_s > 0 and abs(step_s - before.duration_s) < TIMECODE_SLACK_S


def continuity(before: Source, after: Source) -> float:
    """How much better the two sides of the joint predict each other than any rival does.

    The rivals are silence and thousands of places further from the joint. They share its room, its
    hum and its voices, so only the very next samples can beat them. This is a log-likelihood
    ratio, in nats, under a linear predictor of each channel: the mean of both directions.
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
    """Whether the sound dies away at the joint, where any two sounds would then meet.

    An editor's fade does that within milliseconds, and a codec's padding for a frame or two.
    """
    motion = np.diff(sides[:, : FITTED + 1]).reshape(2, -1, 8).std(axis=2)
    near = np.median(motion[:, : ORDER // 4], axis=1)
    padded = motion[:, 0] <= PADDING * motion.mean(axis=1)
    return bool(np.all(motion[:, 0] < FAINTEST * near) or padded.any())


def _log_likelihoods(
    known: np.ndarray, predicted: np.ndarray, whitener: np.ndarray, step: int
) -> np.ndarray:
    """That of one side given the other, then given rivals `step` apart, and lastly given silence.

    The joint itself is ruled out if it would click.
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
    """The prediction-error filter of ORDER that Burg's method fits to (stretches, samples)."""
    forward, backward, whitener = stretches, stretches, np.ones(1)
    for _ in range(ORDER):
        forward, backward = forward[:, 1:], backward[:, :-1]
        power = np.vdot(forward, forward) + np.vdot(backward, backward) + 1e-30
        reflection = -2 * np.vdot(forward, backward) / power
        forward, backward = forward + reflection * backward, backward + reflection * forward
        whitener = np.r_[whitener, 0] + reflection * np.r_[0, whitener[::-1]]
    return whitener
