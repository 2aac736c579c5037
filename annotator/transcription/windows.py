"""Packing each speaker's speech into windows for the recogniser, and unpacking their words.

A  [----]   [--]      [------]         windows  A: [----|--|------]
B         [-]    [-----]                        B: [-|-----]

So the recogniser hears one voice at a time, and none of the silence that it would fill with words.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment, Word
from annotator.model.spans import Span, Spans
from annotator.model.text import is_written

RATE_HZ = 16_000
WINDOW_S = 17.0
"""A window is filled up to this. A longer one costs more for each second, and gains nothing."""
LONGEST_PIECE_S = 24.0
LEAD_S, TAIL_S = 0.15, 0.2
"""A segment is heard with this much around it, where its soft edges may lie."""
JOINT_S = 0.4
"""The most silence between two pieces of a window."""
BREAK_S = 1.5
ACROSS_PAUSE, ACROSS_BREAK = 0.3, 1.5
"""What it costs for a phrase to run on into the next piece, where a misplaced word costs 1."""
SHORTEST_S = 0.05
QUIET_S = 0.2


@dataclass(frozen=True)
class Piece:
    """An unbroken stretch of one segment, which is all of it unless it is long or part excluded."""

    lane: int
    segment: Span
    speech: Span
    sound: Span
    """The speech with its lead and tail."""

    @property
    def length_s(self) -> float:
        return self.sound[1] - self.sound[0] + JOINT_S / 2


type Window = list[Piece]


def waiting(annotation: Annotation) -> list[tuple[int, Segment]]:
    """Return the segments that are still to be transcribed, with their lanes, in order of time."""
    audible = _audible(annotation)
    found = [
        (lane, segment)
        for lane, tier in enumerate(annotation.tiers)
        if tier.kind in SPEECH
        for segment, heard_s in zip(
            tier.segments, spans.covered_s(audible, tier.spans), strict=True
        )
        if heard_s >= SHORTEST_S and not (segment.recogniser or is_written(segment))
    ]
    return sorted(found, key=lambda each: each[1].start_s)


def waiting_s(annotation: Annotation) -> float:
    return sum(segment.duration_s for _, segment in waiting(annotation))


def next_round(annotation: Annotation, from_s: float, windows: int) -> list[tuple[int, Span]]:
    """Choose the waiting segments that fill about this many windows, from a time onwards.

    Whoever says little has their window filled from further on.
    """
    chosen: list[tuple[int, Span]] = []
    filled_s: dict[int, float] = {}
    for lane, segment in sorted(waiting(annotation), key=lambda each: each[1].end_s <= from_s):
        length_s = segment.duration_s + LEAD_S + TAIL_S + JOINT_S / 2
        if filled_s.get(lane, WINDOW_S) + length_s <= WINDOW_S:
            filled_s[lane] += length_s
        elif windows > 0:
            windows, filled_s[lane] = windows - ceil(length_s / LONGEST_PIECE_S), length_s
        else:
            filled_s.pop(lane, None)
            continue
        chosen.append((lane, (segment.start_s, segment.end_s)))
    return chosen


def pieces_of(
    recording: Recording, annotation: Annotation, segments: Iterable[tuple[int, Span]]
) -> Iterator[Piece]:
    """Yield what is to be heard of the segments. No piece reaches into an excluded range."""
    audible = _audible(annotation)
    for lane, segment in segments:
        # The lead and tail stop halfway to the speaker's other segments.
        edges_s = np.r_[-np.inf, annotation.tiers[lane].spans.ravel(), np.inf]
        at = 2 * int(np.searchsorted(annotation.tiers[lane].spans[:, 0], segment[0]))
        low_s = max(segment[0] - LEAD_S, (edges_s[at] + segment[0]) / 2)
        high_s = min(segment[1] + TAIL_S, (edges_s[at + 3] + segment[1]) / 2)
        for sound in spans.intersect(spans.as_spans((low_s, high_s)), audible).tolist():
            for start_s, end_s in pairwise(_cuts_s(recording, *sound)):
                speech = max(start_s, segment[0]), min(end_s, segment[1])
                if speech[1] > speech[0]:
                    yield Piece(lane, segment, speech, (start_s, end_s))


def packed(pieces: Iterable[Piece]) -> list[Window]:
    """Put each speaker's consecutive pieces together, as many as fit."""
    windows: list[Window] = []
    filling: dict[int, Window] = {}
    for piece in pieces:
        window = filling.get(piece.lane)
        if window is None or sum(each.length_s for each in window) + piece.length_s > WINDOW_S:
            windows.append(window := [])
            filling[piece.lane] = window
        window.append(piece)
    return windows


