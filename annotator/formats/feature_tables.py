"""Writing the feature tables, with their documentation and workbook."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from annotator.formats.table_files import write_csv, write_workbook
from annotator.measures.dictionary import HEADER, Entry, dictionary
from annotator.measures.methods import SESSION_KEYS, methods
from annotator.measures.tables import Table, Tables
from annotator.measures.voice.analyser import Analyser
from annotator.safe_write import write_text


def write_tables(
    tables: Tables, out: Path, stem: str, *, analyser: Analyser | None = None
) -> list[Path]:
    """Write the CSV files, their documentation and the workbook, and return their paths.

    With an `analyser`, its workers do the writing, which leaves this process responsive.
    """
    sheets = tables.tables | _documentation(tables, dictionary(tables), session=True)
    book, paragraph = Path(out, f"{stem}.tables.xlsx"), Path(out, f"{stem}.methods.txt")
    files = {Path(out, f"{stem}.{name}.csv"): table for name, table in sheets.items()}
    text = methods(tables)
    calls = [
        partial(write_workbook, book, sheets | {"methods": {"methods": [text]}}),
        *(partial(_write_table, path, table) for path, table in files.items()),
        partial(write_text, paragraph, f"{text}\n"),
    ]
    (analyser or Analyser(workers=0)).call_all(calls)
    return [*files, book, paragraph]


def write_documentation(out: Path, stem: str, tables: Tables, entries: Sequence[Entry]) -> None:
    """The dictionary, settings and methods of stacked tables, given one session's as an example."""
    for name, table in _documentation(tables, entries, session=False).items():
        _write_table(out / f"{stem}.{name}.csv", table)
    write_text(out / f"{stem}.methods.txt", f"{methods(tables)}\n")


def _documentation(tables: Tables, entries: Sequence[Entry], *, session: bool) -> dict[str, Table]:
    used = [item for item in tables.provenance.items() if session or item[0] not in SESSION_KEYS]
    used += [("warning", warning) for warning in tables.warnings if session]
    return {
        "dictionary": {name: [entry[at] for entry in entries] for at, name in enumerate(HEADER)},
        "settings": {"setting": [key for key, _ in used], "value": [value for _, value in used]},
    }


def _write_table(path: Path, table: Table) -> None:
    write_csv(path, list(table), zip(*table.values(), strict=True))
