"""Random access to each speaker's voice."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation
from annotator.model.arrays import Indices
from annotator.model.settings import MAX_SPEAKERS, Scheme
from annotator.separation.blocks import Block, Request
from annotator.separation.excerpt import Activity
from annotator.separation.grid import sample_range
from annotator.separation.microphones import choose_microphones
from annotator.separation.schemes import choose_separator

BLOCK_S = 24.0
"""People move, so the speakers' positions are learned afresh for each block of at most this."""
LEARNING_S = 4.0
"""How much of each speaker's speech alone, and of silence, a block learns from at least."""


def require_separable(recording: Recording, annotation: Annotation) -> None:
    if len(recording.channels) < 2:
        raise AnnotatorError(
            "Voices are told apart by where they come from, which takes two microphones or more. "
            "This recording is mono."
        )
    if len(annotation.speakers) > MAX_SPEAKERS:
        raise AnnotatorError(
            f"The annotation has {len(annotation.speakers)} speakers. "
            f"At most {MAX_SPEAKERS} can be separated."
        )


class Voices:
    """The speakers of an annotation, separated on demand.

    It holds no audio, can be pickled, and can be read from several threads at once.
    """

    def __init__(
        self,
        recording: Recording,
        annotation: Annotation,
        *,
        scheme: Scheme = Scheme.AUTO,
        learning_s: float = LEARNING_S,
    ) -> None:
        require_separable(recording, annotation)
        self.recording = recording
        self._separator = choose_separator(
            scheme, speakers=len(annotation.speakers), channels=len(recording.channels)
        )
        self.grid = self._separator.grid
        self._frame_count = self.grid.over(sample_range(0, recording.duration_s)).stop
        self._activity = activity = Activity.at(annotation, self.grid.centres_s(self._frame_count))
        if not activity.speaking.any():
            raise AnnotatorError(
                "No speaker has a segment within the recording, so there is no voice to separate."
            )
        self._lessons = [np.flatnonzero(flags) for flags in (*activity.clearest, activity.silent)]
        self._lesson_frames = self.grid.frames_in(learning_s)

    @cached_property
    def microphones(self) -> tuple[int, ...]:
        """For each speaker, the microphone that they wear, or else the first."""
        return choose_microphones(self.recording, self.grid, self._activity)

    def read(
        self, start_s: float, end_s: float, microphones: Sequence[int] | None = None
    ) -> Samples:
        """(speakers, samples) at 16 kHz, in step with `Recording.read`.

        Each speaker is as heard at their entry of `microphones`, a row of `Recording.read`.
        """
        return self.request(start_s, end_s, microphones).read(self.recording)

    def request(
        self, start_s: float, end_s: float, microphones: Sequence[int] | None = None
    ) -> Request:
        """All that `read` depends on, apart from the recording."""
        samples = sample_range(start_s, end_s)
        over = self.frames_over(samples)
        count = ceil(len(over) / self.grid.frames_in(BLOCK_S))
        edges = np.linspace(over.start, over.stop, count + 1).round().astype(int).tolist()
        blocks = tuple(self.block(range(*pair), microphones) for pair in pairwise(edges))
        return Request(samples, len(self._activity.speaking), blocks)

    def frames_over(self, samples: range) -> range:
        """Those that the recording has."""
        over = self.grid.over(samples)
        return range(max(over.start, 0), min(over.stop, self._frame_count))

    def block(self, frames: range, microphones: Sequence[int] | None = None) -> Block:
        """These frames, with the nearest ones in which each source is heard alone."""
        nearest = np.unique(
            np.concatenate([_nearest(each, frames, self._lesson_frames) for each in self._lessons])
        )
        borrowed = nearest[(nearest < frames.start) | (nearest >= frames.stop)]
        runs = np.split(borrowed, np.flatnonzero(np.diff(borrowed) > 1) + 1)
        return Block(
            separator=self._separator,
            microphones=self.microphones if microphones is None else tuple(microphones),
            frames=frames,
            lessons=tuple(range(run[0], run[-1] + 1) for run in runs if len(run)),
            activity=self._activity.packed(np.r_[frames, borrowed]),
        )


def _nearest(frames: Indices, to: range, count: int) -> Indices:
    first, last = np.searchsorted(frames, [to.start, to.stop])
    near = frames[max(first - count, 0) : last + count]
    distance = np.abs(near - (to.start + to.stop) / 2)
    return near[np.argsort(distance, kind="stable")[:count]]
