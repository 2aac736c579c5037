"""From each speaker's probabilities to segments with a confidence."""

import numpy as np
from scipy.special import expit

from annotator.model.annotation import Segment
from annotator.model.spans import Spans, runs
from annotator.spatial.stft import Floats

LONGEST_INNER_PAUSE_S = 0.2  # The network speaks through silences up to this long.
SHORTEST_INNER_PAUSE_S = 0.05
BLAME_S = 0.4  # Speech missed this close to a segment lowers its confidence.


def find_segments(logits: Floats, hop_s: float, duration_s: float) -> list[tuple[Segment, ...]]:
    """Return each speaker's segments, from logits shaped (speakers, 2, frames).

    The first of the two is for speaking, brief pauses included, and the second for making a sound.
    """
    speaking = expit(logits[:, 0])
    risk = np.minimum(speaking, 1 - speaking)
    overlooked = np.sum(risk * (speaking < 0.5), axis=0)
    return [
        _segments(own[0], own[1], overlooked + own_risk * (own[0] > 0), hop_s, duration_s)
        for own, own_risk in zip(logits, risk, strict=True)
    ]


def _segments(
    speaking: Floats, sounding: Floats, risk: Floats, hop_s: float, duration_s: float
) -> tuple[Segment, ...]:
    """Return one speaker's segments. `risk` is the chance of an error in each frame."""
    spans = _above_zero(speaking, hop_s, duration_s)
    pauses = _above_zero(-sounding, hop_s, duration_s)
    pauses[:, 1] = np.minimum(pauses[:, 1], np.round(pauses[:, 0] + LONGEST_INNER_PAUSE_S, 3))
    pauses = pauses[pauses[:, 1] - pauses[:, 0] >= SHORTEST_INNER_PAUSE_S]
    firsts = np.searchsorted(pauses[:, 0], spans[:, 0], "right")
    lasts = np.searchsorted(pauses[:, 1], spans[:, 1], "left")
    inner = [(start, end) for start, end in pauses.tolist()]
    return tuple(
        Segment(start, end, confidence=confidence, pauses=tuple(inner[first:last]))
        for (start, end), confidence, first, last in zip(
            spans.tolist(), _confidences(spans, risk, hop_s).tolist(), firsts, lasts, strict=True
        )
    )


def _above_zero(logits: Floats, hop_s: float, duration_s: float) -> Spans:
    """Return the spans in which the logits are positive, with edges interpolated."""
    padded = np.r_[-np.abs(logits[0]) - 1e-6, logits, -np.abs(logits[-1]) - 1e-6]
    edges = runs(logits > 0)
    crossings = edges - 0.5 + padded[edges] / (padded[edges] - padded[edges + 1])
    spans = np.minimum(np.round(crossings * hop_s, 3), np.floor(duration_s * 1000) / 1000)
    return spans[spans[:, 1] > spans[:, 0]]


def _confidences(spans: Spans, risk: Floats, hop_s: float) -> np.ndarray:
    """Estimate the share of each segment that is right, counting speech missed around it."""
    so_far_s = np.r_[0, risk.cumsum(dtype=np.float64)] * hop_s
    between = (spans[1:, 0] + spans[:-1, 1]) / 2
    starts = np.maximum(spans[:, 0] - BLAME_S, np.r_[0, between])
    ends = np.minimum(spans[:, 1] + BLAME_S, np.r_[between, np.inf])
    before, after = np.interp([starts, ends], np.arange(len(so_far_s)) * hop_s, so_far_s)
    lengths_s = spans[:, 1] - spans[:, 0]
    return np.round(lengths_s / (lengths_s + after - before), 3)
