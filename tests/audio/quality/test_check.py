import numpy as np
import pytest
import soxr

from annotator.errors import AnnotatorError
from annotator.workflow.opening import check_channels, open_checked, require_spatial
from tests.audio.sounds import RATE, dialogue, encode, write

SOUND = dialogue()
LEFT, RIGHT = SOUND
TIME_S = np.arange(len(LEFT)) / RATE
HISS = np.random.default_rng(5).standard_normal(SOUND.shape)
HUM = np.sin(2 * np.pi * 50 * TIME_S)


@pytest.fixture
def checked(tmp_path):
    return lambda sound, **options: open_checked([write(tmp_path / "a.wav", sound)], **options)


def problems(check):
    return " ".join(issue.problem for issue in check.issues)


@pytest.mark.parametrize(
    "sound",
    [
        SOUND,
        [LEFT, -RIGHT],
        SOUND + 0.2,
        [LEFT, RIGHT / 15],
        SOUND * (TIME_S > 20),
        dialogue(crosstalk=0),
        dialogue(delay=2, crosstalk=1),
    ],
    ids=["lapels", "inverted", "offset", "gains", "silent start", "no crosstalk", "array"],
)
def test_good_recordings_get_no_issues(checked, sound):
    recording, check = checked(sound)
    assert (recording.channels, check.issues) == ((0, 1), ())
    require_spatial(check)


@pytest.mark.parametrize(
    ("sound", "usable", "said"),
    [
        ([LEFT, 0 * LEFT, RIGHT], (0, 2), "Channel 2 is dead"),
        ([1e-3 * HISS[0] + 0.01 * HUM, LEFT, RIGHT], (1, 2), "Channel 1 is dead"),
        ([LEFT, RIGHT, -LEFT / 4], (0, 1), "Channel 3 is a copy of channel 1"),
        ([np.clip(9 * LEFT, -1, 1), RIGHT, LEFT], (2, 1), "Channel 1 is a copy of channel 3"),
        ([LEFT + RIGHT, LEFT, RIGHT], (1, 2), "Channel 1 is a mix"),
        ([LEFT + RIGHT / 3, LEFT / 3 + RIGHT, LEFT, RIGHT], (2, 3), "Channel 2 is a mix"),
        ([np.clip(LEFT, -0.1, 0.1), RIGHT], (0, 1), "clipped on channel 1,"),
        (SOUND / 300, (0, 1), "very low on channels 1 and 2"),
        (SOUND + 0.02 * HISS, (0, 1), "background noise"),
        ([LEFT, RIGHT + 0.02 * HUM], (0, 1), "hum on channel 2"),
        ([LEFT, RIGHT * (TIME_S < 20)], (0, 1), "no sound on channel 2 for part"),
        (dialogue(delay=0, crosstalk=0.8), (0, 1), "very much alike"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(checked, sound, usable, said):
    recording, check = checked(sound)
    assert recording.channels == check.usable_channels == usable
    assert said in problems(check)
    assert all(issue.advice for issue in check.issues)


@pytest.mark.parametrize(
    "sound",
    [[LEFT], [LEFT, LEFT], [LEFT, -LEFT / 3], [0 * LEFT, LEFT], [LEFT, np.roll(LEFT, 3)]],
    ids=["one channel", "identical", "two gains", "one dead", "delayed"],
)
def test_mono_is_refused_with_the_reason(checked, sound):
    recording, check = checked(sound)
    assert len(recording.channels) == 1 and recording.read(0, 5).any()
    with pytest.raises(AnnotatorError, match="mono: it has no spatial information"):
        require_spatial(check)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac")])
def test_a_lossy_codec_changes_no_verdict(tmp_path, name, codec):
    short = dialogue(8)
    assert not open_checked([encode(tmp_path / name, short[:1] * [[1], [0.4]], codec)])[1].spatial
    assert open_checked([encode(tmp_path / f"2{name}", short, codec)])[1].spatial


def test_clipping_shows_after_conversion(tmp_path):
    clipped = np.clip(soxr.resample(dialogue(8).T, RATE, 48_000), -0.1, 0.1)
    path = write(tmp_path / "a.wav", soxr.resample(clipped, 48_000, 44_100).T, 44_100)
    assert "clipped" in problems(open_checked([path])[1])


@pytest.mark.parametrize("samples", [1, 100, 5 * RATE])
def test_silence_opens_and_says_so(checked, samples):
    with pytest.raises(AnnotatorError, match="silent"):
        require_spatial(checked(np.zeros((2, samples)))[1])


def test_a_channel_with_a_single_remark_in_it_is_not_dead(checked):
    talker, listener = dialogue(90)
    remark = listener * (np.arange(len(listener)) // RATE == 82)
    assert checked([talker, remark])[1].usable_channels == (0, 1)


def test_chosen_channels_are_kept(checked):
    recording, check = checked([LEFT, RIGHT, LEFT + RIGHT], channels=[2, 1, 0])
    assert recording.channels == (2, 1, 0)
    assert "because it was chosen" in problems(check)
    assert check_channels(recording)[0].channels == (0, 1)
    assert "Only one channel is chosen" in problems(check_channels(recording, [1])[1])
    with pytest.raises(AnnotatorError, match="no channel 4"):
        check_channels(recording, [0, 3])


def test_time_with_one_recorder_only_is_reported(tmp_path):
    early, late = dialogue(90)[0], dialogue(90)[1, 40 * RATE :]
    paths = [write(tmp_path / "early.wav", early), write(tmp_path / "late.wav", late)]
    (issue,) = open_checked(paths)[1].issues
    assert issue.problem.startswith("late.wav was not recording for 0:40")
    assert "0:40 of early.wav is left out" in problems(open_checked(paths[::-1])[1])
