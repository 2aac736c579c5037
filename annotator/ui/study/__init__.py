"""The study's screen: clients and their sessions, what is left to do, and the results."""

from functools import cache, partial
from typing import TYPE_CHECKING

from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window

if TYPE_CHECKING:
    from annotator.ui.study.screen import StudyScreen


def install(window: Window) -> None:
    @cache
    def screen() -> StudyScreen:
        from annotator.ui.study.screen import StudyScreen

        return StudyScreen(window)

    window.importers[""] = lambda folders: screen().open(folders[0])
    always = partial(Action, needs_recording=False)
    window.commands.add(
        always(
            "file.open_study",
            "Open a Study Folder…",
            lambda: screen().choose_folder(),
            ("Ctrl+Shift+O",),
        ),
        always(
            "view.study",
            "Back to the Study",
            lambda: window.go_home(screen()),
            ("Ctrl+Home",),
            lambda: window.home is not None,
        ),
    )
