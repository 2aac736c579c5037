"""Opening a study's sessions in the editor, and keeping their rows true to the work done there."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer

from annotator.errors import AnnotatorError
from annotator.file_names import name_key, place_of
from annotator.progress import Progress
from annotator.storage.codings import read_codings
from annotator.storage.identity import same_place
from annotator.storage.locate import locate
from annotator.storage.paths import is_coding, is_side_file
from annotator.study.entries import Entry
from annotator.study.scan import ScannedEntry, files_to_open
from annotator.study.status import review_summary
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.window import Window
from annotator.ui.study.sessions import SessionTree

SAVED_AFTER_MS = 600


def _coders(entries: Sequence[Entry], progress: Progress) -> dict[str, str]:
    """Return who has coded each session, with a tick for those who have finished."""

    @cache
    def has_codings(folder: Path) -> bool:
        return any(map(is_coding, folder.glob("*.json")))

    found = dict.fromkeys((entry.name for entry in entries), "")
    for entry in entries:
        progress(0, "")
        if not entry.problem and any(map(has_codings, (entry.paths[0].parent, entry.out))):
            with suppress(AnnotatorError):  # opening the session says what is wrong
                codings = read_codings(locate(entry.paths, entry.out, nearby=entry.sessions))
                names = (name + " ✓" * bool(each.finished) for name, each in codings.items())
                found[entry.name] = ", ".join(names)
    return found


class Visitor(QObject):
    def __init__(self, window: Window, tree: SessionTree) -> None:
        super().__init__(tree)
        self._window, self._workspace, self._tree = window, window.workspace, tree
        self._awaited: tuple[Entry, Callable[[], object]] | None = None
        self._noted: object = None
        self._note_place()
        tree.opening.connect(self.open)
        window.workspace.changed.connect(self._note_place)
        window.workspace.closing.connect(self.follow)
        window.screen_changed.connect(self.follow)
        self._visited: list[Entry] = []
        self._saved = QTimer(self, singleShot=True, interval=SAVED_AFTER_MS)
        self._saved.timeout.connect(lambda: self.list_coders(self._visited))
        window.workspace.opened.connect(self._arrive, Qt.ConnectionType.QueuedConnection)

    def open(self, entry: Entry, then: Callable[[], object] = lambda: None) -> None:
        """Show a session in the editor, and once it is there call `then`."""
        self._awaited = entry, then
        self._tree.choose(entry.name)
        if self._is_open(entry):
            self._window.show_screen(self._window.panels)
            self._window.page.timeline.setFocus()
            self._arrive()
        else:
            self._window.tasks.start(
                "Finding the session", lambda _: files_to_open(entry), self._window.open, quiet=True
            )

    def review(self, entry: Entry) -> None:
        self.open(entry, lambda: self._window.commands.trigger("review.start"))

    def name_speakers(self, entries: list[Entry]) -> None:
        """Ask who is who in each session, until the user cancels. Then return to the study."""

        def ask() -> None:
            if self._workspace.annotation.speakers:
                dialog = NamingDialog(self._window)
                rest = entries[1:]
                dialog.accepted.connect(
                    lambda: QTimer.singleShot(0, self, lambda: self.name_speakers(rest))
                )
                dialog.open()

        if entries:
            self.open(entries[0], ask)
        else:
            self._window.commands.trigger("view.study")

    def open_row(self) -> ScannedEntry | None:
        return next((row for row in self._tree.rows.values() if self._is_open(row.entry)), None)

    def follow(self) -> None:
        if self._workspace.is_open and self._noted is not self._workspace.session:
            self._noted = session = self._workspace.session
            edited = self._workspace.history.past and session.corrected
            if (row := self.open_row()) and (edited or not row.finished):
                self._visited = [*self._visited[-3:], row.entry]
                self._saved.start()
                self._tree.update_row(replace(row, review=review_summary(session), finished=False))

    def list_coders(self, entries: Sequence[Entry]) -> None:
        def show(coders: dict[str, str]) -> None:
            self._tree.coders |= coders
            self._tree.write_all()

        self._window.tasks.start(
            "Looking for codes",
            partial(_coders, entries),
            show,
            quiet=True,
            outlives_recording=True,
        )

    def _arrive(self) -> None:
        awaited, self._awaited = self._awaited, None
        if awaited and self._is_open(awaited[0]):
            awaited[1]()

    def _is_open(self, entry: Entry) -> bool:
        if not self._workspace.is_open or self._aside:
            return False
        paths = self._workspace.recording.paths
        # Resolving every row's folder would be slow in a large study.
        alike = len(paths) == len(entry.paths) and name_key(entry.paths[0].name) == name_key(
            paths[0].name
        )
        return alike and same_place(place_of(entry.paths[0]), paths[0])

    def _note_place(self) -> None:
        """Note whether the open work feeds no table, as its path is gone by the time it closes."""
        path = self._window.saver.path
        self._aside = path is not None and is_side_file(path)
