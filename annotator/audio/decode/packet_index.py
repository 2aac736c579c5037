"""Opening a file with FFmpeg, and indexing which samples each of its packets holds.

Timestamps are rounded in some containers and estimated after a seek in others. So a packet is known
by its place in the file, and its samples by counting from the start.
"""

import hashlib
import io
import struct
import zlib
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.decode.signatures import codec_error, format_change_error, not_audio_error
from annotator.audio.decode.wav import ends_as_claimed
from annotator.audio.source import LONGEST_S, require_within_limits
from annotator.errors import AnnotatorError
from annotator.progress import Progress

EVEN_CODECS = {"aac", "mp3", "mp2", "ac3", "eac3"}
"""Every packet of these holds the same number of samples."""
EDGE_PACKETS = 16
"""At each end this many are decoded, since the decoder trims the encoder's padding there."""
EXACT_CODECS = ("pcm_", "adpcm_", "gsm", "flac", "alac", "wavpack", "tta", "wmalossless")
"""Codecs whose names begin so decode alike everywhere, and are fingerprinted by their samples."""
PRIMING_PACKETS = 4
"""An edit list that hides more packets than this trims the sound, not just the encoder's delay."""
MOST_MUTE_PACKETS = 5000
"""A stream is refused once this many of its packets have failed to decode."""
MOST_PACKETS = 100 * LONGEST_S
SHORTEST_GAP_S = 0.03
LONGEST_MPEG_GAP_S = 10.0
"""A longer leap in an MPEG stream's timestamps starts another clip's clock, as in FFmpeg."""
NAMED_CODEC = ("wav", "asf", "avi", "caf", "mxf")
"""These containers name their codec. Elsewhere, FFmpeg may have taken noise for a bare stream."""
BARE_STREAMS = ("mp3", "aac", "loas", "ac3", "eac3")
"""These have no container, so nothing marks where the sound ends and a tag begins."""
MP3_DELAY = 1105
"""The samples that encoding and decoding put before the sound, where no tag gives the number."""

FORMATS = (
    "mp3,mov,asf,ogg,aac,loas,flac,wav,w64,aiff,caf,au,wv,tta,amr,ac3,eac3,"
    "matroska,avi,flv,mpegts,mpeg,mxf,dv"
)
"""FFmpeg may open only these. Playlists are left out, since they name other files or addresses."""
OPTIONS = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
MPEG_STREAMS = ("mpegts", "mpeg")
"""Transport and program streams, as camcorders write them. They have no header and no index."""


@dataclass(frozen=True, eq=False)
class PacketIndex:
    """Where each packet of one sound stream lies, in the file and in time."""

    rate_hz: int
    channel_count: int
    places: NDArray[np.int64]
    """The byte at which each packet, or the page that it shares with others, begins."""
    stamps: NDArray[np.int64]
    """Each packet's timestamp, which serves only for seeking."""
    starts: NDArray[np.int64]
    """The number of each packet's first sample."""
    counts: NDArray[np.int64]
    """The number of samples in each packet."""
    fingerprint: str | None
    """A digest of the packets of a lossy codec, whose decoded samples differ between processors."""

    @property
    def frames(self) -> int:
        return max(int(self.starts[-1] + self.counts[-1]), 0)


def open_container(path: Path, stream_index: int | None = None) -> InputContainer:
    """Open a file. With `stream_index`, pictures and other streams are skipped unread."""
    with path.open("rb") as file:
        unfinished = file.read(12).endswith(b"WAVE") and not ends_as_claimed(file)
    # An unfinished WAV header must not hide the rest of the sound.
    options = OPTIONS | {"ignore_length": "1"} if unfinished else OPTIONS
    container = av.open(f"file:{path}", container_options=options)
    for stream in container.streams:
        if stream_index not in (None, stream.index):
            stream.discard = av.stream.Discard.all
    return container


def picture_streams(container: InputContainer) -> list[av.VideoStream]:
    """Return the moving pictures, which a cover or a camera's thumbnail is not."""
    stills = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
    return [stream for stream in container.streams.video if not stream.disposition & stills]


def packets(container: InputContainer, stream_index: int) -> Iterator[av.Packet]:
    """Yield a stream's packets from the current position, up to the end or to damage."""
    try:
        yield from (p for p in container.demux(container.streams[stream_index]) if p.size)
    except av.InvalidDataError, av.EOFError:
        return


def decode(packet: av.Packet, decoder: av.AudioCodecContext) -> list[av.AudioFrame]:
    """Return a packet's frames, or none if it is damaged."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []


def form_of(frame: av.AudioFrame) -> tuple[int, int]:
    """Return a frame's sample rate and number of channels."""
    return frame.rate, frame.layout.nb_channels


