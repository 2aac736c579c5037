"""Finding who speaks when in a recording."""

from annotator.audio.recording import Recording
from annotator.diarization import pipeline
from annotator.diarization.chunks import HOP_S
from annotator.diarization.merge import Detection
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Tier, default_name
from annotator.model.session import Session
from annotator.processes import THREADS
from annotator.progress import Progress, silent


def detect(
    recording: Recording,
    session: Session,
    *,
    workers: int = THREADS,
    force_count: bool = True,
    progress: Progress = silent,
) -> Detection:
    """The slow step. With one channel it finds the speech and leaves it unassigned."""
    spatial = len(recording.channels) > 1
    corrected = session.annotation.speakers if spatial and session.corrected else ()
    result = pipeline.diarize(
        recording, session.settings, corrected, workers=workers, progress=progress
    )
    if spatial:
        tiers = [Tier(default_name(at), segments=found) for at, found in enumerate(result.segments)]
    else:
        tiers = [Tier(UNASSIGNED_NAME, Kind.UNASSIGNED, segments) for segments in result.segments]
    return Detection(tuple(tiers), result.activity, result.doubts, HOP_S, result.own_microphones)
