"""Writing a track per speaker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.mixing import mute
from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import Detection, adopt, naming_rule
from annotator.formats import tracks
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Kind
from annotator.model.exclusion import Redacted
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files, Pipeline, Scheme
from annotator.model.spans import Spans
from annotator.processes import THREADS
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder, replacing
from annotator.separation.observation import RATE_HZ
from annotator.separation.separator import Separator, stream
from annotator.spatial.stft import Floats
from annotator.storage.identity import stored_order
from annotator.storage.locate import locate
from annotator.storage.results import exposed_tracks
from annotator.storage.work import Work
from annotator.workflow.diarize import used_note
from annotator.workflow.opening import (
    Annotated,
    Snapshot,
    new_session,
    open_annotated,
    open_located,
    require_spatial,
    snapshot,
    unchanged,
)

STEP = "Separating the voices"


@dataclass(frozen=True)
class Separated:
    paths: tuple[Path, ...]
    """A track for each of the annotation's speakers."""
    warnings: tuple[str, ...]


def separate_to_folder(
    paths: Sequence[Path],
    out: Path,
    *,
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    settings: DiarizationSettings | None = None,
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    scheme: Scheme = Scheme.AUTO,
    progress: Progress = silent,
) -> Separated:
    """Separate by `annotation`, or else by the recording's work, or else by diarizing first."""
    settings = settings or DiarizationSettings()
    if annotation is None:
        shown, done, detection = _own_annotation(paths, out, settings, files, channels, progress)
    else:
        done, detection = 0.05, None
        shown = open_annotated(
            paths,
            annotation,
            out,
            layout=layout,
            files=files,
            channels=channels,
            progress=part(progress, 0, done),
        )
        require_spatial(shown.opened.check)
        doubts = require_fitting(shown.opened.recording, shown.annotation, session=shown.session)
        shown = replace(shown, notes=(*shown.notes, *doubts))
    opened, warnings = shown.opened, [*shown.opened.warnings, *shown.notes]
    if settings.count and not (shown.session and shown.session.settings == settings):
        warnings.append("The speakers are the annotation's, not those that were asked for.")
    published = settings.pipeline is Pipeline.PUBLISHED
    separated = export_tracks(
        opened.recording,
        shown.annotation,
        opened.work,
        out,
        scheme=Scheme.PUBLISHED if published and scheme is Scheme.AUTO else scheme,
        probabilities=detection.activity if published and detection else None,
        progress=part(progress, done, 1),
    )
    return replace(separated, warnings=(*warnings, *separated.warnings))


def _own_annotation(
    paths: Sequence[Path],
    out: Path,
    settings: DiarizationSettings,
    files: Files | None,
    channels: Sequence[int] | None,
    progress: Progress,
) -> tuple[Snapshot, float, Detection | None]:
    """Return the stored or new annotation, the share of the job that it took, and any detection."""
    work = locate(paths, out, progress=part(progress, 0, 0.02))
    session, done, detection = None, 0.05, None
    if corrected := work.corrected():
        session = corrected.session
    elif settings == DiarizationSettings() and not channels:
        session = _diarized_earlier(work, out)
    opened = open_located(
        paths, work, session, files=files, channels=channels, progress=part(progress, 0.02, done)
    )
    require_spatial(opened.check)
    if session is None:
        done = 0.5
        session = new_session(opened.recording, settings=settings)
        with unchanged(opened.recording):
            detection = detect(opened.recording, session, progress=part(progress, 0.05, done))
        session = adopt(session, detection)
    shown = snapshot(opened, session.annotation, session)
    notes = [used_note(corrected)] if corrected else [*session.doubts]
    if not all(tier.is_identified for tier in session.annotation.speakers):
        notes.append(naming_rule(session))
    return replace(shown, notes=(*filter(None, notes), *shown.notes)), done, detection


def _diarized_earlier(work: Work, out: Path) -> Session | None:
    """Return what `diarize` left in the folder, so that the tracks have its speakers' names."""
    for copy in work.copies:
        session = copy.session
        in_order = stored_order(session.files, work.files) == [*range(len(work.files))]
        if copy.path.parent == out.resolve() and in_order and not session.corrected:
            return session if session.annotation.speakers else None
    return None


def export_tracks(
    recording: Recording,
    annotation: Redacted,
    work: Work,
    out: Path,
    *,
    scheme: Scheme = Scheme.AUTO,
    probabilities: Floats | None = None,
    progress: Progress = silent,
) -> Separated:
    """Write STEM.SPEAKER.wav for each speaker, silent in excluded ranges. Older ones go."""
    separator = Separator(recording, annotation, scheme=scheme, probabilities=probabilities)
    paths = tracks.track_paths(out, recording.stem, [tier.name for tier in annotation.speakers])
    make_folder(out)
    tracks.require_replaceable(paths, recording.paths, work.fingerprints)
    earlier = {
        *tracks.earlier_tracks(out, [f"{stem}." for stem in work.stems], work.fingerprints),
        *exposed_tracks(annotation, work, out, [""]),
    }
    # A track whose name only changes case is the same file on Windows and macOS.
    outdated = sorted(p for p in earlier if not any(map(p.samefile, filter(Path.exists, paths))))
    length = round(recording.duration_s * RATE_HZ)
    progress(0, STEP)
    with (
        replacing() as files,
        unchanged(recording),
        closing(stream(separator, workers=THREADS)) as pieces,
    ):
        for path in outdated:
            files.remove(path)
        silenced = _silenced(pieces, annotation.time_of(Kind.EXCLUDED), length, progress)
        tracks.write_tracks(
            paths,
            silenced,
            files,
            rate_hz=RATE_HZ,
            length=length,
            fingerprint=recording.fingerprint,
        )
    notes = [f"The earlier track {path.name} was removed." for path in outdated]
    return Separated(tuple(paths), tuple(notes))


def _silenced(
    pieces: Iterable[Samples], excluded: Spans, length: int, progress: Progress
) -> Iterator[Samples]:
    done = 0
    for piece in pieces:
        mute(piece, done, RATE_HZ, excluded)
        yield piece
        done += piece.shape[1]
        progress(done / length, STEP)
