"""File names and places, as people sort them and as systems compare them."""

import re
import unicodedata
from pathlib import Path


def natural_order(text: str) -> str:
    """A sorting key that puts week 2 before week 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name_key(text))


def name_key(text: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", text.upper().casefold())


def place_of(file: Path) -> Path:
    """Its path through a resolved folder. A link to a recording keeps its own name."""
    return file.parent.resolve() / file.name
