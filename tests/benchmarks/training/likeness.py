"""Train the network that judges groups: python -m training.likeness SCENES

The diarizer joins the likeliest groups first, and so keeps the most deceptive for last. After a
first round, the examples therefore come from following the network's own moves, where those lose
no speaker.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from training.activity import save
from training.examples import example

from annotator.audio.recording import open_recording
from annotator.bundled import resource
from annotator.diarization.candidates import find_candidates, membership, spatial_features
from annotator.diarization.judging import JUDGES, judge_groups
from annotator.diarization.likeness import Likeness
from annotator.diarization.network import weights
from annotator.diarization.speakers import next_move
from annotator.model.settings import Method
from annotator.spatial.estimators import unit_rows

WIDTH = 48
STEPS = 24_000
PAIRS_PER_BATCH = 2500


class Network(nn.Module):
    """`judge_groups`, with a batch first and the measures last."""

    def __init__(self, of_pairs, of_groups):
        super().__init__()
        self.pair = nn.Linear(of_pairs, WIDTH)
        self.own, self.other = nn.Linear(of_groups, WIDTH), nn.Linear(of_groups, WIDTH)
        self.deeper, self.same = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        self.summary, self.verdict = nn.Linear(of_groups + 2 * WIDTH, WIDTH), nn.Linear(WIDTH, 2)

    def forward(self, pairs, groups, rank):
        hidden = self.pair(pairs) + self.own(groups)[:, :, None] + self.other(groups)[:, None]
        hidden = self.deeper(hidden.relu()).relu()
        same = self.same(hidden)[..., 0]
        own, other = rank[:, :, None, None], rank[:, None, :, None]
        pooled = [(hidden * among).amax(2) for among in (other > own, other != own)]
        summary = self.summary(torch.cat([groups, *pooled], -1)).relu()
        return (same + same.mT) / 2, self.verdict(summary)


def scene_states(path, guided, seed):
    """The groups at each step of joining rightly: the whole scene, a part, and with one rare."""
    rng = np.random.default_rng([int(path.stem), seed])
    if (seen := example(open_recording([path]), np.load(path.with_suffix(".npy")))) is None:
        return
    count = len(seen.cues.times_s)
    rare = seen.speaking[rng.integers(len(seen.speaking))] > 0
    turn_kept = rng.random(int(seen.cues.times_s[-1]) + 1) < rng.uniform(-0.1, 0.3)
    for kept in (
        np.ones(count, bool),
        np.abs(np.arange(count) / count - rng.uniform(0.3, 0.7)) < rng.uniform(0.15, 0.4),
        ~rare | turn_kept[seen.cues.times_s.astype(int) // 2],
    ):
        if kept.sum() >= 15:
            columns = ("times_s", "covariances", "spectra", "harmonics")
            cues = replace(seen.cues, **{name: getattr(seen.cues, name)[kept] for name in columns})
            yield from joining(cues, seen.speaking[:, kept], guided, rng)


def joining(cues, speaking, guided, rng):
    features = spatial_features(cues)
    likeness = Likeness(cues, features)
    method = Method(rng.choice(list(Method), p=[0.8, 0.1, 0.1]))
    members = membership(find_candidates(features, cues.times_s, method))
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
                likeness.pair_measures(members).transpose(1, 2, 0).astype(np.float16),
                likeness.group_measures(members).T.astype(np.float16),
                rank,
                same,
                judged & judged.T & (rank != rank[:, None]),
                np.c_[mixed, spare],
            )
        if not spare.any():
            return
        leaving, into = next_move(judge_groups(likeness, members)) if guided else (None, -1)
        harmless = guided and (
            spare[leaving] if into < 0 else same[leaving, into] or mixed[[leaving, into]].any()
        )
        if not harmless and mixed.any() and (not same.any() or rng.random() < eagerness):
            leaving, into = rng.choice(np.flatnonzero(mixed)), -1
        elif not harmless:
            centres = unit_rows(members @ features)
            nearness = centres @ centres.T + rng.normal(0, 0.02, same.shape)
            leaving, into = divmod(np.where(same, nearness, -9).argmax(), len(same))
        if into >= 0:
            members[into] += members[leaving]
        members = np.delete(members, leaving, axis=0)


def train(states, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    by_count = defaultdict(list)
    for state in states:
        by_count[len(state[0])].append(state)
    stacks = [
        [np.stack(column) for column in zip(*same, strict=True)] for same in by_count.values()
    ]
    chances = np.array([len(stack[0]) / stack[0].shape[1] ** 0.5 for stack in stacks])
    network = Network(states[0][0].shape[-1], states[0][1].shape[-1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, STEPS)
    for index in rng.choice(len(stacks), STEPS, p=chances / chances.sum()):
        stack = stacks[index]
        batch = rng.integers(len(stack[0]), size=min(PAIRS_PER_BATCH // stack[3][0].size, 128))
        pairs, groups, rank, same, judged, verdicts = (
            torch.from_numpy(column[batch]).float() for column in stack
        )
        said_same, said = network(
            pairs + 0.06 * torch.randn_like(pairs), groups + 0.06 * torch.randn_like(groups), rank
        )
        optimiser.zero_grad()
        (cross_entropy(said_same, same, judged) + 2 * cross_entropy(said, verdicts)).backward()
        optimiser.step()
        schedule.step()
    return network


if __name__ == "__main__":
    paths, states = sorted(Path(sys.argv[1]).glob("*.wav")), []
    for guided in (False, True, True, True):
        states += [state for path in paths for state in scene_states(path, guided, len(states))]
        for seed in range(JUDGES):
            save(train(states, seed), resource(f"models/likeness-{seed}.npz"))
        weights.cache_clear()
