"""Sound on one recorder's clock that can be read from anywhere: a file, or several put together."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from math import gcd
from typing import NamedTuple, Self

import numpy as np
import soxr
from numpy.typing import NDArray

from annotator.errors import AnnotatorError


@dataclass(frozen=True)
class Issue:
    """Something that may hurt the result, and what to do about it. Both are plain sentences."""

    problem: str
    advice: str

    def __str__(self) -> str:
        return f"{self.problem} {self.advice}"


type Samples = NDArray[np.float32]
"""Audio shaped (channels, samples), full scale at 1."""

FILTER_REACH = 160
"""How far soxr's filter reaches to each side, in samples at the lower of its two rates."""
BLOCK_S = 30
"""Longer spans are resampled piece by piece, so that memory goes to the result alone."""
FINGERPRINT_PLACES = 16
FINGERPRINT_FRAMES = 2**12
"""Stored fingerprints depend on these two numbers."""

LONGEST_S = 24 * 3600
MOST_CHANNELS = 32
MOST_FILES = 256
LOWEST_RATE_HZ = 4_000
HIGHEST_RATE_HZ = 384_000


class Timecode(NamedTuple):
    """When a file starts by its recorder's own clock."""

    start_s: float
    date: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Source(ABC):
    """The interface of all readers. A subclass only has to `fill` an array with samples."""

    name: str
    rate_hz: int
    channel_count: int
    frames: int
    issues: tuple[Issue, ...] = ()
    timecode: Timecode | None = None
    size_bytes: int = 0
    has_picture: bool = False

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    @abstractmethod
    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        """Write the frames from `first` on into `out`, which is zero and ends within the sound."""

    def read(self, first: int, last: int, channels: Sequence[int], rate_hz: int) -> Samples:
        """Return samples `first` up to `last`, counted at `rate_hz`, zero outside the sound."""
        out = np.zeros((len(channels), max(last - first, 0)), np.float32)
        low, high = max(first, 0), min(last, -(-self.frames * rate_hz // self.rate_hz))
        if rate_hz != self.rate_hz:
            for start in range(low, high, BLOCK_S * rate_hz):
                end = min(start + BLOCK_S * rate_hz, high)
                self._resample(out[:, start - first : end - first], start, channels, rate_hz)
        elif low < high:
            self.fill(out[:, low - first : high - first], low, channels)
        return out

    def read_seconds(self, start_s: float, length_s: float, rate_hz: int) -> Samples:
        """Return `length_s` seconds of all the channels."""
        first = round(start_s * rate_hz)
        last = first + round(length_s * rate_hz)
        return self.read(first, last, range(self.channel_count), rate_hz)

    def fingerprint(self) -> str:
        """Return a digest of the sound, which no tag, name or lossless conversion changes.

        It covers the rate, the channel count, the length, and an excerpt from each sixteenth of the
        sound. Each excerpt starts where digital silence ends, so that tracks which are silent
        nearly everywhere still differ. Sessions store the digest, so it must never change.
        """
        digest = hashlib.sha256(f"{self.rate_hz} {self.channel_count} {self.frames}".encode())
        edges = [self.frames * n // FINGERPRINT_PLACES for n in range(FINGERPRINT_PLACES + 1)]
        for start, end in pairwise(edges):
            with suppress(AnnotatorError):  # Damage is reported when someone needs that passage.
                if (first := self._first_change(start, end)) is not None:
                    samples = self._read_frames(first, min(first + FINGERPRINT_FRAMES, end))
                    samples += 0.0  # Turns -0.0 into 0.0.
                    digest.update(f" {first} ".encode() + samples.astype("<f4").tobytes())
        return digest.hexdigest()[:16]

    def _first_change(self, start: int, end: int) -> int | None:
        """Return the first frame before `end` that differs from frame `start` in any channel."""
        size = FINGERPRINT_FRAMES
        while start < end - 1:
            samples = self._read_frames(start, min(start + size, end))
            if (changed := (samples != samples[:, :1]).any(axis=0)).any():
                return start + int(changed.argmax())
            start, size = start + size - 1, min(4 * size, 64 * FINGERPRINT_FRAMES)
        return None

    def _read_frames(self, first: int, last: int) -> Samples:
        return self.read(first, last, range(self.channel_count), self.rate_hz)

    def _resample(self, out: Samples, first: int, channels: Sequence[int], rate_hz: int) -> None:
        # Starting at an instant where both rates have a sample makes adjacent reads join.
        common = gcd(rate_hz, self.rate_hz)
        ours, theirs = self.rate_hz // common, rate_hz // common
        margin = FILTER_REACH * -(-rate_hz // self.rate_hz)
        low, high = (first - margin) // theirs, (first + out.shape[1] + margin) // theirs + 1
        native = self.read(low * ours, high * ours, channels, self.rate_hz)
        for row, samples in zip(out, native, strict=True):
            resampled = soxr.resample(samples, self.rate_hz, rate_hz)
            row[:] = resampled[first - low * theirs :][: len(row)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Joined(Source):
    """A recorder's consecutive parts, which have the same rate and channels."""

    parts: tuple[Source, ...]

    @classmethod
    def of(cls, parts: Sequence[Source]) -> Self:
        return cls(
            name=parts[0].name,
            rate_hz=parts[0].rate_hz,
            channel_count=parts[0].channel_count,
            frames=sum(part.frames for part in parts),
            issues=tuple(issue for part in parts for issue in part.issues),
            timecode=parts[0].timecode,
            has_picture=any(part.has_picture for part in parts),
            parts=tuple(parts),
        )

    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        for part in self.parts:
            low, high = max(first, 0), min(first + out.shape[1], part.frames)
            if low < high:
                part.fill(out[:, low - first : high - first], low, channels)
            first -= part.frames


@dataclass(frozen=True, kw_only=True, eq=False)
class Stacked(Source):
    """The sound tracks of one video, as the channels of one source at the first track's rate."""

    tracks: tuple[Source, ...]

    @classmethod
    def of(cls, tracks: Sequence[Source]) -> Self:
        first = tracks[0]
        return cls(
            name=first.name,
            rate_hz=first.rate_hz,
            channel_count=sum(track.channel_count for track in tracks),
            frames=round(max(track.duration_s for track in tracks) * first.rate_hz),
            issues=tuple(dict.fromkeys(each for track in tracks for each in track.issues)),
            timecode=first.timecode,
            has_picture=first.has_picture,
            tracks=tuple(tracks),
        )

    def fingerprint(self) -> str:
        return combined_fingerprint(track.fingerprint() for track in self.tracks)

    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        lowest = 0
        for track in self.tracks:
            own = range(lowest, lowest := lowest + track.channel_count)
            if rows := [row for row, channel in enumerate(channels) if channel in own]:
                wanted = [own.index(channels[row]) for row in rows]
                out[rows] = track.read(first, first + out.shape[1], wanted, self.rate_hz)


def combined_fingerprint(fingerprints: Iterable[str]) -> str:
    """Return one digest for several sounds, whatever their order. A single one stays as it is."""
    first, *rest = ordered = sorted(fingerprints)
    return hashlib.sha256(" ".join(ordered).encode()).hexdigest()[:16] if rest else first


def silence_invalid(samples: Samples) -> None:
    """Set to zero, in place, the samples that are NaN or far beyond any converter's range."""
    ceiling = 1e5
    if not (samples.min(initial=0) > -ceiling and samples.max(initial=0) < ceiling):
        samples[~(np.abs(samples) < ceiling)] = 0


def require_within_limits(name: str, rate_hz: int, channel_count: int, frames: float = 0) -> None:
    """Raise an error if a recording, called `name` in the message, is past a limit."""
    if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
        raise AnnotatorError(
            f"{name} claims a sample rate of {rate_hz:,} Hz, and may be damaged. "
            f"The limits are {LOWEST_RATE_HZ:,} and {HIGHEST_RATE_HZ:,} Hz."
        )
    if not 1 <= channel_count <= MOST_CHANNELS:
        raise AnnotatorError(
            f"{name} claims {channel_count:,} channels. From 1 to {MOST_CHANNELS} can be read."
        )
    if frames / rate_hz > LONGEST_S:
        raise AnnotatorError(
            f"{name} claims to last {frames / rate_hz / 3600:,.1f} hours. "
            f"The limit is {LONGEST_S // 3600} hours."
        )
