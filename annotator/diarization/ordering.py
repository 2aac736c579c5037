"""The order in which speakers are listed, and so named."""

from itertools import combinations

import numpy as np

from annotator.diarization.candidates import membership
from annotator.diarization.cues import Cues
from annotator.diarization.delay import Delays
from annotator.model.spans import Indices

LOW_BANDS = slice(0, 3)  # where a head or a housing between two microphones casts little shadow
WORN_CONTRAST_DB = 8.0
WIDE_GAP = 24  # samples between two speakers' lags: microphones over 25 cm apart


def own_channels(cues: Cues, speakers: Indices, delays: Delays) -> Indices | None:
    """Each speaker's channel, if each has a microphone of their own."""
    members = membership(speakers)
    if not 1 < len(members) <= cues.channels:
        return None
    contrasts_db = np.tensordot(members / members.sum(axis=1)[:, None], cues.contrasts_db(), 1)
    contrasts_db -= contrasts_db.mean(axis=0)  # Gains differ, so only differences count.
    own = contrasts_db.mean(axis=2).argmax(axis=1)
    low_db = contrasts_db[:, own, LOW_BANDS].mean(axis=2)
    worn = all(
        low_db[a, a] + low_db[b, b] - low_db[a, b] - low_db[b, a] > WORN_CONTRAST_DB
        for a, b in combinations(range(len(own)), 2)
    )
    return own if worn or (delays.gap >= WIDE_GAP and own[0] != own[1]) else None
