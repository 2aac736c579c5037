"""Praat's TextGrid.

Praat trusts a text file's counts, and keeps one interval of two that start together. Both lose
speech in files that scripts wrote, so text is read here, and Praat reads only its own other forms.
"""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import (
    ROUNDING_S,
    RawAnnotation,
    RawTier,
    in_order,
    without_overlap,
)
from annotator.formats.reading import read_bytes, read_text
from annotator.formats.tier_mapping.vocabulary import PLACEHOLDERS
from annotator.formats.times import exact
from annotator.model.annotation import Kind, Segment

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
"""One script is thirty times faster than a call from Python for each value."""

# Praat crashes on a TextGrid whose tiers are marked as absent.
_BINARY_WITHOUT_TIERS = re.compile(rb"ooBinaryFile.TextGrid.{16}\0", re.DOTALL)
_TOKEN = re.compile(
    r"""
    "((?:[^"]|"")*+)"  # a text
    | (?<![^\s=])([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?)(?!\S)  # a number
    | !.* | \[[ \d]*\]  # a comment, or an index
    """,
    re.VERBOSE,
)
_TIER_CLASSES = {"IntervalTier": None, "TextTier": Kind.POINTS}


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
    return _Text(text, path).source()


class _Text:
    """The texts and numbers of a text file in order. All else is a comment to Praat."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path, self._at = text, path, 0
        self._found = [match for match in _TOKEN.finditer(text) if match.lastindex]
        self._values: list[Any] = [
            float(match[2].replace(",", ".")) if match[2] else match[1].replace('""', '"')
            for match in self._found
        ]

    def source(self) -> RawAnnotation:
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
        """Its items run up to the next tier, whatever number of them it announces."""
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
        values = self._values[self._at : self._at + len(kinds)]
        for kind, value in zip(kinds, values, strict=False):
            self._at += 1
            if not isinstance(value, kind):
                wanted = "number" if kind is float else "text in quotation marks"
                raise self._error(f"A {wanted} is missing here.")
        if len(values) < len(kinds):
            raise self._error("It is cut short.")
        return values

    def _error(self, problem: str) -> AnnotatorError:
        place = self._found[self._at - 1].start() if self._at else 0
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


def textgrid_text(source: RawAnnotation) -> str:
    """The long text form, which is what Praat itself saves and every other program reads."""
    start_s = source.start_s
    end_s = source.end_s if source.end_s > start_s else start_s + 1.0  # Praat needs a duration
    domain = [f"xmin = {exact(start_s)} ", f"xmax = {exact(end_s)} "]
    items = []
    for tier in source.tiers or [RawTier("Notes")]:  # and it needs a tier
        if tier.kind is Kind.POINTS:
            items.append(("TextTier", tier.name, _points(in_order(tier.segments))))
        else:
            items += [
                ("IntervalTier", tier.name, _intervals(lane, start_s, end_s))
                for lane in without_overlap(tier.segments)
            ]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *domain]
    lines += ["tiers? <exists> ", f"size = {len(items)} ", "item []: "]
    for number, (tier_class, name, body) in enumerate(items, 1):
        head = [f'class = "{tier_class}" ', f"name = {_quoted(name)} ", *domain]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head), *body]
    return "\n".join(lines) + "\n"


def _intervals(segments: tuple[Segment, ...], start_s: float, end_s: float) -> list[str]:
    entries = [
        f"        intervals [{number}]:\n"
        f"            xmin = {exact(first_s)} \n"
        f"            xmax = {exact(last_s)} \n"
        f"            text = {_quoted(text)} "
        for number, (first_s, last_s, text) in enumerate(_filled(segments, start_s, end_s), 1)
    ]
    return [f"        intervals: size = {len(entries)} ", *entries]


def _filled(
    segments: tuple[Segment, ...], time_s: float, end_s: float
) -> Iterator[tuple[float, float, str]]:
    """The segments with an empty interval in every gap."""
    for segment in segments:
        if segment.start_s > time_s:
            yield time_s, segment.start_s, ""
        yield segment.start_s, segment.end_s, segment.text or PLACEHOLDERS[Kind.OTHER]
        time_s = segment.end_s
    if end_s > time_s:
        yield time_s, end_s, ""


def _points(points: list[Segment]) -> list[str]:
    entries = [
        f"        points [{number}]:\n"
        f"            number = {exact(point.start_s)} \n"
        f"            mark = {_quoted(point.text)} "
        for number, point in enumerate(points, 1)
    ]
    return [f"        points: size = {len(entries)} ", *entries]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""').replace("\0", "") + '"'
