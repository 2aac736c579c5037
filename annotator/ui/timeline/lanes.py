"""Lanes of segments. Checked ones are solid with a tick; doubtful ones are hatched with a "?"."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from annotator.model import spans
from annotator.model.annotation import SPEECH, Kind, Segment, Tier
from annotator.model.review import review_state
from annotator.model.session import Session
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.theme import LIGHT, mix
from annotator.ui.timeline.rows import CENTRE, GUTTER, INSET, Axis, Frame, Row
from annotator.ui.timeline.waveforms import OVERLAP, SpeakerColumns

PADDING = 5
BADGE = 18
MOST_SHAPES = 70
"""With more segments than this in view, a lane is drawn as columns of pixels."""
UNCHECKED_STRENGTH = 0.36
HATCHED = Qt.BrushStyle.BDiagPattern


class LaneRow(Row):
    """A tier's segments. `lane` is its index in the annotation, or None for a read-only guest."""

    least_height = 24

    def __init__(
        self,
        tier: Tier,
        lane: int | None,
        colour: str,
        text_colours: Mapping[str, str] | None = None,
    ) -> None:
        self.tier, self.lane, self.colour, self.title = tier, lane, colour, tier.name
        self._text_colours = text_colours or {}
        self._correctable = lane is not None and tier.kind in SPEECH
        self.usual_height = 42 if self._correctable else 26
        self.most_extra = 44 if self._correctable else 10

    def box(self, frame: Frame, span: spans.Span) -> QRectF:
        padding = PADDING if self.height > 36 else 3
        return frame.axis.box(span, self.top + padding, self.height - 2 * padding)

    def paint(self, frame: Frame) -> None:
        shown = frame.axis.visible(self.tier.spans)
        if shown.stop - shown.start > MOST_SHAPES:
            self._paint_columns(frame, shown)
            return
        doubtful = review_state(self.tier).doubtful[shown] & self._correctable
        for segment, doubted in zip(self.tier.segments[shown], doubtful.tolist(), strict=True):
            self._paint_segment(frame, segment, doubted)

    def _paint_segment(self, frame: Frame, segment: Segment, doubtful: bool) -> None:
        painter, theme = frame.painter, frame.theme
        box = self.box(frame, (segment.start_s, segment.end_s))
        colour = self._text_colours.get(segment.text, self.colour)
        solid = segment.checked and self._correctable
        fill = colour if solid else mix(colour, theme.surface, UNCHECKED_STRENGTH)
        ink = ink_on(fill)
        if self.tier.kind is Kind.POINTS:
            frame.write(box.adjusted(4, 0, 90, 0), segment.text, theme.text)
        if box.width() < 6:
            painter.fillRect(box, QColor(theme.warning if doubtful else colour))
            return
        shape = box.adjusted(0.5, 0.5, -0.5, -0.5)
        painter.setPen(QColor(mix(colour, theme.text, 0.75) if solid else colour))
        painter.setBrush(QColor(fill))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, box.width() > 14)
        painter.drawRoundedRect(shape, 3, 3)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        if doubtful or self.tier.kind is Kind.EXCLUDED:
            painter.fillRect(shape, QBrush(QColor(colour), HATCHED))
        box.setLeft(max(box.left(), GUTTER))
        if doubtful or (solid and box.width() > 18):
            look = (theme.warning, theme.warning_tint) if doubtful else (ink, "")
            left = box.left() + min(11, box.width() / 2) - BADGE / 2
            corner = QPointF(left, box.center().y() - BADGE / 2).toPoint()
            painter.drawPixmap(corner, _badge(*look, frame.axis.density))
        if segment.text and box.width() > (48 if doubtful or solid else 30):
            frame.write(
                box.adjusted(23 if doubtful or solid else 6, 0, -3, 0), _caption(segment), ink
            )

    def _paint_columns(self, frame: Frame, shown: slice) -> None:
        axis, theme = frame.axis, frame.theme
        times, state = self.tier.spans[shown], review_state(self.tier)
        half_s = axis.column_s / 2
        # A sparse lane shows every segment however short, and a speaker's shows the true share.
        reach_s = 0 if self.tier.kind in SPEECH else half_s
        at = np.searchsorted(times[:, 0], axis.column_times_s + reach_s, "right") - 1
        held = (at >= 0) & (times[at, 1] >= axis.column_times_s - reach_s)
        colours = ["", mix(self.colour, theme.surface, 0.55), self.colour]
        shades = 1 + (state.checked[shown][at] | (not self._correctable))
        if self._text_colours:
            numbers = {text: 3 + n for n, text in enumerate(list(self._text_colours)[:250])}
            segments = self.tier.segments[shown]
            shades = np.array([numbers.get(segments[index].text, 2) for index in at.tolist()])
            colours += [self._text_colours[text] for text in numbers]
        band = self.box(frame, (axis.start_s, axis.end_s))
        frame.pixels(band, (shades * held).astype(np.uint8), colours)
        if self._correctable:
            doubts = marked(axis.column_times_s, half_s, times[state.doubtful[shown]])
            frame.pixels(axis.band(band.top() - 3, 4), doubts, ["", theme.warning])

    def paint_heading(self, frame: Frame) -> None:
        box = QRectF(INSET, self.top, GUTTER - INSET - 8, self.height)
        frame.write(box, self.title, frame.theme.muted if self.lane is None else frame.theme.text)


