"""Edits of segments and of stretches of time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import IntEnum

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Origin, Segment
from annotator.model.edits import codes, splicing
from annotator.model.spans import Span
from annotator.model.text import (
    fitted,
    joined_text,
    retyped,
    share_text,
    text_span,
    with_own_words,
    words_of,
)

type Pick = tuple[int, int]
"""A segment, as the index of its tier and its index there."""

SHORTEST_S = 0.01


class Edge(IntEnum):
    START = 0
    END = 1


def add(
    annotation: Annotation, lane: int, time: Span | Sequence[Span], text: str = ""
) -> Annotation:
    """Add segments, joined to those they overlap."""
    tier = annotation.tiers[lane]
    if tier.kind is Kind.POINTS:
        raise AnnotatorError(f"“{tier.name}” holds points in time, not segments.")
    if tier.kind is Kind.CODES:
        raise AnnotatorError("Codes are added from the Codes tab.")
    ends = spans.as_spans(time).clip(annotation.start_s, annotation.end_s).tolist()
    made = [
        Segment(start_s, end_s, text, checked=True, origin=Origin.PERSON)
        for start_s, end_s in ends
        if end_s > start_s
    ]
    return annotation.with_tier(lane, splicing.inserted(tier, made))


def erase(annotation: Annotation, lane: int, span: Span) -> Annotation:
    """Remove whatever the lane holds in a stretch of time."""
    if span[1] <= span[0]:
        return annotation
    return annotation.with_tier(lane, splicing.cut(annotation.tiers[lane], span)[0])


def delete(annotation: Annotation, picks: Iterable[Pick]) -> Annotation:
    for lane, indices in _by_lane(picks).items():
        annotation = annotation.with_tier(lane, splicing.removed(annotation.tiers[lane], indices))
    return codes.tidied(annotation)


def edge_limits(annotation: Annotation, pick: Pick, edge: Edge) -> Span:
    """Return how far a boundary can move: up to the next segment, or into one that shares it."""
    segments, index = annotation.tiers[pick[0]].segments, pick[1]
    own = segments[index]
    room_s = min(SHORTEST_S, own.duration_s)
    if edge is Edge.START:
        if index == 0:
            return min(annotation.start_s, own.start_s), own.end_s - room_s
        other = segments[index - 1]
        shared = other.end_s == own.start_s
        earliest_s = min(other.start_s + SHORTEST_S, other.end_s) if shared else other.end_s
        return earliest_s, own.end_s - room_s
    if index == len(segments) - 1:
        return own.start_s + room_s, max(annotation.end_s, own.end_s)
    other = segments[index + 1]
    shared = other.start_s == own.end_s
    latest_s = max(other.end_s - SHORTEST_S, other.start_s) if shared else other.start_s
    return own.start_s + room_s, latest_s


def move_edge(annotation: Annotation, pick: Pick, edge: Edge, time_s: float) -> Annotation:
    """Move a boundary as near to the time as it can go. One that is shared moves for both."""
    lane, index = pick
    tier = annotation.tiers[lane]
    low_s, high_s = edge_limits(annotation, pick, edge)
    time_s = min(max(time_s, low_s), high_s)
    was_s = tier.segments[index].end_s if edge else tier.segments[index].start_s
    if time_s == was_s or tier.kind is Kind.POINTS:
        return annotation

    def moved(segment: Segment) -> Segment:
        if segment.start_s == was_s:
            return replace(splicing.resized(segment, time_s, segment.end_s), checked=True)
        if segment.end_s == was_s:
            return replace(splicing.resized(segment, segment.start_s, time_s), checked=True)
        return segment

    old = range(max(index - 1 + edge, 0), min(index + 1 + edge, len(tier.segments)))
    before = tier.segments[old.start : old.stop]
    new = [moved(segment) for segment in before]
    shared = len(before) == 2 and before[0].end_s == before[1].start_s
    if shared and any(s.words for s in before) and all(s.words or not s.text for s in before):
        new = share_text(splicing.joined(before, tier.kind), new, keeper=0)
    return annotation.with_tier(lane, splicing.spliced(tier, old, new))


def split(annotation: Annotation, lane: int, time_s: float) -> Annotation:
    """Split the segment at a time. A code names both halves; untimed text stays with the first."""
    tier = annotation.tiers[lane]
    old = splicing.within(tier, (time_s, time_s))
    if not old:
        return annotation
    whole = tier.segments[old.start]
    halves = splicing.divided(whole, [(whole.start_s, time_s), (time_s, whole.end_s)], tier.kind)
    return annotation.with_tier(lane, splicing.spliced(tier, old, splicing.checked(halves)))


def split_before_word(annotation: Annotation, pick: Pick, number: int) -> Annotation:
    """Split a segment between two of its `words_of`, unless the word is at one of its ends."""
    lane, index = pick
    tier = annotation.tiers[lane]
    whole = tier.segments[index]
    words = fitted(words_of(whole), (whole.start_s, whole.end_s))
    if not 0 < number < len(words):
        return annotation
    time_s = (words[number - 1].end_s + words[number].start_s) / 2
    halves = []
    for span, part in (
        ((whole.start_s, time_s), slice(number)),
        ((time_s, whole.end_s), slice(number, None)),
    ):
        half = splicing.resized(whole, *span)
        if whole.words:
            halves.append(with_own_words(half, whole.words[part]))
        else:  # Either half's text may have been spoken anywhere in the whole.
            text = joined_text(word.text for word in words[part])
            halves.append(replace(half, text=text, text_span=text_span(whole)))
    old = range(index, index + 1)
    return annotation.with_tier(lane, splicing.spliced(tier, old, splicing.checked(halves)))


def reassign_words(annotation: Annotation, pick: Pick, words: range, to_lane: int) -> Annotation:
    """Give some consecutive `words_of` a segment, with their time, to another lane."""
    lane, index = pick
    annotation = split_before_word(annotation, pick, words.stop)
    annotation = split_before_word(annotation, pick, words.start)
    return reassign(annotation, [(lane, index + (words.start > 0))], to_lane)


def merge(annotation: Annotation, picks: Iterable[Pick]) -> Annotation:
    """Make one segment in each lane, from the first that is picked to the last."""
    for lane, indices in _by_lane(picks).items():
        tier, old = annotation.tiers[lane], range(min(indices), max(indices) + 1)
        run = tier.segments[old.start : old.stop]
        if tier.kind is Kind.CODES and len({segment.text for segment in run}) > 1:
            raise AnnotatorError("Segments with different codes cannot be merged.")
        if len(run) > 1 and tier.kind is not Kind.POINTS:
            merged = splicing.spliced(
                tier, old, splicing.checked([splicing.joined(run, tier.kind)])
            )
            annotation = annotation.with_tier(lane, merged)
    return annotation


def reassign(annotation: Annotation, picks: Iterable[Pick], to_lane: int) -> Annotation:
    """Give the picked speech to another lane. What is there already becomes checked."""
    speech = [pick for pick in dict.fromkeys(picks) if annotation.tiers[pick[0]].kind in SPEECH]
    annotation = check(annotation, [pick for pick in speech if pick[0] == to_lane])
    moving = [pick for pick in speech if pick[0] != to_lane]
    segments = [annotation.tiers[lane].segments[index] for lane, index in moving]
    return _given(delete(annotation, moving), segments, to_lane)


def reassign_span(annotation: Annotation, lane: int, span: Span, to_lane: int) -> Annotation:
    """Give one lane's speech within a stretch of time to another lane."""
    tier, pieces = splicing.cut(annotation.tiers[lane], span)
    return _given(annotation.with_tier(lane, tier), pieces, to_lane)


