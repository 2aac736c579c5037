"""Which part of a recording an annotation covers. Coders often do only a few minutes."""

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.spans import Spans

LONGEST_SILENCE_S = 120.0
"""A longer stretch without any speech lies between two annotated excerpts."""
_NOTICEABLE_S = 10.0
_NOTICEABLE_SHARE = 0.05


def whole(reference: Annotation, other: Annotation) -> Spans:
    """Return the time axis that holds both annotations."""
    return spans.union([(min(reference.start_s, other.start_s), max(reference.end_s, other.end_s))])


def annotated(annotation: Annotation) -> Spans:
    """Return the time from the first speech to the last, in each annotated excerpt."""
    return spans.union(annotation.time_of(Kind.SPEAKER), bridge_s=LONGEST_SILENCE_S)


def looks_partial(annotation: Annotation, counterpart: Annotation, scored: Spans) -> bool:
    """Return whether the counterpart has much scored speech outside what the annotation covers."""
    speech = spans.intersect(counterpart.time_of(Kind.SPEAKER), scored)
    covered = annotated(annotation)
    outside_s = spans.total_s(spans.subtract(speech, covered))
    noticeable_s = max(_NOTICEABLE_S, _NOTICEABLE_SHARE * spans.total_s(speech))
    return len(covered) > 0 and outside_s >= noticeable_s


def annotated_by_both(reference: Annotation, other: Annotation) -> Spans:
    """Return the time that a partial annotation covers, or both if both are, or the reference.

    An automatic result that missed the first few words is not excused for it.
    """
    everything = whole(reference, other)
    if not looks_partial(other, reference, everything):
        return annotated(reference)
    if not looks_partial(reference, other, everything):
        return annotated(other)
    return spans.intersect(annotated(reference), annotated(other))
