from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Origin, Segment, Tier, Word
from annotator.model.edits import lanes, segments
from annotator.model.edits.segments import Edge
from annotator.model.history import History
from annotator.model.session import Session

#  A  [1--3]   [5---8]            (a pause at 6 to 6.2, and a blip at 12)
#  B      [2.5-4]       [9-11]
START = Annotation(
    20.0,
    (
        Tier(
            "A",
            segments=(Segment(1, 3, "so", 0.9), Segment(5, 8, "", 0.4, pauses=((6, 6.2),))),
            too_short=(Segment(12, 12.05, confidence=0.5),),
            rejected=((14, 15),),
        ),
        Tier("B", segments=(Segment(2.5, 4, "yes", 0.8), Segment(9, 11, "", 0.7))),
    ),
)


def times(annotation, lane):
    return [tuple(span) for span in annotation.tiers[lane].spans.tolist()]


def test_removed_speech_is_rejected_until_it_is_put_back():
    deleted = segments.delete(START, [(1, 1)])
    assert deleted.tiers[1].rejected == ((9, 11),)
    assert segments.add(deleted, 1, (10, 12)).tiers[1].rejected == ((9, 10),)


def test_a_moved_boundary_checks_the_segment_and_drops_pauses_outside_it():
    tier = segments.move_edge(START, (0, 1), Edge.START, 6.1).tiers[0]
    assert tier.segments == (START.tiers[0].segments[0], Segment(6.1, 8, "", 0.4, True))
    assert tier.rejected == ((5, 6.1), (14, 15))


def test_a_boundary_stops_at_a_neighbour_and_a_shared_one_moves_for_both():
    touching = segments.move_edge(START, (0, 0), Edge.END, 7)
    assert times(touching, 0) == [(1, 5), (5, 8)]
    assert times(segments.move_edge(touching, (0, 1), Edge.START, 4), 0) == [(1, 4), (4, 8)]


def test_reassigning_joins_what_overlaps_and_keeps_both_texts():
    result = segments.reassign(START, [(1, 0)], 0)
    assert result.tiers[0].segments[0] == Segment(
        1, 4, "so yes", checked=True, origin=Origin.PERSON
    )
    assert result.tiers[1].rejected == ((2.5, 4),)


def test_part_of_a_segment_can_be_reassigned():
    result = segments.reassign_span(START, 0, (7, 8.5), 1)
    assert times(result, 0) == [(1, 3), (5, 7)]
    assert times(result, 1) == [(2.5, 4), (7, 8), (9, 11)]


def test_split_then_merge_gives_the_time_and_text_back():
    split = segments.split(START, 0, 2)
    assert [segment.text for segment in split.tiers[0].segments] == ["so", "", ""]
    merged = segments.merge(split, [(0, 0), (0, 1)])
    assert merged.tiers[0].segments[0] == Segment(1, 3, "so", checked=True, origin=Origin.PERSON)


def test_different_codes_are_not_merged():
    codes = Tier("Codes", Kind.CODES, (Segment(1, 4, "rupture"), Segment(4, 5, "crying")))
    coded, lane = replace(START, tiers=(codes,)), 0
    with pytest.raises(AnnotatorError, match="different codes"):
        segments.merge(coded, [(lane, 0), (lane, 1)])


def test_swapping_carries_everything_after_the_time():
    a, b = lanes.swap_speakers(START, 0, 1, 7).tiers
    assert a.spans.tolist() == [[1, 3], [5, 7], [9, 11]]
    assert b.spans.tolist() == [[2.5, 4], [7, 8]]
    assert (a.rejected, a.too_short) == ((), ())
    assert (b.rejected, b.too_short) == (START.tiers[0].rejected, START.tiers[0].too_short)


@pytest.mark.parametrize("from_s", [0, 2, 7])
def test_nobody_has_listened_to_what_a_swap_or_merge_moves(from_s):
    assert lanes.swap_speakers(START, 0, 1, from_s).checked_fraction == 0
    assert lanes.merge_speakers(START, 0, 1).checked_fraction == 0


