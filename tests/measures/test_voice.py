"""Voice measures: right for known voices, equal to Praat's, and of the right person."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from pytest import approx
from scipy import signal

from annotator.measures.settings import PITCH_LIMITS_HZ, MeasureSettings
from annotator.measures.voice.praat import nuclei, sounding
from annotator.model.annotation import Kind
from annotator.workflow.demo import demo_recording
from tests.measures.synthetic import RATE_HZ, measured, recorded, room, tier, vowel

PRAAT_SCRIPT = """
form Measure
    sentence path
    real floor
    real ceiling
    real formants
endform
sound = Read from file: path$
Filter (stop Hann band): 0, 0.8 * floor, 0.15 * floor
pitch = To Pitch: 0.01, floor, ceiling
median = Get quantile: 0, 0, 0.5, "Hertz"
mean = Get mean: 0, 0, "Hertz"
sd = Get standard deviation: 0, 0, "semitones"
plusObject: sound
pulses = To PointProcess (cc)
jitter = Get jitter (local): 0, 0, 0.0001, 0.02, 1.3
plusObject: sound
shimmer = Get shimmer (local): 0, 0, 0.0001, 0.02, 1.3, 1.6
selectObject: sound
To Intensity: floor, 0.01, "yes"
intensity = Get mean: 0, 0, "energy"
selectObject: sound
To Harmonicity (cc): 0.01, floor, 0.1, 1
hnr = Get mean: 0, 0
selectObject: sound
To PowerCepstrogram: 60, 0.01, 5000, 50
cpps = Get CPPS: "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
selectObject: sound
formant = To Formant (burg): 0.01, 5, formants, 0.025, 50
f1 = Get quantile: 1, 0, 0, "hertz", 0.5
f2 = Get quantile: 2, 0, 0, "hertz", 0.5
f3 = Get quantile: 3, 0, 0, "hertz", 0.5
writeInfoLine: median, " ", mean, " ", sd, " ", jitter, " ", shimmer
appendInfoLine: intensity, " ", hnr, " ", cpps, " ", f1, " ", f2, " ", f3
"""
QUALITY = ("hnr_db", "jitter_local", "shimmer_local", "cpps_db")


def in_praat(folder, tables):
    (folder / "measure.praat").write_text(PRAAT_SCRIPT)
    used = "pitch_floor_hz", "pitch_usual_ceiling_hz", "formant_ceiling_hz"
    limits = [str(tables["speakers"][name][0]) for name in used]
    command = ["praat", "--run", folder / "measure.praat", folder / "visit.wav", *limits]
    said = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    names = "f0_median_hz f0_mean_hz f0_sd_st jitter_local shimmer_local"
    names += " intensity_mean_db hnr_db cpps_db f1_hz f2_hz f3_hz"
    return dict(zip(names.split(), map(float, said.split()), strict=True))


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_speech_measures_as_in_real_praat(tmp_path):
    samples, rate_hz = soundfile.read(demo_recording())
    recording = recorded(tmp_path, [samples[2 * rate_hz : 5 * rate_hz, 0]], rate_hz)
    tables = measured(recording, tier("A", (0, 3)))
    ours, theirs = tables["segments"], in_praat(tmp_path, tables)
    for name in "f0_median_hz", "f0_mean_hz", "f0_sd_st", "jitter_local", "shimmer_local":
        assert ours[name][0] == approx(theirs[name], rel=0.01), name
    assert ours["intensity_mean_db"][0] == approx(theirs["intensity_mean_db"], abs=0.1)
    assert ours["hnr_db"][0] == approx(theirs["hnr_db"], abs=1)


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_a_vowels_quality_and_formants_are_its_own_and_as_in_real_praat(tmp_path):
    random = np.random.default_rng(0)
    sound = signal.lfilter([1], [1, -0.97], np.arange(2 * RATE_HZ) % 128 == 0)
    for hz in 500, 1500, 2500, 3500, 4500:
        pole = np.exp((-80 * np.pi + 2j * np.pi * hz) / RATE_HZ)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    sound = 0.05 * (sound - sound.mean()) / sound.std() + random.normal(0, 0.001, len(sound))
    tables = measured(recorded(tmp_path, [sound]), tier("A", (0, 2)))
    ours, theirs = tables["segments"], in_praat(tmp_path, tables)
    assert ours["cpps_db"][0] == approx(theirs["cpps_db"], abs=0.25)
    assert ours["hnr_db"][0] == approx(theirs["hnr_db"], abs=0.25)
    for name, hz in ("f1_hz", 500), ("f2_hz", 1500), ("f3_hz", 2500):
        assert ours[name][0] == approx(theirs[name], rel=0.01)
        assert ours[name][0] == approx(hz, rel=0.05)


@pytest.mark.parametrize(("usual_hz", "semitones"), [(113, 9), (113, 20), (210, 16), (220, -9)])
def test_a_voice_is_followed_far_from_its_usual_pitch(tmp_path, usual_hz, semitones):
    pitches_hz = usual_hz * 2 ** (np.array([0, 0.5, -0.5, 1, semitones, -1, 0, 0.3]) / 12)
    sound = np.concatenate([vowel(hz, 0.6) * (hz / usual_hz) for hz in pitches_hz])
    spans = [(0.6 * at, 0.6 * at + 0.55) for at in range(8)]
    segments = measured(recorded(tmp_path, [sound]), tier("A", *spans))["segments"]
    assert segments["f0_median_hz"] == approx(pitches_hz, rel=0.005)
    assert segments["arousal"][4] * np.sign(semitones) > 0.2


def test_a_whistling_hiss_in_calm_speech_is_no_raised_voice(tmp_path):
    band = signal.butter(2, (340, 460), "bandpass", fs=RATE_HZ)
    hiss = np.random.default_rng(0).normal(0, 0.015, (2, RATE_HZ // 2))
    hiss = hiss[0] + 16 * signal.lfilter(*band, hiss[1])
    recording = recorded(tmp_path, [np.r_[vowel(110, 2.5), hiss]])
    chosen = MeasureSettings(frames=True)
    assert (
        max(
            filter(None, measured(recording, tier("A", (0, 3)), settings=chosen)["frames"]["f0_hz"])
        )
        < 200
    )
    chosen = MeasureSettings(pitch_range_hz=(75, 600))
    assert measured(recording, tier("A", (0, 3)), settings=chosen)["segments"]["f0_p95_hz"][0] > 300


@pytest.mark.parametrize(("pitch_hz", "rate_hz"), [(70, 8000), (130, 44100), (420, 48000)])
def test_a_known_voice(tmp_path, pitch_hz, rate_hz):
    recording = recorded(tmp_path, [vowel(pitch_hz, 1, rate_hz=rate_hz)], rate_hz)
    row = measured(recording, tier("A", (0, 1)))["speakers"]
    assert row["f0_median_hz"][0] == approx(pitch_hz, rel=0.002)
    assert row["pitch_floor_hz"][0] == approx(0.75 * pitch_hz, rel=0.025)
    assert row["pitch_usual_ceiling_hz"][0] == approx(1.5 * pitch_hz, rel=0.025)
    assert row["intensity_mean_db"][0] == approx(20 * np.log10(0.05 / 2e-5), abs=0.2)
    assert row["jitter_local"][0] < 0.002


@pytest.mark.parametrize("limits_hz", [PITCH_LIMITS_HZ, (40, 41), (1199, 1200)])
def test_praat_takes_the_shortest_piece_in_any_pitch_range(tmp_path, limits_hz):
    recording, chosen = (
        recorded(tmp_path, [vowel(120, 1)]),
        MeasureSettings(pitch_range_hz=limits_hz),
    )
    tables = measured(recording, tier("A", (0, 0.1), (0.5, 1)), settings=chosen)
    assert tables["segments"]["measured_fraction"] == [1, 1]


def test_known_noise_gives_its_hnr(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.005, RATE_HZ)
    tables = measured(recorded(tmp_path, [vowel(150, 1) + noise]), tier("A", (0, 1)))
    assert tables["segments"]["hnr_db"][0] == approx(20, abs=1)


def test_hf500_is_the_log_of_the_ratio_of_magnitudes(tmp_path):
    phase = 2 * np.pi * np.arange(RATE_HZ) / RATE_HZ
    tones = 0.1 * np.sin(250 * phase) + 0.025 * np.sin(1500 * phase)
    tables = measured(recorded(tmp_path, [tones]), tier("A", (0, 1)))
    assert tables["segments"]["hf500"][0] == approx(np.log(0.25), abs=0.02)


def test_syllables_and_pauses(tmp_path):
    syllables = vowel(120, 1.5, syllables_hz=4)
    recording = recorded(tmp_path, [np.r_[syllables, np.zeros(RATE_HZ), syllables]])
    segments = measured(recording, tier("A", (0, 4)))["segments"]
    assert segments["syllable_rate_hz"][0] == approx(3)
    assert segments["articulation_rate_hz"][0] == approx(4, rel=0.05)


def test_a_nucleus_is_loud_voiced_and_set_off_by_a_dip():
    levels_db = np.array([50, 60, 59, 61, 50, 60, 20, 30, 20, 60, 50], float)
    voiced = np.arange(len(levels_db)) != 5
    assert np.flatnonzero(nuclei(levels_db, voiced)).tolist() == [3, 9]
    assert sounding(levels_db).all()


def test_the_best_channel_is_not_the_loudest(tmp_path):
    sounds = room(6, [(0.5, vowel(110, 2))], [(3, vowel(220, 2))], gains=(0.05, 1))
    tables = measured(recorded(tmp_path, sounds), tier("A", (0.5, 2.5)), tier("B", (3, 5)))
    assert tables["speakers"]["channel"] == [1, 2]
    assert tables["segments"]["f0_median_hz"] == approx([110, 220], rel=0.002)


@pytest.fixture
def overlapping():
    """B's backchannel, at another pitch than usual, lies within a segment of A's."""
    a = [(0.5, vowel(130, 3)), (9, vowel(137, 3))]
    b = [(4.5, vowel(180, 3)), (10, 0.7 * vowel(167, 0.6))]
    return room(13, a, b), tier("A", (0.5, 3.5), (9, 12)), tier("B", (4.5, 7.5), (10, 10.6))


def test_an_overlap_is_measured_in_the_separated_voice(tmp_path, overlapping):
    sounds, *tiers = overlapping
    segments = measured(recorded(tmp_path, sounds), *tiers)["segments"]
    assert segments["f0_median_hz"] == approx([130, 180, 137, 167], rel=0.01)
    assert segments["overlap_fraction"] == approx([0, 0, 0.2, 1])
    assert segments["separated_fraction"][3] > 0.8
    assert [segments[name][3] for name in QUALITY] == [None] * 4


@pytest.mark.parametrize("way", ["mono", "setting", "unassigned"])
def test_an_overlap_that_is_not_separated_is_empty(tmp_path, overlapping, way):
    sounds, a, b = overlapping
    if way == "unassigned":
        a = tier("?", *a.spans.tolist(), kind=Kind.UNASSIGNED)
    recording = recorded(tmp_path, [sounds.sum(axis=0)] if way == "mono" else sounds)
    settings = MeasureSettings(separate_overlaps=way != "setting")
    segments = measured(recording, a, b, settings=settings)["segments"]
    assert segments["f0_median_hz"][-1] is None
    assert segments["intensity_mean_db"][-1] is None
    assert segments["f0_median_hz"][segments["speaker"].index("B")] == approx(180, rel=0.01)


def test_an_overlap_that_cannot_be_separated_never_has_the_partners_pitch(tmp_path, overlapping):
    sounds, *tiers = overlapping
    one_seat = np.outer([1, 0.9], sounds[0])
    assert measured(recorded(tmp_path, one_seat), *tiers)["segments"]["f0_median_hz"][3] is None


def test_crosstalk_that_the_annotation_missed_is_left_out(tmp_path):
    a = [(0.5, vowel(130, 4)), (9, vowel(130, 0.5))]
    b = [(5, vowel(170, 3)), (9.6, vowel(170, 1.4))]
    tiers = tier("A", (0.5, 4.5), (9, 11)), tier("B", (5, 8))
    tables = measured(recorded(tmp_path, room(12, a, b)), *tiers)
    assert tables["segments"]["f0_median_hz"][2] is None
    assert max(filter(None, tables["bins"]["A_f0_median_hz"])) < 135
    assert "someone else's microphone" in " ".join(tables.warnings)


def test_what_cannot_be_measured_is_empty(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.02, RATE_HZ)
    recording = recorded(tmp_path, [np.r_[vowel(120, 2), hiss, np.zeros(RATE_HZ)]])
    spans = (0, 0.02), (0.1, 0.21), (0.3, 2), (2.1, 2.9), (3.1, 3.9)
    tables = measured(recording, tier("A", *spans), tier("nobody"))
    segments = tables["segments"]
    assert [hz is not None for hz in segments["f0_median_hz"]] == [0, 1, 1, 0, 0]
    assert [db is not None for db in segments["intensity_mean_db"]] == [0, 1, 1, 1, 0]
    assert segments["syllable_rate_hz"][3:] == [None, None]
    assert tables["speakers"]["f0_median_hz"][1] is None
