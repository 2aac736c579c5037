"""A person's decisions about a file's tiers, labels and times, which override the proposal.

They can be kept in the file's folder, where they serve the other files too.
"""

import json
import math
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import msgspec

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.reading import read_bytes
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.labels import use_labels
from annotator.formats.tier_mapping.mapping import Role, Use
from annotator.formats.tier_mapping.proposal import propose
from annotator.model.annotation import Kind
from annotator.safe_write import write_text

TIME_UNITS_S = {"s": 1.0, "ms": 0.001, "min": 60.0, "min:s": 1 / 60}
"""`min:s` is for minutes and seconds that a spreadsheet took for hours and minutes."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read an annotation file. Whatever is left out is worked out from the file.

    A tier is given by its name, or by its number counted from 1.
    """

    speaker_tiers: tuple[str, ...] = ()
    """These are the speakers' tiers, and no other is."""
    tiers: dict[str, str] = field(default_factory=dict)
    """Each tier's role, such as `codes`. `speaker:Anna` also gives it a new name."""
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Who speaks under a label of a tier whose labels name the speaker."""
    recording_id: str = ""
    """The recording to take from a file that holds several."""
    time_unit: str = ""
    """What the times are counted in, where the file does not say. One of `TIME_UNITS_S`."""
    offset_s: float | None = None
    """Added to every time, in place of any media offset in the file."""
    remember: bool = False
    """Whether these decisions are to serve the other files of the folder."""

    def __post_init__(self) -> None:
        if self.time_unit not in ("", *TIME_UNITS_S):
            raise AnnotatorError(f"The time unit must be one of: {', '.join(TIME_UNITS_S)}.")
        if not math.isfinite(self.offset_s or 0):
            raise AnnotatorError("The offset must be a number of seconds.")

    def for_recording(self, name: str) -> Self:
        """Return a layout that takes this recording, unless another was chosen."""
        return replace(self, recording_id=self.recording_id or name)

    @property
    def maps_tiers(self) -> bool:
        return bool(self.speaker_tiers or self.tiers or self.labels)


def choose(source: RawAnnotation, layout: Layout) -> list[Use]:
    """Return the proposed uses with the decisions applied, ignoring those about absent tiers."""
    labels = {vocabulary.fold(label): names for label, names in layout.labels.items()}
    roles = dict.fromkeys(layout.speaker_tiers, Role.SPEAKER.value) | layout.tiers
    decided = {
        index: _decide(source.tiers[index], role, labels)
        for key, role in roles.items()
        for index in _find(source, key)
    }
    proposed = propose(source, decided)
    if not (layout.speaker_tiers or labels):
        return proposed
    for index, (tier, use) in enumerate(zip(source.tiers, proposed, strict=True)):
        if index in decided or use.role is Role.EXCLUDED:
            continue
        if layout.speaker_tiers and (use.doubt or use.role in (Role.SPEAKER, Role.LABELS)):
            decided[index] = Use(Role.OTHER, (tier.name,))
        elif use.role is Role.LABELS and labels.keys() & map(vocabulary.fold, tier.voices):
            decided[index] = use_labels(tier, labels)
        elif tier.from_speaker_field and vocabulary.fold(tier.name) in labels:
            decided[index] = replace(use, doubt="")
    uses = propose(source, decided)
    return [_renamed(use, labels) for use in uses]


def _decide(tier: RawTier, role_and_name: str, labels: dict[str, tuple[str, ...]]) -> Use:
    """Return the use that `codes`, `speaker:Anna` or `speaker:Anna+Ben` asks for."""
    word, _, name = (part.strip() for part in role_and_name.partition(":"))
    if word.lower() not in set(Role):
        raise AnnotatorError(f"“{word}” is not a role. The roles are: {', '.join(Role)}.")
    role = Role(word.lower())
    if role is not Role.IGNORE and (role is Role.POINTS) != (tier.kind is Kind.POINTS):
        held = "points" if tier.kind is Kind.POINTS else "intervals"
        raise AnnotatorError(f"The tier “{tier.name}” holds {held}, so it cannot be “{role}”.")
    if role is Role.LABELS:
        return use_labels(tier, labels)
    names = split_names(name) if role is Role.SPEAKER else (name,) * bool(name)
    return Use(role, names or (vocabulary.unmarked(tier.name)[0],))


def layout_of(source: RawAnnotation, uses: Sequence[Use]) -> Layout:
    """Return the decisions that give these uses, by name, so that they suit similar files."""
    tiers: dict[str, str] = {}
    labels: dict[str, tuple[str, ...]] = {}
    named = Counter(tier.name for tier in source.tiers)
    for tier, use in zip(source.tiers, uses, strict=True):
        if named[tier.name] == 1 and not tier.name.isdecimal():
            renamed = use.names not in ((), (vocabulary.unmarked(tier.name)[0],))
            tiers[tier.name] = f"{use.role}:{'+'.join(use.names)}" if renamed else use.role.value
            labels |= {label: names for label, names in use.labels.items() if names != (label,)}
    return Layout(tiers=tiers, labels=labels)


def split_names(text: str) -> tuple[str, ...]:
    """Return the speakers in `Anna+Ben`."""
    return tuple(dict.fromkeys(name.strip() for name in text.split("+") if name.strip()))


def with_remembered(layout: Layout, remembered: Layout, source: RawAnnotation) -> Layout:
    """Return the decisions for a file: the layout's if it has any, or else the folder's.

    An answer about another file never overrides what this one states, nor lifts its exclusions.
    A tier that the folder knows as excluded stays so, unless the layout names it.
    """

    def applies(name: str, role: str) -> bool:
        return any(
            role == Role.POINTS
            if tier.kind is Kind.POINTS
            else not tier.kind and vocabulary.named_kind(name) is not Kind.EXCLUDED
            for tier in source.tiers
            if vocabulary.fold(tier.name) == vocabulary.fold(name)
        )

    tiers = {name: role for name, role in remembered.tiers.items() if applies(name, role)}
    if not layout.maps_tiers:
        return Layout(tiers=tiers, labels=remembered.labels)
    named = {
        index for key in (*layout.speaker_tiers, *layout.tiers) for index in _find(source, key)
    }
    excluded = {
        name: role
        for name, role in tiers.items()
        if role.startswith(Role.EXCLUDED) and named.isdisjoint(_find(source, name))
    }
    return replace(layout, tiers=excluded | layout.tiers)


def require_applicable(layout: Layout, source: RawAnnotation) -> None:
    """Refuse a decision about a tier or label that the file lacks, which is probably a typo."""
    tiers = source.tiers
    for key in (*layout.speaker_tiers, *layout.tiers):
        if not _find(source, key):
            names = ", ".join(dict.fromkeys(f"“{tier.name}”" for tier in tiers[:30]))
            raise AnnotatorError(f"There is no tier “{key}”. The tiers are: {names}.")
    for label in layout.labels:
        known = (text for tier in tiers for text in (tier.name, *tier.voices))
        if vocabulary.fold(label) not in map(vocabulary.fold, known):
            raise AnnotatorError(f"No tier has the label “{label}”.")


def _find(source: RawAnnotation, key: str) -> list[int]:
    """Return the indices of the tiers that a name or a number stands for."""
    names = [tier.name for tier in source.tiers]
    numbered = [int(key) - 1] if key.isdecimal() and 0 < int(key) <= len(names) else []
    return (
        [index for index, name in enumerate(names) if name == key]
        or [i for i, name in enumerate(names) if vocabulary.fold(name) == vocabulary.fold(key)]
        or numbered
    )


def _renamed(use: Use, labels: dict[str, tuple[str, ...]]) -> Use:
    """Apply decisions about labels to a tier that was made from a label, as in a CSV file."""
    if use.role is not Role.SPEAKER:
        return use
    names = [new for name in use.names for new in labels.get(vocabulary.fold(name), (name,))]
    return replace(use, names=tuple(dict.fromkeys(names)))


LAYOUT_FILE = "annotator-layout.json"


class _StoredLabel(msgspec.Struct):
    label: str
    speakers: tuple[str, ...]


class _StoredLayout(msgspec.Struct):
    tiers: tuple[tuple[str, str], ...] = ()
    labels: tuple[_StoredLabel, ...] = ()
    time_unit: str = ""


def recall(folder: Path) -> Layout:
    """Return the answers that were given for this folder, if any."""
    path = folder / LAYOUT_FILE
    if not path.is_file():
        return Layout()
    try:
        stored = msgspec.json.decode(read_bytes(path).removeprefix(BOM_UTF8), type=_StoredLayout)
        labels = {each.label: each.speakers for each in stored.labels}
        return Layout(tiers=dict(stored.tiers), labels=labels, time_unit=stored.time_unit)
    except (ValueError, AnnotatorError) as error:
        raise AnnotatorError(f"{path} is damaged. Delete it, and answer again.") from error


def remember(folder: Path, layout: Layout) -> bool:
    """Add these answers to the folder's, and return whether any was new."""
    earlier = recall(folder)
    stored = _StoredLayout(
        tuple((earlier.tiers | layout.tiers).items()),
        tuple(_StoredLabel(*item) for item in (earlier.labels | layout.labels).items()),
        layout.time_unit or earlier.time_unit,
    )
    text = json.dumps(msgspec.to_builtins(stored), ensure_ascii=False, indent=1)
    write_text(folder / LAYOUT_FILE, text + "\n")
    return recall(folder) != earlier
