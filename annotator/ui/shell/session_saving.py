"""The window's side of storage: finding a session, saving every change, and closing safely."""

import html
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path
from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.audio.decode.signatures import AUDIO_SUFFIXES
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats.annotations import write_annotation
from annotator.formats.session_file import SESSION_SUFFIX, session_path
from annotator.model.annotation import SPEECH
from annotator.model.codebook import Codebook
from annotator.model.coding import episodes
from annotator.model.exclusion import Redacted
from annotator.model.session import RecordingFile, Session
from annotator.storage.ancestry import Copy
from annotator.storage.autosave import Autosave
from annotator.storage.codebooks import study_codebook
from annotator.storage.codings import coding_path
from annotator.storage.paths import SessionPaths, is_blind, is_coding, is_side_file
from annotator.storage.store import InUse, SaveResult, Store
from annotator.storage.work import Work
from annotator.ui import preferences
from annotator.ui.controls import counted, label
from annotator.ui.shell.messages import Notices, ask, file_filter
from annotator.workflow.coding import CoderView, open_coding
from annotator.workflow.open_session import AlreadyOpen, OpenSession, open_session
from annotator.workflow.opening import for_export
from annotator.workflow.questions import Choice, Question

SLOW_SAVE_MS = 700
TOPIC = "saving"
NOTES_TOPIC = "saving notes"
CODER_TOPIC = "saving codes"
SAVE_AS = "Save As…"


