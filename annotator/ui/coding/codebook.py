"""Keeping the open session's codebook and the study's file the same."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.bundled import resource
from annotator.errors import AnnotatorError
from annotator.model.codebook import Codebook
from annotator.model.edits.codes import renamed
from annotator.safe_write import write_bytes
from annotator.storage.codebooks import CODEBOOK, find_codebook, study_folder
from annotator.storage.paths import unused_name
from annotator.ui import preferences
from annotator.ui.coding.marking import FAMILY
from annotator.ui.shell.window import Window

TOPIC = "codebook"


class CodebookKeeper(QObject):
    """Writes the study's codebook whenever the session's changes, which undo can do too."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._saved = Codebook()
        """The codebook as this window last read or wrote it."""
        self._workspace.opened.connect(self._note)
        self._workspace.changed.connect(
            lambda: window.commands.attempt(self._follow) if self._book != self._saved else None
        )

    @property
    def _book(self) -> Codebook:
        return Codebook(self._workspace.session.codebook, self._workspace.session.scales)

    def is_empty(self) -> bool:
        return not self._book

    def edit(self, folder: Path | None = None) -> None:
        """Open the editor on the codebook of a study's folder, or else of the open recording."""
        from annotator.ui.coding.codebook_dialog import CodebookDialog

        path = _path_in(folder) if folder else _path_in(study_of(self._window))
        before = _read(path) if path.exists() else Codebook()
        book = before or (Codebook() if folder else self._book)
        dialog = CodebookDialog(self._window, book, path.parent, self._is_taken)

        def use() -> None:
            self._store(dialog.book, dialog.folder / CODEBOOK, before)
            if dialog.folder != path.parent and path.exists():
                path.rename(unused_name(path, "earlier"))  # or it would hide the one further up
            if self._workspace.is_open and self._path == dialog.folder / CODEBOOK:
                self._saved = dialog.book
                self._show(dialog.book, "Edit the Codebook")

        dialog.save = use
        dialog.open()

    def load(self, path: Path | None = None) -> None:
        """Make a copy of a codebook the study's. The one that it replaces is kept."""
        if path := path or ask_for_codebook(self._window, study_of(self._window)):
            book = _read(path)
            self._store(book, self._path, Codebook())
            self._saved = book
            self._show(book, "Load a Codebook")
            if taken := [code.key for code in book.codes if self._is_taken(code.key)]:
                self._window.report(
                    f"The window already uses {', '.join(taken)}, so give the code another key "
                    "under Codes > Edit the Codebook."
                )

    def use_example(self) -> None:
        self.load(resource("example-codebook.csv"))

    @property
    def _path(self) -> Path:
        return _path_in(study_of(self._window))

    def _is_taken(self, key: str) -> bool:
        return bool(key) and self._window.commands.has_key(key, FAMILY)

    def _show(self, book: Codebook, step: str) -> None:
        session = self._workspace.session
        annotation = renamed(session.annotation, book)
        session = replace(session, annotation=annotation, codebook=book.codes, scales=book.scales)
        self._workspace.edit(step, session)

    def _note(self) -> None:
        self._saved = self._book

    def _follow(self) -> None:
        before, self._saved = self._saved, self._book
        if self._saved and self._workspace.history.past + self._workspace.history.future:
            self._store(self._saved, self._path, before)

    def _store(self, book: Codebook, path: Path, expected: Codebook) -> None:
        """Write the file, and keep anything unexpected in it, such as a colleague's change."""
        from annotator.formats.codebook import write_codebook

        try:
            present = _read(path) if path.exists() else expected
        except AnnotatorError:
            present = None
        if present not in (book, expected):
            aside = unused_name(path, "earlier")
            write_bytes(aside, path.read_bytes())
            self._window.notices.post(TOPIC, f"The codebook that was there is kept as {aside}.")
        if present != book or not path.exists():
            write_codebook(book, path)
        preferences.store().setValue("codebook", str(path))


def study_of(window: Window) -> Path:
    """Return the folder of the study that the open recording belongs to."""
    folder, study = window.workspace.session.files[0].path.parent, window.saver.study
    in_study = study and folder.is_relative_to(study) and not find_codebook(folder)
    return study if study and in_study else study_folder(folder)


def last_codebook() -> Path | None:
    """Return the codebook that was last saved on this computer, if it is still there."""
    path = Path(str(preferences.store().value("codebook", "")))
    return path if path.is_file() else None


def ask_for_codebook(parent: QWidget, folder: Path) -> Path | None:
    kinds = "Codebooks (*.csv *.xlsx *.tsv *.txt);;All files (*)"
    name, _ = QFileDialog.getOpenFileName(parent, "Load a codebook", str(folder), kinds)
    return Path(name) if name else None


def _path_in(folder: Path) -> Path:
    return find_codebook(folder) or folder / CODEBOOK


def _read(path: Path) -> Codebook:
    from annotator.formats.codebook import read_codebook

    return read_codebook(path)
