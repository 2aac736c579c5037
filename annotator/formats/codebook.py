"""The codebook as a CSV or XLSX table, with a row per code or rating scale."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.spreadsheet import cell_key, read_rows
from annotator.formats.table_files import unguarded, write_csv
from annotator.model.codebook import (
    MOST_VALUES,
    SHORTEST_WINDOW_S,
    USUAL_WINDOW_S,
    Anchor,
    Code,
    Codebook,
    Scale,
)

MAX_CODES = 1000
COLUMNS = (
    *("name", "tier", "colour", "key", "description"),
    *("lowest", "highest", "window_min", "formerly"),
)
WHOLE_SESSION = "session"
BETWEEN_NAMES = " | "

HEADINGS = {
    heading: column
    for column, headings in {
        "name": "name code codename label",
        "tier": "tier tiername lane category group",
        "colour": "colour color",
        "key": "key hotkey shortcut shortcutkey",
        "description": "description definition meaning",
        "lowest": "lowest",
        "highest": "highest",
        "window_min": "windowmin window",
        "formerly": "formerly",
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


def read_codebook(path: Path) -> Codebook:
    """Read the codes and scales, with colours as #rrggbb and keys in upper case."""
    rows = read_rows(path)
    header = _header_index(rows, path)
    places = _column_places(rows[header], path)
    book = Codebook()
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = {
            column: " ".join(unguarded(row[at]).split())
            for column, at in places.items()
            if at < len(row)
        }
        if not any(cells.values()) or row == rows[header]:
            continue
        if len(book.codes) + len(book.scales) == MAX_CODES:
            raise AnnotatorError(f"{path} has more than {MAX_CODES:,} codes.")
        try:
            is_scale = cells.get("lowest") or cells.get("highest")
            book = with_entry(book, _scale(cells) if is_scale else _code(cells))
        except ValueError as error:
            raise AnnotatorError(f"{path}, row {number}: {error}.") from error
    if not book:
        raise AnnotatorError(f"{path} has no codes below its headings.")
    return book


def write_codebook(book: Codebook, path: Path) -> None:
    """Write a workbook if `path` ends in .xlsx, and CSV otherwise."""
    values = sorted({anchor.value for scale in book.scales for anchor in scale.anchors})
    header = [*COLUMNS, *(f"anchor {value}" for value in values)]
    rows = [[row.get(column, "") for column in header] for row in _rows(book)]
    if path.suffix.lower() == ".xlsx":
        from annotator.formats.table_files import write_workbook

        table = {column: [row[at] for row in rows] for at, column in enumerate(header)}
        write_workbook(path, {"Codebook": table})
    else:
        write_csv(path, header, rows)


def with_entry(book: Codebook, entry: Code | Scale) -> Codebook:
    """Add a code or a scale in its plain spelling, or raise `ValueError` with what is wrong."""
    if isinstance(entry, Scale):
        return replace(book, scales=(*book.scales, _checked(entry, book.scales)))
    if not entry.name:
        raise ValueError("the code has no name")
    tier, colour, key = entry.tier or Code.tier, _colour(entry.colour), _key(entry.key)
    code = _distinct(replace(entry, tier=tier, colour=colour, key=key), book.codes)
    return replace(book, codes=(*book.codes, code))


def _rows(book: Codebook) -> Iterable[dict[str, object]]:
    for code in book.codes:
        yield vars(code) | {"formerly": BETWEEN_NAMES.join(code.formerly)}
    for scale in book.scales:
        yield (
            vars(scale)
            | {"window_min": round(scale.window_s / 60, 6) if scale.window_s else WHOLE_SESSION}
            | {"formerly": BETWEEN_NAMES.join(scale.formerly)}
            | {f"anchor {anchor.value}": anchor.text for anchor in scale.anchors}
        )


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
            f"{', '.join(COLUMNS[:5])}. Only the name is required."
        )
    return max(headers, key=lambda index: len(named[index]))