def index_packets(
    container: InputContainer, stream_index: int, path: Path, progress: Progress
) -> PacketIndex:
    """Index a stream in one pass, decoding only the packets whose length is not known."""
    stream, kind, name = container.streams[stream_index], container.format.name, path.name
    assert isinstance(stream, av.AudioStream)
    codec, tick_s = stream.cctx.codec.canonical_name, float(stream.time_base)
    even = codec in EVEN_CODECS
    timed = stream.time_base * stream.cctx.rate <= 1 and kind not in ("wav", "mpeg")
    told = even or (timed and codec != "vorbis")  # FFmpeg misjudges Vorbis packets
    places, stamps, lengths, decoded = array("q"), array("q"), array("q"), array("q")
    checksums = array("I")
    tail: deque[av.Packet] = deque(maxlen=EDGE_PACKETS)
    sound: av.AudioFrame | None = None
    heard = stamp = place = 0
    try:
        for number, packet in enumerate(_before_tags(container, stream_index, path)):
            earlier, stamp = stamp, stamp if packet.pts is None else packet.pts
            if kind == "ogg" and stamp < earlier - 1 / tick_s:
                raise format_change_error(name, earlier * tick_s, "to another stream")
            places.append(place := packet.pos or place)
            stamps.append(stamp)
            if number < PRIMING_PACKETS or not packet.is_discard:
                checksums.append(zlib.crc32(cast(bytes, packet)))
            lengths.append(packet.duration or 0)
            if heard < EDGE_PACKETS or not told:
                frames = decode(packet, stream.cctx)
                decoded.append(sum(frame.samples for frame in frames))
                heard += bool(frames)
                if frames and heard <= EDGE_PACKETS:
                    sound = frames[0]
                if number - heard > MOST_MUTE_PACKETS and not packet.is_discard:
                    raise not_audio_error(path) if heard else codec_error(name, codec)
            else:
                tail.append(packet)
            if number % 2048 == 0:
                progress(min(place / max(container.size or 1, 1), 1), f"Reading {name}")
                if number > MOST_PACKETS or (stamp - stamps[0]) * tick_s > 2 * LONGEST_S:
                    raise AnnotatorError(f"{name} is past the limit of {LONGEST_S // 3600} hours.")
    except av.error.PatchWelcomeError as error:
        raise format_change_error(name, stamp * tick_s) from error
    if sound is None:
        raise codec_error(name, codec) if kind in NAMED_CODEC else not_audio_error(path)
    rate_hz, channel_count = form_of(sound)
    require_within_limits(name, rate_hz, channel_count)

    tick = tick_s * rate_hz
    counts = np.rint(np.array(lengths) * tick).astype(np.int64)
    if even:
        counts[:] = max(decoded)
    counts[: len(decoded)] = decoded
    last_counts = [sum(frame.samples for frame in decode(packet, stream.cctx)) for packet in tail]
    if last_counts := last_counts[EDGE_PACKETS // 2 :]:
        counts[-len(last_counts) :] = last_counts
    if kind.startswith("mov") and lengths[-1]:
        counts[-1] = min(counts[-1], round(lengths[-1] * tick))
    starts = np.cumsum(counts) - counts + _lead_in(container, stream, max(decoded))
    if kind.startswith(("mov", "matroska", "flv", *MPEG_STREAMS)):
        longest_s = LONGEST_MPEG_GAP_S if kind in MPEG_STREAMS else np.inf
        starts += _gaps(np.array(stamps) * tick - starts, counts, rate_hz, longest_s)
    fingerprint = None if codec.startswith(EXACT_CODECS) else _digest(checksums)
    return PacketIndex(
        rate_hz, channel_count, np.array(places), np.array(stamps), starts, counts, fingerprint
    )


def _before_tags(container: InputContainer, stream_index: int, path: Path) -> Iterator[av.Packet]:
    """Return a stream's packets, without the false ones that FFmpeg finds in trailing tags."""
    if container.format.name not in BARE_STREAMS:
        return packets(container, stream_index)
    with path.open("rb") as file:
        end = file.seek(0, io.SEEK_END)
        file.seek(max(end - 128 - 32, 0))
        tail = file.read()
    if tail[-128:].startswith(b"TAG") and not tail[-32:].startswith(b"APETAGEX"):  # ID3v1
        end, tail = end - 128, tail[:-128]
    if (footer := tail[-32:]).startswith(b"APETAGEX"):
        size, _, flags = struct.unpack_from("<III", footer, 12)
        end -= size + 32 * (flags >> 31) if size < end else 0  # Bit 31 announces a header.
    return takewhile(lambda packet: (packet.pos or 0) < end, packets(container, stream_index))


def _digest(checksums: Sequence[int]) -> str:
    """Return the fingerprint of these packets. Sessions store it, so it must never change."""
    kept = checksums[:-1] or checksums  # A tag after a bare stream can cling to the last packet.
    return hashlib.sha256(np.array(kept, "<u4").tobytes()).hexdigest()[:16]


def _lead_in(container: InputContainer, stream: av.AudioStream, packet_samples: int) -> int:
    """Return the number of the first decoded sample, so that times are the original sound's."""
    if container.format.name == stream.cctx.codec.canonical_name == "mp3":
        return 0 if stream.start_time else -MP3_DELAY
    if stream.cctx.codec.name in ("wmav1", "wmav2"):
        # The decoder drops two frames, and FFmpeg's own encoder put only one before the sound.
        return packet_samples if container.metadata.get("encoder", "").startswith("Lavf") else 0
    if container.streams.video and stream.start_time and stream.time_base:
        late_s = stream.start_time * stream.time_base - (container.start_time or 0) / av.time_base
        return round(late_s * stream.cctx.rate)
    return 0


def _gaps(
    late: NDArray[np.float64], counts: NDArray[np.int64], rate_hz: int, longest_s: float
) -> NDArray[np.int64]:
    """Return the total silence to insert before each packet, where a camera dropped sound.

    `late` is by how many samples each packet's timestamp lies after its counted start.
    """
    # Only a delay that lasts is a gap: MPEG's stamps can be a packet off, now and then.
    late = sliding_window_view(np.pad(late, (0, EDGE_PACKETS), "edge"), EDGE_PACKETS + 1).min(1)
    steps = np.diff(late, prepend=late[0])
    steps[(steps < SHORTEST_GAP_S * rate_hz) | (steps > longest_s * rate_hz)] = 0
    steps[: np.argmax(counts > 0) + 2] = 0  # the encoder's padding is trimmed here
    return np.rint(np.cumsum(steps)).astype(np.int64)
