"""Training the merge model.

The diarizer merges the likeliest groups first, and so keeps the most deceptive for last. After a
first round, the examples therefore come from following the model's own moves, where those lose
no speaker (as in DAgger).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from annotator.diarization.adaptive.affinity import Affinity
from annotator.diarization.adaptive.clustering import overcluster
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.diarization.adaptive.merge_model import merge_inputs, merge_logits
from annotator.inference.network import Network, stacked
from annotator.model.settings import Method
from annotator.spatial.estimators import unit_rows
from training.networks import MergeNetwork

PAIRS_PER_BATCH = 2000
COLUMNS = ("times_s", "covariances", "spectra", "harmonics", "transfers", "stillness")

type State = tuple[np.ndarray, ...]
"""The network's three inputs, then which pairs are one source, which pairs count in the loss, and
which groups are mixed, spare and played by a loudspeaker."""


class Moments(NamedTuple):
    """A scene's sampled moments, with the truth about them."""

    features: MomentFeatures
    speaking: np.ndarray
    """The share of each moment in which each source is heard: (sources, moments)."""
    has_loudspeaker: bool


def scene_states(scene: Moments, guide: Network | None, rng: np.random.Generator) -> list[State]:
    """Return the stages of merging a whole scene, a part of it, or it with one source rare."""
    features, speaking, _ = scene
    count = len(features.times_s)
    rare = speaking[rng.integers(len(speaking))] > 0
    turn_kept = rng.random(int(features.times_s[-1]) + 1) < rng.uniform(-0.1, 0.3)
    kept = [
        np.ones(count, bool),
        np.abs(np.arange(count) / count - rng.uniform(0.3, 0.7)) < rng.uniform(0.15, 0.4),
        ~rare | turn_kept[features.times_s.astype(int) // 2],
    ][rng.choice(3, p=[0.45, 0.25, 0.3])]
    if kept.sum() < 15:
        return []
    features = replace(features, **{name: getattr(features, name)[kept] for name in COLUMNS})
    part = scene._replace(features=features, speaking=speaking[:, kept])
    return list(_merging_states(part, guide, rng))


def _merging_states(
    scene: Moments, guide: Network | None, rng: np.random.Generator
) -> Iterator[State]:
    """Merge groups until none is spare, by the guide's moves where they do no harm."""
    features, speaking, has_loudspeaker = scene
    affinity, vectors = Affinity(features), features.seat_vectors()
    method = Method(rng.choice(list(Method), p=[0.94, 0.03, 0.03]))
    members = membership(overcluster(vectors, features.times_s, method))
    alone = speaking * (speaking.sum(axis=0) - speaking < 0.5)
    eagerness = rng.choice([0, 0.5, 1])
    while len(members) > 1:
        sizes = members.sum(axis=1)
        held, held_alone = members @ speaking.T, members @ alone.T
        pure = held_alone.max(axis=1) > 0.55 * sizes
        owners = np.where(pure, held_alone.argmax(axis=1), held.argmax(axis=1))
        # Someone who is never heard alone still needs a group.
        unheard = held * ~np.isin(np.arange(len(speaking)), owners[pure])
        needed = ~pure & (unheard.max(axis=1) > 0.7 * sizes) & (sizes > 3)
        owners = np.where(needed, unheard.argmax(axis=1), owners)
        mixed = ~pure & ~needed
        rank = np.argsort(np.argsort(sizes, kind="stable"))
        same = (owners[:, None] == owners) & ~mixed & ~mixed[:, None] & (rank != rank[:, None])
        spare = mixed | (same & (rank > rank[:, None])).any(axis=1)
        judged = ~((mixed | mixed[:, None]) & (held / sizes[:, None] > 0.5)[:, owners])
        if len(members) < 9 or rng.random() < 0.15:
            yield (
                *(
                    stacked(each).astype(np.float16)
                    for each in merge_inputs(affinity, members).values()
                ),
                same,
                judged & judged.T & (rank != rank[:, None]),
                np.c_[mixed, spare, ~mixed & (owners == len(speaking) - 1) & has_loudspeaker],
            )
        if not spare.any():
            return
        leaving, into = merge_logits(affinity, members, guide).next_move() if guide else (None, -1)
        harmless = guide and (
            spare[leaving] if into < 0 else same[leaving, into] or mixed[[leaving, into]].any()
        )
        if not harmless and mixed.any() and (not same.any() or rng.random() < eagerness):
            leaving, into = rng.choice(np.flatnonzero(mixed)), -1
        elif not harmless:
            centres = unit_rows(members @ vectors)
            nearness = centres @ centres.T + rng.normal(0, 0.02, same.shape)
            leaving, into = divmod(np.where(same, nearness, -9).argmax(), len(same))
        if into >= 0:
            members[into] += members[leaving]
        members = np.delete(members, leaving, axis=0)


def train(states: list[State], steps: int, seed: int) -> MergeNetwork:
    """Train on noisy inputs. The states of one batch have the same number of groups."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    by_count = defaultdict(list)
    for state in states:
        by_count[len(state[0])].append(state)
    stacks = [
        [np.stack(column) for column in zip(*same, strict=True)] for same in by_count.values()
    ]
    chances = np.array([len(stack[0]) / stack[0].shape[1] ** 0.5 for stack in stacks])
    network = MergeNetwork(states[0][0].shape[-1], states[0][1].shape[-1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps)
    for index in rng.choice(len(stacks), steps, p=chances / chances.sum()):
        stack = stacks[index]
        batch = rng.integers(len(stack[0]), size=min(PAIRS_PER_BATCH // stack[3][0].size, 128))
        pairs, groups, rank, same, judged, verdicts = (
            torch.from_numpy(column[batch]).float() for column in stack
        )
        said_same, said = network(
            pairs + 0.06 * torch.randn_like(pairs), groups + 0.06 * torch.randn_like(groups), rank
        )
        optimiser.zero_grad()
        (cross_entropy(said_same, same, judged) + 3 * cross_entropy(said, verdicts)).backward()
        optimiser.step()
        schedule.step()
    return network
