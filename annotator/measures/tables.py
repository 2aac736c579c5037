"""The tables as plain values, which pandas and JSON take as they are.

This module is loaded when the window starts and in the voice workers, so it must not need pandas.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotator.model.spans import Flags, Indices

type Table = dict[str, list[Any]]
"""Cells by column name: text, a number, or None for what could not be measured."""

type Numbers = NDArray[np.float64]
"""A column while it is being computed, with NaN for what could not be measured."""

TABLE_NAMES = (
    "segments",
    "turns",
    "silences",
    "bins",
    "speakers",
    "dyads",
    "entrainment",
    "sessions",
)
"""The tables that every recording has."""
CODED_TABLES = ("episodes", "ratings")
"""Those that it has only where people coded or rated it."""
FRAMES = "frames"
"""The table that is made on request. It is too long for a workbook, or to be stacked."""
DECIMALS = 6
LONGEST_PREFIX_BYTES = 36
"""SPSS takes names of up to 64 bytes."""


@dataclass(frozen=True)
class Tables(Mapping[str, Table]):
    """A recording's tables by name, with what is needed to report them."""

    tables: dict[str, Table]
    provenance: dict[str, Any]
    """The versions and settings used."""
    warnings: list[str]
    has_voices: bool = True
    """False while only the timing is known, and every voice measure is empty."""

    def __getitem__(self, name: str) -> Table:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)


def cells(values: ArrayLike) -> list[Any]:
    """Return numbers as cells: rounded, with None for NaN and 0 or 1 for a flag."""
    array = np.asarray(values)
    if array.dtype.kind in "biu":
        return array.astype(int).tolist()
    rounded = (np.round(array.astype(float), DECIMALS) + 0.0).astype(object)  # no -0.0
    rounded[~np.isfinite(array)] = None
    return rounded.tolist()


def as_table(columns: Mapping[str, Any]) -> Table:
    """Turn columns of numbers into cells. Lists are cells already."""
    return {
        name: values if isinstance(values, list) else cells(values)
        for name, values in columns.items()
    }


def numbers(column: Iterable[Any]) -> Numbers:
    """Return cells as numbers, with NaN for None."""
    return np.array(list(column), float)


def rows_of(table: Table, speaker: str) -> Flags:
    """Flag a speaker's rows."""
    return np.array([name == speaker for name in table["speaker"]], bool)


def prefixes(names: list[str]) -> list[str]:
    """Return a distinct start of column names for each speaker, which R and SPSS can read."""
    found: list[str] = []
    for name in names:
        word = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name)
        word = "_".join(word.split())
        if not word[:1].isalpha():
            word = f"speaker_{word}".rstrip("_")
        word = word.encode()[:LONGEST_PREFIX_BYTES].decode(errors="ignore")
        prefix, number = f"{word}_", 1
        while prefix.casefold() in map(str.casefold, found):
            number += 1
            prefix = f"{word}_{number}_"
        found.append(prefix)
    return found


def totals(values: ArrayLike, rows: Indices, count: int) -> Numbers:
    """Sum the values that belong to each of `count` rows. Those of row -1 are left out.

    Ratios of times often lie exactly between two roundings, so the order of adding shows in the
    last decimal. This adds plainly and in order, where pandas compensates.
    """
    return np.bincount(rows + 1, np.asarray(values, float), count + 1)[1:].astype(float)


def means(values: ArrayLike, rows: Indices, count: int) -> Numbers:
    """Average the values of each row as `totals` adds them, leaving out NaN."""
    known = ~np.isnan(np.asarray(values))
    return ratio(totals(np.where(known, values, 0), rows, count), totals(known, rows, count))


def ratio(above: ArrayLike, below: ArrayLike) -> Numbers:
    """Divide, giving NaN wherever the divisor is not positive."""
    return np.asarray(above) / np.where(np.asarray(below) > 0, below, np.nan)
