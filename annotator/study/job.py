"""One recording's share of a study, as a worker does it."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from annotator.agreement.overlay import match_speakers
from annotator.audio.source import Issue
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import Detection, adopt
from annotator.errors import AnnotatorError, Cancelled, cause_of
from annotator.formats.feature_tables import write_tables
from annotator.formats.session_file import Ancestry
from annotator.formats.transcript_files import WITH_RESULTS
from annotator.measures.voice.analyser import Analyser
from annotator.model.exclusion import redact
from annotator.model.session import Session
from annotator.model.settings import Files
from annotator.processes import THREADS
from annotator.progress import Progress, part
from annotator.safe_write import CannotWrite, make_folder, replacing
from annotator.storage.ancestry import Copy, descends
from annotator.storage.identity import is_in_place, stored_order
from annotator.storage.locate import locate
from annotator.storage.paths import EXPORTS, named_after, unused_name
from annotator.storage.results import ChangedMeanwhile
from annotator.storage.work import Work
from annotator.study.cache import (
    RUN_RECORD,
    Outline,
    RunRecord,
    failure,
    read_record,
    read_run_record,
    stamps_of,
    write_measured,
    write_record,
)
from annotator.study.entries import Entry, StudySettings, diarization_of, measures_of
from annotator.study.imports import (
    HEARD,
    LabAnnotation,
    find_annotation,
    imported,
    is_replaceable,
    last_import,
)
from annotator.study.roles import with_roles, without_guessed_names
from annotator.study.status import review_summary
from annotator.transcription.choosing import choose
from annotator.version import VERSION
from annotator.workflow.diarize import ancestry_to_write, save
from annotator.workflow.features import measure_snapshot
from annotator.workflow.opening import (
    Opened,
    Snapshot,
    new_session,
    open_located,
    require_spatial,
    unchanged,
)
from annotator.workflow.transcribe import transcribe_opened

DIARIZED = 0.15
"""The share of a recording's time that opening and diarizing it take."""
TRANSCRIBED = 0.9
"""The same with transcribing it."""
JOINED_AS_LISTED = Issue(
    "Its files are joined one after the other because the manifest lists them as one session.",
    "If files so joined are different sessions, correct their rows in the manifest.",
)


@dataclass(frozen=True)
class RecordingJob:
    entry: Entry
    settings: StudySettings
    cores: int = 1
    """More than one where there are fewer recordings than cores."""
    version: str = VERSION


def run_job(job: RecordingJob, progress: Progress) -> RunRecord:
    """Write the recording's results. Whatever goes wrong with it comes back in the record."""
    if job.version != VERSION:
        return failure(f"Its worker has annotator {VERSION}, and the study needs {job.version}.")
    entry = job.entry
    issues: tuple[Issue, ...] = ()
    marked = TRANSCRIBED if job.settings.transcribe else DIARIZED
    try:
        with threadpool_limits(1):
            while True:
                opened = _open(entry, part(progress, 0, 0.05))
                issues = opened.check.issues
                with suppress(ChangedMeanwhile):  # Someone is correcting it in the window.
                    shown, source = _write_session(job, opened, part(progress, 0.05, marked))
                    break
            stamps = stamps_of(entry, job.settings, shown.opened.work.digests)
            record = _write_tables(job, shown, part(progress, marked, 1))
        record = replace(record, issues=issues, stamps=stamps, annotation=source)
        write_record(record, entry.result(RUN_RECORD))
    except Cancelled:
        raise
    except Exception as error:
        record = _record_failure(entry, error, issues)
    return record


def _open(entry: Entry, progress: Progress) -> Opened:
    """Open the files as a person's session has them, or as the manifest says.

    The manifest's word that they are one recording makes parts of files that each hold several
    microphones. Mono files could as well be a call's tracks.
    """
    work = locate(entry.paths, entry.out, nearby=entry.sessions)
    corrected = work.corrected()
    session, files = (corrected.session, None) if corrected else (None, entry.listing.files_are)
    if corrected and not _is_in_order(corrected, work):
        names = ", ".join(file.path.name for file in work.relinked(corrected.session).files)
        raise AnnotatorError(
            f"{corrected.path} holds corrections for {names}. List those files as one session in "
            "the manifest, in that order."
        )
    if not (session or files):  # They may have been opened together in the window.
        seen = [c for c in work.copies if c.path.parent == work.files[0].path.parent]
        session = next(
            (replace(c.session, channels=None) for c in seen if _is_in_order(c, work)), None
        )
    opening = partial(open_located, entry.paths, work, session, progress=progress)
    try:
        return opening(files=files)
    except UnknownArrangement as error:
        if error.may_be_parts and entry.listing.files:
            opened = opening(files=Files.PARTS)
            if opened.check.spatial and len(opened.recording.tracks) == 1:
                issues = (*opened.check.issues, JOINED_AS_LISTED)
                return replace(opened, check=replace(opened.check, issues=issues))
        raise AnnotatorError(
            f"{error.cause} If they are one session, write microphones (recorded at the same "
            "time) or parts (one after the other) in the manifest's column “files_are”."
        ) from error


