"""Stacking every recording's tables into the study's, with arousal across each person's sessions.

The recordings are read twice, one at a time, so that memory does not grow with the study. The first
pass gathers the columns and the baselines, and the second scores and appends the rows.
"""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import numpy as np

from annotator.formats.feature_tables import table_paths, write_documentation
from annotator.formats.manifest import ONLY_COPIED, Listing, copied_heading
from annotator.formats.table_files import csv_appender
from annotator.measures.arousal import INPUTS, Baseline, baseline_rows, rescore
from annotator.measures.methods import SESSION_KEYS, Definition, dictionary
from annotator.measures.tables import Table, Tables, prefixes
from annotator.model.annotation import is_default_name
from annotator.progress import Progress
from annotator.safe_write import FileSet, in_set
from annotator.study.cache import RunRecord, digest, read_measured, size_and_time
from annotator.study.entries import STUDY_STEM, Entry
from annotator.study.status import roles

MOST_BIN_NAMES = 12
"""With more names than this in a study, bins' columns go by the speakers' order instead."""
STEP = "Stacking the tables"
MEANINGS = {
    "recording": "The recording's folder and name within the study.",
    "dyad": "The dyad, from the manifest.",
    "session": "The session number, from the manifest.",
    "roles": "given if there is evidence for who every speaker is, and otherwise unconfirmed.",
    "person": "The speaker's ID across dyads, from the manifest.",
}
NAME_COLUMNS = {
    *("speaker", "previous_speaker"),
    *("speaker_before", "speaker_after", "speaker_a", "speaker_b"),
}
PEOPLE_KEPT = 64
"""This many ranked baselines are kept, or a therapist's would be ranked anew for each session."""

type Person = tuple[str, ...]
type Meanings = dict[str, dict[str, Definition]]
"""The definition of each column of each table, in the columns' order."""


def stacked_files(out: Path) -> list[Path]:
    """Return every path that `stack` writes."""
    return list(table_paths(out, STUDY_STEM).values())


def stamp(done: Sequence[tuple[Entry, RunRecord]], out: Path) -> str:
    """Return a digest of the study's tables and of all that they are made from."""
    inputs = [(entry.name, entry.listing, record.stamps) for entry, record in done]
    tables = [(path.name, size_and_time(path)) for path in stacked_files(out)]
    return digest(repr((inputs, tables)).encode())


def stack(
    done: Sequence[tuple[Entry, RunRecord]],
    out: Path,
    progress: Progress,
    files: FileSet | None = None,
) -> None:
    """Replace the six `study.*` tables and their documentation, along with any other `files`."""
    spellings = _usual_spellings(name for _, record in done for name in record.review.speakers)

    def read(entry: Entry) -> Tables:
        tables = read_measured(entry)
        return _renamed(tables, [spellings[n.casefold()] for n in tables["speakers"]["speaker"]])

    def for_bins(tables: Tables) -> Tables:
        numbers = [f"speaker {n + 1}" for n in range(len(tables["speakers"]["speaker"]))]
        return _renamed(tables, numbers) if len(spellings) > MOST_BIN_NAMES else tables

    with in_set(files) as files, ExitStack() as opened:
        baselines = _Baselines(opened.enter_context(tempfile.TemporaryFile(dir=out)))
        measured: Meanings = {}
        for index, (entry, _) in enumerate(done):
            progress(0.2 * index / len(done), STEP)
            tables = read(entry)
            baselines.add(entry.listing, tables)
            for meaning in dictionary(for_bins(tables)):
                measured.setdefault(meaning.table, {}).setdefault(meaning.column, meaning)
        meanings = _with_study_columns(measured, [entry for entry, _ in done])
        paths = table_paths(out, STUDY_STEM)
        append = {
            name: opened.enter_context(csv_appender(files.stage(paths[name]), [*columns]))
            for name, columns in meanings.items()
        }
        provenance = _Provenance()
        for index, (entry, _) in enumerate(done):
            progress(0.2 + 0.8 * index / len(done), STEP)
            tables = read(entry)
            if pooled := baselines.of(entry.listing, tables):
                tables = rescore(tables, pooled)
            provenance.add(tables)
            speakers = tuple(tables["speakers"]["speaker"])
            bins = for_bins(tables)["bins"]
            for name, table in (tables.tables | {"bins": bins}).items():
                append[name](_rows(table, entry, roles(speakers), [*meanings[name]]))
        definitions = [each for columns in meanings.values() for each in columns.values()]
        write_documentation(out, STUDY_STEM, provenance.typical(), definitions, files)


def _with_study_columns(measured: Meanings, entries: Sequence[Entry]) -> Meanings:
    """Put the columns that identify a recording, and the manifest's own, before the measures."""
    others = dict.fromkeys(heading for entry in entries for heading, _ in entry.listing.others)
    has_people = any(entry.listing.people for entry in entries)
    taken = {*MEANINGS, *(column for columns in measured.values() for column in columns)}
    meanings = {}
    for table, columns in measured.items():
        own = dict(MEANINGS)
        if not (has_people and "speaker" in columns):
            del own["person"]
        own |= {copied_heading(heading, taken): "From the manifest." for heading in others}
        meanings[table] = {
            name: Definition(table, name, "", text, "") for name, text in own.items()
        }
        meanings[table] |= {name: columns[name] for name in columns if name not in own}
    return meanings


