"""Rating windows of time: which one is meant, stopping at its end, and the form of scales."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QSpinBox, QWidget

from annotator.model.annotation import Rating
from annotator.model.codebook import Scale
from annotator.model.edits import codes
from annotator.model.spans import Span, clock
from annotator.ui.coding.coder import Coder, free_the_keys
from annotator.ui.controls import (
    ScrollingForm,
    button,
    column,
    holding,
    isolated,
    label,
    row,
    tooltip,
)
from annotator.ui.shell.window import Window

BUTTONS_IN_ROW = 7
MOST_BUTTONS = 21
LONGEST_TICK_S = 1.0
"""A larger step of the playhead is a jump, which crosses no window's end."""


class Rater(QObject):
    """While it is `active`, the number keys rate, and the sound stops at each window's end."""

    changed = Signal()
    """Another window or scale is meant."""

    def __init__(self, window: Window, coder: Coder) -> None:
        super().__init__(window)
        self._window, self._workspace, self._coder = window, window.workspace, coder
        self.active = False
        self._at_s = self._heard_s = 0.0
        self._held_s: float | None = None
        """The end of the window that was just heard, which is meant while the playhead is there."""
        self.chosen = 0
        """The scale that the next number key rates."""
        window.player.position_changed.connect(self._stop_at_end)
        window.player.playing_changed.connect(self._note_start)
        self._workspace.playhead_moved.connect(self._follow)
        coder.changed.connect(lambda: self.set_active(self.active))
        self._workspace.opened.connect(lambda: self._move_to(0.0))

    @property
    def scales(self) -> tuple[Scale, ...]:
        return self._workspace.session.scales

    @property
    def steps(self) -> list[Span]:
        """The stretches between the ends of any scale's windows."""
        ends_s = sorted({end_s for scale in self.scales for _, end_s in self.windows(scale)})
        return list(zip([0.0, *ends_s], ends_s, strict=False))

    def windows(self, scale: Scale) -> list[Span]:
        return scale.windows(round(self._workspace.recording.duration_s, 3))

    def index(self, windows: list[Span]) -> int:
        return max(sum(start_s <= self._at_s for start_s, _ in windows) - 1, 0)

    def window_of(self, scale: Scale) -> Span:
        windows = self.windows(scale)
        return windows[self.index(windows)]

    def rating(self, scale: Scale) -> Rating | None:
        return codes.rating_of(self._workspace.annotation, scale.name, self.window_of(scale))

    def set_active(self, active: bool) -> None:
        self.active = active
        if active:
            self._follow(self._workspace.playhead_s)
            self._choose_next()

    def play(self, step: int = 0) -> None:
        """Play this window from its start, or the next or previous one."""
        steps = self.steps
        start_s, end_s = steps[min(max(self.index(steps) + step, 0), len(steps) - 1)]
        free_the_keys(self._window)
        self._window.player.stop()
        self._held_s = None
        self._workspace.seek(start_s)
        self._move_to(start_s)
        self._workspace.play(start_s, end_s)

    def rate(self, scale: Scale, value: int | None) -> None:
        span = self.window_of(scale)

        def give() -> None:
            rated = codes.rate(
                self._workspace.annotation, scale.name, span, value, self._coder.name
            )
            self._workspace.edit(f"Rate {isolated(scale.name)}", rated)
            self._choose_next(after=self.scales.index(scale))

        self._coder.then(give)

    def press(self, digit: int) -> None:
        scale = self.scales[min(self.chosen, len(self.scales) - 1)]
        if digit in scale.values:
            self.rate(scale, digit)
        else:
            self._window.say(f"{isolated(scale.name)} runs from {scale.lowest} to {scale.highest}.")

    def comment(self, scale: Scale, text: str, *, amend: bool) -> None:
        if rating := self.rating(scale):
            written = codes.comment_on(self._workspace.annotation, rating, text)
            self._workspace.edit("Comment on a Rating", written, amend=amend)

    def _choose_next(self, after: int = -1) -> None:
        """Choose the next unrated scale whose window ends with this one."""
        steps = self.steps
        end_s = steps[self.index(steps)][1] if steps else 0.0
        due = [
            at
            for at, scale in enumerate(self.scales)
            if self.window_of(scale)[1] == end_s and not self.rating(scale)
        ]
        self.chosen = next((at for at in (*(n for n in due if n > after), *due)), max(after, 0))
        if after >= 0 and not due and end_s < steps[-1][1]:
            self._window.say("This window is rated. Next window plays on.")
        self.changed.emit()

    def _move_to(self, time_s: float) -> None:
        self._at_s = time_s
        self._choose_next()

    def _follow(self, time_s: float) -> None:
        if not (self.active and self._workspace.is_open):
            return
        if self._held_s is not None and abs(time_s - self._held_s) < 0.002:
            return
        steps, self._held_s = self.steps, None
        before, self._at_s = self.index(steps), time_s
        if self.index(steps) != before:
            self._move_to(time_s)

    def _note_start(self) -> None:
        self._heard_s = self._window.player.position_s

    def _stop_at_end(self, time_s: float) -> None:
        before_s, self._heard_s = self._heard_s, time_s
        if not self.active or not 0 < time_s - before_s < LONGEST_TICK_S:
            return
        for start_s, end_s in self.steps:
            if before_s + 0.002 < end_s <= time_s + 0.001:
                self._window.player.stop()
                self._held_s = end_s
                self._workspace.seek(end_s)
                self._held_s = end_s
                self._move_to(start_s)
                self._window.say("The window ends here. Rate it, and Space plays on.")
                return


