"""What each sampled moment says about where its sound came from and whose voice it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from annotator.diarization.adaptive.chunks import (
    BIN_HZ,
    BINS,
    HOP,
    PITCHES_HZ,
    SIZE,
    harmonicity,
    pooling,
    spectra_of,
)
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.sampling import CELL_S, LEAD, Sampling
from annotator.diarization.adaptive.transfer import (
    Scaling,
    fit_scaling,
    long_spectra,
    transfer_features,
    transfer_rows,
)
from annotator.model.spans import Flags, Indices
from annotator.spatial.covariance import ROOT_2, TINY, outer_products, trace, unpack
from annotator.spatial.estimators import unit_rows
from annotator.spatial.stft import Floats, power

PHASE_BANDS = pooling([*range(125, 7000, 250)])
LEVEL_BANDS = pooling([100, 400, 800, 1400, 2200, 3200, 4600, 7000])
VOICE_BANDS = pooling([*np.round(700 * np.geomspace(1.1, 11, 25) - 700).astype(int)])
FINE_BINS = slice(16, 160)  # 0.5 to 5 kHz
CEPSTRA = 14
BATCH = 64
DYNAMIC_RANGE = 1e-5
RADIANS_PER_DB = 0.22
TRANSFER_SHARE = 0.35
NEARBY_CELLS = 160
STILL_DB = 3.0  # above the lowest level nearby


@dataclass(frozen=True)
class MomentFeatures:
    """The sampled moments' directions and spectra. Each has a row per moment, until `gains`."""

    times_s: NDArray[np.float64]
    covariances: Floats
    """(moments, bins, terms): the directions of the bins, summed with their onset weights."""
    spectra: Floats
    """(moments, bins): the mean power above the noise floor."""
    harmonics: Floats
    """(moments, pitches): the mean of `harmonicity`."""
    transfers: Floats
    """(moments, 4, bins): the sum of the long frames' `transfer_features`."""
    stillness: Floats
    """The share of the time nearby in which nothing sounds for half a second or more."""
    gains: Floats
    """(channels, bins): what brings each channel's noise floor to 1."""
    background: Floats
    """(bins, terms): the covariance of the quiet moments."""
    scaling: Scaling
    background_transfer: Floats
    """(4, bins): the quiet moments' mean of `transfers`."""

    @property
    def channels(self) -> int:
        return len(self.gains)

    def phases(self) -> NDArray[np.complex64]:
        """Return the coherence, shaped (moments, pairs, bands), which outlasts a movement."""
        return self._coherence(PHASE_BANDS @ self.covariances, slice(None))

    def fine_phases(self) -> NDArray[np.complex64]:
        """Return the coherence of single bins with the first channel, which movement changes."""
        return self._coherence(self.covariances[:, FINE_BINS], slice(self.channels - 1))

    def _coherence(self, covariances: Floats, pairs: slice) -> NDArray[np.complex64]:
        terms = covariances.swapaxes(1, 2)
        rows, columns = np.triu_indices(self.channels, 1)
        real, imaginary = np.split(terms[:, self.channels :], 2, axis=1)
        scale = ROOT_2 * np.sqrt(terms[:, rows[pairs]] * terms[:, columns[pairs]])
        return (real[:, pairs] + 1j * imaginary[:, pairs]) / (scale + 0.5)

    def cross_correlation(self, moments: Flags, first: int, second: int) -> Floats:
        """Rate from 0 to 1 each lag of channel `first` behind `second`, over some moments.

        This is the smoothed coherence transform (SCOT), with a lag of 0 in the middle.
        """
        matrices = unpack(self.covariances[moments].sum(axis=0))
        scale = np.sqrt(matrices[:, first, first].real * matrices[:, second, second].real)
        coherence = matrices[:, first, second] / (scale + TINY)
        return np.abs(fft.fftshift(fft.irfft(coherence, SIZE))) * SIZE / (2 * BINS)

    def contrasts_db(self) -> Floats:
        """Return each channel's level against the mean, shaped (moments, channels, bands)."""
        pooled = (LEVEL_BANDS @ self.covariances[..., : self.channels]).swapaxes(1, 2)
        levels_db = 10 * np.log10(pooled + 0.003 * pooled.sum(axis=1, keepdims=True) + 0.3)
        return levels_db - levels_db.mean(axis=1, keepdims=True)

    def spatial_vectors(self) -> Floats:
        """Return the papers' r(l), from pooled phases and level contrasts: a unit row per moment.

        A contrast enters as a point on a circle, so a correlation depends only on the difference
        between two contrasts and not on the channels' gains.
        """
        count, pairs = len(self.times_s), self.channels * (self.channels - 1) / 2
        phases = self.phases().reshape(count, -1) / np.float32(np.sqrt(max(pairs, 1)))
        angles = (RADIANS_PER_DB * self.contrasts_db()).reshape(count, -1)
        levels = np.c_[np.cos(angles), np.sin(angles)] / np.float32(np.sqrt(self.channels))
        return unit_rows(np.c_[phases.real, phases.imag, levels])

    def transfer_vectors(self) -> Floats:
        """Return the papers' r(l) from long frames: a unit row per moment."""
        return transfer_rows(self.transfers)

    def seat_vectors(self) -> Floats:
        """Return both kinds of r(l) in one unit row per moment, as the estimators take them."""
        coarse, fine = self.spatial_vectors(), self.transfer_vectors()
        return np.c_[coarse * (1 - TRANSFER_SHARE) ** 0.5, fine * TRANSFER_SHARE**0.5]

    def voices(self) -> Floats:
        """Return a row per moment: the log pitch, then the envelope's cepstrum without level."""
        pitch = np.log(PITCHES_HZ[self.harmonics.argmax(axis=1)], dtype=np.float32)
        cepstra = fft.dct(envelope(self.spectra), norm="ortho")
        return np.c_[pitch, cepstra[:, 1:CEPSTRA]]


