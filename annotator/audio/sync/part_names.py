"""What the numbers in file names say about parts and their order."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from annotator.audio.source import Source

PART_NUMBERS = (
    r"(.*(?<![^\W\d_])part[ ._-]?)(?P<part>\d+)(.*)",  # visit_part2
    r"(zoom\d{4}_(?:lr|ms|bu|tr\d+))(?:-(?P<part>\d{2,4}))?",  # ZOOM0007_LR, ZOOM0007_LR-0001
    r"(g[hx])(?P<part>\d\d)(\d{4})",  # GoPro: GH010007, GH020007
    r"(g)(?:opr|p(?P<part>\d\d))(\d{4})",  # older GoPro: GOPR0007, GP010007
)
"""Names that number the parts of one take. A plain counter, as in ZOOM0007, numbers the takes."""
FULL_BYTES = (2 * 10**9, 2**31, 4 * 10**9, 2**32)
"""Where recorders close a file and go on in the next, for their card's or their format's sake."""
FULL_WITHIN = 0.002


def numbered_as_parts(before: Source, after: Source) -> bool:
    """Whether the names count the parts of one take, or count on from a file that is full."""
    (take, number), (next_take, next_number) = _part_number(before), _part_number(after)
    if take and take == next_take:
        return next_number == number + 1
    full = any(0 <= 1 - before.size_bytes / size < FULL_WITHIN for size in FULL_BYTES)
    return full and _steps(before, after) == [1]


def in_counting_order(files: Sequence[Source]) -> Sequence[Source]:
    """Undo a shell's or a file manager's order of 1, 10, 2. The first file stays first."""
    if [file.name for file in files] != sorted(file.name for file in files):
        return files
    if len({_pattern(file) for file in files}) > 1:
        return files
    return [files[0], *sorted(files[1:], key=_numbers)]


def _part_number(file: Source) -> tuple[tuple[str, ...], int]:
    """The rest of the name, and the part's number. The rest is empty where there is none."""
    for pattern in PART_NUMBERS:
        if match := re.fullmatch(pattern, PurePath(file.name).stem.lower()):
            rest = (text for at, text in enumerate(match.groups(), 1) if at != 2)
            return tuple(rest), int(match["part"] or 0)
    return (), 0


def _steps(before: Source, after: Source) -> list[int]:
    """How the numbers differ, in names that are otherwise the same."""
    if _pattern(before) != _pattern(after):
        return []
    return [b - a for a, b in zip(_numbers(before), _numbers(after), strict=True) if a != b]


def _pattern(file: Source) -> str:
    return re.sub(r"\d+", "\0", file.name.lower())


def _numbers(file: Source) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", file.name)]
