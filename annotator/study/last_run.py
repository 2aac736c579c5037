"""The record of a study's last run: its folder and settings, and a row for each recording."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.manifest import copied_heading
from annotator.formats.session_file import relative_path
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_files import unguarded, write_csv
from annotator.safe_write import FileSet
from annotator.study.cache import RunRecord, read_record, write_record
from annotator.study.entries import STUDY_STEM, Entry, Study, StudySettings
from annotator.study.status import roles

RUN_FILE = "study.batch.json"


@dataclass(frozen=True)
class LastRun:
    """Paths are stored as seen from the results, so that a study can be moved or copied whole."""

    folder: Path
    manifest: Path | None
    settings: StudySettings


def read_last_run(out: Path) -> LastRun | None:
    def anchored(path: Path) -> Path:
        return Path(os.path.normpath(out.resolve() / path))

    if last := read_record(LastRun, out / RUN_FILE):
        manifest = anchored(last.manifest) if last.manifest else None
        return replace(last, folder=anchored(last.folder), manifest=manifest)
    return None


def write_last_run(study: Study, settings: StudySettings) -> None:
    folder = Path(relative_path(study.folder, study.out))
    manifest = Path(relative_path(study.manifest, study.out)) if study.manifest else None
    write_record(LastRun(folder, manifest, settings), study.out / RUN_FILE)


def require_same_study(study: Study, last: LastRun) -> None:
    """Refuse to replace the tables of another folder's recordings."""
    if last.folder == study.folder or not last.folder.is_dir():
        return
    if not listed_recordings(study.out) <= {entry.name for entry in study.entries}:
        raise AnnotatorError(
            f"{study.out} holds the tables of the study in {last.folder}, which this run would "
            f"replace. Choose another folder for the results, or delete {RUN_FILE} there."
        )


SUMMARY = f"{STUDY_STEM}.recordings.csv"
LEFT_OUT = "left out"


def write_summary(study: Study, results: Sequence[tuple[Entry, RunRecord]], files: FileSet) -> None:
    rows = [_row(*result) for result in results]
    own = list(rows[0])
    for row, (entry, _) in zip(rows, results, strict=True):
        row |= {copied_heading(heading, own): value for heading, value in entry.listing.others}
    rows += [
        {"recording": name, "status": LEFT_OUT, "warnings": f"{why.capitalize()}."}
        for name, why in study.left_out
    ]
    header = list(dict.fromkeys(heading for row in rows for heading in row))
    write_csv(
        study.out / SUMMARY, header, ([row.get(name) for name in header] for row in rows), files
    )


def listed_recordings(out: Path) -> set[str]:
    """Return the recordings that the last run listed."""
    with suppress(AnnotatorError):
        header, *rows = read_rows(out / SUMMARY) or [[]]
        return {
            unguarded(row[0])
            for row in rows
            if row and ("status", LEFT_OUT) not in zip(header, row, strict=False)
        }
    return set()


def _row(entry: Entry, record: RunRecord) -> dict[str, object]:
    review = record.review
    return {
        "recording": entry.name,
        "dyad": entry.listing.dyad,
        "session": entry.listing.session,
        "files": "; ".join(path.name for path in entry.paths),
        "annotation": record.annotation,
        "status": review.status.value,
        "duration_s": review.duration_s and round(review.duration_s, 3),
        "speakers": "; ".join(review.speakers),
        "roles": roles(review.speakers) if review.speakers else None,
        "checked_fraction": review.checked_fraction,
        "to_review": review.to_review,
        "doubt": review.doubt,
        "warnings": " ".join(review.warnings),
        "recording_problems": " ".join(issue.problem for issue in record.issues),
        "recording_advice": " ".join(dict.fromkeys(f.advice for f in record.issues)),
    }
