"""Bringing a session and its recording together again after either has moved."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.decode.signatures import AUDIO_SUFFIXES
from annotator.audio.recording import open_recording
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.errors import AnnotatorError
from annotator.formats.session_file import (
    SESSION_SUFFIX,
    DamagedSession,
    NewerSession,
    decode_session,
    read_recording_files,
    read_session,
)
from annotator.model.session import RecordingFile, Session
from annotator.storage.elsewhere import sessions_elsewhere
from annotator.storage.identity import describe, is_at, same_recording, session_file_for
from annotator.storage.paths import Places, blind_file, is_side_file, places_of, unused_name
from annotator.storage.store import InUse, Store
from annotator.workflow import questions
from annotator.workflow.questions import Choice, User


def find_files(
    files: Sequence[RecordingFile], given: Sequence[Path], folder: Path, user: User
) -> list[Path]:
    """Where each file is now: among `given`, in its place, nearby, or where the user says."""
    found: list[Path] = []
    for file in files:
        folders = [folder, *(path.parent for path in found), file.path.parent]
        found.append(_find_file(file, given, folders, user))
    return found


def relinked(session: Session, paths: Sequence[Path], user: User) -> Session:
    """The same work on these files, which may be others than it was done on."""
    files = tuple(map(describe, paths))
    if same_recording(session, paths):
        return replace(session, files=files)
    try:
        recording = open_recording(paths)
    except UnknownArrangement as error:
        choice = user.choose(questions.arrangement(error.cause, may_be_parts=error.may_be_parts))
        recording = open_recording(paths, files=questions.FILES[choice])
    end_s = max(session.annotation.end_s, recording.duration_s)
    annotation = replace(session.annotation, end_s=end_s)
    return replace(session, files=files, annotation=annotation, channels=None)


def work_elsewhere(file: RecordingFile, own: Places) -> Places | None:
    """The latest session of this recording that is newer than its own session file."""
    strays = [] if own.saved_at else _orphans(file.path.parent)
    fitting = sessions_elsewhere(file, own.data_folder, strays)
    latest = max([own, *fitting], key=lambda places: places.saved_at)
    return None if latest == own else latest


def _find_file(file: RecordingFile, given: Sequence[Path], folders: list[Path], user: User) -> Path:
    path = file.path
    while True:
        for candidate in _candidates([*given, path], file.path.name, folders):
            if is_at(file, candidate):
                return candidate
        choice = user.choose(
            questions.differs(path) if os.path.lexists(path) else questions.missing(file)
        )
        if choice is Choice.SAME_RECORDING:
            return path
        if choice is Choice.LOCATE:
            path = user.locate(file)


def _candidates(likely: list[Path], name: str, folders: list[Path]) -> Iterator[Path]:
    yield from likely
    yield from (folder / name for folder in folders)
    for folder in dict.fromkeys(folders):
        yield from _listing(folder)


def _orphans(folder: Path) -> list[Path]:
    """The session files here that no recording is named like."""
    paths = _listing(folder)
    stems = {path.stem for path in paths if path.suffix.lower() in AUDIO_SUFFIXES}
    return [
        path
        for path in paths
        if path.name.endswith(SESSION_SUFFIX)
        and path.name.removesuffix(SESSION_SUFFIX) not in stems
        and not is_side_file(path)
        and not any(is_at(file, file.path) for file in read_recording_files(path)[:1])
    ]


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


class AlreadyOpen(AnnotatorError):
    """The files lead to the session that the caller itself holds."""


@dataclass(frozen=True)
class Opening:
    paths: tuple[Path, ...]
    """The recording's files."""
    session: Session | None
    """The work so far, or None for a new recording."""
    store: Store
    """The locked session file, which the caller must close."""
    notes: tuple[str, ...]
    """What was done on the way that the user should know."""


def open_work(
    paths: Sequence[Path],
    *,
    data_folder: Path,
    user: User,
    held: Path | None = None,
    afresh: bool = False,
    blind: bool = False,
) -> Opening:
    """Open one session file, or a recording's files.

    `held` is the caller's own session file. With `afresh`, earlier work is set aside instead of
    opened. `blind` opens the recording's blind coding instead of its session. Raises `Cancelled` if
    the user gives up.
    """
    finder = _Finder(data_folder, user, held)
    try:
        if afresh:
            return finder.afresh(paths)
        stored = [path for path in paths if path.suffix.lower() == ".json"]
        if len(stored) > 1:
            raise AnnotatorError("Open one session at a time.")
        if blind:
            return finder.blind(
                [f.path for f in read_session(stored[0]).files] if stored else paths
            )
        if stored:
            return finder.from_session_file(stored[0], paths)
        return finder.from_recording(paths)
    except BaseException:
        if finder.store:
            finder.store.close()
        raise


