"""Choosing the timeline's rows, and painting them with the selection and the playhead on top."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QObject, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from annotator.diarization.merge import Detection
from annotator.model import spans
from annotator.model.annotation import SPEECH, Kind
from annotator.model.edits.lanes import lanes_of
from annotator.model.spans import Span
from annotator.ui import theme
from annotator.ui.speaker_slots import code_colours, lane_colours, slots_of
from annotator.ui.tasks import BackgroundTasks
from annotator.ui.theme import Theme, faint
from annotator.ui.timeline.lanes import LaneRow, SpeakerRow, Talk, marked, paint_stretches
from annotator.ui.timeline.rows import GUTTER, Axis, Frame, GapRow, Row, stack
from annotator.ui.timeline.spectrogram import SpectrogramRow, TileStore
from annotator.ui.timeline.waveforms import ActivityRow, SpeakerColumns, WaveformStore, wave_rows
from annotator.ui.workspace import Workspace

SPECTROGRAM, ACTIVITY, EVERY_CHANNEL = "spectrogram", "activity", "every channel"
RULER = 22
MOST_OUTLINES = 100


class RowContents(QObject):
    """Builds the rows for a view, from the session and the optional rows that are on."""

    changed = Signal()
    """Something in the rows would now look different."""

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.sound = WaveformStore(workspace, tasks)
        self._tiles = TileStore(workspace, tasks, self.sound)
        self.extras: set[str] = set()
        self.compact = False
        self._gap = 0
        self.detection: Detection | None = None
        self._talk_s: list[float] = []
        workspace.changed.connect(self._add_up_talk)
        for signal in (
            workspace.changed,
            workspace.view_changed,
            workspace.guests_changed,
            self.sound.grew,
            self._tiles.grew,
        ):
            signal.connect(self.changed)

    def toggle(self, extra: str) -> None:
        self.extras ^= {extra}
        self.changed.emit()

    def set_gap(self, height: int) -> None:
        """Leave this much room under the speakers' lanes."""
        if height != self._gap:
            self._gap = height
            self.changed.emit()

    def set_detection(self, detection: Detection | None) -> None:
        self.detection = detection
        self.changed.emit()

    def rows(self, axis: Axis, theme: Theme) -> list[Row]:
        workspace = self._workspace
        voices = SpeakerColumns.of(workspace.annotation, axis, theme)
        own = self._lanes(voices, theme)
        following: dict[int, list[Row]] = defaultdict(list)
        for guest in workspace.guests:
            under = len(own) if guest.under is None else min(guest.under, len(own))
            following[under].append(LaneRow(guest.tier, None, guest.colour, guest.text_colours))
        if self._gap:
            following[max(lanes_of(workspace.annotation, *SPEECH), default=len(own))].append(
                GapRow(self._gap)
            )
        lanes = [each for at, row in enumerate(own) for each in (row, *following[at])]
        lanes += following[len(own)]
        if self.compact:
            return lanes
        outline, unfold = self.sound.outline(axis), EVERY_CHANNEL in self.extras
        rows: list[Row] = [*wave_rows(workspace.recording, outline, voices, unfold=unfold)]
        if SPECTROGRAM in self.extras:
            rows.append(SpectrogramRow(self._tiles))
        if ACTIVITY in self.extras:
            rows.append(ActivityRow(self.detection, workspace.annotation))
        return [*rows, *lanes]

    def _add_up_talk(self) -> None:
        annotation = self._workspace.annotation
        excluded = annotation.time_of(Kind.EXCLUDED)
        self._talk_s = [
            spans.total_s(tier.spans) - spans.total_s(spans.intersect(excluded, tier.spans))
            for tier in annotation.speakers
        ]

    def _lanes(self, voices: SpeakerColumns, theme: Theme) -> list[LaneRow]:
        annotation = self._workspace.annotation
        codes = code_colours(self._workspace.session.codebook, theme)
        all_talk_s = sum(self._talk_s) or 1.0
        rows: list[LaneRow] = []
        slots, talks_s = slots_of(annotation), iter(self._talk_s)
        for lane, colour in enumerate(lane_colours(annotation, theme)):
            tier = annotation.tiers[lane]
            if tier.kind is Kind.SPEAKER:
                talk_s, slot = next(talks_s), slots[tier.name]
                talk = Talk(talk_s / all_talk_s, talk_s)
                rows.append(SpeakerRow(tier, lane, colour, slot=slot, talk=talk, voices=voices))
            else:
                rows.append(LaneRow(tier, lane, colour, codes if tier.kind is Kind.CODES else None))
        for above, row in pairwise(rows):
            if above.tier.kind is row.tier.kind is Kind.CODES and above.tier.name == row.tier.name:
                row.title = ""  # it holds the codes that overlap those above
        return rows


