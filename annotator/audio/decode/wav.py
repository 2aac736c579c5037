"""Reading PCM from WAV, broadcast WAV and RF64 files, whatever length their headers claim.

A recorder that loses power leaves a header that claims too little, and sizes wrap round at 4 GB. So
the end of the sound is found from what follows it: only metadata may.
"""

import io
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from annotator.audio.decode.signatures import cut_short_issue, read_error, unfinished_issue
from annotator.audio.source import Samples, Source, Timecode, require_within_limits, silence_invalid
from annotator.errors import AnnotatorError

INTEGER, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
WIDTHS = {INTEGER: (1, 2, 3, 4), FLOAT: (4, 8)}
WRAP = 1 << 32
UNKNOWN_SIZES = (WRAP - 1, WRAP // 2 - 1, WRAP * WRAP - 1)
"""What programs write where they cannot know, or cannot fit, the size."""
DATE, TIMECODE = slice(320, 330), slice(338, 346)
"""In a broadcast WAV's `bext` chunk: the day, and the samples from its midnight."""
MOST_CHUNKS = 1000
TAIL_BYTES = 1 << 16
CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
METADATA_NAME = re.compile(rb"LIST|bext|iXML|axml|cue |id3 |ID3 |_PMX|JUNK")

BUFFER_BYTES = 1 << 20
"""This is small enough to stay in the processor's cache while each channel is picked out of it."""


@dataclass(frozen=True)
class WavLayout:
    """Where a WAV file's samples lie, and how they are stored."""

    rate_hz: int
    channel_count: int
    width: int
    """Bytes per sample."""
    floating: bool
    start: int
    """The byte at which the first sample lies."""
    frames: int
    claimed_frames: int | None
    timecode: Timecode | None


@dataclass(frozen=True, kw_only=True, eq=False)
class WavFile(Source):
    path: Path
    layout: WavLayout

    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        frame_bytes = self.layout.width * self.channel_count
        step = min(BUFFER_BYTES // frame_bytes, out.shape[1])
        buffer = np.empty(step * frame_bytes + 1, np.uint8)
        try:
            with self.path.open("rb") as file:
                file.seek(self.layout.start + first * frame_bytes)
                for at in range(0, out.shape[1], step):
                    block = out[:, at : at + step]
                    size = block.shape[1] * frame_bytes
                    if file.readinto(buffer[:size].data) < size:
                        raise read_error(self.name, (first + at) / self.rate_hz)
                    for row, channel in zip(block, channels, strict=True):
                        self._convert(buffer, channel, row)
        except OSError as error:
            raise read_error(self.name, first / self.rate_hz) from error

    def _convert(self, buffer: NDArray[np.uint8], channel: int, row: Samples) -> None:
        """Convert one channel of the interleaved bytes in `buffer` to floats in `row`."""
        width = self.layout.width

        def stored_as(dtype: str) -> NDArray[np.int32]:
            return np.ndarray(len(row), dtype, buffer, channel * width, self.channel_count * width)

        if self.layout.floating:
            with np.errstate(all="ignore"):
                row[:] = stored_as(f"<f{width}")
            silence_invalid(row)
        elif width == 1:
            row[:] = stored_as("u1") / 128 - 1
        elif width == 3:
            words = stored_as("<i4").copy()
            words <<= 8  # drops the fourth byte, which is the next sample's
            row[:] = words
            row *= 2.0**-31
        else:
            row[:] = stored_as(f"<i{width}")
            row *= 2.0 ** (1 - 8 * width)


def open_wav(path: Path) -> WavFile | None:
    """Open a PCM WAV file, or return None for any other format."""
    with path.open("rb") as file:
        layout = read_layout(file, path.name)
    if layout is None:
        return None
    issues = []
    if layout.claimed_frames is not None:
        duration_s = layout.frames / layout.rate_hz
        claimed_s = layout.claimed_frames / layout.rate_hz
        if duration_s > claimed_s:
            issues.append(unfinished_issue(path.name, duration_s))
        elif duration_s < claimed_s:
            issues.append(cut_short_issue(path.name, duration_s, claimed_s))
    return WavFile(
        name=path.name,
        rate_hz=layout.rate_hz,
        channel_count=layout.channel_count,
        frames=layout.frames,
        issues=tuple(issues),
        timecode=layout.timecode,
        path=path,
        layout=layout,
    )


def read_layout(file: BinaryIO, name: str) -> WavLayout | None:
    """Parse the header. Return None unless this is a WAV file of integer or float samples."""
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return None
    chunks, start, claimed = _leading_chunks(file, name)
    described = chunks.get(b"fmt ", b"")
    if len(described) < 16:
        return None
    coding, channel_count, rate_hz, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", described)
    if coding == EXTENSIBLE:
        coding = int.from_bytes(described[24:26], "little")
    require_within_limits(name, rate_hz, channel_count)
    if coding not in WIDTHS:
        return None
    width, spare = divmod(frame_bytes, channel_count)
    if spare or width not in WIDTHS[coding] or not 0 < bits <= 8 * width:
        raise AnnotatorError(f"{name} is damaged: its header gives an impossible sample size.")
    if head[:4] != b"RIFF" and b"ds64" in chunks:
        claimed = int.from_bytes(chunks[b"ds64"][8:16], "little")
        if claimed not in UNKNOWN_SIZES:
            require_within_limits(name, rate_hz, channel_count, claimed // frame_bytes)
    return WavLayout(
        rate_hz=rate_hz,
        channel_count=channel_count,
        width=width,
        floating=coding == FLOAT,
        start=start,
        frames=(_end_of_sound(file, name, start, claimed) - start) // frame_bytes,
        claimed_frames=None if claimed in UNKNOWN_SIZES else claimed // frame_bytes,
        timecode=_timecode(chunks[b"bext"], rate_hz) if b"bext" in chunks else None,
    )


def ends_as_claimed(file: BinaryIO) -> bool:
    """Return whether the sound of a WAV file, in any coding, ends where its header says."""
    file.seek(12)
    with suppress(AnnotatorError):
        _, start, claimed = _leading_chunks(file, "")
        return _end_of_sound(file, "", start, claimed) == start + claimed
    return False


def _timecode(bext: bytes, rate_hz: int) -> Timecode:
    return Timecode(int.from_bytes(bext[TIMECODE], "little") / rate_hz, bext[DATE].hex())


def _leading_chunks(file: BinaryIO, name: str) -> tuple[dict[bytes, bytes], int, int]:
    """Return the start of each chunk before the sound, and the sound's offset and claimed size."""
    chunks: dict[bytes, bytes] = {}
    at = file.tell()
    for _ in range(MOST_CHUNKS):
        file.seek(at)
        if len(header := file.read(8)) < 8:
            break
        kind, size = struct.unpack("<4sI", header)
        if kind == b"data":
            return chunks, at + 8, size
        chunks[kind] = file.read(min(size, TIMECODE.stop))
        at = _after_padding(file, at + 8 + size, size)
    raise AnnotatorError(
        f"{name} is damaged: it begins as a WAV file, but no sound is found in it."
    )


def _end_of_sound(file: BinaryIO, name: str, start: int, claimed: int) -> int:
    """Return the claimed end if only metadata follows it, or else the true end of the sound."""
    file_end = file.seek(0, io.SEEK_END)
    if start + claimed <= file_end:
        file.seek(start + claimed)
        if re.match(rb"\0?RIFF....WAVE", file.read(13), re.DOTALL):
            raise AnnotatorError(f"{name} is several WAV files run together. Open the originals.")
        size = claimed + (file_end - start - claimed) // WRAP * WRAP  # sizes wrap round at 4 GB
        if _only_metadata(file, _after_padding(file, start + size, size), file_end):
            return start + size
    tail_start = file.seek(max(start, file_end - TAIL_BYTES))
    for match in list(METADATA_NAME.finditer(file.read()))[:16]:
        if _only_metadata(file, tail_start + match.start(), file_end):
            return tail_start + match.start()
    return file_end


def _only_metadata(file: BinaryIO, at: int, file_end: int) -> bool:
    """Return whether the rest of the file is whole chunks, then perhaps an ID3 tag or padding."""
    for _ in range(MOST_CHUNKS):
        file.seek(at)
        header = file.read(10)
        size = int.from_bytes(header[4:8], "little")
        if not CHUNK_NAME.match(header) or header[:4] == b"data" or at + 8 + size > file_end:
            break
        at = _after_padding(file, at + 8 + size, size)
    if header[:4] in (b"ID3\x02", b"ID3\x03", b"ID3\x04"):
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(header[:5:-1]))
    file.seek(at)
    rest = file.read(TAIL_BYTES)
    return len(rest) < TAIL_BYTES and (not any(rest) or (rest[:3], len(rest)) == (b"TAG", 128))


def _after_padding(file: BinaryIO, end: int, size: int) -> int:
    """Return where the next chunk starts. Some programs omit the zero that pads an odd size."""
    file.seek(end)
    return end + (size % 2 and not file.read(1).isalpha())