def _rows(table: Table, entry: Entry, roles: str, header: list[str]) -> Iterator[Sequence[Any]]:
    """Lay one recording's table out under the study's header. What it lacks stays empty."""
    listing = entry.listing
    same = {key: value for name, value in listing.others for key in (name, ONLY_COPIED + name)}
    same.update(recording=entry.name, dyad=listing.dyad, session=listing.session, roles=roles)
    count = len(table["recording"])
    own = {name: cells for name, cells in table.items() if name != "recording"}
    if "person" in header:
        own["person"] = [_person_id(listing, name) for name in table["speaker"]]
    return zip(*(own.get(name, repeat(same.get(name), count)) for name in header), strict=True)


class _Baselines:
    """Each person's arousal baseline. Its rows wait in a scratch file, to keep memory flat."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._places: dict[Person, list[tuple[int, int]]] = defaultdict(list)
        self._ranked = lru_cache(PEOPLE_KEPT)(self._rank)

    def add(self, listing: Listing, tables: Tables) -> None:
        for name, person in _people(listing, tables).items():
            content = baseline_rows(tables["segments"], name).tobytes()
            self._places[person].append((self._scratch.seek(0, os.SEEK_END), len(content)))
            self._scratch.write(content)

    def of(self, listing: Listing, tables: Tables) -> dict[str, Baseline]:
        """Return the baseline of each speaker of a session who is known across sessions.

        Every session must have been added by now.
        """
        return {name: self._ranked(person) for name, person in _people(listing, tables).items()}

    def _rank(self, person: Person) -> Baseline:
        content = bytearray()
        for start, size in self._places[person]:
            self._scratch.seek(start)
            content += self._scratch.read(size)
        return Baseline(np.frombuffer(content).reshape(-1, len(INPUTS)))


def _person_id(listing: Listing, name: str) -> str:
    """Return the ID that the manifest gives a speaker, or an empty string."""
    ids = dict(zip(map(str.casefold, listing.names), listing.people, strict=False))
    return ids.get(name.casefold(), "")


def _people(listing: Listing, tables: Tables) -> dict[str, Person]:
    """Return who each speaker is, for those who can be recognised in other sessions.

    A name like "client" means one person only within a dyad, and "Speaker 1" not even there.
    """
    people: dict[str, Person] = {}
    for name in tables["speakers"]["speaker"]:
        if identifier := _person_id(listing, name):
            people[name] = (identifier.casefold(),)
        elif listing.dyad and not is_default_name(name):
            people[name] = (listing.dyad.casefold(), name.casefold())
    return people


class _Provenance:
    """Gathers the recordings' settings on record, which may differ where one was corrected."""

    def __init__(self) -> None:
        self._used: dict[str, Counter[Any]] = defaultdict(Counter)
        self._baselines: set[str] = set()
        self._excluded = False
        self._checked: list[tuple[float, float | None]] = []
        """Each recording's talk time, and the share of it that a person checked."""

    def add(self, tables: Tables) -> None:
        self._baselines.update(tables["speakers"]["arousal_baseline"])
        self._excluded |= bool(tables.provenance["excluded"])
        talk_s = sum(tables["speakers"]["talk_time_s"])
        self._checked.append((talk_s, tables.provenance["checked_fraction"]))
        for key, value in tables.provenance.items():
            if key not in SESSION_KEYS:
                self._used[key][value] += 1

    def typical(self) -> Tables:
        """Return tables that hold each setting's commonest value, and all that `methods` needs."""
        usual = {key: values.most_common(1)[0][0] for key, values in self._used.items()}
        mixed = "; ".join(key for key, values in self._used.items() if len(values) > 1)
        usual |= {"excluded": self._excluded, "differing_between_recordings": mixed}
        if checked_s := [talk_s * share for talk_s, share in self._checked if share]:
            usual["recordings_checked"] = f"{len(checked_s)} of {len(self._checked)}"
            all_s = sum(talk_s for talk_s, _ in self._checked)
            usual["checked_fraction"] = round(sum(checked_s) / all_s, 4)
        return Tables({"speakers": {"arousal_baseline": [*self._baselines]}}, usual, [])


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name's lower case to its commonest spelling, as `Client` and `client` are one."""
    return {name.casefold(): name for name, _ in Counter(names).most_common()[::-1]}


def _renamed(tables: Tables, names: Sequence[str]) -> Tables:
    """Return the tables with these names for their speakers, in cells and the bins' headings."""
    old = tables["speakers"]["speaker"]
    if list(names) == old:
        return tables
    new_name = dict(zip(old, names, strict=True))
    before, after = prefixes(old), prefixes(list(names))
    endings = [column.removeprefix(before[0]) for column in tables["bins"]]
    endings = [e for e in endings if all(prefix + e in tables["bins"] for prefix in before)]
    heading = {a + e: b + e for a, b in zip(before, after, strict=True) for e in endings}
    found = {
        name: {
            column: [new_name.get(cell) for cell in cells] if column in NAME_COLUMNS else cells
            for column, cells in table.items()
        }
        for name, table in tables.tables.items()
    }
    found["bins"] = {heading.get(column, column): cells for column, cells in found["bins"].items()}
    return replace(tables, tables=found)
