"""The View menu: zooming, optional rows, the look, and moving the keyboard between areas."""

import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QToolBar, QWidget

from annotator.model.spans import Span
from annotator.ui import preferences, theme
from annotator.ui.controls import focus_next
from annotator.ui.shell.actions import Action
from annotator.ui.shell.diarizing import DiarizationRunner
from annotator.ui.shell.panels import Place
from annotator.ui.shell.window import Window
from annotator.ui.timeline.canvas import ACTIVITY, EVERY_CHANNEL, SPECTROGRAM

PAGE_VIEWS = 0.8
SYSTEM, LIGHT, DARK = "Like the System", "Light", "Dark"


def install(window: Window, diarizer: DiarizationRunner) -> None:
    _install_zooming(window)
    _install_rows(window, diarizer)
    _install_looks(window)
    always, move = partial(Action, needs_recording=False), partial(_move_keyboard, window)
    window.commands.add(
        Action(
            "view.enlarge",
            "Enlarge the Transcript or Plots",
            window.panels.toggle_main,
            ("Ctrl+Shift+F",),
            checked=lambda: window.panels.enlarged is Place.MAIN,
        ),
        always("view.next_area", "Keyboard to the Next Area", partial(move, 1), ("F6",)),
        always(
            "view.previous_area", "Keyboard to the Previous Area", partial(move, -1), ("Shift+F6",)
        ),
    )


def _install_zooming(window: Window) -> None:
    workspace = window.workspace
    earlier: list[Span] = []

    def zoom(factor: float) -> None:
        """Zoom about the selection if it is in view, and otherwise about the view's middle."""
        (start_s, end_s), middle_s = workspace.view, sum(workspace.selection.span) / 2
        workspace.zoom(factor, middle_s if start_s <= middle_s <= end_s else (start_s + end_s) / 2)

    def show(span: Span) -> None:
        earlier[:] = [workspace.view]
        workspace.set_view(*span)

    workspace.closing.connect(earlier.clear)
    window.commands.add(
        Action("view.zoom_in", "Zoom In", partial(zoom, 0.5), ("Ctrl+I", "Ctrl++", "Ctrl+=")),
        Action("view.zoom_out", "Zoom Out", partial(zoom, 2), ("Ctrl+-",)),
        Action(
            "view.zoom_selection",
            "Zoom to the Selection",
            lambda: show(workspace.selection.span),
            ("Ctrl+N",),
            lambda: not workspace.selection.is_cursor,
        ),
        Action(
            "view.all", "Show All", lambda: show((0, workspace.recording.duration_s)), ("Ctrl+A",)
        ),
        Action(
            "view.back",
            "Zoom Back",
            lambda: show(earlier[0] if earlier else workspace.view),
            ("Ctrl+B",),
        ),
        Action("view.page_back", "Page Back", partial(workspace.scroll, -PAGE_VIEWS), ("PgUp",)),
        Action(
            "view.page_forward", "Page Forward", partial(workspace.scroll, PAGE_VIEWS), ("PgDown",)
        ),
        Action("view.start", "To the Start", partial(workspace.scroll, -math.inf), ("Home",)),
        Action("view.end", "To the End", partial(workspace.scroll, math.inf), ("End",)),
    )


def _install_rows(window: Window, diarizer: DiarizationRunner) -> None:
    workspace, contents = window.workspace, window.page.contents

    def toggle(extra: str) -> None:
        contents.toggle(extra)
        if extra == ACTIVITY and extra in contents.extras:
            diarizer.show_activity()

    def diarized() -> bool:
        return workspace.session.diarization is not None

    def folded() -> bool:
        return len(workspace.recording.channels) > 1

    for action_id, text, extra, keys, enabled in (
        ("view.spectrogram", "Spectrogram and Pitch", SPECTROGRAM, ("Ctrl+Shift+G",), lambda: True),
        ("view.probabilities", "Speech Probabilities", ACTIVITY, (), diarized),
        ("view.every_channel", "Every Channel", EVERY_CHANNEL, (), folded),
    ):
        shown = partial(contents.extras.__contains__, extra)
        window.commands.add(Action(action_id, text, partial(toggle, extra), keys, enabled, shown))
    workspace.closing.connect(lambda: contents.extras.discard(ACTIVITY))


def _move_keyboard(window: Window, step: int) -> None:
    bars = window.findChildren(QToolBar)
    page, screen = window.page, window.screens.currentWidget()
    editor = [page.scroller, page.inspector, *window.panels.places.values()]
    areas = [*(editor if screen is window.panels else [screen]), *bars, window.notices]
    focus_next([area for area in areas if isinstance(area, QWidget)], window.focusWidget(), step)


def apply_look() -> None:
    """Style the application as the user chose, or else as their system is."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = _look() == DARK or (_look() == SYSTEM and system_is_dark)
    theme.apply(app, theme.DARK if dark else theme.LIGHT)


def _install_looks(window: Window) -> None:
    chosen = [_look()]

    def choose(look: str) -> None:
        chosen[0] = look
        preferences.store().setValue("look", look)
        apply_look()
        window.theme_changed.emit()

    def switch(action_id: str, look: str) -> Action:
        run, is_chosen = partial(choose, look), partial(chosen.__contains__, look)
        return Action(action_id, look, run, checked=is_chosen, needs_recording=False)

    window.commands.set_family(
        "view.look.*",
        [
            switch("view.look.system", SYSTEM),
            switch("view.look.light", LIGHT),
            switch("view.look.dark", DARK),
        ],
    )
    system_changed = QAction(window)  # a receiver that is deleted with the window
    system_changed.triggered.connect(lambda: choose(chosen[0]))
    QApplication.styleHints().colorSchemeChanged.connect(system_changed.trigger)


def _look() -> str:
    return str(preferences.store().value("look", SYSTEM))
