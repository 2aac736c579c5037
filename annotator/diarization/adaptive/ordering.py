"""The order in which speakers are listed, and so named: by microphone, or by first appearance.

A study attaches names in channel order only where each speaker has a microphone of their own. A
wrong yes would exchange client and therapist unnoticed, so every doubtful case is a no. Where it is
only likely, the speakers are still listed by channel, which is then the better guess.
"""

from enum import IntEnum
from itertools import combinations, starmap

import numpy as np

from annotator.diarization.adaptive.chunks import HOP_S
from annotator.diarization.adaptive.clustering import Clustering
from annotator.diarization.adaptive.delay import Delays
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.model.spans import Flags, Indices, runs

LOW_BANDS = slice(0, 3)  # where a head or a housing between two microphones casts little shadow
SLIP_S = 0.2

# A contrast is how much louder two speakers are at their own microphones than at each other's,
# summed over both, so that the gains cancel. A gap is how much sooner they arrive there.
WORN_CONTRAST_DB = 8.0
WORN_GAP = 48  # samples: each is half a metre nearer to their own microphone
CLEAR_LAG = 0.06  # A weaker peak is chance, between channels that share no room or no clock.
FAINT_PEAK = 0.3  # of another speaker's: no more than overlaps with them leave behind
STRONG_PEAK = 0.6  # of the highest
ISOLATED_CONTRAST_DB = 30.0  # more than directional microphones reach in a room
WIRELESS_CONTRAST_DB = 2.0
WIRELESS_GAP = 24
WIRELESS_JUMP = 16  # samples: more than leaning in a chair changes a lag


class Microphones(IntEnum):
    """Whether each speaker has a microphone of their own."""

    SHARED = 0
    LIKELY_OWN = 1
    OWN = 2


def own_channels(
    features: MomentFeatures, found: Clustering, delays: Delays
) -> tuple[Indices, Microphones]:
    """Return the channel that each speaker is nearest to, and whether it is their own."""
    if not 1 < found.size <= features.channels:
        return np.arange(found.size), Microphones.SHARED
    members = membership(found.people)
    shares = members / members.sum(axis=1, keepdims=True)
    levels_db = np.tensordot(shares, features.contrasts_db()[..., LOW_BANDS].mean(axis=2), 1)
    own = (levels_db - levels_db.mean(axis=0)).argmax(axis=1)

    # Transmitters can differ as little as a wide pair on a table. Only their jumps tell them apart.
    wireless = np.abs(np.diff(delays.samples)).max(initial=0) >= WIRELESS_JUMP

    def judge(a: int, b: int) -> Microphones:
        mine, yours = (levels_db[who, own[a]] - levels_db[who, own[b]] for who in (a, b))
        contrast_db = mine - yours  # 0 for two who share a channel
        if contrast_db > ISOLATED_CONTRAST_DB:
            return Microphones.OWN
        # A recorder's directional pair has as much contrast as lapels, but hardly any gap.
        gap = _gap(features, delays, [found.people == a, found.people == b], own[a], own[b])
        if contrast_db > WORN_CONTRAST_DB and (gap is None or gap >= WORN_GAP):
            return Microphones.OWN
        if contrast_db > WIRELESS_CONTRAST_DB and gap is not None and gap >= WIRELESS_GAP:
            return Microphones.OWN if wireless else Microphones.LIKELY_OWN
        return Microphones.SHARED

    # A further person would share a channel, and people who change places change channels.
    unsettled = found.one_too_few > 0.5 or found.moves_s or found.possible_moves_s
    at_best = Microphones.LIKELY_OWN if unsettled else Microphones.OWN
    return own, min(at_best, *starmap(judge, combinations(range(len(own)), 2)))


def _gap(
    features: MomentFeatures, delays: Delays, speakers: list[Flags], first: int, second: int
) -> int | None:
    """Measure how much sooner two speakers reach the `first` and `second` channel respectively.

    Return None if neither has a clear lag. Both are measured under the same delay of the link,
    since a reflection can pass for a jump, and taking that out would open a false gap.
    """
    delay = delays.at(features.times_s)
    shared = max(
        ([moments & (delay == each) for moments in speakers] for each in np.unique(delay)),
        key=lambda both: min(map(np.count_nonzero, both)),
    )
    if not all(moments.any() for moments in shared):
        return 0
    correlations = [features.cross_correlation(moments, first, second) for moments in shared]
    if np.max(correlations) < CLEAR_LAG:
        return None
    # A directional microphone can hear a reflection better than the direct sound, which comes
    # first. So of all strong peaks, those that give the smallest gap count.
    sooner, later = (np.flatnonzero(row >= STRONG_PEAK * row.max()) for row in correlations)
    return int(later.min() - sooner.max())


def only_on(channel: int, features: MomentFeatures, found: Clustering) -> Flags:
    """Flag the speakers whom one of two channels hears and the other does not."""
    members = membership(found.speakers)
    nearer = members @ features.contrasts_db()[:, channel].mean(axis=1) > 0
    peaks = np.array([features.cross_correlation(own > 0, 0, 1).max() for own in members])
    return nearer & (peaks < FAINT_PEAK * peaks.max())


def first_heard(speaking: Flags) -> Indices:
    """Return the frame in which each speaker first speaks for longer than a slip."""
    stretches = [runs(row) for row in speaking]
    starts = [found[np.diff(found)[:, 0] * HOP_S > SLIP_S, 0] for found in stretches]
    return np.array([first.min(initial=speaking.shape[1]) for first in starts])
