"""Following a voice's pitch over its whole range, with Praat's autocorrelation method.

A ceiling that fits someone's usual speech halves their pitch when they raise their voice. One that
is high enough for shouting lets hiss and room resonances into calm speech. So Praat finds a path
under each ceiling through the same candidates, and the high one holds wherever it is convincing.
"""

import numpy as np
import parselmouth
from numpy.typing import NDArray
from scipy import fft

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import RATE_HZ, STEP_S, PitchRange
from annotator.model.spans import Flags, runs

CANDIDATES = 8
"""Praat's standard of 15 takes longer, and changes the pitch of two frames in a thousand."""
RUMBLE_FILTER = (0.8, 0.15)
"""The edge of the band that is stopped, and its smoothing, as shares of the pitch floor."""
RINGING = 2048
"""The samples for which that filter rings."""
SHORTEST_RISE = 4
STRONG, STRONGER_BY = 0.7, 0.05
"""A rise above the usual ceiling must last that many frames, and have this autocorrelation or beat
the lower path's by this much."""


def track(samples: Samples, range_hz: PitchRange, step_s: float = STEP_S) -> parselmouth.Pitch:
    sound = parselmouth.Sound(_without_rumble(samples, range_hz.floor).astype(float), RATE_HZ)
    pitch = sound.to_pitch_ac(step_s, range_hz.floor, CANDIDATES, pitch_ceiling=range_hz.usual)
    if range_hz.ceiling > range_hz.usual:
        usual = _path(pitch)
        pitch.path_finder(ceiling=range_hz.ceiling)
        wide = _path(pitch)
        wrong = (wide["frequency"] != usual["frequency"]) & ~_rises(usual, wide, range_hz.usual)
        candidates_hz = pitch.to_array()["frequency"]
        for at in np.flatnonzero(wrong).tolist():
            index = np.flatnonzero(candidates_hz[:, at] == usual["frequency"][at])[0]
            pitch[at].select(int(index))
    return pitch


def f0_hz(pitch: parselmouth.Pitch) -> Numbers:
    """Return the f0 of each frame, NaN where it is unvoiced."""
    found = _path(pitch)["frequency"]
    return np.where(found > 0, found, np.nan)


def _path(pitch: parselmouth.Pitch) -> NDArray[np.void]:
    """Return each frame's frequency and strength. Above its ceiling, Praat means unvoiced."""
    path = pitch.selected_array
    path["frequency"][path["frequency"] >= pitch.ceiling] = 0
    return path


def _rises(usual: NDArray[np.void], wide: NDArray[np.void], usual_hz: float) -> Flags:
    """Flag the stretches in which the voice really is above its usual ceiling."""
    flags = np.zeros(len(wide), bool)
    for first, stop in runs((wide["frequency"] > 0) & (wide["frequency"] != usual["frequency"])):
        high, low = wide[first:stop], usual[first:stop]
        if stop - first >= SHORTEST_RISE and high["frequency"].max() >= usual_hz:
            lead = (high["strength"] - low["strength"])[low["frequency"] > 0]
            was_halved = 2 * len(lead) >= stop - first and lead.mean() > STRONGER_BY
            flags[first:stop] = was_halved or high["strength"].mean() >= STRONG
    return flags


def _without_rumble(samples: Samples, floor_hz: float) -> Samples:
    """Remove ventilation and mains hum below the voice, which make weak frames seem unvoiced.

    This is Praat's "Filter (stop Hann band)", in a tenth of its time.
    """
    edge_hz, smoothing_hz = (share * floor_hz for share in RUMBLE_FILTER)
    size = fft.next_fast_len(len(samples) + RINGING, real=True)
    spectrum = fft.rfft(samples, size)
    hz = np.arange(0, edge_hz + smoothing_hz, RATE_HZ / size)
    spectrum[: len(hz)] *= (
        1 + np.sin(np.clip((hz - edge_hz) / smoothing_hz, -1, 1) * np.pi / 2)
    ) / 2
    return fft.irfft(spectrum, size)[: len(samples)]
