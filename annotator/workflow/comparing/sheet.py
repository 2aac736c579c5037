"""Comparisons as a CSV file, with a row for each recording and each speaker."""

from collections.abc import Mapping
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.reading import read_bytes
from annotator.formats.table_csv import write_csv
from annotator.workflow.comparing.comparison import Comparison
from annotator.workflow.comparing.report import Figures, figures


def require_replaceable(path: Path) -> None:
    """Earlier figures may be written over. Anything else may be an annotation."""
    if path.suffix.lower() != ".csv":
        raise AnnotatorError(f"The figures are written as CSV, so {path} must end in .csv.")
    if path.exists() and b"recording,row," not in read_bytes(path)[:20]:
        raise AnnotatorError(f"{path} exists and holds something else. Choose another name.")


def write_figures(comparisons: Mapping[str, Comparison], path: Path) -> None:
    """A row for each recording, followed by a row for each of its speakers."""
    rows: list[Figures] = []
    for name, comparison in comparisons.items():
        found = figures(comparison)
        rows.append(
            {
                "recording": name,
                "row": "recording",
                "speaker_reference": None,
                "speaker_other": None,
            }
            | found["without_collar"]
            | _flat({key: found[key] for key in _RECORDING_KEYS})
            | {"notes": " ".join(found["notes"])}
        )
        rows += [
            {"recording": name, "row": "speaker"}
            | _flat({"speaker": {key: each[key] for key in each if key != "measures"}})
            | _flat(each["measures"])
            for each in found["speakers"]
        ]
    header = [key for key in dict.fromkeys(key for row in rows for key in row) if key != "collar_s"]
    write_csv(path, header, ([_cell(row.get(key)) for key in header] for row in rows))


_RECORDING_KEYS = ("with_collar", "kappa", "overlap", "boundaries", "scored_s")


def _flat(nested: Figures) -> Figures:
    flat: Figures = {}
    for key, value in nested.items():
        flat |= (
            {f"{key}_{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat


def _cell(value: object) -> object:
    return round(value, 6) if isinstance(value, float) else value
