"""The player, which keeps the sound device fed and reports the position."""

from threading import Thread
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.model.spans import Span
from annotator.ui.playback.rendering import PlaybackSource, Programme, levelled, recording_source

if TYPE_CHECKING:
    from annotator.ui.playback.output import AudioOutput

SPEEDS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0)
TICK_MS = 16


class Player(QObject):
    """Plays exact ranges. A setting that changes meanwhile takes effect from the cursor on."""

    position_changed = Signal(float)
    playing_changed = Signal(bool)
    failed = Signal(str)
    """Why there is no sound."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.position_s = 0.0
        self.loop = False
        self.speed = 1.0
        self.solo: int | None = None
        self.even_levels = False
        self._recording: Recording | None = None
        self.span: Span = (0.0, 0.0)
        """The range that is being played, or last was."""
        self._source: PlaybackSource | None = None
        self._output: AudioOutput | None = None
        self._readers: list[Thread] = []
        self._timer = QTimer(self, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def set_recording(self, recording: Recording | None) -> None:
        self.stop()
        self._recording, self._source, self.solo = recording, None, None

    def set_loop(self, loop: bool) -> None:
        self._change("loop", loop)

    def set_speed(self, speed: float) -> None:
        self._change("speed", min(max(speed, SPEEDS[0]), SPEEDS[-1]))

    def set_solo(self, row: int | None) -> None:
        """Play only this row of `Recording.read`, in both ears, or all rows for None."""
        self._change("solo", row)

    def set_even_levels(self, even: bool) -> None:
        self._change("even_levels", even)

    def play(self, start_s: float, end_s: float, *, source: PlaybackSource | None = None) -> None:
        """Play a range of the recording, or of another source on its clock."""
        if self._recording:
            self.span = (max(start_s, 0.0), min(end_s, self._recording.duration_s))
            self._source = source
            self._start(self.span[0])

    def stop(self) -> None:
        self._silence()
        if self.playing:
            self._timer.stop()
            self.playing_changed.emit(False)

    def close(self) -> None:
        """Stop, and wait until nothing reads the recording any more."""
        self.set_recording(None)
        while self._readers:
            self._readers.pop().join()

    def _change(self, setting: str, value: object) -> None:
        if getattr(self, setting) != value:
            setattr(self, setting, value)
            if self._output:
                self._start(self._output.position_s)

    def _start(self, from_s: float) -> None:
        start_s, end_s = self.span
        if self._recording is None or end_s <= start_s:
            self.stop()
            return
        source = self._source or recording_source(self._recording, self.solo)
        programme = Programme(
            source=levelled(source, self._recording) if self.even_levels else source,
            start_s=start_s,
            end_s=end_s,
            from_s=from_s,
            loop=self.loop,
            speed=self.speed,
        )
        self._silence()
        try:
            self._output = output = _open_output(programme)
        except AnnotatorError as error:
            self._fail(error)
            return
        self._readers = [*filter(Thread.is_alive, self._readers), output.ahead.thread]
        self.position_s = from_s
        if not self.playing:
            self._timer.start()
            self.playing_changed.emit(True)

    def _tick(self) -> None:
        output = self._output
        if output is None:
            return
        try:
            output.feed()
        except AnnotatorError as error:
            self._fail(error)
            return
        except Exception:
            self.stop()
            raise
        self.position_s = self.span[1] if output.finished else output.position_s
        self.position_changed.emit(self.position_s)
        if self._output is output and output.finished:
            self.stop()

    def _silence(self) -> None:
        if self._output:
            self._output.close()
        self._output = None

    def _fail(self, error: AnnotatorError) -> None:
        self.stop()
        self.failed.emit(str(error))


def _open_output(programme: Programme) -> AudioOutput:
    """Open the sound device. QtMultimedia loads only now, as some systems lack its libraries."""
    try:
        from annotator.ui.playback import output
    except ImportError as error:
        raise AnnotatorError(
            f"There is no sound because a system library is missing ({error}). On Debian or "
            "Ubuntu, install libpulse0; on Fedora, pulseaudio-libs."
        ) from error
    return output.AudioOutput(programme)
