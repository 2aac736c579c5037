"""Train the activity network: python -m training.train_activity SCENES MODEL.onnx STEPS"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from annotator.audio.recording import open_recording
from annotator.diarization.adaptive.activity import ACTIVITY_NETWORK
from annotator.diarization.adaptive.chunks import CHUNK_FRAMES, HOP_S, chunk_count
from annotator.diarization.adaptive.evidence import MARGIN_FRAMES, chunk_evidence
from annotator.diarization.adaptive.features import membership
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.inference.network import stacked
from training.examples import demo_inputs, first_pass, labels_at
from training.networks import REACH, ActivityNetwork, export

CROP_FRAMES = 500
SPEAKERS_PER_BATCH = 24

Example = tuple[np.ndarray, np.ndarray]
"""A chunk's evidence, shaped (speakers, frames, measures), and targets, (speakers, frames, 2)."""


def scene_chunks(path: Path) -> Iterator[Example]:
    """Yield a scene's chunks, with speaker models that were fitted to the true speakers.

    One scene in ten is heard through one channel. In half of those, everyone is one speaker.
    """
    recording, labels = open_recording([path]), np.load(path.with_suffix(".npy"))
    mode = int(path.stem) % 20
    if mode < 2:
        recording = recording.select([0])
    if mode == 0:
        labels = labels.max(axis=0, keepdims=True)
    if (seen := first_pass(recording)) is None:
        return
    speaking = seen.speaking(labels)
    owners = (membership(seen.groups) @ speaking.T).argmax(axis=1)
    found = speaking.argmax(axis=0) if mode < 2 else owners[seen.groups]
    present, speakers = np.unique(found, return_inverse=True)
    models = fit_speaker_models(seen.features, speakers)
    for index in range(chunk_count(recording)):
        evidence = stacked(chunk_evidence(recording, index, seen.delays, seen.features, models))
        frames = np.arange(evidence.shape[1]) + index * CHUNK_FRAMES - MARGIN_FRAMES
        if frames[CROP_FRAMES // 2] * HOP_S < recording.duration_s:
            states = [labels_at(labels[present], (frames + at) * HOP_S) for at in (0.25, 0.75)]
            targets = np.mean([np.stack([state > 0, state > 1], -1) for state in states], axis=0)
            yield evidence.astype(np.float16), targets.astype(np.float16)


def train(examples: list[Example], steps: int) -> ActivityNetwork:
    """Train on random crops. The examples of one batch have the same number of speakers."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    counts = np.array([len(evidence) for evidence, _ in examples])
    network = ActivityNetwork(examples[0][0].shape[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.08)
    recent = 0.0
    for step in range(steps):
        count = rng.choice(counts)
        chosen = rng.choice(np.flatnonzero(counts == count), SPEAKERS_PER_BATCH // count)
        starts = rng.integers(examples[0][0].shape[1] - CROP_FRAMES, size=len(chosen))
        evidence, targets = (
            torch.from_numpy(
                np.stack(
                    [
                        examples[i][part][:, at : at + CROP_FRAMES]
                        for i, at in zip(chosen, starts, strict=True)
                    ]
                )
            ).float()
            for part in (0, 1)
        )
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(evidence)
        losses = nn.functional.binary_cross_entropy_with_logits(
            logits.float(), targets[:, :, REACH:-REACH], reduction="none"
        ).mean((0, 1, 2))
        optimiser.zero_grad()
        (losses[0] + 0.3 * losses[1]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        recent += (losses[0].item() - recent) / min(step + 1, 300)
        if step % 500 == 0:
            print(f"step {step}: loss {recent:.4f}", flush=True)
    return network


def main(scenes: str, model: str, steps: str) -> None:
    examples = [pair for path in sorted(Path(scenes).glob("*.wav")) for pair in scene_chunks(path)]
    target = replace(ACTIVITY_NETWORK, path=Path(model))
    export(train(examples, int(steps)), target, demo_inputs()[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
