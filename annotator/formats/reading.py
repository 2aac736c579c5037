"""Reading the files that people bring: annotations, manifests and codebooks."""

from pathlib import Path

from annotator.errors import AnnotatorError

MAX_BYTES = 100_000_000

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "mac-roman"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
]
"""What Excel and text editors save in, in one locale or another."""


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    """Read a whole file, and refuse one that is missing, unreadable or over `most` bytes."""
    try:
        if path.is_dir():
            raise AnnotatorError(f"{path} is a folder, not a file.")
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise AnnotatorError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > most:
        raise AnnotatorError(f"{path} is over the limit of {most // 10**6} MB.")
    return data


def read_text(path: Path) -> str:
    """Read a text file in the encoding that chardet finds."""
    import chardet

    data = read_bytes(path)
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    try:
        return data.decode(found or "utf-8")
    except UnicodeError as error:
        raise AnnotatorError(f"{path} is not readable text. Save it as UTF-8.") from error
