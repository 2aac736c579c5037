"""The one conflict rule: which of several copies of the work is the latest.

Each window that edits a session counts its saves under an id of its own, and every copy carries
those counts. A copy descends from another if none of its counts is lower. Dates play no part,
since copying, syncing and unzipping all change them.

    {a: 5} -- {a: 9}              is later than {a: 5}
          \\-- {a: 5, b: 3}        is too, and has diverged from {a: 9}
"""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.formats.session_file import Ancestry, Exports
from annotator.model import spans
from annotator.model.annotation import Kind
from annotator.model.session import Session
from annotator.storage.identity import same_place


@dataclass(frozen=True, eq=False)
class Copy:
    """One copy of the work on a recording."""

    path: Path
    """The file that holds it: a session file, its spare copy, or its TextGrid."""
    home: Path
    """That session file."""
    session: Session
    ancestry: Ancestry
    exports: Exports | None = None
    traced: bool = True
    """As in `StoredSession`."""
    is_mirror: bool = False
    """It is in format 1, and a study wrote it from another copy."""


def descends(later: Ancestry, earlier: Ancestry) -> bool:
    """Tell whether one ancestry includes another. Each includes itself."""
    return all(later.get(sitting, 0) >= saves for sitting, saves in earlier.items())


def merged(ancestries: Iterable[Ancestry]) -> dict[str, int]:
    """Return the least ancestry that includes all of these."""
    counts: dict[str, int] = {}
    for ancestry in ancestries:
        counts |= {each: max(saves, counts.get(each, 0)) for each, saves in ancestry.items()}
    return counts


def heads_of(copies: Sequence[Copy]) -> list[Copy]:
    """Return the copies from which no other descends."""
    return [
        copy
        for copy in copies
        if not any(
            o.ancestry != copy.ancestry and descends(o.ancestry, copy.ancestry) for o in copies
        )
    ]


def latest(copies: Sequence[Copy]) -> list[Copy]:
    """Return the copies whose work no other copy includes. Two or more have diverged.

    Of copies that say the same, the first is returned.
    """
    heads = heads_of(copies)
    heads = [copy for copy in heads if not any(_is_edited_again(o, copy) for o in heads)]
    corrected = [copy for copy in heads if copy.session.corrected]
    found: list[Copy] = []
    for copy in corrected:
        if not any(_includes(other, copy) for other in found):
            found = [other for other in found if not _includes(copy, other)] + [copy]
    return found or heads[:1]


def _is_edited_again(source: Copy, mirror: Copy) -> bool:
    """Tell whether another program has gone on editing the file that a copy was made from.

    Such a program does not count its saves, so each of its versions looks like a new branch.
    """
    record = mirror.exports
    if source.traced or not (record and record.source and mirror.path == mirror.home):
        return False
    unknown = [each for each, n in mirror.ancestry.items() if source.ancestry.get(each, 0) < n]
    return (
        record.ancestry == mirror.ancestry
        and len(unknown) == 1
        and same_place(Path(os.path.normpath(mirror.home.parent / record.source)), source.home)
        and _keeps_exclusions(source, mirror)
    )


def _keeps_exclusions(later: Copy, earlier: Copy) -> bool:
    theirs, ours = (each.session.annotation.time_of(Kind.EXCLUDED) for each in (earlier, later))
    return not len(spans.subtract(theirs, ours))


def _includes(later: Copy, earlier: Copy) -> bool:
    """Tell whether nothing is lost with one of two copies, where ancestry does not say.

    Where part of the ancestry is unknown, the content has to show it.
    """
    if later.ancestry == earlier.ancestry or later.session.annotation == earlier.session.annotation:
        return True
    if later.traced and earlier.traced:
        return False
    if earlier.is_mirror and not later.is_mirror and later.path.suffix == ".json":
        return _keeps_exclusions(later, earlier)
    return _decisions(earlier.session) <= _decisions(later.session)


def _decisions(session: Session) -> set[Hashable]:
    """Return everything in a session that a person marked, removed, wrote or named."""
    found: set[Hashable] = set()
    for at, tier in enumerate(session.annotation.tiers):
        lane = (tier.kind, at if tier.kind is Kind.SPEAKER else tier.name)
        found |= {(lane, span) for span in tier.rejected}
        found |= {
            (lane, segment.start_s, segment.end_s, segment.text, segment.comment, segment.intensity)
            for segment in tier.segments
            if segment.text or not segment.is_automatic
        }
        if tier.is_identified:
            found.add((lane, tier.name))
    if session.diarization:  # Another program may move or delete speech without marking it.
        now, before = (
            {(at, *span) for at, tier in enumerate(each.speakers) for span in tier.spans.tolist()}
            for each in session.annotations
        )
        found |= now ^ before
    return found | {*session.annotation.ratings}
