"""Waveform summaries at several scales, so that an hour is drawn as quickly as a second."""

import math

import numpy as np
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.progress import Progress, silent

FINEST_BIN_S = 0.004
MOST_BINS = 16_000_000
"""The limit over all channels. A recording that would need more bins gets longer ones."""
SCALE_STEP = 8
SCALES = 5
BLOCK_BINS = SCALE_STEP ** (SCALES - 1)
LEVEL_SCALE = 2
"""The scale at which `Peaks.levels` is measured."""


class Peaks:
    """A recording's amplitude in short bins: half the range of each bin's samples.

    One thread fills it while others read it.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        channels = len(recording.channels)
        bin_s = max(FINEST_BIN_S, recording.duration_s * channels / MOST_BINS)
        self._bin_samples = round(bin_s * recording.rate_hz)
        self.bin_s = self._bin_samples / recording.rate_hz
        blocks = max(math.ceil(recording.duration_s / self.bin_s / BLOCK_BINS), 1)
        self._filled = np.zeros(blocks, bool)
        self._scales = [
            np.zeros((channels, blocks * BLOCK_BINS // SCALE_STEP**scale), np.float32)
            for scale in range(SCALES)
        ]
        self.focus_s = 0.0
        """Filling goes on from here, so what is being looked at comes first."""
        self.levels = np.ones(channels, np.float32)
        """Each channel's amplitude in loud speech."""

    @property
    def filled_fraction(self) -> float:
        return float(self._filled.mean())

    def fill(self, progress: Progress = silent) -> None:
        """Read the whole recording block by block, starting at `focus_s`."""
        block_s = BLOCK_BINS * self.bin_s
        for done in range(1, len(self._filled) + 1):
            missing = np.flatnonzero(~self._filled)
            block = int(missing[np.searchsorted(missing, self.focus_s // block_s) % len(missing)])
            samples = self._recording.read(block * block_s, (block + 1) * block_s)
            starts = np.arange(BLOCK_BINS) * self._bin_samples
            low, high = _ranges(samples, starts)
            peaks = (high - low) / 2
            for scale in self._scales:
                scale[:, block * peaks.shape[1] :][:, : peaks.shape[1]] = peaks
                if peaks.shape[1] > 1:
                    peaks = peaks.reshape(len(peaks), -1, SCALE_STEP).max(axis=2)
            if done.bit_count() == 1 or done == len(self._filled):
                self.levels = np.array(
                    [_level(row) for row in self._scales[LEVEL_SCALE]], np.float32
                )
            self._filled[block] = True
            progress(done / len(self._filled), "Drawing the waveform")

    def peaks(self, start_s: float, end_s: float, columns: int) -> NDArray[np.float32]:
        """Return the amplitude in equal columns of a time range, shaped (channels, columns)."""
        bins_per_column = (end_s - start_s) / columns / self.bin_s
        scale = int(np.clip(math.log(max(bins_per_column / 2, 1), SCALE_STEP), 0, SCALES - 1))
        peaks = self._scales[scale]
        edges = np.linspace(start_s, end_s, columns + 1) / (self.bin_s * SCALE_STEP**scale)
        starts = np.clip(edges[:-1].astype(int), 0, peaks.shape[1] - 1)
        stop = max(math.ceil(edges[-1]), starts[-1] + 1)
        return np.maximum.reduceat(peaks[:, starts[0] : stop], starts - starts[0], axis=1)


def outline(samples: Samples, columns: int) -> tuple[Samples, Samples]:
    """Return the lowest and highest sample in each column, so that neighbouring columns touch."""
    places = np.linspace(0, samples.shape[1] - 1, columns + 1)
    if samples.shape[1] <= columns:
        samples = np.array([np.interp(places, np.arange(len(row)), row) for row in samples])
        places = np.arange(columns + 1)
    edges = places.astype(int)
    low, high = _ranges(samples, edges[:-1])
    following = samples[:, edges[1:]]
    return np.minimum(low, following), np.maximum(high, following)


def _ranges(samples: Samples, starts: NDArray[np.intp]) -> tuple[Samples, Samples]:
    """Return the minimum and maximum of the samples from each start to the next."""
    low = np.minimum.reduceat(samples, starts, axis=1)
    return low, np.maximum.reduceat(samples, starts, axis=1)


def _level(peaks: NDArray[np.float32]) -> float:
    """Return the amplitude of loud speech, or 1 for a silent channel."""
    heard = peaks[peaks > 0]
    return float(np.percentile(heard, 99)) if len(heard) else 1.0
