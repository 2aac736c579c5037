"""The diarizer's two networks, and their export to the ONNX files that annotator runs."""

from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from annotator.inference.network import SIGNATURE_KEY, NamedArrays, Network, stacked
from annotator.safe_write import write_bytes

ACTIVITY_WIDTH = 64
DILATIONS = (1, 2, 4, 8, 1, 3, 9, 18, 1)
EXCHANGE_AFTER = (0, 3, 6)
REACH = sum(DILATIONS)
"""The frames that the activity network takes from each end. It must not exceed MARGIN_FRAMES."""
MERGE_WIDTH = 48


class ActivityNetwork(nn.Module):
    """Dilated convolutions over time, which are the same for every speaker.

    In the exchange layers each speaker sees the strongest response of the others.
    """

    def __init__(self, measures: int) -> None:
        super().__init__()
        width = ACTIVITY_WIDTH
        self.first = nn.Linear(measures, width)
        self.over_time = nn.ModuleList(nn.Linear(3 * width, width) for _ in DILATIONS)
        self.exchange = nn.ModuleList(nn.Linear(2 * width, width) for _ in EXCHANGE_AFTER)
        self.last = nn.Linear(width, 2)

    def forward(self, evidence: Tensor) -> Tensor:
        """Turn (..., speakers, frames, measures) into (..., speakers, frames - 2 * REACH, 2).

        The first logit is for speaking, brief pauses included, and the second for making a sound.
        """
        torch._check(evidence.shape[-2] > 2 * REACH + 1)  # or exporting the slices takes minutes
        hidden = self.first(evidence).relu()
        for layer, step in enumerate(DILATIONS):
            middle = hidden[..., step:-step, :]
            taps = torch.cat([hidden[..., : -2 * step, :], middle, hidden[..., 2 * step :, :]], -1)
            hidden = middle + self.over_time[layer](taps).relu()
            if layer in EXCHANGE_AFTER:
                exchange = self.exchange[EXCHANGE_AFTER.index(layer)]
                hidden = hidden + exchange(torch.cat([hidden, _of_others(hidden)], -1)).relu()
        return self.last(hidden)


def _of_others(hidden: Tensor) -> Tensor:
    """Return, for each speaker, the strongest response of the others. None may be negative."""
    strongest = hidden.amax(-3, keepdim=True)
    leads = (hidden == strongest).float()
    leads = leads * (leads.sum(-3, keepdim=True) < 2)
    rest = 1 - leads
    return rest * strongest + leads * (rest * hidden).amax(-3, keepdim=True)


class MergeNetwork(nn.Module):
    """Judges each pair of groups, and then each group by the strongest responses of its pairs."""

    def __init__(self, pair_measures: int, group_measures: int) -> None:
        super().__init__()
        width = MERGE_WIDTH
        self.pair = nn.Linear(pair_measures, width)
        self.own, self.other = nn.Linear(group_measures, width), nn.Linear(group_measures, width)
        self.deeper, self.same = nn.Linear(width, width), nn.Linear(width, 1)
        self.summary = nn.Linear(group_measures + 2 * width, width)
        self.verdict = nn.Linear(width, 2)

    def forward(self, pairs: Tensor, groups: Tensor, ranks: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits `same`, (..., groups, groups), and `mixed, spare`, (..., groups, 2)."""
        hidden = (
            self.pair(pairs) + self.own(groups).unsqueeze(-2) + self.other(groups).unsqueeze(-3)
        )
        hidden = self.deeper(hidden.relu()).relu()
        same = self.same(hidden)[..., 0]
        own, other = ranks.unsqueeze(-2), ranks.unsqueeze(-3)
        pooled = [(hidden * among).amax(-2) for among in (other > own, other != own)]
        summary = self.summary(torch.cat([groups, *pooled], -1)).relu()
        return (same + same.mT) / 2, self.verdict(summary)


class MergeEnsemble(nn.Module):
    """The mean of several merge networks."""

    def __init__(self, members: Sequence[MergeNetwork]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, pairs: Tensor, groups: Tensor, ranks: Tensor) -> tuple[Tensor, ...]:
        opinions = [member(pairs, groups, ranks) for member in self.members]
        return tuple(torch.stack(each).mean(0) for each in zip(*opinions, strict=True))


def export(module: nn.Module, network: Network, example: dict[str, NamedArrays]) -> None:
    """Write a module to the network's file, with the names of the inputs in `example`.

    Every axis of an input but the last may later have any length. In the example each needs two
    or more, since torch takes a length of 1 to be fixed.
    """
    tensors = tuple(torch.from_numpy(stacked(measures)) for measures in example.values())
    program = torch.onnx.export(
        module.eval(),
        tensors,
        input_names=list(example),
        dynamic_shapes=[dict.fromkeys(range(each.ndim - 1), Dim.DYNAMIC) for each in tensors],
        verbose=False,
    )
    model = program.model_proto
    graph = model.graph
    # The exporter notes where each part was defined, with the paths of this computer.
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, {SIGNATURE_KEY: network.signature(example)})
    write_bytes(network.path, model.SerializeToString())
