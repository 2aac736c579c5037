from dataclasses import astuple, replace

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.model.annotation import Annotation, Kind, Rating, Segment, Tier, Word
from annotator.model.edits import segments
from annotator.model.exclusion import redact, with_exclusions
from tests.model.test_edits import NAMES, START, TIMES, edited

WORDS = Word(12, 13, "public"), Word(14, 15, "secret")
FULL = Annotation(
    30,
    (
        Tier("A", segments=(Segment(1, 3, "public"), Segment(9, 14.5, "secret"))),
        Tier("B", segments=(Segment(12, 15, "public secret", words=WORDS),)),
        Tier("Codes", Kind.CODES, (Segment(10, 22, "rupture", comment="secret"),)),
        Tier("Topics", Kind.CODES, (Segment(15, 16, "secret"),)),
        Tier("Notes", Kind.NOTES, (Segment(2, 3, "public"), Segment(19, 25, "secret"))),
        Tier("words", Kind.OTHER, (Segment(13, 14, "public"), Segment(14, 15, "secret"))),
        Tier("tones", Kind.POINTS, (Segment(5, 5, "public"), Segment(16, 16, "secret"))),
        Tier("Excluded", Kind.EXCLUDED, (Segment(14, 20, "secret"),)),
    ),
    ratings=(Rating("mood", 0, 30, 3, "secret"), Rating("secret", 15, 16, 1)),
)


def test_nothing_written_about_an_excluded_range_is_left():
    shown = redact(FULL)
    assert "secret" not in repr(astuple(shown))
    assert [s.text for t in shown.tiers for s in t.segments].count("public") == 5
    assert shown.tiers[2].spans.tolist() == [[10, 14], [20, 22]]
    assert shown.ratings == (Rating("mood", 0, 30, 3),)
    for kind in Kind.SPEAKER, Kind.EXCLUDED:
        assert shown.time_of(kind).tolist() == FULL.time_of(kind).tolist()
    assert redact(shown) == shown


def test_ranges_from_the_settings_count_too():
    assert "secret" not in repr(astuple(redact(replace(FULL, tiers=FULL.tiers[:-1]), [(14, 20)])))


def test_text_goes_when_the_part_that_was_split_off_is_excluded():
    split = segments.split(START, 0, 2)
    assert not redact(with_exclusions(split, [(2, 3)])).tiers[0].segments[0].text
    retyped = segments.set_text(split, (0, 0), "so")
    assert redact(with_exclusions(retyped, [(2, 3)])).tiers[0].segments[0].text == "so"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(NAMES, st.integers(0, 1), st.integers(0, 9), TIMES, TIMES), max_size=8))
def test_no_edits_move_text_out_of_reach_of_an_exclusion(steps):
    annotation = START
    for step in steps:
        annotation = edited(annotation, *step)
    for moment in (1.0, 1.1), (2.9, 3.0):  # where “so” may have been said
        shown = redact(with_exclusions(annotation, [moment]))
        assert not any("so" in s.text for tier in shown.tiers for s in tier.segments)
