"""Pieces of speech that are analysed one at a time, and their frames once joined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import FRAME, Frames
from annotator.model.spans import Indices, Spans, as_spans

SHORTEST_PIECE_S = 0.1


@dataclass(frozen=True)
class Track:
    """One speaker's frames."""

    frames: Frames
    piece: Indices
    duration_s: Numbers
    """Each frame's share of the time of its piece."""

    @classmethod
    def join(cls, spans: Spans, pieces: Sequence[Frames]) -> "Track":
        counts = np.array([len(frames) for frames in pieces], int)
        piece = np.repeat(np.arange(len(counts)), counts)
        frames = np.concatenate([np.zeros(0, FRAME), *pieces])
        return cls(frames, piece, np.diff(spans).ravel()[piece] / counts[piece])

    @property
    def voiced(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.frames["f0_hz"])

    def without(self, dropped: NDArray[np.bool_]) -> "Track":
        return Track(self.frames[~dropped], self.piece[~dropped], self.duration_s[~dropped])


def long_enough(spans: Spans) -> Spans:
    """The spans that Praat can analyse."""
    return spans[np.diff(spans).ravel() >= SHORTEST_PIECE_S]


def divided(spans: Spans, longest_s: float) -> Spans:
    """Longer spans are cut into equal parts."""
    pieces: list[tuple[float, float]] = []
    for start_s, end_s in spans.tolist():
        count = math.ceil((end_s - start_s) / longest_s)
        inner = (start_s + (end_s - start_s) * at / count for at in range(1, count))
        pieces += pairwise([start_s, *inner, end_s])
    return as_spans(pieces)
