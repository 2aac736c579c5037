"""Reading MP3, Ogg, M4A, WMA and the sound of videos, from any place and exact to the sample."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Self, cast

import av
import numpy as np
from av.container import InputContainer

from annotator.audio.decode.packet_index import (
    MPEG_STREAMS,
    PacketIndex,
    decode,
    form_of,
    index_packets,
    open_container,
    packets,
    picture_streams,
)
from annotator.audio.decode.signatures import (
    codec_error,
    cut_short_issue,
    format_change_error,
    not_audio_error,
    read_error,
)
from annotator.audio.source import (
    Samples,
    Source,
    Stacked,
    Timecode,
    require_within_limits,
    silence_invalid,
)
from annotator.errors import AnnotatorError
from annotator.file_names import FileState
from annotator.progress import Progress

WARM_UP_S = 0.3
"""A packet depends on those before it, so decoding starts this much early."""
WARM_UP_PACKETS = 3
UNINDEXED = ("mp3", "aac", *MPEG_STREAMS)
"""These are sought by byte: by time, FFmpeg would scan them, or trust stamps that may restart."""
LONGEST_GLITCH_S = 0.25
"""Packets that cannot be decoded are read as silence up to this much in one read."""
LONGEST_SILENT_END_S = 10
"""A transport stream that runs on for longer than this after its sound ends is refused."""
TRUST_S = 1.0
"""A compressed file may differ this much from its header's length without being damaged."""
INDEXES_KEPT = 8

_indexes: dict[tuple[FileState, int], PacketIndex] = {}
"""The latest indexes are kept, since a file is opened to identify it and again to read it."""


class _ContainerPool:
    """The open containers that no thread is using. A copy in another process starts empty."""

    def __init__(self) -> None:
        self._by_process: dict[int, list[InputContainer]] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def __del__(self) -> None:
        for container in self._by_process.get(os.getpid(), []):
            container.close()

    @contextmanager
    def borrow(self, path: Path, stream_index: int) -> Iterator[InputContainer]:
        """Lend a container to one thread, opening another if none is idle."""
        idle = self._by_process.setdefault(os.getpid(), [])
        try:
            container = idle.pop()
        except IndexError:
            container = open_container(path, stream_index)
        try:
            yield container
        finally:
            idle.append(container)


@dataclass(frozen=True, kw_only=True, eq=False)
class CompressedStream(Source):
    """One sound stream of a file that FFmpeg decodes."""

    path: Path
    format_name: str
    stream_index: int
    index: PacketIndex
    pool: _ContainerPool = field(default_factory=_ContainerPool)

    def fingerprint(self) -> str:
        return self.index.fingerprint or super().fingerprint()

    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        starts = self.index.starts
        warm = int(np.searchsorted(starts, first - WARM_UP_S * self.rate_hz)) - WARM_UP_PACKETS
        try:
            with self.pool.borrow(self.path, self.stream_index) as container:
                if found := self._seek(container, warm):
                    self._decode(*found, out, first, channels)
                    return
            # Only a decoder that has just been opened trims the start as it did for the index.
            with open_container(self.path, self.stream_index) as container:
                self._decode(packets(container, self.stream_index), 0, out, first, channels)
        except (av.FFmpegError, OSError) as error:
            raise read_error(self.name, first / self.rate_hz) from error

    def _seek(
        self, container: InputContainer, number: int
    ) -> tuple[Iterator[av.Packet], int] | None:
        """Seek to packet `number` or a little before it.

        Return the packets from there on and the number of the first, or None if decoding has to
        start from the beginning.
        """
        places, back = self.index.places, 1
        while (aim := int(np.searchsorted(places, places[max(number, 0)])) - back) > 0:
            back *= 4
            try:
                if container.format.name in UNINDEXED:
                    container.seek(int(places[aim]), unsupported_byte_offset=True)
                else:
                    stream = container.streams[self.stream_index]
                    container.seek(int(self.index.stamps[aim]), stream=stream)
            except av.FFmpegError:
                continue
            # A seek may land inside a page. The first packet of the next one is known for sure.
            following = packets(container, self.stream_index)
            landed = next(following, None)
            packet = landed and next(
                (p for p in following if p.pos not in (None, landed.pos)), None
            )
            if packet and packet.pos:
                found = int(np.searchsorted(places, packet.pos))
                if found <= number and places[found] == packet.pos:
                    return chain([packet], following), found
        return None

    def _decode(
        self,
        following: Iterator[av.Packet],
        number: int,
        out: Samples,
        first: int,
        channels: Sequence[int],
    ) -> None:
        """Decode into `out` the packets that follow, of which the first is packet `number`."""
        size = out.shape[1]
        stop = int(np.searchsorted(self.index.starts, first + size))
        starts = (self.index.starts[number:stop] - first).tolist()
        counts = self.index.counts[number:stop].tolist()
        missing = sum(
            max(min(at + count, size) - max(at, 0), 0)
            for at, count in zip(starts, counts, strict=True)
        )
        rows = list(zip(out, channels, strict=True))
        early = -2 * WARM_UP_S * self.rate_hz - WARM_UP_PACKETS * max(counts, default=0)
        form, decoder, planar = (self.rate_hz, self.channel_count), None, None
        change: AnnotatorError | None = None
        undecoded_s: list[float] = []
        for at, count, packet in zip(starts, counts, following, strict=False):
            end, at_s = min(at + count, size), (first + at) / self.rate_hz
            decoder = decoder or _fresh_decoder(cast(av.AudioStream, packet.stream))
            frames = decode(packet, decoder) if at > early else []
            if at >= 0 and count and not frames:
                undecoded_s.append(at_s)
            for frame in frames:
                if form_of(frame) != form:
                    how = _describe_change(form, form_of(frame))
                    change = change or format_change_error(self.name, at_s, how)
                    continue
                if frame.format.name != "fltp":
                    planar = planar or av.AudioResampler("fltp")
                    frame.pts = None
                    (frame,) = planar.resample(frame)
                low, high = max(at, 0), min(at + frame.samples, end)
                if low < high:
                    planes = frame.planes
                    for row, channel in rows:
                        row[low:high] = np.frombuffer(
                            cast(bytes, planes[channel]), np.float32, high - low, 4 * (low - at)
                        )
                    missing -= high - low
                at += frame.samples
        if missing > LONGEST_GLITCH_S * self.rate_hz:
            raise change or self._undecoded(min(undecoded_s, default=first / self.rate_hz))
        silence_invalid(out)

    def _undecoded(self, at_s: float) -> AnnotatorError:
        """Explain packets that failed to decode. In an MPEG stream, they are of another codec."""
        if self.format_name in MPEG_STREAMS:
            return format_change_error(self.name, at_s, "coding, or breaks up,")
        return read_error(self.name, at_s)


