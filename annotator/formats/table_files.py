"""Writing tables as CSV that R, pandas, SPSS and Excel all read alike, and as workbooks."""

import codecs
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import NoneType
from typing import Any

import msgspec

from annotator.measures.tables import Table
from annotator.safe_write import ESCAPE, FileSet, in_set, write_bytes

_FORMULA = re.compile(r"'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)

Rows = Iterable[Sequence[Any]]

LINE_END = b"\r\n"
WIDTHS = (10, 90)
"""The least and most characters in the width of a workbook's column."""


def write_csv(path: Path, header: Sequence[str], rows: Rows, files: FileSet | None = None) -> None:
    """Replace a CSV file, along with the rest of `files` if that is given."""
    with in_set(files) as files:
        files.write_bytes(path, csv_header(header) + csv_lines([*zip(*rows, strict=True)]))


def csv_header(header: Sequence[str]) -> bytes:
    """Return the start of a file. Excel needs the byte-order mark to take it as UTF-8."""
    return codecs.BOM_UTF8 + csv_lines([[name] for name in header])


def csv_lines(columns: Sequence[Sequence[Any]]) -> bytes:
    """Return a line for each row of these columns. None becomes an empty cell.

    A study has billions of numbers, which msgspec writes ten times as fast as `csv` does.
    """
    if not (columns and columns[0]):
        return b""
    return LINE_END.join([*map(b",".join, zip(*map(_cells, columns), strict=True)), b""])


def _cells(column: Sequence[Any]) -> list[bytes]:
    if {*map(type, column)} <= {int, float, NoneType}:
        return msgspec.json.encode(column)[1:-1].replace(b"null", b"").split(b",")
    return [*map(_cell, column)]


@lru_cache(1024, typed=True)  # A study repeats a few names in millions of rows.
def _cell(value: object) -> bytes:
    """Guard any text, and put it on one line as SPSS needs."""
    text = "" if value is None else guarded(" ".join(str(value).splitlines()))
    if "," in text or '"' in text:
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors=ESCAPE)


def guarded(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. A signed number stays a number."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def write_workbook(path: Path, sheets: Mapping[str, Table]) -> None:
    write_bytes(path, workbook_bytes(sheets))


def workbook_bytes(sheets: Mapping[str, Table]) -> bytes:
    """Return an XLSX file in which text is always text, and never a formula, number or link."""
    import xlsxwriter

    packed = io.BytesIO()
    # In memory, or the sheets would pass through the temporary folder.
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (heading, cells) in enumerate(table.items()):
                sheet.write_string(0, column, heading, bold)
                width = max(len(heading), WIDTHS[0])
                for row, cell in enumerate(cells, 1):
                    if isinstance(cell, str):
                        if cell:
                            sheet.write_string(row, column, cell.encode(errors=ESCAPE).decode())
                            width = max(width, len(cell))
                    elif cell is not None:
                        sheet.write_number(row, column, cell)
                sheet.set_column(column, column, min(width, WIDTHS[1]) + 2)
    return packed.getvalue()
