"""Words through edits and corrections, and the order for reading."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.model.annotation import Segment
from annotator.model.edits import lanes, segments
from annotator.model.edits.segments import Edge
from annotator.model.exclusion import redact, with_exclusions
from annotator.model.text import is_written, joined_text, retyped_run, run_text, split_text
from annotator.model.transcript import paragraphs
from tests.speech import TALK, said


def texts(annotation, lane):
    return [segment.text for segment in annotation.tiers[lane].segments]


def test_a_correction_keeps_the_times_of_the_other_words():
    old = TALK.tiers[1].segments[0]
    fixed = segments.set_text(TALK, (1, 0), "My step mother called on Thursday and I froze.")
    new = fixed.tiers[1].segments[0]
    assert new.words[3:5] + new.words[6:] == old.words[2:4] + old.words[5:]
    assert new.words[5] == replace(old.words[4], text="Thursday", confidence=None, origin="person")
    assert is_written(new) and not is_written(old) and not new.checked
    assert is_written(segments.set_text(TALK, (1, 0), "").tiers[1].segments[0])


def test_a_paragraph_is_corrected_as_one():
    run = TALK.tiers[0].segments
    assert run_text(run) == "How was your week? Mm-hm. …"
    assert retyped_run(run, "How was the week? Mm-hm. Yes.") == [
        "How was the week?",
        "Mm-hm.",
        "Yes.",
    ]
    assert retyped_run(run, "How was your week? …") == ["How was your week?", "", ""]


def test_words_are_given_to_another_speaker_with_their_time():
    given_away = segments.reassign_words(TALK, (1, 0), range(1, 3), 0)
    assert texts(given_away, 1)[:2] == ["My", "on Tuesday and I froze."]
    moved = given_away.tiers[0].segments[1]
    assert (moved.start_s, moved.end_s, moved.text) == (4.5, 5.5, "mother called")
    assert moved.checked and moved.recogniser


def test_untimed_text_is_split_at_a_word_and_stays_private_as_a_whole():
    untimed = TALK.with_tier(
        1, replace(TALK.tiers[1], segments=(Segment(4, 8, "one two six ten"),))
    )
    split = segments.split_before_word(untimed, (1, 0), 1)
    assert texts(split, 1) == ["one", "two six ten"]
    assert texts(redact(with_exclusions(split, [(7, 8)])), 1) == ["", ""]


def test_words_follow_a_boundary():
    split = segments.split(TALK, 1, 6)
    moved = segments.move_edge(split, (1, 0), Edge.END, 7)
    assert texts(moved, 1)[:2] == ["My mother called on Tuesday and", "I froze."]
    assert texts(segments.move_edge(TALK, (1, 0), Edge.END, 5), 1)[0] == "My mother"
    corrected = segments.set_text(TALK, (1, 1), "It was so strange.")
    assert texts(segments.move_edge(corrected, (1, 1), Edge.END, 9), 1)[1] == "It was so strange."
    assert not segments.move_edge(TALK, (1, 2), Edge.END, 19).tiers[1].segments[2].recogniser


def test_scripts_without_spaces_get_none():
    assert joined_text(split_text("我很好，谢谢。 OK then")) == "我很好，谢谢。 OK then"
    assert split_text("Ça va ? Oui.") == ["Ça", "va ?", "Oui."]


def test_a_listener_does_not_break_the_paragraph():
    found = [(p.speaker, p.text, p.overlaps, p.silence_s) for p in paragraphs(TALK)]
    assert found == [
        ("Therapist", "How was your week?", False, 0),
        ("Client", "My mother called on Tuesday and I froze. It was very strange.", False, 0),
        ("Therapist", "Mm-hm.", True, 0),
        ("Client", "I never told anyone.", False, 4.5),
    ]
    asked = replace(TALK.tiers[0], segments=(said(1, 3, "Did you?"), said(4, 6, "And why not?")))
    answer = replace(TALK, tiers=(asked, replace(TALK.tiers[1], segments=(said(3.2, 3.6, "No."),))))
    assert [p.text for p in paragraphs(answer)] == ["Did you?", "No.", "And why not?"]


TIMES = st.integers(0, 80).map(lambda quarters: quarters / 4)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 7), TIMES), max_size=8)
)
def test_rearranging_speech_neither_loses_nor_copies_a_word(steps):
    def all_words(annotation):
        spoken = (w for tier in annotation.tiers for s in tier.segments for w in s.words)
        return sorted((word.start_s, word.text) for word in spoken)

    annotation = TALK
    for kind, lane, number, time_s in steps:
        if count := len(annotation.tiers[lane].segments):
            pick, other = (lane, number % count), (lane, (number + 1) % count)
            edit, *arguments = (
                (segments.split, lane, time_s),
                (segments.merge, [pick, other]),
                (segments.reassign, [pick], 1 - lane),
                (segments.reassign_span, lane, (time_s, time_s + 1.1), 1 - lane),
                (segments.split_before_word, pick, number),
                (lanes.swap_speakers, 0, 1, time_s),
            )[kind]
            annotation = edit(annotation, *arguments)
        assert all_words(annotation) == all_words(TALK)
        for segment in (s for tier in annotation.tiers for s in tier.segments):
            assert segment.text.split() == [word.text for word in segment.words]
