"""Diarizing into a folder, unless a person has corrected the recording's session."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.recording import Recording
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import adopt
from annotator.formats.session_file import Ancestry, StoredSession
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files
from annotator.model.transcript import is_only_transcribed
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder
from annotator.storage.ancestry import Copy, merged
from annotator.storage.locate import locate
from annotator.storage.results import write_results
from annotator.workflow.opening import (
    Opened,
    Snapshot,
    new_session,
    open_located,
    require_spatial,
    snapshot,
    unchanged,
)


@dataclass(frozen=True)
class Diarized:
    session: Session
    warnings: tuple[str, ...]


def diarize_to_folder(
    paths: Sequence[Path],
    out: Path,
    *,
    settings: DiarizationSettings,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    again: bool = False,
    progress: Progress = silent,
) -> Diarized:
    """Write the session and its exports.

    Corrected work is written as it is or, with `again`, diarized around its corrections.
    """
    work = locate(paths, out, progress=part(progress, 0, 0.05))
    corrected = work.corrected()
    own = work.relinked(corrected.session) if corrected else None
    if own and is_only_transcribed(own) and settings not in (DiarizationSettings(), own.settings):
        own, again = replace(own, settings=settings), True  # Recognised words fix no setting.
    opened = open_located(
        paths, work, own, files=files, channels=channels, progress=part(progress, 0.05, 0.1)
    )
    make_folder(out)
    notes, ancestry = [], ancestry_to_write(opened, corrected)
    if corrected and own and not again:
        session = own
        notes.append(used_note(corrected))
    else:
        require_spatial(opened.check)
        session = own or new_session(opened.recording, settings=settings, channels=channels)
        if work.latest and not own:
            session = replace(session, cameras=work.latest[0].session.cameras)
        session = _diarized(opened.recording, session, part(progress, 0.1, 1))
        if corrected:
            ancestry = {**ancestry, secrets.token_hex(8): 1}
    notes += save(opened, session, ancestry, out).notes
    return Diarized(session, (*opened.warnings, *notes, *session.doubts))


def automatic_session(
    recording: Recording,
    settings: DiarizationSettings,
    *,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Session:
    """Diarize afresh, and write nothing."""
    return _diarized(
        recording, new_session(recording, settings=settings, channels=channels), progress
    )


def _diarized(recording: Recording, session: Session, progress: Progress) -> Session:
    with unchanged(recording):
        return adopt(session, detect(recording, session, progress=progress))


def ancestry_to_write(opened: Opened, corrected: Copy | None) -> Ancestry:
    """Return the ancestry of what a command writes, which is no new step in anyone's work.

    An automatic result includes the work that someone undid, so that this does not come back.
    """
    return corrected.ancestry if corrected else merged(c.ancestry for c in opened.work.copies)


def save(opened: Opened, session: Session, ancestry: Ancestry, out: Path) -> Snapshot:
    """Write a session with its exports, and return what they were made from, with notes."""
    shown = snapshot(opened, session.annotation, session)
    work, notes = write_results(
        StoredSession(session, ancestry), shown.annotation, out, opened.work
    )
    return replace(shown, opened=replace(opened, work=work), notes=(*shown.notes, *notes))


def used_note(copy: Copy) -> str:
    held = "a transcript" if is_only_transcribed(copy.session) else "corrections"
    return f"{copy.path} holds {held}, so it was used without diarizing again."
