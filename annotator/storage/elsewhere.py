"""Finding a recording's work where it does not lie beside it, also after either has moved."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_recording_files, relative_path, session_path
from annotator.model.session import RecordingFile
from annotator.safe_write import write_bytes
from annotator.storage.identity import is_at
from annotator.storage.paths import RESULTS, Places, is_blind, places_of


def remember(file: RecordingFile, path: Path, data_folder: Path) -> None:
    """Note where the work on a recording is: outright, and as seen from the recording."""
    ways = str(path), relative_path(path, file.path.parent)
    if not is_blind(path):
        with suppress(AnnotatorError):
            write_bytes(_note(file, data_folder), b"\0".join(map(os.fsencode, ways)))


def sessions_elsewhere(
    file: RecordingFile, data_folder: Path, strays: Iterable[Path] = ()
) -> list[Places]:
    """This recording's sessions among the remembered, its studies' results and the `strays`.

    A session whose recording is still in place belongs to that copy, and does not count.
    """
    paths = [*_recalled(file, data_folder), *_among_results(file.path), *strays]
    return [
        places
        for places in dict.fromkeys(places_of(path, data_folder) for path in paths)
        for owner in read_recording_files(places.latest)[:1]
        if is_at(owner, file.path) and (owner.path == file.path or not is_at(owner, owner.path))
    ]


def _recalled(file: RecordingFile, data_folder: Path) -> list[Path]:
    try:
        ways = _note(file, data_folder).read_bytes().split(b"\0")
    except OSError:
        return []
    return [file.path.parent / os.fsdecode(way) for way in ways if way]


def _among_results(recording: Path) -> list[Path]:
    """Where the window puts a study's results, whichever folder above is the study's."""
    return [
        session_path(study / RESULTS / recording.parent.relative_to(study), recording.stem)
        for study in recording.parents
        if os.path.lexists(study / RESULTS)
    ]


def _note(file: RecordingFile, data_folder: Path) -> Path:
    return data_folder / "last-saved" / f"{file.fingerprint}-{file.size_bytes}.txt"
