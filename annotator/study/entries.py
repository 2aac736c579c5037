"""What a study is: its recordings, its settings, and what those come to for each recording."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.formats.manifest import Listing
from annotator.formats.tier_mapping.layout import Layout
from annotator.measures.settings import MeasureSettings
from annotator.model.settings import DiarizationSettings
from annotator.storage.paths import EXPORTS

STUDY_STEM = "study"
ANNOTATION_SUFFIXES = (".textgrid", ".eaf", ".rttm", ".csv", ".tsv", ".xlsx", ".txt")
"""What an annotation beside a recording may end in. The first that is there serves."""


@dataclass(frozen=True)
class Entry:
    """One recording of a study."""

    name: str
    """Its results' place in the output folder, like `dyad-1/week-3`. No two are the same."""
    paths: tuple[Path, ...]
    out: Path
    listing: Listing = field(default_factory=Listing)
    problem: str = ""
    """Why it cannot be worked on, where that is known before it is opened."""
    sessions: tuple[Path, ...] = ()
    """The session files in the study's folders that may be its own, whatever their names."""
    annotations: tuple[Path, ...] = ()
    """The files of the manifest's annotation, or else those beside it that may be one."""

    @property
    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.paths if path.is_file())

    @property
    def exports(self) -> list[Path]:
        return [self.result(suffix.lstrip(".")) for suffix in EXPORTS]

    def result(self, ending: str) -> Path:
        return self.out / f"{self.paths[0].stem}.{ending}"


@dataclass(frozen=True)
class Study:
    folder: Path
    out: Path
    entries: tuple[Entry, ...]
    manifest: Path | None = None
    left_out: tuple[tuple[str, str], ...] = ()
    """The files that look like recordings and are not taken as such, each with the reason."""

    def __repr__(self) -> str:
        return f"<Study of {len(self.entries)} recordings in {self.folder}>"


@dataclass(frozen=True)
class StudySettings:
    diarization: DiarizationSettings = field(default_factory=DiarizationSettings)
    measures: MeasureSettings = field(default_factory=MeasureSettings)
    use_annotations: bool = True
    """Measure the annotations beside the recordings or in the manifest, rather than diarize."""
    layout: Layout = field(default_factory=Layout)
    """How to read those annotations."""
    transcribe: bool = False
    model: str = ""
    """The recogniser's name or folder, or nothing for the default."""
    language: str = ""


def changes(old: StudySettings, new: StudySettings) -> str:
    """Say in words which settings differ."""
    before, after = (
        vars(each.diarization) | vars(each.measures) | {"use_annotations": each.use_annotations}
        for each in (old, new)
    )
    return "; ".join(
        f"{name} was {json.dumps(was, ensure_ascii=False)}"
        for name, was in before.items()
        if was != after[name]
    )


def annotations_of(entry: Entry, settings: StudySettings) -> tuple[Path, ...]:
    return entry.annotations if settings.use_annotations else ()


def diarization_of(entry: Entry, settings: StudySettings) -> DiarizationSettings:
    """Return the study's settings, with the manifest's names where it gives any."""
    if not entry.listing.names:
        return settings.diarization
    return replace(settings.diarization, names=entry.listing.names, speaker_count=None)


def measures_of(entry: Entry, settings: StudySettings) -> MeasureSettings:
    """Return the study's settings, with the manifest's analysis window where it gives one."""
    if entry.listing.window is None:
        return settings.measures
    start_s, end_s = entry.listing.window
    return replace(settings.measures, start_s=start_s, end_s=end_s)
