"""Putting segments into one tier and taking them out, while keeping it sorted and disjoint."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from annotator.model import spans
from annotator.model.annotation import SPEECH, Segment, Tier
from annotator.model.spans import Span, Spans

_start, _end = attrgetter("start_s"), attrgetter("end_s")


def within(tier: Tier, span: Span) -> range:
    """The indices of the segments that share time with the span, or that a cursor is inside."""
    first = bisect_right(tier.segments, span[0], key=_end)
    return range(first, max(bisect_left(tier.segments, span[1], key=_start), first))


def bounded(segment: Segment, start_s: float, end_s: float) -> Segment:
    """The segment with other bounds, checked, without the pauses that no longer lie inside."""
    pauses = tuple(pause for pause in segment.pauses if start_s < pause[0] and pause[1] < end_s)
    return replace(segment, start_s=float(start_s), end_s=float(end_s), pauses=pauses, checked=True)


def halves(segment: Segment, time_s: float) -> tuple[Segment, Segment]:
    return bounded(segment, segment.start_s, time_s), bounded(segment, time_s, segment.end_s)


def joined(segments: Sequence[Segment]) -> Segment:
    """One checked segment over all of them, with each different text. They are sorted by start."""
    texts = dict.fromkeys(segment.text for segment in segments if segment.text)
    return Segment(segments[0].start_s, max(map(_end, segments)), " ".join(texts), checked=True)


def fused(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    """Sorted, with those that overlap joined. Those that only touch stay apart."""
    groups: list[list[Segment]] = []
    reach_s = float("-inf")
    for segment in sorted(segments, key=_start):
        if segment.start_s >= reach_s:
            groups.append([])
        groups[-1].append(segment)
        reach_s = max(reach_s, segment.end_s)
    return tuple(group[0] if len(group) == 1 else joined(group) for group in groups)


def spliced(tier: Tier, old: range, new: Sequence[Segment]) -> Tier:
    """The tier with a run of its segments replaced, and its rejected time brought up to date."""
    segments = (*tier.segments[: old.start], *new, *tier.segments[old.stop :])
    if tier.kind not in SPEECH:
        return replace(tier, segments=segments)
    before, after = time_of(tier.segments[old.start : old.stop]), time_of(new)
    rejected = spans.subtract(spans.union(tier.rejected, before), after)
    too_short = clear_of(tier.too_short, spans.subtract(after, before))
    return replace(tier, segments=segments, rejected=as_tuples(rejected), too_short=too_short)


def inserted(tier: Tier, segments: Sequence[Segment]) -> Tier:
    """With more segments, each joined to those that it overlaps."""
    if not segments:
        return tier
    old = within(tier, (min(map(_start, segments)), max(map(_end, segments))))
    return spliced(tier, old, fused([*tier.segments[old.start : old.stop], *segments]))


def removed(tier: Tier, indices: Collection[int]) -> Tier:
    old = range(min(indices), max(indices) + 1)
    return spliced(tier, old, [tier.segments[index] for index in old if index not in indices])


def cut(tier: Tier, span: Span) -> tuple[Tier, list[Segment]]:
    """The tier without a stretch of time, and the pieces that were there."""
    old = within(tier, span)
    kept, taken = [], []
    for segment in tier.segments[old.start : old.stop]:
        if segment.start_s < span[0]:
            before, segment = halves(segment, span[0])
            kept.append(before)
        if segment.end_s > span[1]:
            segment, after = halves(segment, span[1])
            kept.append(after)
        taken.append(segment)
    return spliced(tier, old, kept), taken


def time_of(segments: Iterable[Segment]) -> Spans:
    return spans.union([(segment.start_s, segment.end_s) for segment in segments])


def clear_of(segments: tuple[Segment, ...], time: Spans) -> tuple[Segment, ...]:
    """Those of the segments that share nothing with that time."""
    if not len(time):
        return segments
    shared_s = spans.covered_s(time, spans.as_spans([(s.start_s, s.end_s) for s in segments]))
    return tuple(segment for segment, each in zip(segments, shared_s, strict=True) if each <= 0)


def as_tuples(time: Spans) -> tuple[Span, ...]:
    return tuple((start_s, end_s) for start_s, end_s in time.tolist())


def checked(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    return tuple(replace(segment, checked=True) for segment in segments)
