"""Finding the speech in one channel, which cannot show where anyone sits."""

import numpy as np
from scipy.special import expit

from annotator.audio.recording import Recording
from annotator.diarization import doubts
from annotator.diarization.adaptive.activity import Listener, says_anything
from annotator.diarization.adaptive.chunks import HOP_S
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.features import extract_features
from annotator.diarization.adaptive.sampling import sample_moments
from annotator.diarization.adaptive.sound import Sound
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.diarization.merge import Detection
from annotator.diarization.segments import find_tier
from annotator.model.annotation import UNASSIGNED_NAME, Kind
from annotator.model.session import Session
from annotator.model.spans import as_spans
from annotator.progress import Progress, part


def find_speech(
    recording: Recording, session: Session, *, workers: int, force_count: bool, progress: Progress
) -> Detection:
    """Put all speech on one unassigned tier, by taking everyone for the same speaker."""
    sound, duration_s = Sound(recording), recording.duration_s
    sample = sample_moments(sound, as_spans([]), workers=workers, progress=part(progress, 0, 0.3))
    if not len(sample.speech.times_s):
        return doubts.nobody_speaks(HOP_S)
    features = extract_features(sample, Delays())
    del sample  # Its sound would add to the peak of memory.
    models = fit_speaker_models(features, np.zeros(len(features.times_s), np.intp))
    logits = Listener(sound, Delays(), features, models).logits(
        as_spans([0, duration_s]), workers=workers, progress=part(progress, 0.3, 1)
    )
    logits = logits[says_anything(logits) | (session.settings.count is not None)]
    activity = expit(logits[:, 0])
    tiers = (find_tier(UNASSIGNED_NAME, own, HOP_S, duration_s, Kind.UNASSIGNED) for own in logits)
    return Detection(tuple(tiers), activity, tuple(doubts.about_activity(activity, HOP_S)), HOP_S)
