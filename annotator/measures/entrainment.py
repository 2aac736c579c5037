"""How two voices move together, from one exchange to the next and over minutes.

Exchanges follow Levitan and Hirschberg (2011), whole turns Schoenherr et al. (2021), minutes Imel
et al. (2014), and lagged synchrony rMEA. `synchrony.py` has the statistics themselves.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from annotator.measures import synchrony
from annotator.measures.language import style_matching
from annotator.measures.synchrony import Estimate
from annotator.measures.tables import (
    Numbers,
    Table,
    Tables,
    as_table,
    means,
    numbers,
    prefixes,
    ratio,
    rows_of,
    totals,
)
from annotator.model.spans import Flags, Indices

MEASURES = {
    "f0": "f0_median_hz",
    "intensity": "intensity_mean_db",
    "arousal": "arousal",
    "f0_sd": "f0_sd_st",
    "hf500": "hf500",
    "hnr": "hnr_db",
    "jitter": "jitter_local",
    "shimmer": "shimmer_local",
    "cpps": "cpps_db",
    "syllable_rate": "syllable_rate_hz",
}
"""Each measure's name, and the column of the segments and turns behind it."""
IN_BINS = {"f0": "f0_median_hz", "intensity": "intensity_median_db", "arousal": "arousal"}
"""The first measures, which the bins have too. The dyads give these by direction as well."""
STATISTICS = ("synchrony", "convergence", "proximity")
"""Those that the dyads repeat."""
KEY_COLUMNS = ("speaker_a", "speaker_b", "measure", "statistic", "follower")
MINUTE_S = 60.0
LAGGED_STEP_S = 1.0
"""Shorter bins are averaged to about this before they are correlated."""

type Key = tuple[str, str | None]
"""A statistic, and the speaker who follows in it, or None for both."""


@dataclass(frozen=True)
class Pair:
    """Two speakers' series, each shaped (2 people, measures, steps)."""

    names: tuple[str, str]
    exchanges: tuple[Numbers, ...]
    """The segments around each change of speaker: where the first answers, and the second."""
    turns: tuple[Numbers, ...]
    """The same for whole turns."""
    times_s: Numbers
    """When each of those exchanges happens, the first speaker's answers before the second's."""
    minutes: Numbers
    steps: Numbers
    usable: Flags
    """Which of the `steps` hold no excluded time."""
    window: int
    lag: int

    def estimates(self, *, tested: bool = True) -> dict[Key, Estimate]:
        """Return every statistic. Their tests against chance take most of the time."""
        estimates: dict[Key, Estimate] = {}
        followers = None, *self.names
        for name, runs in ("synchrony", self.exchanges), ("turn_synchrony", self.turns):
            for follower, chosen in zip(followers, (runs, runs[:1], runs[1:]), strict=True):
                estimates[name, follower] = synchrony.synchrony(chosen, tested=tested)
        estimates["proximity", None] = synchrony.proximity(self.exchanges, tested=tested)
        estimates["convergence", None] = synchrony.convergence(
            self.exchanges, self.times_s, tested=tested
        )
        estimates["minute_synchrony", None] = synchrony.synchrony([self.minutes], tested=tested)
        lagged = synchrony.lagged(self.steps, self.usable, self.window, self.lag, tested=tested)
        for follower, estimate in zip(followers, lagged, strict=True):
            estimates["lagged_synchrony", follower] = estimate
        return estimates

    def with_stranger(self, other: Self, side: int) -> Self:
        """Return the pair with one person's values taken from another session.

        The stranger speaks when that person did, for as long as their own session lasts.
        """

        def crossed(own: Numbers, theirs: Numbers, *, spoken_only: bool = False) -> Numbers:
            at, values = np.arange(own.shape[-1]), theirs[side]
            if spoken_only:
                at, values = at[~np.isnan(own[side, 0])], values[:, ~np.isnan(values[0])]
            run, count = own.copy(), min(len(at), values.shape[1])
            run[side] = np.nan
            run[side][:, at[:count]] = values[:, :count]
            return run

        return replace(
            self,
            exchanges=tuple(map(crossed, self.exchanges, other.exchanges, strict=True)),
            turns=tuple(map(crossed, self.turns, other.turns, strict=True)),
            minutes=crossed(self.minutes, other.minutes),
            steps=crossed(self.steps, other.steps, spoken_only=True),
        )


def pairs_of(tables: Tables) -> list[Pair]:
    """Return every pair's series. Names are in alphabetical order, whoever has which channel."""
    segments, turns, bins = tables["segments"], tables["turns"], tables["bins"]
    names = tables["speakers"]["speaker"]
    by_segment, by_turn = (_columns(table, [*MEASURES.values()]) for table in (segments, turns))
    answers = np.flatnonzero(~np.isnan(numbers(turns["latency_s"])))
    first, last = (np.array(turns[f"{end}_segment"], int) - 1 for end in ("first", "last"))
    start_s, holds = numbers(turns["start_s"]), {name: rows_of(turns, name) for name in names}
    minutes = {name: _by_minute(segments, by_segment, name, bins) for name in names}

    used = tables.provenance
    group = max(round(LAGGED_STEP_S / used["bin_s"]), 1)
    step = np.arange(len(bins["bin"])) // group
    usable = totals(numbers(bins["excluded_fraction"]), step, int(step[-1]) + 1) == 0
    window, lag = (round(used[key] / (group * used["bin_s"])) for key in ("lag_window_s", "lag_s"))
    usable &= lag > 0 and window >= synchrony.FEWEST_STEPS
    steps = {
        name: [
            means(values, step, len(usable))
            for values in _columns(bins, [prefix + column for column in IN_BINS.values()])
        ]
        for name, prefix in zip(names, prefixes(names), strict=True)
    }

    pairs = []
    for a, b in combinations(sorted(names, key=str.casefold), 2):
        by_a = answers[holds[a][answers] & holds[b][answers - 1]]
        by_b = answers[holds[b][answers] & holds[a][answers - 1]]
        exchanges = (first[by_a], last[by_a - 1]), (last[by_b - 1], first[by_b])
        pairs.append(
            Pair(
                (a, b),
                tuple(_run(by_segment, *rows) for rows in exchanges),
                (_run(by_turn, by_a, by_a - 1), _run(by_turn, by_b - 1, by_b)),
                start_s[np.r_[by_a, by_b]],
                np.array([minutes[a], minutes[b]]),
                np.array([steps[a], steps[b]]),
                usable,
                max(window, 1),
                lag,
            )
        )
    return pairs


