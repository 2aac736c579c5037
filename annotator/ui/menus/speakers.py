"""The Speakers menu: who says what, who is in the session, and diarizing again."""

from functools import partial
from itertools import combinations, permutations

from PySide6.QtWidgets import QInputDialog

from annotator.model.annotation import SPEECH, Annotation, Kind, default_name
from annotator.model.edits import lanes, segments
from annotator.model.edits.splicing import within
from annotator.model.settings import MAX_SPEAKERS
from annotator.ui.actions import Action
from annotator.ui.diarizing import Diarizer
from annotator.ui.naming import Naming
from annotator.ui.selection import Selection
from annotator.ui.window import Window
from annotator.ui.wording import isolated, shortened
from annotator.ui.workspace import Workspace

NUMBER_KEYS = 9
OFFERED_WHEN_UNASSIGNED = 4
ALSO, SWAP, MERGE = (
    f"Speakers/{title}"
    for title in ("Add the Selection To", "Swap from the Cursor On", "Merge Two Speakers")
)


def assign_text(name: str) -> str:
    return f"This Is {isolated(shortened(name, 40))}"


def install(window: Window, diarizer: Diarizer) -> None:
    workspace, commands = window.workspace, window.commands

    def empty_lanes() -> None:
        window.keeping.set_aside(workspace.session)
        diarizer.cancel()
        window.page.contents.set_detection(None)
        workspace.edit("Start from Empty Lanes", lanes.emptied(workspace.session))

    def has_speakers() -> bool:
        return bool(workspace.annotation.speakers)

    def has_lanes() -> bool:
        return bool(workspace.annotation.tiers)

    entry = partial(Action, "Speakers")
    commands.add_all(
        entry(
            "Who Is This?…", lambda: Naming(window).open(), ("Ctrl+U",), has_speakers, section=10
        ),
        entry("Add a Speaker", partial(_add_speaker, workspace), section=30),
        entry("Rename This Lane…", partial(_rename, window), (), has_lanes, section=30),
        entry("Remove This Lane", partial(_remove, window), (), has_lanes, section=30),
        entry(
            "Diarize Again with My Corrections",
            diarizer.start,
            ("F5",),
            lambda: not diarizer.running,
            section=40,
        ),
        entry("Start from Empty Lanes", empty_lanes, section=40),
    )
    for menu, section in ((ALSO, 25), (SWAP, 30), (MERGE, 30)):
        commands.menu(menu, section)
    commands.follow("speakers", workspace, lambda: _cast(workspace), lambda: _entries(workspace))


def _cast(workspace: Workspace) -> object:
    return [(tier.name, tier.kind) for tier in workspace.annotation.tiers]


def _entries(workspace: Workspace) -> list[Action]:
    """The entries that name speakers. Unassigned speech can go to some who do not exist yet."""
    annotation = workspace.annotation
    names = [tier.name for tier in annotation.speakers]
    if annotation.of_kind(Kind.UNASSIGNED):
        names += map(default_name, range(len(names), OFFERED_WHEN_UNASSIGNED))

    def selected() -> bool:
        return not workspace.selection.is_cursor

    entries = []
    for index, name in enumerate(names):
        keys = (str(index + 1),) if index < NUMBER_KEYS else ()
        assign, also = partial(_assign, workspace, index), partial(_also, workspace, index)
        entries += [
            Action("Speakers", assign_text(name), assign, keys, selected, section=20),
            Action(ALSO, isolated(name), also, tuple(f"Ctrl+{key}" for key in keys), selected),
        ]
    speakers = lanes.lanes_of(annotation, Kind.SPEAKER)[:MAX_SPEAKERS]  # an import may have more
    shown = {lane: isolated(annotation.tiers[lane].name) for lane in speakers}
    for a, b in combinations(shown, 2):
        entries.append(Action(SWAP, f"{shown[a]} and {shown[b]}", partial(_swap, workspace, a, b)))
    for a, b in permutations(shown, 2):
        merge = partial(_merge, workspace, a, b)
        entries.append(Action(MERGE, f"{shown[a]} into {shown[b]}", merge))
    return entries


def _with_speaker(workspace: Workspace, index: int) -> tuple[Annotation, int, Selection]:
    """The annotation with that speaker in it, their lane, and the selection as it is there."""
    annotation, selection = workspace.annotation, workspace.selection
    while len(annotation.speakers) <= index:
        annotation = lanes.add_speaker(annotation)
        added = lanes.lanes_of(annotation, Kind.SPEAKER)[-1]
        picks = tuple((lane + (lane >= added), at) for lane, at in selection.picks)
        selection = Selection(selection.span, selection.lane + (selection.lane >= added), picks)
    return annotation, lanes.lanes_of(annotation, Kind.SPEAKER)[index], selection


def _assign(workspace: Workspace, index: int) -> None:
    """Give the speaker the selected segments, or all the speech in the selected stretch."""
    annotation, lane, selection = _with_speaker(workspace, index)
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
    others = [
        n for n in lanes.lanes_of(annotation, *SPEECH) if n != lane and within(tiers[n], span)
    ]
    for other in others:
        annotation = segments.reassign_span(annotation, other, span, lane)
    result = annotation if others else segments.add(annotation, lane, span)
    workspace.edit(name, result, select=Selection.over(result, lane, span))


def _also(workspace: Workspace, index: int) -> None:
    """The speaker talks throughout the selection, whoever else does."""
    annotation, lane, selection = _with_speaker(workspace, index)
    annotation = segments.add(annotation, lane, selection.spans(annotation))
    select = Selection.over(annotation, lane, selection.span)
    workspace.edit("Add Segment", annotation, select=select)


def _add_speaker(workspace: Workspace) -> None:
    annotation, lane, selection = _with_speaker(workspace, len(workspace.annotation.speakers))
    session = lanes.recounted(workspace.session, annotation)
    workspace.edit("Add Speaker", session, select=Selection(selection.span, lane))


def _rename(window: Window) -> None:
    workspace, lane = window.workspace, window.workspace.selection.lane
    old = workspace.annotation.tiers[lane].name
    name, agreed = QInputDialog.getText(window, "Rename", "Name of the lane:", text=old)
    if agreed:
        workspace.edit("Rename", lanes.rename(workspace.annotation, {lane: name}))


def _remove(window: Window) -> None:
    workspace, lane = window.workspace, window.workspace.selection.lane
    tier, rest = workspace.annotation.tiers[lane], lanes.remove(workspace.annotation, lane)
    result = lanes.recounted(workspace.session, rest) if tier.kind is Kind.SPEAKER else rest
    workspace.edit(f"Remove {isolated(tier.name)}", result)
    window.say(f"{isolated(tier.name)} was removed. Undo brings the lane back.")


def _swap(workspace: Workspace, lane: int, other: int) -> None:
    from_s = workspace.selection.span[0]
    workspace.edit("Swap Speakers", lanes.swap_speakers(workspace.annotation, lane, other, from_s))


def _merge(workspace: Workspace, lane: int, into: int) -> None:
    merged = lanes.merge_speakers(workspace.annotation, lane, into)
    workspace.edit("Merge Speakers", lanes.recounted(workspace.session, merged))
