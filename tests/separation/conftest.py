"""Small rooms in which synthetic voices talk, with each voice's image at every microphone."""

from typing import NamedTuple

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from annotator.audio.recording import Recording, open_recording
from annotator.model.annotation import Annotation, Segment, Tier

RATE_HZ = 16000
TWO_PEOPLE = (((0.5, 3.0), (6.5, 9.0)), ((3.6, 6.0), (7.5, 10.5)))


class Scene(NamedTuple):
    recording: Recording
    annotation: Annotation
    images: np.ndarray
    """Shaped (speakers, microphones, samples)."""

    def sdr_db(self, voices, microphones, start_s=0.0, end_s=None):
        """Return how close each voice is to its image, in a stretch of time."""
        stretch = slice(round(start_s * RATE_HZ), end_s and round(end_s * RATE_HZ))
        wanted = self.images[range(len(microphones)), microphones][:, stretch]
        error = voices[:, stretch] - wanted
        return 10 * np.log10((np.sum(wanted**2, 1) + 1e-12) / (np.sum(error**2, 1) + 1e-12))


def voice(speaker, turns, time_s):
    pitch_hz = (105 + 47 * speaker) * (1 + 0.04 * np.sin(2 * time_s + speaker))
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    sound = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 19))
    loudness = sum(
        np.interp(time_s, [start, start + 0.03, end - 0.03, end], [0, 1, 1, 0])
        for start, end in turns
    )
    return 0.05 * sound * loudness * (1.2 + np.sin(19 * time_s + speaker))


def responses(random, speakers, microphones, lapels):
    taps = random.normal(0, 0.03, (speakers, microphones, 400)) * np.exp(-np.arange(400) / 100)
    for speaker, microphone in np.ndindex(speakers, microphones):
        taps[speaker, microphone, random.integers(12)] += 1
        taps[speaker, microphone] *= 0.3 if lapels and speaker != microphone else 1
    return taps


@pytest.fixture
def scene(tmp_path):
    def render(turns=TWO_PEOPLE, *, microphones=2, lapels=True, seconds=11.0, moves_s=(), gain=1):
        random = np.random.default_rng(3)
        time_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
        dry = np.array([voice(speaker, own, time_s) for speaker, own in enumerate(turns)])
        images = sum(
            fftconvolve(
                (dry * (np.digitize(time_s, moves_s) == pose))[:, None],
                responses(random, len(turns), microphones, lapels),
                axes=2,
            )[..., : len(time_s)]
            for pose in range(len(moves_s) + 1)
        )
        gains = np.reshape(gain, (-1, 1))
        mixture = (images.sum(axis=0) + random.normal(0, 2e-4, images.shape[1:])) * gains
        soundfile.write(tmp_path / "visit.wav", mixture.T, RATE_HZ, "FLOAT")
        tiers = tuple(
            Tier(name, segments=tuple(Segment(*span) for span in own))
            for name, own in zip("ABCDEF", turns, strict=False)
        )
        recording = open_recording([tmp_path / "visit.wav"])
        return Scene(recording, Annotation(seconds, tiers), images * gains)

    return render