def _column_places(header: list[str], path: Path) -> dict[str, int]:
    places = {}
    for column in COLUMNS:
        found = [at for at, heading in enumerate(header) if _column_of(heading) == column]
        found = [at for at in found if cell_key(header[at]) == cell_key(column)] or found
        if len(found) > 1:
            raise AnnotatorError(
                f"{path} has two columns that could give a code's {column}: “{header[found[0]]}” "
                f"and “{header[found[1]]}”. Head just one of them “{column}”."
            )
        if found:
            places[column] = found[0]
    for at, heading in enumerate(header):
        if anchor := re.fullmatch(r"anchor[ _]*(-?\d{1,6})", heading, re.IGNORECASE):
            places[f"anchor {int(anchor[1])}"] = at
    return places


def _code(cells: dict[str, str]) -> Code:
    name, tier, colour, key, description = (cells.get(column, "") for column in COLUMNS[:5])
    return Code(name, tier, colour, key, description, _former_names(cells))


def _scale(cells: dict[str, str]) -> Scale:
    ends = [cells.get(column, "") for column in ("lowest", "highest")]
    if not all(re.fullmatch(r"[+-]?\d{1,6}([.,]0+)?", end) for end in ends):
        raise ValueError("a scale needs whole numbers as its lowest and highest values")
    lowest, highest = (int(re.split("[.,]", end)[0]) for end in ends)
    anchors = (
        Anchor(int(column.split()[1]), text)
        for column, text in cells.items()
        if text and column.startswith("anchor")
    )
    return Scale(
        cells.get("name", ""),
        lowest,
        highest,
        _window_s(cells.get("window_min", "")),
        tuple(sorted(anchors, key=lambda anchor: anchor.value)),
        cells.get("description", ""),
        _former_names(cells),
    )


def _window_s(text: str) -> float | None:
    if cell_key(text) in (WHOLE_SESSION, f"whole{WHOLE_SESSION}"):
        return None
    if minutes := re.fullmatch(r"(\d*[.,]?\d+) ?(min\w*)?", text, re.IGNORECASE):
        return round(float(minutes[1].replace(",", ".")) * 60, 2)
    if text:
        raise ValueError(f"“{text}” is not a window. Give its minutes, or “{WHOLE_SESSION}”")
    return USUAL_WINDOW_S


def _former_names(cells: dict[str, str]) -> tuple[str, ...]:
    return tuple(filter(None, cells.get("formerly", "").split(BETWEEN_NAMES)))


def _checked(scale: Scale, earlier: Sequence[Scale]) -> Scale:
    if not scale.name:
        raise ValueError("the scale has no name")
    if any(other.name.casefold() == scale.name.casefold() for other in earlier):
        raise ValueError(f"“{scale.name}” is already a scale")
    if not 2 <= len(scale.values) <= MOST_VALUES:
        raise ValueError(f"“{scale.name}” must rise through 2 to {MOST_VALUES} values")
    if scale.window_s is not None and scale.window_s < SHORTEST_WINDOW_S:
        raise ValueError(f"a window of “{scale.name}” must last {SHORTEST_WINDOW_S:g} s or more")
    if outside := [each.value for each in scale.anchors if each.value not in scale.values]:
        raise ValueError(f"“{scale.name}” has an anchor for {outside[0]}, which is not on it")
    return scale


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


def _distinct(code: Code, earlier: Sequence[Code]) -> Code:
    """Return the code with its tier's first spelling, and refuse a name or key that is taken."""
    tier = next((c.tier for c in earlier if c.tier.casefold() == code.tier.casefold()), code.tier)
    for other in earlier:
        if other.tier == tier and other.name.casefold() == code.name.casefold():
            raise ValueError(f"“{code.name}” is already a code of the tier “{tier}”")
        if code.key and other.key == code.key:
            raise ValueError(f"the key “{code.key}” already belongs to “{other.name}”")
    return replace(code, tier=tier)
