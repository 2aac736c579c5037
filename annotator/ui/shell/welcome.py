"""What the window shows until a recording is open."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from annotator.bundled import resource
from annotator.ui import preferences
from annotator.ui.controls import button, clear, column, isolated, label, row, tooltip
from annotator.ui.shell.file_menu import recent_title
from annotator.ui.shell.window import Window

RECENT_SHOWN = 5


class Welcome(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        commands = window.commands
        logo = QLabel()
        logo.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(56, 56))
        pitch = "See who spoke when, read along, code and rate, and take the results away."
        self.open = commands.button("file.open", "Open a recording…", "primary")
        self.demo = commands.button("file.open_demo", "Try the demo")
        hint = (
            "Or drop it on this window. Two lapel microphones or a microphone array let the "
            "speakers be found for you. If each microphone has its own file, choose them together."
        )
        study = commands.button("file.open_study", "Open a study folder…")
        guide = commands.button("help.guide", "Read the short guide", "link")
        self._recent = column(spacing=0)
        layout = column(
            row(logo, column(label("Annotator", "title"), label(pitch, "muted"), spacing=0), None),
            row(self.open, self.demo, None, study),
            label(hint, "muted", wrap=True),
            self._recent,
            row(guide, None),
            margin=36,
            spacing=20,
        )
        card = QFrame()
        card.setProperty("role", "card")
        card.setFixedWidth(680)
        card.setLayout(layout)
        private = label("Recordings never leave this computer, and are never changed.", "muted")
        private.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, row(None, card, None), private, None, margin=16, spacing=16))
        commands["file.forget_recent"].triggered.connect(self._list_recent)

    def showEvent(self, event: QShowEvent) -> None:
        self._list_recent()
        self.open.setFocus()

    def _list_recent(self) -> None:
        clear(self._recent)
        if entries := preferences.recent()[:RECENT_SHOWN]:
            self._recent.addWidget(label("Carry on with", "heading"))
        for paths in entries:
            entry = button(recent_title(paths), partial(self._window.open, paths), "link")
            entry.setToolTip(tooltip("\n".join(map(str, paths))))
            self._recent.addWidget(entry)


def install(window: Window) -> None:
    workspace = window.workspace
    window.welcome.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    window.welcome.setWidget(Welcome(window))

    def show_recording() -> None:
        window.show_screen(window.panels)
        window.page.timeline.setFocus()

    def show_title() -> None:
        title = ""
        if window.editing:
            name, blind = isolated(workspace.recording.paths[0].name), window.saver.blind
            title = f"{name}{' (marking speakers blind)' * blind} – "
        window.setWindowTitle(f"{title}Annotator")

    workspace.opened.connect(show_recording)
    workspace.closed.connect(lambda: window.go_home(window.home))
    window.screen_changed.connect(show_title)
    window.go_home(None)
