"""Edits of codes and ratings. None of them changes a neighbour."""

from collections.abc import Iterable
from dataclasses import replace

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Origin, Rating, Segment, Tier
from annotator.model.codebook import Code, Codebook
from annotator.model.edits import splicing
from annotator.model.spans import Span

type Pick = tuple[int, int]

INTENSITIES = range(1, 6)
SHORTEST_S = 0.01
SAME_TIME_S = 0.5
"""Two computers may find a compressed recording's end this far apart."""


def add(
    annotation: Annotation, code: Code, time: Iterable[Span], coder: str = ""
) -> tuple[Annotation, list[Pick]]:
    """Code stretches of time, and return where the codes are. Only the same code is joined."""
    ends = spans.as_spans(list(time)).clip(annotation.start_s, annotation.end_s).tolist()
    made = [
        Segment(start_s, end_s, code.name, checked=True, origin=Origin.PERSON, coder=coder)
        for start_s, end_s in ends
        if end_s > start_s
    ]
    return place(annotation, code.tier, made, coder)


def place(
    annotation: Annotation, tier: str, segments: Iterable[Segment], coder: str
) -> tuple[Annotation, list[Pick]]:
    """Put each code on the first of the group's lanes that has room, or else on a new one."""
    segments = list(segments)
    for segment in segments:
        span = segment.start_s, segment.end_s
        same = _find(annotation, tier, coder, segment)
        if same:
            segment = _joined([*(annotation.tiers[at].segments[n] for at, n in same), segment])
            span, annotation = (segment.start_s, segment.end_s), _without(annotation, same)
        lanes = lanes_of(annotation, tier, coder)
        lane = next((at for at in lanes if not splicing.within(annotation.tiers[at], span)), None)
        if lane is None:
            lane = lanes[-1] + 1 if lanes else len(annotation.tiers)
            new = Tier(tier, Kind.CODES, coder=coder)
            tiers = (*annotation.tiers[:lane], new, *annotation.tiers[lane:])
            annotation = replace(annotation, tiers=tiers)
        row = annotation.tiers[lane]
        annotation = annotation.with_tier(
            lane, splicing.spliced(row, splicing.within(row, span), [segment])
        )
    annotation = tidied(annotation)
    picks = (pick for each in segments for pick in _find(annotation, tier, coder, each))
    return annotation, list(dict.fromkeys(picks))


def lanes_of(annotation: Annotation, tier: str, coder: str) -> list[int]:
    return [
        lane
        for lane, each in enumerate(annotation.tiers)
        if (each.kind, each.name, each.coder) == (Kind.CODES, tier, coder)
    ]


def tidied(annotation: Annotation) -> Annotation:
    """Remove the further lanes of a group once no overlapping code needs them."""
    empty = {
        lane
        for lane, tier in enumerate(annotation.tiers)
        if tier.kind is Kind.CODES
        and not (tier.segments or tier.rejected)
        and lane != lanes_of(annotation, tier.name, tier.coder)[0]
    }
    tiers = tuple(tier for lane, tier in enumerate(annotation.tiers) if lane not in empty)
    return replace(annotation, tiers=tiers) if empty else annotation


def move_edge(
    annotation: Annotation, pick: Pick, edge: int, time_s: float
) -> tuple[Annotation, list[Pick]]:
    """Move a code's start (0) or end (1), over any other code, and return where it is now."""
    tier = annotation.tiers[pick[0]]
    old = tier.segments[pick[1]]
    ends = [old.start_s, old.end_s]
    low_s, high_s = edge_limits(annotation, pick, edge)
    ends[edge] = min(max(time_s, low_s), high_s)
    moved = splicing.resized(old, *ends)
    return place(_without(annotation, [pick]), tier.name, [moved], tier.coder)


def edge_limits(annotation: Annotation, pick: Pick, edge: int) -> Span:
    own = annotation.tiers[pick[0]].segments[pick[1]]
    room_s = min(SHORTEST_S, own.duration_s)
    if edge:
        return own.start_s + room_s, max(annotation.end_s, own.end_s)
    return min(annotation.start_s, own.start_s), own.end_s - room_s


def set_code(annotation: Annotation, pick: Pick, code: Code) -> tuple[Annotation, list[Pick]]:
    """Make a coded stretch another code, with its times, comment and intensity."""
    tier = annotation.tiers[pick[0]]
    recoded = replace(tier.segments[pick[1]], text=code.name)
    return place(_without(annotation, [pick]), code.tier, [recoded], tier.coder)


