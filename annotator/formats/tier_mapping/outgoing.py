"""Laying an annotation out in a format whose tiers have only a name and labels."""

from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.tier_mapping import vocabulary
from annotator.model.annotation import UNASSIGNED_NAME, Annotation, Kind, Segment, Tier

_SELF_EVIDENT = {
    UNASSIGNED_NAME: Kind.UNASSIGNED,
    "Codes": Kind.CODES,
    "Notes": Kind.NOTES,
    "Excluded": Kind.EXCLUDED,
}


def lay_out(annotation: Annotation) -> RawAnnotation:
    """A speaker's tier has just their name. Any other says its kind, as in `Alliance (codes)`."""
    return RawAnnotation.around(
        map(_laid_out, annotation.tiers), annotation.start_s, annotation.end_s
    )


def _laid_out(tier: Tier) -> RawTier:
    if tier.kind is Kind.POINTS:
        return RawTier(tier.name, tier.segments, Kind.POINTS)
    if tier.kind is Kind.SPEAKER:
        plain = vocabulary.unmarked(tier.name)[1] is None
    else:
        plain = _SELF_EVIDENT.get(tier.name) is tier.kind
    label = vocabulary.PLACEHOLDERS[tier.kind]
    spaces = "" if tier.kind is Kind.OTHER else None  # only there is a label of spaces kept
    return RawTier(
        tier.name if plain else vocabulary.marked(tier.name, tier.kind),
        tuple(
            s if s.text.strip(spaces) else Segment(s.start_s, s.end_s, label) for s in tier.segments
        ),
    )
