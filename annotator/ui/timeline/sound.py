"""The audio that the timeline draws. It is read in workers, so drawing never waits for a disk."""

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from annotator.audio.peaks import Peaks, outline
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.spans import Span
from annotator.ui.jobs import Jobs
from annotator.ui.timeline.axis import Axis
from annotator.ui.workspace import Workspace

FIRST_REFRESH_MS = 15
REFRESH_MS = 200
CLOSE_UP_S = 3.0
"""Views up to this long show the samples themselves."""


class Sound(QObject):
    grew = Signal()

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__(workspace)
        self._workspace, self._jobs = workspace, jobs
        self.summary: Peaks | None = None
        self._close_up: tuple[Span, Samples] | None = None
        self._reading = False
        self._shown_fraction = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._announce)
        workspace.opened.connect(self._summarise)
        workspace.closing.connect(self._forget)

    def outline(self, axis: Axis) -> tuple[Samples, Samples]:
        """The bottom and top of each channel in each column, where 1 is loud speech."""
        assert self.summary
        self.summary.focus_s = axis.start_s
        levels = self.summary.levels[:, None]
        samples = self._samples(axis) if axis.end_s - axis.start_s <= CLOSE_UP_S else None
        if samples is None:
            peaks = self.summary.peaks(axis.start_s, axis.end_s, axis.columns) / levels
            return -peaks, peaks
        low, high = outline(samples, axis.columns)
        return low / levels, high / levels

    def _samples(self, axis: Axis) -> Samples | None:
        recording = self._workspace.recording
        if self._close_up:
            (start_s, end_s), samples = self._close_up
            if start_s <= axis.start_s and axis.end_s <= end_s:
                first = round((axis.start_s - start_s) * recording.rate_hz)
                return samples[:, first : round((axis.end_s - start_s) * recording.rate_hz) + 1]
        if not self._reading:
            self._reading = True
            span = axis.start_s - CLOSE_UP_S, axis.end_s + CLOSE_UP_S
            self._jobs.start(
                "Reading the recording",
                lambda _: (span, _centred(recording.read(*span))),
                self._show_close_up,
                quiet=True,
            )
        return None

    def _show_close_up(self, close_up: tuple[Span, Samples]) -> None:
        self._close_up, self._reading = close_up, False
        self.grew.emit()

    def _summarise(self) -> None:
        self.summary = Peaks(self._workspace.recording)
        self._shown_fraction = 0.0
        self._timer.start(FIRST_REFRESH_MS)
        self._jobs.start(
            "Reading the recording", self.summary.fill, self._finish, failed=self._fail, quiet=True
        )

    def _announce(self) -> None:
        if self.summary and self.summary.filled_fraction > self._shown_fraction:
            self._shown_fraction = self.summary.filled_fraction
            self._timer.setInterval(REFRESH_MS)
            self.grew.emit()

    def _finish(self, _: None) -> None:
        self._announce()
        self._timer.stop()

    def _fail(self, error: AnnotatorError) -> None:
        self._finish(None)
        raise error

    def _forget(self) -> None:
        self._timer.stop()
        self.summary, self._close_up, self._reading = None, None, False


def _centred(samples: Samples) -> Samples:
    return samples - np.median(samples[:, ::97], axis=1, keepdims=True)