def set_comment(annotation: Annotation, pick: Pick, comment: str) -> Annotation:
    old = annotation.tiers[pick[0]].segments[pick[1]]
    return _with_segment(annotation, pick, replace(old, comment=comment))


def set_intensity(
    annotation: Annotation, picks: Iterable[Pick], intensity: int | None
) -> Annotation:
    for pick in picks:
        old = annotation.tiers[pick[0]].segments[pick[1]]
        annotation = _with_segment(annotation, pick, replace(old, intensity=intensity))
    return annotation


def same_window(rating: Rating, span: Span) -> bool:
    return max(abs(rating.start_s - span[0]), abs(rating.end_s - span[1])) < SAME_TIME_S


def rating_of(annotation: Annotation, scale: str, span: Span) -> Rating | None:
    return next((r for r in annotation.ratings if r.scale == scale and same_window(r, span)), None)


def rate(
    annotation: Annotation, scale: str, span: Span, value: float | None, coder: str = ""
) -> Annotation:
    """Give a window a value on a scale, or with None take its rating away. A comment stays."""
    old = rating_of(annotation, scale, span)
    ratings = [each for each in annotation.ratings if each is not old]
    if value is not None:
        comment = old.comment if old else ""
        ratings.append(Rating(scale, *span, float(value), comment, Origin.PERSON, coder))
    ratings.sort(key=lambda each: (each.scale, each.start_s))
    return replace(annotation, ratings=tuple(ratings))


def comment_on(annotation: Annotation, rating: Rating, comment: str) -> Annotation:
    ratings = (replace(r, comment=comment) if r is rating else r for r in annotation.ratings)
    return replace(annotation, ratings=tuple(ratings))


def renamed(annotation: Annotation, codebook: Codebook) -> Annotation:
    """Give codes and ratings that were made under former names the codebook's present ones."""
    labels, names = {c.label for c in codebook.codes}, {s.name for s in codebook.scales}
    codes = {old: c for c in codebook.codes for old in c.formerly if old not in labels}
    scales = {old: s.name for s in codebook.scales for old in s.formerly if old not in names}
    moving = [
        ((lane, index), codes[label], replace(segment, text=codes[label].name), tier.coder)
        for lane, tier in enumerate(annotation.tiers)
        if tier.kind is Kind.CODES and codes
        for index, segment in enumerate(tier.segments)
        if (label := Code(segment.text, tier.name).label) in codes
    ]
    if moving:
        annotation = _without(annotation, [pick for pick, *_ in moving])
        tiers = (
            t for t in annotation.tiers if t.kind is not Kind.CODES or t.segments or t.rejected
        )
        annotation = replace(annotation, tiers=tuple(tiers))
    for _, code, segment, coder in moving:
        annotation, _ = place(annotation, code.tier, [segment], coder)
    if any(rating.scale in scales for rating in annotation.ratings):
        ratings = (replace(r, scale=scales.get(r.scale, r.scale)) for r in annotation.ratings)
        annotation = replace(annotation, ratings=tuple(ratings))
    return annotation


def _find(annotation: Annotation, tier: str, coder: str, like: Segment) -> list[Pick]:
    """Return the group's episodes of the same code that share time with this one."""
    return [
        (lane, index)
        for lane in lanes_of(annotation, tier, coder)
        for index in splicing.within(annotation.tiers[lane], (like.start_s, like.end_s))
        if annotation.tiers[lane].segments[index].text == like.text
    ]


def _joined(same: list[Segment]) -> Segment:
    covered = [each.text_span or (each.start_s, each.end_s) for each in same]
    written = min(start_s for start_s, _ in covered), max(end_s for _, end_s in covered)
    return replace(
        same[0],
        start_s=min(each.start_s for each in same),
        end_s=max(each.end_s for each in same),
        comment=" ".join(dict.fromkeys(each.comment for each in same if each.comment)),
        intensity=max(filter(None, (each.intensity for each in same)), default=None),
        text_span=written if any(each.text_span for each in same) else None,
    )


def _without(annotation: Annotation, picks: list[Pick]) -> Annotation:
    for lane in {lane for lane, _ in picks}:
        indices = {index for at, index in picks if at == lane}
        annotation = annotation.with_tier(lane, splicing.removed(annotation.tiers[lane], indices))
    return annotation


def _with_segment(annotation: Annotation, pick: Pick, segment: Segment) -> Annotation:
    lane, index = pick
    tier = splicing.spliced(annotation.tiers[lane], range(index, index + 1), [segment])
    return annotation.with_tier(lane, tier)
