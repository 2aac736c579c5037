"""The whole session in one strip: who talks, the doubts, codes and ratings, and what is in view."""

import numpy as np
from PySide6.QtCore import QEvent, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QToolTip, QWidget

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.coding import episodes
from annotator.model.review import review_state
from annotator.model.session import Session
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.controls import tooltip
from annotator.ui.speaker_slots import code_colours, lane_colours, rating_ranges
from annotator.ui.theme import faint
from annotator.ui.timeline.lanes import marked, paint_stretches, stretches_at
from annotator.ui.timeline.rows import GUTTER, INSET, RIGHT, Axis, Frame
from annotator.ui.timeline.waveforms import WaveformStore
from annotator.ui.workspace import Workspace

FOLLOW_MS = 160
TOP, SPEAKERS, FOOT = 10, 28, 4
STRIP = 14
"""The height of the codes, and that of the ratings. Each is there only if there are any."""
SHADES = 8
HINT = "Click or drag to move. Marks along the top are doubtful places."


class Overview(QWidget):
    height_changed = Signal()

    def __init__(self, workspace: Workspace, sound: WaveformStore) -> None:
        super().__init__()
        self._workspace, self._sound = workspace, sound
        self._picture: QPixmap | None = None
        self._grip_s = 0.0
        self._playhead_x = 0
        self.setFixedHeight(TOP + SPEAKERS + FOOT)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Overview of the whole session")
        # The timeline answers an edit first; the overview follows once the hand rests.
        follower = QTimer(self, singleShot=True, interval=FOLLOW_MS)
        follower.timeout.connect(self.redraw)
        workspace.changed.connect(follower.start)
        workspace.opened.connect(self.redraw)
        sound.grew.connect(self.redraw)
        workspace.view_changed.connect(self.update)
        workspace.playhead_moved.connect(self._move_playhead)

    @property
    def axis(self) -> Axis:
        whole = (0.0, self._workspace.recording.duration_s)
        return Axis.across(self.width(), self.devicePixelRatioF(), whole)

    def redraw(self) -> None:
        self._picture = None
        self.update()
        if self._workspace.is_open:
            annotation = self._workspace.annotation
            strips = _has_codes(annotation) + bool(annotation.ratings)
            if (height := TOP + SPEAKERS + strips * STRIP + FOOT) != self.height():
                self.setFixedHeight(height)
                self.height_changed.emit()

    def described(self, time_s: float) -> list[str]:
        """Return a line for each doubt, code and rating at a time, or within two pixels of it."""
        session, reach_s = self._workspace.session, 2 * self.axis.pixel_s
        coded = (episode.segment for episode in episodes(session.annotation))
        return [
            *stretches_at(session, time_s),
            *(
                f"{code.text}, {clock(code.start_s)} to {clock(code.end_s)}"
                for code in coded
                if code.start_s - reach_s <= time_s <= code.end_s + reach_s
            ),
            *(
                f"{rating.scale}: {rating.value:g}"
                for rating in session.annotation.ratings
                if rating.start_s <= time_s < rating.end_s
            ),
        ]

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._workspace.is_open:
            lines = self.described(self.axis.time_s(event.x())) or [HINT]
            QToolTip.showText(event.globalPos(), tooltip("\n".join(lines)), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        (start_s, end_s), time_s = self._workspace.view, self.axis.time_s(event.position().x())
        self._grip_s = time_s - start_s if start_s <= time_s <= end_s else (end_s - start_s) / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start_s, end_s = self._workspace.view
        new_s = self.axis.time_s(event.position().x()) - self._grip_s
        self._workspace.set_view(new_s, new_s + end_s - start_s)

    def _move_playhead(self, time_s: float) -> None:
        if self._workspace.is_open and (x := round(self.axis.x(time_s))) != self._playhead_x:
            for each in x, self._playhead_x:
                self.update(QRect(each - 2, 0, 5, self.height()))
            self._playhead_x = x

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._workspace.is_open:
            return
        axis, colours, height = self.axis, theme.current(), self.height() - TOP - FOOT
        if self._picture is None or self._picture.size() != self.size() * axis.density:
            self._picture = QPixmap(self.size() * axis.density)
            self._picture.setDevicePixelRatio(axis.density)
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                self._paint_session(Frame(painter, axis, colours), self._workspace.session)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            x = round(axis.x(self._workspace.playhead_s))
            painter.fillRect(x, TOP, 1, height, QColor(colours.danger))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.text), 1.5))
            painter.setBrush(faint(colours.accent, 0.1))
            painter.drawRoundedRect(axis.box(self._workspace.view, TOP - 2, height + 4), 3, 3)

    def _paint_session(self, frame: Frame, session: Session) -> None:
        axis, colours, annotation = frame.axis, frame.theme, session.annotation
        whole = axis.band(TOP, self.height() - TOP - FOOT)
        frame.painter.fillRect(self.rect(), QColor(colours.window))
        frame.painter.fillRect(whole, QColor(colours.surface))
        heading = QRectF(INSET, TOP, GUTTER - INSET - 8, SPEAKERS)
        frame.write(heading, "Session", colours.text)
        frame.write(heading, clock(axis.end_s), colours.muted, RIGHT)
        self._paint_speech(frame, annotation)
        paint_stretches(frame, session, TOP - 7, 5)
        font = frame.painter.font()
        font.setPixelSize(STRIP - 3)
        frame.painter.setFont(font)
        top = TOP + SPEAKERS
        for title, paint, wanted in (
            ("Codes", _paint_codes, _has_codes(annotation)),
            ("Ratings", _paint_ratings, annotation.ratings),
        ):
            if wanted:
                frame.write(QRectF(INSET, top, heading.width(), STRIP), title, colours.muted)
                paint(frame, session, top + 2)
                top += STRIP
        for tier in annotation.of_kind(Kind.EXCLUDED):
            excluded = marked(axis.column_times_s, axis.column_s / 2, tier.spans)
            frame.pixels(whole, excluded, ["", colours.line])

    def _paint_speech(self, frame: Frame, annotation: Annotation) -> None:
        axis, colours, half_s = frame.axis, frame.theme, frame.axis.column_s / 2
        windows = axis.column_times_s[:, None] + (-half_s, half_s)
        tiers = zip(annotation.tiers, lane_colours(annotation, colours), strict=True)
        speech = [(tier, colour) for tier, colour in tiers if tier.kind in SPEECH]
        if not any(tier.segments for tier, _ in speech) and (summary := self._sound.summary):
            loudness = (summary.peaks(0, axis.end_s, axis.columns) / summary.levels[:, None]).max(0)
            inked = np.abs(np.linspace(-2, 2, round(SPEAKERS * axis.density)))[:, None] < loudness
            frame.pixels(axis.band(TOP, SPEAKERS), inked.view(np.uint8), ["", colours.wave])
            return
        for at, (tier, colour) in enumerate(speech):
            share = spans.covered_s(tier.spans, windows) / (2 * half_s)
            shades = [theme.mix(colour, colours.surface, n / SHADES) for n in range(SHADES + 1)]
            height, state = SPEAKERS / len(speech), review_state(tier)
            strip = axis.band(TOP + at * height + 1, height - 2)
            frame.pixels(strip, np.rint(share * SHADES).astype(np.uint8), shades)
            doubts = spans.union(tier.spans[state.doubtful], state.missed)
            marks = marked(axis.column_times_s, half_s, doubts)
            frame.pixels(axis.band(TOP - 7, 4), marks, ["", colours.warning])


