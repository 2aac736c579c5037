"""Review: stepping through the places that need a person, in order of time, and playing each."""

from PySide6.QtCore import QObject, Signal

from annotator.model.annotation import SPEECH
from annotator.model.edits.lanes import lanes_of
from annotator.model.review import Place, is_overlap, open_places
from annotator.model.session import DoubtfulStretch
from annotator.model.spans import Span
from annotator.ui.shell.window import Window
from annotator.ui.workspace import Selection

CONTEXT_S = 0.3
OVERLAP_CONTEXT_S = 0.8
"""A second voice is easier to pick out once the ear has settled on the first."""
VIEW_S = 14.0


class Review(QObject):
    """Selects and plays each open place in turn, and moves on when the user decides on it."""

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.active = False
        self.thorough = False
        self.place: Place | None = None
        self.inside: DoubtfulStretch | None = None
        """The doubtful stretch that is being gone through, place by place."""
        self._skipped: set[tuple[int, Span]] = set()
        self._visited: list[Selection] = []
        window.workspace.decided.connect(self._move_on)
        window.workspace.closing.connect(self.stop)
        window.screen_changed.connect(self.stop)
        self.changed.connect(window.commands.refresh)
        self.changed.connect(self._share_letters)

    def start(self) -> None:
        """Go through the doubtful places, or if there are none through everything unchecked."""
        self.active, self.place, self.inside = True, None, None
        self.thorough = not open_places(self._workspace.session)
        self._skipped, self._visited = set(), []
        self._window.notices.dismiss("review")
        self._window.page.timeline.setFocus()
        self._move_on()

    def stop(self) -> None:
        if self.active:
            self.active = False
            self._window.player.stop()
            self.changed.emit()

    def skip(self) -> None:
        selection = self._workspace.selection
        self._skipped.add((selection.lane, selection.span))
        self._move_on()

    def back(self) -> None:
        """Go back to the previous place, and select whatever is there now."""
        if len(self._visited) > 1:
            self._visited.pop()
            annotation, was = self._workspace.annotation, self._visited[-1]
            lanes = sorted(lanes_of(annotation, *SPEECH), key=lambda lane: lane != was.lane)
            if lanes and is_overlap(annotation, lanes[0], was.span):
                lanes = lanes[:1]  # the other speaker's turn was never in question
            now = (Selection.over(annotation, lane, was.span) for lane in lanes)
            nothing = Selection(was.span, min(was.lane, len(annotation.tiers) - 1))
            self.place = None
            self._visit(next((each for each in now if each.picks), nothing))

    def go_inside(self) -> None:
        """Ask about each doubtful place of the present stretch, from its start."""
        if self.place and self.place.stretch:
            self.inside, self.place = self.place.stretch, None
            self._move_on()

    def _share_letters(self) -> None:
        self._window.page.inspector.takes_letters = not self.active

    def _waiting(self) -> list[Place]:
        places = open_places(self._workspace.session, thorough=self.thorough, inside=self.inside)
        return [place for place in places if (place.lane, place.span) not in self._skipped]

    def _move_on(self) -> None:
        """Visit the next place in time. At the end, come back to any that were jumped over."""
        if not self.active:
            return
        if self.inside and not self._waiting():
            self.inside = None
        from_s = self._workspace.selection.span[0] if self.place else -1.0
        if not (waiting := self._waiting()):
            self._finish()
            return
        self.place = place = next((each for each in waiting if each.span[0] >= from_s), waiting[0])
        picks = () if place.segment is None else ((place.lane, place.segment),)
        self._visited.append(Selection(place.span, place.lane, picks))
        self._visit(self._visited[-1])

    def _finish(self) -> None:
        self.stop()
        session, notices = self._workspace.session, self._window.notices
        if left := len(open_places(session, thorough=self.thorough)):
            self._window.say(f"The review is over, with {left:,} skipped.")
        elif open_places(session, thorough=True):
            text = "The review is finished: every doubtful place is settled."
            notices.post("review", text, choices={"Review the rest too": self.start})
        else:
            notices.post("review", "Every segment is checked.")

    def _visit(self, selection: Selection) -> None:
        (start_s, end_s), annotation = selection.span, self._workspace.annotation
        overlap = annotation.tiers and is_overlap(annotation, selection.lane, selection.span)
        context_s = OVERLAP_CONTEXT_S if overlap else CONTEXT_S
        self._workspace.select(selection)
        self._workspace.show_closely(start_s - 2, end_s + 2, VIEW_S)
        self.changed.emit()
        self._workspace.play(start_s - context_s, end_s + context_s)
