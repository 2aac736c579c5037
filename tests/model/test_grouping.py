import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.model import spans
from annotator.model.annotation import Annotation, Origin, Segment, Tier
from annotator.model.grouping import regroup
from annotator.model.session import Diarization, Session

edges = st.lists(st.integers(0, 200), unique=True, max_size=24).map(
    lambda values: spans.as_spans(sorted(values)[: len(values) // 2 * 2]) / 20
)
seconds = st.sampled_from([0, 0.1, 0.25, 1, 5])
quick = settings(derandomize=True, max_examples=100, deadline=None)


def session_of(*segments, rejected=()):
    annotation = Annotation(10, (Tier("A", segments=segments, rejected=rejected),))
    return Session(files=(), annotation=annotation, diarization=Diarization(annotation, "0"))


def grouped(session, pause_s, segment_s):
    return regroup(session, shortest_pause_s=pause_s, shortest_segment_s=segment_s)


def times(session):
    return session.annotation.tiers[0].spans.tolist()


def test_pauses_are_bridged_before_short_segments_go():
    session = session_of(*(Segment(at, at + 0.1, confidence=1) for at in (1, 1.3, 5)))
    assert times(grouped(session, 0.25, 0.3)) == [[1, 1.3 + 0.1]]


def test_nothing_is_bridged_across_or_into_a_persons_decision():
    session = session_of(
        Segment(0, 1, confidence=1),
        Segment(1.1, 1.15, confidence=1, checked=True),
        Segment(1.2, 2, confidence=1),
        Segment(3, 4, confidence=1),
        rejected=((2.2, 2.8),),
    )
    assert times(grouped(session, 5, 0.5)) == times(session)


@quick
@given(edges, seconds, seconds)
def test_text_neither_holds_the_timing_nor_is_lost_or_copied(found, pause_s, segment_s):
    texts = [f"word{number}" for number in range(len(found))]
    session = session_of(*map(Segment, *found.T.tolist(), texts, [0.9] * len(found), strict=False))
    plain = session_of(*(Segment(*span, confidence=0.9) for span in found.tolist()))
    assert times(grouped(session, pause_s, 0)) == times(grouped(plain, pause_s, 0))
    for result in (changed := grouped(session, pause_s, segment_s)), grouped(changed, 0, 0):
        assert " ".join(s.text for s in result.annotation.tiers[0].segments).split() == texts


@quick
@given(edges, seconds, seconds)
def test_any_setting_can_be_taken_back(found, pause_s, segment_s):
    session = session_of(
        *(Segment(*span, confidence=0.9, origin=Origin.PROGRAM) for span in found.tolist())
    )
    changed = grouped(session, pause_s, segment_s)
    assert not changed.corrected
    assert all(end - start > segment_s - 1e-6 for start, end in times(changed))
    assert grouped(changed, 0, 0).annotation == session.annotation


@quick
@given(edges, edges)
def test_span_arithmetic_agrees_with_sampling(a, b):
    at = np.arange(-1, 11, 0.05) + 0.025
    in_a, in_b = spans.contains(a, at), spans.contains(b, at)
    assert (spans.contains(spans.union(a, b), at) == in_a | in_b).all()
    assert (spans.contains(spans.intersect(a, b), at) == in_a & in_b).all()
    assert (spans.contains(spans.subtract(a, b), at) == in_a & ~in_b).all()
    assert np.isclose(spans.covered_s(a, b).sum(), (in_a & in_b).sum() * 0.05)
