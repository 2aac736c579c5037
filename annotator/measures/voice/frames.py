"""The pieces and frames in which a voice is measured, and their energy in bands of frequency."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.model.spans import Flags, Indices, Span, Spans, as_spans

RATE_HZ = 16_000
STEP_S = 0.01
LEVEL_STEP_S = 2 * STEP_S
WINDOW = 400
FFT_SIZE = 512
LOW_HZ, SPLIT_HZ, VOICE_TOP_HZ = 80, 500, 4000
SILENCE_DB = -200.0

SHORTEST_PIECE_S = 0.1
"""Praat cannot analyse a shorter piece."""
SAMPLE_PIECE_S = 3.0

LEAST_MEASURED_FRACTION = 0.8
AMPLE_S = 10.0
"""A smaller part of a row's speech does not stand for all of it, unless it lasts this long."""

PIECE_FIELDS = ("hnr_db", "jitter_local", "shimmer_local", "cpps_db")
"""Voice quality. Praat gives it for a whole piece of speech, so its frames have one value."""
FORMANTS = ("f1_hz", "f2_hz", "f3_hz")

FRAME = np.dtype(
    [
        ("time_s", "f8"),
        ("f0_hz", "f4"),  # NaN where unvoiced
        ("intensity_db", "f4"),
        ("low", "f4"),  # spectral magnitude summed from LOW_HZ to SPLIT_HZ
        ("high", "f4"),  # and above that
        ("nucleus", "?"),  # of a syllable
        ("separated", "?"),  # from a partner's voice, which leaves no voice quality to trust
        ("sounding", "?"),  # not in a pause
        ("sampled", "?"),  # one of those whose formants stand for a row
        *((name, "f4") for name in (*PIECE_FIELDS, *FORMANTS)),
    ]
)
type Frames = NDArray[np.void]

_LOW, _SPLIT, _TOP = (hz * FFT_SIZE // RATE_HZ + 1 for hz in (LOW_HZ, SPLIT_HZ, VOICE_TOP_HZ))
"""The first bin above each of these frequencies."""


class PitchRange(NamedTuple):
    """Where a speaker's pitch is sought, in Hz."""

    floor: float
    usual: float
    """Above this, a pitch needs stronger evidence."""
    ceiling: float


class Quality(NamedTuple):
    """How voice quality and formants are measured."""

    formant_ceiling_hz: float
    every_frame: bool


@dataclass(frozen=True)
class VoiceTrack:
    """One speaker's frames, joined from pieces that were analysed one at a time."""

    frames: Frames
    piece: Indices
    duration_s: Numbers
    """Each frame's share of the time of its piece."""

    @classmethod
    def join(cls, spans: Spans, pieces: Sequence[Frames]) -> Self:
        counts = np.array([len(frames) for frames in pieces], int)
        piece = np.repeat(np.arange(len(counts)), counts)
        frames = np.concatenate([np.zeros(0, FRAME), *pieces])
        return cls(frames, piece, np.diff(spans).ravel()[piece] / counts[piece])

    @property
    def voiced(self) -> Flags:
        return ~np.isnan(self.frames["f0_hz"])

    def without(self, dropped: Flags) -> Self:
        return type(self)(self.frames[~dropped], self.piece[~dropped], self.duration_s[~dropped])


def divided(spans: Spans, longest_s: float) -> Spans:
    """Return the spans, with the longer ones cut into equal parts."""
    pieces: list[Span] = []
    for start_s, end_s in spans.tolist():
        count = math.ceil((end_s - start_s) / longest_s)
        inner = (start_s + (end_s - start_s) * at / count for at in range(1, count))
        pieces += pairwise([start_s, *inner, end_s])
    return as_spans(pieces)


def sample(spans: Spans, count: int) -> list[Span]:
    """Return up to `count` pieces from all over the spans, in order of time."""
    pieces = [
        (float(at_s), float(min(at_s + SAMPLE_PIECE_S, end_s)))
        for start_s, end_s in spans
        for at_s in np.arange(start_s, end_s - SHORTEST_PIECE_S, SAMPLE_PIECE_S)
    ]
    return sorted(sorted(pieces, key=sampling_order)[:count])


def sampling_order(span: Span) -> float:
    """Return a sort key that mixes times evenly, so that the first few spans are a fair sample.

    It depends on the span alone, so an edit changes only the part of a sample that it touches.
    """
    return int(span[0]) * (5**0.5 - 1) / 2 % 1  # a multiple of the golden ratio


def read_rows(recording: Recording, span: Span, rows: Sequence[int]) -> Samples:
    """Read some of the recording's selected channels, at the rate of the analysis."""
    chosen = recording.select([recording.channels[row] for row in rows])
    return chosen.read(*span, rate_hz=RATE_HZ)


@dataclass(frozen=True)
class LevelsTask:
    """Finds every channel's level in dB every `LEVEL_STEP_S`, shaped (frames, channels)."""

    span: Span

    def run(self, recording: Recording) -> Samples:
        samples = recording.read(*self.span, rate_hz=RATE_HZ)
        times_s = np.arange(LEVEL_STEP_S, samples.shape[1] / RATE_HZ - STEP_S, LEVEL_STEP_S)
        return levels_db(magnitudes(samples, times_s))


def magnitudes(samples: Samples, times_s: Numbers) -> Samples:
    """Return the magnitude spectrum around each time, shaped (channels, times, frequencies)."""
    from scipy import fft  # It is several times as quick as NumPy's, and slow to load.

    padded = np.zeros((len(samples), samples.shape[1] + WINDOW), np.float32)
    padded[:, WINDOW // 2 : -WINDOW // 2] = samples
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1)
    chosen = windows[:, np.round(times_s * RATE_HZ).astype(int)]
    chosen -= chosen.mean(axis=2, keepdims=True)
    chosen *= np.hanning(WINDOW).astype(np.float32)
    return np.abs(fft.rfft(chosen, FFT_SIZE))


def low_and_high(spectra: Samples) -> tuple[Samples, Samples]:
    """Sum the magnitudes below and above `SPLIT_HZ`. Their ratio is HF500."""
    return spectra[..., _LOW:_SPLIT].sum(axis=-1), spectra[..., _SPLIT:].sum(axis=-1)


def levels_db(spectra: Samples) -> Samples:
    """Return the level in the band of speech, shaped (times, channels)."""
    power = np.vecdot(spectra[..., _LOW:_TOP], spectra[..., _LOW:_TOP])
    return 10 * np.log10(power.T + np.float32(10 ** (SILENCE_DB / 10)))
