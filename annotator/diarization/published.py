"""The papers' own method from end to end, with nothing learned.

The feature, the estimators and the counting are in the package `spatial`. Both papers take 20 s at
once. Here the anchors are chosen in an even sample of the frames, and every frame is then compared
with them.
"""

from math import ceil

import numpy as np

from annotator.audio.recording import Recording
from annotator.diarization import doubts
from annotator.diarization.chunked import over_chunks, with_few_channels
from annotator.diarization.merge import Detection
from annotator.model.annotation import Segment, Tier, default_name
from annotator.model.session import Session
from annotator.model.settings import MAX_SPEAKERS, Method
from annotator.model.spans import Indices, runs
from annotator.progress import Progress, part
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import BETA, EPSILON, eigenvalue_count, estimate
from annotator.spatial.ratios import (
    AVERAGED_FRAMES,
    GUARD_FRAMES,
    HOP,
    RATE_HZ,
    SIZE,
    ratio_features,
)
from annotator.spatial.stft import Floats, power, stft

HOP_S = HOP / RATE_HZ
CHUNK_FRAMES = 500
SAMPLE_SIZE = 2000
# The Simplex-EVD paper zeroes the probabilities "where low activity is detected",
# and does not say how.
ABOVE_NOISE_DB = 6.0
BELOW_SPEECH_DB = 20.0


def diarize_as_published(
    recording: Recording, session: Session, *, workers: int, force_count: bool, progress: Progress
) -> Detection:
    """Diarize two channels or more. Corrections teach it nothing, and a given count is kept."""
    recording, method = with_few_channels(recording), session.settings.method
    frames = ceil(recording.duration_s / HOP_S)
    chunks, stride = ceil(frames / CHUNK_FRAMES), ceil(frames / SAMPLE_SIZE)

    def measured(index: int) -> tuple[Indices, Floats, Floats]:
        """Return a chunk's frames, their features and their levels. Frames centre on their hops."""
        reach = AVERAGED_FRAMES // 2
        own = np.arange(index * CHUNK_FRAMES, min((index + 1) * CHUNK_FRAMES, frames))
        first = (own[0] - reach) * HOP - (SIZE - HOP) // 2
        last = first + (len(own) + 2 * reach - 1) * HOP + SIZE
        spectra = stft(recording.read(first / RATE_HZ, last / RATE_HZ, rate_hz=RATE_HZ), SIZE, HOP)
        levels_db = 10 * np.log10(power(spectra[:, reach:-reach]).sum(axis=(0, 2)) + TINY)
        return own, ratio_features(spectra, method)[reach:-reach], levels_db

    def sampled(index: int) -> tuple[Floats, Floats]:
        own, features, levels_db = measured(index)
        return features[own % stride == 0], levels_db

    parts = over_chunks(
        sampled, chunks, workers=workers, progress=part(progress, 0, 0.5), step="Sampling"
    )
    sample, levels_db = map(np.concatenate, zip(*parts, strict=True))
    noise_db, speech_db = np.percentile(levels_db, [2, 95])
    active = levels_db > max(noise_db + ABOVE_NOISE_DB, speech_db - BELOW_SPEECH_DB)
    times = np.flatnonzero(active[::stride]) * stride
    if len(times) <= max(GUARD_FRAMES + 1, MAX_SPEAKERS):
        return doubts.nobody_speaks(HOP_S)
    sample = sample[active[::stride]]
    count = session.settings.count or min(eigenvalue_count(sample), MAX_SPEAKERS)
    weights = estimate(method, sample, count, times=times, guard=GUARD_FRAMES).weights

    estimates = over_chunks(
        lambda index: measured(index)[1] @ weights,
        chunks,
        workers=workers,
        progress=part(progress, 0.5, 1),
        step="Marking the speech",
    )
    probabilities = np.concatenate(estimates).T.clip(0) * active
    threshold = EPSILON  # by which the Max-Corr paper gives a frame to a speaker, in its (18)
    if method is Method.SIMPLEX_EVD:
        probabilities, threshold = probabilities / (probabilities.sum(axis=0) + TINY), BETA
    leads = (probabilities == probabilities.max(axis=0)) & (probabilities > threshold)
    probabilities = probabilities[np.argsort(leads.argmax(axis=1), kind="stable")]
    tiers = tuple(
        Tier(default_name(index), segments=_segments(own, threshold, recording.duration_s))
        for index, own in enumerate(probabilities)
    )
    speaking = (probabilities > threshold).astype(np.float32)
    return Detection(
        tiers, probabilities, tuple(doubts.about_activity(speaking, HOP_S, count)), HOP_S
    )


def _segments(probabilities: Floats, threshold: float, duration_s: float) -> tuple[Segment, ...]:
    """Apply the threshold. A segment is sure once its speaker holds half of some frame."""
    return tuple(
        Segment(
            round(first * HOP_S, 3),
            min(round(last * HOP_S, 3), duration_s),
            confidence=round(min(2 * float(probabilities[first:last].max()), 1), 3),
        )
        for first, last in runs(probabilities > threshold).tolist()
    )
