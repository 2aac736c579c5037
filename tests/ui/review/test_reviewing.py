from annotator.model.review import open_places
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.step_bar import StepBar
from annotator.ui.timeline.segment_list import SegmentList


def test_the_bar_leads_from_naming_through_review_to_export(hand, qtbot):
    bar = hand.window.findChild(StepBar)
    hand.push("Who is this?")
    naming = hand.window.findChild(NamingDialog)
    hand.push("Therapist", naming)
    assert [tier.name for tier in hand.tiers] == ["Therapist", "Client"]
    assert hand.played == [(13, 16)]
    hand.window.activateWindow()
    qtbot.waitUntil(hand.window.isActiveWindow)

    assert bar.advice.text().startswith("2 doubtful places")
    hand.push("Start review")
    assert hand.workspace.selection.span == (17, 19) and hand.played[-1] == (16.7, 19.3)
    assert bar.review_bar.question.text().strip() == "Is this Client?"
    hand.push("Therapist  (2)")
    assert hand.workspace.selection.span == (7, 9)
    hand.press("Return")
    assert hand.times(0)[-1] == (17, 19) and hand.tiers[0].segments[1].checked
    assert bar.next.isVisible() and bar.next.text() == "Export TextGrid…"

    hand.push("Review the rest too")
    assert hand.workspace.selection.span == (1, 3) and "2 of 6" in bar.review_bar.tally.text()


def test_places_can_be_skipped_and_come_back_to(hand):
    hand.press("Ctrl+R", "Right")
    assert hand.workspace.selection.span == (7, 9)
    hand.press("Left")
    assert hand.workspace.selection.picks == ((1, 2),)
    hand.press("Del", "Esc", "Return")
    assert hand.steps == ["Delete", "Mark as Checked"] and len(hand.played) == 4


def test_excluded_time_needs_no_review(hand):
    hand.drag(16.5, 19.5)
    hand.press("Ctrl+K", "Ctrl+R")
    assert hand.workspace.selection.span == (7, 9)


def test_a_swap_and_typed_text_leave_segments_to_be_checked(hand):
    hand.choose("speakers.swap.1.2")
    hand.click(2, 1)
    hand.type("hello")
    assert "locked, not checked" in hand.window.page.inspector.summary.text()
    assert open_places(hand.workspace.annotation, thorough=True) == 6
    model = hand.window.findChild(SegmentList).model
    for query, rows in ("locked", 4), ("checked", 0), ("doubtful", 2):
        model.show(hand.workspace.annotation, query)
        assert model.rowCount() == rows