class RatingForm(QWidget):
    """The window that is being rated, and a row of values for each scale."""

    def __init__(self, window: Window, rater: Rater) -> None:
        super().__init__()
        self._window, self._workspace, self._rater = window, window.workspace, rater
        self._scales: tuple[Scale, ...] | None = None
        self.rows: list[ScaleRow] = []
        self.heading, self._form = label(role="heading"), ScrollingForm()
        self._previous, self._next = (
            button(text, partial(rater.play, step))
            for text, step in (("Previous", -1), ("Next window", 1))
        )
        moving = row(self._previous, button("Play it", rater.play), self._next)
        self._top = holding(column(self.heading, moving, margin=14, spacing=6))
        self._top.layout().setContentsMargins(14, 10, 14, 0)  # type: ignore[union-attr]
        self.setLayout(column(self._top, self._form, spacing=0))
        self._workspace.changed.connect(self._show)
        rater.changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _show(self) -> None:
        if not (self.isVisible() and self._workspace.is_open):
            return
        rater = self._rater
        if rater.scales != self._scales:
            self._scales = rater.scales
            self.rows = [ScaleRow(self._window, rater, scale) for scale in rater.scales]
            text = "The codebook has no rating scale yet."
            add = self._window.commands.button("codes.codebook", "Add one to the codebook…")
            self._form.fill(*(self.rows or (label(text, "muted", wrap=True), add)))
        self._top.setVisible(bool(self.rows))
        if steps := rater.steps:
            at = rater.index(steps)
            times = f"{clock(steps[at][0])} to {clock(steps[at][1])}"
            self.heading.setText(f"Window {at + 1} of {len(steps)}  ·  {times}")
            self._previous.setEnabled(at > 0)
            self._next.setEnabled(at < len(steps) - 1)
        for at, each in enumerate(self.rows):
            each.show_rating(chosen=at == rater.chosen)


class ScaleRow(QWidget):
    def __init__(self, window: Window, rater: Rater, scale: Scale) -> None:
        super().__init__()
        self._workspace, self._rater, self._scale = window.workspace, rater, scale
        self._title, self._count = label(role="heading", wrap=True), label(role="muted")
        self._title.setToolTip(tooltip(scale.description or scale.name))
        self.buttons: dict[int, QPushButton] = {}
        self._box: QSpinBox | None = None
        values = QGridLayout()
        values.setSpacing(4)
        rate = partial(self._rate, window)
        if len(scale.values) > MOST_BUTTONS:
            self._box = QSpinBox(minimum=scale.lowest - 1, maximum=scale.highest)
            self._box.setSpecialValueText("not rated")
            self._box.setKeyboardTracking(False)
            self._box.valueChanged.connect(lambda v: rate(v if v in scale.values else None))
            values.addWidget(self._box)
        for at, value in enumerate(() if self._box else scale.values):
            self.buttons[value] = made = choice_button(str(value), partial(rate, value))
            made.setToolTip(tooltip(scale.anchor(value) or str(value)))
            values.addWidget(made, *divmod(at, BUTTONS_IN_ROW))
        self.comment = QLineEdit(placeholderText="Comment")
        self.comment.setAccessibleName(f"Comment on {scale.name}")
        self._typing = False
        self.comment.textEdited.connect(self._write)
        self.comment.returnPressed.connect(window.page.timeline.setFocus)
        anchors = "\n".join(f"{each.value}   {each.text}" for each in scale.anchors)
        heading = row(self._title, self._count)
        heading.setStretch(0, 1)
        layout = column(heading, spacing=4)
        layout.addLayout(values)
        if anchors:
            layout.addWidget(label(anchors, "muted", wrap=True))
        layout.addWidget(self.comment)
        layout.setContentsMargins(0, 0, 0, 10)
        self.setLayout(layout)

    def show_rating(self, *, chosen: bool) -> None:
        scale, annotation = self._scale, self._workspace.annotation
        rating, windows = self._rater.rating(scale), self._rater.windows(scale)
        done = sum(each.scale == scale.name for each in annotation.ratings)
        self._title.setText(f"{'▸ ' * chosen}{isolated(scale.name)}")
        whole = scale.window_s is None
        self._count.setText("whole session" if whole else f"{done} of {len(windows)} rated")
        for value, each in self.buttons.items():
            each.setChecked(rating is not None and rating.value == value)
        if self._box:
            with QSignalBlocker(self._box):
                self._box.setValue(round(rating.value) if rating else scale.lowest - 1)
        self.comment.setEnabled(rating is not None)
        if self.comment.text() != (text := rating.comment if rating else ""):
            self._typing = False
            self.comment.setText(text)

    def _rate(self, window: Window, value: int | None) -> None:
        """Rate, or take the rating back if its own button was clicked."""
        rating = self._rater.rating(self._scale)
        again = rating is not None and rating.value == value
        window.commands.attempt(lambda: self._rater.rate(self._scale, None if again else value))
        self._rater.changed.emit()

    def _write(self, text: str) -> None:
        amend, self._typing = self._typing, True
        self._rater.comment(self._scale, text, amend=amend)


def choice_button(text: str, clicked: Callable[[], object]) -> QPushButton:
    """Return a narrow button that stays down while its value holds."""
    made = button(text, clicked)
    made.setCheckable(True)
    made.setStyleSheet("padding-left: 0; padding-right: 0")
    made.setMinimumWidth(24)
    return made
