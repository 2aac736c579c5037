"""Where each recording of a study stands, without working on any."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from annotator.audio.source import Issue
from annotator.errors import AnnotatorError
from annotator.progress import Progress, silent
from annotator.storage.ancestry import Copy
from annotator.storage.identity import session_file_for
from annotator.storage.locate import locate
from annotator.storage.paths import RESULTS
from annotator.storage.work import Work
from annotator.study.cache import RunRecord, failure, read_run_record
from annotator.study.discovery import find_study
from annotator.study.entries import Entry, Study, StudySettings
from annotator.study.last_run import read_last_run
from annotator.study.status import ReviewSummary, Status, review_summary
from annotator.study.untouched import Freshness


@dataclass(frozen=True)
class ScannedEntry:
    entry: Entry
    review: ReviewSummary
    issues: tuple[Issue, ...] = ()
    finished: bool = False
    """Whether a run has nothing left to do for it."""

    @classmethod
    def of(cls, entry: Entry, record: RunRecord) -> Self:
        return cls(entry, record.review, record.issues, record.stamps is not None)

    @property
    def urgency(self) -> tuple[bool, bool, float]:
        """Larger where a person is needed more: a failure, a warning, and then more doubt."""
        review = self.review
        if review.status is Status.CHECKED:
            return False, False, -2
        doubt = -1 if review.doubt is None else review.doubt
        return review.status is Status.FAILED, bool(review.warnings), doubt


def reopen_study(
    folder: Path, out: Path | None = None, manifest: Path | None = None
) -> tuple[Study, StudySettings | None]:
    """Return a study as it was last run, given the folder of its recordings or of its results."""
    if out is None and (last := read_last_run(folder)):
        folder, out = last.folder, folder
    out = out or folder / RESULTS
    last = read_last_run(out)
    if last and last.manifest and last.manifest.is_file():
        manifest = manifest or last.manifest
    return find_study(folder, out, manifest=manifest), last.settings if last else None


def latest_results(folder: Path, recent: Iterable[Path]) -> Path | None:
    """Return the folder last chosen for this study's results, among those opened lately."""
    for place in recent:
        if place == folder.resolve():
            break
        if (last := read_last_run(place)) and last.folder == folder.resolve():
            return place
    return None


def place_to_reopen(study: Study) -> Path:
    """Return the folder from which `reopen_study` comes back to this study."""
    elsewhere = study.out != study.folder / RESULTS and read_last_run(study.out)
    return study.out if elsewhere else study.folder


def scan_study(
    study: Study, settings: StudySettings, progress: Progress = silent
) -> list[ScannedEntry]:
    found, freshness = [], Freshness(study, settings)
    for index, entry in enumerate(study.entries):
        progress(index / len(study.entries), "Reading the sessions")
        found.append(_scan(entry, freshness))
    return found


def files_to_open(entry: Entry) -> tuple[Path, ...]:
    """Return the session that feeds the study's tables, and the recording if that needs it."""
    if entry.problem:
        raise AnnotatorError(entry.problem)
    work = locate(entry.paths, entry.out, nearby=entry.sessions)
    copy = None if work.misfits else _shown_copy(entry, work)
    if copy is None:
        return entry.paths
    in_place = [file.path for file in copy.session.files] == [file.path for file in work.files]
    return (copy.home,) if in_place else (copy.home, *entry.paths)


def _shown_copy(entry: Entry, work: Work) -> Copy | None:
    """Return the latest corrections, or else the automatic result, preferably the study's own."""
    corrected = [copy for copy in work.latest if copy.session.corrected]
    automatic = [c for c in work.copies if c.home.parent == entry.out and not c.session.corrected]
    return next(iter(corrected or automatic or work.latest), None)


def _scan(entry: Entry, freshness: Freshness) -> ScannedEntry:
    if entry.problem:
        return ScannedEntry(entry, failure(entry.problem).review)
    record = read_run_record(entry)
    if record and freshness.is_current(record, entry):
        return ScannedEntry.of(entry, record)
    try:
        # Listing a new study must not read every video to its end.
        if entry.sessions or session_file_for(entry.paths[0]).exists():
            work = locate(entry.paths, entry.out, nearby=entry.sessions)
            work.corrected()
            if copy := _shown_copy(entry, work):
                return ScannedEntry(
                    entry, review_summary(copy.session), record.issues if record else ()
                )
    except AnnotatorError as error:
        record = failure(str(error))
    return ScannedEntry(entry, record.review if record and not record.stamps else ReviewSummary())
