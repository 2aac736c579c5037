"""Reading a table from CSV or XLSX, as people and their spreadsheets save it."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.formats.reading import MAX_BYTES, read_bytes, read_text

_SEPARATORS = "\t;,|"
"""In order of preference: where semicolons and commas fit equally, the commas are decimal."""


def read_rows(path: Path) -> list[list[str]]:
    """Read the cells of a CSV file, or of a workbook's first filled sheet, without outer spaces.

    Rows keep their place, so row i is the spreadsheet's row i + 1. Empty cells at the end of a
    row are dropped, which makes an empty row `[]`. A title above the header is a row like any.
    """
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise AnnotatorError(f"Cannot read {path}: save it as .xlsx or .csv.")
    rows = _workbook_rows(path) if suffix in (".xlsx", ".xlsm") else _text_rows(path)
    return [_trimmed(row) for row in rows]


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _text_rows(path: Path) -> list[list[str]]:
    text = read_text(path)
    try:
        if stated := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE):  # Excel's own hint
            return [[], *_split(text, stated[1])[1:]]
        sample = text[:100_000]
        separator = max(_SEPARATORS, key=lambda mark: _regular_rows(sample, mark))
        rows = _split(text, separator)
        if any("\n" in cell and separator in cell for row in rows for cell in row):
            return _with_stray_quote(text, separator, rows)
        return rows
    except csv.Error as error:
        raise AnnotatorError(f"{path} is not a readable table: {error}.") from error


def _split(text: str, separator: str, **dialect: Any) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect))


def _with_stray_quote(text: str, separator: str, rows: list[list[str]]) -> list[list[str]]:
    """Return the rows of a table in which a quotation mark may have swallowed later rows.

    ELAN quotes nothing in tab-separated text. Elsewhere, a quoted cell must be properly closed.
    """
    if separator == "\t":
        return _split(text, separator, quoting=csv.QUOTE_NONE)
    try:
        _split(text, separator, strict=True)
    except csv.Error as error:
        number = next(n for n, row in enumerate(rows, 1) if any("\n" in cell for cell in row))
        raise csv.Error(f"a quotation mark in row {number} or later is never closed") from error
    return rows


def _regular_rows(text: str, separator: str) -> int:
    """Count the rows that the separator splits into the same number of cells."""
    widths = Counter(len(row) for row in _split(text, separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _workbook_rows(path: Path) -> list[list[str]]:
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles that it cannot keep
            workbook = openpyxl.load_workbook(data, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some programs state a wrong size
                rows = [[_as_text(cell) for cell in row] for row in islice(sheet.rows, 2**20)]
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    return rows
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise AnnotatorError(f"{path} is not a readable Excel workbook: {error}.") from error
    return []


def _as_text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.year <= 1900:  # a time from 24:00 on
            return _as_shown(value - datetime(1899, 12, 31), cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case time():
            return _as_shown(
                datetime.combine(datetime.min, value) - datetime.min, cell.number_format
            )
        case timedelta():
            return _as_shown(value, cell.number_format)
        case _:
            return str(value)


def _as_shown(length: timedelta, number_format: str) -> str:
    """Write a time without seconds where the sheet shows none, so that 12:30 is not 12:30:00."""
    milliseconds = round(length.total_seconds() * 1000)
    if "s" not in number_format.lower() and not milliseconds % 60_000:
        return "{}:{:02}".format(*divmod(milliseconds // 60_000, 60))
    minutes, milliseconds = divmod(milliseconds, 60_000)
    shown = f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return shown.removesuffix(".000") if "h" in number_format.lower() else shown


def cell_key(text: str) -> str:
    """Return a typed heading or word without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))
