"""Laying an existing transcript onto a session's segments, which stay as they are.

Where a recogniser has heard the speaker, the transcript's words take the times of those that they
repeat. Otherwise each utterance is shared out over the speech in its time, which its file states
or `turn_matching` finds. Such text gets no word times, and remembers the time of all the utterance.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, permutations

import numpy as np

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Origin, Segment, Tier, Word
from annotator.model.edits import lanes as lane_edits
from annotator.model.edits.splicing import within
from annotator.model.spans import Span, Spans
from annotator.model.text import (
    is_written,
    joined_text,
    matched,
    split_text,
    spread,
    with_own_words,
    word_key,
)
from annotator.model.transcript import ends_sentence
from annotator.transcription import turn_matching

LETTERS_A_SECOND = (2.5, 40.0)
"""Outside this pace, a transcript is not of the whole of this speech."""
MOST_MISFIT = 1.5
"""Over this cost a turn, the turns of a transcript without times do not match the speech."""
LEAST_HEARD = 0.8
LEAST_SHARED = 0.1
"""Recognised words place a transcript if they cover the first share of the speech. The two must
then have the second share of their pairs of words in common."""
MOST_UNKNOWN_NAMES = 4
GUESS_S = 5.0
"""Text that was placed by its length may have been spoken this far from its turn."""


@dataclass(frozen=True)
class Utterance:
    name: str
    """Empty where the transcript does not say."""
    text: str
    span: Span | None = None


def lay(annotation: Annotation, utterances: Sequence[Utterance]) -> tuple[Annotation, list[str]]:
    """Return the annotation with the text on its segments, and notes for the user."""
    lanes = [at for at, t in enumerate(annotation.tiers) if t.kind in SPEECH and t.segments]
    if not lanes:
        raise AnnotatorError("There are no segments to lay a transcript onto. Find the speakers.")
    speech = [segment for lane in lanes for segment in annotation.tiers[lane].segments]
    heard_s = sum(segment.duration_s for segment in speech if segment.recogniser)
    anchored = heard_s > LEAST_HEARD * spans.total_s(
        spans.subtract(annotation.time_of(*SPEECH), annotation.time_of(Kind.EXCLUDED))
    )
    timed, notes = all(each.span for each in utterances), []
    if timed:
        _require_same_time(annotation, utterances)
    if timed or anchored:
        owners = _owners(annotation, lanes, utterances, by_words=not timed)
        placed = [p for each in utterances for p in _placed(annotation, lanes, each, owners)]
    else:
        owners, placed = _matched_by_length(annotation, lanes, utterances)
        notes.append(
            "The transcript has no times, so its text was placed by the order and length of the "
            "turns. Check it, above all beside excluded ranges. It is surer to transcribe first."
        )
    kept = 0
    for lane in lanes:
        tier, own = annotation.tiers[lane], [each for each in placed if each.lane == lane]
        excluded = annotation.time_of(Kind.EXCLUDED)
        by_words = anchored and any(segment.words for segment in tier.segments)
        new = _by_words(tier, own, excluded) if by_words else _by_time(tier, own)
        kept += sum(is_written(tier.segments[index]) for index in new)
        segments = (s if is_written(s) else new.get(at, s) for at, s in enumerate(tier.segments))
        annotation = annotation.with_tier(lane, replace(tier, segments=tuple(segments)))
    if kept:
        notes.append(f"{kept} segments had someone's text already, and keep it.")
    return _named(annotation, owners, notes), notes


@dataclass(frozen=True)
class _Placed:
    lane: int
    words: list[str]
    time: Spans
    """The speech that it is shared out over."""
    span: Span
    """The time in which it may have been spoken."""


def _require_same_time(annotation: Annotation, utterances: Sequence[Utterance]) -> None:
    stated = spans.union([each.span for each in utterances if each.span])
    if 4 * spans.total_s(spans.intersect(stated, annotation.time_of(*SPEECH))) < spans.total_s(
        stated
    ):
        raise AnnotatorError(
            "The transcript's times do not fall on this recording's speech. It may belong to "
            "another recording."
        )


def _known(annotation: Annotation, lanes: list[int], names: Sequence[str]) -> dict[str, int]:
    """Return the lanes of those names that the session has too, and is sure of."""
    if len(lanes) == 1:
        return dict.fromkeys(names, lanes[0])
    sure = {word_key(t.name): at for at in lanes if (t := annotation.tiers[at]).is_identified}
    return {name: sure[word_key(name)] for name in names if word_key(name) in sure}


def _owners(
    annotation: Annotation, lanes: list[int], utterances: Sequence[Utterance], *, by_words: bool
) -> dict[str, int]:
    """Give each name the lane that shares most time with it, or most pairs of words."""

    def pairs(texts: list[str]) -> set[tuple[str, str]]:
        return set(pairwise(word_key(word) for text in texts for word in split_text(text)))

    names = [*dict.fromkeys(each.name for each in utterances if each.name)]
    heard = {lane: pairs([s.text for s in annotation.tiers[lane].segments]) for lane in lanes}
    said = pairs([each.text for each in utterances])
    everything = set().union(*heard.values())
    if by_words and len(said & everything) < LEAST_SHARED * min(len(said), len(everything)):
        raise AnnotatorError("The transcript does not say what was recognised in this recording.")
    shared: dict[tuple[str, int], float] = {}
    for name in names:
        own = [each for each in utterances if each.name == name]
        time = spans.union([each.span for each in own if each.span])
        words = pairs([each.text for each in own])
        for lane in lanes:
            shared[name, lane] = (
                len(words & heard[lane])
                if by_words
                else spans.total_s(spans.intersect(time, annotation.tiers[lane].spans))
            )
    owners = _known(annotation, lanes, names)
    ranked = sorted(shared, key=shared.__getitem__, reverse=True)
    for name, lane in ranked:
        if name not in owners and lane not in owners.values():
            owners[name] = lane
    return dict(reversed(ranked)) | owners


def _placed(
    annotation: Annotation, lanes: list[int], utterance: Utterance, owners: dict[str, int]
) -> list[_Placed]:
    """Place an utterance in its time. Without a name, it goes to whoever holds the floor."""
    words, span = split_text(utterance.text), utterance.span or (0.0, 0.0)

    def speech(lane: int) -> Spans:
        tier = annotation.tiers[lane]
        near = within(tier, span)
        return tier.spans[near.start : near.stop].clip(*span)

    if utterance.name:
        return [_Placed(owners[utterance.name], words, speech(owners[utterance.name]), span)]
    runs: list[tuple[Span, int]] = []
    taken = spans.as_spans([])
    for lane in sorted(lanes, key=lambda lane: -spans.total_s(speech(lane))):
        free = spans.subtract(spans.union(speech(lane)), taken)
        # A listener's brief sound, or the edge of the next turn, is not in this subtitle.
        if not len(taken) or spans.total_s(free) > turn_matching.BRIEF_S:
            runs += [((a, b), lane) for a, b in free.tolist()]
        taken = spans.union(taken, free)
    if not runs:
        lane = min(lanes, key=lambda lane: np.abs(annotation.tiers[lane].spans - span[0]).min())
        return [_Placed(lane, words, taken, span)]
    turns = [
        (lane, spans.as_spans([time for time, _ in group]))
        for lane, group in groupby(sorted(runs), key=lambda run: run[1])
    ]
    shares = _shared_out(words, [spans.total_s(time) for _, time in turns])
    return [_Placed(lane, s, time, span) for (lane, time), s in zip(turns, shares, strict=True)]


def _matched_by_length(
    annotation: Annotation, lanes: list[int], utterances: Sequence[Utterance]
) -> tuple[dict[str, int], list[_Placed]]:
    """Try each way to give the unknown names lanes, and keep the one whose turns fit best."""
    speech = turn_matching.Speech.of(annotation, lanes)
    letters = np.array([len(each.text) + 1 for each in utterances], float)
    names = [*dict.fromkeys(each.name for each in utterances)]
    known = _known(annotation, lanes, names)
    unknown = [name for name in names if name not in known]
    free = [lane for lane in lanes if lane not in known.values()]
    if len(unknown) > len(free) or len(free) > MOST_UNKNOWN_NAMES:
        speakers = ", ".join(annotation.tiers[lane].name for lane in lanes)
        raise AnnotatorError(
            f"The transcript has {', '.join(names)}, and the session has {speakers}. Give the "
            "speakers the same names in both."
        )
    misfit = AnnotatorError(
        "The transcript's turns do not match this recording's speech. If it covers only a part, "
        "transcribe first: it is then placed by its words."
    )
    if not LETTERS_A_SECOND[0] < letters.sum() / speech.durations_s.sum() < LETTERS_A_SECOND[1]:
        raise misfit
    tried = []
    for chosen in permutations(free, len(unknown)):
        owners = known | dict(zip(unknown, chosen, strict=True))
        of_turns = np.array([owners[each.name] for each in utterances])
        tried.append((*turn_matching.match(speech, of_turns, letters), owners))
    cost, times, owners = min(tried, key=lambda each: each[0])
    if cost > MOST_MISFIT * len(utterances) + 0.1 * speech.durations_s.sum():
        raise misfit
    return owners, [
        _Placed(owners[u.name], split_text(u.text), t, (t[0, 0] - GUESS_S, t[-1, 1] + GUESS_S))
        for u, t in zip(utterances, times, strict=True)
    ]


def _shared_out(words: list[str], lengths_s: Sequence[float]) -> list[list[str]]:
    """Divide words in proportion to the lengths, at punctuation where some is near."""
    ends = np.cumsum([0, *(len(word) + 1 for word in words)])
    marks = [0, *(16 if ends_sentence(w) else 8 * (not w[-1].isalnum()) for w in words)]
    cuts, left_s = [0], sum(lengths_s)
    for length_s in lengths_s[:-1]:
        done = ends[cuts[-1]]
        wanted = done + (ends[-1] - done) * length_s / max(left_s, 1e-9)
        pull = np.minimum(marks, wanted - done)
        cuts.append(cuts[-1] + int((np.abs(ends - wanted) - pull)[cuts[-1] :].argmin()))
        left_s -= length_s
    return [words[a:b] for a, b in pairwise([*cuts, len(words)])]


def _nearest(tier: Tier, time_s: float) -> int:
    after = bisect_right(tier.segments, time_s, key=lambda segment: segment.start_s)
    return min(
        range(max(after - 1, 0), min(after + 1, len(tier.segments))),
        key=lambda at: max(tier.segments[at].start_s - time_s, time_s - tier.segments[at].end_s),
    )


def _by_time(tier: Tier, placed: Sequence[_Placed]) -> dict[int, Segment]:
    texts: dict[int, list[tuple[list[str], Span]]] = defaultdict(list)
    for each in placed:
        lengths_s: dict[int, float] = defaultdict(float)
        for start_s, end_s in each.time.tolist() or [each.span]:
            lengths_s[_nearest(tier, (start_s + end_s) / 2)] += end_s - start_s
        for index, words in zip(
            lengths_s, _shared_out(each.words, [*lengths_s.values()]), strict=True
        ):
            if words:
                texts[index].append((words, each.span))
    return {
        index: replace(
            tier.segments[index],
            text=joined_text(word for words, _ in parts for word in words),
            words=(),
            text_span=(float(min(s[0] for _, s in parts)), float(max(s[1] for _, s in parts))),
        )
        for index, parts in texts.items()
    }


def _by_words(tier: Tier, placed: Sequence[_Placed], excluded: Spans) -> dict[int, Segment]:
    """Time the words by the recognised ones. Those that may be from excluded time are left out."""
    heard = [word for segment in tier.segments for word in segment.words]
    texts = [word for each in placed for word in each.words]
    known = {(word.start_s, word_key(word.text)) for word in heard}
    words = matched(heard, texts, Origin.IMPORT)
    sure = [(word.start_s, word_key(word.text)) in known for word in words]
    shares: dict[int, list[Word]] = defaultdict(list)
    for is_sure, group in groupby(range(len(words)), sure.__getitem__):
        run = [*group]
        kept = words[run[0] : run[-1] + 1]
        if not is_sure:
            from_s = words[run[0] - 1].end_s if run[0] else 0.0
            until_s = words[run[-1] + 1].start_s if run[-1] + 1 < len(words) else np.inf
            if len(spans.intersect(excluded, spans.as_spans((from_s, until_s)))):
                continue
            kept = _onto_speech(tier, kept, (from_s, until_s))
        for word in kept:
            index = _nearest(tier, (word.start_s + word.end_s) / 2)
            shares[index].append(replace(word, confidence=None, origin=Origin.IMPORT))
    # Between the transcript's first and last word, the recogniser's own words make way.
    covered = range(min(shares), max(shares) + 1) if shares else ()
    return {index: with_own_words(tier.segments[index], shares[index]) for index in covered}


def _onto_speech(tier: Tier, words: list[Word], gap: Span) -> list[Word]:
    """Move words whose times were guessed onto the speech in their gap, unless they are on it."""
    near = within(tier, gap)
    speech = spans.union(tier.spans[near.start : near.stop].clip(*gap))
    times = spans.as_spans([(word.start_s, word.end_s) for word in words])
    if not len(speech) or (spans.covered_s(speech, times) > np.diff(times)[:, 0] / 2).all():
        return words
    shares = _shared_out([word.text for word in words], np.diff(speech)[:, 0].tolist())
    return [
        w for texts, span in zip(shares, speech.tolist(), strict=True) for w in spread(texts, span)
    ]


def _named(annotation: Annotation, owners: dict[str, int], notes: list[str]) -> Annotation:
    """Give the transcript's names to speakers who have none for certain."""
    lanes = [*owners.values()]
    names = {
        lane: name
        for name, lane in owners.items()
        if lanes.count(lane) == 1
        and annotation.tiers[lane].kind is Kind.SPEAKER
        and not annotation.tiers[lane].is_identified
    }
    after = [
        names.get(at, t.name).casefold()
        for at, t in enumerate(annotation.tiers)
        if t.kind is Kind.SPEAKER
    ]
    if not names or len(set(after)) < len(after):
        return annotation
    changes = (f"{annotation.tiers[lane].name} is {name}" for lane, name in names.items())
    notes.append(f"By the transcript, {' and '.join(changes)}.")
    return lane_edits.rename(annotation, names)
