"""Sharing the keyboard between the window's own keys and the control that has the focus."""

from collections.abc import Container

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
    QWidget,
)

Key = Qt.Key
MOVING = {
    *(Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down),
    *(Key.Key_PageUp, Key.Key_PageDown, Key.Key_Home, Key.Key_End),
}
ENTER_KEYS = {Key.Key_Return, Key.Key_Enter}
FILLING_IN = {Key.Key_Tab, Key.Key_Backtab, Key.Key_Space, *ENTER_KEYS}
TAB_PLAYS = "tab_plays"
"""The property of a text field in which, as in Praat's, one listens while typing."""
CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)


def belongs_to_control(event: QKeyEvent, focused: QWidget | None) -> bool:
    """Tab plays and Enter edits, except in a form. A list keeps the keys that move in it."""
    if event.modifiers() & Qt.KeyboardModifier.AltModifier:
        return False
    if isinstance(focused, CONTROLS):
        if focused.property(TAB_PLAYS) and event.key() in (Key.Key_Tab, Key.Key_Backtab):
            return False
        return event.key() in MOVING or event.key() in FILLING_IN
    return isinstance(focused, QAbstractItemView) and event.key() in MOVING


def claim(event: QEvent, keys: Container[int]) -> bool:
    """Keep these keys for a widget, where the window's own would come first. True if it did."""
    asked = event.type() == QEvent.Type.ShortcutOverride
    if asked and isinstance(event, QKeyEvent) and event.key() in keys:
        event.accept()
        return True
    return False


def focus_first(area: QWidget) -> bool:
    """Give the keyboard to the area's first control, if it shows any."""
    for widget in (area, *area.findChildren(QWidget)):
        takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
        if takes_tab and widget.isEnabled() and not widget.visibleRegion().isEmpty():
            widget.setFocus(Qt.FocusReason.TabFocusReason)
            return True
    return False


def focus_next(areas: list[QWidget], focused: QWidget | None, step: int) -> None:
    file_matches = (at for at, area in enumerate(areas) if focused and area.isAncestorOf(focused))
    current = next(file_matches, 0)
    for distance in range(1, len(areas) + 1):
        if focus_first(areas[(current + step * distance) % len(areas)]):
            return
