from dataclasses import replace

from PySide6.QtWidgets import QApplication

from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.review import open_places
from annotator.model.session import Diarization, DoubtfulStretch
from annotator.study.status import review_summary
from annotator.ui.review.asking import QuestionCard
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.step_bar import StepBar
from annotator.ui.timeline.segment_list import SegmentList


def asked(hand):
    return hand.window.findChild(QuestionCard).question.text()


def diarized(hand, *tiers, stretches=()):
    found = Annotation(20.0, tiers)
    diarization = Diarization(found, "1", stretches=stretches)
    hand.workspace.start_from(
        replace(hand.workspace.session, annotation=found, diarization=diarization)
    )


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
    assert hand.workspace.selection.span == (7, 9) and hand.played[-1] == (6.7, 9.3)
    assert asked(hand) == "Is this the therapist?"
    hand.press("Return")
    assert hand.workspace.selection.span == (17, 19) and asked(hand) == "Is this the client?"
    hand.push("Therapist  (2)")
    assert hand.times(0)[-1] == (17, 19) and hand.tiers[0].segments[1].checked
    assert bar.next.isVisible() and bar.next.text() == "Export TextGrid…"

    hand.push("Review the rest too")
    assert hand.workspace.selection.span == (1, 3) and "2 of 6" in bar.review_bar.tally.text()


def test_places_can_be_skipped_and_come_back_to(hand):
    hand.press("Ctrl+R", "Right")
    assert hand.workspace.selection.span == (17, 19)
    hand.press("Left")
    assert hand.workspace.selection.picks == ((0, 1),)
    hand.press("Del")
    assert hand.steps == ["Delete"] and len(hand.played) == 4
    assert hand.times(0) == [(1, 3), (13, 16)]


def test_excluded_time_needs_no_review(hand):
    hand.drag(6.5, 9.5)
    hand.press("Ctrl+K", "Ctrl+R")
    assert hand.workspace.selection.span == (17, 19)


def test_the_question_stands_under_its_segment(hand):
    hand.press("Ctrl+R")
    card, segment = hand.window.findChild(QuestionCard), hand.point(8, 0)
    QApplication.processEvents()
    assert card.isVisible() and card.x() < segment.x() < card.geometry().right()
    assert 0 < card.y() - segment.y() < 100
    hand.press("Esc")
    assert not card.isVisible()


def test_an_overlap_is_asked_as_one_and_no_leaves_the_other_speaker_alone(hand):
    brief = Segment(5, 5.4, confidence=0.3)
    diarized(hand, Tier("Client", segments=(brief,)), Tier("Dr Lee", segments=(Segment(4, 6),)))
    hand.press("Ctrl+R")
    assert asked(hand) == "Is the client speaking too?"
    hand.push("No")
    assert hand.times(0) == [] and hand.tiers[1].segments == (Segment(4, 6),)
    assert review_summary(hand.workspace.session).to_review == 0


def test_speech_that_may_have_been_missed_is_asked_about_once(hand):
    missed = ((1.0, 2.0), (4.5, 5.0), (5.2, 5.6), (8.0, 9.0))
    diarized(hand, Tier("Client", missed=missed), Tier("Dr Lee", segments=(Segment(4, 6),)))
    hand.press("Ctrl+R")
    assert asked(hand) == "Is the client speaking here?"
    hand.press("Return")
    assert asked(hand) == "Is the client speaking too?"
    hand.press("Del", "1", "2")
    assert hand.times(0) == [(1, 2), (5.2, 5.6)] and hand.times(1) == [(4, 6), (8, 9)]
    assert not open_places(hand.workspace.session)


def test_a_doubtful_stretch_is_one_place_until_it_is_gone_through(hand):
    unsure = tuple(Segment(n, n + 0.5, confidence=c) for n, c in ((2, 0.5), (4, 0.2), (6, 0.6)))
    tier = Tier("Ann", segments=(*unsure, Segment(15, 16, confidence=0.5)), missed=((7.0, 7.5),))
    diarized(hand, tier, stretches=(DoubtfulStretch(1, 10, "A radio plays"),))
    assert [place.span[0] for place in open_places(hand.workspace.session)] == [4, 15]
    hand.press("Ctrl+R")
    assert "A radio plays" in hand.window.findChild(StepBar).review_bar.remark.text()
    hand.push("Go through this stretch")
    hand.press("Return", "Return", "Return", "Del")
    assert [round(start_s) for start_s, _ in hand.played] == [4, 2, 4, 6, 7, 15]


def test_a_swap_and_typed_text_leave_segments_to_be_checked(hand):
    hand.choose("speakers.swap.1.2")
    hand.click(2, 1)
    hand.type("hello")
    assert "locked, not checked" in hand.window.page.inspector.summary.text()
    assert len(open_places(hand.workspace.session, thorough=True)) == 6
    model = hand.window.findChild(SegmentList).model
    for query, rows in ("locked", 4), ("checked", 0), ("doubtful", 2):
        model.show(hand.workspace.annotation, query)
        assert model.rowCount() == rows
