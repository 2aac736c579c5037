"""The diarizer's own view of a training scene, beside the truth about who speaks in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from annotator.diarization.adaptive.chunks import CHUNK_FRAMES, CHUNK_S, HOP_S, RATE_HZ
from annotator.diarization.adaptive.clustering import overcluster
from annotator.diarization.adaptive.delay import Delays, track_delay
from annotator.diarization.adaptive.evidence import MARGIN_FRAMES, chunk_evidence
from annotator.diarization.adaptive.features import MomentFeatures, extract_features, membership
from annotator.diarization.adaptive.sampling import sample_moments
from annotator.diarization.adaptive.sound import Sound, lined_up
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.inference.network import NamedArrays, stacked
from annotator.model.settings import Method
from annotator.model.spans import Indices, as_spans
from annotator.progress import silent
from training.render import Scene

STEP_S = 0.01
FEWEST_MOMENTS = 8
CHUNKS_PER_SCENE = 5
LOUDSPEAKER_WEIGHT = 0.15  # It is often inaudible under the speech, and only its gist matters.

type Example = tuple[np.ndarray, np.ndarray]
"""A chunk's evidence, shaped (speakers, frames, measures), and for each speaker and frame the two
targets and their weight."""


@dataclass(frozen=True)
class InMemory:
    """As much of a `Recording` as the diarizer uses, for samples at its own rate."""

    audio: np.ndarray

    @property
    def channels(self) -> range:
        return range(len(self.audio))

    @property
    def duration_s(self) -> float:
        return self.audio.shape[1] / RATE_HZ

    def select(self, channels: Sequence[int]) -> Self:
        return replace(self, audio=self.audio[list(channels)])

    def read(self, start_s: float, end_s: float, *, rate_hz: int) -> np.ndarray:
        first, last = round(start_s * rate_hz), round(end_s * rate_hz)
        out = np.zeros((len(self.audio), last - first), np.float32)
        inside = self.audio[:, max(first, 0) : max(last, 0)]
        out[:, max(-first, 0) :][:, : inside.shape[1]] = inside
        return out


@dataclass
class FirstPass:
    """What the diarizer knows of a scene before either network has run, and the truth."""

    sound: Sound
    delays: Delays
    features: MomentFeatures
    labels: np.ndarray
    has_loudspeaker: bool

    def speaking(self, swap_s: float | None = None) -> np.ndarray:
        """Return the share of each moment in which each source is heard: (sources, moments).

        After `swap_s` the first two are exchanged, so that a row follows a seat.
        """
        times_s = self.features.times_s
        shares = np.mean([labels_at(self.labels, times_s + at) > 0 for at in (-0.08, 0, 0.08)], 0)
        if self.has_loudspeaker:
            shares[-1] *= ~shares[:-1].any(axis=0)
        if swap_s:
            shares[:2, times_s > swap_s] = shares[1::-1, times_s > swap_s]
        return shares


def labels_at(labels: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Look up a scene's labels at these times. Outside it, all is silent."""
    steps = np.floor(times_s / STEP_S).astype(int)
    return labels[:, steps.clip(0, labels.shape[1] - 1)] * (steps >= 0) * (steps < labels.shape[1])


def first_pass(scene: Scene, sound: Sound, kept: Any, *, dense: bool = False) -> FirstPass | None:
    """Sample a scene, and keep the moments whose times `kept` flags. None if too few are left."""
    sample = sample_moments(sound, as_spans([]), dense=dense, workers=1, progress=silent)
    sample = replace(sample, speech=sample.speech.where(kept(sample.speech.times_s)))
    if len(sample.speech.times_s) < FEWEST_MOMENTS:
        return None
    delays, labels = track_delay(sample.lags), scene.labels.copy()
    if scene.is_call:  # The person on the late channel is read ahead with it.
        ahead = round(abs(sound.latency) / RATE_HZ / STEP_S)
        labels[sound.late_channel] = np.roll(labels[sound.late_channel], -ahead)
    return FirstPass(sound, delays, extract_features(sample, delays), labels, scene.has_loudspeaker)


