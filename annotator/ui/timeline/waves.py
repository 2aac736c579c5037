"""Waveforms, in the colour of whoever is speaking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.ui.theme import Theme, mix
from annotator.ui.timeline.axis import Axis
from annotator.ui.timeline.rows import Frame, Row

MOST_UNFOLDED = 3
FOLDED_ROWS = 2
SILENCE, OVERLAP, UNASSIGNED, FIRST_SPEAKER = range(4)


@dataclass(frozen=True)
class Voices:
    """Who speaks in each column of pixels."""

    who: NDArray[np.uint8]
    colours: list[str]

    @classmethod
    def of(cls, annotation: Annotation, axis: Axis, theme: Theme) -> "Voices":
        who = np.zeros(axis.columns, np.uint8)
        colours = [theme.wave, theme.text, theme.muted, *theme.speakers]
        for index, tier in enumerate(annotation.speakers):
            speaks = spans.contains(tier.spans[axis.visible(tier.spans)], axis.column_times_s)
            own = FIRST_SPEAKER + index % len(theme.speakers)
            who[speaks] = np.where(who[speaks] == SILENCE, own, OVERLAP)
        for tier in annotation.of_kind(Kind.UNASSIGNED):
            who[spans.contains(tier.spans, axis.column_times_s) & (who == SILENCE)] = UNASSIGNED
        return cls(who, colours)


class WaveRow(Row):
    least_height = 34
    usual_height = 90
    stretches = True

    def __init__(self, title: str, low: Samples, high: Samples, voices: Voices) -> None:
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
    recording: Recording, outline: tuple[Samples, Samples], voices: Voices, *, unfold: bool
) -> list[WaveRow]:
    """A row per channel, or for an array a few rows that each show the loudest of a group."""
    channels = len(recording.channels)
    rows = channels if unfold or channels <= MOST_UNFOLDED else FOLDED_ROWS
    low, high = outline
    return [
        WaveRow(
            _title([recording.channels[row] for row in group]),
            low[group].min(axis=0),
            high[group].max(axis=0),
            voices,
        )
        for group in np.array_split(np.arange(channels), rows)
    ]


def _title(channels: Sequence[int]) -> str:
    if len(channels) == 1:
        return f"Channel {channels[0] + 1}"
    return f"Channels {channels[0] + 1}–{channels[-1] + 1}"
