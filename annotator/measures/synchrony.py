"""Synchrony, proximity and convergence of two people's series, each with a test against chance.

A run is shaped (2 people, measures, steps), with NaN for what is missing. Exchanges make two runs,
one for each person who answers. Every function returns a value for each measure.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from annotator.measures.tables import Numbers, ratio
from annotator.model.spans import Flags, Indices

FEWEST_STEPS = 5
STEPS_PER_COSINE = 10
"""Drift is a line and a cosine for every 10 steps, which is all that is slower than 20 steps."""
MOST_SHIFTS = 200
LAGGED_SHIFTS = 40
TREND_BLOCKS = 10
FLAT = 1e-9
LARGEST_Z = 10.0
"""rMEA's bound on Fisher's z."""


class Estimate(NamedTuple):
    n: Numbers
    value: Numbers
    chance: Numbers | float = np.nan
    """What the statistic is between unrelated voices, where that is not simply zero."""
    p: Numbers | float = np.nan


def synchrony(runs: Sequence[Numbers], *, tested: bool) -> Estimate:
    """Return Pearson's r, pooled over runs that are each standardised by themselves.

    Otherwise the difference between two people's voices would pass for a negative synchrony.

    Voices drift, and two drifts correlate by accident. So the test takes each person's drift out,
    and sets what is left against its spread over the circular shifts of one person's series.
    """
    runs = [*map(_complete, runs)]
    a, b = np.concatenate([*map(_standardised, runs)], axis=-1)
    n = np.count_nonzero(a * b, axis=-1)
    value = _enough(n, _cosine(a, b))
    if not tested:
        return Estimate(n, value)
    counts = np.array(_counts(runs))
    freedom = np.maximum(counts - counts // STEPS_PER_COSINE - 2, 0).sum(axis=0)
    r, by_shifts, by_signs = _correlation([*map(_without_drift, runs)])
    variance = np.fmax(by_shifts, by_signs)
    p = _two_sided(r / np.sqrt(np.maximum(variance, FLAT)), freedom - 1)
    return Estimate(n, value, p=p + 0 * value)


def _correlation(runs: Sequence[Numbers]) -> tuple[Numbers, Numbers, Numbers]:
    """Return the pooled r, and its variance by chance: over circular shifts, and over signs.

    The second turns each cosine of one person's series upside down at random. It is the larger
    where both series hold a few slow waves, which meet in phase more often than shifts suggest.
    """
    from scipy import fft

    runs = [_standardised(run) for run in runs]
    norms = np.linalg.norm(np.concatenate(runs, axis=-1), axis=-1).prod(axis=0)[:, None]
    shifts = _shifts(runs)
    r = ratio(sum(np.einsum("mn,msn->ms", a, _rolled(b, shifts)) for a, b in runs), norms)
    cosines = np.zeros((len(r), max(run.shape[-1] for run in runs)))
    for run in filter(np.size, runs):
        cosines[:, : run.shape[-1]] += fft.dct(run, norm="ortho").prod(axis=0)
    by_signs = np.sum(ratio(cosines, norms) ** 2, axis=1) * (1 - r[:, 0] ** 2)
    return r[:, 0], _mean(r[:, 1:] ** 2), by_signs


def proximity(runs: Sequence[Numbers], *, tested: bool) -> Estimate:
    """Return minus the mean absolute difference, beside that of steps which are not adjacent.

    The test ranks it among the circular shifts, with each person's drift taken out.
    """
    runs = [*map(_complete, runs)]
    n = sum(_counts(runs), np.zeros(runs[0].shape[1], int))
    shifts = _shifts(runs) if tested else np.zeros(1, int)
    raw = _closeness(runs, shifts)
    value = _enough(n, raw[:, 0])
    if not tested:
        return Estimate(n, value)
    quick = [*map(_without_drift, runs)]
    steady = _closeness(
        [q + _mean(run)[..., None] for q, run in zip(quick, runs, strict=True)], shifts
    )
    away = np.abs(steady - _mean(steady)[:, None])
    _, by_shifts, by_signs = _correlation(quick)
    understated = np.sqrt(np.fmax(ratio(by_signs, by_shifts), 1))
    p = (away * understated[:, None] >= away[:, :1] - FLAT).mean(axis=1)
    return Estimate(n, value, _mean(raw[:, 1:]) + 0 * value, p + 0 * value)


def convergence(runs: Sequence[Numbers], times_s: Numbers, *, tested: bool) -> Estimate:
    """Return the correlation of proximity with time. `times_s` has the runs' steps in a row.

    Neighbouring steps are alike, so the test is made on the means of a few long blocks.
    """
    order = np.argsort(times_s)
    a, b = np.concatenate(runs, axis=-1)[..., order]
    trend = _complete(np.array([-np.abs(a - b), np.broadcast_to(times_s[order], a.shape)]))
    (n,) = _counts([trend])
    value = _enough(n, _cosine(*_standardised(trend)))
    if not tested:
        return Estimate(n, value)
    blocks = np.stack([*map(_mean, np.array_split(trend, TREND_BLOCKS, axis=-1))], axis=-1)
    r, freedom = _cosine(*_standardised(blocks)), _counts([blocks])[0] - 2
    p = _two_sided(r * np.sqrt(np.maximum(freedom, 0) / np.maximum(1 - r**2, FLAT)), freedom)
    return Estimate(n, value, p=p + 0 * value)


def lagged(run: Numbers, usable: Flags, window: int, lag: int, *, tested: bool) -> list[Estimate]:
    """Return rMEA's synchrony over all lags, where the first person follows, and the second.

    That is the mean absolute Fisher's z of the correlations in windows that overlap by half.
    While a person is silent, their last value stands. Chance comes from moving the second person's
    values along their own speech, which keeps who speaks when.
    """
    a, b = run
    first = _windows(a, usable, window, lag)
    n, value = _windowed(first, _windows(b, usable, window, lag))
    if not tested:
        return [*map(Estimate, n, value, strict=True)]
    spoken = ~np.isnan(b).all(axis=0)
    shifted, moved = [], b.copy()
    for share in np.linspace(0.1, 0.9, LAGGED_SHIFTS):
        moved[:, spoken] = np.roll(b[:, spoken], round(share * spoken.sum()), axis=1)
        shifted.append(_windowed(first, _windows(moved, usable, window, lag))[1])
    chance = np.mean(shifted, axis=0)
    spread = np.std(shifted, axis=0, ddof=1) * np.sqrt(1 + 1 / LAGGED_SHIFTS)
    # Shifts that lie closer together than a window are not independent.
    freedom = np.minimum(n // 2, LAGGED_SHIFTS) - 1
    p = _two_sided(ratio(value - chance, spread), freedom)
    return [*map(Estimate, n, value, chance + 0 * value, p, strict=True)]


def _windows(values: Numbers, usable: Flags, window: int, lag: int) -> Numbers:
    """Return the standardised windows, shaped (measures, windows, lags from 0, steps)."""
    if values.shape[1] < window + lag:
        return np.zeros((len(values), 0, lag + 1, window))
    latest = np.maximum.accumulate(np.arange(values.shape[1]) * ~np.isnan(values), axis=1)
    held = np.where(usable, np.take_along_axis(values, latest, axis=1), np.nan)
    spans = sliding_window_view(held, window + lag, axis=1)[:, :: max(window // 2, 1)]
    windows = sliding_window_view(spans, window, axis=2)
    windows = windows - windows.mean(axis=-1, keepdims=True)
    norms = np.sqrt(np.einsum("mwln,mwln->mwl", windows, windows))
    windows *= ratio(1, norms * (norms > FLAT))[..., None]
    return windows


def _windowed(a: Numbers, b: Numbers) -> tuple[Numbers, Numbers]:
    """Return the windows counted and their mean |z|, for all lags, `a` later and `b` later."""
    a_later = np.einsum("mwln,mwn->mwl", a, b[:, :, 0])
    b_later = np.einsum("mwln,mwn->mwl", b[:, :, 1:], a[:, :, 0])
    r = np.minimum(np.abs(np.concatenate([a_later, b_later], axis=-1)), np.tanh(LARGEST_Z))
    lags = a.shape[2]
    parts = [np.arctanh(part) for part in (r, r[..., 1:lags], r[..., lags:])]
    n = np.array([(~np.isnan(z)).any(axis=-1).sum(axis=-1) for z in parts])
    means = np.array([_mean(z.reshape(len(z), z[0].size)) for z in parts])
    return n, means


def _complete(run: Numbers) -> Numbers:
    """Blank the steps at which either person's value is missing."""
    return run + 0 * run[::-1]


