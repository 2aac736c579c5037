"""The review's question, with a button for each answer, and how far the review has come."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from annotator.model.annotation import Kind, default_name
from annotator.ui.controls import Bar, button, clear, label, row, sentence
from annotator.ui.menus.speakers import assign_text
from annotator.ui.review import Review
from annotator.ui.review_queue import progress
from annotator.ui.standing import unassigned_count
from annotator.ui.wording import isolated, shortened
from annotator.ui.workspace import Workspace

MOST_SPEAKER_BUTTONS = 3


class ReviewBar(QWidget):
    def __init__(
        self, workspace: Workspace, review: Review, trigger: Callable[[str], None]
    ) -> None:
        """`trigger` runs the action that has the given text."""
        super().__init__()
        self._workspace, self._review, self._trigger = workspace, review, trigger
        self._names: list[str] | None = None
        self.tally, self._bar, self.question = label(), Bar(140), sentence("heading")
        self._accept = self._answer("Yes  (Enter)", "Mark as Checked", "primary")
        self._speakers = row(spacing=6)
        self.setLayout(
            row(
                self.tally,
                self._bar,
                self._answer("Hear again  (Tab)", "Play or Stop", "link"),
                self.question,
                self._accept,
                self._speakers,
                self._answer("Not speech  (Del)", "Delete"),
                self._answer("Skip  (→)", "Skip This Place"),
                button("Stop  (Esc)", review.stop, "link"),
                spacing=6,
            )
        )
        for signal in review.changed, workspace.selection_changed:
            signal.connect(self._show)

    def _answer(self, text: str, action: str, role: str = "") -> QPushButton:
        return button(text, partial(self._trigger, action), role)

    def _show(self) -> None:
        if self._review.active:
            done, total = progress(self._workspace.session, thorough=self._review.thorough)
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
        annotation = self._workspace.annotation
        names = [tier.name for tier in annotation.speakers][:MOST_SPEAKER_BUTTONS]
        if unassigned_count(annotation):
            names += map(default_name, range(len(names), 2))
        if names != self._names:
            self._names = names
            clear(self._speakers)
            for number, name in enumerate(names, 1):
                text = f"{isolated(shortened(name, 12))}  ({number})"
                self._speakers.addWidget(self._answer(text, assign_text(name)))
