"""A person's answers about one file, kept in its folder so that they serve the others there."""

import json
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.reading import read_bytes
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.typed_json import reader_of
from annotator.safe_write import write_text

LAYOUT_FILE = "annotator-layout.json"


@dataclass(frozen=True)
class _Label:
    label: str
    speakers: tuple[str, ...]


@dataclass(frozen=True)
class _Answers:
    tiers: tuple[tuple[str, str], ...] = ()
    labels: tuple[_Label, ...] = ()
    time_unit: str = ""


def recall(folder: Path) -> Layout:
    """The answers that were given for this folder, if any."""
    path = folder / LAYOUT_FILE
    if not path.is_file():
        return Layout()
    try:
        answers: _Answers = reader_of(_Answers)(json.loads(read_bytes(path)))
        labels = {each.label: each.speakers for each in answers.labels}
        return Layout(tiers=dict(answers.tiers), labels=labels, time_unit=answers.time_unit)
    except (ValueError, AnnotatorError) as error:
        raise AnnotatorError(f"{path} is damaged. Delete it, and answer again.") from error


def remember(folder: Path, layout: Layout) -> bool:
    """Add these answers to the folder's, and return whether any was new."""
    earlier = recall(folder)
    labels = earlier.labels | layout.labels
    answers = {
        "tiers": list((earlier.tiers | layout.tiers).items()),
        "labels": [{"label": label, "speakers": names} for label, names in labels.items()],
        "time_unit": layout.time_unit or earlier.time_unit,
    }
    write_text(folder / LAYOUT_FILE, json.dumps(answers, ensure_ascii=False, indent=1) + "\n")
    return recall(folder) != earlier
