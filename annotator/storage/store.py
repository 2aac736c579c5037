"""One window's hold on a session file: its lock, and saves that never destroy anyone's work."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from annotator.errors import AnnotatorError
from annotator.formats.session_file import (
    decode_session,
    encode_session,
    read_content,
)
from annotator.formats.session_text import SessionLayout
from annotator.model.session import Session
from annotator.safe_write import remove_abandoned, write_bytes
from annotator.storage.elsewhere import remember
from annotator.storage.paths import Places, unused_name


class InUse(AnnotatorError):
    """Another window holds the session."""


class _ChangedOutside(AnnotatorError):
    pass


@dataclass(frozen=True)
class Outcome:
    """How a save went."""

    kept_in: Path | None
    """The session file, its spare copy, or None if the work is in memory only."""
    problem: str = ""
    """Why it is not in the session file."""
    changed_outside: bool = False


class Store:
    """Raises `InUse` if another window holds the session."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self._layout = SessionLayout()
        self._spared: Session | None = None
        self._remembered = False
        self._locks: list[FileLock] = []
        try:
            self._take_locks()
            remove_abandoned(places.path.parent)
            remove_abandoned(places.spare.parent)
            self.content = self._on_disk()
            """The session file as this window last saw it, or None if there was none."""
        except AnnotatorError:
            self.close()
            raise

    def save(self, session: Session) -> Outcome:
        """Write the session file or, failing that, the spare copy."""
        try:
            self._write(session)
            outcome = Outcome(self.places.path)
            self.drop_spare()
        except AnnotatorError as error:
            changed = isinstance(error, _ChangedOutside)
            outcome = Outcome(self._write_spare(session), str(error), changed)
            self._remember(session)
        return outcome

    def set_file_aside(self, label: str) -> Path | None:
        """Copy the session file, as it is now, to another name, so that a save may replace it."""
        content = self._on_disk()
        aside = None if content is None else self._set_aside(content, label)
        self.content, self._spared = content, None
        return aside

    def set_aside(self, session: Session, label: str) -> Path:
        """Keep a session under another name, and return that."""
        return self._set_aside(encode_session(session, self.places.path, self._layout), label)

    def set_copy_aside(self, copy: Path, label: str) -> Path:
        """Move the backup or the spare copy out of the way of the next save."""
        aside = self._set_aside(read_content(copy), label)
        with suppress(OSError):
            copy.unlink()
        return aside

    def give_way(self, mine: Session) -> tuple[Session, Path]:
        """The session that is in the file now, and the new file that keeps `mine`."""
        path = self.places.path
        content = read_content(path)
        theirs = decode_session(content, path)
        aside = self.set_aside(mine, "mine")
        self.content = content
        self.drop_spare()
        return theirs, aside

    def spare_follows_file(self) -> bool:
        """Whether the session file is still the one that the spare copy went on from."""
        with suppress(OSError):
            return self.content is None or self.places.spare_origin.read_bytes() == self._digest()
        return False

    def drop_spare(self) -> None:
        self._spared = None
        with suppress(OSError):
            self.places.spare.unlink()
            self.places.spare_origin.unlink()
            self.places.spare.parent.rmdir()

    def close(self) -> None:
        while self._locks:
            lock = self._locks.pop()
            with suppress(OSError):
                lock.release()
                Path(lock.lock_file).unlink()

    def _take_locks(self) -> None:
        """The system holds these locks, so they end with the process, however it ends."""
        private, beside = self.places.locks
        # Locking would make a missing folder, in the way of the drive that belongs there.
        for path in (private, beside) if os.path.lexists(beside.parent) else (private,):
            lock = FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
            try:
                lock.acquire()
            except Timeout:
                raise InUse(f"{self.places.path} is open in another window.") from None
            except OSError:
                # A read-only or full disk, or one without locks. Saves still notice changes.
                continue
            self._locks.append(lock)

    def _on_disk(self) -> bytes | None:
        path = self.places.path
        return read_content(path) if os.path.lexists(path) else None

    def _write(self, session: Session) -> None:
        path = self.places.path
        content = encode_session(session, path, self._layout)
        on_disk = self._on_disk()
        if on_disk == content:
            self.content = content
            return
        if on_disk is None and not (session.annotation.tiers or session.codebook or self.content):
            return  # The first diarization is still running.
        if on_disk not in (None, self.content):
            raise _ChangedOutside(f"Another program has changed {path}.")
        if not os.path.lexists(path.parent):
            raise AnnotatorError(f"The folder {path.parent} was moved, or its drive is unplugged.")
        if on_disk is not None and not os.access(path, os.W_OK):
            raise AnnotatorError(f"{path} is read-only.")
        write_bytes(path, content)
        self.content = content
        with suppress(AnnotatorError):
            write_bytes(self.places.backup, content)
        self._remember(session)

    def _write_spare(self, session: Session) -> Path | None:
        spare = self.places.spare
        if session is not self._spared:
            try:
                if self._spared is None:
                    spare.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    write_bytes(self.places.spare_origin, self._digest())
                write_bytes(spare, encode_session(session, spare, self._layout))
            except (OSError, AnnotatorError):
                return None
            self._spared = session
        return spare

    def _set_aside(self, content: bytes, label: str) -> Path:
        aside = unused_name(self.places.path, label)
        try:
            write_bytes(aside, content)
        except AnnotatorError:
            aside = unused_name(self.places.spare, label)
            write_bytes(aside, content)
        return aside

    def _remember(self, session: Session) -> None:
        if not self._remembered and session.corrected:
            remember(session.files[0], self.places.path, self.places.data_folder)
            self._remembered = True

    def _digest(self) -> bytes:
        return hashlib.sha256(self.content or b"").hexdigest().encode()


def save_elsewhere(session: Session, places: Places) -> Store:
    """Hold another session file and save there. What it held before is kept under another name."""
    store = Store(places)
    try:
        store.set_file_aside("earlier")
        if problem := store.save(session).problem:
            store.drop_spare()
            raise AnnotatorError(problem)
    except AnnotatorError:
        store.close()
        raise
    return store
