"""Whether the recording falls quiet where the annotation pauses. Another session's would not."""

import numpy as np

from annotator.measures.voice.jobs import Levels
from annotator.measures.voice.profiles import LEVEL_PIECES, sample
from annotator.measures.voice.running import Runner, run_groups
from annotator.model.spans import Spans, intersect
from annotator.progress import silent

LONGEST_PAUSE_S = 2.0
"""A longer one may be a passage, or a person, that was not annotated."""
FEWEST_PAUSES = 10


def pause_depth_db(speech: Spans, quiet: Spans, usable: Spans, run: Runner) -> float:
    """How far the usual short pause lies below the usual speech, on the channel that shows it best.

    NaN if there are too few pauses to tell.
    """
    pauses = sample(quiet[np.diff(quiet).ravel() <= LONGEST_PAUSE_S], LEVEL_PIECES)
    spoken = sample(intersect(speech, usable), LEVEL_PIECES)
    if min(len(pauses), len(spoken)) < FEWEST_PAUSES:
        return np.nan
    jobs = [[Levels(span) for span in spans] for spans in (spoken, pauses)]
    speech_db, pause_db = (
        np.median([np.median(levels_db, axis=0) for levels_db in pieces], axis=0)
        for pieces in run_groups(run, jobs, silent)
    )
    return float(np.max(speech_db - pause_db))
