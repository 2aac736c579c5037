"""Where one is in the recording: the playhead, the clock, going to a time and going back."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QFont, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QLineEdit

from annotator.errors import AnnotatorError
from annotator.formats.times import read_time
from annotator.model.spans import clock
from annotator.ui.controls import claim
from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window

BACK_S = 5.0


def install(window: Window) -> Clock:
    workspace, player, shown = window.workspace, window.player, Clock(window)

    def rest() -> None:
        if not player.playing:
            workspace.move_playhead(workspace.selection.span[0])

    def play_on(time_s: float) -> None:
        if player.playing:
            workspace.play(time_s, workspace.recording.duration_s)

    player.position_changed.connect(workspace.move_playhead)
    for signal in workspace.opened, workspace.selection_changed, player.playing_changed:
        signal.connect(rest)
    workspace.sought.connect(play_on)
    window.commands.add(
        Action(
            "play.back",
            "Back Five Seconds",
            lambda: workspace.seek(workspace.playhead_s - BACK_S),
            ("Shift+Space", "F7"),
        ),
        Action("play.go_to", "Go to a Time…", shown.start_typing, ("Ctrl+Shift+T",)),
    )
    return shown


class Clock(QLineEdit):
    """Shows the playhead's time. Click it and type another to go there."""

    def __init__(self, window: Window) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self._window, self._workspace = window, window.workspace
        self.setObjectName("clock")
        self.setAccessibleName("Time")
        self.setToolTip("Click and type a time, such as 12:30, to go there")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        font = self.font()
        font.setFeature(QFont.Tag("tnum"), 1)  # digits of one width do not jitter
        font.setWeight(QFont.Weight.DemiBold)
        self.setFont(font)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0:00:00.0") + 20)
        self.returnPressed.connect(lambda: window.commands.attempt(self._go))
        self._workspace.playhead_moved.connect(self._show)
        self._show()

    def start_typing(self) -> None:
        self.setFocus()
        self.selectAll()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.hasFocus():
            super().mousePressEvent(event)
        else:
            self.start_typing()

    def event(self, event: QEvent) -> bool:
        return claim(event, {Qt.Key.Key_Escape}) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._window.page.timeline.setFocus()
        else:
            super().keyPressEvent(event)
        event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._show()

    def _show(self) -> None:
        if not self.hasFocus() and (text := clock(self._workspace.playhead_s, 1)) != self.text():
            self.setText(text)

    def _go(self) -> None:
        time_s, end_s = read_time(self.text()), self._workspace.recording.duration_s
        if not 0 <= time_s <= end_s + 0.5:
            raise AnnotatorError(f"The recording runs from 0:00 to {clock(end_s)}.")
        self._window.notices.dismiss("problem")
        self._workspace.seek(time_s)
        self._workspace.show_closely(*self._workspace.selection.span)
        self._window.page.timeline.setFocus()
