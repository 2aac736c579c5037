from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.agreement import comparison
from annotator.agreement.comparison import Scoring, compare
from annotator.agreement.consensus import adopt
from annotator.agreement.metrics import pool, score
from annotator.agreement.overlay import Overlay, disagreements
from annotator.agreement.report import figures
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Origin, Segment, Tier, Word

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def speakers(end_s=10.0, **times):
    tiers = (Tier(n, segments=tuple(Segment(*span) for span in s)) for n, s in times.items())
    return Annotation(end_s, tuple(tiers))


@st.composite
def annotations(draw, step_s=0.01):
    """Up to four speakers, whose segments may touch."""
    times = {}
    for name in "ABCD"[: draw(st.integers(0, 4))]:
        edges = sorted(draw(st.sets(st.integers(0, round(20 / step_s)), max_size=12)))
        pairs = pairwise(edges)
        times[name] = [(a * step_s, b * step_s) for a, b in pairs if draw(st.booleans())]
    return speakers(20.0, **times)


def for_pyannote(annotation):
    from pyannote import core

    made = core.Annotation()
    for tier in annotation.speakers:
        for start_s, end_s in tier.spans:
            made[core.Segment(start_s, end_s), tier.name] = tier.name
    return made


@seeded
@given(annotations(), annotations(), st.sampled_from([0, 0.05, 0.25, 1]), st.integers(0, 8))
def test_the_error_rate_equals_pyannotes(reference, other, collar_s, margin_s):
    metrics, core = map(pytest.importorskip, ("pyannote.metrics.diarization", "pyannote.core"))
    scored = (margin_s, 20 - margin_s)
    expected = metrics.DiarizationErrorRate(collar=2 * collar_s)(
        for_pyannote(reference),
        for_pyannote(other),
        uem=core.Timeline([core.Segment(*scored)]),
        detailed=True,
    )
    found = score(reference, other, spans.as_spans(scored), collar_s).collared
    names = ["diarization error rate", "total", "missed detection", "false alarm", "confusion"]
    parts = [found.der, found.speech_s, found.missed_s, found.false_alarm_s, found.confusion_s]
    assert parts == pytest.approx([expected[name] for name in names], abs=1e-6)


REFERENCE = speakers(T=[(0, 4)], C=[(3, 6), (8, 9)])
OTHER = speakers(x=[(3.5, 6.25)], y=[(0.125, 4), (8, 9)])


def test_a_worked_example():
    found = figures(compare(REFERENCE, OTHER))
    assert [found[key] * 8 for key in ("missed", "false_alarm", "confusion")] == [0.625, 0.25, 1]
    therapist, client = found["speakers"]
    assert [(s["reference"], s["other"]) for s in found["speakers"]] == [("T", "y"), ("C", "x")]
    assert (therapist["precision"], therapist["recall"]) == (3.875 / 4.875, 3.875 / 4)
    assert client["f1"] == 5 / 6.75
    assert client["measures"]["talk_time_s"] == {"reference": 4, "other": 2.75, "change": -1.25}
    assert (found["overlap"]["precision"], found["overlap"]["recall"]) == (1, 0.5)
    # Seconds of silence, T, C and both: 3, 3, 3, 1 against 2.875, 4.375, 2.25, 0.5.
    assert found["kappa"] == pytest.approx((8.125 - 2.9) / (10 - 2.9))
    assert found["boundaries"] == {
        "count": 6,
        "paired_fraction": 4 / 6,
        "within_100_ms_fraction": 1 / 6,
        "median_s": 0.1875,
        "mean_s": 0.875 / 4,
        "start_shift_s": 0.3125,
        "end_shift_s": 0.125,
    }


def test_disagreements_are_named_from_the_references_side():
    found = disagreements(Overlay.of(REFERENCE, OTHER, spans.as_spans((0, 10))))
    assert found == (
        Segment(0, 0.125, "missed"),
        Segment(3, 3.5, "missed"),
        Segment(6, 6.25, "added"),
        Segment(8, 9, "wrong speaker"),
    )


def test_kappa_holds_for_many_speakers():
    many = speakers(80, **{f"s{i}": [(i, i + 1)] for i in range(80)})
    assert compare(many, many).agreement.kappa.by_chance_s == pytest.approx(1)


