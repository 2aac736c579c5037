"""Measures of how alike groups of moments are, in seat, voice and timing.

No one measure is enough: a person who leans back changes their phases as much as a neighbour
would, and two people can sound alike. The measures are the inputs of merge_model.py, each scaled
to the order of 1. Whoever changes one must raise that model's version and train it again.
"""

import numpy as np

from annotator.diarization.adaptive.features import PHASE_BANDS, MomentFeatures
from annotator.diarization.adaptive.sampling import CELL_S
from annotator.diarization.adaptive.transfer import BAND_EDGES_HZ, BANDS, transfer_rows
from annotator.inference.network import NamedArrays
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import unit_rows
from annotator.spatial.stft import Floats

PHASE_RANGES = {"low": slice(0, 4), "middle": slice(4, 12), "high": slice(12, None)}
STEERING = np.exp(2j * np.pi * np.outer(np.arange(1, len(PHASE_BANDS) + 1), np.arange(256)) / 256)
NEAR_S = (0.7, 4.0, 25.0)
PITCH_EDGES = np.linspace(np.log(70), np.log(450), 16)
STEADY_BELOW_HZ = 700  # where a movement of the head changes little
PAIRINGS_KNOWN = 60.0  # at which a bin counts half: about three moments
PLENTY = 100  # moments; a larger group is no surer


