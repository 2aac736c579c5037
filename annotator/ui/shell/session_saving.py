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
from annotator.model.exclusion import Redacted
from annotator.model.session import RecordingFile, Session
from annotator.storage.autosave import Autosave
from annotator.storage.paths import SessionPaths, is_blind
from annotator.storage.store import SaveResult, Store
from annotator.storage.work import Work
from annotator.ui.controls import label
from annotator.ui.shell.messages import Notices, ask, file_filter
from annotator.workflow.open_session import AlreadyOpen, OpenSession, open_session
from annotator.workflow.opening import for_export
from annotator.workflow.questions import Choice, Question

SLOW_SAVE_MS = 700
TOPIC = "saving"
NOTES_TOPIC = "saving notes"
SAVE_AS = "Save As…"


class SessionSaver(QObject):
    """Holds the open session's file, and tells the user of anything that is in the way of saving.

    Call `prepare`, then `begin` or `abandon`. Call `keep` after every change, and `close` at last.
    """

    replaced = Signal(object)
    """The user chose between the window's work and another program's, with this `Session`."""
    _saved = Signal()

    def __init__(self, window: QWidget, notices: Notices) -> None:
        super().__init__(window)
        self.indicator = label(role="muted")
        self._notices = notices
        self._window = window
        self._dialogs = OpeningDialogs(window)
        self._prepared: OpenSession | None = None
        self._autosave: Autosave | None = None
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

    def prepare(
        self, paths: Sequence[Path], *, afresh: bool = False, blind: bool = False
    ) -> OpenSession | None:
        """Find, lock and read the work on these files. None means that there is nothing to do.

        With `afresh`, earlier work is set aside instead of opened.
        """
        if self._dialogs.busy:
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
        """Return a session that was just opened as the window shows it."""
        return session

    def keep(self, session: Session) -> None:
        if self._autosave:
            self._autosave.keep(session)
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

        def write() -> list[str]:
            shown, _, notes = redacted()
            write_annotation(shown, path, recording=session.stem)
            if autosave:
                autosave.note_export(path, session)
            return notes

        return write

    def save_now(self) -> None:
        """Save at once, as for Ctrl+S, and say again what is in the way."""
        if self._autosave and (result := self._autosave.save_now()).problem:
            self._explain(result)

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
        self.keep(old.session)

    def close(self) -> bool:
        """Finish saving and release the file. Return False if the user stays with unsaved work."""
        while self._autosave and (result := self._autosave.save_now()).kept_in is None:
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
        self._autosave = None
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
        result = self._autosave.result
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
            if self._autosave and self._autosave.result.problem:
                self._explain(self._autosave.result)

    def _settle(self, *, keep_mine: bool) -> None:
        if self._autosave and (aside := self._autosave.settle(keep_mine=keep_mine)):
            self.replaced.emit(self._autosave.session)
            whose = "The other program's" if keep_mine else "Your"
            self._notices.post(NOTES_TOPIC, f"{whose} version is kept as {aside}.")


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
