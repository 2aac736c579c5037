"""Whether an annotation belongs to a recording, judged by the sound in its short pauses.

Each sampled pause is ranked by its level among all the equally long stretches around it, from 0 for
the quietest to 1 for the loudest. Real pauses have a mean rank near 0.1, whatever the gain and the
noise. Those of another recording fall anywhere, and have a mean rank near 0.5.

Nobody can override a refusal, so whatever else could explain a high rank only gets a warning: a
small shift in time, coarse marking of whole turns, a partner who was not annotated, or a sound that
has no pauses to find.
"""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.measures.scope import require_within
from annotator.measures.tables import Numbers
from annotator.measures.voice.analyser import Runner, run_here
from annotator.measures.voice.frames import (
    LEVEL_STEP_S,
    SILENCE_DB,
    LevelsTask,
    sample,
    sampling_order,
)
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.session import Session
from annotator.model.spans import Span, Spans
from annotator.progress import silent

PAUSE_S = (0.15, 2.0)
"""A shorter pause is filled by echo. A longer one may be a passage that was not annotated."""
MIDDLE_S = 0.5
"""At most this much of a pause is ranked, so that loose boundaries do not matter."""
AROUND_S = 2.0
SHIFT_FRAMES = 80
"""Pauses are also ranked up to this many frames, 1.6 s, earlier and later."""

FEWEST_PAUSES, FIRST_PAUSES, MOST_PAUSES = 10, 16, 48
"""More than the first pauses are read only if those leave a doubt."""
SPEECH_PIECES = 50
FITTING_RANK = 0.25
"""The highest mean rank that is usual for a person's rough labels."""
DOUBTING_Z, REFUSING_Z = 1.0, 2.5
"""By how many standard errors the mean rank must exceed `FITTING_RANK`."""
CHANCE_RANK, BEYOND_CHANCE_Z = 0.5, -3.0
"""A mean rank that is this many standard errors from chance shows some fit, however rough."""
LEAST_DEPTH_DB = 6.0
"""A sound whose level usually varies less than this around a pause shows no pauses at all."""


def require_fitting(
    recording: Recording,
    annotation: Annotation,
    *,
    session: Session | None = None,
    excluded: ArrayLike = (),
    run: Runner | None = None,
) -> list[str]:
    """Raise `AnnotatorError` if the annotation plainly does not fit, and else return any warnings.

    Its pauses never refuse the annotation of a `session` that was diarized from this very sound.
    No sound is read in the annotation's excluded ranges, or in `excluded`. `run` lets an analyser
    do the reading, which is otherwise done in the calling process.
    """
    speech = annotation.time_of(*SPEECH)
    if not len(speech):
        return []
    require_within(speech[-1, 1], recording.duration_s)
    hidden = spans.union(annotation.time_of(Kind.EXCLUDED), excluded)
    usable = spans.subtract(spans.as_spans((0, recording.duration_s)), hidden)
    run = run or partial(run_here, recording)
    _require_sound(spans.intersect(speech, usable), run)

    in_turns, others = _short_pauses(annotation, speech, usable)
    pauses = [*in_turns, *others][:MOST_PAUSES]
    if len(pauses) < FEWEST_PAUSES:
        return []
    stretches = _stretches_db(pauses[:FIRST_PAUSES], run)
    if _excess_z(_ranks(stretches), FITTING_RANK)[SHIFT_FRAMES] < 0:
        return []
    stretches += _stretches_db(pauses[FIRST_PAUSES:], run)
    ranks = _ranks(stretches)
    excess_z = _excess_z(ranks, FITTING_RANK)
    if excess_z[SHIFT_FRAMES] < DOUBTING_Z:
        return []
    if excess_z.min() < -DOUBTING_Z:
        shift_s = (excess_z.argmin() - SHIFT_FRAMES) * LEVEL_STEP_S
        return [
            f"The annotation seems to be about {abs(shift_s):.1f} s "
            f"{'early' if shift_s > 0 else 'late'}: its pauses fit the recording only when moved. "
            "If so, what is made from it is wrong."
        ]
    if (
        sum(bool(tier.segments) for tier in annotation.speakers) > 1
        and not _was_diarized_from(session, recording)
        and len(in_turns) >= FEWEST_PAUSES
        and np.median([np.ptp(each, axis=0).max() for each in stretches]) >= LEAST_DEPTH_DB
        and _excess_z(ranks[: len(in_turns)], FITTING_RANK).min() > REFUSING_Z
        and _excess_z(ranks, CHANCE_RANK).min() > BEYOND_CHANCE_Z
    ):
        raise AnnotatorError(
            "The annotation does not fit this recording: its pauses do not fall where the "
            "recording is quiet. It belongs to another recording, or its times are counted from "
            "another start."
        )
    return [
        "The annotation's pauses are about as loud as its speech, so it may belong to another "
        "recording or be shifted in time. If so, what is made from it is wrong."
    ]


