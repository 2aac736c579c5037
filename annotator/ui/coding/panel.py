"""The Codes tab: who is coding, the codes or the rating scales, and the code that is selected."""

from functools import partial
from itertools import batched

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QStackedWidget, QWidget

from annotator.model.codebook import Code, Codebook
from annotator.model.coding import coders
from annotator.model.edits import codes
from annotator.model.edits.codes import Pick
from annotator.ui import theme
from annotator.ui.coding.codebook import CodebookKeeper, last_codebook
from annotator.ui.coding.coder import Coder, free_the_keys
from annotator.ui.coding.consensus import ConsensusCard, ConsensusWalk
from annotator.ui.coding.marking import Marker
from annotator.ui.coding.rating import Rater, RatingForm, choice_button
from annotator.ui.controls import (
    TAB_PLAYS,
    ScrollingForm,
    button,
    column,
    holding,
    isolated,
    label,
    row,
    shortened,
    tooltip,
)
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import code_colours
from annotator.ui.theme import dot

SHORT_NAME = 12
"""Codes with names up to this length stand two in a row."""


class CodesPanel(QWidget):
    def __init__(
        self, window: Window, coder: Coder, marker: Marker, rater: Rater, walk: ConsensusWalk
    ) -> None:
        super().__init__()
        self._window, self._workspace = window, window.workspace
        self._coder, self._marker, self._rater, self._walk = coder, marker, rater, walk
        self._shown: Codebook | None = None
        command = window.commands.button
        self.who = button("", self._change_coder, "link")
        self._modes = [
            choice_button(text, partial(self.choose, ratings=ratings))
            for text, ratings in (("Code", False), ("Rate", True))
        ]
        for mode in self._modes:
            mode.setFixedWidth(58)
        self._list, self.ratings = ScrollingForm(), RatingForm(window, rater)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._list)
        self._pages.addWidget(self.ratings)
        self._hidden = button("Show the codes without a name", self._show_unnamed, "link")
        self.finished = QCheckBox("I have finished")
        self.finished.setFocusPolicy(self.who.focusPolicy())
        self.finished.clicked.connect(window.commands["codes.finished"].trigger)
        self._top = holding(row(*self._modes, None, self.who, spacing=4))
        self._top.layout().setContentsMargins(14, 8, 8, 0)  # type: ignore[union-attr]
        self._foot = QFrame()
        self._foot.setProperty("role", "foot")
        self._foot.setLayout(
            row(self.finished, None, command("codes.agreement", "Agreement…"), margin=8)
        )
        self.selected = SelectedCode(window, marker)
        parts = self._top, self._hidden, ConsensusCard(window, walk), self._pages, self.selected
        self.setLayout(column(*parts, self._foot, spacing=0))
        self.layout().setStretchFactor(self._pages, 1)  # type: ignore[union-attr]
        for signal in self._workspace.changed, coder.changed, walk.changed:
            signal.connect(self._show)
        window.theme_changed.connect(self._repaint)
        self.choose(ratings=False)

    def choose(self, *, ratings: bool) -> None:
        free_the_keys(self._window)
        self._pages.setCurrentIndex(ratings)
        for at, mode in enumerate(self._modes):
            mode.setChecked(at == ratings)
        if ratings and self._workspace.selection.is_codes(self._workspace.annotation):
            self._workspace.seek(self._workspace.playhead_s)  # or the numbers give intensities
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def hideEvent(self, event: QHideEvent) -> None:
        self._take_numbers()

    def _take_numbers(self) -> None:
        workspace = self._workspace
        in_view = self.isVisible() and workspace.is_open
        rating = in_view and self._pages.currentIndex() == 1 and bool(workspace.session.scales)
        state = rating, rating or self._walk.active
        if state != (self._rater.active, workspace.numbers_taken):
            workspace.numbers_taken = state[1]
            self._rater.set_active(rating)
            self._window.commands.refresh()

    def _repaint(self) -> None:
        self._shown = None
        self._show()

    def _show(self) -> None:
        self._take_numbers()
        if not (self._workspace.is_open and self.isVisible()):
            return
        session, coder, saver = self._workspace.session, self._coder, self._window.saver
        book = Codebook(session.codebook, session.scales)
        if book != self._shown:
            self._shown = book
            self._list.fill(*(self._code_buttons(book) if book else self._introduction()))
        named = f"Coder: {isolated(shortened(coder.name, 14))}" if coder.name else "No coder's name"
        if coder.name != (saver.person or ""):
            named = f"{isolated(shortened(coder.name, 12)) or 'No name'}: leave"
        self.who.setText((named if coder.is_known else "Who is coding?").replace("&", "&&"))
        self.who.setVisible(saver.has_coders)
        self._top.setVisible(bool(book) and not self._walk.active)
        self._foot.setVisible(bool(book) and saver.has_coders and not self._walk.active)
        self._hidden.setVisible(
            bool(coder.name and coders(coder.unnamed)) and not self._walk.active
        )
        self.finished.setChecked(bool(session.annotation.finished))

    def _change_coder(self) -> None:
        visiting = self._coder.name != (self._window.saver.person or "")
        self._window.commands.attempt(self._coder.return_to_own if visiting else self._coder.ask)

    def _show_unnamed(self) -> None:
        self._window.commands.attempt(lambda: self._coder.show_work_of(""))

    def _introduction(self) -> list[QWidget]:
        text = (
            "Codes mark events, such as a rupture or crying. Ratings score every few minutes, or "
            "the whole session. Both come from a codebook, which the recordings of a study share."
        )
        command = self._window.commands.button
        widgets: list[QWidget] = [
            label(text, "muted", wrap=True),
            command("codes.codebook", "Make a codebook…"),
            command("codes.example", "Start from an example"),
            command("codes.load", "Load one from a spreadsheet…"),
        ]
        if (last := last_codebook()) and (keeper := self._window.findChild(CodebookKeeper)):
            load = partial(self._window.commands.attempt, partial(keeper.load, last))
            widgets.append(button(f"Copy that of “{shortened(last.parent.name, 18)}”", load))
        return [*widgets, *self._other_marks()]

    def _code_buttons(self, book: Codebook) -> list[QWidget]:
        colours, command = code_colours(book.codes, theme.current()), self._window.commands.button
        advice = "Select speech or words, or just listen. Then press a code's key, or click it."
        widgets: list[QWidget] = [label(advice, "muted", wrap=True)]
        for tier in book.tiers:
            group = [code for code in book.codes if code.tier == tier]
            in_row = 2 if all(len(code.name) <= SHORT_NAME for code in group) else 1
            buttons = [self._code_button(code, colours[code.name]) for code in group]
            widgets.append(label(tier, "heading", wrap=True))
            widgets += [
                holding(row(*some, spacing=4)) for some in batched(buttons, in_row, strict=False)
            ]
        turns = (
            command("codes.previous_turn", "Previous turn", "link"),
            command("codes.next_turn", "Next turn", "link"),
        )
        edit = command("codes.codebook", "Edit the codebook…", "link")
        return [*widgets, holding(row(*turns, None)), edit, *self._other_marks()]

    def _code_button(self, code: Code, colour: str) -> QWidget:
        text = isolated(shortened(code.name, 28)) + (f"  ({code.key})" if code.key else "")
        apply = partial(self._window.commands.attempt, partial(self._marker.apply, code))
        made = button(text, apply, "entry")
        made.setIcon(dot(colour))
        made.setToolTip(tooltip(code.description or code.name))
        made.setMinimumWidth(60)
        return made

    def _other_marks(self) -> list[QWidget]:
        command = self._window.commands.button
        return [
            command("codes.note", "Add a note for everyone", "link"),
            command("codes.exclude", "Exclude the selection as private", "link"),
        ]


