"""Comparing two annotations of one recording: which time is scored, and what to warn of."""

from dataclasses import dataclass, field, replace

from annotator.agreement.coders import USUAL_TOLERANCE_S, CoderAgreement, Codings, agree, tiers_of
from annotator.agreement.metrics import Agreement, score
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.coding import coders, coding_of, leading_coders
from annotator.model.spans import Span, Spans, clock

USUAL_COLLAR_S = 0.25
LONGEST_COLLAR_S = 10.0
MOST_CATEGORIES = 30

type SpeakerMeasures = dict[str, dict[str, float | None]]
"""Each speaker's measures, by the speaker's name and the column's."""


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Which time is scored."""

    collar_s: float = 0.0
    """The time ignored on each side of each of the reference's boundaries."""
    annotated_only: bool = False
    tolerance_s: float = USUAL_TOLERANCE_S
    """How far apart two coders' episodes may start, and be the same one."""
    ranges: tuple[Span, ...] = ()
    """If there are any, only these are scored."""

    def __post_init__(self) -> None:
        if not 0 <= self.collar_s <= LONGEST_COLLAR_S:
            raise AnnotatorError(f"The collar must be from 0 to {LONGEST_COLLAR_S:g} seconds.")
        if not all(start_s < end_s for start_s, end_s in self.ranges):
            raise AnnotatorError("A range must end after it starts.")


@dataclass(frozen=True, eq=False)
class Comparison:
    agreement: Agreement
    """The figures without a collar, and with the chosen one or else the usual one."""
    scoring: Scoring
    scored: Spans = field(default_factory=spans.union)
    partial: str = ""
    """A warning if an annotation seems to cover only a part of what was scored."""
    notes: tuple[str, ...] = ()
    voices: tuple[SpeakerMeasures, SpeakerMeasures] | None = None
    """The vocal measures by the reference and by the other annotation, if they were measured."""
    coding: CoderAgreement = field(default_factory=CoderAgreement)
    """On the codes and ratings that both have."""

    def __repr__(self) -> str:
        what = f"DER {self.agreement.errors.der:.1%}" if self.has_speech else "codes"
        return f"<Comparison: {what} over {self.agreement.kappa.total_s:.0f} s>"

    @property
    def has_speech(self) -> bool:
        """Whether speakers were compared, and not only codes and ratings."""
        return bool(self.agreement.errors.speech_s)

    @property
    def remarks(self) -> list[str]:
        return [remark for remark in (self.partial, *self.notes) if remark]


def compare(reference: Annotation, other: Annotation, scoring: Scoring | None = None) -> Comparison:
    """Score `other` against `reference`, leaving out what either of them excludes."""
    scoring = scoring or Scoring()
    chosen = whole(reference, other)
    if scoring.annotated_only:
        chosen = annotated_by_both(reference, other)
    if scoring.ranges:
        chosen = spans.intersect(chosen, spans.union(scoring.ranges))
    excluded = spans.union(reference.time_of(Kind.EXCLUDED), other.time_of(Kind.EXCLUDED))
    scored = spans.subtract(chosen, excluded)
    sides_coded, coding_notes = coded_sides(reference, other)
    coding = agree(sides_coded, scored, tolerance_s=scoring.tolerance_s)
    if coding and not (reference.speakers and other.speakers):
        reference, other = (replace(side, tiers=()) for side in (reference, other))
    agreement = score(reference, other, scored, scoring.collar_s or USUAL_COLLAR_S)
    if not (agreement.errors.speech_s or coding):
        where = " in the time that is scored" * any(t.segments for t in reference.speakers)
        raise AnnotatorError(
            " ".join(
                [f"The reference has no speaker's speech{where} to compare with.", *coding_notes]
            )
        )

    sides = {"reference": (reference, other), "other annotation": (other, reference)}
    partial = [
        f"The {side} seems to cover only {describe(annotated(annotation))}."
        for side, (annotation, counterpart) in sides.items()
        if looks_partial(annotation, counterpart, scored)
    ]
    notes = _about_speakers(agreement) + coding_notes
    if excluded_s := spans.total_s(chosen) - spans.total_s(scored):
        notes.append(f"{excluded_s:.1f} s are marked as excluded, and are not scored.")
    for side, (annotation, _) in sides.items():
        unassigned = annotation.time_of(Kind.UNASSIGNED)
        if unassigned_s := spans.total_s(spans.intersect(unassigned, scored)):
            notes.append(
                f"{unassigned_s:.1f} s of the {side} have no speaker, and count as silence."
            )
    return Comparison(agreement, scoring, scored, " ".join(partial), tuple(notes), None, coding)


def coded_sides(reference: Annotation, other: Annotation) -> tuple[Codings, list[str]]:
    """Return each side's ratings, and its codes of the groups that both have. Say what is left."""
    sides, labelled = {}, _labelled(reference) & _labelled(other)
    for side, given in (("reference", reference), ("other", other)):
        # Praat and ELAN do not say which tiers hold codes.
        tiers = (
            replace(t, kind=Kind.CODES) if t.kind is Kind.OTHER and t.name in labelled else t
            for t in given.tiers
        )
        annotation = replace(given, tiers=tuple(tiers))
        names = leading_coders(coders(annotation))
        if len(names) > 1:
            return {}, [
                f"The {side} side holds the codes of {len(names)} coders, so codes are not "
                "compared. Give one coder's file on each side."
            ]
        sides[side] = coding_of(annotation, names[0] if names else None)
    ours, theirs = ({*tiers_of([each])} for each in sides.values())
    shared = {
        side: replace(each, tiers=tuple(t for t in each.tiers if t.name in ours & theirs))
        for side, each in sides.items()
    }
    alone = sorted(ours ^ theirs) if ours and theirs else []
    note = f"Codes that only one side has are not compared: {', '.join(alone)}."
    return shared, [note] * bool(alone)


def _labelled(annotation: Annotation) -> set[str]:
    """Return the names of the tiers whose labels are few enough to be categories."""
    return {
        tier.name
        for tier in annotation.tiers
        if tier.kind is Kind.CODES
        or (tier.kind is Kind.OTHER and len({s.text for s in tier.segments}) <= MOST_CATEGORIES)
    }


def describe(time: Spans) -> str:
    """Write the first few ranges in minutes and seconds."""
    shown = [f"{clock(max(start_s, 0))}–{clock(max(end_s, 0))}" for start_s, end_s in time[:4]]
    return ", ".join(shown) + (f" and {len(time) - 4} more" if len(time) > 4 else "")


def _about_speakers(agreement: Agreement) -> list[str]:
    """Warn of crossed names. Speakers match by their speech, so swapped roles score perfectly."""
    known = {speaker.reference.casefold() for speaker in agreement.speakers if speaker.reference}
    return [
        f"The reference's “{speaker.reference}” is called “{speaker.other}” in the other "
        "annotation, which is another speaker's name in the reference."
        for speaker in agreement.speakers
        if speaker.reference
        and speaker.other
        and speaker.other.casefold() in known - {speaker.reference.casefold()}
    ]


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
