"""The transcript in the window, by clicks and keys."""

import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from annotator.bundled import resource
from annotator.formats.annotations import read_annotation
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.exclusion import with_exclusions
from annotator.transcription.windows import waiting
from annotator.ui.transcript import running
from annotator.ui.transcript.pane import TranscriptPane
from annotator.ui.transcript.reading import Place
from annotator.workflow.opening import new_session, open_checked
from tests.sessions import write_session
from tests.speech import TALK, said, tiny  # noqa: F401

LEFT = Qt.MouseButton.LeftButton


class Reader:
    def __init__(self, hand):
        self.hand, self.pane = hand, hand.window.findChild(TranscriptPane)
        self.view, self.port = self.pane.view, self.pane.view.viewport()

    def point(self, text):
        QApplication.processEvents()
        self.view.refresh()
        for index, passage, _ in self.view.in_sight():
            for at, item in enumerate(passage.items):
                if item.word.text == text:
                    return self.view.box(Place(index, at)).center().toPoint()
        return None

    def drag(self, first, last):
        QTest.mousePress(self.port, LEFT, pos=self.point(first))
        QTest.mouseMove(self.port, self.point(last))
        QTest.mouseRelease(self.port, LEFT, pos=self.point(last))

    def choose(self, word, entry):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, self.point(word), QPoint())
        QApplication.sendEvent(self.port, event)
        menu = QApplication.activePopupWidget()
        next(each for each in menu.actions() if each.text().startswith(entry)).trigger()
        menu.close()
        self.hand.window.activateWindow()

    def texts(self, lane):
        return [segment.text for segment in self.hand.tiers[lane].segments]


@pytest.fixture
def reader(hand):
    hand.workspace.start_from(replace(hand.workspace.session, annotation=TALK))
    return Reader(hand)


def test_a_click_plays_from_the_word_and_selected_text_is_time(reader, hand):
    QTest.mouseClick(reader.port, LEFT, pos=reader.point("called"))
    assert hand.played == [(5, 20)] and hand.workspace.selection.lane == 1
    reader.drag("Tuesday", "very")
    assert hand.workspace.selection.span == (6, 10) and len(hand.played) == 1
    hand.press("Ctrl+C")
    assert QApplication.clipboard().text() == "Tuesday and I froze. It was very"


def test_text_is_corrected_in_place(reader, hand):
    QTest.mouseDClick(reader.port, LEFT, pos=reader.point("strange."))
    hand.type("odd")
    hand.press("Return")
    assert reader.texts(1)[1] == "It was very odd." and hand.steps == ["Correct the Text"]
    assert hand.tiers[1].segments[0] == TALK.tiers[1].segments[0]
    QTest.mouseDClick(reader.port, LEFT, pos=reader.point("mother"))
    hand.type("1 dropped")
    hand.press("Escape")
    assert hand.steps == ["Correct the Text"] and hand.focused is hand.timeline


def test_closing_keeps_what_is_being_typed(reader, hand):
    kept = []
    hand.workspace.changed.connect(lambda: kept.append(reader.texts(1)[0]))
    QTest.mouseDClick(reader.port, LEFT, pos=reader.point("mother"))
    hand.type("aunt")
    hand.window.close_recording()
    assert kept == ["My aunt called on Tuesday and I froze."]


def test_speech_is_split_and_reassigned_at_a_word(reader, hand):
    reader.choose("told", "Split Before")
    assert reader.texts(1)[2:] == ["I never", "told anyone."]
    reader.choose("very", "Therapist Says the Rest")
    assert reader.texts(0)[-1] == "very strange." and reader.texts(1)[1] == "It was"
    reader.drag("My", "mother")
    hand.press("2")
    assert reader.texts(0)[1] == "My mother" and hand.times(1)[0] == (5, 8)


def test_excluded_words_are_not_shown(reader, hand):
    hand.workspace.edit("Exclude", with_exclusions(TALK, [(4.6, 4.9)]))
    assert reader.point("called") and not reader.point("mother")


