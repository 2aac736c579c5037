"""From the files that a person opens in the window to their work, past every obstacle."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.recording import open_recording
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.errors import AnnotatorError
from annotator.file_names import FileState, place_of
from annotator.formats.session_file import (
    SESSION_SUFFIX,
    DamagedSession,
    NewerSession,
    read_recording_files,
    read_session,
)
from annotator.model.exclusion import keeping_exclusions
from annotator.model.session import RecordingFile, Session
from annotator.storage.ancestry import Copy, latest
from annotator.storage.identity import (
    identify,
    matches_fingerprint,
    same_file,
    same_place,
    session_file_for,
    stored_order,
)
from annotator.storage.locate import locate, read_copy
from annotator.storage.paths import (
    BLIND_SUFFIX,
    SessionPaths,
    is_coding,
    is_side_file,
    named_after,
    unused_name,
)
from annotator.storage.store import InUse, Store
from annotator.storage.work import Work
from annotator.workflow import questions
from annotator.workflow.coding import bring_together, carry_over
from annotator.workflow.questions import Choice, User

LARGEST_TAG_BYTES = 2**16


class AlreadyOpen(AnnotatorError):
    """The files lead to the session that the caller itself holds."""


@dataclass(frozen=True)
class OpenSession:
    paths: tuple[Path, ...]
    """The recording's files."""
    session: Session | None
    """The work so far, or None for a new recording."""
    store: Store
    """The locked session file, which the caller must close."""
    notes: tuple[str, ...]
    """What was done on the way that the user should know."""


def open_session(
    paths: Sequence[Path],
    *,
    user: User,
    held: Path | None = None,
    afresh: bool = False,
    blind: bool = False,
) -> OpenSession:
    """Open one session file, or a recording's files.

    `held` is the caller's own session file. With `afresh`, earlier work is set aside instead of
    opened. `blind` opens the recording's blind coding instead of its session. Raises `Cancelled` if
    the user gives up.
    """
    opener = _Opener(user, held)
    stored = [path for path in paths if path.suffix.lower() == ".json"]
    try:
        if stored and all(map(is_coding, stored)):
            return opener.coded(stored)
        if len(stored) > 1:
            raise AnnotatorError("Open one session at a time.")
        if stored and not blind:
            return opener.session_file(stored[0], [path for path in paths if path not in stored])
        recording = [file.path for file in read_session(stored[0]).files] if stored else paths
        return opener.recording(recording, afresh=afresh, blind=blind)
    except BaseException:
        opener.release()
        raise


