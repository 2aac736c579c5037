"""The six tables as plain values, which pandas and JSON take as they are."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Table = dict[str, list[Any]]
"""Cells by column name: text, a number, or None for what could not be measured."""

Numbers = NDArray[np.float64]
"""A column while it is being computed, with NaN for what could not be measured."""

DECIMALS = 6


@dataclass(frozen=True)
class Tables(Mapping[str, Table]):
    tables: dict[str, Table]
    """segments, turns, silences, bins, speakers and dyads."""
    provenance: dict[str, Any]
    """The versions and settings used."""
    warnings: list[str]

    def __getitem__(self, name: str) -> Table:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)


def cells(values: ArrayLike) -> list[Any]:
    """Numbers as cells: rounded, with None for NaN and 0 or 1 for a flag."""
    array = np.asarray(values)
    if array.dtype.kind in "biu":
        return array.astype(int).tolist()
    rounded = (np.round(array.astype(float), DECIMALS) + 0.0).astype(object)  # no -0.0
    rounded[~np.isfinite(array)] = None
    return rounded.tolist()


def as_table(columns: Mapping[str, Any]) -> Table:
    """Arrays become cells; lists are cells already."""
    return {
        name: cells(values) if isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }


def numbers(column: Iterable[Any]) -> Numbers:
    return np.array(list(column), float)


def rows_of(table: Table, speaker: str) -> NDArray[np.bool_]:
    return np.array([name == speaker for name in table["speaker"]], bool)
