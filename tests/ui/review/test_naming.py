"""“Who is this?”, and the step bar's part in it."""

from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from annotator.model.annotation import Kind, NamedBy, Segment, Tier
from annotator.model.edits import lanes
from annotator.model.session import Diarization
from annotator.model.settings import DiarizationSettings
from annotator.ui.review.naming import clear_samples
from annotator.ui.shell.step_bar import StepBar


def cast(hand, *names, given=(), named_by=NamedBy.ORDER):
    """Start from a diarized session with these speakers, and these names in its settings."""
    tiers = [*hand.tiers, Tier("", segments=(Segment(19.2, 19.8, confidence=0.9),))]
    tiers = tuple(
        replace(t, kind=Kind.SPEAKER, name=n, named_by=named_by)
        for t, n in zip(tiers, names, strict=False)
    )
    annotation = replace(hand.workspace.annotation, tiers=tiers)
    hand.workspace.start_from(
        replace(
            hand.workspace.session,
            annotation=annotation,
            settings=DiarizationSettings(names=given),
            diarization=Diarization(annotation, "1"),
        )
    )


def ask(hand):
    hand.choose("speakers.name")
    return QApplication.activeModalWidget()


def identified(hand):
    return [tier.name for tier in hand.tiers if tier.is_identified]


@pytest.mark.parametrize(
    ("names", "given", "row", "role", "expected"),
    [
        (("Speaker 1", "Speaker 2"), (), 0, "Therapist", ["Therapist", "Client"]),
        (("Speaker 1", "Speaker 2"), (), 1, "Therapist", ["Client", "Therapist"]),
        (("Speaker 1", "Speaker 2"), ("coach", "athlete"), 0, "athlete", ["athlete", "coach"]),
        (("client", "therapist"), ("client", "therapist"), 0, "therapist", ["therapist", "client"]),
        (("client", "therapist"), ("client", "therapist"), 0, "client", ["client", "therapist"]),
    ],
)
def test_one_click_names_two_speakers(hand, names, given, row, role, expected):
    cast(hand, *names, given=given)
    hand.push(role, ask(hand), row)
    assert QApplication.activeModalWidget() is None
    assert identified(hand) == expected and hand.steps == ["Name Speakers"]


def test_a_taken_role_is_exchanged_and_the_last_speaker_gets_the_last_role(hand):
    cast(hand, "Speaker 1", "Speaker 2", "Speaker 3", given=("wife", "husband", "therapist"))
    dialog = ask(hand)
    hand.push("wife", dialog, 0)
    hand.push("wife", dialog, 1)
    assert [field.text() for field in dialog.fields.values()] == ["Speaker 2", "wife", "Speaker 3"]
    hand.push("therapist", dialog, 0)
    assert identified(hand) == ["therapist", "wife", "husband"]


def test_a_name_that_a_person_gave_is_not_replaced_by_elimination(hand):
    cast(hand, "Speaker 1", "Anna", named_by=NamedBy.PERSON)
    hand.push("Therapist", ask(hand), 0)
    assert identified(hand) == ["Therapist", "Anna"]


def test_two_who_are_given_one_name_are_numbered(hand):
    dialog = ask(hand)
    for field in dialog.fields.values():
        field.selectAll()
        QTest.keyClicks(field, "Client")
    hand.push("OK", dialog)
    assert identified(hand) == ["Client 1", "Client 2"]


def test_a_couple_shares_a_role(hand):
    cast(hand, "Speaker 1", "Speaker 2", "Speaker 3")
    dialog = ask(hand)
    hand.push("Client", dialog, 0)
    hand.push("Client", dialog, 1)
    assert identified(hand) == ["Client 1", "Client 2", "Therapist"]


def test_the_bar_asks_until_there_is_evidence_for_every_name(hand):
    def state():
        ticked = any(each.text() == "✓  Name them" for each in bar.findChildren(QPushButton))
        return bar.next.text(), ticked

    bar = hand.window.findChild(StepBar)
    cast(hand, "Client", "Speaker 2", named_by=NamedBy.PERSON)
    assert state() == ("Who is this?", False)
    cast(hand, "Client", "Therapist", "Speaker 3", named_by=NamedBy.PERSON)
    hand.push("OK", ask(hand))
    assert state() == ("Who is this?", False)
    mono = (hand.tiers[0], replace(hand.tiers[1], kind=Kind.UNASSIGNED))
    hand.workspace.edit("Assign", replace(hand.workspace.annotation, tiers=mono))
    assert state() == ("Assign speakers", False)
    cast(hand, "Client", "Therapist", named_by=NamedBy.MICROPHONE)
    assert state() == ("Start review", True)
    cast(hand, "Client", "Therapist")
    assert state() == ("Who is this?", False) and "guess" in bar.advice.text()
    hand.push("OK", ask(hand))
    assert state() == ("Start review", True)


def test_naming_ends_if_the_speakers_change_meanwhile(hand):
    hand.press("Ctrl+U")
    hand.workspace.edit("Diarize", lanes.remove(hand.workspace.annotation, 0))
    assert QApplication.activeModalWidget() is None


def test_samples_leave_out_overlap(hand):
    assert sorted(clear_samples(hand.workspace.annotation, 0)) == [(1, 3), (7, 8.5), (13, 16)]
