"""Merging what the diarizer found into a session, around a person's corrections."""

from dataclasses import dataclass, replace
from itertools import count, starmap

import numpy as np
from numpy.typing import NDArray

from annotator.model.annotation import (
    SPEECH,
    Annotation,
    Kind,
    NamedBy,
    Tier,
    default_name,
    is_default_name,
)
from annotator.model.grouping import merge_automatic
from annotator.model.session import Diarization, DoubtfulStretch, Session
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import covered_s, union
from annotator.version import VERSION

CHECKED_WEIGHT = 20


@dataclass(frozen=True)
class Detection:
    """What the diarizer found, before it becomes part of a session."""

    tiers: tuple[Tier, ...]
    activity: NDArray[np.float32]
    """The probability of speech on each tier, shaped (tiers, frames)."""
    doubts: tuple[str, ...]
    hop_s: float
    own_microphones: bool = False
    in_channel_order: bool = False
    stretches: tuple[DoubtfulStretch, ...] = ()
    """These three are as in `Diarization`."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(tier.name for tier in self.tiers)


def adopt(session: Session, detection: Detection) -> Session:
    """Return the session with the detection in place of its automatic segments."""
    settings = session.settings
    found = list(named(detection, session).tiers)
    if all(tier.kind is Kind.SPEAKER for tier in found) and not _stays_neutral(detection, session):
        absent = [name for name in settings.names if name not in {tier.name for tier in found}]
        missing = absent[: max(len(settings.names) - len(found), 0)]
        found += [Tier(name, named_by=NamedBy.ORDER) for name in missing]
    automatic = tuple(
        merge_automatic(replace(tier, segments=()), tier.segments, settings) for tier in found
    )
    original = replace(session.annotation, tiers=automatic)
    annotation = _merged(session, found) if session.corrected else original
    return replace(
        session,
        annotation=annotation,
        diarization=Diarization(
            original,
            VERSION,
            detection.doubts,
            detection.own_microphones,
            detection.in_channel_order,
            detection.stretches,
        ),
    )


def _merged(session: Session, found: list[Tier]) -> Annotation:
    """Refill the corrected speech tiers, and add any new ones after the last."""
    annotation = session.annotation
    fresh = {_key(tier): tier for tier in found}
    assigned = [tier.spans for tier in annotation.speakers]
    tiers, last_speech = [], 0
    for tier in annotation.tiers:
        if tier.kind in SPEECH:
            tiers.append(_refilled(tier, fresh.pop(_key(tier), None), assigned, session.settings))
            last_speech = len(tiers)
        else:
            tiers.append(tier)
    tiers[last_speech:last_speech] = [
        _refilled(replace(tier, segments=()), tier, assigned, session.settings)
        for tier in fresh.values()
    ]
    return replace(annotation, tiers=tuple(tiers))


def _key(tier: Tier) -> str | None:
    return tier.name if tier.kind is Kind.SPEAKER else None


def _refilled(
    tier: Tier, found: Tier | None, assigned: list[np.ndarray], settings: DiarizationSettings
) -> Tier:
    if tier.kind is Kind.SPEAKER:
        tier = replace(tier, missed=found.missed if found else ())
        return merge_automatic(tier, found.segments if found else (), settings)
    taken = tuple(map(tuple, union(tier.rejected, *assigned).tolist()))
    refilled = merge_automatic(
        replace(tier, rejected=taken), found.segments if found else (), settings
    )
    return replace(refilled, rejected=tier.rejected)


def named(detection: Detection, session: Session) -> Detection:
    """Name each speaker after the session's speaker that they match, or else anew."""
    found = detection.tiers
    if any(tier.kind is not Kind.SPEAKER for tier in found):
        return detection
    known = session.annotation.speakers if session.corrected else ()
    matched: dict[int, Tier] = {}
    shared_s = np.array([[_shared_s(tier, other) for other in known] for tier in found])
    for _ in range(min(len(found), len(known))):
        row, column = np.unravel_index(shared_s.argmax(), shared_s.shape)
        matched[int(row)] = known[column]
        shared_s[row] = shared_s[:, column] = -1
    taken = {tier.name.casefold() for tier in known}
    given = () if _stays_neutral(detection, session) else session.settings.names
    unused = (
        name
        for index in count()
        if (name := given[index] if index < len(given) else default_name(index)).casefold()
        not in taken
    )
    by_channel = detection.own_microphones and len(given) == len(found) and not known

    def with_name(row: int, tier: Tier) -> Tier:
        if row in matched:
            return replace(tier, name=matched[row].name, named_by=matched[row].named_by)
        if (name := next(unused)) not in given:
            return replace(tier, name=name)
        return replace(
            tier, name=name, named_by=NamedBy.MICROPHONE if by_channel else NamedBy.ORDER
        )

    return replace(detection, tiers=tuple(starmap(with_name, enumerate(found))))


def naming_rule(session: Session) -> str:
    """Say in words how the given names were handed out. Empty if none were."""
    speakers = session.annotation.speakers
    names, rules = ", ".join(tier.name for tier in speakers), {tier.named_by for tier in speakers}
    if NamedBy.ORDER in rules:
        if session.diarization and session.diarization.own_microphones is None:
            return f"Nobody has confirmed the names ({names}): listen before relying on them."
        by_channel = session.diarization and session.diarization.in_channel_order
        rule = "the channel that each speaker is nearest to" if by_channel else "who speaks first"
        return (
            f"The names follow {rule} ({names}). That is a guess, since nothing shows that each "
            "has a microphone of their own: listen before relying on it."
        )
    if NamedBy.MICROPHONE in rules:
        return f"Each speaker has a microphone, so the names follow the channels: {names}."
    return ""


def _stays_neutral(detection: Detection, session: Session) -> bool:
    """Tell whether a study left these speakers unnamed, and there is still no evidence."""
    speakers = session.annotation.speakers
    unnamed = bool(speakers) and all(is_default_name(tier.name) for tier in speakers)
    return unnamed and not detection.own_microphones


def _shared_s(found: Tier, known: Tier) -> float:
    weights = [1 if segment.is_automatic else CHECKED_WEIGHT for segment in known.segments]
    return float(covered_s(found.spans, known.spans) @ np.array(weights, float))
