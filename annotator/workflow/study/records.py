"""The small JSON files from which a later run resumes."""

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
