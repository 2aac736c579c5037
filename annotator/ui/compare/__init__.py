"""Importing an annotation, and comparing two side by side. Each part loads when first used."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.formats.annotations import FORMATS
from annotator.ui.shell.actions import Action
from annotator.ui.shell.panels import Place
from annotator.ui.shell.window import Window

if TYPE_CHECKING:
    from annotator.ui.compare.panel import ComparePanel


def install(window: Window) -> None:
    @cache
    def panel() -> ComparePanel:
        from annotator.ui.compare.panel import ComparePanel

        made = ComparePanel(window)
        made.comparer.started.connect(lambda: window.show_panel(tab))
        made.comparer.changed.connect(lambda: tab.set_offered(made.comparer.active))
        return made

    def import_annotation(paths: list[Path] | None = None) -> None:
        from annotator.ui.compare import importing

        importing.import_files(
            window, paths or importing.ask_for_files(window, "Import an annotation")
        )

    def offer(paths: list[Path]) -> None:
        if not window.workspace.is_open:
            raise AnnotatorError(f"Open the recording first, and then {paths[0].name}.")
        choices = {
            "Compare with this session": lambda: panel().compare_with_files(paths),
            "Import into this session": lambda: import_annotation(paths),
        }
        names = ", ".join(path.name for path in paths)
        window.notices.post("annotation", f"What should be done with {names}?", choices=choices)

    def compare_folders() -> None:
        from annotator.ui.compare import folders

        folders.ask_and_compare(window)

    def comparing() -> bool:
        return panel.cache_info().currsize > 0 and panel().comparer.active

    def selected() -> bool:
        return comparing() and not window.workspace.selection.is_cursor

    tab = window.add_panel("Compare", panel, Place.MAIN)
    suffixes = (suffix for each in FORMATS for suffix in each.suffixes)
    window.importers |= dict.fromkeys(map(str.lower, suffixes), offer)
    window.commands.add(
        Action("file.import", "Import an Annotation…", import_annotation, ("Ctrl+Shift+I",)),
        Action("compare.file", "Compare with an Annotation…", lambda: panel().compare_with_files()),
        Action(
            "compare.automatic",
            "Compare with the Automatic Result",
            lambda: panel().compare_with_automatic(),
            enabled=lambda: window.workspace.session.diarization,
        ),
        Action("compare.stop", "Stop Comparing", lambda: panel().comparer.stop(), (), comparing),
        Action("compare.folders", "Compare Two Folders…", compare_folders, needs_recording=False),
        Action(
            "compare.next",
            "Next Disagreement",
            lambda: panel().comparer.step(1),
            ("Ctrl+D",),
            comparing,
        ),
        Action(
            "compare.previous",
            "Previous Disagreement",
            lambda: panel().comparer.step(-1),
            ("Ctrl+Shift+D",),
            comparing,
        ),
        Action(
            "compare.adopt_reference",
            "Adopt the Reference",
            lambda: panel().comparer.adopt(0),
            ("Ctrl+[",),
            selected,
        ),
        Action(
            "compare.adopt_other",
            "Adopt the Other",
            lambda: panel().comparer.adopt(1),
            ("Ctrl+]",),
            selected,
        ),
    )