def _is_in_order(copy: Copy, work: Work) -> bool:
    return stored_order(copy.session.files, work.files) == [*range(len(work.files))]


def _write_session(job: RecordingJob, opened: Opened, progress: Progress) -> tuple[Snapshot, str]:
    """Write the session with the names that are certain. Also return the files that it is from."""
    entry, work, settings = job.entry, opened.work, job.settings
    make_folder(entry.out)
    notes: list[str] = []
    lab = find_annotation(entry, settings, work.copies, notes)
    share = DIARIZED if settings.transcribe else 1
    session, ancestry = _choose_session(job, opened, lab, notes, part(progress, 0, share))
    names = diarization_of(entry, settings).names
    session = with_roles(session, names or session.settings.names, entry.listing.first_speaker)
    if settings.transcribe:
        choice = choose(settings.model, settings.language)
        hearing = part(progress, share, 1)
        heard = transcribe_opened(opened, session, choice, threads=job.cores, progress=hearing)
        if heard is not session:
            session, ancestry = heard, {**ancestry, HEARD + secrets.token_hex(8): 1}
    shown = save(opened, session, ancestry, entry.out)
    for copy in work.copies:
        if descends(ancestry, copy.ancestry):
            _retire(copy, entry, work)
    source = (
        lab.name if lab and not session.diarization and last_import(ancestry) == lab.step else ""
    )
    return replace(shown, notes=(*notes, *shown.notes)), source


def _choose_session(
    job: RecordingJob,
    opened: Opened,
    lab: LabAnnotation | None,
    notes: list[str],
    progress: Progress,
) -> tuple[Session, Ancestry]:
    """Return a person's corrections, or else the lab's annotation, or else an automatic result."""
    entry, work = job.entry, opened.work
    corrected = work.corrected()
    ancestry = ancestry_to_write(opened, corrected)
    was_imported = corrected and not corrected.session.diarization and last_import(ancestry)
    if lab and lab.step != was_imported:
        if not corrected or is_replaceable(corrected):
            return imported(lab, opened, entry)
        if was_imported:
            raise AnnotatorError(
                f"{lab.name} has changed since it was taken in, and {corrected.path} was corrected "
                "as well. To keep the session, move the annotation away. To take the annotation, "
                "delete that session."
            )
        notes.append(f"{lab.name} was not used, since {corrected.path} holds corrections.")
    if not corrected:
        return _automatic(job, opened, progress), ancestry
    if not lab and is_replaceable(corrected) and (was_imported or _is_outdated(job, corrected)):
        return _automatic(job, opened, progress), {**ancestry, HEARD + secrets.token_hex(8): 1}
    if corrected.path.suffix == ".TextGrid":
        notes.append(f"The changes made to {corrected.path.name} are now part of its session.")
    elif corrected.home.parent not in (entry.out, work.files[0].path.parent):
        notes.append(f"Its work comes from {corrected.home}.")
    return _with_microphones(job, opened, work.relinked(corrected.session), progress), ancestry


def _is_outdated(job: RecordingJob, transcribed: Copy) -> bool:
    """Tell whether the study now diarizes otherwise, and would transcribe the new segments."""
    entry, settings, record = job.entry, job.settings, read_run_record(job.entry)
    if not (settings.transcribe and record and record.stamps):
        return False
    differs = transcribed.session.settings != diarization_of(entry, settings)
    return differs and record.stamps.diarizing != stamps_of(entry, settings).diarizing


def _automatic(job: RecordingJob, opened: Opened, progress: Progress) -> Session:
    """Diarize the recording with neutral names, unless the last run's result still holds."""
    entry, work = job.entry, opened.work
    settings, record = diarization_of(entry, job.settings), read_run_record(entry)
    if record and record.stamps:
        same = record.stamps.diarizing == stamps_of(entry, job.settings).diarizing
        for copy in work.copies if same else ():
            session = copy.session
            is_ours = copy.path.parent == entry.out and session.settings == settings
            if is_ours and not session.corrected and copy.exports:
                return work.relinked(session)
    require_spatial(opened.check)
    unnamed = replace(settings, names=(), speaker_count=settings.count)
    session = new_session(opened.recording, settings=unnamed)
    session = adopt(session, _detect(job, opened, session, progress))
    if len(session.annotation.speakers) != (settings.count or len(session.annotation.speakers)):
        settings = replace(unnamed, speaker_count=None)  # The sound contradicts the count.
    return replace(session, settings=settings)


