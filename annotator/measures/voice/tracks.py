"""Finding the frames that are each speaker's own.

Speech is analysed as it is where nobody else is annotated, and a partner's voice that the
annotation missed is then dropped as crosstalk. Overlaps are analysed in the separated voices.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import Numbers, means
from annotator.measures.turns import Floor, others_speech
from annotator.measures.voice.analyser import Runner, run_groups
from annotator.measures.voice.frames import (
    PIECE_FIELDS,
    SHORTEST_PIECE_S,
    STEP_S,
    Frames,
    PitchRange,
    Quality,
    VoiceTrack,
    divided,
    read_rows,
)
from annotator.measures.voice.overlaps import separated_tracks
from annotator.measures.voice.profiles import VoiceProfile, fit_profiles
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.settings import MAX_SPEAKERS
from annotator.model.spans import (
    Flags,
    Indices,
    Span,
    Spans,
    covered_s,
    intersect,
    runs,
    subtract,
    total_s,
    union,
)
from annotator.progress import Progress, part

GUARD_S = (-0.03, 0.1)
"""How far a partner's segment is widened: boundaries are loose, and rooms ring."""
LONGEST_PIECE_S = 30.0
LEAST_CONTRAST_DB = 8.0
"""Two people whose balance between the microphones differs by less cannot be told apart."""
PARTNERS_SHARE = 0.25
"""The part of that difference that is clearly the partner's. One's own echo lies half way."""
SHORTEST_CROSSTALK_S = 0.06
TOLERATED_CROSSTALK = 0.1
"""The share of a piece's voiced frames past which its whole-piece measures are dropped."""
CLEAR_ENOUGH = 0.95
"""A segment with this share free of other voices gains nothing from separating the rest."""
LEAST_ALONE_S = 1.0
"""Separation learns where a person sits from their speech alone."""


@dataclass(frozen=True)
class VoiceFrames:
    """Everyone's frames together."""

    profiles: list[VoiceProfile]
    frames: Frames
    segment: Indices
    """For each frame, its segment of the floor."""
    duration_s: Numbers
    """For each frame, its share of the time of its piece."""
    crosstalk_share: list[float]
    """For each speaker, how many of the voiced frames were dropped as a partner's."""
    separated: bool
    """Whether overlaps were measured in separated voices, rather than left out."""

    @classmethod
    def unheard(cls, speakers: int) -> Self:
        """Return no frames at all, for the tables that need only the timing."""
        profiles = [
            VoiceProfile(0, PitchRange(np.nan, np.nan, np.nan), np.nan, np.nan, np.nan)
        ] * speakers
        nothing = VoiceTrack.join(np.zeros((0, 2)), [])
        return cls(profiles, nothing.frames, nothing.piece, np.zeros(0), [0.0] * speakers, False)


def track_voices(
    recording: Recording,
    annotation: Annotation,
    floor: Floor,
    usable: Spans,
    settings: MeasureSettings,
    run: Runner,
    progress: Progress,
) -> VoiceFrames:
    """Measure the floor's segments, with profiles fitted on all the `usable` time."""
    speakers = range(len(annotation.speakers))
    others = [union(others_speech(annotation, who) + GUARD_S) for who in speakers]
    alone = [
        intersect(subtract(tier.spans, theirs), usable)
        for tier, theirs in zip(annotation.speakers, others, strict=True)
    ]
    quiet = subtract(usable, union(annotation.time_of(*SPEECH) + GUARD_S))
    profiles = fit_profiles(alone, quiet, settings, run, part(progress, 0, 0.1))

    clear = [subtract(floor.speech_of(who), others[who]) for who in speakers]
    clear = [spans[np.diff(spans).ravel() >= SHORTEST_PIECE_S] for spans in clear]
    tracks, shares = _clear_tracks(clear, profiles, settings.frames, run, part(progress, 0.1, 0.8))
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
    return VoiceFrames(
        profiles,
        np.concatenate([track.frames for _, track in found]),
        np.concatenate([floor.segments_at(who, track.frames["time_s"]) for who, track in found]),
        np.concatenate([track.duration_s for _, track in found]),
        shares,
        separated,
    )


@dataclass(frozen=True)
class _PieceTask:
    """Finds the frames of a voice that is alone on one row, and their levels on each of `rows`."""

    span: Span
    row: int
    pitch_range_hz: PitchRange
    quality: Quality
    rows: tuple[int, ...]

    def run(self, recording: Recording) -> tuple[Frames, Samples]:
        from annotator.measures.voice import praat

        samples, own = read_rows(recording, self.span, self.rows), self.rows.index(self.row)
        return praat.analyse(samples, own, self.span[0], self.pitch_range_hz, self.quality)


def _clear_tracks(
    clear: list[Spans],
    profiles: list[VoiceProfile],
    every_frame: bool,
    run: Runner,
    progress: Progress,
) -> tuple[list[VoiceTrack], list[float]]:
    """Return the frames in which each speaks alone, and the share that proved to be crosstalk."""
    rows = tuple(sorted({profile.row for profile in profiles}))
    pieces = [divided(spans, LONGEST_PIECE_S) for spans in clear]
    tasks = [
        [
            _PieceTask(
                tuple(span),
                profile.row,
                profile.pitch_range_hz,
                Quality(profile.formant_ceiling_hz, every_frame),
                rows,
            )
            for span in spans.tolist()
        ]
        for profile, spans in zip(profiles, pieces, strict=True)
    ]
    tracks, levels_db = [], []
    for spans, own in zip(pieces, run_groups(run, tasks, progress), strict=True):
        tracks.append(VoiceTrack.join(spans, [frames for frames, _ in own]))
        levels_db.append(np.vstack([np.zeros((0, len(rows))), *(levels for _, levels in own)]))
    voiced = [track.voiced for track in tracks]
    foreign = _crosstalk(voiced, levels_db, [rows.index(profile.row) for profile in profiles])
    for track, spans, flags in zip(tracks, pieces, foreign, strict=True):
        share = means(flags[track.voiced], track.piece[track.voiced], len(spans))
        for name in PIECE_FIELDS:
            track.frames[name][share[track.piece] > TOLERATED_CROSSTALK] = np.nan
    return (
        [track.without(flags) for track, flags in zip(tracks, foreign, strict=True)],
        [flags.sum() / max(int(own.sum()), 1) for flags, own in zip(foreign, voiced, strict=True)],
    )


def _crosstalk(voiced: list[Flags], levels_db: list[Samples], columns: list[int]) -> list[Flags]:
    """Flag each speaker's frames whose balance between two microphones is that of a partner.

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


def _lasting(foreign: Flags, voiced: Flags) -> Flags:
    """Flag lasting runs of foreign frames, and all of any voiced run that is mostly foreign."""
    flags = np.zeros(len(foreign), bool)
    long = runs(foreign)
    for first, stop in long[np.diff(long).ravel() * STEP_S >= SHORTEST_CROSSTALK_S]:
        flags[first:stop] = True
    voicing, so_far = runs(voiced), np.r_[0, np.cumsum(foreign)]
    for first, stop in voicing[2 * np.diff(so_far[voicing]).ravel() > np.diff(voicing).ravel()]:
        flags[first:stop] = True
    return flags


def _to_separate(
    annotation: Annotation, floor: Floor, clear: list[Spans], alone: list[Spans]
) -> list[Spans]:
    """Return the overlapped part of each speaker's segments, except where an unknown voice is."""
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
