"""Finding the time in which the channels cannot show where people sit.

Either a microphone delivers nothing while another hears the room, or all channels hold one mix.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from annotator.audio.quality.channel_pairs import is_deaf
from annotator.diarization.adaptive.sampling import CELL_S, Sampling
from annotator.model.spans import Spans, runs, union
from annotator.spatial.stft import Floats

WINDOW_CELLS = 40
FLAT_DB = 4.0  # the range of levels in a window without speech
LIVELY_DB = 12.0  # and in one with speech
# A noise gate also silences a microphone through a long turn, but then opens again.
SHORTEST_S = 120.0
SHORTEST_AT_AN_END_S = 30.0
NOT_RECORDING_DB = -150.0
COPIES = 0.95  # of `sameness`. Even in the pauses, two microphones never stay so alike.
SHORTEST_MONO_CELLS = 52  # 10 s
MOST_MONO = 0.95  # of the recording. With more, there is nowhere to learn the voices from.


class Outage(NamedTuple):
    spans: Spans
    failing: tuple[int, ...]
    """The channels that deliver nothing, by their places. None do where all hold one mix."""


def find_outages(sample: Sampling, *, is_call: bool) -> list[Outage]:
    """Find the outages. On a call, a channel may be silent for as long as its person listens."""
    found = [_in_mono(sample), None if is_call else _gone_silent(sample.levels_db)]
    return [outage for outage in found if outage and len(outage.spans)]


def _in_mono(sample: Sampling) -> Outage | None:
    """Find where the channels are copies of each other."""
    heard = sample.levels_db.min(axis=1) > NOT_RECORDING_DB
    copies = sample.sameness > COPIES
    mostly = ndimage.uniform_filter1d((copies | ~heard).astype(float), WINDOW_CELLS) > 0.7
    found = []
    for start, end in runs(ndimage.binary_dilation(mostly, iterations=WINDOW_CELLS // 2)):
        cells = start + np.flatnonzero(copies[start:end])
        # In a silence the channels may share nothing but the recorder's own hum or hiss.
        if len(cells) >= SHORTEST_MONO_CELLS and _is_lively(sample.levels_db[cells, 0]):
            found.append((cells[0] * CELL_S, (cells[-1] + 1) * CELL_S))
    return Outage(union(found), ()) if copies.sum() < MOST_MONO * heard.sum() else None


def _is_lively(levels_db: Floats) -> bool:
    return bool(np.ptp(np.percentile(levels_db, [5, 95])) > LIVELY_DB)


def _gone_silent(levels_db: Floats) -> Outage | None:
    """Find where some channels are silent, from the level of each cell: (cells, channels)."""
    silent = [*_not_recording(levels_db), *_gone_flat(levels_db)]
    found = [each for each in silent if not _is_listening(levels_db, *each)]
    channels = sorted({channel for channel, _, _ in found})
    spans = union([(max(start - 1, 0) * CELL_S, (end + 1) * CELL_S) for _, start, end in found])
    return Outage(spans, tuple(channels)) if len(channels) < levels_db.shape[1] else None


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
