"""An annotation as a table with a row per segment, from CSV or XLSX and to CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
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
from annotator.formats.segment_columns import Columns, find_columns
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


class _TierKey(NamedTuple):
    name: str
    kind: Kind | None = None
    from_speaker_field: bool = False
    participant: str = ""


def read_segment_table(path: Path, layout: Layout) -> RawAnnotation:
    rows = read_rows(path)
    columns = find_columns(rows, path)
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
    """Of typed minutes and seconds, Excel shows 12:30 as typed, but 24:00 and on as 24:00:00."""
    cells = [(row, at) for row in rows for at in places if at < len(row)]
    long = [(row, at) for row, at in cells if row[at].count(":") == 2]
    mistaken = [_WHOLE_MINUTE.fullmatch(row[at]) for row, at in long]
    if all(match and int(match[1]) >= 24 for match in mistaken):
        for row, at in long:
            row[at] = row[at].removesuffix(":00")


def _require_no_media_offset(rows: list[list[str]], layout: Layout, path: Path) -> None:
    """ELAN's export can note the media's offset, but does not say whether it was added."""
    noted = (_MEDIA_OFFSET.match(row[0]) for row in rows[:100] if row)
    offset_s = next((int(match[1]) / 1000 for match in noted if match), 0)
    if offset_s and layout.offset_s is None:
        raise OpenQuestion(
            f"{path} notes a media offset of {offset_s:g} s, but not whether ELAN added it to the "
            "times (“Add master media time offset”).",
            f"If it did, add --offset 0. If not, add --offset {offset_s:g}.",
            {"It Was Added": {"offset_s": 0.0}, "Add It Now": {"offset_s": offset_s}},
        )


def _span(cells: dict[str, str], columns: Columns, thousands: str) -> Span | None:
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
    row: list[str], cells: dict[str, str], columns: Columns, spellings: dict[str, str]
) -> Iterator[tuple[_TierKey, str]]:
    """Each tier that the row adds a segment to, with its text."""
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


def segment_table_text(source: RawAnnotation) -> str:
    """It starts with the byte-order mark that Excel needs to take the file as UTF-8."""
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
