"""Training the activity network, on a GPU if there is one."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from training.examples import Example
from training.networks import ActivityNetwork

CROP_FRAMES = 560
EDGE_FRAMES = 12  # at each end of a crop, where the network lacks context
INPUT_NOISE = 0.06
PEAK_RATE = 5e-3
REPORTS = 12


class Muon(torch.optim.Optimizer):
    """Momentum whose update is orthogonalised (Jordan et al. 2024), at the scale of AdamW's.

    torch's own does that in half precision, which is very slow on most processors.
    """

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
            tall = update.shape[0] > update.shape[1]
            update = (update.T if tall else update) / (update.norm() + 1e-9)
            for _ in range(5):  # Newton-Schulz
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(
                update.T if tall else update, alpha=0.2 * group["lr"] * max(matrix.shape) ** 0.5
            )


def train(
    network: ActivityNetwork,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    steps: int,
    batch: int,
) -> ActivityNetwork:
    """Train on random crops, some `batch` speakers at a time. `held_out` only measures the loss."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    rng, network = np.random.default_rng(0), network.to(device)
    inner = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) > 8]
    outer = [p for p in network.parameters() if all(p is not other for other in inner)]
    optimisers = Muon(inner, 0.1), torch.optim.AdamW(outer, weight_decay=0, fused=True)

    def losses(crops: Sequence[Example], noise: float) -> Tensor:
        """Return the two losses, summed over the speakers. The crops have equally many."""
        evidence, targets = (
            torch.from_numpy(np.stack(column)).to(device).float()
            for column in zip(*crops, strict=True)
        )
        evidence += noise * torch.randn_like(evidence[..., :1, :])
        logits = network(evidence)[..., EDGE_FRAMES:-EDGE_FRAMES, :]
        truth, weights = targets[..., EDGE_FRAMES:-EDGE_FRAMES, :].split(2, -1)
        each = nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        return (each * weights).mean(2).sum((0, 1))

    for step in range(steps):
        by_count: dict[int, list[Example]] = {}
        speakers = 0
        while speakers < batch:
            evidence, targets = examples[rng.integers(len(examples))]
            first = rng.integers(evidence.shape[1] - CROP_FRAMES + 1)
            crop = slice(first, first + CROP_FRAMES)
            by_count.setdefault(len(evidence), []).append((evidence[:, crop], targets[:, crop]))
            speakers += len(evidence)
        for crops in by_count.values():
            speaking, sounding = losses(crops, INPUT_NOISE) / speakers
            (speaking + 0.3 * sounding).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 100, 1.01 - step / steps)
            optimiser.step()
            optimiser.zero_grad()
        if (step + 1) % max(steps // REPORTS, 1) == 0:
            with torch.no_grad():
                total = sum(losses([example], 0)[0].item() for example in held_out)
            loss = total / sum(len(evidence) for evidence, _ in held_out)
            print(f"step {step + 1}: held-out loss {loss:.4f}", flush=True)
    return network.cpu()
