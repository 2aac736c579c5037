"""The toolbar above the timeline, and the status bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from annotator.ui import theme
from annotator.ui.controls import ElidedLabel
from annotator.ui.shell.menus import SPEED_MENU
from annotator.ui.shell.transport import Clock
from annotator.ui.shell.window import Window
from annotator.ui.theme import icon
from annotator.ui.timeline.lanes import Legend

EDITING = (
    (("edit.undo", "undo", ""), ("edit.redo", "redo", "")),
    (
        *(("edit.split", "split", "Split"), ("edit.merge", "merge", "Merge")),
        *(("edit.delete", "delete", "Delete"), ("edit.check", "check", "Check")),
        ("codes.note", "note", "Note"),
    ),
)
"""Groups of buttons: the action's id, the icon, and the word beside the icon."""
VIEWING = (
    *(("view.zoom_in", "zoom in", ""), ("view.zoom_out", "zoom out", "")),
    *(("view.all", "all", ""), ("view.spectrogram", "spectrogram", "")),
)
FOR_CURSOR = "Tab plays  ·  click a segment to select it  ·  drag along a lane to add speech"
FOR_SEGMENTS = "Tab plays  ·  1, 2… set the speaker  ·  Enter confirms  ·  drag an edge to move it"
FOR_RANGE = "Tab plays  ·  1, 2… set the speaker  ·  Enter adds a segment  ·  Delete clears it"
FOR_CODES = "Tab plays  ·  1 to 5 set the intensity  ·  F2 comments  ·  Delete removes the code"
FOR_PANEL = "Tab plays  ·  the number keys answer in the panel on the right"


class ToolBar(QToolBar):
    """Playing, editing and zooming, in that order."""

    def __init__(self, window: Window, clock: Clock) -> None:
        super().__init__("Tools", window, movable=False, iconSize=QSize(18, 18))
        self._window = window
        self._play = action_button(window, "play.toggle", "play", "Play")
        self._speed = menu_button(window, window.commands.menu(SPEED_MENU), "", "1×")
        self._speed.setToolTip("Playing speed")
        back = action_button(window, "play.back", "back", "5 s")
        loop = action_button(window, "play.loop", "loop", "")
        for widget in self._play, clock, back, loop, self._speed:
            self.addWidget(widget)
        for group in EDITING:
            self.addSeparator()
            for entry in group:
                self.addWidget(action_button(window, *entry))
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        for entry in VIEWING:
            self.addWidget(action_button(window, *entry))
        window.theme_changed.connect(self._show_playing)
        window.player.playing_changed.connect(self._show_playing)
        window.commands.menu(SPEED_MENU).triggered.connect(self._show_speed)
        self._play.setFixedWidth(self.fontMetrics().horizontalAdvance("Stop") + 44)

    def _show_playing(self) -> None:
        playing = self._window.player.playing
        self._play.setIcon(icon("stop" if playing else "play", theme.current()))
        self._play.setText("Stop" if playing else "Play")

    def _show_speed(self) -> None:
        self._speed.setText(f"{self._window.player.speed:g}×")


def action_button(window: Window, action_id: str, icon_name: str, word: str) -> QToolButton:
    action, text = window.commands[action_id], window.commands.records[action_id].text
    key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made = _tool_button(window, icon_name, word)
    made.setAccessibleName(text)
    made.setToolTip(f"{text}  ({key})" if key else text)
    made.setCheckable(action.isCheckable())
    made.setEnabled(action.isEnabled())
    made.clicked.connect(action.trigger)
    action.enabledChanged.connect(made.setEnabled)
    action.toggled.connect(made.setChecked)
    return made


def menu_button(window: Window, menu: QMenu, icon_name: str, word: str) -> QToolButton:
    made = _tool_button(window, icon_name, word)
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def _tool_button(window: Window, icon_name: str, word: str) -> QToolButton:
    made = QToolButton()
    made.setText(word)
    made.setIconSize(QSize(18, 18))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the menus have all of these
    if word:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if icon_name:
        made.setIcon(icon(icon_name, theme.current()))
        window.theme_changed.connect(lambda: made.setIcon(icon(icon_name, theme.current())))
    return made


def fill_status_bar(window: Window) -> None:
    """Add the hints on keys, the legend, and the word on whether the work is saved."""
    legend = Legend()
    window.statusBar().setSizeGripEnabled(False)
    window.statusBar().addPermanentWidget(legend)
    window.statusBar().addPermanentWidget(window.saver.indicator)
    window.statusBar().setContentsMargins(8, 0, 10, 0)
    window.screen_changed.connect(lambda: legend.setVisible(window.editing))
    legend.hide()
    _install_hints(window)


def _install_hints(window: Window) -> None:
    """Make the status bar name the keys that suit the selection."""
    hint, workspace = ElidedLabel("muted"), window.workspace
    window.statusBar().addWidget(hint, 1)

    def show() -> None:
        selection = workspace.selection
        keys = FOR_SEGMENTS if selection.picks else FOR_RANGE if selection.is_range else FOR_CURSOR
        if workspace.numbers_taken:
            keys = FOR_PANEL
        elif workspace.is_open and selection.is_codes(workspace.annotation):
            keys = FOR_CODES
        hint.setText(keys if window.editing else "")

    window.commands.refreshed.connect(show)
