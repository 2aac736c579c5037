"""The record, written last, that a recording is finished, and of what it was made from."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.finding import Finding
from annotator.errors import AnnotatorError
from annotator.formats.atomic import write_text
from annotator.measures.tables import Tables
from annotator.model.settings import DiarizationSettings
from annotator.version import VERSION
from annotator.workflow.keeping.identity import kept_file_for, session_file_for
from annotator.workflow.study.entries import Entry
from annotator.workflow.study.records import read_record
from annotator.workflow.study.settings import StudySettings
from annotator.workflow.study.standing import Standing, Status

RECEIPT = "batch.json"
MEASURED = "batch-tables.json"


@dataclass(frozen=True)
class Stamps:
    """Digests of everything that the results depend on."""

    diarizing: str
    """The recording's files, the diarization settings and the program's version."""
    measuring: str
    beside: tuple[str, ...]
    """The window's own session of each of the recording's files."""
    saved: str
    """The session file among the results."""


@dataclass(frozen=True)
class Receipt:
    standing: Standing
    findings: tuple[Finding, ...] = ()
    """The recording check."""
    stamps: Stamps | None = None
    """None where the work failed, so that it is tried again."""
    written: tuple[str, ...] = ()


def failure(cause: str, findings: tuple[Finding, ...] = ()) -> Receipt:
    return Receipt(Standing(Status.FAILED, warnings=(cause,)), findings)


def read_receipt(entry: Entry) -> Receipt | None:
    return read_record(Receipt, entry.result(RECEIPT))


def is_current(receipt: Receipt, entry: Entry, settings: StudySettings) -> bool:
    """Whether the results are all there, and a new run would make the same."""
    there = all((entry.out / name).is_file() for name in receipt.written)
    return there and receipt.stamps == stamps_of(entry, settings)


def stamps_of(entry: Entry, settings: StudySettings) -> Stamps:
    files = [(path.name, *_size_and_time(path)) for path in entry.paths]
    diarizing = (VERSION, files, diarization_of(entry, settings))
    saved = session_file_for(entry.paths, entry.out)
    kept = (kept_file_for([path]) for path in entry.paths)
    return Stamps(
        _digest(repr(diarizing).encode()),
        _digest(repr(settings.measures).encode()),
        tuple("" if file.resolve() == saved.resolve() else _content_digest(file) for file in kept),
        _content_digest(saved),
    )


def diarization_of(entry: Entry, settings: StudySettings) -> DiarizationSettings:
    """The study's settings, with the manifest's names where it gives any."""
    if not entry.listing.names:
        return settings.diarization
    return replace(settings.diarization, names=entry.listing.names, speaker_count=None)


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


def _size_and_time(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, int(status.st_mtime)


def _content_digest(path: Path) -> str:
    try:
        return _digest(path.read_bytes())
    except OSError:
        return ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
