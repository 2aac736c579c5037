"""Small parts that every panel uses: controls, layouts, wording, and the keyboard's focus.

Users' own words are always shown as plain text, never read as markup.
"""

import html
from collections.abc import Callable, Container

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QVBoxLayout,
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


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Return a plain-text label. Roles: title, heading, section, muted, good, warning."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def sentence(role: str = "") -> QLabel:
    """Return a right-aligned label that never widens the window."""
    made = ElidedLabel(role)
    made.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHorizontalStretch(1)
    made.setSizePolicy(policy)
    return made


class ElidedLabel(QLabel):
    """One line of plain text that never widens its layout, and ends in "…" where it is cut."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        line = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), line)


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    """Return a button that a click does not focus. Roles: primary, link, entry, step."""
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: clicked())
    return made


def ok_and_cancel(dialog: QDialog) -> QDialogButtonBox:
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def row(*items: QWidget | QBoxLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """Return a layout with the items side by side. None is a gap that stretches."""
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QBoxLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def holding(layout: QBoxLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def advanced(content: QWidget) -> QWidget:
    """Return the content folded away under a link, for settings that few people need."""

    def toggle() -> None:
        content.setVisible(content.isHidden())
        link.setText(f"{'▸' if content.isHidden() else '▾'}  Advanced settings")

    link = button("▸  Advanced settings", toggle, "link")
    made = holding(column(row(link, None), content, spacing=4))
    content.hide()
    return made


def _filled(
    layout: QBoxLayout, items: tuple[QWidget | QBoxLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


class ProgressBar(QProgressBar):
    def __init__(self, width: int) -> None:
        super().__init__(maximum=1000, textVisible=False)
        self.setMaximumWidth(width)
        self.setMinimumWidth(width // 2)

    def show_fraction(self, fraction: float) -> None:
        self.setValue(round(fraction * self.maximum()))


class ScrollingForm(QScrollArea):
    """A column of things that scrolls when it is too long."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def fill(self, *items: QWidget | QBoxLayout) -> None:
        if old := self.takeWidget():
            old.setParent(self)  # one of its buttons may be what asked for this
            old.deleteLater()
        self.setWidget(holding(column(*items, None, margin=14, spacing=6)))


def clear(layout: QBoxLayout) -> None:
    """Delete the widgets of a layout that holds only widgets and gaps."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    """Return the text on one line, cut to at most this many characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def isolated(name: str) -> str:
    """Wrap a name so that a right-to-left script does not reorder the sentence around it."""
    return name if name.isascii() else f"\u2068{name}\u2069"


def tooltip(text: str) -> str:
    """Return the text as escaped markup, since Qt takes a tooltip for markup if it looks so."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def belongs_to_control(event: QKeyEvent, focused: QWidget | None) -> bool:
    """Return whether a key is for the focused control, and not for the window's shortcuts.

    Tab plays and Enter edits, except in a form. A list keeps the keys that move in it.
    """
    if event.modifiers() & Qt.KeyboardModifier.AltModifier:
        return False
    if isinstance(focused, CONTROLS):
        if focused.property(TAB_PLAYS) and event.key() in (Key.Key_Tab, Key.Key_Backtab):
            return False
        return event.key() in MOVING or event.key() in FILLING_IN
    return isinstance(focused, QAbstractItemView) and event.key() in MOVING


def claim(event: QEvent, keys: Container[int]) -> bool:
    """Keep these keys from the window's shortcuts. Return whether the event was claimed."""
    asked = event.type() == QEvent.Type.ShortcutOverride
    if asked and isinstance(event, QKeyEvent) and event.key() in keys:
        event.accept()
        return True
    return False


def focus_first(area: QWidget) -> bool:
    """Focus the area's first visible control, and return whether it has one."""
    for widget in (area, *area.findChildren(QWidget)):
        takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
        if takes_tab and widget.isEnabled() and not widget.visibleRegion().isEmpty():
            widget.setFocus(Qt.FocusReason.TabFocusReason)
            return True
    return False


def focus_next(areas: list[QWidget], focused: QWidget | None, step: int) -> None:
    """Move the focus to the next area that has a visible control, or with -1 to the previous."""
    holding_focus = (at for at, area in enumerate(areas) if focused and area.isAncestorOf(focused))
    current = next(holding_focus, 0)
    for distance in range(1, len(areas) + 1):
        if focus_first(areas[(current + step * distance) % len(areas)]):
            return