def heard_whole(scene: Scene, rng: np.random.Generator) -> FirstPass | None:
    """Sample a scene, at times as thinly as a long recording is."""
    share, sound = rng.choice([1, 1, 0.6, 0.3]), lined_up(InMemory(scene.audio))
    return first_pass(scene, sound, lambda times_s: rng.random(len(times_s)) < share)


def activity_examples(
    scene: Scene, seen: FirstPass, rng: np.random.Generator
) -> Iterator[tuple[NamedArrays, Example]]:
    """Yield chunks of a scene, with speaker models that were fitted to the true speakers.

    Some scenes are also heard through one channel: as in an outage, or with everyone as one.
    """
    features, chunks = seen.features, np.arange(seen.sound.chunk_count)
    members = membership(overcluster(features.seat_vectors(), features.times_s, Method.MAX_CORR))
    held = members @ seen.speaking(scene.swap_s).T / members.sum(axis=1, keepdims=True)
    mixed = (2 * held.max(axis=1) - held.sum(axis=1) < 0.45) & (rng.random(len(held)) < 0.75)
    speakers = np.where(mixed, -1, held.argmax(axis=1))[members.argmax(axis=0)]
    if scene.has_loudspeaker and rng.random() < 0.15:  # It went unnoticed.
        speakers[speakers == len(scene.labels) - 1] = -1
    if scene.swap_s:
        moved = (features.times_s > scene.swap_s) & np.isin(speakers, [0, 1])
        speakers, chunks = (
            np.where(moved, 1 - speakers, speakers),
            chunks[chunks != scene.swap_s // CHUNK_S],
        )
    yield from _chunks(seen, speakers, chunks, (scene.swap_s,) if scene.swap_s else (), rng)

    mode, whole = rng.random(), InMemory(scene.audio)
    one = Sound(whole, mixed=True) if rng.random() < 0.55 else Sound(whole.select([0]))
    if mode < 0.25 and len(chunks) > 4 and not (scene.swap_s or seen.sound.latency):
        lost = rng.integers(2, len(chunks) - 1)
        if alone := first_pass(scene, one, lambda times_s: times_s < lost * CHUNK_S, dense=True):
            speaking = alone.speaking()
            sole = (speaking.max(axis=0) > 0.9) & (np.count_nonzero(speaking, axis=0) == 1)
            yield from _chunks(
                alone, np.where(sole, speaking.argmax(0), -1), chunks[lost:], (), rng
            )
    elif mode > 0.93 and not (scene.has_loudspeaker or seen.sound.latency):
        as_one = replace(scene, labels=scene.labels.max(axis=0, keepdims=True), is_call=False)
        if alone := first_pass(as_one, one, np.isfinite):
            yield from _chunks(alone, np.zeros(len(alone.features.times_s), int), chunks, (), rng)


def _chunks(
    seen: FirstPass,
    speakers: Indices,
    indices: Indices,
    moves_s: tuple[float, ...],
    rng: np.random.Generator,
) -> Iterator[tuple[NamedArrays, Example]]:
    present = np.unique(speakers[speakers >= 0])
    if not len(present):
        return
    plays = seen.has_loudspeaker and present[-1] == len(seen.labels) - 1
    models = fit_speaker_models(
        seen.features,
        np.where(speakers >= 0, np.searchsorted(present, speakers), -1),
        moves_s,
        loudspeaker=len(present) - 1 if plays else None,
    )
    indices = indices[(indices + 0.3) * CHUNK_S < seen.sound.duration_s]
    for index in rng.permutation(indices)[:CHUNKS_PER_SCENE].tolist():
        seated_s = (index + 0.5) * CHUNK_S
        named = chunk_evidence(seen.sound, index, seated_s, seen.delays, seen.features, models)
        evidence = stacked(named)
        frames = np.arange(evidence.shape[1]) + index * CHUNK_FRAMES - MARGIN_FRAMES
        states = [labels_at(seen.labels[present], (frames + at) * HOP_S) for at in (0.25, 0.75)]
        targets = np.mean([np.stack([s > 0, s > 1, s >= 0], -1) for s in states], axis=0)
        targets[models.loudspeakers, :, 2] = LOUDSPEAKER_WEIGHT
        if np.isfinite(evidence).all():
            yield named, (evidence.astype(np.float16), targets.astype(np.float16))
