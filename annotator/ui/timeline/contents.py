"""Which rows the timeline shows."""

from PySide6.QtCore import QObject, Signal

from annotator.diarization.merge import Detection
from annotator.model import spans
from annotator.model.annotation import Kind
from annotator.ui.colouring import code_colours, lane_colours
from annotator.ui.jobs import Jobs
from annotator.ui.theme import Theme
from annotator.ui.timeline.activity import ActivityRow
from annotator.ui.timeline.axis import Axis
from annotator.ui.timeline.lanes import LaneRow, SpeakerRow, Talk
from annotator.ui.timeline.rows import Row
from annotator.ui.timeline.sound import Sound
from annotator.ui.timeline.spectrogram import SpectrogramRow
from annotator.ui.timeline.tile_store import Tiles
from annotator.ui.timeline.waves import Voices, wave_rows
from annotator.ui.workspace import Workspace

SPECTROGRAM, ACTIVITY, EVERY_CHANNEL = "spectrogram", "activity", "every channel"


class Contents(QObject):
    changed = Signal()
    """Something in the rows would now look different."""

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.sound = Sound(workspace, jobs)
        self._tiles = Tiles(workspace, jobs, self.sound)
        self.extras: set[str] = set()
        self.detection: Detection | None = None
        self._talk_s: list[float] = []
        workspace.changed.connect(self._add_up_talk)
        for signal in (
            workspace.changed,
            workspace.view_changed,
            workspace.guests_changed,
            self.sound.grew,
            self._tiles.grew,
        ):
            signal.connect(self.changed)

    def toggle(self, extra: str) -> None:
        self.extras ^= {extra}
        self.changed.emit()

    def set_detection(self, detection: Detection | None) -> None:
        self.detection = detection
        self.changed.emit()

    def rows(self, axis: Axis, theme: Theme) -> list[Row]:
        workspace = self._workspace
        voices = Voices.of(workspace.annotation, axis, theme)
        outline, unfold = self.sound.outline(axis), EVERY_CHANNEL in self.extras
        rows: list[Row] = [*wave_rows(workspace.recording, outline, voices, unfold=unfold)]
        if SPECTROGRAM in self.extras:
            rows.append(SpectrogramRow(self._tiles))
        if ACTIVITY in self.extras:
            rows.append(ActivityRow(self.detection, workspace.annotation))
        guests = [LaneRow(g.tier, None, g.colour, g.text_colours) for g in workspace.guests]
        return [*rows, *self._lanes(voices, theme), *guests]

    def _add_up_talk(self) -> None:
        annotation = self._workspace.annotation
        excluded = annotation.time_of(Kind.EXCLUDED)
        self._talk_s = [
            spans.total_s(tier.spans) - spans.total_s(spans.intersect(excluded, tier.spans))
            for tier in annotation.speakers
        ]

    def _lanes(self, voices: Voices, theme: Theme) -> list[LaneRow]:
        annotation = self._workspace.annotation
        codes = code_colours(self._workspace.session.codebook, theme)
        all_talk_s = sum(self._talk_s) or 1.0
        rows: list[LaneRow] = []
        number = 0
        for lane, colour in enumerate(lane_colours(annotation, theme)):
            tier = annotation.tiers[lane]
            if tier.kind is Kind.SPEAKER:
                talk_s, number = self._talk_s[number], number + 1
                talk = Talk(talk_s / all_talk_s, talk_s)
                rows.append(SpeakerRow(tier, lane, colour, number=number, talk=talk, voices=voices))
            else:
                rows.append(LaneRow(tier, lane, colour, codes if tier.kind is Kind.CODES else None))
        return rows
