"""Finding clipping at any level, also after a codec or resampling has rippled the flat tops.

In speech, the louder an amplitude, the rarer it is. Clipping piles samples up at the ceiling.
"""

import numpy as np
from numpy.typing import NDArray

from annotator.audio.source import Samples

STEP_DB = 0.5
LOWEST_DB, STEPS = -50, 160
"""Lower down, the steps of a 16-bit converter would themselves look like piles."""
OVERSHOOT_STEPS = 10
FEWEST_SAMPLES = 30


def amplitude_counts(samples: Samples) -> NDArray[np.int64]:
    """How many samples lie in each step of level, shaped (channels, STEPS)."""
    counts = np.zeros((len(samples), STEPS), np.int64)
    for row, amplitudes in zip(counts, np.abs(samples), strict=True):
        levels_db = 20 * np.log10(amplitudes[amplitudes > 10 ** (LOWEST_DB / 20)])
        steps = np.clip((levels_db - LOWEST_DB) / STEP_DB, 0, STEPS - 1).astype(int)
        row[:] = np.bincount(steps, minlength=STEPS)
    return counts


def clipped_samples(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The samples at the ceiling in each excerpt, from one channel's (excerpts, STEPS) counts."""
    total = counts.sum(axis=0)
    top = int(np.sum(np.cumsum(total[::-1]) >= FEWEST_SAMPLES))  # past any lone clicks
    for step in range(max(top - OVERSHOOT_STEPS, 6), top):
        below = total[step - 6 : step - 1].min()
        if below and total[step] > 1.3 * below + 6 * np.sqrt(below) + FEWEST_SAMPLES:
            return counts[:, step:].sum(axis=1)
    return np.zeros(len(counts), np.int64)
