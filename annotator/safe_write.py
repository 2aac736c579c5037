"""Writing files whole or not at all, one at a time or as a set that belongs together.

A file is first written under a hidden name in its own folder. That name says which process is
writing it, so whatever a killed process left behind can be told from work in hand, and removed.
"""

import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from annotator.errors import AnnotatorError

ESCAPE = "backslashreplace"
"""How text is encoded that holds a file name which is not UTF-8."""
ABANDONED_AFTER_S = 24 * 3600
"""Another computer's process cannot be asked whether it is alive, so its files get this long."""

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_PARTIAL = re.compile(r"\.(?:([0-9a-f]{8})-(\d+)-)?[0-9a-f]{8,16}\.partial")


class CannotWrite(AnnotatorError):
    """A file could not be written, and what was on disk is as it was."""


class FileSet:
    """Files that are replaced together. `replacing` makes one and puts it in place."""

    def __init__(self) -> None:
        self._partials: dict[Path, Path | None] = {}
        self._at = Path()

    def stage(self, path: Path) -> Path:
        """Return a hidden path to write to, from any process. It will replace `path`."""
        self._at = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._partials[path] = partial = self._partials.get(path) or _hidden_beside(path)
        return partial

    def write_bytes(self, path: Path, content: bytes) -> None:
        self.stage(path).write_bytes(content)

    def write_text(self, path: Path, text: str) -> None:
        """Write UTF-8, with line ends as given."""
        self.write_bytes(path, text.encode(errors=ESCAPE))

    def remove(self, path: Path) -> None:
        """Delete an outdated file along with the rest, unless the set writes it anew."""
        self._partials.setdefault(path, None)

    def _commit(self) -> None:
        for path, partial in self._partials.items():
            self._at = path
            with suppress(FileNotFoundError):
                path.open("r+b").close()  # Windows refuses this while Excel has the file.
            if partial:
                with partial.open("r+b") as written:
                    os.fsync(written.fileno())
                with suppress(OSError):
                    shutil.copymode(path, partial)
        earlier = {path: _hidden_beside(path) for path in list(self._partials)[:-1]}
        done: list[Path] = []
        try:
            for path, link in earlier.items():
                with suppress(OSError):  # The file is new, or its disk has no hard links.
                    link.hardlink_to(path)
            for path, partial in self._partials.items():
                self._at = path
                if partial:
                    partial.replace(path)
                else:
                    path.unlink(missing_ok=True)
                done.append(path)
        except BaseException:
            for path in filter(earlier.__contains__, done):
                with suppress(OSError):
                    earlier[path].replace(path) if earlier[path].exists() else path.unlink()
            raise
        finally:
            _delete(*earlier.values())

    def _explain(self, error: OSError) -> CannotWrite:
        if isinstance(error, PermissionError) and os.path.lexists(self._at):
            return CannotWrite(
                f"Cannot write {self._at}: it is open in another program, such as Excel, or is "
                "read-only. Close it and try again."
            )
        return CannotWrite(f"Cannot write {self._at}: {error.strerror or error}.")


@contextmanager
def replacing() -> Iterator[FileSet]:
    """Yield a set of files to fill. If anything fails, the files on disk stay as they were."""
    files = FileSet()
    try:
        yield files
        files._commit()
    except OSError as error:
        raise files._explain(error) from error
    finally:
        _delete(*filter(None, files._partials.values()))


def in_set(files: FileSet | None) -> AbstractContextManager[FileSet]:
    """Give the caller's set of files, or else a new one that is put in place on leaving."""
    return replacing() if files is None else nullcontext(files)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing() as files:
        files.write_bytes(path, content)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, with line ends as given."""
    with replacing() as files:
        files.write_text(path, text)


def make_folder(folder: Path) -> None:
    """Prepare a folder for results before the work on them starts."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file, not a folder" if folder.is_file() else error.strerror or error
        raise AnnotatorError(f"Cannot write in {folder}: {cause}.") from error
    remove_abandoned(folder)


def remove_abandoned(folder: Path) -> None:
    """Delete the hidden files that killed writers left in a folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if (match := _PARTIAL.fullmatch(entry.name)) and _is_abandoned(entry, *match.groups()):
                _delete(Path(entry))


def _is_abandoned(entry: os.DirEntry[str], host: str | None, process: str | None) -> bool:
    import psutil

    if host and process and host == _HOST:
        return not psutil.pid_exists(int(process))
    return not host or time.time() - entry.stat().st_ctime > ABANDONED_AFTER_S


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.partial")


def _delete(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
