"""Grouped statistics, arousal and entrainment, against their definitions."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from annotator.measures.arousal import Baseline, baseline_rows
from annotator.measures.entrainment import entrainment
from annotator.measures.grouped import Groups
from annotator.measures.scoring import rescore
from tests.measures.synthetic import measured, recorded, room, tier, vowel


def test_groups_agree_with_numpy():
    random = np.random.default_rng(0)
    index, values = random.choice([-1, 0, 2, 3], 200), random.normal(100, 50, 200)
    values[::7] = np.nan
    groups = Groups(index, 5)
    found = np.array(
        [*groups.quantiles(values, [0.05, 0.5]), groups.mean(values), groups.sd(values)]
    )
    for group in 0, 2, 3:
        own = values[(index == group) & ~np.isnan(values)]
        assert found[:, group] == approx(
            [*np.quantile(own, [0.05, 0.5]), own.mean(), own.std(ddof=1)]
        )
    assert np.isnan(found[:, [1, 4]]).all()


def test_arousal_follows_its_definition():
    random = np.random.default_rng(0)
    rows = random.normal(size=(41, 3)) + random.normal(size=(41, 1)) * [1, 2, -0.5]
    scores = np.array([stats.percentileofscore(c, c, "mean") / 50 - 1 for c in rows.T])
    weights = np.array([stats.spearmanr(s, scores.mean(axis=0).round(12))[0] for s in scores])
    assert Baseline(rows).arousal(rows) == approx(weights @ scores / np.abs(weights).sum())
    assert np.isnan(Baseline(rows).arousal(np.array([[1, np.nan, 1]]))).all()
    assert np.isnan(Baseline(rows[:2]).arousal(rows)).all()


def test_a_baseline_across_sessions_moves_arousal_in_every_table(dialogue):
    tables = measured(*dialogue)
    assert tables["speakers"]["arousal"] == approx([0, 0])
    calmer = np.arange(5)[:, None] * 0.1 + baseline_rows(tables["segments"], "low").min(axis=0) - 9
    again = rescore(tables, {"low": Baseline(calmer)})
    assert again["speakers"]["arousal"] == approx([1, 0])
    assert again["speakers"]["arousal_baseline"] == ["study", "session"]
    assert again["turns"]["arousal"][::2] == again["turns"]["previous_arousal"][1::2] == [1] * 4
    assert set(again["bins"]["low_arousal"]) == {None, 1}
    assert rescore(again, {}) == tables


def exchanges(random, coupling, count=60):
    """Two people of very different pitch."""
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
