"""Telling microphones in one room, which hear every speaker, from the tracks of a call."""

from itertools import permutations

import numpy as np

from annotator.model.spans import Flags

SPEECH_RANGE_DB = 15.0
FLOOR_RANGE_DB = 4.0
INAUDIBLE_DB = 60.0
LEAST_DEAF_SHARE = 0.4


def is_deaf(own_db: np.ndarray, other_db: np.ndarray) -> bool:
    """Return whether a channel often stays at its noise floor while the other is loud.

    The two arrays are levels at the same moments. The channel must be working throughout them.
    """
    if not len(own_db):
        return False
    floor_db = max(np.quantile(own_db, 0.05) + FLOOR_RANGE_DB, own_db.max() - INAUDIBLE_DB)
    loud: Flags = other_db > max(
        other_db.max() - SPEECH_RANGE_DB, np.quantile(other_db, 0.05) + SPEECH_RANGE_DB
    )
    return bool(loud.any() and np.mean(own_db[loud] < floor_db) > LEAST_DEAF_SHARE)


def hear_only_their_own(levels_db: np.ndarray) -> bool:
    """Return whether no channel hears another, given levels shaped (moments, channels)."""
    rows = levels_db.T
    return len(rows) > 1 and all(is_deaf(own, other) for own, other in permutations(rows, 2))