class _Opener:
    def __init__(self, user: User, held: Path | None) -> None:
        self.user, self.held = user, held
        self.notes: list[str] = []
        self._store: Store | None = None

    @property
    def store(self) -> Store:
        assert self._store
        return self._store

    def release(self) -> None:
        if self._store:
            self._store.close()
        self._store = None

    def session_file(self, path: Path, given: Sequence[Path]) -> OpenSession:
        behind = SessionPaths(path)
        heads = map(read_recording_files, (behind.spare, behind.path, behind.backup))
        files = next(filter(None, heads), ()) or read_session(path).files  # This names the cause.
        own = self._take(path)
        paths = _find_files(own[0].session.files if own else files, given, path.parent, self.user)
        return self._continue(paths, own, asked_for=True)

    def coded(self, codings: Sequence[Path]) -> OpenSession:
        """Open the recording that some coders' files belong to, and put them beside it."""
        paths = _find_files(read_session(codings[0]).files, [], codings[0].parent, self.user)
        opened = self.recording(paths, afresh=False, blind=False)
        files = opened.session.files if opened.session else tuple(map(identify, opened.paths))
        notes = bring_together(codings, [files], self.store.paths.path)
        return replace(opened, notes=(*opened.notes, *notes))

    def recording(self, paths: Sequence[Path], *, afresh: bool, blind: bool) -> OpenSession:
        work = locate(paths)
        paths = [file.path for file in work.files]
        if work.latest and not afresh:
            paths = [file.path for file in work.relinked(work.latest[0].session).files]
        home = _home(paths[0], work)
        coding = named_after(home, BLIND_SUFFIX)
        if blind or (not afresh and self._prefers_blind(coding, home)):
            home = coding
        own = self._take(home)
        if blind and own and own[0].session.corrected and own[0].home == self.store.paths.path:
            question = questions.blind_coding(own[0].path, asked_for=True)
            afresh = self.user.choose(question) is Choice.START_AFRESH
        if afresh:
            self._set_aside(latest([*own, *([] if blind else work.copies)]))
            self.store.supersede([] if blind else work.copies)
            return OpenSession(tuple(paths), None, self.store, tuple(self.notes))
        return self._continue(*self._fit(paths, own, work), asked_for=False, work=work)

    def _prefers_blind(self, coding: Path, home: Path) -> bool:
        """Ask a coder who was last in the blind coding, before they see the automatic result."""
        blind, own = (
            max(FileState.of(file).modified_ns for file in (path, SessionPaths(path).spare))
            for path in (coding, home)
        )
        if blind <= own:
            return False
        path = coding if coding.exists() else SessionPaths(coding).spare
        return self.user.choose(questions.blind_coding(path, asked_for=False)) is Choice.GO_ON_BLIND

    def _fit(self, paths: list[Path], own: list[Copy], work: Work) -> tuple[list[Path], list[Copy]]:
        """Settle which files to open, where the session under their name was made on others."""
        if not own:
            return paths, own
        session, folder = own[0].session, self.store.paths.path.parent
        order = stored_order(session.files, work.files)
        if len(order) == len(paths):
            return _find_files(session.files, paths, folder, self.user), own
        has_own_work = any(copy.session.corrected for copy in work.latest)
        if session.corrected and not has_own_work:
            if matches_fingerprint(session.files[0], paths[0]):
                return paths, own  # Files were added. Times are on the first one's clock.
            question = questions.replaced(paths[0], self.store.paths.path)
            if self.user.choose(question) is Choice.SAME_RECORDING:
                others = paths[1:] or _find_files(session.files[1:], [], folder, self.user)
                return [paths[0], *others], own
        self._set_aside(own)
        return paths, []

    def _continue(
        self, paths: list[Path], own: list[Copy], *, asked_for: bool, work: Work | None = None
    ) -> OpenSession:
        """Go on from the latest copy of the work, or from the one that the user chooses."""
        copies, home = own, self.store.paths.path
        if not is_side_file(home):
            if work is None or not work.is_current() or {f.path for f in work.files} != {*paths}:
                work = locate(paths, given=[home])
            if not (own and home in work.apart):
                copies = [*own, *(c for c in work.copies if c.path not in {o.path for o in own})]
            self.notes += [m.problem for m in work.misfits if m.path != home]
            self.notes += work.notes
        heads = [c for c in latest(copies) if c.home == home or c.session.corrected]
        if not heads:
            heads = latest([copy for copy in own if not copy.session.corrected])
        chosen = self._choose(heads) if heads else None
        if chosen and chosen.home != home and len(heads) == 1:
            if asked_for and own and own[0].session.annotation != chosen.session.annotation:
                question = questions.later_work(chosen, own[0])
                if self.user.choose(question) is Choice.THIS_FILE:
                    chosen, copies, heads = own[0], own, own[:1]
            if chosen.home != home and same_file(chosen.session.files[0].path, place_of(paths[0])):
                self.release()
                self.notes.append(f"This recording's work is saved in {chosen.home}.")
                taken = self._take(chosen.home)
                if self.store.paths.path != chosen.home or not (work and work.is_current()):
                    return self._continue(paths, taken, asked_for=False)
            elif chosen.home != home:
                self.notes.append(f"This recording's work was brought over from {chosen.home}.")
        self.store.supersede(copies)
        if chosen is None:
            return OpenSession(tuple(paths), None, self.store, tuple(self.notes))
        return self._open(chosen, [copy for copy in heads if copy is not chosen], paths)

    def _open(self, chosen: Copy, others: list[Copy], paths: list[Path]) -> OpenSession:
        if chosen.path.suffix == ".TextGrid":
            self.notes.append(f"The changes made to {chosen.path} are now part of the session.")
        known = chosen.session.files
        files = [identify(path, known) for path in paths]
        order = stored_order(known, files)
        if len(order) == len(known) == len(files):
            session = replace(chosen.session, files=tuple(files[at] for at in order))
        else:
            session = _on_other_files(chosen.session, files, self.user)
            if files[0].sound != known[0].sound:
                self.notes += carry_over(known[0], session.files, self.store.paths.path)
        self.store.continue_from(replace(chosen, session=session))
        for other in others:
            self._note_aside("The other version", self.store.set_aside(other.session, "other"))
        self.store.supersede(others, decided=bool(others))
        session = keeping_exclusions(session, [other.session for other in others])
        paths = [file.path for file in session.files]
        return OpenSession(tuple(paths), session, self.store, tuple(self.notes))

    def _choose(self, heads: list[Copy]) -> Copy:
        chosen, *others = heads
        for other in others:
            if self.user.choose(questions.diverged(chosen, other)) is Choice.SECOND_VERSION:
                chosen = other
        return chosen

    def _take(self, path: Path) -> list[Copy]:
        """Lock a session file, or a separate one if the user prefers, and read its latest work."""
        behind = SessionPaths(path)
        while self._store is None:
            if behind.path == self.held:
                raise AlreadyOpen(f"{behind.path.name} is open in this window.")
            try:
                self._store = Store(path)
            except InUse:
                if self.user.choose(questions.in_use(behind.path)) is Choice.WORK_ON_COPY:
                    self._take_separate(unused_name(behind.path, "copy"))
                    self.store.waits_for_change = True
                    copies = [
                        _readable(each, self.store.paths.path) for each in (path, behind.spare)
                    ]
                    return latest([*filter(None, copies)])
        try:
            return latest(self._read_own())
        except NewerSession as error:
            self.user.choose(questions.newer(error))
            self.release()
            start = named_after(behind.path, ".separate-").name
            begun = [p for p in _listing(behind.path.parent) if p.name.startswith(start)]
            begun = [p for p in begun if p.name.endswith(SESSION_SUFFIX)]
            self._take_separate(begun[-1] if begun else unused_name(behind.path, "separate"))
            return latest(self._read_own())

    def _take_separate(self, path: Path) -> None:
        self._store = Store(path)
        self.notes.append(f"Changes to the speakers or the text are saved separately, in {path}.")

    def _read_own(self) -> list[Copy]:
        """Read the locked session file and its spare copy, and recover what is damaged."""
        store, behind = self.store, self.store.paths
        spare = _readable(behind.spare, behind.path)
        if spare is None and os.path.lexists(behind.spare):
            self._note_aside("An unreadable copy", store.set_copy_aside(behind.spare, "unreadable"))
        if store.content is None and not spare:
            backup = _readable(behind.backup, behind.path)
            if backup and backup.session.corrected:
                what = "The session file is gone. Its backup"
                self._note_aside(what, store.set_copy_aside(behind.backup, "backup"))
        try:
            return [*filter(None, (store.read(), spare))]
        except DamagedSession as error:
            restored = spare or _readable(behind.backup, behind.path)
            self.user.choose(questions.damaged(error, restored))
            self._note_aside("The damaged file", store.set_file_aside("damaged"))
            return [restored] if restored else []

    def _set_aside(self, copies: list[Copy]) -> None:
        self.store.supersede(copies)
        for copy in copies:
            if copy.session.corrected:
                self._note_aside("The earlier work", self.store.set_aside(copy.session, "earlier"))

    def _note_aside(self, what: str, aside: Path | None) -> None:
        if aside:
            self.notes.append(f"{what} is kept as {aside}.")


