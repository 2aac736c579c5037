from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from annotator.model.annotation import Kind, Tier
from annotator.ui.workspace import Selection


@pytest.fixture
def played(opened, monkeypatch):
    calls = []
    monkeypatch.setattr(opened.player, "play", lambda *span, source: calls.append((span, source)))
    return calls


def press_hear(window, qtbot):
    modifiers = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    qtbot.keyClick(window, Qt.Key.Key_H, modifiers)


def balance_db(span, source):
    """The first speaker's fundamental over the second's."""
    (samples,) = source.read(*span)
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), source.rate_hz))
    return 20 * np.log10(spectrum[120] / spectrum[210])


def test_the_key_plays_the_active_lanes_voice_in_an_overlap(opened, played, qtbot):
    for lane in (0, 1):
        opened.workspace.select(Selection((8.5, 9.0), lane))
        press_hear(opened, qtbot)
    assert [span for span, _ in played] == [(8.5, 9.0)] * 2
    assert balance_db(*played[0]) > 25
    assert balance_db(*played[1]) < -25


def test_each_speaker_has_an_entry_that_follows_their_name(opened, played):
    annotation = opened.workspace.annotation
    opened.workspace.edit(
        "Rename", annotation.with_tier(1, replace(annotation.tiers[1], name="Bo"))
    )
    opened.workspace.select(Selection((8.5, 8.5), 0))
    opened.commands.trigger("play.voice.2")
    ((span, source),) = played
    assert span == (8.5, 20.0)
    assert balance_db((8.5, 9.0), source) < -25
    assert "Hear Only Speaker 2" not in [each.text for each in opened.commands.records.values()]


@pytest.mark.parametrize(
    ("tier", "reason"),
    [(Tier("Notes", Kind.NOTES), "lane of the speaker"), (Tier("C"), "no segment")],
)
def test_a_lane_without_a_voice_is_explained(opened, played, qtbot, tier, reason):
    annotation = opened.workspace.annotation
    opened.workspace.edit("Add", replace(annotation, tiers=(*annotation.tiers, tier)))
    opened.workspace.select(Selection((8.5, 9.0), 2))
    press_hear(opened, qtbot)
    assert not played
    assert reason in opened.notices.texts["problem"]


def test_the_export_writes_a_track_per_speaker(opened, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    opened.commands.trigger("export.tracks")
    qtbot.waitUntil(lambda: opened.tasks.idle, timeout=20000)
    for name in ("visit.Speaker 1.wav", "visit.Speaker 2.wav"):
        assert soundfile.info(tmp_path / name).duration == 20
        assert name in opened.notices.texts["tracks"]
