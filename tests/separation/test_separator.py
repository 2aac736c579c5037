import pickle
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.model.annotation import Segment, Tier
from annotator.model.settings import Scheme
from annotator.separation import lcmv, separator, unmixing
from annotator.separation.separator import Passage, Separator, choose_algorithm, stream

RATE_HZ = 16000
THREE_PEOPLE = (((0.5, 2.0), (7.0, 8.5)), ((2.6, 4.2), (7.0, 10.0)), ((4.8, 6.4), (8.9, 10.5)))


def respoken(annotation, speaker, *spans):
    segments = tuple(Segment(*span) for span in spans)
    return annotation.with_tier(speaker, replace(annotation.tiers[speaker], segments=segments))


@pytest.mark.parametrize(("scheme", "least_db"), [("auto", 15), ("lcmv", 8), ("unmixing", 12)])
def test_each_scheme_takes_an_overlap_apart(scene, scheme, least_db):
    room = scene(microphones=3, lapels=False)
    found = Separator(room.recording, room.annotation, scheme=Scheme(scheme)).read(0, 11)
    assert room.sdr_db(room.recording.read(0, 11)[[0, 0]], (0, 0), 7.5, 9).max() < 3
    assert room.sdr_db(found, (0, 0), 7.5, 9).min() > least_db


@pytest.mark.parametrize("scheme", [Scheme.AUTO, Scheme.PUBLISHED])
def test_more_speakers_than_microphones(scene, scheme):
    room = scene(THREE_PEOPLE, lapels=False)
    found = Separator(room.recording, room.annotation, scheme=scheme).read(0, 11)
    assert room.sdr_db(found, (0, 0, 0)).min() > 8


def test_the_published_scheme_follows_the_number_of_microphones():
    assert choose_algorithm(Scheme.PUBLISHED, speakers=4, channels=4).separate is lcmv.separate
    assert choose_algorithm(Scheme.PUBLISHED, speakers=6, channels=4).separate is unmixing.separate
    with pytest.raises(AnnotatorError, match="6 speakers and 4 microphones"):
        choose_algorithm(Scheme.LCMV, speakers=6, channels=4)


@pytest.mark.parametrize("gain", [1e-4, (1, 0.05), 300])
def test_lapels_are_recognised_at_any_gain(scene, gain):
    room = scene(gain=gain)
    found = Separator(room.recording, room.annotation)
    assert found.microphones == (0, 1)
    assert room.sdr_db(found.read(0, 11), (0, 1), 7.5, 9).min() > 17


def test_any_microphone_of_a_large_array_can_be_asked_for(scene):
    room = scene(microphones=9, lapels=False)
    found = Separator(room.recording, room.annotation).read(0, 11, (7, 3))
    assert room.sdr_db(found, (7, 3)).min() > 15


def test_a_missed_word_goes_to_its_speaker(scene):
    room = scene((((0.5, 3.0), (6.5, 10.5)), ((3.6, 6.0), (8.0, 8.6))))
    found = Separator(room.recording, respoken(room.annotation, 1, (3.6, 6.0))).read(0, 11)
    assert room.sdr_db(found, (0, 1), 8, 8.6).min() > 15


def test_cloth_on_a_lapel_is_not_taken_for_a_missed_word(scene):
    room = scene()
    samples = room.recording.read(0, 11)
    samples[1, RATE_HZ : 2 * RATE_HZ] += np.random.default_rng(0).normal(0, 0.05, RATE_HZ)
    soundfile.write(room.recording.paths[0], samples.T, RATE_HZ, "FLOAT")
    found = Separator(open_recording(room.recording.paths), room.annotation).read(1, 2)
    assert found[1].std() < 0.005


def test_a_false_segment_does_not_bring_the_partner_in(scene):
    room = scene()
    wrong = respoken(room.annotation, 1, (1.0, 1.8), (3.6, 6.0), (7.5, 10.5))
    found = Separator(room.recording, wrong).read(1, 1.8)
    assert found[1].std() < 0.1 * room.recording.read(1, 1.8)[1].std()


