"""The Speakers menu: who says what, who is in the session, and diarizing again."""

from functools import partial
from itertools import combinations, count, permutations

from PySide6.QtWidgets import QInputDialog

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits import lanes, segments
from annotator.model.edits.splicing import within
from annotator.model.review import is_missed, settle_missed
from annotator.model.settings import MAX_SPEAKERS
from annotator.ui.controls import isolated, shortened
from annotator.ui.review.naming import NamingDialog, renamed
from annotator.ui.shell.actions import Action
from annotator.ui.shell.diarizing import DiarizationRunner
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import slots_of, with_newcomers
from annotator.ui.workspace import Selection, Workspace

NUMBER_KEYS = 9
OFFERED_WHEN_UNASSIGNED = 4


def install(window: Window, diarizer: DiarizationRunner) -> None:
    workspace, commands = window.workspace, window.commands

    def empty_lanes() -> None:
        window.saver.set_aside(workspace.session)
        diarizer.cancel()
        window.page.contents.set_detection(None)
        workspace.edit("Start from Empty Lanes", lanes.emptied(workspace.session))

    def has_speakers() -> bool:
        return bool(workspace.annotation.speakers)

    def has_lanes() -> bool:
        return bool(workspace.annotation.tiers)

    def lane_names() -> object:
        return [(tier.name, tier.kind) for tier in workspace.annotation.tiers]

    commands.add(
        Action(
            "speakers.name",
            "Who Is This?…",
            lambda: NamingDialog(window).open(),
            ("Ctrl+U",),
            has_speakers,
        ),
        Action("speakers.add", "Add a Speaker", partial(_add_speaker, workspace)),
        Action(
            "speakers.rename_lane", "Rename This Lane…", partial(_rename, window), (), has_lanes
        ),
        Action("speakers.remove_lane", "Remove This Lane", partial(_remove, window), (), has_lanes),
        Action(
            "speakers.diarize",
            "Find the Speakers Again, with My Corrections",
            diarizer.start,
            ("F5",),
            lambda: not diarizer.running,
        ),
        Action("speakers.empty_lanes", "Start from Empty Lanes", empty_lanes),
    )
    for family, actions in (
        ("speakers.assign.*", _assign_actions),
        ("speakers.also.*", _also_actions),
        ("speakers.swap.*", _swap_actions),
        ("speakers.merge.*", _merge_actions),
    ):
        commands.follow(family, lane_names, partial(actions, workspace))


def _offered(annotation: Annotation) -> dict[int, str]:
    """Return the speakers by slot. Unassigned speech can go to some who do not exist yet."""
    unassigned = bool(annotation.of_kind(Kind.UNASSIGNED))
    return with_newcomers(annotation, OFFERED_WHEN_UNASSIGNED if unassigned else 0)


def _assign_actions(workspace: Workspace) -> list[Action]:
    def assignable() -> bool:
        selection = workspace.selection
        on_codes = selection.is_codes(workspace.annotation)
        return not (selection.is_cursor or on_codes or workspace.numbers_taken)

    return [
        Action(
            f"speakers.assign.{slot}",
            f"This Is {isolated(shortened(name, 40))}",
            partial(_assign, workspace, slot),
            (str(slot),) if slot <= NUMBER_KEYS else (),
            assignable,
        )
        for slot, name in _offered(workspace.annotation).items()
    ]


def _also_actions(workspace: Workspace) -> list[Action]:
    return [
        Action(
            f"speakers.also.{slot}",
            isolated(name),
            partial(_also, workspace, slot),
            (f"Ctrl+{slot}",) if slot <= NUMBER_KEYS else (),
            lambda: not workspace.selection.is_cursor,
        )
        for slot, name in _offered(workspace.annotation).items()
    ]


def _swap_actions(workspace: Workspace) -> list[Action]:
    speakers = list(slots_of(workspace.annotation).items())[:MAX_SPEAKERS]  # imports may have more
    return [
        Action(
            f"speakers.swap.{m}.{n}",
            f"{isolated(a)} and {isolated(b)}",
            partial(_swap, workspace, a, b),
        )
        for (a, m), (b, n) in combinations(speakers, 2)
    ]


def _merge_actions(workspace: Workspace) -> list[Action]:
    speakers = list(slots_of(workspace.annotation).items())[:MAX_SPEAKERS]
    return [
        Action(
            f"speakers.merge.{m}.{n}",
            f"{isolated(a)} into {isolated(b)}",
            partial(_merge, workspace, a, b),
        )
        for (a, m), (b, n) in permutations(speakers, 2)
    ]


