"""Which segments are checked or doubtful, and the places that a review asks about.

Only a segment that a person listened to is checked. One that is merely locked, as after a swap of
speakers, or that only has text, still counts as unchecked.
"""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.model import spans
from annotator.model.annotation import DOUBTFUL_BELOW, SPEECH, Annotation, Kind, Tier
from annotator.model.edits import segments, splicing
from annotator.model.edits.lanes import lanes_of
from annotator.model.session import DoubtfulStretch, Session
from annotator.model.spans import Flags, Span, Spans

TIERS_KEPT = 48
MOST_ALONE_S = 0.3
"""Speech that has the floor to itself for longer is asked about as a turn, not as an overlap."""


@dataclass(frozen=True)
class ReviewState:
    """Arrays with a value for each segment of a tier."""

    checked: NDArray[np.bool_]
    confidence: NDArray[np.float64]
    """NaN where the diarizer gave none."""
    doubtful: NDArray[np.bool_]
    missed: Spans
    """Apart from the segments: where the speaker may have spoken, and nobody has said yet."""


_known: dict[int, tuple[Tier, ReviewState]] = {}
"""The cache, oldest first. Its key is the tier's id, since hashing would visit every segment."""


def review_state(tier: Tier) -> ReviewState:
    """Return the state of a tier's segments, which is cached for the latest tiers."""
    entry = _known.pop(id(tier), None) or (tier, _measured(tier))
    _known[id(tier)] = entry
    for oldest in list(_known)[:-TIERS_KEPT]:  # a study's workers ask too
        _known.pop(oldest, None)
    return entry[1]


def _measured(tier: Tier) -> ReviewState:
    checked = np.frombuffer(bytes(map(attrgetter("checked"), tier.segments)), bool)
    confidence = np.array([segment.confidence for segment in tier.segments], float)
    doubtful = ~checked & (confidence < DOUBTFUL_BELOW) & (tier.kind is Kind.SPEAKER)
    missed = spans.as_spans(tier.missed)
    for decided in (tier.spans, spans.as_spans(tier.rejected)) if len(missed) else ():
        missed = missed[spans.covered_s(decided, missed) < 1e-6]
    return ReviewState(checked, confidence, doubtful, missed)


class Place(NamedTuple):
    """Something to ask a person about. Places sort by time."""

    span: Span
    lane: int
    segment: int | None
    """Its index in the lane, or None for speech that may have been missed."""
    stretch: DoubtfulStretch | None = None
    """The doubtful stretch that it stands for, as its least sure segment."""


def open_places(
    session: Session, *, thorough: bool = False, inside: DoubtfulStretch | None = None
) -> list[Place]:
    """Return what a review has yet to ask, in order of time. Excluded time needs no review.

    That is unassigned, doubtful and missed speech. A doubtful stretch counts as one place, unless
    the review goes `inside` it. A `thorough` review asks about all that is not checked.
    """
    annotation = session.annotation
    stretches = session.diarization.stretches if session.diarization else ()
    folded = () if thorough or inside else stretches
    passed = spans.union([(each.start_s, each.end_s) for each in folded])
    excluded = annotation.time_of(Kind.EXCLUDED)
    places = [place for each in folded if (place := _sample_of(annotation, each, excluded))]
    for lane in lanes_of(annotation, *SPEECH):
        tier = annotation.tiers[lane]
        state, assigned = review_state(tier), tier.kind is Kind.SPEAKER
        wanted = (~state.checked if thorough else state.doubtful) | (not assigned)
        indices = np.flatnonzero(wanted)
        times = np.r_[tier.spans[indices], state.missed]
        asked = _included(times, excluded) & (_within(times, inside) if inside else True)
        if assigned:
            asked &= ~spans.contains(passed, times.mean(axis=1))
        numbers = [*indices.tolist(), *[None] * len(state.missed)]
        places += [
            Place((start_s, end_s), lane, number)
            for (start_s, end_s), number, ask in zip(times.tolist(), numbers, asked, strict=True)
            if ask
        ]
    return sorted(places, key=attrgetter("span", "lane"))


def _included(times: Spans, excluded: Spans) -> Flags:
    return spans.covered_s(excluded, times) < times[:, 1] - times[:, 0] - 1e-6


def _within(times: Spans, stretch: DoubtfulStretch) -> Flags:
    return spans.contains(spans.as_spans((stretch.start_s, stretch.end_s)), times.mean(axis=1))


def _sample_of(annotation: Annotation, stretch: DoubtfulStretch, excluded: Spans) -> Place | None:
    """Return a stretch's least sure segment, or None once a person has decided on any of them."""
    least: list[tuple[float, int, int]] = []
    for lane in lanes_of(annotation, Kind.SPEAKER):
        tier = annotation.tiers[lane]
        state, held = review_state(tier), _within(tier.spans, stretch)
        if state.checked[held].any() or _within(spans.as_spans(tier.rejected), stretch).any():
            return None
        indices = np.flatnonzero(held)[_included(tier.spans[held], excluded)]
        if len(indices):
            sure = np.nan_to_num(state.confidence[indices], nan=1)
            least.append((sure.min(), lane, int(indices[sure.argmin()])))
    if not least:
        return None
    _, lane, index = min(least)
    segment = annotation.tiers[lane].segments[index]
    return Place((segment.start_s, segment.end_s), lane, index, stretch)


def is_overlap(annotation: Annotation, lane: int, span: Span) -> bool:
    """Return whether another speaker has the floor during this stretch of a lane."""
    window, length_s = spans.as_spans(span), span[1] - span[0]
    others = [tier.spans for tier in annotation.speakers if tier is not annotation.tiers[lane]]
    shared_s = spans.total_s(spans.union(*(spans.intersect(window, each) for each in others)))
    return length_s - shared_s <= min(MOST_ALONE_S, length_s / 2)


def is_missed(annotation: Annotation, lane: int, span: Span) -> bool:
    """Return whether this is a place where the lane's speaker may have been missed."""
    return list(span) in review_state(annotation.tiers[lane]).missed.tolist()


def settle_missed(annotation: Annotation, lane: int, span: Span, heard: int | None) -> Annotation:
    """Record whose lane the speech that may have been missed belongs in, if anybody's."""
    tier = annotation.tiers[lane]
    rejected = splicing.as_tuples(spans.union(tier.rejected, span))
    annotation = annotation.with_tier(lane, replace(tier, rejected=rejected))
    if heard is None or (heard != lane and splicing.within(annotation.tiers[heard], span)):
        return annotation
    return segments.add(annotation, heard, span)


def progress(session: Session, *, thorough: bool) -> tuple[int, int]:
    """Return how many places are settled and how many there are, also after reopening."""
    left = len(open_places(session, thorough=thorough))
    if thorough:
        done = sum(int(review_state(tier).checked.sum()) for tier in session.annotation.speakers)
        return done, done + left
    found = session.diarization.annotation if session.diarization else session.annotation
    total = max(len(open_places(replace(session, annotation=found))), left)
    return total - left, total
