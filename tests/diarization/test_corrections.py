from dataclasses import replace

import pytest

from annotator.audio.recording import open_recording
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import adopt
from annotator.model.annotation import Kind, Segment, Tier
from annotator.model.edits import lanes, segments
from annotator.model.spans import as_spans, intersect
from tests.diarization.talks import DEMO, demo, diarized, error, recorded, talk


def again(recording, session, annotation):
    session = replace(session, annotation=annotation)
    return adopt(session, detect(recording, session))


@pytest.fixture(scope="module")
def first():
    recording = open_recording([DEMO])
    return recording, diarized(recording)


def test_diarizing_again_keeps_all_that_a_person_did(first):
    recording, session = first
    annotation = lanes.rename(session.annotation, {0: "client", 1: "therapist"})
    deleted = annotation.tiers[0].segments[3]
    annotation = segments.delete(annotation, [(0, 3)])
    annotation = segments.reassign(annotation, [(1, 0)], 0)
    annotation = segments.set_text(annotation, (1, 2), "a question")
    notes = Tier("Notes", Kind.NOTES, (Segment(1, 2, "a note"),))
    annotation = replace(annotation, tiers=(*annotation.tiers[::-1], notes))

    result = again(recording, session, annotation)
    assert [tier.name for tier in result.annotation.tiers] == ["therapist", "client", "Notes"]
    assert result.annotation.tiers[2] == notes
    for before, after in zip(annotation.tiers, result.annotation.tiers, strict=True):
        assert {s for s in before.segments if s.checked} <= set(after.segments)
    gone = as_spans([deleted.start_s, deleted.end_s])
    assert not len(intersect(result.annotation.tiers[1].spans, gone))
    assert result.corrected
    assert error(demo()[1], result) < 0.25


def test_two_corrections_bring_out_a_speaker_who_was_missed(first):
    recording = first[0]
    session = replace(diarized(recording, speaker_count=1), settings=first[1].settings)
    merged = lanes.add_speaker(session.annotation)
    for segment in demo()[1].speakers[1].segments[:2]:
        merged = segments.reassign_span(merged, 0, (segment.start_s, segment.end_s), 1)
    assert error(demo()[1], replace(session, annotation=merged)) > 0.2
    assert error(demo()[1], again(recording, session, merged)) < 0.08


def twins_who_change_seats(before, after, folder):
    """Return a recording of two people with one voice, its truth, and when they change seats."""
    samples, by_seat = talk([[0, 6], [3, 3], [6, 0]], [0, 2] * before + [2, 0] * after)
    swap_s = by_seat.speakers[2].segments[before].start_s - 0.1
    return recorded(samples, folder), lanes.swap_speakers(by_seat, 0, 2, swap_s), swap_s


def test_a_swap_that_the_voices_cannot_show_is_learned(tmp_path):
    recording, truth, swap_s = twins_who_change_seats(8, 8, tmp_path)
    session = diarized(recording)
    assert error(truth, session) > 0.3
    swapped = lanes.swap_speakers(session.annotation, 0, 1, swap_s)
    assert error(truth, again(recording, session, swapped)) < 0.1


def test_a_few_corrections_after_a_swap_put_the_rest_right(tmp_path):
    recording, truth, _ = twins_who_change_seats(14, 10, tmp_path)
    session = diarized(recording)
    annotation = session.annotation
    for lane, speaker in enumerate(truth.speakers[::2]):
        for span in speaker.spans[14:18].tolist():
            annotation = segments.reassign_span(annotation, 1 - lane, tuple(span), lane)
    assert error(truth, replace(session, annotation=annotation)) > 0.2
    assert error(truth, again(recording, session, annotation)) < 0.1
