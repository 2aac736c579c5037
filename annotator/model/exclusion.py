"""Excluded ranges, and what is left of an annotation once they are applied.

Only the session file may hold what was said, noted or coded in an excluded range, or why it was
excluded. Every other output is made from the result of `redact`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NewType

import numpy as np
from numpy.typing import ArrayLike

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Origin, Rating, Segment, Tier, Word
from annotator.model.edits import lanes, splicing
from annotator.model.session import Session
from annotator.model.spans import Spans
from annotator.model.text import has_text, text_span, with_words, without_text

Redacted = NewType("Redacted", Annotation)
"""An annotation that may leave the program. Whatever writes an output takes only this type."""

TOUCHING_S = 1e-6


def redact(annotation: Annotation, also: ArrayLike = ()) -> Redacted:
    """Return the annotation without anything written about its excluded ranges, or about `also`.

    The ranges themselves stay, and so does the timing of speech. Text that cannot be cut at a
    word goes whole if any of it may have been spoken in a range.
    """
    excluded = spans.union(annotation.time_of(Kind.EXCLUDED), also)
    if not len(excluded):
        return Redacted(annotation)
    tiers = tuple(
        replace(
            tier, segments=tuple(p for pieces in visible_pieces(tier, excluded) for p in pieces)
        )
        for tier in annotation.tiers
    )
    ratings = tuple(_visible_ratings(annotation.ratings, excluded))
    return Redacted(replace(annotation, tiers=tiers, ratings=ratings))


def with_exclusions(
    annotation: Annotation, ranges: ArrayLike, origin: Origin = Origin.IMPORT
) -> Annotation:
    """Return the annotation with these ranges excluded too."""
    new = spans.subtract(spans.union(ranges), annotation.time_of(Kind.EXCLUDED))
    new = new[np.diff(new)[:, 0] > TOUCHING_S]
    if not len(new):
        return annotation
    annotation, lane = lanes.with_lane(annotation, Kind.EXCLUDED, lanes.EXCLUDED)
    # The annotation may be shorter than the recording, and the ranges must hold beyond its end.
    added = [Segment(start_s, end_s, origin=origin) for start_s, end_s in new.tolist()]
    return annotation.with_tier(lane, splicing.inserted(annotation.tiers[lane], added))


def keeping_exclusions(chosen: Session, others: Iterable[Session]) -> Session:
    """Return the version of the work that a person chose, with all that the others exclude."""
    ranges = spans.union(*(other.annotation.time_of(Kind.EXCLUDED) for other in others))
    return replace(chosen, annotation=with_exclusions(chosen.annotation, ranges, Origin.PERSON))


def visible_pieces(tier: Tier, excluded: Spans) -> list[list[Segment]]:
    """Return what is left of each of a tier's segments."""
    if tier.kind is Kind.EXCLUDED:
        return [[without_text(segment)] for segment in tier.segments]
    touched = _touched(spans.as_spans([*map(text_span, tier.segments)]), excluded).tolist()
    return [
        _left_of(segment, tier.kind, excluded) if is_touched else [segment]
        for segment, is_touched in zip(tier.segments, touched, strict=True)
    ]


def _left_of(segment: Segment, kind: Kind, excluded: Spans) -> list[Segment]:
    if kind in SPEECH and segment.words:
        return [with_words(without_text(segment), _visible_words(segment.words, excluded))]
    if kind in SPEECH:
        return [without_text(segment) if has_text(segment) else segment]
    if kind is not Kind.CODES:
        return []
    outside = spans.subtract(spans.as_spans((segment.start_s, segment.end_s)), excluded).tolist()
    return [
        replace(without_text(segment), start_s=start_s, end_s=end_s, text=segment.text)
        for start_s, end_s in outside
    ]


def _visible_words(words: tuple[Word, ...], excluded: Spans) -> list[Word]:
    touched = _touched(spans.as_spans([(word.start_s, word.end_s) for word in words]), excluded)
    return [word for word, is_touched in zip(words, touched, strict=True) if not is_touched]


def _visible_ratings(ratings: tuple[Rating, ...], excluded: Spans) -> Iterator[Rating]:
    for rating in ratings:
        (hidden_s,) = spans.covered_s(excluded, spans.as_spans((rating.start_s, rating.end_s)))
        if hidden_s <= TOUCHING_S:
            yield rating
        elif hidden_s < rating.end_s - rating.start_s - TOUCHING_S:
            yield replace(rating, comment="")


def _touched(stretches: Spans, excluded: Spans) -> spans.Flags:
    """Return whether each stretch, which may be a point, reaches into the excluded time."""
    shared = spans.covered_s(excluded, stretches) > TOUCHING_S
    return shared | spans.contains(excluded, stretches.mean(axis=1))
