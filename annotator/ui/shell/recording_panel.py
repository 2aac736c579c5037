"""The Recording tab: what may hurt the result, the channels, and the diarization's settings."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from annotator.model.grouping import regroup
from annotator.model.settings import MAX_SPEAKERS, Counting, DiarizationSettings, Method, Pipeline
from annotator.model.spans import clock
from annotator.ui.controls import (
    ScrollingForm,
    advanced,
    button,
    clear,
    column,
    counted,
    label,
    shortened,
)
from annotator.ui.shell.diarizing import DiarizationRunner
from annotator.ui.shell.opening import Opener
from annotator.ui.shell.window import Window

UNASSIGNED = "Any speech is left unassigned: give each segment to a speaker with the number keys."
METHODS = {
    Method.MAX_CORR: "Max-Corr (usual)",
    Method.SIMPLEX_CORR: "Simplex-Corr",
    Method.SIMPLEX_EVD: "Simplex-EVD",
}
PIPELINES = {Pipeline.ADAPTIVE: "Adaptive (usual)", Pipeline.PUBLISHED: "As published"}
COUNTINGS = {Counting.SEATS: "Seats (usual)", Counting.EIGENVALUES: "Eigenvalues"}


def warn_of_findings(window: Window, show_details: Callable[[], None]) -> None:
    """Put the first of any problems above the timeline, once."""
    workspace, told = window.workspace, list[str]()

    def warn() -> None:
        problems = [*workspace.session.doubts, *(each.problem for each in workspace.check.issues)]
        if not workspace.check.spatial:
            problems = [f"{each.problem} {UNASSIGNED}" for each in workspace.check.issues[:1]]
        if problems == told:
            return
        told[:] = problems
        window.notices.dismiss("recording")
        if problems:
            more = f" ({len(problems) - 1} more in Details.)" if len(problems) > 1 else ""
            choices = {"Details": show_details}
            window.notices.post("recording", problems[0] + more, warning=True, choices=choices)

    workspace.closing.connect(told.clear)
    workspace.changed.connect(warn)


class RecordingPanel(ScrollingForm):
    def __init__(self, window: Window, opener: Opener, diarizer: DiarizationRunner) -> None:
        super().__init__()
        self._workspace, self._opener = window.workspace, opener
        self._shown: object = None
        self._report = column(spacing=6)
        self.boxes: list[QCheckBox] = []
        self.use = button("Use these channels", self._use_channels)
        self.settings = DiarizationForm(window, diarizer)
        self.fill(self._report, self.use, label("Finding the speakers", "section"), self.settings)
        window.workspace.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace = self._workspace
        if not workspace.is_open or self._shown == (
            workspace.check,
            workspace.session.doubts,
            id(workspace.recording),
        ):
            return
        self._shown = workspace.check, workspace.session.doubts, id(workspace.recording)
        clear(self._report)
        for widget in (*self._findings(), label("Channels", "section"), *self._channel_boxes()):
            self._report.addWidget(widget)
        self._offer_channels()

    def _findings(self) -> list[QWidget]:
        recording, issues = self._workspace.recording, self._workspace.check.issues
        channels = counted(len(recording.channel_names), "channel")
        facts = f"{clock(recording.duration_s)}  ·  {channels}  ·  {recording.rate_hz / 1000:g} kHz"
        widgets: list[QWidget] = [label("Recording check", "heading"), label(facts, "muted")]
        for issue in issues:
            widgets += [label(issue.problem, "warning", wrap=True)]
            widgets += [label(issue.advice, "muted", wrap=True)]
        if not issues:
            widgets.append(label("✓  No problems were found.", "good"))
        if reasons := self._workspace.session.doubts:
            widgets.append(label("Reasons to doubt the result", "section"))
            widgets += [label(reason, "warning", wrap=True) for reason in reasons]
        return widgets

    def _channel_boxes(self) -> list[QCheckBox]:
        recording = self._workspace.recording
        names = [shortened(name, 36).replace("&", "&&") for name in recording.channel_names]
        self.boxes = [QCheckBox(name[:1].upper() + name[1:]) for name in names]
        for channel, box in enumerate(self.boxes):
            box.setChecked(channel in recording.channels)
            box.toggled.connect(self._offer_channels)
        return self.boxes

    def _ticked(self) -> tuple[int, ...]:
        return tuple(channel for channel, box in enumerate(self.boxes) if box.isChecked())

    def _offer_channels(self) -> None:
        self.use.setVisible(self._ticked() not in ((), self._workspace.recording.channels))

    def _use_channels(self) -> None:
        self._opener.choose_channels(self._ticked())


class DiarizationForm(QWidget):
    """The diarization's settings. Each change is an undo step, and is saved with the session."""

    def __init__(self, window: Window, diarizer: DiarizationRunner) -> None:
        super().__init__()
        self._workspace = window.workspace
        self._shown: DiarizationSettings | None = None
        self.count = self._choice("Count them", *map(str, range(1, MAX_SPEAKERS + 1)))
        self.pipeline = self._choice(*PIPELINES.values())
        self.pipeline.setToolTip("As published is the papers' own method, with nothing learned")
        self.counting = self._choice(*COUNTINGS.values())
        self.method = self._choice(*METHODS.values())
        self.pause = self._seconds("A shorter silence does not end a segment")
        self.segment = self._seconds("Shorter speech is left out")
        more = QWidget()
        usual, form = QFormLayout(self), QFormLayout(more)
        for layout in usual, form:
            layout.setContentsMargins(0, 0, 0, 0)
        usual.addRow("Speakers", self.count)
        usual.addRow(button("Find the speakers again, with my corrections", diarizer.start))
        usual.addRow(advanced(more))
        form.addRow("Pipeline", self.pipeline)
        form.addRow("Method", self.method)
        form.addRow("Counted by", self.counting)
        form.addRow(label("Segments", "section"))
        form.addRow("Shortest pause", self.pause)
        form.addRow("Shortest segment", self.segment)
        form.addRow(
            label(
                "These two apply at once, except to what you checked, swapped or merged.",
                "muted",
                wrap=True,
            )
        )
        window.workspace.changed.connect(self._show)
        self._show()

    def eventFilter(self, control: QObject, event: QEvent) -> bool:
        """Make the wheel scroll the panel, and never change a setting that it passes over."""
        if wheel := event.type() == QEvent.Type.Wheel:
            event.ignore()
        return wheel

    def _choice(self, *options: str) -> QComboBox:
        made = QComboBox()
        made.addItems(options)
        made.installEventFilter(self)
        made.activated.connect(self._choose)
        return made

    def _seconds(self, meaning: str) -> QDoubleSpinBox:
        made = QDoubleSpinBox(maximum=60, singleStep=0.05, suffix=" s")
        made.setKeyboardTracking(False)
        made.setToolTip(meaning)
        made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        made.installEventFilter(self)
        made.valueChanged.connect(self._regroup)
        return made

    def _show(self) -> None:
        if not self._workspace.is_open or self._workspace.session.settings is self._shown:
            return
        self._shown = settings = self._workspace.session.settings
        self.count.setCurrentIndex(settings.count or 0)
        self.counting.setCurrentText(COUNTINGS[settings.counting])
        self.counting.setEnabled(settings.count is None and settings.pipeline is Pipeline.ADAPTIVE)
        self.pipeline.setCurrentText(PIPELINES[settings.pipeline])
        self.method.setCurrentText(METHODS[settings.method])
        with QSignalBlocker(self.pause), QSignalBlocker(self.segment):
            self.pause.setValue(settings.shortest_pause_s)
            self.segment.setValue(settings.shortest_segment_s)

    def _choose(self) -> None:
        session, count = self._workspace.session, self.count.currentIndex() or None
        settings = replace(
            session.settings,
            speaker_count=count,
            names=session.settings.names if count == session.settings.count else (),
            pipeline=list(PIPELINES)[self.pipeline.currentIndex()],
            counting=list(COUNTINGS)[self.counting.currentIndex()],
            method=list(METHODS)[self.method.currentIndex()],
        )
        self._workspace.edit("Change Settings", replace(session, settings=settings))

    def _regroup(self) -> None:
        regrouped = regroup(
            self._workspace.session,
            shortest_pause_s=self.pause.value(),
            shortest_segment_s=self.segment.value(),
        )
        self._workspace.edit("Change Shortest Pause or Segment", regrouped, amend=True)
