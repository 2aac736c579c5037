"""The timeline under the pointer: clicks, drags and the wheel. A drag edits only on release."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QWheelEvent

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits import codes, segments
from annotator.model.edits.segments import Edge, Pick
from annotator.model.review import review_state
from annotator.model.spans import Span
from annotator.ui.timeline.canvas import Canvas, Ghost, RowContents
from annotator.ui.timeline.lanes import LaneRow
from annotator.ui.timeline.rows import GUTTER, Row
from annotator.ui.workspace import Selection, Workspace

GRAB_PX = 5
SNAP_PX = 6
DRAG_PX = 3
WHEEL_NOTCH = 120
Modifier = Qt.KeyboardModifier


@dataclass(frozen=True)
class Spot:
    """What lies under the pointer."""

    time_s: float
    row: Row | None = None
    lane: int | None = None
    index: int | None = None
    edge: Edge | None = None

    @classmethod
    def at(cls, canvas: Canvas, point: QPointF) -> Spot:
        axis, end_s = canvas.axis, canvas.workspace.recording.duration_s
        time_s = min(max(round(axis.time_s(point.x()), 4), 0.0), end_s)
        row = next((r for r in canvas.rows if r.top <= point.y() < r.top + r.height), None)
        if not isinstance(row, LaneRow):
            return cls(time_s, row)
        times, reach_s = row.tier.spans, GRAB_PX * axis.pixel_s
        after = int(np.searchsorted(times[:, 0], time_s, "right"))
        distances = {
            index: max(times[index, 0] - time_s, time_s - times[index, 1])
            for index in range(max(after - 1, 0), min(after + 1, len(times)))
        }
        index = min(distances, key=distances.__getitem__, default=None)
        if index is None or distances[index] > reach_s:
            return cls(time_s, row, row.lane)
        # The middle of a short segment stays free, for selecting it and for dragging it away.
        grabs = -distances[index] < min(reach_s, (times[index, 1] - times[index, 0]) / 4)
        movable = grabs and row.lane is not None and row.tier.kind is not Kind.POINTS
        edge = Edge(int(time_s > times[index].mean())) if movable else None
        return cls(time_s, row, row.lane, index, edge)

    @property
    def pick(self) -> Pick | None:
        return None if self.lane is None or self.index is None else (self.lane, self.index)


class Drag:
    """Selects a stretch of time."""

    def __init__(self, canvas: Canvas, origin: Spot) -> None:
        self.canvas, self.workspace, self.origin = canvas, canvas.workspace, origin
        self._cursor_s = canvas.workspace.selection.span if not origin.pick else ()

    def move(self, spot: Spot, snap: bool) -> None:
        lane = self.workspace.selection.lane if self.origin.lane is None else self.origin.lane
        self.workspace.select(Selection(self._span(spot, snap), lane))

    def finish(self, ghost: Ghost) -> None:
        """Make the edit that the ghost showed."""

    def _span(self, spot: Spot, snap: bool) -> Span:
        ends = [self._snapped(each.time_s) if snap else each.time_s for each in (self.origin, spot)]
        return min(ends), max(ends)

    def _snapped(self, time_s: float, but_s: float | None = None) -> float:
        """Return a nearby boundary of any lane or of the selection, or else the time itself."""
        near = list(self._cursor_s)
        for row in self.canvas.rows:
            if isinstance(row, LaneRow):
                edges = row.tier.spans.ravel()
                at = int(np.searchsorted(edges, time_s))
                near += edges[max(at - 1, 0) : at + 1].tolist()
        reach_s = SNAP_PX * self.canvas.axis.pixel_s
        near = [each for each in near if each != but_s and abs(each - time_s) <= reach_s]
        return min(near, key=lambda each: abs(each - time_s), default=time_s)


class Draw(Drag):
    """Draws a segment where a lane is empty."""

    def move(self, spot: Spot, snap: bool) -> None:
        assert self.origin.lane is not None
        self.canvas.ghost = Ghost(self.origin.lane, self._span(spot, snap))

    def finish(self, ghost: Ghost) -> None:
        drawn = segments.add(self.workspace.annotation, ghost.lane, ghost.span)
        select = Selection.over(drawn, ghost.lane, ghost.span)
        self.workspace.edit("Add Segment", drawn, select=select)


class MoveEdge(Drag):
    """Moves a segment's start or end."""

    def __init__(self, canvas: Canvas, origin: Spot, pick: Pick, edge: Edge) -> None:
        super().__init__(canvas, origin)
        self._pick, self._edge = pick, edge
        selection = self.workspace.selection
        self._cursor_s = selection.span if selection.is_cursor else ()

    def move(self, spot: Spot, snap: bool) -> None:
        annotation, (lane, index) = self.workspace.annotation, self._pick
        ends = annotation.tiers[lane].spans[index].tolist()
        time_s = round(ends[self._edge] + spot.time_s - self.origin.time_s, 4)
        time_s = self._snapped(time_s, but_s=ends[self._edge]) if snap else time_s
        edits = codes if annotation.tiers[lane].kind is Kind.CODES else segments
        low_s, high_s = edits.edge_limits(annotation, self._pick, self._edge)
        ends[self._edge] = min(max(time_s, low_s), high_s)
        self.canvas.ghost = Ghost(lane, (ends[0], ends[1]))

    def finish(self, ghost: Ghost) -> None:
        time_s = ghost.span[self._edge]
        moved, select = moved_edge(self.workspace.annotation, self._pick, self._edge, time_s)
        self.workspace.edit("Move Boundary", moved, select=select)


