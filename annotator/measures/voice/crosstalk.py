"""Finding a partner's voice that the annotation missed, from the levels at two microphones."""

import numpy as np
from numpy.typing import NDArray

from annotator.audio.source import Samples
from annotator.measures.voice.frames import STEP_S
from annotator.model.spans import runs

LEAST_CONTRAST_DB = 8.0
"""Two people whose balance between the microphones differs by less cannot be told apart."""
PARTNERS_SHARE = 0.25
"""The part of that difference that is clearly the partner's. One's own echo lies half way."""
SHORTEST_S = 0.06


def crosstalk(
    voiced: list[NDArray[np.bool_]], levels_db: list[Samples], columns: list[int]
) -> list[NDArray[np.bool_]]:
    """For each speaker, the frames that sound as a partner's do.

    `levels_db` are shaped (frames, microphones), and `columns` gives each speaker's microphone.
    """
    found = [np.zeros(len(own), bool) for own in voiced]
    heard = [speaker for speaker, flags in enumerate(voiced) if flags.any()]
    for speaker in heard:
        for partner in heard:
            if columns[speaker] == columns[partner]:
                continue
            own_db, theirs_db = (
                levels_db[who][:, columns[speaker]] - levels_db[who][:, columns[partner]]
                for who in (speaker, partner)
            )
            usual_db = np.median(theirs_db[voiced[partner]])
            contrast_db = np.median(own_db[voiced[speaker]]) - usual_db
            if contrast_db < LEAST_CONTRAST_DB:
                continue
            foreign = voiced[speaker] & (own_db < usual_db + PARTNERS_SHARE * contrast_db)
            found[speaker] |= _lasting(foreign, voiced[speaker])
    return found


def _lasting(foreign: NDArray[np.bool_], voiced: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Lasting runs of foreign frames, and the whole of any voiced run that is mostly foreign."""
    flags = np.zeros(len(foreign), bool)
    long = runs(foreign)
    for first, stop in long[np.diff(long).ravel() * STEP_S >= SHORTEST_S]:
        flags[first:stop] = True
    voicing, so_far = runs(voiced), np.r_[0, np.cumsum(foreign)]
    for first, stop in voicing[2 * np.diff(so_far[voicing]).ravel() > np.diff(voicing).ravel()]:
        flags[first:stop] = True
    return flags
