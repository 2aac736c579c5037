"""Bringing an annotation from a file into the session of a recording."""

from dataclasses import replace

from annotator.formats.raw_annotation import RawAnnotation
from annotator.measures.scope import require_within
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits import lanes, splicing
from annotator.model.exclusion import with_exclusions
from annotator.model.session import Session


def require_fit(source: RawAnnotation, duration_s: float) -> None:
    """Refuse labels that outlast the recording. The time axis itself may well be longer."""
    require_within(RawAnnotation.around(source.tiers).end_s, duration_s)


def import_into(session: Session, imported: Annotation, *, checked: bool) -> Session:
    """Return the session with the imported tiers. Its automatic result stays, to compare with.

    Imported speakers take the place of the session's. Any other tier replaces its namesake, and
    the session's remaining tiers and excluded ranges stay. `checked` says that the speech is a
    person's work.
    """
    own = session.annotation
    tiers = [
        replace(tier, segments=splicing.checked(tier.segments)) if checked else tier
        for tier in imported.tiers
    ]
    replaced = {(tier.name, tier.kind, tier.coder) for tier in tiers}
    kept = [
        tier
        for tier in own.tiers
        if (tier.name, tier.kind, tier.coder) not in replaced
        and not (imported.speakers and tier.kind in SPEECH)
    ]
    annotation = lanes.with_tiers(own, [*kept, *tiers], imported.start_s)
    annotation = with_exclusions(annotation, own.time_of(Kind.EXCLUDED))
    if imported.speakers:
        return lanes.recounted(session, annotation)
    return replace(session, annotation=annotation)
