"""The files that stand behind a session file, beside it and in the user's own data folder."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from annotator.formats.session_file import SESSION_SUFFIX

RESULTS = "annotator results"
"""Where the window puts a study's results, within the study's folder."""
BLIND_SUFFIX = f".blind{SESSION_SUFFIX}"
_DATED = re.compile(
    r"\.(backup|copy|damaged|earlier|mine|other|separate|unreadable)-\d{4}-\d\d-\d\d(-\d+)?\."
)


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
    def saved_at(self) -> float:
        """The time of the latest save, or 0 if there is none."""
        with suppress(OSError):
            return self.latest.stat().st_mtime
        return 0.0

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


def blind_file(path: Path) -> Path:
    """Where blind coding is kept, apart from the session at `path`."""
    return path.with_name(path.name.removesuffix(SESSION_SUFFIX) + BLIND_SUFFIX)


def is_blind(path: Path) -> bool:
    return path.name.endswith(BLIND_SUFFIX)


def is_set_aside(path: Path) -> bool:
    """Whether it has a name from `unused_name`."""
    return _DATED.search(path.name) is not None


def is_side_file(path: Path) -> bool:
    """Whether it is work beside a recording's own session, which feeds no table unasked."""
    return is_blind(path) or is_set_aside(path)
