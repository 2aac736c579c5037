"""What the schemes share: the grid of frames, who talks in each, and spatial filtering."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.spans import Flags, Indices
from annotator.spatial.covariance import TINY, Matrices
from annotator.spatial.stft import Floats, Spectra, stft

RATE_HZ = 16_000
ONSET_S = 0.08
REVERBERATION_S = 0.25

FRAMES_PER_SAMPLE = 4

LOADING = 1e-4


@dataclass(frozen=True)
class Grid:
    """One grid of STFT frames for a whole recording, so that separate blocks join seamlessly.

    Frame i ends at sample (i + 1) * hop, so even sample 0 lies under a full set of frames.
    """

    size: int

    @property
    def hop(self) -> int:
        return self.size // FRAMES_PER_SAMPLE

    def frames_in(self, duration_s: float) -> int:
        return round(duration_s * RATE_HZ / self.hop)

    def over(self, samples: range) -> range:
        """Return the frames that hold any of these samples."""
        return range(samples.start // self.hop, (samples.stop - 1) // self.hop + FRAMES_PER_SAMPLE)

    def under(self, frames: range) -> range:
        """Return the samples that any of these frames hold."""
        return range((frames.start + 1) * self.hop - self.size, frames.stop * self.hop)

    def centres_s(self, frame_count: int) -> NDArray[np.float64]:
        return (np.arange(1, frame_count + 1) * self.hop - self.size / 2) / RATE_HZ

    def spectra(self, recording: Recording, frames: range) -> Spectra:
        """Read these frames from a recording, shaped (channels, frames, bins)."""
        under = self.under(frames)
        samples = recording.read(under.start / RATE_HZ, under.stop / RATE_HZ, rate_hz=RATE_HZ)
        return stft(samples, self.size, self.hop)


def sample_range(start_s: float, end_s: float) -> range:
    return range(round(start_s * RATE_HZ), round(end_s * RATE_HZ))


@dataclass(frozen=True)
class Activity:
    """Who talks in each frame. Both arrays are shaped (speakers, frames)."""

    speaking: Flags
    audible: Flags
    """`speaking`, widened by onsets and reverberation, and by unassigned and excluded time."""

    @classmethod
    def at(cls, annotation: Annotation, times_s: NDArray[np.float64]) -> Activity:
        """Look up who talks at each of these times."""
        reach = np.array([-ONSET_S, REVERBERATION_S])
        unknown = (*annotation.of_kind(Kind.UNASSIGNED), *annotation.of_kind(Kind.EXCLUDED))
        anybody = [tier.spans + reach for tier in unknown]
        speaking = np.zeros((len(annotation.speakers), len(times_s)), bool)
        audible = speaking.copy()
        for row, tier in enumerate(annotation.speakers):
            speaking[row] = spans.contains(tier.spans, times_s)
            audible[row] = spans.contains(spans.union(tier.spans + reach, *anybody), times_s)
        return cls(speaking, audible)

    @property
    def alone(self) -> Flags:
        """The frames in which each speaker talks and nobody else is audible."""
        return self.speaking & (self.audible.sum(axis=0) == 1)

    @property
    def silent(self) -> Flags:
        """The frames in which nobody is audible."""
        return self.audible.sum(axis=0) == 0

    @property
    def clearest(self) -> Flags:
        """Each speaker's frames alone or, for one who is never alone, all their frames."""
        alone = self.alone
        return np.where(alone.any(axis=1, keepdims=True), alone, self.speaking)

    def packed(self, frames: Indices) -> bytes:
        """Return the activity in some frames as bytes, which can be compared and hashed."""
        return np.stack([self.speaking[:, frames], self.audible[:, frames]]).tobytes()

    @classmethod
    def unpacked(cls, packed: bytes, *, speakers: int) -> Activity:
        return cls(*np.frombuffer(packed, bool).reshape(2, speakers, -1))


@dataclass(frozen=True)
class Observation:
    """A scheme's input: an excerpt of the mixture, and who talks in each of its frames."""

    spectra: Spectra
    """Shaped (channels, frames, bins)."""
    activity: Activity
    wanted: int
    """How many frames to separate. They come first, and the rest are only for learning."""
    probabilities: Floats | None = None
    """The papers' p_j(l), shaped (speakers, frames), where an estimator has just made them."""


def speaker_sets(active: Flags) -> Iterator[tuple[Indices, Indices]]:
    """Yield each set of speakers that occurs in (speakers, frames), with its frames."""
    sets, which = np.unique(active.T, axis=0, return_inverse=True)
    for index, members in enumerate(sets):
        yield np.flatnonzero(members), np.flatnonzero(which == index)


def diagonally_loaded(covariances: Matrices) -> Matrices:
    """Add a little of the covariances' mean power to their diagonal, so that they invert."""
    channels = covariances.shape[-1]
    mean_power = np.linalg.trace(covariances).real[..., None, None] / channels
    return covariances + (LOADING * mean_power + TINY) * np.eye(channels)


def apply_filters(filters: Matrices, spectra: Spectra) -> Spectra:
    """Filter (channels, frames, bins) by (bins, speakers, channels) to (speakers, frames, bins)."""
    by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1))
    return (filters.astype(np.complex64) @ by_bin).transpose(1, 2, 0)
