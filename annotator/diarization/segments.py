"""From each speaker's probabilities to segments with a confidence, and what they may miss."""

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from annotator.model.annotation import Kind, Segment, Tier
from annotator.model.spans import Span, Spans, covered_s, runs
from annotator.spatial.stft import Floats

LONGEST_INNER_PAUSE_S = 0.2  # The network speaks through silences up to this long.
SHORTEST_INNER_PAUSE_S = 0.05
SHORTEST_DOUBT_S = 0.12  # A briefer one is only about where exactly a boundary lies.
POSSIBLE = 0.3
"""Speech that stays this likely for SHORTEST_DOUBT_S, but is not marked, may have been missed."""


def find_tier(
    name: str, logits: Floats, hop_s: float, duration_s: float, kind: Kind = Kind.SPEAKER
) -> Tier:
    """Return one speaker's tier, from logits shaped (2, frames).

    The first of the two is for speaking, brief pauses included, and the second for making a sound.
    """
    speaking, sounding = logits
    spans = _above_zero(speaking, hop_s, duration_s)
    pauses = _above_zero(-sounding, hop_s, duration_s)
    pauses[:, 1] = np.minimum(pauses[:, 1], np.round(pauses[:, 0] + LONGEST_INNER_PAUSE_S, 3))
    pauses = pauses[pauses[:, 1] - pauses[:, 0] >= SHORTEST_INNER_PAUSE_S]
    firsts = np.searchsorted(pauses[:, 0], spans[:, 0], "right")
    lasts = np.searchsorted(pauses[:, 1], spans[:, 1], "left")
    inner = [(start, end) for start, end in pauses.tolist()]
    segments = tuple(
        Segment(start, end, confidence=confidence, pauses=tuple(inner[first:last]))
        for (start, end), confidence, first, last in zip(
            spans.tolist(), _confidences(spans, speaking, hop_s), firsts, lasts, strict=True
        )
    )
    missed = _missed(spans, speaking, hop_s, duration_s) if kind is Kind.SPEAKER else ()
    return Tier(name, kind, segments, missed=missed)


def _above_zero(logits: Floats, hop_s: float, duration_s: float) -> Spans:
    """Return the spans in which the logits are positive, with edges interpolated."""
    padded = np.r_[-np.abs(logits[0]) - 1e-6, logits, -np.abs(logits[-1]) - 1e-6]
    edges = runs(logits > 0)
    crossings = edges - 0.5 + padded[edges] / (padded[edges] - padded[edges + 1])
    spans = np.minimum(np.round(crossings * hop_s, 3), np.floor(duration_s * 1000) / 1000)
    return spans[spans[:, 1] > spans[:, 0]]


def _confidences(spans: Spans, speaking: Floats, hop_s: float) -> list[float]:
    """Return the lesser of two: the chance that a segment is real, and the share that is right."""
    chances = expit(speaking)
    risks = ndimage.grey_opening(np.minimum(chances, 1 - chances), round(SHORTEST_DOUBT_S / hop_s))
    frames = np.c_[np.floor(spans[:, 0] / hop_s), np.ceil(spans[:, 1] / hop_s)].astype(int)
    return [
        round(float(min(chances[first:last].max(), 1 - risks[first:last].mean())), 3)
        for first, last in frames.tolist()
    ]


def _missed(spans: Spans, speaking: Floats, hop_s: float, duration_s: float) -> tuple[Span, ...]:
    """Return the time in which speech is possible, well clear of that which is marked."""
    possible = _above_zero(speaking - np.float32(logit(POSSIBLE)), hop_s, duration_s)
    around = possible + np.array([-1, 1]) * LONGEST_INNER_PAUSE_S
    lengths_s = possible[:, 1] - possible[:, 0]
    # A blip that is too short to stay as a segment does not count as marking anything.
    marked = spans[spans[:, 1] - spans[:, 0] >= SHORTEST_DOUBT_S]
    kept = (lengths_s >= SHORTEST_DOUBT_S) & (covered_s(marked, around) == 0)
    return tuple((start, end) for start, end in possible[kept].tolist())
