"""The session file: versioned JSON that holds a whole `Session`.

The names in the file are those of the model's fields. A stored file must open in every later
release, so a change to those fields raises FORMAT_VERSION and upgrades older documents here.
"""

import json
import os
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.file_names import place_of
from annotator.formats.reading import read_bytes
from annotator.formats.session_rules import check_session
from annotator.formats.session_text import SessionLayout
from annotator.formats.typed_json import Misfit, reader_of
from annotator.model.session import RecordingFile, Session
from annotator.safe_write import write_bytes

SESSION_SUFFIX = ".session.json"
FORMAT_NAME = "annotator session"
FORMAT_VERSION = 1
MAX_SIZE_BYTES = 270_000_000
"""About two million segments."""
HEAD_CHARACTERS = 2**16


class DamagedSession(AnnotatorError):
    """The file is not a whole, valid session."""


class NewerSession(AnnotatorError):
    """The file is in a later version of the format."""


def session_path(folder: Path, stem: str) -> Path:
    return folder / f"{stem}{SESSION_SUFFIX}"


def is_session(path: Path) -> bool:
    """Whether a file is a session, by its name or, under another ending in .json, by its start."""
    if path.suffix.lower() != ".json" or path.name.lower().endswith(SESSION_SUFFIX):
        return path.suffix.lower() == ".json"
    try:
        with path.open("rb") as file:
            return f'"{FORMAT_NAME}"'.encode() in file.read(HEAD_CHARACTERS)
    except OSError:
        return True  # reading it says what is wrong


def read_session(path: Path) -> Session:
    """The session in a file, with absolute paths to its recording."""
    return decode_session(read_content(path), path)


def write_session(session: Session, path: Path) -> None:
    write_bytes(path, encode_session(session, path, SessionLayout()))


def read_recording_files(path: Path) -> tuple[RecordingFile, ...]:
    """The recording that a session file names, if that much of it can be read.

    This is quick, and works on most damaged files and on newer ones.
    """
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            head = file.read(HEAD_CHARACTERS)
        _, listing = re.split(r'"files"\s*:\s*', head, maxsplit=1)
        files = reader_of(tuple[RecordingFile, ...])(json.JSONDecoder().raw_decode(listing)[0])
    except (OSError, ValueError, RecursionError):
        return ()
    return _anchored(files, path)


def read_content(path: Path) -> bytes:
    return read_bytes(path, MAX_SIZE_BYTES)


def encode_session(session: Session, path: Path, layout: SessionLayout) -> bytes:
    """The content of a session file that will lie at `path`."""
    folder = path.parent.resolve()
    files = tuple(vars(file) | {"path": relative_path(file.path, folder)} for file in session.files)
    # The short parts come first, where a reader finds them.
    head = dict.fromkeys(("files", "channels", "settings", "codebook"))
    document = {"format": FORMAT_NAME, "version": FORMAT_VERSION} | head | vars(session)
    try:
        check_session(session)
        return layout.encode(document | {"files": files})
    except ValueError as error:
        raise AnnotatorError(f"The session cannot be saved: {error}.") from error


def decode_session(content: bytes, path: Path) -> Session:
    """The session in the content of the file at `path`."""
    try:
        session: Session = reader_of(Session)(_current_document(content, path))
        check_session(session)
    except NewerSession:
        raise
    except (ValueError, RecursionError, AnnotatorError) as error:
        cause = _cause(error, content).rstrip(".")
        raise DamagedSession(f"The session file {path} is damaged: {cause}.") from error
    return replace(session, files=_anchored(session.files, path))


def _anchored(files: tuple[RecordingFile, ...], path: Path) -> tuple[RecordingFile, ...]:
    folder = path.parent.resolve()
    return tuple(replace(file, path=Path(os.path.normpath(folder / file.path))) for file in files)


def relative_path(file: Path, folder: Path) -> str:
    """The way from a resolved folder to a file, with `/`; absolute only on another drive."""
    file = place_of(file)
    on_same_drive = file.anchor == folder.anchor
    return (Path(os.path.relpath(file, folder)) if on_same_drive else file).as_posix()


def _current_document(content: bytes, path: Path) -> dict[str, Any]:
    document = json.loads(content, object_pairs_hook=_without_repeats)
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT_NAME:
        raise ValueError("it does not hold a session of this program")
    version = document.pop("version", None)
    if type(version) is not int or version < 1:
        raise Misfit("is not a whole number from 1", "version")
    if version > FORMAT_VERSION:
        raise NewerSession(
            f"{path} was saved by a newer version of annotator (format {version}; this version "
            f"reads up to {FORMAT_VERSION}). Update annotator to open it."
        )
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers keep the last of two values of one name, which would drop the other unseen."""
    named = dict(pairs)
    if len(named) < len(pairs):
        names = sorted(name for name, _ in pairs)
        repeated = next(a for a, b in pairwise(names) if a == b)
        raise Misfit("is given twice", repeated)
    return named


def _cause(error: Exception, content: bytes) -> str:
    if not content.strip(b"\0 \r\n"):
        return "it is empty"
    if isinstance(error, json.JSONDecodeError):
        return f"it is cut short or garbled at line {error.lineno}"
    if isinstance(error, UnicodeError | RecursionError):
        return "it is not readable text"
    return str(error)
