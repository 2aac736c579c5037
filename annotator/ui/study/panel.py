"""The study panel: choosing the folders, and running the study."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QSizePolicy, QWidget

from annotator.errors import AnnotatorError
from annotator.measures.settings import MeasureSettings
from annotator.progress import Progress
from annotator.study.cache import RunRecord
from annotator.study.discovery import MANIFESTS, find_study
from annotator.study.entries import Entry, Study, StudySettings
from annotator.study.run import StudyResult, run_study
from annotator.study.scan import (
    ScannedEntry,
    latest_results,
    place_to_reopen,
    reopen_study,
    scan_study,
)
from annotator.study.status import Status
from annotator.ui import preferences
from annotator.ui.controls import button, column, label, row, shortened, tooltip
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.preferences import measure_settings
from annotator.ui.shell.messages import showing
from annotator.ui.shell.window import Window
from annotator.ui.study.recordings import RecordingList
from annotator.ui.tasks import BackgroundTask

RUN, STOP = "Diarize and Measure All", "Stop"
NO_MANIFEST = "No manifest"
REACH = "These hold for the whole study, and are kept with its results."


class StudyPanel(QWidget):
    _finished_one = Signal(object)

    def __init__(self, window: Window, reveal: Callable[[], None]) -> None:
        super().__init__(window)
        self.hide()
        self._window, self._reveal = window, reveal
        self._study: Study | None = None
        self._settings = StudySettings()
        self._run: BackgroundTask | None = None
        self.recordings = RecordingList(window)
        self.counts = label()
        self.counts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.speakers = QLineEdit(placeholderText="Names, such as client, therapist")
        self.speakers.setAccessibleName("Speakers")
        self.speakers.setFixedWidth(220)
        self.speakers.setToolTip(
            "In channel order where each person has a microphone. Otherwise you are asked who is "
            "who.\nA manifest's names take their place. If empty, speakers are counted."
        )
        attempt = window.commands.attempt
        self.run_button = button(RUN, lambda: attempt(self._run_or_stop), "primary")
        self.naming_button = button("", self.recordings.name_speakers)
        self.manifest_button = button(NO_MANIFEST, lambda: None, "link")
        self.manifest_button.setMenu(menu := QMenu(self))
        menu.addAction("Choose a Manifest…", self._choose_manifest)
        self._no_manifest = menu.addAction("Use No Manifest", lambda: self._change(None))
        self._choosers = (
            button("Study Folder…", self.choose_folder, "link"),
            button("Results Folder…", self._choose_out, "link"),
            self.manifest_button,
            button("Settings…", self._edit_settings, "link"),
        )
        bar = row(
            *self._choosers,
            label("Speakers", "muted"),
            self.speakers,
            self.naming_button,
            self.run_button,
        )
        bar.insertStretch(len(self._choosers), 1)
        self.setLayout(column(bar, self.counts, self.recordings, margin=8))
        self._finished_one.connect(self.recordings.table.update)
        self.recordings.table.dataChanged.connect(self._refresh)
        window.tasks.changed.connect(self._refresh)
        self._refresh()

    def choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self._window, "Open a study folder"):
            self.open(Path(chosen))

    def _choose_out(self) -> None:
        if study := self._study:
            title = "Choose the folder for the results"
            if chosen := QFileDialog.getExistingDirectory(self, title, str(study.folder)):
                self.open(study.folder, Path(chosen), study.manifest)

    def _choose_manifest(self) -> None:
        if study := self._study:
            title, kinds = "Choose the manifest", "Manifests (*.csv *.xlsx *.tsv *.txt)"
            if chosen := QFileDialog.getOpenFileName(self, title, str(study.folder), kinds)[0]:
                self._change(Path(chosen))

    def _edit_settings(self) -> None:
        def apply(measures: MeasureSettings) -> None:
            self._settings = replace(self._settings, measures=measures)
            self._change(self._study.manifest if self._study else None)

        SettingsDialog(self._window, self._settings.measures, apply, REACH).open()

    def open(self, folder: Path, out: Path | None = None, manifest: Path | None = None) -> None:
        usual = self._chosen_settings() if out else StudySettings(measures=measure_settings())
        recent = [paths[0] for paths in preferences.recent()]

        def reopen() -> tuple[Study, StudySettings]:
            study, settings = reopen_study(folder, out or latest_results(folder, recent), manifest)
            return study, settings or usual

        self._read(reopen)

    def _change(self, manifest: Path | None) -> None:
        """Read the same study again, with this manifest and the settings as they are by now."""
        if study := self._study:
            settings = self._chosen_settings()
            self._read(lambda: (find_study(study.folder, study.out, manifest=manifest), settings))

    def _chosen_settings(self) -> StudySettings:
        diarization = self._settings.diarization.with_speakers(self.speakers.text())
        return replace(self._settings, diarization=diarization)

    def _read(self, find: Callable[[], tuple[Study, StudySettings]]) -> None:
        if self._running:
            self._reveal()
            raise AnnotatorError("A study is running. Stop it before opening another.")

        def read(progress: Progress) -> tuple[Study, StudySettings, list[ScannedEntry]]:
            study, settings = find()
            return study, settings, scan_study(study, settings, progress)

        self._window.tasks.start("Reading the study", read, self._show, outlives_recording=True)

    def _show(self, found: tuple[Study, StudySettings, list[ScannedEntry]]) -> None:
        self._study, self._settings, rows = found
        chosen = self._settings.diarization
        self.speakers.setText(", ".join(chosen.names) or str(chosen.speaker_count or ""))
        self.recordings.show_rows(rows)
        self._show_manifest(self._study)
        self._window.notices.dismiss("problem")
        preferences.remember([place_to_reopen(self._study)])
        self._refresh()
        self._reveal()

    def _show_manifest(self, study: Study) -> None:
        name = shortened(study.manifest.name, 24) if study.manifest else NO_MANIFEST
        self.manifest_button.setText(name.replace("&", "&&"))
        own = [study.folder / name for name in MANIFESTS]  # these are always used
        self._no_manifest.setEnabled(study.manifest not in (None, *own))

    @property
    def _running(self) -> bool:
        return self._run is not None and self._run in self._window.tasks.shown

    def _run_or_stop(self) -> None:
        if self._run and self._running:
            self._run.cancel()
        elif study := self._study:
            self._start(study, self._chosen_settings())
        self._refresh()

    def _start(self, shown: Study, settings: StudySettings) -> None:
        def finished(entry: Entry, record: RunRecord) -> None:
            self._finished_one.emit(ScannedEntry.of(entry, record))

        def run(progress: Progress) -> tuple[Study, StudyResult]:
            # Files may have come and gone since the list was read.
            study = find_study(shown.folder, shown.out, manifest=shown.manifest)
            return study, run_study(study, settings=settings, progress=progress, finished=finished)

        def done(result: tuple[Study, StudyResult]) -> None:
            study, outcome = result
            self._show((study, settings, [ScannedEntry.of(*each) for each in outcome.results]))
            self._window.notices.post(
                "study",
                f"{outcome.summary} The results are in {study.out}.",
                warning=bool(outcome.failures),
                choices=showing(study.out),
            )

        self._window.notices.dismiss("study")
        self._run = self._window.tasks.start("Study", run, done, outlives_recording=True)

    def _refresh(self) -> None:
        running = self._running
        self.run_button.setText(STOP if running else RUN)
        self.run_button.setEnabled(self._study is not None)
        self._choosers[0].setEnabled(not running)
        for control in (*self._choosers[1:], self.speakers):
            control.setEnabled(self._study is not None and not running)
        unnamed = len(self.recordings.unnamed)
        self.naming_button.setText(f"Who Is This? ({unnamed})")
        self.naming_button.setVisible(unnamed > 0 and not running)
        self.counts.setText(self._describe())
        self.counts.setToolTip(tooltip(self.counts.text()))

    def _describe(self) -> str:
        if self._study is None:
            return "Choose the folder that holds the study's recordings."
        rows = self.recordings.table.rows
        counts = Counter(each.review.status for each in rows)
        text = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
        behind = sum(not each.finished for each in rows) - counts[Status.FAILED]
        tables = f"{behind} not up to date in the tables. " if behind > 0 else ""
        return f"{tables}{self._study.folder.name}: {text}."
