"""The state that all parts of the window share: the session, its history, selection and view."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from annotator.audio.quality.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Kind, Tier
from annotator.model.edits.segments import Pick
from annotator.model.edits.splicing import within
from annotator.model.history import History
from annotator.model.session import Session
from annotator.model.spans import Span

SHORTEST_VIEW_S = 0.02
FIRST_VIEW_S = 30.0


@dataclass(frozen=True)
class Selection:
    """A stretch of time, the active lane, and any whole segments (the picks)."""

    span: Span = (0.0, 0.0)
    """Covers the picks if there are any. Of no length, it is the cursor."""
    lane: int = 0
    picks: tuple[Pick, ...] = ()

    @classmethod
    def of(cls, annotation: Annotation, picks: Iterable[Pick]) -> Selection:
        """Select whole segments, at least one. The last one's lane becomes the active lane."""
        picks = tuple(dict.fromkeys(picks))
        segments = [annotation.tiers[tier].segments[index] for tier, index in picks]
        span = min(each.start_s for each in segments), max(each.end_s for each in segments)
        return cls(span, picks[-1][0], picks)

    @classmethod
    def over(cls, annotation: Annotation, lane: int, span: Span) -> Selection:
        """Select the segments of a lane that share time with the span, or else the span itself."""
        picks = [(lane, index) for index in within(annotation.tiers[lane], span)]
        return cls.of(annotation, picks) if picks else cls(span, lane)

    @cached_property
    def pick_array(self) -> NDArray[np.intp]:
        return np.array(self.picks, np.intp).reshape(-1, 2)

    @property
    def is_cursor(self) -> bool:
        return not self.picks and self.span[0] == self.span[1]

    @property
    def is_range(self) -> bool:
        """Whether it is a stretch of time that was chosen freely, not by its segments."""
        return not self.picks and self.span[0] < self.span[1]

    def is_codes(self, annotation: Annotation) -> bool:
        """Return whether codes are selected, and nothing else."""
        kinds = (annotation.tiers[lane].kind for lane, _ in self.picks)
        return bool(self.picks) and all(kind is Kind.CODES for kind in kinds)

    def spans(self, annotation: Annotation) -> list[Span]:
        """Return the time of each selected segment in order, or else the selected stretch."""
        segments = [annotation.tiers[lane].segments[index] for lane, index in self.picks]
        return sorted((each.start_s, each.end_s) for each in segments) or [self.span]

    def toggled(self, annotation: Annotation, pick: Pick) -> Selection:
        """Return the selection with this segment added, or removed if it was selected."""
        if pick not in self.picks:
            return Selection.of(annotation, (*self.picks, pick))
        others = [each for each in self.picks if each != pick]
        return Selection.of(annotation, others) if others else Selection(lane=self.lane)

    def extended(self, annotation: Annotation, pick: Pick) -> Selection:
        """Return the selection extended from its latest pick in that lane up to this segment."""
        lane, index = pick
        last = next((at for tier, at in reversed(self.picks) if tier == lane), index)
        step = 1 if index >= last else -1
        run = [(lane, at) for at in range(last, index + step, step)]
        return Selection.of(annotation, (*self.picks, *run))

    def carried(self, before: Annotation, after: Annotation) -> Selection:
        """Return the same selection after an edit, without the segments that moved or went."""
        kept = []
        for tier, index in self.picks:
            if tier < len(after.tiers):
                span, spans = before.tiers[tier].spans[index], after.tiers[tier].spans
                at = int(np.searchsorted(spans[:, 0], span[0]))
                if at < len(spans) and spans[at, 1] == span[1]:
                    kept.append((tier, at))
        if kept:
            return Selection.of(after, kept)
        span = (self.span[0], self.span[0]) if self.picks else self.span
        return Selection(span, max(min(self.lane, len(after.tiers) - 1), 0))


@dataclass(frozen=True)
class GuestLane:
    """A read-only lane among the session's own. A segment's text may choose its colour."""

    tier: Tier
    colour: str
    text_colours: Mapping[str, str] = field(default_factory=dict)
    under: int | None = None
    """The session's lane that it follows, or None for the end."""


