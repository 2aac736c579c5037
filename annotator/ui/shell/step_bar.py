"""The bar along the top, which says what is going on or what to do next."""

from dataclasses import dataclass

from PySide6.QtWidgets import QPushButton, QSizePolicy, QStackedWidget, QToolBar, QWidget

from annotator.model.annotation import SPEECH, Kind, NamedBy, is_default_name
from annotator.model.review import Place, open_places
from annotator.model.session import Session
from annotator.ui.controls import ProgressBar, button, counted, holding, row, sentence
from annotator.ui.review.asking import QuestionCard, ReviewBar
from annotator.ui.review.reviewing import Review
from annotator.ui.shell.bars import action_button, menu_button
from annotator.ui.shell.file_menu import AnnotationExporter
from annotator.ui.shell.menus import EXPORT_MENU
from annotator.ui.shell.window import Window

FIND, NAME, REVIEW, CODE, EXPORT = range(5)
STAGES = (
    ("Find speakers", "speakers.diarize"),
    ("Name them", "speakers.name"),
    ("Review", "review.start"),
    ("Code", "codes.show"),
    ("Export", "export.textgrid"),
)
"""Each stage's title, and the id of its action."""


@dataclass(frozen=True)
class NextStep:
    stage: int
    advice: str
    button: str = ""
    """Empty where the next thing is done in the timeline."""
    action_id: str = ""
    """What the button runs, where that is not the stage's own action."""


def _by_hand(session: Session) -> bool:
    """Return whether the speech is being marked without the diarizer, as in blind coding."""
    return session.diarization is None and bool(session.annotation.speakers)


def _stages_done(session: Session, places: int, *, exported: bool) -> tuple[bool, ...]:
    """Return whether each stage is done. Naming is done once every voice has a name on evidence."""
    annotation = session.annotation
    found = any(tier.segments for tier in annotation.tiers if tier.kind in SPEECH)
    unassigned = any(tier.segments for tier in annotation.of_kind(Kind.UNASSIGNED))
    everyone = len(annotation.speakers) > unassigned  # unassigned speech may be a second person's
    named = everyone and all(tier.is_identified for tier in annotation.speakers)
    return found, named, found and not places, bool(annotation.finished), exported


def _next_step(session: Session, places: list[Place], *, exported: bool) -> NextStep:
    """Return what the user should do next, given what a review would ask."""
    annotation = session.annotation
    found, named, settled, coded, _ = _stages_done(session, len(places), exported=exported)
    waiting = sum(annotation.tiers[place.lane].kind is Kind.UNASSIGNED for place in places)
    if _by_hand(session) and not (exported or len(places) > waiting):
        advice = "Press Tab to listen. Drag along a speaker's lane where they talk."
        if not found:
            return NextStep(FIND, advice)
        return (
            NextStep(EXPORT, advice, "Export TextGrid…")
            if named
            else NextStep(NAME, advice, "Who is this?")
        )
    if not found and session.diarization:
        return NextStep(FIND, "No speech was found. See the Recording tab.", "Try again")
    if not found:
        return NextStep(FIND, "Nobody has been marked in this recording yet.", "Find speakers")
    if waiting:
        advice = f"{counted(waiting, 'segment')} to give to a speaker."
        return NextStep(REVIEW, advice, "Assign speakers")
    if not named and annotation.speakers:
        guessed = any(
            t.named_by is NamedBy.ORDER and not is_default_name(t.name) for t in annotation.speakers
        )
        people = counted(len(annotation.speakers), "speaker")
        state = "The names are a guess." if guessed else f"{people} found."
        return NextStep(NAME, f"{state} Hear who is who.", "Who is this?")
    if not settled:
        advice = f"{counted(len(places), 'doubtful place')} to listen to."
        return NextStep(REVIEW, advice, "Start review")
    if (session.codebook or session.scales) and not coded:
        return NextStep(
            CODE,
            "Select some speech, and press a code's key."
            if session.codebook
            else "Listen, and rate each window.",
        )
    if exported:
        advice = "Exported. The measures are one step more."
        return NextStep(EXPORT, advice, "Feature Tables…", "export.tables")
    return NextStep(EXPORT, "Nothing doubtful is left.", "Export TextGrid…")


