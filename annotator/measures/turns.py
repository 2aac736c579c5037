"""Turn-taking: who holds the floor, and the pauses, gaps and overlaps between segments.

Silences and overlaps follow Heldner and Edlund (2010).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.measures.language import heard_as, is_question
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Numbers
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment
from annotator.model.spans import Flags, Indices, Span, Spans, as_spans, subtract, union
from annotator.model.text import share_text

SHORTEST_SILENCE_S = 1e-6
"""Anything shorter is the rounding of two times that were meant to be equal."""


@dataclass(frozen=True)
class Floor:
    """The segments of all speakers in order of starting, cut to the analysed time."""

    sources: list[Segment]
    """Each segment at its full length. One that is cut in several has only this piece's words."""
    spans: Spans
    speaker: Indices
    stretch: Indices
    """Which unbroken stretch of analysed time it is in. Nothing is measured across two."""
    backchannel: Flags
    turn: Indices
    """The number of its turn from 0, or -1 for speech that does not take the floor."""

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
        """The time from the end of the turn before to each turn's start, negative in overlap."""
        spans = self.turn_spans
        follows = np.diff(self.stretch[self.first], prepend=-1) == 0
        return np.where(follows, spans[:, 0] - np.roll(spans[:, 1], 1), np.nan)

    def speech_of(self, speaker: int) -> Spans:
        return self.spans[self.speaker == speaker]

    def segments_at(self, speaker: int, times_s: Numbers) -> Indices:
        """Return the speaker's segment that holds each time."""
        own = np.flatnonzero(self.speaker == speaker)
        return own[np.searchsorted(self.spans[own, 0], times_s, "right") - 1]


def others_speech(annotation: Annotation, speaker: int) -> Spans:
    """Return when anyone but this speaker speaks, whether they have a name or not."""
    named = [tier for index, tier in enumerate(annotation.speakers) if index != speaker]
    return union(*(tier.spans for tier in (*named, *annotation.of_kind(Kind.UNASSIGNED))))


def unassigned_alone(annotation: Annotation) -> Spans:
    """Return when the only speech is nobody's, so that the holder of the floor is unknown."""
    return subtract(annotation.time_of(*SPEECH), annotation.time_of(Kind.SPEAKER))


def find_floor(annotation: Annotation, analysed: Spans, settings: MeasureSettings) -> Floor:
    """Cut the speakers' segments to the analysed time, and group them into turns."""
    stretches = subtract(analysed, unassigned_alone(annotation))
    found = []
    for speaker, tier in enumerate(annotation.speakers):
        firsts = np.searchsorted(stretches[:, 1], tier.spans[:, 0], "right")
        stops = np.searchsorted(stretches[:, 0], tier.spans[:, 1], "left")
        for segment, first, stop in zip(tier.segments, firsts, stops, strict=True):
            cuts = [
                (max(segment.start_s, start_s), min(segment.end_s, end_s))
                for start_s, end_s in stretches[first:stop].tolist()
            ]
            for stretch, cut, source in zip(
                range(first, stop), cuts, _per_cut(segment, cuts), strict=True
            ):
                if cut[1] > cut[0]:
                    found.append((*cut, speaker, stretch, source))
    found.sort(key=lambda row: (row[0], -row[1], row[2]))
    spans = as_spans([row[:2] for row in found])
    speakers = np.array([row[2] for row in found], np.intp)
    within = np.array([row[3] for row in found], np.intp)
    sources = [row[4] for row in found]
    worded = [*map(heard_as, sources)]
    brief = np.array([round(s.duration_s, 6) <= settings.backchannel_s for s in sources], bool)
    brief &= np.array([each is not False for each in worded], bool)
    pauses_s = np.where([*map(bool, worded)], np.inf, settings.backchannel_pause_s)
    asks = [*map(is_question, sources)]
    turn = _turns(spans, speakers, within, np.where(brief, pauses_s, -np.inf), asks)
    return Floor(sources, spans, speakers, within, brief & (turn < 0), turn)


def _per_cut(segment: Segment, cuts: list[Span]) -> list[Segment]:
    """Return the segment once for each piece that is cut from it, with its text shared out."""
    whole = segment.start_s, segment.end_s
    if not cuts or cuts == [whole]:
        return [segment] * len(cuts)
    left_out = subtract(as_spans(whole), as_spans(cuts)).tolist()
    pieces = [replace(segment, start_s=a, end_s=b) for a, b in (*cuts, *left_out)]
    shared = share_text(segment, pieces, keeper=0)[: len(cuts)]
    return [replace(segment, text=piece.text) for piece in shared]


def _turns(
    spans: Spans, speakers: Indices, stretches: Indices, pauses_s: Numbers, asks: list[bool]
) -> Indices:
    """Number the turns. Only B's last two segments take the floor here, since A stops for them:

    A  [----------------]   [------]           [-----]
    B     [-]  [-----]   [-]           [-]              [------]

    `pauses_s` has the longest pause of the holder's in which each segment is a backchannel. What
    follows a segment that `asks` a question is an answer, however short.
    """
    turns = np.full(len(spans), -1)
    turn, holder, held_until_s, asked = -1, -1, 0.0, False
    for index, end_s in enumerate(spans[:, 1].tolist()):
        speaker = speakers[index]
        if index == 0 or stretches[index] != stretches[index - 1]:
            turn += 1
        elif speaker != holder:
            after = index + 1
            talk_goes_on = (
                after < len(spans)
                and stretches[after] == stretches[index]
                and speakers[after] != speaker
                and round(spans[after, 0] - held_until_s, 6) <= pauses_s[index]
            )
            if end_s <= held_until_s or (talk_goes_on and not asked):
                continue
            turn += 1
        turns[index], holder, held_until_s, asked = turn, speaker, end_s, asks[index]
    return turns


@dataclass(frozen=True)
class Silences:
    """The pauses, gaps and overlaps, in order of time."""

    spans: Spans
    overlap: Flags
    before: Indices
    """The segment that leads in."""
    after: Indices
    """The segment that leads out."""
    speaker_change: Flags

    @property
    def kinds(self) -> NDArray[np.str_]:
        return np.where(self.overlap, "overlap", np.where(self.speaker_change, "gap", "pause"))


def find_silences(floor: Floor) -> Silences:
    """Find where nobody speaks or several do, within each stretch of analysed time.

    A  [---]     [---]     [--------]   [-----------]
    B                   [----]              [--]
            pause     gap  overlap          overlap without a change of speaker
    """
    starts, ends = floor.spans.T
    reach = np.maximum.accumulate(ends)
    # For each segment, which of the segments up to it ends last.
    furthest = np.searchsorted(reach, reach, "left")

    opens = np.flatnonzero((starts[1:] > reach[:-1]) & (np.diff(floor.stretch) == 0)) + 1
    silent = np.c_[reach[opens - 1], starts[opens]]

    both = union(np.c_[starts[1:], np.minimum(ends[1:], reach[:-1])])
    already = np.searchsorted(reach, both[:, 0], "right")
    remaining = furthest[np.searchsorted(starts, both[:, 1], "left") - 1]

    spans = np.r_[silent, both]
    order = np.argsort(spans[:, 0], kind="stable")
    order = order[np.diff(spans[order]).ravel() >= SHORTEST_SILENCE_S]
    before, after = np.r_[furthest[opens - 1], already][order], np.r_[opens, remaining][order]
    changes = floor.speaker[before] != floor.speaker[after]
    return Silences(spans[order], order >= len(silent), before, after, changes)
