"""What each tier of a file is used as, and the annotation that follows from that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from annotator.formats.raw_annotation import (
    ROUNDING_S,
    RawAnnotation,
    RawTier,
    in_order,
    without_overlap,
)
from annotator.formats.tier_mapping import vocabulary
from annotator.model.annotation import SPEECH, UNASSIGNED_NAME, Annotation, Kind, Segment, Tier


class Role(StrEnum):
    """The kinds of tier, and two more things that can be done with one."""

    SPEAKER = "speaker"
    LABELS = "labels"  # each label names who speaks
    UNASSIGNED = "unassigned"
    CODES = "codes"
    NOTES = "notes"
    EXCLUDED = "excluded"
    OTHER = "other"
    POINTS = "points"
    IGNORE = "ignore"


@dataclass(frozen=True)
class Use:
    """What becomes of one tier. Tiers and labels that give the same speaker are merged."""

    role: Role
    names: tuple[str, ...] = ()
    """The tier's name from now on, or the several speakers whose speech it is."""
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For `Role.LABELS`, who speaks under each label. Nobody does under the rest."""
    doubt: str = ""
    """Why a person must decide, or empty where the use is clear."""

    @property
    def speakers(self) -> tuple[str, ...]:
        if self.role is Role.LABELS:
            return tuple(dict.fromkeys(name for names in self.labels.values() for name in names))
        return self.names if self.role is Role.SPEAKER else ()


def apply_mapping(source: RawAnnotation, uses: Sequence[Use]) -> Annotation:
    """The annotation that results from using each tier of the source as said."""
    speech: dict[str, list[tuple[Segment, bool]]] = defaultdict(list)
    order: list[Tier | str] = []
    for tier, use in zip(source.tiers, uses, strict=True):
        if use.role in (Role.SPEAKER, Role.LABELS):
            order += [name for name in use.speakers if name not in order]
            for segment, speakers in _speech(tier, use):
                for name in speakers:
                    speech[name].append((segment, len(speakers) > 1))
            if use.role is Role.LABELS and tier.scripted:
                order += _nameless(tier)
        elif use.role is Role.UNASSIGNED:
            said = _merged([(segment, False) for segment, _ in _speech(tier, use)])
            order.append(Tier(use.names[0], Kind.UNASSIGNED, said))
        elif use.role is not Role.IGNORE:
            order += _kept(tier, Kind(use.role), use.names[0])
    tiers = tuple(
        Tier(entry, Kind.SPEAKER, _merged(speech[entry])) if isinstance(entry, str) else entry
        for entry in order
    )
    return Annotation(source.end_s, tiers, source.start_s)


def _speech(tier: RawTier, use: Use) -> list[tuple[Segment, tuple[str, ...]]]:
    """Each stretch of speech on the tier, with who speaks in it."""
    if use.role is Role.LABELS and tier.scripted:
        led = ((segment, *vocabulary.leading_name(segment.text)) for segment in tier.segments)
        return [(replace(s, text=words), use.labels.get(name, ())) for s, name, words in led]
    if use.role is Role.LABELS:
        return [
            (Segment(s.start_s, s.end_s), use.labels.get(s.text.strip(), ())) for s in tier.segments
        ]
    if tier.kind in SPEECH:
        return [(segment, use.names) for segment in tier.segments]
    wordless = {*filter(vocabulary.is_speech, tier.labels), vocabulary.PLACEHOLDERS[Kind(use.role)]}
    return [
        (Segment(s.start_s, s.end_s) if s.text.strip() in wordless else s, use.names)
        for s in tier.without_silence
    ]


def _nameless(tier: RawTier) -> list[Tier]:
    """The speech of a scripted tier that no name leads."""
    speech = [(s, False) for s in tier.without_silence if not vocabulary.leading_name(s.text)[0]]
    return [Tier(UNASSIGNED_NAME, Kind.UNASSIGNED, _merged(speech))] if speech else []


def _merged(speech: list[tuple[Segment, bool]]) -> tuple[Segment, ...]:
    """One person's speech without overlaps. Their talk runs on through a `both` label.

    labels  [  T  ][both][  C  ]
    T       [-----------]
    C              [-----------]
    """
    merged: list[Segment] = []
    last_shared = False
    for segment, shared in sorted(speech, key=lambda item: (item[0].start_s, item[0].end_s)):
        if segment.end_s <= segment.start_s:
            continue
        overlap_s = merged[-1].end_s - segment.start_s if merged else -1.0
        if overlap_s < 0 or (overlap_s == 0 and not (shared or last_shared)):
            merged.append(segment)
        elif 0 < overlap_s < min(ROUNDING_S, segment.duration_s):
            merged.append(replace(segment, start_s=merged[-1].end_s))
        else:
            last = merged[-1]
            text = last.text if segment.text == last.text else f"{last.text} {segment.text}".strip()
            merged[-1] = replace(last, end_s=max(last.end_s, segment.end_s), text=text)
        last_shared = shared
    return tuple(merged)


def _kept(tier: RawTier, kind: Kind, name: str) -> list[Tier]:
    if kind is Kind.POINTS:
        return [Tier(name, kind, tuple(in_order(tier.segments)))]
    placeholder = vocabulary.PLACEHOLDERS[kind] if tier.kind is None else None
    segments = [
        replace(segment, text="") if segment.text == placeholder else segment
        for segment in tier.segments
        if segment.end_s > segment.start_s and (kind is Kind.OTHER or not segment.text.isspace())
    ]
    return [Tier(name, kind, lane) for lane in without_overlap(segments)]
