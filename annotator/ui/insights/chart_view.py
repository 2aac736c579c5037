"""A chart whose dots and bars lead to their place in the recording."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from annotator.ui import theme
from annotator.ui.focus import ENTER_KEYS, claim
from annotator.ui.insights.charts import Chart
from annotator.ui.insights.drawing import draw_chart, mark_box

REACH = 10
"""How far from a mark a click still finds it."""
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class ChartView(QWidget):
    chosen = Signal(float, float)
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(150, 160)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.chart = Chart("", [], [], [])
        self._picture = QPixmap()
        self._boxes: list[QRectF] = []
        self._current: int | None = None
        self._visits: dict[int, int] = {}

    def show_chart(self, chart: Chart) -> None:
        self.chart, self._current, self._visits = chart, None, {}
        self._picture, self._boxes = QPixmap(), []
        self.setAccessibleName(chart.title)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, density = theme.current(), self.devicePixelRatioF()
        if self._picture.size() != self.size() * density:
            self._picture, self._boxes = QPixmap(self.size() * density), []
            self._picture.setDevicePixelRatio(density)
            self._picture.fill(QColor(colours.surface))
            with QPainter(self._picture) as painter:
                draw_chart(painter, QRectF(self.rect()), self.chart, colours)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colours.accent), 2))
                painter.drawRect(self.rect())
            if self._current is not None:
                box = mark_box(QRectF(self.rect()), self.chart.marks[self._current])
                painter.setPen(QPen(QColor(colours.text), 1.5))
                painter.drawRoundedRect(box.adjusted(-2, -2, 2, 2), 4, 4)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._nearest(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._nearest(event.position()))
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose()

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def event(self, event: QEvent) -> bool:
        return claim(event, {*STEPS, *ENTER_KEYS, Qt.Key.Key_Tab}) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = STEPS.get(Qt.Key(event.key()))
        if step and self.chart.marks:
            onward = min(step, 0) if self._current is None else self._current + step
            self._point_at(onward % len(self.chart.marks))
        elif event.key() in ENTER_KEYS:
            self._choose()
        else:
            super().keyPressEvent(event)

    def _nearest(self, point: QPointF) -> int | None:
        self._boxes = self._boxes or [mark_box(QRectF(self.rect()), m) for m in self.chart.marks]
        near = QRectF(point.x() - REACH, point.y() - REACH, 2 * REACH, 2 * REACH)
        found = [
            (not box.contains(point), (box.center() - point).manhattanLength(), index)
            for index, box in enumerate(self._boxes)
            if box.intersects(near)
        ]
        return min(found)[2] if found else None

    def _point_at(self, index: int | None) -> None:
        if index != self._current:
            self._current = index
            shapes = Qt.CursorShape
            self.setCursor(shapes.ArrowCursor if index is None else shapes.PointingHandCursor)
            self.pointed.emit("" if index is None else self.chart.marks[index].text)
            self.update()

    def _choose(self) -> None:
        """Go to the mark's time or, for a bar of many turns, to each in order."""
        if self._current is not None:
            mark, visit = self.chart.marks[self._current], self._visits.get(self._current, 0)
            self._visits[self._current] = (visit + 1) % len(mark.spans)
            if len(mark.spans) > 1:
                self.pointed.emit(f"{mark.text}. This is number {visit + 1}; again for the next.")
            self.chosen.emit(*mark.spans[visit])
