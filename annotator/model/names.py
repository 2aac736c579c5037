"""Names that must not be passed on: finding them in text, replacing them, and when they are said.

Missing a name is worse than muting a word too many. So a name is found in any case, with or without
its accents, before an s, and by each of its parts. In scripts that join prefixes or have no spaces,
it is found inside words too.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from itertools import pairwise

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Origin, Segment, Word
from annotator.model.spans import Span, Spans
from annotator.model.text import joined_text, text_span

MARGIN_S = 0.2
"""So much is muted on each side of a name, since a word's times are never exact."""
SPOKEN = (*SPEECH, Kind.OTHER)
"""An imported tier may hold a transcript too."""
LEAST_LIKENESS = 0.75

_CASED = "a-z\u00df-\u02af\u0370-\u058f\u1e00-\u1fff"
"""Latin, Greek, Cyrillic and Armenian letters, once they are folded."""
_UNMARKED = str.maketrans("łøđıħ’ʼ`´", "lodih''''")
_WORD = re.compile(r"[^\W\d_]{2,}")


class Names:
    """The chosen names, each with what stands in for it."""

    def __init__(self, chosen: Mapping[str, str] | Iterable[str] = ()) -> None:
        """Take names, or names with their replacements. An empty one becomes `[name 1]`."""
        chosen = [chosen] if isinstance(chosen, str) else chosen
        given = chosen if isinstance(chosen, Mapping) else dict.fromkeys(chosen, "")
        self.stand_ins = {
            name.strip(): new.strip() or f"[name {number}]"
            for number, (name, new) in enumerate(given.items(), 1)
        }
        forms = {pattern: name for name in self.stand_ins for pattern in _parts(name)}
        forms |= {_pattern(name): name for name in self.stand_ins}
        longest_first = sorted(forms, key=len, reverse=True)
        self._owners = [forms[pattern] for pattern in longest_first]
        self._pattern = re.compile("|".join(f"({each})" for each in longest_first) or "(?!)")
        for new in given.values():
            if found := self.found_in(new):
                raise AnnotatorError(f"The replacement “{new}” would give away “{found[0]}”.")

    def __bool__(self) -> bool:
        return bool(self.stand_ins)

    def found_in(self, text: str) -> list[str]:
        return [name for _, _, name in self._matches(text)]

    def replaced(self, text: str) -> str:
        for start, end, name in reversed([*self._matches(text)]):
            text = text[:start] + self.stand_ins[name] + text[end:]
        return text

    def replaced_words(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        """Replace the names among timed words. A name of several words becomes one."""
        new = list(words)
        for run in reversed(self._runs(words)):
            text = self.replaced(joined_text(word.text for word in words[run]))
            new[run] = [replace(words[run.start], end_s=words[run][-1].end_s, text=text)]
        return tuple(new)

    def mentions(self, annotation: Annotation) -> Counter[str]:
        """Count how often each name is said."""
        return Counter(name for each in _spoken(annotation) for name in self.found_in(each.text))

    def times(self, annotation: Annotation) -> Spans:
        """Return all the time in which a name may be heard.

        The annotation must not be redacted, since that takes away text from outside a range too.
        """
        said = [span for segment in _spoken(annotation) for span in self._times_in(segment)]
        return spans.union([(start_s - MARGIN_S, end_s + MARGIN_S) for start_s, end_s in said])

    def lookalikes(self, annotation: Annotation) -> list[str]:
        """Return the capitalised words that are spelt nearly like a name, and are not found."""
        words = {word for each in _spoken(annotation) for word in _WORD.findall(each.text)}
        others = {_folded(w): w for w in sorted(words) if w[0].isupper() and not self.found_in(w)}
        parts = {part for name in self.stand_ins for part in _WORD.findall(_folded(name))}
        close = (get_close_matches(part, others, 5, LEAST_LIKENESS) for part in parts)
        return sorted({others[each] for matches in close for each in matches})

    def _times_in(self, segment: Segment) -> Iterator[Span]:
        words, (start_s, end_s) = segment.words, text_span(segment)
        runs = self._runs(words)
        if len(self.found_in(segment.text)) > len(self.found_in(_text_of(words))):
            yield start_s, end_s
        # A word that was typed has only a guessed time, between those that were heard or imported.
        heard = segment.recogniser or any(word.origin is Origin.PROGRAM for word in words)
        sure = Origin.PROGRAM if heard else Origin.IMPORT
        for run in runs:
            before = (w.start_s for w in reversed(words[: run.start + 1]) if w.origin is sure)
            after = (w.end_s for w in words[run.stop - 1 :] if w.origin is sure)
            yield next(before, start_s), next(after, end_s)
            yield from ((word.start_s, word.end_s) for word in words[run])

    def _runs(self, words: tuple[Word, ...]) -> list[slice]:
        """Return each run of words that holds a name, or several that share a word."""
        text, places, end = _text_of(words), [], 0
        if not (matches := [*self._matches(text)]):
            return []
        for word in words:
            start = text.index(word.text, end)
            places.append((start, end := start + len(word.text)))
        runs: list[slice] = []
        for start, end, _ in matches:
            held = [at for at, (a, b) in enumerate(places) if a < end and start < b]
            first = runs.pop().start if runs and runs[-1].stop > held[0] else held[0]
            runs.append(slice(first, held[-1] + 1))
        return runs

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield where each name starts and ends in a text, and which one it is."""
        places: list[int] = []
        for match in self._pattern.finditer(_folded(text) if self else ""):
            places = places or [*(at for at, c in enumerate(text) for _ in _fold(c)), len(text)]
            end = max(places[match.end()], places[match.end() - 1] + 1)
            yield places[match.start()], end, self._owners[(match.lastindex or 0) - 1]


def typed_names(text: str) -> dict[str, str]:
    """Read a list such as `Anna Miller=Client, Leeds`, as names with any replacements."""
    entries = (each.partition("=") for each in re.split(r"[,;\n，、،]", text) if each.strip())
    return {name.strip(): new.strip() for name, _, new in entries}


def likely_names(annotation: Annotation) -> Counter[str]:
    """Count the words of the speech that are capitalised within a sentence, and never small."""
    texts = [
        segment.text
        for tier in annotation.tiers
        if tier.kind in SPEECH
        for segment in tier.segments
    ]
    everywhere = Counter(word for text in texts for word in _WORD.findall(text))
    within = {
        word[0]
        for text in texts
        for before, word in pairwise(re.finditer(r"[^\W_]+", text))
        if before[0].istitle() or not re.search(r"[.?!:…]", text[before.end() : word.start()])
    }
    names = (word for word in sorted(within) if word.istitle() and word.lower() not in everywhere)
    return Counter({name: everywhere[name] for name in names if name in everywhere})


def _spoken(annotation: Annotation) -> Iterator[Segment]:
    return (each for tier in annotation.tiers if tier.kind in SPOKEN for each in tier.segments)


def _text_of(words: Iterable[Word]) -> str:
    return joined_text(word.text for word in words)


@cache
def _fold(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character.translate(_UNMARKED)).casefold()
    return "".join(c for c in plain if unicodedata.category(c) not in ("Mn", "Cf")).translate(
        _UNMARKED
    )


def _folded(text: str) -> str:
    return "".join(map(_fold, text))


def _parts(name: str) -> list[str]:
    """Return a pattern for each part of a name, but not for an initial or a particle like “van”."""
    parts = [part for part in re.split(r"[\s,_–-]+", name) if len(_folded(part).strip("'.")) > 1]
    return [_pattern(p) for p in parts if _WORD.search(p) and (name.islower() or not p.islower())]


def _pattern(name: str) -> str:
    if not (pieces := re.findall(r"[^\W_]+", _folded(name))):
        raise AnnotatorError(f"“{name}” is not a name: it has no letter or digit.")
    body = r"[\W_]*".join(pieces)
    is_cased, plural = re.compile(f"[{_CASED}]").match, "s?" * (len(body) > 2)
    before = f"(?<![{_CASED}])" if is_cased(body[0]) else r"(?<!\d)" * body[0].isdigit()
    after = f"(?={plural}(?![{_CASED}]))" if is_cased(body[-1]) else r"(?!\d)" * body[-1].isdigit()
    return before + body + after
