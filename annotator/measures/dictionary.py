"""The data dictionary: what every column means. The definitions are in resources/columns.toml."""

import re
import tomllib
from functools import cache
from itertools import product
from math import inf
from typing import Any, NamedTuple

from annotator.bundled import resource
from annotator.measures.arousal import PARTNER_COLUMNS
from annotator.measures.entrainment import MEASURES
from annotator.measures.episodes import AROUND_S, PHASES
from annotator.measures.sessions import KINDS, LENGTHS
from annotator.measures.tables import Tables, prefixes


class Definition(NamedTuple):
    """A row of the data dictionary."""

    table: str
    column: str
    unit: str
    definition: str
    source: str


type _Meaning = tuple[str, str, str]
"""A column's unit, definition and source."""


def dictionary(tables: Tables) -> list[Definition]:
    """Define every column of every table."""
    entries = []
    for name, table in tables.tables.items():
        meanings = _section("shared") | _section(name) | _derived(name, tables)
        entries += [Definition(name, column, *meanings[column]) for column in table]
    return entries


def _derived(table: str, tables: Tables) -> dict[str, _Meaning]:
    """Define the columns that repeat a measure for another turn, or for each speaker or kind."""
    known, names = _section("shared") | _section(table), tables["speakers"]["speaker"]
    speakers = [*zip(names, prefixes(names), strict=True)]
    found: dict[str, _Meaning] = {}
    for column in tables["speakers"]:
        if category := re.fullmatch("dict_(.+)_share", column):
            found |= _filled("categories", category=category[1])
    if table == "turns":
        for name in PARTNER_COLUMNS:
            unit, _, source = known[name]
            found[f"previous_{name}"] = unit, f"{name} of the turn before.", source
            found[f"own_previous_{name}"] = unit, f"{name} of this speaker's last turn.", source
    if table in ("bins", "sessions"):
        own = known if table == "bins" else _section("shared") | _section("speakers") | found
        for (name, prefix), (column, (unit, definition, source)) in product(speakers, own.items()):
            found[prefix + column] = unit, f"For {name}. {definition}", source
    if table == "sessions":
        for kind, (length, (low_s, high_s)) in product(KINDS, LENGTHS.items()):
            lasting = f"{low_s:g} s or more" + f", and less than {high_s:g} s" * (high_s < inf)
            found |= _filled("kinds", kind=kind, length=length, lasting=lasting)
        for (before, a), (after, b) in product(speakers, repeat=2):
            found |= _filled("long_silences", a=a, b=b, before=before, after=after)
    if table == "episodes":
        around = f"In the {AROUND_S:g} s before", "During", f"In the {AROUND_S:g} s after"
        for (name, prefix), (phase, when) in product(speakers, zip(PHASES, around, strict=True)):
            for column, (unit, definition, source) in known.items():
                said = f"{when} the episode, for {name}. {definition}"
                found[f"{prefix}{phase}_{column}"] = unit, said, source
    if table == "dyads":
        for (measure, column), (name, prefix) in product(MEASURES.items(), speakers):
            found |= _filled("exchanges", measure=measure, column=column, name=name, role=prefix)
    return found


def _filled(section: str, **words: str) -> dict[str, _Meaning]:
    """Return a section with these words in the braces of its columns and definitions."""
    return {
        column.format(**words): (unit, definition.format(**words), source)
        for column, (unit, definition, source) in _section(section).items()
    }


@cache
def _section(name: str) -> dict[str, _Meaning]:
    catalogue = _catalogue()
    return {
        column: (unit, definition, catalogue["sources"][source])
        for column, (unit, definition, source) in catalogue[name].items()
    }


@cache
def _catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads(resource("columns.toml").read_text(encoding="utf-8"))
