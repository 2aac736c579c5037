"""What the diarizer found, and making it part of a session around a person's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from annotator.model.annotation import SPEECH, Annotation, Kind, Tier, default_name
from annotator.model.grouping import merge_automatic
from annotator.model.session import Diarization, Session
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
    """Whether each speaker has a microphone of their own. If so, the tiers are in channel order."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(tier.name for tier in self.tiers)


def adopt(session: Session, detection: Detection) -> Session:
    """The session, as it is by now, with the detection in place of its automatic segments."""
    settings = session.settings
    found = [tier for tier in detection.tiers if tier.kind is Kind.UNASSIGNED]
    if not found:
        found = named(detection.tiers, session)
        absent = [name for name in settings.names if name not in {tier.name for tier in found}]
        found += [Tier(name) for name in absent[: len(settings.names) - len(found)]]
    automatic = tuple(
        merge_automatic(Tier(tier.name, tier.kind), tier.segments, settings) for tier in found
    )
    original = replace(session.annotation, tiers=automatic)
    annotation = _merged(session, found) if session.corrected else original
    return replace(
        session,
        annotation=annotation,
        diarization=Diarization(original, VERSION, detection.doubts, detection.own_microphones),
    )


def _merged(session: Session, found: list[Tier]) -> Annotation:
    """The corrected annotation with its speech tiers refilled, and new ones after the last."""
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
        _refilled(Tier(tier.name, tier.kind), tier, assigned, session.settings)
        for tier in fresh.values()
    ]
    return replace(annotation, tiers=tuple(tiers))


def _key(tier: Tier) -> str | None:
    return tier.name if tier.kind is Kind.SPEAKER else None


def _refilled(
    tier: Tier, found: Tier | None, assigned: list[np.ndarray], settings: DiarizationSettings
) -> Tier:
    if tier.kind is Kind.SPEAKER:
        return merge_automatic(tier, found.segments if found else (), settings)
    taken = tuple(map(tuple, union(tier.rejected, *assigned).tolist()))
    refilled = merge_automatic(
        replace(tier, rejected=taken), found.segments if found else (), settings
    )
    return replace(refilled, rejected=tier.rejected)


def named(found: Sequence[Tier], session: Session) -> list[Tier]:
    """Each tier under the name of the session's speaker that it matches, or else a new name."""
    known = session.annotation.speakers if session.corrected else ()
    names: dict[int, str] = {}
    shared_s = np.array([[_shared_s(tier, other) for other in known] for tier in found])
    for _ in range(min(len(found), len(known))):
        row, column = np.unravel_index(shared_s.argmax(), shared_s.shape)
        names[int(row)] = known[column].name
        shared_s[row] = shared_s[:, column] = -1
    taken = {tier.name.casefold() for tier in known}
    given = session.settings.names
    unused = (
        name
        for index in count()
        if (name := given[index] if index < len(given) else default_name(index)).casefold()
        not in taken
    )
    return [replace(tier, name=names.get(row) or next(unused)) for row, tier in enumerate(found)]


def _shared_s(found: Tier, known: Tier) -> float:
    weights = [1 if segment.is_automatic else CHECKED_WEIGHT for segment in known.segments]
    return float(covered_s(found.spans, known.spans) @ np.array(weights, float))
