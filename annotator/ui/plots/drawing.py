"""Drawing a chart with pyqtgraph. Importing this module is slow, so a worker does it first.

pyqtgraph reads titles, labels and legends as HTML, so it is never given a speaker's name. Names
are painted as plain text, by `_Words`.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPainter,
    QPen,
    QPicture,
)

from annotator.model.spans import clock
from annotator.ui.plots.charts import RATING_COLOUR, Chart, Mark
from annotator.ui.theme import LIGHT, Theme, faint, mix
from annotator.ui.timeline.lanes import ink_on
from annotator.ui.timeline.rows import CENTRE, GUTTER, INSET, RIGHT_MARGIN, Pen, round_step_s

SYMBOLS = ("o", "t1", "s", "d", "t", "+", "x", "star", "p", "t2", "t3", "h")
LINES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)
"""With `SYMBOLS`, these tell the speakers' slots apart without colour."""
CROWDED_DOTS = 300
"""More dots than this are drawn smaller and fainter, so that the lines stand out."""
SHORTEST_MARKED_BAR = 0.08
"""A bar that is a smaller share of the chart's height has no room for a symbol."""
TICK_FONT_PX = 11
TICK_SPACING_PX = 64
AXIS_WIDTH = 40
LINE_PX = 18
SHORTEST_VIEW_S = 5.0


def draw_key(painter: QPainter, box: QRectF, name: str, slot: int, colours: Theme) -> None:
    """Draw an entry of a legend: a speaker's line and symbol, and their name as plain text."""
    colour, middle = colours.speaker(slot), box.center().y()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    Pen(painter).write(box.adjusted(30, 0, 0, 0), name, colours.text)
    painter.setPen(_line_pen(slot, colours))
    painter.drawLine(QLineF(box.left() + 12, middle, box.left() + 26, middle))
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


class _Words(pg.GraphicsObject):
    """A chart's title, legend, names of rows, and captions of bars."""

    def __init__(self, plot: ChartPlot) -> None:
        super().__init__()
        self._plot = plot

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 10_000, 10_000)

    def paint(self, painter: QPainter, *_: object) -> None:
        plot, chart = self._plot, self._plot.chart
        if chart is None:
            return
        area, font = plot.box.sceneBoundingRect(), plot.font()
        font.setPixelSize(TICK_FONT_PX + 1)
        painter.setFont(font)
        if chart.rows:
            self._paint_rows(painter, chart, area)
            return
        beside = chart.x_ticks is None
        if beside:
            heading = QRectF(INSET, area.top(), area.left() - INSET - AXIS_WIDTH, 3 * LINE_PX)
        else:
            heading = QRectF(INSET, 2, area.right() - INSET, LINE_PX)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(QColor(plot.colours.text))
        used = painter.boundingRect(heading, Qt.TextFlag.TextWordWrap, chart.title)
        painter.drawText(heading, Qt.TextFlag.TextWordWrap, chart.title)
        font.setWeight(QFont.Weight.Normal)
        painter.setFont(font)
        key = QRectF(INSET, used.bottom() + 4, heading.width(), LINE_PX)
        if not beside:
            key.moveTopLeft(QPointF(used.right() + 18, used.center().y() - LINE_PX / 2))
        for name, slot in plot.slots.items() if plot.keyed else ():
            if not beside:
                key.setWidth(min(painter.fontMetrics().horizontalAdvance(name), 120) + 34)
            if key.right() <= area.right() and key.bottom() <= plot.height():
                draw_key(painter, key, name, slot, plot.colours)
            key.translate(*((0, LINE_PX) if beside else (key.width() + 8, 0)))

    def _paint_rows(self, painter: QPainter, chart: Chart, area: QRectF) -> None:
        pen, colours, height = Pen(painter), self._plot.colours, area.height() / len(chart.rows)
        for at, (name, summary) in enumerate(chart.rows):
            box = QRectF(INSET, area.top() + at * height, area.left() - INSET - 8, height)
            painter.fillRect(
                QRectF(area.left(), box.bottom(), area.width(), 1), QColor(colours.line)
            )
            if height >= 2 * LINE_PX - 4:
                pen.write(box.translated(0, 1 - LINE_PX / 2), name, colours.text)
                pen.write(box.translated(0, LINE_PX / 2 - 1), summary, colours.muted)
            elif height >= TICK_FONT_PX:
                pen.write(box.adjusted(0, -4, 0, 4), name, colours.text)
        for mark in chart.marks:
            if mark.caption and (bar := self._plot.place_of(mark) & area).width() > 14:
                inside = bar.height() > TICK_FONT_PX + 2
                if inside or height > bar.height() + LINE_PX:
                    above = QRectF(bar.left(), bar.top() - LINE_PX, bar.width(), LINE_PX)
                    ink = ink_on(mark.colour) if inside else colours.text
                    pen.write(bar if inside else above, mark.caption, ink, CENTRE)


