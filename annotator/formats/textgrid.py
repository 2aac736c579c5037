"""Praat's TextGrid, as a file and as a praatio object.

praatio writes the files, and Praat reads its own binary and chronological forms. Only the long and
short text forms are parsed here, because both readers lose data in files that scripts wrote: Praat
drops intervals where a count is wrong or two start together, and praatio refuses overlaps and drops
the sign of a negative time.
"""

import csv
import io
import math
import re
import warnings
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import (
    ROUNDING_S,
    RawAnnotation,
    RawTier,
    distinct,
    in_order,
    without_overlap,
)
from annotator.formats.reading import read_bytes, read_text
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.times import exact
from annotator.formats.word_tiers import SUFFIX, word_intervals
from annotator.model.annotation import Kind, Segment

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid

_LIST_AS_CSV = '''
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    intervals = Is interval tier: tier
    appendInfoLine: "tier,", intervals, ",""", replace$ (name$, """", """""", 0), """"
    if intervals
        count = Get number of intervals: tier
    else
        count = Get number of points: tier
    endif
    for item to count
        if intervals
            text$ = Get label of interval: tier, item
            start = Get start time of interval: tier, item
            end = Get end time of interval: tier, item
        else
            text$ = Get label of point: tier, item
            start = Get time of point: tier, item
            end = start
        endif
        if text$ <> "" or not intervals
            appendInfoLine: start, ",", end, ",""", replace$ (text$, """", """""", 0), """"
        endif
    endfor
endfor
'''
"""Lists a TextGrid's content, thirty times faster than a call from Python for each value."""

# Praat crashes on a TextGrid whose tiers are marked as absent.
_BINARY_WITHOUT_TIERS = re.compile(rb"ooBinaryFile.TextGrid.{16}\0", re.DOTALL)
_TOKEN = re.compile(
    r"""
    (?: [^"!\[\d.+-]++ | !.* | \[[ \d]*\] )*+  # words, comments and indices, which say nothing
    (?: ("[^"]*+(?:""[^"]*+)*+")  # a text
    | (?<![^\s=])([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?)(?!\S)  # a number
    | . | $ )
    """,
    re.VERBOSE,
)
_TIER_CLASSES = {"IntervalTier": None, "TextTier": Kind.POINTS}
_SELF_EVIDENT = {"Unassigned", "Codes", "Notes", "Excluded"}
"""Names that are their tier's kind, and so need no `(kind)` after them."""
_LONG_FORM_KEYWORD = re.compile(r"(item|intervals|points) ?\[")
_TEXT_OR_EXPONENT = re.compile(r'"[^"]*"|(-?[\d.]+e-\d+)')


@runtime_checkable
class PraatioTextgrid(Protocol):
    """A `praatio.textgrid.Textgrid`, for annotations and `isinstance` without importing praatio."""

    minTimestamp: float
    maxTimestamp: float

    @property
    def tiers(self) -> tuple[Any, ...]: ...


def read_textgrid(path: Path) -> RawAnnotation:
    head = read_bytes(path)[:200]
    if not head.strip():
        raise AnnotatorError(f"{path} is empty.")
    if _BINARY_WITHOUT_TIERS.match(head):
        raise AnnotatorError(f"{path} has no tiers.")
    if head.startswith(b"ooBinaryFile") or b"chronological" in head.replace(b"\0", b""):
        return _read_by_praat(path)
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if "ooTextFile" not in text[:200]:
        raise AnnotatorError(f"{path} is not a TextGrid. It does not begin as Praat's files do.")
    return _TextParser(text, path).parse()


