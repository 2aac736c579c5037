"""An annotation as a table with a row per segment: written as CSV, and read from CSV or XLSX.

Reading finds the columns under the headings that people and programs use, or else by their content.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import (
    OpenQuestion,
    RawAnnotation,
    RawTier,
    distinct,
    in_order,
    one_recording,
)
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_files import guarded, unguarded
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.times import exact, from_whole_minutes, in_seconds, read_time, thousands_mark
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Segment
from annotator.model.spans import Span

_KINDS = {kind.value: kind for kind in Kind}
_WHOLE_MINUTE = re.compile(r"(\d+):(\d\d):00")
_MEDIA_OFFSET = re.compile(r"#.* -- offset: (\d+)")
_HEADINGS = {
    "start": "start begin onset tmin xmin from beginning anfang beginn début inicio התחלה",
    "end": "end stop offset tmax xmax to finish ende fin סוף סיום",
    "duration": "duration dur length dauer durée duración",
    "speaker": "speaker who talker participant role person spk sprecher locuteur hablante דובר",
    "tier": "tier",
    "kind": "kind",
    "text": "text transcript transcription label annotation utterance code",
    "recording": "recording file filename uri",
}
"""For each column, its headings in order of preference."""
_UNITS_S = (
    dict.fromkeys(["s", "sec", "secs", "seconds", "ss"], 1.0)
    | dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 0.001)
    | dict.fromkeys(["min", "mins", "minutes"], 60.0)
)
_FILLERS = {"time", "t", "hh", "h", "mm", "in", "id", "name"}
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}
_LOOKS_LIKE_TIME = re.compile(r"-?[\d.,:]*\d")
_ELAN_TIME = re.compile(r".+ - (hh:mm:ss\.ms|ss\.msec|msec|PAL.*|NTSC|hh:mm:ss:ff.*)")
"""The heading of a time in ELAN's export. ELAN translates the words before the dash."""
_CLOCK = re.compile(r"(\d+:)?\d+:\d\d([.,]\d+)?")
_DECIMAL = re.compile(r"-?\d{1,6}[.,]\d+")
_NUMBER = re.compile(r"-?\d{1,9}([.,]\d+)?")
_FRAMES = re.compile(r"\d+:\d\d:\d\d[:;]\d\d")
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class _Columns:
    places: dict[str, int]
    units_s: dict[str, float | None]
    """The unit, if stated, of each time column in use: the start, and the end or the duration."""
    first_row: int
    header: list[str]
    tiers: dict[int, str] = field(default_factory=dict)
    """The columns that are a tier each, with their names."""

    def is_data(self, row: list[str]) -> bool:
        """Return False for an empty row, a comment, a total or a repeated header."""
        if not row or row == self.header or row[0].casefold().rstrip(":") in _SUMMARIES:
            return False
        return len(row) > 1 or _LOOKS_LIKE_TIME.fullmatch(row[0]) is not None

    def cells(self, row: list[str]) -> dict[str, str]:
        """Return the row's filled cells by column."""
        return {name: row[at] for name, at in self.places.items() if at < len(row) and row[at]}


class _TierKey(NamedTuple):
    name: str
    kind: Kind | None = None
    from_speaker_field: bool = False
    participant: str = ""