def _require_sound(speech: Spans, run: Runner) -> None:
    """Refuse an annotation whose speech is all digital silence."""
    pieces = sample(speech, SPEECH_PIECES)
    heard = (run([LevelsTask(piece)], silent)[0].max() > SILENCE_DB + 1 for piece in pieces)
    if pieces and not any(heard):
        raise AnnotatorError(
            "The recording is silent wherever the annotation has speech, so they do not fit."
        )


def _was_diarized_from(session: Session | None, recording: Recording) -> bool:
    if session is None or session.diarization is None:
        return False
    return sorted(file.sound for file in session.files) == sorted(recording.sounds)


def _short_pauses(
    annotation: Annotation, speech: Spans, usable: Spans
) -> tuple[list[Span], list[Span]]:
    """Return the short pauses within one person's talk, and the others, each in sampling order.

    Only an annotation with exact times marks the first kind.
    """
    gaps = np.c_[speech[:-1, 1], speech[1:, 0]]
    lengths_s = np.diff(gaps).ravel()
    around = gaps.mean(axis=1, keepdims=True) + np.array([-AROUND_S, AROUND_S])
    readable = spans.covered_s(usable, around) > 2 * AROUND_S - 1e-6
    gaps = gaps[readable & (lengths_s >= PAUSE_S[0]) & (lengths_s <= PAUSE_S[1])]
    in_turn = np.zeros(len(gaps), bool)
    for tier in annotation.speakers:
        in_turn |= np.isin(gaps[:, 0], tier.spans[:, 1]) & np.isin(gaps[:, 1], tier.spans[:, 0])
    in_turns, others = (
        sorted(((start_s, end_s) for start_s, end_s in kind.tolist()), key=sampling_order)
        for kind in (gaps[in_turn], gaps[~in_turn])
    )
    return in_turns, others


def _stretches_db(pauses: list[Span], run: Runner) -> list[Numbers]:
    """Return for each pause the mean level of every equally long stretch around it.

    Each result is shaped (stretches, channels), and has the pause itself in the middle.
    """
    middles_s = [(start_s + end_s) / 2 for start_s, end_s in pauses]
    tasks = [LevelsTask((middle_s - AROUND_S, middle_s + AROUND_S)) for middle_s in middles_s]
    lengths = [int(min(end_s - start_s, MIDDLE_S) / LEVEL_STEP_S) for start_s, end_s in pauses]
    return [
        sliding_window_view(levels_db, length, axis=0).mean(axis=2)
        for levels_db, length in zip(run(tasks, silent), lengths, strict=True)
    ]


def _ranks(stretches: list[Numbers]) -> Numbers:
    """Rank each pause at each shift, as (pauses, shifts, channels). `SHIFT_FRAMES` is no shift."""
    ranks = []
    for around_db in stretches:
        middle = len(around_db) // 2
        shifted_db = around_db[middle - SHIFT_FRAMES : middle + SHIFT_FRAMES + 1, None]
        # Equal levels, as in digital silence, share a rank.
        ranks.append((1 + np.sign(shifted_db - around_db).mean(axis=1)) / 2)
    return np.array(ranks)


def _excess_z(ranks: Numbers, expected: float) -> Numbers:
    """Return for each shift how far the best channel's mean rank lies above the expected one.

    The unit is the standard error of ranks that are equally likely anywhere from 0 to 1.
    """
    return (ranks.mean(axis=0).min(axis=1) - expected) * np.sqrt(12 * len(ranks))
