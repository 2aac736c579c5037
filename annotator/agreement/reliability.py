"""Coefficients of agreement between coders: kappa, the intraclass correlation and alpha."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.agreement.metrics import ratio

type Confusion[Category] = Mapping[tuple[Category, Category], float]
"""How much the first coder put in one category and the second in another."""


def added[Category](tables: Iterable[Confusion[Category]]) -> Confusion[Category]:
    total: dict[tuple[Category, Category], float] = defaultdict(float)
    for table in tables:
        for cell, amount in table.items():
            total[cell] += amount
    return dict(total)


def agreed_share[Category](table: Confusion[Category]) -> float | None:
    return ratio(sum(amount for (a, b), amount in table.items() if a == b), sum(table.values()))


def cohens_kappa[Category: Hashable](table: Confusion[Category]) -> float | None:
    counts = _square(table)
    return _kappa(counts, _independent(counts))


def event_kappa[Category: Hashable](table: Confusion[Category], nil: Category) -> float | None:
    """Return kappa for linked events, where `nil` is the partner of an event that has none.

    Both coders missing an event cannot be counted, so that cell is a structural zero (Bakeman,
    Quera and Gnisci 2009). Chance is independence, once that cell holds the count that fits it,
    which is where iterative proportional fitting ends. With one code that is the table itself.
    """
    counts = _square({(nil, nil): 0.0, **table})
    linked = counts[1:, 1:].sum()
    if len(counts) < 3:
        return None
    if not linked:
        return 0.0
    whole = counts.copy()
    whole[0, 0] = counts[0].sum() * counts[:, 0].sum() / linked
    by_chance = _independent(whole)
    by_chance[0, 0] = 0
    return _kappa(counts, by_chance)


def nominal_alpha[Category: Hashable](coincidences: Confusion[Category]) -> float | None:
    """Return Krippendorff's alpha for continuous time, which has endlessly many units."""
    counts = _square(coincidences)
    counts = counts + counts.T
    return _kappa(counts, _independent(counts))


def interval_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Return Krippendorff's alpha for the values that two or more coders gave to each unit."""
    paired = [np.array(values, float) for values in units if len(values) > 1]
    if len(paired) < 2:
        return None
    everything = np.concatenate(paired)
    within = sum(len(values) * values.var(ddof=1) for values in paired) / len(everything)
    unexplained = ratio(within, everything.var(ddof=1))
    return None if unexplained is None else 1 - unexplained


@dataclass(frozen=True)
class Intraclass:
    """ICC(2,1) and ICC(2,k) of Shrout and Fleiss (1979): absolute agreement, coders at random."""

    single: float | None = None
    average: float | None = None
    single_ci95: tuple[float, float] | None = None


def intraclass(values: NDArray[np.float64]) -> Intraclass:
    """Compute the ICCs of ratings that are shaped (windows, coders), with none missing."""
    from scipy.special import fdtri

    n, k = values.shape
    if n < 2 or k < 2:
        return Intraclass()
    centred = values - values.mean()
    row_means, column_means = centred.mean(1, keepdims=True), centred.mean(0, keepdims=True)
    rows = k * np.sum(row_means**2) / (n - 1)
    columns = n * np.sum(column_means**2) / (k - 1)
    error = np.sum((centred - row_means - column_means) ** 2) / ((n - 1) * (k - 1))
    single = ratio(rows - error, rows + (k - 1) * error + k * (columns - error) / n)
    average = ratio(rows - error, rows + (columns - error) / n)
    if single is None or error < 1e-12:
        return Intraclass(single, average)
    # Satterthwaite's degrees of freedom.
    a, b = k * single * columns / error, n * (1 + (k - 1) * single) - k * single
    spread = k * columns + (k * n - k - n) * error
    with np.errstate(all="ignore"):
        freedom = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
        upper, lower = fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)
        low = float(n * (rows - upper * error) / (upper * spread + n * rows))
        high = float(n * (lower * rows - error) / (spread + n * lower * rows))
    return Intraclass(single, average, (low, high) if low <= single <= high else None)


def _independent(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1e-9)


def _kappa(counts: NDArray[np.float64], by_chance: NDArray[np.float64]) -> float | None:
    agreed, expected = float(counts.trace()), float(by_chance.trace())
    return ratio(agreed - expected, counts.sum() - expected)


def _square[Category: Hashable](table: Confusion[Category]) -> NDArray[np.float64]:
    """Return the table as a matrix, with the categories in order of appearance."""
    places = {each: at for at, each in enumerate(dict.fromkeys(c for cell in table for c in cell))}
    counts = np.zeros((len(places), len(places)))
    for (row, column), amount in table.items():
        counts[places[row], places[column]] = amount
    return counts
