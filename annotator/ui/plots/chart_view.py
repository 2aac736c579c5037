"""Drawing a chart with pyqtgraph. Importing this module is slow, so a worker does it first.

pyqtgraph reads titles, labels and legends as HTML, so it is never given a speaker's name. Names
are in the legend that `draw_key` paints, and in the text that a chart emits.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QEvent, QLineF, QMarginsF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPicture
from PySide6.QtWidgets import QWidget

from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.controls import ENTER_KEYS, claim, isolated
from annotator.ui.plots.charts import Chart, Mark
from annotator.ui.theme import LIGHT, Theme, faint
from annotator.ui.timeline.rows import Pen, round_step_s

SYMBOLS = ("o", "t1", "s", "d", "t", "+", "x", "star", "p", "t2", "t3", "h")
LINES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)
"""With `SYMBOLS`, these tell the speakers' slots apart without colour."""
DOT_PX = 5
CROWDED_DOTS = 300
"""More dots than this are drawn smaller and fainter, so that the lines stand out."""
SHORTEST_MARKED_BAR = 0.08
"""A bar that is a smaller share of the chart's height has no room for a symbol."""
TICK_FONT_PX = 10
TICK_SPACING_PX = 48
REACH_PX = 10
"""How far from a mark a click still finds it."""
SHORTEST_VIEW_S = 5.0
STEP_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
ZOOM_KEYS = {Qt.Key.Key_Plus: 0.5, Qt.Key.Key_Equal: 0.5, Qt.Key.Key_Minus: 2.0}


def draw_key(painter: QPainter, box: QRectF, name: str, slot: int, colours: Theme) -> None:
    """Draw an entry of a legend: a speaker's line and symbol, and their name as plain text."""
    colour, middle = colours.speaker(slot), box.center().y()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    Pen(painter).write(box.adjusted(34, 0, 0, 0), name, colours.text)
    painter.setPen(_line_pen(slot, colours))
    painter.drawLine(QLineF(box.left() + 13, middle, box.left() + 30, middle))
    painter.translate(box.left() + 5, middle)
    drawSymbol(painter, _symbol(slot), 10, pg.mkPen(None), pg.mkBrush(colour))
    painter.restore()


def _symbol(slot: int) -> str:
    return SYMBOLS[(slot - 1) % len(SYMBOLS)]


def _line_pen(slot: int, colours: Theme) -> QPen:
    pen = pg.mkPen(colours.speaker(slot), width=2, style=LINES[(slot - 1) % len(LINES)])
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


