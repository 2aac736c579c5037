"""The vocal measures of both sides, kept up to date once they were asked for."""

from PySide6.QtCore import QObject, Signal

from annotator.agreement.comparison import Comparison
from annotator.errors import AnnotatorError
from annotator.progress import Progress
from annotator.ui.compare.comparer import Comparer
from annotator.ui.jobs import Job
from annotator.ui.window import Window


class Voices(QObject):
    changed = Signal()

    def __init__(self, window: Window, comparer: Comparer) -> None:
        super().__init__(comparer)
        self._window, self._comparer = window, comparer
        self._job: Job | None = None
        self.measured: Comparison | None = None
        """The present comparison with its voices, once they are measured."""
        comparer.changed.connect(self._follow)

    @property
    def wanted(self) -> bool:
        """Cancel on the progress bar ends it."""
        return self._job is not None and not self._job.cancelled

    def measure(self, *, quiet: bool = False) -> None:
        from annotator.workflow.compare_voices import with_voices

        outcome, recording = self._comparer.outcome, self._window.workspace.recording
        if outcome is None:
            return
        analyser = self._window.analysing.analyser

        def work(progress: Progress) -> Comparison:
            return with_voices(
                outcome.comparison,
                recording,
                outcome.annotations,
                analyser=analyser,
                progress=progress,
            )

        self._stop()
        self._job = self._window.jobs.start(
            "Measuring voices", work, self._done, failed=self._failed, quiet=quiet
        )

    def _follow(self) -> None:
        quiet, self.measured = self.measured is not None, None
        if not self._comparer.active:
            self._stop()
        elif self.wanted:
            self.measure(quiet=quiet)

    def _done(self, measured: Comparison) -> None:
        self.measured = measured
        self.changed.emit()

    def _failed(self, error: AnnotatorError) -> None:
        self._stop()
        self._window.report(str(error))

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
