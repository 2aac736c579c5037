"""Exporting the annotation, in each format that can be written."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from annotator.formats.annotations import FORMATS, TEXTGRID, Format, write_annotation
from annotator.model.annotation import Annotation
from annotator.model.exclusion import redact
from annotator.ui.actions import Action
from annotator.ui.questions import ask_save_path
from annotator.ui.window import Window


class Exporter(QObject):
    exported = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._written: Annotation | None = None
        window.commands.menu("File/Export", section=30)
        for each in FORMATS:
            if each.text:
                keys = ("Ctrl+E",) if each is TEXTGRID else ()
                run = partial(self._export, each)
                window.add_action(Action("File/Export", f"{each.name}…", run, keys, section=10))

    @property
    def up_to_date(self) -> bool:
        return self._written is self._workspace.annotation

    def _export(self, form: Format) -> None:
        session, proposed = self._workspace.session, self._window.export_path(form.suffixes[0])
        if path := ask_save_path(self._window, "Export", proposed, form.name, form.suffixes):
            annotation = self._workspace.annotation
            self._window.jobs.start(
                f"Writing {path.name}",
                lambda _: write_annotation(redact(annotation), path, recording=session.stem),
                lambda _: self._confirm(annotation, path),
                outlives_recording=True,
            )

    def _confirm(self, annotation: Annotation, path: Path) -> None:
        self._written = annotation
        self._window.notices.dismiss("review")
        self._window.notices.post_written("export", path)
        self.exported.emit()
