"""What all rows of the timeline share: the time axis, drawing helpers, and their stacking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from annotator.model.spans import Span, Spans, clock
from annotator.ui.theme import Theme

GUTTER = 168
"""The width of the rows' headings, left of the time axis."""
RIGHT_MARGIN = 10
TICK_STEPS_S = (
    *(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
    *(1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400),
)
TICK_SPACING = 84
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute
CENTRE = Qt.AlignmentFlag.AlignCenter
INSET = 14


def round_step_s(least_s: float) -> float:
    """Return the shortest step that looks round on a clock and is at least this long."""
    return next((step_s for step_s in TICK_STEPS_S if step_s >= least_s), TICK_STEPS_S[-1])


@dataclass(frozen=True)
class Axis:
    """Converts between seconds and pixels for one view."""

    start_s: float
    end_s: float
    width: int
    density: float
    """The screen's pixels to one of Qt's."""

    @classmethod
    def across(cls, widget_width: int, density: float, view: Span) -> Axis:
        return cls(*view, max(widget_width - GUTTER - RIGHT_MARGIN, 1), density)

    @property
    def pixel_s(self) -> float:
        return (self.end_s - self.start_s) / self.width

    @property
    def columns(self) -> int:
        return round(self.width * self.density)

    @property
    def column_s(self) -> float:
        return (self.end_s - self.start_s) / self.columns

    @cached_property
    def column_times_s(self) -> NDArray[np.float64]:
        return self.start_s + (np.arange(self.columns) + 0.5) * self.column_s

    def x(self, time_s: float) -> float:
        """Return a time's x, held near the view, as Qt draws far-off shapes slowly or never."""
        return GUTTER + min(max((time_s - self.start_s) / self.pixel_s, -20), self.width + 20)

    def time_s(self, x: float) -> float:
        return self.start_s + (x - GUTTER) * self.pixel_s

    def box(self, span: Span, top: float, height: float) -> QRectF:
        left = round(self.x(span[0]))
        return QRectF(left, top, max(round(self.x(span[1])) - left, 1), height)

    def band(self, top: float, height: float) -> QRectF:
        return QRectF(GUTTER, top, self.width, height)

    def visible(self, spans: Spans) -> slice:
        first = int(np.searchsorted(spans[:, 1], self.start_s))
        return slice(first, int(np.searchsorted(spans[:, 0], self.end_s, "right")))

    def ticks(self) -> list[tuple[float, str]]:
        step_s = round_step_s(TICK_SPACING * self.pixel_s)
        decimals = max(-math.floor(math.log10(step_s)), 0)
        numbers = range(math.ceil(self.start_s / step_s), math.floor(self.end_s / step_s) + 1)
        return [(self.x(n * step_s), clock(n * step_s, decimals)) for n in numbers]


@dataclass(frozen=True)
class Pen:
    """Writes single lines of plain text."""

    painter: QPainter

    def write(self, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT) -> None:
        """Write one line, shortened to fit the box."""
        line = " ".join(text[:400].split())
        line = self.painter.fontMetrics().elidedText(
            line, Qt.TextElideMode.ElideRight, int(box.width())
        )
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, align, line)


@dataclass(frozen=True)
class Frame(Pen):
    """The painter, axis and colours with which the timeline is being drawn."""

    axis: Axis
    theme: Theme

    def pixels(self, box: QRectF, indices: NDArray[np.uint8], colours: Sequence[str]) -> None:
        """Stretch an array of indices into `colours` over the box. The colour "" is clear."""
        indices = np.ascontiguousarray(np.atleast_2d(indices))
        height, width = indices.shape
        image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8)
        image.setColorTable([int("ff" + colour[1:], 16) if colour else 0 for colour in colours])
        # Converting first is four times faster than drawing the indices.
        form = (
            QImage.Format.Format_RGB32
            if all(colours)
            else QImage.Format.Format_ARGB32_Premultiplied
        )
        self.painter.drawImage(box, image.convertToFormat(form))


class Row:
    """A horizontal band of the timeline, with a heading on its left."""

    least_height = 44
    usual_height = 44
    """Rows grow to this before any that `stretches` takes the rest."""
    stretches = False
    most_extra = 0
    """How much of that rest a row that does not stretch may take."""
    title = ""
    top = 0
    height = 0

    def paint(self, frame: Frame) -> None:
        raise NotImplementedError

    def paint_heading(self, frame: Frame) -> None:
        box = QRectF(INSET, self.top, GUTTER - INSET - 8, self.height)
        frame.write(box, self.title, frame.theme.muted)


class GapRow(Row):
    """Room for a widget that lies on the timeline."""

    def __init__(self, height: int) -> None:
        self.least_height = self.usual_height = height

    def paint(self, frame: Frame) -> None:
        pass


def stack(rows: Sequence[Row], top: int, bottom: int) -> None:
    """Give each row its place."""
    spare = max(bottom - top - sum(row.least_height for row in rows), 0)
    wanted = sum(row.usual_height - row.least_height for row in rows)
    grown = min(spare / max(wanted, 1), 1)
    beyond = max(spare - wanted, 0)
    share = beyond // max(sum(row.stretches or row.most_extra > 0 for row in rows), 1)
    beyond -= sum(min(share, row.most_extra) for row in rows)
    extra = beyond // max(sum(row.stretches for row in rows), 1)
    for row in rows:
        row.top = top
        row.height = row.least_height + int(grown * (row.usual_height - row.least_height))
        row.height += extra if row.stretches else min(share, row.most_extra)
        top += row.height
