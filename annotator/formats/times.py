"""Times as text: writing them, reading them in any locale, and settling their unit."""

import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import MAX_TIME_S, OpenQuestion, RawAnnotation
from annotator.formats.tier_mapping.layout import TIME_UNITS_S, Layout
from annotator.model.spans import Span

LONGEST_TYPICAL_S = 100
LONGEST_RECORDING_S = 24 * 3600
"""Bare numbers are not taken for seconds if a typical segment or the whole is longer than these."""

_GROUPED = {mark: re.compile(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_IGNORED = str.maketrans({"\N{MINUS SIGN}": "-", "٫": "."} | dict.fromkeys(" '’٬", None))


def exact(time_s: float) -> str:
    """Write a time with every digit that matters and no exponent, which some programs refuse."""
    text = repr(float(time_s) + 0.0)
    if "e" in text:
        return np.format_float_positional(time_s, precision=34, trim="-")  # Praat reads 40 digits
    return text.removesuffix(".0")


def read_time(text: str, *, thousands: str = "", unit_s: float = 1.0) -> float:
    """Read `83.5`, `83,5`, `1:23.5` or `0:01:23,5` as seconds. Plain numbers count `unit_s`."""
    plain = unicodedata.normalize("NFKC", text).translate(_IGNORED).removesuffix("s")
    if "." in plain and "," in plain:
        thousands = min(".,", key=plain.index)
    if thousands and ":" not in plain:
        plain = plain.replace(thousands, "")
    *larger, last = plain.replace(",", ".").split(":")
    try:
        time_s = float(last) * (1.0 if larger else unit_s)
        for scale_s, part in zip((60, 3600)[: len(larger)], reversed(larger), strict=True):
            time_s += scale_s * abs(int(part))
        if larger and not all(0 <= float(part) <= 60 for part in (*larger[1:], last)):
            raise ValueError
    except ValueError, OverflowError:
        time_s = math.nan
    if not abs(time_s) <= MAX_TIME_S / 0.001:  # the unit may yet turn out to be the millisecond
        raise AnnotatorError(f"“{text[:40]}” is not a time. Write it as 83.5 or 1:23.5.")
    return round(-time_s if larger and plain.startswith("-") else time_s, 9)


def read_range(text: str) -> Span:
    """Read a start and an end from `15:00-45:00`."""
    times = re.split("[-–]", text)
    if len(times) != 2 or not all(map(str.strip, times)) or "," in text:  # 1,500 is ambiguous
        raise AnnotatorError(f"“{text}” is not a range. Give START-END, such as 15:00-45:00.")
    return read_time(times[0]), read_time(times[1])


def thousands_mark(cells: Sequence[str], *, whole_units: bool) -> str:
    """Return the mark that groups thousands in these times, or an empty string.

    `1,234` alone could mean two things, so the other cells decide. `whole_units` says that the
    times are in milliseconds, where fractions are unusual.
    """
    for mark, other in (".,", ",."):
        marked = [cell for cell in cells if mark in cell and other not in cell]
        if not marked or not all(_GROUPED[mark].fullmatch(cell) for cell in marked):
            continue
        if whole_units or any(cell.rfind(other) > cell.rfind(mark) for cell in cells):
            return mark
        largest_whole = max((float(cell) for cell in cells if cell.isdecimal()), default=0)
        if largest_whole >= 100 and all(int(c.split(mark)[0]) < largest_whole - 60 for c in marked):
            raise AnnotatorError(
                f"“{marked[0]}” could be thousands of seconds or a fraction. "
                "Save the times without a thousands separator, and with decimals."
            )
    return ""


class UnknownUnit(OpenQuestion):
    """A person has to say what the times are counted in."""

    def __init__(self, path: Path, cause: str, option: str, units: dict[str, str]) -> None:
        super().__init__(cause, option, {name: {"time_unit": unit} for name, unit in units.items()})
        self.path = path


def in_seconds(source: RawAnnotation, layout: Layout, path: Path) -> RawAnnotation:
    """Convert bare numbers from the layout's unit. Without one, they must suit seconds."""
    lengths = [s.duration_s for tier in source.tiers for s in tier.segments if s.duration_s]
    typical = median(lengths or [0])
    if layout.time_unit not in ("", "min:s"):
        return _scaled(source, TIME_UNITS_S[layout.time_unit])
    if typical < LONGEST_TYPICAL_S and source.end_s <= LONGEST_RECORDING_S:
        return source
    raise UnknownUnit(
        path,
        f"{path} does not say what its times are counted in. A typical segment lasts {typical:g} "
        f"and the last ends at {source.end_s:.0f}, which looks like milliseconds.",
        "Say which with --time-unit ms or --time-unit s.",
        {"Milliseconds": "ms", "Seconds": "s"},
    )


def from_whole_minutes(source: RawAnnotation, layout: Layout, path: Path) -> RawAnnotation:
    """Convert times that all read h:mm:00, which Excel makes of typed minutes and seconds."""
    if layout.time_unit == "s":
        return source
    if layout.time_unit == "min:s" or source.end_s >= LONGEST_RECORDING_S:
        return _scaled(source, TIME_UNITS_S["min:s"])
    raise UnknownUnit(
        path,
        f"All the times in {path} are whole minutes, as when 12:30 was typed for minutes and "
        "seconds, and a spreadsheet made 12:30:00 of it.",
        "If so, add --time-unit min:s. If they are right as written, add --time-unit s.",
        {"Minutes and Seconds": "min:s", "Hours and Minutes": "s"},
    )


def is_whole(source: RawAnnotation) -> bool:
    """Return whether no time has a fraction, which is rare where times are in seconds."""
    return not any(s.start_s % 1 or s.end_s % 1 for tier in source.tiers for s in tier.segments)


def _scaled(source: RawAnnotation, unit_s: float) -> RawAnnotation:
    return source.retimed(lambda time: time * unit_s)
