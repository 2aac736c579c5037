"""Measuring each person in their separated voice, where two speak at once."""

import numpy as np
from numpy.typing import NDArray

from annotator.audio.recording import Recording
from annotator.measures.tables import Numbers
from annotator.measures.voice.jobs import Heard, Overlap, Part
from annotator.measures.voice.pieces import SHORTEST_PIECE_S, Track, divided
from annotator.measures.voice.profiles import Profile
from annotator.measures.voice.running import Runner
from annotator.model.annotation import Annotation
from annotator.model.spans import Spans, as_spans, intersect, union
from annotator.progress import Progress
from annotator.separation.separator import Separator

LEARNING_S = 2.0
CONTEXT_S = 0.15
"""Analysed on each side of an overlap, within the speaker's segment, to cover its edges."""
BRIDGE_S = 1.0
LONGEST_OVERLAP_S = 10.0
FAINTEST_DB = -15.0
"""Further below a partner, what is left of the partner can pass for one's own voice."""
DOMINANT_DB = 20.0
SAME_PITCH = 0.03


def separated_tracks(
    recording: Recording,
    annotation: Annotation,
    wanted: list[Spans],
    profiles: list[Profile],
    run: Runner,
    progress: Progress,
) -> list[Track]:
    """Each speaker's frames in their `wanted` spans, without those that may be a partner's."""
    voices = Separator(recording, annotation, learning_s=LEARNING_S)
    rows = [profile.row for profile in profiles]
    jobs = []
    for span in divided(union(*wanted, bridge_s=BRIDGE_S), LONGEST_OVERLAP_S):
        parts = [
            part
            for who, (tier, spans) in enumerate(zip(annotation.speakers, wanted, strict=True))
            for part in _parts(who, intersect(as_spans(span), spans), tier.spans, profiles[who])
        ]
        if parts:
            request = voices.request(span[0] - CONTEXT_S, span[1] + CONTEXT_S, rows)
            jobs.append(Overlap(request, tuple(parts)))
    results = run(jobs, progress)
    found = [
        pair
        for job, heard in zip(jobs, results, strict=True)
        for pair in zip(job.parts, heard, strict=True)
    ]
    usual_db = np.array([profile.speech_db for profile in profiles])
    tracks = []
    for who in range(len(profiles)):
        own = [(part, heard) for part, heard in found if part.speaker == who]
        track = Track.join(as_spans([part.span for part, _ in own]), [h.frames for _, h in own])
        doubtful = [_doubtful(who, heard, usual_db) for _, heard in own]
        tracks.append(track.without(np.concatenate([np.zeros(0, bool), *doubtful])))
    return tracks


def _parts(speaker: int, spans: Spans, segments: Spans, profile: Profile) -> list[Part]:
    parts = []
    for start_s, end_s in spans.tolist():
        segment = segments[np.searchsorted(segments[:, 1], (start_s + end_s) / 2)].tolist()
        context = max(start_s - CONTEXT_S, segment[0]), min(end_s + CONTEXT_S, segment[1])
        if context[1] - context[0] >= SHORTEST_PIECE_S:
            parts.append(Part(speaker, (start_s, end_s), context, profile.pitch_range_hz))
    return parts


def _doubtful(speaker: int, heard: Heard, usual_db: Numbers) -> NDArray[np.bool_]:
    """Voiced frames far fainter than a partner's, or with the same pitch and not far louder."""
    relative_db = heard.levels_db - usual_db
    lead_db = np.delete(relative_db[:, [speaker]] - relative_db, speaker, axis=1)
    f0_hz = heard.frames["f0_hz"][:, None]
    same = np.abs(np.delete(heard.f0_hz, speaker, axis=1) - f0_hz) < SAME_PITCH * f0_hz
    doubtful = (lead_db < FAINTEST_DB) | (same & (lead_db < DOMINANT_DB))
    return (doubtful & ~np.isnan(f0_hz)).any(axis=1)
