"""What becomes of a given number of speakers that the sound contradicts."""

import numpy as np
import pytest

from annotator.diarization.adaptive.clustering import Clustering, _plain_count
from tests.diarization.talks import RING, detected, recorded, talk


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return recorded(talk(RING[:3], [0, 0, 1, 1, 2, 2] * 3)[0], tmp_path_factory.mktemp("three"))


@pytest.mark.parametrize("given", [1, 2, 4])
@pytest.mark.parametrize("force", [False, True])
def test_a_plainly_wrong_count_is_reported_and_kept_only_if_forced(three, given, force):
    found = detected(three, speaker_count=given, force_count=force)
    assert len(found.tiers) == len(found.activity) == (given if force else 3)
    (doubt,) = [doubt for doubt in found.doubts if "plainly shows 3" in doubt]
    assert doubt.startswith("Only one speaker" if given == 1 else f"{given} speakers")
    assert ("3 were marked" in doubt) != force


def test_the_count_that_wins_gives_what_asking_for_it_would(three):
    right = detected(three, speaker_count=3, force_count=False)
    assert not right.doubts
    assert detected(three, names=("client", "therapist"), force_count=False).tiers == right.tiers


def test_overruling_a_count_reads_the_recording_no_more_often(three, monkeypatch):
    reads, read = [], type(three).read
    monkeypatch.setattr(type(three), "read", lambda *a, **k: reads.append(a) or read(*a, **k))
    detected(three, speaker_count=3)
    usual = len(reads)
    detected(three, speaker_count=2, force_count=False)
    assert len(reads) == 2 * usual > 0


@pytest.mark.parametrize(
    ("third_is_a_source", "played", "given", "fewest", "plain"),
    [
        (0.95, 0, 2, 1, 3),
        (0.7, 0, 2, 1, None),  # a close call
        (0.999, 0.9, 2, 1, None),  # a radio
        (0.999, 0.9, 3, 1, None),  # or perhaps a quiet person
        (0.999, 0.999, 3, 1, 2),
        (0.7, 0, 1, 1, 2),
        (0.1, 0, 3, 1, None),  # a close call
        (0.001, 0, 3, 1, 2),
        (0.001, 0, 3, 3, None),  # a call with three tracks
        (0.001, 0, 2, 3, 3),
    ],
)
def test_the_given_count_wins_a_close_call(third_is_a_source, played, given, fewest, plain):
    stages = [
        Clustering(np.array([0, 1, 2]), 1 - third_is_a_source, played=played),
        Clustering(np.array([0, 1, -1]), 0.0001),
        Clustering(np.array([0, 0, -1])),
    ]
    assert _plain_count(stages, given, fewest) == plain
