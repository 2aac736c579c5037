import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from annotator.diarization.merge import Detection
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.edits import codes, lanes
from annotator.model.spans import clock
from annotator.ui import theme
from annotator.ui.speaker_slots import slots_of
from annotator.ui.timeline.canvas import ACTIVITY
from annotator.ui.timeline.segment_list import SURE, SegmentList
from annotator.ui.timeline.spectrogram import analyse_tile


def colour_at(hand, time_s, lane=None):
    point = hand.point(time_s, lane)
    return hand.timeline.grab().toImage().pixelColor(point).name()


def test_the_waveform_has_the_colour_of_whoever_speaks(hand):
    colours = theme.current()
    found = [colour_at(hand, time_s) for time_s in (2, 5, 8.75)]
    assert found == [colours.speaker(1), colours.speaker(2), colours.text]


def test_a_checked_segment_is_solid_in_light_and_dark(hand):
    assert colour_at(hand, 15, 0) != theme.LIGHT.speaker(1)
    hand.click(15, 0)
    hand.press("Return", "Esc")
    try:
        hand.choose("view.look.dark")
        assert colour_at(hand, 15, 0) == theme.DARK.speaker(1)
    finally:
        hand.choose("view.look.light")
    assert colour_at(hand, 15, 0) == theme.LIGHT.speaker(1)


def test_thousands_of_segments_are_drawn_in_their_places(hand):
    many = tuple(Segment(10 + n / 500, 10 + (n + 1) / 500, checked=True) for n in range(3000))
    hand.workspace.edit("Import", Annotation(20.0, (Tier("A", segments=many),)))
    assert colour_at(hand, 12, 0) == theme.current().speaker(1)
    assert colour_at(hand, 9, 0) == colour_at(hand, 17, 0) == theme.current().surface


def test_praats_keys(hand):
    workspace = hand.workspace
    hand.press("Alt+Right", "Alt+Right", "Tab")
    assert hand.played == [(7, 9)]
    hand.press("Alt+Down", "Ctrl+N", "Shift+Tab")
    assert workspace.view == hand.played[-1] == (8.5, 12)
    hand.press("Ctrl+I")
    assert workspace.view == (9.375, 11.125)
    hand.settle()
    hand.press("Ctrl+A", "Alt+Left", "Alt+Shift+Right")
    assert workspace.view == (0, 20) and workspace.selection.picks == ((1, 0), (1, 1))


def test_the_view_follows_the_sound_until_the_user_scrolls_away(hand):
    player = hand.window.player
    hand.workspace.set_view(0, 5)
    for player.position_s in (4.9, 5.1):
        player.position_changed.emit(player.position_s)
    assert hand.workspace.view == pytest.approx((4.85, 9.85))
    hand.press("End")
    player.position_changed.emit(5.2)
    assert hand.workspace.view == pytest.approx((15, 20))


def test_the_overview_moves_the_view(hand):
    overview = hand.window.page.overview
    hand.workspace.set_view(0, 4)
    at = QPoint(round(overview.axis.x(12)), 25)
    QTest.mouseClick(overview, Qt.MouseButton.LeftButton, pos=at)
    assert hand.workspace.view == pytest.approx((10, 14), abs=0.05)


def test_the_list_sorts_searches_and_selects(hand, qtbot):
    listing = hand.window.findChild(SegmentList)
    hand.window.show_panel(listing.parent())
    table, model = listing.table, listing.model
    qtbot.waitUntil(lambda: model.rowCount() == 6)
    header = table.horizontalHeader()
    at = QPoint(header.sectionViewportPosition(SURE) + 15, 8)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(30, 10))
    assert hand.workspace.selection.span == (17, 19)
    hand.press("Del")
    qtbot.waitUntil(lambda: model.rowCount() == 5)
    hand.press("Ctrl+F")
    hand.type("doubtful")
    hand.press("Return")
    assert model.rowCount() == 1 and hand.workspace.selection.span == (7, 9)


def test_names_in_any_script_stay_text(hand):
    names = {0: "מטופלת", 1: "<b>R&D</b>"}
    hand.workspace.edit("Rename", lanes.rename(hand.workspace.annotation, names))
    hand.click(5, 1)
    summary = hand.window.page.inspector.summary
    assert summary.text().startswith(names[1]) and summary.textFormat() == Qt.TextFormat.PlainText
    assert hand.window.commands["speakers.assign.2"].text() == "This Is <b>R&&D</b>"
    hand.press("1")
    assert hand.steps[-1] == "Assign to \u2068מטופלת\u2069"


def test_the_pitch_contour_is_the_speakers(hand):
    levels = hand.window.page.contents.sound.summary.levels
    for number, pitch_hz in ((7, 120), (2, 210)):
        tile = analyse_tile(hand.workspace.recording, levels, number)
        assert tile.pitch_hz[10:-10] == pytest.approx(pitch_hz, rel=0.02)


def test_the_clock_rounds_before_it_divides():
    assert [clock(59.996, 2), clock(3725.5, 1), clock(-1)] == ["1:00.00", "1:02:05.5", "-0:01"]


def test_the_probabilities_of_a_recording_without_speech_can_be_shown(hand):
    contents = hand.window.page.contents
    contents.set_detection(Detection((), np.zeros((0, 0), np.float32), (), 0.016))
    contents.toggle(ACTIVITY)
    assert not hand.timeline.grab().isNull()
    assert "Speech probability" in [row.title for row in hand.timeline.rows]


@pytest.mark.parametrize("names", [("Client", "Therapist"), ("therapist", "PATIENT")])
def test_a_role_has_its_colour_and_key_in_either_lane(hand, names):
    client = int(names[0] == "therapist")
    hand.workspace.edit("Rename", lanes.rename(hand.workspace.annotation, dict(enumerate(names))))
    assert colour_at(hand, (2, 5)[client]) == theme.LIGHT.speaker(1)
    hand.drag(19.3, 19.9)
    hand.press("1", "Esc")
    assert hand.times(client)[-1] == (19.3, 19.9)
    assert colour_at(hand, 19.8, client) == theme.LIGHT.speaker(1)


def test_a_speaker_who_is_added_changes_nobodys_key(hand):
    hand.workspace.edit("Rename", lanes.rename(hand.workspace.annotation, {0: "Zoe", 1: "Al"}))
    hand.choose("speakers.add")
    assert slots_of(hand.workspace.annotation) == {"Al": 1, "Zoe": 2, "Speaker 3": 3}


def test_lanes_that_outgrow_the_room_get_a_scroll_bar(hand, qtbot):
    tiers = (*hand.tiers, *(Tier(f"Notes {n}", Kind.NOTES) for n in range(20)))
    hand.workspace.edit("Import", Annotation(20.0, tiers))
    hand.timeline.repaint()
    qtbot.waitUntil(hand.window.page.scroller.verticalScrollBar().isVisible)


def test_codes_and_ratings_show_in_the_overview(hand):
    coded, _ = codes.add(hand.workspace.annotation, Code("rupture"), [(4, 8)])
    hand.workspace.edit("Code", codes.rate(coded, "Depth", (0, 20), 3))
    overview = hand.window.page.overview
    overview.redraw()
    picture, x = overview.grab().toImage(), round(overview.axis.x(6))
    coded_here, elsewhere = (
        [picture.pixelColor(at, y).name() for y in (45, 59)] for at in (x, 2 * x)
    )
    assert coded_here[0] != elsewhere[0] and coded_here[1] == elsewhere[1] != elsewhere[0]
    assert overview.described(6) == ["rupture, 0:04 to 0:08", "Depth: 3"]
