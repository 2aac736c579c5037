"""A study's manifest: which files make a session, whose session it is, and who speaks in it."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.spreadsheet import cell_key, read_rows
from annotator.formats.table_files import unguarded
from annotator.formats.times import read_range
from annotator.measures.settings import MeasureSettings
from annotator.model.settings import DiarizationSettings, Files
from annotator.model.spans import Span

HEADINGS = {
    "files": ("file", "filename", "filepath", "audiofile", "path", "recording"),
    "dyad": ("dyad", "dyadid", "dyadnumber", "dyadno", "dyadnr"),
    "session": ("session", "sessionnumber", "sessionno", "sessionnr", "sessionid"),
    "names": ("speaker", "speakername"),
    "people": ("people", "person", "personid"),
    "files_are": ("filesare",),
    "first_speaker": ("firstspeaker", "speaksfirst", "whospeaksfirst"),
    "annotation": ("annotation", "annotationfile"),
}
"""What each column may be called, the likeliest first. Plurals and numbered columns count too."""
WINDOW_HEADINGS = ("analysiswindow", "window", "timewindow", "analysisrange")
ONLY_COPIED = "manifest_"
"""A column whose heading starts with this is never taken for an instruction."""

_NOT_APPLIED = re.compile(
    r"exclu(de|ded|sions?)(ranges?|times?)?|channels|(analysis|window)(start|end|from|to)\w{0,3}"
)
_CLOCK_RANGE = re.compile(r"\d+:\d\d[\d:.]*\s*(-|–|to)\s*\d+:\d\d")
_NO_DYAD = ("", "na", "none", "unknown", "ditto", "same")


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
    files_are: Files | None = None
    first_speaker: str = ""
    """The name of whoever speaks first."""
    annotation: tuple[str, ...] = ()
    """The file that says who speaks when, or a file for each speaker."""


def read_manifest(path: Path) -> tuple[Listing, ...]:
    """Read the sessions in a CSV or XLSX file. Rows of one dyad and session are joined."""
    rows = [[*map(unguarded, row)] for row in read_rows(path)]
    try:
        listings = _listings(rows)
        _require_dyads(listings)
        sessions: dict[object, list[Listing]] = defaultdict(list)
        for index, row in enumerate(listings):
            number = row.session.casefold().lstrip("0")
            sessions[(row.dyad.casefold(), number) if row.session else index].append(row)
        return tuple(map(_joined, sessions.values()))
    except AnnotatorError as error:
        raise AnnotatorError(f"Cannot use the manifest {path}: {error}") from error


def copied_heading(heading: str, taken: Container[str]) -> str:
    """Return the heading for a further column in a table that has the `taken` ones."""
    return ONLY_COPIED + heading if heading in taken else heading


def _listings(rows: list[list[str]]) -> list[Listing]:
    at = next((at for at, row in enumerate(rows) if _columns(row)["files"]), None)
    if at is None:
        raise AnnotatorError("it has no column headed “file”.")
    header = rows[at]
    body = [row for row in rows[at + 1 :] if any(row) and row != header]
    for row in body:
        if len(row) > len(header):
            raise AnnotatorError(
                f"the row “{', '.join(row)}” has more cells than the header. "
                "Put quotes around a cell that holds several names."
            )
        row += [""] * (len(header) - len(row))
    columns = _columns(header)
    known = {index for indices in columns.values() for index in indices}
    others: dict[str, list[str]] = {}
    for index, heading in enumerate(header):
        if heading and index not in known:
            if heading in others:
                raise AnnotatorError(f"two columns are headed “{heading}”.")
            others[heading] = _with_decimal_points([row[index] for row in body])
            _require_no_instruction(heading, others[heading], columns)

    listings = []
    for number, row in enumerate(body):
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
                tuple((heading, values[number]) for heading, values in others.items()),
                files_are=_files_are(cells["files_are"]),
                first_speaker=cells["first_speaker"],
                annotation=_split(cells["annotation"], ";|"),
            )
        )
    return listings


def _columns(header: list[str]) -> dict[str, list[int]]:
    plain = [*map(_key, header)]
    columns = {}
    for field, headings in HEADINGS.items():
        ending = r"(s|\d+)?" if field in ("files", "names", "people", "annotation") else ""
        found = (
            [index for index, text in enumerate(plain) if re.fullmatch(heading + ending, text)]
            for heading in headings
        )
        columns[field] = next(filter(None, found), [])[: None if ending else 1]
    return columns


def _key(heading: str) -> str:
    """Return a heading without its case, punctuation and any remark in brackets."""
    return cell_key(heading.partition("(")[0])


def _require_no_instruction(heading: str, cells: list[str], columns: dict[str, list[int]]) -> None:
    """Refuse a further column that seems meant to be applied, and would only be copied."""
    key = _key(heading)
    if heading.lower().startswith(ONLY_COPIED) or key in WINDOW_HEADINGS or not any(cells):
        return
    absent = [name for field, names in HEADINGS.items() if not columns[field] for name in names]
    if close := get_close_matches(key.removesuffix("s"), [*absent, WINDOW_HEADINGS[0]], 1, 0.85):
        field = next(
            (field for field in HEADINGS if close[0] in HEADINGS[field]), "analysis_window"
        )
        meant = f"head it “{'speakers' if field == 'names' else field}”"
    elif _NOT_APPLIED.fullmatch(key) or any(map(_CLOCK_RANGE.match, cells)):
        meant = (
            "note that the only times a manifest applies are one range under “analysis_window”. "
            "Exclude ranges and choose channels in the window"
        )
    else:
        return
    raise AnnotatorError(
        f"the column “{heading}” would be copied to the tables, and not applied. If that is right, "
        f"head it “{ONLY_COPIED}{heading}”. Otherwise {meant}."
    )


def _with_decimal_points(cells: list[str]) -> list[str]:
    """Write numbers as R reads them: `-3.5` for `-3,5`. `1,234` alone may mean thousands."""
    signed = [re.sub(r"^[−–](?=\d)", "-", cell) for cell in cells]
    commas = [cell for cell in signed if "," in cell]
    decimal = all(re.fullmatch(r"[+-]?\d+,\d+", cell) for cell in commas) and not all(
        re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in commas
    )
    return [cell.replace(",", ".") for cell in signed] if decimal else signed


def _files_are(cell: str) -> Files | None:
    word = cell_key(cell).removesuffix("s") + "s"
    if cell and word not in set(Files):
        raise AnnotatorError(f"“files_are” is {' or '.join(Files)}, not “{cell}”.")
    return Files(word) if cell else None


def _split(cell: str, separators: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(f"[{separators}\n]", cell))))


def _require_dyads(rows: list[Listing]) -> None:
    """Refuse missing dyads, through which one person's session could be joined to another's."""
    without = [row for row in rows if cell_key(row.dyad) in _NO_DYAD]
    if without and len(without) < len(rows):
        raise AnnotatorError(
            f"the row of {without[0].files[0]} has no dyad, though others have. "
            "Fill in the dyad on every row, also where it is that of the row above."
        )
    first_of: dict[str, Listing] = {}
    for row in without:
        other = first_of.setdefault(row.session.casefold().lstrip("0"), row) if row.session else row
        if other is not row:
            raise AnnotatorError(
                f"{other.files[0]} and {row.files[0]} are both session {row.session}, and nothing "
                "says whose. Add a column “dyad”: rows with the same dyad and session are one "
                "recording, and others stay apart."
            )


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
        files_are = _files_are(_agreed(tuple(("files_are", r.files_are or "") for r in rows))[1])
        first = _agreed(tuple(("first_speaker", row.first_speaker) for row in rows))[1]
        if first and names and first.casefold() not in map(str.casefold, names):
            raise AnnotatorError(f"The first speaker, “{first}”, is not among its speakers.")
    except AnnotatorError as error:
        raise AnnotatorError(f"see {', '.join(files)}. {error}") from error
    if len(files) == len(rows) == len(names) > 1 and all(len(row.names) == 1 for row in rows):
        files_are = files_are or Files.MICROPHONES
    annotation = tuple(dict.fromkeys(file for row in rows for file in row.annotation))
    return Listing(
        files,
        rows[0].dyad,
        rows[0].session,
        names,
        people,
        others,
        window,
        files_are,
        first,
        annotation,
    )


def _window(others: tuple[tuple[str, str], ...]) -> Span | None:
    given = [
        (heading, cell) for heading, cell in others if cell and _key(heading) in WINDOW_HEADINGS
    ]
    if not given:
        return None
    heading, value = given[0]
    try:
        if len({cell for _, cell in given}) > 1:
            raise AnnotatorError(f"“{heading}” and “{given[1][0]}” give different windows.")
        start_s, end_s = read_range(value)
        if value.count(":") < (2 if start_s else 1):  # 15 could be minutes or seconds
            raise AnnotatorError(f"Write “{value}” in minutes and seconds, as 15:00-45:00.")
    except AnnotatorError as error:
        raise AnnotatorError(
            f"{error} If “{heading}” is not the part to analyse, head it “{ONLY_COPIED}{heading}”."
        ) from error
    MeasureSettings(start_s=start_s, end_s=end_s)
    return start_s, end_s


def _in_order(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Join the rows' names: a microphone's row has one, and each part's row repeats them all."""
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
