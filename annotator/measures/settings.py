"""The choices that shape the feature tables."""

import math
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError

SHORTEST_BIN_S = 0.04
LONGEST_BIN_S = 3600.0
LONGEST_THRESHOLD_S = 10.0
THRESHOLDS = {
    "backchannel_s": "longest backchannel",
    "backchannel_pause_s": "longest pause around a backchannel",
    "interruption_s": "shortest overlap of an interruption",
}
LONGEST_LAG_S = 30.0
LAG_WINDOW_LIMITS_S = (10.0, 600.0)
FORMANT_CEILING_LIMITS_HZ = (3000.0, 8000.0)
PITCH_LIMITS_HZ = (40.0, 1200.0)


@dataclass(frozen=True, kw_only=True)
class MeasureSettings:
    """What to analyse, and how. A value that is out of range raises `AnnotatorError`."""

    start_s: float = 0.0
    end_s: float | None = None
    """The end of the analysis window, or None for the end of the recording."""
    excluded: tuple[tuple[float, float], ...] = ()
    """Ranges left out, besides those that the annotation excludes."""
    bin_s: float = 1.0
    backchannel_s: float = 1.0
    """The longest segment that can be a backchannel."""
    backchannel_pause_s: float = 1.0
    """Without words to go by, the longest that the floor's holder pauses around a backchannel."""
    interruption_s: float = 0.5
    """The least overlap with the turn before that makes a turn an interruption."""
    lag_s: float = 5.0
    """The longest lag of lagged synchrony, to either side."""
    lag_window_s: float = 60.0
    pitch_range_hz: tuple[float, float] | None = None
    """One floor and ceiling for everyone, or None to fit them to each speaker."""
    formant_ceiling_hz: float | None = None
    """The top of the range that holds five formants, or None to go by each speaker's pitch."""
    separate_overlaps: bool = True
    """Measure overlaps in each person's separated voice, rather than leave them out."""
    frames: bool = False
    """Also make the table with a row for every 10 ms of speech."""
    dictionary: str = ""
    """The path of a lab's word categories, in LIWC's .dic format. A `Path` will do."""

    def __post_init__(self) -> None:
        if self.dictionary:
            object.__setattr__(self, "dictionary", str(Path(self.dictionary).absolute()))
        if not 0 <= self.start_s < (math.inf if self.end_s is None else self.end_s):
            raise AnnotatorError("The analysis window must start at 0 or later, and end after it.")
        if not all(start < end for start, end in self.excluded):
            raise AnnotatorError("An excluded range must end after it starts.")
        if not SHORTEST_BIN_S <= self.bin_s <= LONGEST_BIN_S:
            raise AnnotatorError(
                f"The bin step must be from {SHORTEST_BIN_S:g} to {LONGEST_BIN_S:g} seconds."
            )
        for name, meaning in THRESHOLDS.items():
            if not 0 <= getattr(self, name) <= LONGEST_THRESHOLD_S:
                raise AnnotatorError(
                    f"The {meaning} must be from 0 to {LONGEST_THRESHOLD_S:g} seconds."
                )
        if not 1 <= self.lag_s <= LONGEST_LAG_S:
            raise AnnotatorError(f"The longest lag must be from 1 to {LONGEST_LAG_S:g} seconds.")
        if not LAG_WINDOW_LIMITS_S[0] <= self.lag_window_s <= LAG_WINDOW_LIMITS_S[1]:
            raise AnnotatorError(
                "The window of lagged synchrony must be from {:g} to {:g} seconds.".format(
                    *LAG_WINDOW_LIMITS_S
                )
            )
        low, high = FORMANT_CEILING_LIMITS_HZ
        if self.formant_ceiling_hz is not None and not low <= self.formant_ceiling_hz <= high:
            raise AnnotatorError(f"The formant ceiling must be from {low:g} to {high:g} Hz.")
        low, high = PITCH_LIMITS_HZ
        if (
            self.pitch_range_hz
            and not low <= self.pitch_range_hz[0] < self.pitch_range_hz[1] <= high
        ):
            raise AnnotatorError(
                f"The pitch floor must be below the ceiling, both from {low:g} to {high:g} Hz."
            )
