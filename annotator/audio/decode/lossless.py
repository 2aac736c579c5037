"""Reading intact FLAC and AIFF files through libsndfile, which seeks exactly in them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import soundfile

from annotator.audio.decode.signatures import cut_short_issue, read_error
from annotator.audio.source import Samples, Source, silence_invalid

SIGNATURES = (b"fLaC", b"FORM")
WIDTHS = {"PCM_S8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
BLOCK_FRAMES = 1 << 17
METADATA_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True, eq=False)
class LosslessFile(Source):
    """A FLAC or AIFF file. Each read opens it anew, so that threads share nothing."""

    path: Path

    def fill(self, out: Samples, first: int, channels: Sequence[int]) -> None:
        at = 0
        try:
            with _sound_file(self.path) as file:
                file.seek(first)
                for at in range(0, out.shape[1], BLOCK_FRAMES):
                    block = out[:, at : at + BLOCK_FRAMES]
                    got = file.read(block.shape[1], "float32", always_2d=True)
                    if len(got) < block.shape[1]:
                        raise read_error(self.name, (first + at) / self.rate_hz)
                    for row, channel in zip(block, channels, strict=True):
                        row[:] = got[:, channel]
        except (soundfile.LibsndfileError, OSError) as error:
            raise read_error(self.name, (first + at) / self.rate_hz) from error
        silence_invalid(out)


def open_lossless(path: Path) -> LosslessFile | None:
    """Open a FLAC or AIFF file. Return None for another format, or a FLAC file cut short."""
    with path.open("rb") as raw:
        signature, size = raw.read(4), int.from_bytes(raw.read(4), "big")
    if signature not in SIGNATURES:
        return None
    try:
        with _sound_file(path) as file:
            if file.subtype not in WIDTHS or not file.frames:
                return None
            file.seek(file.frames - 1)
            if not len(file.read(1)):
                return None
    except soundfile.LibsndfileError:
        return None
    issues = []
    if signature == b"FORM":  # libsndfile is silent about an AIFF file of the wrong length
        frame_bytes = WIDTHS[file.subtype] * file.channels
        surplus = path.stat().st_size - 8 - size
        duration_s = file.frames / file.samplerate
        if surplus > 128 and path.stat().st_size - file.frames * frame_bytes > METADATA_BYTES:
            raise read_error(path.name, duration_s)
        if surplus < -frame_bytes:
            claimed_s = duration_s - surplus / frame_bytes / file.samplerate
            issues.append(cut_short_issue(path.name, duration_s, claimed_s))
    return LosslessFile(
        name=path.name,
        rate_hz=file.samplerate,
        channel_count=file.channels,
        frames=file.frames,
        issues=tuple(issues),
        path=path,
    )


@contextmanager
def _sound_file(path: Path) -> Iterator[soundfile.SoundFile]:
    """Open a file through its descriptor, so that libsndfile never has to interpret its name."""
    with path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
        yield file
