"""Deciding which files are a recorder's consecutive parts and which are other microphones.

Each decision rests on evidence that cannot be chance, or on what a person has said.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from annotator.audio.source import Issue, Joined, Source, require_within_limits
from annotator.audio.sync.alignment import align, equally_long, shared_clock_score
from annotator.audio.sync.coarse_offset import (
    FRAME_HZ,
    CallStart,
    Levels,
    find_call_start,
    measure_levels,
    shifted,
    talking,
)
from annotator.audio.sync.continuity import (
    LEAST_MARGIN,
    can_follow,
    continuity,
    follows,
    in_counting_order,
)
from annotator.audio.track import Track, session_length_s
from annotator.errors import AnnotatorError
from annotator.model.clock import ClockPiece
from annotator.model.settings import Files
from annotator.model.spans import clock
from annotator.progress import Progress, part

type Parts = tuple[Source, ...]
"""The consecutive files that one recorder wrote for the same microphones."""

SURELY_STEADY = 0.75
LEAST_LIFE_DB = 3.0
SAME_LENGTH_S = 2.0


class UnknownArrangement(AnnotatorError):
    """A person has to say how the files belong together."""

    def __init__(self, cause: str, *, may_be_parts: bool) -> None:
        super().__init__(
            f"{cause} If they are one session, add --files microphones (recorded at the same "
            f"time){' or --files parts (one after the other)' * may_be_parts}."
        )
        self.cause, self.may_be_parts = cause, may_be_parts


def arrange(
    sources: Sequence[Source], files: Files | None, length_s: float | None, progress: Progress
) -> list[Track]:
    """Return a track for each microphone or recorder, on the clock of the first file.

    `files` is what a person says they are. Without it, `length_s`, the length of earlier work on
    these files, tells how they were arranged then.
    """
    if len(sources) == 1:
        return [Track(sources[0])]
    arranger = _Arranger(in_counting_order(sources), progress)
    for tried in (None, *Files) if length_s and not files else ():
        with suppress(UnknownArrangement, _NotParts):
            tracks = arranger.tracks(tried)
            if abs(session_length_s(tracks) - (length_s or 0)) < SAME_LENGTH_S:
                return tracks
    return arranger.tracks(files)


class _NotParts(AnnotatorError):
    """Files that were said to be parts differ in their format."""


@dataclass
class _Arranger:
    """Arranges one set of files. It caches comparisons, since each reads the files through."""

    sources: Sequence[Source]
    progress: Progress
    _levels: dict[Source, Levels] = field(default_factory=dict)
    _alignments: dict[tuple[Parts, Parts], Track | None] = field(default_factory=dict)

    def tracks(self, files: Files | None) -> list[Track]:
        """Group the files into recorders, and place each recorder on the first one's clock."""
        recorders: list[Parts] = []
        for source in self.sources:
            self.progress(len(self._levels) / len(self.sources), "Comparing the files")
            index = (
                None
                if files is Files.MICROPHONES
                else self._continued_recorder(recorders, source, files)
            )
            if index is None:
                recorders.append((source,))
            else:
                recorders[index] += (source,)
            longest_s = max(sum(each.duration_s for each in parts) for parts in recorders)
            channels = sum(parts[0].channel_count for parts in recorders)
            rate_hz = source.rate_hz
            require_within_limits("The recording", rate_hz, channels, longest_s * rate_hz)
        if files is not Files.MICROPHONES:
            recorders = self._join_heard_in_turn(recorders)
        return self._place(recorders, files)

    def _continued_recorder(
        self, recorders: list[Parts], source: Source, files: Files | None
    ) -> int | None:
        """Return the index of the recorder whose next part this file is, if there is one."""
        fits = can_follow if files is Files.PARTS else follows
        candidates = [index for index, parts in enumerate(recorders) if fits(parts[-1], source)]

        def closeness(index: int) -> tuple[bool, float]:
            last = recorders[index][-1]
            similarity = SequenceMatcher(None, last.name, source.name).ratio()
            return continuity(last, source) > LEAST_MARGIN, similarity

        for index in (
            sorted(candidates, key=closeness, reverse=True) if candidates[1:] else candidates
        ):
            track = self._aligned(recorders[index], (source,))
            length_s = sum(each.duration_s for each in recorders[index])
            if not track or track.shared_s(length_s) < min(length_s, source.duration_s) / 2:
                if files is None:
                    self._require_no_call(recorders[index], source)
                return index
        return None

    def _require_no_call(self, parts: Parts, source: Source) -> None:
        """Refuse to guess where `part1` and `part2` may be a call's two participants."""
        start = self._call_starts(parts, [(source,)]).get((source,))
        if start and start.exact and continuity(parts[-1], source) <= LEAST_MARGIN:
            raise UnknownArrangement(
                f"{parts[-1].name} and {source.name} are marked as consecutive parts, but they "
                "take turns like the tracks of a call.",
                may_be_parts=True,
            )

    def _join_heard_in_turn(self, recorders: list[Parts]) -> list[Parts]:
        """Join files that the first or the longest recorder heard one after the other."""
        if len(recorders) < 3:
            return recorders
        longest = max(recorders, key=lambda parts: _joined(parts).duration_s)
        for witness in recorders[0], longest:
            heard = {each: self._aligned(witness, each) for each in recorders if each != witness}
            spans_s = {
                parts: (track.pieces[0].start_s, track.pieces[-1].end_s)
                for parts, track in heard.items()
                if track and track.pieces
            }
            for one, other in combinations(sorted(spans_s, key=spans_s.__getitem__), 2):
                in_turn = spans_s[one][1] < spans_s[other][0] + SAME_LENGTH_S
                if in_turn and can_follow(one[0], other[0]):
                    rest = [each + other * (each is one) for each in recorders if each != other]
                    return self._join_heard_in_turn(rest)
            if all(heard.values()):
                break
        return recorders

    def _place(self, recorders: list[Parts], files: Files | None) -> list[Track]:
        """Place each recorder by the sound that it shares with the first, or else as in a call."""
        first = recorders[0]
        tracks = {first: Track(_joined(first))}
        tracks |= {
            parts: track
            for parts in recorders[1:]
            if (track := self._place_by_sound(parts, recorders))
        }
        waiting = [parts for parts in recorders if parts not in tracks]
        if waiting and files is Files.PARTS:
            raise _NotParts(
                f"{first[0].name} and {waiting[0][0].name} cannot be parts of one recording: they "
                "differ in their sample rate or their number of channels."
            )
        starts = self._call_starts(first, waiting)
        for parts in waiting:
            start = starts.get(parts)
            if files is None and not (start and start.exact):
                raise self._unplaced_error(first, parts, start)
            tracks[parts] = _call_track(_joined(parts), start or CallStart(0, exact=True))
        return [tracks[parts] for parts in recorders]

    def _place_by_sound(self, parts: Parts, recorders: list[Parts]) -> Track | None:
        """Return the track of a recorder that heard the same as the first, or of a dead input."""
        if track := self._aligned(recorders[0], parts):
            return track
        source = _joined(parts)
        if equally_long(_joined(recorders[0]), source):
            if self._is_dead(parts):
                return Track(source)
            if self._is_dead(recorders[0]):
                live = next(other for other in recorders if not self._is_dead(other))
                return Track(source) if live is parts else self._aligned(live, parts)
        return None

    def _call_starts(self, first: Parts, waiting: list[Parts]) -> dict[Parts, CallStart]:
        """Return the start of each track that takes turns with those placed before it."""
        starts: dict[Parts, CallStart] = {}
        if not waiting:
            return starts
        ours, talk = _joined(first), talking(self._levels_of(first))
        for parts in waiting * 2:  # two listeners may take turns only with a third
            theirs, own = _joined(parts), talking(self._levels_of(parts))
            likely_s = [0.0, ours.duration_s - theirs.duration_s]  # they start, or end, together
            if ours.timecode and theirs.timecode:
                likely_s.append(theirs.timecode.start_s - ours.timecode.start_s)
            if parts not in starts and (start := find_call_start(talk, own, likely_s)):
                starts[parts] = start
                talk = talk | shifted(own, round(start.time_s * FRAME_HZ), len(talk))
        return starts

    def _unplaced_error(
        self, first: Parts, parts: Parts, start: CallStart | None
    ) -> AnnotatorError:
        """Explain why a recorder could not be placed, and what a person can do about it."""
        one, other = first[0], parts[0]
        if start:
            return UnknownArrangement(
                f"{one.name} and {other.name} seem to be tracks of one call that start about "
                f"{clock(abs(start.time_s))} apart. Nothing says exactly how far, so the pauses "
                "between their turns could be a second or two off.",
                may_be_parts=can_follow(one, other),
            )
        if follows(parts[-1], one):
            return AnnotatorError(f"{other.name} comes before {one.name}. Give the parts in order.")
        return UnknownArrangement(
            f"Cannot tell whether {one.name} and {other.name} belong together: they did not record "
            "the same sound, they do not take turns as in a call, and nothing shows that one goes "
            "on where the other stops.",
            may_be_parts=can_follow(one, other),
        )

    def _levels_of(self, parts: Parts) -> Levels:
        for source in parts:
            if source not in self._levels:
                done, count = len(self._levels), len(self.sources)
                step = part(self.progress, done / count, (done + 1) / count)
                self._levels[source] = measure_levels(source, step)
        return np.concatenate([self._levels[source] for source in parts])

    def _aligned(self, ours: Parts, theirs: Parts) -> Track | None:
        """Return their track on our clock, or None if they did not record the same sound."""
        if (ours, theirs) not in self._alignments:
            first, second = _joined(ours), _joined(theirs)
            track, steady = None, shared_clock_score(first, second)
            if steady <= SURELY_STEADY:
                levels = self._levels_of(ours), self._levels_of(theirs)
                done = len(self._levels) / len(self.sources)
                track = align(first, second, levels, part(self.progress, done, done))
            self._alignments[ours, theirs] = track or (Track(second) if steady else None)
        return self._alignments[ours, theirs]

    def _is_dead(self, parts: Parts) -> bool:
        """Return whether the level never moves, as with an input that has no microphone."""
        levels = self._levels_of(parts)
        tenths = np.add.reduceat(levels, np.arange(0, len(levels), 5))[:-1]
        if not len(tenths):
            return False
        usual, loud = np.quantile(tenths, [0.1, 0.98])
        return bool(loud <= usual * 10 ** (LEAST_LIFE_DB / 10))


def _call_track(source: Source, start: CallStart) -> Track:
    """Place one side of a call, with a warning if its start is only an estimate."""
    if not start.exact:
        estimate = Issue(
            f"{source.name} is placed by how the two take turns, so the pauses and overlaps "
            "between their turns may be a second or two off.",
            "Export a call's tracks so that they start together.",
        )
        source = replace(source, issues=(*source.issues, estimate))
    placing = ClockPiece(start.time_s, start.time_s + source.duration_s, -start.time_s, 0)
    return Track(source, (placing,) if start.time_s else (), of_call=True)


def _joined(parts: Parts) -> Source:
    return parts[0] if len(parts) == 1 else Joined.of(parts)
