"""The study panel: choosing the folders, and running the study."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QSizePolicy, QWidget

from annotator.errors import AnnotatorError
from annotator.progress import Progress
from annotator.ui.controls import button, column, label, row
from annotator.ui.jobs import Job
from annotator.ui.notices import showing
from annotator.ui.study.recordings import Recordings
from annotator.ui.window import Window
from annotator.workflow.study.entries import Entry, Study
from annotator.workflow.study.receipt import Receipt
from annotator.workflow.study.running import Outcome, run_study
from annotator.workflow.study.settings import StudySettings
from annotator.workflow.study.standing import Status
from annotator.workflow.study.survey import Surveyed, reopen_study, survey

RUN, STOP = "Diarize and Measure All", "Stop"


class StudyPanel(QWidget):
    _finished_one = Signal(object)

    def __init__(self, window: Window, reveal: Callable[[], None]) -> None:
        super().__init__(window)
        self.hide()
        self._window, self._reveal = window, reveal
        self._study: Study | None = None
        self._settings = StudySettings()
        self._run: Job | None = None
        self.recordings = Recordings(window)
        self.counts = label()
        self.counts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.speakers = QLineEdit(placeholderText="Names, such as client, therapist")
        self.speakers.setAccessibleName("Speakers")
        self.speakers.setFixedWidth(230)
        self.speakers.setToolTip(
            "In channel order where each person has a microphone, otherwise in order of first "
            "appearance.\nA manifest's names take their place. If empty, speakers are counted."
        )
        attempt = window.commands.attempt
        self.run_button = button(RUN, lambda: attempt(self._run_or_stop), "primary")
        self._choosers = (
            button("Study Folder…", self.choose_folder, "link"),
            button("Results Folder…", self._choose_out, "link"),
            button("Manifest…", self._choose_manifest, "link"),
        )
        bar = row(*self._choosers, label("Speakers", "muted"), self.speakers, self.run_button)
        bar.insertWidget(0, self.counts, 1)
        self.setLayout(column(bar, self.recordings, margin=8))
        self._finished_one.connect(self.recordings.table.update)
        self.recordings.table.dataChanged.connect(self._refresh)
        window.jobs.changed.connect(self._refresh)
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
                self.open(study.folder, study.out, Path(chosen))

    def open(self, folder: Path, out: Path | None = None, manifest: Path | None = None) -> None:
        if self._running:
            self._reveal()
            raise AnnotatorError("A study is running. Stop it before opening another.")

        def read(progress: Progress) -> tuple[Study, StudySettings, list[Surveyed]]:
            study, settings = reopen_study(folder, out, manifest)
            return study, settings, survey(study, settings, progress)

        self._window.jobs.start("Reading the study", read, self._show, outlives_recording=True)

    def _show(self, found: tuple[Study, StudySettings, list[Surveyed]]) -> None:
        self._study, self._settings, rows = found
        chosen = self._settings.diarization
        self.speakers.setText(", ".join(chosen.names) or str(chosen.speaker_count or ""))
        self.recordings.show_rows(rows)
        self._refresh()
        self._reveal()

    @property
    def _running(self) -> bool:
        return self._run is not None and self._run in self._window.jobs.shown

    def _run_or_stop(self) -> None:
        if self._run and self._running:
            self._run.cancel()
        elif study := self._study:
            diarization = self._settings.diarization.with_speakers(self.speakers.text())
            self._start(study, replace(self._settings, diarization=diarization))
        self._refresh()

    def _start(self, shown: Study, settings: StudySettings) -> None:
        def finished(entry: Entry, receipt: Receipt) -> None:
            self._finished_one.emit(Surveyed.of(entry, receipt))

        def run(progress: Progress) -> tuple[Study, Outcome]:
            study, _ = reopen_study(shown.folder, shown.out, shown.manifest)  # files come and go
            return study, run_study(study, settings=settings, progress=progress, finished=finished)

        def done(result: tuple[Study, Outcome]) -> None:
            study, outcome = result
            self._show((study, settings, [Surveyed.of(*each) for each in outcome.results]))
            self._window.notices.post(
                "study",
                f"{outcome.summary} The results are in {study.out}.",
                warning=bool(outcome.failures),
                choices=showing(study.out),
            )

        self._window.notices.dismiss("study")
        self._run = self._window.jobs.start("Study", run, done, outlives_recording=True)

    def _refresh(self) -> None:
        running = self._running
        self.run_button.setText(STOP if running else RUN)
        self.run_button.setEnabled(self._study is not None)
        self._choosers[0].setEnabled(not running)
        for control in (*self._choosers[1:], self.speakers):
            control.setEnabled(self._study is not None and not running)
        self.counts.setText(self._describe())

    def _describe(self) -> str:
        if self._study is None:
            return "Choose the folder that holds the study's recordings."
        rows = self.recordings.table.rows
        counts = Counter(each.standing.status for each in rows)
        text = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
        behind = sum(not each.finished for each in rows) - counts[Status.FAILED]
        tables = f" {behind} not up to date in the tables." if behind > 0 else ""
        return f"{self._study.folder.name}: {text}.{tables}"