def joined(window: Window, sounds: Sequence[Samples]) -> Samples:
    """Return the pieces' samples one after the other, along their last axis."""
    joints = [round(joint_s * RATE_HZ) for joint_s in _joints_s(window)]
    return np.concatenate(
        [
            np.pad(each, [(0, 0)] * (each.ndim - 1) + [(0, n)])
            for each, n in zip(sounds, joints, strict=True)
        ],
        axis=-1,
    )


def unpacked(window: Window, words: Sequence[Word]) -> dict[Piece, list[Word]]:
    """Give each word to the piece that it was heard in, with times on the recording's clock."""
    sounds = spans.as_spans([piece.sound for piece in window])
    lengths_s = np.diff(sounds)[:, 0] + _joints_s(window)
    shifts_s = sounds[:, 0] - (np.cumsum(lengths_s) - lengths_s)
    speech = spans.as_spans([piece.speech for piece in window]) - shifts_s[:, None]
    found: dict[Piece, list[Word]] = {piece: [] for piece in window}
    for word, at in zip(words, _pieces_of_words(window, speech, words), strict=True):
        start_s, end_s = (round(float(t + shifts_s[at]), 2) for t in (word.start_s, word.end_s))
        found[window[at]].append(replace(word, start_s=start_s, end_s=end_s))
    return found


def _pieces_of_words(window: Window, speech: Spans, words: Sequence[Word]) -> list[int]:
    """Choose each word's piece by the Viterbi algorithm, from its time and its punctuation.

    Time alone misleads, since Whisper stretches a word back over a sound that it skips. But a
    phrase seldom runs on into a piece that was spoken much later.
    """
    breaks = np.cumsum([0, *(_is_break(*pair) for pair in pairwise(window))])
    onwards = np.arange(len(window)) - np.arange(len(window))[:, None]
    in_phrase = np.where(breaks > breaks[:, None], ACROSS_BREAK, ACROSS_PAUSE) * (onwards > 0)
    costs, came_from, running_on = np.zeros(len(window)), [], False
    for word in words:
        moved = costs[:, None] + np.where(onwards < 0, np.inf, in_phrase * running_on)
        came_from.append(moved.argmin(axis=0))
        shared_s = np.minimum(speech[:, 1], word.end_s) - np.maximum(speech[:, 0], word.start_s)
        inside = shared_s.clip(0) / max(word.end_s - word.start_s, SHORTEST_S)
        costs = moved.min(axis=0) - inside - shared_s.clip(max=0)
        running_on = word.text[-1].isalnum()
    chosen = [int(costs.argmin())]
    for earlier in reversed(came_from):
        chosen.append(int(earlier[chosen[-1]]))
    return chosen[-2::-1]


def _is_break(one: Piece, later: Piece) -> bool:
    return later.speech[0] - one.speech[1] > BREAK_S


def _joints_s(window: Window) -> list[float]:
    """Return the silence after each piece: more for a longer gap, and none without one."""
    gaps_s = (later.sound[0] - one.sound[1] for one, later in pairwise(window))
    return [*(min(gap_s / 4, JOINT_S) for gap_s in gaps_s), 0.0]


def _audible(annotation: Annotation) -> Spans:
    return spans.subtract(spans.as_spans((0, annotation.end_s)), annotation.time_of(Kind.EXCLUDED))


def _cuts_s(recording: Recording, start_s: float, end_s: float) -> list[float]:
    """Return a stretch's ends, and between them its quietest moments until no part is too long."""
    cuts_s, step = [start_s], RATE_HZ // 50
    while end_s - cuts_s[-1] > LONGEST_PIECE_S:
        from_s = cuts_s[-1] + WINDOW_S / 2
        samples = recording.read(from_s, from_s + WINDOW_S * 2 / 3, rate_hz=RATE_HZ)
        powers = np.square(samples[:, : samples.shape[1] // step * step]).sum(axis=0)
        levels = np.convolve(
            powers.reshape(-1, step).sum(axis=1), np.ones(round(QUIET_S * 50)), "valid"
        )
        cuts_s.append(round(from_s + int(levels.argmin()) / 50 + QUIET_S / 2, 3))
    return [*cuts_s, end_s]
