"""Putting chance in the place of each of Max-Corr's two parts, to show what that part is worth."""

from unittest import mock

import numpy as np

from annotator.diarization.adaptive import clustering, transfer
from annotator.spatial.estimators import Estimate


def random_anchors(seed=0):
    """Start k-means from random moments."""

    def estimate(method, features, count, **options):
        anchors = np.random.default_rng(seed).choice(len(features), count, replace=False)
        return Estimate(anchors, features[anchors].T)

    return mock.patch.object(clustering, "estimate", estimate)


def random_probabilities(seed=0):
    """Take each frame's probabilities against random frames, and not against the speakers'."""
    shares = transfer.max_corr_shares

    def by_chance(features, sums):
        frames = np.random.default_rng(seed).integers(features.shape[1], size=(sums.shape[1], 50))
        return shares(features, features[:, frames].sum(axis=2))

    return mock.patch.object(transfer, "max_corr_shares", by_chance)


ABLATIONS = {"anchors": random_anchors, "probabilities": random_probabilities}
