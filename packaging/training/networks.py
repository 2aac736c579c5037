"""The diarizer's two networks, and their export to the ONNX files that annotator runs."""

from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from annotator.inference.network import SIGNATURE_KEY, NamedArrays, Network, stacked
from annotator.safe_write import write_bytes

FINE_WIDTH = 32
COARSE_WIDTH = 96
STRIDE = 4
MERGE_WIDTH = 64


class OverTime(nn.Linear):
    """A residual convolution of three taps that lie `step` frames apart."""

    def __init__(self, width: int, step: int) -> None:
        super().__init__(3 * width, width)
        self.step = step

    def forward(self, hidden: Tensor) -> Tensor:
        step, active = self.step, hidden.relu()
        padded = nn.functional.pad(active, (0, 0, step, step))
        taps = torch.cat([padded[..., : -2 * step, :], active, padded[..., 2 * step :, :]], -1)
        return hidden + super().forward(taps)


class Exchange(nn.Linear):
    """Shows each speaker what the others show together, up to the strongest response."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        own = hidden.relu()
        others = torch.minimum(own.sum(-3, keepdim=True) - own, own.amax(-3, keepdim=True))
        return hidden + super().forward(torch.cat([own, others], -1))


class Calibration(nn.Module):
    """Shows each frame what is usual in its chunk, in a few situations that it learns to pick out.

    So the network can tell how much of a speaker appears here whenever only the partner talks.
    """

    def __init__(self, width: int, situations: int = 4, traits: int = 24) -> None:
        super().__init__()
        self.picks, self.traits = nn.Linear(width, situations), nn.Linear(width, traits)
        self.usual = nn.Linear(situations * traits, width // 2)
        self.present, self.out = nn.Linear(width, width // 2), nn.Linear(width // 2, width)

    def forward(self, hidden: Tensor) -> Tensor:
        active = hidden.relu()
        means = self.picks(active).mT.softmax(-1) @ self.traits(active)
        usual = self.usual(means.flatten(-2)).unsqueeze(-2)
        return hidden + self.out((self.present(active) + usual).relu())


class ActivityNetwork(nn.Module):
    """Convolutions over time, the same for every speaker, with most of the work at a lower rate."""

    def __init__(self, measures: int) -> None:
        super().__init__()
        fine, coarse = FINE_WIDTH, COARSE_WIDTH
        self.first = nn.Linear(measures, 2 * fine)
        self.before = nn.Sequential(
            nn.ReLU(), nn.Linear(2 * fine, fine), Exchange(fine), OverTime(fine, 1)
        )
        self.down, self.up = nn.Linear(STRIDE * fine, coarse), nn.Linear(coarse, STRIDE * fine)
        self.slowly = nn.Sequential(
            *(OverTime(coarse, 1), Exchange(coarse), OverTime(coarse, 2), Calibration(coarse)),
            *(OverTime(coarse, 4), Exchange(coarse), OverTime(coarse, 9), Calibration(coarse)),
            *(OverTime(coarse, 2), Exchange(coarse), OverTime(coarse, 1), nn.ReLU()),
        )
        self.after = nn.Sequential(OverTime(fine, 2), OverTime(fine, 1), nn.ReLU())
        self.last = nn.Linear(fine, 2)

    def forward(self, evidence: Tensor) -> Tensor:
        """Turn (..., speakers, frames, measures) into (..., speakers, frames, 2).

        The first logit is for speaking, brief pauses included, and the second for making a sound.
        """
        hidden = self.before(self.first(evidence))
        coarse = self.down(hidden.relu().unflatten(-2, (-1, STRIDE)).flatten(-2))
        context = self.up(self.slowly(coarse)).unflatten(-1, (STRIDE, -1)).flatten(-3, -2)
        return self.last(self.after(hidden + context))


class MergeNetwork(nn.Module):
    """Judges each pair of groups, and then each group by the strongest responses of its pairs."""

    def __init__(self, pair_measures: int, group_measures: int) -> None:
        super().__init__()
        width = MERGE_WIDTH
        self.pair = nn.Linear(pair_measures, width)
        self.own, self.other = nn.Linear(group_measures, width), nn.Linear(group_measures, width)
        self.deeper, self.same = nn.Linear(width, width), nn.Linear(width, 1)
        self.summary = nn.Linear(group_measures + 2 * width, width)
        self.verdict = nn.Linear(width, 3)

    def forward(self, pairs: Tensor, groups: Tensor, ranks: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits `same`, (..., groups, groups), and each group's three verdicts."""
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


def export(
    module: nn.Module, network: Network, example: dict[str, NamedArrays], *, free_axes: int = 2
) -> None:
    """Write a module to the network's file, with the names of the inputs in `example`.

    An input's first `free_axes`, but never its last, may later have any length. In the example
    each needs two or more, since torch takes a length of 1 to be fixed.
    """
    tensors = tuple(torch.from_numpy(stacked(measures)) for measures in example.values())
    program = torch.onnx.export(
        module.eval(),
        tensors,
        input_names=list(example),
        dynamic_shapes=[
            dict.fromkeys(range(min(each.ndim - 1, free_axes)), Dim.DYNAMIC) for each in tensors
        ],
        verbose=False,
        dynamo=True,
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
