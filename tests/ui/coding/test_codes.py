"""Codes, ratings, notes and exclusions, by keys and clicks."""

from dataclasses import replace

from PySide6.QtTest import QTest

from annotator.formats.codebook import read_codebook
from annotator.model.annotation import Kind
from annotator.model.codebook import Anchor, Scale
from annotator.model.coding import episodes
from annotator.storage.codebooks import CODEBOOK
from annotator.ui.coding.panel import CodesPanel


def coded(hand):
    found = (each.segment for each in episodes(hand.workspace.annotation))
    return [(s.text, round(s.start_s, 1), round(s.end_s, 1)) for s in found]


def hear(hand, *times_s):
    """Act as the player does when it passes these times."""
    player = hand.window.player
    player._timer.start()
    for at, time_s in enumerate(times_s):
        player.position_s = time_s
        player.position_changed.emit(time_s) if at else player.playing_changed.emit(True)


def test_the_first_key_asks_for_a_name_and_delete_then_removes_the_code(coding):
    speech = coding.tiers
    coding.click(2, 0)
    coding.press("R")
    coding.say_name("Ann")
    assert coded(coding) == [("rupture", 1, 3)]
    coding.press("4", "F2")
    coding.type("looks away")
    coding.press("Return")
    (episode,) = episodes(coding.workspace.annotation)
    assert (episode.coder, episode.segment.text) == ("Ann", "rupture")
    assert (episode.segment.intensity, episode.segment.comment) == (4, "looks away")
    coding.press("Delete")
    assert (coded(coding), coding.tiers[:2]) == ([], speech)


def test_codes_overlap_and_none_shortens_another(coding):
    coding.become("Ann")
    coding.drag(2, 8)
    coding.press("R")
    coding.drag(6, 12)
    coding.press("P", "C")
    assert coded(coding) == [("rupture", 2, 8), ("repair", 6, 12), ("crying", 6, 12)]
    selected = coding.window.findChild(CodesPanel).selected
    QTest.keyClicks(selected.comment, "quietly")
    selected.code.activated.emit(selected.code.findText("laughter"))
    last = episodes(coding.workspace.annotation)[-1].segment
    assert (last.text, last.comment, round(last.start_s)) == ("laughter", "quietly", 6)


def test_a_key_codes_the_turn_at_the_cursor_or_the_one_that_is_heard(coding):
    coding.become("Ann")
    coding.press("Ctrl+Shift+Right", "Ctrl+Shift+Right", "Q", "Ctrl+Shift+Right")
    assert coding.played == [(1, 3), (4, 6), (7, 9)]
    coding.click(10)
    coding.press("C")
    coding.click(13.4)
    hear(coding, 13.5, 13.6)
    coding.press("L")
    hear(coding, 17.5, 17.6)
    coding.press("L")
    coding.drag(1, 2)
    coding.press("F")
    hear(coding, 19.5, 19.6)
    assert coding.workspace.selection.is_codes(coding.workspace.annotation)
    coding.press("Delete")
    coding.window.player.stop()
    expected = [("question", 4, 6), ("crying", 8.5, 12), ("laughter", 13, 16), ("laughter", 17, 19)]
    assert coded(coding) == expected


def test_rating_stops_at_each_windows_end_and_numbers_never_move_speech(coding):
    coding.become("Ann")
    scales = Scale("Bond", window_s=8), Scale("Heat", 0, 9, 8), Scale("Depth", window_s=None)
    coding.workspace.edit("Scales", replace(coding.workspace.session, scales=scales))
    speech = coding.tiers
    coding.push("Rate")
    hear(coding, 7.98, 7.99, 8.01)
    assert not coding.window.player.playing
    assert coding.workspace.selection.span == (8, 8)
    coding.press("4", "0")
    coding.push("Next window")
    assert coding.played == [(8, 16)]
    coding.click(14, 0)
    coding.press("2")
    coding.push("Next window")
    coding.press("9", "5", "7", "3")
    found = [(r.scale, r.start_s, r.end_s, r.value) for r in coding.workspace.annotation.ratings]
    assert found == [
        *(("Bond", 0, 8, 4), ("Bond", 8, 16, 2), ("Bond", 16, 20, 5)),
        *(("Depth", 0, 20, 3), ("Heat", 0, 8, 0), ("Heat", 16, 20, 7)),
    ]
    assert coding.tiers == speech


