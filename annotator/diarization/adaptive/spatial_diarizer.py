"""Telling speakers apart by where they sit: sample the recording, find them, then mark each."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from annotator.audio.quality.channel_pairs import hear_only_their_own
from annotator.audio.recording import Recording
from annotator.diarization import doubts
from annotator.diarization.adaptive.activity import (
    SILENT_LOGIT,
    Listener,
    bridge_outage,
    says_anything,
    sole_speaker,
)
from annotator.diarization.adaptive.chunks import HOP, HOP_S
from annotator.diarization.adaptive.clustering import Clustering, find_speakers
from annotator.diarization.adaptive.delay import track_delay
from annotator.diarization.adaptive.features import MomentFeatures, extract_features
from annotator.diarization.adaptive.merge_model import MomentLabels
from annotator.diarization.adaptive.ordering import Microphones, first_heard, only_on, own_channels
from annotator.diarization.adaptive.outages import Outage, find_outages
from annotator.diarization.adaptive.sampling import sample_moments
from annotator.diarization.adaptive.sound import lined_up
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.diarization.chunked import with_few_channels
from annotator.diarization.merge import Detection
from annotator.diarization.segments import find_tier
from annotator.model.annotation import Tier, default_name
from annotator.model.grouping import merge_automatic
from annotator.model.session import Session
from annotator.model.spans import Spans, as_spans, runs, subtract, union
from annotator.progress import Progress, part
from annotator.spatial.stft import Floats

LONGEST_INTERVAL_S = 60.0  # A loudspeaker that is not heard for longer has been turned off.
SHORTEST_PROGRAMME_S = 3.0


def diarize_by_seat(
    recording: Recording, session: Session, *, workers: int, force_count: bool, progress: Progress
) -> Detection:
    """Diarize two channels or more, and learn from the session's corrections."""
    recording, settings = with_few_channels(recording), session.settings
    corrected = session.annotation.speakers if session.corrected else ()
    checked = [t.spans[[s.checked or s.locked for s in t.segments]] for t in corrected]

    sound = lined_up(recording)
    sample = sample_moments(
        sound, union(*checked), workers=workers, progress=part(progress, 0, 0.3)
    )
    outages = find_outages(sample, is_call=recording.is_call)
    is_call = not outages and hear_only_their_own(sample.levels_db)
    sample = sample.outside(union(*(outage.spans for outage in outages)))
    if not len(sample.speech.times_s):
        return doubts.nobody_speaks(HOP_S)
    delays = track_delay(sample.lags)
    features = extract_features(sample, delays)
    del sample  # Its sound would add to the peak of memory.

    labels = _moment_labels(corrected, checked, features)
    fewest = features.channels if is_call else 1
    found = find_speakers(features, labels, settings, fewest=fewest, force_count=force_count)
    loudspeaker = found.size if found.played else None
    models = fit_speaker_models(features, found.speakers, found.moves_s, loudspeaker=loudspeaker)
    listener = Listener(sound, delays, features, models)
    logits = _logits(listener, found, outages, workers, part(progress, 0.3, 1))
    troubles = [
        *(doubts.about_move(time_s, recording.duration_s) for time_s in found.moves_s),
        *(doubts.about_possible_move(t, recording.duration_s) for t in found.possible_moves_s),
        *(doubts.about_outage(outage.failing, outage.spans, recording) for outage in outages),
        *_about_loudspeaker(logits[found.size :], recording.duration_s),
    ]

    logits = logits[: found.size]
    listed = says_anything(logits) | (settings.count is not None)
    channels, microphones = own_channels(features, found, delays)
    if not listed.all():  # The others' places no longer match their channels.
        microphones = min(microphones, Microphones.LIKELY_OWN)
    by_channel = microphones is not Microphones.SHARED
    order = np.argsort(channels if by_channel else first_heard(logits[:, 0] > 0), kind="stable")
    logits = logits[order[listed[order]]]
    activity = expit(logits[:, 0])
    tiers = tuple(
        find_tier(default_name(index), own, HOP_S, recording.duration_s)
        for index, own in enumerate(logits)
    )
    shown = [merge_automatic(Tier("", missed=t.missed), t.segments, settings) for t in tiers]
    troubles += doubts.about_crowded_doubts(shown, union(*(each.spans for each in troubles)))
    reasons = (
        *_about_count(found, settings.count),
        *(trouble.message for trouble in troubles),
        *doubts.about_activity(
            activity, HOP_S, found.size if found.plain_count else settings.count
        ),
    )
    stretches = sorted((s for each in troubles for s in each.stretches()), key=lambda s: s.start_s)
    own = microphones is Microphones.OWN
    return Detection(tiers, activity, reasons, HOP_S, own, by_channel, tuple(stretches))


def _logits(
    listener: Listener, found: Clustering, outages: list[Outage], workers: int, progress: Progress
) -> Floats:
    """Mark everyone's speech: by their seats, and then during each outage by what remains."""
    sound, shares = listener.sound, np.linspace(0.7 if outages else 1, 1, len(outages) + 1)
    whole = subtract(as_spans([0, sound.duration_s]), union(*(each.spans for each in outages)))
    logits = listener.logits(whole, workers=workers, progress=part(progress, 0, shares[0]))
    if frames := round(abs(sound.latency) / HOP):
        # A channel can be late for one person's echo, and yet on time for the one who sits by it.
        early = only_on(sound.late_channel, listener.features, found)
        logits[early] = np.roll(logits[early], frames, axis=2)
        logits[early, :, :frames] = SILENT_LOGIT
    for outage, start, end in zip(outages, shares, shares[1:], strict=False):
        bridge_outage(
            outage, logits, listener, workers=workers, progress=part(progress, start, end)
        )
    return logits


def _about_loudspeaker(logits: Floats, duration_s: float) -> list[doubts.Trouble]:
    """Report when a loudspeaker plays, given its logits in one row or none."""
    heard = union(*(runs(row > 0) * HOP_S for row in logits[:, 0]), bridge_s=LONGEST_INTERVAL_S)
    spans = heard[heard[:, 1] - heard[:, 0] > SHORTEST_PROGRAMME_S].clip(0, duration_s)
    return [doubts.about_loudspeaker(spans)] if len(spans) else []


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
