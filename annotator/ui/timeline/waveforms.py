"""Waveforms in the colour of whoever speaks, and the diarizer's speech probabilities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from annotator.audio.peaks import Peaks, outline
from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.diarization.merge import Detection
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Tier
from annotator.model.spans import Span
from annotator.ui.speaker_slots import slots_of
from annotator.ui.tasks import BackgroundTasks
from annotator.ui.theme import Theme, mix
from annotator.ui.timeline.rows import CENTRE, Axis, Frame, Row
from annotator.ui.workspace import Workspace

FIRST_REFRESH_MS = 15
REFRESH_MS = 200
CLOSE_UP_S = 3.0
"""Views up to this long show the samples themselves."""
SILENCE, OVERLAP, UNASSIGNED, FIRST_SPEAKER = range(4)


class WaveformStore(QObject):
    """Holds the peaks and samples to draw. Workers read them, so drawing never waits for a disk."""

    grew = Signal()

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks) -> None:
        super().__init__(workspace)
        self._workspace, self._tasks = workspace, tasks
        self.summary: Peaks | None = None
        self._close_up: tuple[Span, Samples] | None = None
        self._reading = False
        self._shown_fraction = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._announce)
        workspace.opened.connect(self._summarise)
        workspace.closing.connect(self._forget)

    def outline(self, axis: Axis) -> tuple[Samples, Samples]:
        """Return the bottom and top of each channel in each column, where 1 is loud speech."""
        assert self.summary
        self.summary.focus_s = axis.start_s
        levels = self.summary.levels[:, None]
        samples = self._samples(axis) if axis.end_s - axis.start_s <= CLOSE_UP_S else None
        if samples is None:
            peaks = self.summary.peaks(axis.start_s, axis.end_s, axis.columns) / levels
            return -peaks, peaks
        low, high = outline(samples, axis.columns)
        return low / levels, high / levels

    def _samples(self, axis: Axis) -> Samples | None:
        recording = self._workspace.recording
        if self._close_up:
            (start_s, end_s), samples = self._close_up
            if start_s <= axis.start_s and axis.end_s <= end_s:
                first = round((axis.start_s - start_s) * recording.rate_hz)
                return samples[:, first : round((axis.end_s - start_s) * recording.rate_hz) + 1]
        if not self._reading:
            self._reading = True
            span = axis.start_s - CLOSE_UP_S, axis.end_s + CLOSE_UP_S
            self._tasks.start(
                "Reading the recording",
                lambda _: (span, _centred(recording.read(*span))),
                self._show_close_up,
                quiet=True,
            )
        return None

    def _show_close_up(self, close_up: tuple[Span, Samples]) -> None:
        self._close_up, self._reading = close_up, False
        self.grew.emit()

    def _summarise(self) -> None:
        self.summary = Peaks(self._workspace.recording)
        self._shown_fraction = 0.0
        self._timer.start(FIRST_REFRESH_MS)
        self._tasks.start(
            "Reading the recording", self.summary.fill, self._finish, failed=self._fail, quiet=True
        )

    def _announce(self) -> None:
        if self.summary and self.summary.filled_fraction > self._shown_fraction:
            self._shown_fraction = self.summary.filled_fraction
            self._timer.setInterval(REFRESH_MS)
            self.grew.emit()

    def _finish(self, _: None) -> None:
        self._announce()
        self._timer.stop()

    def _fail(self, error: AnnotatorError) -> None:
        self._finish(None)
        raise error

    def _forget(self) -> None:
        self._timer.stop()
        self.summary, self._close_up, self._reading = None, None, False


def _centred(samples: Samples) -> Samples:
    return samples - np.median(samples[:, ::97], axis=1, keepdims=True)


@dataclass(frozen=True)
class SpeakerColumns:
    """Who speaks in each column of pixels."""

    who: NDArray[np.uint8]
    colours: list[str]

    @classmethod
    def of(cls, annotation: Annotation, axis: Axis, theme: Theme) -> SpeakerColumns:
        who = np.zeros(axis.columns, np.uint8)
        colours = [theme.wave, theme.text, theme.muted, *theme.speakers]
        slots = slots_of(annotation)
        for tier in annotation.speakers:
            speaks = spans.contains(tier.spans[axis.visible(tier.spans)], axis.column_times_s)
            own = FIRST_SPEAKER + (slots[tier.name] - 1) % len(theme.speakers)
            who[speaks] = np.where(who[speaks] == SILENCE, own, OVERLAP)
        for tier in annotation.of_kind(Kind.UNASSIGNED):
            who[spans.contains(tier.spans, axis.column_times_s) & (who == SILENCE)] = UNASSIGNED
        return cls(who, colours)


class WaveRow(Row):
    least_height = 34
    usual_height = 56
    stretches = True

    def __init__(self, title: str, low: Samples, high: Samples, voices: SpeakerColumns) -> None:
        self.title, self._low, self._high, self._voices = title, low, high, voices

    def paint(self, frame: Frame) -> None:
        height = round(self.height * frame.axis.density)
        ends = (1 - 0.9 * np.clip([self._high, self._low], -1.05, 1.05)) * (height - 1) / 2
        top, bottom = np.rint(ends).astype(np.uint16)
        # Above the wave the unsigned difference wraps round, so one comparison tests both ends.
        inked = np.arange(height, dtype=np.uint16)[:, None] - top <= bottom - top
        surface = frame.theme.surface
        colours = [c for ink in self._voices.colours for c in (mix(ink, surface, 0.09), ink)]
        colours[2 * SILENCE] = surface
        indices = inked.view(np.uint8) + 2 * self._voices.who
        frame.pixels(frame.axis.band(self.top, self.height), indices, colours)


def wave_rows(
    recording: Recording, outline: tuple[Samples, Samples], voices: SpeakerColumns, *, unfold: bool
) -> list[WaveRow]:
    """Return one row that shows the loudest channel at each moment, or else a row per channel."""
    low, high = outline
    if not unfold:
        return [WaveRow("Sound", low.min(axis=0), high.max(axis=0), voices)]
    return [
        WaveRow(f"Channel {channel + 1}", low[row], high[row], voices)
        for row, channel in enumerate(recording.channels)
    ]


class ActivityRow(Row):
    """A strip for each speaker, filled to the height of the probability."""

    title = "Speech probability"

    def __init__(self, detection: Detection | None, annotation: Annotation) -> None:
        self._detection, self._annotation = detection, annotation
        strips = max(len(detection.activity), 1) if detection else 2
        self.least_height, self.usual_height = max(12 * strips, 28), 30 * strips

    def paint(self, frame: Frame) -> None:
        axis, theme = frame.axis, frame.theme
        if self._detection is None:
            frame.write(axis.band(self.top, self.height), "Not known yet", theme.muted, CENTRE)
            return
        activity = self._detection.activity
        at = (axis.column_times_s / self._detection.hop_s).astype(int)
        strip = self.height // max(len(activity), 1)
        heights = np.linspace(1, 0, round((strip - 3) * axis.density) + 2)[1:-1, None]
        for index, whole in enumerate(activity):
            chances = whole.take(at, mode="clip")
            colour = self._colour(self._detection.tiers[index], theme)
            colours = [theme.surface, mix(colour, theme.surface, 0.7)]
            band = axis.band(self.top + index * strip + 2, strip - 3)
            frame.pixels(band, (chances > heights).view(np.uint8), colours)

    def _colour(self, found: Tier, theme: Theme) -> str:
        """Return the colour of whoever has most of this speech now, as names may have changed."""
        speakers = self._annotation.speakers
        shared_s = [spans.covered_s(found.spans, tier.spans).sum() for tier in speakers]
        if found.kind is not Kind.SPEAKER or not any(shared_s):
            return theme.muted
        return theme.speaker(slots_of(self._annotation)[speakers[np.argmax(shared_s)].name])
