"""The tables as pandas data frames, which is how Python's users get them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from annotator.measures.dictionary import Definition, dictionary
from annotator.measures.methods import methods
from annotator.measures.tables import Table, Tables

if TYPE_CHECKING:
    import pandas as pd

type Loader = Callable[[], pd.DataFrame]


class _Named:
    """Makes a table an attribute, which editors and notebooks can complete."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tables: DataFrames, owner: type | None = None) -> pd.DataFrame:
        if self._name not in (tables or ()):
            raise AttributeError(f"There is no table of {self._name} here.")
        return tables[self._name]


class DataFrames(Mapping[str, "pd.DataFrame"]):
    """A recording's or a study's tables, as `tables.turns` or `tables["turns"]`."""

    segments = _Named()
    turns = _Named()
    silences = _Named()
    bins = _Named()
    speakers = _Named()
    dyads = _Named()
    entrainment = _Named()
    sessions = _Named()
    episodes = _Named()
    ratings = _Named()
    frames = _Named()

    def __init__(
        self,
        subject: str,
        loaders: Mapping[str, Loader],
        definitions: Loader,
        methods: str,
        provenance: Mapping[str, Any],
        warnings: Sequence[str] = (),
    ) -> None:
        self._subject, self._loaders, self._definitions = subject, loaders, definitions
        self._loaded: dict[str, pd.DataFrame] = {}
        self.methods = methods
        """A paragraph for a paper."""
        self.provenance = provenance
        """The versions and settings used."""
        self.warnings = list(warnings)

    @classmethod
    def of(cls, tables: Tables) -> Self:
        meanings = dictionary(tables)
        text = {(each.table, each.column) for each in meanings if each.unit == "text"}
        loaders = {
            name: partial(_data_frame, table, [c for c in table if (name, c) in text])
            for name, table in tables.items()
        }
        described = {name: [getattr(m, name) for m in meanings] for name in Definition._fields}
        return cls(
            tables["sessions"]["recording"][0],
            loaders,
            partial(_data_frame, described, Definition._fields),
            methods(tables),
            tables.provenance,
            tables.warnings,
        )

    @cached_property
    def dictionary(self) -> pd.DataFrame:
        """The unit, definition and source of every column."""
        return self._definitions()

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._loaded:
            self._loaded[name] = self._loaders[name]()
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._loaders

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaders)

    def __len__(self) -> int:
        return len(self._loaders)

    def __eq__(self, other: object) -> bool:
        same_names = isinstance(other, DataFrames) and [*self] == [*other]
        return same_names and all(self[name].equals(other[name]) for name in self)  # type: ignore[index]

    def __repr__(self) -> str:
        return f"<Tables of {self._subject}: {', '.join(self)}>"

    def _ipython_key_completions_(self) -> list[str]:
        return [*self]


def _data_frame(table: Table, text: Sequence[str]) -> pd.DataFrame:
    """Give columns of text and of numbers their types, even where all their cells are empty."""
    import pandas as pd

    return pd.DataFrame(
        {
            name: pd.Series([cell or None for cell in cells], dtype="str")
            if name in text
            else pd.Series(cells, dtype=float if None in cells or not cells else None)
            for name, cells in table.items()
        }
    )