def open_compressed(path: Path, progress: Progress) -> Source:
    """Open all sound tracks as channels, since some cameras give each microphone a track."""
    try:
        with open_container(path) as container:
            claims_s = {
                stream.index: _claimed_s(stream) for stream in _sound_streams(container, path)
            }
        streams = [_open_stream(path, *claim, progress) for claim in claims_s.items()]
    except av.FFmpegError as error:
        raise not_audio_error(path) from error
    return streams[0] if len(streams) == 1 else Stacked.of(streams)


def has_sound(path: Path) -> bool:
    """Return whether FFmpeg finds a sound track. Only the start of the file is read."""
    try:
        with open_container(path) as container:
            return any(not each.cctx or each.cctx.rate for each in container.streams.audio)
    except av.FFmpegError:
        return False


def _sound_streams(container: InputContainer, path: Path) -> list[av.AudioStream]:
    """Return the sound tracks that can be decoded. Raise if there are none or they pass a limit."""
    if not container.streams.audio:
        raise AnnotatorError(f"{path.name} has no sound track.")
    streams = [stream for stream in container.streams.audio if stream.cctx]
    if not streams:
        raise codec_error(path.name, None)
    streams = [stream for stream in streams if stream.cctx.rate]  # others are only announced
    if not streams:
        raise not_audio_error(path)
    channel_count = max(sum(stream.cctx.channels for stream in streams), len(streams))
    for stream in streams:
        claimed = _claimed_s(stream) * stream.cctx.rate
        require_within_limits(path.name, stream.cctx.rate, channel_count, claimed)
    return streams


def _claimed_s(stream: av.AudioStream) -> float:
    """Return the length that the header gives, or 0 where FFmpeg only guesses one."""
    kind = stream.container.format.name
    guessed = kind in ("aac", "loas", "ac3", "eac3", "amr", "wav", *MPEG_STREAMS)
    if guessed or (kind == "mp3" and not stream.start_time):
        return 0
    return float((stream.duration or 0) * stream.time_base)


def _open_stream(path: Path, stream_index: int, claimed_s: float, progress: Progress) -> Source:
    with open_container(path, stream_index) as container:
        format_name = container.format.name
        index = _cached_index(container, stream_index, path, progress)
        start_s = (container.start_time or 0) / av.time_base
        has_picture = bool(picture_streams(container))
    duration_s = index.frames / index.rate_hz
    if format_name == "mpegts":
        _require_no_later_track(path, index)
    short = duration_s < claimed_s - TRUST_S
    return CompressedStream(
        name=path.name,
        rate_hz=index.rate_hz,
        channel_count=index.channel_count,
        frames=index.frames,
        issues=(cut_short_issue(path.name, duration_s, claimed_s),) if short else (),
        timecode=Timecode(start_s) if format_name in MPEG_STREAMS else None,
        has_picture=has_picture,
        path=path,
        format_name=format_name,
        stream_index=stream_index,
        index=index,
    )


def _cached_index(
    container: InputContainer, stream_index: int, path: Path, progress: Progress
) -> PacketIndex:
    """Index a stream, unless that was done lately and its file has not changed since."""
    key = FileState.of(path), stream_index
    index = _indexes.pop(key, None) or index_packets(container, stream_index, path, progress)
    _indexes[key] = index
    for old in list(_indexes)[:-INDEXES_KEPT]:
        _indexes.pop(old, None)
    return index


def _require_no_later_track(path: Path, index: PacketIndex) -> None:
    """Refuse a transport stream whose sound goes on in a track that its start does not list."""
    size, (first, last) = path.stat().st_size, index.places[[0, -1]]
    bytes_per_s = max(last - first, 1) * index.rate_hz / max(index.frames, 1)
    if size - last > LONGEST_SILENT_END_S * bytes_per_s:
        raise format_change_error(path.name, index.frames / index.rate_hz, "track, or ends,")


def _fresh_decoder(stream: av.AudioStream) -> av.AudioCodecContext:
    """Return a decoder that repeats its output. AAC synthesises noise, so it needs a new one."""
    used = stream.cctx
    if used.name != "aac":
        return used
    decoder = av.CodecContext.create("aac", "r")
    decoder.extradata = used.extradata
    return decoder


def _describe_change(*forms: tuple[int, int]) -> str:
    """Put into words the step from one sample rate and channel count to another."""
    before, after = (f"{n} channel{'s' * (n > 1)} at {hz / 1000:g} kHz" for hz, n in forms)
    return f"from {before} to {after}"
