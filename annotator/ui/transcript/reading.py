"""The reading view. It lays out only the paragraphs in sight, so its cost does not grow with them.

It keeps no selection of its own: the words that are marked are those in the workspace's selection.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFont,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.spans import Span
from annotator.model.text import is_doubtful
from annotator.model.transcript import Paragraph, paragraphs, reads_alike
from annotator.ui import theme
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import lane_colours
from annotator.ui.transcript.passages import Columns, Item, Passage
from annotator.ui.workspace import Selection

STEPS = 100
"""The scroll bar's steps in each paragraph."""
LOOK_BACK = 12
"""How many paragraphs before the last that has started may still be going on."""
MOST_KEPT = 300
REFRESH_MS = 130


class Place(NamedTuple):
    """A word, by its paragraph and its number there."""

    paragraph: int
    item: int


class ReadingView(QAbstractScrollArea):
    edit_requested = Signal(object)
    menu_requested = Signal(QPoint, object)
    """Each with the `Place` of a word."""
    moved = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._workspace = window, window.workspace
        self.paragraphs: list[Paragraph] = []
        self._shown: Annotation | None = None
        self._excluded = spans.as_spans([])
        self._laid: dict[tuple[object, ...], Passage] = {}
        self._top, self._hidden = 0, 0.0
        """The first paragraph in sight, and how many pixels of it are above the view."""
        self._pressed: Place | None = None
        self._dragged: tuple[Selection, set[int]] | None = None
        self._clicked: Place | None = None
        self._dragging = False
        self._spoken: list[Place] = []
        self._marked: Span = (0.0, 0.0)
        self._following = True
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Transcript")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keys stay with the timeline.
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.verticalScrollBar().actionTriggered.connect(self._bar_moved)
        # An edit is painted on the timeline first, and a run of edits is taken in as one.
        self._refreshing = QTimer(self, interval=REFRESH_MS, singleShot=True)
        self._refreshing.timeout.connect(self.refresh)
        self._workspace.changed.connect(self._refresh_soon)
        self._workspace.closing.connect(self._forget)
        self._workspace.selection_changed.connect(self._repaint_selection)
        self._workspace.playhead_moved.connect(self._follow)
        window.player.playing_changed.connect(self._start_following)
        window.theme_changed.connect(self.viewport().update)

    # What is shown

    def refresh(self) -> None:
        """Take in the present annotation, and keep the same moment at the top."""
        if not self._workspace.is_open or reads_alike(self._shown, self._workspace.annotation):
            return
        if self._pressed:  # The words stay where they are under the pointer.
            self._refreshing.start()
            return
        top_s = self._workspace.playhead_s
        if self.paragraphs:
            top_s = self.paragraphs[self._top].start_s if self._top else 0.0
        self._shown = annotation = self._workspace.annotation
        self.paragraphs, self._spoken = paragraphs(annotation), []
        self._clicked = None
        if (excluded := annotation.time_of(Kind.EXCLUDED)).tolist() != self._excluded.tolist():
            self._excluded, self._laid = excluded, {}
        self._top = self._starting_by(top_s)
        self._scroll(0)
        self._spoken = self.places_at(self._workspace.playhead_s)

    def _refresh_soon(self) -> None:
        if self.isVisible():
            self._refreshing.start()

    def _repaint_selection(self) -> None:
        before, self._marked = self._marked, self._workspace.selection.span
        self._repaint(before, self._marked)

    def _repaint(self, *times: Span) -> None:
        """Repaint only the paragraphs that reach into these times."""
        for _, passage, y in self.in_sight() if self.isVisible() else ():
            each = passage.paragraph
            if any(start_s <= each.end_s and each.start_s <= end_s for start_s, end_s in times):
                self.viewport().update(0, int(y) - 1, self.viewport().width(), passage.height + 3)

    def _forget(self) -> None:
        self.paragraphs, self._shown, self._laid, self._spoken = [], None, {}, []
        self._top, self._hidden, self._pressed, self._clicked = 0, 0.0, None, None

    @property
    def columns(self) -> Columns:
        font = QFont(self.font())
        font.setPointSizeF(1.1 * font.pointSizeF())
        return Columns.within(self.viewport().width(), font)

    def passage(self, index: int) -> Passage:
        each = self.paragraphs[index]
        said = (each.start_s, each.end_s) if each.is_excluded else tuple(map(id, each.segments))
        key = each.lane, each.speaker, each.silence_s, each.overlaps, said
        if key not in self._laid:
            if len(self._laid) > MOST_KEPT:
                self._laid.clear()
            self._laid[key] = Passage(each, self._excluded, self.columns)
        return self._laid[key]

    def item(self, place: Place) -> Item:
        return self.passage(place.paragraph).items[place.item]

    def in_sight(self) -> Iterator[tuple[int, Passage, float]]:
        """Yield each paragraph in the view, with its top."""
        y = -self._hidden
        for index in range(self._top, len(self.paragraphs)):
            if y >= self.viewport().height():
                return
            yield index, (passage := self.passage(index)), y
            y += passage.height

    def box(self, place: Place) -> QRectF | None:
        """Return where a word is in the view, or None if its paragraph is out of sight."""
        for index, passage, y in self.in_sight():
            if index == place.paragraph:
                return next(passage.boxes(place.item, place.item)).translated(0, y)
        return None

    def place_under(self, point: QPointF) -> Place | None:
        shown = [*self.in_sight()]
        for index, passage, y in reversed(shown):
            if y <= point.y() or index == shown[0][0]:
                item = passage.item_at(point - QPointF(0, y))
                return None if item is None else Place(index, item)
        return None

    def places_at(self, time_s: float) -> list[Place]:
        """Return the words that are being said at a time, the active lane's first."""
        last, found = self._starting_by(time_s), []
        for index in range(max(last - LOOK_BACK, 0), min(last + 1, len(self.paragraphs))):
            if time_s < self.paragraphs[index].end_s:
                item = self.passage(index).item_by_time(time_s)
                found += [] if item is None else [Place(index, item)]
        lane = self._workspace.selection.lane
        return sorted(found, key=lambda place: self.paragraphs[place.paragraph].lane != lane)

    def _starting_by(self, time_s: float) -> int:
        return max(bisect_right(self.paragraphs, time_s, key=lambda each: each.start_s) - 1, 0)

    def is_selected(self, lane: int, item: Item) -> bool:
        selection, tiers = self._workspace.selection, self._workspace.annotation.tiers
        if not selection.span[0] < (item.word.start_s + item.word.end_s) / 2 < selection.span[1]:
            return False
        if self._dragged and self._dragged[0] == selection:
            return lane in self._dragged[1]
        on_speech = selection.lane < len(tiers) and tiers[selection.lane].kind in SPEECH
        return not on_speech or lane in ({at for at, _ in selection.picks} or {selection.lane})

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colours = QPainter(self.viewport()), theme.current()
        painter.fillRect(event.rect(), QColor(colours.surface))
        if self._shown is None:
            return
        by_lane = lane_colours(self._shown, colours)
        start_s, end_s = self._workspace.selection.span
        for index, passage, y in self.in_sight():
            if not event.region().intersects(QRect(0, int(y), self.width(), passage.height + 1)):
                continue
            painter.resetTransform()
            painter.translate(0, y)
            lane = passage.paragraph.lane
            if start_s < passage.paragraph.end_s and passage.paragraph.start_s < end_s:
                for box in passage.runs(lambda item, lane=lane: self.is_selected(lane, item)):  # type: ignore[misc]
                    painter.fillRect(box, theme.faint(colours.accent, 0.22))
            for place in self._spoken if start_s == end_s or self._window.player.playing else ():
                for box in passage.boxes(place.item, place.item) if place[0] == index else ():
                    painter.fillRect(box.adjusted(-2, 0, 2, 0), theme.faint(by_lane[lane], 0.35))
            passage.paint(painter, colours, by_lane[lane])

    # Scrolling and following

    def _scroll(self, pixels: float) -> None:
        """Move on by this many pixels. The last paragraph stops at the middle of the view."""
        self._hidden += pixels
        while self._hidden < 0 and self._top > 0:
            self._top -= 1
            self._hidden += self.passage(self._top).height
        last, room = len(self.paragraphs), self.viewport().height() * 0.9
        bar = self.verticalScrollBar()
        if self.paragraphs:
            while self._top < last - 1 and self._hidden >= self.passage(self._top).height:
                self._hidden -= self.passage(self._top).height
                self._top += 1
            while last > 0 and room > 0:
                last -= 1
                room -= self.passage(last).height
            self._top, self._hidden = min((self._top, max(self._hidden, 0)), (last, max(-room, 0)))
            bar.setRange(0, self._position(last, max(-room, 0)))
            bar.setPageStep(STEPS * max(sum(1 for _ in self.in_sight()) - 1, 1))
            bar.setValue(self._position(self._top, self._hidden))
        self.viewport().update()
        self.moved.emit()

    def _position(self, index: int, hidden: float) -> int:
        return round(STEPS * (index + hidden / self.passage(index).height))

    def _bar_moved(self) -> None:
        if self.paragraphs:
            self._top, steps = divmod(self.verticalScrollBar().sliderPosition(), STEPS)
            self._top = min(self._top, len(self.paragraphs) - 1)
            self._hidden = steps / STEPS * self.passage(self._top).height
            self._following = False
            self._scroll(0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._following = False
        self._scroll(-(event.pixelDelta().y() or event.angleDelta().y() / 2))

    def reveal(self, place: Place) -> None:
        """Bring a word to the upper part of the view, unless it can be seen."""
        box, height = self.box(place), self.viewport().height()
        if box is None or box.top() < 0 or box.bottom() > height:
            own = next(self.passage(place.paragraph).boxes(place.item, place.item))
            self._top, self._hidden = place.paragraph, own.top()
            self._scroll(-height / 4)

    def _start_following(self) -> None:
        self._following = True
        self.viewport().update()

    def _follow(self, time_s: float) -> None:
        """Mark the words being said. While it plays, someone who scrolled away is left there."""
        if not (self.isVisible() and self.paragraphs):
            return
        spoken, playing = self.places_at(time_s), self._window.player.playing
        if spoken != self._spoken:
            changed = (self.paragraphs[place.paragraph] for place in (*self._spoken, *spoken))
            self._repaint(*((each.start_s, each.start_s) for each in changed))
            self._spoken = spoken
        elif playing:
            return
        if not (spoken or playing) and self.passage(index := self._starting_by(time_s)).items:
            items = self.passage(index).items
            spoken = [
                Place(index, max(bisect_right(items, time_s, key=lambda i: i.start_s) - 1, 0))
            ]
        if spoken and not self._dragging:
            place = min(spoken) if playing else spoken[0]
            box = self.box(place)
            self._following |= box is not None and 0 <= box.top() < self.viewport().height()
            if self._following or not playing:
                self.reveal(place)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        if self._workspace.is_open:
            self._follow(self._workspace.playhead_s)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._laid.clear()
        self._scroll(0)

    # The pointer

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._window.page.timeline.setFocus()
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._pressed = None
        self.refresh()
        place, self._clicked = self.place_under(event.position()), None
        extending = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        start = self.places_at(self._workspace.selection.span[0])[:1]
        if extending and place and start:
            self._pressed = start[0]
            self._drag_to(place)
        else:
            self._pressed, self._dragging = place, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        y = event.position().y()
        if self._pressed and (beyond := y - min(max(y, 0), self.viewport().height())):
            self._scroll(beyond / 2)
        place = self.place_under(event.position())
        if self._pressed and place and (self._dragging or place != self._pressed):
            self._drag_to(place)

    def _drag_to(self, place: Place) -> None:
        assert self._pressed
        self._dragging = True
        self.select_words(*sorted((self._pressed, place)))

    def select_words(self, first: Place, last: Place) -> None:
        """Select the time from one word to another, in the lane of the first."""
        lanes = {each.lane for each in self.paragraphs[first.paragraph : last.paragraph + 1]}
        ends = [self.item(first), self.item(last)]
        if first.paragraph < last.paragraph:
            ends += self.passage(first.paragraph).items[-1:] + self.passage(last[0]).items[:1]
        span = min(item.start_s for item in ends), max(item.end_s for item in ends)
        selection = Selection(span, self.paragraphs[first.paragraph].lane)
        self._dragged = selection, lanes
        self._workspace.select(selection)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        workspace, place, self._pressed = self._workspace, self._pressed, None
        if self._dragging:
            self._dragging = False
            workspace.reveal(workspace.selection.span[0], workspace.selection.span[0])
        elif place:
            self._clicked = place
            time_s = self.item(place).start_s
            workspace.select(Selection((time_s, time_s), self.paragraphs[place.paragraph].lane))
            workspace.reveal(time_s, time_s)
            workspace.play(time_s, workspace.recording.duration_s)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may have brought up a notice, and moved the text.
        if place := self._clicked or self.place_under(event.position()):
            self._window.player.stop()
            self._clicked = None
            self.edit_requested.emit(place)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.refresh()
        if place := self.place_under(QPointF(event.pos())):
            if not self.is_selected(self.paragraphs[place.paragraph].lane, self.item(place)):
                self.select_words(place, place)
            self.menu_requested.emit(event.globalPos(), place)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self.place_under(QPointF(event.pos()))):
            item = self.item(place)
            notes = (
                (
                    event.pos().x() < self.columns.text_x and self.paragraphs[place[0]].overlaps,
                    OVERLAP,
                ),
                (item.number < 0, "Speech without words. Double-click to write them."),
                (is_doubtful(item.word), "The recogniser is unsure. Double-click to correct it."),
            )
            QToolTip.showText(event.globalPos(), next((n for due, n in notes if due), ""), self)
            return True
        return super().viewportEvent(event)


OVERLAP = "Said during someone else's turn."
