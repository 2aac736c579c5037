"""The small JSON files from which a later run resumes, and the digests that they hold."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast

from annotator.errors import AnnotatorError
from annotator.formats.atomic import write_text
from annotator.formats.typed_json import reader_of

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
