"""An annotation: tiers of segments on one time axis."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from annotator.model.spans import Span, Spans, union

DOUBTFUL_BELOW = 0.85
"""An unchecked segment with less confidence than this waits for a person's review."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of time on a tier."""

    start_s: float
    end_s: float
    text: str = ""
    confidence: float | None = None
    """From 0 to 1 where the diarizer found the segment, and None where a person made it."""
    checked: bool = False
    """A person made, corrected or confirmed it, so nothing automatic may change it."""
    pauses: tuple[Span, ...] = ()
    """Silences inside it that were shorter than the shortest pause."""

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


def spans_of(segments: Sequence[Segment]) -> Spans:
    """Each segment's start and end."""
    edges = [[segment.start_s for segment in segments], [segment.end_s for segment in segments]]
    return np.array(edges, np.float64).T.copy()


class Kind(StrEnum):
    """What a tier's segments mean."""

    SPEAKER = "speaker"  # one person's speech; the tier has their name
    UNASSIGNED = "unassigned"  # speech that belongs to nobody yet
    CODES = "codes"  # each segment's text is a code
    NOTES = "notes"
    EXCLUDED = "excluded"  # ranges left out of analysis
    OTHER = "other"  # an imported interval tier, kept as it came
    POINTS = "points"  # an imported point tier: each segment ends where it starts


SPEECH = (Kind.SPEAKER, Kind.UNASSIGNED)
UNASSIGNED_NAME = "Unassigned"


@dataclass(frozen=True)
class Tier:
    """A lane of segments, sorted by time. They may touch but never overlap."""

    name: str
    kind: Kind = Kind.SPEAKER
    segments: tuple[Segment, ...] = ()
    rejected: tuple[Span, ...] = ()
    """Sorted, disjoint time from which a person removed speech. Nothing automatic refills it."""
    too_short: tuple[Segment, ...] = ()
    """Speech that was found but is shorter than the shortest segment."""

    @cached_property
    def spans(self) -> Spans:
        """The start and end of each segment, read-only."""
        spans = spans_of(self.segments)
        spans.flags.writeable = False
        return spans


@dataclass(frozen=True)
class Annotation:
    """Tiers in display order. Speakers' names are unique; other tiers' names may repeat."""

    end_s: float
    tiers: tuple[Tier, ...] = ()
    start_s: float = 0.0

    @property
    def speakers(self) -> tuple[Tier, ...]:
        return self.of_kind(Kind.SPEAKER)

    def of_kind(self, kind: Kind) -> tuple[Tier, ...]:
        return tuple(tier for tier in self.tiers if tier.kind is kind)

    def time_of(self, *kinds: Kind) -> Spans:
        """All the time that tiers of these kinds cover."""
        return union(*(tier.spans for tier in self.tiers if tier.kind in kinds))

    def with_tier(self, index: int, tier: Tier) -> Annotation:
        """A copy with one tier replaced, sharing the others."""
        return replace(self, tiers=(*self.tiers[:index], tier, *self.tiers[index + 1 :]))


def default_name(index: int) -> str:
    """The neutral name of a speaker, counted from 0. A guessed role could be silently wrong."""
    return f"Speaker {index + 1}"


def is_default_name(name: str) -> bool:
    return re.fullmatch(r"Speaker \d+", name) is not None
