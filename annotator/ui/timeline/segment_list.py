"""The Segments tab: a list that can be sorted and searched, and is in step with the timeline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    Qt,
    QTimer,
)
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView, QWidget

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Tier
from annotator.model.edits.segments import Pick
from annotator.model.review import review_state
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.controls import column, label, row
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import code_colours, lane_colours
from annotator.ui.timeline.rows import LEFT, Pen
from annotator.ui.workspace import Selection

START, LANE, LENGTH, SURE = range(4)
HEADINGS = ("Start", "Lane and text", "Length", "Sure")
ROOT = QModelIndex()
type Index = QModelIndex | QPersistentModelIndex
ROW_HEIGHT = 26
CATCH_UP_MS = 110
MOST_MARKED_RUNS = 200


class SegmentModel(QAbstractTableModel):
    """Every segment as a row of a table, filtered and sorted as arrays."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.annotation = Annotation(0.0)
        self.picks = np.zeros((0, 2), np.intp)
        """The lane and index of each row's segment."""
        self._query = ""
        self._order = START, Qt.SortOrder.AscendingOrder

    def show(self, annotation: Annotation, query: str) -> None:
        self.annotation, self._query = annotation, query.casefold().strip()
        picks = self._arranged()
        if len(picks) == len(self.picks):
            self.picks = picks  # the view only needs repainting
        else:
            self.beginResetModel()
            self.picks = picks
            self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.picks = self._arranged()

    def pick(self, row: int) -> Pick:
        lane, index = self.picks[row].tolist()
        return lane, index

    def rows_of(self, picks: NDArray[np.intp]) -> NDArray[np.bool_]:
        lanes = len(self.annotation.tiers)
        ours, theirs = (each[:, 1] * lanes + each[:, 0] for each in (self.picks, picks))
        return np.isin(ours, theirs)

    def cells(self, row: int) -> tuple[str, str, str, str]:
        lane, index = self.pick(row)
        tier = self.annotation.tiers[lane]
        segment, sure = tier.segments[index], ""
        if tier.kind is Kind.SPEAKER and segment.checked:
            sure = "✓"
        elif tier.kind is Kind.SPEAKER and segment.confidence is not None:
            sure = f"{'? ' if review_state(tier).doubtful[index] else ''}{segment.confidence:.0%}"
        return (
            clock(segment.start_s, 1),
            segment.text or tier.name,
            f"{segment.duration_s:.1f} s",
            sure,
        )

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.picks)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(HEADINGS)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        readable = role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        return self.cells(index.row())[index.column()] if readable else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return HEADINGS[section] if role == 0 and orientation == Qt.Orientation.Horizontal else None

    def _arranged(self) -> NDArray[np.intp]:
        picks, starts_s, keys = [self.picks[:0]], [np.zeros(0)], [np.zeros(0)]
        column, order = self._order
        for lane, tier in enumerate(self.annotation.tiers):
            kept = self._matching(tier)
            picks.append(np.column_stack([np.full(len(kept), lane), kept]))
            starts_s.append(tier.spans[kept, 0])
            keys.append(_sort_key(tier, lane, column)[kept])
        sign = 1 if order == Qt.SortOrder.AscendingOrder else -1
        rows = np.argsort(np.concatenate(starts_s), kind="stable")
        rows = rows[np.argsort(sign * np.concatenate(keys)[rows], kind="stable")]
        return np.concatenate(picks).take(rows, axis=0)

    def _matching(self, tier: Tier) -> NDArray[np.intp]:
        """Return the segments that the query finds by lane name, by text or by review state."""
        query = self._query
        if query in tier.name.casefold():
            return np.arange(len(tier.segments))
        found = np.array(
            [query in f"{each.text}\n{each.comment}".casefold() for each in tier.segments], bool
        )
        if tier.kind is Kind.SPEAKER:
            state = review_state(tier)
            words = {
                "doubtful": state.doubtful,
                "checked": state.checked,
                "unchecked": ~state.checked,
                "locked": np.array([s.locked and not s.checked for s in tier.segments], bool),
            }
            found |= words.get(query, False)
        return np.flatnonzero(found)


def _sort_key(tier: Tier, lane: int, column: int) -> NDArray[np.float64]:
    if column == START:
        return tier.spans[:, 0]
    if column == LANE:
        return np.full(len(tier.segments), float(lane))
    if column == LENGTH:
        return tier.spans[:, 1] - tier.spans[:, 0]
    state = review_state(tier)
    return np.where(state.checked, 2, np.nan_to_num(state.confidence, nan=3))


class SegmentTable(QTableView):
    """Paints whole rows itself: asking the model for each role of each cell takes too long."""

    def __init__(self, window: Window, model: SegmentModel) -> None:
        super().__init__()
        self._workspace, self._model = window.workspace, model
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAccessibleName("Segments")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(LEFT)
        for place, widest in enumerate(("0:00:00.0", "", "Length", "? 00%")):
            header.resizeSection(place, self.fontMetrics().horizontalAdvance(widest) + 16)
        header.setSectionResizeMode(LANE, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(START, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def keyboardSearch(self, search: str) -> None:
        """Ignore typed letters, which are the codes' keys."""

    def paintEvent(self, event: QPaintEvent) -> None:
        model, colours, first = self._model, theme.current(), self.rowAt(0)
        if first < 0 or not self._workspace.is_open:
            return
        lanes = lane_colours(model.annotation, colours)
        codes = code_colours(self._workspace.session.codebook, colours)
        places = [
            (self.columnViewportPosition(n), self.columnWidth(n)) for n in range(len(HEADINGS))
        ]
        last = min(first + self.viewport().height() // ROW_HEIGHT + 2, len(model.picks))
        with QPainter(self.viewport()) as painter:
            pen = Pen(painter)
            for number in range(first, last):
                top, cells = self.rowViewportPosition(number), model.cells(number)
                if self.selectionModel().isSelected(model.index(number, 0)):
                    painter.fillRect(0, top, self.width(), ROW_HEIGHT, QColor(colours.tint))
                colour = codes.get(cells[LANE], lanes[model.pick(number)[0]])
                painter.fillRect(places[LANE][0] + 4, top + 6, 4, ROW_HEIGHT - 12, QColor(colour))
                for place, (text, (left, width)) in enumerate(zip(cells, places, strict=True)):
                    if place == LANE:
                        pen.write(
                            QRectF(left + 14, top, width - 16, ROW_HEIGHT), text, colours.text
                        )
                        continue
                    doubt = place == SURE and text.startswith("?")
                    painter.setPen(QColor(colours.warning if doubt else colours.muted))
                    painter.drawText(QRectF(left + 6, top, width - 6, ROW_HEIGHT), LEFT, text)


class SegmentList(QWidget):
    """The search field and the table, whose selection is the workspace's."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._workspace = workspace = window.workspace
        self._marking = False
        self.model = SegmentModel(self)
        self.search = QLineEdit(placeholderText="Search names and text", clearButtonEnabled=True)
        self.search.setToolTip("You can also type doubtful, checked, unchecked or locked")
        self._count = label(role="muted")
        self.table = SegmentTable(window, self.model)
        self.search.setParent(self)
        self.setLayout(column(row(self.search, self._count, margin=8), self.table, spacing=0))
        # The timeline answers an edit first; the list follows once the hand rests.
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
        if self.isVisible():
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
