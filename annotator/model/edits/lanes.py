"""Edits of whole lanes: speakers, and the tiers of codes, notes and excluded time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import (
    DOUBTFUL_BELOW,
    SPEECH,
    Annotation,
    Kind,
    NamedBy,
    Segment,
    Tier,
    default_name,
)
from annotator.model.edits import splicing
from annotator.model.session import Session
from annotator.model.settings import MAX_SPEAKERS

NOTES = "Notes"
EXCLUDED = "Excluded"


def lanes_of(annotation: Annotation, *kinds: Kind) -> list[int]:
    return [lane for lane, tier in enumerate(annotation.tiers) if tier.kind in kinds]


def with_lane(annotation: Annotation, kind: Kind, name: str) -> tuple[Annotation, int]:
    """Return the annotation with such a lane, and its index. Only codes go by their name."""
    for lane in lanes_of(annotation, kind):
        if kind is not Kind.CODES or annotation.tiers[lane].name == name:
            return annotation, lane
    return replace(annotation, tiers=(*annotation.tiers, Tier(name, kind))), len(annotation.tiers)


def with_tiers(annotation: Annotation, tiers: Sequence[Tier], start_s: float) -> Annotation:
    """Replace the tiers by some from a file. Speakers come first, and the axis holds them all."""
    if sum(tier.kind is Kind.SPEAKER for tier in tiers) > MAX_SPEAKERS:
        raise AnnotatorError(f"A session can have at most {MAX_SPEAKERS} speakers.")
    ends_s = [tier.segments[-1].end_s for tier in tiers if tier.segments]
    return replace(
        annotation,
        tiers=tuple(sorted(tiers, key=lambda tier: tier.kind is not Kind.SPEAKER)),
        start_s=min(annotation.start_s, start_s),
        end_s=max([annotation.end_s, *ends_s]),
    )


def add_speaker(annotation: Annotation) -> Annotation:
    """Add an empty lane after the other speakers'."""
    lanes = lanes_of(annotation, Kind.SPEAKER)
    if len(lanes) >= MAX_SPEAKERS:
        raise AnnotatorError(f"A session can have at most {MAX_SPEAKERS} speakers.")
    taken = {tier.name.casefold() for tier in annotation.speakers}
    name = next(name for name in map(default_name, count()) if name.casefold() not in taken)
    at = lanes[-1] + 1 if lanes else 0
    return replace(annotation, tiers=(*annotation.tiers[:at], Tier(name), *annotation.tiers[at:]))


def remove(annotation: Annotation, lane: int) -> Annotation:
    return replace(annotation, tiers=annotation.tiers[:lane] + annotation.tiers[lane + 1 :])


def rename(annotation: Annotation, names: Mapping[int, str]) -> Annotation:
    """Rename several lanes at once, so that two can exchange their names."""
    for lane, name in names.items():
        if not name.strip():
            raise AnnotatorError("A name cannot be empty.")
        tier = replace(annotation.tiers[lane], name=" ".join(name.split()), named_by=NamedBy.PERSON)
        annotation = annotation.with_tier(lane, tier)
    if len({tier.name.casefold() for tier in annotation.speakers}) < len(annotation.speakers):
        raise AnnotatorError("Two speakers cannot have the same name.")
    return annotation


def merge_speakers(annotation: Annotation, lane: int, into_lane: int) -> Annotation:
    """Give one speaker's speech to another, and remove their lane."""
    goes, stays = annotation.tiers[lane], annotation.tiers[into_lane]
    both = [*stays.segments, *_handed_over(goes.segments)]
    heard = splicing.time_of(segment for segment in both if segment.checked)
    segments = tuple(
        replace(segment, checked=False)
        if segment.checked and len(spans.subtract(splicing.time_of([segment]), heard))
        else segment
        for segment in splicing.fused(both, Kind.SPEAKER)
    )
    speech = splicing.time_of(segments)
    brief = splicing.clear_of(goes.too_short, splicing.time_of(stays.too_short))
    too_short = splicing.clear_of(splicing.fused([*stays.too_short, *brief], Kind.SPEAKER), speech)
    rejected = spans.subtract(
        spans.union(stays.rejected, goes.rejected), spans.union(speech, splicing.time_of(too_short))
    )
    merged = replace(
        stays, segments=segments, too_short=too_short, rejected=splicing.as_tuples(rejected)
    )
    merged = replace(merged, missed=splicing.as_tuples(spans.union(stays.missed, goes.missed)))
    return remove(annotation.with_tier(into_lane, merged), lane)


def swap_speakers(annotation: Annotation, lane: int, other_lane: int, from_s: float) -> Annotation:
    """Exchange two speakers' speech from a time on. That also says who is who."""
    one, other = annotation.tiers[lane], annotation.tiers[other_lane]
    annotation = annotation.with_tier(lane, _continued(one, other, from_s))
    return annotation.with_tier(other_lane, _continued(other, one, from_s))


def recounted(session: Session, annotation: Annotation) -> Session:
    """Return the session after a change of who is in it. Diarizing again keeps that number."""
    number = min(len(annotation.speakers), MAX_SPEAKERS) or None
    settings = replace(session.settings, speaker_count=number, names=())
    return replace(session, annotation=annotation, settings=settings)


def emptied(session: Session) -> Session:
    """Return the session with empty lanes for its speakers, or two, and no automatic result."""
    annotation = session.annotation
    speakers = [Tier(tier.name) for tier in annotation.speakers]
    speakers = speakers or [Tier(default_name(index)) for index in range(2)]
    others = [tier for tier in annotation.tiers if tier.kind not in SPEECH]
    annotation = replace(annotation, tiers=(*speakers, *others))
    return replace(session, annotation=annotation, diarization=None)


def _continued(head: Tier, tail: Tier, from_s: float) -> Tier:
    """Return one tier up to a time, continued by the other."""
    early, late = (float("-inf"), from_s), (from_s, float("inf"))
    head_segments = splicing.cut(head, late, check=False)[0].segments
    tail_segments = _handed_over(splicing.cut(tail, late, check=False)[1])
    rejected = spans.union(
        spans.intersect(spans.as_spans(head.rejected), spans.as_spans(early)),
        spans.intersect(spans.as_spans(tail.rejected), spans.as_spans(late)),
    )
    too_short = (
        *(segment for segment in head.too_short if segment.end_s <= from_s),
        *(segment for segment in tail.too_short if segment.start_s >= from_s),
    )
    return replace(
        head,
        segments=head_segments + tail_segments,
        rejected=splicing.as_tuples(rejected),
        too_short=too_short,
        missed=(
            *(span for span in head.missed if span[1] <= from_s),
            *(span for span in tail.missed if span[0] >= from_s),
        ),
        named_by=NamedBy.PERSON,
    )


def _handed_over(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    """Lock segments to their new speaker. Diarizing again may still replace the doubtful ones."""
    return tuple(
        replace(segment, locked=True)
        if segment.is_automatic and (segment.confidence or 0) >= DOUBTFUL_BELOW
        else segment
        for segment in segments
    )
