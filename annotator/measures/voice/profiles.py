"""Each speaker's channel and pitch range, fitted to a sample of their speech."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.analyser import Runner, run_groups
from annotator.measures.voice.frames import STEP_S, LevelsTask, PitchRange, read_rows, sample
from annotator.model.spans import Span, Spans
from annotator.progress import Progress, part

WIDE_RANGE_HZ = (60.0, 700.0)
RANGE_STEPS_PER_OCTAVE = 24
"""A range is rounded, so that an edit seldom moves it and every untouched value with it."""
FEWEST_VOICED_FRAMES = 10
LEVEL_PIECES = 50
PITCH_PIECES = 150
ENOUGH_SNR_DB = 40.0


@dataclass(frozen=True)
class VoiceProfile:
    """How one speaker is measured."""

    row: int
    """The row of the recording on which the speaker is measured."""
    pitch_range_hz: PitchRange
    speech_db: float
    """Their usual level on that row, or NaN if they never speak alone."""
    snr_db: float
    """That level over the level of the annotation's silences, or NaN without either."""


def fit_profiles(
    alone: list[Spans],
    quiet: Spans,
    pitch_range_hz: PitchRange | None,
    run: Runner,
    progress: Progress,
) -> list[VoiceProfile]:
    """Fit a profile to each speaker, given when each speaks alone and when nobody speaks."""
    heard = [
        [LevelsTask(span) for span in sample(spans, LEVEL_PIECES)] for spans in (*alone, quiet)
    ]
    *voices, noise = run_groups(run, heard, part(progress, 0, 0.3))
    if not any(voices):
        return [VoiceProfile(0, pitch_range_hz or WIDE_RANGE_HZ, np.nan, np.nan) for _ in alone]
    channels = next(found for found in voices if found)[0].shape[1]
    speech_db = np.array([_percentile(found, 75, channels) for found in voices])
    noise_db = _percentile(noise, 25, channels)
    rows = [_best_row(speaker, speech_db, noise_db) for speaker in range(len(alone))]

    if pitch_range_hz:
        ranges = [pitch_range_hz] * len(alone)
    else:
        first_pass = [
            [_PitchTask(span, row) for span in sample(spans, PITCH_PIECES)]
            for spans, row in zip(alone, rows, strict=True)
        ]
        ranges = [_fit_range(f0) for f0 in run_groups(run, first_pass, part(progress, 0.3, 1))]
    return [
        VoiceProfile(row, fitted, float(own[row]), float(own[row] - noise_db[row]))
        for row, fitted, own in zip(rows, ranges, speech_db, strict=True)
    ]


@dataclass(frozen=True)
class _PitchTask:
    """Finds the f0 of every other frame on one of the recording's rows, NaN where unvoiced."""

    span: Span
    row: int

    def run(self, recording: Recording) -> Numbers:
        from annotator.measures.voice import praat

        (samples,) = read_rows(recording, self.span, [self.row])
        return praat.pitch_hz(samples, WIDE_RANGE_HZ, 2 * STEP_S)


def _fit_range(f0_hz: list[Numbers]) -> PitchRange:
    """Return the range from 0.75 times the first quartile to 1.5 times the third."""
    voiced = np.concatenate([np.zeros(0), *f0_hz])
    voiced = voiced[~np.isnan(voiced)]
    if len(voiced) < FEWEST_VOICED_FRAMES:
        return WIDE_RANGE_HZ
    octaves = np.log2(np.percentile(voiced, [25, 75]) * [0.75, 1.5])
    steps = np.round(octaves * RANGE_STEPS_PER_OCTAVE)
    floor_hz, ceiling_hz = np.round(2 ** (steps / RANGE_STEPS_PER_OCTAVE)).tolist()
    return floor_hz, ceiling_hz


def _percentile(levels_db: list[Samples], percent: float, channels: int) -> Numbers:
    if not levels_db:
        return np.full(channels, np.nan)
    return np.percentile(np.concatenate(levels_db), percent, axis=0)


def _best_row(speaker: int, speech_db: Numbers, noise_db: Numbers) -> int:
    """Return the row where the speaker stands out most from partners and noise, at any gain."""
    own_db = speech_db[speaker]
    partners_db = np.fmax.reduce(np.delete(speech_db, speaker, axis=0), initial=np.nan)
    over_noise_db = np.minimum(own_db - noise_db, ENOUGH_SNR_DB)
    score_db = np.nan_to_num(own_db - partners_db) + np.nan_to_num(over_noise_db)
    # Between microphones that are as good to the nearest decibel, the first serves.
    return int(np.argmax(score_db >= score_db.max() - 1))
