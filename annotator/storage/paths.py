"""Where session files, their recovery copies and the notes of their places are kept."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from annotator.errors import AnnotatorError
from annotator.file_names import name_key
from annotator.formats.session_file import SESSION_SUFFIX, digest, relative_path
from annotator.model.session import RecordingFile
from annotator.safe_write import write_bytes

RESULTS = "annotator results"
"""Where the window puts a study's results, within the study's folder."""
BLIND_SUFFIX = f".blind{SESSION_SUFFIX}"
CODING_SUFFIX = ".coding.json"
EXPORTS = (".TextGrid", ".rttm")
"""What `diarize` writes beside a session file."""
PLACES_REMEMBERED = 10
_DATED = re.compile(
    r"\.(backup|copy|damaged|earlier|mine|other|separate|unreadable)-\d{4}-\d\d-\d\d(-\d+)?\."
)


def user_data_folder() -> Path:
    """Return this user's own folder on this computer; on Windows, the one that does not roam."""
    return user_data_path("annotator", appauthor=False)


def spare_folder() -> Path:
    return user_data_folder() / "spare"


@dataclass(frozen=True)
class SessionPaths:
    """A session file, and the files that stand behind it."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", self.path.resolve())

    @property
    def backup(self) -> Path:
        """A second copy of the last save, for when the session file is damaged."""
        return self.path.with_name(f"{self.path.name}.bak")

    @property
    def spare(self) -> Path:
        """Holds the work for as long as the session file cannot be written."""
        return spare_folder() / self._key / self.path.name

    @property
    def locks(self) -> tuple[Path, Path]:
        """One that works in a read-only folder, and one that other people's windows see."""
        beside = self.path.with_name(f".{self.path.name}.lock")
        return user_data_folder() / "locks" / f"{self._key}.lock", beside

    @property
    def _key(self) -> str:
        return hashlib.sha256(os.fsencode(os.path.normcase(self.path))).hexdigest()[:16]


def named_after(session_file: Path, suffix: str) -> Path:
    """Return the file of another kind that goes with a session file, such as its TextGrid."""
    stem = session_file.name.removesuffix(".json").removesuffix(".session")
    return session_file.with_name(stem + suffix)


def unused_name(path: Path, label: str) -> Path:
    """Return a free name beside a file, like STEM.LABEL-2027-01-31.session.json."""
    suffix = SESSION_SUFFIX if path.name.endswith(SESSION_SUFFIX) else path.suffix
    start = f"{path.name.removesuffix(suffix)}.{label}-{datetime.now():%Y-%m-%d}"
    names = (f"{start}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in map(path.with_name, names) if not os.path.lexists(name))


def is_blind(path: Path) -> bool:
    return path.name.endswith(BLIND_SUFFIX)


def is_coding(path: Path) -> bool:
    """Tell a coder's file by its name, to which a download or a syncing service may have added."""
    named = re.search(r"\.coding(?!\w)[^.]*\.json$", path.name, re.IGNORECASE)
    return named is not None and not path.name.startswith("._")


def is_set_aside(path: Path) -> bool:
    """Tell whether a file has a name from `unused_name`."""
    return _DATED.search(path.name) is not None


def is_side_file(path: Path) -> bool:
    """Tell whether a file holds work apart from a recording's own session."""
    return is_blind(path) or is_coding(path) or is_set_aside(path)


def remember(file: RecordingFile, session_file: Path) -> None:
    """Note a place that holds work on a recording: outright, and as seen from the recording.

    A note only says where to look. What lies there is judged like any other copy.
    """
    if not file.sound or is_side_file(session_file):
        return
    place = SessionPaths(session_file).path
    new = [str(place), relative_path(place, file.path.parent)]
    for note in _notes(file)[:2]:
        if not {*new} <= {*(old := _ways(note))}:
            ways = [*dict.fromkeys([*new, *old])][: 2 * PLACES_REMEMBERED]
            with suppress(AnnotatorError):
                write_bytes(note, b"\0".join(map(os.fsencode, ways)))


def remembered(file: RecordingFile) -> list[Path]:
    """Return the places where work on this recording was saved from this computer."""
    ways = [way for note in _notes(file) for way in _ways(note)]
    return [Path(os.path.normpath(file.path.parent / way)) for way in ways]


def _notes(file: RecordingFile) -> list[Path]:
    """Return the notes by sound, by name (for conversions), and by bytes as in format 1."""
    by_name = digest(os.fsencode(name_key(str(file.path.with_suffix("")))))
    names = file.sound, by_name, f"{file.fingerprint}-{file.size_bytes}"
    return [user_data_folder() / "last-saved" / f"{name}.txt" for name in names]


def _ways(note: Path) -> list[str]:
    with suppress(OSError):
        return [os.fsdecode(way) for way in note.read_bytes().split(b"\0") if way]
    return []