def segment_table_text(source: RawAnnotation) -> str:
    """Return CSV text, with the byte-order mark that Excel needs to take it for UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["speaker", "start_s", "end_s", "text", "tier", "kind"])
    names = distinct(tier.name.strip() for tier in source.tiers)
    for name, tier in zip(map(guarded, names), source.tiers, strict=True):
        speaker = name if tier.kind is Kind.SPEAKER else ""
        spans = [
            (exact(s.start_s), exact(s.end_s), guarded(s.text)) for s in in_order(tier.segments)
        ]
        writer.writerows([speaker, *span, name, tier.kind] for span in spans or [("", "", "")])
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def read_segment_table(path: Path, layout: Layout) -> RawAnnotation:
    rows = read_rows(path)
    columns = _find_columns(rows, path)
    body = {
        number: row
        for number, row in enumerate(rows[columns.first_row :], columns.first_row + 1)
        if columns.is_data(row)
    }
    places = [columns.places[name] for name in columns.units_s]
    _undo_excels_hours(list(body.values()), places)
    times = [row[at] for row in body.values() for at in places if at < len(row) and row[at]]
    in_ms = 0.001 in columns.units_s.values() or layout.time_unit == "ms"
    try:
        thousands = thousands_mark(times, whole_units=in_ms)
    except AnnotatorError as error:
        raise AnnotatorError(f"{path}: {error}") from error

    recordings: dict[str, dict[_TierKey, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, str] = {}
    for number, row in body.items():
        cells = columns.cells(row)
        try:
            span = _span(cells, columns, thousands)
        except AnnotatorError as error:
            raise AnnotatorError(f"{path}, row {number}: {error}") from error
        if span or cells.get("kind") in _KINDS:  # a row without times is an empty tier
            for key, text in _labels(row, cells, columns, spellings):
                segments = recordings[cells.get("recording", "")][key]
                segments += [Segment(*span, unguarded(text))] if span else []
    source = RawAnnotation.around(
        RawTier(key.name, tuple(segments), *key[1:])
        for key, segments in one_recording(recordings, layout.recording_id, path).items()
    )
    _require_no_media_offset(rows, layout, path)
    if times and all(map(_WHOLE_MINUTE.fullmatch, times)):
        return from_whole_minutes(source, layout, path)
    bare = None in columns.units_s.values() and not any(":" in time for time in times)
    return in_seconds(source, layout, path) if bare else source


def _undo_excels_hours(rows: list[list[str]], places: list[int]) -> None:
    """Turn 24:00:00 back into 24:00, as Excel shows typed minutes and seconds from there on."""
    cells = [(row, at) for row in rows for at in places if at < len(row)]
    long = [(row, at) for row, at in cells if row[at].count(":") == 2]
    mistaken = [_WHOLE_MINUTE.fullmatch(row[at]) for row, at in long]
    if all(match and int(match[1]) >= 24 for match in mistaken):
        for row, at in long:
            row[at] = row[at].removesuffix(":00")


def _require_no_media_offset(rows: list[list[str]], layout: Layout, path: Path) -> None:
    """Ask about a media offset in ELAN's export, which does not say whether it was added."""
    noted = (_MEDIA_OFFSET.match(row[0]) for row in rows[:100] if row)
    offset_s = next((int(match[1]) / 1000 for match in noted if match), 0)
    if offset_s and layout.offset_s is None:
        raise OpenQuestion(
            f"{path} notes a media offset of {offset_s:g} s, but not whether ELAN added it to the "
            "times (“Add master media time offset”).",
            f"If it did, add --offset 0. If not, add --offset {offset_s:g}.",
            {"It Was Added": {"offset_s": 0.0}, "Add It Now": {"offset_s": offset_s}},
        )


def _span(cells: dict[str, str], columns: _Columns, thousands: str) -> Span | None:
    times_s = {
        name: read_time(cells[name], thousands=thousands, unit_s=unit_s or 1.0)
        for name, unit_s in columns.units_s.items()
        if name in cells
    }
    if not times_s:
        return None
    if len(times_s) < 2:
        raise AnnotatorError(f"The {min(columns.units_s.keys() - times_s.keys())} is missing.")
    start_s = times_s["start"]
    end_s = times_s["end"] if "end" in times_s else round(start_s + times_s["duration"], 9)
    if end_s < start_s:
        raise AnnotatorError(f"The segment ends at {end_s:g} s, before its start at {start_s:g} s.")
    return start_s, end_s


