"""What becomes of a segment's text when the segment is resized, divided or joined to others.

Text is never copied and never lost. Words with times go where they were spoken. Text without times
stays whole on one piece, and remembers the time that it was written for: if any of that time is
excluded later, the text is too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from annotator.model.annotation import Segment, Word
from annotator.model.spans import Span


def text_span(segment: Segment) -> Span:
    """Return the time in which anything that the segment's text says may have been spoken."""
    start_s, end_s = segment.text_span or (segment.start_s, segment.end_s)
    return min(start_s, segment.start_s), max(end_s, segment.end_s)


def has_text(segment: Segment) -> bool:
    return bool(segment.text or segment.comment)


def with_words(segment: Segment, words: Iterable[Word]) -> Segment:
    words = tuple(words)
    return replace(segment, text=" ".join(word.text for word in words), words=words, text_span=None)


def without_text(segment: Segment) -> Segment:
    return replace(segment, text="", words=(), text_span=None, comment="")


def with_text_of(segment: Segment, sources: Iterable[Segment]) -> Segment:
    """Return the segment with the sources' text, in order, in place of its own."""
    written = list(filter(has_text, sources))
    if not written:
        return without_text(segment) if has_text(segment) else segment
    starts_s, ends_s = zip(*map(text_span, written), strict=True)
    timed = all(source.words for source in written)
    inside = segment.start_s <= min(starts_s) and max(ends_s) <= segment.end_s
    return replace(
        segment,
        text=" ".join(source.text for source in written if source.text),
        words=tuple(word for source in written for word in source.words) if timed else (),
        text_span=None if inside else (min(starts_s), max(ends_s)),
        comment=" ".join(source.comment for source in written if source.comment),
    )


def share_text(whole: Segment, pieces: Sequence[Segment], keeper: int) -> list[Segment]:
    """Return the pieces with the text of `whole` shared out. Untimed text goes to the `keeper`."""
    if not whole.words:
        return [with_text_of(piece, [whole] * (at == keeper)) for at, piece in enumerate(pieces)]

    def nearest(word: Word) -> Segment:
        middle_s = (word.start_s + word.end_s) / 2
        return min(pieces, key=lambda piece: max(piece.start_s - middle_s, middle_s - piece.end_s))

    return [with_words(p, (word for word in whole.words if nearest(word) is p)) for p in pieces]
