"""Python as a notebook user meets it, and the documentation's worked example."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import annotator
from annotator.model.annotation import Annotation, Kind
from tests.measures.synthetic import RATE_HZ, tier, two_voices, vowel

DOCS = Path(__file__).parents[1] / "docs" / "python.md"


def record(path, random, usual_hz):
    """Write a session in which each of the client's turns is as excited as the one before it."""
    excitement = np.repeat(random.normal(size=10), 2) + random.normal(0, 0.3, 20)
    excitement[1::2] += random.normal()
    pitches_hz = np.resize([200, usual_hz], 20) * 2 ** (excitement / 12)
    turns = [vowel(hz, 0.3) * 1.3**e for hz, e in zip(pitches_hz, excitement, strict=True)]
    soundfile.write(path, np.pad(turns, ((0, 0), (0, RATE_HZ // 5))).ravel(), RATE_HZ)
    spans = [(at / 2, at / 2 + 0.3, "and so it went") for at in range(20)]
    tiers = tier("therapist", *spans[::2]), tier("client", *spans[1::2])
    annotator.convert(Annotation(10, tiers), path.with_suffix(".TextGrid"))


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_the_worked_example_finds_what_was_planted(tmp_path, monkeypatch):
    (folder := tmp_path / "recordings").mkdir()
    manifest, random = ["file,dyad,session,speakers"], np.random.default_rng(0)
    for dyad, session in np.ndindex(3, 2):
        record(folder / f"d{dyad}-{session}.wav", random, 110 + 15 * dyad)
        manifest.append(f"d{dyad}-{session},D{dyad},{session + 1},client|therapist")
    (folder / "manifest.csv").write_text("\n".join(manifest))
    monkeypatch.chdir(tmp_path)
    text = DOCS.read_text(encoding="utf-8").partition("## A worked example")[2]
    exec(re.search(r"```python(.*?)```", text, re.DOTALL)[1], names := {})

    assert names["model"].params["previous_arousal"] > 0.5
    assert names["model"].pvalues["previous_arousal"] < 0.001
    assert (tmp_path / "session.png").stat().st_size > 10_000
    assert len(repr(names["study"])) < 150
    assert annotator.read_study("results").sessions.equals(names["study"].tables.sessions)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    recording, *tiers = two_voices(tmp_path_factory.mktemp("voices"))
    return annotator.features(recording.paths, Annotation(18, tuple(tiers)), jobs=1)


def test_features_are_data_frames_with_typed_columns(tables):
    assert tables.turns is tables["turns"] and isinstance(tables.turns, pd.DataFrame)
    assert tables.speakers["f0_median_hz"].tolist() == pytest.approx([107.5, 222.5], rel=0.04)
    assert tables.segments["confidence"].dtype == float and tables.segments["label"].dtype == "str"
    assert set(tables.dictionary["table"]) == set(tables) and "Praat" in tables.methods
    assert len(repr(tables)) < 150 and not hasattr(tables, "frames")


def test_names_complete(tables):
    assert {"features", "plot", "MeasureSettings"} <= set(dir(annotator))
    assert {"sessions", "dyads"} <= set(dir(tables))
    assert (Path(annotator.__file__).parent / "py.typed").is_file()


def test_a_plot_has_a_lane_for_each_speaker_and_nothing_that_is_excluded(tables):
    lanes, pitch, _ = annotator.plot(tables).axes
    assert [label.get_text() for label in lanes.get_yticklabels()] == ["high", "low"]
    assert sum(len(dots.get_offsets()) for dots in pitch.collections) == 8
    tiers = tier("$a_$", (0, 1), (5, 6)), tier("Excluded", (4, 7), kind=Kind.EXCLUDED)
    figure = annotator.plot(Annotation(9, tiers))
    assert len(figure.axes[0].collections[0].get_paths()) == 1
    assert figure._repr_png_().startswith(b"\x89PNG")
