"""Marking time by key: codes and their intensity, notes, and ranges that are excluded."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit

from annotator.measures.settings import MeasureSettings
from annotator.measures.turns import find_floor
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.codebook import Code
from annotator.model.edits import codes, lanes, segments
from annotator.model.edits.splicing import within
from annotator.model.spans import Span, clock
from annotator.ui.coding.coder import Coder
from annotator.ui.controls import isolated
from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window
from annotator.ui.workspace import Selection, Workspace

FAMILY = "codes.apply.*"
MOMENT_S = 2.0
NEAR_S = 45.0
"""Turns are first worked out this far to each side, which keeps a key quick."""
TURNS_AROUND = 2
LINGER_S = 5.0
"""A code that is made while listening stays selected this long after its end."""


class Marker(QObject):
    """Gives codes to the selection, or else to the turn that is being heard or is at the cursor."""

    def __init__(self, window: Window, coder: Coder) -> None:
        super().__init__(window)
        self._window, self._workspace, self._coder = window, window.workspace, coder
        self._made_live: Selection | None = None
        """The code that was last given while listening on, rather than to a selection."""
        commands, workspace = window.commands, window.workspace
        commands.follow(FAMILY, lambda: workspace.session.codebook, self._actions)
        commands.set_family(
            "codes.intensity.*",
            [
                Action(
                    f"codes.intensity.{level}",
                    str(level or "None"),
                    partial(self.set_intensity, level or None),
                    (str(level),),
                    lambda: workspace.selection.is_codes(workspace.annotation),
                )
                for level in (*codes.INTENSITIES, 0)
            ],
        )
        for name, sign, arrow in (("previous", -1, "Left"), ("next", 1, "Right")):
            keys, step = (f"Ctrl+Shift+{arrow}",), partial(self._step_turn, sign)
            commands.add(Action(f"codes.{name}_turn", f"Play the {name.title()} Turn", step, keys))
        window.player.position_changed.connect(self._let_go)

    def apply(self, code: Code) -> None:
        """Code, and select the code, so that Delete, a comment and an intensity go to it."""
        heard_s = self._heard_s()
        time = targets(self._workspace, heard_s)
        self._coder.then(partial(self._add, code, time, live=heard_s is not None))

    def set_intensity(self, level: int | None) -> None:
        annotation, picks = self._workspace.annotation, self._workspace.selection.picks
        self._workspace.edit("Set Intensity", codes.set_intensity(annotation, picks, level))

    def change(self, code: Code) -> None:
        """Make the selected code another one."""
        workspace = self._workspace
        changed, picks = codes.set_code(workspace.annotation, workspace.selection.picks[0], code)
        step = f"Change to {isolated(code.name)}"
        workspace.edit(step, changed, select=Selection.of(changed, picks))

    def _add(self, code: Code, time: list[Span], *, live: bool) -> None:
        workspace = self._workspace
        coded, picks = codes.add(workspace.annotation, code, time, self._coder.name)
        if not picks:
            return
        selection, name = Selection.of(coded, picks), isolated(code.name)
        workspace.edit(f"Code as {name}", coded, select=selection)
        self._made_live = selection if live else None
        start_s, end_s = selection.span
        joined = start_s < time[0][0] - 1e-6 or end_s > time[-1][1] + 1e-6
        self._window.say(
            f"{'Joined to the same code: ' * joined}{name}, {clock(start_s)} to {clock(end_s)}. "
            "1 to 5 gives an intensity, F2 a comment, and Delete removes it."
        )

    def _heard_s(self) -> float | None:
        """Return the time that is being heard, unless the coder has selected something."""
        selection, player = self._workspace.selection, self._window.player
        free = selection.is_cursor or selection == self._made_live
        return player.position_s if player.playing and free else None

    def _let_go(self, time_s: float) -> None:
        """Unselect a code that the sound has left behind, so that stopping keeps one's place."""
        selection = self._workspace.selection
        typing = isinstance(self._window.focusWidget(), QLineEdit)
        if selection == self._made_live and time_s > selection.span[1] + LINGER_S and not typing:
            self._workspace.select(Selection((time_s, time_s), selection.lane))

    def _step_turn(self, sign: int) -> None:
        workspace, selection = self._workspace, self._workspace.selection
        at_s = self._heard_s()
        at_s = selection.span[0] if at_s is None else at_s
        turns = _turns(workspace.annotation, at_s)
        if sign < 0:
            found = [turn for turn in turns if turn.span[0] < at_s - 1e-3][-1:]
        else:
            from_s = at_s - 1e-3 if selection.is_cursor else at_s + 1e-3
            found = [turn for turn in turns if turn.span[0] > from_s][:1]
        if not found:
            self._window.say(f"There is no turn {'before' if sign < 0 else 'after'} this.")
            return
        workspace.select(found[0])
        workspace.reveal(*found[0].span)
        workspace.play(*found[0].span)

    def _actions(self) -> list[Action]:
        has_key = self._window.commands.has_key
        return [
            Action(
                f"codes.apply.{number}",
                f"{isolated(code.tier)}: {isolated(code.name)}",
                partial(self.apply, code),
                (code.key,) if code.key and not has_key(code.key, FAMILY) else (),
            )
            for number, code in enumerate(self._workspace.session.codebook, 1)
        ]


