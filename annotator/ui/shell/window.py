"""The window's frame: what every part of the interface plugs into."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QPushButton, QScrollArea, QStackedWidget, QWidget

from annotator.model.transcript import has_transcript
from annotator.ui import preferences
from annotator.ui.controls import ENTER_KEYS, belongs_to_control, column, holding
from annotator.ui.playback.player import Player
from annotator.ui.shell.actions import Commands
from annotator.ui.shell.messages import Notices
from annotator.ui.shell.panels import Panel, Panels, Place
from annotator.ui.shell.session_saving import SessionSaver
from annotator.ui.tasks import BackgroundTasks, SharedAnalyser
from annotator.ui.timeline.page import TimelinePage
from annotator.ui.workspace import Workspace

MESSAGE_MS = 6000
LEAST_CENTRE = QSize(400, 180)
"""Notices and panels squeeze the page, rather than push the window off a laptop's screen."""
COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class Window(QMainWindow):
    """Holds the shared state and services. `application.build_window` adds the features."""

    theme_changed = Signal()
    screen_changed = Signal()
    open_requested = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        self.tasks = BackgroundTasks(self, self.report)
        self.analysing = SharedAnalyser(workspace, self.tasks)
        self.commands = Commands(self, workspace, self.report)
        self.notices = Notices(self.commands.attempt)
        self.player = Player(self)
        self.saver = SessionSaver(self, self.notices)
        self.page = TimelinePage(workspace, self.tasks)
        self.panels = Panels(self.page)
        self.screens = QStackedWidget()
        self.welcome = QScrollArea(widgetResizable=True)
        self.home: QWidget | None = None
        self.importers: dict[str, Callable[[list[Path]], object]] = {}
        """What opens dropped files other than recordings, by lower-case suffix; "" for folders."""
        self.screens.addWidget(self.panels)
        layout = column(self.notices, spacing=0)
        layout.addWidget(self.screens, 1)
        self.setCentralWidget(centre := holding(layout))
        centre.setMinimumSize(LEAST_CENTRE)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setWindowTitle("Annotator")
        workspace.closing.connect(self.tasks.cancel_for_recording)
        for signal in workspace.closed, workspace.selection_changed:  # as after every edit
            signal.connect(self.commands.refresh)
        self.tasks.changed.connect(self.commands.refresh)
        workspace.opened.connect(self.commands.refresh, Qt.ConnectionType.QueuedConnection)
        workspace.changed.connect(
            lambda: self.panels.set_bare(not has_transcript(workspace.annotation))
        )
        self.theme_changed.connect(self.page.redraw)

    def open(self, paths: Sequence[Path]) -> None:
        """Open the files of one recording, or a session file."""
        self.finish_typing()
        self.open_requested.emit(list(paths))

    def finish_typing(self) -> None:
        """Keep whatever is being typed, which an editor stores when it loses the keyboard."""
        if self.editing:
            self.page.timeline.setFocus()

    def add_panel(
        self,
        title: str,
        build: Callable[[], QWidget],
        place: Place = Place.SIDE,
        *,
        offered: bool = False,
    ) -> Panel:
        """Add a panel, built when first seen. Unless `offered`, it has no tab until it is shown."""
        return self.panels.add(title, build, place, offered)

    def show_panel(self, panel: Panel) -> None:
        if self.workspace.is_open:
            self.show_screen(self.panels)
        self.panels.bring_up(panel)

    def show_screen(self, screen: QWidget) -> None:
        """Fill the window with the editor (`panels`), the welcome or the study."""
        if self.screens.indexOf(screen) < 0:
            self.screens.addWidget(screen)
        self.screens.setCurrentWidget(screen)
        self.commands.editor_shown = self.editing
        if not self.editing:
            self.player.stop()
        self.commands.refresh()
        self.screen_changed.emit()

    def go_home(self, study: QWidget | None) -> None:
        """Show a study's screen, or with None the welcome. Closing a recording comes back here."""
        self.home = study
        self.show_screen(study or self.welcome)

    @property
    def editing(self) -> bool:
        """Whether the editor is the screen in view."""
        return self.screens.currentWidget() is self.panels

    def export_path(self, ending: str) -> Path:
        """Return the path to propose for an export: beside the session file, by its name."""
        session = self.workspace.session
        stem = session.stem + ".blind" * self.saver.blind
        return (self.saver.path or session.files[0].path).with_name(stem + ending)

    def say(self, text: str) -> None:
        """Show a passing remark in the status bar."""
        self.statusBar().showMessage(text, MESSAGE_MS)

    def report(self, problem: str) -> None:
        """Show a problem as a notice that stays until it is dismissed."""
        self.notices.post("problem", problem, warning=True)

    def close_recording(self) -> bool:
        """Close the recording. Return False if the user stays with work that is not saved."""
        self.finish_typing()
        if closed := self.saver.close():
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
        """Press a focused button on Enter, as dialogs do, and type letters into the segment."""
        focused = self.focusWidget()
        if isinstance(focused, QPushButton) and event.key() in ENTER_KEYS:
            focused.click()
        elif self.editing and event.text().isalpha() and not event.modifiers() & COMMAND_KEYS:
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
        self.tasks.shut_down()
