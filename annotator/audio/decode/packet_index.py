"""Which samples each packet of a compressed stream holds.

Timestamps are rounded in some containers and estimated after a seek in others. So a packet is
known by its place in the file, and its samples by counting from the start.
"""

import hashlib
import zlib
from array import array
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from annotator.audio.decode import damage
from annotator.audio.decode.container import MPEG_STREAMS, decode, form_of, packets
from annotator.audio.limits import LONGEST_S, require_within_limits
from annotator.errors import AnnotatorError
from annotator.progress import Progress

EVEN_CODECS = {"aac", "mp3", "mp2", "ac3", "eac3"}
"""Every packet of these holds the same number of samples."""
EDGE_PACKETS = 16
"""At each end this many are decoded, since the decoder trims the encoder's padding there."""
MOST_MUTE_PACKETS = 5000
MOST_PACKETS = 100 * LONGEST_S
SHORTEST_GAP_S = 0.03
LONGEST_MPEG_GAP_S = 10.0
"""A longer leap in an MPEG stream's stamps is the clock of another clip, as FFmpeg takes it too."""
NAMED_CODEC = ("wav", "asf", "avi", "caf", "mxf")
"""These name their codec, where FFmpeg would take any bytes for a bare stream."""
MP3_DELAY = 1105
"""The samples that encoding and decoding put before the sound, where no tag gives the number."""


@dataclass(frozen=True, eq=False)
class PacketIndex:
    rate_hz: int
    channel_count: int
    places: NDArray[np.int64]
    """The byte at which each packet, or the page that it shares with others, begins."""
    stamps: NDArray[np.int64]
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    fingerprint: str
    """A digest of the packets' content. Decoded samples would differ between processors."""

    @property
    def frames(self) -> int:
        return max(int(self.starts[-1] + self.counts[-1]), 0)


def index_packets(
    container: InputContainer, stream_index: int, path: Path, progress: Progress
) -> PacketIndex:
    """Runs through the stream once, decoding only where packets do not tell their length."""
    stream, kind, name = container.streams[stream_index], container.format.name, path.name
    assert isinstance(stream, av.AudioStream)
    codec, tick_s = stream.cctx.codec.canonical_name, float(stream.time_base)
    even = codec in EVEN_CODECS
    timed = stream.time_base * stream.cctx.rate <= 1 and kind not in ("wav", "mpeg")
    told = even or (timed and codec != "vorbis")  # FFmpeg misjudges Vorbis packets
    places, stamps, lengths, decoded = array("q"), array("q"), array("q"), array("q")
    checksums = array("q")
    tail: deque[av.Packet] = deque(maxlen=EDGE_PACKETS)
    sound: av.AudioFrame | None = None
    heard = stamp = place = 0
    try:
        for number, packet in enumerate(packets(container, stream_index)):
            earlier, stamp = stamp, stamp if packet.pts is None else packet.pts
            if kind == "ogg" and stamp < earlier - 1 / tick_s:
                raise damage.changes(name, earlier * tick_s, "to another stream")
            places.append(place := packet.pos or place)
            stamps.append(stamp)
            checksums.append(zlib.crc32(cast(bytes, packet)))
            lengths.append(packet.duration or 0)
            if heard < EDGE_PACKETS or not told:
                frames = decode(packet, stream.cctx)
                decoded.append(sum(frame.samples for frame in frames))
                heard += bool(frames)
                if frames and heard <= EDGE_PACKETS:
                    sound = frames[0]
                if number - heard > MOST_MUTE_PACKETS and not packet.is_discard:
                    raise damage.not_audio(path) if heard else damage.undecodable(name, codec)
            else:
                tail.append(packet)
            if number % 2048 == 0:
                progress(min(place / max(container.size or 1, 1), 1), f"Reading {name}")
                if number > MOST_PACKETS or (stamp - stamps[0]) * tick_s > 2 * LONGEST_S:
                    raise AnnotatorError(f"{name} is past the limit of {LONGEST_S // 3600} hours.")
    except av.error.PatchWelcomeError as error:
        raise damage.changes(name, stamp * tick_s) from error
    if sound is None:
        raise damage.undecodable(name, codec) if kind in NAMED_CODEC else damage.not_audio(path)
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
    # A tag at the end of a bare stream can cling to the last packet.
    fingerprint = hashlib.sha256(
        np.array(checksums[:-1] or checksums, "<u4").tobytes()
    ).hexdigest()[:16]
    return PacketIndex(
        rate_hz, channel_count, np.array(places), np.array(stamps), starts, counts, fingerprint
    )


def _lead_in(container: InputContainer, stream: av.AudioStream, packet_samples: int) -> int:
    """The place of the first decoded sample, such that times are those of the original sound."""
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
    """The silence before each packet, in all, where a camera dropped sound but filmed on."""
    # Only a delay that lasts is a gap: MPEG's stamps can be a packet off, now and then.
    late = sliding_window_view(np.pad(late, (0, EDGE_PACKETS), "edge"), EDGE_PACKETS + 1).min(1)
    steps = np.diff(late, prepend=late[0])
    steps[(steps < SHORTEST_GAP_S * rate_hz) | (steps > longest_s * rate_hz)] = 0
    steps[: np.argmax(counts > 0) + 2] = 0  # the encoder's padding is trimmed here
    return np.rint(np.cumsum(steps)).astype(np.int64)
