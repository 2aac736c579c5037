"""The Edit menu: undo, corrections of what is selected, and placing and nudging boundaries."""

import sys
from collections.abc import Callable
from functools import partial

from annotator.model.annotation import Kind, Tier
from annotator.model.edits import codes, segments
from annotator.model.edits.segments import Edge
from annotator.model.edits.splicing import within
from annotator.model.history import changed_segment
from annotator.model.review import is_missed, settle_missed
from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window
from annotator.ui.timeline.canvas import Ghost
from annotator.ui.timeline.pointer import moved_edge
from annotator.ui.workspace import Selection, Workspace

ENTER = ("Return", "Enter")
"""Several actions have this key, and the selection enables only one of them at a time."""


DELETE = ("Delete", "Backspace") if sys.platform == "darwin" else ("Delete",)
"""A Mac calls its Backspace key Delete. Elsewhere, people who know Praat expect it to edit text."""
NUDGE_S = 0.01
STEP_VIEWS = 0.01


def install(window: Window) -> None:
    workspace, commands = window.workspace, window.commands

    def picked() -> bool:
        return bool(workspace.selection.picks)

    def checkable() -> bool:
        return picked() and not workspace.selection.is_codes(workspace.annotation)

    def in_lane() -> bool:
        return workspace.selection.is_range and bool(workspace.annotation.tiers)

    def drawable() -> bool:
        return in_lane() and _active(workspace).kind not in (Kind.CODES, Kind.POINTS)

    def single() -> bool:
        return len(workspace.selection.picks) == 1

    for action_id, text, run, keys, enabled in (
        ("edit.undo", "Undo", _undo, ("Ctrl+Z",), lambda: workspace.history.past),
        ("edit.redo", "Redo", _redo, ("Ctrl+Y", "Ctrl+Shift+Z"), lambda: workspace.history.future),
        ("edit.add_segment", "Add a Segment", _add, ENTER, drawable),
        ("edit.check", "Mark as Checked", _check, ENTER, checkable),
        ("edit.uncheck", "Mark as Not Checked", _uncheck, ("Shift+Return",), checkable),
        ("edit.merge", "Merge", _merge, ("Ctrl+J",), picked),
        ("edit.merge_back", "Merge with the One Before", _merge_back, ("Alt+Backspace",), single),
        ("edit.delete", "Delete", _delete, DELETE, lambda: picked() or in_lane()),
    ):
        commands.add(Action(action_id, text, partial(run, workspace), keys, enabled))
    commands.add(
        Action("edit.text", "Edit Text", window.page.inspector.start_typing, ("F2",), single)
    )
    _install_boundaries(window)
    undo, redo = commands["edit.undo"], commands["edit.redo"]

    def name_steps() -> None:
        history = workspace.history
        for action, verb, steps in ((undo, "Undo", history.past), (redo, "Redo", history.future)):
            action.setText(f"{verb} {steps[-1].name}".replace("&", "&&") if steps else verb)

    workspace.changed.connect(name_steps)
    undo.triggered.connect(lambda: window.say(f"Undone: {workspace.history.future[-1].name}"))
    redo.triggered.connect(lambda: window.say(f"Redone: {workspace.history.past[-1].name}"))


def _active(workspace: Workspace) -> Tier:
    return workspace.annotation.tiers[workspace.selection.lane]


def _undo(workspace: Workspace) -> None:
    _showing_change(workspace, workspace.undo)


def _redo(workspace: Workspace) -> None:
    _showing_change(workspace, workspace.redo)


def _showing_change(workspace: Workspace, step: Callable[[], None]) -> None:
    before = workspace.annotation
    step()
    if change := changed_segment(before, workspace.annotation):
        workspace.select(Selection.over(workspace.annotation, *change))
        start_s, end_s = change[1]
        if end_s < workspace.view[0] or start_s > workspace.view[1]:
            workspace.reveal(start_s, end_s)


def _add(workspace: Workspace) -> None:
    lane, span = workspace.selection.lane, workspace.selection.span
    asked, added = (
        is_missed(workspace.annotation, lane, span),
        segments.add(workspace.annotation, lane, span),
    )
    workspace.edit("Add Segment", added, select=Selection.over(added, lane, span))
    if asked:
        workspace.decided.emit()


def _check(workspace: Workspace) -> None:
    selection = workspace.selection
    checked = segments.check(workspace.annotation, selection.picks)
    workspace.edit("Mark as Checked", checked, select=selection)
    if _active(workspace).kind is not Kind.UNASSIGNED:  # that still needs a speaker
        workspace.decided.emit()


def _uncheck(workspace: Workspace) -> None:
    unchecked = segments.check(workspace.annotation, workspace.selection.picks, False)
    workspace.edit("Mark as Not Checked", unchecked, select=workspace.selection)


def _merge(workspace: Workspace, neighbour: int = 1) -> None:
    """Merge the selected segments, or a single one with its neighbour."""
    picks, lane = workspace.selection.picks, workspace.selection.lane
    if len(picks) == 1 and 0 <= picks[0][1] + neighbour < len(_active(workspace).segments):
        picks = (*picks, (lane, picks[0][1] + neighbour))
    first = min(index for tier, index in picks if tier == lane)
    merged = segments.merge(workspace.annotation, picks)
    workspace.edit("Merge", merged, select=Selection.of(merged, [(lane, first)]))


