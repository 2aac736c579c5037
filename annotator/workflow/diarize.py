"""Diarizing a session, for the first time or again around a person's corrections."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.audio.quality.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import adopt
from annotator.errors import AnnotatorError
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files
from annotator.processes import THREADS
from annotator.progress import Progress, silent
from annotator.safe_write import make_folder
from annotator.storage.locate import Corrected, corrected_session
from annotator.storage.results import write_results
from annotator.workflow.opening import new_session, open_checked, require_spatial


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


@dataclass(frozen=True)
class Written:
    session: Session
    used: Corrected | None
    """The corrected session that was written instead of diarizing."""
    notes: tuple[str, ...]
    """What was done about files in the way."""

    def warnings(self, check: RecordingCheck) -> list[str]:
        """Everything that the user should know about the recording and the result."""
        used = [self.used.note] if self.used else []
        return [*map(str, check.issues), *used, *self.notes, *self.session.doubts]


def open_for_diarizing(
    paths: Sequence[Path],
    out: Path | None,
    *,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> tuple[Recording, RecordingCheck]:
    """Several files belong together as `files` says, or as in their corrected session."""
    corrected = corrected_session(paths, out) if len(paths) > 1 else None
    session = corrected.session if corrected else None
    return open_checked(paths, files=files, session=session, channels=channels, progress=progress)


def diarize_opened(
    recording: Recording,
    check: RecordingCheck,
    out: Path,
    *,
    settings: DiarizationSettings,
    channels: Sequence[int] | None = None,
    again: bool = False,
    strays: Sequence[Path] = (),
    ours: Collection[Path] = (),
    workers: int = THREADS,
    progress: Progress = silent,
) -> Written:
    """A corrected session is written as it is or, with `again`, diarized around its corrections.

    `strays` are for `corrected_session`, and `ours` for `write_results`.
    """
    make_folder(out)
    corrected = corrected_session(recording.paths, out, strays)
    if corrected and not again:
        notes = write_results(corrected.session, out, ours=ours)
        return Written(corrected.session, corrected, tuple(notes))
    require_spatial(check)
    fresh = new_session(recording, settings=settings, channels=channels)
    session = corrected.session if corrected else fresh
    heard = recording if channels or not session.channels else recording.select(session.channels)
    session = adopt(session, detect(heard, session, workers=workers, progress=progress))
    if corrected_session(recording.paths, out, strays) != corrected:
        raise AnnotatorError("The session was corrected meanwhile, so nothing was written.")
    return Written(session, None, tuple(write_results(session, out, ours=ours)))
