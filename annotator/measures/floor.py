"""Who holds the floor: the analysed segments, and the turns that they form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.measures.tables import Numbers
from annotator.model.annotation import Annotation, Kind, Segment
from annotator.model.spans import Indices, Spans, as_spans, subtract, union

BACKCHANNEL_DELAY_S = 1.0
"""A short utterance after a longer silence than this is an answer, and takes the floor."""


@dataclass(frozen=True)
class Floor:
    """The segments of all speakers in order of starting, cut to the analysed time."""

    sources: list[Segment]
    """Each segment as the annotation has it."""
    spans: Spans
    speaker: Indices
    stretch: Indices
    """Which unbroken stretch of analysed time it is in. Nothing is measured across two."""
    backchannel: NDArray[np.bool_]
    turn: Indices
    """-1 for speech that does not take the floor."""

    @cached_property
    def first(self) -> Indices:
        """Each turn's first segment."""
        turns, first = np.unique(self.turn, return_index=True)
        return first[turns >= 0]

    @cached_property
    def last(self) -> Indices:
        """Each turn's last segment."""
        turns, from_end = np.unique(self.turn[::-1], return_index=True)
        return len(self.turn) - 1 - from_end[turns >= 0]

    @property
    def turn_spans(self) -> Spans:
        return np.c_[self.spans[self.first, 0], self.spans[self.last, 1]]

    @property
    def latency_s(self) -> Numbers:
        """From the end of the turn before to each turn's start; negative where they overlap."""
        spans = self.turn_spans
        follows = np.diff(self.stretch[self.first], prepend=-1) == 0
        return np.where(follows, spans[:, 0] - np.roll(spans[:, 1], 1), np.nan)

    def speech_of(self, speaker: int) -> Spans:
        return self.spans[self.speaker == speaker]

    def segments_at(self, speaker: int, times_s: Numbers) -> Indices:
        """The speaker's segment that holds each time."""
        own = np.flatnonzero(self.speaker == speaker)
        return own[np.searchsorted(self.spans[own, 0], times_s, "right") - 1]


def speech(annotation: Annotation, *, but: int | None = None) -> Spans:
    """When anyone speaks, named or not, optionally apart from one speaker."""
    named = [tier for index, tier in enumerate(annotation.speakers) if index != but]
    return union(*(tier.spans for tier in (*named, *annotation.of_kind(Kind.UNASSIGNED))))


def unassigned_alone(annotation: Annotation) -> Spans:
    """When the only speech is nobody's, so that the holder of the floor is unknown."""
    return subtract(speech(annotation), annotation.time_of(Kind.SPEAKER))


def find_floor(annotation: Annotation, analysed: Spans, *, backchannel_s: float) -> Floor:
    stretches = subtract(analysed, unassigned_alone(annotation))
    found = []
    for speaker, tier in enumerate(annotation.speakers):
        firsts = np.searchsorted(stretches[:, 1], tier.spans[:, 0], "right")
        stops = np.searchsorted(stretches[:, 0], tier.spans[:, 1], "left")
        for segment, first, stop in zip(tier.segments, firsts, stops, strict=True):
            for stretch in range(first, stop):
                start_s = max(segment.start_s, stretches[stretch, 0])
                end_s = min(segment.end_s, stretches[stretch, 1])
                if end_s > start_s:
                    found.append((start_s, end_s, speaker, stretch, segment))
    found.sort(key=lambda row: (row[0], -row[1], row[2]))
    spans = as_spans([row[:2] for row in found])
    speakers = np.array([row[2] for row in found], np.intp)
    within = np.array([row[3] for row in found], np.intp)
    sources = [row[4] for row in found]
    short = [round(segment.duration_s, 6) <= backchannel_s for segment in sources]
    turn = _turns(spans, speakers, within, short)
    return Floor(sources, spans, speakers, within, np.array(short, bool) & (turn < 0), turn)


def _turns(spans: Spans, speakers: Indices, stretches: Indices, short: list[bool]) -> Indices:
    """Number the turns. Only the last of B's segments takes the floor here:

    A  [----------------]   [------]
    B     [-]  [-----]    [-]         [------]
    """
    turns = np.full(len(spans), -1)
    turn, holder, held_until_s = -1, -1, 0.0
    for index, (start_s, end_s) in enumerate(spans.tolist()):
        speaker = speakers[index]
        if index == 0 or stretches[index] != stretches[index - 1]:
            turn += 1
        elif speaker != holder:
            after = index + 1
            someone_else_next = (
                after < len(spans)
                and stretches[after] == stretches[index]
                and speakers[after] != speaker
            )
            prompt = start_s - held_until_s <= BACKCHANNEL_DELAY_S
            if end_s <= held_until_s or (short[index] and prompt and someone_else_next):
                continue
            turn += 1
        turns[index], holder, held_until_s = turn, speaker, end_s
    return turns
