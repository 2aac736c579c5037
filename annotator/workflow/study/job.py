"""One recording's share of a study, as a worker does it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from annotator.audio.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.formats.session_file import read_session
from annotator.progress import Progress, part
from annotator.version import VERSION
from annotator.workflow.diarized_files import diarize_opened
from annotator.workflow.features.analyser import Analyser
from annotator.workflow.features.measuring import measure
from annotator.workflow.features.writing import write_tables
from annotator.workflow.keeping.corrections import corrected_session
from annotator.workflow.keeping.identity import is_at, kept_file_for, session_file_for
from annotator.workflow.opening import open_checked
from annotator.workflow.study.entries import Entry
from annotator.workflow.study.names import with_study_names
from annotator.workflow.study.praat_edits import take_in_edits
from annotator.workflow.study.receipt import (
    RECEIPT,
    Receipt,
    Stamps,
    failure,
    read_receipt,
    stamps_of,
    write_measured,
)
from annotator.workflow.study.records import write_record
from annotator.workflow.study.settings import StudySettings, diarization_of, measures_of
from annotator.workflow.study.standing import roles, standing_of
from annotator.workflow.workers import THREADS

DIARIZED = 0.15
"""The share of a recording's time that opening and diarizing it take."""


@dataclass(frozen=True)
class Job:
    entry: Entry
    settings: StudySettings
    cores: int = 1
    """More than one where there are fewer recordings than cores."""
    version: str = VERSION


def work(job: Job, progress: Progress) -> Receipt:
    """Write the recording's results. Whatever goes wrong with it comes back in the receipt."""
    if job.version != VERSION:
        return failure(f"Its worker has annotator {VERSION}, and the study needs {job.version}.")
    entry, check = job.entry, None
    try:
        with threadpool_limits(1):
            earlier, stamps = _earlier_stamps(entry), stamps_of(entry, job.settings)
            notes = take_in_edits(entry) if _edited_last(entry, earlier, stamps) else ()
            corrected = corrected_session(entry.paths, entry.out, entry.strays)
            if not corrected:
                _require_no_other_grouping(entry)
            recording, check = open_checked(
                entry.paths,
                channels=corrected.session.channels if corrected else None,
                progress=part(progress, 0, 0.05),
            )
            if earlier is None or replace(earlier, measuring=stamps.measuring) != stamps:
                ours = _untouched_exports(entry, earlier, stamps)
                notes += _diarize(job, recording, check, ours, part(progress, 0.05, DIARIZED))
                after = stamps_of(entry, job.settings)
                stamps = replace(stamps, saved=after.saved, exported=after.exported)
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


def _earlier_stamps(entry: Entry) -> Stamps | None:
    receipt = read_receipt(entry)
    return receipt.stamps if receipt else None


def _untouched_exports(entry: Entry, earlier: Stamps | None, now: Stamps) -> list[Path]:
    digests = zip(entry.exports, earlier.exported if earlier else (), now.exported, strict=False)
    return [path for path, then, digest in digests if then == digest]


def _edited_last(entry: Entry, earlier: Stamps | None, now: Stamps) -> bool:
    """Whether the TextGrid may have been edited, and no session has been corrected since."""
    if entry.result("TextGrid") in _untouched_exports(entry, earlier, now):
        return False
    unchanged = earlier and earlier.saved == now.saved and {*now.beside} <= {*earlier.beside}
    return bool(unchanged) or not corrected_session(entry.paths, entry.out, entry.strays)


def _diarize(
    job: Job, recording: Recording, check: RecordingCheck, ours: list[Path], progress: Progress
) -> tuple[str, ...]:
    """Returns notes. That corrections were used needs one only if they came from elsewhere."""
    entry = job.entry
    written = diarize_opened(
        recording,
        check,
        entry.out,
        settings=diarization_of(entry, job.settings),
        strays=entry.strays,
        ours=ours,
        workers=min(job.cores, THREADS),
        progress=progress,
    )
    if written.used and written.used.elsewhere:
        return (f"Its corrections come from {written.used.file}.", *written.notes)
    return written.notes


def _measure(job: Job, recording: Recording, notes: tuple[str, ...], progress: Progress) -> Receipt:
    entry = job.entry
    session = read_session(session_file_for(entry.paths, entry.out))
    names = diarization_of(entry, job.settings).names
    annotation = with_study_names(session, names)
    with Analyser(job.cores if job.cores > 1 else 0) as analyser:
        tables = measure(
            recording,
            annotation,
            settings=measures_of(entry, job.settings),
            progress=part(progress, 0, 0.95),
            session=session,
            analyser=analyser,
        )
        written = write_tables(tables, entry.out, recording.stem, analyser=analyser)
    written.append(write_measured(tables, entry))
    own, speakers = (tuple(t.name for t in a.speakers) for a in (session.annotation, annotation))
    if names and {*map(str.casefold, names)} != {*map(str.casefold, speakers)}:
        notes += (f"Its corrected session has {', '.join(speakers)}, not {', '.join(names)}.",)
    elif own != speakers and roles(own) == "given":
        notes += (f"The tables say {', '.join(speakers)} where its session has {', '.join(own)}.",)
    standing = standing_of(session)
    warnings = (*standing.warnings, *tables.warnings, *notes)
    return Receipt(
        replace(standing, speakers=speakers, warnings=warnings),
        written=tuple(path.name for path in [*written, *entry.exports]),
    )