class StepBar(QToolBar):
    """Shows the stages with advice or a task's progress, or during a review the review's bar."""

    def __init__(self, window: Window, review: Review, exporter: AnnotationExporter) -> None:
        super().__init__("Next step", window, movable=False)
        self._window, self._review, self._exporter = window, review, exporter
        workspace = window.workspace
        self.setObjectName("steps")
        self._step = NextStep(FIND, "")
        self._stages = [self._stage(action_id) for _, action_id in STAGES]
        self.advice, self._task_text, self._task_bar = sentence(), sentence(), ProgressBar(260)
        self.next = button("", self._take_step, "primary")
        cancel = button("Cancel", self._cancel)
        self._advising = holding(row(self.advice, self.next))
        self._working = holding(row(self._task_text, self._task_bar, cancel, spacing=14))
        self._right = _stack(self._advising, self._working)
        self._stage_row = holding(row(*self._stages, spacing=2))
        self._study = action_button(window, "view.study", "study", "Study")
        self._leaving = holding(
            row(
                action_button(window, "share.clip", "clip", "Clip"),
                action_button(window, "share.copy", "share", "Share"),
                menu_button(window, window.commands.menu(EXPORT_MENU), "export", "Export"),
                spacing=2,
            )
        )
        self._usual = holding(
            row(self._study, self._stage_row, self._right, self._leaving, spacing=12)
        )
        self.review_bar = ReviewBar(window, review)
        self.question_card = QuestionCard(window, review)
        self._pages = _stack(self._usual, self.review_bar)
        self._pages.setFixedHeight(cancel.sizeHint().height() + 4)
        self.addWidget(self._pages)
        for signal in workspace.changed, window.screen_changed, review.changed, exporter.exported:
            signal.connect(self._show)
        window.tasks.changed.connect(self._show_task)
        self._show()

    def _stage(self, action_id: str) -> QPushButton:
        made = button("", lambda: self._trigger(action_id), "step")
        made.setCheckable(True)
        made.setToolTip(self._window.commands.records[action_id].text)
        return made

    def _show(self) -> None:
        self._pages.setCurrentWidget(self.review_bar if self._review.active else self._usual)
        for part in self._stage_row, self._leaving:
            part.setVisible(self._window.editing)
        self._study.setVisible(
            self._window.editing and self._window.commands["view.study"].isEnabled()
        )
        if self._window.workspace.is_open and not self._review.active:
            self._show_advice()
        self._show_task()

    def _show_advice(self) -> None:
        session, exported = self._window.workspace.session, self._exporter.up_to_date
        places = open_places(session)
        self._step = step = _next_step(session, places, exported=exported)
        done = _stages_done(session, len(places), exported=exported)
        titles = [title for title, _ in STAGES]
        if _by_hand(session):
            titles[FIND] = "Mark speech"
        # One stray click must not show a blind coder the automatic result.
        self._stages[FIND].setEnabled(not _by_hand(session))
        for stage, (made, title) in enumerate(zip(self._stages, titles, strict=True)):
            made.setText(f"{'✓' if done[stage] else stage + 1}  {title}")
            made.setChecked(stage == step.stage)
        self.advice.setText(step.advice)
        self.next.setText(step.button)
        self.next.setVisible(bool(step.button))

    def _show_task(self) -> None:
        tasks = self._window.tasks.shown
        self.setVisible(bool(tasks) or self._window.editing)
        self._right.setCurrentWidget(self._working if tasks else self._advising)
        if tasks:
            task = tasks[-1]
            step = f": {task.step[0].lower()}{task.step[1:]}" if task.step not in task.title else ""
            self._task_text.setText(f"{task.title}{step}…")
            self._task_bar.show_fraction(task.fraction)

    def _take_step(self) -> None:
        step = self._step
        self._trigger(step.action_id or STAGES[step.stage][1])

    def _trigger(self, action_id: str) -> None:
        self._window.page.timeline.setFocus()
        self._window.commands.trigger(action_id)
        self._show()

    def _cancel(self) -> None:
        for task in self._window.tasks.shown[-1:]:
            task.cancel()
        self._show_task()


def _stack(*pages: QWidget) -> QStackedWidget:
    made = QStackedWidget()
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    for page in pages:
        made.addWidget(page)
    return made
