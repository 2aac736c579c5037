"""Measuring a recording by its annotation."""

from contextlib import ExitStack

from annotator.audio.recording import Recording
from annotator.measures.bins import bin_spans, bins_table
from annotator.measures.doubts import doubts
from annotator.measures.floor import find_floor
from annotator.measures.methods import diarization_used, provenance
from annotator.measures.scope import find_scope
from annotator.measures.scoring import rescore
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables
from annotator.measures.tabulate import Tabulator
from annotator.measures.voice.analyser import Analyser
from annotator.measures.voice.jobs import Versions
from annotator.measures.voice.summary import Summariser
from annotator.measures.voice.tracks import track_voices
from annotator.model.exclusion import Redacted, redact
from annotator.model.session import Session
from annotator.model.spans import total_s
from annotator.progress import Progress, part, silent

DEFAULTS = MeasureSettings()


def measure(
    recording: Recording,
    annotation: Redacted,
    *,
    settings: MeasureSettings = DEFAULTS,
    session: Session | None = None,
    progress: Progress = silent,
    analyser: Analyser | None = None,
) -> Tables:
    """The six tables. An `analyser` that is passed again makes the next call quick.

    The `session` that the annotation comes from adds its diarization to the settings on record.
    """
    annotation = redact(annotation, settings.excluded)
    scope = find_scope(annotation, recording.duration_s, settings)
    bins = bin_spans(scope.window, settings.bin_s)
    floor = find_floor(annotation, scope.analysed, backchannel_s=settings.backchannel_s)
    with ExitStack() as stack:
        analyser = analyser or stack.enter_context(Analyser())
        run = stack.enter_context(analyser.runner(recording))
        tracks = track_voices(
            recording, annotation, floor, scope.usable, settings, run, part(progress, 0, 0.97)
        )
        (versions,) = run([Versions()], silent)
    progress(0.97, "Making the tables")
    summariser = Summariser(tracks)
    tabulator = Tabulator(annotation, floor, tracks, summariser)
    found = {
        "segments": tabulator.segments(),
        "turns": tabulator.turns(),
        "silences": tabulator.silences(),
        "bins": bins_table(annotation, floor, tracks, summariser, bins, scope.analysed),
        "speakers": tabulator.speakers(total_s(scope.analysed), recording.channels),
    }
    named = {
        name: {"recording": [recording.stem] * len(next(iter(table.values())))} | table
        for name, table in found.items()
    }
    warnings = scope.warnings + doubts(found["speakers"], tracks)
    used = provenance(recording, annotation, settings, scope, versions, separated=tracks.separated)
    used["recording_fingerprint"] = recording.fingerprint
    return rescore(Tables(named, used | diarization_used(session), warnings), {})
