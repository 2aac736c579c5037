"""A segment's text and words, and what becomes of them when it is edited.

A person's text is never copied and never lost. Words with times go where they were spoken. Text
without times stays whole on one piece, and remembers the time that it was written for: if any of
that time is excluded later, the text is too. Only a recogniser's words are ever dropped, with the
time that they were heard in.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from annotator.model.annotation import Origin, Segment, Word
from annotator.model.spans import Span

DOUBTFUL_WORD_BELOW = 0.4
UNHEARD_S = 0.3
"""A segment that grows by more than this is transcribed again."""
SHORTEST_WORD_S = 0.04
NO_WORDS = "…"
"""What stands for a segment without text, among others that have some."""

_UNSPACED = "\u0e00-\u0eff\u0f00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uff65"
"""Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese put no space between words."""
_WITHIN_UNSPACED = re.compile(f"(?<=[{_UNSPACED}])\0(?=[{_UNSPACED}])")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_SYLLABIC = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[「『（]*[{_SYLLABIC}][^\w\s「『（]*|[^\s{_SYLLABIC}]+(?: [?!:;»]+(?!\S))*")


def is_unspaced(character: str) -> bool:
    return _IS_UNSPACED.match(character) is not None


def joined_text(texts: Iterable[str]) -> str:
    """Join words with spaces, except within a script that has none."""
    return _WITHIN_UNSPACED.sub("", "\0".join(filter(None, texts))).replace("\0", " ")


def split_text(text: str) -> list[str]:
    """Return the words of a text with their punctuation. A Chinese character counts as one."""
    return _WORD.findall(text)


def word_key(text: str) -> str:
    """Return a word without its case, punctuation and spaces, for comparing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    if folded.isalnum():
        return folded
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LMN")


def text_span(segment: Segment) -> Span:
    """Return the time in which anything that the segment's text says may have been spoken."""
    start_s, end_s = segment.text_span or (segment.start_s, segment.end_s)
    return min(start_s, segment.start_s), max(end_s, segment.end_s)


def has_text(segment: Segment) -> bool:
    """Tell whether anything is written on it. A person's clearing of its text counts."""
    return bool(segment.text or segment.comment or segment.text_edited)


def is_written(segment: Segment) -> bool:
    """Tell whether its text comes from a person or a file, so that no recogniser may replace it."""
    if segment.text_edited or not segment.words:
        return has_text(segment)
    return any(word.origin is not Origin.PROGRAM for word in segment.words)


def is_doubtful(word: Word) -> bool:
    return word.confidence is not None and word.confidence < DOUBTFUL_WORD_BELOW


def words_of(segment: Segment) -> tuple[Word, ...]:
    """Return its words. Those of a text without times are spread evenly over the segment."""
    return segment.words or spread(split_text(segment.text), (segment.start_s, segment.end_s))


def spread(texts: Sequence[str], span: Span, origin: Origin = Origin.IMPORT) -> tuple[Word, ...]:
    """Share a stretch of time among words, by their lengths."""
    ends = [0, *accumulate(len(text) + 1 for text in texts)]
    step_s = (span[1] - span[0]) / max(ends[-1], 1)
    return tuple(
        Word(round(span[0] + a * step_s, 3), round(span[0] + b * step_s, 3), text, None, origin)
        for text, (a, b) in zip(texts, pairwise(ends), strict=True)
    )


def fitted(words: Sequence[Word], span: Span) -> list[Word]:
    """Move words as little as it takes for them to lie in a stretch, in order, with a length."""
    least_s = min(SHORTEST_WORD_S, (span[1] - span[0]) / max(len(words), 1))
    placed, free_s = [], span[0]
    for left, word in zip(range(len(words) - 1, -1, -1), words, strict=True):
        latest_s = span[1] - left * least_s
        start_s = max(min(word.start_s, latest_s - least_s), free_s)
        free_s = min(max(word.end_s, start_s + least_s), latest_s)
        same = abs(start_s - word.start_s) + abs(free_s - word.end_s) < 1e-9
        free_s = word.end_s if same and word.end_s <= span[1] else min(round(free_s, 9), span[1])
        placed.append(replace(word, start_s=start_s, end_s=free_s))
    return placed


def with_words(segment: Segment, words: Iterable[Word]) -> Segment:
    words = tuple(words)
    return replace(segment, text=joined_text(w.text for w in words), words=words, text_span=None)


def without_text(segment: Segment) -> Segment:
    return replace(segment, text="", words=(), text_span=None, comment="")


def retyped(segment: Segment, text: str) -> Segment:
    """Return speech with a person's text. The words that stay keep their times."""
    if text == segment.text and (segment.words or not segment.text_span):
        return segment
    if not segment.words:
        return replace(segment, text=text, text_span=None, text_edited=True)
    spoken = segment.words[0].start_s, max(word.end_s for word in segment.words)
    words = fitted(matched(segment.words, split_text(text), Origin.PERSON), spoken)
    return replace(with_words(segment, words), text=text if words else "", text_edited=True)


def run_text(segments: Iterable[Segment]) -> str:
    """Return the text of consecutive segments, to be corrected as one."""
    return joined_text(word.text for segment in segments for word in _shown_words(segment))


