"""The methods paragraph claims no more review than there was."""

from dataclasses import replace

import pytest

from annotator.measures.methods import methods
from annotator.model.annotation import Annotation, Kind
from annotator.model.edits import lanes
from tests.measures.synthetic import measured, tier


def with_fields(speaker, **fields):
    return replace(speaker, segments=tuple(replace(s, **fields) for s in speaker.segments))


@pytest.mark.parametrize("work", ["none", "swap", "deletion"])
def test_no_review_is_claimed_where_nothing_is_checked(dialogue, work):
    recording, *tiers = dialogue
    annotation = Annotation(18, tuple(with_fields(each, confidence=0.95) for each in tiers))
    if work == "swap":
        annotation = lanes.swap_speakers(annotation, 0, 1, 0)
    if work == "deletion":
        annotation = annotation.with_tier(0, replace(annotation.tiers[0], rejected=((17, 18),)))
    tables = measured(recording, *annotation.tiers)
    assert "person" not in methods(tables)
    assert tables.provenance["checked_fraction"] is None
    assert tables["speakers"]["checked_fraction"] == [0, 0]


def test_the_claimed_share_is_the_annotations(dialogue):
    recording, low, high = dialogue
    tiers = with_fields(low, checked=True), high, tier("x", (14.8, 17), kind=Kind.EXCLUDED)
    tables = measured(recording, *tiers)
    assert tables.provenance["checked_fraction"] == Annotation(18, tiers).checked_fraction
    assert "confirmed 57.14% of the annotated speech" in methods(tables)
