"""One recording's share of a study, as a worker does it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from annotator.audio.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.formats.session_file import read_session
from annotator.model.annotation import Annotation, Kind, default_name
from annotator.progress import Progress, part
from annotator.version import VERSION
from annotator.workflow.diarized_files import EXPORTS, diarize_opened
from annotator.workflow.features.analyser import Analyser
from annotator.workflow.features.measuring import measure
from annotator.workflow.features.writing import write_tables
from annotator.workflow.keeping.corrections import corrected_session
from annotator.workflow.keeping.identity import is_at, kept_file_for, session_file_for
from annotator.workflow.opening import open_checked
from annotator.workflow.study.entries import Entry
from annotator.workflow.study.receipt import (
    RECEIPT,
    Receipt,
    Stamps,
    diarization_of,
    failure,
    read_receipt,
    stamps_of,
    write_measured,
)
from annotator.workflow.study.records import write_record
from annotator.workflow.study.settings import StudySettings
from annotator.workflow.study.standing import standing_of

DIARIZED = 0.15
"""The share of a recording's time that opening and diarizing it take."""


@dataclass(frozen=True)
class Job:
    entry: Entry
    settings: StudySettings
    version: str = VERSION


def work(job: Job, progress: Progress) -> Receipt:
    """Write the recording's results. Whatever goes wrong with it comes back in the receipt."""
    if job.version != VERSION:
        return failure(f"Its worker has annotator {VERSION}, and the study needs {job.version}.")
    entry, check = job.entry, None
    try:
        with threadpool_limits(1):
            stamps = stamps_of(entry, job.settings)
            corrected = corrected_session(entry.paths, entry.out)
            if not corrected:
                _require_no_other_grouping(entry)
            recording, check = open_checked(
                entry.paths,
                channels=corrected[1].channels if corrected else None,
                progress=part(progress, 0, 0.05),
            )
            stamps, notes = _diarize(job, recording, check, stamps, part(progress, 0.05, DIARIZED))
            receipt = _measure(job, recording, notes, part(progress, DIARIZED, 1))
        receipt = replace(receipt, findings=check.findings, stamps=stamps)
        write_record(receipt, entry.result(RECEIPT))
    except Cancelled:
        raise
    except Exception as error:
        receipt = failure(cause_of(error), check.findings if check else ())
        with suppress(AnnotatorError):
            write_record(receipt, entry.result(RECEIPT))
    return receipt


def _require_no_other_grouping(entry: Entry) -> None:
    """Corrections made on other files, or in another order, would be passed over unseen."""
    for path in entry.paths:
        file = kept_file_for([path])
        other = read_session(file) if file.exists() else None
        if other and other.corrected and is_at(other.files[0], path):
            names = ", ".join(each.path.name for each in other.files)
            raise AnnotatorError(
                f"{file} holds corrections for {names}. "
                "List those files as one session in the manifest, in that order."
            )


def _diarize(
    job: Job, recording: Recording, check: RecordingCheck, stamps: Stamps, progress: Progress
) -> tuple[Stamps, tuple[str, ...]]:
    """Diarize unless only the measuring is out of date. Returns the stamps after it, and notes."""
    entry, earlier = job.entry, read_receipt(job.entry)
    same = earlier and earlier.stamps and replace(earlier.stamps, measuring=stamps.measuring)
    if same == stamps and all(path.is_file() for path in _exports(entry)):
        return stamps, ()
    settings = diarization_of(entry, job.settings)
    written = diarize_opened(
        recording, check, entry.out, settings=settings, workers=1, progress=progress
    )
    set_aside = written.notes[1:]  # the first only says that corrections were used
    return replace(stamps, saved=stamps_of(entry, job.settings).saved), set_aside


def _measure(job: Job, recording: Recording, notes: tuple[str, ...], progress: Progress) -> Receipt:
    entry = job.entry
    session = read_session(session_file_for(entry.paths, entry.out))
    names = diarization_of(entry, job.settings).names
    annotation = _with_names(session.annotation, names)
    tables = measure(
        recording,
        annotation,
        settings=job.settings.measures,
        progress=part(progress, 0, 0.95),
        session=session,
        analyser=Analyser(workers=0),
    )
    written = [*write_tables(tables, entry.out, recording.stem), write_measured(tables, entry)]
    speakers = tuple(tier.name for tier in annotation.speakers)
    if names and {*map(str.casefold, names)} != {*map(str.casefold, speakers)}:
        notes += (f"Its corrected session has {', '.join(speakers)}, not {', '.join(names)}.",)
    standing = standing_of(session)
    warnings = (*standing.warnings, *tables.warnings, *notes)
    return Receipt(
        replace(standing, speakers=speakers, warnings=warnings),
        written=tuple(path.name for path in [*written, *_exports(entry)]),
    )


def _exports(entry: Entry) -> list[Path]:
    return [entry.result(suffix.lstrip(".")) for suffix in EXPORTS]


def _with_names(annotation: Annotation, names: tuple[str, ...]) -> Annotation:
    """A session that was corrected before anyone named its speakers takes the study's names."""
    if [tier.name for tier in annotation.speakers] != [*map(default_name, range(len(names)))]:
        return annotation
    unused = iter(names)
    tiers = (
        replace(tier, name=next(unused)) if tier.kind is Kind.SPEAKER else tier
        for tier in annotation.tiers
    )
    return replace(annotation, tiers=tuple(tiers))
