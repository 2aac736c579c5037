"""Preparing sound for ears: mixing channels down, and muting stretches without a click."""

import numpy as np

from annotator.audio.source import Samples
from annotator.model import spans
from annotator.model.spans import Spans

FADE_S = 0.01


def folded(samples: Samples, ears: int) -> Samples:
    """Mix to one or two channels. Stereo stays as it is, and more are spread from left to right."""
    if len(samples) == ears:
        return samples
    if len(samples) == 1 or ears == 1:
        return np.repeat(samples.mean(axis=0, keepdims=True), ears, axis=0)
    right = np.linspace(0, 1, len(samples), dtype=np.float32)
    return np.stack([1 - right, right]) / right.sum() @ samples


def mute(samples: Samples, first: int, rate_hz: int, muted: Spans) -> None:
    """Zero these times in place, with a fade beside each. The samples start at number `first`."""
    near_s = first / rate_hz - FADE_S, (first + samples.shape[1]) / rate_hz + FADE_S
    if len(near := muted[(muted[:, 1] > near_s[0]) & (muted[:, 0] < near_s[1])]):
        times_s, edges_s = (first + np.arange(samples.shape[1])) / rate_hz, near.ravel()
        nearest_s = edges_s[np.searchsorted((edges_s[:-1] + edges_s[1:]) / 2, times_s)]
        samples *= np.minimum(np.abs(times_s - nearest_s) / FADE_S, 1)
        samples[:, spans.contains(near, times_s)] = 0  # A product would keep each sample's sign.
