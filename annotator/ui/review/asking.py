"""What a review shows: its question under the segment, and its progress along the top."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QPushButton, QWidget

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.review import is_missed, is_overlap, open_places, progress
from annotator.model.spans import clock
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
from annotator.ui.review.reviewing import Review
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import in_a_sentence, with_newcomers
from annotator.ui.theme import dot
from annotator.ui.timeline.rows import GapRow
from annotator.ui.workspace import Selection

MOST_SPEAKER_BUTTONS = 3
POINTER = 6

type Answer = tuple[str, str, int | None]
"""A button's text, its action's id, and the slot whose colour it shows."""
SKIP: Answer = ("Skip  (→)", "review.skip", None)


def question(annotation: Annotation, selection: Selection) -> tuple[str, list[Answer]]:
    """Return what to ask about the selection, and the answers. The text is empty if nothing."""
    if not annotation.tiers or selection.is_cursor or len(selection.picks) > 1:
        return "", []
    lane, span = selection.lane, selection.span
    tier, missed = annotation.tiers[lane], not selection.picks
    if tier.kind not in SPEECH or (missed and not is_missed(annotation, lane, span)):
        return "", []
    speakers = with_newcomers(annotation, 2 if tier.kind is Kind.UNASSIGNED else 0)
    others: list[Answer] = [
        (f"{isolated(shortened(name, 12))}  ({slot})", f"speakers.assign.{slot}", slot)
        for slot, name in speakers.items()
        if name != tier.name
    ]
    del others[MOST_SPEAKER_BUTTONS:]
    nothing: Answer = ("Not speech  (Del)", "edit.delete", None)
    if tier.kind is Kind.UNASSIGNED:
        return "Who is this?", [*others, nothing, SKIP]
    who = isolated(in_a_sentence(shortened(tier.name, 20)))
    yes: Answer = ("Yes  (Enter)", "edit.add_segment" if missed else "edit.check", None)
    no: Answer = ("No  (Del)", "edit.delete", None)
    if is_overlap(annotation, lane, span):
        return f"Is {who} speaking too?", [yes, no, SKIP]
    if missed:
        return f"Is {who} speaking here?", [yes, no, SKIP]
    return f"Is this {who}?", [yes, *others, nothing, SKIP]


class QuestionCard(QWidget):
    """A speech bubble in the timeline, which points up at the place in question."""

    def __init__(self, window: Window, review: Review) -> None:
        self._timeline = window.page.timeline
        super().__init__(self._timeline)
        self._window, self._workspace, self._review = window, window.workspace, review
        self._shown: object = None
        self._point_x = 0.0
        self.question, self._answers = label(role="heading"), row(spacing=6)
        layout = row(self.question, self._answers, spacing=12)
        layout.setContentsMargins(14, POINTER + 4, 6, 4)
        self.setLayout(layout)
        self.setObjectName("question")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.hide()
        for signal in review.changed, self._workspace.selection_changed, window.theme_changed:
            signal.connect(self._ask)
        self._timeline.rows_placed.connect(self._place, Qt.ConnectionType.QueuedConnection)

    def _ask(self) -> None:
        active = self._review.active
        text, answers = (
            question(self._workspace.annotation, self._workspace.selection) if active else ("", [])
        )
        if text and (answers, theme.current()) != self._shown:
            self._shown = answers, theme.current()
            clear(self._answers)
            for answer in answers:
                self._answers.addWidget(made := self._button(*answer))
                made.show()
        self.question.setText(text)
        self.setVisible(bool(text))
        if text:
            self.adjustSize()
        if text or not active:
            self._window.page.contents.set_gap(self.height() + 3 if active else 0)
        self._place()

    def _button(self, text: str, action_id: str, slot: int | None) -> QPushButton:
        role = {"edit.check": "primary", "edit.add_segment": "primary", "review.skip": "link"}
        made = button(text, partial(self._answer, action_id), role.get(action_id, ""))
        if slot:
            made.setIcon(dot(theme.current().speaker(slot)))
        return made

    def _answer(self, action_id: str) -> None:
        self._timeline.setFocus()
        self._window.commands.trigger(action_id)

    def _place(self) -> None:
        if self.isHidden() or not self._workspace.is_open:
            return
        axis, span = self._timeline.axis, self._workspace.selection.span
        middle = (axis.x(span[0]) + axis.x(span[1])) / 2
        left = max(
            min(round(middle - self.width() / 2), self._timeline.width() - self.width() - 6), 6
        )
        gap = next(each for each in self._timeline.rows if isinstance(each, GapRow))
        self._point_x = min(max(middle - left, 16), self.width() - 16)
        self.move(left, gap.top)
        self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Move and self.isVisible():
            self._window.page.scroller.ensureWidgetVisible(self, 0, 0)
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        body, tip, x = QPainterPath(), QPainterPath(), self._point_x
        body.addRoundedRect(QRectF(self.rect()).adjusted(0.5, POINTER + 0.5, -0.5, -0.5), 9, 9)
        corners = ((x - POINTER - 1, POINTER + 1), (x, 0), (x + POINTER + 1, POINTER + 1))
        tip.addPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.current().accent))
            painter.setBrush(QColor(theme.current().tint))
            painter.drawPath(body.united(tip))


class ReviewBar(QWidget):
    """How far the review has come, and why a whole stretch is in doubt."""

    def __init__(self, window: Window, review: Review) -> None:
        super().__init__()
        self._workspace, self._review = window.workspace, review
        self.tally, self._bar, self.remark = label(), ProgressBar(180), sentence("warning")
        self._inside = button("Go through this stretch", review.go_inside)
        self.setLayout(
            row(
                self.tally,
                self._bar,
                self.remark,
                self._inside,
                window.commands.button("play.toggle", "Hear again  (Tab)", "link"),
                button("Stop  (Esc)", review.stop, "link"),
                spacing=10,
            )
        )
        review.changed.connect(self._show)

    def _show(self) -> None:
        review = self._review
        if not review.active:
            return
        session, sampled = self._workspace.session, review.place and review.place.stretch
        done, total = progress(session, thorough=review.thorough)
        self.tally.setText(f"Review: {done:,} of {total:,} done")
        self._bar.show_fraction(done / max(total, 1))
        stretch = review.inside or sampled
        self.remark.setText(
            f"{clock(stretch.start_s)} to {clock(stretch.end_s)}: {stretch.cause}"
            if stretch
            else ""
        )
        self._inside.setVisible(bool(sampled and len(open_places(session, inside=sampled)) > 1))
