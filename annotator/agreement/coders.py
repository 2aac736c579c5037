"""How far coders agree on codes and ratings, in one session or pooled over several.

Everything is kept as seconds, counts and values, so sessions are pooled by putting them together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from annotator.agreement.reliability import Confusion, added
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Rating, Segment, spans_of
from annotator.model.edits.codes import same_window
from annotator.model.spans import Spans

USUAL_TOLERANCE_S = 2.0
LONGEST_TOLERANCE_S = 600.0

type Codes = tuple[str, ...]
"""The codes that hold at one moment, in alphabetical order. Each combination is a category."""
type Codings = Mapping[str, Annotation]
"""Each coder's work on one recording, by name."""
NO_CODE: Codes = ()


@dataclass(frozen=True)
class PairAgreement:
    """Two coders on one group of codes."""

    time_s: Confusion[Codes]
    events: Confusion[Codes]

    def about(self, code: str) -> Confusion[bool]:
        """Return the seconds in which each coder did or did not give one code."""
        return added({(code in a, code in b): s} for (a, b), s in self.time_s.items())

    @property
    def codes(self) -> list[str]:
        return sorted({code for cell in self.time_s for codes in cell for code in codes})


@dataclass(frozen=True)
class CoderAgreement:
    coders: tuple[str, ...] = ()
    codes: Mapping[tuple[str, str, str], PairAgreement] = field(default_factory=dict)
    """By group and the two coders."""
    coincidences: Mapping[str, Confusion[Codes]] = field(default_factory=dict)
    """By group, over all coders, as Krippendorff's alpha weighs them."""
    ratings: Mapping[str, Sequence[Mapping[str, float]]] = field(default_factory=dict)
    """By scale, each window's values by coder, where there are at least two."""
    tolerance_s: float = USUAL_TOLERANCE_S

    def __bool__(self) -> bool:
        return bool(self.codes or self.ratings)


def agree(
    codings: Codings,
    scored: Spans,
    tiers: Iterable[str] | None = None,
    tolerance_s: float = USUAL_TOLERANCE_S,
) -> CoderAgreement:
    """Compare every pair of coders over the scored time, by default on every group they used."""
    if not 0 <= tolerance_s <= LONGEST_TOLERANCE_S:
        raise AnnotatorError(f"The tolerance must be from 0 to {LONGEST_TOLERANCE_S:g} seconds.")
    codes, coincidences = {}, {}
    coders = who_coded(codings)
    for tier in tiers_of(codings.values()) if tiers is None else tiers:
        found = {name: codes_in(codings[name], tier, scored) for name in coders}
        shares = []
        for a, b in combinations(coders, 2):
            time_s = _by_time(found[a], found[b], scored)
            codes[tier, a, b] = PairAgreement(time_s, _by_event(found[a], found[b], tolerance_s))
            shares.append({cell: s / (len(coders) - 1) for cell, s in time_s.items()})
        if shares:
            coincidences[tier] = added(shares)
    ratings = defaultdict(list)
    for window in rated_windows(codings):
        first = next(iter(window.values()))
        if (
            len(window) > 1
            and spans.covered_s(scored, spans.as_spans((first.start_s, first.end_s)))[0] > 0
        ):
            ratings[first.scale].append({name: each.value for name, each in window.items()})
    return CoderAgreement(tuple(codings), codes, coincidences, dict(ratings), tolerance_s)


def pool(sessions: Sequence[CoderAgreement]) -> CoderAgreement:
    """Put sessions together as one long one. Coders are pooled by name."""
    pairs, coincidences = defaultdict(list), defaultdict(list)
    ratings: dict[str, list[Mapping[str, float]]] = defaultdict(list)
    for session in sessions:
        for key, pair in session.codes.items():
            pairs[key].append(pair)
        for tier, table in session.coincidences.items():
            coincidences[tier].append(table)
        for scale, windows in session.ratings.items():
            ratings[scale] += windows
    return CoderAgreement(
        tuple(dict.fromkeys(name for session in sessions for name in session.coders)),
        {
            key: PairAgreement(added(p.time_s for p in same), added(p.events for p in same))
            for key, same in pairs.items()
        },
        {tier: added(tables) for tier, tables in coincidences.items()},
        dict(ratings),
        sessions[0].tolerance_s if sessions else USUAL_TOLERANCE_S,
    )


