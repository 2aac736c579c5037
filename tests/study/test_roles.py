from dataclasses import replace

import pytest

from annotator.model.annotation import Annotation, NamedBy, Segment, Tier
from annotator.model.edits import lanes
from annotator.model.session import Diarization, Session
from annotator.study.roles import with_roles, without_guessed_names

NAMES = "client", "Dr  Lee"
NEUTRAL = ["Speaker 1", "Speaker 2"]


def session(*, own_microphones=False, opening_s=2.0, names=NEUTRAL, named_by=NamedBy.PERSON):
    """The second tier speaks first."""
    speech = [(3, 5), (9, 11)], [(0, opening_s), (6, 8)], [(12, 14)]
    tiers = tuple(
        Tier(name, segments=tuple(Segment(*span, confidence=1) for span in each), named_by=named_by)
        for name, each in zip(names, speech, strict=False)
    )
    found = Annotation(15, tiers)
    diarization = Diarization(found, "", own_microphones=own_microphones)
    return Session(files=(), annotation=found, diarization=diarization)


def called(session, names=NAMES, first=""):
    named = with_roles(session, names, first)
    assert named.corrected == session.corrected
    return [tier.name for tier in without_guessed_names(named.annotation).speakers]


def test_without_evidence_nobody_is_named():
    assert called(session()) == NEUTRAL
    assert called(session(names=NAMES, named_by=NamedBy.ORDER)) == NEUTRAL


def test_own_microphones_name_the_speakers_in_channel_order():
    assert called(session(own_microphones=True)) == [*NAMES]


def test_microphones_are_followed_through_a_swap_of_unnamed_speakers():
    own = session(own_microphones=True)
    whole, half = (
        replace(own, annotation=lanes.swap_speakers(own.annotation, 0, 1, s)) for s in (0, 5.5)
    )
    assert called(whole) == [*NAMES[::-1]] and called(half) == NEUTRAL


def test_the_manifest_may_say_who_speaks_first():
    assert called(session(), first="CLIENT") == [*NAMES[::-1]]
    assert called(session(), (), first="client") == ["Speaker 1", "client"]
    three = session(names=[*NEUTRAL, "Speaker 3"])
    assert called(three, (*NAMES, "partner"), first="client") == [
        "Speaker 1",
        "client",
        "Speaker 3",
    ]


def test_a_brief_first_sound_is_no_evidence():
    assert called(session(opening_s=0.4), first="client") == NEUTRAL


def test_evidence_that_disagrees_is_left_to_a_person():
    assert called(session(own_microphones=True), first="client") == NEUTRAL


def test_a_name_goes_when_its_evidence_does():
    assert called(with_roles(session(), NAMES, "client")) == NEUTRAL


@pytest.mark.parametrize("own_microphones", [False, True])
def test_a_persons_answer_wins_and_leaves_the_other_name(own_microphones):
    unnamed = session(own_microphones=own_microphones)
    answered = replace(unnamed, annotation=lanes.rename(unnamed.annotation, {1: "Client"}))
    assert called(answered) == ["Dr  Lee", "Client"]


def test_two_names_do_not_fit_three_people():
    three = session(own_microphones=True, names=[*NEUTRAL, "Speaker 3"])
    assert called(three, first="client") == [*NEUTRAL, "Speaker 3"]
