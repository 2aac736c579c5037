"""Telling speakers apart by where they sit: sample the recording, find them, then mark each."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from annotator.audio.quality.channel_pairs import hear_only_their_own
from annotator.audio.recording import Recording
from annotator.diarization import doubts
from annotator.diarization.adaptive.activity import activity_logits, says_anything, sole_speaker
from annotator.diarization.adaptive.chunks import HOP_S
from annotator.diarization.adaptive.clustering import Clustering, find_speakers
from annotator.diarization.adaptive.delay import track_delay
from annotator.diarization.adaptive.features import MomentFeatures, extract_features
from annotator.diarization.adaptive.merge_model import MomentLabels
from annotator.diarization.adaptive.ordering import Microphones, first_heard, own_channels
from annotator.diarization.adaptive.outages import NO_OUTAGES, find_outages
from annotator.diarization.adaptive.sampling import sample_moments
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.diarization.merge import Detection
from annotator.diarization.segments import find_segments
from annotator.model.annotation import Tier, default_name
from annotator.model.session import Session
from annotator.model.spans import Spans, union
from annotator.progress import Progress, part

MOST_CHANNELS = 8


def diarize_by_seat(
    recording: Recording, session: Session, *, workers: int, force_count: bool, progress: Progress
) -> Detection:
    """Diarize two channels or more, and learn from the session's corrections."""
    recording, settings = _with_few_channels(recording), session.settings
    corrected = session.annotation.speakers if session.corrected else ()
    checked = [t.spans[[s.checked or s.locked for s in t.segments]] for t in corrected]

    sample = sample_moments(
        recording, union(*checked), workers=workers, progress=part(progress, 0, 0.3)
    )
    outages = NO_OUTAGES if recording.is_call else find_outages(sample.levels_db)
    is_call = not outages.channels and hear_only_their_own(sample.levels_db)
    sample = sample.outside(outages.spans)
    if not len(sample.speech.times_s):
        return doubts.nobody_speaks(HOP_S)
    delays = track_delay(sample.lags)
    features = extract_features(sample, delays)
    del sample  # Its sound would add to the peak of memory.

    labels = _moment_labels(corrected, checked, features)
    fewest = features.channels if is_call else 1
    found = find_speakers(features, labels, settings, fewest=fewest, force_count=force_count)
    models = fit_speaker_models(features, found.speakers, found.moves_s)
    logits = activity_logits(
        recording,
        delays,
        features,
        models,
        outages,
        workers=workers,
        progress=part(progress, 0.3, 1),
    )

    listed = says_anything(logits) | (settings.count is not None)
    channels, microphones = own_channels(features, found, delays)
    if not listed.all():  # The others' places no longer match their channels.
        microphones = min(microphones, Microphones.LIKELY_OWN)
    by_channel = microphones is not Microphones.SHARED
    order = np.argsort(channels if by_channel else first_heard(logits[:, 0] > 0), kind="stable")
    logits = logits[order[listed[order]]]
    activity = expit(logits[:, 0])
    segments = find_segments(logits, HOP_S, recording.duration_s)
    expected = found.size if found.plain_count else settings.count
    reasons = (
        *doubts.about_seats(found.moves_s),
        *_about_count(found, settings.count),
        *doubts.about_outages(outages.channels, outages.spans, recording),
        *doubts.about_activity(activity, HOP_S, expected),
    )
    tiers = tuple(Tier(default_name(index), segments=own) for index, own in enumerate(segments))
    return Detection(tiers, activity, reasons, HOP_S, microphones is Microphones.OWN, by_channel)


def _with_few_channels(recording: Recording) -> Recording:
    """Keep a few evenly spread channels. More add little, and the cost grows with their square."""
    channels = recording.channels
    if len(channels) <= MOST_CHANNELS:
        return recording
    spread = np.linspace(0, len(channels), MOST_CHANNELS, endpoint=False).astype(int)
    return recording.select([channels[index] for index in spread])


def _moment_labels(
    corrected: Sequence[Tier], checked: Sequence[Spans], features: MomentFeatures
) -> MomentLabels | None:
    """Return who the corrected tiers say speaks in each moment, or None if they cover none."""
    current = sole_speaker([tier.spans for tier in corrected], features)
    confirmed = np.where(sole_speaker(checked, features) == current, current, -1)
    return MomentLabels(confirmed, current) if current.max() >= 0 else None


def _about_count(found: Clustering, given: int | None) -> list[str]:
    """Return the reasons to doubt the number of speakers."""
    if given and found.plain_count:
        return [
            doubts.about_wrong_count(given, found.plain_count, kept=found.size != found.plain_count)
        ]
    return doubts.about_close_count(given, found.one_too_many, found.one_too_few)
