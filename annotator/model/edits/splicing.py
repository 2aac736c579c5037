"""Putting segments into one tier and taking them out, while keeping it sorted and disjoint."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from annotator.model import spans
from annotator.model.annotation import SPEECH, Kind, Origin, Segment, Tier
from annotator.model.spans import Span, Spans
from annotator.model.text import share_text, with_text_of, without_text

_start, _end = attrgetter("start_s"), attrgetter("end_s")


def within(tier: Tier, span: Span) -> range:
    """Return the indices of the segments that share time with a span, or that hold a cursor."""
    first = bisect_right(tier.segments, span[0], key=_end)
    return range(first, max(bisect_left(tier.segments, span[1], key=_start), first))


def resized(segment: Segment, start_s: float, end_s: float) -> Segment:
    """Return the segment with other bounds, and without the pauses that now lie outside them."""
    pauses = tuple(pause for pause in segment.pauses if start_s < pause[0] and pause[1] < end_s)
    moved = replace(segment, start_s=float(start_s), end_s=float(end_s), pauses=pauses)
    return with_text_of(moved, [segment])


def divided(segment: Segment, pieces: Iterable[Span], kind: Kind, keeper: int = 0) -> list[Segment]:
    """Return pieces of a segment. A code names them all; other text is shared out among them."""
    parts = [resized(segment, *piece) for piece in pieces]
    if kind is not Kind.CODES:
        return share_text(segment, parts, keeper)
    return [
        part if at == keeper else replace(without_text(part), text=segment.text)
        for at, part in enumerate(parts)
    ]


def joined(segments: Sequence[Segment], kind: Kind) -> Segment:
    """Return one segment over all of these, which are sorted by start, with all their text."""
    whole = Segment(
        segments[0].start_s,
        max(map(_end, segments)),
        checked=any(segment.checked for segment in segments),
        origin=Origin.PERSON,
        intensity=max(filter(None, (segment.intensity for segment in segments)), default=None),
    )
    whole = with_text_of(whole, segments)
    if kind in SPEECH:
        return whole
    return replace(whole, text=" ".join(dict.fromkeys(s.text for s in segments if s.text)))


def fused(segments: Iterable[Segment], kind: Kind) -> tuple[Segment, ...]:
    """Sort segments, and join those that overlap. Those that only touch stay apart."""
    groups: list[list[Segment]] = []
    reach_s = float("-inf")
    for segment in sorted(segments, key=_start):
        if segment.start_s >= reach_s:
            groups.append([])
        groups[-1].append(segment)
        reach_s = max(reach_s, segment.end_s)
    return tuple(group[0] if len(group) == 1 else joined(group, kind) for group in groups)


def spliced(tier: Tier, old: range, new: Sequence[Segment]) -> Tier:
    """Replace a run of a tier's segments, and bring its rejected time up to date."""
    segments = (*tier.segments[: old.start], *new, *tier.segments[old.stop :])
    if tier.kind not in SPEECH:
        return replace(tier, segments=segments)
    before, after = time_of(tier.segments[old.start : old.stop]), time_of(new)
    rejected = spans.subtract(spans.union(tier.rejected, before), after)
    too_short = clear_of(tier.too_short, spans.subtract(after, before))
    return replace(tier, segments=segments, rejected=as_tuples(rejected), too_short=too_short)


def inserted(tier: Tier, segments: Sequence[Segment]) -> Tier:
    """Add segments to a tier, each joined to those that it overlaps."""
    if not segments:
        return tier
    old = within(tier, (min(map(_start, segments)), max(map(_end, segments))))
    return spliced(tier, old, fused([*tier.segments[old.start : old.stop], *segments], tier.kind))


def removed(tier: Tier, indices: Collection[int]) -> Tier:
    old = range(min(indices), max(indices) + 1)
    return spliced(tier, old, [tier.segments[index] for index in old if index not in indices])


def cut(tier: Tier, span: Span, *, check: bool = True) -> tuple[Tier, list[Segment]]:
    """Return the tier without a stretch of time, and the pieces that were there.

    With `check`, a segment that is cut through counts as checked. Its text stays on the tier.
    """
    old = within(tier, span)
    kept: list[Segment] = []
    taken: list[Segment] = []
    for segment in tier.segments[old.start : old.stop]:
        cuts = sorted({time_s for time_s in span if segment.start_s < time_s < segment.end_s})
        if not cuts:
            taken.append(segment)
            continue
        bounds = pairwise([segment.start_s, *cuts, segment.end_s])
        pieces = divided(segment, bounds, tier.kind, keeper=int(segment.start_s >= span[0]))
        for piece in checked(pieces) if check else pieces:
            (taken if span[0] <= piece.start_s and piece.end_s <= span[1] else kept).append(piece)
    return spliced(tier, old, kept), taken


def time_of(segments: Iterable[Segment]) -> Spans:
    return spans.union([(segment.start_s, segment.end_s) for segment in segments])


def clear_of(segments: tuple[Segment, ...], time: Spans) -> tuple[Segment, ...]:
    """Return those of the segments that share nothing with that time."""
    if not len(time):
        return segments
    shared_s = spans.covered_s(time, spans.as_spans([(s.start_s, s.end_s) for s in segments]))
    return tuple(segment for segment, each in zip(segments, shared_s, strict=True) if each <= 0)


def as_tuples(time: Spans) -> tuple[Span, ...]:
    return tuple((start_s, end_s) for start_s, end_s in time.tolist())


def checked(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(replace(segment, checked=True) for segment in segments)
