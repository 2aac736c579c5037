"""What documents a set of tables: the settings on record, and the methods paragraph."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annotator.audio.recording import Recording
from annotator.measures.scope import Scope
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables
from annotator.measures.voice.frames import AMPLE_S, LEAST_MEASURED_FRACTION, RATE_HZ, STEP_S
from annotator.model.annotation import Kind
from annotator.model.exclusion import Redacted
from annotator.model.session import Session
from annotator.model.settings import Pipeline
from annotator.model.spans import clock
from annotator.version import VERSION

FITTED = "fitted to each speaker"
SEPARATED = "separated"
SPEAKERS = "speakers"
ESTIMATORS = {"max-corr": "Max-Corr", "simplex-corr": "Simplex-Corr", "simplex-evd": "Simplex-EVD"}
SHARES_SINCE = (0, 5)
"""The first version whose adaptive pipeline takes each frame's shares from the estimator."""
SESSION_KEYS = (
    "recording_files",
    "recording_s",
    "recording_rate_hz",
    "analysed",
    "excluded",
    "diarization_doubts",
    "recording_fingerprint",
    "checked_fraction",
)
"""The settings on record that hold for one recording only, and not for a study."""


@dataclass(frozen=True)
class VersionsTask:
    """Asks a worker for Praat's version, so that the calling process need not load Praat."""

    def run(self, recording: Recording) -> dict[str, str]:
        from annotator.measures.voice import praat

        return praat.VERSIONS


def provenance(
    recording: Recording,
    annotation: Redacted,
    session: Session | None,
    settings: MeasureSettings,
    scope: Scope,
    versions: dict[str, str],
    *,
    separated: bool,
) -> dict[str, Any]:
    """Return the versions and settings behind a recording's tables."""
    said = [segment for tier in annotation.speakers for segment in tier.segments]
    marked = [s for tier in annotation.of_kind(Kind.EXCLUDED) for s in tier.segments]
    return {
        "annotator_version": VERSION,
        **versions,
        "numpy_version": np.__version__,
        "python_version": platform.python_version(),
        "window_start_s": settings.start_s,
        "window_end_s": settings.end_s,
        "excluded_by_setting": "; ".join(_range(*span) for span in settings.excluded),
        "bin_s": settings.bin_s,
        "longest_backchannel_s": settings.backchannel_s,
        "backchannel_pause_s": settings.backchannel_pause_s,
        "interruption_s": settings.interruption_s,
        "lag_s": settings.lag_s,
        "lag_window_s": settings.lag_window_s,
        "dictionary": Path(settings.dictionary).name,
        "recognisers": "; ".join(sorted({s.recogniser for s in said} - {""})),
        "transcribed": any(segment.text for segment in said),
        "pitch_range": (
            "{:g} to {:g} Hz".format(*settings.pitch_range_hz)
            if settings.pitch_range_hz
            else FITTED
        ),
        "formant_ceiling_hz": settings.formant_ceiling_hz,
        "overlaps": SEPARATED if separated else "left out",
        "analysis_rate_hz": RATE_HZ,
        "frame_step_s": STEP_S,
        "recording_files": "; ".join(path.name for path in recording.paths),
        "recording_s": round(recording.duration_s, 3),
        "recording_rate_hz": recording.rate_hz,
        "checked_fraction": annotation.checked_fraction or None,
        "analysed": _range(*scope.window),
        "excluded": "; ".join(_range(each.start_s, each.end_s) for each in marked),
        "recording_fingerprint": recording.fingerprint,
        **_diarization_used(session),
    }


def _diarization_used(session: Session | None) -> dict[str, Any]:
    """Return how the segments were first found, where a session says so."""
    if session is None or session.diarization is None:
        return {}
    return {
        "diarization_version": session.diarization.version,
        "diarization_method": session.settings.method.value,
        "diarization_pipeline": session.settings.pipeline.value,
        "diarization_found": SPEAKERS if session.diarization.annotation.speakers else "speech",
        "shortest_pause_s": session.settings.shortest_pause_s,
        "shortest_segment_s": session.settings.shortest_segment_s,
        "diarization_doubts": " ".join(session.diarization.doubts),
    }


def _range(start_s: float, end_s: float) -> str:
    return f"{start_s:.3f} to {end_s:.3f} s"


def methods(tables: Tables) -> str:
    """Return a paragraph to paste into a paper."""
    used = tables.provenance
    return (
        _on_the_annotation(used)
        + _on_the_measures(tables)
        + _on_the_interaction(used)
        + _on_the_words(used)
    )


def _on_the_annotation(used: dict[str, Any]) -> str:
    """Say how the speech was found and how much of it a person checked, where that is known."""
    said = ""
    if "diarization_method" in used:
        said = (
            f"{_on_the_diarization(used)}, with silences under {used['shortest_pause_s']:g} s "
            f"bridged and segments under {used['shortest_segment_s']:g} s removed. "
        )
    if checked := used.get("checked_fraction"):
        among = (
            f", in {used['recordings_checked']} recordings" if "recordings_checked" in used else ""
        )
        said += (
            f"A person listened to and marked, corrected or confirmed {checked * 100:g}% of the "
            f"annotated speech{among}. "
        )
    return said


