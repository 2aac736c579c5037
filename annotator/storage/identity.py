"""Which recording a session belongs to. Names cannot tell: recorders reuse them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.file_names import place_of
from annotator.formats.session_file import read_recording_files, session_path
from annotator.model.session import RecordingFile, Session
from annotator.storage.paths import places_of, user_data_folder

SAMPLE_BYTES = 2**16


def describe(path: Path) -> RecordingFile:
    """A file with its size and a fingerprint of three stretches from inside it."""
    digest = hashlib.sha256()
    try:
        size_bytes = path.stat().st_size
        with path.open("rb") as file:
            for quarter in (1, 2, 3):
                file.seek(size_bytes * quarter // 4)
                digest.update(file.read(SAMPLE_BYTES))
    except OSError as error:
        raise AnnotatorError(f"Cannot read {path}: {error.strerror or error}.") from error
    return RecordingFile(place_of(path), size_bytes, digest.hexdigest()[:16])


def is_at(file: RecordingFile, path: Path) -> bool:
    """Whether `path` holds the content that `file` describes."""
    try:
        return path.stat().st_size == file.size_bytes and (
            not file.fingerprint or describe(path).fingerprint == file.fingerprint
        )
    except (OSError, AnnotatorError):
        return False


def same_recording(session: Session, paths: Sequence[Path]) -> bool:
    """Whether these are the session's files, in order, whatever they are called now."""
    return len(paths) == len(session.files) and all(map(is_at, session.files, paths))


def session_file_for(paths: Sequence[Path], folder: Path | None = None) -> Path:
    """Where the session of these files belongs, by default beside the first.

    That is STEM.session.json, or NAME.EXT.session.json where a different recording with the same
    stem had a session first.
    """
    first = paths[0]
    folder = folder or first.parent
    usual, own = session_path(folder, first.stem), session_path(folder, first.name)
    if any(file.path.name == first.name for file in read_recording_files(own)[:1]):
        return own
    taken = any(
        is_at(owner, owner.path) and not is_at(owner, first)
        for owner in read_recording_files(usual)[:1]
    )
    return own if taken else usual


def kept_file_for(paths: Sequence[Path]) -> Path:
    """The session file beside the recording, or its spare copy while that cannot be written."""
    return places_of(session_file_for(paths), user_data_folder()).latest