def moved_edge(
    annotation: Annotation, pick: Pick, edge: Edge, time_s: float
) -> tuple[Annotation, Selection]:
    """Move a boundary, and select the result. A code that comes to overlap may change its lane."""
    if annotation.tiers[pick[0]].kind is Kind.CODES:
        moved, picks = codes.move_edge(annotation, pick, edge, time_s)
    else:
        moved, picks = segments.move_edge(annotation, pick, edge, time_s), [pick]
    return moved, Selection.of(moved, picks)


class Carry(Drag):
    """Carries a segment to another speaker's lane, or within its own selects a part of it."""

    def move(self, spot: Spot, snap: bool) -> None:
        assert self.origin.pick
        tiers, (lane, index) = self.workspace.annotation.tiers, self.origin.pick
        if spot.lane is None or spot.lane == lane or tiers[spot.lane].kind not in SPEECH:
            self.canvas.ghost = None
            super().move(spot, snap)
        else:
            segment = tiers[lane].segments[index]
            self.canvas.ghost = Ghost(spot.lane, (segment.start_s, segment.end_s))

    def finish(self, ghost: Ghost) -> None:
        assert self.origin.pick
        moved = segments.reassign(self.workspace.annotation, [self.origin.pick], ghost.lane)
        self.workspace.edit("Reassign", moved, select=Selection.over(moved, ghost.lane, ghost.span))


def drag_from(canvas: Canvas, spot: Spot) -> Drag:
    if spot.lane is None:
        return Drag(canvas, spot)
    kind = canvas.workspace.annotation.tiers[spot.lane].kind
    if spot.pick and spot.edge is not None:
        return MoveEdge(canvas, spot, spot.pick, spot.edge)
    if spot.pick:
        return Carry(canvas, spot) if kind in SPEECH else Drag(canvas, spot)
    return Drag(canvas, spot) if kind in (Kind.CODES, Kind.POINTS) else Draw(canvas, spot)


