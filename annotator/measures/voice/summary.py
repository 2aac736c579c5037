"""The voice columns of a table, from the frames in each of its rows."""

import numpy as np

from annotator.measures.grouped import Groups, ratio
from annotator.measures.tables import Numbers
from annotator.measures.voice.frames import PIECE_FIELDS
from annotator.measures.voice.tracks import Tracks

FEWEST_VOICED_FRAMES = 5
LEAST_MEASURED_FRACTION = 0.8
LEAST_CLEAR_FRACTION = 0.5
AMPLE_S = 10.0
"""A smaller part of a row's speech does not speak for all of it, unless it lasts this long.
Voice quality, which only clear speech gives, varies less within a row than pitch does."""


class Summariser:
    """Holds each frame's values in the form that the summaries need."""

    def __init__(self, tracks: Tracks) -> None:
        self._values = frames = tracks.frames
        self._duration_s = tracks.duration_s
        self._voiced = ~np.isnan(frames["f0_hz"])
        self._semitones = 12 * np.log2(frames["f0_hz"], dtype=float)
        self._power = 10 ** (frames["intensity_db"].astype(float) / 10)

    def brief(self, rows: Groups) -> dict[str, Numbers]:
        """The measures that hold for any stretch of time, however short."""
        values, voiced = self._values, self._voiced_rows(rows)
        return {
            "f0_median_hz": voiced.median(values["f0_hz"]),
            "intensity_median_db": voiced.median(values["intensity_db"]),
            "hf500": _log(ratio(voiced.sum(values["high"]), voiced.sum(values["low"]))),
        }

    def full(self, rows: Groups, speech_s: Numbers) -> dict[str, Numbers]:
        """Every measure, for rows that hold `speech_s` of speech."""
        values, voiced = self._values, self._voiced_rows(rows)
        measured_s = rows.sum(self._duration_s)
        sounding_s = rows.sum(self._duration_s * values["sounding"])
        syllables = np.where(voiced.count() > 0, rows.sum(values["nucleus"]), np.nan)
        low_hz, high_hz = voiced.quantiles(values["f0_hz"], [0.05, 0.95])
        brief = self.brief(rows)
        mean_db = 10 * _log(rows.mean(self._power)) / np.log(10)
        clear_s = rows.sum(self._duration_s * ~values["separated"])
        clear = clear_s >= np.minimum(LEAST_CLEAR_FRACTION * speech_s, AMPLE_S)
        columns = {
            "voiced_fraction": rows.mean(self._voiced),
            "f0_median_hz": brief["f0_median_hz"],
            "f0_mean_hz": voiced.mean(values["f0_hz"]),
            "f0_sd_st": voiced.sd(self._semitones),
            "f0_p05_hz": low_hz,
            "f0_p95_hz": high_hz,
            "f0_range_st": 12 * np.log2(high_hz / low_hz),
            # Praat gives digital silence a level of -300 dB.
            "intensity_mean_db": np.where(mean_db > -299, mean_db, np.nan),
            "intensity_median_db": brief["intensity_median_db"],
            "hf500": brief["hf500"],
            **{name: np.where(clear, voiced.mean(values[name]), np.nan) for name in PIECE_FIELDS},
            "syllable_rate_hz": ratio(syllables, measured_s),
            "articulation_rate_hz": ratio(syllables, sounding_s),
        }
        enough = measured_s >= np.minimum(LEAST_MEASURED_FRACTION * speech_s, AMPLE_S)
        return {
            "measured_fraction": ratio(measured_s, speech_s),
            "separated_fraction": ratio(measured_s - clear_s, speech_s),
        } | {name: np.where(enough, column, np.nan) for name, column in columns.items()}

    def _voiced_rows(self, rows: Groups) -> Groups:
        voiced = rows.where(self._voiced)
        return voiced.where(np.append(voiced.count() >= FEWEST_VOICED_FRAMES, False)[voiced.index])


def _log(values: Numbers) -> Numbers:
    return np.log(np.where(values > 0, values, np.nan))
