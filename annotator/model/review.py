"""Which segments are checked or doubtful, and which of them a review visits next.

Only a segment that a person listened to is checked. One that is merely locked, as after a swap of
speakers, or that only has text, still counts as unchecked.
"""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from annotator.model import spans
from annotator.model.annotation import DOUBTFUL_BELOW, SPEECH, Annotation, Kind, Tier
from annotator.model.edits.lanes import lanes_of
from annotator.model.edits.segments import Pick
from annotator.model.session import Session

TIERS_KEPT = 48


@dataclass(frozen=True)
class ReviewState:
    """Arrays with a value for each segment of a tier."""

    checked: NDArray[np.bool_]
    confidence: NDArray[np.float64]
    """NaN where the diarizer gave none."""
    doubtful: NDArray[np.bool_]


_known: dict[int, tuple[Tier, ReviewState]] = {}
"""The cache, oldest first. Its key is the tier's id, since hashing would visit every segment."""


def review_state(tier: Tier) -> ReviewState:
    """Return the state of a tier's segments, which is cached for the latest tiers."""
    entry = _known.pop(id(tier), None) or (tier, _measured(tier))
    _known[id(tier)] = entry
    if len(_known) > TIERS_KEPT:
        del _known[next(iter(_known))]
    return entry[1]


def _included(annotation: Annotation, tier: Tier) -> NDArray[np.bool_]:
    """Return whether any of each segment is outside excluded time. The rest needs no review."""
    if not annotation.of_kind(Kind.EXCLUDED):
        return np.ones(len(tier.segments), bool)
    lengths_s = tier.spans[:, 1] - tier.spans[:, 0]
    return spans.covered_s(annotation.time_of(Kind.EXCLUDED), tier.spans) < lengths_s - 1e-6


def doubtful_count(annotation: Annotation) -> int:
    masks = (
        review_state(tier).doubtful & _included(annotation, tier) for tier in annotation.speakers
    )
    return sum(int(mask.sum()) for mask in masks)


def unassigned_count(annotation: Annotation) -> int:
    return sum(int(_included(annotation, t).sum()) for t in annotation.of_kind(Kind.UNASSIGNED))


def _measured(tier: Tier) -> ReviewState:
    checked = np.frombuffer(bytes(map(attrgetter("checked"), tier.segments)), bool)
    confidence = np.array([segment.confidence for segment in tier.segments], float)
    doubtful = ~checked & (confidence < DOUBTFUL_BELOW) & (tier.kind is Kind.SPEAKER)
    return ReviewState(checked, confidence, doubtful)


def open_places(annotation: Annotation, *, thorough: bool) -> int:
    """Count the unassigned and doubtful segments, or if `thorough` all that are not checked."""
    masks = (
        ~review_state(tier).checked & _included(annotation, tier) for tier in annotation.speakers
    )
    unchecked = sum(int(mask.sum()) for mask in masks)
    return unassigned_count(annotation) + (unchecked if thorough else doubtful_count(annotation))


def review_progress(session: Session, *, thorough: bool) -> tuple[int, int]:
    """Return how many places are settled and how many there are, also after reopening."""
    annotation, left = session.annotation, open_places(session.annotation, thorough=thorough)
    if thorough:
        speech = (tier for tier in annotation.tiers if tier.kind in SPEECH)
        total = sum(int(_included(annotation, tier).sum()) for tier in speech)
    else:
        found = session.diarization.annotation if session.diarization else annotation
        total = max(open_places(found, thorough=False), left)
    return total - left, total


def next_place(
    annotation: Annotation, skipped: set[tuple[int, float]], *, thorough: bool
) -> Pick | None:
    """Return the next place: unassigned speech in order, then the least sure, then the rest."""
    best: list[tuple[float, Pick]] = []
    for lane in lanes_of(annotation, *SPEECH):
        tier = annotation.tiers[lane]
        state, starts_s = review_state(tier), tier.spans[:, 0]
        place = starts_s / (annotation.end_s + 1)
        if tier.kind is Kind.UNASSIGNED:
            ranks = place - 2
        else:
            ranks = np.where(~state.checked & thorough, place + 2, np.inf)
            ranks = np.where(state.doubtful, state.confidence, ranks)
        ranks[np.isin(starts_s, [start_s for at, start_s in skipped if at == lane])] = np.inf
        ranks[~_included(annotation, tier)] = np.inf
        if np.isfinite(ranks).any():
            best.append((ranks.min(), (lane, int(ranks.argmin()))))
    return min(best)[1] if best else None
