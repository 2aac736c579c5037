"""Measures of how alike groups of moments are, in seat, voice and timing.

No one measure is enough: a person who leans back changes their phases as much as a neighbour
would, and two people can sound alike. Each is scaled to the order of 1 for `judge_groups`.
"""

import numpy as np

from annotator.diarization.cues import PHASE_BANDS, Cues
from annotator.diarization.survey import CELL_S
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import unit_rows
from annotator.spatial.stft import Floats

PHASE_RANGES = (slice(0, 4), slice(4, 12), slice(12, None))
STEERING = np.exp(2j * np.pi * np.outer(np.arange(1, len(PHASE_BANDS) + 1), np.arange(256)) / 256)
NEAR_S = (0.7, 4.0, 25.0)
PITCH_EDGES = np.linspace(np.log(70), np.log(450), 16)
PLENTY = 100


class Likeness:
    def __init__(self, cues: Cues, features: Floats) -> None:
        self._features = features
        self._cells = cues.times_s // CELL_S
        self._channels = cues.channels
        self._phases = cues.phases()
        fine = cues.fine_phases()
        # What a room adds to the direct path: the ripple from one bin to the next but one.
        self._ripples = _real_rows(fine[..., 2:] - fine[..., :-2])
        self.fine = _real_rows(fine)
        """The papers' r(l): a unit row for each moment, from single bins."""
        self._contrasts_db = cues.contrasts_db()
        voices = cues.voices()
        self._pitches = np.exp(-0.5 * ((voices[:, :1] - PITCH_EDGES) / 0.1) ** 2)
        self._cepstra = voices[:, 1:] / (voices[:, 1:].std(axis=0) + 1e-3)
        self._traits = np.c_[
            np.log(cues.spectra.sum(axis=1) + 1) / 2, 3 * cues.harmonics.max(axis=1)
        ]
        self._reach = [
            np.searchsorted(cues.times_s, [cues.times_s - near_s, cues.times_s + near_s])
            for near_s in NEAR_S
        ]

    def pair_measures(self, members: Floats) -> Floats:
        """(measures, groups, groups), for a membership matrix shaped (groups, moments)."""
        sizes = members.sum(axis=1)
        shares = members / sizes[:, None]
        return np.array(
            [
                *self._of_seats(shares, sizes),
                *self._of_voices(shares, sizes),
                *self._of_timing(members),
            ],
            np.float32,
        )

    def group_measures(self, members: Floats) -> Floats:
        """(measures, groups)."""
        sizes = members.sum(axis=1)
        shares = members / sizes[:, None]
        phases = np.tensordot(shares, self._phases, 1)
        coherence = [
            3 * np.sqrt(np.mean(np.abs(phases[..., bands]) ** 2, axis=(1, 2))) - 1
            for bands in PHASE_RANGES
        ]
        centres = shares @ self._features
        traits = shares @ self._traits - self._traits.mean(axis=0)
        heard_s = np.array([len(np.unique(self._cells[own > 0])) for own in members]) * CELL_S
        overall = [self._channels > 2, np.log(min(members.shape[1], 5 * PLENTY)) - 5]
        return np.array(
            [
                np.log(np.minimum(sizes, PLENTY)) / 2 - 1.5,
                np.log(np.minimum(heard_s, 10)) / 2,
                np.log(sizes / members.shape[1]) / 2 + 1.5,
                *coherence,
                10 * np.linalg.norm(centres, axis=1) - 8,
                3 * np.linalg.norm(shares @ self._pitches, axis=1) - 2.5,
                *traits.T,
                np.abs(np.tensordot(shares, self._contrasts_db, 1).mean(axis=2)).max(axis=1) / 4,
                *_as_mixtures(centres),
                *_as_mixtures(shares @ self.fine),
                *_unexplained(shares, self.fine),
                *np.outer(overall, np.ones(len(sizes))),
            ],
            np.float32,
        )

    def _of_seats(self, shares: Floats, sizes: Floats) -> list[np.ndarray]:
        measures = []
        phases = np.tensordot(shares, self._phases, 1)
        for bands in PHASE_RANGES:
            flat = phases[..., bands].reshape(len(shares), -1)
            unit = _real_rows(flat)
            measures += [unit @ unit.T, 3 * _distance(flat)]

        lags = np.abs(phases @ STEERING).argmax(axis=2)
        lag_gaps = np.abs((lags[:, None] - lags + 128) % 256 - 128) / 4  # in samples
        lag_gap = np.log1p(lag_gaps.max(axis=2))
        measures += [lag_gap, np.log1p(np.median(lag_gaps, axis=2))]

        contrasts_db = np.tensordot(shares, self._contrasts_db, 1)
        level_gap = np.log1p(_distance(contrasts_db.mean(axis=2)))
        measures += [level_gap, np.log1p(_distance(contrasts_db.reshape(len(shares), -1)))]

        measures.append(np.tanh(contrasts_db.mean(axis=2) @ contrasts_db.mean(axis=2).T / 20))
        for rows in (self.fine, self._ripples):
            products = _unbiased_products(shares, rows)
            lengths = np.sqrt(np.maximum(np.diag(products), 0) + 0.01)
            measures += [2 * np.tanh(products / np.outer(lengths, lengths)), 3 * products]

        centres = shares @ self._features
        apart = 2.5 * _distance(centres) * np.sqrt(centres.shape[1])
        measures += [apart]
        # What counts as far depends on how far apart things are in this recording.
        pair_weights = np.outer(sizes, sizes) ** 0.5
        for gap in (lag_gap, level_gap, apart):
            typical = np.sqrt(np.sum(pair_weights * gap**2) / pair_weights.sum())
            measures += [np.full_like(gap, typical), gap / (gap.max() + TINY)]
        return measures

    def _of_voices(self, shares: Floats, sizes: Floats) -> list[np.ndarray]:
        pitches = unit_rows(np.sqrt(shares @ self._pitches))
        by_chance = 1 / sizes[:, None] + 1 / sizes
        gap = _distance(shares @ self._cepstra) ** 2
        return [3 * (1 - pitches @ pitches.T), 2 * np.sqrt(gap), 3 * np.tanh(gap - by_chance)]

    def _of_timing(self, members: Floats) -> list[np.ndarray]:
        """How often one group is heard near the other, against how often it would be by chance."""
        so_far = np.c_[np.zeros(len(members)), members.cumsum(axis=1)]
        measures = []
        for first, last in self._reach:
            meetings = members @ (so_far[:, last] - so_far[:, first] - members).T
            totals = meetings.sum(axis=1)
            expected = np.outer(totals, totals) / (totals.sum() + TINY)
            measures.append(np.log((meetings + 1) / (expected + 1) + 0.02) / 2)
            share = meetings / (totals[:, None] + 1)
            measures.append(2 * np.sqrt(share))
        spread = so_far / so_far[:, -1:]
        measures.append(2 * np.abs(spread[:, None] - spread).max(axis=2) - 1)
        return measures


