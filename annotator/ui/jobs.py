"""Long work in threads, with progress and Cancel. Results arrive on the window's thread."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from threading import Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.progress import Progress

Result = TypeVar("Result")
PROGRESS_INTERVAL_MS = 100


@dataclass(eq=False)
class Job:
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


class Jobs(QObject):
    changed = Signal()
    """A job that is shown started, moved on or ended."""
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject, report: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._report = report
        self._threads: dict[Job, Thread] = {}
        self._ticker = QTimer(self, interval=PROGRESS_INTERVAL_MS)
        self._ticker.timeout.connect(self.changed)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._threads

    @property
    def shown(self) -> list[Job]:
        return [job for job in self._threads if not job.quiet and not job.cancelled]

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        *,
        failed: Callable[[AnnotatorError], object] | None = None,
        cancelled: Callable[[], object] | None = None,
        quiet: bool = False,
        outlives_recording: bool = False,
    ) -> Job:
        """Run `work`, which must not touch Qt. A `quiet` job has no progress bar."""
        failed = failed or (lambda error: self._report(str(error)))
        job = Job(title, done, failed, cancelled, quiet, outlives_recording)
        self._threads[job] = Thread(target=self._run, args=(job, work), name=title)
        self._threads[job].start()
        if not quiet:
            self._ticker.start()
            self.changed.emit()
        return job

    def cancel_for_recording(self) -> None:
        for job in self._threads:
            if not job.outlives_recording:
                job.cancel()

    def shut_down(self) -> None:
        for job in self._threads:
            job.cancel()
        for thread in self._threads.values():
            thread.join()

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        try:
            self._ended.emit(job, work(job.report), None)
        except Exception as error:
            self._ended.emit(job, None, _explained(job, error))

    def _deliver(self, job: Job, result: object, error: AnnotatorError | None) -> None:
        self._threads.pop(job).join()
        job.ended = True
        try:
            if not job.cancelled and not isinstance(error, Cancelled):
                job.failed(error) if error else job.done(result)
        except AnnotatorError as late_error:
            self._report(str(late_error))
        if not self.shown:
            self._ticker.stop()
        if not job.quiet:
            self.changed.emit()


def _explained(job: Job, error: Exception) -> AnnotatorError:
    if isinstance(error, AnnotatorError):
        return error
    traceback.print_tb(error.__traceback__)  # without the message, which may quote a label
    return AnnotatorError(f"{job.title} did not finish. {cause_of(error)}")
