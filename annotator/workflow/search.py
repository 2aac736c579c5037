"""Finding a phrase in the transcript of a session, or of every session under a folder."""

import os
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path

import msgspec

from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_content, read_recording_files
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.exclusion import redact
from annotator.model.text import is_unspaced, joined_text, words_of
from annotator.progress import Progress, silent
from annotator.storage.ancestry import latest
from annotator.storage.locate import is_session_name, read_copy
from annotator.storage.paths import RESULTS, is_side_file

CONTEXT_WORDS = 8
CONTEXT_S = 10.0
"""A phrase and its context run on through the speaker's pauses, up to this long."""
_IGNORED = re.compile(r"[\W_]+")
_PLAIN = str.maketrans("łøđıς", "lodiσ")


@dataclass(frozen=True)
class Hit:
    speaker: str
    start_s: float
    end_s: float
    before: str
    found: str
    after: str
    recording: str = ""
    session_file: Path | None = None


def _folded(text: str) -> str:
    """Return only a text's letters and digits, without case and accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return _IGNORED.sub("", text.lower())


def search(annotation: Annotation, phrase: str) -> list[Hit]:
    """Return where someone says the phrase, outside the excluded ranges, in order of time.

    It must begin where a word does, and may end within one, so that “sad” finds “sadness”.
    """
    wanted, hits = _folded(phrase), []
    for tier in redact(annotation).tiers if wanted else ():
        if tier.kind not in SPEECH or wanted not in _folded("".join(s.text for s in tier.segments)):
            continue
        words = [word for segment in tier.segments for word in words_of(segment)]
        keys = [_folded(word.text) for word in words]
        letters, starts = "".join(keys), [0, *accumulate(map(len, keys))]
        for match in re.finditer(f"(?={re.escape(wanted)})", letters):
            first = bisect_right(starts, match.start()) - 1
            stop = bisect_left(starts, match.start() + len(wanted))
            found = words[first:stop]
            at_start = starts[first] == match.start() or is_unspaced(wanted[0])
            # A search for “there” is not one for “the rest”.
            whole = starts[stop] == match.start() + len(wanted) or is_unspaced(wanted[-1])
            fits = whole or len(found) <= len(phrase.split())
            start_s, end_s = found[0].start_s, found[-1].end_s
            if at_start and fits and end_s - start_s < CONTEXT_S + len(found):
                before = words[max(first - CONTEXT_WORDS, 0) : first]
                after = words[stop : stop + CONTEXT_WORDS]
                texts = (
                    joined_text(w.text for w in before if start_s - w.end_s < CONTEXT_S),
                    joined_text(w.text for w in found),
                    joined_text(w.text for w in after if w.start_s - end_s < CONTEXT_S),
                )
                hits.append(Hit(tier.name, start_s, end_s, *texts))
    return sorted(hits, key=lambda hit: hit.start_s)


def study_folder(recording: Path) -> Path:
    """Return the nearest folder above a recording that has a study's results, or else its own."""
    above = recording.absolute().parents
    return next((folder for folder in above if (folder / RESULTS).is_dir()), above[0])


def search_study(
    folder: Path, phrase: str, *, out: Path | None = None, progress: Progress = silent
) -> Iterator[Hit]:
    """Yield the hits in the latest work on each recording whose session lies under the folder.

    `out` is the folder of its results, where that lies elsewhere.
    """
    if not folder.is_dir():
        raise AnnotatorError(f"{folder} is not a folder.")
    is_apart = out is not None and not out.resolve().is_relative_to(folder.resolve())
    copies: dict[object, list[Path]] = defaultdict(list)
    for parent, _, names in chain(os.walk(folder), os.walk(out) if is_apart and out else ()):
        progress(0, "Searching")
        for path in (Path(parent, name) for name in names if is_session_name(name)):
            if not is_side_file(path) and (files := read_recording_files(path)):
                copies[frozenset(file.sound or file.path for file in files)].append(path)
    wanted = _folded(phrase)
    for done, paths in enumerate(sorted(copies.values(), key=min) if wanted else ()):
        progress(done / len(copies), "Searching")
        with suppress(AnnotatorError):  # Opening it says what is wrong with a damaged session.
            if any(_mentions(path, wanted) for path in paths):
                heads = latest([read_copy(path, path) for path in sorted(paths)])
                excluded = spans.union(
                    *(c.session.annotation.time_of(Kind.EXCLUDED) for c in heads)
                )
                session = heads[0].session
                for hit in search(redact(session.annotation, excluded), phrase):
                    yield replace(hit, recording=session.stem, session_file=heads[0].home)


class _Text(msgspec.Struct):
    text: str = ""


class _Texts(msgspec.Struct):
    segments: tuple[_Text, ...] = ()


class _Tiers(msgspec.Struct):
    tiers: tuple[_Texts, ...] = ()


class _Skimmed(msgspec.Struct):
    annotation: _Tiers


def _mentions(path: Path, wanted: str) -> bool:
    """Tell whether a session may hold the phrase, much sooner than opening it would."""
    try:
        tiers = msgspec.json.decode(read_content(path), type=_Skimmed).annotation.tiers
    except msgspec.MsgspecError:
        return True
    return any(wanted in _folded("".join(s.text for s in tier.segments)) for tier in tiers)
