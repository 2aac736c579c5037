"""Review: stepping through the places that most need a person, and playing each."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits.lanes import lanes_of
from annotator.model.edits.segments import Pick
from annotator.model.session import Session
from annotator.ui.selection import Selection
from annotator.ui.standing import doubtful_count, included, standing, unassigned_count
from annotator.ui.window import Window

CONTEXT_S = 0.3
VIEW_S = 14.0


def open_places(annotation: Annotation, *, thorough: bool) -> int:
    """Unassigned and doubtful segments, or if `thorough` all that are not checked."""
    masks = (~standing(tier).checked & included(annotation, tier) for tier in annotation.speakers)
    unchecked = sum(int(mask.sum()) for mask in masks)
    return unassigned_count(annotation) + (unchecked if thorough else doubtful_count(annotation))


def progress(session: Session, *, thorough: bool) -> tuple[int, int]:
    """How many places are settled, and of how many. It carries over when a session is reopened."""
    annotation, left = session.annotation, open_places(session.annotation, thorough=thorough)
    if thorough:
        total = sum(len(tier.segments) for tier in annotation.tiers if tier.kind in SPEECH)
    else:
        found = session.diarization.annotation if session.diarization else annotation
        total = max(open_places(found, thorough=False), left)
    return total - left, total


def next_place(
    annotation: Annotation, skipped: set[tuple[int, float]], *, thorough: bool
) -> Pick | None:
    """Unassigned speech in order, then the least sure first, then the rest in order."""
    best: list[tuple[float, Pick]] = []
    for lane in lanes_of(annotation, *SPEECH):
        tier = annotation.tiers[lane]
        state, starts_s = standing(tier), tier.spans[:, 0]
        place = starts_s / (annotation.end_s + 1)
        if tier.kind is Kind.UNASSIGNED:
            ranks = place - 2
        else:
            ranks = np.where(~state.checked & thorough, place + 2, np.inf)
            ranks = np.where(state.doubtful, state.confidence, ranks)
        ranks[np.isin(starts_s, [start_s for at, start_s in skipped if at == lane])] = np.inf
        ranks[~included(annotation, tier)] = np.inf
        if np.isfinite(ranks).any():
            best.append((ranks.min(), (lane, int(ranks.argmin()))))
    return min(best)[1] if best else None


class Review(QObject):
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.active = False
        self.thorough = False
        self._skipped: set[tuple[int, float]] = set()
        self._visited: list[Selection] = []
        window.workspace.decided.connect(self._move_on)
        window.workspace.closing.connect(self.stop)
        self.changed.connect(window.commands.refresh)

    def start(self) -> None:
        """Go through the doubtful places, or if there are none through everything unchecked."""
        self.active = True
        self.thorough = not open_places(self._workspace.annotation, thorough=False)
        self._skipped, self._visited = set(), []
        self._window.notices.dismiss("review")
        self._window.page.timeline.setFocus()
        self.changed.emit()
        self._move_on()

    def stop(self) -> None:
        if self.active:
            self.active = False
            self._window.player.stop()
            self.changed.emit()

    def skip(self) -> None:
        tiers = self._workspace.annotation.tiers
        for lane, index in self._workspace.selection.picks:
            self._skipped.add((lane, tiers[lane].segments[index].start_s))
        self._move_on()

    def back(self) -> None:
        """To the place before, and whatever is there now."""
        if len(self._visited) > 1:
            self._visited.pop()
            annotation, was = self._workspace.annotation, self._visited[-1]
            lanes = sorted(lanes_of(annotation, *SPEECH), key=lambda lane: lane != was.lane)
            now = (Selection.over(annotation, lane, was.span) for lane in lanes)
            self._visit(next((each for each in now if each.picks), Selection(was.span, lanes[0])))

    def _move_on(self) -> None:
        if not self.active:
            return
        annotation = self._workspace.annotation
        if pick := next_place(annotation, self._skipped, thorough=self.thorough):
            self._visited.append(Selection.of(annotation, [pick]))
            self._visit(self._visited[-1])
            return
        self.stop()
        if left := open_places(annotation, thorough=self.thorough):
            self._window.say(f"The review is over, with {left:,} skipped.")
        elif not self.thorough and open_places(annotation, thorough=True):
            choices = {"Review the rest too": self.start}
            self._window.notices.post("review", "Every doubtful place is settled.", choices=choices)
        else:
            self._window.notices.post("review", "Every segment is checked.")

    def _visit(self, selection: Selection) -> None:
        start_s, end_s = selection.span
        self._workspace.select(selection)
        self._workspace.show_closely(start_s - 1, end_s + 1, VIEW_S)
        self._workspace.play(start_s - CONTEXT_S, end_s + CONTEXT_S)
