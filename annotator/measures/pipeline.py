"""Measuring a recording by its annotation, from the checks on the two to the finished tables."""

from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from typing import Any

from annotator.audio.recording import Recording
from annotator.measures.arousal import rescore
from annotator.measures.entrainment import entrainment_table, pairs_of
from annotator.measures.episodes import episode_table, rating_table
from annotator.measures.fit import require_fitting
from annotator.measures.language import Dictionary
from annotator.measures.methods import VersionsTask, provenance
from annotator.measures.scope import Scope, bin_spans, find_scope
from annotator.measures.sessions import with_summaries
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import CODED_TABLES, FRAMES, Table, Tables
from annotator.measures.turns import Floor, find_floor
from annotator.measures.voice.analyser import Analyser
from annotator.measures.voice.tracks import VoiceFrames, track_voices
from annotator.model.exclusion import Redacted, redact
from annotator.model.session import Session
from annotator.model.spans import total_s
from annotator.progress import Progress, part, silent

DEFAULTS = MeasureSettings()
LEAST_SNR_DB = 6.0
LEAST_VOICED_FRACTION = 0.1
MOST_CROSSTALK = 0.15


def measure(
    recording: Recording,
    annotation: Redacted,
    *,
    settings: MeasureSettings = DEFAULTS,
    session: Session | None = None,
    dictionary: Dictionary | None = None,
    progress: Progress = silent,
    analyser: Analyser | None = None,
) -> Tables:
    """Return the tables. An `analyser` that is passed again makes the next call quick.

    The `session` that the annotation comes from adds its diarization to the settings on record.
    `dictionary` is the content of the file that the settings name.
    """
    annotation = redact(annotation, settings.excluded)
    scope = find_scope(annotation, recording.duration_s, settings)
    bin_spans(scope.window, settings.bin_s)  # Too many bins are refused before any work.
    floor = find_floor(annotation, scope.analysed, settings)
    with nullcontext(analyser) if analyser else Analyser() as used, used.runner(recording) as run:
        # Loading pandas takes about as long as the workers take to start.
        import_module("annotator.measures.tabulate")
        misfits = require_fitting(
            recording, annotation, session=session, excluded=settings.excluded, run=run
        )
        voices = track_voices(
            recording, annotation, floor, scope.usable, settings, run, part(progress, 0, 0.97)
        )
        (versions,) = run([VersionsTask()], silent)
    progress(0.97, "Making the tables")
    on_record = provenance(
        recording, annotation, session, settings, scope, versions, separated=voices.separated
    )
    tables = _tabulate(recording, annotation, floor, voices, scope, settings, on_record, dictionary)
    warnings = [*scope.warnings, *misfits, *_voice_warnings(tables["speakers"], voices)]
    return replace(tables, warnings=warnings)


def measure_timing(
    recording: Recording, annotation: Redacted, *, settings: MeasureSettings = DEFAULTS
) -> Tables:
    """Return the tables with every voice measure empty. This reads no audio, and is quick."""
    annotation = redact(annotation, settings.excluded)
    scope = find_scope(annotation, recording.duration_s, settings)
    floor = find_floor(annotation, scope.analysed, settings)
    voices = VoiceFrames.unheard(len(annotation.speakers))
    return _tabulate(recording, annotation, floor, voices, scope, settings, None)


def _tabulate(
    recording: Recording,
    annotation: Redacted,
    floor: Floor,
    voices: VoiceFrames,
    scope: Scope,
    settings: MeasureSettings,
    on_record: dict[str, Any] | None,
    dictionary: Dictionary | None = None,
) -> Tables:
    """Make every table. Without settings `on_record`, no voice was measured."""
    from annotator.measures.tabulate import Tabulator

    tabulator, heard = (
        Tabulator(annotation, floor, voices, settings, dictionary),
        on_record is not None,
    )
    found = {
        "segments": tabulator.segments(),
        "turns": tabulator.turns(),
        "silences": tabulator.silences(),
        "bins": tabulator.bins(bin_spans(scope.window, settings.bin_s), scope.analysed),
        "speakers": tabulator.speakers(total_s(scope.analysed), recording.channels * heard),
    }
    coded = episode_table(annotation, tabulator.voice_in, scope.analysed), rating_table(annotation)
    found |= {name: each for name, each in zip(CODED_TABLES, coded, strict=True) if each["coder"]}
    tables = rescore(Tables(found, on_record or {}, scope.warnings, heard), {})
    tables.tables["entrainment"] = entrainment_table(pairs_of(tables) if heard else [])
    found = with_summaries(tables).tables
    if settings.frames:
        found[FRAMES] = tabulator.frames()
    named = {
        name: {"recording": [recording.stem] * len(next(iter(table.values())))} | table
        for name, table in found.items()
    }
    return replace(tables, tables=named)


def _voice_warnings(speakers: Table, voices: VoiceFrames) -> list[str]:
    """Warn of each speaker whose voice is not found where the annotation has it."""
    warnings = []
    for index, name in enumerate(speakers["speaker"]):
        if not speakers["talk_time_s"][index]:
            continue
        voiced, share = speakers["voiced_fraction"][index], voices.crosstalk_share[index]
        if voiced is None:
            warnings.append(f"{name} speaks too little alone for their voice to be summarised.")
        elif voiced < LEAST_VOICED_FRACTION or voices.profiles[index].snr_db < LEAST_SNR_DB:
            warnings.append(
                f"The recording has little or no speech where {name} is annotated. The annotation "
                "may not fit this recording, or the voice is very faint or whispered."
            )
        if share > MOST_CROSSTALK:
            warnings.append(
                f"{share:.0%} of the voice annotated as {name} comes from someone else's "
                "microphone, and is left out. Check that the annotation fits this recording."
            )
    return warnings
