"""One recording's share of a study, as a worker does it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from annotator.audio.issue import Issue
from annotator.audio.quality.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.formats.feature_tables import write_tables
from annotator.formats.session_file import read_session, session_path
from annotator.measures.pipeline import measure
from annotator.measures.voice.analyser import Analyser
from annotator.model.exclusion import redact
from annotator.model.settings import Files
from annotator.processes import THREADS
from annotator.progress import Progress, part
from annotator.storage.elsewhere import remember
from annotator.storage.identity import (
    describe,
    is_at,
    kept_file_for,
    same_recording,
    session_file_for,
)
from annotator.storage.locate import Corrected, corrected_session, stored_session
from annotator.storage.paths import unused_name, user_data_folder
from annotator.storage.results import write_results
from annotator.study.cache import (
    RECEIPT,
    Receipt,
    Stamps,
    failure,
    last_stamps,
    stamps_of,
    write_measured,
    write_record,
)
from annotator.study.entries import Entry
from annotator.study.praat_edits import take_in_edits
from annotator.study.roles import reordered, with_study_names
from annotator.study.settings import StudySettings, diarization_of, measures_of
from annotator.study.status import standing_of
from annotator.version import VERSION
from annotator.workflow.diarize import diarize_opened
from annotator.workflow.opening import open_checked

DIARIZED = 0.15
"""The share of a recording's time that opening and diarizing it take."""
JOINED_AS_LISTED = Issue(
    "Its files are joined one after the other because the manifest lists them as one session.",
    "If files so joined are different sessions, correct their rows in the manifest.",
)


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
    earlier = last_stamps(session_path(entry.out, entry.paths[0].stem))
    try:
        with threadpool_limits(1):
            notes = take_in_edits(entry, stamps_of(entry, job.settings).beside)
            stamps = stamps_of(entry, job.settings)
            corrected = corrected_session(entry.paths, entry.out, entry.strays)
            if not corrected:
                _require_no_other_grouping(entry)
            recording, check = _open(entry, corrected, part(progress, 0, 0.05))
            if earlier is None or replace(earlier, measuring=stamps.measuring) != stamps:
                ours = _untouched_exports(entry, earlier, stamps)
                notes += _diarize(job, recording, check, ours, part(progress, 0.05, DIARIZED))
                stamps = _after_writing(stamps, stamps_of(entry, job.settings))
            receipt = _measure(job, recording, notes, part(progress, DIARIZED, 1))
        receipt = replace(receipt, issues=check.issues, stamps=stamps)
        write_record(receipt, entry.result(RECEIPT))
    except Cancelled:
        raise
    except Exception as error:
        failed = failure(cause_of(error), check.issues if check else ())
        receipt = replace(failed, before_failing=earlier)
        with suppress(AnnotatorError):
            write_record(receipt, entry.result(RECEIPT))
    return receipt


def _open(
    entry: Entry, corrected: Corrected | None, progress: Progress
) -> tuple[Recording, RecordingCheck]:
    """Several files belong together as in a person's session, or as the manifest says.

    The manifest's word that they are one recording makes parts of files that each hold several
    microphones. Mono files could as well be a call's tracks.
    """
    session, files = (corrected.session, None) if corrected else (None, entry.listing.files_are)
    if not (session or files) and len(entry.paths) > 1:
        beside = stored_session(kept_file_for(entry.paths))  # from opening them in the window
        session = beside if beside and same_recording(beside, entry.paths) else None
    channels = corrected.session.channels if corrected else None
    opened = partial(open_checked, entry.paths, channels=channels, progress=progress)
    try:
        return opened(files=files, session=session)
    except UnknownArrangement as error:
        if error.may_be_parts and entry.listing.files:
            recording, check = opened(files=Files.PARTS)
            if check.spatial and len(recording.tracks) == 1:
                return recording, replace(check, issues=(*check.issues, JOINED_AS_LISTED))
        raise AnnotatorError(
            f"{error.cause} If they are one session, write microphones (recorded at the same "
            "time) or parts (one after the other) in the manifest's column “files_are”."
        ) from error


def _require_no_other_grouping(entry: Entry) -> None:
    """Corrections made on other files, or in another order, would be passed over unseen."""
    for file in [*(kept_file_for([path]) for path in entry.paths), *entry.strays]:
        other = stored_session(file)
        if other and other.corrected and any(is_at(other.files[0], path) for path in entry.paths):
            names = ", ".join(each.path.name for each in other.files)
            raise AnnotatorError(
                f"{file} holds corrections for {names}. "
                "List those files as one session in the manifest, in that order."
            )


def _untouched_exports(entry: Entry, earlier: Stamps | None, now: Stamps) -> list[Path]:
    digests = zip(entry.exports, earlier.exported if earlier else (), now.exported, strict=False)
    return [path for path, then, digest in digests if then == digest]


def _after_writing(before: Stamps, after: Stamps) -> Stamps:
    """With what the job wrote or retired. What a person saved meanwhile still shows as new."""
    beside = after.beside if {*after.beside} <= {*before.beside} else before.beside
    return replace(before, beside=beside, saved=after.saved, exported=after.exported)


def _diarize(
    job: Job, recording: Recording, check: RecordingCheck, ours: list[Path], progress: Progress
) -> tuple[str, ...]:
    """Returns notes. That corrections were used needs one only if they came from elsewhere."""
    entry, settings = job.entry, diarization_of(job.entry, job.settings)
    written = diarize_opened(
        recording,
        check,
        entry.out,
        settings=settings,
        strays=entry.strays,
        ours=ours,
        workers=min(job.cores, THREADS),
        progress=progress,
    )
    notes = written.notes
    if written.used and written.used.elsewhere:
        notes += (f"Its corrections come from {_retired(written.used.file, entry)}.",)
    if session := reordered(written.session, settings.names):
        notes += ("Its speakers are renamed in the study's new order.",)
        notes += tuple(write_results(session, entry.out))
    return notes


def _retired(source: Path, entry: Entry) -> Path:
    """Results under a former name are set aside, or they might pass for the latest work one day."""
    if source not in entry.strays or not last_stamps(source):
        return source
    own = session_file_for(entry.paths, entry.out)
    remember(describe(entry.paths[0]), own, user_data_folder())
    return source.rename(unused_name(source, "earlier"))


def _measure(job: Job, recording: Recording, notes: tuple[str, ...], progress: Progress) -> Receipt:
    entry = job.entry
    session = read_session(session_file_for(entry.paths, entry.out))
    names = diarization_of(entry, job.settings).names
    annotation = with_study_names(session.annotation, names)
    with Analyser.on_cores(job.cores) as analyser:
        tables = measure(
            recording,
            redact(annotation),
            settings=measures_of(entry, job.settings),
            progress=part(progress, 0, 0.95),
            session=session,
            analyser=analyser,
        )
        written = write_tables(tables, entry.out, recording.stem, analyser=analyser)
    written.append(write_measured(tables, entry))
    speakers = tuple(tier.name for tier in annotation.speakers)
    if names and {*map(str.casefold, names)} != {*map(str.casefold, speakers)}:
        notes += (f"Its corrected session has {', '.join(speakers)}, not {', '.join(names)}.",)
    standing = standing_of(session)
    warnings = (*standing.warnings, *tables.warnings, *notes)
    return Receipt(
        replace(standing, speakers=speakers, warnings=warnings),
        written=tuple(path.name for path in [*written, *entry.exports]),
    )
