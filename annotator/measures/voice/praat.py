"""Analysing one piece of speech with Praat, and finding its syllables (de Jong and Wempe, 2009).

Praat holds the GIL, so this runs in worker processes. Tasks import it only when they run, which
spares the window's own process 70 MB.
"""

import numpy as np
import parselmouth
from parselmouth.praat import call

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import (
    FRAME,
    PIECE_FIELDS,
    RATE_HZ,
    STEP_S,
    Frames,
    PitchRange,
    levels_db,
    low_and_high,
    magnitudes,
)
from annotator.model.spans import Flags, runs

VERSIONS = {
    "praat_version": parselmouth.PRAAT_VERSION,
    "parselmouth_version": parselmouth.__version__,
}

PERIODS = (0.0001, 0.02, 1.3)
"""The shortest and longest period and the largest ratio of two in a row: Praat's standards."""
RUMBLE_FILTER = (0.8, 0.15)
"""The edge of the band that is stopped, and its smoothing, as shares of the pitch floor."""
FILTER_BLOCK = 2048
SYLLABLE_FLOOR_HZ = 50.0
CEPSTRUM_RATE_HZ = 10_000
CEPSTRUM_WINDOW_S = 0.1
SUMMARY_FRAMES = 40
SUMMARY_STEPS_S = (0.01, 0.06)
"""Harmonicity and cepstrum are the slowest analyses, and only their means are used. They take
about SUMMARY_FRAMES frames of a piece, at a step within these bounds."""

LOUD_WITHIN_DB = 25.0
DIP_DB = 2.0
SHORTEST_PAUSE_S = 0.3


def pitch_hz(samples: Samples, pitch_range_hz: PitchRange, step_s: float = STEP_S) -> Numbers:
    """Return the f0 of each frame, NaN where it is unvoiced."""
    f0 = _pitch(samples, pitch_range_hz, step_s).selected_array["frequency"]
    return np.where(f0 > 0, f0, np.nan)


def analyse(
    samples: Samples, own: int, start_s: float, pitch_range_hz: PitchRange, *, separated: bool
) -> tuple[Frames, Samples]:
    """Return the frames of the voice in row `own`, and every row's level at those frames."""
    frames = _frames(samples[own], pitch_range_hz, separated=separated)
    spectra = magnitudes(samples, frames["time_s"])
    frames["low"], frames["high"] = low_and_high(spectra[own])
    frames["time_s"] += start_s
    return frames, levels_db(spectra)


def _frames(samples: Samples, pitch_range_hz: PitchRange, *, separated: bool) -> Frames:
    """Return the frames of one voice, timed from its start, without `low` and `high`."""
    floor_hz = pitch_range_hz[0]
    sound = _sound(samples)
    pitch = _pitch(samples, pitch_range_hz, STEP_S)
    times_s, f0 = pitch.xs(), pitch.selected_array["frequency"]
    voiced = f0 > 0
    frames = np.zeros(len(f0), FRAME)
    frames["time_s"] = times_s
    frames["f0_hz"] = np.where(voiced, f0, np.nan)
    frames["intensity_db"] = _intensity_db(sound, floor_hz, times_s)
    smooth_db = _intensity_db(sound, SYLLABLE_FLOOR_HZ, times_s)
    frames["nucleus"] = nuclei(smooth_db, voiced)
    frames["sounding"] = sounding(smooth_db)
    for name in PIECE_FIELDS:
        frames[name] = np.nan
    frames["separated"] = separated
    if voiced.any() and not separated:
        pulses = call([sound, pitch], "To PointProcess (cc)")
        frames["jitter_local"] = call(pulses, "Get jitter (local)", 0, 0, *PERIODS)
        frames["shimmer_local"] = call([sound, pulses], "Get shimmer (local)", 0, 0, *PERIODS, 1.6)
        harmonicity = sound.to_harmonicity_cc(_summary_step_s(sound), floor_hz, 0.1, 1.0)
        frames["hnr_db"] = call(harmonicity, "Get mean", 0, 0)
        voiced_samples = np.interp(sound.xs(), times_s, voiced) > 0.5
        frames["cpps_db"] = _cpps_db(samples[voiced_samples], pitch_range_hz)
    return frames


