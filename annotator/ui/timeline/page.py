"""The page that shows a recording: the overview, the timeline and the selection's text."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QSizePolicy, QWidget

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits import codes, segments
from annotator.model.edits.segments import Pick
from annotator.model.review import review_state
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.controls import TAB_PLAYS, column, counted, isolated, label, row, shortened
from annotator.ui.speaker_slots import lane_colours
from annotator.ui.tasks import BackgroundTasks
from annotator.ui.theme import faint
from annotator.ui.timeline.canvas import RowContents
from annotator.ui.timeline.lanes import marked
from annotator.ui.timeline.pointer import Timeline
from annotator.ui.timeline.rows import GUTTER, INSET, Axis, Frame
from annotator.ui.timeline.waveforms import WaveformStore
from annotator.ui.workspace import Workspace

FOLLOW_MS = 50
HEIGHT = 52
TOP, STRIPS = 12, 34
SHADES = 8


class TimelinePage(QWidget):
    height_wanted = Signal()
    """The rows have changed, and with them `wanted_height`."""

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks) -> None:
        super().__init__()
        self._workspace = workspace
        self.contents = RowContents(workspace, tasks)
        self.overview = Overview(workspace, self.contents.sound)
        self.timeline = Timeline(workspace, self.contents)
        self.inspector = Inspector(workspace)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setWidget(self.timeline)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._column = column(self.overview, self.scroller, self.inspector, spacing=0)
        self.setLayout(self._column)
        self.inspector.text.returnPressed.connect(self.timeline.setFocus)
        workspace.selection_changed.connect(self._show_active_lane)
        self.timeline.usual_height_changed.connect(
            self.height_wanted, Qt.ConnectionType.QueuedConnection
        )

    @property
    def wanted_height(self) -> int:
        parts = (self._column.itemAt(at) for at in range(self._column.count()))
        others = (part for part in parts if part and part.widget() is not self.scroller)
        return self.timeline.usual_height + sum(part.sizeHint().height() for part in others)

    def set_toolbar(self, toolbar: QWidget) -> None:
        self._column.insertWidget(0, toolbar)

    def set_compact(self, compact: bool) -> None:
        """Show only the lanes, and those at their least height, or everything again."""
        self.contents.compact = compact
        self.contents.changed.emit()

    def redraw(self) -> None:
        self.overview.redraw()
        self.timeline.redraw()

    def _show_active_lane(self) -> None:
        if self.scroller.verticalScrollBar().maximum() and not self.timeline.dragging:
            row = self.timeline.lanes.get(self._workspace.selection.lane)
            if row:
                self.scroller.ensureVisible(0, row.top + row.height // 2, 0, row.height // 2)


class Overview(QWidget):
    """The whole session in one strip: who talks, where the doubts are, and what is in view."""

    def __init__(self, workspace: Workspace, sound: WaveformStore) -> None:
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
            doubts = marked(axis.column_times_s, half_s, tier.spans[review_state(tier).doubtful])
            frame.pixels(axis.band(TOP - 7, 4), doubts, ["", colours.warning])
        for tier in annotation.of_kind(Kind.EXCLUDED):
            excluded = marked(axis.column_times_s, half_s, tier.spans)
            frame.pixels(axis.band(TOP, STRIPS), excluded, ["", colours.line])


class Inspector(QFrame):
    """The line under the timeline that describes the selection and edits its text."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._typing_in: Pick | None = None
        self.takes_letters = True
        """False during a review, where a stray letter would take the keyboard from the answers."""
        self.summary = label()
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text = QLineEdit(maxLength=2**30)
        self.text.setProperty(TAB_PLAYS, True)
        self.text.setAccessibleName("Text of the selected segment")
        layout = row()
        layout.addWidget(self.summary, 1)
        layout.addWidget(self.text, 1)
        layout.setContentsMargins(14, 3, 10, 3)
        self.setLayout(layout)
        self.setProperty("role", "foot")
        self.text.textEdited.connect(self._write)
        workspace.changed.connect(self._show)
        workspace.selection_changed.connect(self._show)

    def start_typing(self) -> None:
        self.text.setFocus()
        self.text.selectAll()

    def take_letter(self, letter: str) -> None:
        """Start typing at the end of the selected segment's text, as Praat does."""
        if (
            self.takes_letters
            and self.text.isEnabled()
            and self.text.isVisible()
            and not self._on_code
        ):
            self.text.setFocus()
            self.text.end(False)
            self.text.insert(letter)

    @property
    def _on_code(self) -> bool:
        """If so, the field holds the code's comment, and letters are the keys of codes."""
        return self._workspace.selection.is_codes(self._workspace.annotation)

    def _show(self) -> None:
        picks, tiers = self._workspace.selection.picks, self._workspace.annotation.tiers
        one = len(picks) == 1
        text, prompt = "", "Select a segment to give it text"
        if one:
            segment = tiers[picks[0][0]].segments[picks[0][1]]
            text, prompt = segment.text, "Text for this segment (F2)"
            if self._on_code:
                text, prompt = segment.comment, "Comment on this code (F2)"
        if picks != (self._typing_in,) or text != self.text.text():
            self._typing_in = None
            self.text.setText(text)
        self.text.setEnabled(one)
        self.text.setPlaceholderText(prompt)
        self.summary.setText(self._described())

    def _described(self) -> str:
        selection = self._workspace.selection
        start_s, end_s = selection.span
        if selection.is_cursor:
            return f"Cursor at {clock(start_s, 2)}"
        times = f"{clock(start_s, 2)} – {clock(end_s, 2)}  ·  {end_s - start_s:.2f} s"
        if len(selection.picks) != 1:
            what = counted(len(selection.picks), "segment") if selection.picks else "Selection"
            return f"{what}  ·  {times}"
        lane, index = selection.picks[0]
        tier = self._workspace.annotation.tiers[lane]
        segment, parts = tier.segments[index], [isolated(tier.name), times]
        if tier.kind is Kind.CODES:
            parts[0] = isolated(shortened(segment.text, 30))
            parts += [f"intensity {segment.intensity}"] * bool(segment.intensity)
        elif tier.kind is Kind.SPEAKER and segment.checked:
            parts.append("checked")
        elif tier.kind is Kind.SPEAKER and segment.confidence is not None:
            doubt = "doubtful, " if review_state(tier).doubtful[index] else ""
            parts.append(f"{doubt}{segment.confidence:.0%} sure")
        if tier.kind is Kind.SPEAKER and segment.locked and not segment.checked:
            parts.append("locked, not checked")
        return "  ·  ".join(parts)

    def _write(self, text: str) -> None:
        """Make each key an edit, so that it is saved, and a run of them one undo step."""
        (pick,) = self._workspace.selection.picks
        amend, self._typing_in = self._typing_in == pick, pick
        name, write = (
            ("Comment", codes.set_comment) if self._on_code else ("Edit Text", segments.set_text)
        )
        self._workspace.edit(name, write(self._workspace.annotation, pick, text), amend=amend)
