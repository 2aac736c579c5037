"""The list of a study's recordings: its columns, its Qt model and its view."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    QTimer,
)
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QTreeView

from annotator.file_names import name_key, natural_order, place_of
from annotator.model.spans import clock
from annotator.storage.identity import same_place
from annotator.storage.paths import is_side_file
from annotator.study.entries import Entry
from annotator.study.scan import ScannedEntry, files_to_open
from annotator.study.status import Status, review_summary
from annotator.ui import theme
from annotator.ui.controls import ENTER_KEYS, claim, tooltip
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.window import Window

type Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
STATUS, DOUBT = 3, 4
FOLLOWING_MS = 400


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    text: Callable[[ScannedEntry], str]
    order: Callable[[ScannedEntry], Any] | None = None
    """What it sorts by, where that is not its text."""


def _share(fraction: float | None, decimals: int) -> str:
    return "" if fraction is None else f"{fraction:.{decimals}%}"


def _remarks(row: ScannedEntry) -> list[str]:
    return [*row.review.warnings, *map(str, row.issues)]


COLUMNS = (
    Column("Recording", 220, lambda row: row.entry.name),
    Column("Dyad", 70, lambda row: row.entry.listing.dyad),
    Column("Session", 75, lambda row: row.entry.listing.session),
    Column("Status", 115, lambda row: row.review.status.value),
    Column("Doubt", 75, lambda row: _share(row.review.doubt, 1), lambda row: row.urgency),
    Column("Checked", 80, lambda row: _share(row.review.checked_fraction, 0)),
    Column(
        "Length",
        75,
        lambda row: clock(row.review.duration_s) if row.review.duration_s else "",
        lambda row: row.review.duration_s or 0,
    ),
    Column("Speakers", 160, lambda row: ", ".join(row.review.speakers)),
    Column("Remarks", 200, lambda row: " ".join(_remarks(row))),
)


class StudyTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[ScannedEntry] = []
        self._order = (DOUBT, Qt.SortOrder.DescendingOrder)

    def show(self, rows: list[ScannedEntry]) -> None:
        self.beginResetModel()
        column, order = COLUMNS[self._order[0]], self._order[1]
        self.rows = sorted(
            rows,
            key=column.order or (lambda row: natural_order(column.text(row))),
            reverse=order == Qt.SortOrder.DescendingOrder,
        )
        self.endResetModel()

    def update(self, row: ScannedEntry) -> None:
        """Replace a row in place, so that the list holds still while a person works down it."""
        for at, old in enumerate(self.rows):
            if old.entry.name == row.entry.name:
                self.rows[at] = row
                self.dataChanged.emit(self.index(at, 0), self.index(at, len(COLUMNS) - 1))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.show(self.rows)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return COLUMNS[section].title if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return COLUMNS[index.column()].text(row)
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join([*map(str, row.entry.paths), *_remarks(row)]))
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == STATUS:
            look = theme.current()
            colours = {
                Status.NEW: look.muted,
                Status.PARTLY_CHECKED: look.accent,
                Status.CHECKED: look.good,
                Status.FAILED: look.danger,
            }
            return QColor(colours.get(row.review.status, look.text))
        return None


class RecordingList(QTreeView):
    """Opens a recording on Enter or a double click, and follows the work done on it."""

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
        self._to_name: list[Entry] = []
        """The recordings that wait for “Who is this?”. The first is being opened or named."""
        window.workspace.opened.connect(self._ask_who, Qt.ConnectionType.QueuedConnection)

    @property
    def unnamed(self) -> list[Entry]:
        return [row.entry for row in self.table.rows if row.review.needs_naming]

    def name_speakers(self) -> None:
        """Ask who is who in each recording that lacks a name, until the user cancels."""
        self._to_name = self.unnamed
        self._name_next()

    def show_rows(self, rows: list[ScannedEntry]) -> None:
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

    def _name_next(self) -> None:
        if self._to_name and self._is_open(self._to_name[0]):
            self._ask_who()
        elif self._to_name:
            self._open_entry(self._to_name[0])

    def _ask_who(self) -> None:
        waiting, self._to_name = self._to_name, []
        if waiting and self._is_open(waiting[0]) and self._window.workspace.annotation.speakers:

            def go_on() -> None:
                self._follow()
                self._to_name = waiting[1:]
                self._name_next()

            dialog = NamingDialog(self._window)
            dialog.accepted.connect(lambda: QTimer.singleShot(0, self, go_on))
            dialog.open()

    def _is_open(self, entry: Entry) -> bool:
        workspace = self._window.workspace
        if not workspace.is_open or self._aside:
            return False
        first = workspace.recording.paths[0]
        # Resolving every row's folder would be slow in a large study.
        same_name = name_key(entry.paths[0].name) == name_key(first.name)
        return same_name and same_place(place_of(entry.paths[0]), first)

    def _open(self, index: QModelIndex) -> None:
        self._open_entry(self.table.rows[index.row()].entry)

    def _open_entry(self, entry: Entry) -> None:
        self._window.tasks.start(
            "Finding the session",
            lambda progress: files_to_open(entry),
            self._window.open,
            quiet=True,
        )

    def _note_place(self) -> None:
        """Note whether the open work feeds no table, as its path is gone by the time it closes."""
        path = self._window.saver.path
        self._aside = path is not None and is_side_file(path)

    def _follow(self) -> None:
        workspace = self._window.workspace
        for row in self.table.rows:
            if self._is_open(row.entry):
                edited = workspace.history.past and workspace.session.corrected
                if edited or not row.finished:
                    review = review_summary(workspace.session)
                    self.table.update(replace(row, review=review, finished=False))
