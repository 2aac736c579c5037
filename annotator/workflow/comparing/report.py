"""A comparison as plain, nested values."""

from typing import Any

from annotator.measures.agreement.figures import Detection, Errors, SpeakerMatch, ratio
from annotator.workflow.comparing.comparison import Comparison

VOICE_MEASURES = {
    "turns": ("Turns", 0),
    "latency_median_s": ("Median latency, s", 2),
    "f0_median_hz": ("Median pitch, Hz", 1),
    "intensity_mean_db": ("Intensity, dB", 1),
    "hf500": ("HF500", 2),
    "hnr_db": ("HNR, dB", 1),
    "jitter_local": ("Jitter", 4),
    "shimmer_local": ("Shimmer", 4),
}
"""Columns of the speakers table, with their titles and the decimals worth showing."""

Figures = dict[str, Any]


def figures(comparison: Comparison) -> Figures:
    """Rates are fractions. One that is undefined is None."""
    agreement, collar_s = comparison.agreement, comparison.scoring.collar_s
    return {
        **_errors(agreement.collared if collar_s else agreement.errors, collar_s),
        "without_collar": _errors(agreement.errors, 0.0),
        "with_collar": _errors(agreement.collared, agreement.collar_s),
        "kappa": agreement.kappa.value,
        "overlap": _detection(agreement.overlap),
        "boundaries": agreement.boundaries.summary(),
        "speakers": [_speaker(speaker, comparison) for speaker in agreement.speakers],
        "scored_s": agreement.kappa.total_s,
        "scored_ranges_s": comparison.scored.tolist(),
        "looks_partial": bool(comparison.partial),
        "notes": comparison.remarks,
    }


def _errors(errors: Errors, collar_s: float) -> Figures:
    return {
        "der": errors.der,
        "missed": errors.rate(errors.missed_s),
        "false_alarm": errors.rate(errors.false_alarm_s),
        "confusion": errors.rate(errors.confusion_s),
        "collar_s": collar_s,
        "speech_s": errors.speech_s,
    }


def _detection(found: Detection) -> Figures:
    return {
        "precision": found.precision,
        "recall": found.recall,
        "f1": found.f1,
        "reference_s": found.reference_s,
        "other_s": found.other_s,
    }


def _speaker(speaker: SpeakerMatch, comparison: Comparison) -> Figures:
    speech, everyone = speaker.speech, comparison.agreement.speakers
    measures = {
        "talk_time_s": _change(speech.reference_s, speech.other_s),
        "talk_share": _change(
            ratio(speech.reference_s, sum(each.speech.reference_s for each in everyone)),
            ratio(speech.other_s, sum(each.speech.other_s for each in everyone)),
        ),
    }
    if comparison.voices:
        ours = comparison.voices[0].get(speaker.reference or "", {})
        theirs = comparison.voices[1].get(speaker.other or "", {})
        measures |= {name: _change(ours.get(name), theirs.get(name)) for name in VOICE_MEASURES}
    return {
        "reference": speaker.reference,
        "other": speaker.other,
        "precision": speech.precision,
        "recall": speech.recall,
        "f1": speech.f1,
        "kappa": speaker.kappa.value,
        "measures": measures,
    }


def _change(reference: float | None, other: float | None) -> Figures:
    change = None if reference is None or other is None else other - reference
    return {"reference": reference, "other": other, "change": change}
