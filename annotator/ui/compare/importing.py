"""Choosing annotation files, reading them, and asking what their tiers are."""

import html
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog

from annotator.errors import AnnotatorError
from annotator.formats.annotations import FORMATS, Tiers, read_tiers
from annotator.formats.raw_annotation import OpenQuestion
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.tier_mapping.layout_file import remember
from annotator.formats.tier_mapping.mapping import apply_mapping
from annotator.model.annotation import Annotation
from annotator.progress import Progress
from annotator.ui import questions
from annotator.ui.compare.mapping_dialog import MappingDialog
from annotator.ui.window import Window
from annotator.ui.wording import counted
from annotator.workflow.importing import import_into, require_fit

MOST_BUTTONS = 2
Opened = Callable[[Annotation, bool], None]
"""Takes the annotation, and whether the user said that it is a person's work."""


def ask_for_files(window: Window, title: str) -> list[Path]:
    folder = window.workspace.session.files[0].path.parent
    names, _ = QFileDialog.getOpenFileNames(
        window,
        f"{title} (one file, or a file per speaker)",
        str(folder),
        questions.file_filter("Annotations", dict.fromkeys(s for f in FORMATS for s in f.suffixes)),
    )
    return list(map(Path, names))


def import_files(window: Window, paths: list[Path]) -> None:
    """Bring the files' tiers into the session, as one undo step."""

    def opened(annotation: Annotation, checked: bool) -> None:
        session = import_into(window.workspace.session, annotation, checked=checked)
        if annotation.speakers:
            window.keeping.set_aside(window.workspace.session)
        window.workspace.edit("Import an annotation", session)
        window.say(f"Imported {counted(len(annotation.tiers), 'tier')}.")

    read_files(window, paths, opened, importing=True)


def read_files(
    window: Window,
    paths: list[Path],
    opened: Opened,
    *,
    importing: bool,
    layout: Layout | None = None,
) -> None:
    """Read in the background, then show the proposed mapping."""
    if not paths:
        return
    recording = window.workspace.recording
    given = (layout or Layout()).for_recording(recording.paths[0].name)

    def read(progress: Progress) -> Tiers:
        tiers = read_tiers(paths, given)
        require_fit(tiers.source, recording.duration_s)
        if not tiers.source.tiers:
            raise AnnotatorError(f"{paths[0].name} holds no annotation.")
        return tiers

    def ask(tiers: Tiers) -> None:
        dialog = MappingDialog(window, tiers, importing=importing)

        def accept() -> None:
            opened(apply_mapping(tiers.source, dialog.uses()), dialog.checked.isChecked())
            if dialog.for_folder.isChecked():
                remember(paths[0].parent, dialog.answers())

        dialog.accepted.connect(lambda: window.commands.attempt(accept))
        window.workspace.closing.connect(dialog.reject)
        dialog.open()

    def failed(error: AnnotatorError) -> None:
        if not isinstance(error, OpenQuestion):
            window.report(str(error))
        elif answered := ask_open_question(window, error, given):
            read_files(window, paths, opened, importing=importing, layout=answered)

    window.jobs.start("Reading the annotation", read, ask, failed=failed)


def ask_open_question(window: Window, question: OpenQuestion, layout: Layout) -> Layout | None:
    """The layout with the user's answer, or None if they cancel."""
    title, choices = "Say how to read this file", list(question.answers)
    if len(choices) <= MOST_BUTTONS:
        answer = questions.ask(window, title, question.cause, choices, default=False)
    else:
        text = f"{html.escape(question.cause)}<br>Which is this one?"
        answer, chosen = QInputDialog.getItem(window, title, text, choices, editable=False)
        answer = answer if chosen else None
    return replace(layout, **question.answers[answer]) if answer else None
