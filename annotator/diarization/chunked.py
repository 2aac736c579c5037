"""What the diarizers share in going through a recording: few channels, and chunks in threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from annotator.audio.recording import Recording
from annotator.progress import Progress

MOST_CHANNELS = 8


def with_few_channels(recording: Recording) -> Recording:
    """Keep a few evenly spread channels. More add little, and the cost grows with their square."""
    channels = recording.channels
    if len(channels) <= MOST_CHANNELS:
        return recording
    spread = np.linspace(0, len(channels), MOST_CHANNELS, endpoint=False).astype(int)
    return recording.select([channels[index] for index in spread])


def over_chunks[T](
    work: Callable[[int], T], count: int, *, workers: int, progress: Progress, step: str
) -> list[T]:
    """Call `work` with each chunk's index, in threads, and return the results in order."""
    pool = ThreadPoolExecutor(workers)
    try:
        results = []
        for index, result in enumerate(pool.map(work, range(count))):
            progress(index / count, step)
            results.append(result)
        return results
    finally:
        pool.shutdown(cancel_futures=True)
