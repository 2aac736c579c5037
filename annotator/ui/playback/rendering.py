"""Preparing sound for the device: its source, levelling, speed, sample rate and two ears.

It is done on a thread that keeps a few seconds ahead of what is heard.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.mixing import folded
from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.audio.time_stretch import stretched

FIRST_READ_S = 1.0
LATER_READ_S = 4.0
SHORTEST_LOOP_S = 0.1
"""A shorter range is followed by silence, or it would be a buzz."""
BLOCKS_AHEAD = 4
FRAME_S = 0.02
TARGET_DB = -18.0
"""The level of the loudest frame of a word or two."""
GAIN_RANGE_DB = (-12.0, 36.0)
SPEECH_ABOVE_NOISE_DB = (6.0, 12.0)
"""Sound less than the first above the room's noise is left alone, and past the second is speech."""
CEILING_DB = -0.5
# How many frames on each side are looked at
LOUDNESS_REACH = 12
NOISE_REACH = 75
SMOOTHING_REACH = 5


@dataclass(frozen=True)
class PlaybackSource:
    """Sound on the recording's clock."""

    read: Callable[[float, float], Samples]
    """Takes a start and an end in seconds, like `Recording.read`. It runs on a worker thread."""
    rate_hz: int


def recording_source(recording: Recording, solo: int | None) -> PlaybackSource:
    """Return a source of every channel, or of only the one in row `solo`."""
    heard = recording if solo is None else recording.select([recording.channels[solo]])
    return PlaybackSource(heard.read, heard.rate_hz)


@dataclass(frozen=True, kw_only=True)
class Programme:
    """A range of a source, and how to play it."""

    source: PlaybackSource
    start_s: float
    end_s: float
    from_s: float
    """Where the first pass begins."""
    loop: bool = False
    speed: float = 1.0


@dataclass(frozen=True)
class SoundBlock:
    samples: Samples
    start_s: float
    """Where the block starts on the recording's clock."""


def render(programme: Programme, *, rate_hz: int, ears: int) -> Iterator[SoundBlock]:
    """Yield the sound to play. At normal speed and the source's rate, the samples are unchanged."""
    from_s = programme.from_s
    while True:
        blocks = _read(programme.source, from_s, programme.end_s, ears)
        if programme.speed != 1:
            blocks = stretched(blocks, speed=programme.speed, rate_hz=programme.source.rate_hz)
        given = 0
        for samples in _resampled(blocks, programme.source.rate_hz, rate_hz, ears):
            yield SoundBlock(np.clip(samples, -1, 1), from_s + given / rate_hz * programme.speed)
            given += samples.shape[1]
        if not programme.loop:
            return
        from_s = programme.start_s
        if (rest_s := SHORTEST_LOOP_S - (programme.end_s - from_s)) > 0:
            yield SoundBlock(np.zeros((ears, round(rest_s * rate_hz)), np.float32), programme.end_s)


def _read(source: PlaybackSource, start_s: float, end_s: float, ears: int) -> Iterator[Samples]:
    length_s = FIRST_READ_S
    while start_s < end_s:
        until_s = min(start_s + length_s, end_s)
        yield folded(source.read(start_s, until_s), ears)
        start_s, length_s = until_s, LATER_READ_S


def _resampled(blocks: Iterator[Samples], from_hz: int, to_hz: int, ears: int) -> Iterator[Samples]:
    if from_hz == to_hz:
        yield from blocks
        return
    stream = soxr.ResampleStream(from_hz, to_hz, ears)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block.T, np.float32)).T
    yield stream.resample_chunk(np.zeros((0, ears), np.float32), last=True).T


class ReadAhead:
    """Draws blocks on a thread of its own, so that decoding never holds up the window."""

    def __init__(self, blocks: Iterator[SoundBlock]) -> None:
        self.ended = False
        self._ready: queue.Queue[SoundBlock | Exception | None] = queue.Queue(BLOCKS_AHEAD)
        self._cancelled = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(blocks,), name="playback")
        self.thread.daemon = True
        self.thread.start()

    def take(self) -> SoundBlock | None:
        """Return the next block if one is ready, or raise whatever the source raised."""
        try:
            item = self._ready.get_nowait()
        except queue.Empty:
            return None
        if isinstance(item, Exception):
            raise item
        self.ended = item is None
        return item

    def cancel(self) -> None:
        self._cancelled.set()
        with suppress(queue.Empty):
            while True:
                self._ready.get_nowait()

    def _run(self, blocks: Iterator[SoundBlock]) -> None:
        try:
            for block in blocks:
                self._ready.put(block)
                if self._cancelled.is_set():
                    return
            self._ready.put(None)
        except Exception as error:
            self._ready.put(error)


def levelled(source: PlaybackSource, recording: Recording) -> PlaybackSource:
    """Return the source with quiet and loud speech brought to one level.

    The gain follows the sound, not the annotation, so speech that the diarizer missed is raised too
    and the level never hints at a label. It is taken from all the channels even when one voice is
    played alone, which keeps the other voices' remains as faint as they were.
    """

    def read(start_s: float, end_s: float) -> Samples:
        samples = source.read(start_s, end_s)
        times_s = start_s + np.arange(samples.shape[1]) / source.rate_hz
        gain = np.interp(times_s, *_gains(recording, start_s, end_s))
        return samples * gain.astype(np.float32)

    return PlaybackSource(read, source.rate_hz)


def _gains(
    recording: Recording, start_s: float, end_s: float
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Return times and gains, on a grid that all blocks share so that they join smoothly."""
    size = round(FRAME_S * recording.rate_hz)
    frame_s = size / recording.rate_hz
    margin = NOISE_REACH + SMOOTHING_REACH + 2
    first, last = int(start_s / frame_s) - margin, int(end_s / frame_s) + margin
    frames = recording.read(first * frame_s, last * frame_s).reshape(-1, last - first, size)
    power = frames.var(axis=2).max(axis=0)
    level_db = 10 * np.log10(power + 1e-20)
    peak_db = 20 * np.log10(np.abs(frames).max(axis=(0, 2)) + 1e-10)

    loudness_db = _around(level_db, LOUDNESS_REACH).max(axis=1)
    # Digital silence, as beyond the ends of the file, says nothing about the room.
    noise_db = _around(np.where(power > 0, level_db, 0), NOISE_REACH).min(axis=1)
    speech = np.interp(loudness_db - noise_db, SPEECH_ABOVE_NOISE_DB, (0, 1))
    gain_db = speech * np.clip(TARGET_DB - loudness_db, *GAIN_RANGE_DB)
    gain_db = np.minimum(gain_db, CEILING_DB - _around(peak_db, LOUDNESS_REACH).max(axis=1))
    gain_db = _around(gain_db, SMOOTHING_REACH).mean(axis=1)
    return (np.arange(first, last) + 0.5) * frame_s, 10 ** (gain_db / 20)


def _around(values: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    """Return each value with its neighbours, shaped (values, 2 * reach + 1)."""
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
