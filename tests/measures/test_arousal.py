"""Arousal, against its definition."""

import numpy as np
from pytest import approx
from scipy import stats

from annotator.measures.arousal import Baseline, baseline_rows, rescore
from tests.measures.synthetic import measured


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
