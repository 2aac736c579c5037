"""The Python API: what the commands do, as functions. docs/python.md describes it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.agreement import comparison
from annotator.agreement.comparison import Comparison, Scoring
from annotator.diarization.merge import naming_rule
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats import annotations
from annotator.formats.annotations import Paths, as_paths, read_annotation
from annotator.formats.session_file import read_session as _read_session
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.transcript_files import WORD_COLUMNS, word_rows
from annotator.measures.data_frames import DataFrames as Tables
from annotator.measures.settings import MeasureSettings
from annotator.model.annotation import Annotation, Kind, NamedBy, Segment, Tier
from annotator.model.exclusion import Redacted, redact, with_exclusions
from annotator.model.names import Names
from annotator.model.session import Session
from annotator.model.settings import Counting, DiarizationSettings, Files, Method, Pipeline
from annotator.progress import Progress, part, silent
from annotator.study.discovery import find_study
from annotator.study.entries import Study, StudySettings
from annotator.study.reading import read_study
from annotator.study.run import StudyResult, run_study
from annotator.workflow import convert as conversion
from annotator.workflow.diarize import automatic_session, diarize_to_folder
from annotator.workflow.features import measure_files
from annotator.workflow.opening import (
    Annotated,
    annotation_of,
    files_of,
    for_export,
    open_checked,
    require_spatial,
    session_of,
)
from annotator.workflow.separate import separate_to_folder

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from praatio.textgrid import Textgrid

__all__ = [
    "Annotation",
    "AnnotatorError",
    "AnnotatorWarning",
    "Cancelled",
    "Comparison",
    "Counting",
    "DiarizationSettings",
    "Kind",
    "Layout",
    "MeasureSettings",
    "Method",
    "Pipeline",
    "Scoring",
    "Segment",
    "Session",
    "Study",
    "StudyResult",
    "StudySettings",
    "Tables",
    "Tier",
    "clip",
    "coder_agreement",
    "compare",
    "convert",
    "diarize",
    "features",
    "find_study",
    "get_model",
    "plot",
    "read_annotation",
    "read_session",
    "read_study",
    "run_study",
    "search",
    "separate",
    "share",
    "to_textgrid",
    "transcribe",
    "words",
]

type Speakers = int | str | Sequence[str] | None
"""How many speak, their names, or None to count them."""


class AnnotatorWarning(UserWarning):
    """Something about a recording or a result that the commands print as a warning."""


def diarize(
    recording: Paths,
    out: Path | str | None = None,
    *,
    speakers: Speakers = None,
    settings: DiarizationSettings | None = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Session:
    """Find who spoke when. With `out`, do all that `annotator diarize` does."""
    settings = _with_speakers(settings, speakers)
    paths, arrangement = as_paths(recording), _as_files(files)
    if out is None:
        opened, check = open_checked(paths, files=arrangement, channels=channels, progress=progress)
        require_spatial(check)
        session = automatic_session(opened, settings, channels=channels, progress=progress)
        _warn([*map(str, check.issues), *session.doubts])
    else:
        result = diarize_to_folder(
            paths,
            Path(out),
            settings=settings,
            files=arrangement,
            channels=channels,
            progress=progress,
        )
        session = result.session
        _warn(result.warnings)
    if any(tier.named_by is NamedBy.ORDER for tier in session.annotation.speakers):
        _warn([naming_rule(session)])
    return session


def transcribe(
    recording: Paths,
    out: Path | str | None = None,
    *,
    model: Path | str | None = None,
    language: str | None = None,
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    transcript: Path | str | None = None,
    speakers: Speakers = None,
    settings: DiarizationSettings | None = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> Session:
    """Write down who said what. With `out`, do all that `annotator transcribe` does."""
    from annotator.workflow.transcribe import transcribe_to_folder

    result = transcribe_to_folder(
        as_paths(recording),
        None if out is None else Path(out),
        model=model,
        language=language,
        annotation=annotation,
        layout=layout,
        transcript=None if transcript is None else Path(transcript),
        settings=_with_speakers(settings, speakers),
        files=_as_files(files),
        channels=channels,
        progress=progress,
    )
    _warn(result.warnings)
    return result.session


def words(annotation: Annotated) -> pd.DataFrame:
    """Return a row for each word, as in STEM.words.csv."""
    import pandas as pd

    return pd.DataFrame([*word_rows(_shown(annotation))], columns=[*WORD_COLUMNS])


def search(folder: Path | str, phrase: str) -> pd.DataFrame:
    """Return a row for each time that someone says a phrase in the sessions under a folder."""
    import pandas as pd

    from annotator.workflow.search import Hit, search_study

    hits = map(vars, search_study(Path(folder), phrase))
    return pd.DataFrame([*hits], columns=[field.name for field in fields(Hit)])


def get_model(name: str, folder: Path | str | None = None, *, progress: Progress = silent) -> Path:
    """Download a model or take it from a folder, as `annotator models get` does."""
    from annotator.inference.fetching import install
    from annotator.inference.models import model_named

    return install(model_named(name), None if folder is None else Path(folder), progress=progress)


def features(
    recording: Paths,
    annotation: Annotated,
    out: Path | str | None = None,
    *,
    settings: MeasureSettings | None = None,
    layout: Layout | None = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Tables:
    """Return the tables as data frames. With `out`, write them as `annotator features` does."""
    tables = measure_files(
        as_paths(recording),
        annotation,
        None if out is None else Path(out),
        settings=settings or MeasureSettings(),
        layout=layout,
        files=_as_files(files),
        channels=channels,
        jobs=jobs,
        progress=progress,
    )
    _warn(tables.warnings)
    return Tables.of(tables)


def separate(
    recording: Paths,
    out: Path | str,
    *,
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    speakers: Speakers = None,
    settings: DiarizationSettings | None = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> tuple[Path, ...]:
    """Write a track per speaker, as `annotator separate` does, and return their paths."""
    separated = separate_to_folder(
        as_paths(recording),
        Path(out),
        annotation=annotation,
        layout=layout,
        settings=_with_speakers(settings, speakers),
        files=_as_files(files),
        channels=channels,
        progress=progress,
    )
    _warn(separated.warnings)
    return separated.paths


def clip(
    recording: Paths,
    out: Path | str,
    span: tuple[float, float] | None = None,
    *,
    code: str | None = None,
    names: Mapping[str, str] | Sequence[str] = (),
    exclude: Sequence[tuple[float, float]] = (),
    camera: Paths = (),
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> tuple[Path, ...]:
    """Write a stretch, or each episode of a code, as `annotator clip` does. Return the files."""
    from annotator.workflow.clip import episode_clips, write_clips
    from annotator.workflow.material import open_material

    if (span is None) == (code is None):
        raise AnnotatorError("Give either the clip's start and end, or a code.")
    material = open_material(
        as_paths(recording),
        annotation=annotation,
        layout=layout,
        cameras=as_paths(camera),
        excluded=exclude,
        files=_as_files(files),
        channels=channels,
        progress=part(progress, 0, 0.2),
    )
    clips = {Path(out): span} if span else episode_clips(material, code or "", Path(out))
    written = write_clips(material, clips, names=Names(names), progress=part(progress, 0.2, 1))
    _warn(written.warnings)
    return written.paths


def share(
    recording: Paths,
    out: Path | str,
    *,
    names: Mapping[str, str] | Sequence[str] = (),
    exclude: Sequence[tuple[float, float]] = (),
    picture: bool = True,
    camera: Paths = (),
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    speakers: Speakers = None,
    files: str | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress = silent,
) -> tuple[Path, ...]:
    """Make a copy to pass on, as `annotator share` does, and return its files."""
    from annotator.workflow.material import open_material
    from annotator.workflow.share import with_speakers, write_copy

    material = open_material(
        as_paths(recording),
        annotation=annotation,
        layout=layout,
        cameras=as_paths(camera),
        excluded=exclude,
        files=_as_files(files),
        channels=channels,
        progress=part(progress, 0, 0.05),
    )
    material = with_speakers(material, _with_speakers(None, speakers), part(progress, 0.05, 0.1))
    written = write_copy(
        material, Path(out), names=Names(names), picture=picture, progress=part(progress, 0.1, 1)
    )
    _warn(written.warnings)
    return written.paths


def compare(reference: Annotated, other: Annotated, scoring: Scoring | None = None) -> Comparison:
    """Score `other` against `reference`."""
    result = comparison.compare(annotation_of(reference), annotation_of(other), scoring)
    _warn(result.remarks)
    return result


def coder_agreement(*paths: Path | str, tolerance_s: float = 2.0) -> dict[str, object]:
    """Return how far coders agree on codes and ratings: pooled, and under "sessions" for each."""
    from annotator.workflow.agreement import agreement_of, read_sessions

    sessions, failed = read_sessions([*map(Path, paths)])
    found = agreement_of(sessions, tolerance_s, failed)
    _warn([*found.notes, *found.failed])
    return {**found.pooled, "sessions": found.by_session}


def convert(
    source: Annotated, target: Path | str, *, layout: Layout | None = None, overwrite: bool = False
) -> None:
    """Write an annotation in the format that the target's extension names."""
    _warn(conversion.convert(source, target, layout=layout, overwrite=overwrite))


