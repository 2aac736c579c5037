"""Each coder's codes and ratings, which are kept in a file of their own beside the recording.

    visit.session.json        the speakers and the transcript, which everyone sees
    visit.Ann.coding.json     written only by Ann
    visit.Ben.coding.json     written only by Ben

A coding is in the session format, and holds no speech. So it is locked, saved and recovered as a
session is, and its ancestry tells which of two copies is the later.
"""

import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from glob import escape
from itertools import count
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.file_names import name_key
from annotator.formats.session_file import DamagedSession, read_recording_files
from annotator.model.annotation import SPEECH, Annotation
from annotator.model.codebook import Codebook
from annotator.model.coding import CONSENSUS, coders, coding_of, with_coding, without_coding
from annotator.model.edits.codes import renamed
from annotator.model.exclusion import Redacted, redact
from annotator.model.session import RecordingFile
from annotator.storage.ancestry import Copy, descends, heads_of
from annotator.storage.codebooks import study_codebook
from annotator.storage.identity import same_sound
from annotator.storage.locate import read_copy
from annotator.storage.paths import CODING_SUFFIX, SessionPaths
from annotator.storage.store import Store
from annotator.storage.work import Work


def read_codings(work: Work) -> dict[str, Annotation]:
    """Return the codes and ratings of each coder who has a file for the recording."""
    return {name: copy.session.annotation for name, copy in read_files(work.codings).items()}


def with_codings(shown: Redacted, work: Work) -> Redacted:
    """Add every coder's work to what leaves the program, under the codebook's present names.

    A coder's file replaces what the session file holds under their name, but not codes that the
    caller brought from elsewhere. A consensus counts once it is finished.
    """
    if not any(tier.kind in SPEECH for tier in shown.tiers):
        return shown  # It is one coder's own file.
    stored = {name for copy in work.latest for name in coders(copy.session.annotation)}
    brought = set(coders(shown)) - stored
    annotation: Annotation = shown
    for name, coding in read_codings(work).items():
        if name not in brought and (coding.finished or name != CONSENSUS):
            annotation = with_coding(without_coding(annotation, name), coding)
    if not coders(annotation):
        return shown
    return redact(renamed(annotation, study_codebook(work.files[0].path.parent) or Codebook()))


def read_files(paths: Iterable[Path]) -> dict[str, Copy]:
    """Return the latest of each coder's copies, by name. Refuse copies that have diverged."""
    found: dict[str, Copy] = {}
    for copies in _by_coder(paths).values():
        first, *others = _latest(copies)
        if others:
            raise AnnotatorError(
                f"{first.path} and {others[0].path} hold different work under one coder's name, "
                "and neither was made from the other. Open the recording as that coder to choose "
                "one, or delete the one that you do not want."
            )
        found |= dict.fromkeys(coders(first.session.annotation)[:1], first)
    return dict(sorted(found.items(), key=lambda item: name_key(item[0])))


def copies_of(path: Path) -> list[Copy]:
    """Read a coder's file with its spare copy and backups, of which any may be the latest."""
    behind = SessionPaths(path)
    copies = []
    for each in (behind.spare, *_backups(behind.path) * os.path.lexists(path)):
        with suppress(AnnotatorError):
            copies.append(read_copy(each, behind.path))
    try:
        return [read_copy(behind.path, behind.path), *copies] if os.path.lexists(path) else copies
    except DamagedSession:
        if not copies:
            raise
    return copies


def versions(coder: str, paths: Iterable[Path]) -> list[Copy]:
    """Return the latest of one coder's work among these files. Two or more have diverged."""
    copies = []
    for path in paths:
        with suppress(AnnotatorError):  # Another coder's damaged file must not stop this one.
            copies += _by_coder([path]).get(name_key(coder), [])
    return _latest(copies)


def coding_path(folder: Path, first: RecordingFile, coder: str) -> Path:
    """Return where a coder's work on a recording belongs. It never takes another's place."""
    name = re.sub(r"[^\w -]+", "_", coder).encode()[:60].decode(errors="ignore")
    names = (f"{first.path.stem}.{name}{f' {n}' * (n > 1)}{CODING_SUFFIX}" for n in count(1))
    taken = {name_key(each.name): each for each in folder.glob(f"*{CODING_SUFFIX}")}

    def is_theirs(path: Path) -> bool:
        if not all(same_sound(file, first) for file in read_recording_files(path)[:1]):
            return False
        with suppress(AnnotatorError):
            return set(_by_coder([path])) <= {name_key(coder)}
        return True  # Opening it will say what is wrong.

    return next(filter(is_theirs, (taken.get(name_key(each), folder / each) for each in names)))


class CodingStore(Store):
    """One window's hold on a coder's file."""

    def go_on_from(self, latest: Copy | None, others: Iterable[Copy] = ()) -> list[str]:
        """Continue the latest work, and keep whatever would be replaced. Return notes on that."""
        notes = []
        try:
            self.supersede(filter(None, [self.read()]))
        except DamagedSession as error:
            notes.append(f"{error} It is kept as {self.set_file_aside('damaged')}.")
        if latest:
            self.continue_from(latest)
        for other in others:
            notes.append(f"The other version is kept as {self.set_aside(other.session, 'other')}.")
            self.supersede([other], decided=True)
        return notes

    def close(self) -> None:
        """Leave the backup under a name that no earlier copy of the folder has.

        Then it survives when a colleague's folder, with an older copy of this file in it, is
        copied over this one.
        """
        backup = self.paths.backup
        with suppress(OSError, AnnotatorError):
            if self._locks and backup.exists():
                kept = backup.rename(backup.with_suffix(f".{secrets.token_hex(3)}.bak"))
                for each in _backups(self.paths.path):
                    if each != kept and descends(self.seen, read_copy(each, each).ancestry):
                        each.unlink()
        super().close()


def take_in(copy: Copy, files: tuple[RecordingFile, ...], folder: Path) -> bool:
    """Put a coding that was made elsewhere beside the recording. Return False if it adds nothing.

    Work that is there under the same name is only ever replaced by work that was made from it.
    """
    (coder,) = coders(copy.session.annotation)
    path = coding_path(folder, files[0], coder)
    here = _latest(copies_of(path))
    if any(descends(each.ancestry, copy.ancestry) for each in here):
        return False
    if not all(descends(copy.ancestry, each.ancestry) for each in here):
        raise AnnotatorError(
            f"{path.name} holds other work under the name {coder}, and neither was made from the "
            "other. If these are two people, one of them must change their name."
        )
    store = CodingStore(path)
    try:
        session = replace(copy.session, files=files)
        store.go_on_from(replace(copy, session=session))
        if problem := store.save(session).problem:
            store.drop_spare()
            raise AnnotatorError(problem)
    finally:
        store.close()
    return True


def _backups(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{escape(path.name)}*.bak"))


def _by_coder(paths: Iterable[Path]) -> dict[str, list[Copy]]:
    found: dict[str, list[Copy]] = {}
    for copies in map(copies_of, paths):
        names = (name for copy in copies for name in coders(copy.session.annotation))
        if name := next(names, ""):  # An emptied file still outdates its own earlier copies.
            found.setdefault(name_key(name), []).extend(copies)
    return found


def _latest(copies: list[Copy]) -> list[Copy]:
    distinct: dict[Annotation, Copy] = {}
    for copy in heads_of(copies):
        distinct.setdefault(coding_of(copy.session.annotation), copy)
    return list(distinct.values())
