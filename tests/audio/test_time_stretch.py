import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.audio.time_stretch import stretched

RATE = 16000


def stretch(samples, speed, cuts=()):
    blocks = np.split(samples.astype(np.float32), sorted(cuts), axis=1)
    return np.concatenate(list(stretched(blocks, speed=speed, rate_hz=RATE)), axis=1)


def voice(pitch_hz, seconds=1.0):
    times = np.arange(round(seconds * RATE)) / RATE
    return 0.2 * sum(np.sin(2 * np.pi * k * pitch_hz * times) / k for k in range(1, 9))[None]


@pytest.mark.parametrize("speed", [0.5, 0.75, 1.25, 2])
@pytest.mark.parametrize("pitch_hz", [75, 130, 280])
def test_pitch_level_and_smoothness_are_kept(speed, pitch_hz):
    before = voice(pitch_hz)
    after = stretch(np.r_[0 * before, before], speed)[1, 800:-1600]
    pitch = parselmouth.Sound(after, RATE).to_pitch(pitch_floor=60).selected_array["frequency"]
    np.testing.assert_allclose(pitch, pitch_hz, rtol=0.01)
    assert after.std() == pytest.approx(before.std(), rel=0.03)
    assert np.abs(np.diff(after)).max() < 1.05 * np.abs(np.diff(before)).max()


@pytest.mark.parametrize("speed", [0.5, 2])
def test_sounds_stay_in_step_with_the_cursor(speed):
    samples = np.zeros((1, 20 * RATE))
    samples[:, 19 * RATE : round(19.2 * RATE)] = voice(120, 0.2)
    heard_s = np.flatnonzero(np.abs(stretch(samples, speed)[0]) > 0.02)[[0, -1]] / RATE
    np.testing.assert_allclose(heard_s * speed, [19, 19.2], atol=0.03)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 6000), st.floats(0.5, 2), st.lists(st.integers(0, 6000), max_size=5))
def test_the_length_is_exact_however_the_input_is_cut(length, speed, cuts):
    samples = np.random.default_rng(0).normal(size=(2, length))
    assert stretch(samples, speed, cuts).shape == (2, round(length / speed))


def test_blocks_join_as_if_they_were_one():
    samples = np.random.default_rng(0).normal(size=(2, RATE))
    np.testing.assert_array_equal(stretch(samples, 0.75, [1, 900, 7001]), stretch(samples, 0.75))
