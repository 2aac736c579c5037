"""From a recording's files and an annotation to the tables, as the command and the API do it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.formats.feature_tables import write_tables
from annotator.formats.spreadsheet import read_rows
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.pipeline import measure
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables
from annotator.measures.voice.analyser import Analyser
from annotator.model.exclusion import redact
from annotator.model.settings import Files
from annotator.processes import require_jobs
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder
from annotator.workflow.opening import Annotated, open_annotated


def measure_files(
    paths: Sequence[Path],
    given: Annotated,
    out: Path | None,
    *,
    settings: MeasureSettings,
    layout: Layout | None = None,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Tables:
    """Measure on `jobs` cores, by default all, and write the tables if there is an `out`."""
    require_jobs(jobs)
    with Analyser.on_cores(jobs) as analyser:
        opened = open_annotated(
            paths,
            given,
            layout=layout,
            files=files,
            channels=channels,
            progress=part(progress, 0, 0.05),
        )
        if out is not None:
            make_folder(out)
            require_own_tables(out, opened.recording)
        tables = measure(
            opened.recording,
            redact(opened.annotation),
            settings=settings,
            session=opened.session,
            progress=part(progress, 0.05, 0.95),
            analyser=analyser,
        )
        tables = replace(tables, warnings=[*opened.warnings, *tables.warnings])
        if out is not None:
            progress(0.95, "Writing the tables")
            write_tables(tables, out, opened.recording.stem, analyser=analyser)
    return tables


def require_own_tables(out: Path, recording: Recording) -> None:
    """Refuse to write over the tables of another recording that has the same name."""
    earlier = out / f"{recording.stem}.settings.csv"
    own = ["recording_fingerprint", recording.fingerprint]
    if earlier.is_file() and any(r[:1] == own[:1] and r != own for r in read_rows(earlier)):
        raise AnnotatorError(
            f"{out} holds the tables of another recording called {recording.stem}. Nothing was "
            "written. Choose another folder, or delete those tables."
        )
