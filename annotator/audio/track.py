"""Reading one recorder's sound on the session's clock, corrected for its offset and drift."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import floor

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.source import BLOCK_S, Samples, Source
from annotator.model.clock import ClockPiece

RUN = 64
"""This many samples share one fractional delay. At 150 ppm that errs by 0.005 samples at most."""
TAPS = 32
PHASES = 1024


@dataclass(frozen=True)
class Track:
    """One recorder's sound, and where it lies in the session."""

    source: Source
    pieces: tuple[ClockPiece, ...] = ()
    """They are in order, with silence between. A track on the session's clock has none."""
    of_call: bool = False
    """Whether it is one side of a call. Such a track may run on after the first file ends."""

    def shared_s(self, length_s: float) -> float:
        """Return for how long the recorder ran during a session of this length."""
        ran_s = [(each.start_s, each.end_s) for each in self.pieces]
        ran_s = ran_s or [(0, self.source.duration_s)]
        return sum(max(min(end_s, length_s) - max(start_s, 0), 0) for start_s, end_s in ran_s)

    def read(self, first: int, last: int, channels: Sequence[int], rate_hz: int) -> Samples:
        """Return the session's samples from `first` up to `last`, counted at `rate_hz`."""
        if not self.pieces:
            return self.source.read(first, last, channels, rate_hz)
        out = np.zeros((len(channels), max(last - first, 0)), np.float32)
        for piece in self.pieces:
            low = max(first, round(piece.start_s * rate_hz))
            high = min(last, round(piece.end_s * rate_hz))
            for start in range(low, high, BLOCK_S * rate_hz):
                end = min(start + BLOCK_S * rate_hz, high)
                self._retime(out[:, start - first : end - first], start, piece, channels, rate_hz)
        return out

    def _retime(
        self, out: Samples, first: int, piece: ClockPiece, channels: Sequence[int], rate_hz: int
    ) -> None:
        """Fill `out` by windowed-sinc interpolation, in runs that each have one delay.

        The runs lie on a fixed grid, so that adjacent reads join.
        """
        run_starts = np.arange(floor(first / RUN) * RUN, first + out.shape[1], RUN)
        ahead = piece.offset_s * rate_hz + piece.drift * (run_starts + (RUN - 1) / 2)
        whole, phases = np.divmod(np.rint(ahead * PHASES).astype(np.int64), PHASES)
        begins = run_starts + whole - (TAPS // 2 - 1)
        own = self.source.read(int(begins[0]), int(begins[-1]) + RUN + TAPS, channels, rate_hz)
        kernels = _delay_kernels()[phases]
        for row, samples in zip(out, own, strict=True):
            runs = sliding_window_view(samples, RUN + TAPS - 1)[begins - begins[0]]
            retimed = np.einsum("rts,rt->rs", sliding_window_view(runs, RUN, axis=1), kernels)
            row[:] = retimed.ravel()[first - run_starts[0] :][: len(row)]


def session_length_s(tracks: Sequence[Track]) -> float:
    """Return the time at which the first recorder stops, or the last person leaves a call."""
    return max(
        track.pieces[-1].end_s if track.pieces else track.source.duration_s
        for track in tracks
        if track.of_call or track is tracks[0]
    )


@cache
def _delay_kernels() -> NDArray[np.float32]:
    """Return fractional-delay filters (Kaiser-windowed sincs), shaped (phases, taps)."""
    distance = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(PHASES)[:, None] / PHASES
    kernels = np.sinc(distance) * np.i0(7 * np.sqrt(1 - (2 * distance / TAPS) ** 2))
    return (kernels / kernels.sum(axis=1, keepdims=True)).astype(np.float32)
