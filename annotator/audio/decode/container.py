"""Opening a compressed file or a video with FFmpeg, and decoding its packets."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

FORMATS = (
    "mp3,mov,asf,ogg,aac,loas,flac,wav,w64,aiff,caf,au,wv,tta,amr,ac3,eac3,"
    "matroska,avi,flv,mpegts,mpeg,mxf,dv"
)
"""Playlists are left out: they would make FFmpeg open other files or network addresses."""
OPTIONS = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
MPEG_STREAMS = ("mpegts", "mpeg")
"""Transport and program streams, as camcorders write them. They have no header and no index."""


def open_container(path: Path, stream_index: int | None = None) -> InputContainer:
    """With `stream_index`, the pictures and all other streams are skipped without being read."""
    with path.open("rb") as file:
        is_wav = file.read(12).endswith(b"WAVE")
    # An unfinished WAV header must not hide the rest of the sound.
    options = OPTIONS | {"ignore_length": "1"} if is_wav else OPTIONS
    container = av.open(f"file:{path}", container_options=options)
    for stream in container.streams:
        if stream_index not in (None, stream.index):
            stream.discard = av.stream.Discard.all
    return container


def packets(container: InputContainer, stream_index: int) -> Iterator[av.Packet]:
    """A stream's packets from where the container stands, up to the end or to damage."""
    try:
        yield from (p for p in container.demux(container.streams[stream_index]) if p.size)
    except (av.InvalidDataError, av.EOFError):
        return


def fresh_decoder(stream: av.AudioStream) -> av.AudioCodecContext:
    """AAC makes up some of its noise, and only a new decoder makes it up the same every time."""
    used = stream.cctx
    if used.name != "aac":
        return used
    decoder = av.CodecContext.create("aac", "r")
    decoder.extradata = used.extradata
    return decoder


def decode(packet: av.Packet, decoder: av.AudioCodecContext) -> list[av.AudioFrame]:
    """No frames where the packet is damaged."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []


def form_of(frame: av.AudioFrame) -> tuple[int, int]:
    """Its sample rate and its number of channels."""
    return frame.rate, frame.layout.nb_channels


def describe_change(before: tuple[int, int], after: tuple[int, int]) -> str:
    """In words, the step from one `form_of` to another."""
    return "from {} to {}".format(
        *(
            f"{count} channel{'s' * (count > 1)} at {hz / 1000:g} kHz"
            for hz, count in (before, after)
        )
    )
