"""Codes, notes and exclusions, by keys and clicks."""

from annotator.model.annotation import Kind


def test_codes_notes_and_exclusions(hand):
    hand.choose("codes.show")
    hand.push("Start from example codes")
    hand.click(2, 0)
    hand.press("C", "R", "Ctrl+T")
    hand.type("ask about this")
    hand.press("Return")
    hand.drag(10, 14)
    hand.press("Ctrl+K")
    marks = [(tier.kind, tier.name, tier.segments[0].text) for tier in hand.tiers[2:]]
    assert marks == [
        (Kind.CODES, "Emotion", "crying"),
        (Kind.CODES, "Alliance", "rupture"),
        (Kind.NOTES, "Notes", "ask about this"),
        (Kind.EXCLUDED, "Excluded", ""),
    ]
    hand.drag(10.5, 11)
    hand.press("Ctrl+K")
    assert hand.times(5) == [(10, 10.5), (11, 14)]


def test_a_labs_codebook_gives_keys_except_those_that_are_taken(hand, tmp_path, monkeypatch):
    book = tmp_path / "codes.csv"
    book.write_text("name,key\nsilence,s\nsigh,F2\n")
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(book), ""))
    hand.choose("codes.load")
    assert "F2" in hand.window.notices.texts["problem"]
    hand.click(5, 1)
    hand.press("S", "F2")
    assert [segment.text for segment in hand.tiers[2].segments] == ["silence"]
    assert hand.window.page.inspector.text.hasFocus()