class Workspace(QObject):
    """The open recording and its session, with a signal for each kind of change.

    A window has one, which outlives the recordings that are opened in it.
    """

    opened = Signal()
    closing = Signal()
    closed = Signal()
    """Nothing is open any more, and nothing is about to be."""
    changed = Signal()
    """The session is another snapshot: after opening, an edit, undo or redo."""
    selection_changed = Signal()
    view_changed = Signal()
    guests_changed = Signal()
    play_requested = Signal(float, float)
    playhead_moved = Signal(float)
    sought = Signal(float)
    """The user jumped to this time. If sound is playing, it goes on from there."""
    decided = Signal()
    """A person accepted, reassigned or deleted the selected segments."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._history: History | None = None
        self._recording: Recording | None = None
        self._guests: dict[str, Sequence[GuestLane]] = {}
        self.check = RecordingCheck(())
        self.still_selected = False
        """Whether the selection is the one that the latest edit left."""
        self.selection = Selection()
        self.view: Span = (0.0, FIRST_VIEW_S)
        self.numbers_taken = False
        """Whether a panel in view uses the number keys, which then choose no speaker."""
        self.playhead_s = 0.0
        """What is being heard, or else where the selection starts."""

    @property
    def is_open(self) -> bool:
        return self._history is not None

    @property
    def history(self) -> History:
        if self._history is None:
            raise AnnotatorError("Open a recording first.")
        return self._history

    @property
    def recording(self) -> Recording:
        if self._recording is None:
            raise AnnotatorError("Open a recording first.")
        return self._recording

    @property
    def session(self) -> Session:
        return self.history.present

    @property
    def annotation(self) -> Annotation:
        return self.session.annotation

    @property
    def guests(self) -> list[GuestLane]:
        return [lane for lanes in self._guests.values() for lane in lanes]

    def open(
        self, recording: Recording, session: Session, check: RecordingCheck | None = None
    ) -> None:
        self._release()
        self.view = (0.0, min(FIRST_VIEW_S, recording.duration_s))
        self._hold(recording, check or RecordingCheck(recording.channels), History(session))

    def reopen(self, recording: Recording, check: RecordingCheck) -> None:
        """Go on with the same work and undo steps on other channels of the recording."""
        history = self.history
        self._release()
        self._hold(recording, check, history)

    def close(self) -> None:
        self._release()
        self.closed.emit()

    def _hold(self, recording: Recording, check: RecordingCheck, history: History) -> None:
        self._recording, self.check, self._history = recording, check, history
        self.opened.emit()
        self.changed.emit()

    def _release(self) -> None:
        if self.is_open:
            self.closing.emit()
        self._recording = self._history = None
        self._guests.clear()
        self.selection = Selection()

    def edit(
        self,
        name: str,
        result: Session | Annotation,
        *,
        select: Selection | None = None,
        amend: bool = False,
    ) -> None:
        """Make `result` the present, as one undo step. An edit that changes nothing is no step."""
        if isinstance(result, Annotation):
            result = replace(self.session, annotation=result)
        if result != self.session:
            self._move_to(self.history.after(name, result, amend=amend), select)
            self.still_selected = True
        elif select:
            self.select(select)

    def start_from(self, session: Session) -> None:
        """Make `session` the present, with nothing to undo."""
        self._move_to(History(session))

    def fill_in(self, change: Callable[[Session], Session]) -> None:
        """Apply automatic work to the present, as no undo step."""
        still_selected = self.still_selected
        self._move_to(replace(self.history, present=change(self.session)))
        self.still_selected = still_selected

    def undo(self) -> None:
        self._move_to(self.history.undone())

    def redo(self) -> None:
        self._move_to(self.history.redone())

    def _move_to(self, history: History, select: Selection | None = None) -> None:
        self.selection = select or self.selection.carried(
            self.annotation, history.present.annotation
        )
        self._history, self.still_selected = history, False
        self.changed.emit()
        self.selection_changed.emit()

    def select(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection, self.still_selected = selection, False
            self.selection_changed.emit()

    def set_view(self, start_s: float, end_s: float) -> None:
        """Show this stretch, moved and shortened as needed to stay within the recording."""
        duration_s = self.recording.duration_s
        length_s = min(max(end_s - start_s, SHORTEST_VIEW_S), duration_s)
        start_s = min(max(start_s, 0.0), duration_s - length_s)
        if (start_s, start_s + length_s) != self.view:
            self.view = (start_s, start_s + length_s)
            self.view_changed.emit()

    def scroll(self, views: float) -> None:
        """Move on by this fraction of the view's length, or back if it is negative."""
        start_s, end_s = self.view
        by_s = min(max(views * (end_s - start_s), -start_s), self.recording.duration_s - end_s)
        self.set_view(start_s + by_s, end_s + by_s)

    def zoom(self, factor: float, about_s: float) -> None:
        """Multiply the view's length, keeping that time where it is on the screen."""
        start_s, end_s = self.view
        factor = max(factor, SHORTEST_VIEW_S / (end_s - start_s))
        self.set_view(about_s + factor * (start_s - about_s), about_s + factor * (end_s - about_s))

    def reveal(self, start_s: float, end_s: float) -> None:
        """Scroll to a stretch unless it is in view, zooming out only if it would not fit."""
        if start_s < self.view[0] or end_s > self.view[1]:
            half_s = max(self.view[1] - self.view[0], 1.2 * (end_s - start_s)) / 2
            self.set_view((start_s + end_s) / 2 - half_s, (start_s + end_s) / 2 + half_s)

    def go_to(self, start_s: float, end_s: float) -> None:
        """Select a stretch of time, and show it closely enough to work on."""
        self.select(Selection((start_s, end_s), self.selection.lane))
        self.show_closely(start_s, end_s)

    def show_closely(self, start_s: float, end_s: float, view_s: float = FIRST_VIEW_S) -> None:
        """Reveal a stretch, in a view of `view_s` if the present one is over twice that."""
        if self.view[1] - self.view[0] > 2 * view_s:
            middle_s = (start_s + end_s) / 2
            self.set_view(middle_s - view_s / 2, middle_s + view_s / 2)
        self.reveal(start_s, end_s)

    def seek(self, time_s: float) -> None:
        """Put the cursor at a time, and play on from there if sound is playing."""
        time_s = min(max(round(time_s, 3), 0.0), self.recording.duration_s)
        self.select(Selection((time_s, time_s), self.selection.lane))
        self.reveal(time_s, time_s)
        self.sought.emit(time_s)
        self.move_playhead(time_s)

    def move_playhead(self, time_s: float) -> None:
        if time_s != self.playhead_s:
            self.playhead_s = time_s
            self.playhead_moved.emit(time_s)

    def play(self, start_s: float, end_s: float) -> None:
        self.play_requested.emit(start_s, end_s)

    def set_guests(self, owner: str, lanes: Sequence[GuestLane]) -> None:
        """Replace the read-only lanes that `owner` shows. They go when the recording closes."""
        self._guests[owner] = lanes
        self.guests_changed.emit()
