"""Sessions that were left behind when a recording or its folder was renamed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.session_file import SESSION_SUFFIX, read_recording_files
from annotator.workflow.keeping.identity import describe
from annotator.workflow.study.entries import Entry


def with_strays(entries: Sequence[Entry], folders: Sequence[Path]) -> Iterator[Entry]:
    """Each entry with the sessions in these folders that were made on it at another place."""
    strays: dict[int, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in _session_files(folders):
        for file in read_recording_files(path)[:1]:
            if not os.path.lexists(file.path):
                strays[file.size_bytes][file.fingerprint].append(path)
    for entry in entries:
        found: Sequence[Path] = ()
        with suppress(OSError, AnnotatorError):  # its job says what is wrong with it
            if same_size := strays.get(entry.paths[0].stat().st_size):
                found = same_size.get(describe(entry.paths[0]).fingerprint, ())
        yield replace(entry, strays=tuple(found))


def _session_files(folders: Sequence[Path]) -> list[Path]:
    found = {
        Path(parent, name)
        for folder in folders
        for parent, _, names in os.walk(folder)
        for name in names
        if name.endswith(SESSION_SUFFIX)
    }
    return sorted(found)
