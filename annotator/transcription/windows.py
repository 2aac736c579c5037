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
JOINT_S = 0.1
"""The silence between two pieces of a window."""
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
        return self.sound[1] - self.sound[0] + JOINT_S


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
        length_s = segment.duration_s + LEAD_S + TAIL_S + JOINT_S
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
    at = 0
    for word in words:
        shared_s = np.minimum(speech[:, 1], word.end_s) - np.maximum(speech[:, 0], word.start_s)
        at += int(shared_s[at:].argmax())
        start_s, end_s = (round(float(t + shifts_s[at]), 2) for t in (word.start_s, word.end_s))
        found[window[at]].append(replace(word, start_s=start_s, end_s=end_s))
    return found


def _joints_s(window: Window) -> list[float]:
    """Return the silence after each piece. There is none where the sound simply goes on."""
    return [*(JOINT_S * (a.sound[1] != b.sound[0]) for a, b in pairwise(window)), 0.0]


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
