"""Fixtures for testing the real window, which fail a test that leaks a thread or a window."""

import threading

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from annotator.audio.recording import open_recording
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import RecordingFile, Session
from annotator.ui import theme
from annotator.ui.assembly import build_window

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
    qtbot.waitUntil(lambda: window.jobs.idle)
    return window
