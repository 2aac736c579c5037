"""Who is who in a study. A name needs evidence, since a wrong role spoils every table.

The evidence is a person's answer, a microphone of the speaker's own, or the manifest saying who
speaks first. Any other speaker keeps a neutral name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, NamedBy, Tier, default_name
from annotator.model.edits.lanes import lanes_of
from annotator.model.session import Session

SAME_SPEAKER_SHARE = 0.8
"""How much of a corrected speaker's speech must still be one automatic speaker's."""
OPENING_S = 0.2, 1.0
"""The first speaker has the first segment over each of these lengths. A short one may be false."""

type Names = Mapping[int, tuple[str, NamedBy]]
"""A name and its evidence, by the speaker's place among the speakers."""


def with_roles(session: Session, names: Sequence[str], first_speaker: str = "") -> Session:
    """Give the study's names to those speakers for whom there is evidence."""
    speakers = session.annotation.speakers
    ours = {name.casefold(): name for name in (*filter(None, [first_speaker]), *names)}
    settled = {
        at: tier.name.casefold()
        for at, tier in enumerate(speakers)
        if tier.is_identified
        and (tier.named_by is NamedBy.PERSON or tier.name.casefold() not in ours)
    }
    if names and len(names) != len(speakers):
        return session
    found = dict(_by_microphone(session, names))
    if (first := _first_to_speak(speakers)) is not None and first_speaker:
        name = ours[first_speaker.casefold()]
        # Where the manifest and the microphones disagree, a person has to decide.
        agreed = not found or found[first][0] == name
        found = (found or {first: (name, NamedBy.MANIFEST)}) if agreed else {}
    if any(
        (at in settled or name.casefold() in settled.values())
        and settled.get(at) != name.casefold()
        for at, (name, _) in found.items()
    ):
        found = {}
    found = {at: evidence for at, evidence in found.items() if at not in settled}
    taken = {*settled.values(), *(name.casefold() for name, _ in found.values())}
    left = [name for name in names if name.casefold() not in taken]
    unnamed = [at for at in range(len(speakers)) if at not in settled and at not in found]
    if len(left) == len(unnamed) == 1:
        found[unnamed.pop()] = left[0], NamedBy.MANIFEST
    # A name whose evidence has gone, or that another speaker now has, is no longer theirs.
    given = {name.casefold() for name, _ in found.values()}
    lost = [
        at for at in unnamed if speakers[at].is_identified or speakers[at].name.casefold() in given
    ]
    annotation = _neutral(_renamed(session.annotation, found), lost)
    if session.diarization and not session.corrected:
        session = replace(session, diarization=replace(session.diarization, annotation=annotation))
    return replace(session, annotation=annotation)


def without_guessed_names(annotation: Annotation) -> Annotation:
    """Give a neutral name to each speaker whose name was only handed out in order."""
    speakers = enumerate(annotation.speakers)
    return _neutral(annotation, [at for at, tier in speakers if tier.named_by is NamedBy.ORDER])


def _by_microphone(session: Session, names: Sequence[str]) -> Names:
    """Match the names, which are in channel order, to speakers who each have a microphone."""
    diarization = session.diarization
    if not (diarization and diarization.own_microphones):
        return {}
    by_channel = diarization.annotation.speakers
    if len(by_channel) != len(names):
        return {}
    found = {}
    for at, tier in enumerate(session.annotation.speakers):
        shared_s = [spans.total_s(spans.intersect(tier.spans, each.spans)) for each in by_channel]
        if max(shared_s) <= SAME_SPEAKER_SHARE * spans.total_s(tier.spans):
            return {}
        found[at] = names[int(np.argmax(shared_s))], NamedBy.MICROPHONE
    return found if len({*found.values()}) == len(names) else {}


def _first_to_speak(speakers: Sequence[Tier]) -> int | None:
    """Return who opens the session, or None if that is not plain."""
    firsts = set()
    for least_s in OPENING_S:
        starts = [
            (segment.start_s, at)
            for at, tier in enumerate(speakers)
            for segment in tier.segments
            if segment.duration_s > least_s
        ]
        firsts.add(min(starts)[1] if starts else None)
    return firsts.pop() if len(firsts) == 1 else None


def _neutral(annotation: Annotation, places: Sequence[int]) -> Annotation:
    taken = {tier.name for at, tier in enumerate(annotation.speakers) if at not in places}
    free = (name for name in map(default_name, count()) if name not in taken)
    return _renamed(annotation, {at: (next(free), NamedBy.PERSON) for at in places})


def _renamed(annotation: Annotation, names: Names) -> Annotation:
    lanes = lanes_of(annotation, Kind.SPEAKER)
    for at, (name, named_by) in names.items():
        tier = replace(annotation.tiers[lanes[at]], name=name, named_by=named_by)
        annotation = annotation.with_tier(lanes[at], tier)
    return annotation