def _distance(rows: np.ndarray) -> np.ndarray:
    """The root mean square difference between each two rows."""
    return np.sqrt(np.mean(np.abs(rows[:, None] - rows) ** 2, axis=2))


def _real_rows(values: np.ndarray) -> Floats:
    flat = values.reshape(len(values), -1)
    return unit_rows(np.c_[flat.real, flat.imag])


def _unbiased_products(shares: Floats, rows: Floats) -> Floats:
    """The mean product of one group's unit rows with another's, leaving out each with itself."""
    centres = shares @ rows
    products, own = centres @ centres.T, shares.max(axis=1)
    np.fill_diagonal(products, (np.diag(products) - own) / np.maximum(1 - own, 0.5))
    return products


def _unexplained(shares: Floats, rows: Floats) -> list[Floats]:
    """How much each group's moments have in common, and how much of that no other group has."""
    products = _unbiased_products(shares, rows)
    common, chance = np.diag(products).copy(), shares.max(axis=1)
    np.fill_diagonal(products, common + chance * (1 - common) + 0.01)
    residual = 1 / np.diag(np.linalg.inv(products)) - chance * (1 - common) - 0.01
    return [4 * common - 1, 6 * residual, 2 * np.tanh(residual / (np.abs(common) + 0.01))]


def _as_mixtures(centres: Floats) -> Floats:
    """How well one other centre explains each, how well a mix of two does, and how evenly."""
    products = (centres @ centres.T).astype(np.float64)
    own = np.diag(products)
    to_a, to_b = products[:, :, None], products[:, None, :]
    apart = own[:, None] + own - 2 * products
    weight = np.clip((to_a - to_b - products + own) / (apart + TINY), 0, 1)
    misfit = own[:, None, None] - 2 * to_b + own - 2 * weight * (to_a - to_b - products + own)
    misfit += weight**2 * apart
    groups = np.arange(len(own))
    misfit[groups, groups] = misfit[groups, :, groups] = 4
    a, b = np.unravel_index(misfit.reshape(len(own), -1).argmin(axis=1), apart.shape)
    by_one, by_two = misfit[:, groups, groups].min(axis=1), misfit[groups, a, b]
    mix = np.minimum(weight, 1 - weight)[groups, a, b]
    return np.array(
        [
            np.log(by_one + 3e-3) / 2 + 1.5,
            np.log(by_two + 3e-3) / 2 + 1.5,
            2 * np.log((by_one + 1e-3) / (by_two + 1e-3)),
            4 * mix,
            4 * mix * np.sqrt(np.maximum(apart[a, b], 0)),
        ]
    )
