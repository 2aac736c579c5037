"""The second pass over the recording: how likely each speaker is to speak in each frame.

A network of dilated convolutions turns the evidence into two logits per speaker and frame: one for
speaking, brief pauses included, and one for making a sound. All logits here are shaped
(speakers, 2, frames). packaging/training/train_activity.py trains the network.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np

from annotator.audio.recording import Recording
from annotator.bundled import resource
from annotator.diarization.adaptive.chunks import CHUNK_FRAMES, HOP_S, chunk_count, over_chunks
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.evidence import chunk_evidence
from annotator.diarization.adaptive.features import MomentFeatures, extract_features
from annotator.diarization.adaptive.outages import Outages
from annotator.diarization.adaptive.sampling import CELL_S, sample_moments
from annotator.diarization.adaptive.speaker_models import SpeakerModels, fit_speaker_models
from annotator.inference.network import Network
from annotator.model.spans import Flags, Indices, Spans, as_spans, contains, covered_s, runs
from annotator.progress import Progress, part
from annotator.spatial.stft import Floats

ACTIVITY_NETWORK = Network(resource("models/activity.onnx"), version=1)
SILENT_LOGIT = -10.0
LEAN = 0.6  # towards speech: a reviewer sees a doubtful segment, but not a missing one
LEAST_TALK_S = 0.4
SECOND_VOICE_COST = 2.0
"""With one live channel, doubt about who speaks would otherwise come out as both speaking."""


def activity_logits(
    recording: Recording,
    delays: Delays,
    features: MomentFeatures,
    models: SpeakerModels,
    outages: Outages,
    *,
    workers: int,
    progress: Progress,
) -> Floats:
    """Return the logits of the whole recording. Where the first is positive, a person speaks."""
    end = 0.7 if outages.channels else 1.0
    every = range(chunk_count(recording))
    logits = _of_chunks(recording, every, delays, features, models, workers, part(progress, 0, end))
    if outages.channels:
        _bridge_outages(outages, logits, recording, workers, part(progress, end, 1))
    logits = logits[..., : ceil(recording.duration_s / HOP_S)]
    logits[:, 0] += LEAN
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


def _of_chunks(
    recording: Recording,
    indices: Sequence[int],
    delays: Delays,
    features: MomentFeatures,
    models: SpeakerModels,
    workers: int,
    progress: Progress,
) -> Floats:
    """Run the network on the chunks with these indices. All others are left silent."""
    shape = (len(models.spectra), 2, chunk_count(recording), CHUNK_FRAMES)
    logits = np.full(shape, SILENT_LOGIT, np.float32)

    def one_chunk(place: int) -> None:
        evidence = chunk_evidence(recording, indices[place], delays, features, models)
        (found,) = ACTIVITY_NETWORK.run({"evidence": evidence})
        margin = (found.shape[1] - CHUNK_FRAMES) // 2
        logits[:, :, indices[place]] = found[:, margin : margin + CHUNK_FRAMES].swapaxes(1, 2)

    step = "Marking the speech"
    over_chunks(one_chunk, len(indices), workers=workers, progress=progress, step=step)
    return logits.reshape(*shape[:2], -1)


def _bridge_outages(
    outages: Outages, logits: Floats, recording: Recording, workers: int, progress: Progress
) -> None:
    """Replace `logits` during the outages, after learning how the other channels hear everyone."""
    live = recording.select(np.delete(recording.channels, outages.channels).tolist())
    sample = sample_moments(live, as_spans([]), workers=workers, progress=part(progress, 0, 0.4))
    sample = sample.outside(outages.spans)
    if not len(sample.speech.times_s):
        return
    features = extract_features(sample, Delays())
    speakers = sole_speaker([as_spans(runs(row > 0) * HOP_S) for row in logits[:, 0]], features)
    heard = np.unique(speakers[speakers >= 0])
    if not len(heard):
        return
    renumbered = np.where(speakers >= 0, np.searchsorted(heard, speakers), -1)
    models = fit_speaker_models(features, renumbered)
    frames = np.flatnonzero(contains(outages.spans, np.arange(logits.shape[2]) * HOP_S))
    indices = np.unique(frames // CHUNK_FRAMES).tolist()
    again = _of_chunks(live, indices, Delays(), features, models, workers, part(progress, 0.4, 1))
    if features.channels == 1:
        speaking = again[:, 0]
        speaking[speaking < speaking.max(axis=0)] -= SECOND_VOICE_COST
    logits[..., frames] = SILENT_LOGIT
    logits[np.ix_(heard, np.arange(2), frames)] = again[..., frames]
