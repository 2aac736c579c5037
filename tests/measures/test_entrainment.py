"""Synchrony, convergence and proximity, where they are planted and where they are not."""

import numpy as np
import pytest
from pytest import approx

from annotator.measures import synchrony
from tests.measures.synthetic import measured, recorded, room, tier, vowel

DRIFTS = {
    "none": lambda random, shape: 0,
    "walk": lambda random, shape: 0.4 * random.normal(size=shape).cumsum(axis=-1),
    "trend": lambda random, shape: (
        random.normal(0, 5, (*shape[:2], 1)) * np.linspace(0, 1, shape[2])
    ),
    "waves": lambda random, shape: (
        2 * np.sin(random.uniform(3, 25, (*shape[:2], 1)) * np.linspace(0, 1, shape[2]))
    ),
}


def voices(drift, pairs, turns):
    """Return the turns of independent people, with each pair in the place of a measure."""
    random, shape = np.random.default_rng(0), (2, pairs, turns)
    return random.normal(size=shape) + DRIFTS[drift](random, shape)


def exchanges(turns):
    """Return the two runs of people who take turns, with a single segment in each."""
    a, b = turns
    return [np.array([a[:, 1:], b[:, :-1]]), turns]


def statistic(tables, measure, name, follower=None):
    table = tables["entrainment"]
    at = [*zip(table["measure"], table["statistic"], table["follower"], strict=True)].index(
        (measure, name, follower)
    )
    return {column: cells[at] for column, cells in table.items()}


@pytest.mark.parametrize("drift", DRIFTS)
def test_voices_that_drift_apart_from_each_other_pass_for_synchrony_in_5_percent(drift):
    runs = exchanges(voices(drift, 500, 30))
    for test in synchrony.synchrony, synchrony.proximity:
        assert np.mean(test(runs, tested=True).p < 0.05) < 0.06


def test_synchrony_is_found_under_a_drift():
    turns = voices("walk", 100, 60)
    turns[1] += 0.8 * voices("none", 100, 60)[0]
    assert np.mean(synchrony.synchrony([turns], tested=True).p < 0.05) > 0.85


def test_synchrony_is_pearsons_r_of_the_known_values():
    turns = voices("walk", 1, 30)
    turns[0, 0, 3] = turns[1, 0, 9] = np.nan
    found = synchrony.synchrony([turns], tested=True)
    expected = np.corrcoef(np.delete(turns[:, 0], [3, 9], axis=1))[0, 1]
    assert (found.n[0], found.value[0]) == approx((28, expected))


def test_too_few_exchanges_give_nothing():
    runs = [voices("none", 1, 4)]
    for n, *others in (
        synchrony.synchrony(runs, tested=True),
        synchrony.proximity(runs, tested=True),
        synchrony.convergence(runs, np.arange(4.0), tested=True),
    ):
        assert n == 4 and np.isnan(np.hstack(others)).all()


def test_lagged_synchrony_follows_rmeas_definition_and_finds_who_follows():
    a, b = voices("none", 1, 200)[:, 0]
    b += np.roll(a, 3)
    z = np.array(
        [
            [
                np.corrcoef(a[at + max(-lag, 0) :][:30], b[at + max(lag, 0) :][:30])[0, 1]
                for lag in range(-5, 6)
            ]
            for at in range(0, 200 - 35 + 1, 15)
        ]
    )
    z = np.abs(np.arctanh(z))
    both, a_later, b_later = synchrony.lagged(
        np.array([[a], [b]]), np.ones(200, bool), 30, 5, tested=True
    )
    assert np.hstack([both.value, a_later.value, b_later.value]) == approx(
        [z.mean(), z[:, :5].mean(), z[:, 6:].mean()]
    )
    assert b_later.p < 0.001 and a_later.p > 0.05


def conversation(folder, pitches_hz, levels, *, exchanged=False):
    """Measure a client and a therapist who take turns of 1.1 s at these pitches."""
    said = [
        (1.2 * at, vowel(hz, 1.1) * level)
        for at, (hz, level) in enumerate(zip(pitches_hz, levels, strict=True))
    ]
    people = [("client", said[::2]), ("therapist", said[1::2])][:: -1 if exchanged else 1]
    tiers = (tier(name, *((at, at + 1.1) for at, _ in own)) for name, own in people)
    sounds = room(1.2 * len(said) + 1, *(own for _, own in people), crosstalk=0.5)
    return measured(recorded(folder, sounds), *tiers)


def test_voices_that_close_from_52_to_12_hz_apart_converge(tmp_path):
    gaps_hz = np.linspace(52, 12, 30) * np.resize([0.5, -0.5], 30)
    pitches_hz = 160 + gaps_hz + np.random.default_rng(0).normal(0, 4, 30)
    tables = conversation(tmp_path, pitches_hz, np.ones(30))
    proximity_hz = -np.abs(np.diff(pitches_hz))
    expected = np.corrcoef(np.arange(29), proximity_hz)[0, 1]
    assert tables["dyads"]["f0_convergence"] == approx([expected], abs=0.01) and expected > 0.8
    assert tables["dyads"]["f0_convergence_p"][0] < 0.01
    assert tables["dyads"]["f0_proximity"] == approx([proximity_hz.mean()], abs=0.1)


def test_who_follows_is_named_by_role_whichever_microphone_they_have(tmp_path):
    random = np.random.default_rng(1)
    excitement = np.repeat(random.normal(size=16), 2) + random.normal(0, 0.2, 32)
    pitches_hz = np.resize([130, 180], 32) * 2 ** (excitement / 12)
    one, other = (
        conversation(tmp_path, pitches_hz, 1.3**excitement, exchanged=way) for way in (False, True)
    )
    assert list(one["dyads"]) == list(other["dyads"]) and len(one["dyads"]) <= 70
    for measure in "f0", "intensity", "arousal":
        for tables in one, other:
            assert tables["dyads"][f"{measure}_synchrony_therapist_follows"][0] > 0.7
            assert abs(tables["dyads"][f"{measure}_synchrony_client_follows"][0]) < 0.5
            assert statistic(tables, measure, "turn_synchrony", "therapist")["p"] < 0.01
    assert one["dyads"]["f0_synchrony"] == approx(other["dyads"]["f0_synchrony"], abs=0.01)
