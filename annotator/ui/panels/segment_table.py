"""Painting the rows of the list of segments."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from annotator.ui import theme
from annotator.ui.colouring import code_colours, lane_colours
from annotator.ui.panels.segment_model import HEADINGS, LANE, START, SURE, SegmentModel
from annotator.ui.timeline.rows import LEFT, Pen
from annotator.ui.window import Window

ROW_HEIGHT = 26


class Table(QTableView):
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
        """Letters are the codes' keys."""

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