def _labels(
    row: list[str], cells: dict[str, str], columns: _Columns, spellings: dict[str, str]
) -> Iterator[tuple[_TierKey, str]]:
    """Yield each tier that the row adds a segment to, with its text."""
    if columns.tiers:
        for at, name in columns.tiers.items():
            if (text := row[at] if at < len(row) else "") or len(columns.tiers) == 1:
                yield _TierKey(name), text
        return
    kind = _KINDS.get(cells.get("kind", "").lower())
    speaker, tier = (unguarded(cells.get(name, "")) for name in ("speaker", "tier"))
    if kind:
        key = _TierKey(speaker or tier, kind)
    elif tier:
        key = _TierKey(tier, participant=speaker or cells.get("participant", ""))
    elif speaker:
        key = _TierKey(spellings.setdefault(vocabulary.fold(speaker), speaker), None, True)
    elif "speaker" in columns.places:
        key = _TierKey(UNASSIGNED_NAME, Kind.UNASSIGNED)
    else:
        key = _TierKey("Labels")
    yield key, cells.get("text", "")


def _find_columns(rows: list[list[str]], path: Path) -> _Columns:
    """Find the columns by the header, which may follow a title, or else by their content."""
    for index, row in enumerate(rows[:100]):
        if is_header(row):
            body = [each for each in rows[index + 1 :] if len(each) > 1 and each != row]
            columns = _with_elan_header(row, body, path) or _with_header(row, body)
            return _with_units(replace(columns, first_row=index + 1), rows[index + 1 : index + 2])
    return _without_header(rows, path)


def is_header(row: list[str]) -> bool:
    found = _named_columns(row)
    timed = "start" in found and bool(found.keys() & {"end", "duration"})
    return timed or sum(bool(_ELAN_TIME.fullmatch(cell)) for cell in row) > 1


def _named_columns(header: list[str]) -> dict[str, tuple[int, float | None]]:
    """Return the place of each column that the headings name, and any unit that they give."""
    found: dict[str, tuple[int, float | None]] = {}
    for place, heading in enumerate(header):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
        words = re.findall(r"[^\W_]+", re.sub(r"^(start|begin|end|stop)(?=time)", r"\1 ", spaced))
        unit_s = next((_UNITS_S[word] for word in words if word in _UNITS_S), None)
        name = " ".join(word for word in words if word not in _FILLERS and word not in _UNITS_S)
        found.setdefault(name, (place, unit_s))
    return {
        column: found[heading]
        for column, headings in _HEADINGS.items()
        for heading in reversed(headings.split())
        if heading in found
    }


def _with_header(header: list[str], body: list[list[str]]) -> _Columns:
    found = _named_columns(header)
    places = {column: place for column, (place, _) in found.items()}
    timed = ("start", "end" if "end" in found else "duration")
    stated = next((found[name][1] for name in timed if found[name][1]), None)
    columns = _Columns(places, {name: found[name][1] or stated for name in timed}, 0, header)
    if places.keys() & {"speaker", "tier"}:
        return columns
    tiers = {
        place: heading
        for place, heading in enumerate(header)
        if heading
        and (place not in places.values() or place == places.get("text"))
        and (len(header) == 3 or not all(map(_LOOKS_LIKE_TIME.fullmatch, _filled(body, place))))
    }
    if len(tiers) == 1 and re.fullmatch(r"(?i)labels?|annotation|utterance", tiers[min(tiers)]):
        tiers = dict.fromkeys(tiers, "Labels")
    return replace(columns, tiers=tiers)


def _with_elan_header(header: list[str], body: list[list[str]], path: Path) -> _Columns | None:
    """Find the columns of ELAN's export with a column per tier and times in several notations."""
    timed = [place for place, heading in enumerate(header) if _ELAN_TIME.fullmatch(heading)]
    if len(timed) < 2:
        return None
    for notation in ("ss.msec", "hh:mm:ss.ms", "msec"):
        if len(places := [at for at in timed if header[at].endswith(f" - {notation}")]) > 1:
            break
    else:
        raise AnnotatorError(f"{path} counts in video frames. Export it with times in seconds.")
    unit_s = 0.001 if notation == "msec" else 1.0
    named = {name: place for name, (place, _) in _named_columns(header).items()}
    last = "duration" if "duration" in _named_columns([header[places[1]]]) else "end"
    times = {"start": places[0], last: places[1]}
    others = {name: place for name, place in named.items() if place not in timed}
    columns = _Columns(others | times, dict.fromkeys(times, unit_s), 0, header)
    if any(len(_filled(body, others[n])) == len(body) for n in others.keys() & {"speaker", "tier"}):
        return columns
    files = [at for at in range(len(header)) if _holds_elan_files(body, at)]
    tiers = {at: name for at, name in enumerate(header) if name and at not in (*timed, *files)}
    return replace(
        columns, places=times | dict(zip(["recording"], files, strict=False)), tiers=tiers
    )