def _merge_back(workspace: Workspace) -> None:
    _merge(workspace, -1)


def _delete(workspace: Workspace) -> None:
    annotation, selection = workspace.annotation, workspace.selection
    if selection.picks:
        left = codes.tidied(segments.delete(annotation, selection.picks))
        lane = min(selection.lane, len(left.tiers) - 1)
        workspace.edit("Delete", left, select=Selection((selection.span[0],) * 2, lane))
        if not selection.is_codes(annotation):
            workspace.decided.emit()
    elif is_missed(annotation, selection.lane, selection.span):
        workspace.edit(
            "Not Speech", settle_missed(annotation, selection.lane, selection.span, None)
        )
        workspace.decided.emit()
    else:
        workspace.edit("Delete", segments.erase(annotation, selection.lane, selection.span))


def _install_boundaries(window: Window) -> None:
    workspace = window.workspace

    def at_cursor() -> bool:
        return workspace.selection.is_cursor and bool(workspace.annotation.tiers)

    def splittable() -> bool:
        return at_cursor() and _split_lane(workspace) is not None

    def split() -> None:
        lane = _split_lane(workspace)
        assert lane is not None
        _split(workspace, lane, workspace.selection.span[0], select=True)

    def nudgeable() -> bool:
        return len(workspace.selection.picks) <= 1

    window.commands.add(
        Action("edit.split", "Split at the Cursor", split, ("Ctrl+X",), splittable),
        Action(
            "edit.add_boundary", "Add a Boundary", partial(_add_boundary, window), ENTER, at_cursor
        ),
    )
    for edge, name, modifier in ((Edge.START, "start", "Shift"), (Edge.END, "end", "Ctrl")):
        for sign, way, arrows in ((-1, "earlier", ("Left", "Up")), (1, "later", ("Right", "Down"))):
            keys = tuple(f"{modifier}+{arrow}" for arrow in arrows)
            nudge = partial(_nudge, workspace, edge=edge, sign=sign)
            action_id = f"edit.{name}_{way}"
            text = f"Nudge {name.title()} {way.title()}"
            window.commands.add(Action(action_id, text, nudge, keys, nudgeable))


def _split_lane(workspace: Workspace) -> int | None:
    """Return a lane with a segment at the cursor, preferring the active lane, or else None."""
    selection, tiers = workspace.selection, workspace.annotation.tiers
    held = [lane for lane, tier in enumerate(tiers) if within(tier, selection.span)]
    return selection.lane if selection.lane in held else next(iter(held), None)


def _split(workspace: Workspace, lane: int, time_s: float, *, select: bool) -> None:
    second = (lane, within(workspace.annotation.tiers[lane], (time_s, time_s)).start + 1)
    split = segments.split(workspace.annotation, lane, time_s)
    workspace.edit("Split", split, select=Selection.of(split, [second]) if select else None)


def _add_boundary(window: Window) -> None:
    """Add a boundary in the active lane, at the cursor or at what is being heard, as in Praat.

    Inside a segment it splits. Outside, one boundary starts a segment and the next ends it.
    """
    workspace, timeline, playing = window.workspace, window.page.timeline, window.player.playing
    lane, tier = workspace.selection.lane, workspace.annotation.tiers[workspace.selection.lane]
    time_s = round(window.player.position_s, 3) if playing else workspace.selection.span[0]
    if timeline.anchor and timeline.anchor.lane == lane:
        start_s, end_s = sorted((timeline.anchor.span[0], time_s))
        added = segments.add(workspace.annotation, lane, (start_s, end_s))
        timeline.set_anchor(None)
        workspace.edit("Add Segment", added)
    elif within(tier, (time_s, time_s)):
        _split(workspace, lane, time_s, select=not playing)
    elif tier.kind not in (Kind.CODES, Kind.POINTS):
        timeline.set_anchor(Ghost(lane, (time_s, time_s)))
        window.say("A segment starts here. Press Enter where it ends, or Esc to drop it.")


def _nudge(workspace: Workspace, *, edge: Edge, sign: int) -> None:
    """Move a boundary of the selected segment a little, or else an end of the selected stretch."""
    selection = workspace.selection
    if selection.picks:
        time_s = round(selection.span[edge] + sign * NUDGE_S, 6)
        moved, select = moved_edge(workspace.annotation, selection.picks[0], edge, time_s)
        workspace.edit("Nudge Boundary", moved, select=select, amend=workspace.still_selected)
        return
    ends = list(selection.span)
    ends[edge] += sign * STEP_VIEWS * (workspace.view[1] - workspace.view[0])
    ends[edge] = min(max(round(ends[edge], 4), 0.0), workspace.recording.duration_s)
    workspace.select(Selection((min(ends), max(ends)), selection.lane))
    workspace.reveal(ends[edge], ends[edge])
