"""One window's hold on a session file: its lock, and saves that never destroy anyone's work."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from annotator.errors import AnnotatorError
from annotator.formats.session_file import (
    Ancestry,
    Exports,
    StoredSession,
    content_digest,
    encode_session,
    read_content,
)
from annotator.formats.session_text import SessionEncoder
from annotator.model.coding import coders
from annotator.model.session import Session
from annotator.safe_write import remove_abandoned, write_bytes
from annotator.storage.ancestry import Copy, descends, merged
from annotator.storage.locate import as_copy
from annotator.storage.paths import (
    EXPORTS,
    SessionPaths,
    is_coding,
    named_after,
    remember,
    unused_name,
)


class InUse(AnnotatorError):
    """Another window holds the session."""


class _ChangedOutside(AnnotatorError):
    pass


@dataclass(frozen=True)
class SaveResult:
    kept_in: Path | None
    """The session file, its spare copy, or None if the work is in memory only."""
    problem: str = ""
    """Why it is not in the session file."""
    changed_outside: bool = False


class Store:
    """Locks a session file, or raises `InUse`, and saves to it until it is closed."""

    def __init__(self, path: Path) -> None:
        self.paths = SessionPaths(path)
        self.ancestry: Ancestry = {}
        self.waits_for_change = False
        """Whether the file is only made once the work differs from the copy that it began as."""
        self._sitting = secrets.token_hex(8)
        self._session: Session | None = None
        """The work that `ancestry` describes."""
        self._superseded: Ancestry = {}
        self._exports: Exports | None = None
        self._in_file: StoredSession | None = None
        self._spared: Session | None = None
        self._encoder = SessionEncoder()
        self._locks: list[FileLock] = []
        try:
            self._take_locks()
            remove_abandoned(self.paths.path.parent)
            remove_abandoned(self.paths.spare.parent)
            self.content = self._on_disk()
            """The session file as this window last saw it, or None if there was none."""
        except AnnotatorError:
            self.close()
            raise

    @property
    def seen(self) -> Ancestry:
        """All the work that the next edit will be later than."""
        return merged([self.ancestry, self._superseded])

    def read(self) -> Copy | None:
        """Decode the session file as this window last saw it."""
        if self.content is None:
            return None
        copy = as_copy(self.content, self.paths.path, self.paths.path)
        self._exports = copy.exports
        self._in_file = StoredSession(copy.session, copy.ancestry, copy.exports)
        return copy

    def continue_from(self, copy: Copy) -> None:
        """Say which copy the work goes on from."""
        self._session, self.ancestry = copy.session, copy.ancestry
        self.note_export(copy.path)

    def supersede(self, copies: Iterable[Copy], *, decided: bool = False) -> None:
        """Make the next edit later than these copies. If a person `decided`, the next save is."""
        self._superseded = merged([self._superseded, *(copy.ancestry for copy in copies)])
        if decided:
            self._session = None

    def note_export(self, path: Path, *, is_current: bool = True) -> None:
        """Record that a file was written from this work, if it is one of the session's exports."""
        grid, rttm = (named_after(self.paths.path, suffix) for suffix in EXPORTS)
        if path.resolve() == grid:
            digests, origin = map(content_digest, (grid, rttm)), self.ancestry if is_current else {}
            self._exports = Exports.after(self._exports, digests, origin)
        elif path.resolve() == rttm and (earlier := self._exports):
            self._exports = Exports.after(earlier, [content_digest(rttm)], earlier.ancestry)

    def save(self, session: Session) -> SaveResult:
        """Write the session file or, failing that, the spare copy."""
        if self._session is None or not _same_work(session, self._session):
            self.ancestry = {**self.seen, self._sitting: self.seen.get(self._sitting, 0) + 1}
        self._session = session
        try:
            self._write(session)
            result = SaveResult(self.paths.path)
            self.drop_spare()
        except AnnotatorError as error:
            changed = isinstance(error, _ChangedOutside)
            result = SaveResult(self._write_spare(session), str(error), changed)
        if session.corrected or self._exports:
            remember(session.files[0], self.paths.path)
        return result

    def look_again(self) -> None:
        """Accept the session file as it is now, so that a save may replace it."""
        self.content, self._spared, self._in_file = self._on_disk(), None, None

    def set_file_aside(self, label: str) -> Path | None:
        """Copy the session file to another name, so that a save may replace it."""
        self.look_again()
        return None if self.content is None else self._set_aside(self.content, label)

    def set_aside(self, session: Session, label: str) -> Path:
        """Keep a session under another name, and return that."""
        # An ancestry of its own, so that it is not passed over if someone brings it back.
        stored = StoredSession(session, {secrets.token_hex(8): 1})
        return self._set_aside(encode_session(stored, self.paths.path), label)

    def set_copy_aside(self, copy: Path, label: str) -> Path:
        """Move the backup or the spare copy out of the way of the next save."""
        aside = self._set_aside(read_content(copy), label)
        with suppress(OSError):
            copy.unlink()
        return aside

    def save_as(self, session: Session, path: Path) -> Store:
        """Hold another session file and save there. What it held is kept under another name."""
        store = Store(path)
        store._session, store.ancestry = self._session, self.ancestry
        store._superseded = self._superseded
        try:
            store.set_file_aside("earlier")
            if problem := store.save(session).problem:
                store.drop_spare()
                raise AnnotatorError(problem)
        except AnnotatorError:
            store.close()
            raise
        return store

    def drop_spare(self) -> None:
        self._spared = None
        with suppress(OSError):
            self.paths.spare.unlink()
            self.paths.spare.parent.rmdir()

    def close(self) -> None:
        while self._locks:
            lock = self._locks.pop()
            with suppress(OSError):
                lock.release()
                Path(lock.lock_file).unlink()

    def _take_locks(self) -> None:
        """Take locks that the system holds, so that they end with the process, however it ends."""
        private, beside = self.paths.locks
        # Locking would make a missing folder, in the way of the drive that belongs there.
        for path in (private, beside) if os.path.lexists(beside.parent) else (private,):
            lock = FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
            try:
                lock.acquire()
            except Timeout:
                raise InUse(f"{self.paths.path} is open in another window.") from None
            except OSError:
                # A read-only or full disk, or one without locks. Saves still notice changes.
                continue
            self._locks.append(lock)

    def _on_disk(self) -> bytes | None:
        path = self.paths.path
        return read_content(path) if os.path.lexists(path) else None

    def _write(self, session: Session) -> None:
        path, on_disk = self.paths.path, self._on_disk()
        if on_disk is None and not self.content and not self._is_worth_a_file(session):
            return
        if on_disk not in (None, self.content):
            if self._is_only_behind(on_disk):
                return
            self._accept_earlier_work(on_disk)
        stored = StoredSession(session, self.ancestry, self._exports)
        if on_disk is not None and self._in_file and _says_the_same(self._in_file, stored):
            return
        if not os.path.lexists(path.parent):
            raise AnnotatorError(f"The folder {path.parent} was moved, or its drive is unplugged.")
        if on_disk is not None and not os.access(path, os.W_OK):
            raise AnnotatorError(f"{path} is read-only.")
        content = encode_session(stored, path, self._encoder)
        write_bytes(path, content)
        self.content, self._in_file = content, stored
        with suppress(AnnotatorError):
            write_bytes(self.paths.backup, content)

    def _is_worth_a_file(self, session: Session) -> bool:
        if self.waits_for_change and self._sitting not in self.ancestry:
            return False
        # While the first diarization is running, there is nothing.
        return bool(session.annotation.tiers or coders(session.annotation))

    def _is_only_behind(self, content: bytes | None) -> bool:
        """Tell whether the file has moved on from work that this window has not changed.

        Someone who only codes has no conflict with a colleague who corrects the speakers.
        """
        with suppress(AnnotatorError):
            theirs = as_copy(content or b"", self.paths.path, self.paths.path)
            unchanged = self._in_file is not None and self._in_file.ancestry == self.ancestry
            is_later = theirs.ancestry != self.ancestry and descends(theirs.ancestry, self.ancestry)
            return unchanged and theirs.traced and theirs.session.corrected and is_later
        return False

    def _accept_earlier_work(self, content: bytes | None) -> None:
        """Go on if the file's new content holds no work that ours lacks, as after a study's run."""
        with suppress(AnnotatorError):
            theirs = as_copy(content or b"", self.paths.path, self.paths.path)
            was_corrected = self._in_file is not None and self._in_file.session.corrected
            is_automatic = not (theirs.session.corrected or was_corrected or is_coding(theirs.home))
            if theirs.traced and (is_automatic or descends(self.seen, theirs.ancestry)):
                self.content = content
                self.read()
                return
        raise _ChangedOutside(f"Another program has changed {self.paths.path}.")

    def _write_spare(self, session: Session) -> Path | None:
        spare = self.paths.spare
        if session is not self._spared:
            try:
                spare.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                stored = StoredSession(session, self.ancestry)
                write_bytes(spare, encode_session(stored, spare, self._encoder))
            except OSError, AnnotatorError:
                return None
            self._spared = session
        return spare

    def _set_aside(self, content: bytes, label: str) -> Path:
        aside = unused_name(self.paths.path, label)
        try:
            write_bytes(aside, content)
        except AnnotatorError:
            aside = unused_name(self.paths.spare, label)
            write_bytes(aside, content)
        return aside


def _same_work(one: Session, other: Session) -> bool:
    """Compare two sessions, but for where their recording lies."""
    return replace(one, files=other.files) == other


def _says_the_same(old: StoredSession, new: StoredSession) -> bool:
    """Tell whether a save would add nothing. Only looking at a session changes no file."""
    files = [[(file.path, file.size_bytes) for file in each.session.files] for each in (old, new)]
    return (old.ancestry, old.exports, files[0]) == (new.ancestry, new.exports, files[1])
