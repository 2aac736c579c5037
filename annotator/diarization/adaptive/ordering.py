"""The order in which speakers are listed, and so named: by microphone, or by first appearance.

A study attaches names in channel order only where each speaker has a microphone of their own. A
wrong yes would exchange client and therapist unnoticed, so every doubtful case is a no.
"""

from itertools import combinations

import numpy as np

from annotator.diarization.adaptive.chunks import HOP_S
from annotator.diarization.adaptive.clustering import Clustering
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.model.spans import Flags, Indices, runs

LOW_BANDS = slice(0, 3)  # where a head or a housing between two microphones casts little shadow
SLIP_S = 0.2

# A contrast is how much louder two speakers are at their own microphones than at each other's,
# summed over both, so that the gains cancel. A gap is the difference between their lags.
WORN_CONTRAST_DB = 8.0
WORN_GAP = 48  # samples: each is half a metre nearer to their own microphone
CLEAR_LAG = 0.06  # A weaker peak is chance, between channels that share no room or no clock.
ISOLATED_CONTRAST_DB = 30.0  # more than directional microphones reach in a room
WIRELESS_CONTRAST_DB = 2.0
WIRELESS_GAP = 24
WIRELESS_JUMP = 16  # samples: more than leaning in a chair changes a lag


def own_channels(features: MomentFeatures, found: Clustering, delays: Delays) -> Indices | None:
    """Return each speaker's channel, or None unless each plainly has a microphone of their own."""
    merged = (found.plain_count or 0) > found.size
    if merged or found.moves_s or not 1 < found.size <= features.channels:
        return None
    members = membership(found.speakers)
    shares = members / members.sum(axis=1, keepdims=True)
    levels_db = np.tensordot(shares, features.contrasts_db()[..., LOW_BANDS].mean(axis=2), 1)
    own = (levels_db - levels_db.mean(axis=0)).argmax(axis=1)

    def have_their_own(a: int, b: int) -> bool:
        mine, yours = (levels_db[who, own[a]] - levels_db[who, own[b]] for who in (a, b))
        contrast_db = mine - yours  # 0 for two who share a channel
        if contrast_db > ISOLATED_CONTRAST_DB:
            return True
        if contrast_db > WIRELESS_CONTRAST_DB and _are_two_transmitters(delays):
            return True
        # A recorder's directional pair has as much contrast as lapels, but hardly any gap.
        lags, strengths = zip(
            *(features.lag(found.speakers == who, own[a], own[b]) for who in (a, b)), strict=True
        )
        apart = abs(lags[0] - lags[1]) >= WORN_GAP or max(strengths) < CLEAR_LAG
        return contrast_db > WORN_CONTRAST_DB and apart

    return own if all(have_their_own(*pair) for pair in combinations(range(len(own)), 2)) else None


def _are_two_transmitters(delays: Delays) -> bool:
    """Tell whether two channels come from wireless transmitters, one nearer to each speaker.

    Their contrast and gap can be as small as those of a wide pair on a table. Only the jumps of
    their delay tell them from one.
    """
    return (
        np.abs(np.diff(delays.samples)).max(initial=0) >= WIRELESS_JUMP
        and delays.gap >= WIRELESS_GAP
        and delays.nearer_louder_db > 0
    )


def first_heard(speaking: Flags) -> Indices:
    """Return the frame in which each speaker first speaks for longer than a slip."""
    stretches = [runs(row) for row in speaking]
    starts = [found[np.diff(found)[:, 0] * HOP_S > SLIP_S, 0] for found in stretches]
    return np.array([first.min(initial=speaking.shape[1]) for first in starts])
