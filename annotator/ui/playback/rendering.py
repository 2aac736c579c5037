"""Preparing a range for the device, on a thread that keeps a few seconds ahead of the sound."""

import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import soxr

from annotator.audio.source import Samples
from annotator.audio.time_stretch import stretched
from annotator.ui.playback.sources import Source, folded

FIRST_READ_S = 1.0
LATER_READ_S = 4.0
SHORTEST_LOOP_S = 0.1
"""A shorter range is followed by silence, or it would be a buzz."""
BLOCKS_AHEAD = 4


@dataclass(frozen=True, kw_only=True)
class Programme:
    source: Source
    start_s: float
    end_s: float
    from_s: float
    """Where the first pass begins."""
    loop: bool = False
    speed: float = 1.0


@dataclass(frozen=True)
class Block:
    samples: Samples
    start_s: float
    """On the recording's clock."""


def render(programme: Programme, *, rate_hz: int, ears: int) -> Iterator[Block]:
    """The sound to play. At normal speed and the source's rate, these are its very samples."""
    from_s = programme.from_s
    while True:
        blocks = _read(programme.source, from_s, programme.end_s, ears)
        if programme.speed != 1:
            blocks = stretched(blocks, speed=programme.speed, rate_hz=programme.source.rate_hz)
        given = 0
        for samples in _resampled(blocks, programme.source.rate_hz, rate_hz, ears):
            yield Block(np.clip(samples, -1, 1), from_s + given / rate_hz * programme.speed)
            given += samples.shape[1]
        if not programme.loop:
            return
        from_s = programme.start_s
        if (rest_s := SHORTEST_LOOP_S - (programme.end_s - from_s)) > 0:
            yield Block(np.zeros((ears, round(rest_s * rate_hz)), np.float32), programme.end_s)


def _read(source: Source, start_s: float, end_s: float, ears: int) -> Iterator[Samples]:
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

    def __init__(self, blocks: Iterator[Block]) -> None:
        self.ended = False
        self._ready: queue.Queue[Block | Exception | None] = queue.Queue(BLOCKS_AHEAD)
        self._cancelled = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(blocks,), name="playback")
        self.thread.daemon = True
        self.thread.start()

    def take(self) -> Block | None:
        """The next block, if one is ready. Raises whatever the source raised."""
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

    def _run(self, blocks: Iterator[Block]) -> None:
        try:
            for block in blocks:
                self._ready.put(block)
                if self._cancelled.is_set():
                    return
            self._ready.put(None)
        except Exception as error:
            self._ready.put(error)
