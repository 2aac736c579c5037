"""Proposing what each tier of a file is, with a doubt wherever the file leaves it open.

The rules apply in this order, and docs/formats.md gives them in the same words:

1. What the file states holds.
2. Of the tiers that belong to one person, the one with their utterances is their speech.
3. Failing such tiers, the labels of one tier may name the speakers.
4. Tiers with other names are speakers if they take turns.
5. Any other tier is kept as it is, if it cannot be one more speaker.

An annotation may also be spread over a file per speaker, whose tiers are joined first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from annotator.formats.raw_annotation import ROUNDING_S, RawAnnotation, RawTier, distinct, in_order
from annotator.formats.tier_mapping import labels, vocabulary
from annotator.formats.tier_mapping.mapping import Role, Use
from annotator.formats.tier_mapping.vocabulary import Grain
from annotator.model import spans
from annotator.model.annotation import UNASSIGNED_NAME, Kind, default_name
from annotator.model.spans import Spans

_TAKES_TURNS = 0.5
"""People take turns: less than this share of someone's speech lies within the others'."""
_DESCRIBES_SPEECH = 0.75
"""At least this share of a transcript or a code lies within the speech that it describes."""
_LEAST_TALK = 1 / 3
"""A conversation fills at least this share of the annotated time."""
_UNBROKEN, _SHORTEST_UNBROKEN_S = 0.98, 10.0
_LONGEST_UTTERANCE_S = 60.0
_MOST_STATES = 15
_SPEECH_ROLES = (Role.SPEAKER, Role.LABELS)


def propose(source: RawAnnotation, decided: Mapping[int, Use] | None = None) -> list[Use]:
    """Return a use for each tier. `decided` has those that a person chose, by tier index."""
    decided = decided or {}
    proposal = _Proposal(source.tiers, decided)
    proposal.settle()
    return [decided.get(index) or proposal.checked(index) for index in range(len(source.tiers))]


class _Proposal:
    """The uses settled so far, by tier index, while the rules are applied in turn."""

    def __init__(self, tiers: Sequence[RawTier], decided: Mapping[int, Use]) -> None:
        self.tiers, self.decided = tiers, decided
        self.time = [_labelled_time(tier) for tier in tiers]
        self.extent_s = _extent_s(spans.union(*self.time))
        self.uses = dict(decided)
        self.names = {index: tier.name for index, tier in enumerate(tiers)}
        self.stated: set[int] = set()

    def settle(self) -> None:
        for index in self._open():
            if use := _stated(self.tiers[index]):
                self.uses[index] = use
                self.stated.add(index)
        self._settle_by_person()
        if len(self._people()) < 2:
            self._settle_by_labels()
        if len(self._people()) < 2:
            self._settle_by_turns()
        self.uses |= {index: self._beside_the_speakers(index) for index in self._open()}

    def _open(self) -> list[int]:
        return [index for index in range(len(self.tiers)) if index not in self.uses]

    def _speaking(self) -> list[int]:
        return [index for index, use in self.uses.items() if use.role in _SPEECH_ROLES]

    def _people(self) -> list[str]:
        uses = (self.uses[index] for index in sorted(self.uses))
        return list(dict.fromkeys(name for use in uses for name in use.speakers))

    def _speaker(self, index: int, doubt: str = "") -> Use:
        return Use(Role.SPEAKER, (self.names[index].strip() or default_name(index),), doubt=doubt)

    def _other(self, index: int, doubt: str = "") -> Use:
        return Use(Role.OTHER, (self.tiers[index].name,), doubt=doubt)

    def _settle_by_person(self) -> None:
        """Apply rule 2: `A-utts` is A's speech, and `A-turns` beside it is nobody else's."""
        taken = {vocabulary.fold(_owner(self.tiers[index])) for index in self._speaking()}
        owned = defaultdict(list)
        for index in self._open():
            if not labels.says_who(self.tiers[index]):
                owned[vocabulary.fold(_owner(self.tiers[index]))].append(index)
        owned.pop("", None)
        for owner, group in owned.items():
            best = min(map(self._rank, group))
            chosen = [index for index in group if self._rank(index) == best]
            if owner in taken:
                chosen = [i for i in chosen if self.tiers[i].name in self._people()]
            self.uses |= {index: self._other(index) for index in group if index not in chosen}
            for index in chosen:
                tier = self.tiers[index]
                if len(group) > 1 or not vocabulary.owner_in(tier.name):
                    self.names[index] = _owner(tier)
                if len(chosen) > 1 or owner in taken:
                    self.uses[index] = self._speaker(index, f"{_owner(tier)} has another such tier")
                elif self._is_a_persons(index):
                    self.uses[index] = self._speaker(index)
                elif self._is_words(index):
                    self.uses[index] = self._other(index)

    def _rank(self, index: int) -> tuple[bool, int, bool]:
        """Return a key that is lowest for the tier most likely to be its owner's speech."""
        tier = self.tiers[index]
        unfit = not tier.segments or (self._is_backdrop(index) and not self._is_words(index))
        return unfit, vocabulary.grain_of(tier.name), labels.are_codes(tier)

    def _is_a_persons(self, index: int) -> bool:
        tier = self.tiers[index]
        if vocabulary.is_person(vocabulary.owner_in(tier.name)):
            return True
        if labels.are_codes(tier) or self._is_unbroken(index) or not tier.segments:
            return False
        marked = any(map(vocabulary.is_speech, tier.labels))
        return bool(tier.participant) or (marked and not any(map(vocabulary.is_noise, tier.labels)))

    def _settle_by_labels(self) -> None:
        """Apply rule 3: take the speakers from a tier's labels."""
        naming = [
            index
            for index in self._open()
            if labels.may_say_who(self.tiers[index]) and not self._is_words(index)
        ]
        clear = [index for index in naming if labels.says_who(self.tiers[index])]
        for index in clear or naming * (len(self._open()) == 1 and not self._speaking()):
            use = labels.use_labels(self.tiers[index], {})
            if len(clear) != 1:
                use = replace(use, doubt="its labels may be speakers, or codes")
            elif self._speaking():
                use = replace(use, doubt="its labels name speakers, and another tier holds speech")
            self.uses[index] = use

    def _settle_by_turns(self) -> None:
        """Apply rule 4: take named tiers for speakers if they take turns."""
        named = [
            index
            for index in self._open()
            if _owner(self.tiers[index]) and len(self.time[index]) and not self._is_backdrop(index)
        ]
        everyone = [*self._speaking(), *named]
        talk_s = spans.total_s(spans.union(*(self.time[index] for index in everyone)))
        turns = sum(len(self.tiers[index].without_silence) for index in everyone)
        talk = talk_s >= _LEAST_TALK * self.extent_s and turns > 2
        for index in named:
            tier, rivals = self.tiers[index], [each for each in everyone if each != index]
            if not rivals or labels.are_codes(tier) or not talk:
                self.uses[index] = self._other(index, "it may be a speaker, or a tier of codes")
            elif self._share_within(index, rivals) < _TAKES_TURNS or _own_role(tier, self.tiers):
                self.uses[index] = self._speaker(index)
            else:
                self.uses[index] = self._other(index, "it may be a speaker, or describe another's")

    def _beside_the_speakers(self, index: int) -> Use:
        """Apply rule 5: return the use of a tier that no other rule settled."""
        tier, speaking = self.tiers[index], self._speaking()
        if not len(self.time[index]):
            silent_person = _owner(tier) and not tier.participant and self._is_as_we_write()
            return self._speaker(index) if silent_person else self._other(index)
        if not _owner(tier):
            nameless = [i for i in self._open() if len(self.time[i]) and not self._is_words(i)]
            if not speaking and nameless == [index]:
                return Use(Role.UNASSIGNED, (UNASSIGNED_NAME,))
            if not speaking or self._is_words(index) or vocabulary.is_transcript(tier.name):
                return self._other(index)
        if self._is_backdrop(index) or self._share_within(index, speaking) >= _DESCRIBES_SPEECH:
            return self._other(index)
        return self._other(index, "it may be one more speaker, or a tier of codes")

    def checked(self, index: int) -> Use:
        """Return the tier's use, with any doubt that only the whole set of uses reveals."""
        tier, use = self.tiers[index], self.uses[index]
        if use.role is Role.SPEAKER and not use.names:
            people = self._people()
            doubt = "" if len(people) == 2 else "it does not say which speakers"
            use = Use(Role.SPEAKER, tuple(people) or (tier.name,), doubt=doubt)
        if use.role is not Role.SPEAKER or use.doubt:
            return use
        if index in self.stated and not tier.from_speaker_field:
            return use
        return replace(use, doubt=self._doubt_of_speaker(index))

    def _doubt_of_speaker(self, index: int) -> str:
        tier, others = self.tiers[index], [each for each in self._speaking() if each != index]
        if others and self._is_unbroken(index):
            return "it covers the whole recording without a pause, which speech does not"
        if tier.from_speaker_field:
            counts = Counter({self.tiers[i].name: len(self.time[i]) for i in self._speaking()})
            return tier.doubt or labels.mistyped(tier.name, counts)
        if not others and labels.may_say_who(tier) and labels.are_people(tier):
            return "it may be one speaker, or its labels may name the speakers"
        if not others and _overlaps_itself(tier):
            return "its labels overlap, which one person's speech cannot"
        for other in others:
            shares = self._share_within(index, [other]), self._share_within(other, [index])
            if min(shares) >= _DESCRIBES_SPEECH:
                return f"it holds the same time as “{self.tiers[other].name}”"
        return ""

    def _is_as_we_write(self) -> bool:
        """Return whether the file looks like our export, where an empty tier is a speaker's."""
        speech = vocabulary.PLACEHOLDERS[Kind.SPEAKER]
        return not self.extent_s or any(
            speech in tier.labels or vocabulary.unmarked(tier.name)[1] for tier in self.tiers
        )

    def _is_words(self, index: int) -> bool:
        return vocabulary.grain_of(self.tiers[index].name) is Grain.WORDS

    def _is_unbroken(self, index: int) -> bool:
        """Return whether the tier runs through the whole annotation without a pause."""
        own_s = _extent_s(self.time[index])
        long = own_s >= max(0.9 * self.extent_s, _SHORTEST_UNBROKEN_S)
        return long and spans.total_s(self.time[index]) > _UNBROKEN * own_s

    def _is_backdrop(self, index: int) -> bool:
        """Return whether the tier holds lasting states, such as gaze or a session's phases."""
        tier = self.tiers[index]
        typical_s = np.median([segment.duration_s for segment in tier.segments])
        few_states = self._is_unbroken(index) and len(tier.labels) <= _MOST_STATES
        return few_states or bool(typical_s > _LONGEST_UTTERANCE_S)

    def _share_within(self, index: int, others: Sequence[int]) -> float:
        own = self.time[index]
        within = spans.intersect(own, spans.union(*(self.time[other] for other in others)))
        return spans.total_s(within) / spans.total_s(own) if len(own) else 0.0


