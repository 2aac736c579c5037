import warnings
from dataclasses import replace

import pytest

import annotator
from annotator.bundled import resource
from annotator.workflow.demo import RECORDING, TRUTH


@pytest.mark.parametrize("late_s", [0, 1.5])
def test_an_annotation_that_does_not_pause_with_the_recording_is_doubted(late_s):
    truth = annotator.read_annotation(resource("demo") / TRUTH)
    tiers = [
        replace(
            tier,
            segments=tuple(
                annotator.Segment(each.start_s + late_s, each.end_s + late_s)
                for each in tier.segments[:-1]
            ),
        )
        for tier in truth.speakers
    ]
    with warnings.catch_warnings(action="ignore"):
        tables = annotator.features(
            resource("demo") / RECORDING,
            replace(truth, tiers=tuple(tiers)),
            settings=annotator.MeasureSettings(end_s=10),
            jobs=1,
        )
    assert any("about as loud" in text for text in tables.warnings) == bool(late_s)
