"""Writing a stretch of a session as a new sound or video file.

Every sample and pixel is decoded and encoded again, and no packet is copied. Cameras put dates and
places inside the coded picture too, and a copied frame can hold parts of those around it.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from heapq import merge
from math import ceil
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import OutputContainer

from annotator.audio.mixing import folded, mute
from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.spans import Span, Spans
from annotator.progress import Progress, part
from annotator.video.footage import Footage
from annotator.video.frames import Frame, Projector
from annotator.video.upright import Scaler, fitted, shown_size

LONG_SIDE, SHORT_SIDE = 1280, 720
HIGHEST_RATE_HZ = 31
"""Of a faster camera's frames, every second or third is kept."""
X264 = {"preset": "superfast", "crf": "25"}
BLANK_MARGIN_S = 0.05
"""A frame is exposed for some time, and the picture may lie a little off the sound."""
LOSSY_RATES_HZ = (48_000, 44_100)
BITS_PER_S = {"aac": 96_000, "libmp3lame": 48_000}
"""For each channel. From 128,000 in all, LAME's last frames overflow FFmpeg's buffer."""
BLOCK_S = 5


class Container(NamedTuple):
    """A kind of file that can be written."""

    muxer: str
    codec: str
    most_channels: int
    """More than these are mixed down to two."""
    options: dict[str, str]
    takes_picture: bool = False

    @property
    def is_lossy(self) -> bool:
        return self.codec in BITS_PER_S


_STREAMABLE = {"movflags": "+faststart"}
CONTAINERS = {
    ".mp4": Container("mp4", "aac", 2, _STREAMABLE, takes_picture=True),
    ".mov": Container("mov", "aac", 2, _STREAMABLE, takes_picture=True),
    ".wav": Container("wav", "pcm_s24le", 32, {"rf64": "auto"}),
    ".flac": Container("flac", "flac", 8, {}),
    ".m4a": Container("ipod", "aac", 2, _STREAMABLE),
    ".mp3": Container("mp3", "libmp3lame", 2, {}),
}


@dataclass(frozen=True, kw_only=True)
class Cut:
    """What goes into a file. All times are the session's."""

    recording: Recording
    footage: Sequence[Footage]
    span: Span
    muted: Spans
    blanked: Spans
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def filmed(self) -> list[tuple[float, Footage]]:
        """Each file that has some of the stretch, with the time at which that starts."""
        return [
            (max(piece.start_s, self.span[0]), each)
            for each in self.footage
            for piece in each.clock
            if piece.start_s < self.span[1] and self.span[0] < piece.end_s
        ]


def write_cut(cut: Cut, path: Path, container: Container, progress: Progress) -> None:
    """Write a file at a path of any name. It starts at 0, and says nothing of its source."""
    with_picture = container.takes_picture and bool(cut.filmed)
    step, checked = ("Writing the video", 0.02) if with_picture else ("Writing the sound", 0.3)
    peak = 1.0
    for time_s, samples in _blocks(cut, cut.recording.rate_hz):
        progress(checked * time_s / (cut.span[1] - cut.span[0]), step)
        peak = max(peak, float(np.abs(samples).max()))  # Floating point can pass full scale.
    options = container.options | {"fflags": "+bitexact"}  # It leaves out the library's name.
    try:
        with (
            closing(Projector(cut.footage)) as projector,
            av.open(f"file:{path}", "w", container.muxer, container_options=options) as output,
        ):
            output.metadata.update(cut.tags)
            streams = [_picture(output, cut, projector)] if with_picture else []
            streams.append(_sound(output, cut, container, 1 / peak))
            writing = part(progress, checked, 1)
            for time_s, packets in merge(*streams, key=lambda timed: timed[0]):
                writing(min(time_s / (cut.span[1] - cut.span[0]), 1), step)
                output.mux(packets)
    except av.FFmpegError as error:
        raise AnnotatorError(f"Cannot write in {path.parent}: {error.strerror}.") from error


type Packets = Iterator[tuple[float, Sequence[av.Packet]]]
"""What an encoder gives, with how far into the file it has got."""


def _blocks(cut: Cut, rate_hz: int) -> Iterator[tuple[float, Samples]]:
    first, last = (round(time_s * rate_hz) for time_s in cut.span)
    for low in range(first, last, BLOCK_S * rate_hz):
        high = min(low + BLOCK_S * rate_hz, last)
        samples = cut.recording.read(low / rate_hz, high / rate_hz, rate_hz=rate_hz)
        mute(samples, low, rate_hz, cut.muted)
        yield (low - first) / rate_hz, samples


