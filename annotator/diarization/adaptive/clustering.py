"""Who is in the recording: from the sampled moments to a speaker for each.

The moments are first overclustered, into more groups than there are people. The groups are then
merged or dropped one at a time (agglomerative clustering), until each is a person or a loudspeaker.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from annotator.diarization.adaptive.affinity import Affinity
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.diarization.adaptive.merge_model import MomentLabels, corrected, merge_logits
from annotator.diarization.adaptive.speaker_models import timbre
from annotator.diarization.adaptive.swaps import Swap, corrected_swap, find_swap
from annotator.model.settings import MAX_SPEAKERS, Counting, DiarizationSettings, Method
from annotator.model.spans import Flags, Indices
from annotator.spatial.estimators import eigenvalue_count, eigenvalues, estimate, unit_rows
from annotator.spatial.stft import Floats

MOST_GROUPS = 24
MOMENTS_PER_GROUP = 5
GUARD_S = 0.15  # Moments closer than this overlap, so neither may be the other's best match.
K_MEANS_ROUNDS = 6
EIGEN_MOMENTS = 800
PLAIN_DROP = 1.7  # the ratio of one eigenvalue to the next
CROWD = 4
RANK_WEIGHT = 2.0  # how far the eigenvalues move a logit
STRAY_MOMENTS = (5, 14)  # Below these sizes, a group needs more and more evidence to be a person.
STRAY_LOGIT = 4.0  # the most that this adds
SUCCESSION_LOGIT = 3.0  # One person moves more often than a like voice takes over from them.
FEWEST_OF_A_LOUDSPEAKER = 15  # moments; less is a passing noise.

# The chances that a group is a further person, at which they overrule a given count.
PLAINLY_A_PERSON = 0.88
PLAINLY_NOBODY = 0.03
PLAINLY_A_LOUDSPEAKER = 0.995


class Clustering(NamedTuple):
    """The speakers of the sampled moments, and how sure their number is."""

    speakers: Indices
    """Each moment's speaker, or -1 for overlap and noise. A loudspeaker comes last."""
    one_too_many: float = 0.0
    """The probability that the weakest speaker is not a further person."""
    one_too_few: float = 0.0
    """The probability that a group that was merged or dropped was one."""
    moves_s: tuple[float, ...] = ()
    """When two people changed seats."""
    possible_moves_s: tuple[float, ...] = ()
    """When they may have, though too little shows it to act on."""
    plain_count: int | None = None
    """The number of people that the sound plainly shows, if another was given."""
    played: float = 0.0
    """The probability that the last speaker is a loudspeaker, or 0 if it is taken for a person."""

    @property
    def size(self) -> int:
        """The number of people."""
        return int(self.speakers.max()) + 1 - bool(self.played)

    @property
    def people(self) -> Indices:
        """Each moment's person, or -1."""
        return np.where(self.speakers < self.size, self.speakers, -1)


