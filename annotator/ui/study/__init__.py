"""The study view: a folder tree of recordings, how far each is, and running them all."""

from functools import cache, partial
from typing import TYPE_CHECKING

from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window

if TYPE_CHECKING:
    from annotator.ui.study.panel import StudyPanel


def install(window: Window) -> None:
    @cache
    def panel() -> StudyPanel:
        from annotator.ui.study.panel import StudyPanel

        return StudyPanel(window, lambda: window.show_screen(panel()))

    window.importers[""] = lambda folders: panel().open(folders[0])
    always = partial(Action, needs_recording=False)
    window.commands.add(
        always(
            "file.open_study",
            "Open a Study Folder…",
            lambda: panel().choose_folder(),
            ("Ctrl+Shift+O",),
        ),
        always("view.study", "Study", lambda: window.show_screen(panel())),
    )
