"""The plots, the exports and their settings, by real clicks and keys."""

import csv
import shutil
import subprocess
from dataclasses import replace

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from annotator.model.annotation import Annotation
from annotator.ui.insights.drawing import mark_box
from annotator.ui.insights.panel import PlotsPanel
from annotator.ui.insights.settings_dialog import SettingsDialog

CTRL = Qt.KeyboardModifier.ControlModifier
CTRL_SHIFT = CTRL | Qt.KeyboardModifier.ShiftModifier
PATIENCE_MS = 60_000


@pytest.fixture(autouse=True)
def save_where_proposed(monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *args: (args[2], ""))


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr("annotator.ui.analysing.WORKERS", 0)


def finish(qtbot, window):
    qtbot.waitUntil(lambda: window.jobs.idle, timeout=PATIENCE_MS)


def plots(qtbot, window):
    qtbot.keyClick(window, Qt.Key.Key_P, CTRL_SHIFT)
    finish(qtbot, window)
    QApplication.processEvents()
    return window.findChild(PlotsPanel)


def click(qtbot, view, mark):
    centre = mark_box(QRectF(view.rect()), mark).center().toPoint()
    qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=centre)


def speakers_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return [row["speaker"] for row in csv.DictReader(file)]


def test_an_export_runs_in_the_background_and_follows_edits(opened, dialogue, qtbot):
    table = dialogue.with_suffix(".segments.csv")
    qtbot.keyClick(opened, Qt.Key.Key_E, CTRL_SHIFT)
    assert not opened.jobs.idle and not table.exists()
    finish(qtbot, opened)
    assert speakers_in(table) == ["Speaker 1", "Speaker 2"] * 3
    assert "visit.tables.xlsx" in opened.notices.texts["tables"]
    annotation = opened.workspace.annotation
    edited = replace(annotation.tiers[0], name="מטפל", segments=annotation.tiers[0].segments[:1])
    opened.workspace.edit("Edit", annotation.with_tier(0, edited))
    qtbot.keyClick(opened, Qt.Key.Key_E, CTRL_SHIFT)
    finish(qtbot, opened)
    assert speakers_in(table) == ["מטפל", *["Speaker 2"] * 3]


def test_dots_and_bars_lead_to_their_time(no_workers, opened, qtbot):
    _, pitch, arousal, turns, _ = plots(qtbot, opened).views
    click(qtbot, pitch, pitch.chart.marks[1])
    assert opened.workspace.selection.span == (4, 6)
    assert "Speaker 2: 210 Hz at 0:04" in pitch.parent().caption.text()
    for span in (1, 3), (7, 9):
        click(qtbot, turns, turns.chart.marks[0])
        assert opened.workspace.selection.span == span
    arousal.setFocus()
    for key in Qt.Key.Key_Left, Qt.Key.Key_Left, Qt.Key.Key_Return:
        qtbot.keyClick(arousal, key)
    assert opened.workspace.selection.span == (13, 16)


def test_the_plots_follow_edits_and_say_why_they_are_empty(no_workers, opened, qtbot):
    panel = plots(qtbot, opened)
    opened.workspace.edit("Clear", Annotation(20))
    qtbot.waitUntil(lambda: "no speech" in panel.message.text(), timeout=PATIENCE_MS)
    assert panel.message.isVisible() and not panel.views[0].isVisible()
    opened.workspace.undo()
    qtbot.waitUntil(panel.views[0].isVisible, timeout=PATIENCE_MS)


def test_settings_reach_the_methods_paragraph(no_workers, opened, qtbot):
    opened.commands.find("Analysis Settings…").trigger()
    dialog = opened.findChild(SettingsDialog)
    qtbot.keyClicks(dialog.start, "5")
    qtbot.keyClick(dialog.start, Qt.Key.Key_Return)
    assert dialog.isVisible() and "minutes and seconds" in dialog.problem.text()
    dialog.start.selectAll()
    qtbot.keyClicks(dialog.start, "0:05")
    qtbot.keyClick(dialog.bin, Qt.Key.Key_Up)
    qtbot.keyClick(dialog.start, Qt.Key.Key_Return)
    opened.commands.find("Copy Methods Paragraph").trigger()
    finish(qtbot, opened)
    paragraph = QApplication.clipboard().text()
    assert "from 0:05 to the end" in paragraph and "steps of 1.25 s" in paragraph


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_the_report_is_one_page(no_workers, opened, dialogue, qtbot):
    annotation = opened.workspace.annotation
    opened.workspace.edit(
        "Name", annotation.with_tier(0, replace(annotation.tiers[0], name="<b>A"))
    )
    qtbot.keyClick(opened, Qt.Key.Key_P, CTRL)
    finish(qtbot, opened)
    command = ["pdftotext", dialogue.with_suffix(".report.pdf"), "-"]
    text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert text.count("\f") == 1
    assert all(words in " ".join(text.split()) for words in ("<b>A", "210 Hz", "not a diagnosis"))
