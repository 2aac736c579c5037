"""The diarizer's own view of a training scene, beside the truth about who speaks in it."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording, open_recording
from annotator.bundled import resource
from annotator.diarization.adaptive.affinity import Affinity
from annotator.diarization.adaptive.clustering import overcluster
from annotator.diarization.adaptive.delay import Delays, track_delay
from annotator.diarization.adaptive.evidence import chunk_evidence
from annotator.diarization.adaptive.features import MomentFeatures, extract_features, membership
from annotator.diarization.adaptive.merge_model import merge_inputs
from annotator.diarization.adaptive.sampling import sample_moments
from annotator.diarization.adaptive.speaker_models import fit_speaker_models
from annotator.inference.network import NamedArrays
from annotator.model.settings import Method
from annotator.model.spans import Indices, as_spans
from annotator.progress import silent

STEP_S = 0.01
FEWEST_MOMENTS = 5


@dataclass
class FirstPass:
    """What the diarizer knows of a recording before either network has run."""

    delays: Delays
    features: MomentFeatures
    groups: Indices

    def speaking(self, labels: np.ndarray) -> np.ndarray:
        """Return the share of each moment in which each person speaks: (speakers, moments)."""
        times_s = self.features.times_s
        return np.mean([labels_at(labels, times_s + at) > 0 for at in (-0.08, 0, 0.08)], axis=0)


def labels_at(labels: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Look up the labels that render.py wrote, shaped (speakers, steps), at these times."""
    return labels[:, np.clip((times_s / STEP_S).astype(int), 0, labels.shape[1] - 1)]


def first_pass(recording: Recording) -> FirstPass | None:
    """Sample and overcluster a recording, or return None if it has too little voice."""
    sample = sample_moments(recording, as_spans([]), workers=1, progress=silent)
    if len(sample.speech.times_s) < FEWEST_MOMENTS:
        return None
    delays = track_delay(sample.lags)
    features = extract_features(sample, delays)
    groups = overcluster(features.spatial_vectors(), features.times_s, Method.MAX_CORR)
    return FirstPass(delays, features, groups)


def demo_inputs() -> tuple[dict[str, NamedArrays], dict[str, NamedArrays]]:
    """Return inputs of the activity network and of the merge network, for `export` to name."""
    recording = open_recording([resource("demo/synthetic-demo.flac")])
    seen = first_pass(recording)
    assert seen is not None
    models = fit_speaker_models(seen.features, seen.groups % 2)
    return (
        {"evidence": chunk_evidence(recording, 0, seen.delays, seen.features, models)},
        merge_inputs(Affinity(seen.features), membership(seen.groups)),
    )
