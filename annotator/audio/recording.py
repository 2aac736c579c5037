"""A recording: one or more files seen as channels on one clock."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from annotator.audio.decode.readers import open_file
from annotator.audio.source import MOST_FILES, Samples, combined_fingerprint
from annotator.audio.sync.arrangement import arrange
from annotator.audio.track import Track, session_length_s
from annotator.errors import AnnotatorError
from annotator.file_names import FileState
from annotator.model.settings import Files
from annotator.progress import Progress, part, silent


@dataclass(frozen=True)
class Recording:
    """A handle on a session's files that reads any time range on demand.

    It holds no audio, can be pickled, and can be read from several threads at once.
    """

    paths: tuple[Path, ...]
    rate_hz: int
    """The sample rate of the first file."""
    duration_s: float
    channels: tuple[int, ...]
    """The channels that `read` returns, counted from 0 over all the files."""
    tracks: tuple[Track, ...] = field(repr=False, compare=False)
    sounds: tuple[str, ...] = ()
    """The fingerprint of each file's sound."""
    states: tuple[FileState, ...] = field(default=(), repr=False, compare=False)
    """The files as they were when they were opened."""

    @property
    def fingerprint(self) -> str:
        """A digest of its sound, whatever the files' tags, names and order."""
        return combined_fingerprint(self.sounds)

    def require_unchanged(self) -> None:
        """Refuse to go on if a file was replaced since it was opened."""
        for state, sound in zip(self.states, self.sounds, strict=True):
            now = FileState.of(state.path)
            if now != state and (
                now.size_bytes != state.size_bytes or _sound_of(state.path) != sound
            ):
                raise AnnotatorError(
                    f"{state.path} was changed, moved or replaced while it was being read, so "
                    "nothing was written. Start again once it is in place."
                )

    @property
    def stem(self) -> str:
        return self.paths[0].stem

    @property
    def channel_names(self) -> tuple[str, ...]:
        """A name for every channel of the files, selected or not, indexed by channel number."""
        several = len({track.source.name for track in self.tracks}) > 1
        return tuple(
            f"Channel {channel + 1}" + (f" ({track.source.name})" if several else "")
            for track, channels in self.track_channels()
            for channel in channels
        )

    @property
    def is_call(self) -> bool:
        """Whether its files are tracks that hear nothing of each other."""
        return any(track.of_call for track in self.tracks)

    @property
    def has_picture(self) -> bool:
        return any(track.source.has_picture for track in self.tracks)

    def track_channels(self) -> Iterator[tuple[Track, range]]:
        """Yield each track with the numbers of its channels."""
        first = 0
        for track in self.tracks:
            yield track, range(first, first + track.source.channel_count)
            first += track.source.channel_count

    def select(self, channels: Sequence[int]) -> Self:
        """Return the recording with only these channels, counted from 0 over all the files."""
        count = sum(track.source.channel_count for track in self.tracks)
        if not channels:
            raise AnnotatorError("Choose at least one channel.")
        for channel in channels:
            if not 0 <= channel < count:
                raise AnnotatorError(
                    f"There is no channel {channel + 1}: the recording has only {count}."
                )
        return replace(self, channels=tuple(channels))

    def read(self, start_s: float, end_s: float, *, rate_hz: int | None = None) -> Samples:
        """Return samples round(start_s * rate) up to round(end_s * rate), zero outside the file."""
        rate_hz = rate_hz or self.rate_hz
        first, last = round(start_s * rate_hz), round(end_s * rate_hz)
        if len(self.tracks) == 1:
            return self.tracks[0].read(first, last, self.channels, rate_hz)
        out = np.zeros((len(self.channels), max(last - first, 0)), np.float32)
        low, high = max(first, 0), min(last, round(self.duration_s * rate_hz))
        for track, own in self.track_channels():
            rows = [row for row, channel in enumerate(self.channels) if channel in own]
            if rows and low < high:
                channels = [own.index(self.channels[row]) for row in rows]
                out[rows, low - first : high - first] = track.read(low, high, channels, rate_hz)
        return out


def open_recording(
    paths: Sequence[Path],
    *,
    files: Files | None = None,
    length_s: float | None = None,
    progress: Progress = silent,
) -> Recording:
    """Open the files of one session, with all their channels, on the first file's clock.

    `files` and `length_s` say how several files belong together. See `arrange`.
    """
    paths = tuple(map(Path, paths))
    if not 1 <= len(paths) <= MOST_FILES:
        raise AnnotatorError(f"A recording has from 1 to {MOST_FILES} files, not {len(paths)}.")
    states = tuple(FileState.of(path.absolute()) for path in paths)
    sources = [
        open_file(path, part(progress, 0.2 * number / len(paths), 0.2 * (number + 1) / len(paths)))
        for number, path in enumerate(paths)
    ]
    tracks = arrange(sources, files, length_s, part(progress, 0.2, 1))
    channels = tuple(range(sum(track.source.channel_count for track in tracks)))
    sounds = tuple(source.fingerprint() for source in sources)
    return Recording(
        paths, sources[0].rate_hz, session_length_s(tracks), channels, tuple(tracks), sounds, states
    )


def _sound_of(path: Path) -> str:
    """Return a file's fingerprint, or an empty string if it cannot be opened."""
    with suppress(AnnotatorError):
        return open_file(path, silent).fingerprint()
    return ""
