"""Nothing that was written about an excluded range leaves the window, by any route."""

import shutil
import subprocess
import zipfile
from dataclasses import astuple, replace
from pathlib import Path

import pytest
import soundfile
from PySide6.QtWidgets import QApplication, QFileDialog

from annotator.formats.annotations import read_annotation, write_annotation
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.edits import segments
from annotator.model.exclusion import with_exclusions
from annotator.ui.compare.comparer import Comparer, Side

SECRETS = ("SECRETTEXT", "SECRETCODE", "SECRETNOTE", "SECRETREASON")


@pytest.fixture
def private(hand, tmp_path, monkeypatch):
    """The dialogue with 12.5 to 16.5 s excluded. Exports go to the folder `out`."""
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr("annotator.ui.tasks.WORKERS", 0)
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *asked: (str(out / Path(asked[2]).name), "")
    )
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    annotation = segments.set_text(hand.workspace.annotation, (0, 2), "SECRETTEXT")
    annotation = segments.set_text(annotation, (0, 0), "harmless")
    marks = (
        Tier("Codes", Kind.CODES, (Segment(13, 14, "SECRETCODE"),)),
        Tier("Notes", Kind.NOTES, (Segment(14, 15, "SECRETNOTE"),)),
        Tier("Excluded", Kind.EXCLUDED, (Segment(12.5, 16.5, "SECRETREASON"),)),
    )
    session = replace(
        hand.workspace.session, annotation=replace(annotation, tiers=annotation.tiers + marks)
    )
    hand.workspace.open(hand.workspace.recording, session)
    return out


def text_of(path):
    if path.suffix == ".pdf":
        return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return b"".join(map(book.read, book.namelist()))
    return path.read_bytes()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_no_export_holds_what_was_excluded(hand, private):
    for action_id in [each for each in hand.window.commands.records if each.startswith("export.")]:
        hand.choose(action_id)
        hand.settle()
    assert "problem" not in hand.window.notices.texts
    texts = {path.name: text_of(path) for path in private.iterdir()}
    texts["methods"] = QApplication.clipboard().text().encode()
    assert b"harmless" in texts["visit.TextGrid"] and b"Praat" in texts["methods"]
    assert b"0:04 excluded" in texts["visit.report.pdf"]
    assert not [(name, s) for name, text in texts.items() for s in SECRETS if s.encode() in text]
    track, rate_hz = soundfile.read(private / "visit.Speaker 1.wav")
    assert track[: 3 * rate_hz].any() and not track[13 * rate_hz : 16 * rate_hz].any()


def test_the_sessions_exclusions_hold_for_two_other_annotations(hand, private):
    coded = Annotation(20.0, hand.tiers[:3])
    comparer = Comparer(hand.window)
    comparer.start(Side("One coder", coded), Side("Another", coded))
    hand.settle()
    assert comparer.result.comparison.scored.tolist() == [[0, 12.5], [16.5, 20]]
    assert "SECRET" not in repr([astuple(each) for each in comparer.result.annotations])


def test_a_range_excluded_in_praat_meanwhile_holds_in_the_window(
    window, dialogue, qtbot, monkeypatch
):
    def do(action):
        action()
        qtbot.waitUntil(lambda: window.workspace.is_open and window.tasks.idle, timeout=20_000)

    grid, out = dialogue.with_suffix(".TextGrid"), dialogue.parent
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *asked: (asked[2], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    do(lambda: window.open([dialogue]))
    do(lambda: window.commands.trigger("export.textgrid"))
    write_annotation(with_exclusions(read_annotation(grid), [(13, 16)]), grid)
    do(lambda: window.commands.trigger("export.tracks"))
    track, rate_hz = soundfile.read(out / "visit.Speaker 1.wav")
    assert track.any() and not track[13 * rate_hz : 16 * rate_hz].any()
    assert "visit.TextGrid excludes" in window.notices.texts["tracks"]

    assert window.close_recording()
    do(lambda: window.open([dialogue]))
    assert window.workspace.annotation.time_of(Kind.EXCLUDED).tolist() == [[13, 16]]
