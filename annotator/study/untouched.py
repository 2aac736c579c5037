"""Telling quickly which recordings nobody has touched since a run last found them current.

`cache.is_current` reads a recording's files and searches for work on it, which is slow for
thousands. This only asks the system for the size and time of every file that could bear on one.
Where any of that differs, the full check decides.
"""

import json
import os
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from annotator.file_names import name_key
from annotator.formats.session_file import digest, read_recording_files
from annotator.model.session import RecordingFile
from annotator.safe_write import write_bytes
from annotator.storage.identity import session_file_for
from annotator.storage.paths import RESULTS, is_coding, remembered, spare_folder
from annotator.study.cache import RunRecord, is_current, read_record
from annotator.study.entries import STUDY_STEM, Entry, Study, StudySettings
from annotator.version import VERSION

SEEN = f"{STUDY_STEM}.batch-seen.json"


@dataclass(frozen=True)
class _Seen:
    state: str
    """A digest of the files' states just before the full check passed."""
    files: tuple[tuple[int, str, str], ...]
    """The size, fingerprint and sound of each of the recording's files."""


class Freshness:
    """Says which of a study's recordings are current. It lists each folder once, so use it once."""

    def __init__(self, study: Study, settings: StudySettings) -> None:
        self._study, self._settings = study, settings
        self._seen = read_record(dict[str, _Seen], study.out / SEEN) or {}
        self._inside = tuple(os.path.join(each, "") for each in (study.folder, study.out))  # noqa: PTH118
        self._above = [each for each in study.folder.parents if (each / RESULTS).is_dir()]
        self._listing = cache(_listing)
        spares = sorted(spare_folder().rglob("*.json"))
        words = _state(settings.measures.dictionary)
        self._everywhere = digest(
            ascii((VERSION, settings, [*map(_state, spares)], words)).encode()
        )

    def is_current(self, record: RunRecord, entry: Entry) -> bool:
        seen = self._seen.pop(entry.name, None)
        if not (seen and seen.state == self._state(entry, seen.files)):
            session = session_file_for(entry.paths[0], entry.out)
            files = tuple(
                (f.size_bytes, f.fingerprint, f.sound) for f in read_recording_files(session)
            )
            seen = _Seen(self._state(entry, files), files)
            if not is_current(record, entry, self._settings):
                return False
        self._seen[entry.name] = seen
        return True

    def save(self, finished: Iterable[tuple[Entry, RunRecord]]) -> None:
        """Keep what was seen, after a look at the recordings whose jobs have just ended."""
        self._listing.cache_clear()
        for entry, record in finished:
            home = session_file_for(entry.paths[0], entry.out)
            self.is_current(record, replace(entry, sessions=(*entry.sessions, home)))
        kept = {e.name: self._seen[e.name] for e in self._study.entries if e.name in self._seen}
        write_bytes(self._study.out / SEEN, json.dumps(msgspec.to_builtins(kept)).encode())

    def _state(self, entry: Entry, files: tuple[tuple[int, str, str], ...]) -> str:
        """Digest all that is named after the recording or its sessions, and the coders' files."""
        noted = (
            place
            for path, file in zip(entry.paths, files, strict=False)
            for place in remembered(RecordingFile(path, *file))
        )
        sessions = [*entry.sessions, *(p for p in noted if not str(p).startswith(self._inside))]
        places = {(str(p.parent), p.name.partition(".session")[0]) for p in sessions}
        for path in entry.paths:
            places |= {(str(path.parent), path.stem), (str(entry.out), path.stem)}
            folder, name = os.path.split(os.path.realpath(path))
            places.add((folder, name.rpartition(".")[0] or name))
            places |= {
                (str(s / RESULTS / path.parent.relative_to(s)), path.stem) for s in self._above
            }
        states = [self._states(*place) for place in sorted(places)]
        own = entry.listing, [*map(_state, (*entry.paths, *entry.annotations))]
        return digest(ascii((self._everywhere, own, [*filter(None, states)])).encode())

    def _states(self, folder: str, stem: str) -> list[object]:
        keys, paths, codings = self._listing(folder)
        key = name_key(stem)
        named = paths[bisect_left(keys, key + ".") : bisect_left(keys, key + "/")]  # all STEM.*
        return [*map(_state, named), *codings]


def _listing(folder: str) -> tuple[list[str], list[str], list[str]]:
    """Return a folder's names as sorted keys with their paths, and a digest of its codings."""
    try:
        with os.scandir(folder) as entries:
            found = sorted((name_key(entry.name), entry.path) for entry in entries)
    except OSError:
        found = []
    codings = [_state(path) for key, path in found if ".coding" in key and is_coding(Path(path))]
    summed = [digest(ascii(codings).encode())] if codings else []
    return [key for key, _ in found], [path for _, path in found], summed


def _state(path: Path | str) -> tuple[object, ...]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ino
