"""Keeping the open session's tables up to date in the background."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables
from annotator.model.exclusion import redact
from annotator.progress import Progress
from annotator.ui.insights.conventions import remember, remembered
from annotator.ui.jobs import Job
from annotator.ui.window import Window

WATCHED_DELAY_MS = 400
UNWATCHED_DELAY_MS = 10_000
"""Measuring ahead, once editing rests, is what makes the first export quick."""


class Measuring(QObject):
    updated = Signal()
    """`tables`, `problem` or `settings` changed."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._jobs, self._workspace = window.jobs, window.workspace
        self._analysing = window.analysing
        self.settings = remembered()
        self.tables: Tables | None = None
        self.problem = ""
        self._watched = False
        self._measured: tuple[object, ...] = ()
        self._refreshing: Job | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh)
        self._workspace.changed.connect(self._schedule)
        self._workspace.closing.connect(self._release)

    def watch(self, watched: bool) -> None:
        """While someone looks at the tables, they follow each edit closely."""
        self._watched = watched
        if watched:
            self._refresh()

    def apply(self, settings: MeasureSettings) -> None:
        self.settings = settings
        remember(settings)
        self.updated.emit()
        self._schedule()

    def start(
        self, title: str, use: Callable[[Tables], Any], done: Callable[[Tables], object]
    ) -> None:
        """Give the tables of the session as it is now to `use`, off the window's thread."""
        self._stop_refreshing()
        work, state = self._work(), self._state()

        def measure_and_use(progress: Progress) -> Tables:
            tables = work(progress)
            progress(0.99, title)
            use(tables)
            return tables

        def finish(tables: Tables) -> None:
            if self._workspace.is_open and state == self._state():
                self._adopt(state, tables, "")
            done(tables)

        self._jobs.start(title, measure_and_use, finish, outlives_recording=True)
        self._schedule()

    def _state(self) -> tuple[object, ...]:
        return self._workspace.recording, self._workspace.session, self.settings

    def _work(self) -> Callable[[Progress], Tables]:
        recording, session = self._workspace.recording, self._workspace.session
        settings, analyser = self.settings, self._analysing.analyser
        ready = self.tables if self._measured == self._state() else None

        def work(progress: Progress) -> Tables:
            from annotator.measures.pipeline import measure

            return ready or measure(
                recording,
                redact(session.annotation),
                settings=settings,
                session=session,
                progress=progress,
                analyser=analyser,
            )

        return work

    def _schedule(self) -> None:
        self._timer.start(WATCHED_DELAY_MS if self._watched else UNWATCHED_DELAY_MS)

    def _refresh(self) -> None:
        if not self._workspace.is_open or self._measured == self._state():
            return
        if not self._watched and not self._jobs.idle:
            self._schedule()
            return
        self._stop_refreshing()
        state = self._state()
        self._refreshing = self._jobs.start(
            "Measuring voices",
            self._work(),
            lambda tables: self._adopt(state, tables, ""),
            failed=lambda error: self._adopt(state, None, str(error)),
            quiet=not self._watched or self.tables is not None,
        )

    def _stop_refreshing(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()

    def _adopt(self, state: tuple[object, ...], tables: Tables | None, problem: str) -> None:
        self._measured, self.tables, self.problem = state, tables, problem
        self.updated.emit()

    def _release(self) -> None:
        self._timer.stop()
        self.settings = remembered()
        self._adopt((), None, "")
