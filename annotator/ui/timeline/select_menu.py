"""The Select menu, which moves about by keyboard, and the timeline's context menus."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from annotator.model.annotation import Kind
from annotator.ui.review.reviewing import Review
from annotator.ui.shell.actions import Action
from annotator.ui.shell.menus import HEADING_MENU, SELECTION_MENU
from annotator.ui.shell.window import Window
from annotator.ui.timeline.edit_menu import STEP_VIEWS
from annotator.ui.workspace import Selection, Workspace


def install(window: Window, review: Review) -> None:
    workspace = window.workspace
    in_lanes = partial(Action, enabled=lambda: workspace.annotation.tiers)
    in_review = partial(Action, enabled=lambda: review.active)
    outside_review = partial(Action, enabled=lambda: not review.active)
    step, extend = partial(_step, workspace), partial(_step, workspace, extend=True)
    lane, cursor = partial(_change_lane, workspace), partial(_move_cursor, workspace)
    window.commands.add(
        in_lanes("review.start", "Review", review.start, ("Ctrl+R",)),
        in_review("review.skip", "Skip This Place", review.skip, ("Right",)),
        in_review("review.back", "Back to the Place Before", review.back, ("Left",)),
        in_lanes("select.previous", "Previous Segment", partial(step, -1), ("Alt+Left",)),
        in_lanes("select.next", "Next Segment", partial(step, 1), ("Alt+Right",)),
        in_lanes("select.lane_above", "Lane Above", partial(lane, -1), ("Alt+Up",)),
        in_lanes("select.lane_below", "Lane Below", partial(lane, 1), ("Alt+Down",)),
        in_lanes(
            "select.also_previous",
            "Also the Previous Segment",
            partial(extend, -1),
            ("Alt+Shift+Left",),
        ),
        in_lanes(
            "select.also_next", "Also the Next Segment", partial(extend, 1), ("Alt+Shift+Right",)
        ),
        in_lanes(
            "select.all",
            "Segments in the Selection",
            partial(_pick_all, workspace),
            ("Ctrl+Shift+A",),
        ),
        outside_review(
            "select.cursor_earlier", "Cursor Earlier", partial(cursor, -1), ("Left", "Up")
        ),
        outside_review(
            "select.cursor_later", "Cursor Later", partial(cursor, 1), ("Right", "Down")
        ),
        Action("select.escape", "Stop or Leave", partial(_escape, window, review), ("Esc",)),
    )
    window.page.timeline.menu_requested.connect(partial(_show_context_menu, window))
    window.page.timeline.heading_opened.connect(partial(_rename_active_lane, window))


def _step(workspace: Workspace, sign: int, *, extend: bool = False) -> None:
    """Select the neighbouring segment, or with none selected the first from the cursor."""
    annotation, selection = workspace.annotation, workspace.selection
    held = [lane for lane, tier in enumerate(annotation.tiers) if tier.segments]
    if not held:
        return
    lane = selection.lane if selection.lane in held else held[0]
    times = annotation.tiers[lane].spans
    if selection.picks:
        index = selection.picks[-1][1] + sign
    elif sign > 0:
        index = int(np.searchsorted(times[:, 1], selection.span[0], "right"))
    else:
        index = int(np.searchsorted(times[:, 0], selection.span[0])) - 1
    pick = lane, min(max(index, 0), len(times) - 1)
    if not extend:
        workspace.select(Selection.of(annotation, [pick]))
    elif pick in selection.picks[:-1]:
        workspace.select(selection.toggled(annotation, selection.picks[-1]))
    else:
        workspace.select(selection.extended(annotation, pick))
    workspace.reveal(*times[pick[1]].tolist())


def _change_lane(workspace: Workspace, sign: int) -> None:
    """Change the active lane. If a segment is selected, select the nearest one there."""
    annotation, selection = workspace.annotation, workspace.selection
    lane = (selection.lane + sign) % len(annotation.tiers)
    times = annotation.tiers[lane].spans
    if selection.picks and len(times):
        start_s, end_s = selection.span
        nearest = int(np.argmin(np.maximum(times[:, 0], start_s) - np.minimum(times[:, 1], end_s)))
        workspace.select(Selection.of(annotation, [(lane, nearest)]))
        workspace.reveal(*workspace.selection.span)
    else:
        workspace.select(Selection(selection.span, lane))


def _pick_all(workspace: Workspace) -> None:
    """Select every lane's segments in the selected stretch, or at a cursor the active lane's."""
    annotation, selection = workspace.annotation, workspace.selection
    if selection.is_cursor:
        picks = list(Selection.over(annotation, selection.lane, (-np.inf, np.inf)).picks)
    else:
        each = (Selection.over(annotation, n, selection.span) for n in range(len(annotation.tiers)))
        picks = [pick for found in each for pick in found.picks]
    if picks:
        workspace.select(Selection.of(annotation, picks))


def _move_cursor(workspace: Workspace, sign: int) -> None:
    (start_s, end_s), selection = workspace.view, workspace.selection
    time_s = round(selection.span[sign > 0] + sign * STEP_VIEWS * (end_s - start_s), 4)
    time_s = min(max(time_s, 0.0), workspace.recording.duration_s)
    workspace.select(Selection((time_s, time_s), selection.lane))
    workspace.reveal(time_s, time_s)


def _escape(window: Window, review: Review) -> None:
    """End the innermost thing that is going on."""
    timeline, selection = window.page.timeline, window.workspace.selection
    if timeline.dragging:
        timeline.abandon_drag()
    elif timeline.anchor:
        timeline.set_anchor(None)
    elif window.focusWidget() is not timeline:
        window.player.stop()
        timeline.setFocus()
    elif review.active:
        review.stop()
    elif window.player.playing:
        window.player.stop()
    else:
        window.workspace.select(Selection((selection.span[0], selection.span[0]), selection.lane))


def _show_context_menu(window: Window, point: QPoint, on_heading: bool) -> None:
    menu = QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.commands.fill(menu, HEADING_MENU if on_heading else SELECTION_MENU, enabled_only=True)
    menu.popup(point)


def _rename_active_lane(window: Window) -> None:
    tier = window.workspace.annotation.tiers[window.workspace.selection.lane]
    window.commands.trigger(
        "speakers.name" if tier.kind is Kind.SPEAKER else "speakers.rename_lane"
    )
