"""The toolbar with the commonest actions, and the status bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from annotator.ui import theme
from annotator.ui.controls import label
from annotator.ui.shell.menus import EXPORT_MENU, SPEED_MENU, Menu
from annotator.ui.shell.window import Window
from annotator.ui.theme import icon
from annotator.ui.timeline.lanes import Legend

GROUPS = (
    (("file.open", "open", "Open"),),
    (("edit.undo", "undo", ""), ("edit.redo", "redo", "")),
    (("play.toggle", "play", "Play"), ("play.loop", "loop", ""), SPEED_MENU),
    (
        *(("edit.split", "split", "Split"), ("edit.merge", "merge", "Merge")),
        *(("edit.delete", "delete", "Delete"), ("edit.check", "check", "Check")),
        ("codes.note", "note", "Note"),
    ),
    (
        *(("view.zoom_in", "zoom in", ""), ("view.zoom_out", "zoom out", "")),
        *(("view.all", "all", ""), ("view.spectrogram", "spectrogram", "")),
    ),
)
"""The toolbar's buttons: the action's id, the icon, and the word beside the icon."""
FOR_CURSOR = "Tab plays  ·  click a segment to select it  ·  drag along a lane to add speech"
FOR_SEGMENTS = "Tab plays  ·  1, 2… set the speaker  ·  Enter confirms  ·  drag an edge to move it"
FOR_RANGE = "Tab plays  ·  1, 2… set the speaker  ·  Enter adds a segment  ·  Delete clears it"


class ToolBar(QToolBar):
    def __init__(self, window: Window) -> None:
        super().__init__("Tools", window, movable=False, iconSize=QSize(18, 18))
        self._window = window
        self._icons: dict[str, QToolButton] = {}
        self._speed = self._menu_button("1×", window.commands.menu(SPEED_MENU))
        self._speed.setToolTip("Playing speed")
        for group in GROUPS:
            if group is not GROUPS[0]:
                self.addSeparator()
            for entry in group:
                self.addWidget(
                    self._speed if isinstance(entry, Menu) else self._action_button(*entry)
                )
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self._icons["export"] = self._menu_button("Export", window.commands.menu(EXPORT_MENU))
        self.addWidget(self._icons["export"])
        window.theme_changed.connect(self._draw_icons)
        window.player.playing_changed.connect(self._show_playing)
        window.commands.menu(SPEED_MENU).triggered.connect(self._show_speed)
        window.workspace.opened.connect(self.show)
        window.workspace.closed.connect(self.hide)
        self._draw_icons()
        self.hide()

    def _action_button(self, action_id: str, icon_name: str, word: str) -> QToolButton:
        action, text = (
            self._window.commands[action_id],
            self._window.commands.records[action_id].text,
        )
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        self._icons[icon_name] = made = _tool_button(word)
        made.setAccessibleName(text)
        made.setToolTip(f"{text}  ({key})" if key else text)
        made.setCheckable(action.isCheckable())
        made.setEnabled(action.isEnabled())
        made.clicked.connect(action.trigger)
        action.enabledChanged.connect(made.setEnabled)
        action.toggled.connect(made.setChecked)
        return made

    def _menu_button(self, word: str, menu: QMenu) -> QToolButton:
        made = _tool_button(word)
        made.setMenu(menu)
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return made

    def _draw_icons(self) -> None:
        for name, made in self._icons.items():
            made.setIcon(icon(name, theme.current()))
        self._show_playing(self._window.player.playing)

    def _show_playing(self, playing: bool) -> None:
        self._icons["play"].setIcon(icon("stop" if playing else "play", theme.current()))
        self._icons["play"].setText("Stop" if playing else "Play")
        self._icons["play"].setMinimumWidth(self._icons["play"].sizeHint().width())

    def _show_speed(self) -> None:
        self._speed.setText(f"{self._window.player.speed:g}×")


def _tool_button(word: str) -> QToolButton:
    made = QToolButton()
    made.setText(word)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the menus have all of these
    if word:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def fill_status_bar(window: Window) -> None:
    """Add the hints on keys, the legend, and the word on whether the work is saved."""
    legend = Legend()
    window.statusBar().setSizeGripEnabled(False)
    window.statusBar().addPermanentWidget(legend)
    window.statusBar().addPermanentWidget(window.saver.indicator)
    window.statusBar().setContentsMargins(8, 0, 10, 0)
    window.workspace.opened.connect(legend.show)
    window.workspace.closed.connect(legend.hide)
    legend.hide()
    _install_hints(window)


def _install_hints(window: Window) -> None:
    """Make the status bar name the keys that suit the selection."""
    hint, workspace = label(role="muted"), window.workspace
    hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    window.statusBar().addWidget(hint, 1)

    def show() -> None:
        selection = workspace.selection
        hint.setText(
            FOR_SEGMENTS if selection.picks else FOR_RANGE if selection.is_range else FOR_CURSOR
        )

    workspace.opened.connect(show)
    workspace.selection_changed.connect(show)
    workspace.closed.connect(hint.clear)
