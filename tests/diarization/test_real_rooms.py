"""What goes wrong in real rooms: loudspeakers, echoes, late channels and a switch to mono."""

import numpy as np
import pytest
from scipy import signal

from annotator.diarization.adaptive.sound import lined_up
from annotator.diarization.doubts import about_crowded_doubts
from annotator.diarization.segments import find_tier
from annotator.model.annotation import DOUBTFUL_BELOW, Segment, Tier
from annotator.model.review import open_places
from annotator.model.spans import as_spans
from tests.diarization.talks import PAIR, RATE, diarized, error, recorded, talk, utterances

LAPELS = {"lags": [[0, 70], [70, 0]], "gains": [[1, 0.3], [0.3, 1]]}
HOP_S = 0.016


def with_loudspeaker(samples, sound):
    rng = np.random.default_rng(1)
    room = rng.standard_normal((2, 3000)) * np.exp(-np.arange(3000) / 600) * 0.08
    room[0, 20] = room[1, 45] = 1
    heard = signal.oaconvolve(np.resize(sound, samples.shape[1])[None], room, axes=1)
    return samples + heard[:, : samples.shape[1]] * 0.003 / heard.std()


def chords():
    time_s, rng = np.arange(RATE // 2) / RATE, np.random.default_rng(2)
    pitches_hz = 110 * 2 ** (rng.integers(24, size=(60, 2, 1, 1)) / 12)
    partials = np.arange(1, 7)[:, None]
    notes = np.sin(2 * np.pi * pitches_hz * partials * time_s) / partials * np.exp(-3 * time_s)
    return notes.sum(axis=(1, 2)).ravel()


@pytest.fixture(scope="module")
def session():
    return talk(turns=[0, 0, 1] * 8, pause_s=1.2, **LAPELS)


@pytest.mark.parametrize("programme", ["talk", "music"])
def test_a_loudspeaker_is_nobody_and_is_reported(programme, session, tmp_path):
    samples, truth = session
    sound = chords() if programme == "music" else np.concatenate(utterances(1))
    found = diarized(recorded(with_loudspeaker(samples, sound), tmp_path))
    assert len(found.annotation.speakers) == 2
    assert error(truth, found) < 0.08
    (stretch,) = found.diarization.stretches
    assert stretch.cause == "A radio or music"
    assert stretch.end_s - stretch.start_s > 0.8 * truth.end_s
    assert len(open_places(found)) <= 2


def test_a_given_count_makes_a_person_of_what_seemed_a_loudspeaker(session, tmp_path):
    samples = with_loudspeaker(session[0], np.concatenate(utterances(1)))
    found = diarized(recorded(samples, tmp_path), speaker_count=3)
    assert all(tier.segments for tier in found.annotation.speakers)
    assert not any("radio" in doubt for doubt in found.doubts)


def test_a_switch_to_mono_is_marked_and_bridged_by_the_voices(session, tmp_path):
    samples, truth = session[0].copy(), session[1]
    samples[:, 50 * RATE :] = samples[:, 50 * RATE :].mean(axis=0)
    found = diarized(recorded(samples, tmp_path))
    assert error(truth, found) < 0.1
    (stretch,) = found.diarization.stretches
    assert (stretch.start_s, stretch.end_s) == pytest.approx((50, truth.end_s), abs=0.4)
    assert any(doubt.startswith("The recording is in mono from 0:50") for doubt in found.doubts)


def test_a_silence_with_the_same_hiss_in_both_channels_is_not_mono(tmp_path):
    samples, _ = talk(turns=[0, 1] * 4, **LAPELS)
    hiss = np.tile(np.random.default_rng(0).normal(0, 1e-3, 15 * RATE), (2, 1))
    assert not diarized(recorded(np.c_[samples, hiss, samples], tmp_path)).diarization.stretches


@pytest.mark.parametrize("echoed", [0, 1])
def test_the_echo_of_a_call_is_not_the_partner_and_moves_nobody(echoed, tmp_path):
    samples, truth = talk(PAIR, [0, 1, 0] * 6, gains=np.eye(2))
    samples[1 - echoed, 3000:] += 0.3 * samples[echoed, :-3000]
    found = diarized(recorded(samples, tmp_path))
    assert len(found.annotation.speakers) == 2
    assert error(truth, found) < 0.06


@pytest.mark.parametrize(("channel", "late"), [(0, 700), (1, 700), (1, 0)])
def test_a_late_channel_is_read_ahead(channel, late, session, tmp_path):
    samples = session[0].copy()
    samples[channel] = np.roll(samples[channel], late)
    recording = recorded(samples, tmp_path)
    assert lined_up(recording).latency == pytest.approx(late * (2 * channel - 1), abs=70)
    assert error(session[1], diarized(recording)) < 0.05


def logits_with(*stretches):
    """Return sure silence with stretches of (start_s, end_s, logit)."""
    logits = np.full(1000, -8, np.float32)
    for start_s, end_s, value in stretches:
        logits[round(start_s / HOP_S) : round(end_s / HOP_S)] = value
    return np.array([logits, logits])


def test_only_a_segment_that_may_be_wrong_is_doubtful_however_short():
    tier = find_tier("A", logits_with((1, 1.2, 6), (3, 3.4, 0.5), (5, 9, 6)), HOP_S, 16)
    assert [s.confidence < DOUBTFUL_BELOW for s in tier.segments] == [False, True, False]


def test_speech_that_was_nearly_found_is_kept_for_the_review():
    tier = find_tier(
        "A", logits_with((1, 2, 6), (2, 2.3, -0.5), (5, 5.4, -0.5), (8, 8.4, -3)), HOP_S, 16
    )
    assert len(tier.segments) == 1
    assert tier.missed == (pytest.approx((5, 5.4), abs=0.02),)


def test_a_crowd_of_doubts_is_one_stretch_unless_it_is_explained():
    starts_s = [10, 300, 305, 310, 320, 330, 340, 900]
    tier = Tier("A", segments=tuple(Segment(at, at + 1, confidence=0.6) for at in starts_s))
    (trouble,) = about_crowded_doubts([tier], as_spans([]))
    assert trouble.spans.tolist() == [[300, 341]]
    assert "from 5:00 to 5:41" in trouble.message
    assert not about_crowded_doubts([tier], as_spans([290, 325]))
