"""The choices for a whole study, kept with its results so that a later run can go on alike."""

from dataclasses import dataclass, field
from pathlib import Path

from annotator.measures.settings import MeasureSettings
from annotator.model.settings import DiarizationSettings
from annotator.workflow.study.records import read_record

RUN_FILE = "study.batch.json"


@dataclass(frozen=True)
class StudySettings:
    diarization: DiarizationSettings = field(default_factory=DiarizationSettings)
    measures: MeasureSettings = field(default_factory=MeasureSettings)


@dataclass(frozen=True)
class LastRun:
    """What the results in a folder were made from."""

    folder: Path
    manifest: Path | None
    settings: StudySettings


def read_last_run(out: Path) -> LastRun | None:
    return read_record(LastRun, out / RUN_FILE)