def who_coded(codings: Codings) -> list[str]:
    """Return those whose lack of a code means “no code”: they have coded, or say they are done."""
    return [name for name, each in codings.items() if each.finished or each.of_kind(Kind.CODES)]


def tiers_of(codings: Iterable[Annotation]) -> list[str]:
    return list(dict.fromkeys(tier.name for each in codings for tier in each.of_kind(Kind.CODES)))


def codes_in(coding: Annotation, tier: str, scored: Spans) -> list[Segment]:
    """Return a group's episodes that reach into the scored time, in order."""
    found = [s for each in coding.of_kind(Kind.CODES) if each.name == tier for s in each.segments]
    heard = spans.covered_s(scored, spans_of(found)) > 1e-9
    kept = (segment for segment, is_heard in zip(found, heard, strict=True) if is_heard)
    return sorted(kept, key=lambda segment: (segment.start_s, segment.end_s))


def rated_windows(codings: Codings) -> list[dict[str, Rating]]:
    """Return each window of each scale that anyone rated, with its ratings by coder."""
    given = [(rating, name) for name, coding in codings.items() for rating in coding.ratings]
    windows: dict[tuple[str, float], list[dict[str, Rating]]] = defaultdict(list)
    for rating, name in given:
        span, near = (rating.start_s, rating.end_s), windows[rating.scale, round(rating.start_s)]
        window = next((w for w in near if same_window(next(iter(w.values())), span)), {})
        if not window:
            near.append(window)
        window[name] = rating
    return [window for _, near in sorted(windows.items()) for window in near]


def link(ours: Sequence[Segment], theirs: Sequence[Segment], tolerance_s: float) -> dict[int, int]:
    """Pair two coders' episodes, which are in order, one to one.

    Two may pair if they start within the tolerance, or share half of the longer one. Pairs with the
    same code are made first, and of those the closest.
    """
    times = spans_of(theirs)
    candidates = []
    for index, own in enumerate(ours):
        reach_s = max(tolerance_s, own.duration_s) + 1e-9
        first, stop = np.searchsorted(times[:, 0], (own.start_s - reach_s, own.start_s + reach_s))
        for at in range(first, stop):
            other = theirs[at]
            apart_s = abs(own.start_s - other.start_s)
            shared_s = min(own.end_s, other.end_s) - max(own.start_s, other.start_s)
            if apart_s <= tolerance_s + 1e-9 or 2 * shared_s >= max(
                own.duration_s, other.duration_s
            ):
                distance_s = apart_s + abs(own.end_s - other.end_s)
                candidates.append((code_of(own) != code_of(other), distance_s, index, at))
    links: dict[int, int] = {}
    taken = set()
    for _, _, index, at in sorted(candidates):
        if index not in links and at not in taken:
            links[index] = at
            taken.add(at)
    return links


def code_of(segment: Segment) -> str:
    """Return a code without the stray spaces that a typed label can have."""
    return " ".join(segment.text.split()) or "(no label)"


def _by_event(ours: list[Segment], theirs: list[Segment], tolerance_s: float) -> Confusion[Codes]:
    links = link(ours, theirs, tolerance_s)
    counts: Counter[tuple[Codes, Codes]] = Counter(
        ((code_of(own),), (code_of(theirs[links[at]]),) if at in links else NO_CODE)
        for at, own in enumerate(ours)
    )
    linked = set(links.values())
    counts.update((NO_CODE, (code_of(s),)) for at, s in enumerate(theirs) if at not in linked)
    return dict(counts)


def _by_time(ours: list[Segment], theirs: list[Segment], scored: Spans) -> Confusion[Codes]:
    """Cut the time wherever a code starts or ends, and add up the pieces."""
    edges_s = np.unique(np.concatenate([scored, spans_of(ours), spans_of(theirs)]))
    lengths_s = np.diff(edges_s) * spans.contains(scored, edges_s[:-1])

    def categories(segments: list[Segment]) -> list[Codes]:
        held: list[set[str]] = [set() for _ in lengths_s]
        places = np.searchsorted(edges_s, spans_of(segments)).tolist()
        for segment, (first, stop) in zip(segments, places, strict=True):
            for piece in held[first:stop]:
                piece.add(code_of(segment))
        return [tuple(sorted(piece)) for piece in held]

    pieces = zip(categories(ours), categories(theirs), lengths_s.tolist(), strict=True)
    return added({(a, b): length_s} for a, b, length_s in pieces if length_s > 0)
