"""An annotation as a file holds it, before anyone has decided what its tiers mean."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path, PureWindowsPath
from typing import Any

from annotator.errors import AnnotatorError
from annotator.file_names import name_key
from annotator.formats.tier_mapping import vocabulary
from annotator.model.annotation import Annotation, Kind, Segment
from annotator.model.coding import tier_labels

MAX_TIERS = 500
MAX_TIME_S = 1e7
ROUNDING_S = 0.0015
"""An overlap this small within a tier comes from times that were rounded to milliseconds."""


class OpenQuestion(AnnotatorError):
    """The file can be read in several ways, and a person has to say which."""

    def __init__(self, cause: str, option: str, answers: Mapping[str, dict[str, Any]]) -> None:
        """Keep the answers, each with the fields of a `Layout` to set. `option` is for commands."""
        super().__init__(f"{cause} {option}")
        self.cause, self.answers = cause, answers


class UnknownRecording(OpenQuestion):
    """A person has to say which of a file's recordings is meant."""


@dataclass(frozen=True)
class RawTier:
    name: str
    segments: tuple[Segment, ...] = ()
    """The labelled stretches, in any order. They may overlap."""
    kind: Kind | None = None
    """What the file says that the tier is, where it says."""
    from_speaker_field: bool = False
    """Whether the name stood where the file names speakers. It may still be `both` or `silence`."""
    participant: str = ""
    """Whose tier the file says that it is. It need not hold their speech."""
    doubt: str = ""
    """Why the name from the speaker field may not be a speaker's."""

    @cached_property
    def labels(self) -> Counter[str]:
        """How often each label occurs, in order of first use."""
        return Counter(s.text.strip() for s in self.segments if not s.text.isspace())

    @cached_property
    def without_silence(self) -> list[Segment]:
        """The segments, except those whose label says that nobody speaks."""
        silent = {label for label in self.labels if label and vocabulary.is_silence(label)}
        return [s for s in self.segments if s.text.strip() not in silent and not s.text.isspace()]

    @cached_property
    def scripted(self) -> bool:
        """Whether most labels lead with a name, as in `T: How are you?`."""
        sample = [segment.text for segment in self.without_silence[:200]]
        return 2 * sum(all(vocabulary.leading_name(text)) for text in sample) > len(sample)

    @cached_property
    def voices(self) -> Counter[str]:
        """How often each label occurs or, in a scripted tier, each leading name."""
        if not self.scripted:
            return self.labels
        return Counter(filter(None, map(self.voice_of, self.segments)))

    def voice_of(self, segment: Segment) -> str:
        """Return the segment's label or, in a scripted tier, the name that leads it."""
        return vocabulary.leading_name(segment.text)[0] if self.scripted else segment.text.strip()


@dataclass(frozen=True)
class RawAnnotation:
    tiers: tuple[RawTier, ...]
    start_s: float
    end_s: float

    def retimed(self, new_time: Callable[[float], float]) -> RawAnnotation:
        """Return a copy with every time converted, including those of words and pauses."""

        def at(time_s: float) -> float:
            return round(new_time(time_s), 9)

        def moved(s: Segment) -> Segment:
            return replace(
                s,
                start_s=at(s.start_s),
                end_s=at(s.end_s),
                pauses=tuple((at(start_s), at(end_s)) for start_s, end_s in s.pauses),
                words=tuple(replace(w, start_s=at(w.start_s), end_s=at(w.end_s)) for w in s.words),
                text_span=s.text_span and (at(s.text_span[0]), at(s.text_span[1])),
            )

        tiers = (replace(tier, segments=tuple(map(moved, tier.segments))) for tier in self.tiers)
        return RawAnnotation.around(tiers, 0.0, at(self.end_s))

    @staticmethod
    def of(annotation: Annotation) -> RawAnnotation:
        """Return the annotation's tiers, each stating its kind."""
        named = zip(tier_labels(annotation.tiers), annotation.tiers, strict=True)
        tiers = (RawTier(name, tier.segments, tier.kind) for name, tier in named)
        return RawAnnotation.around(tiers, annotation.start_s, annotation.end_s)

    @staticmethod
    def around(tiers: Iterable[RawTier], start_s: float = 0.0, end_s: float = 0.0) -> RawAnnotation:
        """Put the tiers on the given time axis, widened until it holds every segment."""
        tiers = tuple(tiers)
        segments = [segment for tier in tiers for segment in tier.segments]
        return RawAnnotation(
            tiers,
            min([start_s, *(segment.start_s for segment in segments)]),
            max([end_s, *(segment.end_s for segment in segments)]),
        )


def in_order(segments: Iterable[Segment]) -> list[Segment]:
    return sorted(segments, key=attrgetter("start_s", "end_s"))


def without_overlap(segments: Iterable[Segment]) -> list[tuple[Segment, ...]]:
    """Sort the segments into one lane, or into as many as it takes for none to overlap."""
    lanes: list[list[Segment]] = [[]]
    for segment in in_order(segments):
        for lane in lanes:
            if not lane or lane[-1].end_s <= segment.start_s:
                lane.append(segment)
                break
            if lane[-1].end_s < min(segment.start_s + ROUNDING_S, segment.end_s):
                lane.append(replace(segment, start_s=lane[-1].end_s))
                break
        else:
            if len(lanes) == MAX_TIERS:
                raise AnnotatorError(f"More than {MAX_TIERS} labels of one tier overlap.")
            lanes.append([segment])
    return [tuple(lane) for lane in lanes]


def distinct(names: Iterable[str], separator: str = " ") -> list[str]:
    """Return the names with a number added to each repeat, before any `(kind)` that ends it."""
    names = list(names)
    taken: list[str] = []
    for name in names:
        candidate, number, (stem, kind) = name, 1, vocabulary.unmarked(name)
        while candidate in taken or (number > 1 and candidate in names):
            number += 1
            numbered = f"{stem}{separator}{number}"
            candidate = vocabulary.marked(numbered, kind) if kind else numbered
        taken.append(candidate)
    return taken


def namesake(names: Collection[str], wanted: str) -> str | None:
    """Return the one name that matches, if need be ignoring folder, extension, case and spaces."""

    def forms(name: str) -> list[str]:
        whole = "_".join(name_key(PureWindowsPath(name).name).split())
        return [whole, re.sub(r"\.[a-z][a-z0-9]+$", "", whole)]

    for matches in (
        [name for name in names if name == wanted],
        *([n for n in names if forms(n)[form] == forms(wanted)[form]] for form in (0, 1)),
    ):
        if len(matches) == 1:
            return matches[0]
    return None


def one_recording[K, V](
    recordings: Mapping[str, dict[K, V]], wanted: str, path: Path
) -> dict[K, V]:
    """Return what a file holds for the wanted recording, by default the file's namesake."""
    if len(recordings) <= 1:
        return next(iter(recordings.values()), {})
    if (name := namesake(recordings, wanted or path.name)) is not None:
        return recordings[name]
    names = list(recordings)
    raise UnknownRecording(
        f"{path} holds {len(names)} recordings ({', '.join(names[:5])}{', …' * (len(names) > 5)}).",
        "Choose one with --recording-id.",
        {name: {"recording_id": name} for name in names},
    )
