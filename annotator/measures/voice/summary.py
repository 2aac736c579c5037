"""The voice columns of a table, from the frames in each of its rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from annotator.measures.tables import Numbers, ratio, totals
from annotator.measures.voice.frames import (
    AMPLE_S,
    FORMANTS,
    LEAST_MEASURED_FRACTION,
    PIECE_FIELDS,
    RATE_HZ,
    Frames,
)
from annotator.model.spans import Indices

FEWEST_VOICED_FRAMES = 5
LEAST_CLEAR_FRACTION = 0.5
"""Only clear speech gives voice quality. That varies less within a row than pitch, so it needs
less of the row."""
DIGITAL_SILENCE_DB = -299.0
"""Praat gives digital silence a level of -300 dB."""


class Summariser:
    """Summarises the same frames by segment, turn, speaker or bin.

    `rows` gives each frame's row among `count`, or -1 for a frame that is in none.
    """

    def __init__(self, frames: Frames, duration_s: Numbers) -> None:
        self._frames, self._duration_s = frames, duration_s
        self._power = 10 ** (frames["intensity_db"].astype(float) / 10)
        self._is_voiced = ~np.isnan(frames["f0_hz"])
        voiced = frames[self._is_voiced]
        fields = "f0_hz", "intensity_db", "low", "high", *PIECE_FIELDS
        self._voiced = pd.DataFrame({name: voiced[name] for name in fields}, dtype=float)
        for name in FORMANTS:
            self._voiced[name] = np.where(voiced["sampled"], voiced[name].astype(float), np.nan)
        self._voiced["f0_st"] = 12 * np.log2(self._voiced["f0_hz"])

    def brief(self, rows: Indices, count: int) -> pd.DataFrame:
        """Return the measures that hold for any stretch of time, however short."""
        return _brief(by_row(self._voiced, self._voiced_rows(rows), count))

    def full(self, rows: Indices, speech_s: Numbers) -> pd.DataFrame:
        """Return every measure, for rows that hold `speech_s` of speech."""
        frames, count = self._frames, len(speech_s)
        voiced_rows = self._voiced_rows(rows)
        voiced = by_row(self._voiced, voiced_rows, count)
        measured_s, sounding_s, clear_s = (
            totals(self._duration_s * counted, rows, count)
            for counted in (True, frames["sounding"], ~frames["separated"])
        )
        sizes = np.bincount(rows + 1, minlength=count + 1)[1:]
        syllables = np.where(voiced.size() > 0, totals(frames["nucleus"], rows, count), np.nan)
        low_hz, high_hz = _f0_extremes(self._voiced["f0_hz"].to_numpy(), voiced_rows, count)
        mean_db = 10 * _log(ratio(totals(self._power, rows, count), sizes)) / np.log(10)
        brief, quality = _brief(voiced), voiced[list(PIECE_FIELDS)].mean()
        quality[list(FORMANTS)] = voiced[list(FORMANTS)].median()
        quality.loc[clear_s < np.minimum(LEAST_CLEAR_FRACTION * speech_s, AMPLE_S)] = np.nan
        summary = pd.DataFrame(
            {
                "voiced_fraction": ratio(totals(self._is_voiced, rows, count), sizes),
                "f0_median_hz": brief["f0_median_hz"],
                "f0_mean_hz": voiced["f0_hz"].mean(),
                "f0_sd_st": voiced["f0_st"].std(),
                "f0_p05_hz": low_hz,
                "f0_p95_hz": high_hz,
                "f0_range_st": 12 * np.log2(high_hz / low_hz),
                "intensity_mean_db": audible(mean_db),
                "intensity_median_db": brief["intensity_median_db"],
                "hf500": brief["hf500"],
                **quality,
                "syllable_rate_hz": ratio(syllables, measured_s),
                "articulation_rate_hz": ratio(syllables, sounding_s),
            }
        )
        summary.loc[measured_s < np.minimum(LEAST_MEASURED_FRACTION * speech_s, AMPLE_S)] = np.nan
        summary.insert(0, "measured_fraction", ratio(measured_s, speech_s))
        summary.insert(1, "separated_fraction", ratio(measured_s - clear_s, speech_s))
        return summary

    def _voiced_rows(self, rows: Indices) -> Indices:
        """Return the rows of the voiced frames, with -1 where a row has too few of them."""
        rows = rows[self._is_voiced]
        enough = np.bincount(rows + 1)[rows + 1] >= FEWEST_VOICED_FRAMES
        return np.where(enough, rows, -1)


def by_row(values: pd.DataFrame, rows: Indices, count: int) -> pd.api.typing.DataFrameGroupBy:
    """Group values into all of `count` rows, empty or not. Those of row -1 are left out."""
    return values.groupby(pd.Categorical.from_codes(rows, pd.RangeIndex(count)), observed=False)


def audible(intensity_db: Numbers) -> Numbers:
    """Blank the intensity of digital silence."""
    return np.where(intensity_db > DIGITAL_SILENCE_DB, intensity_db, np.nan)


def hf500(high: ArrayLike, low: ArrayLike) -> Numbers:
    return _log(ratio(np.asarray(high, float), low))


def _brief(voiced: pd.api.typing.DataFrameGroupBy) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "f0_median_hz": voiced["f0_hz"].median(),
            "intensity_median_db": voiced["intensity_db"].median(),
            "hf500": hf500(voiced["high"].sum(), voiced["low"].sum()),
        }
    )


def _f0_extremes(f0_hz: Numbers, rows: Indices, count: int) -> Numbers:
    """Return each row's 5th and 95th percentile, interpolated linearly, shaped (2, count).

    The quantiles of pandas are the same but for a rare last decimal, which would alter the files.
    """
    f0_hz, rows = f0_hz[rows >= 0], rows[rows >= 0]
    if not len(rows):
        return np.full((2, count), np.nan)
    # Lifting each row above the last turns a slow two-key sort into a quick plain one.
    ordered = np.sort(f0_hz + rows * RATE_HZ) % RATE_HZ
    sizes = np.bincount(rows, minlength=count)
    places = np.cumsum(sizes) - sizes + np.outer([0.05, 0.95], sizes - 1)
    return np.where(sizes > 0, np.interp(places, np.arange(len(ordered)), ordered), np.nan)


def _log(values: Numbers) -> Numbers:
    return np.log(np.where(values > 0, values, np.nan))
