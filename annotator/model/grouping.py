"""Grouping automatically found speech into segments, by a lab's shortest pause and segment.

Nothing is thrown away: a bridged pause stays in its segment's `pauses`, and a brief segment in the
tier's `too_short`. So the settings can change at any time, without the recording.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from annotator.model.annotation import SPEECH, Annotation, Origin, Segment, Tier, spans_of
from annotator.model.edits.splicing import clear_of, time_of, within
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import Spans, covered_s, subtract, union
from annotator.model.text import has_text, is_written, share_text, with_text_of

TOLERANCE_S = 1e-6


def regroup(session: Session, *, shortest_pause_s: float, shortest_segment_s: float) -> Session:
    """Return the session under other conventions. What a person decided stays as it is."""
    settings = replace(
        session.settings, shortest_pause_s=shortest_pause_s, shortest_segment_s=shortest_segment_s
    )
    annotation = _regrouped(session.annotation, settings)
    diarization = session.diarization
    if diarization:
        automatic = (
            _regrouped(diarization.annotation, settings) if session.corrected else annotation
        )
        diarization = replace(diarization, annotation=automatic)
    return replace(session, settings=settings, annotation=annotation, diarization=diarization)


def _regrouped(annotation: Annotation, settings: DiarizationSettings) -> Annotation:
    return replace(
        annotation,
        tiers=tuple(
            merge_automatic(
                tier, [*(s for s in tier.segments if s.is_automatic), *tier.too_short], settings
            )
            if tier.kind in SPEECH
            else tier
            for tier in annotation.tiers
        ),
    )


def merge_automatic(tier: Tier, found: Iterable[Segment], settings: DiarizationSettings) -> Tier:
    """Put `found` in place of a tier's automatic segments, around what a person decided."""
    found = sorted(found, key=lambda segment: segment.start_s)
    kept = [segment for segment in tier.segments if not segment.is_automatic]
    decided = union(spans_of(kept), tier.rejected)
    pauses = union([pause for segment in found for pause in segment.pauses])
    sounds = subtract(union(spans_of(found)), union(pauses, decided))

    fresh: list[Segment] = []
    too_short: list[Segment] = []
    for segment in _joined(sounds, found, decided, settings.shortest_pause_s):
        brief = segment.duration_s < settings.shortest_segment_s - TOLERANCE_S
        (too_short if brief else fresh).append(segment)
    if written := [s for s in tier.segments if s.is_automatic and has_text(s)]:
        fresh = carry_text(written, fresh)
        too_short = list(clear_of(tuple(too_short), time_of(fresh)))
    segments = sorted([*kept, *fresh], key=lambda segment: segment.start_s)
    return replace(tier, segments=tuple(segments), too_short=tuple(too_short))


def carry_text(
    written: Iterable[Segment], fresh: list[Segment], *, keep_stranded: bool = True
) -> list[Segment]:
    """Move text onto the fresh segments that it overlaps. A segment that meets none may stay."""
    lane = Tier("", segments=tuple(fresh))
    texts = {index: [segment] for index, segment in enumerate(fresh)}
    stranded = []
    for old in written:
        if under := within(lane, (old.start_s, old.end_s)):
            pieces = fresh[under.start : under.stop]
            keeper = int(covered_s(time_of([old]), spans_of(pieces)).argmax())
            for index, piece in zip(under, share_text(old, pieces, keeper), strict=True):
                texts[index].append(piece)
        elif keep_stranded and is_written(old):
            stranded.append(old)
    return [*(with_text_of(fresh[index], sources) for index, sources in texts.items()), *stranded]


def _joined(sounds: Spans, found: list[Segment], decided: Spans, pause_s: float) -> list[Segment]:
    if not len(sounds):
        return []
    gaps = sounds.ravel()[1:-1].reshape(-1, 2)
    splits = (np.diff(gaps)[:, 0] >= pause_s - TOLERANCE_S) | (covered_s(decided, gaps) > 0)
    firsts = np.flatnonzero(np.r_[True, splits])
    origins = np.searchsorted(spans_of(found)[:, 0], sounds[:, 0], "right") - 1
    lengths_s = np.diff(sounds)[:, 0]
    weighted = np.array([segment.confidence for segment in found], float)[origins] * lengths_s
    confidences = np.add.reduceat(weighted, firsts) / np.add.reduceat(lengths_s, firsts)
    edges, pauses = sounds.tolist(), [(start, end) for start, end in gaps.tolist()]
    return [
        Segment(
            edges[first][0],
            edges[last][1],
            confidence=confidence,
            pauses=tuple(pauses[first:last]),
            origin=Origin.PROGRAM,
        )
        for first, last, confidence in zip(
            firsts.tolist(),
            [*(firsts[1:] - 1).tolist(), len(edges) - 1],
            confidences.round(3).tolist(),
            strict=True,
        )
    ]
