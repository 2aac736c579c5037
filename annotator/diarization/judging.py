"""The small networks that judge groups of moments. tests/benchmarks/training makes them."""

from typing import NamedTuple

import numpy as np

from annotator.diarization.likeness import Likeness
from annotator.diarization.network import dense, relu, weights
from annotator.model.spans import Indices
from annotator.spatial.stft import Floats

JUDGES = 5


class Judgement(NamedTuple):
    """All are logits."""

    same: Floats
    """(groups, groups): that two groups are one person."""
    mixed: Floats
    """That a group is noise, or the overlap of people who have groups of their own."""
    spare: Floats
    """That a group is mixed, or its person has a larger group."""


def judge_groups(likeness: Likeness, members: Floats) -> Judgement:
    """The mean of several networks, trained from different starts, whose slips differ."""
    pairs, groups = likeness.pair_measures(members), likeness.group_measures(members)
    rank = np.argsort(np.argsort(members.sum(axis=1), kind="stable"))
    opinions = [_judge(weights(f"likeness-{n}"), pairs, groups, rank) for n in range(JUDGES)]
    return Judgement._make(np.mean(each, axis=0) for each in zip(*opinions, strict=True))


def _judge(model: dict[str, Floats], pairs: Floats, groups: Floats, rank: Indices) -> Judgement:
    count = len(rank)
    hidden = dense(model, "pair", pairs.reshape(len(pairs), -1)).reshape(-1, count, count)
    hidden += dense(model, "own", groups)[:, :, None] + dense(model, "other", groups)[:, None]
    hidden = relu(dense(model, "deeper", relu(hidden).reshape(len(hidden), -1)))
    same = dense(model, "same", hidden).reshape(count, count)

    larger, others = rank > rank[:, None], rank != rank[:, None]
    pooled = [(hidden.reshape(-1, count, count) * among).max(axis=2) for among in (larger, others)]
    summary = relu(dense(model, "summary", np.concatenate([groups, *pooled])))
    same = np.where(others, (same + same.T) / 2, -np.inf)
    return Judgement(same, *dense(model, "verdict", summary))