def _sound(output: OutputContainer, cut: Cut, container: Container, gain: float) -> Packets:
    """Add the stream now, and encode it as the result is drawn on."""
    rate_hz, count = cut.recording.rate_hz, len(cut.recording.channels)
    if container.is_lossy and rate_hz not in LOSSY_RATES_HZ:
        rate_hz = LOSSY_RATES_HZ[0]
    count = count if count <= container.most_channels else 2
    layout = {1: "mono", 2: "stereo"}.get(count, f"{count} channels")
    stream = cast(av.AudioStream, output.add_stream(container.codec, rate_hz, layout=layout))
    stream.cctx.flags |= av.codec.context.Flags.bitexact
    if container.is_lossy:
        stream.cctx.bit_rate = BITS_PER_S[container.codec] * count
    else:
        stream.cctx.format = av.AudioFormat("s32")

    def encoded() -> Packets:
        for time_s, samples in _blocks(cut, rate_hz):
            interleaved = np.ascontiguousarray(folded(samples, count).T * np.float32(gain))
            frame = av.AudioFrame.from_ndarray(interleaved.reshape(1, -1), "flt", layout)
            frame.rate, frame.time_base = rate_hz, Fraction(1, rate_hz)
            frame.pts = round(time_s * rate_hz)
            yield time_s, stream.encode(frame)
        yield cut.span[1] - cut.span[0], stream.encode(None)

    return encoded()


def _picture(output: OutputContainer, cut: Cut, projector: Projector) -> Packets:
    """Add the stream now, in the shape of the first frame, and encode it at a steady rate."""
    start_s, footage = min(cut.filmed, key=lambda each: each[0])
    first = projector.frame_at(start_s)
    assert first
    width, height = shown_size(first)
    most = (LONG_SIDE, SHORT_SIDE) if width > height else (SHORT_SIDE, LONG_SIDE)
    size = fitted((width, height), (min(most[0], ceil(width)), min(most[1], ceil(height))))
    rate_hz = footage.frame_rate_hz / ceil(footage.frame_rate_hz / HIGHEST_RATE_HZ)
    rate = Fraction(rate_hz).limit_denominator(1001)
    stream = output.add_stream("libx264", rate, X264, width=size[0], height=size[1])
    assert isinstance(stream, av.VideoStream)
    encoder = stream.cctx
    encoder.gop_size, encoder.thread_type = ceil(rate), "FRAME"  # Seeking in it is then quick.
    encoder.colorspace = av.video.reformatter.Colorspace.ITU709
    encoder.color_range = av.video.reformatter.ColorRange.MPEG
    encoder.color_primaries = first.picture.color_primaries
    encoder.color_trc = first.picture.color_trc
    black, scaler = av.VideoFrame.solid(*size), Scaler("yuv420p")

    def encoded() -> Packets:
        for number, frame in enumerate(_visible_frames(cut, projector, float(1 / rate))):
            picture = scaler.scaled(frame, size, padded=True) if frame else black
            picture.pts, picture.time_base = number, 1 / rate
            picture.pict_type = av.video.frame.PictureType.NONE  # or the source's types are forced
            yield float(number / rate), stream.encode(picture)
        yield cut.span[1] - cut.span[0], stream.encode(None)

    return encoded()


def _visible_frames(cut: Cut, projector: Projector, period_s: float) -> Iterator[Frame | None]:
    """Yield the frame for the middle of each period, or None where the picture is to be black."""
    blanked = spans.union(cut.blanked + np.array([-BLANK_MARGIN_S, BLANK_MARGIN_S]))
    starts_s = np.arange(cut.span[0], cut.span[1] - 1e-4, period_s)
    periods = np.c_[starts_s, np.minimum(starts_s + period_s, cut.span[1])]
    for time_s, blank_s in zip(periods.mean(1), spans.covered_s(blanked, periods), strict=True):
        frame = None if blank_s > 0 else projector.frame_at(float(time_s))
        # At a variable rate, a frame that was taken in a blanked range may go on showing after it.
        yield None if frame and spans.contains(blanked, frame.start_s) else frame