class Timeline(Canvas):
    """The canvas, made to answer the pointer."""

    menu_requested = Signal(QPoint, bool)
    """Where on the screen, and whether it is for the lane's heading."""
    heading_opened = Signal()

    def __init__(self, workspace: Workspace, contents: RowContents) -> None:
        super().__init__(workspace, contents)
        self._drag: Drag | None = None
        self._pressed_at: QPointF | None = None
        """Where the button went down, until the pointer has moved far enough for a drag."""
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")
        workspace.changed.connect(self.abandon_drag)
        workspace.closing.connect(self.abandon_drag)

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    def abandon_drag(self) -> None:
        self._drag = self._pressed_at = self.ghost = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        spot = Spot.at(self, event.position())
        if event.position().x() < GUTTER:
            self._select_lane(spot)
        else:
            self._drag, self._pressed_at = drag_from(self, spot), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.workspace.is_open:
            return
        point = event.position()
        if self._drag is None:
            on_edge = point.x() >= GUTTER and Spot.at(self, point).edge is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if on_edge else Qt.CursorShape.ArrowCursor)
        elif self._pressed_at is None or (point - self._pressed_at).manhattanLength() >= DRAG_PX:
            self._pressed_at = None
            spot = Spot.at(self, point)
            self._drag.move(spot, not event.modifiers() & Modifier.ShiftModifier)
            self._scroll_towards(spot.time_s)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, ghost, clicked = self._drag, self.ghost, self._pressed_at is not None
        self.abandon_drag()
        if drag and clicked:
            self._click(drag.origin, event.modifiers())
        elif drag and ghost:
            drag.finish(ghost)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        spot = Spot.at(self, event.position())
        if event.position().x() < GUTTER:
            if spot.lane is not None:
                self.heading_opened.emit()
        elif spot.index is not None:
            self.workspace.play(*self.workspace.selection.span)
        else:
            self.workspace.play(spot.time_s, self.workspace.recording.duration_s)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        selection, heading = self.workspace.selection, False
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            spot, heading = Spot.at(self, QPointF(event.pos())), event.pos().x() < GUTTER
            in_range = selection.is_range and selection.span[0] <= spot.time_s <= selection.span[1]
            if heading or in_range:
                self._select_lane(spot)
            elif spot.pick not in selection.picks:
                self._click(spot, Modifier.NoModifier)
        self.menu_requested.emit(event.globalPos(), heading)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.position().x() < GUTTER:
            event.ignore()  # the rows scroll up and down instead
            return
        delta = event.angleDelta()
        notches = max(delta.x(), delta.y(), key=abs) / WHEEL_NOTCH
        if event.modifiers() & Modifier.ControlModifier:
            self.workspace.zoom(0.75**notches, self.axis.time_s(event.position().x()))
        else:
            self.workspace.scroll(-0.1 * notches)

    def _click(self, spot: Spot, modifiers: Modifier) -> None:
        annotation, selection = self.workspace.annotation, self.workspace.selection
        lane = selection.lane if spot.lane is None else spot.lane
        if spot.pick and modifiers & Modifier.ControlModifier:
            selection = selection.toggled(annotation, spot.pick)
        elif spot.pick and modifiers & Modifier.ShiftModifier:
            selection = selection.extended(annotation, spot.pick)
        elif spot.pick:
            selection = Selection.of(annotation, [spot.pick])
        elif isinstance(spot.row, LaneRow) and spot.index is not None:
            segment = spot.row.tier.segments[spot.index]
            selection = Selection((segment.start_s, segment.end_s), lane)
        elif missed := self._missed_at(spot):
            selection = Selection(missed, lane)
        else:
            times_s = [spot.time_s, *(selection.span if modifiers & Modifier.ShiftModifier else ())]
            selection = Selection((min(times_s), max(times_s)), lane)
        self.workspace.select(selection)

    def _missed_at(self, spot: Spot) -> Span | None:
        if spot.lane is None:
            return None
        missed = review_state(self.workspace.annotation.tiers[spot.lane]).missed.tolist()
        return next(((a, b) for a, b in missed if a <= spot.time_s <= b), None)

    def _select_lane(self, spot: Spot) -> None:
        selection = self.workspace.selection
        if spot.lane is not None and spot.lane != selection.lane:
            self.workspace.select(Selection(selection.span, spot.lane))

    def _scroll_towards(self, time_s: float) -> None:
        start_s, end_s = self.workspace.view
        beyond_s = time_s - min(max(time_s, start_s), end_s)
        if beyond_s:
            self.workspace.scroll(min(max(beyond_s / (end_s - start_s), -0.02), 0.02))
