"""Writing a track per speaker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.formats import tracks
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.session_file import read_session
from annotator.formats.tier_mapping.layout import Layout
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.session import Session
from annotator.model.settings import DiarizationSettings, Files, Scheme
from annotator.model.spans import Spans
from annotator.processes import THREADS
from annotator.progress import Progress, part, silent
from annotator.separation.excerpt import RATE_HZ
from annotator.separation.separator import Separator, stream
from annotator.storage.identity import describe, same_recording, session_file_for
from annotator.storage.locate import corrected_session
from annotator.workflow.diarize import automatic_session
from annotator.workflow.importing import require_fit
from annotator.workflow.opening import Annotated, open_annotated, open_checked, require_spatial

STEP = "Separating the voices"
FADE_S = 0.01


@dataclass(frozen=True)
class Separated:
    paths: tuple[Path, ...]
    """A track for each of the annotation's speakers."""
    annotation: Annotation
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
    """Separate by `annotation`, or else by a stored session, or else by diarizing first."""
    settings = settings or DiarizationSettings()
    warnings, opening = [], part(progress, 0, 0.05)
    if annotation is None and (corrected := corrected_session(paths, out)):
        annotation = corrected.session
        warnings.append(corrected.note)
    elif annotation is None and settings == DiarizationSettings() and not channels:
        annotation = _diarized_earlier(paths, out)
        warnings += annotation.doubts if annotation else ()
    if annotation is None:
        recording, check = open_checked(paths, files=files, channels=channels, progress=opening)
        require_spatial(check)
        session = automatic_session(recording, settings, progress=part(progress, 0.05, 0.5))
        guide, progress = session.annotation, part(progress, 0.5, 1)
        warnings += session.doubts
    else:
        opened = open_annotated(
            paths, annotation, layout=layout, files=files, channels=channels, progress=opening
        )
        recording, check, guide = opened.recording, opened.check, opened.annotation
        require_spatial(check)
        require_fit(RawAnnotation.of(guide), recording.duration_s)
        progress = part(progress, 0.05, 1)
        warnings += opened.warnings
        if settings.count:
            warnings.append("The speakers are the annotation's, not those that were asked for.")
    written = export_tracks(recording, guide, out, scheme=scheme, progress=progress)
    return Separated(tuple(written), guide, (*map(str, check.issues), *warnings))


def _diarized_earlier(paths: Sequence[Path], out: Path) -> Session | None:
    """What `diarize` left in the folder, so that the tracks have its speakers' names."""
    with suppress(AnnotatorError):
        session = read_session(session_file_for(paths, out))
        if session.annotation.speakers and same_recording(session, paths):
            return session
    return None


def export_tracks(
    recording: Recording,
    annotation: Annotation,
    out: Path,
    *,
    scheme: Scheme = Scheme.AUTO,
    progress: Progress = silent,
) -> list[Path]:
    """Write STEM.SPEAKER.wav for each speaker, silent in excluded ranges, and return the paths."""
    voices = Separator(recording, annotation, scheme=scheme)
    paths = tracks.track_paths(out, recording.stem, [tier.name for tier in annotation.speakers])
    fingerprint = describe(recording.paths[0]).fingerprint
    tracks.require_replaceable(paths, recording.paths, fingerprint)
    excluded = annotation.time_of(Kind.EXCLUDED)
    length = round(recording.duration_s * RATE_HZ)
    progress(0, STEP)
    with closing(stream(voices, workers=THREADS)) as pieces:
        finished = _finished(pieces, excluded, length, progress)
        tracks.write_tracks(
            paths, finished, rate_hz=RATE_HZ, length=length, fingerprint=fingerprint
        )
    return paths


def _finished(
    pieces: Iterable[Samples], excluded: Spans, length: int, progress: Progress
) -> Iterator[Samples]:
    done = 0
    for piece in pieces:
        if len(excluded):
            piece *= _outside(excluded, (done + np.arange(piece.shape[1])) / RATE_HZ)
        yield piece
        done += piece.shape[1]
        progress(done / length, STEP)


def _outside(excluded: Spans, times_s: np.ndarray) -> np.ndarray:
    """A gain that is 0 throughout the spans, and fades to 1 beside them."""
    edges_s = excluded.ravel()
    nearest_s = edges_s[np.searchsorted((edges_s[:-1] + edges_s[1:]) / 2, times_s)]
    return np.minimum(np.abs(times_s - nearest_s) / FADE_S, 1) * ~spans.contains(excluded, times_s)
