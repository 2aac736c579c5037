import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def test_dragging_a_boundary_is_one_named_step(hand):
    before = hand.workspace.session
    hand.drag(3, 3.5, 0)
    assert hand.times(0)[0] == (1, 3.5) and hand.tiers[0].segments[0].checked
    assert hand.window.commands["edit.undo"].text() == "Undo Move Boundary"
    hand.press("Ctrl+Z")
    assert hand.workspace.session is before
    hand.press("Ctrl+Y")
    assert hand.times(0)[0] == (1, 3.5)


def test_a_boundary_snaps_to_another_lanes(hand):
    hand.drag(3, 3.93, 0)
    assert hand.tiers[0].segments[0].end_s == 4


def test_escape_abandons_a_drag(hand):
    QTest.mousePress(hand.timeline, Qt.MouseButton.LeftButton, pos=hand.point(3, 0))
    QTest.mouseMove(hand.timeline, hand.point(3.6, 0))
    hand.press("Esc")
    QTest.mouseRelease(hand.timeline, Qt.MouseButton.LeftButton, pos=hand.point(3.6, 0))
    assert not hand.steps


def test_drawing_and_carrying(hand):
    hand.drag(15, 13.5, 1)
    assert hand.times(1)[2] == (13.5, 15)
    hand.drag(2, 2, 0, to_lane=1)
    assert (hand.times(0)[0], hand.times(1)[0]) == ((7, 9), (1, 3))
    assert hand.steps == ["Add Segment", "Reassign"]


def test_split_reassign_and_merge_by_keys(hand):
    hand.click(14.5)
    hand.press("Return", "2")
    assert (hand.times(0)[-1], hand.times(1)[2]) == ((13, 14.5), (14.5, 16))
    hand.press("Ctrl+J", "Alt+Backspace")
    assert hand.times(1) == [(4, 6), (8.5, 19)]
    assert hand.steps == ["Split", "Assign to Speaker 2", "Merge", "Merge"]


def test_enter_places_boundaries_in_the_active_lane_as_in_praat(hand):
    hand.press("Alt+Down")
    for time_s in (14, 15):
        hand.click(time_s)
        hand.press("Return")
    assert (14, 15) in hand.times(1) and hand.steps == ["Add Segment"]
    hand.click(2)
    hand.push("Split")
    assert hand.times(0)[:2] == [(1, 2), (2, 3)]


def test_nudges_of_one_segment_are_one_step(hand):
    hand.press("Alt+Right", "Ctrl+Right", "Ctrl+Right", "Shift+Left", "Alt+Right", "Ctrl+Left")
    assert hand.tiers[0].spans[:2].tolist() == [[0.99, 3.02], [7, 8.99]]
    assert hand.steps == ["Nudge Boundary"] * 2


def test_several_segments_go_in_one_step(hand):
    hand.click(2, 0)
    hand.click(14, 0, SHIFT)
    hand.click(5, 1, CONTROL)
    hand.click(8, 0, CONTROL)
    hand.press("Del")
    assert (hand.times(0), hand.times(1)) == ([(7, 9)], [(8.5, 12), (17, 19)])
    assert hand.steps == ["Delete"]


def test_a_stretch_goes_to_a_speaker_or_is_added_to_them(hand):
    hand.drag(14, 15)
    hand.press("2")
    assert hand.times(0)[2:] == [(13, 14), (15, 16)] and (14, 15) in hand.times(1)
    hand.drag(1.5, 2.5)
    hand.press("Ctrl+2")
    assert (hand.times(0)[0], hand.times(1)[0]) == ((1, 3), (1.5, 2.5))


def test_undo_shows_the_place(hand):
    hand.click(18, 1)
    hand.press("Del")
    hand.workspace.set_view(0, 5)
    hand.press("Ctrl+Z")
    assert hand.workspace.selection.picks == ((1, 2),) and hand.workspace.view[1] >= 19


def test_speakers_are_added_swapped_merged_and_removed(hand):
    hand.click(12.5)
    hand.choose("speakers.swap.1.2")
    assert (hand.times(0)[-1], hand.times(1)[-1]) == ((17, 19), (13, 16))
    hand.choose("speakers.add")
    hand.click(2, 0)
    hand.press("3")
    assert hand.times(2) == [(1, 3)] and hand.workspace.session.settings.count == 3
    hand.choose("speakers.merge.3.2")
    assert len(hand.tiers) == 2 and hand.times(1)[0] == (1, 3)
    hand.click(5, 1)
    hand.choose("speakers.remove_lane")
    assert [tier.name for tier in hand.tiers] == ["Speaker 1"] and len(hand.steps) == 5


def test_typing_is_one_step_and_triggers_no_keys(hand):
    hand.click(2, 0)
    hand.press("F2")
    hand.type("2 sighs?")
    hand.press("Backspace", "Tab", "Return")
    assert hand.played == [(1, 3)]
    assert hand.tiers[0].segments[0].text == "2 sighs" and hand.steps == ["Edit Text"]
    assert hand.timeline.hasFocus()


@pytest.mark.parametrize("key", ["1", "Del", "Ctrl+J", "Alt+Down", "Ctrl+Shift+A", "Ctrl+R"])
def test_keys_are_harmless_on_empty_lanes(hand, key):
    hand.choose("speakers.empty_lanes")
    hand.press("Alt+Right", "Return", key)
    assert hand.steps == ["Start from Empty Lanes"] and hand.times(0) == hand.times(1) == []


def test_typing_goes_into_the_selected_segment_as_in_praat(hand):
    hand.click(2, 0)
    hand.type("h")
    hand.type("ello")
    hand.press("Backspace")
    assert [segment.text for segment in hand.tiers[0].segments] == ["hell", "", ""]
    assert hand.steps == ["Edit Text"]
