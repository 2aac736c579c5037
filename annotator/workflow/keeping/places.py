"""The files that stand behind a session file, beside it and in the user's own data folder."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from annotator.errors import AnnotatorError
from annotator.formats.atomic import write_bytes
from annotator.formats.session_file import SESSION_SUFFIX
from annotator.model.session import RecordingFile


@dataclass(frozen=True)
class Places:
    path: Path
    """The session file, in a resolved folder."""
    data_folder: Path

    @property
    def backup(self) -> Path:
        """A second copy of the last save, for when the session file is damaged."""
        return self.path.with_name(f"{self.path.name}.bak")

    @property
    def spare(self) -> Path:
        """Holds the work for as long as the session file cannot be written."""
        return self.data_folder / "spare" / self._key / self.path.name

    @property
    def spare_origin(self) -> Path:
        """Holds the digest of the session file that the spare copy went on from."""
        return self.spare.with_name("origin.sha256")

    @property
    def latest(self) -> Path:
        return self.spare if os.path.lexists(self.spare) else self.path

    @property
    def locks(self) -> tuple[Path, Path]:
        """One that works in a read-only folder, and one that other people's windows see."""
        beside = self.path.with_name(f".{self.path.name}.lock")
        return self.data_folder / "locks" / f"{self._key}.lock", beside

    @property
    def _key(self) -> str:
        return hashlib.sha256(os.fsencode(os.path.normcase(self.path))).hexdigest()[:16]


def user_data_folder() -> Path:
    """This user's own folder on this computer; on Windows, the one that does not roam."""
    return user_data_path("annotator", appauthor=False)


def places_of(path: Path, data_folder: Path) -> Places:
    return Places(path.resolve(), data_folder)


def unused_name(path: Path, label: str, suffix: str = SESSION_SUFFIX) -> Path:
    """A free name beside a session file, like STEM.LABEL-2027-01-31.session.json."""
    start = f"{path.name.removesuffix(suffix)}.{label}-{datetime.now():%Y-%m-%d}"
    names = (f"{start}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in map(path.with_name, names) if not os.path.lexists(name))


def remember(file: RecordingFile, path: Path, data_folder: Path) -> None:
    """Note where the work on a recording is, so that it is found after the recording has moved."""
    with suppress(AnnotatorError):
        write_bytes(_note(file, data_folder), os.fsencode(path))


def recall(file: RecordingFile, data_folder: Path) -> Path | None:
    """The session file in which this recording was last corrected."""
    try:
        return Path(os.fsdecode(_note(file, data_folder).read_bytes()))
    except (OSError, ValueError):
        return None


def _note(file: RecordingFile, data_folder: Path) -> Path:
    return data_folder / "last-saved" / f"{file.fingerprint}-{file.size_bytes}.txt"
