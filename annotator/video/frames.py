"""Decoding the frame that shows at any time of a file, with as little work as its coding allows.

A frame depends on those back to the last key frame, which can be ten seconds. Packets are read up
to the wanted time first, which is cheap. Decoding then starts at the last key frame among them, and
passes over each frame on the way that no other depends on::

    I  b  P  b  P  b  I  b  P  b  P  b  P  b
                      ^     ^     ^  *            decoded on the way to *
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import dropwhile, islice
from math import inf
from typing import cast

import av
import numpy as np

from annotator.audio.decode.packet_index import open_container, packets
from annotator.errors import AnnotatorError
from annotator.model.spans import clock
from annotator.video.footage import Footage, footage_at

FARTHEST_READ_S = 3.0
"""A time further ahead than this is sought, and a nearer one is reached by reading on."""
FARTHEST_BACK_S = 64.0
"""How far before the wanted time a seek may aim, in search of a key frame."""
WORTH_RESTARTING = 8
"""The decoder is restarted at a key frame if that saves more packets than this."""
CLOCK_LEAP_S = 0.5
"""A greater change between an MPEG stream's timestamps and its sound starts another clip."""
ROUNDING_S = 1e-6


@dataclass(frozen=True)
class Frame:
    """A picture as it is stored, and the time for which it shows."""

    start_s: float
    end_s: float
    picture: av.VideoFrame
    pixel_aspect: float


class Projector:
    """Reads frames by the session's clock, from whichever file has them. It serves one thread."""

    def __init__(self, footage: Sequence[Footage]) -> None:
        self.footage = footage
        self._reader: _FileReader | None = None

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None

    def frame_at(self, time_s: float) -> Frame | None:
        """Return the frame that shows at a time, or None if nothing was being filmed."""
        return next(iter(deque(self.frames_up_to(time_s), maxlen=1)), None)

    def frames_up_to(self, time_s: float) -> Iterator[Frame]:
        """Yield the frames on the way to `frame_at`, and then that one. The caller may give up."""
        if not (found := footage_at(self.footage, time_s)):
            return
        footage, piece = found
        if not (self._reader and self._reader.footage is footage):
            self.close()
            self._reader = _FileReader(footage)
        for frame in self._reader.frames_up_to(piece.own_s(time_s)):
            # A file's first and last frames stand in wherever its sound runs on without them.
            start_s = min(max(piece.session_s(frame.start_s), piece.start_s), time_s)
            end_s = min(piece.session_s(frame.end_s), piece.end_s)
            yield replace(frame, start_s=start_s, end_s=end_s)


