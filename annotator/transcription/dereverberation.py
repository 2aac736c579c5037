"""Taking a room's late reverberation out, by weighted prediction error (Nakatani et al. 2010).

What earlier frames predict of a frame, beyond the sound's own few milliseconds, is echo. The
prediction is a linear filter, so the voices can still be separated after it. Spectra are shaped
(bins, channels, frames) here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Spectra, istft, power, stft
from annotator.transcription.windows import RATE_HZ

FRAME_SIZE, HOP = 512, 256
DELAY = 1
"""In frames. What arrives within this time is the voice itself."""
TERMS = 12
"""The earlier frames that predict one, over all the channels that are used."""
MOST_PREDICTORS = 4
ITERATIONS = 2
LEAST_LEARNING_S = 3.0
"""On less sound than this, the filter would learn the speech and not the room."""
POWER_FLOOR = 1e-3
LOADING = 1e-4
BINS_AT_ONCE = 8


@dataclass(frozen=True)
class Dereverberated(Recording):
    """A recording that is read at 16 kHz, without the reverberation of one speaker's seat."""

    predictors: tuple[int, ...] = ()
    """The channels that the reverberation is predicted from."""
    filters: dict[int, Spectra] = field(default_factory=dict, repr=False, compare=False)
    """For each channel, shaped (bins, terms)."""

    beam: dict[int, Spectra] = field(default_factory=dict, repr=False, compare=False)
    """For each of the predictors, its weight at each bin in the speaker's voice."""

    def read(self, start_s: float, end_s: float, *, rate_hz: int | None = None) -> Samples:
        return self._filtered(start_s, end_s, lambda dry: dry)

    def read_voice(self, start_s: float, end_s: float) -> Samples:
        """Return the speaker from all the predictors, added in phase, for when they talk alone."""
        weights = np.stack([*self.beam.values()], axis=1)[:, None]
        return self.select([*self.beam])._filtered(start_s, end_s, lambda dry: weights @ dry)[0]

    def _filtered(self, start_s: float, end_s: float, mix: Callable[[Spectra], Spectra]) -> Samples:
        first, last = round(start_s * RATE_HZ), round(end_s * RATE_HZ)
        lead = FRAME_SIZE + (DELAY + TERMS) * HOP
        needed = [*dict.fromkeys([*self.predictors, *self.channels])]
        around = (first - lead) / RATE_HZ, (last + FRAME_SIZE + HOP) / RATE_HZ
        spectra = _spectra(Recording.read(self.select(needed), *around, rate_hz=RATE_HZ))
        filters = np.stack([self.filters[channel] for channel in self.channels], axis=1)
        dry = spectra[:, [needed.index(channel) for channel in self.channels]]
        for bins in _blocks(spectra):
            dry[bins] -= filters[bins] @ _past(spectra[bins, : len(self.predictors)])
        return istft(mix(dry).transpose(1, 2, 0), HOP)[:, lead : lead + last - first]

    @classmethod
    def learned(cls, recording: Recording, samples: Samples, own: int) -> Self:
        """Learn from samples of all channels in which a speaker talks, nearest to row `own`."""
        spread = np.linspace(0, len(samples), MOST_PREDICTORS, endpoint=False).astype(int)
        rows = [*dict.fromkeys([own, *spread.tolist()])][:MOST_PREDICTORS]
        spectra = _spectra(samples)
        fitted = (_fit(spectra[bins], rows) for bins in _blocks(spectra))
        filters, beam = map(np.concatenate, zip(*fitted, strict=True))
        predictors = tuple(recording.channels[row] for row in rows)
        return cls(
            **{each.name: getattr(recording, each.name) for each in fields(Recording)},
            predictors=predictors,
            filters=dict(zip(recording.channels, filters.transpose(1, 0, 2), strict=True)),
            beam=dict(zip(predictors, beam.T, strict=True)),
        )


def _spectra(samples: Samples) -> Spectra:
    return np.ascontiguousarray(stft(samples, FRAME_SIZE, HOP).transpose(2, 0, 1))


def _blocks(spectra: Spectra) -> list[slice]:
    return [slice(at, at + BINS_AT_ONCE) for at in range(0, len(spectra), BINS_AT_ONCE)]


def _past(spectra: Spectra) -> Spectra:
    """Stack the frames that lie `DELAY` and more before each, giving (bins, terms, frames)."""
    bins, channels, frames = spectra.shape
    past = np.zeros((bins, TERMS // channels, channels, frames), np.complex64)
    for tap in range(TERMS // channels):
        past[:, tap, :, DELAY + tap :] = spectra[..., : -DELAY - tap]
    return past.reshape(bins, -1, frames)


def _fit(spectra: Spectra, rows: Sequence[int]) -> tuple[Spectra, Spectra]:
    """Return each channel's filter, shaped (bins, channels, terms), and the rows' `_beam`.

    It is least squares, with each frame weighted by the inverse of the dry voice's power.
    """
    past = _past(spectra[:, rows])
    conjugate, dry = past.conj().transpose(0, 2, 1), spectra[:, rows]
    for _ in range(ITERATIONS):
        powers = power(dry).mean(axis=1)[..., None]
        weighted = conjugate * (1 / (powers + POWER_FLOOR * powers.mean(1, keepdims=True) + TINY))
        covariance = (past @ weighted).astype(np.complex128)
        scale = np.linalg.trace(covariance).real[:, None, None] / past.shape[1]
        inverse = np.linalg.inv(covariance + (LOADING * scale + TINY) * np.eye(past.shape[1]))
        filters = (spectra @ weighted @ inverse).astype(np.complex64)
        dry = spectra[:, rows] - filters[:, rows] @ past
    return filters, _beam(dry)


def _beam(dry: Spectra) -> Spectra:
    """Return weights that project the channels onto their main direction, as the first hears it.

    Loud frames count little more than usual ones, so that a brief overlap does not turn it.
    """
    powers = power(dry).sum(axis=1, keepdims=True)
    weighted = dry / (powers + powers.mean(axis=2, keepdims=True) + TINY)
    direction = np.linalg.eigh(weighted @ dry.conj().transpose(0, 2, 1))[1][..., -1]
    return direction[:, :1] * direction.conj()