class Affinity:
    """Compares any groups of one recording's moments."""

    def __init__(self, features: MomentFeatures) -> None:
        self.vectors = features.spatial_vectors()
        self._cells = features.times_s // CELL_S
        self._channels = features.channels
        self._phases = features.phases()
        fine = features.fine_phases()
        # What a room adds to the direct path: the ripple from one bin to the next but one.
        self._ripples = _real_rows(fine[..., 2:] - fine[..., :-2])
        self.fine = _real_rows(fine)
        """The papers' r(l): a unit row for each moment, from single bins."""
        self._transfers = features.transfer_vectors()
        self._low_transfers = transfer_rows(features.transfers, STEADY_BELOW_HZ)
        sums = features.transfers[..., ::2]
        squares = np.stack([np.square(sums[:, :3]).sum(axis=1), np.square(sums[:, 3])], axis=1)
        self._by_bin = np.concatenate([sums, squares], axis=1)
        self._contrasts_db = features.contrasts_db()
        voices = features.voices()
        self._pitches = np.exp(-0.5 * ((voices[:, :1] - PITCH_EDGES) / 0.1) ** 2)
        self._cepstra = voices[:, 1:] / (voices[:, 1:].std(axis=0) + 1e-3)
        loudness = np.log(features.spectra.sum(axis=1) + 1) / 2
        background = transfer_rows(features.background_transfer[None])[0]
        voicing = 3 * features.harmonics.max(axis=1)
        self._traits = {
            "loudness": loudness - loudness.mean(),
            "loudness_below_top": loudness - np.percentile(loudness, 85),
            "loudness_above_noise": loudness - 5,
            "voicing": voicing - voicing.mean(),
            "plain_voicing": voicing - 2,
            "stillness": 4 * np.sqrt(features.stillness) - 1,
            "like_background": 8 * self._transfers @ background,
        }
        self._reach = [
            np.searchsorted(
                features.times_s, [features.times_s - near_s, features.times_s + near_s]
            )
            for near_s in NEAR_S
        ]

    def pair_measures(self, members: Floats) -> NamedArrays:
        """Compare each two groups, given a `membership`. Each measure is (groups, groups)."""
        sizes = members.sum(axis=1)
        shares = members / sizes[:, None]
        return (
            self._of_seats(shares, sizes)
            | self._of_shared_bins(members)
            | self._of_voices(shares, sizes)
            | self._of_timing(members)
        )

    def group_measures(self, members: Floats) -> NamedArrays:
        """Describe each group, given a `membership`. Each measure has a value per group."""
        sizes, moments = members.sum(axis=1), members.shape[1]
        shares = members / sizes[:, None]
        squares = np.abs(np.tensordot(shares, self._phases, 1)) ** 2
        centres = shares @ self.vectors
        traits = {name: shares @ values for name, values in self._traits.items()}
        loudness_spread = shares @ self._traits["loudness"] ** 2 - traits["loudness"] ** 2
        heard_s = np.array([len(np.unique(self._cells[own > 0])) for own in members]) * CELL_S
        contrasts_db = np.tensordot(shares, self._contrasts_db, 1).mean(axis=2)
        return {
            "size": np.log(np.minimum(sizes, PLENTY)) / 2 - 1.5,
            "time_heard": np.log(np.minimum(heard_s, 10)) / 2,
            "share_of_moments": np.log(sizes / moments) / 2 + 1.5,
            **{
                f"{name}_coherence": 3 * np.sqrt(squares[..., bands].mean(axis=(1, 2))) - 1
                for name, bands in PHASE_RANGES.items()
            },
            "seat_tightness": 10 * np.linalg.norm(centres, axis=1) - 8,
            "pitch_tightness": 3 * np.linalg.norm(shares @ self._pitches, axis=1) - 2.5,
            **traits,
            "loudness_spread": 2 * np.sqrt(np.abs(loudness_spread)) - 1,
            "largest_contrast": np.abs(contrasts_db).max(axis=1) / 4,
            **_as_mixtures("seat", centres),
            **_as_mixtures("fine", shares @ self.fine),
            **_unexplained("fine", shares, self.fine),
            **_unexplained("transfer", shares, self._transfers),
            "over_two_channels": np.full(len(sizes), self._channels > 2),
            "sample_size": np.full(len(sizes), np.log(min(moments, 5 * PLENTY)) - 5),
        }

    def _of_seats(self, shares: Floats, sizes: Floats) -> NamedArrays:
        """Compare the groups' phases, lags and level contrasts."""
        measures = {}
        phases = np.tensordot(shares, self._phases, 1)
        for name, bands in PHASE_RANGES.items():
            flat = phases[..., bands].reshape(len(shares), -1)
            unit = _real_rows(flat)
            measures[f"{name}_phase_cosine"] = unit @ unit.T
            measures[f"{name}_phase_distance"] = 3 * _distance(flat)

        lags = np.abs(phases @ STEERING).argmax(axis=2)
        lag_gaps = np.abs((lags[:, None] - lags + 128) % 256 - 128) / 4  # in samples
        contrasts_db = np.tensordot(shares, self._contrasts_db, 1)
        broadband_db = contrasts_db.mean(axis=2)
        measures |= {
            "lag_gap": np.log1p(lag_gaps.max(axis=2)),
            "median_lag_gap": np.log1p(np.median(lag_gaps, axis=2)),
            "level_gap": np.log1p(_distance(broadband_db)),
            "band_level_gap": np.log1p(_distance(contrasts_db.reshape(len(shares), -1))),
            "level_agreement": np.tanh(broadband_db @ broadband_db.T / 20),
        }
        for name, rows in (
            ("fine", self.fine),
            ("ripple", self._ripples),
            ("transfer", self._transfers),
            ("low_transfer", self._low_transfers),
        ):
            products = _unbiased_products(shares, rows)
            lengths = np.sqrt(np.maximum(np.diag(products), 0) + 0.01)
            measures[f"{name}_cosine"] = 2 * np.tanh(products / np.outer(lengths, lengths))
            measures[f"{name}_product"] = 3 * products

        centres = shares @ self.vectors
        measures["seat_gap"] = 2.5 * _distance(centres) * np.sqrt(centres.shape[1])
        # What counts as far depends on how far apart things are in this recording.
        pair_weights = np.outer(sizes, sizes) ** 0.5
        for name in ("lag_gap", "level_gap", "seat_gap"):
            gap = measures[name]
            typical = np.sqrt(np.sum(pair_weights * gap**2) / pair_weights.sum())
            measures[f"typical_{name}"] = np.full_like(gap, typical)
            measures[f"relative_{name}"] = gap / (gap.max() + TINY)
        return measures

    def _of_shared_bins(self, members: Floats) -> NamedArrays:
        """Compare the groups' transfer functions only at the frequencies that both have sounded.

        Groups of one person often differ in their vowels or pitch, and so in what they show at all.
        """
        *sums, weights, squares, squared_weights = np.tensordot(members, self._by_bin, 1).swapaxes(
            0, 1
        )
        pairings = np.maximum(weights**2 - squared_weights, 0)  # of two different moments
        own = (np.square(sums).sum(axis=0) - squares) / (pairings + 1)
        means = np.array(sums) / (weights + 0.3)
        known = pairings / (pairings + PAIRINGS_KNOWN)
        measures = {}
        for hz, band in zip(BAND_EDGES_HZ, BANDS[:, ::2], strict=False):
            weighted = means * known * band
            across = np.einsum("cgf,chf->gh", weighted, weighted)
            within, shared = (own * known * band) @ known.T, (known * band) @ known.T
            measures[f"shared_{hz}_hz_cosine"] = (
                2 * np.tanh(2 * across / (np.abs(within + within.T) + 0.2)) - 1
            )
            gap = (within + within.T - 2 * across) / (shared + 1)
            measures[f"shared_{hz}_hz_gap"] = np.log(np.maximum(gap, 0) + 0.02) + 2
            measures[f"shared_{hz}_hz_extent"] = 2 * np.sqrt(shared / band.sum()) - 1
        return measures

    def _of_voices(self, shares: Floats, sizes: Floats) -> NamedArrays:
        """Compare the groups' pitch ranges and spectral envelopes."""
        pitches = unit_rows(np.sqrt(shares @ self._pitches))
        by_chance = 1 / sizes[:, None] + 1 / sizes
        gap = _distance(shares @ self._cepstra) ** 2
        return {
            "pitch_gap": 3 * (1 - pitches @ pitches.T),
            "envelope_gap": 2 * np.sqrt(gap),
            "envelope_gap_beyond_chance": 3 * np.tanh(gap - by_chance),
        }

    def _of_timing(self, members: Floats) -> NamedArrays:
        """Measure how often one group is heard near the other, also against chance."""
        so_far = np.c_[np.zeros(len(members)), members.cumsum(axis=1)]
        measures = {}
        for near_s, (first, last) in zip(NEAR_S, self._reach, strict=True):
            meetings = members @ (so_far[:, last] - so_far[:, first] - members).T
            totals = meetings.sum(axis=1)
            expected = np.outer(totals, totals) / (totals.sum() + TINY)
            beyond_chance = np.log((meetings + 1) / (expected + 1) + 0.02) / 2
            measures[f"within_{near_s}_s_beyond_chance"] = beyond_chance
            measures[f"share_within_{near_s}_s"] = 2 * np.sqrt(meetings / (totals[:, None] + 1))
        spread = so_far / so_far[:, -1:]
        measures["time_distribution_gap"] = 2 * np.abs(spread[:, None] - spread).max(axis=2) - 1
        return measures


