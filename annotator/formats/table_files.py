"""Writing tables as CSV that R, pandas, SPSS and Excel all read alike, and as workbooks."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from annotator.measures.tables import Table
from annotator.safe_write import ESCAPE, FileSet, in_set, write_bytes

_FORMULA = re.compile(r"'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)

Rows = Iterable[Sequence[Any]]


WIDTHS = (10, 90)
"""The least and most characters in the width of a workbook's column."""


def write_csv(path: Path, header: Sequence[str], rows: Rows, files: FileSet | None = None) -> None:
    """Replace a CSV file, along with the rest of `files` if that is given."""
    with in_set(files) as files, csv_appender(files.stage(path), header) as append:
        append(rows)


@contextmanager
def csv_appender(staged: Path, header: Sequence[str]) -> Iterator[Callable[[Rows], None]]:
    """Yield a function that adds rows to a staged file. None becomes an empty cell."""
    # Excel needs the byte-order mark to take the file as UTF-8.
    with staged.open("w", encoding="utf-8-sig", errors=ESCAPE, newline="") as file:
        writer = csv.writer(file)

        def append(rows: Rows) -> None:
            writer.writerows(
                [_as_text(cell) if cell and isinstance(cell, str) else cell for cell in row]
                for row in rows
            )

        append([header])
        yield append


@lru_cache(1024)  # A study repeats a few names in millions of rows.
def _as_text(text: str) -> str:
    """Guard the text, and put it on one line as SPSS needs."""
    return guarded(" ".join(text.splitlines()))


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
