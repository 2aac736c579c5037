"""Sessions that were left behind when a recording was renamed, or grouped with other files."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.names import place_of
from annotator.formats.session_file import SESSION_SUFFIX, read_recording_files
from annotator.workflow.keeping.identity import describe, is_at
from annotator.workflow.keeping.places import is_side_file
from annotator.workflow.study.entries import Entry


def with_strays(entries: Sequence[Entry], folders: Sequence[Path]) -> Iterator[Entry]:
    """Each entry with the sessions in these folders that were made on its files otherwise."""
    groupings = {tuple(map(place_of, entry.paths)) for entry in entries}
    in_use = {path for paths in groupings for path in paths}
    strays: dict[int, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in _session_files(folders):
        files = read_recording_files(path)
        if not files:
            continue
        regrouped = files[0].path in in_use and tuple(f.path for f in files) not in groupings
        if regrouped or not is_at(files[0], files[0].path):
            strays[files[0].size_bytes][files[0].fingerprint].append(path)
    for entry in entries:
        found: list[Path] = []
        for path in entry.paths:
            with suppress(OSError, AnnotatorError):  # its job says what is wrong with it
                if same_size := strays.get(path.stat().st_size):
                    found += same_size.get(describe(path).fingerprint, ())
        yield replace(entry, strays=tuple(found))


def _session_files(folders: Sequence[Path]) -> list[Path]:
    found = {
        Path(parent, name)
        for folder in folders
        for parent, _, names in os.walk(folder)
        for name in names
        if name.endswith(SESSION_SUFFIX)
    }
    return sorted(path for path in found if not is_side_file(path))
