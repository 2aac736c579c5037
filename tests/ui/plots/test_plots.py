"""The plots, the exports and their settings, by real clicks and keys."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.edits import codes, lanes
from annotator.ui import theme
from annotator.ui.plots.charts import AROUSAL, CODES, LENGTHS, PITCH, RATINGS
from annotator.ui.plots.panel import PlotsPanel
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.shell.panels import Place

CTRL = Qt.KeyboardModifier.ControlModifier
CTRL_SHIFT = CTRL | Qt.KeyboardModifier.ShiftModifier
PATIENCE_MS = 60_000


@pytest.fixture(autouse=True)
def save_where_proposed(monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *args: (args[2], ""))


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr("annotator.ui.tasks.WORKERS", 0)


def finish(qtbot, window):
    qtbot.waitUntil(lambda: window.tasks.idle, timeout=PATIENCE_MS)


def plots(qtbot, window, *words):
    """Show the plots, enlarged so that these fit."""
    qtbot.keyClick(window, Qt.Key.Key_P, CTRL_SHIFT)
    finish(qtbot, window)
    panel = window.findChild(PlotsPanel)
    qtbot.waitUntil(
        lambda: not panel.message.isVisible() and window.tasks.idle, timeout=PATIENCE_MS
    )
    window.panels.enlarge(Place.MAIN)
    QApplication.processEvents()
    for word in words * 2:
        if not panel.chips[word].isChecked():
            panel.chips[word].click()
    for _ in range(2):
        QApplication.processEvents()
    return panel


def click(qtbot, view, mark):
    centre = view.place_of(mark).center().toPoint()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def speakers_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return [row["speaker"] for row in csv.DictReader(file)]


def test_an_export_runs_in_the_background_and_follows_edits(opened, dialogue, qtbot):
    table = dialogue.with_suffix(".segments.csv")
    qtbot.keyClick(opened, Qt.Key.Key_E, CTRL_SHIFT)
    assert not opened.tasks.idle and not table.exists()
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
    pitch, turns = map(plots(qtbot, opened, PITCH, LENGTHS).views.get, (PITCH, LENGTHS))
    click(qtbot, pitch, pitch.chart.marks[1])
    assert opened.workspace.selection.span == (4, 6)
    assert "Speaker 2: 210 Hz at 0:04" in opened.findChild(PlotsPanel).caption.text()
    for span in (1, 3), (7, 9):
        click(qtbot, turns, turns.chart.marks[0])
        assert opened.workspace.selection.span == span
    arousal = plots(qtbot, opened, AROUSAL).views[AROUSAL]
    arousal.setFocus()
    for key in Qt.Key.Key_Left, Qt.Key.Key_Left, Qt.Key.Key_Return:
        qtbot.keyClick(arousal, key)
    assert opened.workspace.selection.span == (13, 16)


def test_the_plots_follow_edits_and_say_why_they_are_empty(no_workers, opened, qtbot):
    panel = plots(qtbot, opened)
    opened.workspace.edit("Clear", Annotation(20))
    qtbot.waitUntil(lambda: "no speech" in panel.message.text(), timeout=PATIENCE_MS)
    assert panel.message.isVisible() and not panel.views[AROUSAL].isVisible()
    opened.workspace.undo()
    qtbot.waitUntil(panel.views[AROUSAL].isVisible, timeout=PATIENCE_MS)


def test_settings_reach_the_methods_paragraph(no_workers, opened, qtbot):
    opened.commands.trigger("plots.settings")
    dialog = opened.findChild(SettingsDialog)
    qtbot.keyClicks(dialog.start, "5")
    qtbot.keyClick(dialog.start, Qt.Key.Key_Return)
    assert dialog.isVisible() and "minutes and seconds" in dialog.problem.text()
    dialog.start.selectAll()
    qtbot.keyClicks(dialog.start, "0:05")
    qtbot.keyClick(dialog.bin, Qt.Key.Key_Up)
    qtbot.keyClick(dialog.start, Qt.Key.Key_Return)
    opened.commands.trigger("export.methods")
    finish(qtbot, opened)
    paragraph = QApplication.clipboard().text()
    assert "from 0:05 to the end" in paragraph and "steps of 1.25 s" in paragraph


def test_the_plots_over_time_zoom_together_and_stay_zoomed(no_workers, opened, qtbot):
    def ranges():
        return [
            pytest.approx(view.box.viewRange()[0])
            for view in map(panel.views.get, (PITCH, AROUSAL))
        ]

    panel = plots(qtbot, opened, PITCH, AROUSAL)
    qtbot.keyClick(panel.views[PITCH], Qt.Key.Key_Plus)
    assert ranges() == [[5, 15]] * 2
    click(qtbot, panel.views[PITCH], panel.views[PITCH].chart.marks[2])
    assert opened.workspace.selection.span == (7, 9)
    opened.workspace.edit("Name", lanes.rename(opened.workspace.annotation, {0: "Therapist"}))
    qtbot.waitUntil(
        lambda: panel.views[PITCH].chart.marks[0].speaker == "Therapist", timeout=PATIENCE_MS
    )
    assert ranges() == [[5, 15]] * 2
    next(each for each in panel.findChildren(QPushButton) if each.text() == "Whole session").click()
    assert ranges() == [[0, 20]] * 2


def test_a_bar_has_its_speakers_colour_in_both_looks(no_workers, opened, qtbot):
    names = {0: "Therapist", 1: "Client"}
    opened.workspace.edit("Name", lanes.rename(opened.workspace.annotation, names))
    turns = plots(qtbot, opened, LENGTHS).views[LENGTHS]
    for look, colours in ("view.look.dark", theme.DARK), ("view.look.light", theme.LIGHT):
        opened.commands.trigger(look)
        QApplication.processEvents()
        picture = turns.grab().toImage()
        for mark in turns.chart.marks:
            inside = turns.place_of(mark).center() + QPointF(0, 12)
            slot = 1 if mark.speaker == "Client" else 2
            assert picture.pixelColor(inside.toPoint()).name() == colours.speaker(slot)


def test_closing_the_window_during_a_report_leaves_no_file(no_workers, opened, dialogue, qtbot):
    plots(qtbot, opened)
    opened.commands.trigger("export.report")
    assert opened.close()
    assert not list(dialogue.parent.glob("*.pdf"))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_the_report_is_one_page(no_workers, opened, dialogue, qtbot):
    opened.workspace.edit("Name", lanes.rename(opened.workspace.annotation, {0: "<b>A"}))
    qtbot.keyClick(opened, Qt.Key.Key_P, CTRL)
    finish(qtbot, opened)
    command = ["pdftotext", dialogue.with_suffix(".report.pdf"), "-"]
    text = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert text.count("\f") == 1
    expected = "<b>A", "210 Hz", "0:10", "not a diagnosis"
    command[1:1] = ["-bbox"]
    boxes = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    right = float(re.search(r'xMax="([\d.]+)"[^>]*>gap<', boxes)[1])
    assert float(re.search(r'xMin="([\d.]+)"[^>]*>Backchannels<', boxes)[1]) > right + 8
    assert all(words in " ".join(text.split()) for words in expected)


def test_codes_and_ratings_are_plotted_without_what_is_excluded(no_workers, opened, qtbot):
    coded, _ = codes.add(opened.workspace.annotation, Code("rupture"), [(4, 6)])
    coded, _ = codes.add(coded, Code("private"), [(17, 18)])
    coded = codes.rate(coded, "Depth", (0, 10), 3)
    excluded = Tier("Excluded", Kind.EXCLUDED, (Segment(16.5, 20),))
    opened.workspace.edit("Code", replace(coded, tiers=(*coded.tiers, excluded)))
    view = plots(qtbot, opened, CODES, RATINGS).views[CODES]
    assert view.chart.rows == [("rupture", "1 time, 0:02 in all")]
    assert opened.findChild(PlotsPanel).views[RATINGS].chart.rows == [("Depth", "mean 3.0")]
    click(qtbot, view, view.chart.marks[0])
    assert opened.workspace.selection.span == (4, 6)
    box = view.place_of(view.chart.marks[0])
    column = view.grab().toImage().pixelColor(round(box.left()), round(box.center().y()))
    assert column.name() == theme.LIGHT.danger, "the playhead"
