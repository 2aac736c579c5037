"""Proposing whose session each file is, and keeping a person's answer as the study's manifest.

A proposal rests on names alone, so it reaches no table until a person has confirmed it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from annotator.errors import AnnotatorError
from annotator.file_names import name_key, natural_order
from annotator.formats.spreadsheet import read_rows
from annotator.formats.table_files import unguarded, write_csv
from annotator.model.settings import Files
from annotator.study.discovery import MANIFESTS
from annotator.study.entries import Entry, Study

HEADER = ["file", "dyad", "session", "speakers", "files_are"]
ROLES = "client|patient|therapist|counsell?or"
_GAP = r"[\s._-]"
_MICROPHONE = re.compile(
    rf"(?:(.*?){_GAP}+)?"
    rf"(?:({ROLES})|left|right|l|r|(?:mic|ch|channel|tr|track|tx|lapel|lav){_GAP}?(?:\d\d?|[a-d]))",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    rf"(?:(.*?){_GAP}+)??(?:session|sitzung|week|visit|s){_GAP}*0*(\d{{1,3}})(?!\d).*",
    re.IGNORECASE,
)
_PREFIXED = re.compile(rf"(.+?){_GAP}+(?:0*(\d{{1,3}})|\d.*)")


@dataclass(frozen=True)
class Filing:
    """Where one file belongs. Files with the same client and session are one recording."""

    file: str
    """Its path within the study."""
    client: str = ""
    session: str = ""
    wearer: str = ""
    """Whose microphone it is, if it is one of several."""
    files_are: Files | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.client.casefold(), self.session.casefold().lstrip("0")


def propose(study: Study) -> dict[str, list[Filing]]:
    """Return each entry's files as the manifest files them, or else as their names suggest."""
    filed: dict[str, list[Filing]] = {}
    loose: dict[PurePosixPath, list[tuple[Entry, str]]] = defaultdict(list)
    for entry in study.entries:
        if not all(path.is_relative_to(study.folder) for path in entry.paths):
            continue
        listing, files = entry.listing, _files(study, entry)
        if listing.files:
            client, session = unguarded(listing.dyad), unguarded(listing.session)
            worn = len(listing.names) == len(files) > 1
            filed[entry.name] = [
                Filing(file, client, session, unguarded(name), listing.files_are)
                for file, name in zip(
                    files, listing.names if worn else [""] * len(files), strict=True
                )
            ]
        else:
            place, wearer = _without_microphone(PurePosixPath(files[0]).with_suffix(""))
            loose[place].append((entry, wearer))
    taken = {filing.key for filings in filed.values() for filing in filings}
    guesses = {place: _client_and_session(place) for place in loose}
    for place in sorted(loose, key=lambda each: (not guesses[each][1], natural_order(str(each)))):
        stems = {name_key(entry.paths[0].stem) for entry, _ in loose[place]}
        paired = len(stems) == len(loose[place]) > 1  # visit.wav and visit.mp4 are no pair
        for group in [loose[place]] if paired else [[each] for each in loose[place]]:
            guess = _free(Filing("", *guesses[place]), taken)
            for entry, wearer in group:
                both = replace(guess, wearer=wearer, files_are=Files.MICROPHONES)
                filed[entry.name] = [
                    replace(both if paired else guess, file=file) for file in _files(study, entry)
                ]
    return filed


def unpaired(proposal: dict[str, list[Filing]]) -> int:
    """Count the sessions whose microphones' files are still taken for separate recordings."""
    entries: dict[tuple[str, str], int] = defaultdict(int)
    for first, *_ in proposal.values():
        entries[first.key] += first.files_are is Files.MICROPHONES
    return sum(count > 1 for count in entries.values())


def _files(study: Study, entry: Entry) -> list[str]:
    return [path.relative_to(study.folder).as_posix() for path in entry.paths]


def _without_microphone(place: PurePosixPath) -> tuple[PurePosixPath, str]:
    """Return `anna/week 1` for `anna/week 1 left` or `anna/week 1/client`, and any role in it."""
    if match := _MICROPHONE.fullmatch(place.name):
        return place.parent / (match[1] or ""), (match[2] or "").capitalize()
    return place, ""


def _client_and_session(place: PurePosixPath) -> tuple[str, str]:
    """Take the folder for the client, or else what comes before the number in the name."""
    match = _NUMBERED.fullmatch(place.name) or _PREFIXED.fullmatch(place.name)
    prefix, number = (match[1] or "", match[2] or "") if match else ("", "")
    if place.name.isdecimal() and len(place.name) <= 3:
        number = str(int(place.name))
    return place.parent.as_posix() if place.parent.name else prefix, number


def _free(filing: Filing, taken: set[tuple[str, str]]) -> Filing:
    """Give the filing the client's lowest free number, unless its own is free, and take that."""
    number = 0
    while not filing.session or filing.key in taken:
        number += 1
        filing = replace(filing, session=str(number))
    taken.add(filing.key)
    return filing


def can_organise(study: Study) -> bool:
    """Return whether saving would replace nothing but what `save` wrote before."""
    if study.manifest is None:
        return True
    if study.manifest != study.folder / MANIFESTS[0]:
        return False
    header, *rows = read_rows(study.manifest) or [[]]
    proposed = [each for filings in propose(study).values() for each in filings]
    kept = {f"./{each.file}" for each in proposed if each.wearer}
    return header == HEADER and all(row[0] in kept for row in rows if any(row[3:4]))


def save(study: Study, filings: Iterable[Filing]) -> Path:
    """Write the manifest, in the study's folder so that every way of running it agrees."""
    sessions: dict[tuple[str, str], list[Filing]] = defaultdict(list)
    for filing in filings:
        if not (filing.client and filing.session):
            raise AnnotatorError(f"Give {filing.file} a client and a session number.")
        if {";", "|"} & set(filing.file):
            raise AnnotatorError(f"Rename {filing.file}: a name here cannot hold “;” or “|”.")
        sessions[filing.key].append(filing)
    rows = [row for together in sessions.values() for row in _rows(together)]
    write_csv(path := study.folder / MANIFESTS[0], HEADER, rows)
    return path


def _rows(together: Sequence[Filing]) -> list[list[str]]:
    first, several = together[0], len(together) > 1
    ways = {each.files_are for each in together if each.files_are and several}
    wearers = [each.wearer for each in together if each.wearer and several]
    whose = f"session {first.session} of {first.client}"
    if len(ways) > 1:
        raise AnnotatorError(f"The files of {whose} differ in how they were recorded.")
    if wearers and len({*map(str.casefold, wearers)}) < len(together):
        raise AnnotatorError(f"In {whose}, give each file a wearer of its own, or give none any.")
    way = str(ways.pop()) if ways else ""
    return [
        [f"./{each.file}", first.client, first.session, each.wearer if several else "", way]
        for each in together
    ]
