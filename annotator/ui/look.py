"""Light or dark: the user's choice, or else their system's."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from annotator.ui import preferences, theme
from annotator.ui.actions import Action
from annotator.ui.window import Window

SYSTEM, LIGHT, DARK = LOOKS = ("Like the System", "Light", "Dark")


def apply_look() -> None:
    """Style the application as the user chose, or else as their system is."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = _look() == DARK or (_look() == SYSTEM and system_is_dark)
    theme.apply(app, theme.DARK if dark else theme.LIGHT)


def install(window: Window) -> None:
    chosen = [_look()]

    def choose(look: str) -> None:
        chosen[0] = look
        preferences.store().setValue("look", look)
        apply_look()
        window.theme_changed.emit()

    for look in LOOKS:
        is_chosen = partial(chosen.__contains__, look)
        window.add_action(
            Action(
                "View/Look", look, partial(choose, look), checked=is_chosen, needs_recording=False
            )
        )
    system_changed = QAction(window)  # a receiver that goes when the window does
    system_changed.triggered.connect(lambda: choose(chosen[0]))
    QApplication.styleHints().colorSchemeChanged.connect(system_changed.trigger)


def _look() -> str:
    return str(preferences.store().value("look", SYSTEM))
