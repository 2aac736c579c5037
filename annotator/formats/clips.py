"""Telling a clip from a recording, so that a study passes over it and a new clip may replace it."""

from contextlib import suppress
from pathlib import Path

MARK = "A clip made by annotator"
"""The comment in every clip."""
HEAD_BYTES = 2**12


def is_clip(path: Path) -> bool:
    """Look for the mark without opening the file with FFmpeg, since a study has thousands."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        # A clip's MP4 index comes first, and ends with the tags.
        index = int.from_bytes(head[:4])
        if head[4:8] == b"ftyp" and head[index + 4 : index + 8] == b"moov":
            file.seek(max(index + int.from_bytes(head[index : index + 4]) - HEAD_BYTES, 0))
            head = file.read(HEAD_BYTES)
        return MARK.encode() in head
    return False
