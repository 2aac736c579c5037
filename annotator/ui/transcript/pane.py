"""The Transcript tab: an invitation until there are words, and then the reading view and search."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QStackedLayout, QWidget

from annotator.inference.models import size_text
from annotator.model.annotation import Annotation
from annotator.model.transcript import has_transcript, reads_alike
from annotator.transcription.choosing import recognisers
from annotator.transcription.languages import LANGUAGES
from annotator.transcription.windows import waiting
from annotator.ui.controls import column, counted, holding, label, row, shortened
from annotator.ui.shell.window import Window
from annotator.ui.transcript.correcting import ParagraphEditor, show_menu
from annotator.ui.transcript.reading import ReadingView
from annotator.ui.transcript.running import TranscriptionRunner
from annotator.ui.transcript.searching import HitList, SearchBox
from annotator.workflow.search import study_folder

COUNTING_MS = 300
QUALITIES = {"tiny": "Fastest", "base": "Fast", "small": "Good", "turbo": "Best, but slow"}


class Options(QWidget):
    """The choice of language and recogniser, which the runner remembers."""

    def __init__(self, runner: TranscriptionRunner) -> None:
        super().__init__()
        self._runner = runner
        self.language, self.model = QComboBox(), QComboBox()
        self.language.addItem("Detect the language", "")
        for code in sorted(LANGUAGES, key=LANGUAGES.__getitem__):
            self.language.addItem(LANGUAGES[code], code)
        for _ in recognisers():
            self.model.addItem("")
        for box, name in (self.language, "Language"), (self.model, "Speech recogniser"):
            box.setAccessibleName(name)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumWidth(90)
            box.activated.connect(self._choose)
        self.setLayout(row(self.language, self.model))

    def showEvent(self, event: QShowEvent) -> None:
        for at, model in enumerate(recognisers()):
            download = "" if model.is_installed else f", {size_text(model.size_bytes)} to fetch"
            self.model.setItemText(at, f"{QUALITIES[model.name]} ({model.name}{download})")
        self.model.setCurrentIndex(recognisers().index(self._runner.model))
        self.language.setCurrentIndex(self.language.findData(self._runner.language))

    def _choose(self) -> None:
        self._runner.set_options(
            recognisers()[self.model.currentIndex()], self.language.currentData()
        )


class TranscriptPane(QWidget):
    def __init__(self, window: Window, runner: TranscriptionRunner) -> None:
        super().__init__()
        self._window, self._workspace, self._runner = window, window.workspace, runner
        self.view = ReadingView(window)
        self.editor = ParagraphEditor(window, self.view)
        self.view.menu_requested.connect(lambda at, place: show_menu(window, self.view, at, place))
        self.box = SearchBox(window, "Search the words")
        self.box.setFixedWidth(220)
        self.hits = HitList(window, self.box)
        self.scope = QComboBox()
        self.scope.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scope.addItems(["in this recording", "in the whole study", "in another folder…"])
        self.scope.activated.connect(self._choose_scope)
        self.status = label(role="muted")
        self.status.setMinimumWidth(1)
        self.more = window.commands.button("transcript.make")
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._invitation())
        self._pages.addWidget(self._reading())
        self._counted: tuple[Annotation | None, int] = None, 0
        self._counting = QTimer(self, interval=COUNTING_MS, singleShot=True)
        self._counting.timeout.connect(self._count)
        self.box.textChanged.connect(self._show_search)
        self._workspace.changed.connect(self._update)
        runner.changed.connect(self._update)
        self._show_search()
        self._update()

    def _invitation(self) -> QWidget:
        commands = self._window.commands
        why = label("Read along, search, and code by the words.", "heading")
        how = label("It is all done on this computer, and you can work on meanwhile.", "muted")
        lines = (
            [why],
            [how],
            [commands.button("transcript.make", role="primary"), Options(self._runner)],
            [commands.button("transcript.lay", "I have a transcript already…", "link")],
        )
        invitation = holding(column(None, *(row(None, *each, None) for each in lines), None))
        invitation.setMinimumWidth(1)
        return invitation

    def _reading(self) -> QWidget:
        bar = row(self.box, self.scope, None, self.status, self.more)
        bar.setContentsMargins(10, 4, 10, 4)
        both = QHBoxLayout()
        both.setSpacing(1)
        both.addWidget(self.view, 3)
        both.addWidget(self.hits, 2)
        return holding(column(bar, both, spacing=0))

    def start_search(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def _show_search(self) -> None:
        for widget in self.hits, self.scope:
            widget.setVisible(bool(self.box.text().strip()))

    def _choose_scope(self, index: int) -> None:
        first, study = self._workspace.recording.paths[0], self._window.saver.study
        own = study if study and first.is_relative_to(study) else study_folder(first)
        folder = own if index else None
        if index == 2:
            chosen = QFileDialog.getExistingDirectory(
                self, "Choose the study's folder", str(folder)
            )
            folder = Path(chosen) if chosen else self.hits.folder
        self.scope.setCurrentIndex(folder is not None)
        named = f"in all of “{shortened(folder.name, 24)}”" if folder else "in the whole study"
        self.scope.setItemText(1, named)
        self.hits.folder = folder
        self.hits.search()

    def _update(self) -> None:
        if self._workspace.is_open:
            running = self._runner.running
            self._pages.setCurrentIndex(running or has_transcript(self._workspace.annotation))
            if running or self._pages.currentIndex() == 0:
                self.more.hide()
            self._counting.start()

    def _count(self) -> None:
        """Say how much is without words. It waits for a pause in the editing."""
        if self._workspace.is_open and self._pages.currentIndex():
            if not reads_alike(self._counted[0], annotation := self._workspace.annotation):
                self._counted = annotation, len(waiting(annotation))
            left = self._counted[1]
            state = "to go" if self._runner.running else "not transcribed"
            self.status.setText(f"{counted(left, 'segment')} {state}" if left else "")
            self.more.setVisible(bool(left) and not self._runner.running)
