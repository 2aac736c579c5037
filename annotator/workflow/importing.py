"""Bringing an annotation from a file into the session of a recording."""

from dataclasses import replace

from annotator.agreement import coverage
from annotator.agreement.overlay import Overlay
from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation
from annotator.measures.scope import require_within
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment, Tier
from annotator.model.edits import lanes, splicing
from annotator.model.session import Session
from annotator.model.settings import MAX_SPEAKERS


def require_fit(source: RawAnnotation, duration_s: float) -> None:
    """Only the labels count: a time axis may well be longer than the recording."""
    require_within(RawAnnotation.around(source.tiers).end_s, duration_s)


def with_edits(session: Session, edited: Annotation) -> Session:
    """The session as its export was edited elsewhere. Only what changed there becomes checked."""
    require_fit(RawAnnotation.of(edited), session.annotation.end_s)
    before = session.annotation.speakers
    pairs = Overlay.of(edited, session.annotation, coverage.whole(edited, session.annotation)).pairs
    origins = iter(Tier("") if old is None else before[old] for _, old in pairs)
    tiers = tuple(
        _edited(next(origins), tier) if tier.kind is Kind.SPEAKER else tier for tier in edited.tiers
    )
    result = import_into(session, replace(edited, tiers=tiers), checked=False)
    same_people = [tier.name for tier in before] == [tier.name for tier in edited.speakers]
    return replace(result, settings=session.settings) if same_people else result


def _edited(old: Tier, new: Tier) -> Tier:
    def content(segment: Segment) -> tuple[float, float, str]:
        return round(segment.start_s, 6), round(segment.end_s, 6), segment.text

    untouched = {content(segment): segment for segment in old.segments}
    segments = [untouched.get(content(each), each) for each in splicing.checked(new.segments)]
    return splicing.spliced(replace(old, name=new.name), range(len(old.segments)), segments)


def import_into(session: Session, imported: Annotation, *, checked: bool) -> Session:
    """The session with the imported tiers. Its automatic result stays, to compare with.

    Imported speakers take the place of the session's. Any other tier replaces its namesake, and
    the session's remaining tiers stay. `checked` says that the speech is a person's work.
    """
    if len(imported.speakers) > MAX_SPEAKERS:
        raise AnnotatorError(f"A session can have at most {MAX_SPEAKERS} speakers.")
    own = session.annotation
    tiers = [
        replace(tier, segments=splicing.checked(tier.segments)) if checked else tier
        for tier in imported.tiers
    ]
    replaced = {(tier.name, tier.kind) for tier in tiers}
    kept = [
        tier
        for tier in own.tiers
        if (tier.name, tier.kind) not in replaced
        and not (imported.speakers and tier.kind in SPEECH)
    ]
    ends_s = [tier.segments[-1].end_s for tier in tiers if tier.segments]
    annotation = Annotation(
        max([own.end_s, *ends_s]),
        tuple(sorted([*kept, *tiers], key=lambda tier: tier.kind is not Kind.SPEAKER)),
        min(own.start_s, imported.start_s),
    )
    if imported.speakers:
        return lanes.recounted(session, annotation)
    return replace(session, annotation=annotation)
