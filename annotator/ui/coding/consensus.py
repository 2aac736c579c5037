"""The walk through the coders' disagreements, which builds their consensus."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import batched

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame, QWidget

from annotator.agreement.coders import Codings, tiers_of
from annotator.agreement.disputes import CodeQuestion, Question, questions, with_agreed
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.coding import CONSENSUS, coders
from annotator.model.edits import codes
from annotator.model.spans import Spans, clock
from annotator.ui import theme
from annotator.ui.coding.coder import Coder
from annotator.ui.coding.rating import BUTTONS_IN_ROW, choice_button
from annotator.ui.controls import button, clear, column, holding, isolated, label, row, shortened
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import code_colours
from annotator.ui.workspace import GuestLane, Selection

CONTEXT_S = 2.0
MOST_LISTED = 4


class ConsensusWalk(QObject):
    """Shows each coder's answer at one place after another. The choices go to the consensus."""

    changed = Signal()

    def __init__(self, window: Window, coder: Coder) -> None:
        super().__init__(window)
        self._window, self._workspace, self._coder = window, window.workspace, coder
        self._codings: Codings = {}
        self.places: list[Question] = []
        self.index = 0
        self._workspace.closing.connect(self._end)
        coder.changed.connect(lambda: self._end() if coder.name != CONSENSUS else None)

    @property
    def active(self) -> bool:
        return bool(self._codings)

    @property
    def place(self) -> Question | None:
        return self.places[self.index] if self.places else None

    def open_places(self, consensus: Annotation | None = None) -> list[int]:
        consensus = consensus or self._workspace.annotation
        return [at for at, each in enumerate(self.places) if not each.is_settled(consensus)]

    def start(self, codings: Codings, scored: Spans, tolerance_s: float) -> None:
        """Begin with all that the coders agree on, or go on with the consensus so far."""
        self._coder.show_work_of(CONSENSUS)
        asked, consensus = questions(codings, scored, tolerance_s), self._workspace.annotation
        if not (coders(consensus) or any(t.rejected for t in consensus.of_kind(Kind.CODES))):
            consensus = with_agreed(consensus, asked)
        unused = [t for t in tiers_of(codings.values()) if t not in tiers_of([consensus])]
        lanes = (Tier(name, Kind.CODES, coder=CONSENSUS) for name in unused)
        consensus = replace(consensus, tiers=(*consensus.tiers, *lanes))
        self._codings = codings
        self.places = [each for each in asked if not (each.agreed and each.is_settled(consensus))]
        self._keep("Start the Consensus", consensus)
        self._go_to(next(iter(self.open_places()), 0))

    def stop(self) -> None:
        """Leave the walk. A finished consensus stays in view."""
        self._window.player.stop()
        self._coder.return_to_own() if self.open_places() else self._end()

    def step(self, by: int) -> None:
        self._go_to((self.index + by) % max(len(self.places), 1))

    def choose(self, names: list[str]) -> None:
        if isinstance(self.place, CodeQuestion):
            self._settle(self.place.settled(self._workspace.annotation, names))

    def rate(self, value: float) -> None:
        if self.place and not isinstance(self.place, CodeQuestion):
            self._settle(self.place.settled(self._workspace.annotation, value))

    def press(self, digit: int) -> None:
        """Take the coder with that number, or nobody with 0. For a rating, it is the value."""
        if isinstance(self.place, CodeQuestion):
            if digit <= len(self.place.answers):
                self.choose(list(self.place.answers)[digit - 1 : digit] if digit else [])
        elif digit in self.values:
            self.rate(digit)

    @property
    def values(self) -> list[float]:
        """The values that the rating in question may have."""
        place = self.place
        if place is None or isinstance(place, CodeQuestion):
            return []
        given = [rating.value for rating in place.answers.values()]
        scale = next((s for s in self._workspace.session.scales if s.name == place.scale), None)
        short = scale is not None and len(scale.values) <= 3 * BUTTONS_IN_ROW
        return sorted({*given, *(scale.values if scale and short else [sum(given) // len(given)])})

    def _settle(self, consensus: Annotation) -> None:
        self._keep("Settle a Disagreement", consensus)
        if left := self.open_places():
            self._go_to(next((at for at in left if at > self.index), left[0]))
        else:
            self._window.player.stop()
            self.changed.emit()

    def _keep(self, step: str, consensus: Annotation) -> None:
        finished = () if self.open_places(consensus) else (CONSENSUS,)
        self._workspace.edit(step, replace(consensus, finished=finished))

    def _go_to(self, index: int) -> None:
        self.index, workspace = index, self._workspace
        if place := self.place:
            start_s, end_s = place.span
            about_codes = isinstance(place, CodeQuestion)
            own = _lanes_for(workspace.annotation, place)
            # A stretch of a speaker's lane is not selected, since Delete would erase the speech.
            cursor = Selection((start_s, start_s), workspace.selection.lane)
            workspace.select(Selection(place.span, own[0]) if own else cursor)
            workspace.show_closely(start_s, end_s)
            if about_codes and self.open_places():
                workspace.play(start_s - CONTEXT_S, end_s + CONTEXT_S)
            else:
                self._window.player.stop()
        workspace.set_guests("consensus", self._lanes())
        self.changed.emit()

    def _lanes(self) -> list[GuestLane]:
        """Return each coder's lanes of the group in question."""
        place, colours = self.place, theme.current()
        if not isinstance(place, CodeQuestion):
            return []
        by_code = code_colours(self._workspace.session.codebook, colours)
        return [
            GuestLane(replace(tier, name=name), colours.accent, by_code)
            for name in place.answers
            for tier in [t for t in self._codings[name].tiers if t.name == place.tier]
            or [Tier(name, Kind.CODES)]
        ]

    def _end(self) -> None:
        if self.active:
            self._codings, self.places = {}, []
            self._workspace.set_guests("consensus", [])
            self.changed.emit()


class ConsensusCard(QFrame):
    """The question of the moment, with a button for each answer."""

    def __init__(self, window: Window, walk: ConsensusWalk) -> None:
        super().__init__()
        self._window, self._walk = window, walk
        self.setProperty("role", "notice")
        self._column = column(margin=12, spacing=5)
        self.setLayout(self._column)
        walk.changed.connect(self._show)
        window.workspace.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        walk = self._walk
        self.setVisible(walk.active)
        if not walk.active:
            return
        clear(self._column)
        left, place = walk.open_places(), walk.place
        if place is None or not left:
            text = "Everything is settled. The consensus now stands for this session in the study."
            self._add(label(text, "good", wrap=True))
        if place:
            state = f"{len(left)} left" if walk.index in left else "settled"
            self._add(
                label(f"Disagreement {walk.index + 1} of {len(walk.places)}  ·  {state}", "heading")
            )
            about = place.tier if isinstance(place, CodeQuestion) else place.scale
            times = f"{clock(place.span[0])} to {clock(place.span[1])}"
            self._add(label(f"{isolated(about)}, {times}. Which is right?", wrap=True))
            self._ask_about_codes(place) if isinstance(place, CodeQuestion) else self._ask_value()
        moves = [
            self._button(t, partial(walk.step, by), "link") for t, by in (("Back", -1), ("Skip", 1))
        ]
        end = self._button(
            "Stop for now" if left else "Done", walk.stop, "link" if left else "primary"
        )
        self._add(holding(row(*(moves if place else ()), None, end)))

    def _ask_about_codes(self, place: CodeQuestion) -> None:
        choose = self._walk.choose
        for number, (name, episodes) in enumerate(place.answers.items(), 1):
            codes_given = ", ".join(dict.fromkeys(each.text for each in episodes)) or "no code"
            text = shortened(f"{name}: {codes_given}", 30)
            self._add(self._button(f"{number}   {text}", partial(choose, [name]), "entry"))
            if episodes:
                self._add(
                    label("\n".join(map(_described, episodes[:MOST_LISTED])), "muted", wrap=True)
                )
        everyone = "Both" if len(place.answers) == 2 else "All"
        together = self._button(everyone, partial(choose, list(place.answers)))
        together.setEnabled(sum(map(bool, place.answers.values())) > 1)
        nobody = self._button(
            "0   Neither" if everyone == "Both" else "0   None", partial(choose, [])
        )
        nobody.setToolTip("To give another code instead, press its key first")
        self._add(holding(row(together, nobody)))

    def _ask_value(self) -> None:
        place, values = self._walk.place, self._walk.values
        assert place and not isinstance(place, CodeQuestion)
        for name, rating in place.answers.items():
            remark = f" – {shortened(rating.comment, 120)}" * bool(rating.comment)
            self._add(label(f"{isolated(name)}: {rating.value:g}{remark}", wrap=True))
        settled = codes.rating_of(self._window.workspace.annotation, place.scale, place.span)
        buttons = [choice_button(f"{value:g}", partial(self._walk.rate, value)) for value in values]
        for value, each in zip(values, buttons, strict=True):
            each.setChecked(settled is not None and settled.value == value)
        for some in batched(buttons, BUTTONS_IN_ROW, strict=False):
            self._add(holding(row(*some, spacing=4)))

    def _button(self, text: str, run: Callable[[], object], role: str = "") -> QWidget:
        return button(text, partial(self._window.commands.attempt, run), role)

    def _add(self, widget: QWidget) -> None:
        self._column.addWidget(widget)


def _lanes_for(consensus: Annotation, place: Question) -> list[int]:
    return (
        codes.lanes_of(consensus, place.tier, CONSENSUS) if isinstance(place, CodeQuestion) else []
    )


def _described(episode: Segment) -> str:
    parts = [f"{clock(episode.start_s)} to {clock(episode.end_s)}"]
    parts += [f"intensity {episode.intensity}"] * bool(episode.intensity)
    return ", ".join([*parts, *[shortened(episode.comment, 80)] * bool(episode.comment)])
