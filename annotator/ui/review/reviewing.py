"""Review: stepping through the places that most need a person, and playing each."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from annotator.model.annotation import SPEECH, Kind
from annotator.model.edits.lanes import lanes_of
from annotator.model.review import (
    next_place,
    open_places,
    review_progress,
    unassigned_count,
)
from annotator.ui import theme
from annotator.ui.controls import (
    ProgressBar,
    button,
    clear,
    isolated,
    label,
    row,
    sentence,
    shortened,
)
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import with_newcomers
from annotator.ui.theme import dot
from annotator.ui.workspace import Selection, Workspace

CONTEXT_S = 0.3
VIEW_S = 14.0
MOST_SPEAKER_BUTTONS = 3


class Review(QObject):
    """Selects and plays each open place in turn, and moves on when the user decides on it."""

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
        """Go back to the previous place, and select whatever is there now."""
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


class ReviewBar(QWidget):
    """The review's question, a button for each answer, and how far the review has come."""

    def __init__(
        self, workspace: Workspace, review: Review, trigger: Callable[[str], None]
    ) -> None:
        """Take a function that runs an action by its id."""
        super().__init__()
        self._workspace, self._review, self._trigger = workspace, review, trigger
        self._offered: object = None
        self.tally, self._bar, self.question = label(), ProgressBar(140), sentence("heading")
        self._accept = self._answer("Yes  (Enter)", "edit.check", "primary")
        self._speakers = row(spacing=6)
        self.setLayout(
            row(
                self.tally,
                self._bar,
                self._answer("Hear again  (Tab)", "play.toggle", "link"),
                self.question,
                self._accept,
                self._speakers,
                self._answer("Not speech  (Del)", "edit.delete"),
                self._answer("Skip  (→)", "review.skip"),
                button("Stop  (Esc)", review.stop, "link"),
                spacing=6,
            )
        )
        for signal in review.changed, workspace.selection_changed:
            signal.connect(self.refresh)

    def _answer(self, text: str, action_id: str, role: str = "") -> QPushButton:
        return button(text, partial(self._trigger, action_id), role)

    def refresh(self) -> None:
        if self._review.active:
            done, total = review_progress(self._workspace.session, thorough=self._review.thorough)
            self.tally.setText(f"Review: {done:,} of {total:,} done")
            self._bar.show_fraction(done / max(total, 1))
            self._ask()
            self._offer_speakers()

    def _ask(self) -> None:
        selection = self._workspace.selection
        if not selection.picks:
            self.question.clear()
            return
        tier = self._workspace.annotation.tiers[selection.lane]
        spoken, name = tier.kind is Kind.SPEAKER, isolated(shortened(tier.name, 20))
        self.question.setText(f"Is this {name}?  " if spoken else "Who is this?  ")
        self._accept.setVisible(spoken)

    def _offer_speakers(self) -> None:
        annotation, colours = self._workspace.annotation, theme.current()
        speakers = with_newcomers(annotation, 2 if unassigned_count(annotation) else 0)
        if (speakers, colours) != self._offered:
            self._offered = speakers, colours
            clear(self._speakers)
            for slot, name in list(speakers.items())[:MOST_SPEAKER_BUTTONS]:
                text = f"{isolated(shortened(name, 12))}  ({slot})"
                answer = self._answer(text, f"speakers.assign.{slot}")
                answer.setIcon(dot(colours.speaker(slot)))
                self._speakers.addWidget(answer)
