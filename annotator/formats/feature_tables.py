"""Writing the feature tables as one set of files, with their documentation and workbook."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from annotator.formats.table_files import csv_header, csv_lines, workbook_bytes
from annotator.measures.dictionary import Definition, dictionary
from annotator.measures.methods import SESSION_KEYS, methods
from annotator.measures.tables import CODED_TABLES, FRAMES, TABLE_NAMES, Table, Tables
from annotator.measures.voice.analyser import Analyser
from annotator.safe_write import FileSet, in_set


def table_paths(out: Path, stem: str) -> dict[str, Path]:
    """Return the file of each table, and those of the dictionary, settings and methods."""
    names = *TABLE_NAMES, *CODED_TABLES, FRAMES, "dictionary", "settings"
    paths = {name: Path(out, f"{stem}.{name}.csv") for name in names}
    return paths | {"methods": Path(out, f"{stem}.methods.txt")}


def write_tables(
    tables: Tables,
    out: Path,
    stem: str,
    *,
    analyser: Analyser | None = None,
    files: FileSet | None = None,
) -> list[Path]:
    """Write the CSV files, their documentation and the workbook, and return their paths.

    They are replaced together, and along with the rest of `files` if that is given. With an
    `analyser`, its workers do the writing, which leaves this process responsive.
    """
    used = [*tables.provenance.items(), *(("warning", text) for text in tables.warnings)]
    sheets = tables.tables | _documentation(dictionary(tables), used)
    paths, book = table_paths(out, stem), Path(out, f"{stem}.tables.xlsx")
    text = methods(tables)
    with in_set(files) as files:
        files.write_text(paths["methods"], f"{text}\n")
        for name in paths.keys() - sheets.keys():
            files.remove(paths[name])
        in_book = {name: sheets[name] for name in sheets if name != FRAMES}
        calls: list[Callable[[], None]] = [
            partial(_save_workbook, files.stage(book), in_book | {"methods": {"methods": [text]}}),
            *(partial(_save_csv, files.stage(paths[name]), sheets[name]) for name in sheets),
        ]
        (analyser or Analyser(workers=0)).call_all(calls)
    return [*(paths[name] for name in sheets), book, paths["methods"]]


def write_documentation(
    out: Path, stem: str, typical: Tables, definitions: Sequence[Definition], files: FileSet
) -> None:
    """Write the dictionary, settings and methods of stacked tables, from their usual settings."""
    paths = table_paths(out, stem)
    used = [item for item in typical.provenance.items() if item[0] not in SESSION_KEYS]
    for name, table in _documentation(definitions, used).items():
        _save_csv(files.stage(paths[name]), table)
    files.write_text(paths["methods"], f"{methods(typical)}\n")


def _documentation(
    definitions: Sequence[Definition], used: Sequence[tuple[str, object]]
) -> dict[str, Table]:
    return {
        "dictionary": {
            name: [getattr(each, name) for each in definitions] for name in Definition._fields
        },
        "settings": {"setting": [key for key, _ in used], "value": [value for _, value in used]},
    }


def _save_csv(staged: Path, table: Table) -> None:
    staged.write_bytes(csv_header([*table]) + csv_lines([*table.values()]))


def _save_workbook(staged: Path, sheets: Mapping[str, Table]) -> None:
    staged.write_bytes(workbook_bytes(sheets))
