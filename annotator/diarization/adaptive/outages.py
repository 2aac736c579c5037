"""Finding the time in which a microphone delivers nothing while another hears the room."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from annotator.audio.quality.channel_pairs import is_deaf
from annotator.diarization.adaptive.sampling import CELL_S
from annotator.model.spans import Spans, as_spans, runs, union
from annotator.spatial.stft import Floats

WINDOW_CELLS = 40
FLAT_DB = 4.0  # the range of levels in a window without speech
LIVELY_DB = 12.0  # and in one with speech
# A noise gate also silences a microphone through a long turn, but then opens again.
SHORTEST_S = 120.0
SHORTEST_AT_AN_END_S = 30.0
NOT_RECORDING_DB = -150.0


class Outages(NamedTuple):
    """When some of the channels deliver nothing."""

    spans: Spans
    channels: tuple[int, ...]
    """Those that fail, by their place in the recording."""


NO_OUTAGES = Outages(as_spans([]), ())


def find_outages(levels_db: Floats) -> Outages:
    """Find the outages from the level of each cell, shaped (cells, channels)."""
    silent = [*_not_recording(levels_db), *_gone_flat(levels_db)]
    found = [each for each in silent if not _is_listening(levels_db, *each)]
    channels = sorted({channel for channel, _, _ in found})
    if len(channels) == levels_db.shape[1]:
        return NO_OUTAGES
    spans = union([(max(start - 1, 0) * CELL_S, (end + 1) * CELL_S) for _, start, end in found])
    return Outages(spans, tuple(channels))


def _is_listening(levels_db: Floats, channel: int, start: int, end: int) -> bool:
    """Tell whether a silent channel is only that of someone who listens on a call.

    No other channel would hear that person anyway. Where others do, as through a loudspeaker, a
    channel that hears nobody else is at fault only if it never comes back.
    """
    working = np.delete(levels_db, slice(start, end), axis=0)
    own_db, others_db = working[:, channel], np.delete(working, channel, axis=1).max(axis=1)
    return is_deaf(own_db, others_db) and (end < len(levels_db) or is_deaf(others_db, own_db))


def _not_recording(levels_db: Floats) -> Iterator[tuple[int, int, int]]:
    """Yield the channel, first cell and end cell where a recorder started late or ended early."""
    for channel, level_db in enumerate(levels_db.T):
        for start, end in runs(level_db < NOT_RECORDING_DB):
            at_an_end = start == 0 or end == len(level_db)
            if at_an_end and np.ptp(levels_db[start:end], axis=0).max() > LIVELY_DB:
                yield channel, start, end


def _gone_flat(levels_db: Floats) -> Iterator[tuple[int, int, int]]:
    """Yield the channel, first cell and end cell where a microphone gives only steady hiss."""
    windows = np.array_split(levels_db, max(len(levels_db) // WINDOW_CELLS, 1))
    edges = np.cumsum([0, *map(len, windows)])
    ranges_db = np.array([np.ptp(window, axis=0) for window in windows])
    heard = ranges_db.max(axis=1) > LIVELY_DB
    for channel, level_db in enumerate(levels_db.T):
        for first, last in runs(ranges_db[:, channel] < FLAT_DB):
            start, end = edges[first], edges[last]
            shortest_s = SHORTEST_AT_AN_END_S if first == 0 or last == len(windows) else SHORTEST_S
            if (end - start) * CELL_S > shortest_s and heard[first:last].mean() > 0.3:
                flat = runs(np.abs(level_db - np.median(level_db[start:end])) < FLAT_DB)
                flat = flat[(flat[:, 1] > start) & (flat[:, 0] < end)]
                yield channel, flat[0, 0], flat[-1, 1]