class SessionSaver(QObject):
    """Holds the open session's file, and tells the user of anything that is in the way of saving.

    Call `prepare`, then `begin` or `abandon`. Call `keep` after every change, and `close` at last.
    """

    replaced = Signal(object)
    """The user chose between the window's work and another program's, with this `Session`."""
    codings_offered = Signal(list)
    """The user opened these coders' files while a recording is open."""
    _saved = Signal()

    def __init__(self, window: QWidget, notices: Notices) -> None:
        super().__init__(window)
        self.indicator = label(role="muted")
        self._notices = notices
        self._window = window
        self._dialogs = OpeningDialogs(window)
        self._prepared: OpenSession | None = None
        self._autosave: Autosave | None = None
        self._coding: Autosave | None = None
        """Saves the coder's own file."""
        self._view: CoderView | None = None
        self._session: Session | None = None
        """The latest snapshot, as the window shows it."""
        self.person = known_coder()
        """The name under which recordings open, or None until the user has said."""
        self.study: Path | None = None
        """The folder of the study that is open, if one is."""
        self._shown = SaveResult(None)
        self._slow = QTimer(self, singleShot=True, interval=SLOW_SAVE_MS)
        self._slow.timeout.connect(lambda: self.indicator.setText("Saving…"))
        self._saved.connect(self._show_result, Qt.ConnectionType.QueuedConnection)

    @property
    def path(self) -> Path | None:
        return self._autosave.store.paths.path if self._autosave else None

    @property
    def blind(self) -> bool:
        """Whether the open work is a blind coding."""
        return self.path is not None and is_blind(self.path)

    @property
    def coder(self) -> str:
        """Whose codes and ratings are shown. Those without a name are the session file's own."""
        return self._view.coder if self._view else ""

    @property
    def has_coders(self) -> bool:
        """Whether coders can work under their names, as they cannot in a file that stands apart."""
        return self._view is not None

    @property
    def coding_path(self) -> Path | None:
        return self._coding.store.paths.path if self._coding else None

    @property
    def shared(self) -> Session | None:
        """The work as the session file holds it."""
        latest = self._autosave.session if self._autosave else None
        return latest or (self._view.stored if self._view else None)

    def prepare(
        self, paths: Sequence[Path], *, afresh: bool = False, blind: bool = False
    ) -> OpenSession | None:
        """Find, lock and read the work on these files. None means that there is nothing to do.

        With `afresh`, earlier work is set aside instead of opened.
        """
        if self._dialogs.busy:
            return None
        if self._autosave and all(map(is_coding, paths)):
            self.codings_offered.emit(list(paths))
            return None
        self.abandon()
        opening = partial(
            open_session, user=self._dialogs, held=self.path, afresh=afresh, blind=blind
        )
        try:
            self._prepared = self._dialogs.run(lambda: opening(paths))
        except Cancelled:
            return None
        except AlreadyOpen as error:
            advice = "To open it again, or with other files, close it first."
            self._notices.post(NOTES_TOPIC, f"{error} {advice}")
        return self._prepared

    def abandon(self) -> None:
        if self._prepared:
            self._prepared.store.close()
        self._prepared = None

    def begin(self) -> bool:
        """Switch to the prepared work, unless the user stays with work that cannot be saved."""
        opening, self._prepared = self._prepared, None
        if opening is None:
            return False
        if not self.close():
            self._prepared = opening
            self.abandon()
            return False
        self._start(opening.store)
        if opening.notes:
            self._notices.post(NOTES_TOPIC, " ".join(opening.notes))
        return True

    def for_window(self, session: Session) -> Session:
        """Return a session that was just opened as its coder sees it, with the study's codebook."""
        path = self.path
        if path is None or (is_side_file(path) and ".copy-" not in path.name):
            return session
        if self.person:
            try:
                return self._view_as(self.person, session)
            except Cancelled:
                pass
            except AnnotatorError as error:
                self._notices.post(CODER_TOPIC, str(error), warning=True)
            self.person = None
        return self._view_as("", session)

    def code_as(self, coder: str) -> Session:
        """Go on as another coder, and return what they see."""
        assert self.shared
        if self._coding and (problem := self._coding.save_now()).kept_in is None:
            raise AnnotatorError(f"Your latest codes are not saved. {problem.problem}")
        return self._view_as(coder, self.shared)

    def _view_as(self, coder: str, session: Session) -> Session:
        assert self.path
        store, coding = None, None
        notes: list[str] = []
        if coder:
            try:
                store, coding, notes = open_coding(session, self.path, coder, self._choose_version)
            except InUse:
                raise AnnotatorError(
                    f"{coder} is coding this recording in another window. Close that one, or code "
                    "under another name."
                ) from None
        self._close_coding()
        self._coding = Autosave(store, self._saved.emit) if store else None
        self._view = CoderView(session, coder, coding)
        try:
            codebook = study_codebook(session.files[0].path.parent)
        except AnnotatorError as error:
            codebook, notes = None, [*notes, f"The study's codebook cannot be used. {error}"]
        if notes:
            self._notices.post(CODER_TOPIC, " ".join(notes), warning=True)
        return self._view.shown(codebook)

    def _choose_version(self, copies: Sequence[Copy]) -> Copy:
        def described(number: int, copy: Copy) -> str:
            coding = copy.session.annotation
            codes, ratings = len(episodes(coding)), len(coding.ratings)
            return f"Version {number}: {counted(codes, 'code')}, {counted(ratings, 'rating')}"

        choices = {described(number, copy): copy for number, copy in enumerate(copies, 1)}
        text = "Neither was made from the other. The one that you do not choose is kept too."
        title = "There are two versions of your codes"
        if choice := ask(self._window, title, text, list(choices), default=False):
            return choices[choice]
        raise Cancelled

    def _close_coding(self) -> None:
        if self._coding:
            self._coding.close()
        self._coding = self._view = None

    def keep(self, session: Session) -> None:
        if self._autosave:
            self._session, view = session, self._view
            self._autosave.keep(view.shared(session) if view else session)
            if view and self._coding:
                self._coding.keep(view.own(session))
            if not self._slow.isActive():
                self._slow.start()

    def set_aside(self, session: Session) -> None:
        """Keep a person's work in a file of its own before an edit sweeps it away.

        Undo brings it back too, but only until the recording is closed.
        """
        if self._autosave and session.corrected and len(session.annotation.time_of(*SPEECH)):
            aside = self._autosave.set_aside(session)
            self._notices.post(NOTES_TOPIC, f"The earlier work is kept as {aside}.")

    def for_export(
        self, session: Session, recording: Recording
    ) -> Callable[[], tuple[Redacted, Work, list[str]]]:
        """Return the step with which a worker starts any export of the session as it is now."""
        seen = self._autosave.store.seen if self._autosave else None
        return partial(for_export, session, recording, seen=seen)

    def export(self, session: Session, recording: Recording, path: Path) -> Callable[[], list[str]]:
        """Return a worker's job of exporting the annotation, which gives notes for the user."""
        redacted, autosave = self.for_export(session, recording), self._autosave
        shared = self.shared if session is self._session else None

        def write() -> list[str]:
            shown, _, notes = redacted()
            write_annotation(shown, path, recording=session.stem)
            if autosave:
                autosave.note_export(path, shared or session)
            return notes

        return write

    def save_now(self) -> None:
        """Save at once, as for Ctrl+S, and say again what is in the way."""
        if (result := self._save_all()).problem:
            self._explain(result)

    def _save_all(self) -> SaveResult:
        for autosave in filter(None, (self._autosave, self._coding)):
            autosave.save_now()
        return self._result

    @property
    def _troubled(self) -> Autosave | None:
        """Of the session file and the coder's, the one whose last save went worst."""
        both = filter(None, (self._autosave, self._coding))
        return max(both, key=lambda a: (not a.result.kept_in, bool(a.result.problem)), default=None)

    @property
    def _result(self) -> SaveResult:
        return self._troubled.result if self._troubled else SaveResult(None)

    def save_as(self) -> None:
        """Ask for another session file, and keep the work there from now on."""
        old = self._autosave
        if old is None or old.session is None:
            return
        documents = user_documents_path()
        folder = documents if old.result.problem else old.store.paths.path.parent
        path = ask_session_path(self._window, session_path(folder, old.session.stem))
        if path is None or SessionPaths(path) == old.store.paths:
            return
        try:
            store = old.save_as(old.session, path)
        except AnnotatorError as error:
            ask(self._window, "The session was not saved there", str(error), ())
            return
        old.close()
        old.store.drop_spare()
        self._start(store)
        self.keep(self._session or old.session)
        if self._coding and self._coding.session and self._coding.result.problem:
            self._move_coding(self._coding, self._coding.session, path.parent)

    def _move_coding(self, old: Autosave, coding: Session, folder: Path) -> None:
        """Take a coder's file that cannot be saved along to the session file's new folder."""
        store = old.save_as(coding, coding_path(folder, coding.files[0], self.coder))
        old.close()
        old.store.drop_spare()
        self._coding = Autosave(store, self._saved.emit)
        self._coding.keep(coding)

    def close(self) -> bool:
        """Finish saving and release the file. Return False if the user stays with unsaved work."""
        while self._autosave and (result := self._save_all()).kept_in is None:
            choices = _, again, _ = SAVE_AS, "Try Again", "Discard My Changes"
            choice = ask(self._window, "Your latest changes are not saved", result.problem, choices)
            if choice is None:
                return False
            if choice == SAVE_AS:
                self.save_as()
            elif choice != again:
                break
        self.abandon()
        if self._autosave:
            self._autosave.close()
        self._close_coding()
        self._autosave = self._session = None
        self._notices.dismiss(CODER_TOPIC)
        self._slow.stop()
        self._notices.dismiss(TOPIC)
        self._notices.dismiss(NOTES_TOPIC)
        self.indicator.clear()
        return True

    def _start(self, store: Store) -> None:
        self._autosave = Autosave(store, self._saved.emit)
        self._shown = self._autosave.result
        self._notices.dismiss(TOPIC)

    def _show_result(self) -> None:
        if self._autosave is None:
            return
        self._slow.stop()
        result = self._result
        saved = "Saved to a spare copy" if result.problem else "Saved"
        self.indicator.setText(saved if result.kept_in else "NOT SAVED")
        self.indicator.setToolTip(f"<p>{html.escape(str(result.kept_in or result.problem))}</p>")
        if result != self._shown:
            self._shown = result
            self._explain(result)

    def _explain(self, result: SaveResult) -> None:
        if not result.problem:
            self._notices.dismiss(TOPIC)
            return
        ways: dict[str, Callable[[], object]] = {SAVE_AS: self.save_as}
        if result.changed_outside:
            ways = {
                "Keep Mine": partial(self._settle, keep_mine=True),
                "Take Theirs": partial(self._settle, keep_mine=False),
                **ways,
            }
            advice = "Choose a version to go on with. The other will be kept under another name."
        elif result.kept_in:
            advice = (
                "Your work is safe in a spare copy on this computer, and opens with the recording "
                "as usual. It moves back by itself once that is possible."
            )
        else:
            advice = "Your latest changes are NOT saved. Saving resumes once that is possible."
        choices = {name: partial(self._try, way) for name, way in ways.items()}
        self._notices.post(TOPIC, f"{result.problem} {advice}", warning=True, choices=choices)

    def _try(self, way: Callable[[], object]) -> None:
        """Run a notice's choice, which dismissed it, and show it again if its cause remains."""
        try:
            way()
        finally:
            if self._result.problem:
                self._explain(self._result)

    def _settle(self, *, keep_mine: bool) -> None:
        troubled, view, shown = self._troubled, self._view, self._session
        if troubled and (aside := troubled.settle(keep_mine=keep_mine)):
            chosen = troubled.session
            if view and shown and self.shared:
                coding = self._coding.session if self._coding else None
                self._view = view = CoderView(self.shared, view.coder, coding)
                chosen = view.shown(Codebook(shown.codebook, shown.scales))
            self.replaced.emit(chosen)
            whose = "The other program's" if keep_mine else "Your"
            self._notices.post(NOTES_TOPIC, f"{whose} version is kept as {aside}.")


