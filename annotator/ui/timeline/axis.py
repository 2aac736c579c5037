"""Between seconds and pixels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF

from annotator.model.spans import Span, Spans, clock

GUTTER = 168
"""The width of the rows' headings, left of the time axis."""
RIGHT_MARGIN = 10
TICK_STEPS_S = (
    *(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
    *(1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400),
)
TICK_SPACING = 84


@dataclass(frozen=True)
class Axis:
    start_s: float
    end_s: float
    width: int
    density: float
    """The screen's pixels to one of Qt's."""

    @classmethod
    def across(cls, widget_width: int, density: float, view: Span) -> "Axis":
        return cls(*view, max(widget_width - GUTTER - RIGHT_MARGIN, 1), density)

    @property
    def pixel_s(self) -> float:
        return (self.end_s - self.start_s) / self.width

    @property
    def columns(self) -> int:
        return round(self.width * self.density)

    @cached_property
    def column_times_s(self) -> NDArray[np.float64]:
        step_s = (self.end_s - self.start_s) / self.columns
        return self.start_s + (np.arange(self.columns) + 0.5) * step_s

    def x(self, time_s: float) -> float:
        """Held a little outside the view, since Qt draws far-off shapes slowly or not at all."""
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
        roomy = (step for step in TICK_STEPS_S if step >= TICK_SPACING * self.pixel_s)
        step_s = next(roomy, TICK_STEPS_S[-1])
        decimals = max(-math.floor(math.log10(step_s)), 0)
        numbers = range(math.ceil(self.start_s / step_s), math.floor(self.end_s / step_s) + 1)
        return [(self.x(n * step_s), clock(n * step_s, decimals)) for n in numbers]
