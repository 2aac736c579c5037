import numpy as np
import pytest
import soundfile

from annotator.audio.recording import open_recording
from annotator.diarization.diarizer import detect
from annotator.errors import Cancelled
from annotator.model.annotation import Kind
from annotator.model.settings import Counting, Files, Method
from annotator.model.spans import contains, intersect, total_s, union
from annotator.workflow.opening import new_session, open_checked
from tests.diarization.talks import DEMO, PAIR, RATE, RING, demo, diarized, error, recorded, talk


@pytest.mark.parametrize("method", Method)
def test_every_method_diarizes_the_demo(method):
    session = diarized(open_recording([DEMO]), method=method)
    assert [tier.name for tier in session.annotation.speakers] == ["Speaker 1", "Speaker 2"]
    assert error(demo()[1], session) < 0.06
    assert not session.corrected


def test_names_follow_the_lapels_whatever_their_gains(tmp_path):
    samples, truth = demo()
    recording = recorded(samples[::-1] * [[0.05], [-1]] + 0.02, tmp_path)
    first = diarized(recording, names=("therapist", "client")).annotation.speakers[0]
    assert first.name == "therapist"
    assert total_s(intersect(first.spans, truth.speakers[1].spans)) > 0.9 * total_s(first.spans)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_counts_speakers_and_orders_them_by_appearance(count, tmp_path):
    samples, truth = talk(RING[:count], [*np.arange(count).repeat(2)] * (8 // count))
    session = diarized(recorded(samples, tmp_path))
    starts_s = [tier.segments[0].start_s for tier in session.annotation.speakers]
    assert starts_s == pytest.approx([tier.segments[0].start_s for tier in truth.speakers], abs=0.2)
    assert error(truth, session) < 0.08


def test_eigenvalues_can_count_instead(tmp_path):
    samples, _ = talk(RING[:3], [0, 1, 2] * 5)
    session = diarized(recorded(samples, tmp_path), counting=Counting.EIGENVALUES)
    assert len(session.annotation.speakers) == 3


def test_the_number_of_threads_changes_nothing():
    recording = open_recording([DEMO])
    one, three = (detect(recording, new_session(recording), workers=n) for n in (1, 3))
    assert one.tiers == three.tiers


def test_follows_a_jump_in_the_delay_that_exchanges_the_lags(tmp_path):
    samples, truth = talk([[0, 18], [18, 0]], [0, 0, 1] * 12)
    half = samples.shape[1] // 2
    samples[1, half:] = samples[1, half - 60 : -60]
    session = diarized(recorded(samples, tmp_path))
    assert len(session.annotation.speakers) == 2
    assert error(truth, session) < 0.08


def test_people_who_change_seats_keep_their_lanes(tmp_path):
    samples, truth = talk(PAIR, [0, 1] * 36)
    at = round((truth.speakers[0].segments[18].start_s - 0.1) * RATE)
    session = diarized(recorded(np.c_[samples[:, :at], samples[::-1, at:]], tmp_path))
    assert error(truth, session) < 0.1
    assert any("change places" in doubt for doubt in session.doubts)


def test_a_microphone_that_dies_is_reported_and_survived(tmp_path):
    samples, truth = demo()
    samples = samples.copy()
    samples[0, 48 * RATE :] = 0
    session = diarized(recorded(samples, tmp_path))
    assert error(truth, session) < 0.2
    assert any("Channel 1 is silent from 0:48" in doubt for doubt in session.doubts)


@pytest.mark.parametrize("level", [0, 0.01])
@pytest.mark.parametrize("seconds", [0.01, 20])
def test_noise_is_nobody(level, seconds, tmp_path):
    noise = np.random.default_rng(0).normal(0, level, (2, int(seconds * RATE)))
    session = diarized(recorded(noise, tmp_path))
    assert session.annotation.tiers == ()
    assert "No speech" in session.doubts[-1]


def test_one_channel_gives_unassigned_speech(tmp_path):
    samples, truth = demo()
    (tier,) = diarized(recorded(samples.mean(axis=0)[None], tmp_path)).annotation.tiers
    speech = union(*(speaker.spans for speaker in truth.speakers))
    assert tier.kind is Kind.UNASSIGNED
    assert total_s(intersect(tier.spans, speech)) > 0.93 * total_s(union(tier.spans, speech))


def test_can_be_cancelled():
    def progress(fraction, step):
        if fraction > 0.4:
            raise Cancelled

    recording = open_recording([DEMO])
    with pytest.raises(Cancelled):
        detect(recording, new_session(recording), progress=progress)


@pytest.mark.parametrize("stereo", [False, True])
def test_a_long_silence_on_a_call_is_no_outage(tmp_path, stereo):
    samples, truth = demo()
    speech = [tier.spans for tier in truth.speakers]
    speech[1] = speech[1][speech[1][:, 1] < 0.45 * truth.end_s]
    times_s = np.arange(samples.shape[1]) / RATE
    sides = np.array(
        [row * contains(own, times_s) for row, own in zip(samples, speech, strict=True)]
    )
    files = [sides.T] if stereo else [sides[0], sides[1, : -2 * RATE]]
    paths = [tmp_path / f"{name}.wav" for name, _ in zip("ab", files, strict=False)]
    for path, sound in zip(paths, files, strict=True):
        soundfile.write(path, sound, RATE)
    recording, check = open_checked(paths, files=Files.MICROPHONES)
    session = diarized(recording)
    assert (check.issues, session.doubts) == ((), ())
    found_s = [total_s(tier.spans) for tier in session.annotation.speakers]
    assert found_s == pytest.approx([*map(total_s, speech)], rel=0.1)
