"""Finding a person's work on a recording, for the commands that must not pass over it."""

from collections.abc import Sequence
from pathlib import Path

from annotator.formats.session_file import read_session
from annotator.model.session import Session
from annotator.workflow.keeping.identity import (
    kept_file_for,
    same_recording,
    session_file_for,
)
from annotator.workflow.keeping.relinking import relinked


def corrected_session(
    paths: Sequence[Path], out: Path | None = None
) -> tuple[Path, Session] | None:
    """The recording's corrected session, from beside it or `out`; the later, if they differ."""
    files = dict.fromkeys([kept_file_for(paths), session_file_for(paths, out)])
    found = [
        (file, relinked(session, paths))
        for file in files
        if (session := stored_session(file))
        and session.corrected
        and same_recording(session, paths)
    ]
    if len(found) == 2 and found[0][1] != found[1][1]:
        return max(found, key=lambda each: each[0].stat().st_mtime_ns)
    return found[0] if found else None


def stored_session(file: Path) -> Session | None:
    return read_session(file) if file.exists() else None