@dataclass(frozen=True)
class Ghost:
    """The segment that a drag would leave if it ended now."""

    lane: int
    span: Span


class Canvas(QWidget):
    """Keeps the painted rows as a picture, under the selection and playhead, which move often."""

    heights_changed = Signal()
    rows_placed = Signal()

    def __init__(self, workspace: Workspace, contents: RowContents) -> None:
        super().__init__()
        self.workspace, self._contents = workspace, contents
        self._rows: list[Row] = []
        self.least_height = self.usual_height = 0
        self._picture = QPixmap()
        self._stale_rows = self._stale_picture = True
        self._playhead_s: float | None = None
        self.ghost: Ghost | None = None
        self.anchor: Ghost | None = None
        """The first boundary of a segment that is being made by keys."""
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        contents.changed.connect(self.redraw)
        workspace.selection_changed.connect(self.update)
        workspace.changed.connect(lambda: self.set_anchor(None))

    @property
    def axis(self) -> Axis:
        return Axis.across(self.width(), self.devicePixelRatioF(), self.workspace.view)

    @property
    def rows(self) -> list[Row]:
        if self._stale_rows:
            self._stale_rows = False
            self._rows = self._contents.rows(self.axis, theme.current())
            stack(self._rows, RULER, self.height())
            least = RULER + sum(row.least_height for row in self._rows)
            usual = RULER + sum(row.usual_height for row in self._rows)
            heights = least, least if self._contents.compact else usual
            if heights != (self.least_height, self.usual_height):
                self.least_height, self.usual_height = heights
                self.heights_changed.emit()
            self.rows_placed.emit()
        return self._rows

    @property
    def lanes(self) -> dict[int, LaneRow]:
        return {r.lane: r for r in self.rows if isinstance(r, LaneRow) and r.lane is not None}

    def redraw(self) -> None:
        self._stale_rows = self._stale_picture = True
        self.update()

    def set_anchor(self, anchor: Ghost | None) -> None:
        self.anchor = anchor
        self.update()

    def set_playhead(self, time_s: float | None) -> None:
        for each_s in (self._playhead_s, time_s):
            if each_s is not None:
                self.update(QRect(round(self.axis.x(each_s)) - 3, 0, 7, self.height()))
        self._playhead_s = time_s

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self.workspace.is_open and self._contents.sound.summary):
            return  # also while it closes, when a progress bar may repaint the window
        density = self.devicePixelRatioF()
        if self._picture.size() != self.size() * density:
            self._picture = QPixmap(self.size() * density)
            self._picture.setDevicePixelRatio(density)
            self._stale_rows = self._stale_picture = True
        axis, colours = self.axis, theme.current()
        if self._stale_picture:
            self._stale_picture = False
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                self._paint_rows(Frame(painter, axis, colours))
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            self._paint_selection(Frame(painter, axis, colours))

    def _paint_rows(self, frame: Frame) -> None:
        painter, axis, colours = frame.painter, frame.axis, frame.theme
        painter.fillRect(self.rect(), QColor(colours.surface))
        painter.fillRect(0, 0, GUTTER, self.height(), QColor(colours.window))
        painter.fillRect(0, 0, self.width(), RULER, QColor(colours.window))
        for x, text in axis.ticks():
            painter.fillRect(round(x), RULER - 9, 1, 9, QColor(colours.wave))
            if x + 60 < self.width():
                frame.write(QRectF(x + 4, 0, 90, RULER), text, colours.muted)
        for row in self.rows:
            row.paint_heading(frame)
        painter.setClipRect(axis.band(0, self.height()))
        for row in self.rows:
            row.paint(frame)
        if self.rows and not isinstance(self.rows[0], LaneRow):
            paint_stretches(frame, self.workspace.session, RULER + 1, 16)
        self._veil_excluded(frame)
        painter.setClipping(False)
        for row in self.rows:
            if row.title:
                painter.fillRect(0, row.top, self.width(), 1, QColor(colours.line))
        painter.fillRect(GUTTER - 1, RULER, 1, self.height(), QColor(colours.line))

    def _veil_excluded(self, frame: Frame) -> None:
        for lane in self.lanes.values():
            if lane.tier.kind is Kind.EXCLUDED:
                shown = lane.tier.spans[frame.axis.visible(lane.tier.spans)]
                for start_s, end_s in shown[:MOST_OUTLINES].tolist():
                    box = frame.axis.box((start_s, end_s), RULER, lane.top - RULER)
                    frame.painter.fillRect(box, faint(frame.theme.surface, 0.6))
                    hatching = QBrush(QColor(frame.theme.wave), Qt.BrushStyle.BDiagPattern)
                    frame.painter.fillRect(box, hatching)

    def _paint_selection(self, frame: Frame) -> None:
        painter, axis, colours = frame.painter, frame.axis, frame.theme
        selection, lanes = self.workspace.selection, self.lanes
        if active := lanes.get(selection.lane):
            painter.fillRect(0, active.top + 1, 4, active.height - 1, QColor(colours.accent))
            painter.fillRect(0, active.top, GUTTER, active.height, faint(colours.accent, 0.08))
        painter.setClipRect(axis.band(0, self.height()))
        span = self.ghost.span if self.ghost else selection.span
        band = axis.box(span, RULER, self.height())
        if len(selection.picks) < 2 or self.ghost:
            painter.fillRect(band, faint(colours.accent, 0.1))
        painter.fillRect(QRectF(band.left(), RULER - 3, band.width(), 3), QColor(colours.accent))
        painter.setPen(QColor(colours.accent))
        for x in {round(axis.x(time_s)) for time_s in span}:
            painter.drawLine(QLineF(x, RULER, x, self.height()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.text), 2))
        if self.ghost and self.ghost.lane in lanes:
            row = lanes[self.ghost.lane]
            painter.setBrush(faint(row.colour, 0.55))
            painter.drawRoundedRect(row.box(frame, self.ghost.span), 3, 3)
        else:
            self._outline_picks(frame, lanes)
        if self.anchor:
            row = lanes[self.anchor.lane]
            flag = row.box(frame, self.anchor.span).adjusted(-1, 0, 2, 0)
            painter.fillRect(flag, QColor(row.colour))
        if self._playhead_s is not None:
            line = QRectF(round(axis.x(self._playhead_s)) - 1, 0, 2, self.height())
            painter.fillRect(line, QColor(colours.danger))

    def _outline_picks(self, frame: Frame, lanes: dict[int, LaneRow]) -> None:
        axis, picks = frame.axis, self.workspace.selection.pick_array
        for lane in np.unique(picks[:, 0]).tolist():
            row = lanes[lane]
            times = row.tier.spans[np.sort(picks[picks[:, 0] == lane, 1])]
            times = times[axis.visible(times)]
            if len(times) > MOST_OUTLINES:
                marks = marked(axis.column_times_s, axis.pixel_s / 2, times)
                frame.pixels(axis.band(row.top + 1, 4), marks, ["", frame.theme.accent])
                continue
            for start_s, end_s in times.tolist():
                frame.painter.drawRoundedRect(row.box(frame, (start_s, end_s)), 3, 3)
