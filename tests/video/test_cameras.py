"""Placing a camera by its sound."""

from contextlib import closing

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import fftconvolve

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.progress import silent
from annotator.video.frames import Projector
from annotator.workflow.cameras import aligned_cameras, find_footage
from tests.video.films import RATE_HZ, film, number_of, talk

SOUND = talk(40)


@pytest.fixture
def lapels(tmp_path):
    soundfile.write(tmp_path / "lapels.wav", SOUND[:, 3 * RATE_HZ :].T, RATE_HZ)
    return open_recording([tmp_path / "lapels.wav"])


def camera(path, sound):
    return film(path, sound, audio="pcm_s16le", rate=5, preset="ultrafast")


def test_two_files_of_a_fast_camera_that_started_first_and_paused(lapels, tmp_path):
    fast = soxr.resample(SOUND.T, RATE_HZ, RATE_HZ * 1.0005).T
    paths = [
        camera(tmp_path / "1.mov", fast[:, : 18 * RATE_HZ]),
        camera(tmp_path / "2.mov", fast[:, 22 * RATE_HZ :]),
    ]
    footage, _ = find_footage(lapels, aligned_cameras(lapels, paths, silent))
    assert footage[1].piece_at(36).own_s(36) == pytest.approx(39 * 1.0005 - 22, abs=0.003)
    with closing(Projector(footage)) as projector:
        frames = [projector.frame_at(time_s) for time_s in (0.1, 17, 30.1, 10.1)]
    numbers = [each and number_of(each.picture.to_ndarray()[:112]) for each in frames]
    assert numbers == [15, None, 55, 65]


def test_a_camera_across_the_room_that_hears_mostly_echoes(lapels, tmp_path):
    times_s = np.arange(RATE_HZ // 3) / RATE_HZ
    room = np.random.default_rng(0).normal(size=len(times_s)) * 10 ** (-6 * times_s)
    heard = fftconvolve(SOUND[0], room / np.linalg.norm(room))[: SOUND.shape[1]]
    path = camera(tmp_path / "far.mov", np.stack([heard, heard]) + 0.3 * talk(40, seed=2))
    ((piece,),) = (each.clock for each in aligned_cameras(lapels, [path], silent))
    assert [piece.own_s(0), piece.own_s(37)] == pytest.approx([3, 40], abs=0.025)


def test_what_cannot_be_placed_is_refused(lapels, tmp_path):
    for path, cause in (
        (camera(tmp_path / "other.mov", talk(12, seed=1)), "did not record the same sound"),
        (camera(tmp_path / "mute.mov", np.zeros((2, 8 * RATE_HZ))), "was its microphone on"),
        (lapels.paths[0], "has no picture"),
    ):
        with pytest.raises(AnnotatorError, match=cause):
            aligned_cameras(lapels, [path], silent)
