"""The first pass: keep a bounded sample of voiced moments and of quiet ones.

The recording is cut into cells of 0.19 s, and a moment is a stretch of that length. The speakers
are found in the sample alone, which is what makes the cost linear in the length.
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from annotator.diarization.adaptive.chunks import CHUNK, RATE_HZ, harmonicity
from annotator.diarization.adaptive.delay import MAX_LAG, Lags
from annotator.diarization.adaptive.sound import Sound
from annotator.diarization.chunked import over_chunks
from annotator.model.spans import Spans, contains
from annotator.progress import Progress
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats, Spectra, power, stft

FRAME = 1024
CELL = 3 * FRAME
CELL_S = CELL / RATE_HZ
LEAD = FRAME  # kept before a cell, to tell its onsets from earlier reverberation
SAMPLE_SIZE = 3000
QUIET_SAMPLE_SIZE = 200
FEW_CHUNKS = 4
SPEECH_BINS = slice(10, 256)  # 150 Hz to 4 kHz
LAG_BINS = slice(12, 400)
VOICED = 0.3  # the least harmonicity of a voiced frame
FEWEST_VOICED = 0.005  # moments for each cell
ABOVE_NOISE = 4.0  # a ratio of powers
ABOVE_DECAY = 0.3  # of the power just before: anything weaker is reverberation


class Snippets(NamedTuple):
    """Short pieces of the recording: a cell, its lead, and MAX_LAG samples on either side."""

    times_s: NDArray[np.float64]
    shapes: NDArray[np.float16]
    """Shaped (snippets, channels, samples), with a peak of 1 so that half precision is enough."""
    peaks: Floats

    def where(self, kept: NDArray[np.bool_]) -> Snippets:
        """Return the snippets that are flagged in `kept`."""
        return self if kept.all() else Snippets._make(column[kept] for column in self)

    def audio(self, which: slice, delays: NDArray[np.intp]) -> Floats:
        """Return sound shaped (channels, snippets, samples), with the delays taken out."""
        whole = self.shapes[which] * self.peaks[which]
        audio = whole[..., MAX_LAG:-MAX_LAG].copy()
        for row, delay in enumerate(delays[which]):
            audio[row, -1] = whole[row, -1, MAX_LAG + delay :][: LEAD + CELL]
        return audio.swapaxes(0, 1)


@dataclass(frozen=True)
class Sampling:
    """All that the first pass keeps of a recording."""

    speech: Snippets
    quiet: Snippets
    lags: Lags
    levels_db: Floats
    """The level of every cell, shaped (cells, channels)."""
    sameness: Floats
    """For every cell, how well the phases of all channels agree: 1 if they are copies."""

    def outside(self, spans: Spans) -> Sampling:
        """Leave out the moments in `spans`, but keep the quiet ones if none would remain."""
        speech, quiet = (
            snippets.where(~contains(spans, snippets.times_s))
            for snippets in (self.speech, self.quiet)
        )
        lags = Lags._make(column[~contains(spans, self.lags.times_s)] for column in self.lags)
        return replace(
            self, speech=speech, quiet=quiet if len(quiet.times_s) else self.quiet, lags=lags
        )


def sample_moments(
    sound: Sound, wanted: Spans, *, dense: bool = False, workers: int, progress: Progress
) -> Sampling:
    """Sample the sound evenly, preferring moments in `wanted`.

    Moments overlap only in a short recording, or if the sample is to be `dense`.
    """
    count = sound.chunk_count

    def sampled(voicing: float) -> Sampling:
        parts = over_chunks(
            lambda index: _sample_chunk(
                sound, index, wanted, voicing, dense or count <= FEW_CHUNKS
            ),
            count,
            workers=workers,
            progress=progress,
            step="Sampling the recording",
        )
        return Sampling(
            Snippets(*map(np.concatenate, zip(*(part.speech for part in parts), strict=True))),
            Snippets(*map(np.concatenate, zip(*(part.quiet for part in parts), strict=True))),
            Lags(*map(np.concatenate, zip(*(part.lags for part in parts), strict=True))),
            np.concatenate([part.levels_db for part in parts]),
            np.concatenate([part.sameness for part in parts]),
        )

    found = sampled(VOICED)
    may_be_whispered = len(found.speech.times_s) < FEWEST_VOICED * len(found.levels_db)
    return sampled(-np.inf) if may_be_whispered else found


def _sample_chunk(sound: Sound, index: int, wanted: Spans, voicing: float, dense: bool) -> Sampling:
    """Take one chunk's share of the moments whose harmonicity is above `voicing`."""
    first, count = index * CHUNK, sound.chunk_count
    cells = int(np.clip((sound.duration_s * RATE_HZ - first) // CELL, 1, CHUNK // CELL))
    samples = sound.read(first - LEAD - MAX_LAG, first + cells * CELL + MAX_LAG)

    spectra = stft(samples[:, MAX_LAG + LEAD : -MAX_LAG], FRAME, FRAME)
    powers = power(spectra[..., : SPEECH_BINS.stop])
    levels = powers[..., SPEECH_BINS].sum(axis=2) + TINY
    noise = np.maximum(np.percentile(levels, 5, axis=1), 1e-4 * levels.mean(axis=1))
    heard = np.tensordot(1 / (noise * len(noise)), powers, 1)
    loudness = heard[:, SPEECH_BINS].sum(axis=1)
    before = np.maximum(np.r_[0, loudness[:-1]], np.r_[0, 0, loudness[:-2]])
    direct = (loudness > ABOVE_NOISE) & (loudness > ABOVE_DECAY * before)
    voiced = harmonicity(heard, RATE_HZ / FRAME).max(axis=1) > voicing
    # A moment is known by its first frame.
    speech = np.flatnonzero(np.convolve(direct & voiced, np.ones(3), "valid") >= 2)
    apart = speech[speech % 3 == 0]
    speech = speech if dense else apart
    times_s = (first + np.arange(3 * cells) * FRAME + CELL / 2) / RATE_HZ

    def cut(chosen: NDArray[np.intp]) -> Snippets:
        pieces = np.lib.stride_tricks.sliding_window_view(samples, LEAD + CELL + 2 * MAX_LAG, 1)
        audio = pieces[:, chosen * FRAME].swapaxes(0, 1)
        peaks = np.abs(audio).max(axis=2, keepdims=True) + TINY
        return Snippets(times_s[chosen], (audio / peaks).astype(np.float16), peaks)

    quota = ceil(SAMPLE_SIZE / count)
    shuffled = np.random.default_rng(index).permutation(speech)
    kept = shuffled[np.argsort(~contains(wanted, times_s[shuffled]), kind="stable")][:quota]
    quietest = 3 * np.argsort(loudness.reshape(cells, 3).sum(axis=1))[: min(3, ceil(cells / 30))]
    cell_levels_db = 10 * np.log10(levels.reshape(-1, cells, 3).mean(axis=2).T)
    paired = apart // 3 if len(samples) == 2 else apart[:0]
    return Sampling(
        cut(np.sort(kept)),
        cut(quietest[: 0 if index % ceil(3 * count / QUIET_SAMPLE_SIZE) else None]),
        Lags(
            times_s[3 * paired],
            _gcc_phat_lags(spectra.reshape(len(samples), cells, 3, -1)[:, paired]),
            cell_levels_db[paired, -1] - cell_levels_db[paired, 0],
        ),
        cell_levels_db,
        _sameness(spectra[:, 1::3, SPEECH_BINS]),
    )


def _sameness(spectra: Spectra) -> Floats:
    """Return each frame's mean cosine of the phase difference, for the least alike channel."""
    cross = spectra * spectra[0].conj()
    weights = np.sqrt(np.abs(cross))
    return ((cross.real / (weights + TINY)).sum(axis=2) / (weights.sum(axis=2) + TINY)).min(axis=0)


def _gcc_phat_lags(cells: Spectra) -> NDArray[np.intp]:
    """Return how many samples the last channel lags the first in each cell, by GCC-PHAT."""
    cross = cells[-1, ..., LAG_BINS] * cells[0, ..., LAG_BINS].conj()
    whitened = np.zeros((cells.shape[1], cells.shape[3]), np.complex64)
    whitened[:, LAG_BINS] = (cross / (np.abs(cross) + TINY)).sum(axis=1)
    correlation = np.roll(fft.irfft(whitened), MAX_LAG, axis=1)[:, : 2 * MAX_LAG + 1]
    return np.abs(correlation).argmax(axis=1) - MAX_LAG