def known_coders() -> list[str]:
    """Return the names under which people have coded on this computer."""
    return preferences.store().value("coders", [], list)  # type: ignore[return-value]


def known_coder() -> str | None:
    """Return this computer's coder. Where several share it, nobody sees codes until they say."""
    names = known_coders()
    return names[0] if len(names) == 1 else None


def ask_session_path(window: QWidget, suggestion: Path) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(
        window, "Save Session As", str(suggestion), f"Sessions (*{SESSION_SUFFIX})"
    )
    stem = name.removesuffix(".json").removesuffix(".session")
    return Path(stem + SESSION_SUFFIX) if name else None


class OpeningDialogs(QObject):
    """Runs the search for a session in a worker, and puts its questions to the user."""

    _called = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.busy = False
        """A search is running. Queued events are still handled, and must not start another."""
        self._window = window
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run[T](self, search: Callable[[], T]) -> T:
        """Return the search's result. Meanwhile the window is drawn, and input waits."""
        loop, self.busy = QEventLoop(), True
        with ThreadPoolExecutor(1, "opening") as thread:
            future = thread.submit(search)
            future.add_done_callback(lambda _: self._called.emit(loop.quit))
            # A request to quit ends the loop early, and the search may still have a question.
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            while not future.done():
                loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self.busy = False
        return future.result()

    def choose(self, question: Question) -> Choice:
        return Choice(
            self._answer(lambda: ask(self._window, question.title, question.text, question.choices))
        )

    def locate(self, file: RecordingFile) -> Path:
        kinds = f"{file_filter('Recordings', sorted(AUDIO_SUFFIXES))};;All files (*)"
        start = next(
            (folder for folder in file.path.parents if os.path.lexists(folder)), Path.home()
        )
        title = f"Find {file.path.name}"
        return Path(
            self._answer(
                lambda: QFileDialog.getOpenFileName(self._window, title, str(start), kinds)[0]
            )
        )

    def _answer(self, dialog: Callable[[], str | None]) -> str:
        answer: Future[str | None] = Future()
        self._called.emit(lambda: answer.set_result(dialog()))
        if text := answer.result():
            return text
        raise Cancelled

    def _call(self, function: Callable[[], Any]) -> None:
        function()
