"""Choosing which file to read, where a folder holds an annotation in several formats."""

from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import annotations
from annotator.formats.annotations import FORMATS, SESSION, TEXTGRID, format_of
from annotator.formats.layout.proposal import propose
from annotator.formats.session_file import read_session
from annotator.workflow.comparing.pairing import Versions


def files_to_read(group: list[Versions], prefer: str) -> list[Path]:
    paths = [_version(versions, prefer) for versions in group]
    for path in paths if len(paths) > 1 else ():
        if sum(len(use.speakers) for use in propose(annotations.read_source([path]))) > 1:
            raise AnnotatorError(
                f"{paths[0].name} and {paths[1].name} fit the same recording, and are not a file "
                "per speaker. Keep each annotation of a recording in a folder of its own."
            )
    return paths


def _version(versions: Versions, prefer: str) -> Path:
    """The preferred format, or else the fullest."""
    for path in versions:
        if prefer and path.name.lower().endswith("." + prefer.lower().lstrip(".")):
            return path
    best, *rest = sorted(versions, key=lambda path: FORMATS.index(format_of(path)))
    if [format_of(path) for path in (best, *rest[:1])] == [SESSION, TEXTGRID]:
        return _later_work(best, rest[0])
    return best


def _later_work(session_path: Path, textgrid_path: Path) -> Path:
    """Diarizing writes both. Then one may be corrected in the window, or the other in Praat."""
    session = read_session(session_path)
    if any(annotations.holds(textgrid_path, annotation) for annotation in session.annotations):
        return session_path
    if not session.corrected:
        return textgrid_path
    raise AnnotatorError(
        f"{session_path.name} and {textgrid_path.name} hold different corrections. "
        "Move one away, or choose with --prefer json or --prefer TextGrid."
    )
