"""Proximity, synchrony and convergence over turn exchanges, after Levitan and Hirschberg (2011)."""

from itertools import combinations

import numpy as np

from annotator.measures.tables import Numbers, Table, as_table, numbers, ratio, rows_of
from annotator.model.spans import Flags

MEASURES = {
    "f0": "f0_median_hz",
    "f0_sd": "f0_sd_st",
    "intensity": "intensity_mean_db",
    "hf500": "hf500",
    "hnr": "hnr_db",
    "jitter": "jitter_local",
    "shimmer": "shimmer_local",
    "cpps": "cpps_db",
    "syllable_rate": "syllable_rate_hz",
    "arousal": "arousal",
}
"""The first part of the dyads' column names, and the column of the segments behind it."""

STATISTICS = ("synchrony", "convergence", "proximity")
SHUFFLES = 1000
FEWEST_EXCHANGES = 5


def dyads(segments: Table, turns: Table, names: list[str], measures: list[str]) -> Table:
    """Return a row for each pair of speakers, with columns for these keys of `MEASURES`."""
    answers = np.flatnonzero(~np.isnan(numbers(turns["latency_s"])))
    leading = np.array(turns["last_segment"], int)[answers - 1] - 1
    following = np.array(turns["first_segment"], int)[answers] - 1
    times_s = numbers(turns["start_s"])[answers]
    values = {name: numbers(segments[column]) for name, column in MEASURES.items()}
    values["f0"] = np.log(values["f0"])

    pairs = list(combinations(names, 2))
    rows = []
    for a, b in pairs:
        is_a, is_b = rows_of(segments, a), rows_of(segments, b)
        b_follows = is_a[leading] & is_b[following]
        theirs = b_follows | (is_b[leading] & is_a[following])
        row: dict[str, float] = {"exchanges": int(theirs.sum())}
        for name in measures:
            column = values[name]
            use = theirs & ~np.isnan(column[leading] + column[following])
            found = entrainment(
                column[leading[use]], column[following[use]], b_follows[use], times_s[use]
            )
            row |= {f"{name}_{key}": value for key, value in found.items()}
        rows.append(row)
    keys = entrainment(np.zeros(0), np.zeros(0), np.zeros(0, bool), np.zeros(0))
    columns = ["exchanges", *(f"{name}_{key}" for name in measures for key in keys)]
    return as_table(
        {"speaker_a": [a for a, _ in pairs], "speaker_b": [b for _, b in pairs]}
        | {column: np.array([row[column] for row in rows]) for column in columns}
    )


def entrainment(
    leading: Numbers, following: Numbers, b_follows: Flags, times_s: Numbers
) -> dict[str, float]:
    """Return the statistics of one measure, given its value on both sides of each exchange.

    Values become z-scores for each speaker and side first. Otherwise the difference between two
    people's voices or microphones would pass for a strong negative synchrony.
    """
    x, y = _z_scores(leading, b_follows), _z_scores(following, b_follows)
    known = ~np.isnan(x + y)
    x, y, b_follows, times_s = x[known], y[known], b_follows[known], times_s[known]
    found: dict[str, float] = {"n": len(x)}
    measured = _with_shuffles(x, y, b_follows, times_s) if len(x) >= FEWEST_EXCHANGES else None
    for index, name in enumerate(STATISTICS):
        values = np.full(2, np.nan) if measured is None else measured[index]
        real, shuffled = values[0], values[1:]
        chance = shuffled.mean()
        as_far = np.abs(values - chance) >= abs(real - chance) - 1e-12
        found[name], found[f"{name}_shuffled"] = real, chance
        found[f"{name}_p"] = np.nan if np.isnan(real + chance) else as_far.mean()
    for name, use in ("a", ~b_follows), ("b", b_follows):
        enough = use.sum() >= FEWEST_EXCHANGES
        found[f"synchrony_{name}_follows"] = _pearson(x[use], y[None, use])[0] if enough else np.nan
    return found


def _z_scores(values: Numbers, b_follows: Flags) -> Numbers:
    """Standardise each direction of exchange by itself. Without a spread the scores are NaN."""
    scores = np.full(len(values), np.nan)
    for use in b_follows, ~b_follows:
        if use.sum() > 1:
            scores[use] = ratio(values[use] - values[use].mean(), values[use].std(ddof=1))
    return scores


def _with_shuffles(x: Numbers, y: Numbers, b_follows: Flags, times_s: Numbers) -> Numbers:
    """Return `STATISTICS` for the real order, and then with each person's answers shuffled.

    The result is shaped (statistics, 1 + shuffles).
    """
    answers = np.tile(y, (1 + SHUFFLES, 1))
    random = np.random.default_rng(0)
    for use in b_follows, ~b_follows:
        answers[1:, use] = random.permuted(answers[1:, use], axis=1)
    proximity = -np.abs(answers - x)
    return np.array([_pearson(x, answers), _pearson(times_s, proximity), proximity.mean(axis=1)])


def _pearson(x: Numbers, rows: Numbers) -> Numbers:
    """Return the correlation of `x` with each row."""
    x, rows = x - x.mean(), rows - rows.mean(axis=1, keepdims=True)
    return ratio(rows @ x, np.linalg.norm(rows, axis=1) * np.linalg.norm(x))
