"""Who is in the recording: from the sampled moments to a speaker for each."""

from typing import NamedTuple

import numpy as np

from annotator.diarization.candidates import find_candidates, membership, spatial_features
from annotator.diarization.cues import Cues
from annotator.diarization.likeness import Likeness
from annotator.diarization.speakers import Hints, Speakers, join_candidates
from annotator.diarization.swaps import corrected_swap, find_swap
from annotator.model.settings import MAX_SPEAKERS, Counting, DiarizationSettings
from annotator.model.spans import Indices
from annotator.spatial.estimators import eigenvalue_count, eigenvalues
from annotator.spatial.stft import Floats

EIGEN_MOMENTS = 800
PLAIN_DROP = 1.7
CROWD = 4
TO_TRUST_NAMES = 10
TO_TRUST_VOICES = 35  # moments; fewer can differ by what is said alone


class Found(NamedTuple):
    speakers: Speakers
    moves_s: tuple[float, ...] = ()


def find_speakers(
    cues: Cues, hints: Hints | None, settings: DiarizationSettings, fewest_people: int = 1
) -> Found:
    """`fewest_people` is known where each channel has a voice of its own, as in a call."""
    if cues.channels == 1:
        return Found(Speakers(np.zeros(len(cues.times_s), np.intp)))
    features = spatial_features(cues)
    likeness = Likeness(cues, features)
    some = likeness.fine[:: len(features) // EIGEN_MOMENTS + 1]
    count, rank = settings.count, _plain_rank(eigenvalues(some)) if cues.channels > 2 else None
    if count is None and settings.counting is Counting.EIGENVALUES:
        count = min(eigenvalue_count(some), MAX_SPEAKERS)
    candidates = find_candidates(features, cues.times_s, settings.method)
    seats = join_candidates(likeness, candidates, None, count, rank)
    if count is None and fewest_people > 1 and seats.of_moments.max() < fewest_people:
        count = fewest_people
        seats = join_candidates(likeness, candidates, None, count, rank)._replace(one_too_many=0)
    # A corrected annotation outranks the voices, whether it shows a swap or denies one.
    traits, fewest = (
        (membership(hints.current).T, TO_TRUST_NAMES) if hints else (cues.voices(), TO_TRUST_VOICES)
    )
    swap = find_swap(traits, seats.of_moments, cues.times_s, fewest)
    if hints and not swap:
        swap = corrected_swap(_as_seats(hints, seats.of_moments), seats.of_moments, cues.times_s)
    if swap:
        moved = swap.applied(seats.of_moments, cues.times_s)
        return Found(seats._replace(of_moments=moved), (swap.time_s,))
    return Found(join_candidates(likeness, candidates, hints, count, rank) if hints else seats)


def _as_seats(hints: Hints, seats: Indices) -> Indices:
    """For each checked moment, the seat that usually has the name it was given, or -1."""
    usual_seats = (membership(hints.current) @ membership(seats).T).argmax(axis=1)
    return np.where(hints.checked >= 0, usual_seats[hints.checked], -1)


def _plain_rank(values: Floats) -> int | None:
    """The number of eigenvalues before their last plain drop, if that many make a crowd.

    That counts people who sit still and talk about equally, however much they overlap. Movement
    blurs the drop, and a rare speaker lies below it.
    """
    first = values[: min(MAX_SPEAKERS + 1, len(values) // 4)]
    plain = np.flatnonzero(first[CROWD - 1 : -1] > PLAIN_DROP * first[CROWD:])
    return int(plain[-1]) + CROWD if len(plain) else None
