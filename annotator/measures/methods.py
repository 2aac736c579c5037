"""What documents a set of tables: the settings on record, the methods and the data dictionary.

The dictionary's definitions are in resources/columns.toml.
"""

import platform
import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from annotator.audio.recording import Recording
from annotator.bundled import resource
from annotator.measures.arousal import PARTNER_COLUMNS
from annotator.measures.entrainment import MEASURES, SHUFFLES
from annotator.measures.scope import Scope
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Tables, prefixes
from annotator.measures.voice.frames import AMPLE_S, LEAST_MEASURED_FRACTION, RATE_HZ, STEP_S
from annotator.model.annotation import Kind
from annotator.model.exclusion import Redacted
from annotator.model.session import Session
from annotator.model.spans import clock
from annotator.version import VERSION

FITTED = "fitted to each speaker"
SEPARATED = "separated"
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
        "pitch_range": (
            "{:g} to {:g} Hz".format(*settings.pitch_range_hz)
            if settings.pitch_range_hz
            else FITTED
        ),
        "overlaps": SEPARATED if separated else "left out",
        "analysis_rate_hz": RATE_HZ,
        "frame_step_s": STEP_S,
        "shuffles": SHUFFLES,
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
        "shortest_pause_s": session.settings.shortest_pause_s,
        "shortest_segment_s": session.settings.shortest_segment_s,
        "diarization_doubts": " ".join(session.diarization.doubts),
    }


def _range(start_s: float, end_s: float) -> str:
    return f"{start_s:.3f} to {end_s:.3f} s"


def methods(tables: Tables) -> str:
    """Return a paragraph to paste into a paper."""
    return _on_the_annotation(tables.provenance) + _on_the_measures(tables)


def _on_the_annotation(used: dict[str, Any]) -> str:
    """Say how the speech was found and how much of it a person checked, where that is known."""
    said = ""
    if "diarization_method" in used:
        said = (
            f"Who spoke when was first detected automatically (annotator "
            f"{used['diarization_version']}, method {used['diarization_method']}), with silences "
            f"under {used['shortest_pause_s']:g} s bridged and segments under "
            f"{used['shortest_segment_s']:g} s removed. "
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
            ", from 0.75 times the first quartile to 1.5 times the third quartile of a first pass"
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
    across = "study" in tables["speakers"]["arousal_baseline"]
    baseline = "across their sessions" if across else "in the same session"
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
        "filtering below the floor of that range. Intensity, "
        "harmonics-to-noise ratio, local jitter, local shimmer and smoothed cepstral peak "
        "prominence were also obtained from Praat, and syllable rate from intensity peaks "
        "(de Jong & Wempe, 2009). Vocal arousal combined median f0, median intensity and the "
        "ratio of spectral magnitude above and below 500 Hz, each ranked against the speaker's "
        f"own segments {baseline} (Bone, Lee, & Narayanan, 2014). Pauses, gaps and overlaps "
        "followed Heldner and Edlund (2010). Utterances of up to "
        f"{used['longest_backchannel_s']:g} s that did not take the floor counted as backchannels "
        f"and did not end a turn. Time series used steps of {used['bin_s']:g} s. Proximity, "
        "synchrony and convergence (Levitan & Hirschberg, 2011) compared the first segment of "
        "each turn with the last segment of the partner's preceding turn, standardised within "
        f"speaker, and were set against {used['shuffles']} random reorderings of the turns."
    )


class Definition(NamedTuple):
    """A row of the data dictionary."""

    table: str
    column: str
    unit: str
    definition: str
    source: str


type _Meaning = tuple[str, str, str]
"""A column's unit, definition and source."""


def dictionary(tables: Tables) -> list[Definition]:
    """Define every column of every table."""
    entries = []
    for name, table in tables.tables.items():
        meanings = _section("shared") | _section(name) | _derived(name, tables)
        entries += [Definition(name, column, *meanings[column]) for column in table]
    return entries


def _derived(table: str, tables: Tables) -> dict[str, _Meaning]:
    """Define the columns that repeat a measure for a partner or for each speaker."""
    known = _section("shared") | _section(table)
    if table == "turns":
        return {
            f"previous_{name}": (known[name][0], f"{name} of the turn before.", known[name][2])
            for name in PARTNER_COLUMNS
        }
    if table == "bins":
        names = tables["speakers"]["speaker"]
        return {
            prefix + column: (unit, f"For {name}. {definition}", source)
            for name, prefix in zip(names, prefixes(names), strict=True)
            for column, (unit, definition, source) in known.items()
        }
    if table == "dyads":
        return {
            f"{measure}_{name}": (unit, definition.format(column), source)
            for measure, column in MEASURES.items()
            for name, (unit, definition, source) in _section("entrainment").items()
        }
    return {}


@cache
def _section(name: str) -> dict[str, _Meaning]:
    catalogue = _catalogue()
    return {
        column: (unit, definition, catalogue["sources"][source])
        for column, (unit, definition, source) in catalogue[name].items()
    }


@cache
def _catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads(resource("columns.toml").read_text(encoding="utf-8"))
