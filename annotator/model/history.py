"""Undo and redo, as named snapshots of the session, and finding where an edit happened."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, count
from operator import is_not

from annotator.model.annotation import Annotation, Segment
from annotator.model.session import Session
from annotator.model.spans import Span

MAX_STEPS = 500


@dataclass(frozen=True)
class Step:
    """An edit's name, and the session on its far side from the present."""

    name: str
    session: Session


@dataclass(frozen=True)
class History:
    """Snapshots share every segment that an edit left alone, so they are cheap to keep."""

    present: Session
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()

    def after(self, name: str, session: Session, *, amend: bool = False) -> History:
        """Add an edit. `amend` folds it into the latest step, if that has the same name."""
        if amend and self.past and self.past[-1].name == name:
            return History(session, self.past)
        return History(session, (*self.past, Step(name, self.present))[-MAX_STEPS:])

    def undone(self) -> History:
        step = self.past[-1]
        return History(step.session, self.past[:-1], (*self.future, Step(step.name, self.present)))

    def redone(self) -> History:
        step = self.future[-1]
        return History(step.session, (*self.past, Step(step.name, self.present)), self.future[:-1])


MOST_SEGMENTS = 4


def changed_segment(before: Annotation, after: Annotation) -> tuple[int, Span] | None:
    """Return the lane and time of a segment that came, or else went. None if many changed."""
    if len(before.tiers) != len(after.tiers):
        return None
    found = []
    for lane, (old_tier, new_tier) in enumerate(zip(before.tiers, after.tiers, strict=True)):
        old, new = old_tier.segments, new_tier.segments
        if old is new:
            continue
        shorter = min(len(old), len(new))
        head = _shared(old, new, shorter)
        tail = min(_shared(reversed(old), reversed(new), shorter), shorter - head)
        came, went = new[head : len(new) - tail], old[head : len(old) - tail]
        if max(len(came), len(went)) > MOST_SEGMENTS:
            return None
        found += [(not came, lane, (each.start_s, each.end_s)) for each in (came or went)[:1]]
    return min(found)[1:] if found else None


def _shared(old: Iterable[Segment], new: Iterable[Segment], most: int) -> int:
    """Count the segments at the start of both that are the very same objects."""
    return next(compress(count(), map(is_not, old, new, strict=False)), most)
