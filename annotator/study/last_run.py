"""What the results in a folder were made from, so that a later run can go on alike."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.session_file import relative_path
from annotator.study.cache import read_record, write_record
from annotator.study.entries import Study
from annotator.study.settings import StudySettings
from annotator.study.summary import listed_recordings

RUN_FILE = "study.batch.json"


@dataclass(frozen=True)
class LastRun:
    """Paths are stored as seen from the results, so that a study can be moved or copied whole."""

    folder: Path
    manifest: Path | None
    settings: StudySettings
    stacked: str = ""
    """`stacking.stamp` of the study's tables, as they were written."""


def read_last_run(out: Path) -> LastRun | None:
    def anchored(path: Path) -> Path:
        return Path(os.path.normpath(out.resolve() / path))

    if last := read_record(LastRun, out / RUN_FILE):
        manifest = anchored(last.manifest) if last.manifest else None
        return replace(last, folder=anchored(last.folder), manifest=manifest)
    return None


def write_last_run(study: Study, settings: StudySettings, stacked: str) -> None:
    folder = Path(relative_path(study.folder, study.out))
    manifest = Path(relative_path(study.manifest, study.out)) if study.manifest else None
    write_record(LastRun(folder, manifest, settings, stacked), study.out / RUN_FILE)


def require_same_study(study: Study, last: LastRun) -> None:
    """Refuse to replace the tables of another folder's recordings."""
    if last.folder == study.folder or not last.folder.is_dir():
        return
    if not listed_recordings(study.out) <= {entry.name for entry in study.entries}:
        raise AnnotatorError(
            f"{study.out} holds the tables of the study in {last.folder}, which this run would "
            f"replace. Choose another folder for the results, or delete {RUN_FILE} there."
        )
