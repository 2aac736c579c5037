"""A chart on the screen: pointing at its marks, going to their place, and the playhead."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from annotator.ui import theme
from annotator.ui.controls import ENTER_KEYS, claim, isolated
from annotator.ui.plots.charts import Chart, Mark
from annotator.ui.plots.drawing import ChartPlot
from annotator.ui.theme import Theme

REACH_PX = 8
"""How far from a mark a click still finds it."""
STEP_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
ZOOM_KEYS = {Qt.Key.Key_Plus: 0.5, Qt.Key.Key_Equal: 0.5, Qt.Key.Key_Minus: 2.0}


class ChartView(ChartPlot):
    """A chart whose dots and bars lead to their place in the recording, by pointer or by keys."""

    chosen = Signal(float, float)
    pointed = Signal(str)
    """What the mark under the pointer stands for, or "" if there is none."""

    def __init__(self) -> None:
        self._marks: list[Mark] = []
        self._current: int | None = None
        self._playhead_s: float | None = None
        super().__init__()
        self._corners = np.zeros((0, 4))
        self._visits: dict[int, int] = {}
        self.setMinimumSize(150, 70)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scene().sigMouseClicked.connect(self._click)

    def show_chart(self, chart: Chart, slots: Mapping[str, int], colours: Theme) -> None:
        self._marks, self._current, self._visits = chart.marks, None, {}
        self._corners = np.array([(*mark.x, *mark.y) for mark in chart.marks]).reshape(-1, 4)
        self.setAccessibleName(chart.title)
        super().show_chart(chart, slots, colours)

    def move_playhead(self, time_s: float) -> None:
        """Repaint only the columns that the line leaves and enters, and only if they differ."""
        before, self._playhead_s = self._playhead_x(), time_s
        if (after := self._playhead_x()) != before:
            for x in before, after:
                self.viewport().update(QRect(x - 2, 0, 5, self.height()))

    def _playhead_x(self) -> int:
        """Return the playhead's column, or one outside the widget if it is not in view."""
        low_s, high_s = self.box.viewRange()[0]
        if self._playhead_s is None or not low_s <= self._playhead_s <= high_s:
            return -10
        return round(self.box.mapViewToScene(QPointF(self._playhead_s, 0)).x())

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        colours, area = theme.current(), self.box.sceneBoundingRect()
        line = QRectF(self._playhead_x() - 1, area.top(), 2, area.height())
        painter.fillRect(line, QColor(colours.danger))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.hasFocus():
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.drawRect(self.rect())
        if self._current is not None:
            place = self.place_of(self._marks[self._current])
            painter.setPen(QPen(QColor(colours.text), 1.5))
            painter.drawRoundedRect(place + QMarginsF(*[2 if place.width() else 5] * 4), 4, 4)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point_at(self._nearest(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._point_at(None)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.viewport().update()
        return claim(event, {*STEP_KEYS, *ZOOM_KEYS, *ENTER_KEYS, Qt.Key.Key_Tab}) or super().event(
            event
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in STEP_KEYS and self._marks:
            step = STEP_KEYS[key]
            onward = min(step, 0) if self._current is None else self._current + step
            self._point_at(onward % len(self._marks))
            self._reveal_current()
        elif key in ZOOM_KEYS and self.box.mouseEnabled()[0]:
            self.box.scaleBy(x=ZOOM_KEYS[key])
            self._reveal_current()
        elif key in ENTER_KEYS:
            self._choose()
        else:
            event.ignore()

    def _click(self, event: Any) -> None:
        self._point_at(self._nearest(event.scenePos()))
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self._current is not None:
            self._choose()
        elif self._playhead_s is not None and self.box.sceneBoundingRect().contains(
            event.scenePos()
        ):
            time_s = self.box.mapSceneToView(event.scenePos()).x()
            self.chosen.emit(time_s, time_s)

    def _nearest(self, point: QPointF) -> int | None:
        """Return the index of the mark that is nearest to a pixel, if one is within reach."""
        area = self.box.sceneBoundingRect() + QMarginsF(*[REACH_PX] * 4)
        if not self._marks or not area.contains(point):
            return None
        at = self.box.mapSceneToView(point)
        pointer, pixel = np.array([at.x(), at.y()]), self.box.viewPixelSize()
        beyond = np.maximum(self._corners[:, ::2] - pointer, pointer - self._corners[:, 1::2])
        distances = np.hypot(*(beyond.clip(0) / pixel).T)
        return int(distances.argmin()) if distances.min() <= REACH_PX else None

    def _point_at(self, index: int | None) -> None:
        if index != self._current:
            self._current, shapes = index, Qt.CursorShape
            self.setCursor(shapes.ArrowCursor if index is None else shapes.PointingHandCursor)
            self.pointed.emit("" if index is None else _described(self._marks[index]))
            self.viewport().update()

    def _reveal_current(self) -> None:
        if self._current is not None:
            x, (low, high) = np.mean(self._marks[self._current].x), self.box.viewRange()[0]
            if not low <= x <= high:
                self.box.translateBy(x=x - (low + high) / 2)

    def _choose(self) -> None:
        """Go to the current mark's time or, for a bar of many turns, to each in order."""
        if self._current is not None:
            mark, visit = self._marks[self._current], self._visits.get(self._current, 0)
            self._visits[self._current] = (visit + 1) % len(mark.spans)
            if len(mark.spans) > 1:
                self.pointed.emit(
                    f"{_described(mark)}. This is number {visit + 1}; again for the next."
                )
            self.chosen.emit(*mark.spans[visit])


def _described(mark: Mark) -> str:
    return f"{isolated(mark.speaker)}: {mark.text}"