class _FileReader:
    """Reads one file's frames, on one thread. It is quickest when asked for rising times."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        try:
            self._open()
        except (av.FFmpegError, OSError) as error:
            raise self._unreadable(0) from error
        self._tick_s = float(self._stream.time_base)
        self._shifts_s = self._find_shifts_s()
        self._waiting: deque[tuple[float, av.Packet]] = deque()
        """Packets that were read and not yet decoded, with the time at which each shows."""
        self._decoded: deque[av.VideoFrame] = deque()
        self._current: Frame | None = None
        self._asked_s = inf
        self._read_s = -inf
        """Every packet that shows up to this time has been read."""
        self._drained = False

    def close(self) -> None:
        self._container.close()

    def frames_up_to(self, time_s: float) -> Iterator[Frame]:
        """Yield frames as `Projector` does, by the file's own clock."""
        try:
            yield from self._approach(time_s + ROUNDING_S)
        except (av.FFmpegError, OSError) as error:
            self._asked_s = inf
            raise self._unreadable(time_s) from error

    def _approach(self, time_s: float) -> Iterator[Frame]:
        if time_s < self._asked_s or time_s > self._read_s + FARTHEST_READ_S:
            self._seek(time_s)
        elif self._current and time_s < self._current.end_s:
            yield self._current
            return
        self._asked_s = time_s
        self._read_past(time_s)
        # Two packets are spared, since an interlaced frame may have one for each field.
        latest_s = nlargest(2, (shows_s for shows_s, _ in self._waiting if shows_s <= time_s))
        needed_s = latest_s[1] if len(latest_s) == 2 else -inf
        while self._decode_one(needed_s):
            picture = self._decoded.popleft()
            start_s = self._start_s(picture)
            end_s = self._start_s(self._decoded[0]) if self._decode_one(needed_s) else inf
            self._current = Frame(start_s, end_s, picture, self.footage.pixel_aspect)
            yield self._current
            if end_s > time_s:
                return
        raise self._unreadable(time_s)

    def _open(self) -> None:
        index = self.footage.stream_index
        self._container = open_container(self.footage.path, index)
        self._stream = cast(av.VideoStream, self._container.streams[index])
        self._stream.cctx.thread_type = "AUTO"
        self._packets = self._timed_packets()

    def _seek(self, time_s: float) -> None:
        """Go to a key frame that shows at or before a time, or else to the start of the file."""
        back_s = 1.0 if self.footage.sound else 0.0
        while back_s <= FARTHEST_BACK_S:
            self._waiting.clear()
            self._restart()
            self._read_s = -inf
            if time_s - back_s <= 0:
                self.close()
                self._open()
                return
            with suppress(av.FFmpegError):  # A file that was cut short has an index beyond its end.
                self._aim(time_s - back_s)
                self._read_past(time_s)
            if any(p.is_keyframe and shows_s <= time_s for shows_s, p in self._waiting):
                return
            back_s = max(2 * back_s, 0.5)
        raise self._unreadable(time_s)

    def _aim(self, time_s: float) -> None:
        if sound := self.footage.sound:
            at = max(int(np.searchsorted(sound.starts, time_s * sound.rate_hz)) - 1, 0)
            self._container.seek(int(sound.places[at]), unsupported_byte_offset=True)
            # This lands inside a frame. Times are guesses up to the next packet that states one.
            following = islice(self._timed_packets(), 1, None)
            self._packets = dropwhile(lambda timed: timed[2].pos is None, following)
        else:
            stamp = int((time_s - self._shifts_s[0]) / self._tick_s)
            self._container.seek(stamp, stream=self._stream)
            self._packets = self._timed_packets()

    def _read_past(self, time_s: float) -> None:
        """Read all that shows up to a time, and drop what a later key frame makes needless."""
        while self._read_s <= time_s and self._read_one():
            pass
        keys = [at for at, (s, p) in enumerate(self._waiting) if p.is_keyframe and s <= time_s]
        if keys and (self._current is None or keys[-1] > WORTH_RESTARTING):
            for _ in range(keys[-1]):
                self._waiting.popleft()
            if keys[-1]:
                self._restart()

    def _read_one(self) -> bool:
        if not (timed := next(self._packets, None)):
            return False
        self._read_s, shows_s, packet = timed
        self._waiting.append((shows_s, packet))
        return True

    def _restart(self) -> None:
        if self._stream.cctx.is_open:
            self._stream.cctx.flush_buffers()
        self._decoded.clear()
        self._current, self._drained = None, False

    def _decode_one(self, needed_s: float) -> bool:
        """Decode until a frame is ready. Return False at the end of the file."""
        decoder = self._stream.cctx
        while not self._decoded and not self._drained:
            self._drained = not (self._waiting or self._read_one())
            shows_s, packet = (inf, None) if self._drained else self._waiting.popleft()
            decoder.skip_frame = "NONREF" if shows_s < needed_s else "DEFAULT"
            with suppress(av.InvalidDataError):
                self._decoded.extend(decoder.decode(packet))
        return bool(self._decoded)

    def _start_s(self, picture: av.VideoFrame) -> float:
        """Return when a frame shows. One without a timestamp follows the one before."""
        if (stamp := picture.best_effort_timestamp) is not None:
            return stamp * self._tick_s
        before_s = self._current.end_s if self._current else self._asked_s
        return before_s + 1 / self.footage.frame_rate_hz

    def _timed_packets(self) -> Iterator[tuple[float, float, av.Packet]]:
        """Yield packets with stamps on the sound's clock, after when each decodes and shows."""
        shift, decodes_s, shows_s = round(self._shifts_s[0] / self._tick_s), -inf, -inf
        for packet in packets(self._container, self.footage.stream_index):
            if len(self._shifts_s) > 1 and packet.pos is not None and packet.dts is not None:
                shift = round(self._shift_s(packet.pos, packet.dts) / self._tick_s)
            if packet.dts is not None:
                packet.dts += shift
                decodes_s = shows_s = packet.dts * self._tick_s
            if packet.pts is not None:
                packet.pts += shift
                shows_s = packet.pts * self._tick_s
            yield decodes_s, shows_s, packet

    def _find_shifts_s(self) -> np.ndarray:
        """Return what to add to the timestamps of each clip. Camcorders' files are often joined."""
        if not (sound := self.footage.sound):
            # AVI stamps a frame with when it is decoded, which is some frames before it shows.
            delay = self._stream.video_delay * (self._container.format.name == "avi")
            start_s = (self._container.start_time or 0) / av.time_base
            return np.array([-start_s - delay / self.footage.frame_rate_hz])
        shifts_s = sound.starts / sound.rate_hz - sound.stamps * self._tick_s
        leaps = np.flatnonzero(np.abs(np.diff(shifts_s)) > CLOCK_LEAP_S) + 1
        return np.array([np.median(clip) for clip in np.split(shifts_s, leaps)])

    def _shift_s(self, place: int, stamp: int) -> float:
        """Return the shift that puts a packet nearest to the sound that is stored beside it."""
        sound = self.footage.sound
        assert sound
        about_s = (
            sound.starts[max(int(np.searchsorted(sound.places, place)) - 1, 0)] / sound.rate_hz
        )
        return self._shifts_s[np.abs(stamp * self._tick_s + self._shifts_s - about_s).argmin()]

    def _unreadable(self, time_s: float) -> AnnotatorError:
        return AnnotatorError(
            f"The picture of {self.footage.path.name} cannot be read at {clock(time_s)}. The file "
            "may be damaged there, or its disk may be disconnected."
        )
