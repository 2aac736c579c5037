"""The choices for a whole study, and what they come to for each recording."""

import json
from dataclasses import dataclass, field, replace

from annotator.measures.settings import MeasureSettings
from annotator.model.settings import DiarizationSettings
from annotator.study.entries import Entry


@dataclass(frozen=True)
class StudySettings:
    diarization: DiarizationSettings = field(default_factory=DiarizationSettings)
    measures: MeasureSettings = field(default_factory=MeasureSettings)


def changes(old: StudySettings, new: StudySettings) -> str:
    """Say in words which settings differ."""
    before, after = (vars(each.diarization) | vars(each.measures) for each in (old, new))
    return "; ".join(
        f"{name} was {json.dumps(was, ensure_ascii=False)}"
        for name, was in before.items()
        if was != after[name]
    )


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
