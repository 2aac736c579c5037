"""Each person's arousal baseline, across their sessions."""

import os
from collections import defaultdict
from functools import lru_cache
from typing import IO

import numpy as np

from annotator.formats.manifest import Listing
from annotator.measures.arousal import INPUTS, Baseline, baseline_rows
from annotator.measures.tables import Tables
from annotator.model.annotation import is_default_name

Person = tuple[str, ...]
PEOPLE_KEPT = 64
"""Ranking a therapist's sessions again for each of them would take the square of their number."""


class Baselines:
    """The rows wait in a scratch file, so that memory does not grow with the study."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._places: dict[Person, list[tuple[int, int]]] = defaultdict(list)
        self._ranked = lru_cache(PEOPLE_KEPT)(self._rank)

    def add(self, listing: Listing, tables: Tables) -> None:
        for name, person in _people(listing, tables).items():
            content = baseline_rows(tables["segments"], name).tobytes()
            self._places[person].append((self._scratch.seek(0, os.SEEK_END), len(content)))
            self._scratch.write(content)

    def of(self, listing: Listing, tables: Tables) -> dict[str, Baseline]:
        """The baseline of each speaker of a session who is known across sessions.

        Every session must have been added by now.
        """
        return {name: self._ranked(person) for name, person in _people(listing, tables).items()}

    def _rank(self, person: Person) -> Baseline:
        content = bytearray()
        for start, size in self._places[person]:
            self._scratch.seek(start)
            content += self._scratch.read(size)
        return Baseline(np.frombuffer(content).reshape(-1, len(INPUTS)))


def person_id(listing: Listing, name: str) -> str:
    ids = dict(zip(map(str.casefold, listing.names), listing.people, strict=False))
    return ids.get(name.casefold(), "")


def _people(listing: Listing, tables: Tables) -> dict[str, Person]:
    """A name like "client" means one person only within a dyad, and "Speaker 1" not even there."""
    people: dict[str, Person] = {}
    for name in tables["speakers"]["speaker"]:
        if identifier := person_id(listing, name):
            people[name] = (identifier.casefold(),)
        elif listing.dyad and not is_default_name(name):
            people[name] = (listing.dyad.casefold(), name.casefold())
    return people
