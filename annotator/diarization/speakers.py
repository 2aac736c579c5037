"""Joining candidates into speakers, which also counts them."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from annotator.diarization.candidates import membership
from annotator.diarization.judging import Judgement, judge_groups
from annotator.diarization.likeness import Likeness
from annotator.model.settings import MAX_SPEAKERS
from annotator.model.spans import Indices
from annotator.spatial.stft import Floats

SURE = 1.4  # a logit: 80%
CORRECTION_WEIGHT = 5.0  # the most that corrections move a logit, so that one slip is outvoted
CONVINCING_MOMENTS = 4
RANK_WEIGHT = 2.0


class Hints(NamedTuple):
    """For each moment, the speaker that a corrected annotation gives it alone, or -1."""

    checked: Indices
    current: Indices


class Speakers(NamedTuple):
    of_moments: Indices
    """-1 for a moment of overlap or noise."""
    one_too_many: float = 0.0
    """The probability that the weakest speaker is not a further person."""
    one_too_few: float = 0.0
    """The probability that a group that was joined or dropped was one."""


def join_candidates(
    likeness: Likeness,
    candidates: Indices,
    hints: Hints | None,
    count: int | None,
    rank: int | None,
) -> Speakers:
    """Drop or join the most plainly spare group, down to `count` or until each is a person.

    `rank` is a second opinion on the count, which settles close calls.
    """
    groups, closest_call = candidates, np.inf
    while (remaining := groups.max() + 1) > 1:
        members = membership(groups)
        judgement = judge_groups(likeness, members)
        if hints:
            judgement = _corrected(judgement, members, hints)
        same, _, spare = judgement
        surplus = max(spare.max(), same.max() if same.max() > SURE else -np.inf)
        if rank and remaining >= rank:
            surplus += RANK_WEIGHT if remaining > rank else -RANK_WEIGHT
        if remaining <= (count or MAX_SPEAKERS) and (count or surplus < 0):
            return Speakers(groups, float(expit(surplus)), float(expit(-closest_call)))
        leaving, into = next_move(judgement)
        groups = np.where(groups == leaving, into, groups)
        groups -= groups > leaving
        closest_call = min(closest_call, surplus)
    return Speakers(groups, 0.0, float(expit(-closest_call)))


def next_move(judgement: Judgement) -> tuple[int, int]:
    """The group that goes next, and the one that it joins, or -1 if it is dropped."""
    same, mixed, spare = judgement
    if mixed.max() > SURE:
        return int(mixed.argmax()), -1
    if same.max() > min(SURE, spare.max()):
        return divmod(int(same.argmax()), len(same))
    leaving = int(spare.argmax())
    return leaving, int(same[leaving].argmax()) if same[leaving].max() > mixed[leaving] else -1


def _corrected(judgement: Judgement, members: Floats, hints: Hints) -> Judgement:
    """The judgement, leaning towards what a person said about moments of each group."""
    names = np.arange(hints.current.max() + 1)
    checked, current = (members @ (speakers[:, None] == names) for speakers in hints)
    name = (checked + current / members.sum(axis=1, keepdims=True)).argmax(axis=1)
    votes = checked[np.arange(len(name)), name]
    lead = np.maximum(2 * votes - checked.sum(axis=1), 0)
    weight = CORRECTION_WEIGHT * np.tanh(lead / CONVINCING_MOMENTS)

    agree = name[:, None] == name
    same = judgement.same - ~agree * np.minimum.outer(weight, weight)
    # An unchecked group's name is only the last result's, so it counts once nothing else is spare.
    settled = judgement.spare.max() < 0
    same += agree * (np.maximum if settled else np.minimum).outer(weight, weight)
    namesake = (agree & (votes > votes[:, None])).any(axis=1)
    needed = weight * ~namesake
    spare = np.maximum(judgement.spare - needed, np.where(weight > 0, same.max(axis=1), -np.inf))
    return Judgement(same, judgement.mixed - needed, spare)
