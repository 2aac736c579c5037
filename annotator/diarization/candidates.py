"""Sorting the sampled moments into more groups than there are speakers, each from one seat."""

import numpy as np

from annotator.diarization.cues import Cues
from annotator.model.settings import Method
from annotator.model.spans import Indices
from annotator.spatial.estimators import estimate, unit_rows
from annotator.spatial.stft import Floats

MOST_CANDIDATES = 24
MOMENTS_PER_CANDIDATE = 5
GUARD_S = 0.15
RADIANS_PER_DB = 0.22
REFINEMENTS = 6


def spatial_features(cues: Cues) -> Floats:
    """r(l), from pooled phases and level contrasts in place of the ratios of single bins.

    A contrast enters as a point on a circle, so a correlation depends only on the difference
    between two contrasts and not on the channels' gains.
    """
    count = len(cues.times_s)
    phases = cues.phases().reshape(count, -1) / np.float32(
        np.sqrt(max(cues.channels * (cues.channels - 1) / 2, 1))
    )
    angles = (RADIANS_PER_DB * cues.contrasts_db()).reshape(count, -1)
    levels = np.c_[np.cos(angles), np.sin(angles)] / np.float32(np.sqrt(cues.channels))
    return unit_rows(np.c_[phases.real, phases.imag, levels])


def find_candidates(features: Floats, times_s: np.ndarray, method: Method) -> Indices:
    """The candidate of each moment, numbered from 0."""
    count = int(np.clip(len(features) // MOMENTS_PER_CANDIDATE, 1, MOST_CANDIDATES))
    # Successive moments are mostly one person's, so they show how alike one seat's moments are.
    alike = np.einsum("ij,ij->i", features[1:], features[:-1])
    epsilon = float(np.percentile(alike, 35)) if len(alike) else 1.0
    anchors = estimate(
        method, features, count, times=times_s, guard=GUARD_S, epsilon=epsilon
    ).anchors
    centres = features[anchors]
    for _ in range(REFINEMENTS):
        nearest = np.unique((features @ centres.T).argmax(axis=1), return_inverse=True)[1]
        centres = unit_rows(membership(nearest) @ features)
    return nearest


def membership(groups: Indices) -> Floats:
    """(groups, moments): 1 where a moment is in a group. A moment of group -1 is in none."""
    return (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float32)
