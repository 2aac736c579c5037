"""The papers' own pipeline, through the library and the command line."""

import numpy as np
import pytest
import soundfile

from annotator.cli.main import run
from annotator.formats.annotations import read_annotation
from annotator.inference.network import Network
from annotator.model.settings import Method
from annotator.model.spans import contains
from tests.diarization.talks import RATE, diarized, error, recorded, talk

SPREAD = [[0, 40, 80, 25], [80, 30, 0, 60], [35, 90, 45, 0]]


@pytest.fixture(autouse=True)
def nothing_learned(monkeypatch):
    monkeypatch.setattr(Network, "run", lambda *_: pytest.fail("A network was run."))


@pytest.mark.parametrize("method", Method)
def test_each_estimator_counts_and_marks_people_who_sit_still(method, tmp_path):
    samples, truth = talk(SPREAD, [0, 1, 2] * 3)
    session = diarized(recorded(samples, tmp_path), pipeline="published", method=method)
    assert len(session.annotation.speakers) == 3
    assert error(truth, session) < 0.15


@pytest.mark.parametrize("seconds", [0.01, 5])
def test_steady_noise_is_nobody(seconds, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, (2, int(seconds * RATE)))
    assert diarized(recorded(noise, tmp_path), pipeline="published").annotation.tiers == ()


@pytest.mark.parametrize("microphones", [2, 4])  # unmixing, and the mask with LCMV
def test_the_command_line_diarizes_and_separates(microphones, tmp_path):
    samples, truth = talk([lags[:microphones] for lags in SPREAD], [0, 1, 2])
    path, out = recorded(samples, tmp_path).paths[0], tmp_path / "out"
    for command in "diarize", "separate":
        options = ["--out", str(out), "--pipeline", "published", "--speakers", "a,b,c"]
        assert run([command, str(path), *options], None) == 0
    assert [tier.name for tier in read_annotation(out / "talk.TextGrid").speakers] == [*"abc"]
    for name, tier in zip("abc", truth.speakers, strict=True):
        track = soundfile.read(out / f"talk.{name}.wav")[0]
        own = contains(tier.spans, np.arange(len(track)) / RATE)
        assert track[own].std() > 3 * track[~own].std()
