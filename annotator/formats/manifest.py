"""A study's manifest: which files make a session, whose session it is, and who speaks in it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.spreadsheet import cell_key, read_rows
from annotator.formats.times import read_range
from annotator.measures.settings import MeasureSettings
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import Span

HEADINGS = {
    "files": ("file", "filename", "filepath", "audiofile", "path", "recording"),
    "dyad": ("dyad", "dyadid"),
    "session": ("session", "sessionnumber", "sessionno", "sessionnr", "sessionid"),
    "names": ("speaker", "speakername"),
    "people": ("people", "person", "personid"),
}
"""What each column may be called, the likeliest first. Plurals and numbered columns count too."""


@dataclass(frozen=True)
class Listing:
    """What the manifest says of one session."""

    files: tuple[str, ...] = ()
    dyad: str = ""
    session: str = ""
    names: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    """An ID for each of `names`, which identifies a person in every dyad of the study."""
    others: tuple[tuple[str, str], ...] = ()
    """The heading and value of each further column."""
    window: Span | None = None
    """The part to analyse, from the further column `analysis_window`."""


def read_manifest(path: Path) -> tuple[Listing, ...]:
    """The sessions in a CSV or XLSX file. Rows with the same dyad and session are one session."""
    rows = [[cell.strip() for cell in row] for row in read_rows(path)]
    try:
        sessions: dict[object, list[Listing]] = defaultdict(list)
        for index, row in enumerate(_listings(rows)):
            number = row.session.casefold().lstrip("0")
            sessions[(row.dyad.casefold(), number) if row.session else index].append(row)
        return tuple(map(_joined, sessions.values()))
    except AnnotatorError as error:
        raise AnnotatorError(f"Cannot use the manifest {path}: {error}") from error


def _listings(rows: list[list[str]]) -> list[Listing]:
    at = next((at for at, row in enumerate(rows) if _columns(row)["files"]), None)
    if at is None:
        raise AnnotatorError("it has no column headed “file”.")
    header = rows[at]
    columns = _columns(header)
    known = {index for indices in columns.values() for index in indices}
    others = {heading: i for i, heading in enumerate(header) if heading and i not in known}
    listings = []
    for row in rows[at + 1 :]:
        if not any(row) or row == header:
            continue
        if any(row[len(header) :]):
            raise AnnotatorError(
                f"the row “{', '.join(row)}” has more cells than the header. "
                "Put quotes around a cell that holds several names."
            )
        row = row + [""] * (len(header) - len(row))
        cells = {field: "\n".join(row[i] for i in indices) for field, indices in columns.items()}
        if not cells["files"].strip():
            raise AnnotatorError(f"the row “{', '.join(row)}” names no file.")
        listings.append(
            Listing(
                _split(cells["files"], ";|"),
                cells["dyad"],
                cells["session"],
                _split(cells["names"], ",;|"),
                _split(cells["people"], ",;|"),
                tuple((heading, row[i]) for heading, i in others.items()),
            )
        )
    return listings


def _columns(header: list[str]) -> dict[str, list[int]]:
    plain = [*map(cell_key, header)]
    columns = {}
    for field, headings in HEADINGS.items():
        ending = "" if field in ("dyad", "session") else r"(s|\d+)?"
        found = (
            [index for index, text in enumerate(plain) if re.fullmatch(heading + ending, text)]
            for heading in headings
        )
        columns[field] = next(filter(None, found), [])[: None if ending else 1]
    return columns


def _split(cell: str, separators: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(f"[{separators}\n]", cell))))


def _joined(rows: list[Listing]) -> Listing:
    files = tuple(file for row in rows for file in row.files)
    try:
        names = _in_order([row.names for row in rows])
        people = _in_order([row.people for row in rows])
        DiarizationSettings(names=names)
        if people and not names:
            raise AnnotatorError(
                "“people” gives IDs, so a column “speakers” must give their names."
            )
        if people and len({person.casefold() for person in people}) != len(names):
            raise AnnotatorError("Each speaker needs one ID of their own under “people”.")
        others = tuple(map(_agreed, zip(*(row.others for row in rows), strict=True)))
        window = _window(others)
    except AnnotatorError as error:
        raise AnnotatorError(f"see {', '.join(files)}. {error}") from error
    return Listing(files, rows[0].dyad, rows[0].session, names, people, others, window)


def _window(others: tuple[tuple[str, str], ...]) -> Span | None:
    for heading, value in others:
        if value and cell_key(heading) == "analysiswindow":
            start_s, end_s = read_range(value)
            if value.count(":") < (2 if start_s else 1):  # 15 could be minutes or seconds
                raise AnnotatorError(f"Write “{value}” in minutes and seconds, as 15:00-45:00.")
            MeasureSettings(start_s=start_s, end_s=end_s)
            return start_s, end_s
    return None


def _in_order(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Rows of one microphone each name one speaker. Rows of consecutive parts repeat them all."""
    given = list(dict.fromkeys(filter(None, lists)))
    if len(given) > 1 and any(len(names) > 1 for names in given):
        raise AnnotatorError("They have the same dyad and session but other speakers.")
    return tuple(name for names in given for name in names)


def _agreed(cells: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    heading, values = cells[0][0], {value for _, value in cells if value}
    if len(values) > 1:
        raise AnnotatorError(
            f"They have the same dyad and session, which makes them one recording, "
            f"but they differ in “{heading}”."
        )
    return heading, values.pop() if values else ""
