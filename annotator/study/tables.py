"""Stacking every recording's tables into the study's, making again only the rows that changed.

An index says where each recording's rows lie in each file, and what they were made from. New rows
wait in a scratch file, and each table is then copied together from that and from its old self.
"""

import os
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from itertools import batched
from pathlib import Path
from threading import Event, Lock
from typing import IO

import msgspec

from annotator.formats.feature_tables import table_paths, write_documentation
from annotator.formats.session_file import digest
from annotator.formats.table_files import LINE_END, csv_header
from annotator.measures.renaming import numbered
from annotator.processes import POLL_S, Failure, WorkerPool
from annotator.progress import Progress, part
from annotator.safe_write import FileSet, in_set
from annotator.study.cache import MEASURED, RunRecord, read_record, size_and_time
from annotator.study.columns import study_columns, typical
from annotator.study.entries import STUDY_STEM, Entry
from annotator.study.people import STRANGERS, People, Source, usual_spellings
from annotator.study.rows import Rows, Sessions, make_rows

INDEX = f"{STUDY_STEM}.batch-index.json"
MOST_BIN_NAMES = 12
"""With more names than this in a study, the headings go by the speakers' order instead."""
STEP = "Stacking the tables"
AT_A_TIME = 20
"""The recordings in a worker's job."""


@dataclass(frozen=True)
class _Stacked:
    """One table's file, as it was written."""

    state: tuple[int, int]
    header: list[str]
    keys: list[str]
    """For each recording in order, a digest of all that its rows depend on."""
    sizes: list[int]


@dataclass(frozen=True)
class _Index:
    tables: dict[str, _Stacked]


@dataclass(frozen=True, slots=True)
class _Piece:
    """Where one recording's rows are: in the table's old file, or else in the scratch file."""

    is_old: bool
    start: int
    size: int


def stacked_files(out: Path) -> list[Path]:
    """Return every path that `stack` may write."""
    return [*table_paths(out, STUDY_STEM).values(), out / INDEX]


def stack(
    done: Sequence[tuple[Entry, RunRecord]],
    out: Path,
    progress: Progress,
    files: FileSet | None = None,
    *,
    workers: int = 1,
) -> None:
    """Bring the `study.*` tables and their documentation up to date, with any other `files`."""
    progress(0, STEP)
    outlines = [record.outline for _, record in done if record.outline]
    spelt = usual_spellings(name for outline in outlines for name in outline.speakers)
    sources = [
        Source(
            entry.name,
            entry.result(MEASURED),
            _key(record.stamps),
            entry.listing,
            tuple(spelt[name.casefold()] for name in outline.speakers),
        )
        for (entry, record), outline in zip(done, outlines, strict=True)
    ]
    many = len(spelt) > MOST_BIN_NAMES
    headings = [numbered(len(each.speakers)) if many else each.speakers for each in sources]
    layouts = {
        (outline.shape, tuple(sorted(names))): source
        for outline, names, source in zip(outlines, headings, sources, strict=True)
    }
    meanings = study_columns(layouts, sources)
    headers = {table: [*columns] for table, columns in meanings.items()}
    paths, people = table_paths(out, STUDY_STEM), People(sources)
    index = read_record(_Index, out / INDEX) or _Index({})
    old = {
        table: each
        for table, each in index.tables.items()
        if table in headers
        and each.state == size_and_time(paths[table])
        and all(a == b for a, b in zip(each.header, headers[table], strict=False))
    }
    pieces = {table: _pieces(old[table]) if table in old else {} for table in headers}
    keys: dict[str, list[str]] = {table: [] for table in headers}
    wanted = []
    for rows, own in _plan(sources, headings, people, headers):
        for table, key in own.items():
            keys[table].append(key)
        if missing := {t: headers[t] for t, key in own.items() if key not in pieces[t]}:
            wanted.append((replace(rows, headers=missing), own))

    with in_set(files) as files, tempfile.TemporaryFile(dir=out) as scratch:
        making = _make([rows for rows, _ in wanted], workers, part(progress, 0, 0.9))
        with closing(making):
            for at, lines in making:
                for table, content in lines.items():
                    pieces[table][wanted[at][1][table]] = _Piece(
                        False, scratch.tell(), len(content)
                    )
                    scratch.write(content)
        same = {t for t, each in old.items() if (each.keys, each.header) == (keys[t], headers[t])}
        copier = _Copier(scratch)
        with ThreadPoolExecutor() as threads, closing(copier):
            copying = {
                table: threads.submit(
                    copier.write,
                    files.stage(paths[table]),
                    header,
                    {key: pieces[table][key] for key in keys[table]},
                    paths[table],
                    old.get(table),
                )
                for table, header in headers.items()
                if table not in same
            }
            while not all(each.done() for each in copying.values()):
                progress(0.9, STEP)
                wait(copying.values(), POLL_S)
        stacked = {t: old[t] if t in same else copying[t].result() for t in headers}
        for path in paths.values():
            if path not in [paths[table] for table in headers]:
                files.remove(path)
        files.write_bytes(out / INDEX, msgspec.json.encode(_Index(stacked)))
        definitions = [each for columns in meanings.values() for each in columns.values()]
        usual = typical(outlines, has_ids=any(people.ids.values()))
        if any(map(people.strangers, sources)):
            usual.provenance["most_unmet_pairs"] = STRANGERS
        write_documentation(out, STUDY_STEM, usual, definitions, files)


