"""Fixtures for testing the real window, which fail a test that leaks a thread or a window."""

import threading

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QEvent, QPoint, QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from annotator.audio.recording import open_recording
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import RecordingFile, Session
from annotator.ui import theme
from annotator.ui.application import build_window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
RATE_HZ = 16000
DURATION_S = 20.0
TURNS = (
    ((1.0, 3.0, 0.95), (7.0, 9.0, 0.4), (13.0, 16.0, 0.9)),
    ((4.0, 6.0, 0.9), (8.5, 12.0, 0.99), (17.0, 19.0, 0.2)),
)
"""Each speaker's start, end and confidence."""


@pytest.fixture(scope="session")
def styled_app(qapp):
    qapp.setStyle("Fusion")
    theme.apply(qapp, theme.LIGHT)
    return qapp


@pytest.fixture
def window(styled_app, qtbot, tmp_path):
    """The whole window, shown, with nothing open and with preferences of its own."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "ini"))
    threads, widgets = set(threading.enumerate()), set(QApplication.topLevelWidgets())
    made = build_window()
    made.resize(1366, 728)
    made.show()
    made.activateWindow()
    qtbot.waitUntil(made.isActiveWindow)
    yield made
    assert made.close()
    made.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [each for each in QApplication.topLevelWidgets() if each not in widgets]
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads, timeout=2000)


@pytest.fixture
def dialogue(tmp_path):
    """A two-lapel WAV in which two buzzing voices take the `TURNS`."""
    time_s = np.arange(round(DURATION_S * RATE_HZ)) / RATE_HZ
    random = np.random.default_rng(0)
    channels = random.normal(0, 0.0005, (2, len(time_s)))
    for speaker, (turns, pitch_hz) in enumerate(zip(TURNS, (120, 210), strict=True)):
        voice = (time_s * pitch_hz % 1 - 0.5) * 0.4 + random.normal(0, 0.01, len(time_s))
        voice *= sum((start <= time_s) & (time_s < end) for start, end, _ in turns)
        channels[speaker] += voice
        channels[1 - speaker] += 0.2 * np.roll(voice, 50)
    path = tmp_path / "visit.wav"
    soundfile.write(path, channels.T, RATE_HZ)
    return path


@pytest.fixture
def opened(window, dialogue, qtbot):
    """The window on `dialogue`, with the `TURNS` as Speaker 1 and Speaker 2."""
    tiers = tuple(
        Tier(f"Speaker {number}", segments=tuple(Segment(a, b, confidence=c) for a, b, c in turns))
        for number, turns in enumerate(TURNS, 1)
    )
    files = (RecordingFile(dialogue, dialogue.stat().st_size),)
    session = Session(files=files, annotation=Annotation(DURATION_S, tiers))
    window.workspace.open(open_recording([dialogue]), session)
    qtbot.waitUntil(lambda: window.tasks.idle)
    return window


class Hand:
    """Real clicks, drags and keys, at places given in seconds and lanes."""

    def __init__(self, window, qtbot):
        self.window, self._qtbot = window, qtbot
        self.workspace, self.timeline = window.workspace, window.page.timeline
        self.played = []
        self.workspace.play_requested.disconnect()
        self.workspace.play_requested.connect(lambda *span: self.played.append(span))

    def point(self, time_s, lane=None):
        """In a lane, or else in the first waveform."""
        QApplication.processEvents()
        row = self.timeline.rows[0] if lane is None else self.timeline.lanes[lane]
        return QPoint(round(self.timeline.axis.x(time_s)), row.top + row.height // 2)

    def click(self, time_s, lane=None, keys=PLAIN):
        QTest.mouseClick(self.timeline, LEFT, keys, self.point(time_s, lane))

    def drag(self, from_s, to_s, lane=None, *, to_lane=None):
        end = self.point(to_s, lane if to_lane is None else to_lane)
        QTest.mousePress(self.timeline, LEFT, PLAIN, self.point(from_s, lane))
        QTest.mouseMove(self.timeline, end)
        QTest.mouseRelease(self.timeline, LEFT, PLAIN, end)

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self.focused, combination.key(), combination.keyboardModifiers())

    def type(self, text):
        QTest.keyClicks(self.focused, text)

    def push(self, text, within=None, number=0):
        QApplication.processEvents()
        buttons = (within or self.window).findChildren(QAbstractButton)
        shown = [each for each in buttons if each.isVisible() and each.text().startswith(text)]
        QTest.mouseClick(shown[number], LEFT)

    def choose(self, action_id):
        action = self.window.commands[action_id]
        assert action.isEnabled()
        action.trigger()

    def settle(self):
        QApplication.processEvents()
        self._qtbot.waitUntil(lambda: self.window.tasks.idle, timeout=60_000)

    def open(self, *paths):
        self.window.open(paths)
        self.settle()

    def times(self, lane):
        """To the nearest tenth of a second, which a pixel does not change."""
        return [tuple(span) for span in self.tiers[lane].spans.round(1).tolist()]

    @property
    def focused(self):
        return QApplication.focusWidget() or self.window

    @property
    def tiers(self):
        return self.workspace.annotation.tiers

    @property
    def steps(self):
        return [step.name for step in self.workspace.history.past]


@pytest.fixture
def hand(opened, qtbot):
    """On the open dialogue:

    Speaker 1   [1-3]       [7-9]?      [13-16]
    Speaker 2         [4-6]   [8.5-12]          [17-19]?
    """
    return Hand(opened, qtbot)


@pytest.fixture
def newcomer(window, qtbot):
    """On the window with nothing open."""
    return Hand(window, qtbot)