class Talk(NamedTuple):
    share: float
    time_s: float


class SpeakerRow(LaneRow):
    """A speaker's lane, whose heading gives their number key and their share of the talk."""

    def __init__(
        self, tier: Tier, lane: int, colour: str, *, slot: int, talk: Talk, voices: SpeakerColumns
    ) -> None:
        super().__init__(tier, lane, colour)
        self._slot, self._talk, self._voices = slot, talk, voices

    def paint(self, frame: Frame) -> None:
        super().paint(frame)
        axis, missed = frame.axis, review_state(self.tier).missed
        frame.painter.setPen(QPen(QColor(self.colour), 1, Qt.PenStyle.DashLine))
        frame.painter.setBrush(Qt.BrushStyle.NoBrush)
        for start_s, end_s in missed[axis.visible(missed)][:MOST_SHAPES].tolist():
            frame.painter.drawRect(self.box(frame, (start_s, end_s)).adjusted(0, 0, -1, -1))
        speaks = spans.contains(self.tier.spans[axis.visible(self.tier.spans)], axis.column_times_s)
        overlaps = (speaks & (self._voices.who == OVERLAP)).view(np.uint8)
        bottom = self.box(frame, (0, 0)).bottom()
        thickness = 4 if self.height > 36 else 2
        frame.pixels(axis.band(bottom - thickness, thickness), overlaps, ["", frame.theme.text])

    def paint_heading(self, frame: Frame) -> None:
        painter, theme = frame.painter, frame.theme
        middle = self.top + self.height / 2
        chip = QRectF(INSET, middle - 10, 20, 20)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self.colour))
        painter.drawRoundedRect(chip, 5, 5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        frame.write(chip, str(self._slot), ink_on(self.colour), CENTRE)
        line = QRectF(chip.right() + 9, middle - 10, GUTTER - chip.right() - 15, 20)
        share = f"{self._talk.share:.0%}"
        if self.height < 40:
            frame.write(line.adjusted(0, 0, -38, 0), self.title, theme.text)
            frame.write(line.adjusted(line.width() - 38, 0, 0, 0), share, theme.muted, CENTRE)
        else:
            talk = f"{share} · {clock(self._talk.time_s)}"
            frame.write(line.translated(0, -9), self.title, theme.text)
            frame.write(line.translated(0, 9), talk, theme.muted)


def _caption(segment: Segment) -> str:
    """Return a segment's text, with the intensity and comment that a code may have."""
    text = f"{segment.text} · {segment.intensity}" if segment.intensity else segment.text
    return f"{text} – {segment.comment}" if segment.comment else text


def paint_stretches(frame: Frame, session: Session, top: float, height: float) -> None:
    """Paint a hatched band over each doubtful stretch, with its cause if the band has room."""
    axis, theme = frame.axis, frame.theme
    for stretch in session.diarization.stretches if session.diarization else ():
        if stretch.start_s < axis.end_s and stretch.end_s > axis.start_s:
            box = axis.box((stretch.start_s, stretch.end_s), top, height) & axis.band(top, height)
            hatching = QBrush(QColor(mix(theme.warning, theme.surface, 0.5)), HATCHED)
            frame.painter.fillRect(box, QColor(theme.warning_tint))
            frame.painter.fillRect(box, hatching)
            if height >= frame.painter.fontMetrics().height() - 2:
                words = frame.painter.fontMetrics().horizontalAdvance(stretch.cause) + 14
                box.setWidth(min(box.width(), words))
                frame.painter.fillRect(box, QColor(theme.warning_tint))
                frame.write(box.adjusted(6, 0, 0, 0), stretch.cause, theme.warning)


def stretches_at(session: Session, time_s: float) -> list[str]:
    """Return a line on each doubtful stretch that holds this time."""
    return [
        f"{each.cause}, {clock(each.start_s)} to {clock(each.end_s)}"
        for each in (session.diarization.stretches if session.diarization else ())
        if each.start_s <= time_s < each.end_s
    ]


def marked(times_s: np.ndarray, half_s: float, marks: spans.Spans) -> np.ndarray:
    """Return 1 for each column of pixels that any of the spans touches, however briefly."""
    begun = np.searchsorted(marks[:, 0], times_s + half_s)
    return (begun > np.searchsorted(marks[:, 1], times_s - half_s)).view(np.uint8)


@lru_cache(256)
def ink_on(fill: str) -> str:
    """Return the text colour, dark or light, that can be read on this fill."""
    red, green, blue = bytes.fromhex(fill[1:])
    return LIGHT.text if 0.3 * red + 0.59 * green + 0.11 * blue > 120 else LIGHT.surface


@lru_cache(32)
def _badge(ink: str, ring_fill: str, density: float) -> QPixmap:
    """Return a tick, or given a fill a ringed "?". Copying one is quicker than drawing it."""
    made = QPixmap(QSize(BADGE, BADGE) * density)
    made.setDevicePixelRatio(density)
    made.fill(Qt.GlobalColor.transparent)
    with QPainter(made) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(ink), 1 if ring_fill else 1.8))
        if ring_fill:
            painter.setBrush(QColor(ring_fill))
            painter.drawEllipse(ring := QRectF(1, 1, BADGE - 2, BADGE - 2))
            painter.drawText(ring, CENTRE, "?")
        else:
            painter.drawPolyline([QPointF(5, 9), QPointF(8, 12.5), QPointF(13.5, 5)])
    return made


class Legend(QWidget):
    """What the segments' looks mean, drawn by the code that draws the segments."""

    SAMPLES = (
        ("not checked", Segment(0, 1)),
        ("doubtful", Segment(0, 1, confidence=0.0)),
        ("checked", Segment(0, 1, checked=True)),
        ("overlap", None),
    )
    SWATCH = 30

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = sum(metrics.horizontalAdvance(word) + self.SWATCH + 22 for word, _ in self.SAMPLES)
        return QSize(width, 24)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            frame = Frame(painter, Axis(0, 1, self.SWATCH, self.devicePixelRatioF()), colours)
            painter.translate(-GUTTER, 0)
            for word, segment in self.SAMPLES:
                if segment:
                    lane = LaneRow(Tier("", segments=(segment,)), 0, colours.speaker(1))
                    lane.height = self.height()
                    lane.paint(frame)
                else:
                    bar = frame.axis.band(self.height() // 2 - 2, 4)
                    painter.fillRect(bar, QColor(colours.text))
                width = self.fontMetrics().horizontalAdvance(word) + 16
                box = QRectF(GUTTER + self.SWATCH + 6, 0, width, self.height())
                frame.write(box, word, colours.muted)
                painter.translate(self.SWATCH + 6 + width, 0)
