"""Making a clip and a copy to pass on in the real window."""

from dataclasses import replace

import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from annotator.ui.sharing.copy_dialog import CopyDialog


@pytest.fixture
def transcribed(hand):
    annotation = hand.workspace.annotation
    texts = "I rang Ottokar in Leeds", "A secret", "Then we spoke"
    segments = tuple(
        replace(segment, text=text)
        for segment, text in zip(hand.tiers[0].segments, texts, strict=True)
    )
    tier = replace(hand.tiers[0], name="Zelda", segments=segments)
    hand.workspace.edit("Transcribe", annotation.with_tier(0, tier))
    hand.workspace.go_to(6.5, 9.5)
    hand.press("Ctrl+K")
    return hand


def test_the_selected_segment_becomes_a_clip(transcribed, tmp_path, monkeypatch):
    hand, answer = transcribed, (str(tmp_path / "for Ann"), "Sound (*.wav)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: answer)
    hand.workspace.seek(1)
    hand.press("Ctrl+Shift+C")
    assert "First select" in hand.window.notices.texts["problem"]
    hand.click(14, 0)
    hand.press("Ctrl+Shift+C")
    hand.settle()
    assert soundfile.info(tmp_path / "for Ann.wav").duration == 3
    assert "Zelda: Then we spoke" in (tmp_path / "for Ann.transcript.txt").read_text()


def test_a_copy_leaves_out_the_ticked_and_the_typed_names(transcribed, tmp_path, monkeypatch):
    hand = transcribed
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    hand.choose("share.copy")
    dialog = hand.window.findChild(CopyDialog)
    items = [dialog.suggested.item(at) for at in range(dialog.suggested.count())]
    assert [each.text().split()[0] for each in items] == ["Zelda", "Leeds", "Ottokar"]
    items[2].setCheckState(Qt.CheckState.Checked)
    QTest.keyClicks(dialog.typed, "Leeds=a town")
    assert "1 place will be muted" in dialog.outcome.text()
    hand.push("Make the Copy", dialog)
    hand.settle()
    assert "can still be recognised" in hand.window.notices.texts["export"]
    (folder,) = tmp_path.glob("shared-*")
    everything = b"".join(path.read_bytes() for path in folder.iterdir())
    assert b"I rang [name 2] in a town" in everything
    assert not [w for w in (b"Zelda", b"Ottokar", b"Leeds", b"secret", b"visit") if w in everything]
    sound, rate_hz = soundfile.read(next(folder.glob("*.wav")))
    assert not sound[1 * rate_hz : 3 * rate_hz].any() and sound[4 * rate_hz : 5 * rate_hz].any()
