from contextlib import nullcontext

import numpy as np
import pytest
import soxr

from annotator.audio.recording import open_recording
from annotator.audio.sync import continuity
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.bundled import resource
from annotator.errors import AnnotatorError, Cancelled
from annotator.model.settings import Files
from tests.audio.sounds import RATE, dialogue, error_db, write

SOUND = dialogue(90)


@pytest.fixture
def files(tmp_path):
    def files(**sounds):
        return [write(tmp_path / f"{name}.wav", sound) for name, sound in sounds.items()]

    return files


def seconds(sound, start_s, end_s=None):
    return sound[..., round(start_s * RATE) : end_s and round(end_s * RATE)]


def drifted(sound, ppm, rate=RATE):
    return soxr.resample(sound, RATE, rate * (1 + ppm * 1e-6))


def call():
    """Return two tracks that take turns, each digitally silent while the other speaks."""
    changes_s = np.cumsum(np.random.default_rng(1).uniform(1, 7, 40))
    turns = np.searchsorted(changes_s, np.arange(90 * RATE) / RATE)
    return SOUND.sum(axis=0) * (turns % 2 == [[0], [1]])


def lag_ms(recording, time_s):
    """Return how far the second channel is from where it belongs."""
    found, wanted = (
        recording.read(time_s, time_s + 2, rate_hz=RATE)[1],
        seconds(SOUND[1], time_s, time_s + 2),
    )
    fit = np.fft.irfft(np.fft.rfft(found) * np.fft.rfft(wanted).conj())
    return abs(np.fft.fftshift(np.abs(fit)).argmax() - RATE) / RATE * 1000


def test_one_recorders_tracks_are_left_as_they_are(files):
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(SOUND.shape[1])
    recording = open_recording(files(unused=hiss, client=SOUND[0], spare=0 * hiss, other=SOUND[1]))
    assert np.array_equal(recording.select([1, 3]).read(0, 90), SOUND)
    assert recording.channel_names[3] == "Channel 4 (other.wav)"


def test_consecutive_parts_join_without_a_gap(files):
    voiced = open_recording([resource("demo/synthetic-demo.flac")]).read(0, 87, rate_hz=RATE)
    parts = np.split(voiced, [round(at_s * RATE) for at_s in (42.5, 76.5)], axis=1)
    paths = files(**dict(zip("abc", parts, strict=True)))
    recording = open_recording(paths)
    assert (recording.duration_s, recording.stem) == (87, "a")
    assert np.array_equal(recording.read(0, 87), voiced)
    whole = open_recording(files(whole=voiced))
    assert np.array_equal(recording.read(39, 43, rate_hz=8000), whole.read(39, 43, rate_hz=8000))
    assert not recording.tracks[0].source.issues
    with pytest.raises(UnknownArrangement):
        open_recording(paths[::2])
    with pytest.raises(AnnotatorError, match=r"a\.wav comes before b\.wav"):
        open_recording(paths[1::-1])


@pytest.mark.parametrize("fade", [1, 300])
@pytest.mark.parametrize("rows", [0, slice(None)])
def test_the_same_room_and_voices_prove_nothing(files, rows, fade):
    ramp = np.minimum(np.arange(1, 20 * RATE + 1) / fade, 1)
    for start_s in range(25, 70, 9):
        one, other = seconds(SOUND[rows], 0, 20), seconds(SOUND[rows], start_s, start_s + 20)
        with pytest.raises(UnknownArrangement, match=r"--files microphones .* --files parts"):
            open_recording(files(ZOOM0001=one * ramp[::-1], ZOOM0002=other * ramp))


APART = seconds(SOUND, 0, 20), seconds(SOUND, 50, 80)


@pytest.mark.parametrize(
    ("names", "joined"),
    [
        ("visit_part1 visit_part2", True),
        ("ZOOM0007_LR ZOOM0007_LR-0001", True),
        ("GH010007 GH020007", True),
        ("GOPR0007 GP010007", True),
        ("visit_part1 visit_part3", False),
        ("ann_part1 ben_part2", False),
        ("counterpart1 counterpart2", False),
        ("ZOOM0007_LR ZOOM0008_LR", False),
        ("GH010007 GH010008", False),
        ("session1 session2", False),
    ],
)
def test_only_a_numbering_of_parts_joins_files(files, names, joined):
    paths = files(**dict(zip(names.split(), APART, strict=True)))
    with nullcontext() if joined else pytest.raises(UnknownArrangement):
        assert open_recording(paths).duration_s == 50


