"""Measuring the open session in the background, and exporting the result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from annotator.measures.settings import MeasureSettings
from annotator.model.exclusion import redact
from annotator.progress import Progress
from annotator.storage.codings import with_codings
from annotator.ui.plots.charts import Measured
from annotator.ui.preferences import measure_settings, remember_measure_settings
from annotator.ui.shell.messages import Choices, ask_save_path, showing
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import slots_of
from annotator.ui.tasks import BackgroundTask
from annotator.workflow.opening import unchanged

WATCHED_DELAY_MS = 400
UNWATCHED_DELAY_MS = 10_000
"""Measuring ahead, once editing rests, is what makes the first export quick."""
TOPIC = "tables"


class TableUpdater(QObject):
    """Keeps the open session's feature tables up to date with its edits."""

    updated = Signal()
    """`measured`, `problem` or `settings` changed."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._tasks, self._workspace = window.tasks, window.workspace
        self._analysing, self._saver = window.analysing, window.saver
        self.settings = measure_settings()
        self.measured: Measured | None = None
        self.problem = ""
        self._watched = False
        self._measured_state: tuple[object, ...] = ()
        self._refreshing: BackgroundTask | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh)
        self._workspace.changed.connect(self._schedule)
        self._workspace.closing.connect(self._release)

    def watch(self, watched: bool) -> None:
        """Say whether the plots are in view. If so, the tables follow each edit closely."""
        self._watched = watched
        if watched:
            self._refresh()

    def apply(self, settings: MeasureSettings) -> None:
        self.settings = settings
        remember_measure_settings(settings)
        self.updated.emit()
        self._schedule()

    def start(
        self,
        title: str,
        use: Callable[[Measured, Progress], object],
        done: Callable[[Measured], object],
        *,
        all_coders: bool = False,
    ) -> None:
        """Measure the session as it is now and call `use`, both in a worker. Then call `done`."""
        self._stop_refreshing()
        work, state = self._work(exporting=True, all_coders=all_coders), self._state()

        def measure_and_use(progress: Progress) -> Measured:
            measured = work(progress)
            progress(0.99, title)
            use(measured, progress)
            return measured

        def finish(measured: Measured) -> None:
            if self._workspace.is_open and state == self._state():
                self._adopt(state, measured, "")
            done(measured)

        self._tasks.start(title, measure_and_use, finish, outlives_recording=True)
        self._schedule()

    def _state(self) -> tuple[object, ...]:
        return self._workspace.recording, self._workspace.session, self.settings

    def _work(
        self, *, exporting: bool = False, all_coders: bool = False
    ) -> Callable[[Progress], Measured]:
        recording, session = self._workspace.recording, self._workspace.session
        settings, analyser, watched = self.settings, self._analysing.analyser, self._watched
        ready = self.measured if self._measured_state == self._state() else None
        redacted = self._saver.for_export(session, recording)

        def work(progress: Progress) -> Measured:
            from annotator.measures.pipeline import measure
            from annotator.workflow.features import dictionary_of

            # The plots follow every edit, and need not wait for a search of the disk.
            own = redact(session.annotation)
            shown, located, notes = redacted() if exporting else (own, None, [])
            # Coders are blind to each other in the plots, and all of them are in the tables.
            annotation = with_codings(shown, located) if located and all_coders else shown
            if ready and annotation == own:
                return ready
            with unchanged(recording):
                tables = measure(
                    recording,
                    annotation,
                    settings=settings,
                    session=session,
                    dictionary=dictionary_of(settings),
                    progress=progress,
                    analyser=analyser,
                )
            tables = replace(tables, warnings=[*notes, *tables.warnings])
            measured = Measured(tables, slots_of(shown), replace(session, annotation=shown))
            if watched:
                _ = measured.charts  # computed here, so that the window need not
            return measured

        return work

    def _schedule(self) -> None:
        self._timer.start(WATCHED_DELAY_MS if self._watched else UNWATCHED_DELAY_MS)

    def _refresh(self) -> None:
        if not self._workspace.is_open or self._measured_state == self._state():
            return
        if not self._watched and not self._tasks.idle:
            self._schedule()
            return
        self._stop_refreshing()
        state = self._state()
        has_voices = self.measured is not None and self.measured.tables.has_voices
        if self._watched and not has_voices:
            self._show_timing(state)
        self._refreshing = self._tasks.start(
            "Measuring voices",
            self._work(),
            lambda measured: self._adopt(state, measured, ""),
            failed=lambda error: self._adopt(state, None, str(error)),
            quiet=not self._watched or has_voices,
        )

    def _show_timing(self, state: tuple[object, ...]) -> None:
        """Show talk time and turns, which need no audio, while the voices are being measured."""
        recording, settings = self._workspace.recording, self.settings
        session = self._workspace.session

        def work(progress: Progress) -> Measured:
            from annotator.measures.pipeline import measure_timing

            shown = redact(session.annotation)
            tables = measure_timing(recording, shown, settings=settings)
            measured = Measured(tables, slots_of(shown), replace(session, annotation=shown))
            _ = measured.charts  # computed here, so that the window need not
            return measured

        def show(measured: Measured) -> None:
            if self._workspace.is_open and self._measured_state != state == self._state():
                self._adopt((), measured, "")

        # Whatever is wrong, the full measurement says so.
        self._tasks.start("Counting turns", work, show, failed=lambda _: None, quiet=True)

    def _stop_refreshing(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()

    def _adopt(self, state: tuple[object, ...], measured: Measured | None, problem: str) -> None:
        self._measured_state, self.measured, self.problem = state, measured, problem
        self.updated.emit()

    def _release(self) -> None:
        self._timer.stop()
        self.settings = measure_settings()
        self._adopt((), None, "")


class TableExporter:
    """Saves the tables and the report, and copies the methods paragraph."""

    def __init__(self, window: Window, updater: TableUpdater) -> None:
        self._window, self._updater = window, updater

    def tables(self) -> None:
        path = self._ask("Export the feature tables", ".tables.xlsx", "Workbook and CSV files")
        if path is None:
            return
        stem, analyser = path.stem.removesuffix(".tables"), self._window.analysing.analyser

        def write(measured: Measured, _: Progress) -> None:
            from annotator.formats.feature_tables import write_tables

            write_tables(measured.tables, path.parent, stem, analyser=analyser)

        def done(measured: Measured) -> None:
            text = f"Saved {stem}.tables.xlsx and the CSV files in {path.parent}."
            copying = {"Copy the methods paragraph": lambda: self._copy(measured)}
            self._announce(text, measured, showing(path.parent) | copying)

        self._updater.start("Exporting the tables", write, done, all_coders=True)

    def report(self) -> None:
        path, title = self._ask("Save the report", ".report.pdf", "PDF"), "Saving the report"
        if path is None:
            return

        def write(measured: Measured, progress: Progress) -> None:
            from annotator.ui.plots.report import write_report

            check = partial(progress, 0.99, title)
            write_report(measured, path, partial(self._window.tasks.on_window_thread, check=check))

        def done(measured: Measured) -> None:
            self._announce(f"Saved {path}.", measured, showing(path, "Open"))

        self._updater.start(title, write, done)

    def copy_methods(self) -> None:
        self._updater.start("Writing the methods paragraph", lambda *_: None, self._copy)

    def _ask(self, title: str, ending: str, kind: str) -> Path | None:
        proposed = self._window.export_path(ending)
        return ask_save_path(self._window, title, proposed, kind, [proposed.suffix])

    def _announce(self, text: str, measured: Measured, choices: Choices) -> None:
        warnings = measured.tables.warnings
        said = " ".join([text, f"{measured.scope}.", *warnings])
        self._window.notices.post(TOPIC, said, warning=bool(warnings), choices=choices)

    def _copy(self, measured: Measured) -> None:
        from annotator.measures.methods import methods

        QGuiApplication.clipboard().setText(methods(measured.tables))
        self._window.say("The methods paragraph is on the clipboard.")