def _stated(tier: RawTier) -> Use | None:
    """Apply rule 1: return the use that a tier's own field, name or `speech` labels state."""
    name, kind = vocabulary.unmarked(tier.name)
    excludes = vocabulary.named_kind(name) is Kind.EXCLUDED
    if excludes and tier.kind is Kind.POINTS and tier.segments:
        return Use(Role.EXCLUDED, (name,), doubt="it holds points, which cannot exclude a range")
    if tier.kind:
        return Use(Role(tier.kind), (tier.name,))
    if kind or excludes:
        return Use(Role(kind or Kind.EXCLUDED), (name,))
    if tier.segments and vocabulary.hints_at_exclusion(name):
        return Use(Role.EXCLUDED, (name,), doubt="it may mark excluded time, or something else")
    if vocabulary.is_everyone(name) and (tier.from_speaker_field or "both" in name.casefold()):
        return Use(Role.SPEAKER)  # whose speech it is depends on the other tiers
    if tier.from_speaker_field:
        nobody = vocabulary.is_silence(name) or vocabulary.is_noise(name)
        return Use(Role.OTHER if nobody else Role.SPEAKER, (name,))
    only_speech = set(tier.labels) == {vocabulary.PLACEHOLDERS[Kind.SPEAKER]}
    if only_speech and not vocabulary.says_nothing(name):
        return Use(Role.SPEAKER, (name,))
    kind = vocabulary.named_kind(name)
    return Use(Role(kind), (name,)) if kind else None


