"""Which time is analysed, given the settings and the time that the annotation covers."""

import math
from dataclasses import dataclass

import numpy as np

from annotator.errors import AnnotatorError
from annotator.measures.settings import MeasureSettings
from annotator.measures.turns import unassigned_alone
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.spans import Span, Spans, as_spans, clock, intersect, subtract, total_s, union

SLACK_S = 2.0
SLACK_SHARE = 0.02
"""An annotation may outlast the recording by the larger of these: files get trimmed."""
SHORTER_SHARE, SHORTER_S = 0.2, 20.0
"""An annotation covers only a part if it is shorter by more than the sum of these two."""
MAX_BINS = 1_000_000
"""A spreadsheet holds little more."""


@dataclass(frozen=True)
class Scope:
    window: Span
    usable: Spans
    """The annotated time that is not excluded, in the window or not."""
    analysed: Spans
    """The usable time in the window."""
    warnings: list[str]


def find_scope(annotation: Annotation, duration_s: float, settings: MeasureSettings) -> Scope:
    """Return the time to analyse, or raise `AnnotatorError` if it holds nothing to measure."""
    named = annotation.time_of(Kind.SPEAKER)
    _require_speech(annotation, named, duration_s)
    warnings = []
    first_s, last_s = max(annotation.start_s, 0.0), duration_s
    if named[-1, 1] > duration_s + 0.05:
        warnings.append(
            f"The annotation's speech goes on {named[-1, 1] - duration_s:.1f} s past the end of "
            "the recording. That part is left out."
        )
    if _much_shorter(annotation.end_s, duration_s):
        last_s = annotation.end_s
        warnings.append(
            f"The annotation ends at {clock(last_s)}, and the recording at "
            f"{clock(duration_s)}. Only the annotated part is analysed."
        )
    if settings.start_s >= last_s:
        raise AnnotatorError(
            f"The analysis window starts at {clock(settings.start_s)}, "
            f"after the annotated recording ends at {clock(last_s)}."
        )
    window = max(settings.start_s, first_s), min(settings.end_s or last_s, last_s)
    excluded = union(settings.excluded, annotation.time_of(Kind.EXCLUDED))
    usable = subtract(as_spans((first_s, last_s)), excluded)
    analysed = intersect(usable, as_spans(window))
    heard = intersect(named, analysed)
    if not len(heard):
        raise AnnotatorError(
            f"There is no speech to measure from {clock(window[0])} to {clock(window[1])}"
            + (", outside the excluded ranges." if len(excluded) else ".")
        )
    if _much_shorter(heard[-1, 1] - heard[0, 0], analysed[-1, 1] - analysed[0, 0]):
        warnings.append(
            f"Speech is annotated only from {clock(heard[0, 0])} to "
            f"{clock(heard[-1, 1])}. The rest counts as silence; if it was not annotated, "
            "set the analysis window."
        )
    if unassigned_s := total_s(intersect(unassigned_alone(annotation), analysed)):
        warnings.append(
            f"{unassigned_s:.1f} s of speech is not assigned to a speaker, and is left out."
        )
    return Scope(window, usable, analysed, warnings)


def bin_spans(window: Span, bin_s: float) -> Spans:
    """Divide the window into steps from its start. The last is cut at its end."""
    count = math.ceil(round((window[1] - window[0]) / bin_s, 6))
    if count > MAX_BINS:
        raise AnnotatorError(
            f"A bin step of {bin_s:g} s makes {count:,} bins, and the limit is {MAX_BINS:,}. "
            "Choose a longer step or a shorter analysis window."
        )
    edges = np.minimum(window[0] + np.arange(count + 1) * bin_s, window[1])
    return np.c_[edges[:-1], edges[1:]]


def _much_shorter(part_s: float, whole_s: float) -> bool:
    return whole_s - part_s > SHORTER_SHARE * whole_s + SHORTER_S


def _require_speech(annotation: Annotation, named: Spans, duration_s: float) -> None:
    if not len(annotation.time_of(*SPEECH)):
        raise AnnotatorError("The annotation has no speech, so there is nothing to measure.")
    if not len(named):
        raise AnnotatorError(
            "None of the speech is assigned to a speaker yet, so there is nobody to measure. "
            "In the window, select segments and press a speaker's number."
        )
    require_within(max(annotation.end_s, named[-1, 1]), duration_s)


def require_within(end_s: float, duration_s: float) -> None:
    """Refuse an annotation that ends well after its recording."""
    if end_s > duration_s + max(SLACK_S, SLACK_SHARE * duration_s):
        raise AnnotatorError(
            f"The annotation is longer than the recording ({clock(end_s)} against "
            f"{clock(duration_s)}), so it does not fit. It may belong to another recording, "
            "or a part of the recording may be missing."
        )
