"""What Max-Corr adds to the adaptive pipeline. Each test of it fails with chance in its place."""

import numpy as np
import pytest

from annotator.diarization.adaptive.clustering import overcluster
from annotator.diarization.adaptive.features import membership
from annotator.diarization.adaptive.transfer import BANDS, max_corr_shares
from annotator.model.settings import Method
from annotator.spatial.estimators import unit_rows
from tests.benchmarks.chance import random_anchors, random_probabilities
from tests.diarization.talks import diarized, error, recorded, talk


def keeps_the_rare_speaker(seed):
    """Tell whether five moments in 2,000 get a group, beside someone who often shifts about."""
    rng = np.random.default_rng(seed)
    room, seat, other_seat = rng.standard_normal((3, 200))
    poses = seat + 0.5 * rng.standard_normal((40, 200))
    vectors = room + poses.repeat(50, axis=0)
    vectors[700:705] = room + other_seat
    vectors = unit_rows((vectors + 0.7 * rng.standard_normal(vectors.shape)).astype(np.float32))
    members = membership(overcluster(vectors, np.arange(2000.0), Method.MAX_CORR))
    return bool((members[:, 700:705].sum(axis=1) > members.sum(axis=1) / 2).any())


def test_the_anchors_find_a_rare_speaker_whom_random_ones_miss():
    assert all(map(keeps_the_rare_speaker, range(5)))
    with random_anchors():
        assert sum(map(keeps_the_rare_speaker, range(5))) <= 1


def test_the_probabilities_are_the_shares_of_the_bins_even_for_seats_that_are_alike():
    rng, bins = np.random.default_rng(0), BANDS.shape[1]
    seats = rng.standard_normal((3, 1, bins)) + 0.7 * rng.standard_normal((3, 2, bins))
    seats = np.r_[seats / np.linalg.norm(seats, axis=0), np.ones((1, 2, bins))].astype(np.float32)
    shares = np.linspace(0, 1, 11)
    frames = np.where(rng.random((11, bins)) < shares[:, None], seats[:, :1], seats[:, 1:])
    found = max_corr_shares(frames, 1000 * seats).probabilities[:, -1]
    assert found == pytest.approx(np.array([shares, 1 - shares]), abs=0.1)


def test_the_probabilities_tell_apart_people_in_one_direction(tmp_path):
    samples, truth = talk([[0, 1], [1, 0]], [0, 1, 1, 0] * 5)
    recording = recorded(samples, tmp_path)
    usual = error(truth, diarized(recording, speaker_count=2))
    with random_probabilities():
        by_chance = error(truth, diarized(recording, speaker_count=2))
    assert usual < 0.05 and by_chance > 2 * usual