def find_speakers(
    features: MomentFeatures,
    labels: MomentLabels | None,
    settings: DiarizationSettings,
    *,
    fewest: int = 1,
    force_count: bool = True,
) -> Clustering:
    """Give each moment a speaker.

    `fewest` people are known to speak, as in a call, where each channel has a voice of its own.
    Without `force_count`, a given count yields to one that the sound plainly shows.
    """
    affinity = Affinity(features)
    some = affinity.fine[:: len(affinity.fine) // EIGEN_MOMENTS + 1]
    rank = _plain_rank(eigenvalues(some)) if features.channels > 2 else None
    count = settings.count
    if count is None and settings.counting is Counting.EIGENVALUES:
        count = min(eigenvalue_count(some), MAX_SPEAKERS)
    groups = overcluster(features.seat_vectors(), features.times_s, settings.method)

    def choose(stages: list[Clustering]) -> Clustering:
        plain = settings.count and _plain_count(stages, settings.count, fewest)
        chosen = _stop_at(stages, plain if plain and not force_count else count)
        return chosen._replace(plain_count=plain)

    stages = list(_agglomerate(affinity, groups, None, rank))
    seats = choose(stages)
    if count is None and fewest > 1 and seats.size <= fewest:
        count = fewest
        seats = choose(stages)._replace(one_too_many=0.0)
    if swap := _change_of_seats(features, seats.people, labels):
        if not swap.plain:
            return seats._replace(possible_moves_s=(swap.time_s,))
        moved = swap.applied(seats.speakers, features.times_s)
        return seats._replace(speakers=moved, moves_s=(swap.time_s,))
    found = choose(list(_agglomerate(affinity, groups, labels, rank))) if labels else seats
    # Where the groups were joined by voice, it is the seats that show the change.
    swap = find_swap([affinity.vectors], found.people, features.times_s)
    return found._replace(moves_s=(swap.time_s,)) if swap and swap.plain else found


def overcluster(vectors: Floats, times_s: NDArray[np.float64], method: Method) -> Indices:
    """Return each moment's group, by spherical k-means that starts from the estimator's anchors."""
    count = int(np.clip(len(vectors) // MOMENTS_PER_GROUP, 1, MOST_GROUPS))
    # Successive moments are mostly one person's, so they show how alike one seat's moments are.
    alike = np.einsum("ij,ij->i", vectors[1:], vectors[:-1])
    epsilon = float(np.percentile(alike, 15)) if len(alike) else 1.0
    # A person who shifts about would otherwise use up the anchors before a rare one gets any.
    found = estimate(
        method, vectors, count, times=times_s, guard=GUARD_S, epsilon=epsilon, reserved=count // 8
    )
    centres = vectors[found.anchors]
    for _ in range(K_MEANS_ROUNDS):
        nearest = np.unique((vectors @ centres.T).argmax(axis=1), return_inverse=True)[1]
        centres = unit_rows(membership(nearest) @ vectors)
    return nearest


def _agglomerate(
    affinity: Affinity, groups: Indices, labels: MomentLabels | None, rank: int | None
) -> Iterator[Clustering]:
    """Merge or drop the most plainly spare group until one is left, and yield every stage.

    `rank` is a second opinion on the count, which settles close calls.
    """
    closest_call = np.inf
    while (remaining := groups.max() + 1) > 1:
        members = membership(groups)
        logits = merge_logits(affinity, members)
        if logits.surplus < 0:  # Real recordings have more stray sounds than the training's had.
            logits.spare[:] += np.interp(members.sum(axis=1), STRAY_MOMENTS, [STRAY_LOGIT, 0])
            logits.same[:] += SUCCESSION_LOGIT * _never_together(members)
        if labels:
            logits = corrected(logits, members, labels)
        surplus = logits.surplus
        if rank and remaining >= rank:
            surplus += RANK_WEIGHT if remaining > rank else -RANK_WEIGHT
        speakers, played = _with_one_loudspeaker(groups, logits.played)
        yield Clustering(
            speakers, float(expit(surplus)), float(expit(-closest_call)), played=played
        )
        leaving, into = logits.next_move()
        groups = np.where(groups == leaving, into, groups)
        groups -= groups > leaving
        closest_call = min(closest_call, surplus)
    yield Clustering(groups, 0.0, float(expit(-closest_call)))


def _never_together(members: Floats) -> Flags:
    """Flag the pairs of groups of which one has all but ended before the other begins."""
    so_far = members.cumsum(axis=1) / members.sum(axis=1, keepdims=True)
    lasting = members.sum(axis=1) >= STRAY_MOMENTS[1]
    return (np.abs(so_far[:, None] - so_far).max(axis=2) > 0.9) & lasting & lasting[:, None]


def _with_one_loudspeaker(groups: Indices, logits: Floats) -> tuple[Indices, float]:
    """Join the groups that come from a loudspeaker, as the last. Return how sure that is, or 0."""
    played = (logits > 0) & (logits > logits.min())  # Someone is a person.
    if not played.any():
        return groups, 0.0
    lasts = np.isin(groups, np.flatnonzero(played)).sum() >= FEWEST_OF_A_LOUDSPEAKER
    numbers = np.where(played, np.count_nonzero(~played) if lasts else -1, np.cumsum(~played) - 1)
    return np.r_[numbers, -1][groups], float(expit(logits.max())) * bool(lasts)


def _stop_at(stages: list[Clustering], count: int | None) -> Clustering:
    """Return the first stage with at most `count` people, or else the first with none spare.

    Where a person is missing from the count, what seemed a loudspeaker is that person.
    """
    counted = next(s for s in stages if s.size <= MAX_SPEAKERS and s.one_too_many < 0.5)
    if not count or counted.size == count:
        return counted
    if counted.played and counted.size + 1 == count:
        return counted._replace(played=0.0)
    return next(stage for stage in stages if stage.size <= count)


def _plain_count(stages: list[Clustering], given: int, fewest: int) -> int | None:
    """Return the number of people if it is plainly not `given`. Close calls go towards `given`."""
    counted = _stop_at(stages, None)
    for stage in stages:
        if given < stage.size <= counted.size and 1 - stage.one_too_many > PLAINLY_A_PERSON:
            return max(stage.size, fewest)
    if given < fewest:
        return fewest
    if counted.size == given:
        return None
    if counted.played and counted.size + 1 == given:
        return counted.size if counted.played > PLAINLY_A_LOUDSPEAKER else None
    within = [stage for stage in stages if stage.size <= given]
    kept = next(s for s in within if s.size <= fewest or 1 - s.one_too_many > PLAINLY_NOBODY)
    return None if kept is within[0] else kept.size


def _plain_rank(values: NDArray[np.floating]) -> int | None:
    """Count the eigenvalues before their last plain drop, if that many make a crowd.

    That counts people who sit still and talk about equally, however much they overlap. Movement
    blurs the drop, and a rare speaker lies below it.
    """
    first = values[: min(MAX_SPEAKERS + 1, len(values) // 4)]
    plain = np.flatnonzero(first[CROWD - 1 : -1] > PLAIN_DROP * first[CROWD:])
    return int(plain[-1]) + CROWD if len(plain) else None


def _change_of_seats(
    features: MomentFeatures, seats: Indices, labels: MomentLabels | None
) -> Swap | None:
    """Find when two people changed seats. A corrected annotation outranks the voices on that."""
    times_s = features.times_s
    if labels is None:
        timbres = timbre(features.spectra)
        views = features.voices(), timbres - timbres.mean(axis=1, keepdims=True)
        return find_swap(views, seats, times_s)
    named = membership(labels.current)
    usual_seats = (named @ membership(seats).T).argmax(axis=1)
    checked_seats = np.where(labels.checked >= 0, usual_seats[labels.checked], -1)
    swap = find_swap([named.T], np.where(labels.current >= 0, seats, -1), times_s)
    return swap if swap and swap.plain else corrected_swap(checked_seats, seats, times_s)
