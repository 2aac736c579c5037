"""The second pass over the recording: how likely each speaker is to speak in each frame.

A convolutional network turns the evidence into two logits per speaker and frame: one for speaking,
brief pauses included, and one for making a sound. All logits here are shaped (speakers, 2, frames).
packaging/training/train_activity.py trains the network.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np

from annotator.bundled import resource
from annotator.diarization.adaptive.chunks import CHUNK_FRAMES, HOP_S
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.evidence import MARGIN_FRAMES, chunk_evidence
from annotator.diarization.adaptive.features import MomentFeatures, extract_features
from annotator.diarization.adaptive.outages import Outage
from annotator.diarization.adaptive.sampling import CELL_S, sample_moments
from annotator.diarization.adaptive.sound import Sound
from annotator.diarization.adaptive.speaker_models import SpeakerModels, fit_speaker_models
from annotator.diarization.chunked import over_chunks
from annotator.inference.network import Network
from annotator.model.spans import (
    Flags,
    Indices,
    Spans,
    as_spans,
    contains,
    covered_s,
    runs,
    union,
)
from annotator.progress import Progress, part
from annotator.spatial.stft import Floats

ACTIVITY_NETWORK = Network(resource("models/activity.onnx"), version=2)
SILENT_LOGIT = -10.0
LEAN = 0.5  # towards speech: a reviewer sees a doubtful segment sooner than a missing one
LEAST_TALK_S = 0.4


@dataclass(frozen=True)
class Listener:
    """A sound, with all that the first pass learned of it."""

    sound: Sound
    delays: Delays
    features: MomentFeatures
    models: SpeakerModels

    def logits(self, spans: Spans, *, workers: int, progress: Progress) -> Floats:
        """Return the logits of the whole sound, which are silent outside `spans`.

        Where the first is positive, a person speaks.
        """
        count = ceil(self.sound.duration_s / HOP_S)
        wanted = contains(spans, (np.arange(count) + 0.5) * HOP_S)
        logits = np.full((len(self.models.spectra), 2, count), SILENT_LOGIT, np.float32)
        # A chunk in which people change seats is heard twice, once for each arrangement.
        moves = np.round(self.models.moves_s / HOP_S).astype(int).clip(0, count)
        edges = np.unique([*range(0, count, CHUNK_FRAMES), *moves, count]).tolist()
        pieces = [(first, last) for first, last in pairwise(edges) if wanted[first:last].any()]

        def one_piece(place: int) -> None:
            first, last = pieces[place]
            index, inside = divmod(first, CHUNK_FRAMES)
            seated_s = (first + last) / 2 * HOP_S
            evidence = chunk_evidence(
                self.sound, index, seated_s, self.delays, self.features, self.models
            )
            (found,) = ACTIVITY_NETWORK.run({"evidence": evidence})
            found = found[:, MARGIN_FRAMES + inside :][:, : last - first]
            logits[..., first:last] = found.swapaxes(1, 2)

        step = "Marking the speech"
        over_chunks(one_piece, len(pieces), workers=workers, progress=progress, step=step)
        logits[:, 0] += LEAN
        logits[..., ~wanted] = SILENT_LOGIT
        return logits


def says_anything(logits: Floats) -> Flags:
    """Flag the speakers who talk for longer than a stray noise lasts."""
    return np.count_nonzero(logits[:, 0] > 0, axis=1) * HOP_S >= LEAST_TALK_S


def sole_speaker(speech: Sequence[Spans], features: MomentFeatures) -> Indices:
    """Return, for each moment, who fills it while nobody else speaks, or -1."""
    moments = features.times_s[:, None] + [-CELL_S / 2, CELL_S / 2]
    filled = np.array([np.zeros(len(moments)), *(covered_s(spans, moments) for spans in speech)])
    alone = (filled.max(axis=0) > 0.7 * CELL_S) & (np.count_nonzero(filled, axis=0) == 1)
    return np.where(alone, filled.argmax(axis=0) - 1, -1)


def what_remains(sound: Sound, outage: Outage) -> Sound:
    """Return the sound as it is during an outage: its other channels, or the mix of all."""
    if not outage.failing:
        return Sound(sound.recording, mixed=True)
    live = np.delete(sound.recording.channels, outage.failing).tolist()
    return Sound(sound.recording.select(live))


def bridge_outage(
    outage: Outage, logits: Floats, whole: Listener, *, workers: int, progress: Progress
) -> None:
    """Replace `logits` during an outage, after learning how everyone sounds in what remains."""
    sound = what_remains(whole.sound, outage)
    speech = [as_spans(runs(row > 0) * HOP_S) for row in logits[:, 0]]
    played = np.flatnonzero(whole.models.loudspeakers).tolist()
    for row in played:  # It plays on under the people's speech, which is theirs all the same.
        others = np.delete(logits[:, 0], row, axis=0).max(axis=0)
        speech[row] = as_spans(runs((logits[row, 0] > 0) & (others < 0)) * HOP_S)
    sample = sample_moments(
        sound, union(*speech), dense=True, workers=workers, progress=part(progress, 0, 0.4)
    )
    sample = sample.outside(outage.spans)
    if not len(sample.speech.times_s):
        return
    features = extract_features(sample, Delays())
    speakers = sole_speaker(speech, features)
    heard = np.unique(speakers[speakers >= 0])
    if not len(heard):
        return
    models = fit_speaker_models(
        features, np.where(speakers >= 0, np.searchsorted(heard, speakers), -1)
    )
    models = replace(models, loudspeakers=whole.models.loudspeakers[heard])
    again = Listener(sound, Delays(), features, models).logits(
        outage.spans, workers=workers, progress=part(progress, 0.4, 1)
    )
    during = contains(outage.spans, (np.arange(logits.shape[2]) + 0.5) * HOP_S)
    logits[..., during] = SILENT_LOGIT
    for row, own in zip(heard.tolist(), again, strict=True):
        logits[row][:, during] = own[:, during]
