import shutil
import threading
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from annotator.bundled import resource
from annotator.formats.annotations import read_annotation
from annotator.formats.session_file import read_session
from annotator.model.annotation import Kind
from annotator.ui import preferences
from annotator.ui.shell.recording_panel import RecordingPanel
from annotator.workflow.demo import RECORDING


@pytest.fixture
def speech(tmp_path):
    """The first half minute of the demo."""
    samples, rate_hz = soundfile.read(resource("demo") / RECORDING)
    soundfile.write(tmp_path / "talk.wav", samples[: 30 * rate_hz], rate_hz)
    return tmp_path / "talk.wav"


def rewrite(path, change):
    samples, rate_hz = soundfile.read(path)
    soundfile.write(path, change(samples), rate_hz)


def test_from_the_demo_to_a_textgrid(newcomer, tmp_path, monkeypatch, qtbot):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    newcomer.press("Tab", "Return")
    newcomer.settle()
    assert len(newcomer.tiers) == 2 and not newcomer.steps
    assert "synthetic" in newcomer.window.notices.texts["opening"]
    newcomer.press("Alt+Right", "Del")
    stored = newcomer.window.saver.path
    qtbot.waitUntil(lambda: stored.exists() and read_session(stored) == newcomer.workspace.session)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    newcomer.press("Ctrl+E")
    newcomer.settle()
    exported = read_annotation(tmp_path / "out.TextGrid")
    for ours, theirs in zip(newcomer.tiers, exported.speakers, strict=True):
        assert theirs.spans == pytest.approx(ours.spans)


def test_a_dropped_recording_reopens_from_the_welcome_page_with_its_work(newcomer, speech):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(speech)])
    state = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
    QApplication.sendEvent(newcomer.window, QDragEnterEvent(QPointF(9, 9), *state))
    QApplication.sendEvent(newcomer.window, QDropEvent(QPointF(9, 9), *state))
    newcomer.settle()
    newcomer.press("Alt+Right", "2", "F5")
    moved = newcomer.workspace.selection.span
    newcomer.settle()
    work = newcomer.workspace.session
    assert list(moved) in work.annotation.tiers[1].spans.tolist()
    newcomer.press("Ctrl+W")
    assert preferences.recent() == [[speech]] and not newcomer.workspace.is_open
    newcomer.push("talk.wav")
    newcomer.settle()
    assert newcomer.workspace.session == work


@pytest.mark.parametrize("content", [None, b"", b"Dear diary" * 100])
def test_a_bad_file_is_named_and_leaves_the_open_work_alone(hand, tmp_path, content):
    path, before = tmp_path / "bad.wav", hand.workspace.session
    if content is not None:
        path.write_bytes(content)
    hand.open(path)
    assert "bad.wav" in hand.window.notices.texts["problem"] and hand.workspace.session is before


def test_the_window_works_during_diarization_which_can_be_cancelled(
    newcomer, speech, monkeypatch, qtbot
):
    began = threading.Event()

    def endless(recording, session, *, progress):
        began.set()
        while not threading.Event().wait(0.005):
            progress(0.5, "Listening")

    with monkeypatch.context() as patch:
        patch.setattr("annotator.diarization.diarizer.detect", endless)
        newcomer.window.open([speech])
        qtbot.waitUntil(began.is_set)
        newcomer.drag(2, 4)
        newcomer.press("Ctrl+K")
        newcomer.push("Cancel")
        newcomer.settle()
    assert not newcomer.window.notices.texts
    newcomer.push("Find speakers")
    newcomer.settle()
    assert [tier.kind for tier in newcomer.tiers] == [Kind.SPEAKER, Kind.SPEAKER, Kind.EXCLUDED]


def test_mono_speech_is_left_for_the_number_keys(newcomer, speech):
    rewrite(speech, lambda samples: samples.mean(axis=1))
    newcomer.open(speech)
    assert "mono" in newcomer.window.notices.texts["recording"]
    (unassigned,) = newcomer.tiers
    newcomer.push("Assign speakers")
    newcomer.press("2", "1")
    first, second, rest = newcomer.tiers
    assert [second.spans[0].tolist(), first.spans[0].tolist()] == unassigned.spans[:2].tolist()
    assert rest.kind is Kind.UNASSIGNED and rest.segments == unassigned.segments[2:]
    assert newcomer.workspace.selection.picks == ((2, 0),)


def test_channels_and_settings_are_undoable_choices(newcomer, speech):
    noise = np.random.default_rng(0).normal(0, 0.002, soundfile.info(speech).frames)
    rewrite(speech, lambda samples: np.c_[samples, np.roll(samples.sum(axis=1), 90) / 2 + noise])
    newcomer.open(speech)
    workspace, channels = newcomer.workspace, newcomer.workspace.recording.channels
    newcomer.press("Ctrl+,")
    panel = newcomer.window.findChild(RecordingPanel)
    for box, ticked in zip(panel.boxes, (True, False, True), strict=True):
        box.setChecked(ticked)
    newcomer.push("Use these channels")
    newcomer.settle()
    assert workspace.recording.channels == workspace.session.channels == (0, 2)

    before = len(newcomer.tiers[0].segments)
    panel.settings.pause.setValue(3)
    assert len(newcomer.tiers[0].segments) < before
    while newcomer.steps:
        newcomer.choose("edit.undo")
    newcomer.settle()
    assert workspace.recording.channels == channels and panel.settings.pause.value() == 0.25


def test_blind_coding_never_diarizes(newcomer, speech, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(speech)], ""))
    newcomer.choose("file.open_blind")
    newcomer.settle()
    newcomer.drag(2, 4, 1)
    newcomer.press("F5")
    newcomer.settle()
    assert "blind" in newcomer.window.windowTitle()
    newcomer.press("Ctrl+W")
    newcomer.push("talk.blind")
    newcomer.settle()
    assert newcomer.workspace.session.diarization is None
    assert (newcomer.times(0), newcomer.times(1)) == ([], [(2, 4)])


def test_a_result_never_lands_in_the_next_recording(newcomer, speech, dialogue, qtbot):
    other = shutil.copy(dialogue, dialogue.with_name("other.wav"))
    newcomer.window.open([speech])
    qtbot.waitUntil(lambda: newcomer.workspace.is_open)
    newcomer.open(other)
    session = newcomer.workspace.session
    assert session.stem == "other" and session.diarization.annotation.end_s == 20
    assert max(tier.spans.max(initial=0) for tier in newcomer.tiers) <= 20


def test_files_without_evidence_are_asked_about_once(newcomer, tmp_path, monkeypatch):
    sound, rate_hz = soundfile.read(resource("demo") / RECORDING)
    paths = [tmp_path / "monday.wav", tmp_path / "friday.wav"]
    soundfile.write(paths[0], sound[: round(6.5 * rate_hz)], rate_hz)
    soundfile.write(paths[1], sound[round(32.5 * rate_hz) : 40 * rate_hz], rate_hz)
    asked = Mock(side_effect=[None, "One After the Other", "Recorded at the Same Time"])
    monkeypatch.setattr("annotator.ui.shell.opening.ask", asked)
    newcomer.open(*paths)
    assert not newcomer.workspace.is_open
    for _ in range(2):
        newcomer.open(*paths)
        assert newcomer.workspace.recording.duration_s == 14
        newcomer.window.close_recording()
    assert asked.call_count == 2
    newcomer.open(*paths)
    newcomer.choose("file.rearrange")
    newcomer.settle()
    assert newcomer.workspace.annotation.end_s == 7.5
