"""Opening a recording, with its work and any annotation that a person gives for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.quality.check import RecordingCheck, check_recording
from annotator.audio.recording import Recording, open_recording
from annotator.audio.sync.arrangement import SAME_LENGTH_S
from annotator.errors import AnnotatorError, Cancelled
from annotator.file_names import place_of
from annotator.formats.annotations import (
    SESSION,
    Paths,
    as_paths,
    format_of,
    read_annotation,
    session_beside,
)
from annotator.formats.session_file import Ancestry, read_session
from annotator.formats.textgrid import PraatioTextgrid
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Annotation
from annotator.model.exclusion import Redacted, redact
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files
from annotator.model.spans import clock
from annotator.progress import Progress, part, silent
from annotator.storage.ancestry import descends
from annotator.storage.identity import describe, is_in_place, stored_order
from annotator.storage.locate import locate
from annotator.storage.work import Work

type Annotated = Annotation | Session | PraatioTextgrid | Paths
"""An annotation, or the session, praatio Textgrid or files that hold one."""


@dataclass(frozen=True)
class Opened:
    recording: Recording
    check: RecordingCheck
    work: Work
    notes: tuple[str, ...] = ()

    @property
    def warnings(self) -> list[str]:
        return [*map(str, self.check.issues), *self.notes]


@dataclass(frozen=True)
class Snapshot:
    """An open recording, and the annotation that its outputs are made from."""

    opened: Opened
    annotation: Redacted
    session: Session | None
    """The one that the annotation comes from."""
    notes: tuple[str, ...]


def open_checked(
    paths: Sequence[Path],
    *,
    files: Files | None = None,
    session: Session | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> tuple[Recording, RecordingCheck]:
    """Open the files of one session, narrowed as by `check_channels`.

    Several belong together as `files` says, or as they did in the `session` that was made on them.
    """
    length_s = session.annotation.end_s if session else None
    opening = part(progress, 0, 0.9)
    recording = open_recording(paths, files=files, length_s=length_s, progress=opening)
    if (
        files
        and length_s
        and len(paths) > 1
        and abs(recording.duration_s - length_s) > SAME_LENGTH_S
    ):
        raise AnnotatorError(
            f"As {files}, the files last {clock(recording.duration_s)}, and their saved session "
            f"lasts {clock(length_s)}. To use that session, do not say what the files are."
        )
    return check_channels(recording, channels, progress=part(progress, 0.9, 1))


def check_channels(
    recording: Recording, channels: Sequence[int] | None = None, *, progress: Progress = silent
) -> tuple[Recording, RecordingCheck]:
    """Narrow a recording to the chosen channels, or else to every usable one, and check it.

    Channels count from 0. Where they hold no spatial information, only the best one is kept.
    """
    selected = recording.select(
        range(len(recording.channel_names)) if channels is None else channels
    )
    check = check_recording(selected, chosen=channels is not None, progress=progress)
    return recording.select(check.usable_channels), check


def open_located(
    paths: Sequence[Path],
    work: Work,
    session: Session | None,
    *,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Opened:
    """Open a recording as a `session` of it has it: in its order, arrangement and channels."""
    notes = []
    if session:
        order = stored_order(session.files, work.files)
        paths, channels = [paths[at] for at in order], channels or session.channels
        if order[0]:
            notes.append(
                f"The session has {paths[0].name} first, so the results have its name and clock."
            )
    recording, check = open_checked(
        paths, files=files, session=session, channels=channels, progress=progress
    )
    return Opened(recording, check, work, tuple(notes))


def open_annotated(
    paths: Sequence[Path],
    given: Annotated,
    out: Path | None,
    *,
    layout: Layout | None = None,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Snapshot:
    """Open a recording with an annotation for it. The recording's own exclusions apply too."""
    layout = (layout or Layout()).for_recording(paths[0].name)
    annotation, session = annotation_of(given, layout), session_of(given)
    sources = [*map(place_of, files_of(given))]
    work = locate(paths, out, given=sources, progress=part(progress, 0, 0.2))
    fits = session and len(stored_order(session.files, work.files)) == len(session.files) == len(
        paths
    )
    # An export has the clock of its session's first file.
    homes = {session_beside(source) for source in sources}
    exported = (replace(c.session, channels=None) for c in work.copies if c.home in homes)
    opened = open_located(
        paths,
        work,
        session if fits else next(exported, None),
        files=files,
        channels=channels,
        progress=part(progress, 0.2, 1),
    )
    if session and not fits:
        opened = replace(opened, notes=(_accept_other_files(session, opened.recording),))
    return snapshot(opened, annotation, session)


