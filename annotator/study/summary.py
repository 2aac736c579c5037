"""The batch summary: a row for each recording, with its recording check."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.manifest import copied_heading
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_files import unguarded, write_csv
from annotator.safe_write import FileSet
from annotator.study.cache import Receipt
from annotator.study.entries import STUDY_STEM, Entry, Study
from annotator.study.status import roles

SUMMARY = f"{STUDY_STEM}.recordings.csv"
LEFT_OUT = "left out"


def write_summary(study: Study, results: Sequence[tuple[Entry, Receipt]], files: FileSet) -> None:
    rows = [_row(*result) for result in results]
    own = list(rows[0])
    for row, (entry, _) in zip(rows, results, strict=True):
        row |= {copied_heading(heading, own): value for heading, value in entry.listing.others}
    rows += [
        {"recording": name, "status": LEFT_OUT, "warnings": f"{why.capitalize()}."}
        for name, why in study.left_out
    ]
    header = list(dict.fromkeys(heading for row in rows for heading in row))
    write_csv(
        study.out / SUMMARY, header, ([row.get(name) for name in header] for row in rows), files
    )


def listed_recordings(out: Path) -> set[str]:
    """Return the recordings that the last run listed."""
    with suppress(AnnotatorError):
        header, *rows = read_rows(out / SUMMARY) or [[]]
        return {
            unguarded(row[0])
            for row in rows
            if row and ("status", LEFT_OUT) not in zip(header, row, strict=False)
        }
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
        "recording_problems": " ".join(issue.problem for issue in receipt.issues),
        "recording_advice": " ".join(dict.fromkeys(f.advice for f in receipt.issues)),
    }
