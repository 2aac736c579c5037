"""The window's frame: what every part of the interface plugs into."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QPushButton, QStackedWidget, QWidget

from annotator.ui import preferences
from annotator.ui.actions import Action, Commands
from annotator.ui.analysing import Analysing
from annotator.ui.controls import column, holding
from annotator.ui.docks import Docks
from annotator.ui.focus import ENTER_KEYS, belongs_to_control
from annotator.ui.jobs import Jobs
from annotator.ui.keeping.keeping import Keeping
from annotator.ui.notices import Notices
from annotator.ui.playback.player import Player
from annotator.ui.timeline.page import Page
from annotator.ui.workspace import Workspace

MESSAGE_MS = 6000
LEAST_CENTRE = QSize(400, 180)
"""Notices and panels squeeze the page, rather than push the window off a laptop's screen."""
COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class Window(QMainWindow):
    theme_changed = Signal()
    open_requested = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        self.jobs = Jobs(self, self.report)
        self.analysing = Analysing(workspace, self.jobs)
        self.commands = Commands(self, lambda: workspace.is_open, self.report)
        self.notices = Notices(self.commands.attempt)
        self.player = Player(self)
        self.keeping = Keeping(self, self.notices)
        self.docks = Docks(self, workspace)
        self.page = Page(workspace, self.jobs)
        self.pages = QStackedWidget()
        self.importers: dict[str, Callable[[list[Path]], object]] = {}
        """What opens dropped files other than recordings, by lower-case suffix; "" for folders."""
        self.pages.addWidget(self.page)
        layout = column(self.notices, spacing=0)
        layout.addWidget(self.pages, 1)
        self.setCentralWidget(centre := holding(layout))
        centre.setMinimumSize(LEAST_CENTRE)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setWindowTitle("Annotator")
        workspace.closing.connect(self.jobs.cancel_for_recording)
        for signal in workspace.changed, workspace.closed, workspace.selection_changed:
            signal.connect(self.commands.refresh)
        self.jobs.changed.connect(self.commands.refresh)
        self.theme_changed.connect(self.page.redraw)

    def open(self, paths: Sequence[Path]) -> None:
        """Open the files of one recording, or a session file."""
        self.open_requested.emit(list(paths))

    def add_action(self, action: Action) -> QAction:
        return self.commands.add(action)

    def add_panel(
        self, title: str, build: Callable[[], QWidget], *, wide: bool = False
    ) -> QDockWidget:
        """A hidden panel, built when first shown: beside the timeline, or under it if `wide`."""
        return self.docks.add(title, build, wide=wide)

    def show_panel(self, dock: QDockWidget) -> None:
        self.docks.show(dock)

    def export_path(self, ending: str) -> Path:
        """Where to propose an export: beside the session file, named after the recording."""
        session = self.workspace.session
        stem = session.stem + ".blind" * self.keeping.blind
        return (self.keeping.path or session.files[0].path).with_name(stem + ending)

    def say(self, text: str) -> None:
        """A passing remark in the status bar."""
        self.statusBar().showMessage(text, MESSAGE_MS)

    def report(self, problem: str) -> None:
        self.notices.post("problem", problem, warning=True)

    def close_recording(self) -> bool:
        """False if the work could not be saved, and the user chose to stay with it."""
        if closed := self.keeping.close():
            self.notices.dismiss_all()
            self.workspace.close()
        return closed

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            assert isinstance(event, QKeyEvent)
            if belongs_to_control(event, self.focusWidget()):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Outside dialogs Qt presses a button only for Space, and people try Enter."""
        focused = self.focusWidget()
        if isinstance(focused, QPushButton) and event.key() in ENTER_KEYS:
            focused.click()
        elif event.text().isalpha() and not event.modifiers() & COMMAND_KEYS:
            self.page.inspector.take_letter(event.text())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        urls = event.mimeData().urls()
        self.open(sorted(Path(url.toLocalFile()) for url in urls if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.close_recording():
            event.ignore()
            return
        preferences.store().setValue("geometry", self.saveGeometry())
        self.hide()  # workers may take a moment to stop
        self.player.close()
        self.jobs.shut_down()
