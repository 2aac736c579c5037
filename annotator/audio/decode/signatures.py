"""What a file's name and first bytes say that it is."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

AUDIO_SUFFIXES = frozenset(
    """.wav .bwf .rf64 .w64 .flac .aif .aiff .aifc .caf .au .wv .mp3 .mp2 .ogg .oga .opus .m4a .aac
    .ac3 .wma .amr .mka .mp4 .mov .m4v .3gp .mkv .webm .avi .wmv .asf .flv .ogv .mts .m2ts .m2t .ts
    .mxf .mpg .mpeg .vob .dv""".split()  # noqa: SIM905
)
"""In lower case. They serve file dialogs and folder searches: a file is opened by its content."""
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
    """If this is a recording in a format that cannot be decoded, what it is and what to do."""
    found = _by_signature(path, _FOREIGN) or _FOREIGN_SUFFIXES.get(path.suffix.lower())
    return "{}, which annotator cannot decode. {}".format(*found) if found else ""


def container_name(path: Path) -> str:
    """The readable format that the file begins as, if there is one."""
    return _by_signature(path, _CONTAINERS) or ""


def _by_signature(path: Path, table: Mapping[bytes, T]) -> T | None:
    with path.open("rb") as file:
        head = file.read(16)
    return next((found for sign, found in table.items() if re.match(sign, head, re.DOTALL)), None)
