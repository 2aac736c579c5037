"""Settling a disagreement: making the session say, for a stretch of time, what one side says."""

from dataclasses import replace

from annotator.agreement.overlay import match_speakers
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.edits import lanes, segments, splicing
from annotator.model.exclusion import redact
from annotator.model.spans import Span
from annotator.model.text import with_text_of

_REACH_S = 1e-6
"""Added speech reaches this far into a segment that it touches, which joins the two."""


def adopt(annotation: Annotation, side: Annotation, span: Span) -> Annotation:
    """Make the speakers' lanes say what `side` says within the span, and mark that as checked.

    A speaker who is new gets a lane. With the annotation itself as the side, this confirms it.
    A new segment brings its text, except what the side excludes. A piece of a segment brings only
    the timed words that lie in it, so no text is ever copied onto several pieces.
    """
    side = redact(side)
    for ours, theirs in match_speakers(annotation, side):
        source = Tier("") if theirs is None else side.speakers[theirs]
        if ours is None:
            if not splicing.within(source, span):
                continue
            annotation, ours = _with_speaker(annotation, source.name), -1
        annotation = _copied(
            annotation, lanes.lanes_of(annotation, Kind.SPEAKER)[ours], source, span
        )
    return annotation


def _with_speaker(annotation: Annotation, name: str) -> Annotation:
    taken = name.casefold() in {tier.name.casefold() for tier in annotation.speakers}
    annotation = lanes.add_speaker(annotation)
    lane = lanes.lanes_of(annotation, Kind.SPEAKER)[-1]
    return annotation if taken else lanes.rename(annotation, {lane: name})


def _copied(annotation: Annotation, lane: int, source: Tier, span: Span) -> Annotation:
    """Give one lane the source's speech within the span, and reject the rest of the span."""
    window = spans.as_spans(span)
    wanted = spans.intersect(source.spans, window)
    present = spans.intersect(annotation.tiers[lane].spans, window)
    pieces = {(s.start_s, s.end_s): s for s in splicing.cut(source, span)[1]}
    for start_s, end_s in spans.subtract(present, wanted).tolist():
        annotation = segments.erase(annotation, lane, (start_s, end_s))
    for start_s, end_s in spans.subtract(wanted, present).tolist():
        reach = (start_s - _REACH_S, end_s + _REACH_S)
        before, after = spans.contains(annotation.tiers[lane].spans, reach)
        added = (reach[0] if before else start_s, reach[1] if after else end_s)
        annotation = segments.add(annotation, lane, added)
        if added in pieces:
            annotation = _with_text(annotation, lane, pieces[added])

    kept = [(lane, index) for index in splicing.within(annotation.tiers[lane], span)]
    annotation = segments.check(annotation, kept)
    tier = annotation.tiers[lane]
    rejected = spans.union(tier.rejected, spans.subtract(window, wanted))
    return annotation.with_tier(lane, replace(tier, rejected=splicing.as_tuples(rejected)))


def _with_text(annotation: Annotation, lane: int, piece: Segment) -> Annotation:
    """Give the text and words of the side's piece to the segment that was just added for it."""
    tier = annotation.tiers[lane]
    added = splicing.within(tier, (piece.start_s, piece.end_s))
    written = [with_text_of(tier.segments[index], [piece]) for index in added]
    return annotation.with_tier(lane, splicing.spliced(tier, added, written))
