"""The batch summary: a row for each recording, with its recording check."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_csv import unguarded, write_csv
from annotator.workflow.study.entries import STUDY_STEM, Entry
from annotator.workflow.study.receipt import Receipt
from annotator.workflow.study.standing import roles

SUMMARY = f"{STUDY_STEM}.recordings.csv"


def write_summary(results: Sequence[tuple[Entry, Receipt]], out: Path) -> None:
    header = list(_row(*results[0]))
    write_csv(out / SUMMARY, header, (list(_row(*result).values()) for result in results))


def listed_recordings(out: Path) -> set[str]:
    """Those of the last run."""
    with suppress(AnnotatorError):
        return {unguarded(row[0]) for row in read_rows(out / SUMMARY)[1:] if row}
    return set()


def _row(entry: Entry, receipt: Receipt) -> dict[str, object]:
    standing = receipt.standing
    return {
        "recording": entry.name,
        "dyad": entry.listing.dyad,
        "session": entry.listing.session,
        "files": "; ".join(path.name for path in entry.paths),
        "status": standing.status.value,
        "duration_s": standing.duration_s and round(standing.duration_s, 3),
        "speakers": "; ".join(standing.speakers),
        "roles": roles(standing.speakers) if standing.speakers else None,
        "checked_fraction": standing.checked_fraction,
        "doubt": standing.doubt,
        "warnings": " ".join(standing.warnings),
        "recording_problems": " ".join(finding.problem for finding in receipt.findings),
        "recording_advice": " ".join(dict.fromkeys(f.advice for f in receipt.findings)),
    }
