"""The view of a study's recordings. It opens one, and follows the work done on it."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeView

from annotator.file_names import place_of
from annotator.storage.paths import is_side_file
from annotator.study.scan import Surveyed, files_to_open
from annotator.study.status import standing_of
from annotator.ui.focus import ENTER_KEYS, claim
from annotator.ui.study.table import COLUMNS, DOUBT, StudyTable
from annotator.ui.window import Window

FOLLOWING_MS = 400


class Recordings(QTreeView):
    def __init__(self, window: Window) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, allColumnsShowFocus=True)
        self._window = window
        self.table = StudyTable(self)
        self.setModel(self.table)
        self.setAccessibleName("Recordings of the study")
        self.sortByColumn(DOUBT, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        for index, column in enumerate(COLUMNS):
            self.setColumnWidth(index, column.width)
        self.doubleClicked.connect(self._open)
        self._follower = QTimer(self, singleShot=True, interval=FOLLOWING_MS)
        self._follower.timeout.connect(self._follow)
        window.workspace.changed.connect(self._follower.start)
        window.workspace.closing.connect(self._follow)
        window.workspace.changed.connect(self._note_place)
        self._note_place()

    def show_rows(self, rows: list[Surveyed]) -> None:
        self.table.show(rows)
        for index, column in enumerate(COLUMNS[1:3], 1):
            self.setColumnHidden(index, not any(map(column.text, rows)))

    def event(self, event: QEvent) -> bool:
        return claim(event, ENTER_KEYS) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentIndex().isValid():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _open(self, index: QModelIndex) -> None:
        entry = self.table.rows[index.row()].entry
        self._window.jobs.start(
            "Finding the session",
            lambda progress: files_to_open(entry),
            self._window.open,
            quiet=True,
        )

    def _note_place(self) -> None:
        """Whether the open work feeds no table. On closing, its file is let go before it is."""
        path = self._window.keeping.path
        self._aside = path is not None and is_side_file(path)

    def _follow(self) -> None:
        workspace = self._window.workspace
        if not workspace.is_open or self._aside:
            return
        first = workspace.recording.paths[0]
        for row in self.table.rows:
            if row.entry.paths[0].name == first.name and place_of(row.entry.paths[0]) == first:
                edited = workspace.history.past and workspace.session.corrected
                if edited or not row.finished:
                    standing = standing_of(workspace.session)
                    self.table.update(replace(row, standing=standing, finished=False))
