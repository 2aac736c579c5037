"""The small jobs that read audio. Each is a value, so that its result can be remembered.

They import Praat only when they run, which spares the window's own process 70 MB.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import (
    RATE_HZ,
    STEP_S,
    Frames,
    PitchRange,
    levels_db,
    low_and_high,
    magnitudes,
)
from annotator.model.spans import Span
from annotator.separation.separator import Request


@dataclass(frozen=True)
class Versions:
    def run(self, recording: Recording) -> dict[str, str]:
        from annotator.measures.voice import praat

        return praat.VERSIONS


@dataclass(frozen=True)
class Levels:
    """Every channel's level in dB, shaped (frames, channels)."""

    span: Span

    def run(self, recording: Recording) -> Samples:
        samples = recording.read(*self.span, rate_hz=RATE_HZ)
        times_s = np.arange(2 * STEP_S, samples.shape[1] / RATE_HZ - STEP_S, 2 * STEP_S)
        return levels_db(magnitudes(samples, times_s))


@dataclass(frozen=True)
class Pitch:
    """The f0 of every other frame on one of the recording's rows, NaN where it is unvoiced."""

    span: Span
    row: int
    pitch_range_hz: PitchRange

    def run(self, recording: Recording) -> Numbers:
        from annotator.measures.voice import praat

        samples = _read(recording, self.span, [self.row])[0]
        return praat.pitch_hz(samples, self.pitch_range_hz, 2 * STEP_S)


@dataclass(frozen=True)
class Piece:
    """The frames of a voice that is alone on one row, and their levels on each of `rows`."""

    span: Span
    row: int
    pitch_range_hz: PitchRange
    rows: tuple[int, ...]

    def run(self, recording: Recording) -> tuple[Frames, Samples]:
        samples = _read(recording, self.span, self.rows)
        own = self.rows.index(self.row)
        return _analyse(samples, own, self.span[0], self.pitch_range_hz, separated=False)


@dataclass(frozen=True)
class Part:
    """One speaker's share in an overlap."""

    speaker: int
    span: Span
    context: Span
    """The span and as much around it as is analysed with it."""
    pitch_range_hz: PitchRange


@dataclass(frozen=True)
class Heard:
    """A part's frames, and what every separated voice holds at them: (frames, speakers)."""

    frames: Frames
    levels_db: Samples
    f0_hz: Numbers


@dataclass(frozen=True)
class Overlap:
    request: Request
    parts: tuple[Part, ...]

    def run(self, recording: Recording) -> list[Heard]:
        from annotator.measures.voice import praat

        voices, heard = self.request.read(recording), []
        for part in self.parts:
            first, stop = (round(t * RATE_HZ) - self.request.samples.start for t in part.context)
            samples, range_hz = voices[:, max(first, 0) : stop], part.pitch_range_hz
            frames, levels = _analyse(
                samples, part.speaker, part.context[0], range_hz, separated=True
            )
            f0_hz = np.column_stack(
                [
                    frames["f0_hz"] if who == part.speaker else praat.pitch_hz(voice, range_hz)
                    for who, voice in enumerate(samples)
                ]
            )
            inside = (frames["time_s"] >= part.span[0]) & (frames["time_s"] < part.span[1])
            heard.append(Heard(frames[inside], levels[inside], f0_hz[inside]))
        return heard


def _analyse(
    samples: Samples, own: int, start_s: float, pitch_range_hz: PitchRange, *, separated: bool
) -> tuple[Frames, Samples]:
    from annotator.measures.voice import praat

    frames = praat.analyse(samples[own], pitch_range_hz, separated=separated)
    spectra = magnitudes(samples, frames["time_s"])
    frames["low"], frames["high"] = low_and_high(spectra[own])
    frames["time_s"] += start_s
    return frames, levels_db(spectra)


def _read(recording: Recording, span: Span, rows: Sequence[int]) -> Samples:
    chosen = recording.select([recording.channels[row] for row in rows])
    return chosen.read(*span, rate_hz=RATE_HZ)
