"""Measures of what was said: counts, questions, lexical diversity, and a lab's own dictionary."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from annotator.measures.tables import Numbers, ratio
from annotator.model.annotation import Segment
from annotator.model.spans import Indices
from annotator.model.text import split_text, word_key

MATTR_WORDS = 50
"""The window of the moving-average type-token ratio (Covington and McFall 2010)."""
LEAST_TRANSCRIBED = 0.9
"""A row gets language measures if this share of its speech has text or was listened to."""
BRIEF_S = 1.0
"""In a transcript, speech as short as this may be without words, as a skipped “mhm” is."""
LONGEST_PHRASE = 6

STYLE_CATEGORIES = (
    ("ppron",),
    ("ipron",),
    ("article",),
    ("conj",),
    ("prep", "preps"),
    ("auxverb",),
    ("adverb", "adverbs"),
    ("negate",),
    ("quant", "quantity"),
)
"""The function words of language style matching (Ireland and Pennebaker 2010), as LIWC has them."""

_QUESTION = re.compile(r"[?？؟\u037e][?？!]*")
_REMARK = re.compile(r"\([^()]*\)+|\[[^\[\]]*\]|</?[^<>]*>")
_HUM = re.compile(r"[mh]*m[mh]*|([uao]+h+|h+u+h+|u+h*m+)+|a+ha+|e+h+m*")
_CONTINUERS = {
    "en": "yeah yes yep yup ok okay right sure alright isee wow really exactly true good gotit",
    "de": "ja jo okay ok genau gut achso ach stimmt richtig klar verstehe",
    "nl": "ja oke oké okay ok precies juist goed klopt",
    "fr": "oui ouais daccord ok okay voilà bon jevois bien",
    "es": "sí si ya claro vale ok okay ajá bueno entiendo exacto",
    "pt": "sim pois certo tá claro ok okay aham entendi é",
    "it": "sì si certo ok okay esatto capisco già bene",
    "pl": "tak no dobrze jasne okej ok rozumiem właśnie",
    "sv": "ja jo okej ok precis just visst",
    "da": "ja jo okay ok nå præcis",
    "no": "ja jo okei ok akkurat nettopp",
    "fi": "joo niin juu aivan okei ok kyllä",
    "ru": "да угу ага так понятно хорошо ясно",
    "he": "כן אוקיי אהה נכון בסדר אהא",
    "tr": "evet hıhı tamam anladım peki",
    "ja": "は い う ん え そ はい うん ええ そう",
    "zh": "嗯 对 對 是 的 好 哦 啊",
}
"""What listeners say to show that they follow (Yngve 1970; Schegloff 1982), besides a hum."""


@dataclass(frozen=True)
class Dictionary:
    """A lab's word categories, as in a file of LIWC's format."""

    name: str
    categories: tuple[str, ...]
    entries: Mapping[str, tuple[int, ...]]
    """The categories of each word or phrase, as `tokens` joined by spaces. A last * is any end."""

    @cached_property
    def columns(self) -> list[str]:
        return [f"dict_{category}_share" for category in self.categories]

    @cached_property
    def _openers(self) -> set[str]:
        return {entry.split()[0] for entry in self.entries if " " in entry}

    @cached_property
    def _known(self) -> dict[str, tuple[int, ...] | None]:
        return {}

    def counts(self, words: Sequence[str]) -> Numbers:
        """Count the words of each category. The longest entry that matches holds."""
        found: list[int] = []
        at = 0
        while at < len(words):
            longest = min(LONGEST_PHRASE, len(words) - at) if words[at] in self._openers else 1
            for length in range(longest, 0, -1):
                if (categories := self._match(" ".join(words[at : at + length]))) is not None:
                    found += categories * length
                    break
            at += length
        return np.bincount(np.array(found, np.intp), minlength=len(self.categories)).astype(float)

    def _match(self, phrase: str) -> tuple[int, ...] | None:
        if phrase not in self._known:
            ends = range(len(phrase), phrase.rfind(" ") + 1, -1)
            forms = (phrase, *(f"{phrase[:end]}*" for end in ends))
            self._known[phrase] = next((self.entries[f] for f in forms if f in self.entries), None)
        return self._known[phrase]


@lru_cache(8192)
def tokens(text: str) -> tuple[str, ...]:
    """Return a text's words in lower case, without punctuation or remarks such as (laughs).

    An apostrophe within a word stays, or “we'll” would be “well”.
    """
    pieces = split_text(re.sub(r"[—–…/]|\.\.+|--", " ", _REMARK.sub(" ", text)))
    keys = ("'".join(filter(None, map(word_key, re.split("['’]", piece)))) for piece in pieces)
    return tuple(filter(None, keys))


def is_question(segment: Segment) -> bool:
    """Tell whether its text ends in a question mark."""
    return _QUESTION.search(segment.text.rstrip(" \"'”»)")[-2:]) is not None


def heard_as(segment: Segment) -> bool | None:
    """Tell whether its words are only those of a listener, such as “mm-hm” or “I see”.

    Returns None without words, or if they may be such words in a language that is not listed.
    """
    words = [word.replace("'", "") for word in tokens(segment.text)]
    if not words:
        return None
    known = _CONTINUERS.get(segment.language or "en", "").split()
    paired = {
        at + n for at, pair in enumerate(pairwise(words)) for n in (0, 1) if "".join(pair) in known
    }
    if all(
        at in paired or word in known or (len(word) < 12 and _HUM.fullmatch(word))
        for at, word in enumerate(words)
    ):
        return True
    return False if segment.language in _CONTINUERS or len(words) > 3 else None


def columns(
    segments: Sequence[Segment],
    durations_s: Numbers,
    rows: Indices,
    count: int,
    dictionary: Dictionary | None = None,
    *,
    diversity: bool = False,
) -> dict[str, Numbers]:
    """Return the language columns of `count` rows, given each segment's row or -1.

    A row whose speech is not transcribed has NaN. `diversity` adds the type-token ratio.
    """
    words: list[list[str]] = [[] for _ in range(count)]
    questions, speech_s, known_s, brief_s = np.zeros((4, count))
    shares = np.zeros((count, len(dictionary.categories) if dictionary else 0))
    for segment, duration_s, row in zip(segments, durations_s.tolist(), rows.tolist(), strict=True):
        if row < 0:
            continue
        speech_s[row] += duration_s
        if said := tokens(segment.text):
            words[row] += said
            questions[row] += len(_QUESTION.findall(segment.text))
            if dictionary:
                shares[row] += dictionary.counts(said)
        if segment.text or segment.recogniser or segment.text_edited:
            known_s[row] += duration_s
        elif duration_s <= BRIEF_S:
            brief_s[row] += duration_s
    measured = (known_s > 0) & (known_s + brief_s >= LEAST_TRANSCRIBED * speech_s)
    total = np.where(measured, [len(each) for each in words], np.nan)
    found = {
        "words": total,
        "words_per_min": ratio(60 * total, known_s),
        "questions": np.where(measured, questions, np.nan),
    }
    if diversity:
        found["mattr"] = np.where(measured, [moving_type_token_ratio(w) for w in words], np.nan)
    if dictionary:
        found |= {name: ratio(shares[:, at], total) for at, name in enumerate(dictionary.columns)}
    return found


def moving_type_token_ratio(words: Sequence[str]) -> float:
    """Return the mean share of different words in every window, or NaN for too few words."""
    if len(words) < MATTR_WORDS:
        return np.nan
    window = Counter(words[:MATTR_WORDS])
    types = len(window)
    for leaving, entering in zip(words, words[MATTR_WORDS:], strict=False):
        window[entering] += 1
        window[leaving] -= 1
        if not window[leaving]:
            del window[leaving]
        types += len(window)
    return types / (len(words) - MATTR_WORDS + 1) / MATTR_WORDS


def style_matching(one: Mapping[str, object], other: Mapping[str, object]) -> float | None:
    """Return the language style matching of two rows of `columns`, from 0 to 1.

    It is the mean over the `STYLE_CATEGORIES` that the dictionary has of
    1 - |a - b| / (a + b + 0.0001), with a and b in percent. Both must have said 50 words.
    """
    if not all(isinstance(n := row.get("words"), int | float) and n >= 50 for row in (one, other)):
        return None
    scores = []
    for names in STYLE_CATEGORIES:
        column = next((c for name in names if (c := f"dict_{name}_share") in one), "")
        a, b = one.get(column), other.get(column)
        if isinstance(a, int | float) and isinstance(b, int | float):
            scores.append(1 - 100 * abs(a - b) / (100 * (a + b) + 0.0001))
    return sum(scores) / len(scores) if scores else None