def test_a_calls_tracks_that_are_named_like_parts_are_asked_about(files):
    paths = files(**dict(zip(("part1", "part2"), call(), strict=True)))
    with pytest.raises(UnknownArrangement, match="take turns"):
        open_recording(paths)
    assert open_recording(paths, files=Files.MICROPHONES).channels == (0, 1)
    assert open_recording(paths, files=Files.PARTS).duration_s == 180


def test_a_counter_joins_files_after_a_full_one(files, monkeypatch):
    paths = files(REC007=APART[0], REC008=APART[1], REC010=APART[1])
    monkeypatch.setattr(continuity, "FULL_BYTES", (paths[0].stat().st_size + 9,))
    assert open_recording(paths[:2]).duration_s == 50
    with pytest.raises(UnknownArrangement):
        open_recording(paths[::2])


@pytest.mark.parametrize(
    ("start_s", "date", "joined"),
    [(3620, b"2026-03-02", True), (3625, b"2026-03-02", False), (3620, b"2026-03-09", False)],
)
def test_a_time_code_joins_files_if_it_runs_on(files, start_s, date, joined):
    paths = files(a=APART[0], b=APART[1])
    for path, stamp, day in zip(paths, (3600, start_s), (b"2026-03-02", date), strict=True):
        bext = bytes(320) + day + bytes(8) + (stamp * RATE).to_bytes(8, "little") + bytes(256)
        wav = path.read_bytes()
        path.write_bytes(wav[:12] + b"bext" + len(bext).to_bytes(4, "little") + bext + wav[12:])
    with nullcontext() if joined else pytest.raises(UnknownArrangement):
        assert open_recording(paths).duration_s == 50


def test_a_persons_word_or_an_earlier_length_settles_it(files):
    paths = files(a=APART[0], b=APART[1])
    for word, length_s, channels in (Files.PARTS, 50, 2), (Files.MICROPHONES, 30, 4):
        for said in {"files": word}, {"length_s": length_s}:
            recording = open_recording(paths, **said)
            assert (recording.duration_s, len(recording.channels)) == (length_s, channels)
    with pytest.raises(UnknownArrangement):
        open_recording(paths, length_s=77)
    with pytest.raises(AnnotatorError, match="cannot be parts"):
        open_recording(files(a=APART[0], b=APART[1][0]), files=Files.PARTS)


def test_parts_that_another_recorder_heard_in_turn_are_one_microphone(files):
    paths = files(long=SOUND[0], x=seconds(SOUND[1], 0, 40), y=seconds(SOUND[1], 43))
    recording = open_recording(paths)
    assert recording.channels == (0, 1)
    assert max(lag_ms(recording, time_s) for time_s in (3, 35, 50, 87)) < 0.2


def test_the_first_recorders_parts_join_if_a_later_file_heard_both(files):
    paths = files(x=seconds(SOUND[0], 0, 40), y=seconds(SOUND[0], 40), long=SOUND[1])
    recording = open_recording(paths)
    assert (recording.duration_s, recording.channels) == (90, (0, 1))
    assert max(lag_ms(recording, time_s) for time_s in (3, 35, 50, 87)) < 0.2


@pytest.mark.parametrize(
    ("first", "second"),
    [((0, 90), (0, 90)), ((0, 90), (0, 88)), ((0, 60), (0, 90)), ((0, 90), (14, 90))],
    ids=["equal", "shorter", "longer", "late"],
)
def test_a_calls_tracks_are_microphones(files, first, second):
    sides = call()
    recording = open_recording(files(a=seconds(sides[0], *first), b=seconds(sides[1], *second)))
    assert (recording.duration_s, recording.channels, recording.is_call) == (90, (0, 1), True)
    assert error_db(recording.read(20, 58), seconds(sides, 20, 58)) < -60