def test_the_codebook_is_edited_in_the_window_and_a_renaming_reaches_every_coder(coding, dialogue):
    coding.become("Ben")
    coding.click(2, 0)
    coding.press("R")
    coding.become("Ann")
    coding.choose("codes.codebook")
    editor = coding.dialog()
    editor.form.name.selectAll()
    QTest.keyClicks(editor.form.name, "strain")
    coding.push("Add a code", editor)
    QTest.keyClicks(editor.form.name, "sigh")
    QTest.keyClicks(editor.form.key, "r")
    coding.push("OK", editor)
    assert editor.problem.text() == "The key “R” already belongs to “strain”."
    editor.form.key.selectAll()
    QTest.keyClicks(editor.form.key, "s")
    coding.push("Add a rating scale", editor)
    QTest.keyClicks(editor.form.name, "Warmth")
    editor.form.highest.setValue(7)
    QTest.keyClicks(editor.form.anchors[7], "glowing")
    coding.push("OK", editor)
    coding.back()
    book = read_codebook(dialogue.with_name(CODEBOOK))
    assert book.scales[-1] == Scale("Warmth", 1, 7, 300, (Anchor(7, "glowing"),))
    coding.become("Ben")
    coding.click(5, 1)
    coding.press("S")
    assert coded(coding) == [("strain", 1, 3), ("sigh", 4, 6)]


def test_the_next_recording_of_the_study_has_the_codebook(coding, dialogue):
    book = coding.workspace.session.codebook
    later = dialogue.parent / "client 2" / "later.wav"
    later.parent.mkdir()
    later.write_bytes(dialogue.read_bytes()[:-64000])
    coding.open(later)
    assert coding.workspace.session.stem == "later"
    assert coding.workspace.session.codebook == book != ()


def test_a_labs_codebook_gives_keys_except_those_that_are_taken(coding, tmp_path, monkeypatch):
    book = tmp_path / "codes.csv"
    book.write_text("name,key\nsilence,s\nsigh,F2\n")
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(book), ""))
    coding.become("Ann")
    coding.choose("codes.load")
    assert "F2" in coding.window.notices.texts["problem"]
    (earlier,) = tmp_path.glob("annotator codebook.earlier-*.csv")
    assert read_codebook(earlier).codes[0].name == "rupture"
    coding.click(5, 1)
    coding.press("S", "F2")
    assert coded(coding) == [("silence", 4, 6)]
    assert coding.window.page.inspector.text.hasFocus()


def test_notes_and_exclusions(hand):
    hand.click(2, 0)
    hand.press("Ctrl+T")
    hand.type("ask about this")
    hand.press("Return")
    hand.drag(10, 14)
    hand.press("Ctrl+K")
    marks = [(tier.kind, tier.name, tier.segments[0].text) for tier in hand.tiers[2:]]
    assert marks == [(Kind.NOTES, "Notes", "ask about this"), (Kind.EXCLUDED, "Excluded", "")]
    hand.drag(10.5, 11)
    hand.press("Ctrl+K")
    assert hand.times(3) == [(10, 10.5), (11, 14)]


def test_a_click_in_the_codes_tab_takes_the_keys_from_a_text_field(coding):
    coding.become("Ann")
    coding.click(2, 0)
    coding.press("F2")
    coding.push("crying")
    coding.press("R")
    assert coded(coding) == [("crying", 1, 3), ("rupture", 1, 3)]
