"""Another recording's annotation is refused, and a right one never is."""

from dataclasses import replace

import numpy as np
import pytest

from annotator.errors import AnnotatorError
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Annotation, Kind
from annotator.model.session import Diarization, RecordingFile, Session
from annotator.model.spans import union
from tests.measures.synthetic import RATE_HZ, measured, recorded, room, tier, vowel

LENGTH_S = 150


def script(seed):
    """Return the spans of two people who take turns of four segments."""
    random = np.random.default_rng(seed)
    times_s = np.cumsum(random.uniform((0.25, 0.8), (0.9, 2.5), (100, 2))).reshape(-1, 2)
    times_s = times_s[times_s[:, 1] < LENGTH_S - 2]
    return [times_s[np.arange(len(times_s)) // 4 % 2 == who] for who in range(2)]


def annotated(*speakers):
    tiers = (tier(str(n), *union(own).tolist()) for n, own in enumerate(speakers))
    return Annotation(LENGTH_S, tuple(tiers))


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    sounds = [vowel(hz, 2.5, syllables_hz=4) for hz in (120, 200)]
    voices = [
        [(start_s, sound[: round((end_s - start_s) * RATE_HZ)]) for start_s, end_s in own]
        for sound, own in zip(sounds, script(0), strict=True)
    ]
    return recorded(tmp_path_factory.mktemp("talk"), room(LENGTH_S, *voices))


@pytest.mark.parametrize(
    "speakers",
    [
        script(0),
        script(0)[:1],
        [own[own[:, 1] < 60] for own in script(0)],
        [own.round() for own in script(0)],
        [own + np.array([-0.2, 0.2]) for own in script(0)],
    ],
    ids=["whole", "one speaker", "a part", "whole seconds", "padded"],
)
def test_a_right_annotation_passes(talk, speakers):
    assert require_fitting(talk, annotated(*speakers)) == []


def test_another_recordings_annotation_is_mostly_refused_and_never_passes(talk):
    refused = 0
    for seed in range(1, 9):
        try:
            assert "another recording" in require_fitting(talk, annotated(*script(seed)))[0]
        except AnnotatorError:
            refused += 1
    assert refused >= 6


def test_measuring_refuses_it_too(talk):
    with pytest.raises(AnnotatorError, match="does not fit this recording"):
        measured(talk, *annotated(*script(1)).tiers)


@pytest.mark.parametrize(("shift_s", "said"), [(1.2, "late"), (-0.6, "early")])
def test_a_small_shift_is_named(talk, shift_s, said):
    (warning,) = require_fitting(talk, annotated(*(own + shift_s for own in script(0))))
    assert f"about {abs(shift_s)} s {said}" in warning


def test_one_speaker_or_whole_turns_are_only_doubted(talk):
    turns = np.arange(0, 140, 5)[:, None] + np.array([0, 4.5])
    for annotation in annotated(script(1)[0]), annotated(turns[::2], turns[1::2]):
        assert "about as loud" in require_fitting(talk, annotation)[0]


def test_a_sound_without_pauses_refuses_nothing(tmp_path):
    hiss = recorded(tmp_path, np.random.default_rng(0).normal(0, 0.01, (1, LENGTH_S * RATE_HZ)))
    assert "about as loud" in require_fitting(hiss, annotated(*script(0)))[0]


def test_only_the_session_diarized_from_this_sound_is_never_refused(talk):
    found = annotated(*script(1))
    file = RecordingFile(talk.paths[0], 0, sound=talk.sounds[0])
    own = Session(files=(file,), annotation=found, diarization=Diarization(found, "1"))
    assert "about as loud" in require_fitting(talk, found, session=own)[0]
    with pytest.raises(AnnotatorError, match="does not fit"):
        require_fitting(talk, found, session=replace(own, files=(replace(file, sound="other"),)))


def test_excluded_time_is_not_judged(talk):
    wrong = annotated(*script(1))
    hidden = replace(wrong, tiers=(*wrong.tiers, tier("x", (10, LENGTH_S), kind=Kind.EXCLUDED)))
    assert require_fitting(talk, hidden) == require_fitting(talk, wrong, excluded=[(10, 150)]) == []


def test_speech_past_the_end_is_refused_and_no_speech_is_not(talk):
    assert require_fitting(talk, Annotation(600)) == []
    with pytest.raises(AnnotatorError, match="longer than the recording"):
        require_fitting(talk, annotated([(1, 2), (500, 501)]))
