"""Choosing annotation files, reading them, and asking what their tiers are."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog

from annotator.errors import AnnotatorError
from annotator.formats.annotations import FORMATS, read_source
from annotator.formats.layout.mapping import Use, apply_mapping
from annotator.formats.layout.proposal import propose
from annotator.formats.source import SeveralRecordings, Source
from annotator.model.annotation import Annotation
from annotator.progress import Progress
from annotator.ui.compare.mapping_dialog import MappingDialog
from annotator.ui.questions import file_filter
from annotator.ui.window import Window
from annotator.ui.wording import counted
from annotator.workflow.importing import import_into, require_fit

Opened = Callable[[Annotation, bool], None]
"""Takes the annotation, and whether the user said that it is a person's work."""


def ask_for_files(window: Window, title: str) -> list[Path]:
    folder = window.workspace.session.files[0].path.parent
    names, _ = QFileDialog.getOpenFileNames(
        window,
        f"{title} (one file, or a file per speaker)",
        str(folder),
        file_filter("Annotations", (suffix for each in FORMATS for suffix in each.suffixes)),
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
    window: Window, paths: list[Path], opened: Opened, *, importing: bool, recording_id: str = ""
) -> None:
    """Read in the background, then show the proposed mapping."""
    if not paths:
        return
    recording = window.workspace.recording

    def read(progress: Progress) -> tuple[Source, list[Use]]:
        source = read_source(paths, recording_id or recording.stem)
        require_fit(source, recording.duration_s)
        if not source.tiers:
            raise AnnotatorError(f"{paths[0].name} holds no annotation.")
        return source, propose(source)

    def ask(result: tuple[Source, list[Use]]) -> None:
        source, uses = result
        dialog = MappingDialog(window, paths, source, uses, importing=importing)
        dialog.accepted.connect(
            lambda: window.commands.attempt(
                lambda: opened(apply_mapping(source, dialog.uses()), dialog.checked.isChecked())
            )
        )
        window.workspace.closing.connect(dialog.reject)
        dialog.open()

    def failed(error: AnnotatorError) -> None:
        if not isinstance(error, SeveralRecordings):
            window.report(str(error))
            return
        question = "The file holds several recordings. Which is this one?"
        name, chosen = QInputDialog.getItem(
            window, "Recording", question, error.names, editable=False
        )
        if chosen:
            read_files(window, paths, opened, importing=importing, recording_id=name)

    window.jobs.start("Reading the annotation", read, ask, failed=failed)
