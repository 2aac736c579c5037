"""The dialog in which people say whose session each file is, and so which files go together."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QHeaderView,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.model.settings import Files
from annotator.study.entries import Study
from annotator.study.organising import Filing, save
from annotator.ui import theme
from annotator.ui.controls import column, counted, label, ok_and_cancel

HEADINGS = ("File", "Client", "Session", "Recorded", "Microphone worn by")
FILE, CLIENT, SESSION, RECORDED, WEARER = range(5)
WAYS = {None: "", Files.MICROPHONES: "at the same time", Files.PARTS: "one after the other"}
ADVICE = (
    "Files with the same client and session number are paired, and shaded here. What is filled in "
    "is a guess from the files' names: click a cell to change it. With several cells selected, "
    "typing fills them all."
)


class _Ways(QStyledItemDelegate):
    def createEditor(
        self, parent: QWidget, option: Any, index: QModelIndex | QPersistentModelIndex
    ) -> QWidget:
        made = QComboBox(parent)
        made.addItems(list(WAYS.values()))
        made.activated.connect(lambda: self.commitData.emit(made))
        return made


class Organiser(QDialog):
    def __init__(
        self,
        parent: QWidget,
        study: Study,
        filings: Sequence[Filing],
        saved: Callable[[Path], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Clients and Sessions")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._study, self._saved = study, saved
        self.table = table = QTableWidget(len(filings), len(HEADINGS))
        table.setAccessibleName("Files")
        table.setHorizontalHeaderLabels(HEADINGS)
        table.setItemDelegateForColumn(RECORDED, _Ways(table))
        triggers = QTableWidget.EditTrigger
        table.setEditTriggers(table.editTriggers() | triggers.SelectedClicked)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setDefaultSectionSize(150)
        header.resizeSection(SESSION, 80)
        header.setSectionResizeMode(FILE, QHeaderView.ResizeMode.Stretch)
        for line, each in enumerate(filings):
            cells = each.file, each.client, each.session, WAYS[each.files_are], each.wearer
            for at, text in enumerate(cells):
                table.setItem(line, at, QTableWidgetItem(text))
            self._item(line, FILE).setFlags(Qt.ItemFlag.ItemIsEnabled)
        self.summary, self.problem = label(role="heading"), label(role="warning", wrap=True)
        self.setLayout(
            column(
                label(ADVICE, "muted", wrap=True),
                table,
                self.summary,
                self.problem,
                ok_and_cancel(self),
                margin=18,
            )
        )
        self.resize(900, min(parent.height() - 60, 260 + 30 * len(filings)))
        table.itemChanged.connect(self._spread)
        self._show_pairs()

    def filings(self) -> list[Filing]:
        ways = {text: way for way, text in WAYS.items()}
        lines = (
            [" ".join(self._item(line, at).text().split()) for at in range(1, len(HEADINGS))]
            for line in range(self.table.rowCount())
        )
        return [
            Filing(self._item(line, FILE).text(), client, session, wearer, ways[way])
            for line, (client, session, way, wearer) in enumerate(lines)
        ]

    def accept(self) -> None:
        try:
            path = save(self._study, self.filings())
        except AnnotatorError as error:
            self.problem.setText(str(error))
            return
        super().accept()
        self._saved(path)

    def _item(self, line: int, at: int) -> QTableWidgetItem:
        item = self.table.item(line, at)
        assert item
        return item

    def _spread(self, changed: QTableWidgetItem) -> None:
        with QSignalBlocker(self.table):
            for item in self.table.selectedItems() if changed.isSelected() else ():
                if item.column() == changed.column():
                    item.setText(changed.text())
        self._show_pairs()

    def _show_pairs(self) -> None:
        filings, look = self.filings(), theme.current()
        sizes = Counter(each.key for each in filings)
        with QSignalBlocker(self.table):
            for line, each in enumerate(filings):
                shade = QColor(look.tint if sizes[each.key] > 1 else look.surface)
                self._item(line, FILE).setBackground(shade)
        clients = len({client for client, _ in sizes if client})
        self.summary.setText(
            f"{counted(len(filings), 'file')} make {counted(len(sizes), 'session')} "
            f"of {counted(clients, 'client')}."
        )