def _owner(tier: RawTier) -> str:
    """Return whose tier it is, or an empty string if neither the file nor its name says."""
    return tier.participant or vocabulary.owner_in(tier.name)


def _own_role(tier: RawTier, tiers: Sequence[RawTier]) -> bool:
    """Return whether a tier's name has a role that no other tier's name has.

    `Therapist Ann` has one. `Client change talk` beside `Client` has not.
    """
    others = (vocabulary.roles_in(other.name) for other in tiers if other is not tier)
    return bool(vocabulary.roles_in(tier.name).difference(*others))


def _overlaps_itself(tier: RawTier) -> bool:
    return any(a.end_s > b.start_s + ROUNDING_S for a, b in pairwise(in_order(tier.segments)))


def _labelled_time(tier: RawTier) -> Spans:
    return spans.union([(each.start_s, each.end_s) for each in tier.without_silence])


def _extent_s(time: Spans) -> float:
    return float(time[-1, 1] - time[0, 0]) if len(time) else 0.0


def join_files(stems: Sequence[str], sources: Sequence[RawAnnotation]) -> RawAnnotation:
    """Join the files' tiers. A file's only speaker is named after it if their tier is not."""
    if len(sources) == 1:
        return sources[0]
    names = Counter(tier.name for source in sources for tier in source.tiers)
    speaking = [_speech_tiers(source) for source in sources]
    per_speaker = all(len(indices) < 2 for indices in speaking)
    tiers = []
    for file_name, source, indices in zip(_telling_parts(stems), sources, speaking, strict=True):
        for index, tier in enumerate(source.tiers):
            if per_speaker and index in indices:
                anonymous = names[tier.name] > 1 or vocabulary.says_nothing(tier.name)
                nameless = tier.kind is Kind.UNASSIGNED or not vocabulary.owner_in(tier.name)
                name = file_name if anonymous or nameless else tier.name
                tier = replace(tier, name=name, kind=None, from_speaker_field=True)
            tiers.append(tier)
    return RawAnnotation(
        tuple(tiers), min(each.start_s for each in sources), max(each.end_s for each in sources)
    )


def _speech_tiers(source: RawAnnotation) -> list[int]:
    """Return the indices of the tiers that may hold speech, once for each of their speakers."""
    found = []
    for index, (tier, use) in enumerate(zip(source.tiers, propose(source), strict=True)):
        if use.role is Role.EXCLUDED:
            continue
        if labels.says_who(tier):
            found += [index] * len(use.speakers)
        elif use.role is Role.SPEAKER or (
            (use.doubt or use.role is Role.UNASSIGNED)
            and tier.segments
            and not labels.are_codes(tier)
        ):
            found.append(index)
    return found


def _telling_parts(stems: Sequence[str]) -> list[str]:
    """Return what differs between names: `ann` and `bo`, from `s1_ann` and `s1_bo`."""
    words = [re.split(r"[\s._-]+", stem) for stem in stems]
    shared = set(words[0]).intersection(*words)
    parts = [" ".join(word for word in each if word not in shared) for each in words]
    return distinct(part or stem for part, stem in zip(parts, stems, strict=True))