def snapshot(opened: Opened, annotation: Annotation, session: Session | None) -> Snapshot:
    shown, notes = opened.work.for_output(annotation, opened.recording)
    return Snapshot(opened, shown, session, tuple(notes))


def for_export(
    session: Session, recording: Recording | None = None, *, seen: Ancestry | None = None
) -> tuple[Redacted, Work, list[str]]:
    """Locate a session's recording, and apply all its exclusions to the session.

    A window passes the ancestry that it has `seen`, since its session is later than those copies.
    Where the recording has gone, only the session's own exclusions are known.
    """
    if not all(map(is_in_place, session.files)):
        return redact(session.annotation), Work(session.files), []
    paths = [file.path for file in session.files]
    work = locate(paths)
    unseen = replace(
        work,
        copies=tuple(c for c in work.copies if not (seen and descends(seen, c.ancestry))),
        misfits=tuple(
            m for m in work.misfits if not (seen and m.copy and descends(seen, m.copy.ancestry))
        ),
    )
    recording = recording or open_recording(paths, length_s=session.annotation.end_s)
    shown, notes = unseen.for_output(session.annotation, recording)
    return shown, work, notes


@contextmanager
def unchanged(recording: Recording) -> Iterator[None]:
    """Fail with the true cause if the recording is replaced while the block reads it."""
    try:
        yield
    except Cancelled:
        raise
    except Exception:
        recording.require_unchanged()
        raise
    recording.require_unchanged()


def require_spatial(check: RecordingCheck) -> None:
    """Refuse, with the reason, a recording whose speakers cannot be told apart."""
    if not check.spatial:
        raise AnnotatorError(str(check.issues[0]))


def new_session(
    recording: Recording,
    *,
    settings: DiarizationSettings | None = None,
    channels: Sequence[int] | None = None,
) -> Session:
    """Return a session with no tiers yet."""
    return Session(
        files=tuple(map(describe, recording.paths, recording.sounds, strict=True)),
        annotation=Annotation(recording.duration_s),
        channels=None if channels is None else tuple(channels),
        settings=settings or DiarizationSettings(),
    )


def annotation_of(given: Annotated, layout: Layout | None = None) -> Annotation:
    if isinstance(given, Session):
        return given.annotation
    if isinstance(given, Annotation):
        return given
    return read_annotation(given, layout=layout, need_speakers=True)


def files_of(given: Annotated) -> list[Path]:
    return [] if isinstance(given, Session | Annotation | PraatioTextgrid) else as_paths(given)


def session_of(given: Annotated) -> Session | None:
    if isinstance(given, Session):
        return given
    return next((read_session(f) for f in files_of(given)[:1] if format_of(f) is SESSION), None)


def _accept_other_files(session: Session, recording: Recording) -> str:
    """Return a warning about a session that was made on other files, or refuse it.

    It fits a conversion of its recording, which is as long and pauses in the same places.
    """
    names = ", ".join(file.path.name for file in session.files)
    same_length = abs(session.annotation.end_s - recording.duration_s) <= SAME_LENGTH_S
    if not same_length or require_fitting(recording, session.annotation):
        raise AnnotatorError(
            f"The session was made for another recording ({names}), and does not fit "
            f"{recording.paths[0].name}."
        )
    return f"The session was made for other files ({names}), and seems to fit these."
