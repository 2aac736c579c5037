"""The second pass over the recording: every speaker's logits, chunk by chunk."""

from collections.abc import Sequence

import numpy as np

from annotator.audio.recording import Recording
from annotator.diarization.chunks import CHUNK_FRAMES, HOP_S, chunk_count, over_chunks
from annotator.diarization.cues import Cues, gather_cues
from annotator.diarization.delay import Delays
from annotator.diarization.evidence import MARGIN_FRAMES, chunk_evidence
from annotator.diarization.network import DILATIONS, speech_logits
from annotator.diarization.outages import Outages
from annotator.diarization.profiles import Profiles, build_profiles
from annotator.diarization.survey import CELL_S, survey
from annotator.model.spans import Indices, Spans, as_spans, contains, covered_s, runs
from annotator.progress import Progress, part
from annotator.spatial.stft import Floats

SILENT_LOGIT = -10.0
SECOND_VOICE_COST = 2.0
"""In one channel, doubt about who speaks would otherwise come out as both speaking."""


def listen(
    recording: Recording,
    indices: Sequence[int],
    delays: Delays,
    cues: Cues,
    profiles: Profiles,
    workers: int,
    progress: Progress,
) -> Floats:
    """`speech_logits` for the whole recording, silent outside the chunks with these indices."""
    shape = (len(profiles.spectra), 2, chunk_count(recording), CHUNK_FRAMES)
    logits = np.full(shape, SILENT_LOGIT, np.float32)
    spare = MARGIN_FRAMES - sum(DILATIONS)

    def one_chunk(place: int) -> None:
        evidence = chunk_evidence(recording, indices[place], delays, cues, profiles)
        logits[:, :, indices[place]] = speech_logits(evidence)[..., spare : spare + CHUNK_FRAMES]

    step = "Marking the speech"
    over_chunks(one_chunk, len(indices), workers=workers, progress=progress, step=step)
    return logits.reshape(*shape[:2], -1)


def listen_through(
    outages: Outages, logits: Floats, recording: Recording, workers: int, progress: Progress
) -> None:
    """Replace `logits` during the outages, learning how the other channels hear each speaker."""
    live = recording.select(np.delete(recording.channels, outages.channels).tolist())
    sample = survey(live, as_spans([]), workers=workers, progress=part(progress, 0, 0.4))
    sample = sample.outside(outages.spans)
    if not len(sample.speech.times_s):
        return
    cues = gather_cues(sample, Delays())
    speakers = sole_speaker([as_spans(runs(row > 0) * HOP_S) for row in logits[:, 0]], cues)
    heard = np.unique(speakers[speakers >= 0])
    if not len(heard):
        return
    profiles = build_profiles(cues, np.where(speakers >= 0, np.searchsorted(heard, speakers), -1))
    frames = np.flatnonzero(contains(outages.spans, np.arange(logits.shape[2]) * HOP_S))
    indices = np.unique(frames // CHUNK_FRAMES).tolist()
    again = listen(live, indices, Delays(), cues, profiles, workers, part(progress, 0.4, 1))
    if cues.channels == 1:
        speaking = again[:, 0]
        speaking[speaking < speaking.max(axis=0)] -= SECOND_VOICE_COST
    logits[..., frames] = SILENT_LOGIT
    logits[np.ix_(heard, np.arange(2), frames)] = again[..., frames]


def sole_speaker(speech: Sequence[Spans], cues: Cues) -> Indices:
    """For each moment, who fills it while nobody else speaks, or -1."""
    moments = cues.times_s[:, None] + [-CELL_S / 2, CELL_S / 2]
    filled = np.array([np.zeros(len(moments)), *(covered_s(spans, moments) for spans in speech)])
    alone = (filled.max(axis=0) > 0.7 * CELL_S) & (np.count_nonzero(filled, axis=0) == 1)
    return np.where(alone, filled.argmax(axis=0) - 1, -1)
