"""The View menu: zooming, optional rows, the look, and moving the keyboard between areas."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QToolBar, QWidget

from annotator.model.spans import Span
from annotator.ui import look
from annotator.ui.actions import Action
from annotator.ui.diarizing import Diarizer
from annotator.ui.focus import focus_next
from annotator.ui.timeline.contents import ACTIVITY, EVERY_CHANNEL, SPECTROGRAM
from annotator.ui.timeline.waves import MOST_UNFOLDED
from annotator.ui.window import Window

PAGE_VIEWS = 0.8


def install(window: Window, diarizer: Diarizer) -> None:
    _install_zooming(window)
    _install_rows(window, diarizer)
    look.install(window)
    for text, step, key in (("Next", 1, "F6"), ("Previous", -1, "Shift+F6")):
        move = partial(_move_keyboard, window, step)
        window.add_action(
            Action(
                "View",
                f"Keyboard to the {text} Area",
                move,
                (key,),
                needs_recording=False,
                section=60,
            )
        )


def _install_zooming(window: Window) -> None:
    workspace = window.workspace
    earlier: list[Span] = []

    def zoom(factor: float) -> None:
        """About the selection if it is in view."""
        (start_s, end_s), middle_s = workspace.view, sum(workspace.selection.span) / 2
        workspace.zoom(factor, middle_s if start_s <= middle_s <= end_s else (start_s + end_s) / 2)

    def show(span: Span) -> None:
        earlier[:] = [workspace.view]
        workspace.set_view(*span)

    def entry(section: int, text: str, run: Callable[[], object], *keys: str) -> Action:
        return Action("View", text, run, keys, section=section)

    workspace.closing.connect(earlier.clear)
    window.commands.add_all(
        entry(10, "Zoom In", partial(zoom, 0.5), "Ctrl+I", "Ctrl++", "Ctrl+="),
        entry(10, "Zoom Out", partial(zoom, 2), "Ctrl+-"),
        Action(
            "View",
            "Zoom to the Selection",
            lambda: show(workspace.selection.span),
            ("Ctrl+N",),
            lambda: not workspace.selection.is_cursor,
            section=10,
        ),
        entry(10, "Show All", lambda: show((0, workspace.recording.duration_s)), "Ctrl+A"),
        entry(10, "Zoom Back", lambda: show(earlier[0] if earlier else workspace.view), "Ctrl+B"),
        entry(20, "Page Back", partial(workspace.scroll, -PAGE_VIEWS), "PgUp"),
        entry(20, "Page Forward", partial(workspace.scroll, PAGE_VIEWS), "PgDown"),
        entry(20, "To the Start", partial(workspace.scroll, -float("inf")), "Home"),
        entry(20, "To the End", partial(workspace.scroll, float("inf")), "End"),
    )


def _install_rows(window: Window, diarizer: Diarizer) -> None:
    workspace, contents = window.workspace, window.page.contents

    def toggle(extra: str) -> None:
        contents.toggle(extra)
        if extra == ACTIVITY and extra in contents.extras:
            diarizer.show_activity()

    def switch(text: str, extra: str, keys: tuple[str, ...], enabled: Callable[[], bool]) -> Action:
        run = partial(toggle, extra)
        return Action(
            "View", text, run, keys, enabled, lambda: extra in contents.extras, section=30
        )

    def diarized() -> bool:
        return workspace.session.diarization is not None

    def folded() -> bool:
        return len(workspace.recording.channels) > MOST_UNFOLDED

    window.commands.add_all(
        switch("Spectrogram and Pitch", SPECTROGRAM, ("Ctrl+Shift+G",), lambda: True),
        switch("Speech Probabilities", ACTIVITY, (), diarized),
        switch("Every Channel", EVERY_CHANNEL, (), folded),
    )
    workspace.closing.connect(lambda: contents.extras.discard(ACTIVITY))


def _move_keyboard(window: Window, step: int) -> None:
    bars = window.findChildren(QToolBar)
    page, welcome = window.page, window.pages.widget(1)
    areas = [page.scroller, page.inspector, *window.docks.all, *bars, window.notices, welcome]
    focus_next([area for area in areas if isinstance(area, QWidget)], window.focusWidget(), step)
