"""The small JSON files from which a later run resumes, and the digests that they hold."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from annotator.audio.issue import Issue
from annotator.errors import AnnotatorError
from annotator.formats.annotations import annotation_stem
from annotator.formats.typed_json import reader_of
from annotator.measures.tables import Tables
from annotator.safe_write import write_text
from annotator.storage.identity import describe, kept_file_for, session_file_for
from annotator.storage.locate import files_elsewhere
from annotator.study.entries import Entry
from annotator.study.settings import StudySettings, diarization_of, measures_of
from annotator.study.status import Standing, Status
from annotator.version import VERSION

Record = TypeVar("Record")


def read_record(kind: type[Record], path: Path) -> Record | None:
    """None if it is missing or damaged: these records can all be made again."""
    try:
        record: Record = reader_of(cast(Any, kind))(json.loads(path.read_bytes()))
    except (OSError, ValueError, AnnotatorError):
        return None
    return record


def write_record(record: Any, path: Path) -> None:
    write_text(path, json.dumps(asdict(record), default=str, indent=1))


def size_and_time(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, int(status.st_mtime)


def content_digest(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError:
        return ""


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


RECEIPT = "batch.json"
MEASURED = "batch-tables.json"


@dataclass(frozen=True)
class Stamps:
    """Digests of everything that the results depend on."""

    diarizing: str
    """The recording's files, the diarization settings and the program's version."""
    measuring: str
    beside: tuple[str, ...]
    """The recording's sessions that are not among the results."""
    saved: str
    """The session file among the results."""
    exported: tuple[str, ...] = ()
    """The TextGrid and the RTTM."""


@dataclass(frozen=True)
class Receipt:
    standing: Standing
    issues: tuple[Issue, ...] = ()
    """The recording check."""
    stamps: Stamps | None = None
    """None where the work failed, so that it is tried again."""
    written: tuple[str, ...] = ()
    before_failing: Stamps | None = None
    """Those of the last run that worked, which tell its files from a person's."""


def failure(cause: str, issues: tuple[Issue, ...] = ()) -> Receipt:
    return Receipt(Standing(Status.FAILED, warnings=(cause,)), issues)


def read_receipt(entry: Entry) -> Receipt | None:
    return read_record(Receipt, entry.result(RECEIPT))


def last_stamps(session_file: Path) -> Stamps | None:
    """Those of the last run that wrote this session's results."""
    name = f"{annotation_stem(session_file)}.{RECEIPT}"
    receipt = read_record(Receipt, session_file.with_name(name))
    return (receipt.stamps or receipt.before_failing) if receipt else None


def is_current(receipt: Receipt, entry: Entry, settings: StudySettings) -> bool:
    """Whether the results are all there, and a new run would make the same."""
    there = all((entry.out / name).is_file() for name in receipt.written)
    return there and receipt.stamps == stamps_of(entry, settings)


def stamps_of(entry: Entry, settings: StudySettings) -> Stamps:
    files = [(path.name, *size_and_time(path), _fingerprint(path)) for path in entry.paths]
    diarizing = (VERSION, files, entry.listing.files_are, diarization_of(entry, settings))
    saved = session_file_for(entry.paths, entry.out)
    kept = [kept_file_for([path]) for path in entry.paths]
    kept += files_elsewhere(entry.paths[0], entry.strays)
    others = dict.fromkeys(file for file in kept if file.resolve() != saved.resolve())
    return Stamps(
        digest(repr(diarizing).encode()),
        digest(repr(measures_of(entry, settings)).encode()),
        tuple(filter(None, (content_digest(file) for file in others))),
        content_digest(saved),
        tuple(map(content_digest, entry.exports)),
    )


def write_measured(tables: Tables, entry: Entry) -> Path:
    """Keep the tables with their types, which CSV loses, for stacking."""
    write_text(entry.result(MEASURED), json.dumps(vars(tables), separators=(",", ":")))
    return entry.result(MEASURED)


def read_measured(entry: Entry) -> Tables:
    try:
        return Tables(**json.loads(entry.result(MEASURED).read_bytes()))
    except (ValueError, TypeError) as error:
        raise AnnotatorError(
            f"{entry.result(MEASURED)} is damaged. Delete it and run the study again."
        ) from error


def _fingerprint(path: Path) -> str:
    with suppress(AnnotatorError):
        return describe(path).fingerprint
    return ""
