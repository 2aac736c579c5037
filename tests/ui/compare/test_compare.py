from dataclasses import replace
from unittest.mock import Mock

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

from annotator.formats.annotations import write_annotation
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.edits import codes, lanes, segments
from annotator.model.session import Diarization
from annotator.ui.compare.folders import FolderDialog
from annotator.ui.compare.importing import MappingDialog
from annotator.ui.compare.panel import ComparePanel
from annotator.ui.theme import LIGHT

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def tier(name, *spans):
    return Tier(name, segments=tuple(Segment(*span) for span in spans))


# Against the session: 3 to 3.5 is missed, 13 to 16 has the wrong speaker, 17 to 19 is added.
MANUAL = Annotation(20.0, (tier("<b>C", (4, 6), (8.5, 12), (13, 16)), tier("T", (1, 3.5), (7, 9))))


@pytest.fixture
def choose(opened, qtbot, monkeypatch):
    """Triggers an action, picks the files, and gives the mapping dialog."""

    def run(action, *paths):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, paths)), ""))
        action()
        qtbot.waitUntil(lambda: opened.tasks.idle)
        return next((d for d in opened.findChildren(MappingDialog) if d.isVisible()), None)

    return run


@pytest.fixture
def panel(opened, choose, qtbot, tmp_path):
    write_annotation(MANUAL, tmp_path / "manual.TextGrid")
    trigger = opened.commands["compare.file"].trigger
    click(qtbot, choose(trigger, tmp_path / "manual.TextGrid"), "Compare")
    found = opened.findChild(ComparePanel)
    qtbot.waitUntil(lambda: found.comparer.result is not None)
    opened.activateWindow()
    qtbot.waitUntil(opened.isActiveWindow)
    return found


def click(qtbot, parent, text):
    (button,) = (each for each in parent.findChildren(QPushButton) if each.text() == text)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_lanes_and_figures_sit_beside_the_session(opened, panel, qtbot):
    differences, *guests = (guest.tier for guest in opened.workspace.guests)
    assert [each.text for each in differences.segments] == ["missed", "wrong speaker", "added"]
    assert [each.name for each in guests] == ["Ref.: T", "Ref.: <b>C"]
    assert panel.isVisible()
    assert [guest.under for guest in opened.workspace.guests] == [None, 0, 1]
    assert panel.sentence.text().startswith("73.1% of the reference's speech has the same speaker")
    assert not panel.details.isVisible()
    click(qtbot, panel, "All the figures…")
    assert "42.3%" in panel.details.figures.toPlainText()
    assert "<b>C = Speaker 2" in panel.details.figures.toPlainText()
    picture = panel.picture
    qtbot.mouseClick(picture, Qt.MouseButton.LeftButton, pos=QPoint(round(picture.axis.x(14)), 9))
    assert opened.workspace.selection.span == (13, 16)


def test_codes_that_differ_are_disagreements_and_can_be_taken(opened, choose, qtbot, tmp_path):
    def coded(name):
        return codes.add(workspace.annotation, Code(name, "Alliance"), [(2, 12)])[0]

    workspace = opened.workspace
    write_annotation(coded("repair"), tmp_path / "theirs.TextGrid")
    workspace.edit("Code", coded("rupture"))
    trigger = opened.commands["compare.file"].trigger
    click(qtbot, choose(trigger, tmp_path / "theirs.TextGrid"), "Compare")
    panel = opened.findChild(ComparePanel)
    qtbot.waitUntil(lambda: panel.summary.text() == "1 disagreement")
    assert panel.sentence.text().endswith("kappa is 0.33 for Alliance.")
    click(qtbot, panel, "Next")
    click(qtbot, panel, "Take the reference's")
    assert [each.text for each in workspace.annotation.tiers[2].segments] == ["repair"]