class _Finder:
    def __init__(self, data_folder: Path, user: User, held: Path | None) -> None:
        self.data_folder, self.user, self.held = data_folder, user, held
        self.store: Store | None = None
        self.notes: list[str] = []

    def from_session_file(self, path: Path, given: Sequence[Path]) -> Opening:
        places = places_of(path, self.data_folder)
        files = read_recording_files(places.latest) or read_recording_files(places.backup)
        files = files or read_session(path).files  # It raises, with the cause, or knows better.
        store, session = self._take(places)
        found = find_files(session.files if session else files, given, path.parent, self.user)
        return self._opening(store, found, session)

    def from_recording(self, paths: Sequence[Path]) -> Opening:
        paths = _in_stored_order([describe(path).path for path in paths])
        own = places_of(session_file_for(paths), self.data_folder)
        coding = places_of(blind_file(own.path), self.data_folder)
        if coding.saved_at > own.saved_at:
            question = questions.blind_coding(coding.latest, asked_for=False)
            if self.user.choose(question) is Choice.GO_ON_BLIND:
                return self._fitted(*self._take(coding), paths)
        store, session = self._take_later_work(paths[0], own) or self._take(own)
        return self._fitted(store, session, paths)

    def blind(self, paths: Sequence[Path]) -> Opening:
        paths = _in_stored_order([describe(path).path for path in paths])
        coding = places_of(blind_file(session_file_for(paths)), self.data_folder)
        store, session = self._take(coding)
        if session and session.corrected and coding.latest.exists():
            question = questions.blind_coding(coding.latest, asked_for=True)
            if self.user.choose(question) is Choice.START_AFRESH:
                return self._fresh_opening(store, paths, session)
        return self._fitted(store, session, paths)

    def _fitted(self, store: Store, session: Session | None, paths: list[Path]) -> Opening:
        """The stored work on these files, which may not be the ones that it was done on."""
        if session is None:
            return self._opening(store, paths, None)
        path = store.places.path
        if not is_at(session.files[0], paths[0]):
            question = questions.replaced(paths[0], path)
            if not session.corrected or self.user.choose(question) is Choice.START_AFRESH:
                return self._fresh_opening(store, paths, session)
            others = paths[1:] or find_files(session.files[1:], [], path.parent, self.user)
            return self._opening(store, [paths[0], *others], session)
        if all(any(is_at(file, given) for file in session.files) for given in paths):
            return self._opening(
                store, find_files(session.files, paths, path.parent, self.user), session
            )
        # Files were added. Times are on the first file's clock, so corrections still fit.
        return self._opening(store, paths, session if session.corrected else None)

    def afresh(self, paths: Sequence[Path]) -> Opening:
        store, session = self._take(places_of(session_file_for(paths), self.data_folder))
        return self._fresh_opening(store, paths, session)

    def _fresh_opening(self, store: Store, paths: Sequence[Path], old: Session | None) -> Opening:
        if old and old.corrected:
            self._note_aside("The earlier work", store.set_aside(old, "earlier"))
        return self._opening(store, paths, None)

    def _opening(self, store: Store, paths: Sequence[Path], session: Session | None) -> Opening:
        session = relinked(session, paths, self.user) if session else None
        return Opening(tuple(paths), session, store, tuple(self.notes))

    def _take_later_work(self, first: Path, own: Places) -> tuple[Store, Session | None] | None:
        other = work_elsewhere(describe(first), own)
        later = _readable(other.latest) if other else None
        if other is None or later is None or not later.corrected:
            return None
        if own.latest.exists():
            question = questions.later_work(later, other.latest, own.latest)
            if self.user.choose(question) is Choice.THIS_FILE:
                return None
        if later.files[0].path == first:
            self.notes.append(f"This recording's work is saved in {other.path}.")
            return self._take(other)
        store, earlier = self._take(own)
        if earlier:
            self._note_aside("The earlier session", store.set_aside(earlier, "earlier"))
        self.notes.append(f"The recording has moved. Its work was brought over from {other.path}.")
        return store, later

    def _take(self, places: Places) -> tuple[Store, Session | None]:
        """Lock a session file and read it, or a separate one if the user prefers."""
        while self.store is None:
            if places.path == self.held:
                raise AlreadyOpen(f"{places.path.name} is open in this window.")
            try:
                self.store = Store(places)
            except InUse:
                if self.user.choose(questions.in_use(places.path)) is Choice.WORK_ON_COPY:
                    return self._take_separate(places, "copy"), _readable(places.latest)
        try:
            return self.store, self._read_latest(self.store)
        except NewerSession as error:
            self.user.choose(questions.newer(error))
            self.store.close()
            return self._take_separate(places, "separate"), None

    def _take_separate(self, beside: Places, label: str) -> Store:
        self.store = Store(places_of(unused_name(beside.path, label), self.data_folder))
        self.notes.append(f"This window's work is saved separately, in {self.store.places.path}.")
        return self.store

    def _read_latest(self, store: Store) -> Session | None:
        places = store.places
        mine = _readable(places.spare)
        if mine and store.spare_follows_file():
            return mine
        if mine is None and places.latest == places.spare:
            self._note_aside("An unreadable copy", store.set_copy_aside(places.spare, "unreadable"))
        if store.content is None and (left := _readable(places.backup)) and left.corrected:
            what = "The session file is gone, so this is a fresh start. Its backup"
            self._note_aside(what, store.set_copy_aside(places.backup, "backup"))
        try:
            stored = None if store.content is None else decode_session(store.content, places.path)
        except DamagedSession as error:
            restored = mine or _readable(places.backup)
            source = places.spare if mine else places.backup
            self.user.choose(questions.damaged(error, source, restored))
            self._note_aside("The damaged file", store.set_file_aside("damaged"))
            return restored
        if not (mine and stored and mine.corrected) or mine == stored:
            return stored
        question = questions.diverged(mine, places.spare, stored, places.path)
        if self.user.choose(question) is Choice.MY_WORK:
            self._note_aside("The other version", store.set_file_aside("other"))
            return mine
        self._note_aside("Your version", store.set_aside(mine, "mine"))
        return stored

    def _note_aside(self, what: str, aside: Path | None) -> None:
        if aside:
            self.notes.append(f"{what} is kept as {aside}.")


def _readable(path: Path) -> Session | None:
    with suppress(AnnotatorError):
        return read_session(path)
    return None


def _in_stored_order(paths: list[Path]) -> list[Path]:
    """The same files, led by the one that already has a session of them all, if one has."""
    for first in paths if len(paths) > 1 else ():
        files = read_recording_files(session_file_for([first]))
        if len(files) == len(paths) and all(any(is_at(f, p) for p in paths) for f in files):
            return sorted(paths, key=lambda path: path != first)
    return paths
