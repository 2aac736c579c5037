"""A person's answers about one file, kept in its folder so that they serve the others there."""

import json
from codecs import BOM_UTF8
from pathlib import Path

import msgspec

from annotator.errors import AnnotatorError
from annotator.formats.reading import read_bytes
from annotator.formats.tier_mapping.layout import Layout
from annotator.safe_write import write_text

LAYOUT_FILE = "annotator-layout.json"


class _StoredLabel(msgspec.Struct):
    label: str
    speakers: tuple[str, ...]


class _StoredLayout(msgspec.Struct):
    tiers: tuple[tuple[str, str], ...] = ()
    labels: tuple[_StoredLabel, ...] = ()
    time_unit: str = ""


def recall(folder: Path) -> Layout:
    """Return the answers that were given for this folder, if any."""
    path = folder / LAYOUT_FILE
    if not path.is_file():
        return Layout()
    try:
        stored = msgspec.json.decode(read_bytes(path).removeprefix(BOM_UTF8), type=_StoredLayout)
        labels = {each.label: each.speakers for each in stored.labels}
        return Layout(tiers=dict(stored.tiers), labels=labels, time_unit=stored.time_unit)
    except (ValueError, AnnotatorError) as error:
        raise AnnotatorError(f"{path} is damaged. Delete it, and answer again.") from error


def remember(folder: Path, layout: Layout) -> bool:
    """Add these answers to the folder's, and return whether any was new."""
    earlier = recall(folder)
    stored = _StoredLayout(
        tuple((earlier.tiers | layout.tiers).items()),
        tuple(_StoredLabel(*item) for item in (earlier.labels | layout.labels).items()),
        layout.time_unit or earlier.time_unit,
    )
    text = json.dumps(msgspec.to_builtins(stored), ensure_ascii=False, indent=1)
    write_text(folder / LAYOUT_FILE, text + "\n")
    return recall(folder) != earlier
