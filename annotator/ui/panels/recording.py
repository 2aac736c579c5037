"""The Recording tab: what may hurt the result, the channels, and the diarization's settings."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from annotator.model.spans import clock
from annotator.ui.controls import Form, button, clear, column, label
from annotator.ui.diarizing import Diarizer
from annotator.ui.opening import Opener
from annotator.ui.panels.settings import Settings
from annotator.ui.window import Window
from annotator.ui.wording import counted, shortened

UNASSIGNED = "Any speech is left unassigned: give each segment to a speaker with the number keys."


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


class RecordingPanel(Form):
    def __init__(self, window: Window, opener: Opener, diarizer: Diarizer) -> None:
        super().__init__()
        self._workspace, self._opener = window.workspace, opener
        self._shown: object = None
        self._report = column(spacing=6)
        self.boxes: list[QCheckBox] = []
        self.use = button("Use these channels", self._use_channels)
        self.settings = Settings(window, diarizer)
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