def _with_units(columns: _Columns, below: Sequence[list[str]]) -> _Columns:
    """Take the columns' units from the row under the header, if it gives them."""
    cells = columns.cells(below[0]) if below else {}
    units = {name: cells.get(name, "").casefold().strip("()[]") for name in columns.units_s}
    if not all(unit in _UNITS_S for unit in units.values()):
        return columns
    units_s: dict[str, float | None] = {name: _UNITS_S[unit] for name, unit in units.items()}
    return replace(columns, units_s=units_s, first_row=columns.first_row + 1)


def _without_header(rows: list[list[str]], path: Path) -> _Columns:
    """Find two times and a label, or ELAN's tier, participant, times and label."""
    body = [row for row in rows if len(row) > 1][:_SAMPLE_ROWS]
    width = min(map(len, body), default=0)
    found = _time_columns(body, width)
    if not found or (width == 2 and max(map(len, body)) == 2):
        raise AnnotatorError(
            f"{path} has no header row that names the columns. It needs “start”, “end” (or "
            "“duration”) and “speaker”."
        )
    (start, end, *rest), unit_s = found
    before, after = start, max([end, *rest]) + 1
    while before and _same_times(body, before - 1, start):
        before -= 1
    while after < width and any(_same_times(body, after, at) for at in (end, *rest)):
        after += 1
    places = {"start": start, "end": end}
    if before == 1 and max(map(len, body)) == after and not rest:
        places["text"] = 0
    else:
        places |= dict(zip(("tier", "participant"), range(before), strict=False)) | {"text": after}
    files = (at for at in range(after, max(map(len, body))) if _holds_elan_files(body, at))
    places |= dict(zip(["recording"], files, strict=False))
    return _Columns(places, {"start": unit_s, "end": unit_s}, 0, [])


def _time_columns(body: list[list[str]], width: int) -> tuple[list[int], float | None] | None:
    """Return the columns of the start, the end and any duration in one notation, and its unit."""
    for notation, unit_s in ((_CLOCK, 1.0), (_DECIMAL, None), (_NUMBER, None)):
        places = [at for at in range(width) if all(notation.fullmatch(row[at]) for row in body)]
        times = {at: [read_time(row[at]) for row in body] for at in places}
        for start, end, duration in zip(places, places[1:], places[2:], strict=False):
            rows = zip(times[start], times[end], times[duration], strict=True)
            if all(abs(last - first - length) < 0.0015 for first, last, length in rows):
                return [start, end, duration], unit_s
        if len(places) > 1 and (notation is not _NUMBER or len(places) == 2):
            return places[:2], unit_s
    return None


def _same_times(body: list[list[str]], place: int, other: int) -> bool:
    """Return whether a column repeats another in frames or milliseconds."""

    def same(cell: str, time_s: float) -> bool:
        if _FRAMES.fullmatch(cell):
            return True
        own = read_time(cell) if _CLOCK.fullmatch(cell) or _NUMBER.fullmatch(cell) else -1
        return any(abs(own - time_s * factor) < 0.0015 * factor for factor in (1, 1000))

    return all(same(row[place], read_time(row[other])) for row in body)


def _filled(body: list[list[str]], place: int) -> list[str]:
    return [row[place] for row in body if place < len(row) and row[place]]


def _holds_elan_files(body: list[list[str]], place: int) -> bool:
    cells = _filled(body, place)
    return bool(cells) and all(cell.lower().endswith(".eaf") for cell in cells)
