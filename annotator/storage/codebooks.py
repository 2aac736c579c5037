"""The study's codebook: one file in the study's folder, which every recording under it uses."""

import os
from pathlib import Path

from annotator.model.codebook import Codebook
from annotator.model.session import Session
from annotator.storage.paths import RESULTS

CODEBOOK = "annotator codebook.csv"
STUDY_MARKS = (CODEBOOK, RESULTS, "manifest.csv", "manifest.xlsx")


def find_codebook(folder: Path) -> Path | None:
    """Return the codebook in a folder, or else the nearest one above it."""
    places = (each / CODEBOOK for each in (folder, *folder.parents))
    return next(filter(os.path.lexists, places), None)


def study_folder(folder: Path) -> Path:
    """Return the nearest folder, from this one up, that is plainly a study's, or else this one."""
    marked = (
        each
        for each in (folder, *folder.parents)
        if any(os.path.lexists(each / name) for name in STUDY_MARKS)
    )
    return next(marked, folder)


def study_codebook(folder: Path) -> Codebook | None:
    from annotator.formats.codebook import read_codebook

    path = find_codebook(folder)
    return read_codebook(path) if path else None


def codebook_for(session: Session) -> Codebook:
    """Return the study's codebook, or where there is none the copy that the session holds."""
    return study_codebook(session.files[0].path.parent) or Codebook(
        session.codebook, session.scales
    )
