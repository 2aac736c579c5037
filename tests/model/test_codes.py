"""Edits of codes and ratings, and the windows of a scale."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.model.codebook import Code, Codebook, Scale
from annotator.model.coding import episodes, from_labels, tier_labels
from annotator.model.edits import codes

MARKS = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 50), st.integers(1, 15)), max_size=12
)


def time_of(annotation, name):
    found = (each.segment for each in episodes(annotation))
    return spans.union([(s.start_s, s.end_s) for s in found if s.text == name]).tolist()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(MARKS)
def test_each_code_covers_just_what_it_was_given(marks):
    annotation = Annotation(70)
    for name, start_s, length_s in marks:
        annotation, ((lane, at),) = codes.add(
            annotation, Code(name), [(start_s, start_s + length_s)], "Ann"
        )
        assert annotation.tiers[lane].segments[at].text == name
    for name in "abc":
        assert (
            time_of(annotation, name)
            == spans.union([(s, s + n) for c, s, n in marks if c == name]).tolist()
        )
    assert all((tier.spans[1:, 0] >= tier.spans[:-1, 1]).all() for tier in annotation.tiers)
    labels = tier_labels(annotation.tiers)
    assert len(set(labels)) == len(labels)
    exported = (replace(t, name=n, coder="") for t, n in zip(annotation.tiers, labels, strict=True))
    assert from_labels(exported) == annotation.tiers


def test_an_edge_moves_over_a_neighbour_and_back():
    start, _ = codes.add(Annotation(70), Code("a"), [(0, 10)])
    start, (pick,) = codes.add(start, Code("b"), [(10, 20)])
    over, (pick,) = codes.move_edge(start, pick, 0, 5)
    assert (time_of(over, "a"), time_of(over, "b"), len(over.tiers)) == ([[0, 10]], [[5, 20]], 2)
    (lane,) = codes.move_edge(over, pick, 0, 10)[0].tiers
    assert lane.spans.tolist() == [[0, 10], [10, 20]]


def test_joining_the_same_code_keeps_its_comment_and_intensity():
    coded, picks = codes.add(Annotation(70), Code("a"), [(0, 10)])
    coded = codes.set_intensity(codes.set_comment(coded, picks[0], "sharp"), picks, 4)
    ((_, _, joined),) = episodes(codes.add(coded, Code("a"), [(5, 20)])[0])
    assert (joined.end_s, joined.comment, joined.intensity) == (20, "sharp", 4)


def test_work_follows_a_renamed_code_and_scale():
    coded = codes.rate(codes.add(Annotation(70), Code("a", "X"), [(0, 9)])[0], "S", (0, 70), 2)
    book = Codebook((Code("b", "Y", formerly=("X: a",)),), (Scale("T", formerly=("S",)),))
    renamed = codes.renamed(coded, book)
    assert [(tier.name, tier.segments[0].text) for tier in renamed.tiers] == [("Y", "b")]
    assert renamed.ratings[0].scale == "T"


@pytest.mark.parametrize(
    ("window_s", "duration_s", "ends_s"),
    [(300, 603, [300, 603]), (300, 700, [300, 600, 700]), (300, 20, [20]), (None, 700, [700])],
)
def test_a_scrap_at_the_end_joins_the_last_window(window_s, duration_s, ends_s):
    assert [end_s for _, end_s in Scale("S", window_s=window_s).windows(duration_s)] == ends_s
