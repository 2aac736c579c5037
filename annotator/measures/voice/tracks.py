"""From a recording and its annotation to the frames that are each speaker's own."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.measures.floor import Floor, speech
from annotator.measures.grouped import Groups
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Numbers
from annotator.measures.voice.crosstalk import crosstalk
from annotator.measures.voice.frames import PIECE_FIELDS, Frames
from annotator.measures.voice.jobs import Piece
from annotator.measures.voice.overlaps import separated_tracks
from annotator.measures.voice.pauses import pause_depth_db
from annotator.measures.voice.pieces import Track, divided, long_enough
from annotator.measures.voice.profiles import Profile, fit_profiles
from annotator.measures.voice.running import Runner, run_groups
from annotator.model.annotation import Annotation, Kind
from annotator.model.settings import MAX_SPEAKERS
from annotator.model.spans import Indices, Spans, covered_s, intersect, subtract, total_s, union
from annotator.progress import Progress, part

GUARD_S = (-0.03, 0.1)
"""How far a partner's segment is widened: boundaries are loose, and rooms ring."""
LONGEST_PIECE_S = 30.0
TOLERATED_CROSSTALK = 0.1
"""The share of a piece's voiced frames past which its whole-piece measures are dropped."""
CLEAR_ENOUGH = 0.95
"""A segment with this share free of other voices gains nothing from separating the rest."""
LEAST_ALONE_S = 1.0
"""Separation learns where a person sits from their speech alone."""


@dataclass(frozen=True)
class Tracks:
    """Everyone's frames together."""

    profiles: list[Profile]
    frames: Frames
    segment: Indices
    """For each frame, its segment of the floor."""
    duration_s: Numbers
    """For each frame, its share of the time of its piece."""
    crosstalk_share: list[float]
    """For each speaker, how many of the voiced frames were dropped as a partner's."""
    separated: bool
    """Whether overlaps were measured in separated voices, rather than left out."""
    pause_depth_db: float


def track_voices(
    recording: Recording,
    annotation: Annotation,
    floor: Floor,
    usable: Spans,
    settings: MeasureSettings,
    run: Runner,
    progress: Progress,
) -> Tracks:
    """Measure the floor's segments, with profiles fitted on all the `usable` time."""
    speakers = range(len(annotation.speakers))
    others = [union(speech(annotation, but=who) + GUARD_S) for who in speakers]
    alone = [
        intersect(subtract(tier.spans, theirs), usable)
        for tier, theirs in zip(annotation.speakers, others, strict=True)
    ]
    quiet = subtract(usable, union(speech(annotation) + GUARD_S))
    profiles = fit_profiles(alone, quiet, settings.pitch_range_hz, run, part(progress, 0, 0.1))

    clear = [long_enough(subtract(floor.speech_of(who), others[who])) for who in speakers]
    tracks, shares = _clear_tracks(clear, profiles, run, part(progress, 0.1, 0.8))
    found = list(enumerate(tracks))
    separable = len(recording.channels) > 1 and len(speakers) <= MAX_SPEAKERS
    separated = settings.separate_overlaps and separable
    if separated:
        wanted = _to_separate(annotation, floor, clear, alone)
        if any(map(len, wanted)):
            later = part(progress, 0.8, 1)
            found += enumerate(
                separated_tracks(recording, annotation, wanted, profiles, run, later)
            )
    return Tracks(
        profiles,
        np.concatenate([track.frames for _, track in found]),
        np.concatenate([floor.segments_at(who, track.frames["time_s"]) for who, track in found]),
        np.concatenate([track.duration_s for _, track in found]),
        shares,
        separated,
        pause_depth_db(speech(annotation), quiet, usable, run),
    )


def _clear_tracks(
    clear: list[Spans], profiles: list[Profile], run: Runner, progress: Progress
) -> tuple[list[Track], list[float]]:
    """The frames in which each speaks alone, and the share that proved to be crosstalk."""
    rows = tuple(sorted({profile.row for profile in profiles}))
    pieces = [divided(spans, LONGEST_PIECE_S) for spans in clear]
    jobs = [
        [Piece(tuple(span), profile.row, profile.pitch_range_hz, rows) for span in spans.tolist()]
        for profile, spans in zip(profiles, pieces, strict=True)
    ]
    tracks, levels_db = [], []
    for spans, own in zip(pieces, run_groups(run, jobs, progress), strict=True):
        tracks.append(Track.join(spans, [frames for frames, _ in own]))
        levels_db.append(np.vstack([np.zeros((0, len(rows))), *(levels for _, levels in own)]))
    voiced = [track.voiced for track in tracks]
    foreign = crosstalk(voiced, levels_db, [rows.index(profile.row) for profile in profiles])
    for track, spans, flags in zip(tracks, pieces, foreign, strict=True):
        share = Groups(track.piece, len(spans)).where(track.voiced).mean(flags)
        for name in PIECE_FIELDS:
            track.frames[name][share[track.piece] > TOLERATED_CROSSTALK] = np.nan
    return (
        [track.without(flags) for track, flags in zip(tracks, foreign, strict=True)],
        [flags.sum() / max(own.sum(), 1) for flags, own in zip(foreign, voiced, strict=True)],
    )


def _to_separate(
    annotation: Annotation, floor: Floor, clear: list[Spans], alone: list[Spans]
) -> list[Spans]:
    """The rest of each speaker's segments, except where a voice that nothing is known of sounds."""
    unknown = [tier.spans for tier in annotation.of_kind(Kind.UNASSIGNED)]
    for tier, spans in zip(annotation.speakers, alone, strict=True):
        if total_s(spans) < LEAST_ALONE_S:
            unknown.append(tier.spans)
    inseparable = union(union(*unknown) + GUARD_S)
    wanted = []
    for who, spans in enumerate(clear):
        own = floor.speech_of(who)
        mixed = own[covered_s(spans, own) < CLEAR_ENOUGH * np.diff(own).ravel()]
        wanted.append(subtract(subtract(mixed, spans), inseparable))
    return wanted