def test_a_compared_role_keeps_its_colour_and_other_names_follow_the_match(
    opened, panel, choose, qtbot, tmp_path
):
    def colours():
        qtbot.waitUntil(lambda: opened.tasks.idle)
        return {guest.tier.name: guest.colour for guest in opened.workspace.guests[1:]}

    blue, orange = LIGHT.speaker(1), LIGHT.speaker(2)
    assert colours() == {"Ref.: T": blue, "Ref.: <b>C": orange}
    write_annotation(lanes.rename(MANUAL, {0: "Client", 1: "Therapist"}), tmp_path / "roles.eaf")
    click(qtbot, choose(opened.commands["compare.file"].trigger, tmp_path / "roles.eaf"), "Compare")
    assert colours() == {"Ref.: Therapist": orange, "Ref.: Client": blue}


def test_keys_step_play_and_adopt_either_side(opened, panel, qtbot):
    workspace = opened.workspace
    with qtbot.waitSignal(workspace.play_requested) as played:
        qtbot.keyClick(opened, Qt.Key.Key_D, CTRL)
    assert (workspace.selection.span, played.args) == ((3, 3.5), [2.5, 4.0])
    qtbot.keyClick(opened, Qt.Key.Key_BracketRight, CTRL)
    assert workspace.selection.span == (13, 16)
    qtbot.keyClick(opened, Qt.Key.Key_BracketLeft, CTRL)
    assert workspace.selection.span == (17, 19)
    first, second = workspace.annotation.speakers
    assert first.spans.tolist() == [[1, 3], [7, 9]]
    assert second.spans[2].tolist() == [13, 16] and second.segments[2].checked
    qtbot.waitUntil(lambda: panel.sentence.text().startswith("96.2%"))
    qtbot.keyClick(opened, Qt.Key.Key_D, CTRL | SHIFT)
    assert workspace.selection.span == (3, 3.5)
    workspace.undo()
    qtbot.waitUntil(lambda: panel.sentence.text().startswith("73.1%"))


def test_two_files_compare_with_each_other(opened, panel, choose, qtbot, tmp_path):
    write_annotation(MANUAL, tmp_path / "second.eaf")
    chooser = panel.choosers.boxes[1]
    dialog = choose(lambda: chooser.activated.emit(chooser.count() - 1), tmp_path / "second.eaf")
    click(qtbot, dialog, "Compare")
    qtbot.waitUntil(lambda: len(opened.workspace.guests) == 5)
    assert panel.summary.text().startswith("0 disagreements")
    click(qtbot, panel, "Stop")
    assert not opened.workspace.guests


def test_corrections_compare_with_the_automatic_result(opened, qtbot):
    workspace = opened.workspace
    automatic = Diarization(workspace.annotation, "1")
    corrected = segments.delete(workspace.annotation, [(0, 1)])
    workspace.edit(
        "Delete", replace(workspace.session, annotation=corrected, diarization=automatic)
    )
    opened.commands.trigger("compare.automatic")
    qtbot.waitUntil(lambda: bool(workspace.guests))
    assert workspace.guests[0].tier.segments == (Segment(7, 9, "added"),)


def test_vocal_measures_and_saving(opened, panel, qtbot, tmp_path, monkeypatch):
    panel.details.show()
    panel.details.measure.click()
    qtbot.waitUntil(lambda: "Median pitch" in panel.details.figures.toPlainText(), timeout=30000)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    click(qtbot, panel.details, "Save the figures…")
    assert "f0_median_hz_change" in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_an_unclear_layout_is_asked_about_and_imported_as_one_step(opened, choose, qtbot, tmp_path):
    path, workspace = tmp_path / "lab.csv", opened.workspace
    path.write_text("start,end,label\n1,2,T\n2,3,B\n3,4,C\n")
    workspace.edit("Note", replace(workspace.annotation, tiers=(Tier("Notes", Kind.NOTES),)))
    before = workspace.session
    dialog = choose(lambda: qtbot.keyClick(opened, Qt.Key.Key_I, CTRL | SHIFT), path)
    assert not dialog.accept_button.isEnabled()
    qtbot.keyClick(dialog.rows[0].role, Qt.Key.Key_L)
    field = dialog.rows[0].names_by_label["B"]
    field.selectAll()
    qtbot.keyClicks(field, "T+C")
    click(qtbot, dialog, "Import")
    qtbot.waitUntil(lambda: workspace.annotation.speakers != ())
    assert [(each.name, each.segments) for each in workspace.annotation.tiers] == [
        ("T", (Segment(1, 3, checked=True),)),
        ("C", (Segment(2, 4, checked=True),)),
        ("Notes", ()),
    ]
    workspace.undo()
    assert workspace.session == before


