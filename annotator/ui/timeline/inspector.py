"""The line under the timeline: what is selected, and its text."""

from PySide6.QtWidgets import QFrame, QLineEdit, QSizePolicy

from annotator.model.annotation import Kind
from annotator.model.edits import segments
from annotator.model.edits.segments import Pick
from annotator.model.spans import clock
from annotator.ui.controls import label, row
from annotator.ui.focus import TAB_PLAYS
from annotator.ui.standing import standing
from annotator.ui.wording import counted, isolated
from annotator.ui.workspace import Workspace


class Inspector(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._typing_in: Pick | None = None
        self.takes_letters = True
        """Not during a review, where a stray key would settle a doubtful segment."""
        self.summary = label()
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text = QLineEdit(maxLength=2**30)
        self.text.setProperty(TAB_PLAYS, True)
        self.text.setAccessibleName("Text of the selected segment")
        layout = row()
        layout.addWidget(self.summary, 1)
        layout.addWidget(self.text, 1)
        layout.setContentsMargins(14, 5, 10, 5)
        self.setLayout(layout)
        self.setProperty("role", "foot")
        self.text.textEdited.connect(self._write)
        workspace.changed.connect(self._show)
        workspace.selection_changed.connect(self._show)

    def start_typing(self) -> None:
        self.text.setFocus()
        self.text.selectAll()

    def take_letter(self, letter: str) -> None:
        """As in Praat, typing goes on at the end of the selected segment's text."""
        if self.takes_letters and self.text.isEnabled() and self.text.isVisible():
            self.text.setFocus()
            self.text.end(False)
            self.text.insert(letter)

    def _show(self) -> None:
        picks, tiers = self._workspace.selection.picks, self._workspace.annotation.tiers
        one = len(picks) == 1
        text = tiers[picks[0][0]].segments[picks[0][1]].text if one else ""
        if picks != (self._typing_in,) or text != self.text.text():
            self._typing_in = None
            self.text.setText(text)
        self.text.setEnabled(one)
        self.text.setPlaceholderText(
            "Text for this segment (F2)" if one else "Select a segment to give it text"
        )
        self.summary.setText(self._described())

    def _described(self) -> str:
        selection = self._workspace.selection
        start_s, end_s = selection.span
        if selection.is_cursor:
            return f"Cursor at {clock(start_s, 2)}"
        times = f"{clock(start_s, 2)} – {clock(end_s, 2)}  ·  {end_s - start_s:.2f} s"
        if len(selection.picks) != 1:
            what = counted(len(selection.picks), "segment") if selection.picks else "Selection"
            return f"{what}  ·  {times}"
        lane, index = selection.picks[0]
        tier = self._workspace.annotation.tiers[lane]
        segment, parts = tier.segments[index], [isolated(tier.name), times]
        if tier.kind is Kind.SPEAKER and segment.checked:
            parts.append("checked")
        elif tier.kind is Kind.SPEAKER and segment.confidence is not None:
            doubt = "doubtful, " if standing(tier).doubtful[index] else ""
            parts.append(f"{doubt}{segment.confidence:.0%} sure")
        return "  ·  ".join(parts)

    def _write(self, text: str) -> None:
        """Every key is an edit, so that it is saved. A run of them is one undo step."""
        (pick,) = self._workspace.selection.picks
        amend, self._typing_in = self._typing_in == pick, pick
        written = segments.set_text(self._workspace.annotation, pick, text)
        self._workspace.edit("Edit Text", written, amend=amend)
