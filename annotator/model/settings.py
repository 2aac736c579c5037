"""The choices that shape a recording, its diarization and its separation."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from annotator.errors import AnnotatorError

MAX_SPEAKERS = 12


class Files(StrEnum):
    """How the files of one recording belong together."""

    PARTS = "parts"  # one after the other
    MICROPHONES = "microphones"  # recorded at the same time


class Pipeline(StrEnum):
    """What surrounds the estimator."""

    ADAPTIVE = "adaptive"  # annotator's own steps, with its trained networks
    PUBLISHED = "published"  # the papers' method from end to end, with nothing learned


class Method(StrEnum):
    """The estimator that finds the speakers."""

    MAX_CORR = "max-corr"
    SIMPLEX_CORR = "simplex-corr"
    SIMPLEX_EVD = "simplex-evd"


class Counting(StrEnum):
    """How the speakers are counted when their number is not given."""

    SEATS = "seats"
    EIGENVALUES = "eigenvalues"


@dataclass(frozen=True, kw_only=True)
class DiarizationSettings:
    speaker_count: int | None = None
    """None means that the speakers are counted."""
    names: tuple[str, ...] = ()
    """Names in speaker order. They also give the count."""
    pipeline: Pipeline = Pipeline.ADAPTIVE
    method: Method = Method.MAX_CORR
    counting: Counting = Counting.SEATS
    shortest_pause_s: float = 0.25
    shortest_segment_s: float = 0.1

    def __post_init__(self) -> None:
        for name, kind in ("pipeline", Pipeline), ("method", Method), ("counting", Counting):
            if getattr(self, name) not in set(kind):
                raise AnnotatorError(f"The {name} must be one of: {', '.join(kind)}.")
            object.__setattr__(self, name, kind(getattr(self, name)))
        if isinstance(self.names, str):
            raise AnnotatorError("Give the speakers' names as a list.")
        object.__setattr__(self, "names", tuple(self.names))
        if self.count is not None and not 1 <= self.count <= MAX_SPEAKERS:
            raise AnnotatorError(f"The number of speakers must be from 1 to {MAX_SPEAKERS}.")
        if not all(name.strip() for name in self.names):
            raise AnnotatorError("A speaker's name is empty.")
        if len({name.casefold() for name in self.names}) < len(self.names):
            raise AnnotatorError("Two speakers have the same name.")
        if not (0 <= self.shortest_pause_s <= 60 and 0 <= self.shortest_segment_s <= 60):
            raise AnnotatorError("The shortest pause and segment must be from 0 to 60 seconds.")

    @property
    def count(self) -> int | None:
        return len(self.names) or self.speaker_count

    def with_speakers(self, text: str) -> Self:
        """Apply a number, names separated by commas, or nothing to have the speakers counted.

        Without a comma, the names may be separated as in a manifest.
        """
        text = text.strip()
        if text.removeprefix("-").isdecimal():
            return replace(self, speaker_count=int(text), names=())
        names = (
            tuple(map(str.strip, re.split("," if "," in text else "[;|]", text))) if text else ()
        )
        return replace(self, speaker_count=None, names=names)


class Scheme(StrEnum):
    """How voices are separated."""

    AUTO = "auto"  # the mixture model, which chooses its filter frame by frame
    PUBLISHED = "published"  # LCMV where there are enough microphones, and otherwise unmixing
    LCMV = "lcmv"
    UNMIXING = "unmixing"
