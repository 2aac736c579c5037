"""A study measures the annotations that a lab already has, and loses nobody's work over them."""

from dataclasses import replace

import pytest

from annotator.formats.annotations import write_annotation
from annotator.model.annotation import Annotation, Kind
from annotator.study import job
from annotator.study import run as running
from annotator.study.discovery import find_study
from annotator.study.entries import StudySettings
from tests.measures.synthetic import recorded, room, tier, vowel
from tests.study.results import correct, rows


def annotate(path, end_s=2.5, *more):
    path.parent.mkdir(exist_ok=True)
    tiers = tier("client", (0.5, end_s)), tier("therapist", (3, 4.5))
    write_annotation(Annotation(8, (*tiers, *more)), path, recording="visit")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Runs a study of one mono recording, and returns its row of study.recordings.csv."""
    recorded(tmp_path, [room(8, [(0.5, vowel(120, 2))], [(3, vowel(210, 1.5))]).sum(axis=0)])
    monkeypatch.setattr(
        running,
        "run_in_processes",
        lambda work, jobs, *_: ((key, work(job, lambda *_: None)) for key, job in jobs.items()),
    )

    def lab(out=tmp_path / "out", **chosen):
        running.run_study(find_study(tmp_path, out), settings=StudySettings(**chosen), jobs=1)
        return rows(out, "recordings")[0]

    return lab


def talk_s(folder):
    return float(rows(folder / "out", "sessions")[0]["client_talk_time_s"])


@pytest.mark.parametrize("name", ["visit.TextGrid", "VISIT.eaf", "visit.wav.rttm", "visit.csv"])
def test_an_annotation_beside_a_mono_recording_is_measured(lab, tmp_path, name):
    annotate(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    assert lab()["annotation"] == name and (tmp_path / name).read_bytes() == before
    (row,) = rows(tmp_path / "out", "sessions")
    assert float(row["therapist_f0_median_hz"]) == pytest.approx(210, rel=0.01)
    assert row["roles"] == "given"


def test_the_manifest_names_an_annotation_anywhere(lab, tmp_path):
    annotate(tmp_path / "visit.TextGrid")
    annotate(tmp_path / "praat" / "Ann.TextGrid", 2)
    (tmp_path / "manifest.csv").write_text("file;Annotation\nvisit;praat\\Ann.TextGrid\n")
    assert lab()["annotation"] == "Ann.TextGrid" and talk_s(tmp_path) == 1.5
    (tmp_path / "manifest.csv").write_text("file,annotation\nvisit,Ben.TextGrid\n")
    assert "“Ben.TextGrid” is not there" in lab()["warnings"]


def test_a_changed_annotation_is_taken_in_again_unless_the_session_changed_too(lab, tmp_path):
    for end_s in 2.5, 2, 2.5:
        annotate(tmp_path / "visit.TextGrid", end_s)
        lab()
        assert talk_s(tmp_path) == end_s - 0.5
    correct(session := tmp_path / "out/visit.session.json", session, "kept")
    lab()
    assert "kept" in [row["label"] for row in rows(tmp_path / "out", "segments")]
    annotate(tmp_path / "visit.TextGrid", 1.5)
    assert "was corrected as well" in lab()["warnings"] and "kept" in session.read_text()


def test_what_is_no_annotation_of_the_labs_is_not_measured(lab, tmp_path):
    (tmp_path / "visit.txt").write_text("She was late, and spoke of her sister.")
    assert lab()["annotation"] == ""
    annotate(tmp_path / "visit.TextGrid")
    assert lab()["annotation"]
    assert lab(use_annotations=False)["annotation"] == ""


def test_its_exclusions_hold_and_it_is_never_written_over(lab, tmp_path):
    annotate(grid := tmp_path / "visit.TextGrid", 2.5, tier("Excluded", (0, 1), kind=Kind.EXCLUDED))
    before = grid.read_bytes()
    assert "Choose another folder" in lab(tmp_path)["warnings"] and grid.read_bytes() == before
    lab()
    assert talk_s(tmp_path) == 1.5


def test_one_that_does_not_fit_leaves_no_session(lab, tmp_path):
    long = replace(Annotation(600), tiers=(tier("client", (500, 590)),))
    write_annotation(long, tmp_path / "visit.TextGrid")
    assert "longer than the recording" in lab()["warnings"]
    assert not list(tmp_path.rglob("*.session.json"))


def test_transcribing_adds_words_once(lab, tmp_path, monkeypatch):
    def hear(opened, session, choice, **_):
        heard.append(choice)
        client = session.annotation.tiers[0]
        said = replace(client.segments[0], text="I slept badly", recogniser="tiny")
        annotation = session.annotation.with_tier(0, replace(client, segments=(said,)))
        return replace(session, annotation=annotation)

    heard = []
    for module in running, job:
        monkeypatch.setattr(module, "choose", lambda model, language: model)
    monkeypatch.setattr(job, "transcribe_opened", hear)
    annotate(tmp_path / "visit.TextGrid")
    for transcribe in False, True, False, True:
        assert lab(transcribe=transcribe, model="tiny")["annotation"] == "visit.TextGrid"
    assert heard == ["tiny"] and rows(tmp_path / "out", "sessions")[0]["client_words"] == "3"
    assert "slept" in (tmp_path / "out/visit.transcript.txt").read_text(encoding="utf-8")
