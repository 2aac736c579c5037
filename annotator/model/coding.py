"""Codes and ratings by coder: listing them, and taking one coder's out of an annotation or in.

Codes that overlap lie on several tiers of the same name. The coder "" stands for codes and ratings
without a name, such as imported ones.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from annotator.model.annotation import Annotation, Kind, Segment, Tier

CONSENSUS = "Consensus"
"""The coder's name under which a team keeps what it agreed on."""

_LABEL = re.compile(r"(.+?)(?: #\d+)?(?: @(.+))?", re.DOTALL)


class Episode(NamedTuple):
    """A coded stretch. The segment's text is the code."""

    tier: str
    coder: str
    segment: Segment


def episodes(annotation: Annotation) -> list[Episode]:
    """Return every coded stretch in order of time."""
    tiers = annotation.of_kind(Kind.CODES)
    found = [Episode(tier.name, tier.coder, each) for tier in tiers for each in tier.segments]
    return sorted(found, key=lambda each: (each.segment.start_s, each.segment.end_s))


def coders(annotation: Annotation) -> list[str]:
    """Return everyone who coded, rated or finished, in alphabetical order."""
    names = {tier.coder for tier in annotation.of_kind(Kind.CODES) if tier.segments}
    names |= {rating.coder for rating in annotation.ratings} | {*annotation.finished}
    return sorted(names, key=str.casefold)


def coding_of(annotation: Annotation, coder: str | None = None) -> Annotation:
    """Return nothing but one coder's codes and ratings, or everyone's."""
    return Annotation(
        annotation.end_s,
        tuple(tier for tier in annotation.of_kind(Kind.CODES) if coder in (None, tier.coder)),
        annotation.start_s,
        tuple(rating for rating in annotation.ratings if coder in (None, rating.coder)),
        tuple(name for name in annotation.finished if coder in (None, name)),
    )


def without_coding(annotation: Annotation, coder: str | None = None) -> Annotation:
    """Return the annotation without one coder's codes and ratings, or without anyone's."""
    return replace(
        annotation,
        tiers=tuple(
            tier
            for tier in annotation.tiers
            if tier.kind is not Kind.CODES or coder not in (None, tier.coder)
        ),
        ratings=tuple(each for each in annotation.ratings if coder not in (None, each.coder)),
        finished=tuple(name for name in annotation.finished if coder not in (None, name)),
    )


def with_coding(annotation: Annotation, coding: Annotation) -> Annotation:
    """Add the codes and ratings of another annotation to those that are there."""
    return replace(
        annotation,
        tiers=(*annotation.tiers, *coding.of_kind(Kind.CODES)),
        ratings=(*annotation.ratings, *coding.ratings),
        finished=(*annotation.finished, *coding.finished),
    )


def signed(annotation: Annotation, coder: str) -> Annotation:
    """Put all of an annotation's codes and ratings under one name."""
    return replace(
        annotation,
        tiers=tuple(
            replace(tier, coder=coder) if tier.kind is Kind.CODES and tier.coder != coder else tier
            for tier in annotation.tiers
        ),
        ratings=tuple(replace(rating, coder=coder) for rating in annotation.ratings),
        finished=(coder,) * bool(annotation.finished),
    )


def leading_coders(names: Iterable[str]) -> list[str]:
    """Return whose work stands for a session: the consensus if there is one, or else everyone's."""
    names = list(dict.fromkeys(names))
    return [CONSENSUS] if CONSENSUS in names else names


def tier_labels(tiers: Iterable[Tier]) -> list[str]:
    """Name tiers for formats that know no coders or overlap, as in `Alliance #2 @Ann`."""
    seen: Counter[tuple[str, str]] = Counter()
    labels = []
    for tier in tiers:
        label = tier.name
        if tier.kind is Kind.CODES:
            seen[tier.name, tier.coder] += 1
            row = seen[tier.name, tier.coder]
            label += f" #{row}" * (row > 1) + f" @{tier.coder}" * bool(tier.coder)
        labels.append(label)
    return labels


def from_labels(tiers: Iterable[Tier]) -> tuple[Tier, ...]:
    """Undo `tier_labels`."""
    return tuple(
        replace(tier, name=parts[1], coder=parts[2] or tier.coder)
        if tier.kind is Kind.CODES and (parts := _LABEL.fullmatch(tier.name))
        else tier
        for tier in tiers
    )