def test_it_follows_the_playhead_and_lays_out_only_what_is_seen(reader, hand):
    tiers = (
        Tier(
            name, segments=tuple(said(n / 20, (n + 1) / 20, f"w{n}.") for n in range(first, 400, 2))
        )
        for first, name in enumerate("AB")
    )
    hand.workspace.edit("Many", Annotation(20, tuple(tiers)))
    assert reader.point("w0.") and not reader.point("w301.")
    hand.workspace.move_playhead(15.07)
    assert reader.point("w301.") and not reader.point("w0.")
    assert len(reader.view._laid) < 80


def test_search_opens_the_moment_here_and_in_another_recording(reader, hand, dialogue):
    hand.press("Ctrl+F")
    hand.type("never told")
    hand.press("Return")
    hand.settle()
    assert hand.workspace.selection.span == (15.5, 16.5)

    other = shutil.copy(resource("demo/synthetic-demo.flac"), dialogue.with_name("other.flac"))
    session = new_session(open_checked([other])[0])
    talk = replace(
        session.annotation, tiers=(Tier("Client", segments=(said(60, 62, "I never told"),)),)
    )
    write_session(replace(session, annotation=talk), other.with_suffix(".session.json"))
    reader.pane.scope.activated.emit(1)
    hand.settle()
    assert reader.pane.hits.summary.text() == "1 place in 1 recording"
    hand.press("Return")
    hand.settle()
    hand.settle()
    assert hand.workspace.session.stem == "other" and hand.workspace.selection.span[1] == 62


def test_a_transcript_is_exported_and_laid_on_again(reader, hand, tmp_path, monkeypatch):
    for dialog in "getSaveFileName", "getOpenFileName":
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / "visit.srt"), ""))
    hand.choose("export.transcript.srt")
    hand.settle()
    bare = (replace(t, segments=tuple(Segment(*s) for s in t.spans.tolist())) for t in TALK.tiers)
    hand.workspace.edit("Clear", replace(TALK, tiers=tuple(bare)))
    hand.push("I have a transcript")
    hand.settle()
    assert reader.texts(1) == [segment.text for segment in TALK.tiers[1].segments]


def test_nothing_is_downloaded_without_a_yes(hand, monkeypatch, tmp_path):
    monkeypatch.setenv("ANNOTATOR_MODELS", str(tmp_path / "models"))
    asked = []
    monkeypatch.setattr(running, "ask", lambda _, title, text, choices: asked.append(text))
    hand.push("Transcribe")
    assert " MB from huggingface.co" in asked[0] and hand.window.tasks.idle


@pytest.mark.usefixtures("tiny")
def test_words_fill_in_from_the_cursor_outlast_undo_and_resume(
    newcomer, tmp_path, qtbot, monkeypatch
):
    monkeypatch.setattr(running, "FIRST_WINDOWS", 1)
    hand, workspace = newcomer, newcomer.workspace
    path = shutil.copy(resource("demo/synthetic-demo.flac"), tmp_path / "visit.flac")
    session = new_session(open_checked([path])[0])
    client, therapist = read_annotation(resource("demo/synthetic-demo-truth.TextGrid")).tiers
    tiers = (
        Tier(tier.name, segments=tuple(Segment(*span) for span in tier.spans[chosen].tolist()))
        for tier, chosen in ((client, [-1]), (therapist, [0, 1]))
    )
    talk = replace(session.annotation, tiers=tuple(tiers))
    write_session(replace(session, annotation=talk), tmp_path / "visit.session.json")
    hand.open(path)
    hand.click(1.5, 1)
    hand.press("Return")
    workspace.seek(70)
    hand.push("Transcribe")
    with qtbot.waitSignal(workspace.changed, timeout=60_000):
        pass
    assert "do that" in hand.tiers[0].segments[0].text and len(waiting(workspace.annotation)) == 2
    hand.press("Ctrl+Z")
    assert hand.tiers[0].segments[0].text and not hand.steps
    hand.window.close_recording()
    hand.settle()
    hand.open(path)
    hand.settle()
    assert hand.tiers[1].segments[0].text.endswith("see you again.")
