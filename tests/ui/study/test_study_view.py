import csv
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

from annotator.formats.session_file import read_session, session_path
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Diarization, Session
from annotator.storage.identity import identify
from annotator.ui import preferences
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.review.naming import NamingDialog
from annotator.ui.study.panel import RUN, STOP, StudyPanel
from tests.sessions import write_session

LEFT = Qt.MouseButton.LeftButton


def save(recording, confidence, checked):
    segments = (Segment(1, 3, confidence=confidence), Segment(7, 9, confidence=confidence))
    found = Annotation(20.0, (Tier("Speaker 1", segments=segments),))
    segments = tuple(replace(each, checked=at < checked) for at, each in enumerate(segments))
    session = Session(
        files=(identify(recording),),
        annotation=found.with_tier(0, Tier("Speaker 1", segments=segments)),
        diarization=Diarization(found, "0"),
    )
    write_session(session, session_path(recording.parent, recording.stem))


@pytest.fixture
def folder(tmp_path, dialogue):
    (folder := tmp_path / "study").mkdir()
    shutil.copy(dialogue, folder / "new.wav")
    return folder


@pytest.fixture
def open_study(window, folder, qtbot, monkeypatch):
    def open_study():
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
        modifiers = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        qtbot.keyClick(window, Qt.Key.Key_O, modifiers)
        panel = window.findChild(StudyPanel)
        qtbot.waitUntil(lambda: panel.isVisible() and window.tasks.idle, timeout=30_000)
        # A click misses until the panel has been laid out.
        qtbot.waitUntil(lambda: panel.run_button.size() == panel.run_button.sizeHint())
        return panel

    return open_study


def listed(panel):
    table = panel.recordings.model()
    return [
        (table.index(at, 0).data(), table.index(at, 3).data()) for at in range(table.rowCount())
    ]


def double_click(panel, at, qtbot):
    view = panel.recordings
    point = view.visualRect(view.model().index(at, 0)).center()
    qtbot.mouseClick(view.viewport(), LEFT, pos=point)
    qtbot.mouseDClick(view.viewport(), LEFT, pos=point)


def test_lists_the_most_doubtful_first_and_opens_it(window, folder, open_study, qtbot):
    for name, *state in [("done", 0.1, 2), ("half", 0.6, 1), ("sure", 0.99, 0), ("vague", 0.5, 0)]:
        save(shutil.copy(folder / "new.wav", folder / f"{name}.wav"), *state)
    panel = open_study()
    assert listed(panel) == [
        ("vague", "diarized"),
        ("half", "partly checked"),
        ("sure", "diarized"),
        ("new", "new"),
        ("done", "checked"),
    ]
    double_click(panel, 0, qtbot)
    qtbot.waitUntil(lambda: window.workspace.is_open and window.tasks.idle, timeout=30_000)
    assert window.workspace.session.stem == "vague"

    panel.recordings.setFocus()
    qtbot.keyClick(panel.recordings, Qt.Key.Key_Down)
    qtbot.keyClick(panel.recordings, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: window.workspace.is_open and window.workspace.session.stem == "half")


def test_a_correction_made_from_the_list_reaches_the_tables(window, folder, open_study, qtbot):
    def run():
        qtbot.mouseClick(panel.run_button, LEFT)
        assert panel.run_button.text() == STOP
        qtbot.waitUntil(lambda: "study" in window.notices.texts, timeout=120_000)
        path = folder / "annotator results" / "study.segments.csv"
        with path.open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    (folder / "bad.wav").write_text("no audio")
    panel = open_study()
    qtbot.keyClicks(panel.speakers, "client, therapist")
    before = run()
    assert {row["speaker"] for row in before} == {"client", "therapist"}
    assert listed(panel) == [("bad", "failed"), ("new", "diarized")]
    assert "1 of 2 recordings" in window.notices.texts["study"]

    double_click(panel, 1, qtbot)
    qtbot.waitUntil(lambda: window.workspace.is_open and window.tasks.idle, timeout=30_000)
    qtbot.keyClick(window, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
    qtbot.keyClick(window, Qt.Key.Key_Delete)
    qtbot.waitUntil(lambda: listed(panel)[1] == ("new", "partly checked"))
    assert "1 not up to date" in panel.counts.text()
    assert len(run()) == len(before) - 1
    assert open_study().speakers.text() == "client, therapist"


def test_stop_ends_the_run(window, open_study, qtbot):
    panel = open_study()
    qtbot.mouseClick(panel.run_button, LEFT)
    qtbot.mouseClick(panel.run_button, LEFT)
    qtbot.waitUntil(lambda: window.tasks.idle, timeout=20_000)
    assert panel.run_button.text() == RUN
    assert listed(panel) == [("new", "new")]


def test_the_studys_settings_and_manifest_can_be_changed(
    window, folder, open_study, qtbot, monkeypatch
):
    def settle():
        qtbot.waitUntil(lambda: window.tasks.idle, timeout=120_000)

    panel, manifest = open_study(), folder.parent / "list.csv"
    assert preferences.recent() == [[folder]]
    manifest.write_text("file,dyad\nnew,D1\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(manifest), ""))
    for action, shown in zip(
        panel.manifest_button.menu().actions(), ["list.csv", "No manifest"], strict=True
    ):
        action.trigger()
        settle()
        assert panel.manifest_button.text() == shown

    next(b for b in panel.findChildren(QPushButton) if b.text() == "Settings…").click()
    dialog = window.findChild(SettingsDialog)
    qtbot.keyClicks(dialog.end, "0:10")
    dialog.accept()
    settle()
    panel.open(folder, out := folder.parent / "elsewhere")
    settle()
    qtbot.mouseClick(panel.run_button, LEFT)
    settle()
    assert "not up to date" not in open_study().counts.text()
    with (out / "study.speakers.csv").open(encoding="utf-8-sig") as file:
        assert {(row["analysed_s"], row["dyad"]) for row in csv.DictReader(file)} == {("10.0", "")}


def test_one_click_for_each_recording_says_who_is_who(window, folder, open_study, qtbot):
    for name in "ab":
        path = shutil.copy(folder / "new.wav", folder / f"{name}.wav")
        tiers = tuple(Tier(f"Speaker {n}", segments=(Segment(n, n + 1, "", 1),)) for n in (1, 2))
        found = Annotation(20.0, tiers)
        session = Session(
            files=(identify(path),), annotation=found, diarization=Diarization(found, "")
        )
        write_session(session, session_path(folder, name))
    panel = open_study()
    assert panel.naming_button.text() == "Who Is This? (2)"
    qtbot.mouseClick(panel.naming_button, LEFT)
    for role in "Client", "Therapist":
        qtbot.waitUntil(lambda: any(d.isVisible() for d in window.findChildren(NamingDialog)))
        dialog = next(d for d in window.findChildren(NamingDialog) if d.isVisible())
        qtbot.mouseClick(
            next(b for b in dialog.findChildren(QPushButton) if b.text() == role), LEFT
        )
    qtbot.waitUntil(lambda: not panel.naming_button.isVisible())
    window.close_recording()
    firsts = [read_session(session_path(folder, n)).annotation.speakers[0] for n in "ab"]
    assert [(t.name, t.is_identified) for t in firsts] == [("Client", True), ("Therapist", True)]
