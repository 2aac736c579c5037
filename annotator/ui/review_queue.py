"""Which places a review still has to visit, and in what order."""

import numpy as np

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits.lanes import lanes_of
from annotator.model.edits.segments import Pick
from annotator.model.session import Session
from annotator.ui.standing import doubtful_count, included, standing, unassigned_count


def open_places(annotation: Annotation, *, thorough: bool) -> int:
    """Unassigned and doubtful segments, or if `thorough` all that are not checked."""
    masks = (~standing(tier).checked & included(annotation, tier) for tier in annotation.speakers)
    unchecked = sum(int(mask.sum()) for mask in masks)
    return unassigned_count(annotation) + (unchecked if thorough else doubtful_count(annotation))


def progress(session: Session, *, thorough: bool) -> tuple[int, int]:
    """How many places are settled, and of how many. It carries over when a session is reopened."""
    annotation, left = session.annotation, open_places(session.annotation, thorough=thorough)
    if thorough:
        total = sum(len(tier.segments) for tier in annotation.tiers if tier.kind in SPEECH)
    else:
        found = session.diarization.annotation if session.diarization else annotation
        total = max(open_places(found, thorough=False), left)
    return total - left, total


def next_place(
    annotation: Annotation, skipped: set[tuple[int, float]], *, thorough: bool
) -> Pick | None:
    """Unassigned speech in order, then the least sure first, then the rest in order."""
    best: list[tuple[float, Pick]] = []
    for lane in lanes_of(annotation, *SPEECH):
        tier = annotation.tiers[lane]
        state, starts_s = standing(tier), tier.spans[:, 0]
        place = starts_s / (annotation.end_s + 1)
        if tier.kind is Kind.UNASSIGNED:
            ranks = place - 2
        else:
            ranks = np.where(~state.checked & thorough, place + 2, np.inf)
            ranks = np.where(state.doubtful, state.confidence, ranks)
        ranks[np.isin(starts_s, [start_s for at, start_s in skipped if at == lane])] = np.inf
        ranks[~included(annotation, tier)] = np.inf
        if np.isfinite(ranks).any():
            best.append((ranks.min(), (lane, int(ranks.argmin()))))
    return min(best)[1] if best else None
