"""Voices for listening: quick to start, and seamless however they are read."""

from functools import lru_cache
from itertools import pairwise

from annotator.audio.source import Samples
from annotator.separation.blocks import Request
from annotator.separation.grid import sample_range
from annotator.separation.voices import Voices

FIRST_BLOCK_S = 1.0
LATER_BLOCK_S = 4.0


class Passage:
    """A stretch of the voices, separated as it is read.

    Two calls of `Voices.read` learn from different frames, so their results would meet with a
    click. Here the blocks are fixed beforehand, and every read is cut from their sum.
    """

    def __init__(self, voices: Voices, start_s: float, end_s: float) -> None:
        self._voices = voices
        whole = voices.frames_over(sample_range(start_s, end_s))
        first = voices.frames_over(sample_range(start_s, start_s + FIRST_BLOCK_S))
        later = range(first.stop, whole.stop, voices.grid.frames_in(LATER_BLOCK_S))
        self._frames = [range(*pair) for pair in pairwise([whole.start, *later, whole.stop])]
        self._separate = lru_cache(maxsize=4)(lambda block: block.separate(voices.recording))

    def read(self, start_s: float, end_s: float) -> Samples:
        """As `Voices.read`, for times within the passage."""
        samples = sample_range(start_s, end_s)
        over = self._voices.frames_over(samples)
        blocks = tuple(
            self._voices.block(frames)
            for frames in self._frames
            if max(frames.start, over.start) < min(frames.stop, over.stop)
        )
        request = Request(samples, len(self._voices.microphones), blocks)
        return request.join(map(self._separate, blocks))
