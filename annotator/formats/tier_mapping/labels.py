"""A tier whose labels name the speaker: `T`, `C`, `both`, or `T: How are you?`."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher

from annotator.formats.raw_annotation import RawTier
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.mapping import Role, Use
from annotator.model.settings import MAX_SPEAKERS

MAX_LABELS = 60
"""A tier with more distinct labels than this holds text, not names."""
_USUAL_INITIALS = [set(pair) for pair in ("tc", "tp", "tk", "dp", "ip", "ib", "ab")]
"""Pairs of initials that are taken for speakers. Any other letters could as well be codes."""
_RARER = 5
"""A mistyped name is at least this many times rarer than the right one."""


def says_who(tier: RawTier) -> bool:
    """Return whether the labels clearly name the speakers."""
    if not may_say_who(tier) or vocabulary.is_person(_own_name(tier)) or tier.participant:
        return False
    if tier.scripted or vocabulary.is_about_speakers(tier.name):
        return are_people(tier) or _recur(tier)
    names = {vocabulary.fold(name) for name in _spoken(tier)}
    usual = any(pair <= names for pair in _USUAL_INITIALS)
    return are_people(tier) and (usual or sum(map(bool, map(vocabulary.roles_in, names))) >= 2)


def may_say_who(tier: RawTier) -> bool:
    """Return whether the labels are few and short, as both names and codes are."""
    spoken = _spoken(tier)
    return are_people(tier) or (
        2 <= len({vocabulary.fold(label) for label in spoken}) <= MAX_SPEAKERS
        and all(map(vocabulary.could_be_name, spoken))
        and not any(map(vocabulary.is_speech, spoken))
    )


def are_people(tier: RawTier) -> bool:
    """Return whether most labels are roles, initials or numbers, of more than one person."""
    spoken = _spoken(tier)
    people = Counter[str]()
    for label, count in spoken.items():
        if vocabulary.is_everyone(label) or all(
            vocabulary.is_person(name) or name.isdecimal() for name in vocabulary.members(label)
        ):
            people[vocabulary.fold(label)] += count
    phonetic = sum(len(label) == 1 and label.islower() for label in spoken) > 3
    if phonetic or not 2 <= len(people) <= 2 * MAX_SPEAKERS:
        return False
    (first, most), (second, next_most) = people.most_common(2)
    one_and_a_slip = most >= _RARER * next_most and first in second
    return 2 * people.total() > spoken.total() and not one_and_a_slip


def are_codes(tier: RawTier) -> bool:
    """Return whether a few short labels recur, which those of a transcript do not."""
    return may_say_who(tier) and _spoken(tier).total() >= 2 * len(_spoken(tier))


def names_nobody(label: str) -> bool:
    """Return whether a label means silence, noise, excluded time, or everyone at once."""
    return (
        vocabulary.is_silence(label)
        or vocabulary.is_noise(label)
        or vocabulary.is_exclusion(label)
        or vocabulary.is_everyone(label)
    )


def mistyped(name: str, counts: Counter[str]) -> str:
    """Return a doubt if the name is rare and resembles a frequent one, or an empty string."""
    own = vocabulary.fold(name)
    for other, count in counts.most_common():
        usual = vocabulary.fold(other)
        if count < _RARER * counts[name] or usual == own:
            continue
        numbered = re.sub(r"\d+", "#", own) == re.sub(r"\d+", "#", usual)
        slip = len(usual) == 1 and len(own) <= 2 and counts[name] <= 2
        matcher = SequenceMatcher(None, own, usual)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        wrong = max(len(own), len(usual)) - shared
        if not numbered and (slip or (shared > 1 and wrong <= 1 + len(usual) // 8)):
            return f"“{name[:30]}” is rare, and may be a slip for “{other[:30]}”"
    return ""


def use_labels(tier: RawTier, chosen: Mapping[str, tuple[str, ...]]) -> Use:
    """Work out who speaks under each label. `chosen` has a person's answers, by folded label."""
    spelling: dict[str, str] = {}
    for label, _ in tier.voices.most_common():
        if len(vocabulary.members(label)) == 1:
            spelling.setdefault(vocabulary.fold(label), label)

    def named(name: str) -> tuple[str, ...]:
        folded = vocabulary.fold(name)
        return chosen.get(folded, (spelling.get(folded, name),))

    labels: dict[str, tuple[str, ...]] = {}
    undecided = [label for label in tier.voices if vocabulary.fold(label) not in chosen]
    everyone = [label for label in undecided if vocabulary.is_everyone(label)]
    for label in tier.voices:
        if vocabulary.fold(label) in chosen:
            labels[label] = named(label)
        elif names_nobody(label):
            labels[label] = ()
        else:
            names = [name for member in vocabulary.members(label) for name in named(member)]
            labels[label] = tuple(dict.fromkeys(names))
    speakers = tuple(dict.fromkeys(name for names in labels.values() for name in names))
    use = Use(Role.LABELS, labels=labels | dict.fromkeys(everyone, speakers))
    return replace(use, doubt=_doubt_of_labels(tier, use, undecided))


def _doubt_of_labels(tier: RawTier, use: Use, undecided: list[str]) -> str:
    """Return why a person must look at the labels that they have not decided, if they must."""
    labels, speakers = use.labels, use.speakers
    everyone = [label for label in undecided if vocabulary.is_everyone(label)]
    strangers = [
        label
        for label in undecided
        if label not in everyone and not all(map(vocabulary.is_person, labels[label]))
    ]
    counts = Counter[str]()
    for label in (label for label in labels if label not in everyone):
        counts.update(dict.fromkeys(labels[label], tier.voices[label]))
    slips = (mistyped(labels[each][0], counts) for each in undecided if len(labels[each]) == 1)
    if len(speakers) > MAX_SPEAKERS:
        return f"its labels would make {len(speakers)} speakers"
    if initial := _initial_of_both(undecided, speakers):
        return f"its label “{initial}” may be two speakers at once"
    if slip := next(filter(None, slips), ""):
        return f"its label {slip}"
    if strangers and sum(map(vocabulary.is_person, speakers)) >= 2:
        return f"its label “{strangers[0][:30]}” may or may not be a speaker"
    if everyone and len(speakers) != 2:
        return f"its label “{everyone[0]}” does not say which speakers"
    return ""


def _own_name(tier: RawTier) -> str:
    return "" if vocabulary.is_about_speakers(tier.name) else vocabulary.owner_in(tier.name)


def _spoken(tier: RawTier) -> Counter[str]:
    """Count the labels that do not mean silence. A tier of free text has none."""
    if len(tier.voices) > MAX_LABELS:
        return Counter()
    return Counter({k: n for k, n in tier.voices.items() if not vocabulary.is_silence(k)})


def _recur(tier: RawTier) -> bool:
    spoken = _spoken(tier)
    return spoken.total() > len(spoken)


def _initial_of_both(labels: list[str], speakers: tuple[str, ...]) -> str:
    """Return a label such as `B` among `T` and `C`, which may be `both` or a third person."""
    initials = {vocabulary.fold(name) for name in speakers}
    if len(initials) < 3 or "a" in initials:
        return ""
    return next((label for label in labels if vocabulary.fold(label) in ("b", "o")), "")
