"""The columns that depend on each person's baseline: arousal, and all that repeats it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from annotator.measures.arousal import Baseline, baseline_rows, inputs
from annotator.measures.bins import prefixes
from annotator.measures.entrainment import MEASURES, dyads
from annotator.measures.grouped import Groups
from annotator.measures.tables import Table, Tables, cells, numbers, rows_of

PARTNER_COLUMNS = (
    "speaker",
    "duration_s",
    "f0_median_hz",
    "f0_mean_hz",
    "f0_sd_st",
    "f0_range_st",
    "intensity_mean_db",
    "intensity_median_db",
    "hf500",
    "hnr_db",
    "jitter_local",
    "shimmer_local",
    "cpps_db",
    "syllable_rate_hz",
    "articulation_rate_hz",
    "arousal",
)


def rescore(tables: Tables, baselines: Mapping[str, Baseline]) -> Tables:
    """The tables with arousal against these baselines, and the session's own for anyone else.

    A baseline is made of `baseline_rows` of a person's sessions. No audio is needed.
    """
    segments, turns, bins, speakers = (
        dict(tables[name]) for name in ("segments", "turns", "bins", "speakers")
    )
    names = speakers["speaker"]
    used = {name: baselines.get(name) or Baseline(baseline_rows(segments, name)) for name in names}

    for table in segments, turns:
        measures, scores = inputs(table), np.full(len(table["speaker"]), np.nan)
        for name in names:
            own = rows_of(table, name)
            scores[own] = used[name].arousal(measures[own])
        table["arousal"] = cells(scores)
    for name, prefix in zip(names, prefixes(names), strict=True):
        bins[f"{prefix}arousal"] = cells(used[name].arousal(inputs(bins, prefix)))
    by_speaker = Groups(np.array([names.index(name) for name in segments["speaker"]]), len(names))
    speakers["arousal"] = cells(by_speaker.mean(numbers(segments["arousal"])))
    speakers["arousal_baseline"] = ["study" if name in baselines else "session" for name in names]

    turns |= _partner_columns(turns)
    earlier = tables.tables.get("dyads", {})  # of which only arousal changes
    pairs = earlier | dyads(segments, turns, names, ["arousal"] if earlier else [*MEASURES])
    pairs = {"recording": speakers["recording"][:1] * len(pairs["speaker_a"])} | pairs
    scored = {"segments": segments, "turns": turns, "bins": bins, "speakers": speakers}
    return replace(tables, tables=tables.tables | scored | {"dyads": pairs})


def _partner_columns(turns: Table) -> Table:
    return {
        f"previous_{name}": [
            None if latency_s is None else turns[name][index - 1]
            for index, latency_s in enumerate(turns["latency_s"])
        ]
        for name in PARTNER_COLUMNS
    }
