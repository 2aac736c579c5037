"""Whisper's tokens, which are runs of UTF-8 bytes, and gathering them into words."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from annotator.model.annotation import Word
from annotator.model.text import is_unspaced, word_key

MOST_REPEATS = 5
"""People repeat themselves too, so only a phrase that comes more often in a row is a loop."""
LONGEST_LOOP = 30
FASTEST_BYTE_S = 0.045

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + at): byte for at, byte in enumerate(b for b in range(256) if b not in _PRINTABLE)
}
"""The byte that each character of the vocabulary stands for, as in GPT-2."""


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        if (listed := folder / "vocabulary.json").exists():
            self._tokens: list[str] = json.loads(listed.read_bytes())
        else:  # as faster-whisper's models have it
            self._tokens = (folder / "vocabulary.txt").read_text(encoding="utf-8").split("\n")
        self.end = self._tokens.index("<|endoftext|>")
        """The number of the first token that is not text."""
        self.special = {t.strip("<|>"): n for n, t in enumerate(self._tokens[self.end :], self.end)}

    def pieces(self, tokens: Sequence[int]) -> list[bytes]:
        return [bytes(map(_BYTES.__getitem__, self._tokens[token])) for token in tokens]


def is_mark(piece: bytes) -> bool:
    """Tell whether a token is only punctuation, symbols or space."""
    text = piece.decode(errors="replace")
    return "\ufffd" not in text and all(unicodedata.category(c)[0] in "PSZ" for c in text)


def word_bounds(pieces: Sequence[bytes]) -> Iterator[range]:
    """Yield each word's tokens. One starts after a space, or anywhere in a script without any."""
    first = 0
    for at in range(1, len(pieces)):
        ahead = b"".join(pieces[at : at + 4])
        within_character = 0x80 <= ahead[0] < 0xC0
        if within_character or all(map(is_mark, pieces[first:at])):
            continue
        if ahead.startswith(b" "):  # French has a space before a question mark.
            alone = b"".join(pieces[at + 1 : at + 2])[:1] in (b"", b" ")
            starts = not (alone and is_mark(pieces[at]))
        else:
            after = ahead.decode(errors="ignore")[:1]
            before = b"".join(pieces[first:at]).decode(errors="ignore")[-1:]
            starts = after.isalnum() and (is_unspaced(after) or is_unspaced(before))
        if starts:
            yield range(first, at)
            first = at
    yield range(first, len(pieces))


def text_of(pieces: Sequence[bytes], word: range) -> str:
    return b"".join(pieces[word.start : word.stop]).decode(errors="ignore").strip()


def without_echoes(words: list[Word]) -> list[Word]:
    """Leave out a phrase's immediate repetition, if there was no time to say it twice."""
    keys = [word_key(word.text) for word in words]
    for at, length in product(range(len(words)), range(1, LONGEST_LOOP)):
        middle, end = at + length, at + 2 * length
        if keys[at:middle] == keys[middle:end] and end <= len(words):
            least_s = FASTEST_BYTE_S * len("".join(keys[at:middle]).encode())
            first_s, second_s = (
                sum(word.end_s - word.start_s for word in copy)
                for copy in (words[at:middle], words[middle:end])
            )
            if first_s + second_s < 2 * least_s or min(first_s, second_s) < least_s / 2:
                kept = words[at:middle] if first_s >= second_s else words[middle:end]
                return without_echoes([*words[:at], *kept, *words[end:]])
    return words


def without_loops(tokens: list[int]) -> list[int]:
    """Keep one round of each phrase that the decoder got stuck on.

    A long phrase is a loop from its third round on.
    """
    kept: list[int] = []
    at = 0
    while at < len(tokens):
        step = skipped = 1
        for length in range(1, LONGEST_LOOP + 1):
            phrase, rounds = tokens[at : at + length], 1
            while tokens[at + rounds * length : at + (rounds + 1) * length] == phrase:
                rounds += 1
            if rounds > (MOST_REPEATS if length < 6 else 2):
                step, skipped = length, rounds * length
                if tokens[at + skipped :] == phrase[: len(tokens) - at - skipped]:
                    skipped = len(tokens) - at  # The last round was cut short.
                break
        kept += tokens[at : at + step]
        at += skipped
    return kept