def _home(first: Path, work: Work) -> Path:
    """Return the session file beside a recording, in whichever Unicode spelling it has."""
    home = SessionPaths(session_file_for(first)).path
    spelt = [copy.home for copy in work.copies if same_place(copy.home, home)]
    return home if home in spelt or not spelt else spelt[0]


def _readable(path: Path, home: Path) -> Copy | None:
    with suppress(AnnotatorError):
        return read_copy(path, home)
    return None


def _on_other_files(session: Session, files: Sequence[RecordingFile], user: User) -> Session:
    """Move work onto files that it was not done on, once the user has said that it fits them."""
    paths = [file.path for file in files]
    try:
        recording = open_recording(paths)
    except UnknownArrangement as error:
        choice = user.choose(questions.arrangement(error.cause, may_be_parts=error.may_be_parts))
        recording = open_recording(paths, files=questions.FILES[choice])
    end_s = max(session.annotation.end_s, recording.duration_s)
    annotation = replace(session.annotation, end_s=end_s)
    return replace(session, files=tuple(files), annotation=annotation, channels=None)


def _find_files(
    files: Sequence[RecordingFile], given: Sequence[Path], folder: Path, user: User
) -> list[Path]:
    """Find where each file is now: among `given`, in its place, nearby, or where the user says."""
    found: list[Path] = []
    for file in files:
        folders = [folder, *(path.parent for path in found), file.path.parent]
        unused = [path for path in given if place_of(path) not in found]
        found.append(place_of(_find_file(file, unused, folders, user)))
    return found


def _find_file(file: RecordingFile, given: Sequence[Path], folders: list[Path], user: User) -> Path:
    path = file.path
    while True:
        for candidate in _candidates([*given, path], file, folders):
            if matches_fingerprint(file, candidate):
                return candidate
        choice = user.choose(
            questions.differs(path) if os.path.lexists(path) else questions.missing(file)
        )
        if choice is Choice.SAME_RECORDING:
            return path
        if choice is Choice.LOCATE:
            path = user.locate(file)


def _candidates(likely: list[Path], file: RecordingFile, folders: list[Path]) -> Iterator[Path]:
    """Yield where a file may be. Of the others in its folders, only those of about its size."""
    yield from likely
    yield from (folder / file.path.name for folder in folders)
    for folder in dict.fromkeys(folders):
        sizes = {path: FileState.of(path).size_bytes for path in _listing(folder)}
        near = [path for path in sizes if abs(sizes[path] - file.size_bytes) < LARGEST_TAG_BYTES]
        yield from sorted(near, key=lambda path: abs(sizes[path] - file.size_bytes))


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []
