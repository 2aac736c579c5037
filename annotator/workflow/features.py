"""From a recording's files and an annotation to the feature tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.formats.dictionary import read_dictionary
from annotator.formats.feature_tables import write_tables
from annotator.formats.spreadsheet import read_rows
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.language import Dictionary
from annotator.measures.pipeline import measure
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables
from annotator.measures.voice.analyser import Analyser
from annotator.model.settings import Files
from annotator.processes import require_jobs
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder
from annotator.storage.codings import with_codings
from annotator.storage.work import Work
from annotator.workflow.opening import Annotated, Snapshot, open_annotated, unchanged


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
        shown = open_annotated(
            paths,
            given,
            out,
            layout=layout,
            files=files,
            channels=channels,
            progress=part(progress, 0, 0.05),
        )
        recording = shown.opened.recording
        if out is not None:
            make_folder(out)
            _require_own_tables(out, recording, shown.opened.work)
        tables = measure_snapshot(shown, settings, analyser, part(progress, 0.05, 0.95))
        tables = replace(tables, warnings=[*shown.opened.notes, *shown.notes, *tables.warnings])
        if out is not None:
            progress(0.95, "Writing the tables")
            write_tables(tables, out, recording.stem, analyser=analyser)
    return tables


def measure_snapshot(
    shown: Snapshot, settings: MeasureSettings, analyser: Analyser, progress: Progress
) -> Tables:
    with unchanged(recording := shown.opened.recording):
        return measure(
            recording,
            with_codings(shown.annotation, shown.opened.work),
            settings=settings,
            session=shown.session,
            dictionary=dictionary_of(settings),
            progress=progress,
            analyser=analyser,
        )


def dictionary_of(settings: MeasureSettings) -> Dictionary | None:
    return read_dictionary(Path(settings.dictionary)) if settings.dictionary else None


def _require_own_tables(out: Path, recording: Recording, work: Work) -> None:
    """Refuse to write over the tables of another recording that has the same name."""
    earlier = out / f"{recording.stem}.settings.csv"
    rows = read_rows(earlier) if earlier.is_file() else []
    if any(r[:1] == ["recording_fingerprint"] and not {*r[1:]} & work.fingerprints for r in rows):
        raise AnnotatorError(
            f"{out} holds the tables of another recording called {recording.stem}. Nothing was "
            "written. Choose another folder, or delete those tables."
        )
