"""The tiers of words that go with the speakers' tiers in a TextGrid or an ELAN file.

`Client (words)` has an interval for each word of `Client`. On reading, its words go back into that
tier's segments, so it is never taken for one more speaker.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from annotator.formats.raw_annotation import RawAnnotation, RawTier, in_order
from annotator.formats.tier_mapping import vocabulary
from annotator.model import spans
from annotator.model.annotation import Annotation, Origin, Segment, Word, spans_of
from annotator.model.text import fitted, joined_text, matched, retyped, split_text, word_key

SUFFIX = " (words)"


def word_intervals(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    """Return the timed words of a lane's segments, each within its segment."""
    return tuple(
        Segment(word.start_s, word.end_s, word.text)
        for segment in segments
        for word in fitted(segment.words, (segment.start_s, segment.end_s))
    )


def folded(
    source: RawAnnotation, exported: Annotation | RawAnnotation | None = None
) -> RawAnnotation:
    """Put each tier of words into the tier that it is named after.

    Where a label and its words differ, the label holds, unless it is still as it was `exported`.
    """
    names = [tier.name for tier in source.tiers]
    before = {
        (round(s.start_s, 6), round(s.end_s, 6), s.text): joined_text(w.text for w in s.words)
        for tier in (exported.tiers if exported else ())
        for s in tier.segments
        if s.words
    }
    tiers: dict[int, RawTier] = dict(enumerate(source.tiers))
    for index, tier in enumerate(source.tiers):
        owner = tier.name.removesuffix(SUFFIX)
        if owner != tier.name and names.count(owner) == names.count(tier.name) == 1:
            if (speech := tiers.get(names.index(owner))) is None:
                continue
            segments = _with_words(in_order(speech.segments), tier.segments, before)
            # Another program's words may lie between the labels, and must not be lost.
            spoken = spans.union(spans_of(speech.segments))
            inside = spans.contains(spoken, spans_of(tier.segments).mean(axis=1)).all()
            if (inside or exported) and _holds(segments, tier.segments):
                tiers[names.index(owner)] = replace(speech, segments=segments)
                del tiers[index]
    return source if len(tiers) == len(names) else replace(source, tiers=tuple(tiers.values()))


def as_edited(own: Segment, edited: Segment) -> Segment:
    """Return a session's segment with the changes that were made to its exported text and words."""
    if not (own.words and edited.words):
        return own if edited.text == own.text else retyped(own, edited.text)

    def key(word: Word | Segment) -> tuple[float, float, str]:
        return round(word.start_s, 6), round(word.end_s, 6), word.text

    exported = dict(zip(map(key, word_intervals([own])), own.words, strict=True))
    words = tuple(exported.get(key(w)) or replace(w, origin=Origin.PERSON) for w in edited.words)
    if (edited.text, words) == (own.text, own.words):
        return own
    return replace(own, text=edited.text, words=words, text_edited=True)


def _holds(segments: Sequence[Segment], words: Sequence[Segment]) -> bool:
    """Tell whether the words belong to these labels, as opposed to labels such as `speech`."""
    return not words or any(segment.words for segment in segments)


def _with_words(
    segments: list[Segment],
    intervals: Sequence[Segment],
    exported: Mapping[tuple[float, float, str], str],
) -> tuple[Segment, ...]:
    starts_s = [segment.start_s for segment in segments]
    shares: list[list[Word]] = [[] for _ in segments]
    for each in in_order(intervals):
        at = bisect_right(starts_s, middle_s := (each.start_s + each.end_s) / 2) - 1
        if at >= 0 and middle_s <= segments[at].end_s and each.text.strip():
            shares[at].append(Word(each.start_s, each.end_s, each.text.strip()))

    def settled(segment: Segment, words: list[Word]) -> Segment:
        text = joined_text(word.text for word in words)
        was = exported.get((round(segment.start_s, 6), round(segment.end_s, 6), segment.text))
        if words and was not in (None, text):
            return replace(segment, text=text, words=tuple(words))
        if "".join(text.split()) != "".join(segment.text.split()):
            wordless = vocabulary.is_speech(segment.text) or not word_key(segment.text)
            typed = split_text(segment.text)
            words = matched(words, typed, Origin.IMPORT) if words and not wordless else []
            words = fitted(words, (segment.start_s, segment.end_s))
        return replace(segment, words=tuple(words))

    return tuple(map(settled, segments, shares, strict=True))
