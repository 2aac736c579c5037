"""The page that shows a recording: the overview, the timeline and the selection's text."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QWidget

from annotator.model.annotation import Kind
from annotator.model.edits import codes, segments
from annotator.model.edits.segments import Pick
from annotator.model.review import review_state
from annotator.model.spans import clock
from annotator.ui.controls import (
    TAB_PLAYS,
    ElidedLabel,
    column,
    counted,
    isolated,
    row,
    shortened,
)
from annotator.ui.tasks import BackgroundTasks
from annotator.ui.timeline.canvas import RowContents
from annotator.ui.timeline.overview import Overview
from annotator.ui.timeline.pointer import Timeline
from annotator.ui.workspace import Workspace


class TimelinePage(QWidget):
    height_wanted = Signal()
    """The rows have changed, and with them `wanted_height`."""

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks) -> None:
        super().__init__()
        self._workspace = workspace
        self.contents = RowContents(workspace, tasks)
        self.overview = Overview(workspace, self.contents.sound)
        self.timeline = Timeline(workspace, self.contents)
        self.inspector = Inspector(workspace)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setWidget(self.timeline)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._column = column(self.overview, self.scroller, self.inspector, spacing=0)
        self.setLayout(self._column)
        self.inspector.text.returnPressed.connect(self.timeline.setFocus)
        workspace.selection_changed.connect(self._show_active_lane)
        self.overview.height_changed.connect(self.height_wanted)
        # Queued, as rows are built while painting, when a scroll bar must not change the width.
        self.timeline.heights_changed.connect(self._make_room, Qt.ConnectionType.QueuedConnection)

    def _make_room(self) -> None:
        self.timeline.setMinimumHeight(self.timeline.least_height)
        self.height_wanted.emit()

    @property
    def wanted_height(self) -> int:
        parts = (self._column.itemAt(at) for at in range(self._column.count()))
        others = (part for part in parts if part and part.widget() is not self.scroller)
        return self.timeline.usual_height + sum(part.sizeHint().height() for part in others)

    def set_toolbar(self, toolbar: QWidget) -> None:
        self._column.insertWidget(0, toolbar)

    def set_compact(self, compact: bool) -> None:
        """Show only the lanes, and those at their least height, or everything again."""
        self.contents.compact = compact
        self.contents.changed.emit()

    def redraw(self) -> None:
        self.overview.redraw()
        self.timeline.redraw()

    def _show_active_lane(self) -> None:
        if self.scroller.verticalScrollBar().maximum() and not self.timeline.dragging:
            row = self.timeline.lanes.get(self._workspace.selection.lane)
            if row:
                self.scroller.ensureVisible(0, row.top + row.height // 2, 0, row.height // 2)


class Inspector(QFrame):
    """The line under the timeline that describes the selection and edits its text."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._typing_in: Pick | None = None
        self.takes_letters = True
        """False during a review, where a stray letter would take the keyboard from the answers."""
        self.summary = ElidedLabel()
        self.text = QLineEdit(maxLength=2**30)
        self.text.setProperty(TAB_PLAYS, True)
        self.text.setAccessibleName("Text of the selected segment")
        layout = row()
        layout.addWidget(self.summary, 1)
        layout.addWidget(self.text, 1)
        layout.setContentsMargins(14, 3, 10, 3)
        self.setLayout(layout)
        self.setProperty("role", "foot")
        self.text.textEdited.connect(self._write)
        workspace.changed.connect(self._show)
        workspace.selection_changed.connect(self._show)

    def start_typing(self) -> None:
        self.text.setFocus()
        self.text.selectAll()

    def take_letter(self, letter: str) -> None:
        """Start typing at the end of the selected segment's text, as Praat does."""
        if (
            self.takes_letters
            and self.text.isEnabled()
            and self.text.isVisible()
            and not self._on_code
        ):
            self.text.setFocus()
            self.text.end(False)
            self.text.insert(letter)

    @property
    def _on_code(self) -> bool:
        """If so, the field holds the code's comment, and letters are the keys of codes."""
        return self._workspace.selection.is_codes(self._workspace.annotation)

    def _show(self) -> None:
        picks, tiers = self._workspace.selection.picks, self._workspace.annotation.tiers
        one = len(picks) == 1
        text, prompt = "", "Select a segment to give it text"
        if one:
            segment = tiers[picks[0][0]].segments[picks[0][1]]
            text, prompt = segment.text, "Text for this segment (F2)"
            if self._on_code:
                text, prompt = segment.comment, "Comment on this code (F2)"
        if picks != (self._typing_in,) or text != self.text.text():
            self._typing_in = None
            self.text.setText(text)
        self.text.setEnabled(one)
        self.text.setPlaceholderText(prompt)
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
        if tier.kind is Kind.CODES:
            parts[0] = isolated(shortened(segment.text, 30))
            parts += [f"intensity {segment.intensity}"] * bool(segment.intensity)
        elif tier.kind is Kind.SPEAKER and segment.checked:
            parts.append("checked")
        elif tier.kind is Kind.SPEAKER and segment.confidence is not None:
            doubt = "doubtful, " if review_state(tier).doubtful[index] else ""
            parts.append(f"{doubt}{segment.confidence:.0%} sure")
        if tier.kind is Kind.SPEAKER and segment.locked and not segment.checked:
            parts.append("locked, not checked")
        return "  ·  ".join(parts)

    def _write(self, text: str) -> None:
        """Make each key an edit, so that it is saved, and a run of them one undo step."""
        (pick,) = self._workspace.selection.picks
        amend, self._typing_in = self._typing_in == pick, pick
        name, write = (
            ("Comment", codes.set_comment) if self._on_code else ("Edit Text", segments.set_text)
        )
        self._workspace.edit(name, write(self._workspace.annotation, pick, text), amend=amend)
