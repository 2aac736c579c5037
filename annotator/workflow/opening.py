"""Opening a recording the way every command and the window do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.audio.quality.check import RecordingCheck, check_recording
from annotator.audio.recording import Recording, open_recording
from annotator.audio.sync.arrangement import SAME_LENGTH_S
from annotator.errors import AnnotatorError
from annotator.formats.annotations import SESSION, Paths, as_paths, format_of, read_annotation
from annotator.formats.session_file import read_session
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import Annotation
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files
from annotator.model.spans import clock
from annotator.progress import Progress, part, silent
from annotator.storage.identity import describe, same_recording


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
    """The recording narrowed to the chosen channels, or else to every usable one, and its check.

    Channels count from 0. Where they hold no spatial information, only the best one is kept.
    """
    selected = recording.select(
        range(len(recording.channel_names)) if channels is None else channels
    )
    check = check_recording(selected, chosen=channels is not None, progress=progress)
    return recording.select(check.usable_channels), check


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
    """A session with no tiers yet."""
    return Session(
        files=tuple(map(describe, recording.paths)),
        annotation=Annotation(recording.duration_s),
        channels=None if channels is None else tuple(channels),
        settings=settings or DiarizationSettings(),
    )


Annotated = Annotation | Session | Paths
"""An annotation, or the session or files that hold one."""


@dataclass(frozen=True)
class Opened:
    recording: Recording
    check: RecordingCheck
    annotation: Annotation
    session: Session | None
    """The one that the annotation comes from."""
    warnings: tuple[str, ...]


def annotation_of(given: Annotated, layout: Layout | None = None) -> Annotation:
    if isinstance(given, Session):
        return given.annotation
    if isinstance(given, Annotation):
        return given
    return read_annotation(given, layout=layout, need_speakers=True)


def open_annotated(
    paths: Sequence[Path],
    given: Annotated,
    *,
    layout: Layout | None = None,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Opened:
    """The recording's own session also brings its arrangement of the files, and its channels."""
    layout = (layout or Layout()).for_recording(paths[0].name)
    annotation, session = annotation_of(given, layout), _session_of(given)
    warnings, own = [], None
    if session and same_recording(session, paths):
        channels, own = channels or session.channels, session
    elif session:
        names = ", ".join(file.path.name for file in session.files)
        warnings.append(
            f"The session was made for other files ({names}). Check that it fits this recording."
        )
    recording, check = open_checked(
        paths, files=files, session=own, channels=channels, progress=progress
    )
    return Opened(recording, check, annotation, session, tuple(warnings))


def _session_of(given: Annotated) -> Session | None:
    if isinstance(given, Session | Annotation):
        return given if isinstance(given, Session) else None
    first = as_paths(given)[0]
    return read_session(first) if format_of(first) is SESSION else None
