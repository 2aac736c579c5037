"""The whole session in one strip: who talks, where the doubts are, and what is in view."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.colouring import lane_colours
from annotator.ui.standing import standing
from annotator.ui.timeline.axis import GUTTER, Axis
from annotator.ui.timeline.canvas import faint
from annotator.ui.timeline.lanes import marked
from annotator.ui.timeline.rows import INSET, Frame
from annotator.ui.timeline.sound import Sound
from annotator.ui.workspace import Workspace

FOLLOW_MS = 50
HEIGHT = 52
TOP, STRIPS = 12, 34
SHADES = 8


class Overview(QWidget):
    def __init__(self, workspace: Workspace, sound: Sound) -> None:
        super().__init__()
        self._workspace, self._sound = workspace, sound
        self._picture: QPixmap | None = None
        self._grip_s = 0.0
        self.setFixedHeight(HEIGHT)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Overview of the whole session")
        self.setToolTip("Click or drag to move. Marks along the top are doubtful places.")
        # The timeline answers an edit first; the overview follows a moment later.
        follower = QTimer(self, singleShot=True, interval=FOLLOW_MS)
        follower.timeout.connect(self.redraw)
        workspace.changed.connect(follower.start)
        workspace.opened.connect(self.redraw)
        sound.grew.connect(self.redraw)
        workspace.view_changed.connect(self.update)

    @property
    def axis(self) -> Axis:
        whole = (0.0, self._workspace.recording.duration_s)
        return Axis.across(self.width(), self.devicePixelRatioF(), whole)

    def redraw(self) -> None:
        self._picture = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        (start_s, end_s), time_s = self._workspace.view, self.axis.time_s(event.position().x())
        self._grip_s = time_s - start_s if start_s <= time_s <= end_s else (end_s - start_s) / 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start_s, end_s = self._workspace.view
        new_s = self.axis.time_s(event.position().x()) - self._grip_s
        self._workspace.set_view(new_s, new_s + end_s - start_s)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._workspace.is_open:
            return
        axis, colours = self.axis, theme.current()
        if self._picture is None or self._picture.size() != self.size() * axis.density:
            self._picture = QPixmap(self.size() * axis.density)
            self._picture.setDevicePixelRatio(axis.density)
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                self._paint_session(Frame(painter, axis, colours), self._workspace.annotation)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.text), 1.5))
            painter.setBrush(faint(colours.accent, 0.1))
            painter.drawRoundedRect(axis.box(self._workspace.view, TOP - 2, STRIPS + 4), 3, 3)

    def _paint_session(self, frame: Frame, annotation: Annotation) -> None:
        axis, colours = frame.axis, frame.theme
        frame.painter.fillRect(self.rect(), QColor(colours.window))
        frame.painter.fillRect(axis.band(TOP, STRIPS), QColor(colours.surface))
        heading = QRectF(INSET, TOP - 2, GUTTER - INSET - 8, 20)
        frame.write(heading, "Whole session", colours.text)
        frame.write(heading.translated(0, 18), clock(axis.end_s), colours.muted)
        half_s = axis.pixel_s / axis.density / 2
        windows = axis.column_times_s[:, None] + (-half_s, half_s)
        tiers = zip(annotation.tiers, lane_colours(annotation, colours), strict=True)
        speech = [(tier, colour) for tier, colour in tiers if tier.kind in SPEECH]
        if not any(tier.segments for tier, _ in speech) and (summary := self._sound.summary):
            loudness = (summary.peaks(0, axis.end_s, axis.columns) / summary.levels[:, None]).max(0)
            inked = np.abs(np.linspace(-2, 2, round(STRIPS * axis.density)))[:, None] < loudness
            frame.pixels(axis.band(TOP, STRIPS), inked.view(np.uint8), ["", colours.wave])
            speech = []
        for at, (tier, colour) in enumerate(speech):
            share = spans.covered_s(tier.spans, windows) / (2 * half_s)
            shades = [theme.mix(colour, colours.surface, n / SHADES) for n in range(SHADES + 1)]
            height = STRIPS / len(speech)
            strip = axis.band(TOP + at * height + 1, height - 2)
            frame.pixels(strip, np.rint(share * SHADES).astype(np.uint8), shades)
            doubts = marked(axis.column_times_s, half_s, tier.spans[standing(tier).doubtful])
            frame.pixels(axis.band(TOP - 7, 4), doubts, ["", colours.warning])
        for tier in annotation.of_kind(Kind.EXCLUDED):
            excluded = marked(axis.column_times_s, half_s, tier.spans)
            frame.pixels(axis.band(TOP, STRIPS), excluded, ["", colours.line])
