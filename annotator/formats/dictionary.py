"""A lab's dictionary of word categories, in LIWC's .dic format.

%
1   ppron (Personal pronouns)
2   sad
%
i       1
cri*    2
"""

import re
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.reading import read_text
from annotator.measures.language import Dictionary, tokens

MAX_CATEGORIES = 500
_SEPARATORS = "\t ,;"
_CONDITION = re.compile(r"(<[^>]*>|\([\d ]+\))\d+/?")
"""LIWC 2007 gives a few words another category beside certain words. Their usual one is used."""


def read_dictionary(path: Path) -> Dictionary:
    lines = [line.strip(f'{_SEPARATORS}"') for line in read_text(path).splitlines()]
    marks = [number for number, line in enumerate(lines) if line == "%"]
    if len(marks) < 2:
        raise AnnotatorError(
            f"{path} is not a dictionary in LIWC's format, which lists its categories between two "
            "lines that hold only %."
        )
    places: dict[int, int] = {}
    categories: list[str] = []
    entries: dict[str, tuple[int, ...]] = {}
    for number, line in enumerate(lines):
        where = f"{path}, line {number + 1}"
        if not line or number <= marks[0] or number == marks[1]:
            continue
        if number < marks[1]:
            if not (match := re.fullmatch(rf'(\d+)[{_SEPARATORS}"]+([^(\t]*\w).*', line)):
                raise AnnotatorError(f"{where}: A category is a number and a name.")
            name = re.sub(r"\W+", "_", match[2].lower()).strip("_")
            if int(match[1]) in places or name in categories:
                raise AnnotatorError(f"{where}: That number or name is there twice.")
            places[int(match[1])] = len(categories)
            categories.append(name)
            continue
        match = re.fullmatch(rf"(.+?)((?:[{_SEPARATORS}]+\d+)*)", _CONDITION.sub("", line).strip())
        entry, numbers = match.groups() if match else ("", "")
        listed = [int(each) for each in re.findall(r"\d+", numbers)]
        if unknown := [each for each in listed if each not in places]:
            raise AnnotatorError(f"{where}: There is no category {unknown[0]}.")
        if "(" not in entry and (key := " ".join(tokens(entry))):
            key += "*" * entry.rstrip('"').endswith("*")
            entries[key] = tuple(sorted({*entries.get(key, ()), *map(places.__getitem__, listed)}))
    if not 0 < len(categories) <= MAX_CATEGORIES or not any(entries.values()):
        raise AnnotatorError(f"{path} must have 1 to {MAX_CATEGORIES} categories, with words.")
    return Dictionary(path.name, tuple(categories), entries)
