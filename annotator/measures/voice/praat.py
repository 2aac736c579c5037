"""Analysing one piece of speech with Praat, and finding its syllables (de Jong and Wempe, 2009).

Praat holds the GIL, so this runs in worker processes. Tasks import it only when they run, which
spares the window's own process 70 MB.
"""

import numpy as np
import parselmouth
from numpy.lib.stride_tricks import sliding_window_view
from parselmouth.praat import call
from scipy import fft

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.acoustics import cpps_db, hnr_db, intensity_db
from annotator.measures.voice.frames import (
    FORMANTS,
    FRAME,
    PIECE_FIELDS,
    RATE_HZ,
    STEP_S,
    Frames,
    PitchRange,
    Quality,
    levels_db,
    low_and_high,
    magnitudes,
)
from annotator.measures.voice.pitch import Pitch, track
from annotator.model.spans import Flags, runs

VERSIONS = {
    "praat_version": parselmouth.PRAAT_VERSION,
    "parselmouth_version": parselmouth.__version__,
}

PERIODS = (0.0001, 0.02, 1.3)
"""The shortest and longest period and the largest ratio of two in a row: Praat's standards."""
SYLLABLE_FLOOR_HZ = 50.0
LEAST_CEPSTRAL_CEILING_HZ = 330
FORMANT_WINDOW_S = 0.05
"""Praat's standard Gaussian window, whose effective length is half of this."""
FORMANT_STRIDE = 5
"""A row's formants come from every fifth frame, whose windows just touch."""

LOUD_WITHIN_DB = 25.0
DIP_DB = 2.0
SHORTEST_PAUSE_S = 0.3


def analyse(
    samples: Samples, own: int, start_s: float, range_hz: PitchRange, quality: Quality | None
) -> tuple[Frames, Samples]:
    """Return the frames of the voice in row `own`, and every row's level at the voiced ones.

    A voice that was separated from another has no `quality` to trust.
    """
    frames = _frames(samples[own], range_hz, quality)
    voiced = ~np.isnan(frames["f0_hz"])
    spectra = magnitudes(samples, frames["time_s"][voiced])
    frames["low"][voiced], frames["high"][voiced] = low_and_high(spectra[own])
    frames["time_s"] += start_s
    levels = np.full((len(frames), len(samples)), np.nan, np.float32)
    levels[voiced] = levels_db(spectra)
    return frames, levels


def _frames(samples: Samples, range_hz: PitchRange, quality: Quality | None) -> Frames:
    """Return the frames of one voice, timed from its start, without `low` and `high`."""
    times_s, f0_hz = pitch = track(samples, range_hz)
    frames = np.zeros(len(times_s), FRAME)
    frames["time_s"], frames["f0_hz"] = pitch
    voiced = ~np.isnan(frames["f0_hz"])
    frames["intensity_db"] = intensity_db(samples, range_hz.floor, times_s)
    smooth_db = intensity_db(samples, SYLLABLE_FLOOR_HZ, times_s)
    frames["nucleus"] = nuclei(smooth_db, voiced)
    frames["sounding"] = sounding(smooth_db)
    for name in *PIECE_FIELDS, *FORMANTS:
        frames[name] = np.nan
    frames["separated"] = quality is None
    if quality and voiced.any():
        sound = parselmouth.Sound(samples.astype(float), RATE_HZ)
        pulses = call([sound, _in_praat(pitch)], "To PointProcess (cc)")
        frames["jitter_local"] = call(pulses, "Get jitter (local)", 0, 0, *PERIODS)
        frames["shimmer_local"] = call([sound, pulses], "Get shimmer (local)", 0, 0, *PERIODS, 1.6)
        frames["hnr_db"] = hnr_db(samples, range_hz.floor)
        # Each sample goes with the frame that is nearest to it.
        edges = np.ceil((times_s[1:] - STEP_S / 2) * RATE_HZ - 0.5).astype(int)
        voiced_samples = np.repeat(voiced, np.diff(edges, prepend=0, append=len(samples)))
        highest_hz = max(LEAST_CEPSTRAL_CEILING_HZ, range_hz.usual, np.nanmax(f0_hz))
        frames["cpps_db"] = cpps_db(samples[voiced_samples], highest_hz)
        frames["sampled"] = np.arange(len(frames)) % FORMANT_STRIDE == FORMANT_STRIDE // 2
        chosen = voiced & (frames["sampled"] | quality.every_frame)
        if chosen.any():
            found = _formants_hz(samples, times_s[chosen], quality.formant_ceiling_hz)
            for name, values in zip(FORMANTS, found, strict=True):
                frames[name][chosen] = values
    return frames


def _in_praat(pitch: Pitch) -> parselmouth.Pitch:
    contour = parselmouth.Sound(
        np.nan_to_num(pitch.f0_hz), 1 / STEP_S, pitch.times_s[0] - STEP_S / 2
    )
    return call(call(contour, "Down to Matrix"), "To Pitch")


def _formants_hz(samples: Samples, times_s: Numbers, ceiling_hz: float) -> Numbers:
    """Return Burg's first formants of five at these times, shaped (formants, times).

    Praat gets only the windows around those times, resampled and laid end to end.
    """
    size, rate_hz = round(FORMANT_WINDOW_S * RATE_HZ), 2 * ceiling_hz
    windows = sliding_window_view(np.pad(samples, size // 2), size)
    windows = windows[np.round(times_s * RATE_HZ).astype(int)]
    resampled = fft.irfft(fft.rfft(windows), round(FORMANT_WINDOW_S * rate_hz))
    # A sample to spare at each end keeps rounding from costing a frame.
    sound = parselmouth.Sound(np.pad(resampled.ravel().astype(float), 1), rate_hz)
    formant = sound.to_formant_burg(
        resampled.shape[1] / rate_hz, 5, ceiling_hz, FORMANT_WINDOW_S / 2
    )
    centres_s = formant.xs().tolist()
    return np.array([[formant.get_value_at_time(n, at_s) for at_s in centres_s] for n in (1, 2, 3)])


def nuclei(smooth_db: Numbers, voiced: Flags) -> Flags:
    """Flag the syllable nuclei: loud, voiced peaks of intensity with a dip before the next."""
    peaks = np.zeros(len(voiced), bool)
    contour = [*smooth_db.tolist(), -np.inf]
    rising, extreme = True, 0
    for index, level in enumerate(contour):
        onward = level - contour[extreme] if rising else contour[extreme] - level
        if onward > 0:
            extreme = index
        elif onward <= -DIP_DB:
            if rising:
                peaks[extreme] = True
            rising, extreme = not rising, index
    return peaks & voiced & _loud(smooth_db)


def sounding(smooth_db: Numbers) -> Flags:
    """Flag the frames that are not in a pause."""
    flags = np.ones(len(smooth_db), bool)
    for first, stop in runs(~_loud(smooth_db)):
        flags[first:stop] = (stop - first) * STEP_S < SHORTEST_PAUSE_S
    return flags


def _loud(smooth_db: Numbers) -> Flags:
    return smooth_db > np.quantile(smooth_db, 0.99) - LOUD_WITHIN_DB
