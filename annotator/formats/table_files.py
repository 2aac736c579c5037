"""Writing tables as CSV that R, pandas, SPSS and Excel all read alike, and as workbooks."""

import codecs
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import NoneType
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from annotator.measures.tables import Table
from annotator.safe_write import ESCAPE, FileSet, in_set, write_bytes

_FORMULA = re.compile(r"'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_NOT_PLAIN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Rows = Iterable[Sequence[Any]]

LINE_END = b"\r\n"
LONGEST_CELL = 32_767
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
    """Return an XLSX file in which text is always text, and never a formula, number or link.

    XlsxWriter makes the workbook with its headings. It would take seconds over a
    session's cells, so the rows are put in afterwards.
    """
    import xlsxwriter

    packed, filled = io.BytesIO(), io.BytesIO()
    # In memory, or the sheets would pass through the temporary folder.
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (heading, cells) in enumerate(table.items()):
                sheet.write_string(0, column, heading, bold)
                texts = (len(cell) for cell in cells if isinstance(cell, str))
                width = min(max(len(heading), WIDTHS[0], *texts), WIDTHS[1])
                sheet.set_column(column, column, width + 2)
    parts = {f"xl/worksheets/sheet{n}.xml": table for n, table in enumerate(sheets.values(), 1)}
    with ZipFile(packed) as headed, ZipFile(filled, "w") as whole:
        for part in headed.infolist():
            content = headed.read(part)
            if parts.get(part.filename):
                content = _with_rows(content, parts[part.filename])
            whole.writestr(part, content, ZIP_DEFLATED, compresslevel=3)
    return filled.getvalue()


def _with_rows(sheet: bytes, table: Table) -> bytes:
    """Add a table's rows to the XML of a sheet that has only its headings."""
    from xlsxwriter.utility import xl_col_to_name

    letters = [xl_col_to_name(column) for column in range(len(table))]
    rows = [
        f'<row r="{number}">'
        + "".join(
            f'<c r="{letter}{number}" t="inlineStr">{_inline(cell)}</c>'
            if isinstance(cell, str)
            else f'<c r="{letter}{number}"><v>{+cell}</v></c>'
            for letter, cell in zip(letters, cells, strict=True)
            if cell is not None and cell != ""
        )
        + "</row>"
        for number, cells in enumerate(zip(*table.values(), strict=True), 2)
    ]
    size = f'<dimension ref="A1:{letters[-1]}{len(rows) + 1}"/>'.encode()
    sheet = re.sub(rb"<dimension [^>]*>", size, sheet, count=1)
    return sheet.replace(b"</sheetData>", f"{''.join(rows)}</sheetData>".encode(errors=ESCAPE))


@lru_cache(1024)
def _inline(text: str) -> str:
    """Return a cell's text as XML. Excel writes what XML cannot hold as _xHHHH_."""
    text = _NOT_PLAIN.sub(lambda match: f"_x{ord(match[0]):04X}_", text[:LONGEST_CELL])
    return f'<is><t xml:space="preserve">{html.escape(text, quote=False)}</t></is>'