def test_people_are_followed_when_they_move(scene, monkeypatch):
    monkeypatch.setattr(separator, "BLOCK_S", 11.1)
    turns = [[(at + start, at + end) for at in (0, 11, 22) for start, end in own]
             for own in (((0.5, 3.0), (6.5, 9.0)), ((3.6, 6.0), (7.5, 10.5)))]  # fmt: skip
    room = scene(turns, lapels=False, seconds=33, moves_s=(11, 22))
    found = Separator(room.recording, room.annotation).read(0, 33)
    for at in (0, 11, 22):
        assert room.sdr_db(found, (0, 0), at + 7.5, at + 9).min() > 12


def test_the_stream_is_the_whole_and_its_seams_add_no_error(scene, monkeypatch):
    room = scene()
    found = Separator(room.recording, room.annotation)
    one_block = found.read(0, 11)
    monkeypatch.setattr(separator, "BLOCK_S", 0.7)
    streamed = np.concatenate(list(stream(found, workers=2)), axis=1)
    np.testing.assert_allclose(streamed, found.read(0, 11), atol=1e-5)
    steps = [
        np.abs(np.diff(each - room.images[[0, 1], [0, 1]])).max() for each in (streamed, one_block)
    ]
    assert steps[0] < 2 * steps[1]


def test_a_passage_is_the_same_however_it_is_read(scene):
    room = scene()
    found = Separator(room.recording, room.annotation)
    whole = Passage(found, 2.345, 11).read(2.345, 11)
    passage = Passage(found, 2.345, 11)
    pieces = [passage.read(*span) for span in ((2.345, 3.345), (3.345, 8.1), (8.1, 11))]
    np.testing.assert_allclose(np.concatenate(pieces, axis=1), whole, atol=1e-6)
    assert room.sdr_db(np.pad(whole, ((0, 0), (37520, 0))), (0, 1), 2.345).min() > 17


@pytest.mark.parametrize("span", [(-1, 0.7), (10.2, 12), (20, 21), (-3, -2), (4, 4), (4, 4.001)])
def test_any_range_is_in_step_with_the_recording(scene, span):
    room = scene()
    assert Separator(room.recording, room.annotation).read(*span).shape == (
        room.recording.read(*span).shape
    )


def test_a_request_changes_only_with_what_it_depends_on(scene):
    room = scene()

    def request(annotation):
        return Separator(room.recording, annotation, learning_s=1).request(7.5, 9, (0, 1))

    first = request(room.annotation)
    assert {pickle.loads(pickle.dumps(first))} == {first}
    assert request(respoken(room.annotation, 0, (0.5, 1.0), (1.1, 3.0), (6.5, 9.0))) == first
    assert request(respoken(room.annotation, 0, (0.5, 3.0), (6.5, 8.5))) != first


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scheme", [Scheme.AUTO, Scheme.LCMV, Scheme.UNMIXING])
@pytest.mark.parametrize("gain", [0, (1, 0, 1), 1])
def test_silence_no_pause_and_an_empty_lane_give_finite_sound(scene, scheme, gain):
    room = scene((((0, 1.5),), ((0.5, 1.0),)), microphones=3, seconds=1.5, gain=gain)
    annotation = replace(room.annotation, tiers=(*room.annotation.tiers, Tier("Absent")))
    found = Separator(room.recording, annotation, scheme=scheme).read(0, 1.5)
    assert np.abs(found).max() < 2
    assert not found[2].any()


def test_what_cannot_be_separated_is_explained(scene):
    room = scene()
    with pytest.raises(AnnotatorError, match="mono"):
        Separator(room.recording.select([0]), room.annotation)
    with pytest.raises(AnnotatorError, match="No speaker has a segment"):
        Separator(room.recording, replace(room.annotation, tiers=()))
    with pytest.raises(AnnotatorError, match="At most 12"):
        Separator(room.recording, replace(room.annotation, tiers=room.annotation.tiers * 7))
