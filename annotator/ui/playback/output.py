"""The sound device. This is the only module that loads QtMultimedia."""

import sys
import time
from collections import deque
from itertools import chain
from statistics import median

import numpy as np
from PySide6.QtMultimedia import QAudioDevice, QAudioFormat, QAudioSink, QMediaDevices, QtAudio

from annotator.errors import AnnotatorError
from annotator.ui.playback.rendering import Programme, ReadAhead, SoundBlock, render

BUFFER_S = 1.0
"""The window may be busy for this long without a gap in the sound."""
PERIOD_FRAMES = (256, 512, 1024, 2048, 4096)
LONGEST_PERIOD_S = 0.1
"""How much PulseAudio itself holds. Qt's own 20 ms leaves gaps while workers fill every core."""
TAIL_S = 0.2
"""Silence after the range. A sink that is stopped drops what the system has not yet played."""
STALL_S = 3.0
"""An unplugged device may go on reporting that it is active, and only stop taking sound."""
HELD_PERIODS = 0.75
"""How much of its period PulseAudio still holds when it has just taken more."""
MEMORY_S = 0.5
STEPS_KEPT = 15


class SmoothCount:
    """Turns the count of frames that a device has taken, which rises in steps, into a steady one.

    frames │     /┌──   The line touches the corners of the latest steps.
           │  /┌──┘
           │┌──┘
           └──────── time
    """

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._taken = rate_hz, 0
        self._steps: deque[int] = deque(maxlen=STEPS_KEPT)
        self._leads: deque[tuple[float, float]] = deque()
        """When the count was read, and by how many frames it was ahead of the computer's clock."""
        self._latest = 0.0

    def at(self, now_s: float, taken: int) -> float:
        """Note the count, and return the steady one. It never falls, and stops with the device."""
        if taken > self._taken:
            self._steps.append(taken - self._taken)
            self._taken = taken
        if self._steps:
            self._leads.append((now_s, taken - now_s * self._rate_hz))
            while self._leads[0][0] < now_s - MEMORY_S:
                self._leads.popleft()
            steady = now_s * self._rate_hz + max(lead for _, lead in self._leads)
            self._latest = max(self._latest, min(steady, taken + median(self._steps)))
        return self._latest


class AudioOutput:
    """Plays one programme on the default device. Call `feed` often, and `close` at the end."""

    def __init__(self, programme: Programme) -> None:
        device = _default_device()
        self._name = device.description()
        self._format = form = _format_for(device)
        self._sink = QAudioSink(device, form)
        self._sink.setBufferFrameCount(round(BUFFER_S * form.sampleRate()))
        self._period = 0
        if sys.platform == "linux":
            fitting = (n for n in PERIOD_FRAMES if n <= LONGEST_PERIOD_S * form.sampleRate())
            self._period = max(fitting, default=PERIOD_FRAMES[0])
            self._sink.setNativePeriodFrameCount(self._period)
        self._stream = self._sink.start()
        if self._stream is None or self._sink.state() is QtAudio.State.StoppedState:
            raise self._unresponsive()
        self._last_move = (0, time.monotonic())
        self._count = SmoothCount(form.sampleRate())
        self._programme = programme
        self._unwritten = b""
        self._frames_taken = 0
        self._marks = deque([(0, programme.from_s)])
        """The first frame of each block that is not yet over, and its time in the recording."""
        rate_hz, ears = form.sampleRate(), form.channelCount()
        tail = SoundBlock(np.zeros((ears, round(TAIL_S * rate_hz)), np.float32), programme.end_s)
        self.ahead = ReadAhead(chain(render(programme, rate_hz=rate_hz, ears=ears), [tail]))

    def feed(self) -> None:
        """Hand the device as much as it has room for."""
        self._require_progress()
        while room := self._sink.bytesFree():
            if not self._unwritten and not self._take_block():
                return
            written = self._stream.write(self._unwritten[:room])
            if written <= 0 and self._unwritten:
                return
            self._unwritten = self._unwritten[written:]

    @property
    def position_s(self) -> float:
        played = self._frames_played()
        heard = max(self._count.at(time.monotonic(), played) - HELD_PERIODS * self._period, 0)
        while len(self._marks) > 1 and self._marks[1][0] <= heard:
            self._marks.popleft()
        frame, time_s = self._marks[0]
        since_s = (heard - frame) / self._format.sampleRate() * self._programme.speed
        return min(time_s + since_s, self._programme.end_s)

    @property
    def finished(self) -> bool:
        return self.ahead.ended and self._frames_played() >= self._frames_taken

    def close(self) -> None:
        self._sink.reset()  # `stop` would play the buffer out first
        self.ahead.cancel()

    def _take_block(self) -> bool:
        block = self.ahead.take()
        if block is None:
            return False
        frames = block.samples.T
        if self._format.sampleFormat() is QAudioFormat.SampleFormat.Float:
            self._unwritten = frames.astype(np.float32).tobytes()
        else:
            self._unwritten = np.round(frames * 32767).astype(np.int16).tobytes()
        self._marks.append((self._frames_taken, block.start_s))
        self._frames_taken += len(frames)
        return True

    def _frames_played(self) -> int:
        waiting_bytes = len(self._unwritten) + self._sink.bufferSize() - self._sink.bytesFree()
        return self._frames_taken - waiting_bytes // self._format.bytesPerFrame()

    def _require_progress(self) -> None:
        played, now = self._frames_played(), time.monotonic()
        if self._last_move[0] == played < self._frames_taken:
            stalled = now - self._last_move[1] > STALL_S
        else:
            self._last_move, stalled = (played, now), False
        if stalled or self._sink.state() is QtAudio.State.StoppedState:
            raise self._unresponsive()

    def _unresponsive(self) -> AnnotatorError:
        return AnnotatorError(
            f"There is no sound because “{self._name}” is not responding. It may be unplugged or "
            "in use by another program. Check it, and play again."
        )


def _default_device() -> QAudioDevice:
    device = QMediaDevices.defaultAudioOutput()
    if device.isNull():
        raise AnnotatorError(
            "There is no sound because this computer reports no audio output device. Connect "
            "headphones or speakers, check the system's sound settings, and play again."
        )
    return device


def _format_for(device: QAudioDevice) -> QAudioFormat:
    form = QAudioFormat()
    form.setSampleRate(device.preferredFormat().sampleRate())
    form.setChannelCount(min(2, device.maximumChannelCount()))
    form.setSampleFormat(QAudioFormat.SampleFormat.Float)
    if not device.isFormatSupported(form):
        form.setSampleFormat(QAudioFormat.SampleFormat.Int16)
    return form
