"""Synchrony, convergence and proximity, where they are planted and where they are not."""

import numpy as np
import pytest
from pytest import approx

from annotator.measures.entrainment import entrainment
from tests.measures.synthetic import measured, recorded, room, tier, vowel


def exchanges(random, coupling, count=60):
    """Return the exchanges of two people of very different pitch."""
    values = np.zeros(count + 1)
    for index in range(count):
        values[index + 1] = coupling * values[index] + random.normal()
    values[1::2] = 3 * values[1::2] + 100
    return values[:-1], values[1:], np.arange(count) % 2 == 0, np.arange(count, dtype=float)


def test_synchrony_is_at_chance_between_independent_people():
    found = [entrainment(*exchanges(np.random.default_rng(seed), 0)) for seed in range(100)]
    assert np.mean([each["synchrony"] for each in found]) == approx(0, abs=0.06)
    for name in "synchrony", "convergence", "proximity":
        assert np.mean([each[f"{name}_p"] < 0.05 for each in found]) <= 0.1


def test_convergence_is_found():
    random = np.random.default_rng(0)
    _, _, direction, times_s = exchanges(random, 0, 200)
    x = random.normal(size=200)
    found = entrainment(x, x + random.normal(0, np.linspace(1.5, 0, 200)), direction, times_s)
    assert found["convergence"] > 0.3 and found["convergence_p"] < 0.01
    assert found["proximity"] > found["proximity_shuffled"]


def test_too_few_exchanges_give_nothing():
    found = entrainment(*exchanges(np.random.default_rng(0), 0.9, 4))
    assert found.pop("n") == 4 and np.isnan(list(found.values())).all()


@pytest.mark.parametrize("coupling", [0, 0.9])
def test_synchrony_in_a_room_with_crosstalk(tmp_path, coupling):
    random, excitement, voices = np.random.default_rng(1), 0.0, ([], [])
    for turn in range(50):
        excitement = coupling * excitement + (1 - coupling**2) ** 0.5 * random.normal()
        pitch_hz = (130, 180)[turn % 2] * 2 ** (excitement / 12)
        voices[turn % 2].append((1.2 * turn, vowel(pitch_hz, 1.1) * 1.3**excitement))
    tiers = (tier(str(n), *((at, at + 1.1) for at, _ in own)) for n, own in enumerate(voices))
    dyads = measured(recorded(tmp_path, room(61, *voices, crosstalk=0.5)), *tiers)["dyads"]
    for name in "f0", "intensity", "arousal":
        assert (dyads[f"{name}_synchrony_p"][0] < 0.01) == bool(coupling)
        assert dyads[f"{name}_synchrony"][0] == approx(0.85 * coupling, abs=0.3)
        assert dyads[f"{name}_synchrony_shuffled"][0] == approx(0, abs=0.03)
