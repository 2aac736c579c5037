"""How far the checking of a session has come, and how much doubt is left in it."""

from dataclasses import dataclass
from enum import StrEnum

from annotator.model.annotation import is_default_name
from annotator.model.review import open_places
from annotator.model.session import Session
from annotator.study.roles import without_guessed_names


class Status(StrEnum):
    NEW = "new"
    DIARIZED = "diarized"
    PARTLY_CHECKED = "partly checked"
    CHECKED = "checked"
    FAILED = "failed"


@dataclass(frozen=True)
class ReviewSummary:
    status: Status = Status.NEW
    duration_s: float | None = None
    speakers: tuple[str, ...] = ()
    checked_fraction: float | None = None
    """The share of speech that a person made, corrected or confirmed."""
    doubt: float | None = None
    """The share of speech that is expected to be wrong, by the unchecked segments' confidence."""
    warnings: tuple[str, ...] = ()
    """Reasons to distrust the result, or why there is none."""
    to_review: int | None = None
    """How many places a review has yet to ask about. At 0 the review is finished."""

    @property
    def needs_naming(self) -> bool:
        return any(map(is_default_name, self.speakers))


def review_summary(session: Session) -> ReviewSummary:
    annotation = session.annotation
    speech = annotation.speech_to_check()
    if not speech and session.diarization is None:
        return ReviewSummary(duration_s=annotation.end_s)
    left = [segment for segment in speech if not segment.checked]
    if speech and not left:
        status = Status.CHECKED
    elif len(left) < len(speech) or any(tier.rejected for tier in annotation.tiers):
        status = Status.PARTLY_CHECKED
    else:
        status = Status.DIARIZED
    wrong_s = sum(s.duration_s * (1 - s.confidence) for s in left if s.confidence is not None)
    return ReviewSummary(
        status,
        annotation.end_s,
        tuple(tier.name for tier in without_guessed_names(annotation).speakers),
        annotation.checked_fraction,
        round(wrong_s / sum(segment.duration_s for segment in speech), 4) if speech else None,
        session.doubts if status != Status.CHECKED else (),
        len(open_places(session)),
    )


def roles(speakers: tuple[str, ...]) -> str:
    """Say whether there is evidence for who every speaker is."""
    return "given" if speakers and not any(map(is_default_name, speakers)) else "unconfirmed"
