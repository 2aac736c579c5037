"""The published estimators, on frames whose speakers' probabilities are known."""

import numpy as np
import pytest

from annotator.model.settings import Method
from annotator.spatial.estimators import (
    eigenvalue_count,
    estimate,
    max_corr,
    simplex_corr,
    simplex_evd,
    unit_rows,
)


def frames(probabilities, size=3000, seed=0):
    """Draw from the papers' model: each feature is one speaker's, by the frame's probabilities."""
    rng = np.random.default_rng(seed)
    signatures = rng.standard_normal((probabilities.shape[1], size))
    owners = [rng.choice(len(signatures), size, p=row) for row in probabilities]
    return unit_rows(signatures[owners, np.arange(size)].astype(np.float32))


def conversation(count, seed=0):
    mixed = np.random.default_rng(seed).dirichlet(np.full(count, 0.4), 120)
    return np.r_[np.eye(count).repeat(2, axis=0), mixed]


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("count", [2, 3, 5])
def test_recovers_the_probabilities(method, count):
    truth = conversation(count)
    found = estimate(method, features := frames(truth), count, times=np.arange(len(truth)), guard=0)
    order = truth[found.anchors].argmax(axis=1)
    assert sorted(order) == list(range(count))
    assert np.abs(features @ found.weights - truth[:, order]).mean() < 0.03


def test_max_corr_on_a_case_worked_by_hand():
    # By (14), frames 0 and 2 choose 1, and 3 and 5 choose 4; 1 and 4 choose their nearer side.
    angles = np.radians([-9, 0, 8, 82, 90, 100])
    features = np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)
    found = max_corr(features, 2, times=np.arange(6), guard=0)
    assert found.anchors.tolist() == [1, 4]
    assert features @ found.weights == pytest.approx(features, abs=1e-6)


def test_max_corr_falls_back_on_the_least_explained_frame():
    angles = np.radians([0, 5, 11, 60])
    features = np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)
    assert max_corr(features, 2, times=np.arange(4), guard=0).anchors.tolist() == [1, 3]


def test_max_corr_ignores_matches_within_the_guard():
    angles = np.radians([50, 51, 49, 0, 6, -7])
    features = np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)
    times = np.array([0, 1, 2, 10, 20, 30])
    assert max_corr(features, 1, times=times, guard=0).anchors[0] == 0
    assert max_corr(features, 1, times=times, guard=2).anchors[0] == 4


def test_max_corr_finds_a_speaker_of_three_frames_in_a_hundred():
    truth = np.r_[np.tile([0.95, 0.05], (97, 1)), np.tile([0.05, 0.95], (3, 1))]
    anchors = max_corr(frames(truth), 2, times=np.arange(100), guard=0).anchors
    assert anchors[0] < 97 <= anchors[1]


def test_simplex_corr_is_algorithm_2_as_written():
    features = frames(conversation(3, seed=1), size=400)
    correlations = (features @ features.T).astype(float)
    projector, anchors = np.eye(len(features)), []
    for _ in range(3):
        anchors.append(np.sum((projector @ correlations) ** 2, axis=0).argmax())
        d = projector @ correlations[:, anchors[-1]]
        projector = (np.eye(len(d)) - np.outer(d, d) / (d @ d)) @ projector
    found = simplex_corr(features, 3)
    assert features[found.anchors] == pytest.approx(features[anchors])
    assert features @ found.weights == pytest.approx(correlations[:, anchors], abs=1e-5)


def test_simplex_evd_is_exact_without_noise():
    truth = conversation(3)
    features = (truth @ np.random.default_rng(0).normal(size=(3, 40))).astype("f4")
    found = simplex_evd(features, 3)
    order = truth[found.anchors].argmax(axis=1)
    assert features @ found.weights == pytest.approx(truth[:, order], abs=1e-4)


@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_eigenvalues_count_the_speakers(count):
    assert eigenvalue_count(frames(conversation(count))) == count
