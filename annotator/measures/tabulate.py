"""Building the tables of segments, turns, silences and speakers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.measures.floor import Floor, speech
from annotator.measures.grouped import Groups, ratio
from annotator.measures.labels import label_columns
from annotator.measures.silences import Silences, find_silences
from annotator.measures.tables import Numbers, Table, as_table, cells
from annotator.measures.voice.summary import Summariser
from annotator.measures.voice.tracks import Tracks
from annotator.model.annotation import Annotation
from annotator.model.spans import Indices, Spans, covered_s, union

LONG_SILENCE_S = 3.0


@dataclass(frozen=True)
class Tabulator:
    """Arousal is left empty here: it depends on a baseline, which `scoring` applies."""

    annotation: Annotation
    floor: Floor
    tracks: Tracks
    summariser: Summariser

    def segments(self) -> Table:
        floor, count = self.floor, len(self.floor.spans)
        whole_s = np.array([segment.duration_s for segment in floor.sources])
        return as_table(
            {
                "speaker": self._names(floor.speaker),
                "segment": np.arange(count) + 1,
                **_times(floor.spans),
                "turn": [turn + 1 if turn >= 0 else None for turn in floor.turn.tolist()],
                "backchannel": floor.backchannel,
                "truncated": self._duration_s < whole_s - 1e-9,
                **self._voice(Groups(np.arange(count), count)),
                "checked": self._checked,
                "confidence": np.array([s.confidence for s in floor.sources], float),
                "label": [segment.text for segment in floor.sources],
                **label_columns(self.annotation, floor.spans),
            }
        )

    def turns(self) -> Table:
        floor, spans = self.floor, self.floor.turn_spans
        turns = Groups(floor.turn, len(spans))
        speech_s, voice = turns.sum(self._duration_s), self._voice(turns)
        labels: list[list[str]] = [[] for _ in spans]
        for turn, segment in zip(floor.turn, floor.sources, strict=True):
            if turn >= 0 and segment.text:
                labels[turn].append(segment.text)
        # A backchannel falls to the turn that began last before it.
        during = Groups(np.maximum.accumulate(floor.turn), len(spans))
        return as_table(
            {
                "speaker": self._names(floor.speaker[floor.first]),
                "turn": np.arange(len(spans)) + 1,
                **_times(spans),
                "speech_s": speech_s,
                "first_segment": floor.first + 1,
                "last_segment": floor.last + 1,
                "segments": turns.count(),
                "backchannels_received": during.where(floor.backchannel).count(),
                "latency_s": floor.latency_s,
                "interruption": self._interrupts,
                **voice,
                "speech_rate_hz": voice["syllable_rate_hz"] * speech_s / np.diff(spans).ravel(),
                "checked": turns.sum(~self._checked) == 0,
                "label": [" ".join(texts) for texts in labels],
                **label_columns(self.annotation, spans),
            }
        )

    def silences(self) -> Table:
        floor, found = self.floor, self._silences
        return as_table(
            {
                "kind": found.kinds.tolist(),
                **_times(found.spans),
                "speaker_before": self._names(floor.speaker[found.before]),
                "speaker_after": self._names(floor.speaker[found.after]),
                "speaker_change": found.speaker_change,
                "at_backchannel": self._at_backchannel,
                "long": ~found.overlap & (np.diff(found.spans).ravel().round(6) >= LONG_SILENCE_S),
                **label_columns(self.annotation, found.spans),
            }
        )

    def speakers(self, analysed_s: float, channels: tuple[int, ...]) -> Table:
        floor, found, profiles = self.floor, self._silences, self.tracks.profiles
        count = len(profiles)
        segments = Groups(floor.speaker, count)
        turns = Groups(floor.speaker[floor.first], count)
        pauses = Groups(floor.speaker[found.before], count).where(found.kinds == "pause")
        talk_s, turn_s = segments.sum(self._duration_s), np.diff(floor.turn_spans).ravel()
        return as_table(
            {
                "speaker": self._names(np.arange(count)),
                "analysed_s": np.full(count, analysed_s),
                "talk_time_s": talk_s,
                "talk_share": talk_s / talk_s.sum(),
                "segments": segments.count(),
                "turns": turns.count(),
                "turn_median_s": turns.median(turn_s),
                "turn_mean_s": turns.mean(turn_s),
                "backchannels": segments.where(floor.backchannel).count(),
                "interruptions": turns.where(self._interrupts).count(),
                "interrupted": turns.where(np.roll(self._interrupts, -1)).count(),
                "latency_median_s": turns.median(floor.latency_s),
                "latency_mean_s": turns.mean(floor.latency_s),
                "pauses": pauses.count(),
                "pause_median_s": pauses.median(np.diff(found.spans).ravel()),
                **self._voice(segments),
                "arousal_baseline": [None] * count,
                "checked_fraction": ratio(segments.sum(self._duration_s * self._checked), talk_s),
                "channel": [channels[profile.row] + 1 for profile in profiles],
                "snr_db": cells([profile.snr_db for profile in profiles]),
                "pitch_floor_hz": [profile.pitch_range_hz[0] for profile in profiles],
                "pitch_ceiling_hz": [profile.pitch_range_hz[1] for profile in profiles],
            }
        )

    def _voice(self, segments: Groups) -> dict[str, Numbers]:
        """The voice columns of rows that are groups of segments."""
        speech_s = segments.sum(self._duration_s)
        frames = Groups(segments.index[self.tracks.segment], segments.size)
        return {
            "overlap_fraction": ratio(segments.sum(self._overlapped_s), speech_s),
            **self.summariser.full(frames, speech_s),
            "arousal": np.full(segments.size, np.nan),
        }

    def _names(self, speakers: Indices) -> list[str]:
        names = [tier.name for tier in self.annotation.speakers]
        return [names[speaker] for speaker in speakers]

    @cached_property
    def _duration_s(self) -> Numbers:
        return np.diff(self.floor.spans).ravel()

    @cached_property
    def _overlapped_s(self) -> Numbers:
        overlapped_s = np.zeros(len(self.floor.spans))
        for speaker in range(len(self.annotation.speakers)):
            others = speech(self.annotation, but=speaker)
            own = self.floor.speaker == speaker
            overlapped_s[own] = covered_s(others, self.floor.spans[own])
        return overlapped_s

    @cached_property
    def _checked(self) -> NDArray[np.bool_]:
        return np.array([segment.checked for segment in self.floor.sources], bool)

    @cached_property
    def _interrupts(self) -> NDArray[np.bool_]:
        return self.floor.latency_s.round(6) < 0

    @cached_property
    def _silences(self) -> Silences:
        return find_silences(self.floor)

    @property
    def _at_backchannel(self) -> NDArray[np.bool_]:
        found, backchannel = self._silences, self.floor.backchannel
        inside = covered_s(union(self.floor.spans[backchannel]), found.spans) > 1e-9
        return inside | backchannel[found.before] | backchannel[found.after]


def _times(spans: Spans) -> dict[str, Numbers]:
    return {"start_s": spans[:, 0], "end_s": spans[:, 1], "duration_s": np.diff(spans).ravel()}
