"""Transcribing a recording's session into a folder, or laying a transcript onto it."""

import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats.script import read_script
from annotator.formats.session_file import Ancestry
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.fit import require_fitting
from annotator.measures.scope import require_within
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment
from annotator.model.exclusion import Redacted, with_exclusions
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files
from annotator.model.text import is_written
from annotator.model.transcript import is_only_transcribed
from annotator.processes import usable_cores
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder
from annotator.storage.locate import locate
from annotator.transcription import transcriber
from annotator.transcription.choosing import choose
from annotator.transcription.languages import LANGUAGES
from annotator.transcription.laying import lay
from annotator.transcription.transcriber import Choice
from annotator.transcription.windows import waiting_s
from annotator.workflow.diarize import ancestry_to_write, automatic_session, save
from annotator.workflow.importing import import_into
from annotator.workflow.opening import (
    Annotated,
    Opened,
    Snapshot,
    annotation_of,
    new_session,
    open_annotated,
    open_located,
    snapshot,
    unchanged,
)

ROUND_WINDOWS = 16
SAVE_EVERY_S = 60.0


@dataclass(frozen=True)
class Transcribed:
    session: Session
    annotation: Redacted
    """What its outputs are made from."""
    warnings: tuple[str, ...]


def transcribe_to_folder(
    paths: Sequence[Path],
    out: Path | None,
    *,
    model: str | Path | None = None,
    language: str | None = None,
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    transcript: Path | None = None,
    settings: DiarizationSettings | None = None,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Transcribed:
    """Transcribe by `annotation`, or else by the recording's work, or else by diarizing first.

    What was heard before is kept, unless it was by another `model` or in another `language`. A
    `transcript` is laid onto the segments instead, or afterwards if a `model` is named too.
    Without `out`, nothing is written.
    """
    choice = choose(model, language) if model or not transcript else None
    script = read_script(transcript, layout) if transcript else None
    if out:
        make_folder(out)
    opening = part(progress, 0, 0.1)
    if annotation is None:
        settings = settings or DiarizationSettings()
        opened, session, notes = _own_session(paths, out, settings, files, channels, opening)
    else:
        opened, session, notes = _given_session(
            paths, out, annotation, layout, files, channels, opening
        )
    keeper = _Keeper(opened, session, out)
    if choice:
        session = _asked_again(session, choice, bool(model))
        saved_s = time.monotonic()
        hearing = part(progress, 0.1, 0.99)
        try:
            for each in rounds(
                opened.recording, session, keeper.excluded, choice, progress=hearing
            ):
                session = each
                if time.monotonic() - saved_s > SAVE_EVERY_S:
                    keeper.save(session)
                    saved_s = time.monotonic()
        except KeyboardInterrupt, Cancelled:
            keeper.save(session)
            raise
        finally:
            transcriber.unload()
        notes += _notes(session.annotation, choice)
    if script:
        whole = with_exclusions(session.annotation, keeper.excluded)
        laid, more = lay(whole, script)
        session, notes = replace(session, annotation=laid), [*notes, *more]
    shown = keeper.save(session)
    warnings = (*opened.warnings, *notes, *shown.notes, *session.doubts)
    return Transcribed(session, shown.annotation, warnings)


def transcribe_opened(
    opened: Opened,
    session: Session,
    choice: Choice,
    *,
    threads: int | None = None,
    progress: Progress = silent,
) -> Session:
    """Return the session with all that still waits transcribed, or the same one if none does."""
    excluded = _excluded(opened, session)
    for each in rounds(opened.recording, session, excluded, choice, threads, progress):
        session = each
    return session


def rounds(
    recording: Recording,
    session: Session,
    excluded: np.ndarray,
    choice: Choice,
    threads: int | None = None,
    progress: Progress = silent,
) -> Iterator[Session]:
    """Yield the session after each round of transcribing. `excluded` adds to its own ranges."""
    threads = threads or min(usable_cores(), transcriber.MOST_THREADS)
    shown = with_exclusions(session.annotation, excluded)
    total_s = waiting_s(shown)
    while job := transcriber.plan(recording, shown, choice, windows=ROUND_WINDOWS, threads=threads):
        done = 1 - waiting_s(shown) / total_s
        share = job.speech_s / total_s
        with unchanged(recording):
            heard = transcriber.hear(job, part(progress, done, done + share))
        session = replace(session, annotation=transcriber.with_heard(session.annotation, heard))
        shown = with_exclusions(session.annotation, excluded)
        yield session


def _excluded(opened: Opened, session: Session) -> np.ndarray:
    return snapshot(opened, session.annotation, session).annotation.time_of(Kind.EXCLUDED)


class _Keeper:
    """Saves a session as it grows, each time as one more step of the recording's work."""

    def __init__(self, opened: Opened, session: Session, out: Path | None) -> None:
        self._opened, self._out = opened, out
        self.excluded = _excluded(opened, session)
        corrected = opened.work.corrected()
        self._ancestry: Ancestry = ancestry_to_write(opened, corrected)
        self._saved = corrected.session.annotation if corrected else None
        self._sitting = secrets.token_hex(8)

    def save(self, session: Session) -> Snapshot:
        if self._out is None:
            return snapshot(self._opened, session.annotation, session)
        if session.corrected and session.annotation != self._saved:
            saves = self._ancestry.get(self._sitting, 0) + 1
            self._ancestry = {**self._ancestry, self._sitting: saves}
        shown = save(self._opened, session, self._ancestry, self._out)
        self._opened, self._saved = shown.opened, session.annotation
        return shown


def _own_session(
    paths: Sequence[Path],
    out: Path | None,
    settings: DiarizationSettings,
    files: Files | None,
    channels: Sequence[int] | None,
    progress: Progress,
) -> tuple[Opened, Session, list[str]]:
    """Return the recording's work, or a new diarization if it has none that fits the request."""
    work = locate(paths, out, progress=part(progress, 0, 0.1))
    corrected = work.corrected()
    copy = corrected or next((c for c in work.latest if c.session.annotation.speakers), None)
    session, notes = work.relinked(copy.session) if copy else None, []
    if copy and session and (settings not in (DiarizationSettings(), session.settings) or channels):
        if corrected and not is_only_transcribed(session):
            notes.append(f"{copy.path} holds corrections, so its speakers were kept.")
        elif (settings, tuple(channels or ()) or None) != (session.settings, session.channels):
            session = None
    opened = open_located(
        paths, work, session, files=files, channels=channels, progress=part(progress, 0.1, 0.2)
    )
    if not (session and len(session.annotation.time_of(*SPEECH))):
        session = _diarized(opened, session, settings, channels, part(progress, 0.2, 1))
    return opened, session, notes


def _diarized(
    opened: Opened,
    speechless: Session | None,
    settings: DiarizationSettings,
    channels: Sequence[int] | None,
    progress: Progress,
) -> Session:
    found = automatic_session(opened.recording, settings, channels=channels, progress=progress)
    if speechless:  # It may hold notes, codes and exclusions.
        merged = import_into(speechless, found.annotation, checked=False).annotation
        found = replace(found, annotation=merged, codebook=speechless.codebook)
    return replace(found, cameras=next((c.session.cameras for c in opened.work.latest), ()))


def _given_session(
    paths: Sequence[Path],
    out: Path | None,
    given: Annotated,
    layout: Layout | None,
    files: Files | None,
    channels: Sequence[int] | None,
    progress: Progress,
) -> tuple[Opened, Session, list[str]]:
    """Return the recording's work with the given speakers, unless corrections would be lost."""
    shown = open_annotated(
        paths, given, out, layout=layout, files=files, channels=channels, progress=progress
    )
    opened, work = shown.opened, shown.opened.work
    annotation = annotation_of(given, (layout or Layout()).for_recording(paths[0].name))
    if not len(speech := annotation.time_of(*SPEECH)):
        raise AnnotatorError("The annotation has no speech, so there is nothing to transcribe.")
    require_within(speech[-1, 1], opened.recording.duration_s)
    notes = [*require_fitting(opened.recording, shown.annotation, session=shown.session)]
    copy = work.corrected() or next(iter(work.latest), None)
    session = (
        work.relinked(copy.session) if copy else new_session(opened.recording, channels=channels)
    )
    if _same_speech(session.annotation, annotation):
        return opened, session, notes
    tiers = [tier for tier in session.annotation.tiers if tier.kind in SPEECH]
    decided = any(s.checked or s.locked or s.text_edited for tier in tiers for s in tier.segments)
    if copy and (decided or any(tier.rejected for tier in tiers)):
        raise AnnotatorError(
            f"{copy.path} holds corrections that differ from the annotation. Nothing was written. "
            "Leave the annotation out to transcribe those, or import it in the window."
        )
    if not annotation.speakers:  # Importing would keep the session's speakers beside its speech.
        others = tuple(tier for tier in session.annotation.tiers if tier.kind not in SPEECH)
        session = replace(session, annotation=replace(session.annotation, tiers=others))
    return opened, import_into(session, annotation, checked=False), notes


def _same_speech(own: Annotation, given: Annotation) -> bool:
    """Tell whether an annotation says no more about the speech than the session does."""
    ours, theirs = ({t.name: t for t in each.tiers if t.kind in SPEECH} for each in (own, given))
    return ours.keys() == theirs.keys() and all(
        ours[name].spans.shape == tier.spans.shape
        and np.allclose(ours[name].spans, tier.spans, rtol=0, atol=0.002)
        and all(
            b.text in ("", a.text) for a, b in zip(ours[name].segments, tier.segments, strict=True)
        )
        for name, tier in theirs.items()
    )


def _asked_again(session: Session, choice: Choice, is_named: bool) -> Session:
    def differs(segment: Segment) -> bool:
        other_model = is_named and segment.recogniser != choice.name
        return other_model or choice.language not in ("", segment.language)

    return replace(session, annotation=transcriber.to_hear_again(session.annotation, differs))


def _notes(annotation: Annotation, choice: Choice) -> list[str]:
    speech = [s for tier in annotation.tiers if tier.kind in SPEECH for s in tier.segments]
    notes = []
    if kept := sum(map(is_written, speech)):
        notes.append(f"{kept} of the {len(speech)} segments have someone's text, which was kept.")
    if not any(segment.text for segment in speech):
        notes.append("No words were heard.")
    elif not choice.language and (found := transcriber.language_of(annotation)) not in ("", "en"):
        notes.append(f"The language was taken to be {LANGUAGES[found]}.")
    return notes
