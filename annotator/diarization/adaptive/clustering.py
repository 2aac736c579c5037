"""Who is in the recording: from the sampled moments to a speaker for each.

The moments are first overclustered, into more groups than there are people. The groups are then
merged or dropped one at a time (agglomerative clustering), until each is a person.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from annotator.diarization.adaptive.affinity import Affinity
from annotator.diarization.adaptive.features import MomentFeatures, membership
from annotator.diarization.adaptive.merge_model import MomentLabels, corrected, merge_logits
from annotator.diarization.adaptive.swaps import Swap, corrected_swap, find_swap
from annotator.model.settings import MAX_SPEAKERS, Counting, DiarizationSettings, Method
from annotator.model.spans import Indices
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
TO_TRUST_NAMES = 10  # moments
TO_TRUST_VOICES = 35  # moments; fewer can differ by what is said alone

# The chances that a group is a further person, at which they overrule a given count.
PLAINLY_A_PERSON = 0.88
PLAINLY_A_FAINT_PERSON = 0.995  # Music or a radio in the background can reach 0.98.
PLAINLY_NOBODY = 0.02  # Two people in close seats can fall to 0.04.
FAINT_DB = 13.0  # below the loudest group


class Clustering(NamedTuple):
    """The speakers of the sampled moments, and how sure their number is."""

    speakers: Indices
    """Each moment's speaker, or -1 for overlap and noise."""
    one_too_many: float = 0.0
    """The probability that the weakest speaker is not a further person."""
    one_too_few: float = 0.0
    """The probability that a group that was merged or dropped was one."""
    moves_s: tuple[float, ...] = ()
    """When two people changed seats."""
    plain_count: int | None = None
    """The number of people that the sound plainly shows, if another was given."""

    @property
    def size(self) -> int:
        return int(self.speakers.max()) + 1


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
    groups = overcluster(affinity.vectors, features.times_s, settings.method)

    def choose(stages: list[Clustering]) -> Clustering:
        plain = settings.count and _plain_count(stages, settings.count, fewest, features)
        chosen = _stop_at(stages, plain if plain and not force_count else count)
        return chosen._replace(plain_count=plain)

    stages = list(_agglomerate(affinity, groups, None, rank))
    seats = choose(stages)
    if count is None and fewest > 1 and seats.size <= fewest:
        count = fewest
        seats = choose(stages)._replace(one_too_many=0.0)
    if swap := _change_of_seats(features, seats.speakers, labels):
        moved = swap.applied(seats.speakers, features.times_s)
        return seats._replace(speakers=moved, moves_s=(swap.time_s,))
    return choose(list(_agglomerate(affinity, groups, labels, rank))) if labels else seats


def overcluster(vectors: Floats, times_s: NDArray[np.float64], method: Method) -> Indices:
    """Return each moment's group, by spherical k-means that starts from the estimator's anchors."""
    count = int(np.clip(len(vectors) // MOMENTS_PER_GROUP, 1, MOST_GROUPS))
    # Successive moments are mostly one person's, so they show how alike one seat's moments are.
    alike = np.einsum("ij,ij->i", vectors[1:], vectors[:-1])
    epsilon = float(np.percentile(alike, 35)) if len(alike) else 1.0
    found = estimate(method, vectors, count, times=times_s, guard=GUARD_S, epsilon=epsilon)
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
        if labels:
            logits = corrected(logits, members, labels)
        surplus = logits.surplus
        if rank and remaining >= rank:
            surplus += RANK_WEIGHT if remaining > rank else -RANK_WEIGHT
        yield Clustering(groups, float(expit(surplus)), float(expit(-closest_call)))
        leaving, into = logits.next_move()
        groups = np.where(groups == leaving, into, groups)
        groups -= groups > leaving
        closest_call = min(closest_call, surplus)
    yield Clustering(groups, 0.0, float(expit(-closest_call)))


def _stop_at(stages: list[Clustering], count: int | None) -> Clustering:
    """Return the first stage with at most `count` groups, or else the first with none spare."""
    if count:
        return next(stage for stage in stages if stage.size <= count)
    return next(s for s in stages if s.size <= MAX_SPEAKERS and s.one_too_many < 0.5)


def _plain_count(
    stages: list[Clustering], given: int, fewest: int, features: MomentFeatures
) -> int | None:
    """Return the number of people if it is plainly not `given`. Close calls go towards `given`."""
    counted = _stop_at(stages, None).size
    for stage in stages:
        if given < stage.size <= counted and _are_all_people(stage, features):
            return max(stage.size, fewest)
    if given < fewest:
        return fewest
    within = [stage for stage in stages if stage.size <= given]
    kept = next(s for s in within if s.size <= fewest or 1 - s.one_too_many > PLAINLY_NOBODY)
    return None if kept is within[0] else kept.size


def _are_all_people(stage: Clustering, features: MomentFeatures) -> bool:
    """Tell whether each group is plainly a person, and not a loudspeaker in the background."""
    levels_db = 10 * np.log10(features.spectra.sum(axis=1) + 1)
    usual_db = [np.median(levels_db[stage.speakers == group]) for group in range(stage.size)]
    needed = PLAINLY_A_FAINT_PERSON if np.ptp(usual_db) > FAINT_DB else PLAINLY_A_PERSON
    return 1 - stage.one_too_many > needed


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
        return find_swap(features.voices(), seats, times_s, TO_TRUST_VOICES)
    named = membership(labels.current)
    usual_seats = (named @ membership(seats).T).argmax(axis=1)
    checked_seats = np.where(labels.checked >= 0, usual_seats[labels.checked], -1)
    return find_swap(named.T, seats, times_s, TO_TRUST_NAMES) or corrected_swap(
        checked_seats, seats, times_s
    )