def test_pooling_adds_the_parts_before_dividing():
    long = speakers(100, T=[(0, 92)])
    pooled = pool([compare(REFERENCE, OTHER).agreement, compare(long, long).agreement])
    assert pooled.errors.der == 1.875 / 100
    assert pooled.speakers[0].speech.reference_s == 96


def test_excerpts_are_pointed_out_and_scored_alone_when_asked():
    whole = speakers(900, T=[(at, at + 5) for at in range(0, 900, 10)])
    part = speakers(900, T=[(at, at + 5) for at in (*range(100, 160, 10), *range(600, 660, 10))])
    for pair in ((part, whole), (whole, part)):
        assert "cover only 1:40–2:35, 10:00–10:55" in compare(*pair).partial
        narrowed = compare(*pair, Scoring(annotated_only=True))
        assert (narrowed.agreement.errors.der, narrowed.partial) == (0, "")
    assert compare(part, whole, Scoring(ranges=((100, 170),))).agreement.errors.false_alarm_s == 5
    assert not compare(REFERENCE, OTHER).partial


def test_excluded_time_is_not_scored():
    marked = Annotation(10.0, (*REFERENCE.tiers, Tier("x", Kind.EXCLUDED, (Segment(7, 10),))))
    found = compare(marked, OTHER)
    assert found.agreement.errors.confusion_s == 0
    assert "3.0 s are marked as excluded" in found.notes[0]


def test_swapped_roles_are_pointed_out():
    found = compare(REFERENCE, speakers(C=[(0, 4)], T=[(3, 6), (8, 9)]))
    assert found.agreement.errors.der == 0
    assert "“T” is called “C”" in found.notes[0]


def test_nothing_to_compare():
    assert compare(REFERENCE, speakers()).agreement.errors.der == 1
    with pytest.raises(AnnotatorError, match="no speaker's speech"):
        compare(speakers(), REFERENCE)


@seeded
@given(annotations(0.5), annotations(0.5), st.integers(0, 18))
def test_adopting_changes_the_span_alone_and_settles_it(own, side, start_s):
    span = (start_s, start_s + 2)
    adopted = adopt(own, side, span)
    times_s = np.arange(0.25, 20, 0.5)
    inside = (span[0] < times_s) & (times_s < span[1])

    def voices(annotation, where):
        rows = [spans.contains(t.spans, times_s[where]).tolist() for t in annotation.speakers]
        return sorted(row for row in rows if any(row))

    assert voices(adopted, inside) == voices(side, inside)
    assert voices(adopted, ~inside) == voices(own, ~inside)
    assert all((np.diff(tier.spans.ravel()) >= 0).all() for tier in adopted.tiers)


def test_adopted_speech_joins_its_neighbour_and_is_checked():
    adopted = adopt(OTHER, REFERENCE, (3, 3.5))
    assert adopted.tiers[0].segments == (Segment(3, 6.25, checked=True, origin=Origin.PERSON),)
    kept = adopt(OTHER, OTHER, (3, 3.5))
    assert kept.tiers[0].rejected == ((3, 3.5),)
    assert not disagreements(Overlay.of(kept, OTHER, comparison.whole(kept, OTHER)))


def adopted_texts(segment, *windows, excluded=()):
    side = Annotation(10.0, (Tier("T", segments=(segment,)), Tier("x", Kind.EXCLUDED, excluded)))
    own = speakers(T=[])
    for window in windows:
        own = adopt(own, side, window)
    return [(s.text, s.words, s.text_span) for s in own.tiers[0].segments]


def test_adopting_never_copies_text_onto_several_pieces():
    plain = Segment(1, 7, "one two", text_span=(0, 7))
    assert adopted_texts(plain, (0, 8)) == [("one two", (), (0, 7))]
    assert adopted_texts(plain, (0, 3), (5, 8)) == [("", (), None)] * 2
    one, two = Word(1, 2, "one"), Word(6, 7, "two")
    timed = Segment(1, 7, "one two", words=(one, two))
    assert adopted_texts(timed, (0, 3), (5, 8)) == [("one", (one,), None), ("two", (two,), None)]


def test_adopting_brings_no_text_that_the_side_excludes():
    found = adopted_texts(Segment(1, 7, "secret"), (0, 8), excluded=(Segment(2, 3),))
    assert found == [("", (), None)]
