"""Keeping the pictures around the playhead ready to paint, on a thread of its own."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Condition, Thread

import av
from PySide6.QtGui import QImage

from annotator.errors import AnnotatorError
from annotator.model.spans import Span
from annotator.video.footage import Footage, footage_at
from annotator.video.frames import ROUNDING_S, Frame, Projector
from annotator.video.upright import Scaler, Size

AHEAD_S = 0.4
"""So much playing is kept ready. It covers the seek back to the start of a loop."""
BEHIND_S = 0.4
"""So much is made ready before the cursor, once someone steps back."""
SCREEN_HZ = 59
"""Frames that would follow each other faster than this are passed over while playing."""
PATIENCE_S = 0.13
"""A seek that takes longer than this shows the nearest picture so far, and then catches up."""
LEAP_S = 0.5
"""A playhead that moves further than this while a frame is decoded no longer wants that frame."""


@dataclass(frozen=True)
class Want:
    """What the pane is about to show."""

    time_s: float
    room: Size
    speed: float = 0.0
    """0 while nothing plays."""
    loop: Span | None = None
    backwards: bool = False

    def stretches(self) -> Iterator[Span]:
        """Yield the times to have ready, the most urgent first."""
        end_s = self.time_s + AHEAD_S * (self.speed or 1)
        if self.loop and self.time_s <= self.loop[1] < end_s:
            yield self.time_s, self.loop[1]
            yield self.loop[0], min(self.loop[0] + end_s - self.loop[1], self.loop[1])
        else:
            yield self.time_s, self.time_s if self.backwards else end_s
        if self.backwards:
            yield max(self.time_s - BEHIND_S, 0), self.time_s


@dataclass(frozen=True)
class Still:
    """A frame that is ready to paint. One from the way to another has no length."""

    start_s: float
    end_s: float
    room: Size
    image: QImage | None = None
    problem: str = ""


class PictureFeed:
    """Decodes what is wanted, and calls `ready` on its own thread when there is more to show."""

    def __init__(self, footage: Sequence[Footage], ready: Callable[[], object]) -> None:
        self.footage, self._ready = footage, ready
        self._want: Want | None = None
        self._stills: tuple[Still, ...] = ()
        self._closed = False
        self._changed = Condition()
        self._shown_at = 0.0
        """When the pane last got a picture, or the thread last woke."""
        self._scaler = Scaler("bgra")
        self._thread = Thread(target=self._run, name="picture", daemon=True)
        self._thread.start()

    def want(self, want: Want | None) -> None:
        with self._changed:
            self._want = want
            self._changed.notify()

    def still_at(self, time_s: float) -> Still | None:
        """Return the latest picture that is ready and not later than a time."""
        time_s += ROUNDING_S
        earlier = (each for each in reversed(self._stills) if each.start_s <= time_s)
        return max(earlier, key=lambda each: (time_s < each.end_s, each.start_s), default=None)

    def neighbour_s(self, time_s: float, sign: int) -> float:
        """Return when the next frame starts, or with -1 the one before.

        Where that is not decoded yet, the average frame rate gives it.
        """
        footage, _ = footage_at(self.footage, time_s) or (self.footage[0], None)
        period_s = 1 / footage.frame_rate_hz
        if not (now := self._exactly_at(time_s)):
            return time_s + sign * period_s
        if sign > 0:
            return now.end_s
        before = self._exactly_at(now.start_s - 1e-4)
        return before.start_s if before else now.start_s - period_s

    def close(self) -> None:
        self._closed = True
        self.want(None)
        self._thread.join()

    def _exactly_at(self, time_s: float) -> Still | None:
        still = self.still_at(time_s)
        return still if still and still.image and time_s < still.end_s else None

    def _run(self) -> None:
        with closing(Projector(self.footage)) as projector:
            while job := self._next_job():
                want, time_s = job
                try:
                    self._fetch(projector, want, time_s)
                except (AnnotatorError, av.FFmpegError) as error:
                    known = isinstance(error, AnnotatorError)
                    problem = str(error) if known else "This picture cannot be shown."
                    self._keep(Still(time_s, time_s + 1, want.room, problem=problem))

    def _next_job(self) -> tuple[Want, float] | None:
        with self._changed:
            while not self._closed:
                if self._want and (time_s := self._first_missing_s(self._want)) is not None:
                    return self._want, time_s
                self._changed.wait()
                self._shown_at = time.monotonic()
        return None

    def _first_missing_s(self, want: Want) -> float | None:
        # While playing, pictures of another size will do: decoding them again would stall it.
        usable = [each for each in self._stills if want.speed or each.room == want.room]
        shortest_s = want.speed / SCREEN_HZ
        reaches = [(each.start_s, max(each.end_s, each.start_s + shortest_s)) for each in usable]
        for time_s, end_s in want.stretches():
            while time_s <= end_s and footage_at(self.footage, time_s):
                until_s = max((b for a, b in reaches if a <= time_s < b), default=None)
                if until_s is None:
                    return time_s
                time_s = until_s
        return None

    def _fetch(self, projector: Projector, want: Want, time_s: float) -> None:
        latest = None
        for frame in projector.frames_up_to(time_s):
            if time_s < frame.end_s:
                latest = frame
                continue
            if time_s == want.time_s and time.monotonic() - self._shown_at > PATIENCE_S:
                self._keep(replace(self._still(frame, want.room), end_s=frame.start_s))
            now = self._want
            if not now or abs(now.time_s - want.time_s) > LEAP_S:
                return
        assert latest
        self._keep(self._still(latest, want.room))

    def _still(self, frame: Frame, room: Size) -> Still:
        scaled = self._scaler.scaled(frame, room)
        (plane,) = scaled.planes
        form = QImage.Format.Format_RGB32
        image = QImage(memoryview(plane), scaled.width, scaled.height, plane.line_size, form)
        return Still(frame.start_s, frame.end_s, room, image)  # which keeps the plane alive

    def _keep(self, still: Still) -> None:
        """Add a picture, and let go of those that the playhead has left."""
        if want := self._want:
            near = [*want.stretches(), (want.time_s - BEHIND_S * (not want.speed), want.time_s)]
            self._stills = (
                *(
                    each
                    for each in self._stills
                    if any(each.start_s <= b + 0.1 and a - 0.1 <= each.end_s for a, b in near)
                    and each.start_s != still.start_s
                ),
                still,
            )
            self._shown_at = time.monotonic()
            if still.start_s <= want.time_s:
                self._ready()
