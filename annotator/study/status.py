"""How far the checking of a session has come, and how much doubt is left in it."""

from dataclasses import dataclass
from enum import StrEnum

from annotator.model.annotation import SPEECH, is_default_name
from annotator.model.session import Session


class Status(StrEnum):
    NEW = "new"
    DIARIZED = "diarized"
    PARTLY_CHECKED = "partly checked"
    CHECKED = "checked"
    FAILED = "failed"


@dataclass(frozen=True)
class Standing:
    status: Status = Status.NEW
    duration_s: float | None = None
    speakers: tuple[str, ...] = ()
    checked_fraction: float | None = None
    """The share of speech that a person made, corrected or confirmed."""
    doubt: float | None = None
    """The share of speech that is expected to be wrong, by the unchecked segments' confidence."""
    warnings: tuple[str, ...] = ()
    """Reasons to distrust the result, or why there is none."""


def standing_of(session: Session) -> Standing:
    annotation = session.annotation
    tiers = [tier for tier in annotation.tiers if tier.kind in SPEECH]
    segments = [segment for tier in tiers for segment in tier.segments]
    if not segments and session.diarization is None:
        return Standing(duration_s=annotation.end_s)
    left = [s for s in segments if not s.checked and s.confidence is not None]
    if segments and not left:
        status = Status.CHECKED
    elif len(left) < len(segments) or any(tier.rejected for tier in tiers):
        status = Status.PARTLY_CHECKED
    else:
        status = Status.DIARIZED
    speech_s = sum(segment.duration_s for segment in segments)
    left_s = sum(segment.duration_s for segment in left)
    trusted_s = sum(segment.duration_s * (segment.confidence or 0) for segment in left)
    return Standing(
        status,
        annotation.end_s,
        tuple(tier.name for tier in annotation.speakers),
        round(1 - left_s / speech_s, 4) if speech_s else None,
        round((left_s - trusted_s) / speech_s, 4) if speech_s else None,
        session.doubts if status != Status.CHECKED else (),
    )


def roles(speakers: tuple[str, ...]) -> str:
    """Whether someone said who the speakers are."""
    return "given" if speakers and not any(map(is_default_name, speakers)) else "unconfirmed"
