"""Finding which annotations in two folders belong to the same recording."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import annotations, f4
from annotator.formats.annotations import FORMATS, SESSION, TEXTGRID, annotation_stem, format_of
from annotator.formats.reading import read_bytes
from annotator.formats.session_file import SESSION_SUFFIX, read_session
from annotator.formats.tier_mapping.proposal import propose
from annotator.model.exclusion import redact
from annotator.storage.paths import is_coding, is_set_aside

_SUFFIXES = {suffix.lower() for each in FORMATS for suffix in each.suffixes}
_FEATURE_TABLE = re.compile(
    r".+\.(segments|turns|silences|bins|speakers|dyads|dictionary|settings|methods|tables"
    r"|recordings|agreement|episodes|ratings|sessions)\.(csv|txt|xlsx)"
)
_MARKS = {
    ".txt": rf"\t|{f4.STAMP.pattern}|\d --> \d".encode(),
    ".json": rb'"(start|timestamp|offsets)"\s*:',
}
"""What a file with such a common extension must contain to be an annotation."""
_LAST_WORD = re.compile(r"(.+)[\s._-]([^\W\d_][^\s._-]*)")

type Versions = list[Path]
"""One annotation, in one format or in several."""


@dataclass(frozen=True)
class Pairing:
    pairs: dict[str, tuple[list[Versions], list[Versions]]]
    """Each recording's reference and other annotation. Either may have a file per speaker."""
    unpaired: list[Path]


def pair_up(reference: Path, other: Path) -> Pairing:
    """Pair annotations by name.

    `s01_doctor` and `s01_patient` together go with `s01`, and `s01_Ann` goes with `s01_Bo`.
    """
    found = [_annotations(reference), _annotations(other)]
    if all(len({Path(name).name for name in side}) == len(side) for side in found):
        found = [{Path(name).name: files for name, files in side.items()} for side in found]
    spellings = {name.casefold(): name for name in found[0]}
    found[1] = {spellings.get(name.casefold(), name): files for name, files in found[1].items()}
    if not found[0].keys() & found[1].keys():
        found = [_without_common_ending(side) for side in found]

    groups: list[dict[str, list[Versions]]] = [defaultdict(list), defaultdict(list)]
    for side, opposite, grouped in zip(found, found[::-1], groups, strict=True):
        for name, files in side.items():
            shorter = match[1] if (match := _LAST_WORD.fullmatch(name)) else name
            joins = name not in opposite and shorter in opposite and shorter not in side
            grouped[shorter if joins else name].append(files)
    pairs = {name: (groups[0][name], groups[1][name]) for name in groups[0] if name in groups[1]}
    if not pairs:
        raise AnnotatorError(f"No annotation in {reference} has a namesake in {other}.")
    unpaired = [
        files[0]
        for grouped in groups
        for name, group in grouped.items()
        if name not in pairs
        for files in group
    ]
    return Pairing(pairs, unpaired)


def _annotations(place: Path) -> dict[str, Versions]:
    """Return the annotations in a folder tree, or a single file, by path without extension."""
    if not place.exists():
        raise AnnotatorError(f"{place} does not exist.")
    if not place.is_dir():
        return {annotation_stem(place): [place]}
    found: dict[str, Versions] = defaultdict(list)
    for path in sorted(place.rglob("*")):
        relative = path.relative_to(place)
        hidden = any(part.startswith((".", "~$")) for part in relative.parts)
        if not (hidden or is_set_aside(path) or is_coding(path)) and _is_annotation(path):
            found[relative.with_name(annotation_stem(path)).as_posix()].append(path)
    if not found:
        raise AnnotatorError(f"{place} holds no annotations.")
    return found


def _is_annotation(path: Path) -> bool:
    """Tell annotations from the feature tables and read-me files that share their extensions."""
    known = path.suffix.lower() in _SUFFIXES
    if not known or _FEATURE_TABLE.fullmatch(path.name) or not path.is_file():
        return False
    mark = _MARKS.get(path.suffix.lower())
    return not mark or path.name.endswith(SESSION_SUFFIX) or bool(re.search(mark, read_bytes(path)))


def _without_common_ending(side: dict[str, Versions]) -> dict[str, Versions]:
    """Drop the last word of the names if all have the same, such as a coder's initials."""
    matches = [_LAST_WORD.fullmatch(name) for name in side]
    endings = {match and match[2] for match in matches}
    if len(side) < 2 or len(endings) > 1 or None in endings:
        return side
    return {match[1]: side[match[0]] for match in matches if match}


def files_to_read(group: list[Versions], prefer: str) -> list[Path]:
    """Return the one file to read, or the file to read for each speaker."""
    paths = [_version(versions, prefer) for versions in group]
    for path in paths if len(paths) > 1 else ():
        if sum(len(use.speakers) for use in propose(annotations.read_source([path]))) > 1:
            raise AnnotatorError(
                f"{paths[0].name} and {paths[1].name} fit the same recording, and are not a file "
                "per speaker. Keep each annotation of a recording in a folder of its own."
            )
    return paths


def _version(versions: Versions, prefer: str) -> Path:
    """Return the file in the preferred format, or else in the one that holds most."""
    for path in versions:
        if prefer and path.name.lower().endswith("." + prefer.lower().lstrip(".")):
            return path
    best, *rest = sorted(versions, key=lambda path: FORMATS.index(format_of(path)))
    if [format_of(path) for path in (best, *rest[:1])] == [SESSION, TEXTGRID]:
        return _later_work(best, rest[0])
    return best


def _later_work(session_path: Path, textgrid_path: Path) -> Path:
    """Return the file that was corrected: the session in the window, or its export in Praat.

    An untouched export is redacted, unless version 0.2.0 wrote it.
    """
    session = read_session(session_path)
    exports = dict.fromkeys(form for each in session.annotations for form in (redact(each), each))
    if any(annotations.file_matches(textgrid_path, export) for export in exports):
        return session_path
    if not session.corrected:
        return textgrid_path
    raise AnnotatorError(
        f"{session_path.name} and {textgrid_path.name} hold different corrections. "
        "Move one away, or choose with --prefer json or --prefer TextGrid."
    )
