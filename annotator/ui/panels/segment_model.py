"""Every segment as a row of a table, filtered and sorted as arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from annotator.model.annotation import Annotation, Kind, Tier
from annotator.model.edits.segments import Pick
from annotator.model.spans import clock
from annotator.ui.standing import standing

START, LANE, LENGTH, SURE = range(4)
HEADINGS = ("Start", "Lane and text", "Length", "Sure")
ROOT = QModelIndex()
Index = QModelIndex | QPersistentModelIndex


class SegmentModel(QAbstractTableModel):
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
            sure = f"{'? ' if standing(tier).doubtful[index] else ''}{segment.confidence:.0%}"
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
        """By the lane's name, by a segment's text, or by the words for its standing."""
        query = self._query
        if query in tier.name.casefold():
            return np.arange(len(tier.segments))
        found = np.array([query in segment.text.casefold() for segment in tier.segments], bool)
        if tier.kind is Kind.SPEAKER:
            state = standing(tier)
            words = {
                "doubtful": state.doubtful,
                "checked": state.checked,
                "unchecked": ~state.checked,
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
    state = standing(tier)
    return np.where(state.checked, 2, np.nan_to_num(state.confidence, nan=3))
