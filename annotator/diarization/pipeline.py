"""Diarizing a whole recording: sample it, find the speakers, then listen for each of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from annotator.audio.quality.crosstalk import hear_only_their_own
from annotator.audio.recording import Recording
from annotator.diarization import doubts
from annotator.diarization.chunks import HOP_S, chunk_count
from annotator.diarization.cues import gather_cues
from annotator.diarization.delay import track_delay
from annotator.diarization.finding import find_speakers
from annotator.diarization.listening import listen, listen_through, sole_speaker
from annotator.diarization.ordering import own_channels
from annotator.diarization.outages import NO_OUTAGES, find_outages
from annotator.diarization.profiles import build_profiles
from annotator.diarization.segments import find_segments
from annotator.diarization.speakers import Hints
from annotator.diarization.survey import survey
from annotator.model.annotation import Segment, Tier
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import Indices, runs, union
from annotator.progress import Progress, part
from annotator.spatial.stft import Floats

MOST_CHANNELS = 8
LEAST_TALK_S = 0.4
LEAN = 0.6  # towards speech: a reviewer sees a doubtful segment, but not a missing one


@dataclass(frozen=True)
class Result:
    """Speakers are in channel order if each has a microphone, else in order of appearance."""

    segments: list[tuple[Segment, ...]]
    activity: Floats
    """The probability of speech, shaped (speakers, frames of HOP_S)."""
    doubts: tuple[str, ...]
    own_microphones: bool = False


# The threads share out chunks, so the matrix library must not start more of its own.
@threadpool_limits.wrap(limits=1)
def diarize(
    recording: Recording,
    settings: DiarizationSettings,
    corrected: Sequence[Tier],
    *,
    workers: int,
    progress: Progress,
) -> Result:
    """Learns from the speakers' tiers in `corrected`. One channel gives one speaker."""
    recording = _with_few_channels(recording)
    checked = [
        tier.spans[[segment.checked or segment.locked for segment in tier.segments]]
        for tier in corrected
    ]
    sample = survey(recording, union(*checked), workers=workers, progress=part(progress, 0, 0.3))
    outages = NO_OUTAGES if recording.is_call else find_outages(sample.levels_db)
    is_call = not outages.channels and hear_only_their_own(sample.levels_db)
    sample = sample.outside(outages.spans)
    if not len(sample.speech.times_s):
        return Result([], np.zeros((0, 0), np.float32), (doubts.NO_SPEECH,))
    delays = track_delay(sample.lags)
    cues = gather_cues(sample, delays)
    del sample

    current = sole_speaker([tier.spans for tier in corrected], cues)
    hints = Hints(np.where(sole_speaker(checked, cues) == current, current, -1), current)
    fewest = cues.channels if is_call else 1
    found = find_speakers(cues, hints if current.max() >= 0 else None, settings, fewest)
    profiles = build_profiles(cues, found.speakers.of_moments, found.moves_s)
    end = 0.7 if outages.channels else 1.0
    every = range(chunk_count(recording))
    logits = listen(recording, every, delays, cues, profiles, workers, part(progress, 0.3, end))
    if outages.channels:
        listen_through(outages, logits, recording, workers, part(progress, end, 1))
    logits = logits[..., : ceil(recording.duration_s / HOP_S)]
    logits[:, 0] += LEAN

    speaking = logits[:, 0] > 0
    channels = own_channels(cues, found.speakers.of_moments, delays)
    order = np.argsort(_first_heard(speaking) if channels is None else channels, kind="stable")
    if settings.count is None:
        order = order[speaking[order].sum(axis=1) * HOP_S >= LEAST_TALK_S]
    activity = expit(logits[order, 0])
    reasons = [
        *doubts.about_speakers(found, settings),
        *doubts.about_outages(outages, recording.channels, recording.duration_s),
        *doubts.about_activity(activity, settings.count if cues.channels > 1 else None),
    ]
    return Result(
        find_segments(logits[order], recording.duration_s),
        activity,
        tuple(reasons),
        channels is not None,
    )


def _with_few_channels(recording: Recording) -> Recording:
    """The cost grows with the square of the channels, and more than a few add little."""
    channels = recording.channels
    if len(channels) <= MOST_CHANNELS:
        return recording
    spread = np.linspace(0, len(channels), MOST_CHANNELS, endpoint=False).astype(int)
    return recording.select([channels[index] for index in spread])


def _first_heard(speaking: np.ndarray) -> Indices:
    """The first frame of each speaker's first stretch that is too long to be a slip."""
    stretches = [runs(row) for row in speaking]
    starts = [found[np.diff(found)[:, 0] * HOP_S > 0.2, 0] for found in stretches]
    return np.array([first.min(initial=speaking.shape[1]) for first in starts])
