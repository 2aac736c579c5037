"""A whole recording's voices, block after block, in memory that does not grow with its length."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.separation.blocks import Block
from annotator.separation.voices import Voices

MOST_MICROPHONES_IN_PARALLEL = 4
"""With more lapels than this, one block alone takes hundreds of megabytes."""


def stream(voices: Voices, *, workers: int = 1) -> Generator[Samples, None, None]:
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
