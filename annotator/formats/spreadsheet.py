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

from annotator.errors import AnnotatorError
from annotator.formats.reading import MAX_BYTES, read_bytes, read_text

_SEPARATORS = "\t;,|"
"""In order of preference: where semicolons and commas fit equally, the commas are decimal."""


def read_rows(path: Path) -> list[list[str]]:
    """The cells of a CSV file, or of a workbook's first filled sheet, without outer spaces.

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
        return _split(text, max(_SEPARATORS, key=lambda mark: _regular_rows(sample, mark)))
    except csv.Error as error:
        raise AnnotatorError(f"{path} is not a readable table: {error}.") from error


def _split(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _regular_rows(text: str, separator: str) -> int:
    """How many rows the separator splits into the same number of cells."""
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
                rows = [[_as_text(cell) for cell in row] for row in islice(sheet.values, 2**20)]
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    return rows
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise AnnotatorError(f"{path} is not a readable Excel workbook: {error}.") from error
    return []


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(value.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        case _:
            return str(value)


def cell_key(text: str) -> str:
    """A typed heading or word, whatever its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))