class _TextParser:
    """Reads the texts and numbers of a file in order. Praat takes all else for a comment."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path, self._at = text, path, 0
        self._values: list[Any] = [
            float(number.replace(",", ".")) if number else quoted[1:-1].replace('""', '"')
            for quoted, number in _TOKEN.findall(text)
            if quoted or number
        ]

    def parse(self) -> RawAnnotation:
        _, class_name = self._take(str, str)
        if class_name != "TextGrid":
            raise AnnotatorError(f"{self._path} holds a Praat {class_name}, not a TextGrid.")
        start_s, end_s = self._take(float, float)
        if self._at == len(self._values):
            raise AnnotatorError(f"{self._path} has no tiers.")
        (count,) = self._take(float)
        tiers = []
        while self._at < len(self._values):
            tiers.append(self._tier())
        if len(tiers) < count:
            raise self._error(f"It is cut short: it ends after {len(tiers)} of {count:g} tiers.")
        return RawAnnotation.around(tiers, start_s, end_s)

    def _tier(self) -> RawTier:
        """Read a tier's items up to the next tier, whatever number of them it announces."""
        (class_name,) = self._take(str)
        if class_name not in _TIER_CLASSES:
            raise self._error(
                "A label stands where a time should, or its quotation marks are wrong."
            )
        name, _, tier_end_s, count = self._take(str, float, float, float)
        kind, segments, items, end_s = _TIER_CLASSES[class_name], [], 0, -math.inf
        while self._at < len(self._values) and isinstance(self._values[self._at], float):
            *times_s, text = self._take(float, str) if kind else self._take(float, float, str)
            start_s, end_s, items = times_s[0], times_s[-1], items + 1
            if text and end_s < start_s - ROUNDING_S:
                raise self._error("The interval ends before it starts.")
            if kind or (text and end_s > start_s):
                segments.append(Segment(start_s, end_s, text))
        if self._at == len(self._values) and items < count and end_s < tier_end_s - ROUNDING_S:
            raise self._error(f"It is cut short: “{name}” has {items} of its {count:g} items.")
        return RawTier(name, tuple(segments), kind)

    def _take(self, *kinds: type) -> list[Any]:
        """Return the next values, which must be of these types."""
        values = self._values[self._at : self._at + len(kinds)]
        if tuple(map(type, values)) == kinds:
            self._at += len(kinds)
            return values
        for kind, value in zip(kinds, values, strict=False):
            self._at += 1
            if not isinstance(value, kind):
                wanted = "number" if kind is float else "text in quotation marks"
                raise self._error(f"A {wanted} is missing here.")
        raise self._error("It is cut short.")

    def _error(self, problem: str) -> AnnotatorError:
        places = (
            each.start(each.lastindex) for each in _TOKEN.finditer(self._text) if each.lastindex
        )
        place = max(islice(places, self._at), default=0)
        line = self._text.count("\n", 0, place) + 1
        return AnnotatorError(f"{self._path}, line {line}: {problem}")