def _has_codes(annotation: Annotation) -> bool:
    return any(tier.segments for tier in annotation.of_kind(Kind.CODES))


def _paint_codes(frame: Frame, session: Session, top: float) -> None:
    """Paint the longest episodes first, so that none hides a shorter one."""
    colours = code_colours(session.codebook, frame.theme)
    coded = [episode.segment for episode in episodes(session.annotation)]
    for code in sorted(coded, key=lambda code: -code.duration_s):
        box = frame.axis.box((code.start_s, code.end_s), top, STRIP - 3)
        box.setWidth(max(box.width(), 2))
        frame.painter.fillRect(box, QColor(colours.get(code.text, frame.theme.accent)))


def _paint_ratings(frame: Frame, session: Session, top: float) -> None:
    """Paint a line for each scale, on which a higher rating is darker."""
    ranges = rating_ranges(session)
    height = (STRIP - 3) / len(ranges)
    for rating in session.annotation.ratings:
        (low, high), line = ranges[rating.scale], list(ranges).index(rating.scale)
        box = frame.axis.box((rating.start_s, rating.end_s), top + line * height, height)
        strength = (rating.value - low + 1) / (high - low + 1)
        frame.painter.fillRect(box.adjusted(0, 0, -1, 0), faint(frame.theme.muted, 0.75 * strength))