def retyped_run(segments: Sequence[Segment], text: str) -> list[str]:
    """Return each segment's share of a correction of their `run_text`."""
    shares: list[list[str]] = [[] for _ in segments]
    old = [word for segment in segments for word in _shown_words(segment)]
    for word in matched(old, split_text(text), Origin.PERSON):
        if word.text != NO_WORDS:
            shares[_nearest(segments, word)].append(word.text)
    return [
        segment.text if share == [word.text for word in words_of(segment)] else joined_text(share)
        for segment, share in zip(segments, shares, strict=True)
    ]


def _shown_words(segment: Segment) -> list[Word]:
    span = segment.start_s, segment.end_s
    return fitted(words_of(segment), span) or [Word(*span, NO_WORDS)]


def _nearest(segments: Sequence[Segment], word: Word) -> int:
    middle_s = (word.start_s + word.end_s) / 2
    distances_s = [max(each.start_s - middle_s, middle_s - each.end_s) for each in segments]
    return distances_s.index(min(distances_s))


def matched(timed: Sequence[Word], texts: Sequence[str], origin: Origin) -> list[Word]:
    """Give new words the times of the old ones that they repeat, replace or lie between."""
    keys = [word_key(word.text) for word in timed], [*map(word_key, texts)]
    words: list[Word] = []
    for change, a, b, c, d in SequenceMatcher(None, *keys).get_opcodes():
        if change == "equal" or b - a == d - c:
            words += (
                old if old.text == text else Word(old.start_s, old.end_s, text, None, origin)
                for old, text in zip(timed[a:b], texts[c:d], strict=True)
            )
        elif a < b:
            words += spread(texts[c:d], (timed[a].start_s, timed[b - 1].end_s), origin)
        else:
            before_s = timed[a - 1].end_s if a else timed[0].start_s
            after_s = timed[a].start_s if a < len(timed) else before_s
            words += spread(texts[c:d], (before_s, max(before_s, after_s)), origin)
    return words


def with_text_of(segment: Segment, sources: Iterable[Segment]) -> Segment:
    """Return the segment with the sources' text, in order, in place of its own."""
    sources = list(sources)
    segment = _with_history_of(segment, sources)
    written = [source for source in sources if source.text or source.comment]
    if not written:
        return without_text(segment) if has_text(segment) else segment
    starts_s, ends_s = zip(*map(text_span, written), strict=True)
    inside = segment.start_s <= min(starts_s) and max(ends_s) <= segment.end_s
    timed = all(source.words for source in written)
    words = [word for source in written for word in source.words] if timed else []
    merged = replace(
        segment,
        text=joined_text(source.text for source in written),
        words=tuple(words),
        text_span=None if inside else (min(starts_s), max(ends_s)),
        comment=" ".join(source.comment for source in written if source.comment),
    )
    kept = sorted(_still_spoken(merged, words), key=lambda word: word.start_s)
    return (
        merged if kept == words else replace(with_words(merged, kept), text_span=merged.text_span)
    )


def share_text(whole: Segment, pieces: Sequence[Segment], keeper: int) -> list[Segment]:
    """Return the pieces with the text of `whole` shared out. Untimed text goes to the `keeper`."""
    if not whole.words:
        blank = without_text(whole)
        return [with_text_of(p, [whole if at == keeper else blank]) for at, p in enumerate(pieces)]
    shares: list[list[Word]] = [[] for _ in pieces]
    for word in whole.words:
        shares[_nearest(pieces, word)].append(word)
    heirs = (_with_history_of(piece, [whole]) for piece in pieces)
    return [
        with_own_words(piece, _still_spoken(piece, words))
        for piece, words in zip(heirs, shares, strict=True)
    ]


def with_own_words(segment: Segment, words: Sequence[Word]) -> Segment:
    """Return the segment with these words, and a note of any time that they reach beyond it."""
    segment = with_words(segment, words)
    if not segment.words:
        return segment
    span = segment.words[0].start_s, max(word.end_s for word in segment.words)
    inside = segment.start_s <= span[0] and span[1] <= segment.end_s
    return segment if inside else replace(segment, text_span=span)


def _still_spoken(segment: Segment, words: Sequence[Word]) -> list[Word]:
    """Leave out a recogniser's words that lie outside the segment, unless a person went over it."""
    return [
        word
        for word in words
        if segment.text_edited
        or word.origin is not Origin.PROGRAM
        or (segment.start_s < word.end_s and word.start_s < segment.end_s)
    ]


def _with_history_of(segment: Segment, sources: list[Segment]) -> Segment:
    """Say who has heard and corrected a segment that is made from these."""
    heard = [source for source in sources if source.recogniser]
    heard_s = sum(
        max(min(each.end_s, segment.end_s) - max(each.start_s, segment.start_s), 0)
        for each in heard
    )
    recogniser = heard[0].recogniser if heard and segment.duration_s - heard_s <= UNHEARD_S else ""
    language = next((source.language for source in sources if source.language), "")
    edited = any(source.text_edited for source in sources)
    if (recogniser, language, edited) == (
        segment.recogniser,
        segment.language,
        segment.text_edited,
    ):
        return segment
    return replace(segment, recogniser=recogniser, language=language, text_edited=edited)
