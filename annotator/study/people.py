"""Who is the same person across a study's recordings, and which recordings each is compared with.

Both comparisons use samples that are drawn by a hash of the recordings' names. So the results do
not depend on the order in which recordings came, and a new one changes few rows besides its own.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from annotator.formats.manifest import Listing
from annotator.formats.session_file import digest
from annotator.model.annotation import is_default_name

MOST_BASELINE_SESSIONS = 30
STRANGERS = 20
"""How many pairs who never met each real pair is set against, where the study has that many."""
MOST_TRIED = 200
"""No more recordings than this are searched for them, as in a study with only one therapist."""


@dataclass(frozen=True)
class Source:
    """One recording's stored tables."""

    name: str
    path: Path
    stamp: str
    """A digest of all that they were made from."""
    listing: Listing
    speakers: tuple[str, ...]
    """In the study's spelling."""


@dataclass(frozen=True)
class Stranger:
    """A person from another session, who takes the place of their namesake in a pair."""

    pair: tuple[str, str]
    side: int
    source: Source


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name's lower case to its commonest spelling, as `Client` and `client` are one."""
    return {name.casefold(): name for name, _ in Counter(names).most_common()[::-1]}


def ids_of(source: Source) -> dict[str, str]:
    """Return the ID of each speaker who can be recognised in other sessions.

    A name like "client" means one person only within a dyad, and "Speaker 1" not even there.
    """
    listing = source.listing
    given = dict(zip(map(str.casefold, listing.names), listing.people, strict=False))
    return {
        name: given.get(name.casefold()) or f"{listing.dyad}:{name}"
        for name in source.speakers
        if name.casefold() in given or (listing.dyad and not is_default_name(name))
    }


class People:
    """The people of a whole study."""

    def __init__(self, sources: Sequence[Source]) -> None:
        ids = {source.name: ids_of(source) for source in sources}
        spelt = usual_spellings(each for own in ids.values() for each in own.values())
        self.ids = {
            recording: {name: spelt[each.casefold()] for name, each in own.items()}
            for recording, own in ids.items()
        }
        """By recording and speaker."""
        self._ring = sorted((s for s in sources if ids[s.name]), key=lambda s: _mixed(s.name))
        self._places = [_mixed(source.name) for source in self._ring]
        self._sessions: dict[str, list[tuple[Source, str]]] = defaultdict(list)
        self._met: dict[str, set[str]] = defaultdict(set)
        self._strangers: dict[tuple[tuple[str, str], ...], tuple[Stranger, ...]] = {}
        for source in self._ring:
            for name, person in self.ids[source.name].items():
                self._sessions[person].append((source, name))
                self._met[person].update(self.ids[source.name].values())

    def baseline(self, person: str) -> list[tuple[Source, str]]:
        """Return the sessions that make a person's baseline, and their name in each."""
        return self._sessions[person][:MOST_BASELINE_SESSIONS]

    def strangers(self, source: Source) -> tuple[Stranger, ...]:
        """Return the people to cross with a recording's pairs, alike in all their sessions."""
        people = tuple(sorted(self.ids[source.name].items(), key=lambda each: each[0].casefold()))
        if people not in self._strangers:
            pairs = map(dict, combinations(people, 2))
            self._strangers[people] = tuple(each for pair in pairs for each in self._unmet(pair))
        return self._strangers[people]

    def _unmet(self, ids: dict[str, str]) -> list[Stranger]:
        a, b = ids
        first, found = bisect(self._places, _mixed(repr(ids))), []
        for at in range(first, first + min(len(self._ring), MOST_TRIED)):
            source = self._ring[at % len(self._ring)]
            theirs = self.ids[source.name]
            if a in theirs and b in theirs:
                for side, (replaced, staying) in enumerate([(a, b), (b, a)]):
                    if theirs[replaced] not in self._met[ids[staying]]:
                        found.append(Stranger((a, b), side, source))
            if len(found) >= STRANGERS:
                break
        return found[:STRANGERS]


def _mixed(text: str) -> str:
    return digest(text.encode(errors="replace"))
