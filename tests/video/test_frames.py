"""The right frame, the right way up, from the kinds of file that cameras and phones write."""

from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.model.settings import Files
from annotator.video.footage import footage_at, own_footage
from annotator.video.frames import Projector
from annotator.video.upright import Scaler
from tests.video.films import HEIGHT, RATE_HZ, WIDTH, film, number_of, talk

SOUND = talk(8)
KINDS = {
    "long GOP.mp4": {"g": "150", "bf": "3", "sc_threshold": "0"},
    "open GOP.mp4": {"x264-params": "open-gop=1:keyint=20:scenecut=0:b-adapt=0"},
    "phone.mov": {"codec": "libx265", "x265-params": "keyint=30:log-level=none", "preset": "fast"},
    "late start.mkv": {"g": "40", "start_s": 7, "audio": "pcm_s16le"},
    "camcorder.mts": {"g": "25", "audio": "ac3", "start_s": 600, "flags": "+ildct+ilme"},
    "long GOP.ts": {"g": "120", "sc_threshold": "0"},
    "disc.mpg": {"codec": "mpeg2video", "audio": "mp2", "g": "12", "bf": "2"},
    "old.avi": {"codec": "mpeg4", "audio": "pcm_s16le", "g": "30", "bf": "2"},
    "reordered.avi": {"audio": "pcm_s16le", "g": "30"},
    "call.webm": {"codec": "libvpx-vp9", "audio": "libopus", "g": "50", "cpu-used": "8"},
}


def only_footage(path):
    (footage,) = own_footage(open_recording([path]))
    return footage


def seen(frame, room=(WIDTH, HEIGHT)):
    return Scaler("gray").scaled(frame, room).to_ndarray()


def times_s(length_s):
    """Leaps both ways, a run as in playing, and steps back, each in the middle of a frame."""
    leaps = np.random.default_rng(0).integers(length_s * 25, size=25)
    numbers = [0, length_s * 25 - 1, *leaps, *range(35, 65), *range(70, 130, 7), 42, 41, 40, 39]
    return [(number + 0.6) / 25 for number in numbers]


@pytest.mark.parametrize("name", KINDS)
def test_any_time_gives_its_frame(tmp_path, name):
    footage = only_footage(film(tmp_path / name, SOUND, **KINDS[name]))
    assert footage.frame_rate_hz == pytest.approx(25)
    with closing(Projector([footage])) as reader:
        for time_s in times_s(8):
            time_s += 0.01 * (name == "long GOP.ts")  # AAC's delay stays in a transport stream.
            frame = reader.frame_at(time_s)
            assert number_of(seen(frame)) == int(time_s * 25)
            assert frame.start_s <= time_s < frame.end_s
        assert number_of(seen(reader.frame_at(0))) == 0
        assert number_of(seen(reader.frame_at(footage.clock[0].end_s - 1e-3))) == 199
        assert reader.frame_at(9) is None


def test_a_frame_of_a_variable_rate_shows_until_the_next(tmp_path):
    numbers = np.r_[0:50, 50:100:3, 160:200]
    footage = only_footage(film(tmp_path / "dusk.mp4", SOUND, numbers=numbers.tolist(), g="30"))
    with closing(Projector([footage])) as reader:
        for time_s in times_s(8):
            expected = numbers[numbers <= time_s * 25].max()
            assert number_of(seen(reader.frame_at(time_s))) == expected


def test_a_search_that_is_given_up_does_not_mislead_the_next(tmp_path):
    footage = only_footage(film(tmp_path / "a.mp4", SOUND, **KINDS["long GOP.mp4"]))
    with closing(Projector([footage])) as reader:
        for number in 30, 31, 32, 33, 140, 141:
            next(reader.frames_up_to(5.5))
            assert number_of(seen(reader.frame_at(number / 25))) == number


def test_clips_that_were_joined_with_their_own_clocks_follow_each_other(tmp_path):
    clip = film(tmp_path / "1.mts", SOUND, audio="ac3", g="25", start_s=5)
    (joined := tmp_path / "joined.mts").write_bytes(2 * clip.read_bytes())
    footage, first_s = only_footage(joined), open_recording([clip]).duration_s
    with closing(Projector([footage])) as reader:
        for time_s in times_s(8)[2:]:
            for clip_start_s in 0, first_s:
                frame = reader.frame_at(clip_start_s + time_s)
                assert number_of(seen(frame)) == int(time_s * 25)


def test_a_cameras_parts_lie_one_after_the_other(tmp_path):
    paths = [film(tmp_path / f"{n}.mov", talk(2, n), audio="pcm_s16le") for n in (1, 2)]
    footage = [*own_footage(open_recording(paths, files=Files.PARTS))]
    second, piece = footage_at(footage, 2.5)
    assert (second.path, piece.own_s(2.5)) == (paths[1], pytest.approx(0.5))
    assert footage_at(footage, 1.9)[0].path == paths[0] and not footage_at(footage, 4.1)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_phone_held_any_way_shows_upright(tmp_path, quarters, mirrored):
    path = film(
        tmp_path / "phone.mp4",
        SOUND[:, : RATE_HZ // 2],
        store=lambda grey: np.rot90(grey[:, ::-1] if mirrored else grey, -quarters),
        prepare=lambda _, stream: stream.set_display_rotation(90 * quarters, mirrored),
    )
    footage = only_footage(path)
    with closing(Projector([footage])) as reader:
        grey = seen(reader.frame_at(0.3), (96, 96))
    assert grey.shape == (56, 96) and number_of(grey) == 7


def test_wide_pixels_are_made_square_and_fields_do_not_comb(tmp_path):
    def store(grey):
        stored = grey[:, ::2].copy()
        stored[1::2] = 255 - stored[1::2]  # Everything moves between the two fields.
        return stored

    def prepare(_, stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    options = {"audio": "ac3", "flags": "+ildct+ilme", "crf": "5"}
    path = film(tmp_path / "a.mts", SOUND[:, :RATE_HZ], store=store, prepare=prepare, **options)
    footage = only_footage(path)
    with closing(Projector([footage])) as reader:
        grey = seen(reader.frame_at(0.5))
    assert grey.shape == (HEIGHT, WIDTH) and number_of(grey) == 12
    assert np.ptp(grey[4:48, 8]) < 20


def test_a_cover_is_no_picture(tmp_path):
    def prepare(_, stream):
        stream.disposition = av.stream.Disposition.attached_pic
        stream.cctx.pix_fmt = "gray"

    path = film(tmp_path / "a.mp4", SOUND[:, :RATE_HZ], codec="png", numbers=[0], prepare=prepare)
    assert not [*own_footage(open_recording([path]))]


def test_a_file_that_goes_away_is_named(tmp_path):
    footage = only_footage(path := film(tmp_path / "a.mp4", SOUND[:, :RATE_HZ]))
    path.write_bytes(b"")
    with pytest.raises(AnnotatorError, match=r"picture of a\.mp4 cannot be read"):
        Projector([footage]).frame_at(0.5)
