"""The Codes menu and tab: codes from a codebook, notes, and time that is excluded."""

from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.model import spans
from annotator.model.annotation import SPEECH, Kind
from annotator.model.codebook import Code, Codebook
from annotator.model.edits import lanes, segments
from annotator.model.edits.codes import add as add_code
from annotator.model.edits.splicing import within
from annotator.model.spans import Span
from annotator.ui import theme
from annotator.ui.controls import ScrollingForm, button, isolated, label, shortened, tooltip
from annotator.ui.shell.actions import Action
from annotator.ui.shell.messages import ask_save_path
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import code_colours
from annotator.ui.theme import dot
from annotator.ui.workspace import Selection

FAMILY = "codes.apply.*"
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

    window.commands.add(
        Action("codes.note", "Add a Note", partial(_add_note, window), ("Ctrl+T",)),
        Action(
            "codes.exclude", "Exclude or Include", partial(_exclude, window), ("Ctrl+K",), selected
        ),
        Action("codes.load", "Load a Codebook…", partial(_load, window)),
        Action("codes.save", "Save the Codebook…", partial(_save, window), (), has_codes),
    )
    window.commands.follow(FAMILY, lambda: workspace.session.codebook, partial(_entries, window))


def apply_code(window: Window, code: Code) -> None:
    annotation, _ = add_code(window.workspace.annotation, code, _targets(window))
    window.workspace.edit(f"Code as {isolated(code.name)}", annotation)


def use_codebook(window: Window, codes: tuple[Code, ...], step: str) -> None:
    window.workspace.edit(step, replace(window.workspace.session, codebook=codes))
    taken = [code.key for code in codes if code.key and window.commands.has_key(code.key, FAMILY)]
    if taken:
        window.report(
            f"The window already uses {', '.join(taken)}, so choose another key for the code."
        )


def _entries(window: Window) -> list[Action]:
    return [
        Action(
            f"codes.apply.{number}",
            f"{isolated(code.tier)}: {isolated(code.name)}",
            partial(apply_code, window, code),
            (code.key,) if code.key and not window.commands.has_key(code.key, FAMILY) else (),
        )
        for number, code in enumerate(window.workspace.session.codebook, 1)
    ]


def _targets(window: Window) -> list[Span]:
    """Return what is selected, or else the speech that is being heard or is at the cursor."""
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
        use_codebook(window, read_codebook(Path(name)).codes, "Load Codebook")


def _save(window: Window) -> None:
    from annotator.formats.codebook import write_codebook

    proposed = window.workspace.recording.paths[0].with_name("codebook.csv")
    if path := ask_save_path(window, "Save the codebook", proposed, "Codebooks", CODEBOOK_SUFFIXES):
        write_codebook(Codebook(window.workspace.session.codebook), path)
        window.notices.post_written("export", path)


class CodesPanel(ScrollingForm):
    """The Codes tab: a button for each code, and for loading and saving the codebook."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._button = window, window.commands.button
        self._shown: tuple[Code, ...] | None = None
        window.workspace.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace = self._window.workspace
        if workspace.is_open and workspace.session.codebook != self._shown:
            self._shown = codes = workspace.session.codebook
            self.fill(
                *(self._code_buttons(codes) if codes else self._introduction()),
                label("Other marks", "section"),
                self._button("codes.note", "Add a note", "link"),
                self._button("codes.exclude", "Exclude the selection from analysis", "link"),
            )

    def _introduction(self) -> list[QWidget]:
        text = (
            "Codes mark events such as a rupture or crying. They come from a codebook: "
            "a spreadsheet that your lab shares, with a colour and a key for each."
        )
        examples = partial(use_codebook, self._window, EXAMPLES, "Use Example Codes")
        return [
            label(text, "muted", wrap=True),
            self._button("codes.load", "Load a codebook…"),
            button("Start from example codes", examples),
        ]

    def _code_buttons(self, codes: tuple[Code, ...]) -> list[QWidget]:
        colours, attempt = code_colours(codes, theme.current()), self._window.commands.attempt
        tiers = list(dict.fromkeys(code.tier for code in codes))
        in_order = sorted(codes, key=lambda code: tiers.index(code.tier))
        advice = "Select some speech, then click a code or press its key."
        widgets: list[QWidget] = [label(advice, "muted", wrap=True)]
        for tier, group in groupby(in_order, attrgetter("tier")):
            widgets.append(label(tier, "section", wrap=True))
            for code in group:
                text = isolated(shortened(code.name, 28)) + (f"   ({code.key})" if code.key else "")
                made = button(
                    text, partial(attempt, partial(apply_code, self._window, code)), "entry"
                )
                made.setIcon(dot(colours[code.name]))
                made.setToolTip(tooltip(code.description or code.name))
                widgets.append(made)
        return [
            *widgets,
            self._button("codes.save", "Save the codebook to edit or share…", "link"),
            self._button("codes.load", "Load another codebook…", "link"),
        ]
