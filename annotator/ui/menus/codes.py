"""The Codes menu: codes from a codebook, notes, and time that is left out of analysis."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.model import spans
from annotator.model.annotation import SPEECH, Kind
from annotator.model.edits import lanes, segments
from annotator.model.edits.splicing import within
from annotator.model.session import Code
from annotator.model.spans import Span
from annotator.ui.actions import Action
from annotator.ui.questions import ask_save_path
from annotator.ui.selection import Selection
from annotator.ui.window import Window
from annotator.ui.wording import isolated

MOMENT_S = 2.0
CODEBOOK_SUFFIXES = (".csv", ".xlsx")
EXAMPLES = (
    Code("rupture", "Alliance", "#d55e00", "R", "A strain in the working relationship"),
    Code("repair", "Alliance", "#009e73", "P", "Work on a strain"),
    Code("reflection", "Technique", "#56b4e9", "F", "The therapist says back what was meant"),
    Code("question", "Technique", "#8877dd", "Q", "The therapist asks"),
    Code("crying", "Emotion", "#cc79a7", "C", "Audible crying"),
    Code("laughter", "Emotion", "#b8a200", "L", "Audible laughter"),
)


def install(window: Window) -> None:
    workspace = window.workspace

    def selected() -> bool:
        return not workspace.selection.is_cursor

    def has_codes() -> bool:
        return bool(workspace.session.codebook)

    entry = partial(Action, "Codes")
    window.commands.add_all(
        entry("Add a Note", partial(_add_note, window), ("Ctrl+T",), section=10),
        entry("Exclude or Include", partial(_exclude, window), ("Ctrl+K",), selected, section=10),
        entry("Load a Codebook…", partial(_load, window), section=20),
        entry("Save the Codebook…", partial(_save, window), (), has_codes, section=20),
    )
    window.commands.follow(
        "codes", workspace, lambda: workspace.session.codebook, partial(_entries, window)
    )


def apply_code(window: Window, code: Code) -> None:
    annotation, lane = lanes.with_lane(window.workspace.annotation, Kind.CODES, code.tier)
    annotation = segments.add(annotation, lane, _targets(window), code.name)
    window.workspace.edit(f"Code as {isolated(code.name)}", annotation)


def use_codebook(window: Window, codes: tuple[Code, ...], step: str) -> None:
    window.workspace.edit(step, replace(window.workspace.session, codebook=codes))
    taken = [code.key for code in codes if code.key and window.commands.has_key(code.key, "codes")]
    if taken:
        window.report(
            f"The window already uses {', '.join(taken)}, so choose another key for the code."
        )


def _entries(window: Window) -> list[Action]:
    return [
        Action(
            "Codes",
            f"{isolated(code.tier)}: {isolated(code.name)}",
            partial(apply_code, window, code),
            (code.key,) if code.key and not window.commands.has_key(code.key, "codes") else (),
            section=30,
        )
        for code in window.workspace.session.codebook
    ]


def _targets(window: Window) -> list[Span]:
    """What is selected. Failing that, the speech that is being heard or is at the cursor."""
    annotation, selection = window.workspace.annotation, window.workspace.selection
    if not selection.is_cursor:
        return selection.spans(annotation)
    time_s = window.player.position_s if window.player.playing else selection.span[0]
    for tier in annotation.tiers:
        if tier.kind in SPEECH and (held := within(tier, (time_s, time_s))):
            return [(tier.segments[held.start].start_s, tier.segments[held.start].end_s)]
    return [(round(time_s - MOMENT_S / 2, 3), round(time_s + MOMENT_S / 2, 3))]


def _add_note(window: Window) -> None:
    """Start a note, or go on with one that is there already."""
    workspace, targets = window.workspace, _targets(window)
    annotation, lane = lanes.with_lane(workspace.annotation, Kind.NOTES, lanes.NOTES)
    span = targets[0][0], targets[-1][1]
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


def _load(window: Window) -> None:
    from annotator.formats.codebook import read_codebook

    folder = str(window.workspace.recording.paths[0].parent)
    kinds = "Codebooks (*.csv *.xlsx *.tsv *.txt);;All files (*)"
    name, _ = QFileDialog.getOpenFileName(window, "Load a codebook", folder, kinds)
    if name:
        use_codebook(window, read_codebook(Path(name)), "Load Codebook")


def _save(window: Window) -> None:
    from annotator.formats.codebook import write_codebook

    proposed = window.workspace.recording.paths[0].with_name("codebook.csv")
    if path := ask_save_path(window, "Save the codebook", proposed, "Codebooks", CODEBOOK_SUFFIXES):
        write_codebook(window.workspace.session.codebook, path)
        window.notices.post_written("export", path)