def _sound(samples: Samples) -> parselmouth.Sound:
    return parselmouth.Sound(samples.astype(float), RATE_HZ)


def _pitch(samples: Samples, pitch_range_hz: PitchRange, step_s: float) -> parselmouth.Pitch:
    return _sound(_without_rumble(samples, pitch_range_hz[0])).to_pitch(step_s, *pitch_range_hz)


def _without_rumble(samples: Samples, floor_hz: float) -> Samples:
    """Remove ventilation and mains hum below the voice, which make weak frames seem unvoiced.

    This is Praat's "Filter (stop Hann band)", in a fifth of its time.
    """
    edge_hz, smoothing_hz = (share * floor_hz for share in RUMBLE_FILTER)
    size = _padded_size(samples)
    spectrum = np.fft.rfft(samples, size)
    hz = np.arange(0, edge_hz + smoothing_hz, RATE_HZ / size)
    spectrum[: len(hz)] *= (
        1 + np.sin(np.clip((hz - edge_hz) / smoothing_hz, -1, 1) * np.pi / 2)
    ) / 2
    return np.fft.irfft(spectrum, size)[: len(samples)].astype(np.float32)


def _padded_size(samples: Samples) -> int:
    """Return a size whose FFT is quick, with room for a filter to ring."""
    return (len(samples) // FILTER_BLOCK + 2) * FILTER_BLOCK


def _intensity_db(sound: parselmouth.Sound, floor_hz: float, times_s: Numbers) -> Numbers:
    lowest_hz = 6.5 / sound.duration  # Praat's window is 6.4 periods, and must fit
    intensity = sound.to_intensity(max(floor_hz, lowest_hz), STEP_S)
    return np.interp(times_s, intensity.xs(), intensity.values[0])


def _cpps_db(voiced: Samples, pitch_range_hz: PitchRange) -> float:
    """Return the smoothed cepstral peak prominence of voiced samples, or NaN if they are few."""
    if len(voiced) < 1.1 * CEPSTRUM_WINDOW_S * RATE_HZ:
        return np.nan
    # Praat would resample to this rate itself, several times more slowly. Its filter ends as
    # abruptly as this one; a gentler one lowers the result by half a decibel.
    size = _padded_size(voiced)
    resampled = np.fft.irfft(np.fft.rfft(voiced, size), size * CEPSTRUM_RATE_HZ // RATE_HZ)
    resampled = resampled[: len(voiced) * CEPSTRUM_RATE_HZ // RATE_HZ]
    sound = parselmouth.Sound(resampled.astype(float), CEPSTRUM_RATE_HZ)
    step_s = _summary_step_s(sound)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, step_s, CEPSTRUM_RATE_HZ / 2, 50)
    peak = (60, max(330, pitch_range_hz[1]), 0.05, "Parabolic")
    return call(cepstrogram, "Get CPPS", False, 0.01, 0.001, *peak, 0.001, 0, "Straight", "Robust")


def _summary_step_s(sound: parselmouth.Sound) -> float:
    return float(np.clip(sound.duration / SUMMARY_FRAMES, *SUMMARY_STEPS_S))


def nuclei(intensity_db: Numbers, voiced: Flags) -> Flags:
    """Flag the syllable nuclei: loud, voiced peaks of intensity with a dip before the next."""
    peaks = np.zeros(len(voiced), bool)
    levels = [*intensity_db.tolist(), -np.inf]
    rising, extreme = True, 0
    for index, level in enumerate(levels):
        onward = level - levels[extreme] if rising else levels[extreme] - level
        if onward > 0:
            extreme = index
        elif onward <= -DIP_DB:
            if rising:
                peaks[extreme] = True
            rising, extreme = not rising, index
    return peaks & voiced & _loud(intensity_db)


def sounding(intensity_db: Numbers) -> Flags:
    """Flag the frames that are not in a pause."""
    flags = np.ones(len(intensity_db), bool)
    for first, stop in runs(~_loud(intensity_db)):
        flags[first:stop] = (stop - first) * STEP_S < SHORTEST_PAUSE_S
    return flags


def _loud(intensity_db: Numbers) -> Flags:
    return intensity_db > np.quantile(intensity_db, 0.99) - LOUD_WITHIN_DB
