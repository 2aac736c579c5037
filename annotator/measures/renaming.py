"""Giving the speakers of finished tables other names, in cells or in the headings of columns."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.measures.sessions import with_summaries
from annotator.measures.tables import Table, Tables, prefixes

SPEAKER_COLUMNS = (
    *("speaker", "previous_speaker", "speaker_before", "speaker_after", "speaker_a", "speaker_b"),
)
NAME_COLUMNS = (*SPEAKER_COLUMNS, "follower")
BY_SPEAKER = ("bins", "episodes")
"""The tables that repeat columns for each speaker, besides those of `with_summaries`."""


def numbered(count: int) -> tuple[str, ...]:
    """Return names by order, for headings where real names would make too many columns."""
    return tuple(f"speaker {number + 1}" for number in range(count))


def renamed(tables: Tables, names: Sequence[str]) -> Tables:
    """Return the tables with these names in their cells, and in the headings of `BY_SPEAKER`."""
    old = tables["speakers"]["speaker"]
    if list(names) == old:
        return tables
    new = dict(zip(old, names, strict=True))
    found = {
        name: {
            column: [*map(new.get, cells)] if column in NAME_COLUMNS else cells
            for column, cells in table.items()
        }
        for name, table in _with_prefixes(tables, names).items()
    }
    return replace(tables, tables=found)


def with_headings(tables: Tables, names: Sequence[str]) -> Tables:
    """Return the tables with these names in their headings, and their summaries up to date."""
    headings = dict(zip(tables["speakers"]["speaker"], prefixes(list(names)), strict=True))
    return with_summaries(replace(tables, tables=_with_prefixes(tables, names)), headings)


def _with_prefixes(tables: Tables, names: Sequence[str]) -> dict[str, Table]:
    before, after = prefixes(tables["speakers"]["speaker"]), prefixes(list(names))
    found = dict(tables)
    for name in found.keys() & BY_SPEAKER:
        endings = [column.removeprefix(before[0]) for column in found[name]]
        endings = [e for e in endings if all(prefix + e in found[name] for prefix in before)]
        new = {a + e: b + e for a, b in zip(before, after, strict=True) for e in endings}
        found[name] = {new.get(column, column): cells for column, cells in found[name].items()}
    return found