class ChartPlot(pg.GraphicsView):
    """The axes and marks of one chart, for the screen or for the report.

    A chart over time has its words on the left, where the timeline has its headings.
    """

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.slots: Mapping[str, int] = {}
        self.colours = LIGHT
        self.keyed = True
        """Whether it has a legend of its own."""
        self.box = pg.ViewBox(enableMenu=False)
        self._left = _GridAxis("left", linkView=self.box, maxTickLength=0)
        self._bottom = _ClockAxis("bottom", linkView=self.box, maxTickLength=3)
        self._drawn: list[pg.GraphicsObject] = []
        font = self.font()
        font.setPixelSize(TICK_FONT_PX)
        for axis in self._left, self._bottom:
            axis.setStyle(tickFont=font, tickAlpha=255)
            axis.setZValue(-1000)
        self._left.setStyle(hideOverlappingLabels=False)
        self._left.setWidth(AXIS_WIDTH)
        self._left.setGrid(255)
        self._bottom.setHeight(20)
        self._layout = pg.GraphicsLayout()
        self._layout.setSpacing(0)
        for item, place in (self._left, (0, 0)), (self.box, (0, 1)), (self._bottom, (1, 1)):
            self._layout.addItem(item, *place)
        self.setCentralItem(self._layout)
        self._words = _Words(self)
        self._words.setZValue(10)
        self.scene().addItem(self._words)

    def show_chart(self, chart: Chart, slots: Mapping[str, int], colours: Theme) -> None:
        """Draw a chart in place of the last. The zoom stays if it covers the same range."""
        same_range = self.chart is not None and self.chart.x_range == chart.x_range
        self.chart, self.slots, self.colours = chart, slots, colours
        over_time = chart.x_ticks is None
        left, top = (GUTTER - AXIS_WIDTH, 8) if over_time else (4, LINE_PX + 12)
        self._layout.setContentsMargins(left, top, RIGHT_MARGIN, 0)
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
        self._drawn += _coloured_bars(chart, colours)
        if all(mark.colour for mark in chart.marks) and not chart.rows:
            self._drawn.append(pg.TextItem(chart.if_empty, colours.muted, anchor=(0.5, 1)))
            self._drawn[-1].setPos(np.mean(chart.x_range), np.mean(chart.y_range))
        self.box.setMouseEnabled(x=over_time, y=False)
        self.box.setYRange(*chart.y_range, padding=0 if chart.rows else 0.03)
        if not same_range:
            low, high = chart.x_range
            self.box.setLimits(xMin=low, xMax=high, minXRange=min(SHORTEST_VIEW_S, high - low))
            self.show_all()
        for item in self._drawn:
            self.box.addItem(item, ignoreBounds=True)
        self._words.update()

    def show_all(self) -> None:
        if self.chart:
            self.box.setXRange(*self.chart.x_range, padding=0)

    def place_of(self, mark: Mark) -> QRectF:
        """Return where a mark lies, in pixels."""
        corners = (
            self.box.mapViewToScene(QPointF(x, y)) for x, y in zip(mark.x, mark.y, strict=True)
        )
        return QRectF(*corners).normalized()


def _items(chart: Chart, speaker: str, slot: int, colours: Theme) -> Iterator[pg.GraphicsObject]:
    """Yield what shows one speaker. A bar carries their symbol too, in the background's colour."""
    corners = [(*m.x, *m.y) for m in chart.marks if m.speaker == speaker and not m.colour]
    (x0, x1, y0, y1), colour = np.reshape(corners, (-1, 4)).T, colours.speaker(slot)
    symbols = partial(pg.ScatterPlotItem, symbol=_symbol(slot), pen=None, antialias=True)
    if (x0 != x1).any():
        fill = colour if chart.x_ticks else mix(colour, colours.surface, 0.7)
        yield pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brush=fill, pen=colours.surface)
        roomy = y1 - y0 >= SHORTEST_MARKED_BAR * np.ptp(chart.y_range)
        middles = (x0 + x1)[roomy] / 2, (y0 + y1)[roomy] / 2
        yield symbols(*middles, size=chart.dot_px, brush=colours.surface)
    elif len(chart.marks) > CROWDED_DOTS:
        yield symbols(x0, y0, size=chart.dot_px * 0.8, brush=faint(colour, 0.35))
    else:
        yield symbols(x0, y0, size=chart.dot_px, brush=faint(colour, 1 if chart.x_ticks else 0.55))
    if speaker in chart.trends:
        line = pg.PlotCurveItem(
            *chart.trends[speaker].T, pen=_line_pen(slot, colours), antialias=True
        )
        line.setZValue(1)
        yield line


def _coloured_bars(chart: Chart, colours: Theme) -> Iterator[pg.GraphicsObject]:
    """Yield the codes or ratings. A code's outline keeps the shortest episode in sight."""
    if marks := [mark for mark in chart.marks if mark.colour]:
        x0, x1, y0, y1 = np.array([(*mark.x, *mark.y) for mark in marks]).T
        fills = [mark.colour for mark in marks]
        pens = [colours.surface if fill == RATING_COLOUR else fill for fill in fills]
        yield pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brushes=fills, pens=pens)


def chart_picture(chart: Chart, slots: Mapping[str, int], size: QSize) -> QPicture:
    """Return a chart in the light look as vector drawing, which any thread may then paint."""
    plot, picture = ChartPlot(), QPicture()
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(size)
    plot.keyed = chart.x_ticks is None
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
