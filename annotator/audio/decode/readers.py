"""Choosing a file's reader by its content, never by its name."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from annotator.audio.decode.signatures import AUDIO_SUFFIXES, DOCUMENT_SUFFIXES, foreign_format
from annotator.audio.decode.wav import open_wav
from annotator.audio.source import Source, require_within_limits
from annotator.errors import AnnotatorError
from annotator.progress import Progress


def open_file(path: Path, progress: Progress) -> Source:
    """Open one audio or video file, or raise an error that names what is wrong with it."""
    try:
        if not path.exists():
            raise AnnotatorError(f"{path} does not exist.")
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or pipe"
            raise AnnotatorError(f"{path} is {kind}, not an audio file.")
        if not (size_bytes := path.stat().st_size):
            raise AnnotatorError(f"{path.name} is empty (0 bytes).")
        source = _open_by_content(path.absolute(), progress)
    except OSError as error:
        raise AnnotatorError(f"{path} cannot be read: {error.strerror}.") from error
    require_within_limits(path.name, source.rate_hz, source.channel_count, source.frames)
    if not source.frames:
        raise AnnotatorError(f"{path.name} is empty: it has a header, but no sound.")
    return replace(source, size_bytes=size_bytes)


def is_recording(path: Path) -> bool:
    """Return whether a file's name or content marks it as a recording, decodable or not."""
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES or suffix in DOCUMENT_SUFFIXES or not path.is_file():
        return suffix in AUDIO_SUFFIXES
    from annotator.audio.decode.compressed import has_sound

    with suppress(OSError):
        return bool(foreign_format(path)) or has_sound(path)
    return False


def _open_by_content(path: Path, progress: Progress) -> Source:
    """Try each reader in turn. A library is imported only when needed, for a quick start-up."""
    if wav := open_wav(path):
        return wav
    from annotator.audio.decode.lossless import open_lossless

    if lossless := open_lossless(path):
        return lossless
    from annotator.audio.decode.compressed import open_compressed

    return open_compressed(path, progress)
