"""Separating any stretch of a recording, block by block, with the scheme that was asked for.

A `Separator` plans the work as a `Request` of `FrameBlock`s. These are small values, and equal
values give equal samples, so they can be sent to other processes and their results cached. `stream`
reads a whole recording for export, and `Passage` reads a stretch while it is played.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation
from annotator.model.settings import MAX_SPEAKERS, Scheme
from annotator.model.spans import Flags, Indices
from annotator.separation import guided_wiener, lcmv, unmixing
from annotator.separation.observation import RATE_HZ, Activity, Grid, Observation, sample_range
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats, Spectra, istft, power

BLOCK_S = 24.0
"""People move, so the speakers' positions are learned afresh for each block of at most this."""
LEARNING_S = 4.0
"""How much of each speaker's speech alone, and of silence, a block learns from at least."""

MOST_MICROPHONES_IN_PARALLEL = 4
"""With more lapels than this, one block alone takes hundreds of megabytes."""

FIRST_BLOCK_S = 1.0
LATER_BLOCK_S = 4.0
"""A passage's blocks are short, and its first is shorter still, so that playback starts soon."""

SAMPLED_FRAMES = 16
"""Who wears which microphone is judged from this many frames of each speaker, in `BAND_HZ`."""
BAND_HZ = (150, 4000)
OWN_ADVANTAGE_DB = 9.0
"""Two lapels reach this when each hears its wearer 4.5 dB above the partner."""


class Algorithm(NamedTuple):
    """A scheme's function, with the frames and the number of channels that it works on."""

    separate: Callable[[Observation, Sequence[int]], Spectra]
    grid: Grid
    most_channels: int
    """Time and memory grow with the square of the channels, so a large array is thinned."""


def choose_algorithm(scheme: Scheme, *, speakers: int, channels: int) -> Algorithm:
    """Return a scheme's algorithm, or raise an error if it needs more microphones."""
    if scheme is Scheme.AUTO:
        return Algorithm(guided_wiener.separate, Grid(guided_wiener.FRAME_SIZE), 4)
    if scheme is Scheme.UNMIXING or (scheme is Scheme.PUBLISHED and speakers > channels):
        return Algorithm(unmixing.separate, Grid(unmixing.FRAME_SIZE), 8)
    if speakers > channels:
        raise AnnotatorError(
            f"The LCMV beamformer needs a microphone for each speaker, but there are {speakers} "
            f"speakers and {channels} microphones. Choose another scheme."
        )
    return Algorithm(lcmv.separate, Grid(lcmv.FRAME_SIZE), max(8, speakers))


@dataclass(frozen=True, kw_only=True)
class FrameBlock:
    """Consecutive frames that are separated with one set of the speakers' positions."""

    algorithm: Algorithm
    microphones: tuple[int, ...]
    frames: range
    training: tuple[range, ...]
    """Further frames to learn from."""
    activity: bytes
    """Who talks in `frames` and then in `training`, from `Activity.packed`."""
    probabilities: bytes = b""
    """The published pipeline's probabilities in the same frames, if there are any."""

    @property
    def samples(self) -> range:
        return self.algorithm.grid.under(self.frames)

    def separate(self, recording: Recording) -> Samples:
        """Return the voices in `samples`, faded at both ends to add up with their neighbours."""
        grid = self.algorithm.grid
        rows = _thinned(len(recording.channels), self.algorithm.most_channels, self.microphones)
        used = recording.select([recording.channels[row] for row in rows])
        observation = Observation(
            np.concatenate([grid.spectra(used, run) for run in (self.frames, *self.training)], 1),
            Activity.unpacked(self.activity, speakers=len(self.microphones)),
            len(self.frames),
            np.frombuffer(self.probabilities, np.float32).reshape(len(self.microphones), -1)
            if self.probabilities
            else None,
        )
        microphones = [rows.index(row) for row in self.microphones]
        return istft(self.algorithm.separate(observation, microphones), grid.hop)


@dataclass(frozen=True)
class Request:
    """All that is needed, besides the recording, to separate a range of samples."""

    samples: range
    speaker_count: int
    blocks: tuple[FrameBlock, ...]

    def read(self, recording: Recording) -> Samples:
        return self.join(block.separate(recording) for block in self.blocks)

    def join(self, pieces: Iterable[Samples]) -> Samples:
        """Overlap and add the blocks' results, giving (speakers, samples)."""
        voices = np.zeros((self.speaker_count, len(self.samples)), np.float32)
        for block, piece in zip(self.blocks, pieces, strict=True):
            at = block.samples.start - self.samples.start
            inside = piece[:, max(-at, 0) : len(self.samples) - at]
            voices[:, max(at, 0) :][:, : inside.shape[1]] += inside
        return voices


