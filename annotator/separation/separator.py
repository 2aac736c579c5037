"""Work to be done, as small values. Equal values give equal samples, so results can be kept."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from math import ceil

import numpy as np
from threadpoolctl import threadpool_limits

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation
from annotator.model.settings import MAX_SPEAKERS, Scheme
from annotator.model.spans import Indices
from annotator.separation.excerpt import Activity, Excerpt
from annotator.separation.grid import sample_range
from annotator.separation.microphones import choose_microphones
from annotator.separation.schemes import Design, choose_separator
from annotator.spatial.stft import istft


@dataclass(frozen=True, kw_only=True)
class Block:
    """Consecutive frames that are separated with one set of the speakers' positions."""

    separator: Design
    microphones: tuple[int, ...]
    frames: range
    lessons: tuple[range, ...]
    """Further frames to learn from."""
    activity: bytes
    """That of the frames and then of the lessons, packed."""

    @property
    def samples(self) -> range:
        return self.separator.grid.under(self.frames)

    def separate(self, recording: Recording) -> Samples:
        """The voices in `samples`. They fade in and out, to add up with the blocks beside."""
        grid = self.separator.grid
        rows = _thinned(len(recording.channels), self.separator.most_channels, self.microphones)
        used = recording.select([recording.channels[row] for row in rows])
        excerpt = Excerpt(
            np.concatenate([grid.spectra(used, run) for run in (self.frames, *self.lessons)], 1),
            Activity.unpacked(self.activity, speakers=len(self.microphones)),
            len(self.frames),
        )
        spectra = self.separator.separate(excerpt, [rows.index(row) for row in self.microphones])
        return istft(spectra, grid.hop)


@dataclass(frozen=True)
class Request:
    """The voices in a range of samples."""

    samples: range
    speaker_count: int
    blocks: tuple[Block, ...]

    def read(self, recording: Recording) -> Samples:
        return self.join(block.separate(recording) for block in self.blocks)

    def join(self, pieces: Iterable[Samples]) -> Samples:
        """(speakers, samples), from the result of each block."""
        voices = np.zeros((self.speaker_count, len(self.samples)), np.float32)
        for block, piece in zip(self.blocks, pieces, strict=True):
            at = block.samples.start - self.samples.start
            inside = piece[:, max(-at, 0) : len(self.samples) - at]
            voices[:, max(at, 0) :][:, : inside.shape[1]] += inside
        return voices


def _thinned(count: int, most: int, keep: Sequence[int]) -> list[int]:
    """The channels in `keep`, and others spread over the array until there are `most`."""
    spread = np.linspace(0, count, min(count, most), endpoint=False).astype(int).tolist()
    return sorted(list(dict.fromkeys([*keep, *spread]))[: max(most, len(set(keep)))])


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


class Separator:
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


MOST_MICROPHONES_IN_PARALLEL = 4
"""With more lapels than this, one block alone takes hundreds of megabytes."""


def stream(voices: Separator, *, workers: int = 1) -> Generator[Samples, None, None]:
    """Consecutive pieces of `voices.read(0, duration)`, each shaped (speakers, samples)."""
    whole = voices.request(0, voices.recording.duration_s)
    shared = voices.grid.size - voices.grid.hop
    tail = np.zeros((whole.speaker_count, shared), np.float32)
    if len(set(voices.microphones)) > MOST_MICROPHONES_IN_PARALLEL:
        workers = 1
    with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
        pieces = _separated(whole.blocks, voices.recording, pool, workers)
        for block, piece in zip(whole.blocks, pieces, strict=True):
            piece[:, :shared] += tail
            tail = piece[:, -shared:]
            at = block.samples.start
            yield piece[:, :-shared][:, max(-at, 0) : len(whole.samples) - at]


def _separated(
    blocks: Iterable[Block], recording: Recording, pool: Executor, ahead: int
) -> Iterator[Samples]:
    """Like `pool.map`, but waiting for a slow disk rather than piling up results."""
    running: deque[Future[Samples]] = deque()
    for block in blocks:
        running.append(pool.submit(block.separate, recording))
        if len(running) > ahead:
            yield running.popleft().result()
    for future in running:
        yield future.result()


FIRST_BLOCK_S = 1.0
LATER_BLOCK_S = 4.0


class Passage:
    """A stretch of the voices, separated as it is read.

    Two calls of `Voices.read` learn from different frames, so their results would meet with a
    click. Here the blocks are fixed beforehand, and every read is cut from their sum.
    """

    def __init__(self, voices: Separator, start_s: float, end_s: float) -> None:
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
