"""The tables of coded episodes, with the voices around each, and of ratings."""

from collections.abc import Callable, Mapping

import numpy as np

from annotator.measures.tables import Numbers, Table, as_table, prefixes
from annotator.model.annotation import spans_of
from annotator.model.coding import episodes
from annotator.model.exclusion import Redacted
from annotator.model.spans import Spans, as_spans, covered_s

AROUND_S = 30.0
"""The length of the stretches before and after an episode."""
PHASES = ("before", "during", "after")
VOICE_COLUMNS = (
    *("speech_s", "f0_median_hz", "f0_sd_st", "intensity_median_db", "hf500"),
    *("hnr_db", "jitter_local", "shimmer_local", "syllable_rate_hz"),
)

type VoiceIn = Callable[[Spans, int], Mapping[str, Numbers]]
"""Gives one speaker's measures in each of some spans."""


def episode_table(annotation: Redacted, voice_in: VoiceIn, analysed: Spans) -> Table:
    """Return a row for each episode that reaches into the analysed time. Arousal is left empty."""
    everything = episodes(annotation)
    heard = covered_s(analysed, spans_of([each.segment for each in everything])) > 0
    found = [each for each, is_heard in zip(everything, heard, strict=True) if is_heard]
    during = spans_of([each.segment for each in found])
    columns: dict[str, object] = {
        "coder": [each.coder for each in found],
        "tier": [each.tier for each in found],
        "code": [each.segment.text for each in found],
        "start_s": during[:, 0],
        "end_s": during[:, 1],
        "duration_s": during[:, 1] - during[:, 0],
        "intensity": [each.segment.intensity for each in found],
        "comment": [each.segment.comment for each in found],
    }
    if not found:
        return as_table(columns)
    before, after = during[:, :1] + (-AROUND_S, 0), during[:, 1:] + (0, AROUND_S)
    phases = np.concatenate([before, during, after])
    # Where nothing was analysed, as before the first second, no speech is not the same as 0 s.
    known = covered_s(analysed, phases) > 0
    for who, prefix in enumerate(prefixes([tier.name for tier in annotation.speakers])):
        voice = voice_in(phases, who)
        for phase, rows in zip(PHASES, np.arange(len(phases)).reshape(3, -1), strict=True):
            for name in VOICE_COLUMNS:
                columns[f"{prefix}{phase}_{name}"] = np.where(known, voice[name], np.nan)[rows]
            columns[f"{prefix}{phase}_arousal"] = [None] * len(found)
    return as_table(columns)


def rating_table(annotation: Redacted) -> Table:
    """Return a row for each rating, by scale, then time, then coder."""
    found = sorted(annotation.ratings, key=lambda each: (each.scale, each.start_s, each.coder))
    times = as_spans([(each.start_s, each.end_s) for each in found])
    return as_table(
        {
            "coder": [each.coder for each in found],
            "scale": [each.scale for each in found],
            "start_s": times[:, 0],
            "end_s": times[:, 1],
            "duration_s": times[:, 1] - times[:, 0],
            "value": np.array([each.value for each in found], float),
            "comment": [each.comment for each in found],
        }
    )