def to_textgrid(annotation: Annotated) -> Textgrid:
    """Return a praatio Textgrid with what an exported file would hold."""
    return annotations.to_textgrid(_shown(annotation))


def plot(source: Tables | Annotated, *, recording: str | None = None) -> Figure:
    """Draw who speaks when and, from tables, each speaker's pitch and arousal.

    A study's tables need the name of a `recording`.
    """
    from annotator.measures import plotting

    if isinstance(source, Tables):
        return plotting.plot_tables(source, recording)
    return plotting.plot_annotation(_shown(source))


def _shown(annotation: Annotated) -> Redacted:
    """Return what an export of an annotation would hold."""
    if (session := session_of(annotation)) is None:
        excluded = conversion.excluded_by_sessions(files_of(annotation))
        return redact(with_exclusions(annotation_of(annotation), excluded))
    shown, _, notes = for_export(session)
    _warn(notes)
    return shown


def read_session(path: Path | str) -> Session:
    return _read_session(Path(path))


def _as_files(files: str | None) -> Files | None:
    if files is not None and files not in set(Files):
        raise AnnotatorError(f"`files` must be one of: {', '.join(Files)}.")
    return None if files is None else Files(files)


def _with_speakers(settings: DiarizationSettings | None, speakers: Speakers) -> DiarizationSettings:
    settings = settings or DiarizationSettings()
    if isinstance(speakers, int | str):
        return settings.with_speakers(str(speakers))
    return settings if speakers is None else replace(settings, names=tuple(speakers))


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, AnnotatorWarning, skip_file_prefixes=(str(Path(__file__).parent),))
