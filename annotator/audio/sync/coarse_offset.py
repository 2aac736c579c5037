"""The rise and fall of loudness, which places one recorder on another's clock to about 20 ms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.audio.source import Source
from annotator.progress import Progress

FRAME_HZ = 50
BLOCK_S = 20
PHRASE_S = 20
MOST_PHRASES = 96
LEAST_CORRELATION = 0.25
MOST_DRIFT = 1e-3

Levels = NDArray[np.float32]
"""The power of each frame of 1 / FRAME_HZ seconds."""


@dataclass(frozen=True)
class Match:
    """At `time_s` of the session, the other recorder's clock is about `offset_s` ahead."""

    time_s: float
    offset_s: float

    def agrees_with(self, other: "Match") -> bool:
        slack_s = 2 / FRAME_HZ + MOST_DRIFT * abs(self.time_s - other.time_s)
        return abs(self.offset_s - other.offset_s) <= slack_s


def measure_levels(source: Source, progress: Progress) -> Levels:
    """All the channels together. Differences over 1/4 ms stress speech over hum and rumble."""
    step = max(source.rate_hz // 4000, 1)
    blocks = []
    for start_s in np.arange(0, source.duration_s, BLOCK_S):
        progress(start_s / source.duration_s, "Aligning the recorders")
        samples = source.read_seconds(start_s, BLOCK_S, source.rate_hz)[:, ::step]
        power = np.square(np.diff(samples, append=samples[:, -1:])).sum(axis=0)
        edges = np.arange(BLOCK_S * FRAME_HZ) * len(power) // (BLOCK_S * FRAME_HZ)
        blocks.append(np.add.reduceat(power, edges))
    return np.concatenate(blocks)[: int(source.duration_s * FRAME_HZ)]


def match_rhythm(ours: Levels, theirs: Levels, progress: Progress) -> list[Match]:
    """Where phrases of the shorter recording lie in the longer, if a neighbouring one agrees."""
    if len(ours) < len(theirs):
        mirrored = match_rhythm(theirs, ours, progress)
        return [Match(match.time_s + match.offset_s, -match.offset_s) for match in mirrored]
    length = min(PHRASE_S * FRAME_HZ, len(theirs) // 3)
    if length < FRAME_HZ:
        return []
    whole, phrases = _onsets(ours), _onsets(theirs)
    size = 1 << (len(whole) - 1).bit_length()
    spectrum = np.fft.rfft(whole, size)
    energy = np.cumsum(np.square(np.pad(whole, (1, 0)), dtype=np.float64))
    norms = np.sqrt(energy[length:] - energy[:-length])
    norms = np.maximum(norms, 0.3 * norms.max() + 1e-9)
    count = min(MOST_PHRASES, 2 * len(phrases) // length - 1)
    matches = []
    for start in np.linspace(0, len(phrases) - length, count).astype(int):
        progress(start / len(phrases), "Aligning the recorders")
        phrase = phrases[start : start + length]
        fit = np.fft.irfft(spectrum * np.fft.rfft(phrase, size).conj())[: len(norms)] / norms
        best = int(fit.argmax())
        if fit[best] > LEAST_CORRELATION * np.linalg.norm(phrase):
            matches.append(Match((best + length / 2) / FRAME_HZ, (start - best) / FRAME_HZ))
    return sorted(
        (
            match
            for at, match in enumerate(matches)
            if sum(map(match.agrees_with, matches[max(at - 2, 0) : at + 3])) > 1
        ),
        key=lambda match: match.time_s,
    )


def _onsets(levels: Levels) -> NDArray[np.float32]:
    """How sharply the level rises at each frame. Rises survive reverberation; decays do not."""
    floor = np.quantile(levels[levels > 0], 0.1) if levels.any() else 1
    logs = np.log(levels + floor)
    rises = np.clip(logs - np.concatenate([logs[:2], logs[:-2]]), 0, 2)
    return (rises - np.convolve(rises, np.full(25, 1 / 25), "same")).astype(np.float32)