def check(annotation: Annotation, picks: Iterable[Pick], checked: bool = True) -> Annotation:
    for lane, indices in _by_lane(picks).items():
        segments = list(annotation.tiers[lane].segments)
        for index in indices:
            segments[index] = replace(segments[index], checked=checked)
        tier = replace(annotation.tiers[lane], segments=tuple(segments))
        annotation = annotation.with_tier(lane, tier)
    return annotation


def set_text(annotation: Annotation, pick: Pick, text: str) -> Annotation:
    """Replace a segment's text, which says nothing about whether its timing is right."""
    lane, index = pick
    tier = annotation.tiers[lane]
    old = tier.segments[index]
    written = retyped(old, text) if tier.kind in SPEECH else replace(old, text=text, text_span=None)
    return annotation.with_tier(lane, splicing.spliced(tier, range(index, index + 1), [written]))


def _given(annotation: Annotation, segments: list[Segment], lane: int) -> Annotation:
    # The diarizer's confidence was about another speaker.
    segments = [
        replace(segment, checked=True, confidence=None, origin=Origin.PERSON)
        for segment in segments
    ]
    return annotation.with_tier(lane, splicing.inserted(annotation.tiers[lane], segments))


def _by_lane(picks: Iterable[Pick]) -> dict[int, set[int]]:
    lanes: dict[int, set[int]] = {}
    for lane, index in picks:
        lanes.setdefault(lane, set()).add(index)
    return lanes
