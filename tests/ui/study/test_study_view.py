import csv
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from annotator.formats.session_file import read_session, session_path
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Diarization, Session
from annotator.storage.identity import identify
from annotator.ui import preferences
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.review.naming import NamingDialog
from annotator.ui.study.organiser import CLIENT, Organiser
from annotator.ui.study.screen import RUN, UPDATE, StudyScreen
from tests.sessions import write_session

LEFT = Qt.MouseButton.LeftButton


def save(recording, confidence, checked):
    segments = (Segment(1, 3, confidence=confidence), Segment(7, 9, confidence=confidence))
    found = Annotation(20.0, (Tier("Ann", segments=segments),))
    segments = tuple(replace(each, checked=at < checked) for at, each in enumerate(segments))
    session = Session(
        files=(identify(recording),),
        annotation=found.with_tier(0, Tier("Ann", segments=segments)),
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
        panel = window.findChild(StudyScreen)
        qtbot.waitUntil(lambda: panel.isVisible() and window.tasks.idle, timeout=30_000)
        QApplication.processEvents()
        return panel

    return open_study


def listed(panel):
    tree = panel.sessions
    clients = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    items = (client.child(at) for client in clients for at in range(client.childCount()))
    return {item.data(0, Qt.ItemDataRole.UserRole): item.text(2) for item in items}


def double_click(panel, name, qtbot):
    panel.sessions.choose(name)
    point = panel.sessions.visualItemRect(panel.sessions.currentItem()).center()
    qtbot.mouseClick(panel.sessions.viewport(), LEFT, pos=point)
    qtbot.mouseDClick(panel.sessions.viewport(), LEFT, pos=point)


def settle(window, qtbot):
    QApplication.processEvents()
    qtbot.waitUntil(lambda: window.tasks.idle, timeout=120_000)
    QApplication.processEvents()


def test_the_most_doubtful_is_reviewed_next_and_then_shown_as_finished(
    newcomer, folder, open_study, qtbot
):
    window = newcomer.window
    for name, *state in [("done", 0.1, 2), ("half", 0.6, 1), ("new", 0.99, 0), ("vague", 0.5, 0)]:
        path = folder / f"{name}.wav"
        save(path if path.exists() else shutil.copy(folder / "new.wav", path), *state)
    panel = open_study()
    assert listed(panel) == {
        "done": "✓  Every segment checked",
        "half": "Review 1 place",
        "new": "✓  Nothing doubtful",
        "vague": "Review 2 places",
    }
    newcomer.push("Review the Next")
    qtbot.waitUntil(lambda: bool(newcomer.played), timeout=30_000)
    assert window.workspace.session.stem == "vague"
    newcomer.press("Return", "Return")
    newcomer.push("Study")
    assert panel.isVisible() and listed(panel)["vague"].startswith("✓")
    newcomer.press("Del", "Ctrl+Z")
    assert len(newcomer.steps) == 2, "keys must not reach the recording behind the study"

    newcomer.press("Up", "Up", "Return")
    qtbot.waitUntil(lambda: window.editing and window.workspace.session.stem == "half")
    newcomer.press("Ctrl+W")
    assert panel.isVisible()


def test_a_correction_reaches_the_tables_and_the_plot(window, folder, open_study, qtbot):
    def run(button):
        qtbot.mouseClick(button, LEFT)
        assert "running" in panel.advice.text()
        settle(window, qtbot)
        path = folder / "annotator results" / "study.segments.csv"
        with path.open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def plotted():
        return {mark.speaker: mark.y[0] for mark in panel.results.view.chart.marks}

    (folder / "bad.wav").write_text("no audio")
    panel = open_study()
    qtbot.keyClicks(panel.speakers, "client, therapist")
    before, shares = run(panel.next), plotted()
    assert {row["speaker"] for row in before} == {"client", "therapist"} == set(shares)
    assert listed(panel)["bad"] == "Could not be used"
    assert "1 of 2 recordings" in window.notices.texts["study"]

    double_click(panel, "new", qtbot)
    qtbot.waitUntil(lambda: window.workspace.is_open and window.tasks.idle, timeout=30_000)
    qtbot.keyClick(window, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
    qtbot.keyClick(window, Qt.Key.Key_Delete)
    window.commands.trigger("file.close")
    QApplication.processEvents()
    update = next(b for b in (panel.next, panel.run_button) if b.isVisible() and b.text() == UPDATE)
    assert len(run(update)) == len(before) - 1
    assert plotted()["client"] < shares["client"]
    assert open_study().speakers.text() == "client, therapist"


def test_cancel_ends_the_run(window, newcomer, open_study, qtbot):
    panel = open_study()
    qtbot.mouseClick(panel.next, LEFT)
    newcomer.push("Cancel")
    settle(window, qtbot)
    assert panel.next.text() == RUN and listed(panel) == {"new": "Find the speakers"}


def test_the_files_of_two_microphones_are_paired(newcomer, folder, open_study, qtbot):
    for name in "ann s1 client", "ann s1 therapist":
        shutil.copy(folder / "new.wav", folder / f"{name}.wav")
    panel = open_study()
    newcomer.push("Pair the Files")
    dialog = newcomer.window.findChild(Organiser)
    newcomer.push("OK", dialog)
    assert "Give new.wav a client" in dialog.problem.text()
    dialog.table.item(0, CLIENT).setText("bo")
    newcomer.push("OK", dialog)
    settle(newcomer.window, qtbot)
    pair, single = panel.study.entries
    assert len(pair.paths) == 2 and pair.listing.names == ("Client", "Therapist")
    assert (pair.listing.dyad, single.listing.dyad, panel.next.text()) == ("ann", "bo", RUN)


def test_the_studys_settings_and_manifest_can_be_changed(
    window, folder, open_study, qtbot, monkeypatch
):
    def choose(text):
        next(each for each in panel.findChildren(QAction) if each.text() == text).trigger()
        settle(window, qtbot)

    panel, manifest = open_study(), folder.parent / "list.csv"
    assert preferences.recent() == [[folder]]
    manifest.write_text("file,dyad\nnew,D1\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(manifest), ""))
    for text, client in ("Choose a Manifest…", "D1"), ("Use No Manifest", "No client yet"):
        choose(text)
        assert panel.sessions.client()[0] == client

    choose("Analysis Settings…")
    dialog = window.findChild(SettingsDialog)
    qtbot.keyClicks(dialog.end, "0:10")
    dialog.accept()
    settle(window, qtbot)
    panel.open(folder, out := folder.parent / "elsewhere")
    settle(window, qtbot)
    qtbot.mouseClick(panel.next, LEFT)
    settle(window, qtbot)
    assert all(row.finished for row in open_study().sessions.rows.values())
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
    (folder / "new.wav").unlink()
    panel = open_study()
    assert "who is who in 2 sessions" in panel.advice.text()
    qtbot.mouseClick(panel.next, LEFT)
    for role in "Client", "Therapist":
        qtbot.waitUntil(lambda: any(d.isVisible() for d in window.findChildren(NamingDialog)))
        dialog = next(d for d in window.findChildren(NamingDialog) if d.isVisible())
        qtbot.mouseClick(
            next(b for b in dialog.findChildren(QPushButton) if b.text() == role), LEFT
        )
    qtbot.waitUntil(lambda: panel.isVisible() and panel.next.text() == UPDATE)
    window.close_recording()
    firsts = [read_session(session_path(folder, n)).annotation.speakers[0] for n in "ab"]
    assert [(t.name, t.is_identified) for t in firsts] == [("Client", True), ("Therapist", True)]
