"""Whichever way a person corrects a study, that work and no other reaches its tables."""

import shutil
from dataclasses import replace

import pytest

from annotator.formats.annotations import read_annotation, write_annotation
from annotator.formats.session_file import read_session
from annotator.model.annotation import Segment
from annotator.model.edits import lanes
from annotator.storage.locate import locate
from annotator.storage.paths import RESULTS
from tests.sessions import write_session
from tests.study.results import correct, rows


@pytest.fixture
def stored(folder):
    return folder / "out" / "loud" / "visit.session.json"


def spoken(folder, recording="loud/visit"):
    found = [row for row in rows(folder / "out", "segments") if row["recording"] == recording]
    return [(row["speaker"], row["label"], row["checked"]) for row in found]


def warnings(folder, recording="loud/visit"):
    listed = rows(folder / "out", "recordings")
    return next(row["warnings"] for row in listed if row["recording"] == recording)


def label_in_praat(grid, text, earlier_s=0):
    annotation = read_annotation(grid)
    first, *others = annotation.tiers[0].segments
    tier = replace(
        annotation.tiers[0],
        segments=(Segment(first.start_s - earlier_s, first.end_s, text), *others),
    )
    write_annotation(annotation.with_tier(0, tier), grid)


def test_edits_in_praat_feed_the_tables_and_check_only_times_that_changed(folder, again, stored):
    before, grid = spoken(folder), stored.with_name("visit.TextGrid")
    for text, by_s, checked in ("first", 0, "0"), ("second", 0.05, "1"):
        label_in_praat(grid, text, by_s)
        assert again() == ["loud/visit"]
        assert [row for row in spoken(folder) if row not in before] == [("client", text, checked)]
        assert len(spoken(folder)) == len(before) and again() == []
    assert "in 1 of 3 recordings" in (folder / "out/study.methods.txt").read_text(encoding="utf-8")


def test_corrections_in_both_praat_and_the_window_wait_for_a_choice(folder, again, stored):
    label_in_praat(stored.with_name("visit.TextGrid"), "in Praat")
    correct(stored, stored, "in the window")
    again()
    assert "hold different corrections" in warnings(folder) and not spoken(folder)
    assert not stored.with_name("visit.segments.csv").exists()
    assert "in Praat" in stored.with_name("visit.TextGrid").read_text(encoding="utf-8")


def test_an_unreadable_textgrid_is_left_alone(folder, again, stored):
    stored.with_name("visit.TextGrid").write_text("spoiled")
    again()
    assert "visit.TextGrid was changed" in warnings(folder) and not spoken(folder)
    assert stored.with_name("visit.TextGrid").read_text() == "spoiled"


def test_an_untouched_export_is_not_set_aside(folder, again, stored):
    for text in ("first", "second"):
        correct(stored, stored, text)
        again()
    assert not list(stored.parent.glob("*.earlier-*"))


@pytest.mark.parametrize("beside", [False, True])
@pytest.mark.parametrize(("old", "new"), [("loud", "moved"), ("loud/visit.wav", "loud/new.wav")])
def test_corrections_follow_a_renamed_recording(folder, again, stored, old, new, beside):
    correct(stored, folder / "loud" / stored.name if beside else stored, "kept")
    (folder / old).rename(folder / new)
    again()
    name = "moved/visit" if new == "moved" else "loud/new"
    assert ("client", "kept", "1") in spoken(folder, name)
    assert again() == []


def test_corrections_are_found_after_the_whole_project_has_moved(folder, stored, tmp_path):
    correct(stored, stored, "kept")
    moved = folder.rename(tmp_path / "moved")
    assert locate([moved / "loud/visit.wav"]).corrected().path == moved / "out/loud" / stored.name


def test_corrections_in_a_studys_own_results_are_found_on_any_computer(folder, stored):
    correct(stored, stored, "kept")
    shutil.move(folder / "out", folder / RESULTS)
    assert locate([folder / "loud/visit.wav"]).corrected().path.is_relative_to(folder / RESULTS)


def test_work_saved_elsewhere_is_used_and_named(folder, again, stored):
    correct(stored, elsewhere := folder.parent / "mine.session.json", "kept")
    again()
    assert ("client", "kept", "1") in spoken(folder) and str(elsewhere) in warnings(folder)


