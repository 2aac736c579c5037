"""Coders' files as folders are copied, synced and damaged, and what the commands make of them."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from annotator.cli.main import run
from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_session
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.coding import episodes
from annotator.model.edits import codes
from annotator.model.session import Session
from annotator.storage.codings import read_codings
from annotator.storage.identity import identify
from annotator.storage.locate import locate
from annotator.workflow.coding import CoderView, bring_together, carry_over, open_coding
from tests.sessions import excluding, write_session


def recording(folder, name="visit", seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.wav"
    time_s = np.arange(20 * 16000) / 16000
    sound = np.random.default_rng(seed).normal(0, 0.001, (len(time_s), 2))
    for channel, (start_s, pitch_hz) in enumerate(((1, 120), (11, 200))):
        sound[:, channel] += (time_s * pitch_hz % 1 - 0.5) * 0.4 * (abs(time_s - start_s - 4) < 4)
    soundfile.write(path, sound, 16000)
    tiers = (
        Tier("Client", segments=(Segment(1, 9),)),
        Tier("Therapist", segments=(Segment(11, 19),)),
    )
    session = Session(files=(identify(path),), annotation=Annotation(20, tiers))
    write_session(session, path.with_suffix(".session.json"))
    return path


def sitting(path, coder, *marks, ratings=(), choose=None):
    """Open the recording as a coder, add codes and ratings, and close it."""
    home = path.with_suffix(".session.json")
    session = read_session(home)
    store, coding, _ = open_coding(session, home, coder, choose)
    view = CoderView(session, coder, coding)
    shown = view.shown(None)
    annotation = shown.annotation
    for name, *span in marks:
        annotation, picks = codes.add(annotation, Code(name, "Alliance"), [span], coder)
        annotation = codes.set_comment(annotation, picks[0], f"remark at {span[0]}")
    for at, value in enumerate(ratings):
        annotation = codes.rate(annotation, "Bond", (5 * at, 5 * at + 5), value, coder)
    shown = replace(shown, annotation=annotation)
    assert view.shared(shown) == session
    assert not store.save(view.own(shown)).problem
    store.close()


def starts(path):
    found = read_codings(locate([path]))
    return {name: [e.segment.start_s for e in episodes(each)] for name, each in found.items()}


def test_copying_a_colleagues_older_folder_over_ones_own_loses_nothing(tmp_path):
    anns = recording(tmp_path / "ann")
    sitting(anns, "Ann", ("rupture", 1, 2))
    shutil.copytree(anns.parent, tmp_path / "ben")
    sitting(tmp_path / "ben" / anns.name, "Ben", ("repair", 5, 6))
    sitting(anns, "Ann", ("rupture", 3, 4))
    shutil.copytree(tmp_path / "ben", anns.parent, dirs_exist_ok=True)
    assert starts(anns) == {"Ann": [1, 3], "Ben": [5]}
    sitting(anns, "ann", ("rupture", 7, 8))
    assert starts(anns) == {"ann": [1, 3, 7], "Ben": [5]}
    assert len(list(anns.parent.glob("*.Ann.*.bak"))) == 1


def test_two_versions_under_one_name_are_never_mixed_or_lost(tmp_path):
    here, there = recording(tmp_path / "here"), recording(tmp_path / "there")
    sitting(here, "Ann", ("rupture", 1, 2))
    sitting(there, "Ann", ("rupture", 5, 6))
    sent = there.with_suffix(".Ann.coding.json")
    assert "holds other work" in bring_together([sent], [(identify(here),)])[0]
    shutil.copy(sent, here.with_name("visit.Ann.coding (conflicted copy).json"))
    with pytest.raises(AnnotatorError, match="different work under one coder's name"):
        starts(here)
    sitting(here, "Ann", choose=lambda copies: max(copies, key=lambda c: c.path.name))
    assert starts(here) == {"Ann": [1]}
    (aside,) = here.parent.glob("*.other-*.json")
    assert episodes(read_session(aside).annotation)[0].segment.start_s == 5


def test_a_damaged_file_is_recovered_and_another_recordings_is_left_alone(tmp_path):
    path = recording(tmp_path)
    sitting(path, "Ann", ("rupture", 1, 2))
    path.with_suffix(".Ann.coding.json").write_bytes(b"")
    sitting(path, "Ann", ("rupture", 3, 4))
    assert starts(path) == {"Ann": [1, 3]}
    old = identify(path)
    path.with_suffix(".session.json").unlink()
    recording(tmp_path, seed=1)
    assert starts(path) == {}
    sitting(path, "Ben", ("repair", 5, 6))
    assert carry_over(old, (identify(path),), path.with_suffix(".session.json")) == []
    assert starts(path) == {"Ann": [1, 3], "Ben": [5]}


@pytest.fixture
def study(tmp_path):
    for seed, name in enumerate(("first", "second")):
        path = recording(tmp_path / "study" / name, name, seed)
        sitting(path, "Ann", ("rupture", 2, 6), ("repair", 14, 18), ratings=(1, 2, 4, 5))
        sitting(path, "Ben", ("repair", 2, 6), ("repair", 14, 18), ratings=(1, 3, 4, 4))
    return tmp_path / "study"


def printed(capsys, *arguments):
    assert run([*map(str, arguments), "--json"], None) == 0
    return json.loads(capsys.readouterr().out)


def test_compare_takes_two_coders_files_or_their_exports(study, capsys, tmp_path):
    ann, ben = (study / "first" / f"first.{name}.coding.json" for name in ("Ann", "Ben"))
    found = printed(capsys, "compare", ann, ben)
    assert (found["der"], found["codes"]["Alliance"]["kappa"]) == (None, pytest.approx(9 / 14))
    grids = [tmp_path / f"{name}.TextGrid" for name in "ab"]
    for coding, grid in zip((ann, ben), grids, strict=True):
        assert run(["convert", str(coding), str(grid)], None) == 0
    assert printed(capsys, "compare", *grids)["codes"] == found["codes"]


def test_agreement_pools_a_study_without_its_excluded_ranges(study, capsys):
    home = study / "second" / "second.session.json"
    write_session(excluding(read_session(home), (0, 10)), home)
    found = printed(capsys, "agreement", study, "--out", study / "coders.csv")
    assert [each["codes"]["Alliance"]["kappa"] for each in found["sessions"].values()] == [
        pytest.approx(9 / 14),
        1,
    ]
    assert (found["codes"]["Alliance"]["scored_s"], found["ratings"]["Bond"]["windows"]) == (30, 6)
    rows = list(csv.DictReader((study / "coders.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[-1]["recording"], rows[-1]["windows"]) == ("(pooled)", "6")


def test_the_tables_hold_every_coder_with_the_voices_and_nothing_excluded(study, tmp_path):
    path, home = study / "first" / "first.wav", study / "first" / "first.session.json"
    write_session(excluding(read_session(home), (5, 10)), home)
    arguments = ["features", path, "--annotation", home, "--out", tmp_path, "--jobs", 1]
    assert run(list(map(str, arguments)), None) == 0
    coded, rated = (
        list(csv.DictReader((tmp_path / f"first.{name}.csv").read_text("utf-8-sig").splitlines()))
        for name in ("episodes", "ratings")
    )
    assert [(r["coder"], r["code"], float(r["end_s"]), r["comment"]) for r in coded] == [
        *(("Ann", "rupture", 5, ""), ("Ben", "repair", 5, "")),
        *(("Ann", "repair", 18, "remark at 14"), ("Ben", "repair", 18, "remark at 14")),
    ]
    names = (
        "Client_before_f0_median_hz",
        "Therapist_during_f0_median_hz",
        "Therapist_after_speech_s",
    )
    assert [float(coded[-1][name]) for name in names] == pytest.approx([120, 200, 1], rel=0.01)
    assert coded[-1]["Client_during_f0_median_hz"] == ""
    assert [float(row["value"]) for row in rated if row["coder"] == "Ben"] == [1, 4, 4]