def _counts(runs: Sequence[Numbers]) -> list[Numbers]:
    return [(~np.isnan(run[0])).sum(axis=-1) for run in runs]


def _mean(values: Numbers) -> Numbers:
    known = ~np.isnan(values)
    return ratio(np.where(known, values, 0).sum(axis=-1), known.sum(axis=-1))


def _standardised(values: Numbers) -> Numbers:
    """Return z-scores along the steps, with 0 for what is missing or does not vary."""
    centred = values - _mean(values)[..., None]
    spread = np.sqrt(_mean(centred**2))
    return np.nan_to_num(ratio(centred, (spread * (spread > FLAT))[..., None]))


def _cosine(a: Numbers, b: Numbers) -> Numbers:
    return ratio((a * b).sum(axis=-1), np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1))


def _enough(n: Numbers, values: Numbers) -> Numbers:
    return np.where(n >= FEWEST_STEPS, values, np.nan)


def _without_drift(run: Numbers) -> Numbers:
    """Subtract a straight line and the slowest cosines from each series."""
    from scipy import fft

    quick, steps = np.full(run.shape, np.nan), np.arange(run.shape[-1])
    for at in np.ndindex(run.shape[:2]):
        known = ~np.isnan(run[at])
        if known.sum() > 2:
            x, y = steps[known] - steps[known].mean(), run[at][known]
            cosines = fft.dct(np.interp(steps, steps[known], y - x * (x @ y) / (x @ x)))
            cosines[: known.sum() // STEPS_PER_COSINE + 1] = 0
            quick[at][known] = fft.idct(cosines)[known]
    return quick


def _shifts(runs: Sequence[Numbers]) -> Indices:
    """Return circular shifts to both sides that suit all the runs. The first is no shift."""
    count = min((run.shape[-1] for run in runs if run.shape[-1] >= FEWEST_STEPS), default=1)
    shifts = np.unique(np.arange(MOST_SHIFTS) * count // MOST_SHIFTS)
    return np.where(shifts > count // 2, shifts - count, shifts)


def _rolled(values: Numbers, shifts: Indices) -> Numbers:
    """Return the series at each shift, shaped (measures, shifts, steps)."""
    count = values.shape[-1]
    return values[:, (np.arange(count) + shifts[:, None]) % max(count, 1)]


def _closeness(runs: Sequence[Numbers], shifts: Indices) -> Numbers:
    """Return minus the mean absolute difference, shaped (measures, shifts)."""
    return -_mean(np.concatenate([np.abs(a[:, None] - _rolled(b, shifts)) for a, b in runs], -1))


def _two_sided(t: Numbers, freedom: Numbers) -> Numbers:
    from scipy.special import stdtr

    return 2 * stdtr(np.where(freedom > 0, freedom, np.nan), -np.abs(t))
