"""Arousal, against its definition."""

import numpy as np
from pytest import approx
from scipy import stats

from annotator.measures.arousal import Baseline, baseline_rows, rescore
from tests.measures.synthetic import measured, recorded, tier, vowel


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
    assert again["turns"]["own_previous_arousal"][2::2] == [1] * 3
    assert set(again["bins"]["low_arousal"]) == {None, 1}
    assert rescore(again, {}) == tables


def test_across_sessions_arousal_rises_with_the_voice_and_not_with_the_gain(tmp_path):
    def session(gain_db, raised=0):
        """An excited voice is higher, louder and brighter."""
        excitement = np.random.default_rng(0).normal(raised, size=8)
        pieces = [vowel(130 * 2 ** (e / 12), 0.5) * 1.2**e for e in excitement]
        pieces = [
            p + 1.5**e * np.diff(p, prepend=0) for p, e in zip(pieces, excitement, strict=True)
        ]
        recording = recorded(tmp_path, [np.concatenate(pieces) * 10 ** (gain_db / 20)])
        return measured(recording, tier("A", *((at / 2, at / 2 + 0.45) for at in range(8))))

    def pooled(*sessions):
        rows = np.concatenate([baseline_rows(each["segments"], "A") for each in sessions])
        return [rescore(each, {"A": Baseline(rows)})["speakers"]["arousal"][0] for each in sessions]

    quiet, usual, loud = session(-6), session(0), session(3)
    assert pooled(quiet, usual, loud) == approx([0, 0, 0], abs=0.05)
    calm, _, aroused = pooled(loud, usual, session(-6, raised=3))
    assert aroused > calm + 0.3
