"""Putting the questions of opening and saving to the user."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.audio.decode.signatures import AUDIO_SUFFIXES
from annotator.errors import Cancelled
from annotator.formats.session_file import SESSION_SUFFIX
from annotator.model.session import RecordingFile
from annotator.ui.questions import ask, file_filter
from annotator.workflow.questions import Choice, Question

T = TypeVar("T")


def ask_session_path(window: QWidget, suggestion: Path) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(
        window, "Save Session As", str(suggestion), f"Sessions (*{SESSION_SUFFIX})"
    )
    stem = name.removesuffix(".json").removesuffix(".session")
    return Path(stem + SESSION_SUFFIX) if name else None


class Dialogs(QObject):
    """Runs a search off the window's thread, and answers its questions on that thread."""

    _called = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.busy = False
        """A search is running. Queued events are still handled, and must not start another."""
        self._window = window
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(self, search: Callable[[], T]) -> T:
        """The search's result. Meanwhile the window is drawn, and input waits."""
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
