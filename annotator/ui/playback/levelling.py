"""Bringing quiet and loud speech to one level.

The gain follows the sound, not the annotation, so speech that the diarizer missed is raised too and
the level never hints at a label. It is taken from all the channels even when one voice is played
alone, which keeps the other voices' remains as faint as they were.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.ui.playback.sources import Source

FRAME_S = 0.02
TARGET_DB = -18.0
"""The level of the loudest frame of a word or two."""
GAIN_RANGE_DB = (-12.0, 36.0)
SPEECH_ABOVE_NOISE_DB = (6.0, 12.0)
"""Sound less than the first above the room's noise is left alone, and past the second is speech."""
CEILING_DB = -0.5

# Frames on each side
LOUDNESS_REACH = 12
NOISE_REACH = 75
SMOOTHING_REACH = 5


def levelled(source: Source, recording: Recording) -> Source:
    def read(start_s: float, end_s: float) -> Samples:
        samples = source.read(start_s, end_s)
        times_s = start_s + np.arange(samples.shape[1]) / source.rate_hz
        gain = np.interp(times_s, *_gains(recording, start_s, end_s))
        return samples * gain.astype(np.float32)

    return Source(read, source.rate_hz)


def _gains(
    recording: Recording, start_s: float, end_s: float
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Times and gains on a grid that is the same for every block, so blocks join smoothly."""
    size = round(FRAME_S * recording.rate_hz)
    frame_s = size / recording.rate_hz
    margin = NOISE_REACH + SMOOTHING_REACH + 2
    first, last = int(start_s / frame_s) - margin, int(end_s / frame_s) + margin
    frames = recording.read(first * frame_s, last * frame_s).reshape(-1, last - first, size)
    power = frames.var(axis=2).max(axis=0)
    level_db = 10 * np.log10(power + 1e-20)
    peak_db = 20 * np.log10(np.abs(frames).max(axis=(0, 2)) + 1e-10)

    loudness_db = _around(level_db, LOUDNESS_REACH).max(axis=1)
    # Digital silence, as beyond the ends of the file, says nothing about the room.
    noise_db = _around(np.where(power > 0, level_db, 0), NOISE_REACH).min(axis=1)
    speech = np.interp(loudness_db - noise_db, SPEECH_ABOVE_NOISE_DB, (0, 1))
    gain_db = speech * np.clip(TARGET_DB - loudness_db, *GAIN_RANGE_DB)
    gain_db = np.minimum(gain_db, CEILING_DB - _around(peak_db, LOUDNESS_REACH).max(axis=1))
    gain_db = _around(gain_db, SMOOTHING_REACH).mean(axis=1)
    return (np.arange(first, last) + 0.5) * frame_s, 10 ** (gain_db / 20)


def _around(values: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    """Each value with its neighbours, shaped (values, 2 * reach + 1)."""
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