def _distance(rows: np.ndarray) -> np.ndarray:
    """Return the root mean square difference between each two rows."""
    return np.sqrt(np.mean(np.abs(rows[:, None] - rows) ** 2, axis=2))


def _real_rows(values: np.ndarray) -> Floats:
    """Flatten complex values into real rows of unit length."""
    flat = values.reshape(len(values), -1)
    return unit_rows(np.c_[flat.real, flat.imag])


def _unbiased_products(shares: Floats, rows: Floats) -> Floats:
    """Return the mean product of each two groups' unit rows, without a row's with itself."""
    centres = shares @ rows
    products, own = centres @ centres.T, shares.max(axis=1)
    np.fill_diagonal(products, (np.diag(products) - own) / np.maximum(1 - own, 0.5))
    return products


def _unexplained(name: str, shares: Floats, rows: Floats) -> NamedArrays:
    """Measure what each group's moments have in common, and how much of that is its alone."""
    products = _unbiased_products(shares, rows)
    common, chance = np.diag(products).copy(), shares.max(axis=1)
    np.fill_diagonal(products, common + chance * (1 - common) + 0.01)
    residual = 1 / np.diag(np.linalg.inv(products)) - chance * (1 - common) - 0.01
    return {
        f"{name}_common": 4 * common - 1,
        f"{name}_unexplained": 6 * residual,
        f"{name}_unexplained_share": 2 * np.tanh(residual / (np.abs(common) + 0.01)),
    }


def _as_mixtures(name: str, centres: Floats) -> NamedArrays:
    """Measure how well one other centre explains each, how well two do, and in what mix."""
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
    return {
        f"{name}_misfit_of_one": np.log(by_one + 3e-3) / 2 + 1.5,
        f"{name}_misfit_of_two": np.log(by_two + 3e-3) / 2 + 1.5,
        f"{name}_gain_of_two": 2 * np.log((by_one + 1e-3) / (by_two + 1e-3)),
        f"{name}_mix": 4 * mix,
        f"{name}_mix_distance": 4 * mix * np.sqrt(np.maximum(apart[a, b], 0)),
    }
