"""The list of a study's recordings, as a Qt table model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from annotator.file_names import natural_order
from annotator.model.spans import clock
from annotator.study.scan import Surveyed
from annotator.study.status import Status
from annotator.ui import theme
from annotator.ui.wording import tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    text: Callable[[Surveyed], str]
    order: Callable[[Surveyed], Any] | None = None
    """What it sorts by, where that is not its text."""


def _share(fraction: float | None, decimals: int) -> str:
    return "" if fraction is None else f"{fraction:.{decimals}%}"


def _remarks(row: Surveyed) -> list[str]:
    return [*row.standing.warnings, *map(str, row.issues)]


COLUMNS = (
    Column("Recording", 220, lambda row: row.entry.name),
    Column("Dyad", 70, lambda row: row.entry.listing.dyad),
    Column("Session", 75, lambda row: row.entry.listing.session),
    Column("Status", 115, lambda row: row.standing.status.value),
    Column("Doubt", 75, lambda row: _share(row.standing.doubt, 1), lambda row: row.urgency),
    Column("Checked", 80, lambda row: _share(row.standing.checked_fraction, 0)),
    Column(
        "Length",
        75,
        lambda row: clock(row.standing.duration_s) if row.standing.duration_s else "",
        lambda row: row.standing.duration_s or 0,
    ),
    Column("Speakers", 160, lambda row: ", ".join(row.standing.speakers)),
    Column("Remarks", 200, lambda row: " ".join(_remarks(row))),
)
STATUS, DOUBT = 3, 4


class StudyTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Surveyed] = []
        self._order = (DOUBT, Qt.SortOrder.DescendingOrder)

    def show(self, rows: list[Surveyed]) -> None:
        self.beginResetModel()
        column, order = COLUMNS[self._order[0]], self._order[1]
        self.rows = sorted(
            rows,
            key=column.order or (lambda row: natural_order(column.text(row))),
            reverse=order == Qt.SortOrder.DescendingOrder,
        )
        self.endResetModel()

    def update(self, row: Surveyed) -> None:
        """The row keeps its place, so that the list holds still while a person works down it."""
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
            return QColor(colours.get(row.standing.status, look.text))
        return None
