"""Reading a study's stacked tables back as data frames."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.formats.feature_tables import table_paths
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_files import unguarded
from annotator.measures.data_frames import DataFrames
from annotator.measures.tables import CODED_TABLES, TABLE_NAMES
from annotator.study.entries import STUDY_STEM

if TYPE_CHECKING:
    import pandas as pd


def read_study(out: Path | str) -> DataFrames:
    """Return the tables in a study's results folder. Each is read when it is first used."""
    paths = table_paths(Path(out).resolve(), STUDY_STEM)
    if not paths["dictionary"].is_file():
        raise AnnotatorError(f"{out} holds no study's tables.")
    names = *TABLE_NAMES, *(name for name in CODED_TABLES if paths[name].is_file())
    rows = read_rows(paths["settings"])[1:]
    return DataFrames(
        f"the study in {out}",
        {name: partial(read_table, paths[name].parent, name) for name in names},
        partial(read_table, paths["dictionary"].parent, "dictionary"),
        paths["methods"].read_text(encoding="utf-8").strip(),
        {unguarded(row[0]): unguarded("".join(row[1:])) for row in rows if row},
    )


def read_table(out: Path, name: str) -> pd.DataFrame:
    """Read one stacked table. Text stays text, even an ID like 007 or a label like NA."""
    import pandas as pd

    paths = table_paths(out, STUDY_STEM)
    try:
        described = pd.read_csv(paths["dictionary"], dtype=str, na_filter=False)
        text = described[(described["table"] == name) & (described["unit"] == "text")]["column"]
        table = pd.read_csv(
            paths[name],
            dtype=dict.fromkeys(map(unguarded, text), str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        ).rename(columns=unguarded)
    except (OSError, ValueError, KeyError) as error:
        raise AnnotatorError(f"Cannot read {paths[name]}: {error}. Run the study again.") from error
    for column in table.select_dtypes("str"):
        guarded = table[column].str.startswith("'", na=False)
        table.loc[guarded, column] = table.loc[guarded, column].map(unguarded)
    return table