class _ClockAxis(pg.AxisItem):
    """An axis in minutes and seconds, unless it is given ticks of its own."""

    def tickSpacing(self, low_s: float, high_s: float, size: float) -> list[tuple[float, float]]:
        return [(round_step_s(max((high_s - low_s) * TICK_SPACING_PX / size, 1)), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [clock(time_s) for time_s in values]


class _GridAxis(pg.AxisItem):
    def boundingRect(self) -> QRectF:
        """Leave room for the top and bottom labels, which pyqtgraph drops where there is a grid."""
        return super().boundingRect().adjusted(0, -TICK_FONT_PX, 0, TICK_FONT_PX)


class ChartPlot(pg.GraphicsView):
    """The axes and marks of one chart, for the screen or for the report."""

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.box = pg.ViewBox(enableMenu=False)
        self._left = _GridAxis("left", linkView=self.box, maxTickLength=0)
        self._bottom = _ClockAxis("bottom", linkView=self.box, maxTickLength=3)
        self._drawn: list[pg.GraphicsObject] = []
        font = self.font()
        font.setPixelSize(TICK_FONT_PX)
        for axis in self._left, self._bottom:
            axis.setStyle(tickFont=font, hideOverlappingLabels=False, tickAlpha=255)
            axis.setZValue(-1000)
        self._left.setWidth(36)
        self._left.setGrid(255)
        self._bottom.setHeight(18)
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(0, 6, 16, 2)
        layout.setSpacing(0)
        for item, place in (self._left, (0, 0)), (self.box, (0, 1)), (self._bottom, (1, 1)):
            layout.addItem(item, *place)
        self.setCentralItem(layout)

    def show_chart(self, chart: Chart, slots: Mapping[str, int], colours: Theme) -> None:
        """Draw a chart in place of the last. The zoom stays if it covers the same range."""
        same_range = self.chart is not None and self.chart.x_range == chart.x_range
        self.chart = chart
        self.setBackground(colours.surface)
        for axis, ticks in (self._left, chart.y_ticks), (self._bottom, chart.x_ticks):
            axis.setTicks(None if ticks is None else [ticks])
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
        for item in self._drawn:
            self.box.removeItem(item)
            item.deleteLater()  # or the garbage collector might, on a worker's thread
        self._drawn = [
            item for name, slot in slots.items() for item in _items(chart, name, slot, colours)
        ]
        if not chart.marks:
            self._drawn.append(pg.TextItem("Too little to show", colours.muted, anchor=(0.5, 1)))
            self._drawn[-1].setPos(np.mean(chart.x_range), np.mean(chart.y_range))
        self.box.setMouseEnabled(x=chart.x_ticks is None, y=False)
        self.box.setYRange(*chart.y_range, padding=0.03)
        if not same_range:
            low, high = chart.x_range
            self.box.setLimits(xMin=low, xMax=high, minXRange=min(SHORTEST_VIEW_S, high - low))
            self.show_all()
        for item in self._drawn:
            self.box.addItem(item, ignoreBounds=True)

    def show_all(self) -> None:
        if self.chart:
            self.box.setXRange(*self.chart.x_range, padding=0)


def _items(chart: Chart, speaker: str, slot: int, colours: Theme) -> Iterator[pg.GraphicsObject]:
    """Yield what shows one speaker. A bar carries their symbol too, in the background's colour."""
    corners = [(*mark.x, *mark.y) for mark in chart.marks if mark.speaker == speaker]
    (x0, x1, y0, y1), colour = np.reshape(corners, (-1, 4)).T, colours.speaker(slot)
    symbols = partial(pg.ScatterPlotItem, symbol=_symbol(slot), pen=None, antialias=True)
    if (x0 != x1).any():
        yield pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brush=colour, pen=colours.surface)
        roomy = y1 - y0 >= SHORTEST_MARKED_BAR * np.ptp(chart.y_range)
        yield symbols(
            (x0 + x1)[roomy] / 2, (y0 + y1)[roomy] / 2, size=DOT_PX, brush=colours.surface
        )
    elif len(chart.marks) > CROWDED_DOTS:
        yield symbols(x0, y0, size=DOT_PX * 0.7, brush=faint(colour, 0.35))
    else:
        yield symbols(x0, y0, size=DOT_PX, brush=faint(colour, 0.55))
    if speaker in chart.trends:
        line = pg.PlotCurveItem(
            *chart.trends[speaker].T, pen=_line_pen(slot, colours), antialias=True
        )
        line.setZValue(1)
        yield line


def chart_picture(chart: Chart, slots: Mapping[str, int], size: QSize) -> QPicture:
    """Return a chart in the light look as vector drawing, which any thread may then paint."""
    plot, picture = ChartPlot(), QPicture()
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(size)
    plot.show_chart(chart, slots, LIGHT)
    plot.show()  # which lays it out
    for item in plot.scene().items():
        if isinstance(item, pg.GraphicsItem):
            item.setExportMode(True, {"antialias": True})  # shapes in place of cached pixmaps
    plot.scene().prepareForPaint()
    with QPainter(picture) as painter:
        plot.scene().render(painter, QRectF(plot.rect()), QRectF(plot.rect()))
    plot.hide()
    plot.deleteLater()
    return picture


class ChartView(ChartPlot):
    """A chart whose dots and bars lead to their place in the recording, by pointer or by keys."""

    chosen = Signal(float, float)
    pointed = Signal(str)
    """What the mark under the pointer stands for, or "" if there is none."""

    def __init__(self) -> None:
        self._marks: list[Mark] = []
        self._current: int | None = None
        super().__init__()
        self._corners = np.zeros((0, 4))
        self._visits: dict[int, int] = {}
        self.setMinimumSize(150, 130)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scene().sigMouseClicked.connect(self._click)

    def show_chart(self, chart: Chart, slots: Mapping[str, int], colours: Theme) -> None:
        self._marks, self._current, self._visits = chart.marks, None, {}
        self._corners = np.array([(*mark.x, *mark.y) for mark in chart.marks]).reshape(-1, 4)
        self.setAccessibleName(chart.title)
        super().show_chart(chart, slots, colours)

    def place_of(self, mark: Mark) -> QRectF:
        """Return where a mark lies, in pixels."""
        corners = (
            self.box.mapViewToScene(QPointF(x, y)) for x, y in zip(mark.x, mark.y, strict=True)
        )
        return QRectF(*corners).normalized()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        colours = theme.current()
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
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose()

    def _nearest(self, point: QPointF) -> int | None:
        """Return the index of the mark that is nearest to a pixel, if one is within reach."""
        area = self.box.sceneBoundingRect() + QMarginsF(*[DOT_PX] * 4)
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


class ChartLegend(QWidget):
    KEY_WIDTH, MOST_KEYS_WIDE = 130, 5

    def __init__(self) -> None:
        super().__init__()
        self._slots: Mapping[str, int] = {}

    def show_speakers(self, slots: Mapping[str, int]) -> None:
        self._slots = slots
        self.setFixedWidth(min(len(slots), self.MOST_KEYS_WIDE) * self.KEY_WIDTH)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for index, (name, slot) in enumerate(self._slots.items()):
                width = self.width() / len(self._slots)
                box = QRectF(index * width + 4, 0, width - 8, self.height())
                draw_key(painter, box, name, slot, theme.current())
