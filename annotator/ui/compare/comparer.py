"""A comparison that follows the session as it is edited, and the steps through it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from annotator.agreement.comparison import Comparison, Scoring, compare
from annotator.agreement.consensus import adopt
from annotator.agreement.overlay import Overlay, disagreements
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Segment
from annotator.model.session import Session
from annotator.progress import Progress
from annotator.ui import theme
from annotator.ui.compare.sides import Side, guest_lanes
from annotator.ui.jobs import Job
from annotator.ui.window import Window
from annotator.ui.workspace import GuestLane

SETTLE_MS = 120
CONTEXT_S = 0.5
"""Played before and after a disagreement, which is often too short to judge alone."""
SHORTEST_STOP_S = 0.2
"""Nearly every boundary differs by less than this."""


@dataclass(frozen=True)
class Outcome:
    annotations: tuple[Annotation, Annotation]
    comparison: Comparison
    stops: list[Segment]
    """The disagreements that are long enough to show and step to."""
    lanes: list[GuestLane]


class Comparer(QObject):
    started = Signal()
    """The sides were chosen."""
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.sides: tuple[Side, Side] | None = None
        """The reference and the other."""
        self.scoring = Scoring()
        self.shortest_stop_s = SHORTEST_STOP_S
        self.outcome: Outcome | None = None
        self.problem = ""
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self.refresh)
        self._workspace.changed.connect(self._refresh_soon)
        self._workspace.closing.connect(self.stop)
        window.theme_changed.connect(self._refresh_soon)

    @property
    def active(self) -> bool:
        return self.sides is not None

    def start(self, reference: Side, other: Side) -> None:
        self.sides, self.outcome, self.problem = (reference, other), None, ""
        self.refresh()
        self._window.commands.refresh()
        self.started.emit()
        self.changed.emit()

    def stop(self) -> None:
        self.sides = None
        self.refresh()
        self._show(None, "")

    def refresh(self) -> None:
        self._timer.stop()
        if self._job:
            self._job.cancel()
        if self.sides:
            state = (self.sides, self._workspace.session, self.scoring, self.shortest_stop_s)
            self._job = self._window.jobs.start(
                "Comparing",
                partial(_outcome, *state, theme.current()),
                lambda outcome: self._show(outcome, ""),
                failed=lambda error: self._show(None, str(error)),
                quiet=True,
            )

    def step(self, direction: int) -> None:
        """Select and play the next disagreement after the selection, or with -1 the one before."""
        if not self.outcome:
            return
        stops, selection = self.outcome.stops, self._workspace.selection
        earlier = bisect_left(stops, selection.span[0], key=lambda stop: stop.start_s)
        later = bisect_right(stops, selection.span[0], key=lambda stop: stop.start_s)
        index = earlier - 1 if direction < 0 else earlier if selection.is_cursor else later
        if not 0 <= index < len(stops):
            where = "before" if direction < 0 else "after"
            self._window.say(f"There is no disagreement {where} this.")
            return
        stop, duration_s = stops[index], self._workspace.recording.duration_s
        self._workspace.go_to(max(stop.start_s, 0.0), min(stop.end_s, duration_s))
        self._workspace.play(
            max(stop.start_s - CONTEXT_S, 0.0), min(stop.end_s + CONTEXT_S, duration_s)
        )
        self._window.say(f"Disagreement {index + 1:,} of {len(stops):,}: {stop.text}")

    def adopt(self, side: int) -> None:
        """Make the session say what the reference (0) or the other (1) says of the selection."""
        workspace = self._workspace
        span = workspace.selection.span
        if not self.sides or span[0] == span[1]:
            raise AnnotatorError("Select a disagreement first.")
        chosen = self.sides[side].annotation(workspace.session)
        name = ("Adopt the Reference", "Adopt the Other")[side]
        workspace.edit(name, adopt(workspace.annotation, chosen, span))
        if self.outcome and any((s.start_s, s.end_s) == span for s in self.outcome.stops):
            self.step(1)

    def _refresh_soon(self) -> None:
        if self.active:
            self._timer.start()

    def _show(self, outcome: Outcome | None, problem: str) -> None:
        self.outcome, self.problem = outcome, problem
        self._workspace.set_guests("compare", outcome.lanes if outcome else [])
        self.changed.emit()


def _outcome(
    sides: tuple[Side, Side],
    session: Session,
    scoring: Scoring,
    shortest_stop_s: float,
    colours: theme.Theme,
    progress: Progress,
) -> Outcome:
    reference, other = (side.annotation(session) for side in sides)
    comparison = compare(reference, other, scoring)
    progress(0.5, "Finding the disagreements")
    differences = disagreements(Overlay.of(reference, other, comparison.scored))
    stops = [each for each in differences if each.duration_s >= shortest_stop_s - 1e-9]
    lanes = guest_lanes(sides, session, tuple(stops), colours)
    return Outcome((reference, other), comparison, stops, lanes)
