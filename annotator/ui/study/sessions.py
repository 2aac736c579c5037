"""A study's clients and their sessions, with what is left to do in each."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from annotator.file_names import natural_order
from annotator.model.spans import clock
from annotator.study.organising import Filing
from annotator.study.scan import ScannedEntry
from annotator.study.status import ReviewSummary, Status
from annotator.ui import theme
from annotator.ui.controls import ENTER_KEYS, claim, counted, tooltip

HEADINGS = ("Client and session", "Length", "Left to do", "Coded by", "Remarks")
WIDTHS = (220, 62, 200, 110)
LEFT_TO_DO, CODED_BY, REMARKS = 2, 3, 4
NAME = Qt.ItemDataRole.UserRole
NO_CLIENT = "No client yet"
MOST_UNFOLDED = 60


def is_reviewed(review: ReviewSummary) -> bool:
    return review.status is Status.CHECKED or (review.to_review == 0 and not review.needs_naming)


def left_to_do(review: ReviewSummary) -> str:
    if review.status is Status.FAILED:
        return "Could not be used"
    if review.status is Status.NEW:
        return "Find the speakers"
    places = counted(review.to_review, "place") if review.to_review else ""
    if review.needs_naming:
        return f"Name, and review {places}" if places else "Name the speakers"
    if review.status is Status.CHECKED:
        return "✓  Every segment checked"
    if review.status is Status.DIARIZED and is_reviewed(review):
        return "✓  Nothing doubtful" if review.speakers else "No speech was found"
    return "✓  Review finished" if is_reviewed(review) else f"Review {places}".strip()


def remarks_on(row: ScannedEntry) -> list[str]:
    return [*row.review.warnings, *map(str, row.issues)]


class SessionTree(QTreeWidget):
    """Enter or a double click asks for a session to be opened."""

    opening = Signal(object)
    updated = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setIndentation(16)
        self._clients: list[QTreeWidgetItem] = []
        self.rows: dict[str, ScannedEntry] = {}
        """By the entry's name, in the order shown."""
        self.coders: dict[str, str] = {}
        self._items: dict[str, QTreeWidgetItem] = {}
        self._numbers: dict[str, str] = {}
        self.setObjectName("sessions")
        self.setAccessibleName("Clients and their sessions")
        self.setHeaderLabels(HEADINGS)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for at, width in enumerate(WIDTHS):
            self.setColumnWidth(at, width)
        self.itemDoubleClicked.connect(self._open)

    def show_rows(self, rows: Sequence[ScannedEntry], filed: Mapping[str, list[Filing]]) -> None:
        def filing(row: ScannedEntry) -> Filing:
            return filed.get(row.entry.name, [Filing("")])[0]

        def order(row: ScannedEntry) -> list[str]:
            return [*map(natural_order, (filing(row).client, filing(row).session, row.entry.name))]

        current = _name(self.currentItem())
        self.rows = {row.entry.name: row for row in sorted(rows, key=order)}
        self._numbers = {row.entry.name: filing(row).session for row in rows}
        self._items.clear()
        self.clear()
        clients: dict[str, QTreeWidgetItem] = {}
        bold = self.font()
        bold.setWeight(QFont.Weight.DemiBold)
        for name, row in self.rows.items():
            client = filing(row).client
            if client.casefold() not in clients:
                clients[client.casefold()] = QTreeWidgetItem([client or NO_CLIENT])
                clients[client.casefold()].setFont(0, bold)
            self._items[name] = QTreeWidgetItem(clients[client.casefold()])
            self._items[name].setData(0, NAME, name)
        self._clients = list(clients.values())
        self.addTopLevelItems(self._clients)
        self.write_all()
        if len(rows) <= MOST_UNFOLDED:
            self.expandAll()
        if item := self._items.get(current) or next(iter(self._items.values()), None):
            self.setCurrentItem(item)

    def write_all(self) -> None:
        for name in self.rows:
            self._write(name)
        for client in self._clients:
            self._sum_up(client)
        self.setColumnHidden(CODED_BY, not any(map(self.coders.get, self.rows)))
        self.updated.emit()

    def update_row(self, row: ScannedEntry) -> None:
        if item := self._items.get(row.entry.name):
            self.rows[row.entry.name] = row
            self._write(row.entry.name)
            self._sum_up(item.parent() or item)
            self.updated.emit()

    def choose(self, name: str) -> None:
        self.setCurrentItem(self._items[name])

    def remarks(self) -> str:
        """Return the chosen session's remarks in full."""
        row = self.rows.get(_name(self.currentItem()))
        return " ".join(remarks_on(row)) if row else ""

    def client(self) -> tuple[str, dict[str, str]]:
        """Return the chosen client, and the number of each of their sessions by its name."""
        if not (item := self.currentItem()):
            return "", {}
        client = item.parent() or item
        return client.text(0), {name: self._numbers[name] for name in _names(client)}

    def event(self, event: QEvent) -> bool:
        return claim(event, ENTER_KEYS) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._open(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _open(self, item: QTreeWidgetItem | None) -> None:
        if name := _name(item):
            self.opening.emit(self.rows[name].entry)

    def _write(self, name: str) -> None:
        item, row, look = self._items[name], self.rows[name], theme.current()
        review, files = row.review, len(row.entry.paths)
        remarks = remarks_on(row)
        title, number = PurePosixPath(name).name, self._numbers[name]
        if number.lstrip("0") not in ("", *re.findall(r"0*(\d+)", title)):
            title = f"{number}  ·  {title}"
        texts = (
            title + f"  ({files} files)" * (files > 1),
            clock(review.duration_s) if review.duration_s else "",
            left_to_do(review),
            self.coders.get(name, ""),
            " ".join(remarks),
        )
        tip = tooltip("\n".join([*map(str, row.entry.paths), *remarks]))
        for at, text in enumerate(texts):
            item.setText(at, text)
            item.setToolTip(at, tip)
        colours = {Status.FAILED: look.danger, Status.NEW: look.muted}
        colour = look.good if is_reviewed(review) else colours.get(review.status, look.text)
        for at, each in (1, look.muted), (LEFT_TO_DO, colour), (REMARKS, look.warning):
            item.setForeground(at, QColor(each))

    def _sum_up(self, client: QTreeWidgetItem) -> None:
        reviewed = sum(is_reviewed(self.rows[name].review) for name in _names(client))
        client.setText(LEFT_TO_DO, f"{reviewed} of {client.childCount()} reviewed")
        client.setForeground(LEFT_TO_DO, QColor(theme.current().muted))


def _name(item: QTreeWidgetItem | None) -> str:
    """Return the name of an item's entry, or nothing for a client's heading."""
    return str(item.data(0, NAME) or "") if item else ""


def _names(client: QTreeWidgetItem) -> list[str]:
    return [_name(client.child(at)) for at in range(client.childCount())]
