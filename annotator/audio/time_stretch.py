"""Changing the speed of speech without changing its pitch.

This is waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993). Output frames lie a
fixed hop apart. Each is cut from near its due place in the input, at the shift that best continues
the frame before it, so that pitch periods line up where the two are cross-faded.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from annotator.audio.source import Samples

HOP_S = 0.015
SLACK_S = 0.008
"""How far a frame may shift each way. Both ways together span a period at 62 Hz."""


def stretched(blocks: Iterable[Samples], *, speed: float, rate_hz: int) -> Iterator[Samples]:
    """Yield the sound at `speed` times its pace. In all, n samples become round(n / speed)."""
    stretcher: _Stretcher | None = None
    taken = given = 0
    for block in blocks:
        stretcher = stretcher or _Stretcher(len(block), speed, rate_hz)
        taken += block.shape[1]
        out = stretcher.feed(block)
        given += out.shape[1]
        yield out
    if stretcher:
        yield stretcher.drain()[:, : round(taken / speed) - given]


class _Stretcher:
    def __init__(self, channels: int, speed: float, rate_hz: int) -> None:
        self._speed = speed
        self._hop, self._slack = round(HOP_S * rate_hz), round(SLACK_S * rate_hz)
        self._fade_in = np.sin(np.linspace(0, np.pi / 2, self._hop, False, dtype=np.float32)) ** 2
        # Places count input samples from the start of `_held`, which begins with some silence.
        lead = self._hop + self._slack
        self._held = np.zeros((channels, lead), np.float32)
        self._middle = lead
        """The middle of the latest frame."""
        self._due = lead + self._hop * speed
        """Where the middle of the next frame would be without a shift."""

    def feed(self, block: Samples) -> Samples:
        """Take more input, and return the output that can be made so far."""
        hop, slack = self._hop, self._slack
        held = np.concatenate([self._held, block], axis=1)
        pieces = [held[:, :0]]
        while max(round(self._due) + slack, self._middle + hop) + hop <= held.shape[1]:
            onward = held[:, self._middle : self._middle + 2 * hop]
            earliest = round(self._due) - hop - slack
            start = earliest + _best_shift(held[:, earliest : earliest + 2 * (hop + slack)], onward)
            old, new = onward[:, :hop], held[:, start : start + hop]
            pieces.append(old + (new - old) * self._fade_in)
            self._middle, self._due = start + hop, self._due + hop * self._speed
        used = min(self._middle, round(self._due) - hop - slack)
        self._held, self._middle, self._due = held[:, used:], self._middle - used, self._due - used
        return np.concatenate(pieces, axis=1)

    def drain(self) -> Samples:
        """Return the rest of the sound, followed by some silence."""
        return self.feed(np.zeros((len(self._held), 6 * self._hop), np.float32))


def _best_shift(region: Samples, model: Samples) -> int:
    """Return the shift at which `region` best correlates with the model's loudest channel."""
    channel = np.argmax(np.einsum("ij,ij->i", model, model))
    correlation = np.correlate(region[channel], model[channel])
    if not correlation.any():
        return len(correlation) // 2
    energy = np.cumsum(np.r_[0, region[channel]] ** 2, dtype=np.float64)
    width = model.shape[1]
    norms = np.sqrt(np.maximum(energy[width:] - energy[:-width], 1e-20))
    return int(np.argmax(correlation / norms))
