"""The bar above the timeline, which always says what is going on or what to do next."""

from PySide6.QtWidgets import QPushButton, QSizePolicy, QStackedWidget, QToolBar, QWidget

from annotator.ui.controls import Bar, button, holding, row, sentence
from annotator.ui.menus.export import Exporter
from annotator.ui.next_step import FIND, STAGES, NextStep, by_hand, next_step, stages_done
from annotator.ui.review import Review
from annotator.ui.review_bar import ReviewBar
from annotator.ui.window import Window


class StepBar(QToolBar):
    def __init__(self, window: Window, review: Review, exporter: Exporter) -> None:
        super().__init__("Next step", window, movable=False)
        self._window, self._review, self._exporter = window, review, exporter
        workspace = window.workspace
        self.setObjectName("steps")
        self._naming_offered = False
        self._stages = [self._stage(text) for text in STAGES.values()]
        self.advice, self._job_text, self._job_bar = sentence(), sentence(), Bar(260)
        self.next = button("", lambda: self._trigger(self._next_step().action), "primary")
        cancel = button("Cancel", self._cancel)
        self._advising = holding(row(self.advice, self.next))
        self._working = holding(row(self._job_text, self._job_bar, cancel, spacing=14))
        self._right = _stack(self._advising, self._working)
        self._stage_row = holding(row(*self._stages, spacing=2))
        self._usual = holding(row(self._stage_row, self._right, spacing=16))
        self.review_bar = ReviewBar(workspace, review, self._trigger)
        self._pages = _stack(self._usual, self.review_bar)
        self._pages.setFixedHeight(cancel.sizeHint().height() + 4)
        self.addWidget(self._pages)
        for signal in workspace.changed, workspace.closed, review.changed, exporter.exported:
            signal.connect(self._show)
        window.jobs.changed.connect(self._show_job)
        workspace.opened.connect(lambda: self._note_naming(False))
        workspace.named.connect(lambda: self._note_naming(True))
        self._show()

    def _stage(self, action: str) -> QPushButton:
        made = button("", lambda: self._trigger(action), "step")
        made.setCheckable(True)
        made.setToolTip(action)
        return made

    def _show(self) -> None:
        self._pages.setCurrentWidget(self.review_bar if self._review.active else self._usual)
        self._stage_row.setVisible(self._window.workspace.is_open)
        if self._window.workspace.is_open:
            self._show_advice()
        self._show_job()

    def _show_advice(self) -> None:
        session, step = self._window.workspace.session, self._next_step()
        done, titles = stages_done(session, exported=self._exporter.up_to_date), list(STAGES)
        if by_hand(session):
            titles[FIND] = "Mark speech"
        # One stray click must not show a blind coder the automatic result.
        self._stages[FIND].setEnabled(not by_hand(session))
        for stage, (made, title) in enumerate(zip(self._stages, titles, strict=True)):
            made.setText(f"{'✓' if done[stage] else stage + 1}  {title}")
            made.setChecked(stage == step.stage)
        self.advice.setText(step.advice)
        self.next.setText(step.button)
        self.next.setVisible(bool(step.button))

    def _show_job(self) -> None:
        jobs = self._window.jobs.shown
        self.setVisible(bool(jobs) or self._window.workspace.is_open)
        self._right.setCurrentWidget(self._working if jobs else self._advising)
        if jobs:
            job = jobs[-1]
            step = f": {job.step[0].lower()}{job.step[1:]}" if job.step not in job.title else ""
            self._job_text.setText(f"{job.title}{step}…")
            self._job_bar.show_fraction(job.fraction)

    def _next_step(self) -> NextStep:
        session, exported = self._window.workspace.session, self._exporter.up_to_date
        return next_step(session, exported=exported, naming_offered=self._naming_offered)

    def _note_naming(self, offered: bool) -> None:
        self._naming_offered = offered
        self._show()

    def _trigger(self, action: str) -> None:
        self._window.page.timeline.setFocus()
        self._window.commands.find(action).trigger()
        self._show()

    def _cancel(self) -> None:
        for job in self._window.jobs.shown[-1:]:
            job.cancel()
        self._show_job()


def _stack(*pages: QWidget) -> QStackedWidget:
    made = QStackedWidget()
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    for page in pages:
        made.addWidget(page)
    return made
