"""Each speaker's channel and pitch range, fitted to a sample of their speech."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Numbers
from annotator.measures.voice.analyser import Runner, run_groups
from annotator.measures.voice.frames import STEP_S, LevelsTask, PitchRange, read_rows, sample
from annotator.model.spans import Span, Spans
from annotator.progress import Progress, part

WIDE_RANGE_HZ = PitchRange(60.0, 700.0, 700.0)
RAISED, HIGHEST_HZ = 3, 1200.0
"""A raised voice is followed up to this many times its usual ceiling, or this frequency."""
LOW_PIECES_PERCENT = 5
"""The floor also suits a lower register in which someone speaks for this much of the time."""
LOW_VOICE_HZ = 160.0
FORMANT_CEILINGS_HZ = (5000.0, 5500.0)
"""Praat's advice for men and for women, here for voices below and above `LOW_VOICE_HZ`."""
RANGE_STEPS_PER_OCTAVE = 24
"""A range is rounded, so that an edit seldom moves it and every untouched value with it."""
FEWEST_VOICED_FRAMES = 10
LEVEL_PIECES = 50
PITCH_PIECES = 80
ENOUGH_SNR_DB = 40.0


@dataclass(frozen=True)
class VoiceProfile:
    """How one speaker is measured."""

    row: int
    """The row of the recording on which the speaker is measured."""
    pitch_range_hz: PitchRange
    formant_ceiling_hz: float
    speech_db: float
    """Their usual level on that row, or NaN if they never speak alone."""
    snr_db: float
    """That level over the level of the annotation's silences, or NaN without either."""


def fit_profiles(
    alone: list[Spans],
    quiet: Spans,
    settings: MeasureSettings,
    run: Runner,
    progress: Progress,
) -> list[VoiceProfile]:
    """Fit a profile to each speaker, given when each speaks alone and when nobody speaks."""
    heard = [
        [LevelsTask(span) for span in sample(spans, LEVEL_PIECES)] for spans in (*alone, quiet)
    ]
    *voices, noise = run_groups(run, heard, part(progress, 0, 0.3))
    if not any(voices):
        return [VoiceProfile(0, *_fit([], settings), np.nan, np.nan) for _ in alone]
    channels = next(found for found in voices if found)[0].shape[1]
    speech_db = np.array([_percentile(found, 75, channels) for found in voices])
    noise_db = _percentile(noise, 25, channels)
    rows = [_best_row(speaker, speech_db, noise_db) for speaker in range(len(alone))]

    first_pass = [
        [_PitchTask(span, row) for span in sample(spans, PITCH_PIECES)]
        for spans, row in zip(alone, rows, strict=True)
    ]
    ranges = [_fit(f0, settings) for f0 in run_groups(run, first_pass, part(progress, 0.3, 1))]
    return [
        VoiceProfile(row, *fitted, float(own[row]), float(own[row] - noise_db[row]))
        for row, fitted, own in zip(rows, ranges, speech_db, strict=True)
    ]


@dataclass(frozen=True)
class _PitchTask:
    """Finds the f0 of every other frame on one of the recording's rows, NaN where unvoiced."""

    span: Span
    row: int

    def run(self, recording: Recording) -> Numbers:
        from annotator.measures.voice import pitch

        (samples,) = read_rows(recording, self.span, [self.row])
        return pitch.track(samples, WIDE_RANGE_HZ, 2 * STEP_S).f0_hz


def _fit(f0_hz: list[Numbers], settings: MeasureSettings) -> tuple[PitchRange, float]:
    """Return the pitch range and the formant ceiling, where the settings leave them open.

    The usual range is from 0.75 times the first quartile to 1.5 times the third.
    """
    pieces = [piece[~np.isnan(piece)] for piece in f0_hz]
    voiced = np.concatenate([np.zeros(0), *pieces])
    range_hz, is_low = WIDE_RANGE_HZ, False
    if len(voiced) >= FEWEST_VOICED_FRAMES:
        first_hz, median_hz, third_hz = np.percentile(voiced, [25, 50, 75])
        medians_hz = [np.median(piece) for piece in pieces if len(piece) >= FEWEST_VOICED_FRAMES]
        low_hz = min(first_hz, np.percentile(medians_hz or [first_hz], LOW_PIECES_PERCENT))
        steps = np.round(np.log2([0.75 * low_hz, 1.5 * third_hz]) * RANGE_STEPS_PER_OCTAVE)
        floor_hz, usual_hz = np.round(2 ** (steps / RANGE_STEPS_PER_OCTAVE)).tolist()
        range_hz = PitchRange(floor_hz, usual_hz, min(RAISED * usual_hz, HIGHEST_HZ))
        is_low = bool(median_hz < LOW_VOICE_HZ)
    if given := settings.pitch_range_hz:
        range_hz = PitchRange(given[0], given[1], given[1])
    low_voice_hz, high_voice_hz = FORMANT_CEILINGS_HZ
    return range_hz, settings.formant_ceiling_hz or (low_voice_hz if is_low else high_voice_hz)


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