class SelectedCode(QFrame):
    """Which code the selected episode is, its intensity and its comment."""

    def __init__(self, window: Window, marker: Marker) -> None:
        super().__init__()
        self._workspace = workspace = window.workspace
        self._typing_in: Pick | None = None
        self._listed: tuple[Code, ...] = ()
        self.setProperty("role", "foot")
        self.code = QComboBox()
        self.code.setAccessibleName("The selected code")
        self.code.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.code.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.code.activated.connect(lambda at: marker.change(self._listed[at]))
        self.levels = {
            level: choice_button(str(level or "–"), partial(self._set_level, marker, level))
            for level in (None, *codes.INTENSITIES)
        }
        self.comment = QLineEdit(placeholderText="Comment")
        self.comment.setAccessibleName("Comment on the selected code")
        self.comment.setProperty(TAB_PLAYS, True)
        self.comment.textEdited.connect(self._write)
        self.comment.returnPressed.connect(window.page.timeline.setFocus)
        top = row(self.code, window.commands.button("edit.delete", "Delete", "link"), spacing=2)
        top.setStretch(0, 1)
        if "share.clip" in window.commands.records:
            top.addWidget(window.commands.button("share.clip", "Make a clip…", "link"))
        levels = row(label("Intensity"), *self.levels.values(), spacing=4)
        self.setLayout(column(top, levels, self.comment, margin=10, spacing=5))
        workspace.selection_changed.connect(self._show)
        workspace.closed.connect(self.hide)
        self._show()

    def _show(self) -> None:
        workspace, picks = self._workspace, self._workspace.selection.picks
        one = len(picks) == 1 and workspace.selection.is_codes(workspace.annotation)
        if self.comment.hasFocus() and not one:
            self.window().page.timeline.setFocus()  # type: ignore[attr-defined]
        self.setVisible(one)
        if not one:
            return
        tier = workspace.annotation.tiers[picks[0][0]]
        episode = tier.segments[picks[0][1]]
        own, book = Code(episode.text, tier.name), workspace.session.codebook
        listed = book if any(code.label == own.label for code in book) else (own, *book)
        if listed != self._listed:
            self._listed = listed
            self.code.clear()
            self.code.addItems([code.name for code in listed])
        self.code.setCurrentIndex([code.label for code in listed].index(own.label))
        for level, each in self.levels.items():
            each.setChecked(level == episode.intensity)
        if picks[0] != self._typing_in or episode.comment != self.comment.text():
            self._typing_in = None
            self.comment.setText(episode.comment)

    def _set_level(self, marker: Marker, level: int | None) -> None:
        marker.set_intensity(level)
        self._show()

    def _write(self, text: str) -> None:
        (pick,) = self._workspace.selection.picks
        amend, self._typing_in = self._typing_in == pick, pick
        written = codes.set_comment(self._workspace.annotation, pick, text)
        self._workspace.edit("Comment", written, amend=amend)
