"""Vocal arousal, after Bone, Lee and Narayanan (2014)."""

import numpy as np

from annotator.measures.tables import Numbers, Table, numbers, rows_of

INPUTS = ("f0_median_hz", "intensity_median_db", "hf500")
"""Only ranks matter, so the median of f0 serves for the median of its logarithm."""

SMALLEST_BASELINE = 3


def inputs(table: Table, prefix: str = "") -> Numbers:
    """The three measures, shaped (rows, 3)."""
    return np.column_stack([numbers(table[prefix + name]) for name in INPUTS])


def baseline_rows(segments: Table, speaker: str) -> Numbers:
    """What a session adds to a person's baseline. Concatenate these over their sessions."""
    rows = inputs(segments)[rows_of(segments, speaker)]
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
        """From -1 to 1 for each row of measures; NaN where one is missing."""
        if not self._weights.any():
            return np.full(len(rows), np.nan)
        return _scores(rows, self._ordered) @ self._weights / np.abs(self._weights).sum()


def _scores(rows: Numbers, ordered: Numbers) -> Numbers:
    """Twice each value's quantile in its row of `ordered`, minus one. Ties count half."""
    ranks = [
        np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
        for values, known in zip(rows.T, ordered, strict=True)
    ]
    return np.where(np.isnan(rows), np.nan, np.column_stack(ranks) / ordered.shape[1] - 1)
