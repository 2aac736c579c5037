"""Building the tables of segments, turns, silences, bins and speakers.

Numbers are grouped with pandas. People's text stays in lists, so that nothing can reinterpret it.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from annotator.measures import language
from annotator.measures.sessions import LONG_SILENCE_S
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import (
    Numbers,
    Table,
    as_table,
    means,
    numbers,
    prefixes,
    ratio,
    totals,
)
from annotator.measures.turns import Floor, find_silences, others_speech
from annotator.measures.voice.frames import FORMANTS
from annotator.measures.voice.summary import Summariser, audible, by_row, hf500
from annotator.measures.voice.tracks import VoiceFrames
from annotator.model.annotation import Kind, Tier
from annotator.model.coding import coders, leading_coders
from annotator.model.exclusion import Redacted
from annotator.model.spans import Indices, Spans, covered_s, union

LABEL_COLUMNS = {
    "codes": (Kind.CODES,),
    "notes": (Kind.NOTES,),
    "other_tiers": (Kind.OTHER, Kind.POINTS),
}


class Tabulator:
    """Makes each table. Arousal is left empty, for `rescore` to fill from a baseline."""

    def __init__(
        self,
        annotation: Redacted,
        floor: Floor,
        voices: VoiceFrames,
        settings: MeasureSettings,
        dictionary: language.Dictionary | None,
    ) -> None:
        self._annotation, self._floor, self._voices = annotation, floor, voices
        self._dictionary = dictionary
        self._summariser = Summariser(voices.frames, voices.duration_s)
        self._silences = find_silences(floor)
        self._duration_s = _durations_s(floor.spans)
        self._checked = np.array([segment.checked for segment in floor.sources], bool)
        self._interrupts = (overlap_s := -floor.latency_s.round(6)) > 0
        self._interrupts &= overlap_s >= settings.interruption_s

    def segments(self) -> Table:
        floor, count = self._floor, len(self._floor.spans)
        whole_s = np.array([segment.duration_s for segment in floor.sources])
        return as_table(
            {
                "speaker": self._names(floor.speaker),
                "segment": np.arange(count) + 1,
                **_times(floor.spans),
                "turn": [turn + 1 if turn >= 0 else None for turn in floor.turn.tolist()],
                "backchannel": floor.backchannel,
                "truncated": self._duration_s < whole_s - 1e-9,
                **self._voice(np.arange(count), count),
                **self._language(np.arange(count), count, None),
                "checked": self._checked,
                "confidence": np.array([segment.confidence for segment in floor.sources], float),
                "label": [segment.text for segment in floor.sources],
                **self._labels(floor.spans),
            }
        )

    def turns(self) -> Table:
        floor, spans, count = self._floor, self._floor.turn_spans, len(self._floor.first)
        speech_s = totals(self._duration_s, floor.turn, count)
        voice = self._voice(floor.turn, count)
        segments = by_row(pd.DataFrame({"checked": self._checked}), floor.turn, count)
        # A backchannel falls to the turn that began last before it.
        received = np.maximum.accumulate(floor.turn)[floor.backchannel]
        labels: list[list[str]] = [[] for _ in spans]
        for turn, segment in zip(floor.turn, floor.sources, strict=True):
            if turn >= 0 and segment.text:
                labels[turn].append(segment.text)
        return as_table(
            {
                "speaker": self._names(floor.speaker[floor.first]),
                "turn": np.arange(count) + 1,
                **_times(spans),
                "speech_s": speech_s,
                "first_segment": floor.first + 1,
                "last_segment": floor.last + 1,
                "segments": segments.size(),
                "backchannels_received": np.bincount(received, minlength=count),
                "latency_s": floor.latency_s,
                "interruption": self._interrupts,
                **voice,
                "speech_rate_hz": voice["syllable_rate_hz"] * speech_s / _durations_s(spans),
                **self._language(floor.turn, count, self._dictionary),
                "checked": segments["checked"].all(),
                "label": [" ".join(texts) for texts in labels],
                **self._labels(spans),
            }
        )

    def silences(self) -> Table:
        floor, found = self._floor, self._silences
        inside = covered_s(union(floor.spans[floor.backchannel]), found.spans) > 1e-9
        beside = floor.backchannel[found.before] | floor.backchannel[found.after]
        return as_table(
            {
                "kind": found.kinds.tolist(),
                **_times(found.spans),
                "speaker_before": self._names(floor.speaker[found.before]),
                "speaker_after": self._names(floor.speaker[found.after]),
                "speaker_change": found.speaker_change,
                "at_backchannel": inside | beside,
                "long": ~found.overlap & (_durations_s(found.spans).round(6) >= LONG_SILENCE_S),
                **self._labels(found.spans),
            }
        )

    def bins(self, bins: Spans, analysed: Spans) -> Table:
        floor, count = self._floor, len(bins)
        analysed_s = covered_s(analysed, bins).round(9)
        columns: dict[str, Any] = {
            "bin": np.arange(count) + 1,
            "start_s": bins[:, 0],
            "end_s": bins[:, 1],
            "excluded_fraction": 1 - analysed_s / _durations_s(bins),
        }
        rows = np.searchsorted(bins[:, 0], self._voices.frames["time_s"], "right") - 1
        owners = floor.speaker[self._voices.segment]
        for who, prefix in enumerate(prefixes([tier.name for tier in self._annotation.speakers])):
            own = {
                "speech_fraction": ratio(covered_s(union(floor.speech_of(who)), bins), analysed_s),
                **self._summariser.brief(np.where(owners == who, rows, -1), count),
                "arousal": [None] * count,
            }
            columns |= {prefix + name: values for name, values in own.items()}
        return as_table(columns | self._labels(bins))

    def speakers(self, analysed_s: float, channels: tuple[int, ...]) -> Table:
        floor, found, profiles = self._floor, self._silences, self._voices.profiles
        count, holders = len(profiles), floor.speaker[floor.first]
        talk_s = totals(self._duration_s, floor.speaker, count)
        checked_s = totals(self._duration_s * self._checked, floor.speaker, count)
        each_turn = pd.DataFrame(
            {
                "duration_s": _durations_s(floor.turn_spans),
                "latency_s": floor.latency_s,
                "interrupts": self._interrupts,
                "interrupted": np.roll(self._interrupts, -1),
            }
        )
        turns = by_row(each_turn, holders, count)
        segments = by_row(pd.DataFrame({"backchannel": floor.backchannel}), floor.speaker, count)
        turn_words = self._language(floor.turn, len(holders), None)["words"]
        floor_hz, usual_hz, ceiling_hz = np.array([p.pitch_range_hz for p in profiles], float).T
        pausing = np.where(found.kinds == "pause", floor.speaker[found.before], -1)
        pauses = by_row(pd.DataFrame(_times(found.spans)), pausing, count)
        return as_table(
            {
                "speaker": self._names(np.arange(count)),
                "analysed_s": np.full(count, analysed_s),
                "talk_time_s": talk_s,
                "talk_share": talk_s / talk_s.sum(),
                "segments": segments.size(),
                "turns": turns.size(),
                "turn_median_s": turns["duration_s"].median(),
                "turn_mean_s": means(each_turn["duration_s"], holders, count),
                "backchannels": segments["backchannel"].sum(),
                "interruptions": turns["interrupts"].sum(),
                "interrupted": turns["interrupted"].sum(),
                "latency_median_s": turns["latency_s"].median(),
                "latency_mean_s": means(floor.latency_s, holders, count),
                "pauses": pauses.size(),
                "pause_median_s": pauses["duration_s"].median(),
                **self._voice(floor.speaker, count),
                "arousal_baseline": [None] * count,
                **self._language(floor.speaker, count, self._dictionary, diversity=True),
                "words_per_turn": means(numbers(turn_words), holders, count),
                "checked_fraction": ratio(checked_s, talk_s),
                "channel": [channels[p.row] + 1 if channels else None for p in profiles],
                "snr_db": np.array([profile.snr_db for profile in profiles]),
                "pitch_floor_hz": floor_hz,
                "pitch_usual_ceiling_hz": usual_hz,
                "pitch_ceiling_hz": ceiling_hz,
                "formant_ceiling_hz": np.array([each.formant_ceiling_hz for each in profiles]),
            }
        )

    def frames(self) -> Table:
        """Return a row for each frame that was measured, in order of time."""
        order = np.argsort(self._voices.frames["time_s"], kind="stable")
        frames, segment = self._voices.frames[order], self._voices.segment[order]
        voiced = np.where(np.isnan(frames["f0_hz"]), np.nan, 1)
        return as_table(
            {
                "speaker": self._names(self._floor.speaker[segment]),
                "segment": segment + 1,
                "time_s": frames["time_s"].round(4),
                "f0_hz": frames["f0_hz"].astype(float).round(2),
                "intensity_db": audible(frames["intensity_db"].astype(float)).round(2),
                "hf500": (voiced * hf500(frames["high"], frames["low"])).round(4),
                **{name: frames[name].astype(float).round(1) for name in FORMANTS},
                "syllable": frames["nucleus"],
                "separated": frames["separated"],
            }
        )

    def voice_in(self, spans: Spans, speaker: int) -> dict[str, Numbers]:
        """Return a speaker's talk time and voice measures in each span. Spans may overlap."""
        voices = self._voices
        own = np.flatnonzero(self._floor.speaker[voices.segment] == speaker)
        own = own[np.argsort(voices.frames["time_s"][own], kind="stable")]
        edges = np.searchsorted(voices.frames["time_s"][own], spans)
        chosen = np.concatenate([own[:0], *(own[first:stop] for first, stop in edges)])
        rows = np.repeat(np.arange(len(spans)), np.diff(edges).ravel())
        speech_s = covered_s(union(self._floor.speech_of(speaker)), spans)
        found = Summariser(voices.frames[chosen], voices.duration_s[chosen]).full(rows, speech_s)
        return {"speech_s": speech_s} | {name: found[name].to_numpy() for name in found}

    def _voice(self, rows: Indices, count: int) -> dict[str, Any]:
        """Return the voice columns of `count` rows, given each segment's row or -1."""
        speech_s = totals(self._duration_s, rows, count)
        return {
            "overlap_fraction": ratio(totals(self._overlapped_s, rows, count), speech_s),
            **self._summariser.full(rows[self._voices.segment], speech_s),
            "arousal": [None] * count,
        }

    def _language(
        self,
        rows: Indices,
        count: int,
        dictionary: language.Dictionary | None,
        *,
        diversity: bool = False,
    ) -> dict[str, Any]:
        """Return the columns of what was said, given each segment's row or -1."""
        found = language.columns(
            self._floor.sources, self._duration_s, rows, count, dictionary, diversity=diversity
        )
        return found | {
            name: [None if np.isnan(each) else int(each) for each in found[name]]
            for name in ("words", "questions")
        }

    @cached_property
    def _overlapped_s(self) -> Numbers:
        floor = self._floor
        overlapped_s = np.zeros(len(floor.spans))
        for who in range(len(self._annotation.speakers)):
            others = others_speech(self._annotation, who)
            overlapped_s[floor.speaker == who] = covered_s(others, floor.speech_of(who))
        return overlapped_s

    def _names(self, speakers: Indices) -> list[str]:
        names = [tier.name for tier in self._annotation.speakers]
        return [names[speaker] for speaker in speakers]

    def _labels(self, rows: Spans) -> dict[str, list[str]]:
        """Return the columns of what people wrote on other tiers during each row."""
        columns, leading = {}, leading_coders(coders(self._annotation))
        for column, kinds in LABEL_COLUMNS.items():
            found: list[dict[str, None]] = [{} for _ in rows]
            for tier in self._annotation.tiers:
                if tier.kind in kinds and (tier.kind is not Kind.CODES or tier.coder in leading):
                    prefix = f"{tier.name}: " if column == "other_tiers" else ""
                    for row, text in _matches(tier, rows):
                        found[row][prefix + text] = None
            columns[column] = ["; ".join(texts) for texts in found]
        return columns


def _matches(tier: Tier, rows: Spans) -> list[tuple[int, str]]:
    """Pair rows with the labels that share at least half of the shorter of the two with them."""
    firsts = np.searchsorted(tier.spans[:, 1], rows[:, 0], "left")
    stops = np.searchsorted(tier.spans[:, 0], rows[:, 1], "left")
    matches = []
    for row in np.flatnonzero(stops > firsts):
        start_s, end_s = rows[row]
        for label in tier.segments[firsts[row] : stops[row]]:
            shared_s = min(end_s, label.end_s) - max(start_s, label.start_s)
            if label.text.strip() and 2 * shared_s >= min(end_s - start_s, label.duration_s) - 1e-9:
                matches.append((int(row), label.text))
    return matches


def _times(spans: Spans) -> dict[str, Numbers]:
    return {"start_s": spans[:, 0], "end_s": spans[:, 1], "duration_s": _durations_s(spans)}


def _durations_s(spans: Spans) -> Numbers:
    return spans[:, 1] - spans[:, 0]
