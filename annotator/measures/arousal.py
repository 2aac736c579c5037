"""Vocal arousal, after Bone, Lee and Narayanan (2014), and the columns that depend on it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from annotator.measures.entrainment import MEASURES, dyads
from annotator.measures.tables import (
    Numbers,
    Table,
    Tables,
    cells,
    means,
    numbers,
    prefixes,
    rows_of,
)

INPUTS = ("f0_median_hz", "intensity_median_db", "hf500")
"""Only ranks matter, so the median of f0 serves for the median of its logarithm."""

SMALLEST_BASELINE = 3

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
"""The columns that each turn repeats from the turn before, as `previous_*`."""


def _inputs(table: Table, prefix: str = "") -> Numbers:
    """Return the three measures behind arousal, shaped (rows, 3)."""
    return np.column_stack([numbers(table[prefix + name]) for name in INPUTS])


def baseline_rows(segments: Table, speaker: str) -> Numbers:
    """Return what a session adds to a person's baseline. Concatenate these over sessions."""
    rows = _inputs(segments)[rows_of(segments, speaker)]
    return rows[~np.isnan(rows).any(axis=1)]


class Baseline:
    """A person's usual measures, ranked once for any number of rows to be scored against."""

    def __init__(self, rows: Numbers) -> None:
        self._ordered = np.sort(np.ascontiguousarray(rows.T))
        self._weights = np.zeros(len(INPUTS))
        if len(rows) >= SMALLEST_BASELINE:
            own = _scores(rows, self._ordered)
            # Scores are centred ranks, so their plain correlation with other ranks is Spearman's.
            mean = own.mean(axis=1, keepdims=True).round(12)
            overall = _scores(mean, np.sort(mean.T))
            spread = np.linalg.norm(own, axis=0) * np.linalg.norm(overall)
            np.divide((own * overall).sum(axis=0), spread, self._weights, where=spread > 0)

    def arousal(self, rows: Numbers) -> Numbers:
        """Score each row of measures from -1 to 1, or as NaN where a measure is missing."""
        if not self._weights.any():
            return np.full(len(rows), np.nan)
        return _scores(rows, self._ordered) @ self._weights / np.abs(self._weights).sum()


def _scores(rows: Numbers, ordered: Numbers) -> Numbers:
    """Return twice each value's quantile in its row of `ordered`, minus one. Ties count half."""
    ranks = [
        np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
        for values, known in zip(rows.T, ordered, strict=True)
    ]
    return np.where(np.isnan(rows), np.nan, np.column_stack(ranks) / ordered.shape[1] - 1)


def rescore(tables: Tables, baselines: Mapping[str, Baseline]) -> Tables:
    """Return the tables with arousal against these baselines, or else the session's own.

    This also fills the columns that repeat arousal, and the dyads. No audio is needed.
    """
    segments, turns, bins, speakers = (
        dict(tables[name]) for name in ("segments", "turns", "bins", "speakers")
    )
    names = speakers["speaker"]
    used = {name: baselines.get(name) or Baseline(baseline_rows(segments, name)) for name in names}

    for table in segments, turns:
        measures, scores = _inputs(table), np.full(len(table["speaker"]), np.nan)
        for name in names:
            own = rows_of(table, name)
            scores[own] = used[name].arousal(measures[own])
        table["arousal"] = cells(scores)
    for name, prefix in zip(names, prefixes(names), strict=True):
        bins[f"{prefix}arousal"] = cells(used[name].arousal(_inputs(bins, prefix)))
    by_speaker = np.array([names.index(name) for name in segments["speaker"]])
    speakers["arousal"] = cells(means(numbers(segments["arousal"]), by_speaker, len(names)))
    speakers["arousal_baseline"] = ["study" if name in baselines else "session" for name in names]

    turns |= _partner_columns(turns)
    earlier = tables.tables.get("dyads", {})  # Only their arousal can change.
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