def targets(workspace: Workspace, time_s: float | None) -> list[Span]:
    """Return the turn at a time that is being heard, or the selection, or the cursor's turn."""
    annotation, selection = workspace.annotation, workspace.selection
    if time_s is None and not selection.is_cursor:
        return selection.spans(annotation)
    time_s = selection.span[0] if time_s is None else time_s
    held = [
        (lane, (tier.segments[at].start_s, tier.segments[at].end_s))
        for lane, tier in enumerate(annotation.tiers)
        if tier.kind in SPEECH
        for at in within(tier, (time_s, time_s))
    ]
    turns = [turn for turn in _turns(annotation, time_s) if turn.span[0] <= time_s < turn.span[1]]
    found = [*((turn.lane, turn.span) for turn in turns), *held]
    # Where two speak at once, the active lane says who is meant.
    found.sort(key=lambda each: each[0] != selection.lane)
    moment = round(time_s - MOMENT_S / 2, 3), round(time_s + MOMENT_S / 2, 3)
    return [found[0][1] if found else moment]


def _turns(annotation: Annotation, near_s: float, reach_s: float = NEAR_S) -> list[Selection]:
    """Return the turns around a time, in order, each as a selection in its speaker's lane."""
    span = near_s - reach_s, near_s + reach_s
    nearby = annotation
    for lane in (speakers := lanes.lanes_of(annotation, Kind.SPEAKER)):
        tier = annotation.tiers[lane]
        near = within(tier, span)
        nearby = nearby.with_tier(
            lane, replace(tier, segments=tier.segments[near.start : near.stop])
        )
    everything = spans.as_spans((-np.inf, np.inf))
    floor = find_floor(nearby, everything, MeasureSettings())
    # The outermost turns may be cut short, so look further until those that matter are not.
    before = int(np.sum(floor.turn_spans[:, 0] < near_s))
    if (before <= TURNS_AROUND and span[0] > annotation.start_s) or (
        len(floor.first) - before <= TURNS_AROUND and span[1] < annotation.end_s
    ):
        return _turns(annotation, near_s, 2 * reach_s)
    holders = floor.speaker[floor.first].tolist()
    return [
        Selection((start_s, end_s), speakers[who])
        for (start_s, end_s), who in zip(floor.turn_spans.tolist(), holders, strict=True)
    ]


def add_marks(window: Window) -> None:
    """Add the actions for notes and exclusions, which belong to the session and to no coder."""

    def selected() -> bool:
        return not window.workspace.selection.is_cursor

    window.commands.add(
        Action("codes.note", "Add a Note", partial(_add_note, window), ("Ctrl+T",)),
        Action(
            "codes.exclude", "Exclude or Include", partial(_exclude, window), ("Ctrl+K",), selected
        ),
    )


def _add_note(window: Window) -> None:
    """Start a note, or go on with one that is there already."""
    workspace, player = window.workspace, window.player
    listening = player.playing and workspace.selection.is_cursor
    time = targets(workspace, player.position_s if listening else None)
    annotation, lane = lanes.with_lane(workspace.annotation, Kind.NOTES, lanes.NOTES)
    span = time[0][0], time[-1][1]
    noted = segments.add(annotation, lane, span)
    workspace.edit("Add Note", noted, select=Selection.over(noted, lane, span))
    window.page.inspector.text.setFocus()


def _exclude(window: Window) -> None:
    """Exclude the selection from analysis, or include it again if all of it is excluded."""
    workspace, span = window.workspace, window.workspace.selection.span
    annotation, lane = lanes.with_lane(workspace.annotation, Kind.EXCLUDED, lanes.EXCLUDED)
    if len(spans.subtract(spans.as_spans(span), spans.union(annotation.tiers[lane].spans))):
        workspace.edit("Exclude from Analysis", segments.add(annotation, lane, span))
    else:
        workspace.edit("Include in Analysis", segments.erase(annotation, lane, span))
