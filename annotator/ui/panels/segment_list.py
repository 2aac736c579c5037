"""The list of segments: sortable, searchable, and in step with the timeline."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.ui.controls import column, label, row
from annotator.ui.panels.segment_model import HEADINGS, SegmentModel
from annotator.ui.panels.segment_table import Table
from annotator.ui.selection import Selection
from annotator.ui.window import Window

CATCH_UP_MS = 30
MOST_MARKED_RUNS = 200


class SegmentList(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._workspace = workspace = window.workspace
        self._marking = False
        self.model = SegmentModel(self)
        self.search = QLineEdit(placeholderText="Search names and text", clearButtonEnabled=True)
        self.search.setToolTip("You can also type doubtful, checked or unchecked")
        self._count = label(role="muted")
        self.table = Table(window, self.model)
        self.search.setParent(self)
        self.setLayout(column(row(self.search, self._count, margin=8), self.table, spacing=0))
        # The timeline answers an edit first; the list follows a moment later.
        self._timer = QTimer(self, singleShot=True, interval=CATCH_UP_MS)
        self._timer.timeout.connect(self.catch_up)
        workspace.changed.connect(self._catch_up_soon)
        workspace.selection_changed.connect(self._catch_up_soon)
        workspace.closing.connect(self._empty)
        self.search.textChanged.connect(self._rearrange)
        self.search.returnPressed.connect(self.find_next)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._rearrange)
        self.table.selectionModel().selectionChanged.connect(self._select)
        self.table.doubleClicked.connect(lambda: workspace.play(*workspace.selection.span))

    def catch_up(self) -> None:
        if self._workspace.is_open:
            if self.model.annotation is self._workspace.annotation:
                self._mark_selection()
            else:
                self._rearrange()

    def find_next(self) -> None:
        self.catch_up()
        if len(self.model.picks):
            marked = np.flatnonzero(self.model.rows_of(self._workspace.selection.pick_array))
            self._go_to([(int(marked[-1]) + 1) % len(self.model.picks) if len(marked) else 0])

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up_soon()

    def _catch_up_soon(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _empty(self) -> None:
        self._marking = True
        self.model.show(Annotation(0.0), "")
        self._marking = False
        with QSignalBlocker(self.search):
            self.search.clear()

    def _rearrange(self) -> None:
        if self._workspace.is_open:
            self._marking = True
            self.model.show(self._workspace.annotation, self.search.text())
            self._count.setText(f"{len(self.model.picks):,}")
            self._mark_selection()
            self.table.viewport().update()

    def _mark_selection(self) -> None:
        runs = spans.runs(self.model.rows_of(self._workspace.selection.pick_array))
        marked, index = QItemSelection(), self.model.index
        for first, stop in runs[:MOST_MARKED_RUNS].tolist():
            marked.select(index(first, 0), index(stop - 1, len(HEADINGS) - 1))
        self._marking = True
        chooser, flag = self.table.selectionModel(), QItemSelectionModel.SelectionFlag
        chooser.select(marked, flag.ClearAndSelect)
        if len(self._workspace.selection.picks) == len(runs) == 1:
            chooser.setCurrentIndex(index(int(runs[0, 0]), 0), flag.NoUpdate)
        self._marking = False

    def _select(self) -> None:
        if not self._marking and self.model.annotation is self._workspace.annotation:
            marked = self.table.selectionModel().selection()
            runs = [marked.at(number) for number in range(marked.count())]
            self._go_to([row for run in runs for row in range(run.top(), run.bottom() + 1)])

    def _go_to(self, rows: list[int]) -> None:
        if rows:
            annotation, picks = self._workspace.annotation, [self.model.pick(row) for row in rows]
            self._workspace.select(Selection.of(annotation, picks))
            self._workspace.show_closely(*Selection.of(annotation, picks[-1:]).span)
