"""Turning a decoded frame into what was filmed: upright, undistorted, without combs or metadata."""

from fractions import Fraction
from typing import NamedTuple, Self

import av
import av.filter
import numpy as np

from annotator.video.frames import Frame

type Size = tuple[int, int]
"""A width and a height in pixels."""
UNSTATED = 2
"""FFmpeg's number for a colour space that the file does not state."""


class Orientation(NamedTuple):
    """What a frame's display matrix asks for: to swap the axes, and then to flip them."""

    swapped: bool = False
    mirrored: bool = False
    upended: bool = False

    @classmethod
    def of(cls, picture: av.VideoFrame) -> Self:
        if (matrix := picture.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        # A stored point (p, q) shows at (a p + c q, b p + d q).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32, 5).tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)


def shown_size(frame: Frame) -> tuple[float, float]:
    """Return the frame's width and height once it is upright and its pixels are square."""
    width, height = frame.picture.width * frame.pixel_aspect, frame.picture.height
    return (height, width) if Orientation.of(frame.picture).swapped else (width, height)


def fitted(size: tuple[float, float], room: Size) -> Size:
    """Return the largest even size of the same shape that fits in the room."""
    scale = min(room[0] / size[0], room[1] / size[1])
    width, height = (max(int(side * scale + 0.5) // 2 * 2, 2) for side in size)
    return width, height


class Scaler:
    """Fits frames into a size, whatever their own size and coding, which may change midway."""

    def __init__(self, pixel_format: str) -> None:
        self._pixel_format = pixel_format
        self._form: object = None
        self._graph = av.filter.Graph()

    def scaled(self, frame: Frame, room: Size, *, padded: bool = False) -> av.VideoFrame:
        """Return a new frame that fits the room or, if `padded` with black, fills it."""
        picture = frame.picture
        turn, size = Orientation.of(picture), fitted(shown_size(frame), room)
        source = picture.width, picture.height, picture.format.name, picture.interlaced_frame
        form = source, turn, size, padded and room
        if form != self._form:
            steps = [("field", "top")] * picture.interlaced_frame
            width, height = size[::-1] if turn.swapped else size
            colours = "out_color_matrix=bt709:out_range=tv:" * self._pixel_format.startswith("yuv")
            if picture.colorspace == UNSTATED and min(picture.width, picture.height) >= 720:
                colours += "in_color_matrix=bt709:"  # FFmpeg would assume standard definition's.
            steps += [
                ("scale", f"w={width}:h={height}:{colours}flags=bilinear"),
                ("format", self._pixel_format),
                *[("transpose", "cclock_flip")] * turn.swapped,
                *[("hflip", "")] * turn.mirrored,
                *[("vflip", ""), ("copy", "")] * turn.upended,  # vflip alone reverses the stride
                *[("pad", f"{room[0]}:{room[1]}:-1:-1")] * padded,
                ("setsar", "1"),
                ("sidedata", "mode=delete"),  # captions, time codes, and a camera's own records
            ]
            self._form, self._graph = form, _graph(picture, steps)
        self._graph.vpush(picture)
        return self._graph.vpull()


def _graph(template: av.VideoFrame, steps: list[tuple[str, str]]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(template, time_base=Fraction(1))
    nodes = [graph.add(name, arguments or None) for name, arguments in steps]
    graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
    return graph
