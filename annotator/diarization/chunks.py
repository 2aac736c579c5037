"""The time and frequency grid of the analysis, and working through a recording chunk by chunk."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import TypeVar

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.progress import Progress
from annotator.spatial.stft import Spectra, stft

RATE_HZ = 16_000
SIZE = 512
HOP = 256
HOP_S = HOP / RATE_HZ
BINS = 224  # up to 7 kHz
BIN_HZ = RATE_HZ / SIZE
CHUNK_FRAMES = 1008
CHUNK = CHUNK_FRAMES * HOP
CHUNK_S = CHUNK / RATE_HZ

T = TypeVar("T")


def chunk_count(recording: Recording) -> int:
    return max(ceil(recording.duration_s / CHUNK_S), 1)


def read(recording: Recording, first: int, last: int) -> Samples:
    """Samples `first` to `last` on the analysis grid."""
    return recording.read(first / RATE_HZ, last / RATE_HZ, rate_hz=RATE_HZ)


def spectra_of(samples: Samples) -> Spectra:
    """The analysed bins, with the two lowest emptied of offset and rumble."""
    spectra = stft(samples, SIZE, HOP)[..., :BINS]
    spectra[..., :2] = 0
    return spectra


def pooling(edges_hz: list[int]) -> np.ndarray:
    """The matrix, shaped (bands, bins), that sums bins into the bands between these edges."""
    band = np.digitize(np.arange(BINS) * BIN_HZ, edges_hz)
    return (band == np.arange(1, len(edges_hz))[:, None]).astype(np.float32)


def over_chunks(
    work: Callable[[int], T], count: int, *, workers: int, progress: Progress, step: str
) -> list[T]:
    """`work` for each chunk, in threads. Results are in order, whatever the number of threads."""
    pool = ThreadPoolExecutor(workers)
    try:
        results = []
        for index, result in enumerate(pool.map(work, range(count))):
            progress(index / count, step)
            results.append(result)
        return results
    finally:
        pool.shutdown(cancel_futures=True)