def _plan(
    sources: Sequence[Source],
    headings: Sequence[tuple[str, ...]],
    people: People,
    headers: Mapping[str, Sequence[str]],
) -> Iterator[tuple[Rows, dict[str, str]]]:
    """Yield what each recording's rows are made from, and a digest of that for each table."""

    @cache
    def baseline(person: str) -> tuple[Sessions, str]:
        sessions = tuple(people.baseline(person))
        return sessions, _key([(source.name, source.stamp, name) for source, name in sessions])

    for source, names in zip(sources, headings, strict=True):
        ids, strangers = people.ids[source.name], people.strangers(source)
        own = _key(source.name, source.stamp, source.listing, source.speakers, names, ids)
        scored = _key(own, [baseline(person)[1] for person in ids.values()])
        crossed = _key(own, [(s.pair, s.side, s.source.name, s.source.stamp) for s in strangers])
        special = {"silences": own, "dyads": own, "entrainment": crossed}
        baselines = {name: baseline(person)[0] for name, person in ids.items()}
        yield (
            Rows(source, names, ids, baselines, strangers, headers),
            {table: special.get(table, scored) for table in headers},
        )


def _key(*values: object) -> str:
    return digest(ascii(values).encode())


def _pieces(stacked: _Stacked) -> dict[str, _Piece]:
    pieces, start = {}, len(csv_header(stacked.header))
    for key, size in zip(stacked.keys, stacked.sizes, strict=True):
        pieces[key] = _Piece(True, start, size)
        start += size
    return pieces


def _make(
    wanted: Sequence[Rows], workers: int, progress: Progress
) -> Generator[tuple[int, dict[str, bytes]]]:
    """Yield each recording's place among those wanted, with its lines, as they are finished."""
    jobs = {at * AT_A_TIME: job for at, job in enumerate(batched(wanted, AT_A_TIME, strict=False))}
    finished = 0

    def report(*_: object) -> None:
        progress(finished / len(jobs), STEP)

    here = ((first, make_rows(job, report)) for first, job in jobs.items())
    with WorkerPool(workers) as pool:
        in_workers = workers > 1 and len(jobs) > 1
        with closing(pool.run(make_rows, jobs, report) if in_workers else here) as finishing:
            for first, result in finishing:
                if isinstance(result, Failure):
                    raise result.error
                finished += 1
                yield from enumerate(result, first)


class _Copier:
    """Writes tables from their pieces, several at once, until it is closed."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch, self._reading, self._closed = scratch, Lock(), Event()

    def close(self) -> None:
        self._closed.set()

    def write(
        self,
        staged: Path,
        header: list[str],
        pieces: Mapping[str, _Piece],
        path: Path,
        old: _Stacked | None,
    ) -> _Stacked:
        """Write one table. Old rows gain or lose the empty cells of columns that came or went."""
        added = len(header) - len(old.header if old else header)
        was, now = (b"," * max(count, 0) + LINE_END for count in (-added, added))
        sizes = []
        with staged.open("wb") as file, path.open("rb") if old else BytesIO() as earlier:
            file.write(csv_header(header))
            for piece in pieces.values():
                if self._closed.is_set():
                    break
                if piece.is_old:
                    earlier.seek(piece.start)
                    content = earlier.read(piece.size)
                    content = content.replace(was, now) if added else content
                else:
                    with self._reading:
                        self._scratch.seek(piece.start)
                        content = self._scratch.read(piece.size)
                sizes.append(file.write(content))
            file.flush()
            os.fsync(file.fileno())  # The disk works on this table while others are copied.
        return _Stacked(size_and_time(staged), header, [*pieces], sizes)
