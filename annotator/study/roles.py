"""What the speakers are called in a study's tables."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.agreement import coverage
from annotator.agreement.overlay import Overlay
from annotator.model.annotation import Annotation, Kind, default_name
from annotator.model.edits import lanes
from annotator.model.session import Session


def with_study_names(annotation: Annotation, names: Sequence[str]) -> Annotation:
    """A session that was corrected before anyone named its speakers takes the study's names."""
    unnamed = [default_name(index) for index in range(len(names))]
    return _called(annotation, names) if _names(annotation) == unnamed else annotation


def reordered(session: Session, names: Sequence[str]) -> Session | None:
    """The session with the study's names, where only their order changed since it was diarized.

    None also where a person has said who is who: by confirming, renaming or swapping them.
    """
    annotation, own = session.annotation, _names(session.annotation)
    if session.diarization is None or own != [*session.settings.names]:
        return None
    if own == [*names] or sorted(own) != sorted(names):
        return None
    found = session.diarization.annotation
    pairs = Overlay.of(annotation, found, coverage.whole(annotation, found)).pairs
    if any(ours != theirs for ours, theirs in pairs):
        return None
    return replace(
        session,
        annotation=_called(annotation, names),
        diarization=replace(session.diarization, annotation=_called(found, names)),
        settings=replace(session.settings, names=tuple(names)),
    )


def _names(annotation: Annotation) -> list[str]:
    return [tier.name for tier in annotation.speakers]


def _called(annotation: Annotation, names: Sequence[str]) -> Annotation:
    """Unlike `lanes.rename`, this keeps a name's spaces, as diarizing does."""
    for lane, name in zip(lanes.lanes_of(annotation, Kind.SPEAKER), names, strict=True):
        annotation = annotation.with_tier(lane, replace(annotation.tiers[lane], name=name))
    return annotation
