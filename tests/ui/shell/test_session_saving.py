"""Saving as a person meets it: in the whole window, by keys and clicks."""

import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from annotator.formats.session_file import read_session
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Session
from annotator.storage.identity import identify
from annotator.storage.paths import user_data_folder
from tests.sessions import write_session


@pytest.fixture
def stored(dialogue, tmp_path):
    """A session of three segments, beside its recording in a folder of their own."""
    (tmp_path / "clinic").mkdir()
    recording = dialogue.rename(tmp_path / "clinic" / dialogue.name)
    tier = Tier("Client", segments=(Segment(1, 3), Segment(7, 9), Segment(13, 16)))
    path = recording.with_name("visit.session.json")
    write_session(Session(files=(identify(recording),), annotation=Annotation(20, (tier,))), path)
    return path


@pytest.fixture
def person(window, qtbot):
    person = Person(window, qtbot)
    yield person
    person.watcher.stop()
    assert not person.answers


class Person:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.answers, self.read = [], []
        self.watcher = QTimer(interval=10, timeout=self._answer)
        self.watcher.start()

    def open(self, path, *answers):
        self.answers += answers
        with self.qtbot.waitSignal(self.window.workspace.opened):
            self.window.open([path])

    def delete_a_segment(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.qtbot.keyClick(self.window, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
        self.qtbot.keyClick(self.window, Qt.Key.Key_Delete)

    def sees(self, text):
        self.qtbot.waitUntil(lambda: text in " ".join(self.window.notices.texts.values()))

    def click(self, text, within=None):
        buttons = (within or self.window.notices).findChildren(QPushButton)
        button = [each for each in buttons if each.text() == text][-1]
        self.qtbot.waitUntil(button.isVisible)
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def _answer(self):
        if box := QApplication.activeModalWidget():
            self.read.append(box.text())
            self.click(self.answers.pop(0) if self.answers else "Cancel", box)


def count(path):
    return len(read_session(path).annotation.tiers[0].segments)


def test_an_edit_and_its_undo_reach_the_file(person, stored, qtbot, window):
    person.open(stored.with_name("visit.wav"))
    person.delete_a_segment()
    qtbot.waitUntil(lambda: count(stored) == 2)
    qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: count(stored) == 3 and window.saver.indicator.text() == "Saved")
    assert not person.read


def test_each_recording_keeps_its_own_work_when_opens_follow_quickly(person, stored, tmp_path):
    other = shutil.copytree(stored.parent, tmp_path / "other") / stored.name
    person.open(stored)
    person.delete_a_segment()
    person.window.open([other])
    person.window.open([other.with_name("visit.wav")])
    person.qtbot.waitUntil(lambda: person.window.saver.path == other)
    assert person.window.close_recording()
    assert (count(stored), count(other)) == (2, 3)


def test_a_damaged_file_is_restored_by_one_click(person, stored, window):
    person.open(stored)
    person.delete_a_segment()
    window.close_recording()
    stored.write_bytes(stored.read_bytes()[:300])
    person.open(stored, "Restore the Backup")
    person.sees("damaged file is kept as")
    person.qtbot.waitUntil(lambda: window.saver.indicator.text() == "Saved")
    assert "cut short" in person.read[0] and count(stored) == 2


def test_a_moved_recording_is_found_by_the_person(person, stored, tmp_path, monkeypatch):
    moved = stored.with_name("visit.wav").rename(tmp_path / "archived.wav")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(moved), ""))
    person.open(stored, "Find the Recording…")
    person.qtbot.waitUntil(lambda: read_session(stored).files[0].path == moved)


def test_another_programs_version_can_be_taken_and_undone(person, stored, window, qtbot):
    person.open(stored)
    theirs = replace(window.workspace.session, annotation=Annotation(20, (Tier("Theirs"),)))
    write_session(theirs, stored)
    person.delete_a_segment()
    person.sees("Another program has changed")
    person.click("Take Theirs")
    assert window.workspace.session == theirs == read_session(stored)
    qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: count(stored) == 2)


def test_unsaved_work_holds_the_window_open_until_it_is_safe(person, stored, tmp_path, monkeypatch):
    window, safe = person.window, tmp_path / "stick"
    person.open(stored)
    (user_data_folder() / "spare").touch()  # a file in the way of the spare copy
    monkeypatch.setattr("os.access", lambda path, mode: path != stored)
    person.delete_a_segment()
    person.sees("is read-only. Your latest changes are NOT saved")
    assert not window.close() and "not saved" in person.read[0]

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(safe), ""))
    person.answers.append("Save As…")
    assert window.close()
    assert (count(stored), count(tmp_path / "stick.session.json")) == (3, 2)


def test_starting_from_empty_lanes_keeps_the_work_on_disk(person, window, stored):
    work = read_session(stored)
    person.open(stored)
    window.commands.trigger("speakers.empty_lanes")
    assert window.close_recording()
    (aside,) = stored.parent.glob("visit.earlier-*")
    assert read_session(aside) == work and not read_session(stored).corrected
