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
from annotator.model.coding import from_labels
from annotator.model.edits.lanes import EXCLUDED
from annotator.model.text import with_text_of


class Role(StrEnum):
    """What a tier is used as: one of the kinds of tier, or `LABELS`, or `IGNORE`."""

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
    """Return the annotation that results from giving each tier of the source its use."""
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
            if use.role is Role.LABELS and (marked := excluded_by(tier, use)):
                order += _kept(RawTier(EXCLUDED, marked), Kind.EXCLUDED, EXCLUDED)
        elif use.role is Role.UNASSIGNED:
            said = _merged([(segment, False) for segment, _ in _speech(tier, use)])
            order.append(Tier(use.names[0], Kind.UNASSIGNED, said))
        elif use.role is not Role.IGNORE:
            order += _kept(tier, Kind(use.role), use.names[0])
    tiers = tuple(
        Tier(entry, Kind.SPEAKER, _merged(speech[entry])) if isinstance(entry, str) else entry
        for entry in order
    )
    return Annotation(source.end_s, from_labels(tiers), source.start_s)


def excluded_by(tier: RawTier, use: Use) -> tuple[Segment, ...]:
    """Return the tier's segments that mark excluded time.

    Leaving a tier of exclusions out does not lift them, and no use lifts those that a file states.
    """
    if use.role is Role.LABELS:
        nobody = (label for label, names in use.labels.items() if not names)
        marks = set(filter(vocabulary.is_exclusion, nobody))
        return tuple(s for s in tier.segments if marks and tier.voice_of(s) in marks)
    left_out = use.role is Role.IGNORE and vocabulary.named_kind(tier.name) is Kind.EXCLUDED
    if use.role is Role.EXCLUDED or tier.kind is Kind.EXCLUDED or left_out:
        return tuple(segment for segment in tier.segments if not segment.text.isspace())
    return ()


def _speech(tier: RawTier, use: Use) -> list[tuple[Segment, tuple[str, ...]]]:
    """Return each stretch of speech on the tier, with who speaks in it."""
    if use.role is Role.LABELS and tier.scripted:
        led = ((segment, *vocabulary.leading_name(segment.text)) for segment in tier.segments)
        return [(replace(s, text=words), use.labels.get(name, ())) for s, name, words in led]
    if use.role is Role.LABELS:
        return [
            (Segment(s.start_s, s.end_s), use.labels.get(s.text.strip(), ())) for s in tier.segments
        ]
    if tier.kind in SPEECH:
        return [(segment, use.names) for segment in tier.segments]
    wordless = {vocabulary.PLACEHOLDERS[kind] for kind in (Kind(use.role), Kind.OTHER)}
    wordless.update(filter(vocabulary.is_speech, tier.labels))
    return [
        (Segment(s.start_s, s.end_s) if s.text.strip() in wordless else s, use.names)
        for s in tier.without_silence
    ]


def _nameless(tier: RawTier) -> list[Tier]:
    """Return the speech of a scripted tier that no name leads, as an unassigned tier."""
    speech = [(s, False) for s in tier.without_silence if not vocabulary.leading_name(s.text)[0]]
    return [Tier(UNASSIGNED_NAME, Kind.UNASSIGNED, _merged(speech))] if speech else []


def _merged(speech: list[tuple[Segment, bool]]) -> tuple[Segment, ...]:
    """Join one person's speech where it overlaps, or touches a segment flagged as shared.

    A person's talk thus runs on through a `both` label:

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
            said = [last] if segment.text == last.text else [last, segment]
            merged[-1] = with_text_of(replace(last, end_s=max(last.end_s, segment.end_s)), said)
        last_shared = shared
    return tuple(merged)


def _kept(tier: RawTier, kind: Kind, name: str) -> list[Tier]:
    """Return a tier that is not speech, divided into several where its labels overlap."""
    if kind is Kind.POINTS:
        return [Tier(name, kind, tuple(in_order(tier.segments)))]
    placeholder = vocabulary.PLACEHOLDERS[kind] if tier.kind is None else None
    segments = [
        replace(segment, text="") if segment.text == placeholder else segment
        for segment in tier.segments
        if segment.end_s > segment.start_s and (kind is Kind.OTHER or not segment.text.isspace())
    ]
    return [Tier(name, kind, lane) for lane in without_overlap(segments)]
