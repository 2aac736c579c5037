"""Where each recording of a study stands, without working on any."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from annotator.audio.issue import Issue
from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_session
from annotator.progress import Progress, silent
from annotator.storage.identity import kept_file_for, same_recording, session_file_for
from annotator.storage.locate import corrected_session
from annotator.storage.paths import RESULTS
from annotator.study.cache import Receipt, failure, is_current, read_receipt
from annotator.study.discovery import find_study
from annotator.study.entries import Entry, Study
from annotator.study.last_run import read_last_run
from annotator.study.settings import StudySettings
from annotator.study.status import Standing, Status, standing_of


@dataclass(frozen=True)
class Surveyed:
    entry: Entry
    standing: Standing
    issues: tuple[Issue, ...] = ()
    finished: bool = False
    """Whether a run has nothing left to do for it."""

    @classmethod
    def of(cls, entry: Entry, receipt: Receipt) -> Self:
        return cls(entry, receipt.standing, receipt.issues, receipt.stamps is not None)

    @property
    def urgency(self) -> tuple[bool, bool, float]:
        """Larger where a person is needed more: a failure, a warning, and then more doubt."""
        standing = self.standing
        if standing.status is Status.CHECKED:
            return False, False, -2
        doubt = -1 if standing.doubt is None else standing.doubt
        return standing.status is Status.FAILED, bool(standing.warnings), doubt


def reopen_study(
    folder: Path, out: Path | None = None, manifest: Path | None = None
) -> tuple[Study, StudySettings | None]:
    """A study as it was last run, given the folder of its recordings or that of its results."""
    if out is None and (last := read_last_run(folder)):
        folder, out = last.folder, folder
    out = out or folder / RESULTS
    last = read_last_run(out)
    if last and last.manifest and last.manifest.is_file():
        manifest = manifest or last.manifest
    return find_study(folder, out, manifest=manifest), last.settings if last else None


def latest_results(folder: Path, recent: Iterable[Path]) -> Path | None:
    """The folder that was last chosen for this study's results, among those opened lately."""
    for place in recent:
        if place == folder.resolve():
            break
        if (last := read_last_run(place)) and last.folder == folder.resolve():
            return place
    return None


def place_to_reopen(study: Study) -> Path:
    """The folder from which `reopen_study` comes back to this study."""
    elsewhere = study.out != study.folder / RESULTS and read_last_run(study.out)
    return study.out if elsewhere else study.folder


def survey(study: Study, settings: StudySettings, progress: Progress = silent) -> list[Surveyed]:
    found = []
    for index, entry in enumerate(study.entries):
        progress(index / len(study.entries), "Reading the sessions")
        found.append(_surveyed(entry, settings))
    return found


def files_to_open(entry: Entry) -> tuple[Path, ...]:
    """The session that feeds the study's tables, or the recording where there is none yet."""
    if entry.problem:
        raise AnnotatorError(entry.problem)
    if corrected := corrected_session(entry.paths, entry.out, entry.strays):
        return (corrected.file, *(entry.paths if corrected.elsewhere else ()))
    path = session_file_for(entry.paths, entry.out)
    if path.exists() and same_recording(read_session(path), entry.paths):
        return (path,)
    return entry.paths


def _surveyed(entry: Entry, settings: StudySettings) -> Surveyed:
    receipt = None if entry.problem else read_receipt(entry)
    if receipt and is_current(receipt, entry, settings):
        return Surveyed.of(entry, receipt)
    issues = receipt.issues if receipt else ()
    try:
        opened = files_to_open(entry)
        path = kept_file_for(entry.paths) if opened == entry.paths else opened[0]
        if path.exists() and same_recording(session := read_session(path), entry.paths):
            return Surveyed(entry, standing_of(session), issues)
    except AnnotatorError as error:
        receipt = failure(str(error))
    return Surveyed(entry, receipt.standing if receipt and not receipt.stamps else Standing())
