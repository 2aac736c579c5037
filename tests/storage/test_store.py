import queue
import random
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_session
from annotator.model.annotation import Annotation, Kind
from annotator.storage import autosave
from annotator.storage.autosave import Autosave
from annotator.storage.locate import locate
from annotator.workflow.questions import Choice
from tests.sessions import excluding, write_format_1, write_session


def test_no_file_appears_before_there_is_something_to_keep(desk, wav):
    opening = desk.open(wav)
    opening.store.save(replace(desk.edit(opening, ""), annotation=Annotation(2.0)))
    assert not list(wav.parent.glob("a.session*"))


def test_on_a_full_disk_work_goes_to_a_spare_copy_and_comes_back(desk, wav, stored):
    desk.unwritable.append(wav.parent)
    outcome = desk.work(wav, text="second")
    assert "No space left" in outcome.problem and outcome.kept_in.is_relative_to(desk.data_folder)
    assert desk.holders("first") == [stored.name] and not list(wav.parent.glob(".*"))
    assert desk.reopen(wav) == desk.reopen(stored) == "second"
    assert locate([wav]).corrected().path == outcome.kept_in
    desk.unwritable.clear()
    assert desk.work(wav, text="third").kept_in == stored == locate([wav]).corrected().path
    assert not list((desk.data_folder / "spare").iterdir())


def test_autosave_says_when_nothing_can_be_saved_and_resumes_by_itself(desk, wav, monkeypatch):
    monkeypatch.setattr(autosave, "RETRY_S", 0.02)
    opening, outcomes = desk.open(wav), queue.Queue()
    saver = Autosave(opening.store, lambda: outcomes.put(saver.result))
    desk.unwritable.append(desk.root)
    saver.keep(desk.edit(opening, "work"))
    assert outcomes.get(timeout=5).kept_in is None
    desk.unwritable.clear()
    while outcomes.get(timeout=5).problem:
        pass
    saver.close()
    assert desk.holders("work") == ["a.session.json"]


def test_an_edit_made_just_as_the_idle_wait_ends_is_saved(desk, wav, monkeypatch):
    monkeypatch.setattr(autosave, "RETRY_S", 0.01)
    opening, saved = desk.open(wav), threading.Event()
    saver = Autosave(opening.store, saved.set)

    def time_out_and_edit(timeout_s):
        del saver._changed.wait
        saver.keep(desk.edit(opening, "work"))
        return False

    saver._changed.wait = time_out_and_edit
    saved.wait(5)
    saver.close()
    assert desk.holders("work") == ["a.session.json"]


def test_a_fresh_start_keeps_the_earlier_work_under_another_name(desk, wav, stored):
    opening = desk.open(wav, afresh=True)
    opening.store.save(desk.edit(opening, "second"))
    opening.store.close()
    assert opening.session is None and desk.holders("first")[0] in opening.notes[0]


def test_work_survives_its_folder_being_moved_while_it_is_open(desk, wav, stored):
    opening = desk.open(wav)
    opening.store.close()  # Windows would not move a folder with a held lock
    moved = wav.parent.rename(desk.root / "moved") / wav.name
    assert "was moved" in opening.store.save(desk.edit(opening, "second")).problem
    assert desk.reopen(moved) == "second"
    assert not wav.parent.exists()


@pytest.mark.parametrize(
    ("keep_mine", "winner", "loser"),
    [(True, "mine", "theirs"), (False, "theirs", "mine")],
)
def test_another_programs_change_is_never_overwritten(desk, wav, stored, keep_mine, winner, loser):
    opening = desk.open(wav)
    write_session(excluding(desk.edit(opening, "theirs"), (0.1, 0.2)), stored)
    saver = Autosave(opening.store, lambda: None)
    saver.keep(excluding(desk.edit(opening, "mine"), (1.5, 1.6)))
    assert saver.save_now().changed_outside
    assert desk.holders("theirs") == desk.holders("mine") == [stored.name]
    aside = saver.settle(keep_mine=keep_mine)
    saver.close()
    assert desk.reopen(wav) == winner and desk.holders(loser) == [aside.name]
    excluded = read_session(stored).annotation.time_of(Kind.EXCLUDED)
    assert excluded.tolist() == [[0.1, 0.2], [1.5, 1.6]]


@pytest.mark.parametrize(
    ("answer", "winner", "loser"),
    [(Choice.SECOND_VERSION, "mine", "theirs"), (Choice.FIRST_VERSION, "theirs", "mine")],
)
def test_two_versions_left_unsettled_are_offered_later(desk, wav, stored, answer, winner, loser):
    opening = desk.open(wav)
    write_session(desk.edit(opening, "theirs"), stored)
    opening.store.save(desk.edit(opening, "mine"))
    opening.store.close()
    again = desk.open(wav, answers=[answer])
    assert not again.store.save(again.session).problem
    assert desk.holders(winner) == [stored.name] and len(desk.holders(loser)) == 1


def test_work_saved_elsewhere_is_found_from_the_recording(desk, wav):
    opening = desk.open(wav)
    opening.store.close()
    path = desk.root / "documents" / "mine.session.json"
    path.parent.mkdir()
    desk.unwritable.append(path.parent)
    with pytest.raises(AnnotatorError, match="No space"):
        opening.store.save_as(desk.edit(opening, "work"), path)
    assert not desk.holders("work")
    desk.unwritable.clear()
    opening.store.save_as(desk.edit(opening, "work"), path).close()
    assert desk.work(wav, text="more").kept_in == path == locate([wav]).corrected().path
    assert not locate([desk.record("second coder/a.wav")]).copies


def test_only_looking_at_a_session_changes_no_file(desk, wav, stored):
    write_format_1(read_session(stored), stored)
    before, opening = stored.read_bytes(), desk.open(wav)
    assert not opening.store.save(opening.session).problem
    assert stored.read_bytes() == before


EDIT_UNTIL_KILLED = """
import itertools, sys, time
from pathlib import Path
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Session
from annotator.storage import autosave, paths
from annotator.workflow.open_session import open_session

autosave.REST_S = 0  # so that most kills land inside a save
paths.user_data_path = lambda *_, **__: Path(sys.argv[2])
opening = open_session([Path(sys.argv[1])], user=None)
last = opening.session.annotation.tiers[0].segments[0].text
rest = tuple(Segment(n + 1.0, n + 1.5) for n in range(3000))
saver = autosave.Autosave(opening.store, lambda: None)
for step in itertools.count(int(last) + 1):
    tier = Tier("Client", segments=(Segment(0.0, 1.0, str(step)), *rest))
    saver.keep(Session(files=opening.session.files, annotation=Annotation(4000.0, (tier,))))
    if step == int(last) + 1:
        saver.save_now()
        print(step, flush=True)
    time.sleep(0.001)
"""


def test_killed_while_saving_it_reopens_whole_and_unlocked(desk, wav):
    desk.work(wav, text="0")
    moments = random.Random(0)
    command = [sys.executable, "-c", EDIT_UNTIL_KILLED, wav, desk.data_folder]
    for _ in range(8):
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        ) as app:
            saved_step = int(app.stdout.readline())
            time.sleep(moments.uniform(0, 0.08))
            app.kill()
        opening = desk.open(wav)
        opening.store.close()
        segments = opening.session.annotation.tiers[0].segments
        assert len(segments) == 3001 and int(segments[0].text) >= saved_step
        assert not list(wav.parent.glob(".*"))
