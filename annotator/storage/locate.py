"""Finding a person's work on a recording, for the commands that must not pass over it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_session
from annotator.model.session import Session
from annotator.storage.elsewhere import sessions_elsewhere
from annotator.storage.identity import describe, kept_file_for, same_recording, session_file_for
from annotator.storage.paths import is_side_file, user_data_folder


class Corrected(NamedTuple):
    file: Path
    session: Session
    elsewhere: bool
    """It lies neither beside the recording nor among the results."""

    @property
    def note(self) -> str:
        return f"{self.file} holds corrections, so it was used without diarizing again."


def corrected_session(
    paths: Sequence[Path], out: Path | None = None, strays: Sequence[Path] = ()
) -> Corrected | None:
    """The recording's latest corrected session: beside it, in `out`, or elsewhere.

    Elsewhere, a session that was coded from empty lanes is taken for a second coder's. One that was
    left behind when the recording moved counts only if there is no other.
    """
    own = dict.fromkeys([kept_file_for(paths), session_file_for(paths, out)])
    stored = {file: session for file in own if (session := stored_session(file))}
    for file in files_elsewhere(paths[0], strays):
        with suppress(AnnotatorError):
            if file not in own and (session := read_session(file)).diarization:
                stored[file] = session
    found = [
        Corrected(file, replace(session, files=tuple(map(describe, paths))), file not in own)
        for file, session in stored.items()
        if session.corrected and same_recording(session, paths)
    ]
    found = [c for c in found if not c.elsewhere or stored[c.file] == c.session] or found
    if not found:
        return None
    latest = max(found, key=lambda each: each.file.stat().st_mtime_ns)
    return next(each for each in found if each.session == latest.session)


def files_elsewhere(recording: Path, strays: Sequence[Path] = ()) -> list[Path]:
    """The other session files that may hold this recording's corrections."""
    with suppress(AnnotatorError):  # whoever opens the recording says what is wrong with it
        found = sessions_elsewhere(describe(recording), user_data_folder(), strays)
        return [places.latest for places in found if not is_side_file(places.path)]
    return []


def stored_session(file: Path) -> Session | None:
    return read_session(file) if file.exists() else None
