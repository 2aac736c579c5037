"""The columns of a study's tables, and the settings that its documentation states."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from annotator.formats.manifest import copied_heading
from annotator.measures.dictionary import Definition, dictionary
from annotator.measures.entrainment import with_strangers
from annotator.measures.renaming import SPEAKER_COLUMNS, numbered, renamed, with_headings
from annotator.measures.tables import Tables, prefixes
from annotator.model.annotation import is_default_name
from annotator.study.cache import Outline, read_measured
from annotator.study.people import Source
from annotator.study.rows import id_column

MEANINGS = {
    "recording": "The recording's folder and name within the study.",
    "dyad": "The dyad, from the manifest.",
    "session": "The session number, from the manifest.",
    "roles": "given if there is evidence for who every speaker is, and otherwise unconfirmed.",
}
ID = "The ID of {}: from the manifest's people, or else their dyad and name."

type Meanings = dict[str, dict[str, Definition]]
"""The definition of each column of each table, in the columns' order."""
type Layout = tuple[str, tuple[str, ...]]
"""A recording's `Outline.shape`, and the names that stand for its speakers in headings."""


def study_columns(layouts: Mapping[Layout, Source], sources: Sequence[Source]) -> Meanings:
    """Define the columns, given a recording of each layout.

    Those of unnamed speakers come last, so that they come and go without moving the others.
    """
    examples = {shape: source for (shape, _), source in layouts.items()}

    @cache
    def template(shape: str) -> list[Definition]:
        names = numbered(len(examples[shape].speakers))
        tables = with_headings(renamed(read_measured(examples[shape].path), names), names)
        tables.tables["entrainment"] = with_strangers(tables["entrainment"], {})
        return dictionary(tables)

    measured: Meanings = defaultdict(dict)
    named: dict[str, str] = {}
    for shape, names in sorted(
        layouts, key=lambda each: (sum(map(is_default_name, each[1])), each[::-1])
    ):
        named |= {
            p: n
            for p, n in zip(prefixes(list(names)), names, strict=True)
            if not is_default_name(n)
        }
        for meaning in _with_names(template(shape), names):
            measured[meaning.table].setdefault(meaning.column, meaning)

    others = dict.fromkeys(heading for source in sources for heading, _ in source.listing.others)
    has_ids = any(source.listing.dyad or source.listing.people for source in sources)
    own: dict[str, dict[str, str]] = {table: dict(MEANINGS) for table in measured}
    for table, columns in measured.items() if has_ids else ():
        own[table] |= {f"{prefix}id": ID.format(name) for prefix, name in named.items()}
        own[table] |= {id_column(c): ID.format(c) for c in SPEAKER_COLUMNS if c in columns}
    taken = {column for table in measured for column in (*own[table], *measured[table])}
    return {
        table: {
            name: Definition(table, name, "" if name == "session" else "text", text, "")
            for name, text in own[table].items()
        }
        | {
            (name := copied_heading(heading, taken)): Definition(
                table, name, "", "From the manifest.", ""
            )
            for heading in others
        }
        | {name: meaning for name, meaning in columns.items() if name not in own[table]}
        for table, columns in measured.items()
    }


def _with_names(definitions: Iterable[Definition], names: Sequence[str]) -> list[Definition]:
    """Put these names in the place of the numbered speakers."""
    starts = prefixes(list(names))
    return [
        each._replace(
            column=re.sub(r"speaker_(\d+)_", lambda n: starts[int(n[1]) - 1], each.column),
            definition=re.sub(r"speaker (\d+)", lambda n: names[int(n[1]) - 1], each.definition),
        )
        for each in definitions
    ]


def typical(outlines: Sequence[Outline], *, has_ids: bool) -> Tables:
    """Return tables that hold each setting's commonest value, and all that `methods` needs.

    The recordings' settings may differ, as where one was corrected.
    """
    used: dict[str, Counter[Any]] = defaultdict(Counter)
    for outline in outlines:
        for key, value in outline.settings.items():
            used[key][value] += 1
    usual = {key: values.most_common(1)[0][0] for key, values in used.items()}
    usual["transcribed"] = True in used.pop("transcribed")
    mixed = "; ".join(key for key, values in used.items() if len(values) > 1)
    usual |= {"excluded": any(o.excluded for o in outlines), "differing_between_recordings": mixed}
    if checked_s := [o.talk_s * o.checked_fraction for o in outlines if o.checked_fraction]:
        usual["recordings_checked"] = f"{len(checked_s)} of {len(outlines)}"
        usual["checked_fraction"] = round(sum(checked_s) / sum(o.talk_s for o in outlines), 4)
    return Tables({"speakers": {"arousal_baseline": ["study"] * has_ids}}, usual, [])