def require_separable(recording: Recording, annotation: Annotation) -> None:
    """Raise an error if the recording is mono or has too many speakers."""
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

    It holds no audio, can be pickled, and can be read from several threads at once. The papers'
    schemes follow `probabilities`, shaped (speakers, frames) and spread evenly over the recording,
    where they are given.
    """

    def __init__(
        self,
        recording: Recording,
        annotation: Annotation,
        *,
        scheme: Scheme = Scheme.AUTO,
        learning_s: float = LEARNING_S,
        probabilities: Floats | None = None,
    ) -> None:
        require_separable(recording, annotation)
        self.recording = recording
        self._algorithm = choose_algorithm(
            scheme, speakers=len(annotation.speakers), channels=len(recording.channels)
        )
        self.grid = self._algorithm.grid
        self._frame_count = self.grid.over(sample_range(0, recording.duration_s)).stop
        centres_s = self.grid.centres_s(self._frame_count)
        self._activity = activity = Activity.at(annotation, centres_s)
        self._probabilities = np.zeros((0, self._frame_count), np.float32)
        if probabilities is not None:
            count = probabilities.shape[1]
            frames = (centres_s / recording.duration_s * count).astype(int).clip(0, count - 1)
            self._probabilities = probabilities[:, frames].astype(np.float32)
        if not activity.speaking.any():
            raise AnnotatorError(
                "No speaker has a segment within the recording, so there is no voice to separate."
            )
        self._training = [np.flatnonzero(flags) for flags in (*activity.clearest, activity.silent)]
        self._training_frames = self.grid.frames_in(learning_s)

    @cached_property
    def microphones(self) -> tuple[int, ...]:
        """For each speaker, the microphone that they wear, or else the first."""
        return _choose_microphones(self.recording, self.grid, self._activity)

    def read(
        self, start_s: float, end_s: float, microphones: Sequence[int] | None = None
    ) -> Samples:
        """Return the voices as (speakers, samples) at 16 kHz, in step with `Recording.read`.

        Each speaker is as heard at their entry of `microphones`, a row of `Recording.read`.
        """
        return self.request(start_s, end_s, microphones).read(self.recording)

    def request(
        self, start_s: float, end_s: float, microphones: Sequence[int] | None = None
    ) -> Request:
        """Plan a `read` without doing it."""
        samples = sample_range(start_s, end_s)
        over = self.frames_over(samples)
        count = ceil(len(over) / self.grid.frames_in(BLOCK_S))
        edges = np.linspace(over.start, over.stop, count + 1).round().astype(int).tolist()
        blocks = tuple(self.block(range(*pair), microphones) for pair in pairwise(edges))
        return Request(samples, len(self._activity.speaking), blocks)

    def frames_over(self, samples: range) -> range:
        """Return the recording's frames that hold any of these samples."""
        over = self.grid.over(samples)
        return range(max(over.start, 0), min(over.stop, self._frame_count))

    def block(self, frames: range, microphones: Sequence[int] | None = None) -> FrameBlock:
        """Plan a block of these frames, with the nearest ones in which each source is alone."""
        by_source = [_nearest(each, frames, self._training_frames) for each in self._training]
        nearest = np.unique(np.concatenate(by_source))
        borrowed = nearest[(nearest < frames.start) | (nearest >= frames.stop)]
        runs = np.split(borrowed, np.flatnonzero(np.diff(borrowed) > 1) + 1)
        return FrameBlock(
            algorithm=self._algorithm,
            microphones=self.microphones if microphones is None else tuple(microphones),
            frames=frames,
            training=tuple(range(run[0], run[-1] + 1) for run in runs if len(run)),
            activity=self._activity.packed(np.r_[frames, borrowed]),
            probabilities=self._probabilities[:, np.r_[frames, borrowed]].tobytes(),
        )


def stream(separator: Separator, *, workers: int = 1) -> Generator[Samples]:
    """Yield the whole recording's voices in consecutive pieces, shaped (speakers, samples)."""
    whole = separator.request(0, separator.recording.duration_s)
    shared = separator.grid.size - separator.grid.hop
    tail = np.zeros((whole.speaker_count, shared), np.float32)
    if len(set(separator.microphones)) > MOST_MICROPHONES_IN_PARALLEL:
        workers = 1
    with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
        pieces = _separated(whole.blocks, separator.recording, pool, workers)
        for block, piece in zip(whole.blocks, pieces, strict=True):
            piece[:, :shared] += tail
            tail = piece[:, -shared:]
            at = block.samples.start
            yield piece[:, :-shared][:, max(-at, 0) : len(whole.samples) - at]


