"""Spectra and levels of short excerpts from all over a recording, on which the check is run."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import soxr
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.progress import Progress

EXCERPTS = 96
EXCERPT_S = 0.512
FEWEST_HEARD = 8
MOST_READS = 32 * EXCERPTS
RATE_HZ = 8_000
SIZE = 256
BINS = slice(7, 115)
"""From 220 to 3,600 Hz: above the strongest hum, and within what every format keeps."""
TINY = 1e-24
STEADY_DB = 4.0
FAINT_DB = -95.0
"""The last bit of a 16-bit converter flickers below this."""

STEP_DB = 0.5
LOWEST_DB, STEPS = -50, 160
"""The clipping histogram. Lower down, the steps of a 16-bit converter would look like piles."""
OVERSHOOT_STEPS = 10
FEWEST_SAMPLES = 30


@dataclass(frozen=True)
class Excerpts:
    """What was measured in the excerpts. A "row" is a channel's index in these arrays."""

    spectra: NDArray[np.complex64]
    """Shaped (channels, excerpts, frames, bins). Power summed over bins is the mean square."""
    clipped: NDArray[np.float64]
    """The share of samples that sit at the channel's ceiling, shaped (channels, excerpts)."""
    peaks: NDArray[np.float32]
    """The largest amplitudes, shaped (channels, excerpts)."""
    low_power: NDArray[np.float32]
    """The power below 250 Hz in steps of 1 / EXCERPT_S, shaped (channels, excerpts, bins)."""

    @cached_property
    def power(self) -> NDArray[np.float32]:
        """The power of each frame, shaped (channels, excerpts, frames)."""
        return np.square(self.spectra.view(np.float32)).sum(axis=3)

    @cached_property
    def sounding(self) -> NDArray[np.bool_]:
        """The frames that are not digital silence."""
        return self.power > 1e-17

    @cached_property
    def noise_db(self) -> NDArray[np.float64]:
        return self._level_db(0.03)

    @cached_property
    def speech_db(self) -> NDArray[np.float64]:
        return self._level_db(0.98)

    @cached_property
    def dead(self) -> NDArray[np.bool_]:
        """The channels that are silent, or hold a steady hiss or hum while another one lives."""
        ranges_db = np.zeros(len(self.spectra))
        for row, (spectra, sounding) in enumerate(zip(self.spectra, self.sounding, strict=True)):
            if sounding.any():
                power = np.abs(spectra[sounding]) ** 2 + TINY
                quiet, loud = np.quantile((power / power.mean(axis=0)).sum(axis=1), [0.1, 0.98])
                ranges_db[row] = 10 * np.log10(loud / quiet)
        steady = (ranges_db < STEADY_DB) & (ranges_db.max() > 2 * STEADY_DB)
        faint = self.speech_db < min(FAINT_DB, self.speech_db.max() - 30)
        return steady | faint | ~self.sounding.any(axis=(1, 2))

    def _level_db(self, quantile: float) -> NDArray[np.float64]:
        levels = [
            np.quantile(power[sounding], quantile) if sounding.any() else TINY
            for power, sounding in zip(self.power, self.sounding, strict=True)
        ]
        return 10 * np.log10(np.array(levels, np.float64))


def take_excerpts(recording: Recording, progress: Progress) -> Excerpts:
    """Measure excerpts spread over the recording, passing over those of digital silence.

    A channel that was silent in nearly all of them is searched further, since a person on a call
    may say little.
    """
    slots = max(int(recording.duration_s / EXCERPT_S), 1)
    # Steps of the golden ratio spread evenly however early they stop, and follow no period.
    order = (np.arange(MOST_READS) * (5**0.5 - 1) / 2 % 1 * slots).astype(int)
    counts, peaks, low_power = [], [], []
    spectra: list[NDArray[np.complex64]] = []
    heard = np.zeros(len(recording.channels), int)
    for slot in dict.fromkeys(order.tolist()):
        progress(min(len(spectra) / EXCERPTS, 1), "Checking the recording")
        start_s = slot * EXCERPT_S
        span_s = start_s, min(start_s + EXCERPT_S, recording.duration_s)
        if len(spectra) >= EXCERPTS:
            unheard = recording.select([*compress(recording.channels, heard < FEWEST_HEARD)])
            if not np.ptp(unheard.read(*span_s), axis=1).any():
                continue
        samples = recording.read(*span_s)
        sounding = np.ptp(samples, axis=1) > 0
        if spectra and not sounding.any():
            continue
        heard += sounding
        samples -= samples.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        counts.append(_amplitude_histogram(samples))
        peaks.append(np.abs(samples).max(axis=1))
        frames, low = _spectra(samples, recording.rate_hz)
        spectra.append(frames)
        low_power.append(low)
        if len(spectra) >= EXCERPTS and heard.min() >= FEWEST_HEARD:
            break
    clipped = [_clipped_samples(channel) for channel in np.stack(counts, axis=1)]
    return Excerpts(
        spectra=np.stack(spectra, axis=1),
        clipped=np.array(clipped) / (EXCERPT_S * recording.rate_hz),
        peaks=np.stack(peaks, axis=1),
        low_power=np.stack(low_power, axis=1),
    )


def _spectra(samples: Samples, rate_hz: int) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
    """Return the frames' spectra, and a finer power spectrum of the lowest frequencies."""
    resampled = soxr.resample(samples.T.copy(), rate_hz, RATE_HZ).T
    excerpt = np.zeros((len(samples), round(EXCERPT_S * RATE_HZ)), np.float32)
    excerpt[:, : resampled.shape[1]] = resampled[:, : excerpt.shape[1]]
    low = _transform(excerpt)[:, : int(250 * EXCERPT_S)]
    return _transform(excerpt.reshape(len(samples), -1, SIZE))[..., BINS].copy(), np.abs(low) ** 2


def _transform(frames: NDArray[np.float32]) -> NDArray[np.complex64]:
    """Return Hann-windowed spectra, scaled so that their power sums to the mean square."""
    window = np.hanning(frames.shape[-1])
    window *= np.sqrt(2 / (len(window) * np.sum(window**2)))
    return np.fft.rfft(frames * window.astype(np.float32)).astype(np.complex64)


def _amplitude_histogram(samples: Samples) -> NDArray[np.int64]:
    """Count the samples in each step of level, shaped (channels, STEPS)."""
    counts = np.zeros((len(samples), STEPS), np.int64)
    for row, amplitudes in zip(counts, np.abs(samples), strict=True):
        levels_db = 20 * np.log10(amplitudes[amplitudes > 10 ** (LOWEST_DB / 20)])
        steps = np.clip((levels_db - LOWEST_DB) / STEP_DB, 0, STEPS - 1).astype(int)
        row[:] = np.bincount(steps, minlength=STEPS)
    return counts


def _clipped_samples(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count each excerpt's clipped samples, from one channel's (excerpts, STEPS) histograms.

    In speech, the louder an amplitude, the rarer it is, whereas clipping piles samples up at the
    ceiling. That shows at any level, also after a codec or resampling has rippled the flat tops.
    """
    total = counts.sum(axis=0)
    top = int(np.sum(np.cumsum(total[::-1]) >= FEWEST_SAMPLES))  # past any lone clicks
    for step in range(max(top - OVERSHOOT_STEPS, 6), top):
        below = total[step - 6 : step - 1].min()
        if below and total[step] > 1.3 * below + 6 * np.sqrt(below) + FEWEST_SAMPLES:
            return counts[:, step:].sum(axis=1)
    return np.zeros(len(counts), np.int64)