@pytest.mark.parametrize("name", ["../coder2", "loud/visit.blind", "loud/visit.copy-2027-01-31"])
def test_a_second_coders_work_stays_out(folder, again, stored, name):
    before, path = spoken(folder), folder / f"{name}.session.json"
    session = read_session(stored)
    write_session(session if "copy" in name else lanes.emptied(session), path)
    correct(path, path, "second coder")
    again()
    assert spoken(folder) == before


@pytest.mark.parametrize("swapped_in_the_window", [False, True])
def test_the_manifests_names_hold_until_a_person_says_who_is_who(
    folder, again, stored, swapped_in_the_window
):
    session = read_session(stored)
    first, *others = session.annotation.tiers[0].segments
    tier = replace(session.annotation.tiers[0], segments=(replace(first, text="hi"), *others))
    annotation = session.annotation.with_tier(0, tier)
    if swapped_in_the_window:
        annotation = lanes.swap_speakers(annotation, 0, 1, 0)
    write_session(replace(session, annotation=annotation), stored)
    (folder / "manifest.csv").write_text("file,speakers\nloud/visit,therapist|client\n")
    again()
    assert [name for name, label, _ in spoken(folder) if label] == ["therapist"]
    for path in stored, stored.with_name("visit.TextGrid"):
        speakers = read_annotation(path).speakers
        assert [t.name for t in speakers if any(s.text for s in t.segments)] == ["therapist"]
    assert again() == []


def test_work_follows_a_recording_that_is_renamed_and_renamed_back(folder, again, stored):
    old, new = folder / "loud/visit.wav", folder / "loud/new.wav"
    label_in_praat(stored.with_name("visit.TextGrid"), "first")
    old.rename(new)
    again()
    assert ("client", "first", "0") in spoken(folder, "loud/new") and again() == []
    label_in_praat(stored.with_name("new.TextGrid"), "second")
    again()
    assert not list(stored.parent.glob("visit.*.csv"))
    new.rename(old)
    again()
    assert ("client", "second", "0") in spoken(folder)


def test_corrections_among_the_results_are_not_lost_to_another_grouping(folder, again, stored):
    correct(stored, stored, "kept")
    (folder / "manifest.csv").write_text("file,dyad,session\nquiet/visit,a,1\nloud/visit,a,1\n")
    again()
    assert "holds corrections for visit.wav" in warnings(folder, "quiet/visit")


def exchange(one, other):
    spare = one.rename(one.with_name("spare"))
    other.rename(one)
    spare.rename(other)


def test_recordings_that_exchange_names_are_noticed_whatever_their_times(folder, again, stored):
    loud, quiet = folder / "loud/visit.wav", folder / "quiet/visit.wav"
    correct(stored, stored, "kept")
    shutil.copystat(loud, quiet)
    again()
    exchange(loud, quiet)
    again()
    assert "rename that session after its recording" in warnings(folder)
    assert ("client", "kept", "1") in spoken(folder, "quiet/visit")
    again()
    assert {checked for _, _, checked in spoken(folder)} == {"0"}


def test_exchanging_two_tiers_names_in_praat_checks_nothing(folder, again, stored):
    before, grid = spoken(folder), stored.with_name("visit.TextGrid")
    write_annotation(lanes.rename(read_annotation(grid), {0: "therapist", 1: "client"}), grid)
    again()
    other = {"client": "therapist", "therapist": "client"}
    assert spoken(folder) == [(other[name], label, "0") for name, label, _ in before]


def test_an_earlier_export_that_comes_back_undoes_nothing(folder, again, stored):
    grid = stored.with_name("visit.TextGrid")
    original = grid.read_bytes()
    label_in_praat(grid, "kept")
    again()
    grid.write_bytes(original)
    again()
    assert ("client", "kept", "0") in spoken(folder) and "kept" in grid.read_text("utf-8")


def test_two_corrected_recordings_that_exchange_names_wait_for_their_sessions(
    folder, again, stored
):
    other = folder / "out/quiet" / stored.name
    correct(stored, stored, "was loud")
    correct(other, other, "was quiet", end_s=7.5)
    again()
    exchange(folder / "loud/visit.wav", folder / "quiet/visit.wav")
    assert again() == []
    exchange(stored, other)
    assert again() == [] and "visit.TextGrid hold different corrections" in warnings(folder)
    exchange(*(path.with_name("visit.TextGrid") for path in (stored, other)))
    again()
    assert ("client", "was quiet", "1") in spoken(folder)
    assert ("client", "was loud", "1") in spoken(folder, "quiet/visit")
