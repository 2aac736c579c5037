"""What is played: a recording folded to two ears, one of its channels, or anything else."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples


@dataclass(frozen=True)
class Source:
    """Sound on the recording's clock."""

    read: Callable[[float, float], Samples]
    """Takes a start and an end in seconds, like `Recording.read`. It runs on a worker thread."""
    rate_hz: int


def recording_source(recording: Recording, solo: int | None) -> Source:
    """Every channel, or only the one in row `solo`."""
    heard = recording if solo is None else recording.select([recording.channels[solo]])
    return Source(heard.read, heard.rate_hz)


def folded(samples: Samples, ears: int) -> Samples:
    """One or two channels. Stereo stays as it is; more channels are spread from left to right."""
    if len(samples) == ears:
        return samples
    if len(samples) == 1 or ears == 1:
        return np.repeat(samples.mean(axis=0, keepdims=True), ears, axis=0)
    right = np.linspace(0, 1, len(samples), dtype=np.float32)
    return np.stack([1 - right, right]) / right.sum() @ samples
