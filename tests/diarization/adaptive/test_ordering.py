"""When speakers count as having microphones of their own. The last person always speaks first."""

import numpy as np
import pytest

from tests.diarization.talks import RATE, detected, recorded, talk

TURNS = [1, 0] * 10


def apart(lag):
    return [[0, lag], [lag, 0]]


def leaking(decibels):
    gain = 10 ** (decibels / 20)
    return [[1, gain], [gain, 1]]


def first_to_speak(found):
    return int(np.argmin([tier.segments[0].start_s for tier in found.tiers]))


@pytest.mark.parametrize(
    ("lags", "gains", "own"),
    [
        pytest.param(apart(60), leaking(-10), True, id="lapels"),
        pytest.param(apart(0), leaking(-40), True, id="tracks of a call"),
        pytest.param(apart(6), leaking(0), False, id="pair on a table"),
        pytest.param(apart(4), leaking(-8), False, id="directional pair"),
        pytest.param(apart(30), leaking(-2), None, id="wide pair, or transmitters"),
        pytest.param([[0, 70], [0, 20]], [[1, 0.2], [1, 0.25]], False, id="both near one"),
    ],
)
def test_tiers_follow_the_channels_only_where_own_microphones_are_likely(
    lags, gains, own, tmp_path
):
    found = detected(recorded(talk(lags, TURNS, gains=gains)[0], tmp_path), speaker_count=2)
    assert (found.own_microphones, found.in_channel_order) == (own is True, own is not False)
    assert first_to_speak(found) == (1 if found.in_channel_order else 0)


@pytest.mark.parametrize(("leak_db", "own"), [(-2, True), (2, False)])
def test_faint_contrast_counts_if_the_link_jumps_and_the_lags_agree(leak_db, own, tmp_path):
    samples, _ = talk(apart(16), TURNS * 2, gains=leaking(leak_db))
    half = samples.shape[1] // 2
    samples[1, half:] = samples[1, half - 64 : -64]
    found = detected(recorded(samples, tmp_path), speaker_count=2)
    assert found.own_microphones == found.in_channel_order == own
    assert first_to_speak(found) == (1 if found.in_channel_order else 0)


@pytest.mark.parametrize("force", [False, True])
def test_three_people_on_two_lapels_have_no_own_microphones(force, tmp_path):
    gains = [*leaking(-10), [0.8, 0.4]]
    samples, _ = talk([*apart(60), [0, 20]], [2, 2, 1, 1, 0, 0] * 4, gains=gains)
    found = detected(recorded(samples, tmp_path), speaker_count=2, force_count=force)
    assert len(found.tiers) == (2 if force else 3)
    assert not found.own_microphones


def test_lapels_that_change_hands_are_nobodys_own(tmp_path):
    samples, truth = talk(apart(60), [1, 0] * 36, gains=leaking(-10))
    at = round((truth.speakers[1].segments[18].start_s - 0.1) * RATE)
    found = detected(recorded(np.c_[samples[:, :at], samples[::-1, at:]], tmp_path))
    assert any("change places" in doubt for doubt in found.doubts)
    assert not found.own_microphones
