"""The whole comparison at a glance: each speaker by both sides, and where the two differ."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from annotator.agreement.overlay import match_speakers
from annotator.model import spans
from annotator.model.annotation import Tier, spans_of
from annotator.ui import theme
from annotator.ui.compare.comparer import (
    OTHER_CODES,
    SESSION,
    ComparisonResult,
    Side,
    difference_colours,
)
from annotator.ui.speaker_slots import slots_of
from annotator.ui.timeline.lanes import marked
from annotator.ui.timeline.rows import GUTTER, RIGHT, Axis, Frame
from annotator.ui.workspace import Workspace

STRIP, GAP, LEGEND = 15, 5, 20
SHADES = 8


class ComparisonPicture(QWidget):
    """A click goes to the nearest disagreement."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._result: ComparisonResult | None = None
        self._pairs: list[tuple[Tier, Tier]] = []
        self._roles: list[str] = []
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Each speaker by both annotations, and where they differ")

    @property
    def axis(self) -> Axis:
        whole = (0.0, self._workspace.recording.duration_s)
        return Axis.across(self.width(), self.devicePixelRatioF(), whole)

    def show_result(self, result: ComparisonResult | None, sides: Sequence[Side]) -> None:
        roles = zip(sides, ("Ref.", "Other"), strict=False)
        self._roles = ["Ours" if side is SESSION else role for side, role in roles]
        self._result, self._pairs = result, []
        if result and result.comparison.has_speech:
            reference, other = result.annotations
            self._pairs = [
                (
                    Tier("nobody") if ours is None else reference.speakers[ours],
                    Tier("nobody") if theirs is None else other.speakers[theirs],
                )
                for ours, theirs in match_speakers(reference, other)
            ]
        self.setFixedHeight(len(self._pairs) * (2 * STRIP + GAP) + STRIP + LEGEND)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._result and self._result.stops:
            time_s = self.axis.time_s(event.position().x())
            stop = min(self._result.stops, key=lambda s: max(s.start_s - time_s, time_s - s.end_s))
            self._workspace.go_to(stop.start_s, stop.end_s)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self._result and self._workspace.is_open):
            return
        with QPainter(self) as painter:
            frame = Frame(painter, self.axis, theme.current())
            slots = slots_of(self._result.annotations[1])
            for number, pair in enumerate(self._pairs):
                colour = frame.theme.speaker(slots.get(pair[1].name, number + 1))
                for side, (role, tier) in enumerate(zip(self._roles, pair, strict=True)):
                    top = number * (2 * STRIP + GAP) + side * STRIP
                    _paint_speech(frame, top, f"{role}: {tier.name}", tier, colour)
            _paint_differences(frame, len(self._pairs) * (2 * STRIP + GAP), self._result)


def _paint_speech(frame: Frame, top: int, title: str, tier: Tier, colour: str) -> None:
    axis = frame.axis
    half_s = axis.pixel_s / axis.density / 2
    share = spans.covered_s(tier.spans, axis.column_times_s[:, None] + (-half_s, half_s))
    shades = [theme.mix(colour, frame.theme.surface, n / SHADES) for n in range(SHADES + 1)]
    levels = np.rint(share / (2 * half_s) * SHADES).astype(np.uint8)
    frame.pixels(axis.band(top, STRIP - 1), levels, shades)
    frame.write(QRectF(0, top, GUTTER - 8, STRIP), title, frame.theme.muted, RIGHT)


def _paint_differences(frame: Frame, top: int, result: ComparisonResult) -> None:
    axis, colours = frame.axis, frame.theme
    frame.write(QRectF(0, top, GUTTER - 8, STRIP), "They differ", colours.text, RIGHT)
    frame.painter.fillRect(axis.band(top, STRIP), QColor(colours.surface))
    kinds = difference_colours(colours) if result.comparison.has_speech else {}
    if result.about_codes:
        kinds = {OTHER_CODES: colours.warning} | kinds
    left = GUTTER
    for kind, colour in kinds.items():
        time = spans.union(spans_of([stop for stop in result.stops if stop.text == kind]))
        marks = marked(axis.column_times_s, axis.pixel_s / axis.density / 2, time)
        frame.pixels(axis.band(top, STRIP), marks, ["", colour])
        width = frame.painter.fontMetrics().horizontalAdvance(kind) + 12
        frame.painter.fillRect(left, top + STRIP + 7, 8, 8, QColor(colour))
        frame.write(QRectF(left + 12, top + STRIP + 2, width, LEGEND - 2), kind, colours.muted)
        left += width + 12
