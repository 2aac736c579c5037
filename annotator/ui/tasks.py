"""Long work in threads, with progress and Cancel. Results arrive on the window's thread."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.measures.voice.analyser import Analyser
from annotator.progress import Progress
from annotator.ui.workspace import Workspace

PROGRESS_INTERVAL_MS = 100
WORKERS = 2
"""Voice-measuring processes. More would help only at first, and each holds memory meanwhile."""


@dataclass(eq=False)
class BackgroundTask:
    """One piece of work on a thread of its own, with its progress and its callbacks."""

    title: str
    done: Callable[[Any], object]
    failed: Callable[[AnnotatorError], object]
    on_cancel: Callable[[], object] | None
    quiet: bool
    outlives_recording: bool
    fraction: float = 0.0
    step: str = ""
    cancelled: bool = False
    ended: bool = False

    def cancel(self) -> None:
        """Stop at the next progress report. Neither `done` nor `failed` will be called."""
        if not (self.cancelled or self.ended):
            self.cancelled = True
            if self.on_cancel:
                self.on_cancel()

    def report(self, fraction: float, step: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction, self.step = fraction, step


class BackgroundTasks(QObject):
    """Starts a window's tasks, and delivers their results and errors on the window's thread."""

    changed = Signal()
    """A task with a progress bar started, moved on or ended."""
    _ended = Signal(object, object, object)
    _called = Signal(object, object)

    def __init__(self, parent: QObject, report: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._report = report
        self._threads: dict[BackgroundTask, Thread] = {}
        self._ticker = QTimer(self, interval=PROGRESS_INTERVAL_MS)
        self._ticker.timeout.connect(self.changed)
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._threads

    @property
    def shown(self) -> list[BackgroundTask]:
        return [task for task in self._threads if not task.quiet and not task.cancelled]

    def start[Result](
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        *,
        failed: Callable[[AnnotatorError], object] | None = None,
        cancelled: Callable[[], object] | None = None,
        quiet: bool = False,
        outlives_recording: bool = False,
    ) -> BackgroundTask:
        """Run `work` in a thread, where it must not use widgets. A `quiet` task has no bar."""
        failed = failed or (lambda error: self._report(str(error)))
        task = BackgroundTask(title, done, failed, cancelled, quiet, outlives_recording)
        self._threads[task] = Thread(target=self._run, args=(task, work), name=title)
        self._threads[task].start()
        if not quiet:
            self._ticker.start()
            self.changed.emit()
        return task

    def cancel_for_recording(self) -> None:
        for task in self._threads:
            if not task.outlives_recording:
                task.cancel()

    def on_window_thread[Result](
        self, function: Callable[[], Result], check: Callable[[], None]
    ) -> Result:
        """From a worker, call a function that uses widgets, and return its result.

        `check` is called while waiting, and should report progress, so that Cancel ends the wait.
        """
        future: Future[Result] = Future()
        self._called.emit(function, future)
        try:
            while not wait([future], PROGRESS_INTERVAL_MS / 1000).done:
                check()
        finally:
            future.cancel()
        return future.result()

    def shut_down(self) -> None:
        for task in self._threads:
            task.cancel()
        for thread in self._threads.values():
            thread.join()

    def _run(self, task: BackgroundTask, work: Callable[[Progress], object]) -> None:
        try:
            self._ended.emit(task, work(task.report), None)
        except Exception as error:
            self._ended.emit(task, None, _explained(task, error))

    def _call(self, function: Callable[[], object], future: Future[object]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

    def _deliver(self, task: BackgroundTask, result: object, error: AnnotatorError | None) -> None:
        self._threads.pop(task).join()
        task.ended = True
        try:
            if not task.cancelled and not isinstance(error, Cancelled):
                task.failed(error) if error else task.done(result)
        except AnnotatorError as late_error:
            self._report(str(late_error))
        if not self.shown:
            self._ticker.stop()
        if not task.quiet:
            self.changed.emit()


def _explained(task: BackgroundTask, error: Exception) -> AnnotatorError:
    if isinstance(error, AnnotatorError):
        return error
    traceback.print_tb(error.__traceback__)  # without the message, which may quote a label
    return AnnotatorError(f"{task.title} did not finish. {cause_of(error)}")


class SharedAnalyser(QObject):
    """Holds the voice-measuring processes, and their cache, while a recording is open."""

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks) -> None:
        super().__init__(workspace)
        self._tasks = tasks
        self.analyser = Analyser(WORKERS, yielding=True)
        workspace.closing.connect(self._renew)

    def _renew(self) -> None:
        old, self.analyser = self.analyser, Analyser(WORKERS, yielding=True)
        self._tasks.start(
            "Stopping", lambda _: old.close(), lambda _: None, quiet=True, outlives_recording=True
        )