def _with_microphones(
    job: RecordingJob, opened: Opened, session: Session, progress: Progress
) -> Session:
    """Find out whether each speaker has a microphone, where a session of format 1 does not say."""
    diarization, speakers = session.diarization, session.annotation.speakers
    has_names = diarization_of(job.entry, job.settings).names or session.settings.names
    if not (diarization and has_names and opened.check.spatial):
        return session
    if diarization.own_microphones is not None or all(tier.is_identified for tier in speakers):
        return session
    settings = replace(session.settings, names=(), speaker_count=len(speakers) or None)
    found = _detect(job, opened, new_session(opened.recording, settings=settings), progress)
    stored = diarization.annotation.speakers
    pairs = match_speakers(
        diarization.annotation, replace(diarization.annotation, tiers=found.tiers)
    )
    own = found.own_microphones and pairs == [(at, at) for at in range(len(stored))]
    return replace(session, diarization=replace(diarization, own_microphones=own))


def _detect(job: RecordingJob, opened: Opened, session: Session, progress: Progress) -> Detection:
    with unchanged(opened.recording):
        workers = min(job.cores, THREADS)
        return detect(
            opened.recording, session, workers=workers, force_count=False, progress=progress
        )


def _retire(copy: Copy, entry: Entry, work: Work) -> None:
    """Remove the results under a recording's former name, which would pass for current ones.

    A corrected session among them is set aside.
    """
    record = named_after(copy.home, f".{RUN_RECORD}")
    first, home = copy.session.files[0], entry.result("session.json")
    is_current = home.exists() and copy.home.exists() and home.samefile(copy.home)
    if is_current or copy.path != copy.home or not record.exists():
        return
    if is_in_place(first):
        reordered = first.path in [file.path for file in work.files[1:]]
        if not (reordered and copy.home.parent == entry.out):
            return  # They are another study's.
    elif first.path.exists() and not copy.session.corrected:
        return  # The recording that now has this name replaces them.
    with suppress(CannotWrite), replacing() as files:
        if copy.session.corrected:
            files.write_bytes(unused_name(copy.home, "earlier"), copy.home.read_bytes())
        exports = [named_after(copy.home, suffix) for suffix in EXPORTS]
        for path in (*_written(record), *exports, copy.home, record):
            files.remove(path)


def _write_tables(job: RecordingJob, shown: Snapshot, progress: Progress) -> RunRecord:
    entry, session = job.entry, shown.session
    assert session
    shown = replace(shown, annotation=redact(without_guessed_names(shown.annotation)))
    with Analyser.on_cores(job.cores) as analyser:
        settings = measures_of(entry, job.settings)
        tables = measure_snapshot(shown, settings, analyser, part(progress, 0, 0.95))
        with replacing() as files:
            stem = entry.paths[0].stem
            written = write_tables(tables, entry.out, stem, analyser=analyser, files=files)
            written.append(write_measured(tables, entry, files))
    transcripts = (entry.result(ending.lstrip(".")) for ending in WITH_RESULTS)
    written += filter(Path.exists, transcripts)
    review = review_summary(session)
    notes, names = [*shown.notes], diarization_of(entry, job.settings).names
    given = {tier.name.casefold() for tier in shown.annotation.speakers if tier.is_identified}
    if names and not given <= {*map(str.casefold, names)}:
        speakers = ", ".join(review.speakers)
        notes.append(f"Its session has {speakers}, not {', '.join(names)}.")
    return RunRecord(
        replace(review, warnings=(*review.warnings, *tables.warnings, *notes)),
        written=tuple(path.name for path in [*written, *entry.exports]),
        outline=Outline.of(tables),
    )


def _record_failure(entry: Entry, error: Exception, issues: tuple[Issue, ...]) -> RunRecord:
    """Note why a recording failed, and remove its earlier tables, which no longer hold."""
    file = entry.result(RUN_RECORD)
    earlier = read_record(dict[str, Any], file) or {}
    stamps = earlier.get("stamps") or earlier.get("before_failing")
    tables = [path for path in _written(file) if path not in entry.exports]
    record = replace(failure(cause_of(error), issues), before_failing=stamps)
    with suppress(AnnotatorError):
        write_record(replace(record, written=tuple(path.name for path in tables)), file)
        with replacing() as files:
            for path in () if isinstance(error, CannotWrite) else tables:
                files.remove(path)
    return record


def _written(record: Path) -> list[Path]:
    """List the files that a record, of any version, says were written with it."""
    names = (read_record(dict[str, Any], record) or {}).get("written", ())
    stem = record.name.removesuffix(RUN_RECORD)
    return [record.with_name(Path(name).name) for name in map(str, names) if name.startswith(stem)]
