"""Tables as CSV that R, pandas, SPSS and Excel all read alike."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import xlsxwriter

from annotator.measures.tables import Table
from annotator.safe_write import ESCAPE, atomic_path, write_bytes

_FORMULA = re.compile(r"'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)

Rows = Iterable[Sequence[Any]]


def write_csv(path: Path, header: Sequence[str], rows: Rows) -> None:
    with csv_appender(path, header) as append:
        append(rows)


@contextmanager
def csv_appender(path: Path, header: Sequence[str]) -> Iterator[Callable[[Rows], None]]:
    """A function that adds rows, in which None is an empty cell. The file appears at the end."""
    # Excel needs the byte-order mark to take the file as UTF-8.
    with (
        atomic_path(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors=ESCAPE, newline="") as file,
    ):
        writer = csv.writer(file)

        def append(rows: Rows) -> None:
            writer.writerows(
                [as_text(cell) if cell and isinstance(cell, str) else cell for cell in row]
                for row in rows
            )

        append([header])
        yield append


@lru_cache(1024)  # a study repeats a few names in millions of rows
def as_text(text: str) -> str:
    """Guarded, and on one line as SPSS needs."""
    return guarded(" ".join(text.splitlines()))


def guarded(text: str) -> str:
    """With an apostrophe where a spreadsheet would see a formula. A signed number stays one."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


WIDTHS = (10, 90)
"""The least and most characters in a column's width."""


def write_workbook(path: Path, sheets: Mapping[str, Table]) -> None:
    """Text is always stored as text, never as a formula, number or link."""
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
    write_bytes(path, packed.getvalue())
