"""The Python API: what the commands do, as functions. docs/python.md describes it."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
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
from annotator.measures.data_frames import DataFrames as Tables
from annotator.measures.settings import MeasureSettings
from annotator.model.annotation import Annotation, Kind, NamedBy, Segment, Tier
from annotator.model.exclusion import Redacted, redact, with_exclusions
from annotator.model.session import Session
from annotator.model.settings import Counting, DiarizationSettings, Files, Method, Pipeline
from annotator.progress import Progress, silent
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
    "compare",
    "convert",
    "diarize",
    "features",
    "find_study",
    "plot",
    "read_annotation",
    "read_session",
    "read_study",
    "run_study",
    "separate",
    "to_textgrid",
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


def compare(reference: Annotated, other: Annotated, scoring: Scoring | None = None) -> Comparison:
    """Score `other` against `reference`."""
    result = comparison.compare(annotation_of(reference), annotation_of(other), scoring)
    _warn(result.remarks)
    return result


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
