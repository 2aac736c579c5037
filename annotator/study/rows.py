"""One recording's rows in a study's tables, as a worker makes them from its stored tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from annotator.formats.manifest import ONLY_COPIED
from annotator.formats.table_files import csv_lines
from annotator.measures.arousal import Baseline, baseline_rows, rescore
from annotator.measures.entrainment import Pair, pairs_of, with_strangers
from annotator.measures.renaming import SPEAKER_COLUMNS, renamed, with_headings
from annotator.measures.tables import Table, Tables, prefixes
from annotator.progress import Progress
from annotator.study.cache import read_measured
from annotator.study.people import Source, Stranger
from annotator.study.status import roles

type Sessions = tuple[tuple[Source, str], ...]
"""The sessions of a person's baseline, with their name in each."""


@dataclass(frozen=True)
class Rows:
    """What is needed to make one recording's rows."""

    source: Source
    headings: tuple[str, ...]
    """The names that stand for its speakers in the headings of columns."""
    ids: Mapping[str, str]
    baselines: Mapping[str, Sessions]
    strangers: tuple[Stranger, ...]
    headers: Mapping[str, Sequence[str]]
    """The tables to make, each with the study's columns."""


def id_column(column: str) -> str:
    """Return the column that gives the IDs of the people whom a column of speakers names."""
    return column.replace("speaker", "person")


def make_rows(wanted: Sequence[Rows], progress: Progress) -> list[dict[str, bytes]]:
    """Return each recording's lines of CSV by table. Neighbours share much of the work."""

    @cache
    def baseline(sessions: Sessions) -> Baseline:
        return Baseline(
            np.concatenate(
                [baseline_rows(_read(s, "segments")["segments"], n) for s, n in sessions]
            )
        )

    @cache
    def pairs(source: Source) -> dict[tuple[str, str], Pair]:
        return {pair.names: pair for pair in pairs_of(_read(source))}

    found = []
    for at, rows in enumerate(wanted):
        progress(at / len(wanted), "")
        tables = _read(rows.source)
        if "entrainment" in rows.headers:
            own = {pair.names: pair for pair in pairs_of(tables)} if rows.strangers else {}
            crossed: dict[tuple[str, str], list[Pair]] = {names: [] for names in own}
            for each in rows.strangers:
                other = pairs(each.source)[each.pair]
                crossed[each.pair].append(own[each.pair].with_stranger(other, each.side))
            tables.tables["entrainment"] = with_strangers(tables["entrainment"], crossed)
        if rows.baselines:
            tables = rescore(tables, {name: baseline(s) for name, s in rows.baselines.items()})
        tables = with_headings(tables, rows.headings)
        found.append({name: _lines(tables.get(name), rows, name) for name in rows.headers})
    return found


def _read(source: Source, *only: str) -> Tables:
    return renamed(read_measured(source.path, only and ("speakers", *only)), source.speakers)


def _lines(table: Table | None, rows: Rows, name: str) -> bytes:
    """Lay a table out under the study's header. What it lacks stays empty."""
    if not table:
        return b""
    source, listing = rows.source, rows.source.listing
    same = {key: value for each, value in listing.others for key in (each, ONLY_COPIED + each)}
    for speaker, prefix in zip(source.speakers, prefixes(list(rows.headings)), strict=True):
        same[f"{prefix}id"] = rows.ids.get(speaker, "")
    same.update(recording=source.name, dyad=listing.dyad, session=listing.session)
    same.update(roles=roles(source.speakers))
    own = {column: cells for column, cells in table.items() if column != "recording"}
    count = len(next(iter(own.values())))
    own |= {id_column(c): [*map(rows.ids.get, own[c])] for c in SPEAKER_COLUMNS if c in own}
    return csv_lines([own.get(c) or [same.get(c)] * count for c in rows.headers[name]])
