import os
import shutil

import pytest

from annotator.errors import AnnotatorError, Cancelled
from annotator.workflow.questions import Choice


def test_work_opens_from_the_recording_or_the_session_file(desk, wav, stored):
    assert desk.reopen(wav) == desk.reopen(stored) == desk.reopen(stored, wav) == "first"
    assert set(wav.parent.iterdir()) == {wav, stored, wav.with_name("a.session.json.bak")}


def test_a_copied_folder_opens_on_another_computer(desk, wav, stored):
    desk.open(wav)  # copied while it is open, lock file and all
    copy = shutil.copytree(wav.parent, desk.root / "laptop")
    desk.data_folder = desk.root / "other data"
    assert desk.reopen(copy / "a.wav") == "first"
    assert desk.open(copy / stored.name).paths == (copy / "a.wav",)


def test_a_copy_of_the_recording_alone_starts_afresh(desk, stored):
    assert desk.reopen(desk.record("second coder/a.wav")) is None


def test_recordings_that_share_a_stem_keep_their_own_work(desk, wav, stored):
    flac = desk.record("clinic/a.flac", seed=1)
    assert desk.work(flac, text="flac").kept_in.name == "a.flac.session.json"
    assert (desk.reopen(wav), desk.reopen(flac)) == ("first", "flac")
    stored.unlink()
    assert desk.reopen(flac) == "flac"


def test_a_replaced_recording_of_the_same_size_is_noticed(desk, wav, stored):
    desk.record("clinic/a.wav", seed=1)
    desk.work(wav, text="second", answers=[Choice.START_AFRESH])
    assert desk.reopen(wav) == "second"
    assert desk.holders("first")[0].startswith("a.earlier-")


def test_work_can_follow_a_converted_recording(desk, wav, stored):
    flac = desk.record("clinic/a.flac", seconds=3)
    wav.unlink()
    opening = desk.open(flac, answers=[Choice.SAME_RECORDING])
    assert (opening.session.files[0].path, opening.session.annotation.end_s) == (flac, 3)
    opening.store.save(opening.session)
    opening.store.close()
    assert desk.reopen(flac) == "first"


def test_a_renamed_recording_finds_its_session_on_any_computer(desk, wav, stored):
    renamed = wav.rename(wav.with_name("dyad 7.wav"))
    desk.data_folder = desk.root / "other data"
    assert desk.reopen(renamed) == desk.reopen(stored) == "first"


def test_a_recording_moved_without_its_session_brings_the_work_along(desk, wav, stored):
    (desk.root / "archive").mkdir()
    moved = wav.rename(desk.root / "archive/a.wav")
    opening = desk.open(moved)
    assert "brought over" in opening.notes[0]
    assert opening.store.save(opening.session).kept_in == moved.with_name(stored.name)
    assert desk.holders("first") == [stored.name] * 2


def test_a_session_asks_for_its_moved_recording_and_checks_the_answer(desk, wav, stored):
    moved, wrong = wav.rename(desk.root / "b.wav"), desk.record("elsewhere/a.wav", seed=1)
    with pytest.raises(Cancelled):
        desk.open(stored, answers=[None])
    opening = desk.open(stored, answers=[Choice.LOCATE, wrong, Choice.LOCATE, moved])
    assert opening.paths == (moved,) and opening.session.files[0].path == moved


def test_any_order_or_the_first_file_opens_a_session_of_several(desk, wav):
    other = desk.record("clinic/b.wav", seed=1)
    desk.work(wav, other, text="both")
    for paths in ([wav], [other, wav]):
        opening = desk.open(*paths)
        opening.store.close()
        assert opening.paths == (wav, other) and opening.session.corrected


def test_a_damaged_session_is_restored_whole_and_set_aside(desk, wav, stored):
    stored.write_bytes(b"\0" * 500)
    with pytest.raises(Cancelled):
        desk.open(wav, answers=[None])
    assert desk.reopen(stored, answers=[Choice.RESTORE]) == "first"
    assert "1 of 1 segments checked" in desk.questions[-1].text
    (aside,) = wav.parent.glob("a.damaged-*")
    assert aside.read_bytes() == b"\0" * 500


def test_a_damaged_session_without_a_backup_can_start_afresh(desk, wav, stored):
    stored.with_suffix(".json.bak").unlink()
    stored.write_bytes(stored.read_bytes()[:-40])
    desk.work(stored, text="second", answers=[Choice.START_AFRESH])
    assert desk.reopen(wav) == "second"
    assert desk.holders("first")[0].startswith("a.damaged-")


def test_a_deleted_session_starts_afresh_without_destroying_its_backup(desk, wav, stored):
    stored.unlink()
    assert desk.reopen(wav) is None
    desk.work(wav, text="second")
    (kept,) = desk.holders("first")
    assert desk.reopen(wav.with_name(kept)) == "first"


def test_a_newer_session_is_left_alone(desk, wav, stored):
    newer = stored.read_bytes().replace(b'"version": 2', b'"version": 9')
    stored.write_bytes(newer)
    desk.work(wav, text="meanwhile", answers=[Choice.START_SEPARATE])
    assert desk.reopen(wav, answers=[Choice.START_SEPARATE]) == "meanwhile"
    assert stored.read_bytes() == newer


@pytest.mark.parametrize("data_folder", ["data", "another person's data"])
def test_a_second_window_waits_or_works_on_a_copy(desk, wav, stored, data_folder):
    first = desk.open(wav)
    desk.data_folder = desk.root / data_folder
    second = desk.open(wav, answers=[Choice.TRY_AGAIN, Choice.WORK_ON_COPY])
    assert second.session == first.session
    assert not second.store.save(desk.edit(second, "second window")).problem
    assert not first.store.save(desk.edit(first, "first window")).problem
    assert desk.holders("first window") == [stored.name]
    assert desk.holders("second window")[0].startswith("a.copy-")


@pytest.mark.parametrize("name", ["gone.wav", "gone.session.json", "nowhere/gone.wav"])
def test_a_missing_file_is_named_and_leaves_nothing_behind(desk, name):
    with pytest.raises(AnnotatorError, match=r"Cannot read .*gone"):
        desk.open(desk.root / name)
    assert not list(desk.root.iterdir())


def code_blind(desk, wav, text, answers=()):
    opening = desk.open(wav, blind=True, answers=answers)
    opening.store.save(desk.edit(opening, text))
    opening.store.close()
    return opening.session


def test_blind_coding_neither_shows_nor_touches_other_work(desk, wav, stored):
    os.utime(stored, (1e9, 1e9))
    assert code_blind(desk, wav, "blind") is None
    assert code_blind(desk, wav, "more", [Choice.GO_ON_BLIND]).corrected
    assert code_blind(desk, wav, "another coder", [Choice.START_AFRESH]) is None
    assert desk.reopen(wav, answers=[Choice.OWN_SESSION]) == "first"
    assert desk.holders("another coder") == ["a.blind.session.json"] and desk.holders("more")


def test_opening_a_recording_that_is_only_coded_blind_asks_first(desk, wav):
    code_blind(desk, wav, "blind")
    assert desk.reopen(wav, answers=[Choice.GO_ON_BLIND]) == "blind"
    assert desk.reopen(wav, answers=[Choice.OWN_SESSION]) is None
