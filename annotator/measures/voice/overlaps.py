"""Measuring each person in their separated voice, where two speak at once."""

from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.measures.tables import Numbers
from annotator.measures.voice.analyser import Runner
from annotator.measures.voice.frames import (
    RATE_HZ,
    SHORTEST_PIECE_S,
    Frames,
    PitchRange,
    VoiceTrack,
    divided,
)
from annotator.measures.voice.profiles import VoiceProfile
from annotator.model.annotation import Annotation
from annotator.model.spans import Flags, Span, Spans, as_spans, intersect, union
from annotator.progress import Progress
from annotator.separation.separator import Request, Separator

LEARNING_S = 0.5
"""For each microphone, how much of each person's speech alone the separation learns from."""
CONTEXT_S = 0.15
"""This much more of the speaker's segment is analysed on each side, to cover the edges."""
BRIDGE_S = 1.0
LONGEST_OVERLAP_S = 10.0
FAINTEST_DB = -15.0
"""Further below a partner, what is left of the partner can pass for one's own voice."""
DOMINANT_DB = 20.0
SAME_PITCH = 0.03


@dataclass(frozen=True)
class _Part:
    """One speaker's share in an overlap."""

    speaker: int
    span: Span
    context: Span
    """The span and as much around it as is analysed with it."""
    pitch_range_hz: PitchRange


@dataclass(frozen=True)
class _Heard:
    """A part's frames, and every separated voice's level and f0, shaped (frames, speakers)."""

    frames: Frames
    levels_db: Samples
    f0_hz: Numbers


@dataclass(frozen=True)
class _OverlapTask:
    """Separates a stretch of the recording, and analyses each speaker's part in it."""

    request: Request
    parts: tuple[_Part, ...]

    def run(self, recording: Recording) -> list[_Heard]:
        from annotator.measures.voice import pitch, praat

        voices, heard = self.request.read(recording), []
        for part in self.parts:
            first, stop = (round(t * RATE_HZ) - self.request.samples.start for t in part.context)
            samples, range_hz = voices[:, max(first, 0) : stop], part.pitch_range_hz
            frames, levels = praat.analyse(samples, part.speaker, part.context[0], range_hz, None)
            f0_hz = np.column_stack(
                [
                    frames["f0_hz"] if who == part.speaker else pitch.track(voice, range_hz).f0_hz
                    for who, voice in enumerate(samples)
                ]
            )
            inside = (frames["time_s"] >= part.span[0]) & (frames["time_s"] < part.span[1])
            heard.append(_Heard(frames[inside], levels[inside], f0_hz[inside]))
        return heard


def separated_tracks(
    recording: Recording,
    annotation: Annotation,
    wanted: list[Spans],
    profiles: list[VoiceProfile],
    run: Runner,
    progress: Progress,
) -> list[VoiceTrack]:
    """Return each speaker's frames in their `wanted` spans, but none that may be a partner's."""
    voices = Separator(
        recording, annotation, learning_s=LEARNING_S * min(len(recording.channels), 4)
    )
    rows = [profile.row for profile in profiles]
    tasks = []
    for span in divided(union(*wanted, bridge_s=BRIDGE_S), LONGEST_OVERLAP_S):
        parts = [
            part
            for who, (tier, spans) in enumerate(zip(annotation.speakers, wanted, strict=True))
            for part in _parts(who, intersect(as_spans(span), spans), tier.spans, profiles[who])
        ]
        if parts:
            request = voices.request(span[0] - CONTEXT_S, span[1] + CONTEXT_S, rows)
            tasks.append(_OverlapTask(request, tuple(parts)))
    results = run(tasks, progress)
    found = [
        pair
        for task, heard in zip(tasks, results, strict=True)
        for pair in zip(task.parts, heard, strict=True)
    ]
    usual_db = np.array([profile.speech_db for profile in profiles])
    tracks = []
    for who in range(len(profiles)):
        own = [(part, heard) for part, heard in found if part.speaker == who]
        track = VoiceTrack.join(
            as_spans([part.span for part, _ in own]), [h.frames for _, h in own]
        )
        doubtful = [_doubtful(who, heard, usual_db) for _, heard in own]
        tracks.append(track.without(np.concatenate([np.zeros(0, bool), *doubtful])))
    return tracks


def _parts(speaker: int, spans: Spans, segments: Spans, profile: VoiceProfile) -> list[_Part]:
    parts = []
    for start_s, end_s in spans.tolist():
        segment = segments[np.searchsorted(segments[:, 1], (start_s + end_s) / 2)].tolist()
        context = max(start_s - CONTEXT_S, segment[0]), min(end_s + CONTEXT_S, segment[1])
        if context[1] - context[0] >= SHORTEST_PIECE_S:
            parts.append(_Part(speaker, (start_s, end_s), context, profile.pitch_range_hz))
    return parts


def _doubtful(speaker: int, heard: _Heard, usual_db: Numbers) -> Flags:
    """Flag voiced frames far fainter than a partner's, or of their pitch and not far louder."""
    relative_db = heard.levels_db - usual_db
    lead_db = np.delete(relative_db[:, [speaker]] - relative_db, speaker, axis=1)
    f0_hz = heard.frames["f0_hz"][:, None]
    same = np.abs(np.delete(heard.f0_hz, speaker, axis=1) - f0_hz) < SAME_PITCH * f0_hz
    doubtful = (lead_db < FAINTEST_DB) | (same & (lead_db < DOMINANT_DB))
    return (doubtful & ~np.isnan(f0_hz)).any(axis=1)
