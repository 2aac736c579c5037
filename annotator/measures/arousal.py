"""Vocal arousal, after Bone, Lee and Narayanan (2014), and the columns that depend on it.

Intensity is uncalibrated, so between sessions it would measure the gain of the recorder. It is
always taken relative to the speaker's median in its own session. What makes one session more
aroused than another is pitch and spectral balance, which no gain changes.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from annotator.measures.episodes import PHASES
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
"""What a turn repeats from the turn before, as `previous_*`. All but the speaker also come from
the same speaker's last turn, as `own_previous_*`."""


def _inputs(table: Table, prefix: str = "") -> Numbers:
    """Return the three measures behind arousal, shaped (rows, 3)."""
    return np.column_stack([numbers(table[prefix + name]) for name in INPUTS])


def _own_rows(segments: Table, speaker: str) -> tuple[Numbers, Numbers]:
    """Return a speaker's complete rows, and the row to subtract that takes the gain out."""
    rows = _inputs(segments)[rows_of(segments, speaker)]
    rows = rows[~np.isnan(rows).any(axis=1)]
    return rows, np.array([0, np.median(rows[:, 1]) if len(rows) else np.nan, 0])


def baseline_rows(segments: Table, speaker: str) -> Numbers:
    """Return what a session adds to a person's baseline. Concatenate these over sessions."""
    return np.subtract(*_own_rows(segments, speaker))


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

    This also fills the columns that repeat an earlier turn. No audio is needed.
    """
    segments, turns, bins, speakers = (
        dict(tables[name]) for name in ("segments", "turns", "bins", "speakers")
    )
    names = speakers["speaker"]
    own = {name: _own_rows(segments, name) for name in names}
    used = {name: baselines.get(name) or Baseline(np.subtract(*own[name])) for name in names}

    def scored(table: Table) -> list[float | None]:
        measures, scores = _inputs(table), np.full(len(table["speaker"]), np.nan)
        for name in names:
            rows = rows_of(table, name)
            scores[rows] = used[name].arousal(measures[rows] - own[name][1])
        return cells(scores)

    segments["arousal"], turns["arousal"] = scored(segments), scored(turns)
    episodes = dict(tables.get("episodes", {}))
    for name, prefix in zip(names, prefixes(names), strict=True):
        around = [(episodes, f"{prefix}{phase}_") for phase in PHASES if episodes]
        for table, start in (bins, prefix), *around:
            measures = _inputs(table, start) - own[name][1]
            table[f"{start}arousal"] = cells(used[name].arousal(measures))
    by_speaker = np.array([names.index(name) for name in segments["speaker"]])
    speakers["arousal"] = cells(means(numbers(segments["arousal"]), by_speaker, len(names)))
    speakers["arousal_baseline"] = ["study" if name in baselines else "session" for name in names]
    turns |= _earlier_turns(turns)
    found = {"segments": segments, "turns": turns, "bins": bins, "speakers": speakers}
    return replace(
        tables, tables=tables.tables | found | ({"episodes": episodes} if episodes else {})
    )


def _earlier_turns(turns: Table) -> Table:
    """Return the columns of the turn before and of the speaker's own last. No gap is crossed."""
    before: list[int | None] = []
    own: list[int | None] = []
    latest: dict[str, int] = {}
    for at, (name, latency_s) in enumerate(zip(turns["speaker"], turns["latency_s"], strict=True)):
        if latency_s is None:
            latest = {}
        before.append(at - 1 if latest else None)
        own.append(latest.get(name))
        latest[name] = at
    return {
        prefix + name: [None if at is None else turns[name][at] for at in rows]
        for prefix, rows, names in (
            ("previous_", before, PARTNER_COLUMNS),
            ("own_previous_", own, PARTNER_COLUMNS[1:]),
        )
        for name in names
    }
