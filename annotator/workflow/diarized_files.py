"""Diarizing into a folder, without ever writing over a person's work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.audio.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.formats.annotations import holds, write_annotation
from annotator.formats.atomic import write_bytes
from annotator.formats.session_file import SESSION_SUFFIX, write_session
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings
from annotator.progress import Progress, silent
from annotator.workflow.diarizing import adopt, detect
from annotator.workflow.keeping.corrections import corrected_session, stored_session
from annotator.workflow.keeping.identity import (
    is_at,
    same_recording,
    session_file_for,
)
from annotator.workflow.keeping.places import unused_name
from annotator.workflow.opening import new_session, require_spatial
from annotator.workflow.workers import THREADS

EXPORTS = (".TextGrid", ".rttm")


@dataclass(frozen=True)
class Written:
    session: Session
    notes: tuple[str, ...]
    """What was done about earlier work, for the user."""

    def warnings(self, check: RecordingCheck) -> list[str]:
        """Everything that the user should know about the recording and the result."""
        return [*map(str, check.findings), *self.notes, *self.session.doubts]


def diarize_opened(
    recording: Recording,
    check: RecordingCheck,
    out: Path,
    *,
    settings: DiarizationSettings,
    channels: Sequence[int] | None = None,
    again: bool = False,
    workers: int = THREADS,
    progress: Progress = silent,
) -> Written:
    """Write STEM.TextGrid, STEM.rttm and STEM.session.json.

    A corrected session is written as it is or, with `again`, diarized around its corrections.
    """
    out.mkdir(parents=True, exist_ok=True)
    corrected = corrected_session(recording.paths, out)
    notes = []
    if corrected and not again:
        session = corrected[1]
        notes.append(f"{corrected[0]} holds corrections, so it was used without diarizing again.")
    else:
        require_spatial(check)
        session = (
            corrected[1]
            if corrected
            else new_session(recording, settings=settings, channels=channels)
        )
        heard = (
            recording if channels or not session.channels else recording.select(session.channels)
        )
        session = adopt(session, detect(heard, session, workers=workers, progress=progress))
        if corrected_session(recording.paths, out) != corrected:
            raise AnnotatorError("The session was corrected meanwhile, so nothing was written.")

    file = session_file_for(recording.paths, out)
    stem = file.name.removesuffix(SESSION_SUFFIX)
    exports = [out / f"{stem}{suffix}" for suffix in EXPORTS]
    earlier = stored_session(file)
    if earlier and not same_recording(earlier, recording.paths):
        _require_abandoned(earlier, file, recording.paths[0])
    for changed in _changed_by_people(file, earlier, exports, session):
        if not corrected:
            raise AnnotatorError(
                f"{changed} differs from what this program wrote, so it may hold someone's "
                "corrections. Nothing was written. Move it, or choose another folder."
            )
        notes.append(f"The earlier {changed.name} is kept as {_set_aside(changed, file)}.")
    for export in exports:
        write_annotation(session.annotation, export, recording=recording.stem)
    if earlier != session:
        write_session(session, file)
    return Written(session, tuple(notes))


def _require_abandoned(other: Session, file: Path, first: Path) -> None:
    owner = other.files[0]
    if other.corrected or (is_at(owner, owner.path) and not is_at(owner, first)):
        what = "corrections" if other.corrected else "results"
        names = ", ".join(str(each.path) for each in other.files)
        raise AnnotatorError(
            f"{file} holds the {what} for a different recording ({names}). "
            "Nothing was written. Choose another folder."
        )


def _changed_by_people(
    file: Path, earlier: Session | None, exports: list[Path], session: Session
) -> list[Path]:
    """The files in the way that say something which no session accounts for."""
    sessions = [earlier, session] if earlier else [session]
    ours = [each.annotation for each in sessions]
    ours += [each.diarization.annotation for each in sessions if each.diarization]
    changed = [
        export
        for export in exports
        if export.exists() and not any(holds(export, annotation) for annotation in ours)
    ]
    superseded = earlier and earlier.corrected and earlier.annotation != session.annotation
    return [file, *changed] if superseded else changed


def _set_aside(path: Path, session_file: Path) -> Path:
    aside = unused_name(path, "earlier", SESSION_SUFFIX if path == session_file else path.suffix)
    write_bytes(aside, path.read_bytes())
    return aside