def _on_the_diarization(used: dict[str, Any]) -> str:
    version = used["diarization_version"]
    if used["diarization_found"] != SPEAKERS:
        return f"Speech was first detected automatically by a neural network in annotator {version}"
    estimator = ESTIMATORS[used["diarization_method"]]
    first, authors = "Who spoke when was first detected", "Laufer-Goldshtein, Talmon, & Gannot"
    if used["diarization_pipeline"] == Pipeline.PUBLISHED:
        return (
            f"{first} by {estimator} as published ({authors}), with nothing learned, as "
            f"implemented in annotator {version}"
        )
    shares = tuple(map(int, re.findall(r"\d+", version))) >= SHARES_SINCE
    return (
        f"{first} automatically by the adaptive pipeline of annotator {version}: {estimator} "
        f"({authors}) proposed where the speakers sit"
        f"{' and estimated their shares of each frame' * shares}, and two small neural networks, "
        "trained on simulated sessions, counted the speakers and marked their speech "
        f"{'from those shares and ' * shares}from spatial models fitted to the recording"
    )


def _on_the_measures(tables: Tables) -> str:
    used = tables.provenance
    scope = "Whole recordings were analysed"
    if used["window_start_s"] or used["window_end_s"]:
        end = clock(used["window_end_s"]) if used["window_end_s"] else "the end"
        scope = f"Recordings were analysed from {clock(used['window_start_s'])} to {end}"
    if "window_" in used.get("differing_between_recordings", ""):
        scope = "Each recording was analysed within its own time window"
    if used["excluded_by_setting"] or used.get("excluded"):
        scope += ", apart from ranges marked as excluded"
    pitch_range = used["pitch_range"]
    if pitch_range == FITTED:
        pitch_range += (
            ", from at most 0.75 times the first quartile to 1.5 times the third quartile of a "
            "first pass, and up to three times as high wherever the voice was clearly raised"
        )
    else:
        pitch_range = f"of {pitch_range}"
    overlaps = "Overlapping speech and crosstalk were left out"
    if used["overlaps"] == SEPARATED:
        overlaps = (
            "Crosstalk was left out. In overlaps, pitch, intensity, spectral balance and syllables "
            "were measured in each speaker's spatially separated voice, and voice quality was not "
            "measured"
        )
    formants = "5000 Hz for low voices and 5500 Hz for high ones"
    if used["formant_ceiling_hz"]:
        formants = f"{used['formant_ceiling_hz']:g} Hz"
    across = "study" in tables["speakers"]["arousal_baseline"]
    baseline = "in the same session"
    if across:
        baseline = "across their sessions, with intensity centred within each session"
    return (
        f"Vocal features were computed with annotator {used['annotator_version']}, which calls "
        f"Praat {used['praat_version']} (Boersma & Weenink) through Parselmouth "
        f"{used['parselmouth_version']} (Jadoul, Thompson, & de Boer, 2018). {scope}. "
        "Each speaker was measured on the channel where they stood out most from other voices "
        f"and noise, at {used['analysis_rate_hz'] / 1000:g} kHz. {overlaps}. "
        f"Units with less than {LEAST_MEASURED_FRACTION:.0%} of their speech and less than "
        f"{AMPLE_S:g} s measured were treated as missing. "
        f"Fundamental frequency (f0) was tracked by autocorrelation every "
        f"{used['frame_step_s'] * 1000:g} ms, with a range {pitch_range}, after high-pass "
        "filtering below the floor of that range. f0, intensity, harmonics-to-noise ratio and "
        "smoothed cepstral peak prominence followed Praat's algorithms (Boersma, 1993). Local "
        f"jitter, local shimmer and formants (Burg's method, five below {formants}) were "
        "obtained from Praat itself, and syllable rate from intensity peaks "
        "(de Jong & Wempe, 2009). Vocal arousal combined median f0, median intensity and the "
        "ratio of spectral magnitude above and below 500 Hz, each ranked against the speaker's "
        f"own segments {baseline} (Bone, Lee, & Narayanan, 2014). "
    )


def _on_the_interaction(used: dict[str, Any]) -> str:
    strangers = ""
    if "most_unmet_pairs" in used:
        strangers = (
            f" Each pair was also set against up to {used['most_unmet_pairs']} pairs of people "
            "from the study who had never met."
        )
    return (
        "Pauses, gaps and overlaps followed Heldner and Edlund (2010). An utterance of up to "
        f"{used['longest_backchannel_s']:g} s was a backchannel, and did not end a turn, if the "
        f"other speaker talked through it or paused for at most {used['backchannel_pause_s']:g} s. "
        f"A turn that began {used['interruption_s']:g} s or more before the last one ended was an "
        f"interruption. Time series used steps of {used['bin_s']:g} s. Proximity, synchrony and "
        "convergence (Levitan & Hirschberg, 2011) compared the raw values of the first segment of "
        "each turn and the last segment of the partner's preceding turn. Synchrony was also "
        "computed over whole turns and over minutes, and as the mean absolute Fisher's z of "
        f"cross-correlations in windows of {used['lag_window_s']:g} s at lags of up to "
        f"{used['lag_s']:g} s, as in rMEA. Synchrony and proximity were tested against circular "
        "shifts of one speaker's values, after each speaker's slow drift was removed from the "
        f"series of exchanges, turns and minutes.{strangers}"
    )


def _on_the_words(used: dict[str, Any]) -> str:
    if not used["transcribed"]:
        return ""
    said = ""
    if used["recognisers"]:
        said = f" Speech was first transcribed automatically by Whisper ({used['recognisers']})."
    said += (
        " Where there was a transcript, its words took precedence over timing in telling "
        "backchannels from short answers. Lexical diversity was the moving-average type-token "
        "ratio over 50 words (Covington & McFall, 2010)."
    )
    if used["dictionary"]:
        said += f" Words were counted in the categories of the dictionary {used['dictionary']}."
    return said
