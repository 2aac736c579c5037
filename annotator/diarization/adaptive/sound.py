"""A recording as the diarizer hears it: at one rate, in chunks, and with its channels lined up."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from scipy import fft

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.diarization.adaptive.chunks import CHUNK_S, RATE_HZ
from annotator.spatial.covariance import TINY

EXCERPTS = 32
EXCERPT = 2**15  # 2 s
LATENCY_BINS = slice(400, 10_000)  # 0.2 to 5 kHz
LONGEST_LATENCY = RATE_HZ * 6 // 10
SHORTEST_LATENCY = RATE_HZ // 100  # Sound travels 3.4 m in this time, further than between seats.
PLAIN_PEAK = 10.0  # standard deviations of the cross-correlation


@dataclass(frozen=True)
class Sound:
    recording: Recording
    latency: int = 0
    """The samples by which the last of two channels lags the first. The later is read ahead."""
    mixed: bool = False
    """Whether the channels are heard as one."""

    @property
    def duration_s(self) -> float:
        return self.recording.duration_s

    @property
    def chunk_count(self) -> int:
        return max(ceil(self.duration_s / CHUNK_S), 1)

    @property
    def late_channel(self) -> int:
        return int(self.latency > 0)

    def read(self, first: int, last: int) -> Samples:
        """Read the samples from `first` up to `last`, both counted at RATE_HZ."""
        ahead = abs(self.latency)
        samples = self.recording.read(first / RATE_HZ, (last + ahead) / RATE_HZ, rate_hz=RATE_HZ)
        if ahead:
            late = samples[self.late_channel, ahead:]
            samples = samples[:, :-ahead].copy()
            samples[self.late_channel] = late
        return samples.mean(axis=0, keepdims=True) if self.mixed else samples


def lined_up(recording: Recording) -> Sound:
    """Take out the latency between two channels, as from a digital link or the echo of a call.

    It is the highest peak of their cross-correlation (GCC-PHAT) over some long excerpts. delay.py
    follows what is left, and its jumps.
    """
    sound = Sound(recording)
    if len(recording.channels) != 2:
        return sound
    length = round(recording.duration_s * RATE_HZ)
    count = int(np.clip(length // EXCERPT, 1, EXCERPTS))
    whitened = np.zeros(EXCERPT // 2 + 1, np.complex64)
    taper = np.hanning(EXCERPT).astype(np.float32)
    for first in np.linspace(0, max(length - EXCERPT, 0), count).astype(int).tolist():
        one, other = fft.rfft(sound.read(first, first + EXCERPT) * taper)[:, LATENCY_BINS]
        cross = other * one.conj()
        whitened[LATENCY_BINS] += cross / (np.abs(cross) + TINY)
    heights = np.abs(np.roll(fft.irfft(whitened), LONGEST_LATENCY)[: 2 * LONGEST_LATENCY + 1])
    latency = int(heights.argmax()) - LONGEST_LATENCY
    plain = heights.max() > PLAIN_PEAK * np.sqrt(np.mean(heights**2))
    return replace(sound, latency=latency) if plain and abs(latency) > SHORTEST_LATENCY else sound
