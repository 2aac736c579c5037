"""Diarizing a session, for the first time or again around a person's corrections."""

from collections.abc import Sequence

from annotator.audio.recording import Recording
from annotator.diarization import pipeline
from annotator.diarization.chunks import HOP_S
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Tier
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings
from annotator.progress import Progress, silent
from annotator.workflow.detection import Detection, adopt, named
from annotator.workflow.opening import new_session
from annotator.workflow.workers import THREADS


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
        tiers = named([Tier("", segments=segments) for segments in result.segments], session)
    else:
        tiers = [Tier(UNASSIGNED_NAME, Kind.UNASSIGNED, segments) for segments in result.segments]
    return Detection(tuple(tiers), result.activity, result.doubts, HOP_S)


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