def _columns(table: Table, names: Sequence[str]) -> Numbers:
    return np.array([table[name] for name in names], float)


def _run(values: Numbers, rows_a: Indices, rows_b: Indices) -> Numbers:
    return np.array([values[:, rows_a], values[:, rows_b]])


def _by_minute(segments: Table, values: Numbers, name: str, bins: Table) -> Numbers:
    """Return the means of a speaker's turns' segments in each minute, weighted by duration."""
    start_s, duration_s = numbers(segments["start_s"]), numbers(segments["duration_s"])
    first_s = bins["start_s"][0]
    count = int((bins["end_s"][-1] - first_s) // MINUTE_S) + 1
    own = rows_of(segments, name) & ~np.isnan(numbers(segments["turn"]))
    minute = np.where(own, (start_s + duration_s / 2 - first_s) // MINUTE_S, -1).astype(int)
    return np.array(
        [
            ratio(
                means(each * duration_s, minute, count), means(0 * each + duration_s, minute, count)
            )
            for each in values
        ]
    )


def entrainment_table(pairs: Sequence[Pair]) -> Table:
    """Return a row for each pair, measure and statistic, with its test against chance."""
    keys, found = [], []
    for pair in pairs:
        estimates = pair.estimates()
        for at, measure in enumerate(MEASURES):
            for key, estimate in estimates.items():
                if at < len(estimate.value):
                    keys.append((*pair.names, measure, *key))
                    found.append([np.broadcast_to(each, len(estimate.n))[at] for each in estimate])
    n, *others = np.reshape(found, (-1, len(Estimate._fields))).T
    return as_table(
        {name: [key[at] for key in keys] for at, name in enumerate(KEY_COLUMNS)}
        | dict(zip(Estimate._fields, (n.astype(int), *others), strict=True))
    )


def with_strangers(table: Table, crossed: Mapping[tuple[str, str], Sequence[Pair]]) -> Table:
    """Add what each statistic is between people who never met, given such pairs for each pair."""
    values: dict[tuple[object, ...], Numbers] = {}
    for names, pairs in crossed.items():
        estimates = [pair.estimates(tested=False) for pair in pairs]
        for key in estimates[0] if estimates else ():
            by_measure = np.transpose([each[key].value for each in estimates])
            for measure, own in zip(MEASURES, by_measure, strict=False):
                values[*names, measure, *key] = own[~np.isnan(own)]
    rows = [values.get(key, np.zeros(0)) for key in _keys(table)]
    return table | as_table(
        {
            "unmet_pairs": np.array([len(row) for row in rows], int),
            "unmet_mean": np.array([row.mean() if len(row) else np.nan for row in rows]),
            "unmet_sd": np.array([row.std(ddof=1) if len(row) > 1 else np.nan for row in rows]),
        }
    )


def dyads_table(tables: Tables, headings: Mapping[str, str]) -> Table:
    """Return a row for each pair, with the statistics of its exchanges side by side.

    `headings` has what stands for each speaker in a column's name.
    """
    found, turns = tables["entrainment"], tables["turns"]
    keys = _keys(found)
    value, p = (dict(zip(keys, found[name], strict=True)) for name in ("value", "p"))
    pairs = [*dict.fromkeys(key[:2] for key in keys)]
    changes = [*map(set, zip(turns["speaker"], turns["previous_speaker"], strict=True))]
    table: Table = {
        "speaker_a": [a for a, _ in pairs],
        "speaker_b": [b for _, b in pairs],
        "exchanges": [changes.count({*pair}) for pair in pairs],
    }
    for measure in MEASURES:
        for name in STATISTICS:
            for ending, cells in ("", value), ("_p", p):
                table[f"{measure}_{name}{ending}"] = [
                    cells[*it, measure, name, None] for it in pairs
                ]
    speakers = tables["speakers"]
    if any(column.startswith("dict_") for column in speakers):
        rows = {
            name: {column: cells[at] for column, cells in speakers.items()}
            for at, name in enumerate(speakers["speaker"])
        }
        matching = [style_matching(rows[a], rows[b]) for a, b in pairs]
        table |= as_table({"language_style_matching": numbers(matching)})
    for follower in sorted(headings, key=headings.__getitem__):
        for measure in IN_BINS:
            table[f"{measure}_synchrony_{headings[follower]}follows"] = [
                value.get((*pair, measure, "synchrony", follower)) for pair in pairs
            ]
    return table


def _keys(table: Table) -> list[tuple[Any, ...]]:
    return [*zip(*(table[name] for name in KEY_COLUMNS), strict=True)]