class Passage:
    """A stretch of the voices, separated as it is read.

    Two calls of `Separator.read` learn from different frames, so their results would meet with a
    click. Here the blocks are fixed beforehand, and every read is cut from their sum.
    """

    def __init__(self, separator: Separator, start_s: float, end_s: float) -> None:
        self._separator = separator
        whole = separator.frames_over(sample_range(start_s, end_s))
        first = separator.frames_over(sample_range(start_s, start_s + FIRST_BLOCK_S))
        later = range(first.stop, whole.stop, separator.grid.frames_in(LATER_BLOCK_S))
        self._frames = [range(*pair) for pair in pairwise([whole.start, *later, whole.stop])]
        self._separate = lru_cache(maxsize=4)(lambda block: block.separate(separator.recording))

    def read(self, start_s: float, end_s: float) -> Samples:
        """Return the voices as `Separator.read` does, for times within the passage."""
        samples = sample_range(start_s, end_s)
        over = self._separator.frames_over(samples)
        blocks = tuple(
            self._separator.block(frames)
            for frames in self._frames
            if max(frames.start, over.start) < min(frames.stop, over.stop)
        )
        request = Request(samples, len(self._separator.microphones), blocks)
        return request.join(map(self._separate, blocks))


def _thinned(count: int, most: int, keep: Sequence[int]) -> list[int]:
    """Return the channels in `keep`, and others spread over the array until there are `most`."""
    spread = np.linspace(0, count, min(count, most), endpoint=False).astype(int).tolist()
    return sorted(list(dict.fromkeys([*keep, *spread]))[: max(most, len(set(keep)))])


def _nearest(frames: Indices, to: range, count: int) -> Indices:
    """Return the `count` of these sorted frames that lie nearest to the middle of a range."""
    first, last = np.searchsorted(frames, [to.start, to.stop])
    near = frames[max(first - count, 0) : last + count]
    distance = np.abs(near - (to.start + to.stop) / 2)
    return near[np.argsort(distance, kind="stable")[:count]]


def _separated(
    blocks: Iterable[FrameBlock], recording: Recording, pool: Executor, ahead: int
) -> Iterator[Samples]:
    """Yield the blocks' results in order. Unlike `pool.map`, it waits for a slow consumer."""
    running: deque[Future[Samples]] = deque()
    for block in blocks:
        running.append(pool.submit(block.separate, recording))
        if len(running) > ahead:
            yield running.popleft().result()
    for future in running:
        yield future.result()


def _choose_microphones(recording: Recording, grid: Grid, activity: Activity) -> tuple[int, ...]:
    """Return for each speaker the microphone that they wear, or else the first.

    Levels are compared between microphones and then between speakers, so that neither a channel's
    gain nor a loud voice counts.
    """
    clearest = activity.clearest
    chosen = np.zeros(len(clearest), int)
    heard = np.flatnonzero(clearest.any(axis=1))
    if len(heard) > 1:
        levels_db = np.array([_levels_db(recording, grid, clearest[j]) for j in heard])
        advantage_db = _above_the_others(_above_the_others(levels_db, axis=1), axis=0)
        own = advantage_db.max(axis=1) >= OWN_ADVANTAGE_DB
        chosen[heard[own]] = advantage_db.argmax(axis=1)[own]
    return tuple(chosen.tolist())


def _levels_db(recording: Recording, grid: Grid, frames: Flags) -> np.ndarray:
    """Return each channel's median level in these frames, relative to the channels' mean."""
    among = np.flatnonzero(frames)
    sampled = np.unique(among[np.linspace(0, len(among) - 1, SAMPLED_FRAMES).astype(int)])
    low, high = (hz * grid.size // RATE_HZ for hz in BAND_HZ)
    spectra = np.concatenate([grid.spectra(recording, range(at, at + 1)) for at in sampled], axis=1)
    levels_db = 10 * np.log10(power(spectra[..., low:high]).sum(axis=2) + TINY)
    return np.median(levels_db - levels_db.mean(axis=0), axis=1)


def _above_the_others(values: np.ndarray, *, axis: int) -> np.ndarray:
    """Subtract from each value the mean of the others along an axis."""
    others = (values.sum(axis=axis, keepdims=True) - values) / (values.shape[axis] - 1)
    return values - others