def test_another_recordings_annotation_is_refused(opened, choose, tmp_path):
    write_annotation(Annotation(600.0, (tier("T", (0, 60), (540, 600)),)), tmp_path / "long.rttm")
    trigger = opened.commands["file.import"].trigger
    assert choose(trigger, tmp_path / "long.rttm") is None
    assert "another recording" in opened.notices.texts["problem"]


def test_a_dropped_annotation_can_be_compared_or_imported(opened, choose, qtbot, tmp_path):
    write_annotation(MANUAL, tmp_path / "manual.TextGrid")
    opened.open([tmp_path / "manual.TextGrid"])
    qtbot.waitUntil(lambda: "annotation" in opened.notices.texts)
    dialog = choose(lambda: click(qtbot, opened.notices, "Import into this session"))
    click(qtbot, dialog, "Import")
    qtbot.waitUntil(lambda: opened.tasks.idle)
    assert [each.name for each in opened.workspace.annotation.speakers] == ["<b>C", "T"]


def test_two_folders(window, qtbot, tmp_path, monkeypatch):
    for name in ("lab/a.rttm", "lab/b.rttm", "ours/a.csv"):
        write_annotation(MANUAL, tmp_path / name)
    folders = iter([tmp_path / "lab", tmp_path / "ours"])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(next(folders)))
    window.commands.trigger("compare.folders")
    qtbot.waitUntil(lambda: window.tasks.idle)
    dialog = window.findChild(FolderDialog)
    assert [dialog.table.item(line, 0).text() for line in range(2)] == ["(pooled)", "a"]
    assert dialog.remarks.toPlainText() == "b.rttm has no counterpart."
    click(qtbot, dialog, "Close")


def test_the_unit_is_asked_for_once_in_a_folder(opened, choose, qtbot, tmp_path, monkeypatch):
    asked = Mock(return_value="Milliseconds")
    monkeypatch.setattr("annotator.ui.shell.messages.ask", asked)
    trigger = opened.commands["file.import"].trigger
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("speaker,start,end\nT,1000,3000\nC,4000,6500\n")
        click(qtbot, choose(trigger, tmp_path / name), "Import")
        qtbot.waitUntil(lambda: opened.tasks.idle)
        assert opened.workspace.annotation.speakers[1].spans.tolist() == [[4, 6.5]]
    assert asked.call_count == 1


def test_a_dropped_whisper_file_is_no_session(opened, qtbot, tmp_path):
    (tmp_path / "visit.json").write_text('{"segments": []}')
    opened.open([tmp_path / "visit.json"])
    qtbot.waitUntil(lambda: "annotation" in opened.notices.texts)


def test_one_answer_serves_two_folders(window, qtbot, tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name in "ab":
        (tmp_path / f"lab/{name}.csv").write_text("start,end,label\n1,3,Ann\n4,6,Bo\n7,9,Ann\n")
        write_annotation(MANUAL, tmp_path / f"ours/{name}.rttm")
    folders = iter([tmp_path / "lab", tmp_path / "ours"])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(next(folders)))
    window.commands.trigger("compare.folders")
    qtbot.waitUntil(lambda: window.tasks.idle)
    question = window.findChild(MappingDialog)
    qtbot.keyClick(question.rows[0].role, Qt.Key.Key_L)
    click(qtbot, question, "Compare")
    qtbot.waitUntil(lambda: window.tasks.idle)
    dialog = window.findChild(FolderDialog)
    assert [dialog.table.item(line, 0).text() for line in range(3)] == ["(pooled)", "a", "b"]
    click(qtbot, dialog, "Close")
