"""Where each segment stands: checked by a person, doubted by the diarizer, or neither."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from annotator.model import spans
from annotator.model.annotation import DOUBTFUL_BELOW, Annotation, Kind, Tier

TIERS_KEPT = 48


@dataclass(frozen=True)
class Standing:
    """A value for each segment of a tier."""

    checked: NDArray[np.bool_]
    confidence: NDArray[np.float64]
    """NaN where the diarizer gave none."""
    doubtful: NDArray[np.bool_]


_known: dict[int, tuple[Tier, Standing]] = {}
"""By the tier's identity, since hashing it would visit every segment. The latest used is last."""


def standing(tier: Tier) -> Standing:
    entry = _known.pop(id(tier), None) or (tier, _measured(tier))
    _known[id(tier)] = entry
    if len(_known) > TIERS_KEPT:
        del _known[next(iter(_known))]
    return entry[1]


def included(annotation: Annotation, tier: Tier) -> NDArray[np.bool_]:
    """Whether any of each segment will be analysed. The rest needs no review."""
    if not annotation.of_kind(Kind.EXCLUDED):
        return np.ones(len(tier.segments), bool)
    lengths_s = tier.spans[:, 1] - tier.spans[:, 0]
    return spans.covered_s(annotation.time_of(Kind.EXCLUDED), tier.spans) < lengths_s - 1e-6


def doubtful_count(annotation: Annotation) -> int:
    masks = (standing(tier).doubtful & included(annotation, tier) for tier in annotation.speakers)
    return sum(int(mask.sum()) for mask in masks)


def unassigned_count(annotation: Annotation) -> int:
    return sum(int(included(annotation, t).sum()) for t in annotation.of_kind(Kind.UNASSIGNED))


def _measured(tier: Tier) -> Standing:
    checked = np.frombuffer(bytes(map(attrgetter("checked"), tier.segments)), bool)
    confidence = np.array([segment.confidence for segment in tier.segments], float)
    doubtful = ~checked & (confidence < DOUBTFUL_BELOW) & (tier.kind is Kind.SPEAKER)
    return Standing(checked, confidence, doubtful)
