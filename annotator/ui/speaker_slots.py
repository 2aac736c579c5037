"""Each speaker's slot, which gives their colour and their number key, and the other lanes' colours.

A slot depends on the speakers' names alone, so a role looks the same and has the same key in every
session, whoever happened to speak first.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from annotator.file_names import name_key, natural_order
from annotator.model.annotation import Annotation, Kind, default_name
from annotator.model.session import Code, Session
from annotator.model.settings import MAX_SPEAKERS
from annotator.ui.theme import Theme

ROLE_NAMES = (
    "client patient cliente paciente paziente patiente klient klientin patientin cliënt "
    "מטופל מטופלת клиент пациент",
    "therapist counsellor counselor clinician psychotherapist psychologist psychiatrist analyst "
    "doctor therapeut therapeutin thérapeute terapeuta terapeut מטפל מטפלת терапевт",
)
"""The names that take slot 1 and slot 2. If a session has several of them, the earliest does."""
ENGLISH_ROLES = (
    *("client", "patient", "therapist", "counsellor", "counselor", "clinician", "psychotherapist"),
    *("psychologist", "psychiatrist", "analyst", "doctor", "partner", "coach", "supervisor"),
)


def speaker_slots(names: Iterable[str], wished: Mapping[str, int] | None = None) -> dict[str, int]:
    """Return the slot of each speaker, counted from 1, in the order of the slots.

    The client has 1 and the therapist 2. Then each speaker has the slot that is `wished` for them,
    or `Speaker N` has N, where that is free. The others take what is left in alphabetical order.
    """
    waiting = sorted(set(names), key=lambda name: (natural_order(name), name))
    numbers = {name_key(default_name(index)): index + 1 for index in range(MAX_SPEAKERS)}
    numbered = {name: numbers[name_key(name)] for name in waiting if name_key(name) in numbers}
    wishes = [
        (name, slot)
        for slot, role in enumerate(ROLE_NAMES, 1)
        for word in name_key(role).split()
        for name in waiting
        if name_key(name) == word
    ]
    holders: dict[int, str] = {}
    for name, slot in (*wishes, *(wished or {}).items(), *numbered.items()):
        if name in waiting and slot not in holders:
            holders[slot] = name
            waiting.remove(name)
    free = [slot for slot in range(1, len(holders) + len(waiting) + 1) if slot not in holders]
    holders.update(zip(free, waiting, strict=False))
    return {holders[slot]: slot for slot in sorted(holders)}


def slots_of(annotation: Annotation) -> Mapping[str, int]:
    """Return the slots of an annotation's speakers, quickly enough to ask at every repaint."""
    return _remembered_slots(tuple(tier.name for tier in annotation.speakers))


_remembered_slots = lru_cache(64)(speaker_slots)


def with_newcomers(annotation: Annotation, last_slot: int) -> dict[int, str]:
    """Return the speaker in each slot, with `Speaker N` in every free slot up to `last_slot`."""
    holders = {slot: default_name(slot - 1) for slot in range(1, last_slot + 1)}
    holders |= {slot: name for name, slot in slots_of(annotation).items()}
    return dict(sorted(holders.items()))


def in_a_sentence(name: str) -> str:
    """Return "the client" for Client, and any name that is not an English role as it is."""
    return f"the {name.lower()}" if name.lower() in ENGLISH_ROLES else name


def lane_colours(annotation: Annotation, theme: Theme) -> list[str]:
    by_kind, slots = {Kind.EXCLUDED: theme.danger, Kind.CODES: theme.accent}, slots_of(annotation)
    return [
        theme.speaker(slots[tier.name])
        if tier.kind is Kind.SPEAKER
        else by_kind.get(tier.kind, theme.muted)
        for tier in annotation.tiers
    ]


def code_colours(codebook: Sequence[Code], theme: Theme) -> dict[str, str]:
    """Return each code's colour. Codes without one take those of the last slots, rarely in use."""
    last = len(theme.speakers)
    return {code.name: code.colour or theme.speaker(last - at) for at, code in enumerate(codebook)}


def rating_ranges(session: Session) -> dict[str, tuple[float, float]]:
    """Return the ends of each scale that was rated, widened to hold any value beyond them."""
    ends = {scale.name: [scale.lowest, scale.highest] for scale in session.scales}
    values: dict[str, list[float]] = {}
    for rating in session.annotation.ratings:
        values.setdefault(rating.scale, [*ends.get(rating.scale, ())]).append(rating.value)
    return {name: (min(each), max(each)) for name, each in values.items()}
