"""Measuring a recording by its annotation, from the checks on the two to the finished tables."""

from contextlib import nullcontext

from annotator.audio.recording import Recording
from annotator.measures.arousal import rescore
from annotator.measures.fit import require_fitting
from annotator.measures.methods import VersionsTask, provenance
from annotator.measures.scope import bin_spans, find_scope
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Table, Tables
from annotator.measures.turns import find_floor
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
    progress: Progress = silent,
    analyser: Analyser | None = None,
) -> Tables:
    """Return the six tables. An `analyser` that is passed again makes the next call quick.

    The `session` that the annotation comes from adds its diarization to the settings on record.
    """
    annotation = redact(annotation, settings.excluded)
    scope = find_scope(annotation, recording.duration_s, settings)
    bins = bin_spans(scope.window, settings.bin_s)
    floor = find_floor(annotation, scope.analysed, backchannel_s=settings.backchannel_s)
    with nullcontext(analyser) if analyser else Analyser() as used, used.runner(recording) as run:
        # Loading pandas takes about as long as the workers take to start.
        from annotator.measures.tabulate import Tabulator

        misfits = require_fitting(
            recording, annotation, session=session, excluded=settings.excluded, run=run
        )
        voices = track_voices(
            recording, annotation, floor, scope.usable, settings, run, part(progress, 0, 0.97)
        )
        (versions,) = run([VersionsTask()], silent)
    progress(0.97, "Making the tables")
    tabulator = Tabulator(annotation, floor, voices)
    found = {
        "segments": tabulator.segments(),
        "turns": tabulator.turns(),
        "silences": tabulator.silences(),
        "bins": tabulator.bins(bins, scope.analysed),
        "speakers": tabulator.speakers(total_s(scope.analysed), recording.channels),
    }
    named = {
        name: {"recording": [recording.stem] * len(next(iter(table.values())))} | table
        for name, table in found.items()
    }
    on_record = provenance(
        recording, annotation, session, settings, scope, versions, separated=voices.separated
    )
    warnings = [*scope.warnings, *misfits, *_voice_warnings(found["speakers"], voices)]
    return rescore(Tables(named, on_record, warnings), {})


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