def envelope(spectra: Floats) -> Floats:
    """Return the log spectrum on a mel scale, from (..., bins) to (..., bands)."""
    return np.log(spectra @ VOICE_BANDS.T + 1)


def onset_weights(level: Floats) -> Floats:
    """Rate from 0 to 1 how far each bin rises above the noise and earlier reverberation.

    `level` is shaped (bins, frames), with the noise at 1.
    """
    below = level + np.float32(6)
    below[:, 2:] += level[:, :-2]
    below[:, 3:] += level[:, :-3]
    weights = level / below
    return np.square(weights, out=weights)


def extract_features(sample: Sampling, delays: Delays) -> MomentFeatures:
    """Measure every sampled moment, against each channel's noise floor."""
    quiet_audio = sample.quiet.audio(slice(None), delays.at(sample.quiet.times_s))
    quiet = spectra_of(quiet_audio)
    shifts = delays.at(sample.speech.times_s)
    some = sample.speech.audio(slice(None, None, len(shifts) // 200 + 1), shifts)
    gains = _gains(power(quiet), power(spectra_of(some)))
    channels, scaling = len(gains), fit_scaling(gains, long_spectra(some))

    def transfers_of(audio: Floats) -> Floats:
        return transfer_features(long_spectra(audio), scaling).sum(axis=2).swapaxes(0, 1)

    batches = []
    for at in range(0, len(shifts), BATCH):
        audio = sample.speech.audio(slice(at, at + BATCH), shifts)
        spectra = spectra_of(audio)
        spectra *= gains[:, None, None]
        products = outer_products(spectra.reshape(channels, -1, BINS))
        level = trace(products) / np.float32(channels)
        shape = (BINS, *spectra.shape[1:3])
        weights = (onset_weights(level) / (level + TINY)).reshape(shape)
        weights[..., : LEAD // HOP - 1] = 0
        covariances = np.einsum("fcnt,fnt->nfc", products.reshape(BINS, -1, *shape[1:]), weights)
        powers = power(spectra[:, :, LEAD // HOP - 1 :]).mean(axis=0)
        harmonics = harmonicity(powers + 1, BIN_HZ).mean(axis=1)
        batches.append((covariances, powers.mean(axis=1), harmonics, transfers_of(audio)))

    products = outer_products((quiet * gains[:, None, None]).reshape(channels, -1, BINS))
    background = (products / (trace(products)[:, None] + 1)).mean(axis=2)
    covariances, mean_powers, harmonics, transfers = map(np.concatenate, zip(*batches, strict=True))
    times_s = sample.speech.times_s
    return MomentFeatures(
        times_s,
        covariances,
        mean_powers,
        harmonics,
        transfers,
        _stillness(sample.levels_db)[(times_s / CELL_S).astype(np.intp)],
        gains,
        background,
        scaling,
        transfers_of(quiet_audio).mean(axis=0),
    )


def _stillness(levels_db: Floats) -> Floats:
    """Measure how much silence surrounds each cell. People leave some, and a radio hardly any."""
    lowest_db = ndimage.percentile_filter(levels_db.mean(axis=1), 2, NEARBY_CELLS)
    still = ndimage.binary_opening(levels_db.mean(axis=1) < lowest_db + STILL_DB, np.ones(3))
    return ndimage.uniform_filter1d(still.astype(np.float32), NEARBY_CELLS).clip(0)


def _gains(quiet: Floats, speech: Floats) -> Floats:
    """Return the gains that whiten the noise, from powers (channels, snippets, frames, bins)."""
    noise = np.median(quiet.mean(axis=2), axis=1)
    noise[:, 1:-1] = (noise[:, :-2] + 2 * noise[:, 1:-1] + noise[:, 2:]) / 4
    # Gates and codecs leave no noise to measure, and an empty band must not be amplified.
    typical = speech.mean(axis=(1, 2))
    floor = DYNAMIC_RANGE * (10 * typical + 0.3 * typical.mean(axis=1, keepdims=True))
    return 1 / np.sqrt(np.maximum(noise, floor) + TINY)


def membership(groups: Indices) -> Floats:
    """Return a matrix (groups, moments) with 1 where a moment is in a group. -1 is no group."""
    return (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float32)
