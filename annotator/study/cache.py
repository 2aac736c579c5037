"""What a study has finished, and what it was made from, so that a run does only what is left."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from annotator.audio.source import Issue
from annotator.errors import AnnotatorError
from annotator.file_names import FileState
from annotator.formats.session_file import content_digest, digest, from_json
from annotator.measures.methods import SESSION_KEYS
from annotator.measures.renaming import numbered, with_headings
from annotator.measures.tables import FRAMES, Tables
from annotator.safe_write import FileSet, write_text
from annotator.storage.locate import find_sessions, watched_files
from annotator.study.entries import (
    Entry,
    StudySettings,
    annotations_of,
    diarization_of,
    measures_of,
)
from annotator.study.status import ReviewSummary, Status
from annotator.version import VERSION

RUN_RECORD = "batch.json"
MEASURED = "batch-tables.json"


@dataclass(frozen=True)
class Stamps:
    """Digests of everything that a recording's results depend on."""

    diarizing: str
    """The recording's files, the diarization settings and the program's version."""
    measuring: str
    work: tuple[str, ...]
    """Its session files and their exports."""
    transcribed: bool = False


@dataclass(frozen=True)
class Outline:
    """What a study needs to know of a recording's tables without reading them."""

    speakers: tuple[str, ...]
    shape: str
    """A digest of their columns, whatever the speakers are called."""
    talk_s: float
    checked_fraction: float | None
    excluded: bool
    settings: dict[str, Any]

    @classmethod
    def of(cls, tables: Tables) -> Self:
        names, used = tuple(tables["speakers"]["speaker"]), tables.provenance
        neutral = with_headings(tables, numbered(len(names)))
        columns = [(name, [*table]) for name, table in neutral.items() if name != FRAMES]
        return cls(
            names,
            digest(ascii(columns).encode()),
            sum(tables["speakers"]["talk_time_s"]),
            used["checked_fraction"],
            bool(used["excluded"]),
            {key: value for key, value in used.items() if key not in SESSION_KEYS},
        )


@dataclass(frozen=True)
class RunRecord:
    """The record, written last, of how the work on a recording ended."""

    review: ReviewSummary
    issues: tuple[Issue, ...] = ()
    """The recording check."""
    stamps: Stamps | None = None
    """None where the work failed, so that it is tried again."""
    written: tuple[str, ...] = ()
    before_failing: dict[str, Any] | None = None
    """The stamps of the last run that worked. The migration of session format 1 reads them."""
    outline: Outline | None = None
    annotation: str = ""
    """The names of the lab's files that its session was imported from."""


def failure(cause: str, issues: tuple[Issue, ...] = ()) -> RunRecord:
    return RunRecord(ReviewSummary(Status.FAILED, warnings=(cause,)), issues)


def read_run_record(entry: Entry) -> RunRecord | None:
    return read_record(RunRecord, entry.result(RUN_RECORD))


def is_current(record: RunRecord, entry: Entry, settings: StudySettings) -> bool:
    """Tell whether the results are all there, and a new run would make the same."""
    with suppress(AnnotatorError):  # Its job will say what is wrong with the recording.
        if record.stamps and record.outline:
            # What was transcribed also serves a run that does not ask for it.
            asked = replace(settings, transcribe=settings.transcribe or record.stamps.transcribed)
            there = all((entry.out / name).is_file() for name in record.written)
            return there and record.stamps == stamps_of(entry, asked)
    return False


def stamps_of(
    entry: Entry, settings: StudySettings, seen: Mapping[Path, str] | None = None
) -> Stamps:
    """Return the stamps as they are now, or with the work as a job has `seen` and left it."""
    files, found = find_sessions(entry.paths, entry.out, nearby=entry.sessions)
    recording = [(file.path.name, *size_and_time(file.path), file.sound) for file in files]
    listing = entry.listing.files_are, entry.listing.first_speaker
    watched = {*watched_files(entry.paths, entry.out, found, files), *entry.exports}
    work = [content_digest(p) if seen is None else seen.get(p) for p in watched if p.exists()]
    measures = measures_of(entry, settings)
    words = measures.dictionary and content_digest(Path(measures.dictionary))
    lab = [(settings.layout, content_digest(path)) for path in annotations_of(entry, settings)]
    return Stamps(
        digest(repr((VERSION, recording, listing, diarization_of(entry, settings))).encode()),
        digest(repr((replace(measures, dictionary=""), words, lab)).encode()),
        tuple(sorted(filter(None, work))),
        settings.transcribe,
    )


def write_measured(tables: Tables, entry: Entry, files: FileSet) -> Path:
    """Keep the tables with their types, which CSV loses, for stacking."""
    kept = vars(tables) | {"tables": {name: tables[name] for name in tables if name != FRAMES}}
    text = json.dumps(kept, separators=(",", ":"), ensure_ascii=False)
    files.write_bytes(entry.result(MEASURED), text.encode(errors="replace"))
    return entry.result(MEASURED)


class _Measured(msgspec.Struct):
    tables: dict[str, msgspec.Raw]
    provenance: dict[str, Any]


def read_measured(path: Path, only: Sequence[str] = ()) -> Tables:
    """Read what `write_measured` kept, or `only` some of its tables."""
    try:
        kept = msgspec.json.decode(path.read_bytes(), type=_Measured)
        tables = {name: msgspec.json.decode(kept.tables[name]) for name in only or kept.tables}
    except (OSError, msgspec.DecodeError, KeyError) as error:
        raise AnnotatorError(f"{path} is damaged. Delete it and run the study again.") from error
    return Tables(tables, kept.provenance, [])


def read_record[Record](kind: type[Record], path: Path) -> Record | None:
    """Read a record, or None if it is missing or damaged: all of them can be made again."""
    with suppress(OSError, ValueError, AnnotatorError):
        return from_json(json.loads(path.read_bytes()), kind)
    return None


def write_record(record: Any, path: Path) -> None:
    write_text(path, json.dumps(asdict(record), default=str, indent=1))


def size_and_time(path: Path) -> tuple[int, int]:
    """Return a file's size and its time in whole seconds, which most copies keep."""
    state = FileState.of(path)
    return state.size_bytes, state.modified_ns // 10**9
