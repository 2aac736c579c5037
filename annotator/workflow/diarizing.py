"""Diarizing a session, for the first time or again around a person's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from annotator.audio.recording import Recording
from annotator.diarization import pipeline
from annotator.diarization.chunks import HOP_S
from annotator.model.annotation import SPEECH, UNASSIGNED_NAME, Annotation, Kind, Tier, default_name
from annotator.model.grouping import filled, is_automatic
from annotator.model.session import Diarization, Session
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import covered_s, union
from annotator.progress import Progress, silent
from annotator.spatial.stft import Floats
from annotator.version import VERSION
from annotator.workflow.opening import new_session
from annotator.workflow.workers import THREADS

CHECKED_WEIGHT = 20


@dataclass(frozen=True)
class Detection:
    """What the diarizer found, before it becomes part of a session."""

    tiers: tuple[Tier, ...]
    activity: Floats
    """The probability of speech on each tier, shaped (tiers, frames)."""
    doubts: tuple[str, ...]
    hop_s: float = HOP_S

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(tier.name for tier in self.tiers)


def detect(
    recording: Recording, session: Session, *, workers: int = THREADS, progress: Progress = silent
) -> Detection:
    """The slow step. With one channel it finds the speech and leaves it unassigned."""
    spatial = len(recording.channels) > 1
    corrected = session.annotation.speakers if spatial and session.corrected else ()
    result = pipeline.diarize(
        recording, session.settings, corrected, workers=workers, progress=progress
    )
    if spatial:
        tiers = _named([Tier("", segments=segments) for segments in result.segments], session)
    else:
        tiers = [Tier(UNASSIGNED_NAME, Kind.UNASSIGNED, segments) for segments in result.segments]
    return Detection(tuple(tiers), result.activity, result.doubts)


def automatic_session(
    recording: Recording,
    settings: DiarizationSettings,
    *,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Session:
    """A fresh diarization that is written nowhere."""
    session = new_session(recording, settings=settings, channels=channels)
    return adopt(session, detect(recording, session, progress=progress))


def adopt(session: Session, detection: Detection) -> Session:
    """The session, as it is by now, with the detection in place of its automatic segments."""
    settings = session.settings
    found = [tier for tier in detection.tiers if tier.kind is Kind.UNASSIGNED]
    if not found:
        found = _named(detection.tiers, session)
        absent = [name for name in settings.names if name not in {tier.name for tier in found}]
        found += [Tier(name) for name in absent[: len(settings.names) - len(found)]]
    automatic = tuple(filled(Tier(tier.name, tier.kind), tier.segments, settings) for tier in found)
    original = replace(session.annotation, tiers=automatic)
    annotation = _merged(session, found) if session.corrected else original
    return replace(
        session, annotation=annotation, diarization=Diarization(original, VERSION, detection.doubts)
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
        return filled(tier, found.segments if found else (), settings)
    taken = tuple(map(tuple, union(tier.rejected, *assigned).tolist()))
    refilled = filled(replace(tier, rejected=taken), found.segments if found else (), settings)
    return replace(refilled, rejected=tier.rejected)


def _named(found: Sequence[Tier], session: Session) -> list[Tier]:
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
    weights = [1 if is_automatic(segment) else CHECKED_WEIGHT for segment in known.segments]
    return float(covered_s(found.spans, known.spans) @ np.array(weights, float))