def _lane_of(annotation: Annotation, speaker: str) -> int:
    speakers = lanes.lanes_of(annotation, Kind.SPEAKER)
    return next(lane for lane in speakers if annotation.tiers[lane].name == speaker)


def _with_speaker(workspace: Workspace, slot: int) -> tuple[Annotation, int, Selection]:
    """Return the annotation with a speaker in the slot, their lane, and the selection within it.

    If the slot is free, it and the free slots below it get new speakers.
    """
    annotation, selection = workspace.annotation, workspace.selection
    present = slots_of(annotation)
    speakers = with_newcomers(annotation, 0 if slot in present.values() else slot)
    for name in speakers.values():
        if name not in present:
            annotation = lanes.add_speaker(annotation)
            added = lanes.lanes_of(annotation, Kind.SPEAKER)[-1]
            annotation = lanes.rename(annotation, {added: name})
            picks = tuple((lane + (lane >= added), at) for lane, at in selection.picks)
            selection = Selection(selection.span, selection.lane + (selection.lane >= added), picks)
    return annotation, _lane_of(annotation, speakers[slot]), selection


def _assign(workspace: Workspace, slot: int) -> None:
    """Give the speaker the selected segments, or all the speech in the selected stretch."""
    annotation, lane, selection = _with_speaker(workspace, slot)
    name, tiers = f"Assign to {isolated(annotation.tiers[lane].name)}", annotation.tiers
    if selection.picks:
        moving = [pick for pick in selection.picks if tiers[pick[0]].kind in SPEECH]
        if moving:
            result = segments.reassign(annotation, moving, lane)
            starts_s = [tiers[tier].segments[at].start_s for tier, at in moving]
            held = result.tiers[lane].spans[:, 0].searchsorted(starts_s, "right") - 1
            select = Selection.of(result, [(lane, at) for at in held.tolist()])
            workspace.edit(name, result, select=select)
            workspace.decided.emit()
        return
    span = selection.span
    if is_missed(annotation, selection.lane, span):
        workspace.edit(name, settle_missed(annotation, selection.lane, span, lane))
        workspace.decided.emit()
        return
    others = [
        n for n in lanes.lanes_of(annotation, *SPEECH) if n != lane and within(tiers[n], span)
    ]
    for other in others:
        annotation = segments.reassign_span(annotation, other, span, lane)
    result = annotation if others else segments.add(annotation, lane, span)
    workspace.edit(name, result, select=Selection.over(result, lane, span))


def _also(workspace: Workspace, slot: int) -> None:
    """Mark the speaker as talking throughout the selection, and take it from nobody else."""
    annotation, lane, selection = _with_speaker(workspace, slot)
    annotation = segments.add(annotation, lane, selection.spans(annotation))
    select = Selection.over(annotation, lane, selection.span)
    workspace.edit("Add Segment", annotation, select=select)


def _add_speaker(workspace: Workspace) -> None:
    taken = slots_of(workspace.annotation).values()
    free = next(slot for slot in count(1) if slot not in taken)
    annotation, lane, selection = _with_speaker(workspace, free)
    session = lanes.recounted(workspace.session, annotation)
    workspace.edit("Add Speaker", session, select=Selection(selection.span, lane))


def _rename(window: Window) -> None:
    workspace, lane = window.workspace, window.workspace.selection.lane
    old = workspace.annotation.tiers[lane].name
    name, agreed = QInputDialog.getText(window, "Rename", "Name of the lane:", text=old)
    if agreed:
        workspace.edit("Rename", renamed(workspace.annotation, {lane: name}))


def _remove(window: Window) -> None:
    workspace, lane = window.workspace, window.workspace.selection.lane
    tier, rest = workspace.annotation.tiers[lane], lanes.remove(workspace.annotation, lane)
    result = lanes.recounted(workspace.session, rest) if tier.kind is Kind.SPEAKER else rest
    workspace.edit(f"Remove {isolated(tier.name)}", result)
    window.say(f"{isolated(tier.name)} was removed. Undo brings the lane back.")


def _swap(workspace: Workspace, one: str, other: str) -> None:
    annotation, from_s = workspace.annotation, workspace.selection.span[0]
    both = _lane_of(annotation, one), _lane_of(annotation, other)
    workspace.edit("Swap Speakers", lanes.swap_speakers(annotation, *both, from_s))


def _merge(workspace: Workspace, speaker: str, into: str) -> None:
    annotation = workspace.annotation
    merged = lanes.merge_speakers(
        annotation, _lane_of(annotation, speaker), _lane_of(annotation, into)
    )
    workspace.edit("Merge Speakers", lanes.recounted(workspace.session, merged))
