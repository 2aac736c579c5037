"""Building a consensus of several coders: what they agree on, where they differ, and settling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from annotator.agreement.coders import Codings, codes_in, link, rated_windows, tiers_of, who_coded
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Rating, Segment, Tier
from annotator.model.coding import CONSENSUS
from annotator.model.edits import codes, splicing
from annotator.model.spans import Span, Spans


@dataclass(frozen=True)
class CodeQuestion:
    """A stretch of one group of codes, with each coder's episodes in it."""

    tier: str
    span: Span
    answers: Mapping[str, tuple[Segment, ...]]
    agreed: Segment | None = None
    """The episode that they share, if they all marked the same one."""

    def is_settled(self, consensus: Annotation) -> bool:
        lanes = [consensus.tiers[at] for at in codes.lanes_of(consensus, self.tier, CONSENSUS)]
        if self.agreed and any(
            lane.segments[at].text == self.agreed.text
            for lane in lanes
            for at in splicing.within(lane, self.span)
        ):
            return True
        decided = spans.union(*(lane.rejected for lane in lanes))
        return not len(spans.subtract(spans.as_spans(self.span), decided))

    def settled(self, consensus: Annotation, chosen: Sequence[str]) -> Annotation:
        """Take these coders' episodes, of whom there may be none, and note that it was decided."""
        consensus = self.taken(consensus, chosen, CONSENSUS)
        if not codes.lanes_of(consensus, self.tier, CONSENSUS):
            lane = Tier(self.tier, Kind.CODES, coder=CONSENSUS)
            consensus = replace(consensus, tiers=(*consensus.tiers, lane))
        at = codes.lanes_of(consensus, self.tier, CONSENSUS)[0]
        decided = splicing.as_tuples(spans.union(consensus.tiers[at].rejected, [self.span]))
        return consensus.with_tier(at, replace(consensus.tiers[at], rejected=decided))

    def taken(self, annotation: Annotation, chosen: Sequence[str], coder: str) -> Annotation:
        """Give a coder the chosen answers, in place of any of the other answers that they had."""
        offered = [segment for answer in self.answers.values() for segment in answer]
        # Episodes of one code that were both taken have been joined, and keep their outer ends.
        starts, ends = {(s.start_s, s.text) for s in offered}, {(s.end_s, s.text) for s in offered}
        for at in codes.lanes_of(annotation, self.tier, coder):
            lane = annotation.tiers[at]
            kept = tuple(
                s
                for s in lane.segments
                if (s.start_s, s.text) not in starts or (s.end_s, s.text) not in ends
            )
            annotation = annotation.with_tier(at, replace(lane, segments=kept))
        new = [segment for name in chosen for segment in self.answers[name]]
        return codes.place(annotation, self.tier, new, coder)[0]


@dataclass(frozen=True)
class RatingQuestion:
    """A window of one scale, with the ratings of those coders who gave one."""

    scale: str
    span: Span
    answers: Mapping[str, Rating]
    agreed: Rating | None = None

    def is_settled(self, consensus: Annotation) -> bool:
        return codes.rating_of(consensus, self.scale, self.span) is not None

    def settled(self, consensus: Annotation, value: float) -> Annotation:
        return codes.rate(consensus, self.scale, self.span, value, CONSENSUS)


type Question = CodeQuestion | RatingQuestion


def questions(codings: Codings, scored: Spans, tolerance_s: float) -> list[Question]:
    """Return everything that anyone coded, in order of time, and then all that they rated."""
    coded = {name: codings[name] for name in who_coded(codings)}
    about_codes = [
        question
        for tier in tiers_of(coded.values())
        for question in _about_codes(coded, tier, scored, tolerance_s)
    ]
    about_ratings = []
    for window in rated_windows(codings):
        first = next(iter(window.values()))
        same = len(window) > 1 and len({each.value for each in window.values()}) == 1
        span = first.start_s, first.end_s
        about_ratings.append(RatingQuestion(first.scale, span, window, first if same else None))
    return [
        *sorted(about_codes, key=lambda each: each.span),
        *sorted(about_ratings, key=lambda each: each.span[::-1]),
    ]


def with_agreed(consensus: Annotation, asked: Sequence[Question]) -> Annotation:
    """Add everything that needs no discussion."""
    episodes: dict[str, list[Segment]] = {}
    for each in asked:
        if isinstance(each, CodeQuestion) and each.agreed:
            episodes.setdefault(each.tier, []).append(each.agreed)
        elif isinstance(each, RatingQuestion) and each.agreed:
            consensus = each.settled(consensus, each.agreed.value)
    for tier, segments in episodes.items():
        consensus, _ = codes.place(consensus, tier, segments, CONSENSUS)
    return consensus


def _about_codes(
    codings: Codings, tier: str, scored: Spans, tolerance_s: float
) -> Iterator[CodeQuestion]:
    found = {name: codes_in(coding, tier, scored) for name, coding in codings.items()}
    first = next(iter(found.values()))
    links = {name: link(first, segments, tolerance_s) for name, segments in found.items()}
    shared: set[tuple[str, int]] = set()
    for at in range(len(first)):
        same = {name: found[name][each[at]] for name, each in links.items() if at in each}
        if len(same) == len(found) > 1 and (agreed := _common([*same.values()], tolerance_s)):
            shared |= {(name, links[name][at]) for name in same}
            answers = {name: (segment,) for name, segment in same.items()}
            yield CodeQuestion(tier, (agreed.start_s, agreed.end_s), answers, agreed)
    left = [
        (name, segment)
        for name, segments in found.items()
        for at, segment in enumerate(segments)
        if (name, at) not in shared
    ]
    runs: list[list[tuple[str, Segment]]] = []
    reach_s = float("-inf")
    for name, segment in sorted(left, key=lambda each: each[1].start_s):
        if segment.start_s >= reach_s:
            runs.append([])
        runs[-1].append((name, segment))
        reach_s = max(reach_s, segment.end_s)
    for run in runs:
        span = run[0][1].start_s, max(segment.end_s for _, segment in run)
        yield CodeQuestion(tier, span, {n: tuple(s for who, s in run if who == n) for n in found})


def _common(episodes: list[Segment], tolerance_s: float) -> Segment | None:
    """Return the episode midway between these, if code and intensity agree, and both ends do."""
    starts_s, ends_s = [s.start_s for s in episodes], [s.end_s for s in episodes]
    intensities = {s.intensity for s in episodes} - {None}
    apart_s = max(max(times_s) - min(times_s) for times_s in (starts_s, ends_s))
    if len({s.text for s in episodes}) > 1 or len(intensities) > 1 or apart_s > tolerance_s + 1e-9:
        return None
    start_s, end_s = round(fmean(starts_s), 6), round(fmean(ends_s), 6)
    return replace(
        episodes[0],
        start_s=start_s,
        end_s=end_s,
        comment=" ".join(dict.fromkeys(s.comment for s in episodes if s.comment)),
        text_span=(min(starts_s), max(ends_s)),
        intensity=next(iter(intensities), None),
        coder=CONSENSUS,
    )