def test_a_swap_locks_the_sure_segments_and_leaves_the_doubtful_automatic():
    _, b = lanes.swap_speakers(START, 0, 1, 0).tiers
    assert [(each.confidence, each.is_automatic) for each in b.segments] == [
        (0.9, False),
        (0.4, True),
    ]


def test_text_is_no_correction_of_timing():
    written = segments.set_text(START, (0, 1), "well").tiers[0].segments[1]
    assert written.text == "well" and written.is_automatic


def test_words_go_where_they_were_spoken():
    words = Word(1, 1.5, "so"), Word(2.2, 2.9, "then")
    timed = START.with_tier(0, Tier("A", segments=(Segment(1, 3, "so then", words=words),)))
    split = segments.split(timed, 0, 2)
    assert [(s.text, s.words) for s in split.tiers[0].segments] == [
        ("so", words[:1]),
        ("then", words[1:]),
    ]
    assert segments.merge(split, [(0, 0), (0, 1)]).tiers[0].segments[0].words == words


def test_merging_speakers_carries_everything():
    (b,) = lanes.merge_speakers(START, 0, 1).tiers
    assert (b.name, b.spans.tolist()) == ("B", [[1, 4], [5, 8], [9, 11]])
    assert (b.rejected, b.too_short) == (START.tiers[0].rejected, START.tiers[0].too_short)


def test_renaming_checks_nothing_and_keeps_names_apart():
    swapped = lanes.rename(START, {0: " B ", 1: "A"})
    assert swapped.tiers[0] == replace(START.tiers[0], name="B")
    for name in ("b", " "):
        with pytest.raises(AnnotatorError):
            lanes.rename(START, {0: name})


def test_history_names_its_steps_and_folds_amendments():
    first, second, third = (Session(files=(), annotation=Annotation(n)) for n in (1, 2, 3))
    history = History(first).after("Nudge", second).after("Nudge", third, amend=True)
    assert [step.name for step in history.past] == ["Nudge"]
    assert history.undone().present is first
    assert history.undone().redone() == history
    assert not history.undone().after("Delete", second).future


def edited(annotation, name, lane, number, a, b):
    span, held = (min(a, b), max(a, b) + 0.25), len(annotation.tiers[lane].segments)
    picks = [(lane, number % held), (lane, (number + 1) % held)] if held else []
    return {
        "add": lambda: segments.add(annotation, lane, span),
        "erase": lambda: segments.erase(annotation, lane, span),
        "delete": lambda: segments.delete(annotation, picks[:1]),
        "edge": lambda: segments.move_edge(annotation, picks[0], Edge(number % 2), a),
        "split": lambda: segments.split(annotation, lane, a),
        "merge": lambda: segments.merge(annotation, picks),
        "reassign": lambda: segments.reassign(annotation, picks, 1 - lane),
        "part": lambda: segments.reassign_span(annotation, lane, span, 1 - lane),
        "swap": lambda: lanes.swap_speakers(annotation, 0, 1, a),
    }[name if held else "add"]()


NAMES = st.sampled_from(
    ["add", "erase", "delete", "edge", "split", "merge", "reassign", "part", "swap"]
)
TIMES = st.integers(-4, 84).map(lambda quarters: quarters / 4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(NAMES, st.integers(0, 1), st.integers(0, 9), TIMES, TIMES), max_size=10))
def test_any_edits_keep_the_conventions(steps):
    annotation = START
    for step in steps:
        before, annotation = annotation, edited(annotation, *step)
        said = " ".join(s.text for tier in annotation.tiers for s in tier.segments).split()
        assert len(said) == len({*said}), "text was copied"
        for old, tier in zip(before.tiers, annotation.tiers, strict=True):
            assert np.all(np.diff(np.r_[0, tier.spans.ravel(), 20]) >= 0)
            assert all(s.duration_s > 0 for s in tier.segments)
            assert step[0] == "swap" or all(s.checked or s in old.segments for s in tier.segments)
            assert all(s.start_s < a < b < s.end_s for s in tier.segments for a, b in s.pauses)
            rejected = spans.as_spans(tier.rejected)
            assert not len(spans.intersect(rejected, tier.spans))
            if step[0] != "swap":
                lost = spans.subtract(old.spans, spans.union(tier.spans))
                assert not len(spans.subtract(lost, rejected))
