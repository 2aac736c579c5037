"""The Edit menu: undo, and corrections of the selected segments or stretch of time."""

import sys
from collections.abc import Callable

from annotator.model.annotation import Kind, Tier
from annotator.model.edits import segments
from annotator.model.history import changed_segment
from annotator.ui.actions import Action
from annotator.ui.selection import Selection
from annotator.ui.window import Window
from annotator.ui.workspace import Workspace

ENTER = ("Return", "Enter")
"""It does what the selection calls for: only one of its actions is enabled at a time."""


DELETE = ("Delete", "Backspace") if sys.platform == "darwin" else ("Delete",)
"""A Mac calls its Backspace key Delete. Elsewhere, people who know Praat expect it to edit text."""


def install(window: Window) -> None:
    workspace = window.workspace

    def entry(
        section: int,
        text: str,
        run: Callable[[Workspace], None],
        keys: tuple[str, ...],
        enabled: Callable[[], object],
    ) -> Action:
        return Action(
            "Edit", text, lambda: run(workspace), keys, lambda: bool(enabled()), section=section
        )

    def picked() -> bool:
        return bool(workspace.selection.picks)

    def in_lane() -> bool:
        return workspace.selection.is_range and bool(workspace.annotation.tiers)

    def drawable() -> bool:
        return in_lane() and _active(workspace).kind not in (Kind.CODES, Kind.POINTS)

    def single() -> bool:
        return len(workspace.selection.picks) == 1

    undo, redo, *_ = window.commands.add_all(
        entry(10, "Undo", _undo, ("Ctrl+Z",), lambda: workspace.history.past),
        entry(10, "Redo", _redo, ("Ctrl+Y", "Ctrl+Shift+Z"), lambda: workspace.history.future),
        entry(20, "Add a Segment", _add, ENTER, drawable),
        entry(20, "Mark as Checked", _check, ENTER, picked),
        entry(20, "Mark as Not Checked", _uncheck, ("Shift+Return",), picked),
        entry(20, "Merge", _merge, ("Ctrl+J",), picked),
        entry(20, "Merge with the One Before", _merge_back, ("Alt+Backspace",), single),
        entry(20, "Delete", _delete, DELETE, lambda: picked() or in_lane()),
        Action(
            "Edit", "Edit Text", window.page.inspector.start_typing, ("F2",), single, section=30
        ),
    )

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
    added = segments.add(workspace.annotation, lane, span)
    workspace.edit("Add Segment", added, select=Selection.over(added, lane, span))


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
    """The selected segments, or a single one with its neighbour."""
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
        cursor = Selection((selection.span[0], selection.span[0]), selection.lane)
        workspace.edit("Delete", segments.delete(annotation, selection.picks), select=cursor)
        workspace.decided.emit()
    else:
        workspace.edit("Delete", segments.erase(annotation, selection.lane, selection.span))
