"""Review: stepping through the places that most need a person, and playing each."""

from PySide6.QtCore import QObject, Signal

from annotator.model.annotation import SPEECH
from annotator.model.edits.lanes import lanes_of
from annotator.ui.review_queue import next_place, open_places
from annotator.ui.selection import Selection
from annotator.ui.window import Window

CONTEXT_S = 0.3
VIEW_S = 14.0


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
        self.changed.connect(self._share_letters)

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

    def _share_letters(self) -> None:
        self._window.page.inspector.takes_letters = not self.active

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