def _read_by_praat(path: Path) -> RawAnnotation:
    import parselmouth

    try:
        with warnings.catch_warnings(action="ignore", category=parselmouth.PraatWarning):
            grid = parselmouth.read(str(path.absolute()))
        if not isinstance(grid, parselmouth.TextGrid):
            raise AnnotatorError(f"{path} holds a Praat {grid.class_name}, not a TextGrid.")
        _, listing = parselmouth.praat.run(grid, _LIST_AS_CSV, capture_output=True)
    except (parselmouth.PraatError, parselmouth.PraatFatal, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise AnnotatorError(f"Praat cannot read {path} as a TextGrid: {cause}") from error

    tiers: list[tuple[str, list[Segment], Kind | None]] = []
    try:
        for first, second, text in csv.reader(io.StringIO(listing, newline="")):
            if first == "tier":
                tiers.append((text, [], None if second == "1" else Kind.POINTS))
            else:
                tiers[-1][1].append(Segment(float(first), float(second), text))
    except (ValueError, csv.Error) as error:
        raise AnnotatorError(f"{path} holds an undefined time or an overlong label.") from error
    return RawAnnotation.around(
        (RawTier(name, tuple(segments), kind) for name, segments, kind in tiers),
        grid.xmin,
        grid.xmax,
    )


def from_praatio(grid: PraatioTextgrid) -> RawAnnotation:
    """Return the tiers of a praatio Textgrid, as they would be read from its file."""
    if not grid.tiers:
        raise AnnotatorError("The Textgrid has no tiers.")
    tiers = []
    for tier in grid.tiers:
        kind = _TIER_CLASSES[tier.tierType]
        segments = [
            Segment(float(e[0]), float(e[-2]), e[-1]) for e in tier.entries if kind or e[-1]
        ]
        if not all(math.isfinite(segment.duration_s) for segment in segments):
            raise AnnotatorError(f"The tier “{tier.name}” holds an undefined time.")
        tiers.append(RawTier(tier.name, tuple(segments), kind))
    return RawAnnotation.around(tiers, float(grid.minTimestamp), float(grid.maxTimestamp))


def to_praatio(source: RawAnnotation) -> Textgrid:
    """Return the tiers as a praatio Textgrid, which needs distinct names and strips its labels."""
    from praatio.textgrid import IntervalTier, PointTier, Textgrid

    content = _content(source)
    grid = Textgrid(content["xmin"], content["xmax"])
    names = distinct(tier["name"] for tier in content["tiers"])
    for name, tier in zip(names, content["tiers"], strict=True):
        make = PointTier if _TIER_CLASSES[tier["class"]] else IntervalTier
        grid.addTier(make(name, tier["entries"], tier["xmin"], tier["xmax"]))
    return grid


def textgrid_text(source: RawAnnotation) -> str:
    """Return the text of a file, in the long form unless praatio would misread that.

    This calls what `Textgrid.save` calls. That method writes in place, and its object can hold
    neither repeated names nor spaces around a label.
    """
    from praatio.utilities.textgrid_io import getTextgridAsStr

    content = _content(source)
    short = _needs_short_form(content)
    text: str = getTextgridAsStr(
        content,
        "short_textgrid" if short else "long_textgrid",
        includeBlankSpaces=True,
        minimumIntervalLength=None,  # keeps tiny intervals
    )
    if short:  # Without this, praatio takes a file with `item [` in a label for the long form.
        text = text.replace("ooTextFile", "ooTextFile short", 1)
    if "e-0" in text or "e-1" in text:  # praatio writes 6.25e-05, and cannot read it.
        text = _TEXT_OR_EXPONENT.sub(lambda at: exact(float(at[1])) if at[1] else at[0], text)
    return text


def _content(source: RawAnnotation) -> dict[str, Any]:
    """Return the TextGrid as praatio's dictionary. Praat needs a duration and at least one tier."""
    start_s, end_s = _as_written(source.start_s), _as_written(source.end_s)
    axis = {"xmin": start_s, "xmax": end_s if end_s > start_s else start_s + 1.0}
    tiers = [
        {
            "class": "TextTier" if tier.kind is Kind.POINTS else "IntervalTier",
            "name": _name(tier).replace("\0", ""),
            "entries": entries,
            **axis,
        }
        for tier in source.tiers or [RawTier("Notes")]
        for entries in _lanes(tier)
    ]
    tiers += [
        {
            "class": "IntervalTier",
            "name": _name(tier).replace("\0", "") + SUFFIX,
            "entries": _lanes(RawTier(tier.name, words))[0],
            **axis,
        }
        for tier in source.tiers
        if any(segment.words for segment in tier.segments)
        for words in [word_intervals(without_overlap(tier.segments)[0])]
    ]
    return {"tiers": tiers, **axis}


def _name(tier: RawTier) -> str:
    """Return a speaker's plain name, or a name that states the kind, as `Alliance (codes)` does."""
    name = tier.name
    if tier.kind is None or tier.kind is Kind.POINTS:
        return name
    if tier.kind is Kind.SPEAKER:
        stated = vocabulary.unmarked(name)[1] or name.endswith(SUFFIX)
        plain = not (stated or vocabulary.hints_at_exclusion(name))
    else:
        plain = name in _SELF_EVIDENT and name.lower() == tier.kind
    return name if plain else vocabulary.marked(name, tier.kind)


def _lanes(tier: RawTier) -> list[list[tuple[Any, ...]]]:
    """Return the tier's points or intervals, in several lanes where they overlap."""
    if tier.kind is Kind.POINTS:
        return [
            [(_as_written(p.start_s), p.text.replace("\0", "")) for p in in_order(tier.segments)]
        ]
    kind = tier.kind or Kind.OTHER
    placeholder = vocabulary.PLACEHOLDERS[kind]
    blank = "" if kind is Kind.OTHER else None  # Only such a tier keeps a label of spaces.
    return [
        [
            (start_s, end_s, text if text.strip(blank) else placeholder)
            for s in lane
            if (start_s := _as_written(s.start_s)) < (end_s := _as_written(s.end_s))
            for text in [s.text.replace("\0", "")]
        ]
        for lane in without_overlap(tier.segments)
    ]


def _as_written(time_s: float) -> float:
    """Round a time as praatio will, which writes 3.0000000000000004 as 3.

    Otherwise the gap after a segment that ends at 3 would be written with no length, and Praat
    would drop the segment that follows it.
    """
    whole_s = int(time_s)
    return float(whole_s if math.isclose(time_s, whole_s, rel_tol=1e-14, abs_tol=1e-15) else time_s)


def _needs_short_form(content: dict[str, Any]) -> bool:
    """Return whether there is anything that praatio reads correctly only in the short form."""
    for tier in content["tiers"]:
        labels = "\n".join(entry[-1] for entry in tier["entries"])
        if (
            _LONG_FORM_KEYWORD.search(f"{tier['name']}\n{labels}")
            or re.search("[\r\n]", tier["name"])
            or (_TIER_CLASSES[tier["class"]] and '"' in labels)
        ):
            return True
    return bool(content["xmin"] < 0)