def test_a_call_track_that_neither_starts_nor_ends_with_the_other_is_asked_about(files):
    paths = files(a=call()[0], b=seconds(call()[1], 12, 78))
    with pytest.raises(UnknownArrangement, match=r"start about 0:1[123] apart"):
        open_recording(paths)
    (track,) = open_recording(paths, files=Files.MICROPHONES).tracks[1:]
    assert track.pieces[0].start_s == pytest.approx(12, abs=1)
    assert "a second or two off" in track.source.issues[0].problem


@pytest.mark.parametrize(
    ("ppm", "rate", "sign"), [(150, 44_100, 1), (-150, 8000, -1), (0, RATE, 1)]
)
def test_a_later_recorder_is_put_on_the_first_ones_clock(tmp_path, files, ppm, rate, sign):
    second = write(tmp_path / "b.wav", sign * drifted(seconds(SOUND[1], 20.37), ppm, rate), rate)
    recording = open_recording([*files(a=SOUND[0]), second])
    assert (recording.duration_s, recording.rate_hz) == (90, RATE)
    assert max(lag_ms(recording, time_s) for time_s in (21, 50, 87)) < 0.2
    assert not recording.read(0, 20)[1].any()
    pieces = np.hstack([recording.read(30, 30.77), recording.read(30.77, 32)])
    assert error_db(pieces, recording.read(30, 32)) < -100


def test_an_earlier_recorder_is_cut_to_the_first_file(files):
    recording = open_recording(
        files(a=seconds(SOUND[0], 0, 60), b=np.r_[dialogue(seed=1)[1], SOUND[1]])
    )
    assert error_db(recording.read(1, 59), seconds(SOUND, 1, 59)) < -20
    assert not recording.read(60, 61).any()


def test_equal_lengths_do_not_prove_a_shared_clock(files):
    recording = open_recording(files(a=SOUND[0], b=drifted(SOUND[1], 100)[: SOUND.shape[1]]))
    assert lag_ms(recording, 85) < 0.2


def test_lost_samples_and_a_change_of_drift_are_followed(files):
    second = np.r_[drifted(seconds(SOUND[1], 2, 45), 100), drifted(seconds(SOUND[1], 46.5), -80)]
    recording = open_recording(files(a=SOUND[0], b=second))
    assert max(lag_ms(recording, time_s) for time_s in (3, 42, 48, 87)) < 0.2


def test_parts_sorted_as_text_are_put_in_counting_order(files):
    paths = files(**{f"part{n + 1}": part for n, part in enumerate(np.split(SOUND, 10, axis=1))})
    assert np.array_equal(open_recording(sorted(paths)).read(0, 90), SOUND)


@pytest.mark.parametrize("order", ["a1 a2 b1 b2", "a1 b1 a2 b2"])
@pytest.mark.parametrize(("ppm", "split_s"), [(0, 45), (120, 33)])
def test_two_microphones_in_parts(files, order, ppm, split_s):
    second = drifted(SOUND[1], ppm) if ppm else SOUND[1]
    sounds = {
        "a1": seconds(SOUND[0], 0, 45),
        "a2": seconds(SOUND[0], 45),
        "b1": seconds(second, 0, split_s),
        "b2": seconds(second, split_s),
    }
    recording = open_recording(
        files(**{name: sounds[name] for name in order.split()}), files=Files.PARTS
    )
    assert (recording.duration_s, recording.channels) == (90, (0, 1))
    assert max(lag_ms(recording, time_s) for time_s in (1, 32, 44, 87)) < 0.2


@pytest.mark.parametrize("rows", [0, slice(None)])
def test_other_sessions_are_refused(files, rows):
    with pytest.raises(AnnotatorError, match=r"whether s1\.wav and s2\.wav belong together"):
        open_recording(files(s1=dialogue()[rows], s2=dialogue(seed=1)[rows]))


def test_too_many_channels_in_all_are_refused(files):
    wide = np.zeros((17, 100))
    with pytest.raises(AnnotatorError, match="33 channels"):
        open_recording(files(a=wide, b=wide[1:]))


def test_alignment_can_be_cancelled(files):
    def cancel(fraction, step):
        if step.startswith("Aligning"):
            raise Cancelled

    with pytest.raises(Cancelled):
        open_recording(files(a=SOUND[0], b=seconds(SOUND[1], 3)), progress=cancel)
