"""A comparison as nested values for JSON and CSV, and as tables of text for people."""

from collections.abc import Mapping

from annotator.agreement import coder_report
from annotator.agreement.coder_report import UNDEFINED, Figures, TextTable, number, percent
from annotator.agreement.comparison import Comparison
from annotator.agreement.metrics import Errors, PrecisionRecall, SpeakerMatch, ratio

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


def figures(comparison: Comparison) -> Figures:
    """Return every figure. Rates are fractions, and None where they are undefined."""
    agreement, collar_s = comparison.agreement, comparison.scoring.collar_s
    unknown = {} if comparison.has_speech else dict.fromkeys(_ERRORS)
    return {
        **_errors(agreement.collared if collar_s else agreement.errors, collar_s) | unknown,
        "without_collar": _errors(agreement.errors, 0.0) | unknown,
        "with_collar": _errors(agreement.collared, agreement.collar_s) | unknown,
        "kappa": agreement.kappa.value,
        "overlap": _detection(agreement.overlap),
        "boundaries": agreement.boundaries.summary(),
        "speakers": [_speaker(speaker, comparison) for speaker in agreement.speakers],
        **coder_report.figures(comparison.coding),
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


def _detection(found: PrecisionRecall) -> Figures:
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


_ERRORS = {
    "der": "Error rate",
    "missed": "Missed",
    "false_alarm": "Added",
    "confusion": "Wrong speaker",
}


def pair_tables(comparison: Comparison) -> list[TextTable]:
    """Return the tables that describe one comparison."""
    found = figures(comparison)
    coding = coder_report.summary_tables(found) + coder_report.confusion_tables(found)
    if not comparison.has_speech:
        return coding
    return [
        _error_table(found),
        _speakers(found),
        _others(found),
        *(_changes(speaker) for speaker in found["speakers"]),
        *coding,
    ]


def sentence(comparison: Comparison) -> str:
    """Say in plain words how far the two agree."""
    errors, said = comparison.agreement.errors, []
    if comparison.has_speech:
        right = 1 - errors.rate(errors.missed_s + errors.confusion_s)
        said.append(
            f"{percent(right)} of the reference's speech has the same speaker in both: "
            f"{percent(errors.rate(errors.confusion_s))} went to someone else and "
            f"{percent(errors.rate(errors.missed_s))} was missed, while "
            f"{percent(errors.rate(errors.false_alarm_s))} was added."
        )
    if codes := coder_report.figures(comparison.coding)["codes"]:
        kappas = (f"{number(group['kappa'])} for {tier}" for tier, group in codes.items())
        said.append(f"On the codes, kappa is {', '.join(kappas)}.")
    return " ".join(said)


def folder_table(comparisons: Mapping[str, Comparison]) -> TextTable:
    """Return a table with a row for each comparison."""
    collar_s = next(iter(comparisons.values())).agreement.collar_s
    header = ["Recording", "Speech, s", *_ERRORS.values(), f"±{collar_s:g} s collar", "Kappa"]
    rows = [[*header, "Overlap F1", "Boundary", "Speakers"]]
    for name, comparison in comparisons.items():
        found = figures(comparison)
        matches = [_match(each) for each in found["speakers"] if len(comparison.scored)]
        rows.append(
            [
                name,
                number(found["without_collar"]["speech_s"], 0),
                *(percent(found["without_collar"][key]) for key in _ERRORS),
                percent(found["with_collar"]["der"]),
                number(found["kappa"], 3),
                percent(found["overlap"]["f1"]),
                _milliseconds(found["boundaries"]["median_s"]),
                ", ".join(matches),
            ]
        )
    return rows


def _error_table(found: Figures) -> TextTable:
    without, collared = found["without_collar"], found["with_collar"]
    return [
        ["Diarization", "No collar", f"±{collared['collar_s']:g} s"],
        *([title, percent(without[key]), percent(collared[key])] for key, title in _ERRORS.items()),
    ]


def _speakers(found: Figures) -> TextTable:
    rows = [(_match(speaker), speaker) for speaker in found["speakers"]]
    return [
        ["Reference = other", "Precision", "Recall", "F1"],
        *(
            [title, *(percent(each[key]) for key in ("precision", "recall", "f1"))]
            for title, each in [*rows, ("Overlapping speech", found["overlap"])]
        ),
    ]


def _others(found: Figures) -> TextTable:
    boundaries = found["boundaries"]
    return [
        ["Agreement", ""],
        ["Cohen's kappa on who speaks", number(found["kappa"], 3)],
        ["Boundaries within 100 ms", percent(boundaries["within_100_ms_fraction"])],
        ["Boundaries within 500 ms", percent(boundaries["paired_fraction"])],
        ["Their median deviation", _milliseconds(boundaries["median_s"])],
        ["Their mean deviation", _milliseconds(boundaries["mean_s"])],
        ["Starts are later by", _milliseconds(boundaries["start_shift_s"])],
        ["Ends are later by", _milliseconds(boundaries["end_shift_s"])],
    ]


def _changes(speaker: Figures) -> TextTable:
    titles = {"talk_time_s": ("Talk time, s", 1), "talk_share": ("Talk share", 3)} | VOICE_MEASURES
    rows = [[speaker["reference"] or speaker["other"], "Reference", "Other", "Change"]]
    for name, values in speaker["measures"].items():
        title, decimals = titles[name]
        both = [number(values[side], decimals) for side in ("reference", "other")]
        rows.append([title, *both, number(values["change"], decimals, "+")])
    return rows


def _match(speaker: Figures) -> str:
    return " = ".join(speaker[side] or "(nobody)" for side in ("reference", "other"))


def _milliseconds(time_s: float | None) -> str:
    return UNDEFINED if time_s is None else f"{1000 * time_s:z.0f} ms"
