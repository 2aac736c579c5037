"""The versions and settings behind a set of tables."""

import platform
from typing import Any

import numpy as np

from annotator.audio.recording import Recording
from annotator.measures.entrainment import SHUFFLES
from annotator.measures.scope import Scope
from annotator.measures.settings import MeasureSettings
from annotator.measures.voice.frames import RATE_HZ, STEP_S
from annotator.model.annotation import Annotation, Kind
from annotator.model.session import Session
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
"""What holds for one recording only, and not for a study."""


def provenance(
    recording: Recording,
    annotation: Annotation,
    settings: MeasureSettings,
    scope: Scope,
    versions: dict[str, str],
    *,
    separated: bool,
) -> dict[str, Any]:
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
        "checked_fraction": _checked_fraction(annotation),
        "analysed": _range(*scope.window),
        "excluded": "; ".join(
            _range(s.start_s, s.end_s) + (f" ({s.text})" if s.text else "") for s in marked
        ),
    }


def diarization_used(session: Session | None) -> dict[str, Any]:
    """How the segments were first found, where a session says so."""
    if session is None or session.diarization is None:
        return {}
    return {
        "diarization_version": session.diarization.version,
        "diarization_method": session.settings.method.value,
        "shortest_pause_s": session.settings.shortest_pause_s,
        "shortest_segment_s": session.settings.shortest_segment_s,
        "diarization_doubts": " ".join(session.diarization.doubts),
    }


def _checked_fraction(annotation: Annotation) -> float | None:
    """The share of the speech that a person confirmed or corrected; None if they touched none."""
    segments = [segment for tier in annotation.speakers for segment in tier.segments]
    checked_s = sum(segment.duration_s for segment in segments if segment.checked)
    if not checked_s and not any(tier.rejected for tier in annotation.speakers):
        return None
    return round(checked_s / sum(segment.duration_s for segment in segments), 4)


def _range(start_s: float, end_s: float) -> str:
    return f"{start_s:.3f} to {end_s:.3f} s"
