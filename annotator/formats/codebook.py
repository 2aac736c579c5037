"""The codebook that a lab shares: a CSV or XLSX table with a row per code."""

import re
from collections.abc import Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.spreadsheet import cell_key, read_rows
from annotator.formats.table_files import unguarded, write_csv
from annotator.model.session import Code

MAX_CODES = 1000
COLUMNS = tuple(field.name for field in fields(Code))

HEADINGS = {
    heading: column
    for column, headings in {
        "name": "name code codename label",
        "tier": "tier tiername lane category group",
        "colour": "colour color",
        "key": "key hotkey shortcut shortcutkey",
        "description": "description definition meaning",
    }.items()
    for heading in headings.split()
}

# Okabe and Ito's colours where they have one, since colour-blind readers can tell those apart.
COLOUR_NAMES = {
    "red": "#d55e00",
    "orange": "#e69f00",
    "yellow": "#f0e442",
    "green": "#009e73",
    "blue": "#0072b2",
    "lightblue": "#56b4e9",
    "pink": "#cc79a7",
    "purple": "#7b52ab",
    "brown": "#8c5a2b",
    "grey": "#808080",
    "gray": "#808080",
    "black": "#000000",
}


def read_codebook(path: Path) -> tuple[Code, ...]:
    """Read the codes, with colours as #rrggbb and keys in upper case. Ignore other columns."""
    rows = read_rows(path)
    header = _header_index(rows, path)
    places = _column_places(rows[header], path)
    codes: list[Code] = []
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = {column: unguarded(row[at]) for column, at in places.items() if at < len(row)}
        if not any(cells.values()) or row == rows[header]:
            continue
        if len(codes) == MAX_CODES:
            raise AnnotatorError(f"{path} has more than {MAX_CODES:,} codes.")
        try:
            codes.append(_distinct(_code(cells), codes))
        except ValueError as error:
            raise AnnotatorError(f"{path}, row {number}: {error}.") from error
    if not codes:
        raise AnnotatorError(f"{path} has no codes below its headings.")
    return tuple(codes)


def write_codebook(codes: Sequence[Code], path: Path) -> None:
    """Write a workbook if `path` ends in .xlsx, and CSV otherwise."""
    if path.suffix.lower() == ".xlsx":
        from annotator.formats.table_files import write_workbook

        table = {column: [getattr(code, column) for code in codes] for column in COLUMNS}
        write_workbook(path, {"Codebook": table})
    else:
        write_csv(path, COLUMNS, map(astuple, codes))


def _column_of(heading: str) -> str | None:
    """Return the column that a heading names, whatever its case, spacing or remark in brackets."""
    return HEADINGS.get(cell_key(heading.partition("(")[0]))


def _header_index(rows: list[list[str]], path: Path) -> int:
    """Find the first of the early rows that names most columns. A title may stand above it."""
    named = [{_column_of(cell) for cell in row} - {None} for row in rows[:50]]
    headers = [index for index, columns in enumerate(named) if "name" in columns]
    if not headers:
        raise AnnotatorError(
            f"{path} has no “name” column. A codebook starts with a row of headings: "
            f"{', '.join(COLUMNS)}. Only the name is required."
        )
    return max(headers, key=lambda index: len(named[index]))


def _column_places(header: list[str], path: Path) -> dict[str, int]:
    places = {}
    for column in COLUMNS:
        found = [at for at, heading in enumerate(header) if _column_of(heading) == column]
        found = [at for at in found if cell_key(header[at]) == column] or found
        if len(found) > 1:
            raise AnnotatorError(
                f"{path} has two columns that could give a code's {column}: “{header[found[0]]}” "
                f"and “{header[found[1]]}”. Head just one of them “{column}”."
            )
        if found:
            places[column] = found[0]
    return places


def _code(cells: dict[str, str]) -> Code:
    name, tier, colour, key, description = (
        " ".join(cells.get(column, "").split()) for column in COLUMNS
    )
    if not name:
        raise ValueError("the code has no name")
    return Code(name, tier or Code.tier, _colour(colour), _key(key), description)


def _colour(text: str) -> str:
    if not text:
        return ""
    if re.fullmatch(r"#[0-9a-fA-F]{3}", text):
        return "#" + "".join(digit * 2 for digit in text[1:].lower())
    if re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        return "#" + text[-6:].lower()
    if colour := COLOUR_NAMES.get(cell_key(text)):
        return colour
    raise ValueError(
        f"“{text}” is not a colour. Write it like #0072b2, or as one of {', '.join(COLOUR_NAMES)}"
    )


def _key(text: str) -> str:
    if text.isdigit():
        raise ValueError(f"the key “{text}” is a number, and those choose speakers. Use a letter")
    if len(text) > 1 and not re.fullmatch(r"[Ff]([2-9]|1[0-2])", text):
        raise ValueError(f"“{text}” is not a key. Use one letter, or F2 to F12")
    return text.upper() if len(text.upper()) == len(text) else text


def _distinct(code: Code, earlier: list[Code]) -> Code:
    """Return the code with its tier's first spelling, and refuse a name or key that is taken."""
    tier = next((c.tier for c in earlier if c.tier.casefold() == code.tier.casefold()), code.tier)
    for other in earlier:
        if other.tier == tier and other.name.casefold() == code.name.casefold():
            raise ValueError(f"“{code.name}” is already a code of the tier “{tier}”")
        if code.key and other.key == code.key:
            raise ValueError(f"the key “{code.key}” already belongs to “{other.name}”")
    return replace(code, tier=tier)
