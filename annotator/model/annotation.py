"""An annotation: tiers of segments on one time axis, with who made each and who checked it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from annotator.model.spans import Span, Spans, clock, covered_s, union

DOUBTFUL_BELOW = 0.85
"""An unchecked segment with less confidence than this waits for a person's review."""


class Origin(StrEnum):
    """Who first made a segment, a word or a rating."""

    PROGRAM = "program"
    IMPORT = "import"  # a file or a script
    PERSON = "person"


@dataclass(frozen=True, slots=True)
class Word:
    start_s: float
    end_s: float
    text: str
    confidence: float | None = None
    origin: Origin = Origin.IMPORT
    coder: str = ""


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of time on a tier."""

    start_s: float
    end_s: float
    text: str = ""
    confidence: float | None = None
    """From 0 to 1 where the diarizer found the segment, and otherwise None."""
    checked: bool = False
    """A person listened to it, and made, corrected or confirmed its timing and speaker."""
    pauses: tuple[Span, ...] = ()
    """Silences inside it that were shorter than the shortest pause."""
    locked: bool = False
    """A person's decision put it here, as a swap of speakers does, without their hearing it."""
    origin: Origin = Origin.IMPORT
    coder: str = ""
    """The name of the person who made it, where that is known."""
    words: tuple[Word, ...] = ()
    """The text word by word, where the words have times."""
    text_span: Span | None = None
    """The time that the text was written for, where that reaches beyond the segment."""
    comment: str = ""
    """A remark on a code."""
    intensity: int | None = None
    """How marked a coded episode is, from 1 to 5."""
    recogniser: str = ""
    """The speech recogniser that has listened to all of it, even if it heard no word."""
    language: str = ""
    """The code of the language that it listened for."""
    text_edited: bool = False
    """A person wrote, corrected or cleared its text, so no recogniser may replace that."""

    def __repr__(self) -> str:
        """Show the times, and whatever is not as usual, but for the words."""
        told = (f for f in fields(self) if f.name != "words" and getattr(self, f.name) != f.default)
        return f"Segment({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in told)})"

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def is_automatic(self) -> bool:
        """Whether diarizing again may replace it. Its text has no bearing on that."""
        return self.confidence is not None and not (self.checked or self.locked)


@dataclass(frozen=True, slots=True)
class Rating:
    """A value on a scale, for a stretch of the session or the whole of it."""

    scale: str
    start_s: float
    end_s: float
    value: float
    comment: str = ""
    origin: Origin = Origin.IMPORT
    coder: str = ""


def spans_of(segments: Sequence[Segment]) -> Spans:
    """Return each segment's start and end."""
    edges = [[segment.start_s for segment in segments], [segment.end_s for segment in segments]]
    return np.array(edges, np.float64).T.copy()


class Kind(StrEnum):
    """What a tier's segments mean."""

    SPEAKER = "speaker"  # one person's speech; the tier has their name
    UNASSIGNED = "unassigned"  # speech that belongs to nobody yet
    CODES = "codes"  # each segment's text is a code
    NOTES = "notes"
    EXCLUDED = "excluded"  # private ranges, left out of every output
    OTHER = "other"  # an imported interval tier, kept as it came
    POINTS = "points"  # an imported point tier: each segment ends where it starts


SPEECH = (Kind.SPEAKER, Kind.UNASSIGNED)
UNASSIGNED_NAME = "Unassigned"


class NamedBy(StrEnum):
    """Why a speaker has their name."""

    PERSON = "person"  # someone said so, here or in a file that was imported
    MICROPHONE = "microphone"  # names were given in channel order, and each has a microphone
    MANIFEST = "manifest"  # it says who speaks first, or leaves only this name
    ORDER = "order"  # names were handed out in the speakers' order, which is a guess


@dataclass(frozen=True)
class Tier:
    """A lane of segments, sorted by time. They may touch but never overlap."""

    name: str
    kind: Kind = Kind.SPEAKER
    segments: tuple[Segment, ...] = ()
    rejected: tuple[Span, ...] = ()
    """Sorted, disjoint time from which a person removed speech. Nothing automatic refills it.

    On the codes of a consensus, it is the time of the disagreements that were settled.
    """
    too_short: tuple[Segment, ...] = ()
    """Speech that was found but is shorter than the shortest segment."""
    named_by: NamedBy = NamedBy.PERSON
    coder: str = ""
    """Whose codes these are, where that is known."""
    missed: tuple[Span, ...] = ()
    """Sorted time in which this speaker may have spoken unmarked. It is only for the review."""

    def __repr__(self) -> str:
        return f"<Tier {self.name!r}: {len(self.segments)} segments, {self.kind}>"

    @cached_property
    def spans(self) -> Spans:
        """The start and end of each segment, read-only."""
        spans = spans_of(self.segments)
        spans.flags.writeable = False
        return spans

    @property
    def is_identified(self) -> bool:
        """Whether there is evidence for who this speaker is."""
        return self.named_by is not NamedBy.ORDER and not is_default_name(self.name)


@dataclass(frozen=True)
class Annotation:
    """Tiers in display order. Speakers' names are unique; other tiers' names may repeat."""

    end_s: float
    tiers: tuple[Tier, ...] = ()
    start_s: float = 0.0
    ratings: tuple[Rating, ...] = ()
    finished: tuple[str, ...] = ()
    """The coders who have said that their coding is complete."""

    def __repr__(self) -> str:
        tiers = [f"{tier.name} ({len(tier.segments)})" for tier in self.tiers[:8]]
        listed = ", ".join([*tiers, *["…"] * (len(self.tiers) > 8)]) or "no tiers"
        return f"<Annotation of {clock(self.end_s)}: {listed}>"

    @property
    def speakers(self) -> tuple[Tier, ...]:
        return self.of_kind(Kind.SPEAKER)

    def of_kind(self, kind: Kind) -> tuple[Tier, ...]:
        return tuple(tier for tier in self.tiers if tier.kind is kind)

    def time_of(self, *kinds: Kind) -> Spans:
        """Return all the time that tiers of these kinds cover."""
        return union(*(tier.spans for tier in self.tiers if tier.kind in kinds))

    def with_tier(self, index: int, tier: Tier) -> Annotation:
        """Return a copy with one tier replaced, which shares the others."""
        return replace(self, tiers=(*self.tiers[:index], tier, *self.tiers[index + 1 :]))

    def speech_to_check(self) -> list[Segment]:
        """Return the segments of speech that a review covers: all that are not wholly excluded."""
        speech = [segment for t in self.tiers if t.kind in SPEECH for segment in t.segments]
        excluded_s = covered_s(self.time_of(Kind.EXCLUDED), spans_of(speech)).tolist()
        return [
            s for s, out_s in zip(speech, excluded_s, strict=True) if out_s < s.duration_s - 1e-6
        ]

    @property
    def checked_fraction(self) -> float | None:
        """The share of that speech which a person checked, or None if there is no speech."""
        speech = self.speech_to_check()
        checked_s = sum(segment.duration_s for segment in speech if segment.checked)
        return round(checked_s / sum(s.duration_s for s in speech), 4) if speech else None


def default_name(index: int) -> str:
    """Return the neutral name of a speaker, counted from 0."""
    return f"Speaker {index + 1}"


def is_default_name(name: str) -> bool:
    return re.fullmatch(r"Speaker \d+", name) is not None
