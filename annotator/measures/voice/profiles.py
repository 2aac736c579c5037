"""Each speaker's channel and pitch range, fitted to a sample of their speech."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import PitchRange
from annotator.measures.voice.jobs import Levels, Pitch
from annotator.measures.voice.pieces import SHORTEST_PIECE_S
from annotator.measures.voice.running import Runner, run_groups
from annotator.model.spans import Span, Spans
from annotator.progress import Progress, part

WIDE_RANGE_HZ = (60.0, 700.0)
RANGE_STEPS_PER_OCTAVE = 24
"""A range is rounded, so that an edit seldom moves it and every untouched value with it."""
FEWEST_VOICED_FRAMES = 10
LEVEL_PIECES = 50
PITCH_PIECES = 150
SAMPLE_PIECE_S = 3.0
ENOUGH_SNR_DB = 40.0


@dataclass(frozen=True)
class Profile:
    row: int
    """The row of the recording on which the speaker is measured."""
    pitch_range_hz: PitchRange
    speech_db: float
    """Their usual level there; NaN if they never speak alone."""
    snr_db: float
    """Their speech over the annotation's silences there; NaN without one or the other."""


def fit_profiles(
    alone: list[Spans],
    quiet: Spans,
    pitch_range_hz: PitchRange | None,
    run: Runner,
    progress: Progress,
) -> list[Profile]:
    """From the time in which each speaker speaks alone, and that in which nobody does."""
    heard = [[Levels(span) for span in sample(spans, LEVEL_PIECES)] for spans in (*alone, quiet)]
    *voices, noise = run_groups(run, heard, part(progress, 0, 0.3))
    if not any(voices):
        return [Profile(0, pitch_range_hz or WIDE_RANGE_HZ, np.nan, np.nan) for _ in alone]
    channels = next(found for found in voices if found)[0].shape[1]
    speech_db = np.array([_percentile(found, 75, channels) for found in voices])
    noise_db = _percentile(noise, 25, channels)
    rows = [_best_row(speaker, speech_db, noise_db) for speaker in range(len(alone))]

    if pitch_range_hz:
        ranges = [pitch_range_hz] * len(alone)
    else:
        first_pass = [
            [Pitch(span, row, WIDE_RANGE_HZ) for span in sample(spans, PITCH_PIECES)]
            for spans, row in zip(alone, rows, strict=True)
        ]
        ranges = [fit_range(f0) for f0 in run_groups(run, first_pass, part(progress, 0.3, 1))]
    return [
        Profile(row, fitted, float(own[row]), float(own[row] - noise_db[row]))
        for row, fitted, own in zip(rows, ranges, speech_db, strict=True)
    ]


def sample(spans: Spans, count: int) -> list[Span]:
    """Pieces from all over the spans. An edit changes only the pieces that it touches."""
    pieces = [
        (float(at_s), float(min(at_s + SAMPLE_PIECE_S, end_s)))
        for start_s, end_s in spans
        for at_s in np.arange(start_s, end_s - SHORTEST_PIECE_S, SAMPLE_PIECE_S)
    ]
    # Multiples of the golden ratio put any set of times in an evenly mixed order.
    pieces.sort(key=lambda piece: int(piece[0]) * (5**0.5 - 1) / 2 % 1)
    return sorted(pieces[:count])


def fit_range(f0_hz: list[Numbers]) -> PitchRange:
    """0.75 times the first quartile to 1.5 times the third."""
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
    """Where the speaker stands out most from partners and from noise. Gain cancels in both."""
    own_db = speech_db[speaker]
    partners_db = np.fmax.reduce(np.delete(speech_db, speaker, axis=0), initial=np.nan)
    over_noise_db = np.minimum(own_db - noise_db, ENOUGH_SNR_DB)
    score_db = np.nan_to_num(own_db - partners_db) + np.nan_to_num(over_noise_db)
    # Between microphones that are as good to the nearest decibel, the first serves.
    return int(np.argmax(score_db >= score_db.max() - 1))
