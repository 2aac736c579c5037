"""An annotation as a table with a row per segment, from CSV or XLSX and to CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.layout import vocabulary
from annotator.formats.segment_columns import Columns, find_columns
from annotator.formats.source import Source, SourceTier, distinct, in_order, one_recording
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_csv import guarded, unguarded
from annotator.formats.times import exact, read_time, thousands_mark
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Segment

_KINDS = {kind.value: kind for kind in Kind}

_TierKey = tuple[str, Kind | None, bool]
"""A tier's name, its stated kind, and whether the name is from the speaker column."""


def read_segment_table(path: Path, recording: str = "") -> Source:
    rows = read_rows(path)
    columns = find_columns(rows, path)
    body = [
        (number, cells)
        for number, row in enumerate(rows[columns.first_row :], columns.first_row + 1)
        if (cells := columns.cells(row))
    ]
    times = [cells.get(name, "") for _, cells in body for name in columns.units_s]
    try:
        thousands = thousands_mark(times, whole_units=min(columns.units_s.values()) < 1)
    except AnnotatorError as error:
        raise AnnotatorError(f"{path}: {error}") from error

    recordings: dict[str, dict[_TierKey, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, str] = {}
    for number, cells in body:
        try:
            segment = _segment(cells, columns, partial(read_time, thousands=thousands))
            if segment or cells.get("kind") in _KINDS:  # a row without times is an empty tier
                key = _tier_key(cells, columns, spellings)
                recordings[cells.get("recording", "")][key] += [segment] if segment else []
        except AnnotatorError as error:
            raise AnnotatorError(f"{path}, row {number}: {error}") from error
    return Source.around(
        SourceTier(name, tuple(segments), kind, from_speaker_field=speaks)
        for (name, kind, speaks), segments in one_recording(recordings, recording, path).items()
    )


def _segment(cells: dict[str, str], columns: Columns, read: Callable[..., float]) -> Segment | None:
    times_s = {
        name: read(cells[name], unit_s=unit_s)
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
    return Segment(start_s, end_s, unguarded(cells.get("text", "")))


def _tier_key(cells: dict[str, str], columns: Columns, spellings: dict[str, str]) -> _TierKey:
    kind = _KINDS.get(cells.get("kind", "").lower())
    speaker, tier = (unguarded(cells.get(name, "")) for name in ("speaker", "tier"))
    if kind:
        return speaker or tier, kind, False
    if speaker:
        return spellings.setdefault(vocabulary.fold(speaker), speaker), None, True
    if "speaker" in columns.places and not tier:
        return UNASSIGNED_NAME, Kind.UNASSIGNED, False
    return tier or "Labels", None, False


def segment_table_text(source: Source) -> str:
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
