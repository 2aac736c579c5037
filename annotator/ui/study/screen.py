"""The study's screen: its sessions, the next thing to do, running it, and its results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QFrame,
    QLineEdit,
    QMenu,
    QPushButton,
    QSplitter,
    QTabWidget,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.measures.settings import MeasureSettings
from annotator.progress import Progress
from annotator.study.cache import RunRecord
from annotator.study.discovery import MANIFESTS, find_study
from annotator.study.entries import Entry, Study, StudySettings
from annotator.study.organising import Filing, can_organise, propose, unpaired
from annotator.study.run import StudyResult, run_study
from annotator.study.scan import (
    ScannedEntry,
    latest_results,
    place_to_reopen,
    reopen_study,
    scan_study,
)
from annotator.study.status import Status
from annotator.ui import coding, preferences
from annotator.ui.controls import (
    ElidedLabel,
    button,
    column,
    counted,
    holding,
    isolated,
    label,
    row,
    shortened,
)
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.preferences import measure_settings
from annotator.ui.shell.messages import showing
from annotator.ui.shell.window import Window
from annotator.ui.study.organiser import Organiser
from annotator.ui.study.results import Results
from annotator.ui.study.sessions import SessionTree, is_reviewed
from annotator.ui.study.visiting import Visitor
from annotator.ui.tasks import BackgroundTask
from annotator.ui.transcript.searching import StudySearch

RUN, UPDATE = "Find Speakers and Measure", "Update the Results"
REACH = "These hold for the whole study, and are kept with its results."
NAMES_TIP = (
    "In the order of the microphones, where each person has one. Otherwise you are asked who is "
    "who.\nIf this is empty, the speakers are counted."
)


@dataclass(frozen=True)
class Step:
    advice: str
    button: str = ""
    run: Callable[[], object] = lambda: None


class StudyScreen(QWidget):
    _finished_one = Signal(object)

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.hide()
        self._window = window
        self.study: Study | None = None
        self._settings = StudySettings()
        self._filed: dict[str, list[Filing]] = {}
        self._unpaired = 0
        self._run: BackgroundTask | None = None
        self._step = Step("")
        self.sessions, self.results = SessionTree(), Results(window)
        self.visitor = Visitor(window, self.sessions)
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tabs.addTab(self.results, "Over time")
        self.search = StudySearch(window)
        self.tabs.addTab(self.search, "Search the words")
        self.remarks = label(role="warning", wrap=True)
        self.remarks.setMargin(10)
        listing = holding(column(self.sessions, self.remarks, spacing=0))
        body = QSplitter(childrenCollapsible=False, handleWidth=1)
        for at, (part, width) in enumerate(((listing, 760), (self.tabs, 600))):
            body.addWidget(part)
            body.setStretchFactor(at, 1)
            part.setMinimumWidth(width // 2)
        body.setSizes([760, 600])
        layout = column(self._heading(), self._step_row(), spacing=0)
        layout.addWidget(body, 1)
        self.setLayout(layout)
        self._finished_one.connect(self.sessions.update_row)
        self.sessions.updated.connect(self._refresh)
        self.sessions.currentItemChanged.connect(
            lambda: self.results.show_client(*self.sessions.client())
        )
        for signal in self.sessions.currentItemChanged, self.sessions.updated:
            signal.connect(self._show_remarks)
        self.results.chosen.connect(lambda name: self.visitor.open(self.sessions.rows[name].entry))
        window.theme_changed.connect(self.sessions.write_all)
        window.tasks.changed.connect(self._notice_stop)

    def _heading(self) -> QBoxLayout:
        self.title, self.counts = label(role="screen"), ElidedLabel("muted")
        self._back = button("", lambda: self._window.show_screen(self._window.panels), "link")
        settings = button("Settings", lambda: None, "link")
        settings.setMenu(menu := QMenu(self))
        menu.addAction("Speakers' Names", self._ask_names)
        menu.addAction("Analysis Settings…", self._edit_settings)
        self.advanced = menu.addMenu("Advanced")
        self.advanced.addAction("Results Folder…", self._choose_out)
        self.advanced.addAction("Choose a Manifest…", self._choose_manifest)
        self._no_manifest = self.advanced.addAction("Use No Manifest", lambda: self._change(None))
        self._idle_only = (
            self._button("Clients and Sessions…", self._organise, "link"),
            self._button("Codebook…", lambda: self._on_folder(coding.edit_codebook), "link"),
            self._button(
                "Agreement…", lambda: self._on_folder(coding.show_study_agreement), "link"
            ),
            settings,
        )
        close = self._button("Close", self._close, "link")
        made = row(self.title, self._back, *self._idle_only, close)
        made.insertWidget(1, self.counts, 1)
        made.insertSpacing(1, 8)
        made.setContentsMargins(18, 10, 12, 10)
        return made

    def _on_folder(self, show: Callable[[Window, Path], None]) -> None:
        if self.study:
            show(self._window, self.study.folder)

    def _step_row(self) -> QFrame:
        self.advice = label(wrap=True)
        self.speakers = QLineEdit(placeholderText="Who speaks, such as client, therapist")
        self.speakers.setAccessibleName("Speakers")
        self.speakers.setFixedWidth(270)
        self.speakers.setToolTip(NAMES_TIP)
        self.speakers.textEdited.connect(self._refresh)
        self.run_button = self._button(RUN, self._start)
        self.next = self._button("", lambda: self._step.run(), "primary")
        layout = row(self.speakers, self.run_button, self.next)
        layout.insertWidget(0, self.advice, 1)
        layout.setContentsMargins(18, 8, 12, 8)
        made = QFrame()
        made.setProperty("role", "band")
        made.setMinimumHeight(48)
        made.setLayout(layout)
        return made

    def _button(self, text: str, run: Callable[[], object], role: str = "") -> QPushButton:
        return button(text, partial(self._window.commands.attempt, run), role)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.sessions.setFocus()

    def _close(self) -> None:
        if self._running:
            raise AnnotatorError("The study is running. Stop it before closing it.")
        if self._window.close_recording():
            self.study = self._window.saver.study = None
            self._window.go_home(None)

    def _organise(self) -> None:
        if not (study := self.study):
            return
        if can_organise(study):
            filings = [each for name in self.sessions.rows for each in self._filed.get(name, ())]
            Organiser(self._window, study, filings, self._change).open()
        elif study.manifest:
            text = (
                f"Your own list, {study.manifest.name}, says whose session each file is. "
                "Change it there, and open the study again."
            )
            self._window.notices.post(
                "study", text, choices=showing(study.manifest, "Open the list")
            )

    def _show_remarks(self) -> None:
        self.remarks.setText(shortened(self.sessions.remarks(), 600))
        self.remarks.setVisible(bool(self.remarks.text()))

    def _ask_names(self) -> None:
        self.speakers.show()
        self.speakers.setFocus()

    def choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self._window, "Open a study folder"):
            self.open(Path(chosen))

    def _choose_out(self) -> None:
        if study := self.study:
            title = "Choose the folder for the results"
            if chosen := QFileDialog.getExistingDirectory(self, title, str(study.folder)):
                self.open(study.folder, Path(chosen), study.manifest)

    def _choose_manifest(self) -> None:
        if study := self.study:
            title, kinds = "Choose the manifest", "Manifests (*.csv *.xlsx *.tsv *.txt)"
            if chosen := QFileDialog.getOpenFileName(self, title, str(study.folder), kinds)[0]:
                self._change(Path(chosen))

    def _edit_settings(self) -> None:
        def apply(measures: MeasureSettings) -> None:
            self._settings = replace(self._settings, measures=measures)
            self._change(self.study.manifest if self.study else None)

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
        if study := self.study:
            settings = self._chosen_settings()
            self._read(lambda: (find_study(study.folder, study.out, manifest=manifest), settings))

    def _chosen_settings(self) -> StudySettings:
        diarization = self._settings.diarization.with_speakers(self.speakers.text())
        return replace(self._settings, diarization=diarization)

    def _read(self, find: Callable[[], tuple[Study, StudySettings]]) -> None:
        if self._running:
            self._window.go_home(self)
            raise AnnotatorError("A study is running. Stop it before opening another.")

        def read(progress: Progress) -> tuple[Study, StudySettings, list[ScannedEntry]]:
            study, settings = find()
            return study, settings, scan_study(study, settings, progress)

        def done(found: tuple[Study, StudySettings, list[ScannedEntry]]) -> None:
            self._show(*found)
            self._window.go_home(self)

        self._window.tasks.start("Reading the study", read, done, outlives_recording=True)

    def _show(self, study: Study, settings: StudySettings, rows: list[ScannedEntry]) -> None:
        self.study, self._settings, self._filed = study, settings, propose(study)
        self._unpaired = unpaired(self._filed)
        self._window.saver.study = study.folder
        self.search.set_folders(study.folder, study.out)
        self.speakers.setText(self._names_in_use)
        self.title.setText(shortened(study.folder.name, 40))
        self.results.load(study.out, confirmed=any(each.listing.dyad for each in study.entries))
        self.sessions.show_rows(rows, self._filed)
        self.visitor.list_coders(study.entries)
        own = [study.folder / name for name in MANIFESTS]  # these are always used
        self._no_manifest.setEnabled(study.manifest not in (None, *own))
        self._window.notices.dismiss("problem")
        preferences.remember([place_to_reopen(study)])

    @property
    def _names_in_use(self) -> str:
        chosen = self._settings.diarization
        return ", ".join(chosen.names) or str(chosen.speaker_count or "")

    @property
    def _running(self) -> bool:
        return self._run is not None and self._run in self._window.tasks.shown

    def _start(self) -> None:
        shown, settings = self.study, self._chosen_settings()
        assert shown

        def finished(entry: Entry, record: RunRecord) -> None:
            self._finished_one.emit(ScannedEntry.of(entry, record))

        def run(progress: Progress) -> tuple[Study, StudyResult]:
            # Files may have come and gone since the list was read.
            study = find_study(shown.folder, shown.out, manifest=shown.manifest)
            return study, run_study(study, settings=settings, progress=progress, finished=finished)

        def done(result: tuple[Study, StudyResult]) -> None:
            study, outcome = result
            self._show(study, settings, [ScannedEntry.of(*each) for each in outcome.results])
            if outcome.failures or outcome.left_out:
                self._window.notices.post("study", outcome.summary, warning=bool(outcome.failures))

        self._window.notices.dismiss("study")
        self._run = self._window.tasks.start("Study", run, done, outlives_recording=True)
        self._refresh()

    def _notice_stop(self) -> None:
        if self._run and not self._running:
            self._run = None
            self._refresh()

    def _refresh(self) -> None:
        if self.study is None or self.isHidden():
            return
        rows, running = list(self.sessions.rows.values()), self._running
        usable = [each for each in rows if each.review.status is not Status.FAILED]
        new = sum(each.review.status is Status.NEW for each in usable)
        renamed = self.speakers.text() != self._names_in_use
        behind = len(usable) if renamed else sum(not each.finished for each in usable)
        self._step = self._next_step(usable, new, behind)
        self.advice.setText(self._step.advice)
        self.next.setText(self._step.button)
        self.next.setVisible(bool(self._step.button))
        self.run_button.setText(RUN if new else UPDATE)
        more = not running and (behind or len(usable) < len(rows))
        self.run_button.setVisible(bool(more) and self._step.button not in (RUN, UPDATE))
        self.speakers.setVisible(not running and (bool(new) or renamed or self.speakers.hasFocus()))
        for control in self._idle_only:
            control.setEnabled(not running)
        reviewed = sum(is_reviewed(each.review) for each in rows)
        facts = [
            counted(self.sessions.topLevelItemCount(), "client"),
            counted(len(rows), "session"),
            f"{reviewed:,} reviewed",
        ]
        self.counts.setText("  ·  ".join(facts))
        workspace = self._window.workspace
        name = shortened(workspace.recording.paths[0].name, 28) if workspace.is_open else ""
        self._back.setText(f"Back to {isolated(name)}".replace("&", "&&"))
        self._back.setVisible(workspace.is_open)

    def _next_step(self, rows: list[ScannedEntry], new: int, behind: int) -> Step:
        if self._running:
            return Step("The study is running. You can open a session that is done meanwhile.")
        if self._unpaired:
            sessions = counted(self._unpaired, "session")
            advice = f"The files' names suggest {sessions} with a file for each microphone."
            return Step(advice, "Pair the Files…", self._organise)
        if new:
            return Step(f"{counted(new, 'session')} to find the speakers in.", RUN, self._start)
        if unnamed := [each.entry for each in rows if each.review.needs_naming]:
            advice = f"Say who is who in {counted(len(unnamed), 'session')}, with one click each."
            return Step(advice, "Who Is This?", partial(self.visitor.name_speakers, unnamed))
        if waiting := [each for each in rows if not is_reviewed(each.review)]:
            first = max(waiting, key=lambda each: each.urgency).entry
            advice = f"{counted(len(waiting), 'session')} to review, the most doubtful first."
            return Step(advice, "Review the Next", partial(self.visitor.review, first))
        if behind:
            sessions = counted(behind, "session")
            advice = f"Every review is finished. The results lack the latest work on {sessions}."
            return Step(advice, UPDATE, self._start)
        if failed := len(self.sessions.rows) - len(rows):
            return Step(f"{counted(failed, 'session')} could not be used: see the remarks.")
        return Step("✓  Every review is finished, and the results are up to date.")
