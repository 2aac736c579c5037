"""File names as people sort them and systems compare them, and noticing that a file changed."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple, Self


class FileState(NamedTuple):
    """What the system says of a file at one moment. Rewriting or replacing the file changes it."""

    path: Path
    size_bytes: int
    modified_ns: int
    inode: int

    @classmethod
    def of(cls, path: Path) -> Self:
        """Return the state of a file. A missing file has one too."""
        try:
            status = path.stat()
        except OSError:
            return cls(path, -1, 0, 0)
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ino)


def natural_order(text: str) -> str:
    """Return a sorting key that puts week 2 before week 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name_key(text))


def name_key(text: str) -> str:
    """Return a name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", text.upper().casefold())


def place_of(file: Path) -> Path:
    """Return a file's path through its resolved folder. A link keeps its own name."""
    return file.parent.resolve() / file.name
