"""Deciding which group of moments to merge or drop next, by a network and by corrections.

The model is the mean of five small networks, trained from different starts so that their slips
differ. packaging/training/train_merging.py trains them.
"""

from typing import NamedTuple

import numpy as np

from annotator.bundled import resource
from annotator.diarization.adaptive.affinity import Affinity
from annotator.inference.network import NamedArrays, Network
from annotator.model.spans import Indices
from annotator.spatial.stft import Floats

MERGE_NETWORK = Network(resource("models/merging.onnx"), version=2)
SURE = 1.4  # a logit: 80%
CORRECTION_WEIGHT = 5.0  # the most that corrections move a logit, so that one slip is outvoted
CONVINCING_MOMENTS = 4


class MomentLabels(NamedTuple):
    """For each moment, the speaker that a corrected annotation gives it alone, or -1."""

    checked: Indices
    """Only where a person checked or locked the segment."""
    current: Indices


class MergeLogits(NamedTuple):
    """What the model believes about some groups, as logits."""

    same: Floats
    """That two groups are one source, shaped (groups, groups)."""
    mixed: Floats
    """That a group is noise, or the overlap of people who have groups of their own."""
    spare: Floats
    """That a group is mixed, or its source has a larger group."""
    played: Floats
    """That a group comes from a loudspeaker, such as a radio or music."""

    @property
    def surplus(self) -> float:
        """The logit that there are more groups than sources."""
        same = self.same.max()
        return float(max(self.spare.max(), same if same > SURE else -np.inf))

    def next_move(self) -> tuple[int, int]:
        """Return the group that goes next, and the one that it joins, or -1 if it is dropped."""
        same, mixed, spare, _ = self
        if mixed.max() > SURE:
            return int(mixed.argmax()), -1
        if same.max() > min(SURE, float(spare.max())):
            return divmod(int(same.argmax()), len(same))
        leaving = int(spare.argmax())
        return leaving, int(same[leaving].argmax()) if same[leaving].max() > mixed[leaving] else -1


def merge_inputs(affinity: Affinity, members: Floats) -> dict[str, NamedArrays]:
    """Return the network's inputs for the groups of a `membership`."""
    return {
        "pairs": affinity.pair_measures(members),
        "groups": affinity.group_measures(members),
        "ranks": {"by_size": np.argsort(np.argsort(members.sum(axis=1), kind="stable"))},
    }


def merge_logits(
    affinity: Affinity, members: Floats, network: Network = MERGE_NETWORK
) -> MergeLogits:
    """Judge the groups of a `membership`."""
    same, verdicts = network.run(merge_inputs(affinity, members))
    np.fill_diagonal(same, -np.inf)
    return MergeLogits(same, *verdicts.T)


def corrected(logits: MergeLogits, members: Floats, labels: MomentLabels) -> MergeLogits:
    """Move the logits towards what a person said about the moments of each group."""
    names = np.arange(labels.current.max() + 1)
    checked, current = (members @ (speakers[:, None] == names) for speakers in labels)
    name = (checked + current / members.sum(axis=1, keepdims=True)).argmax(axis=1)
    votes = checked[np.arange(len(name)), name]
    lead = np.maximum(2 * votes - checked.sum(axis=1), 0)
    weight = CORRECTION_WEIGHT * np.tanh(lead / CONVINCING_MOMENTS)

    agree = name[:, None] == name
    same = logits.same - ~agree * np.minimum.outer(weight, weight)
    # An unchecked group's name is only the last result's, so it counts once nothing else is spare.
    settled = logits.spare.max() < 0
    same += agree * (np.maximum if settled else np.minimum).outer(weight, weight)
    namesake = (agree & (votes > votes[:, None])).any(axis=1)
    needed = weight * ~namesake
    spare = np.maximum(logits.spare - needed, np.where(weight > 0, same.max(axis=1), -np.inf))
    return MergeLogits(same, logits.mixed - needed, spare, logits.played - 2 * weight)
