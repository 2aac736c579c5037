"""The one way in to diarization: what every diarizer does, and which of them gets a recording."""

from typing import Protocol

from threadpoolctl import threadpool_limits

from annotator.audio.recording import Recording
from annotator.diarization.adaptive.spatial_diarizer import diarize_by_seat
from annotator.diarization.merge import Detection
from annotator.diarization.published import diarize_as_published
from annotator.diarization.single_channel import find_speech
from annotator.model.session import Session
from annotator.model.settings import Pipeline
from annotator.processes import THREADS
from annotator.progress import Progress, silent


class Diarizer(Protocol):
    """A way of finding who speaks when. Its arguments are those of `detect`.

    It writes nothing, and its result does not depend on the number of workers. Speakers get
    neutral names, and speech that it cannot give to anyone goes on an unassigned tier.
    """

    def __call__(
        self,
        recording: Recording,
        session: Session,
        *,
        workers: int,
        force_count: bool,
        progress: Progress,
    ) -> Detection: ...


def detect(
    recording: Recording,
    session: Session,
    *,
    workers: int = THREADS,
    force_count: bool = True,
    progress: Progress = silent,
) -> Detection:
    """Find who speaks when, by the session's settings and with the help of its corrections.

    A given number of speakers that the sound plainly contradicts is reported as a doubt. With
    `force_count` it is kept all the same, and otherwise the number that the sound shows is used.
    """
    diarizer = _diarizer_for(recording, session.settings.pipeline)
    with threadpool_limits(1):  # The workers are threads, so the matrix library needs no more.
        return diarizer(
            recording, session, workers=workers, force_count=force_count, progress=progress
        )


def _diarizer_for(recording: Recording, pipeline: Pipeline) -> Diarizer:
    """Choose the diarizer that suits a recording."""
    if len(recording.channels) == 1:
        return find_speech
    return diarize_as_published if pipeline is Pipeline.PUBLISHED else diarize_by_seat
