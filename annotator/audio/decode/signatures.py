"""Recognising a file by its name and first bytes, and explaining why it cannot be read.

All readers take their messages from here, so the same damage is told in the same words.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from annotator.audio.source import Issue
from annotator.errors import AnnotatorError
from annotator.model.spans import clock

AUDIO_SUFFIXES = frozenset(
    """.wav .bwf .rf64 .w64 .flac .aif .aiff .aifc .caf .au .wv .mp3 .mp2 .ogg .oga .opus .m4a .aac
    .ac3 .wma .amr .mka .mp4 .mov .m4v .3gp .mkv .webm .avi .wmv .asf .flv .ogv .mts .m2ts .m2t .ts
    .mxf .mpg .mpeg .vob .dv""".split()  # noqa: SIM905
)
"""File dialogs and folder searches use these, in lower case. Opening goes by content alone."""
DOCUMENT_SUFFIXES = frozenset(
    """.txt .csv .tsv .xlsx .docx .pdf .json .textgrid .eaf .rttm .srt .vtt .xml .png
    .jpg""".split()  # noqa: SIM905
)
"""A folder search opens no such file to see whether it holds sound."""

_EXPORT = "Export it as WAV from the program that came with the recorder."
_FOREIGN = {
    rb".dss|.ds2|\x03enc": ("a DSS dictation", _EXPORT),
    rb"MS_VOICE": ("a Sony voice recording", _EXPORT),
    rb"\.RMF|\.ra\xfd": ("a RealMedia recording", "Convert it to WAV."),
    rb"NIST_1A": ("a NIST SPHERE recording", "Convert it to WAV with sph2pipe."),
}
"""The name of each format that cannot be decoded, and the remedy, by its first bytes."""
_FOREIGN_SUFFIXES = {
    **dict.fromkeys((".dss", ".ds2"), ("a DSS dictation", _EXPORT)),
    **dict.fromkeys((".msv", ".dvf"), ("a Sony voice recording", _EXPORT)),
    **dict.fromkeys((".arf", ".wrf"), ("a Webex recording", "Convert it in Webex's player.")),
    ".zoom": ("an unconverted Zoom meeting", "Open it in Zoom, which converts it."),
    ".aup3": ("an Audacity project", "Export it as WAV from Audacity."),
    ".icloud": ("a placeholder for a file in iCloud", "Download the file first."),
}
_CONTAINERS = {
    rb"....(ftyp|moov|mdat|wide)": "an MP4, M4A or MOV file",
    rb"RIFF....WAVE": "a WAV file",
    rb"RIFF....AVI ": "an AVI video",
    rb"FORM....AIF": "an AIFF file",
    rb"fLaC": "a FLAC file",
    rb"OggS": "an Ogg file",
    rb"ID3": "an MP3 file",
    rb"\x1a\x45\xdf\xa3": "a Matroska or WebM file",
    rb"\x06\x0e\x2b\x34": "an MXF video",
    rb"\x30\x26\xb2\x75": "a Windows Media file",
}


def foreign_format(path: Path) -> str:
    """Name a file's format and the remedy if it is known but cannot be decoded, else return ""."""
    found = _by_signature(path, _FOREIGN) or _FOREIGN_SUFFIXES.get(path.suffix.lower())
    return "{}, which annotator cannot decode. {}".format(*found) if found else ""


def _container_name(path: Path) -> str:
    """Name the readable format that the file begins as, or return ""."""
    return _by_signature(path, _CONTAINERS) or ""


def _by_signature[T](path: Path, table: Mapping[bytes, T]) -> T | None:
    with path.open("rb") as file:
        head = file.read(16)
    return next((found for sign, found in table.items() if re.match(sign, head, re.DOTALL)), None)


def unfinished_issue(name: str, duration_s: float) -> Issue:
    """Warn that a file holds more sound than its header says."""
    return Issue(
        f"{name} holds more sound than its header says, as when a recorder loses power or a WAV "
        f"file passes 4 GB. All {clock(duration_s)} of it is read.",
        "Use fresh batteries, and stop the recorder before switching it off.",
    )


def cut_short_issue(name: str, duration_s: float, claimed_s: float) -> Issue:
    """Warn that a file holds less sound than its header says."""
    return Issue(
        f"{name} holds only {clock(duration_s)} of the {clock(claimed_s)} that its "
        "header promises.",
        "If part of the session is missing, copy the file from the recorder again.",
    )


def not_audio_error(path: Path) -> AnnotatorError:
    """Explain why a file cannot be opened. Only one in a readable format is called damaged."""
    if foreign := foreign_format(path):
        return AnnotatorError(f"{path.name} is {foreign}")
    if container := _container_name(path):
        return AnnotatorError(
            f"{path.name} begins as {container}, but is damaged or was never finished."
        )
    return AnnotatorError(
        f"{path.name} is not an audio or video file in a format that annotator reads. "
        "If another program plays it, export it from there as WAV."
    )


def codec_error(name: str, codec: str | None) -> AnnotatorError:
    """Explain that the container is readable, but its codec is not."""
    coding = f"coded as {codec}, which" if codec else "in a coding that"
    return AnnotatorError(
        f"The sound of {name} is {coding} annotator cannot decode here. "
        "If another program plays it, export it from there as WAV."
    )


def format_change_error(name: str, at_s: float, how: str = "format") -> AnnotatorError:
    """Explain that the sound changes its rate, channels or codec midway."""
    return AnnotatorError(
        f"The sound of {name} changes {how} at {clock(at_s)}, as when recordings are run together. "
        "Open the originals, or convert it to WAV."
    )


def read_error(name: str, at_s: float) -> AnnotatorError:
    """Explain that a passage of an open file cannot be read."""
    return AnnotatorError(
        f"{name} cannot be read at {clock(at_s)}: it is damaged, or has been changed or "
        "moved since it was opened."
    )
