"""An annotation that is spread over several files, usually one for each speaker."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from annotator.formats.raw_annotation import RawAnnotation, distinct
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.labels import are_codes, says_who
from annotator.formats.tier_mapping.mapping import Role
from annotator.formats.tier_mapping.proposal import propose
from annotator.model.annotation import Kind


def join_files(stems: Sequence[str], sources: Sequence[RawAnnotation]) -> RawAnnotation:
    """All the files' tiers. A file's only speaker takes its name if their own tells nothing."""
    if len(sources) == 1:
        return sources[0]
    names = Counter(tier.name for source in sources for tier in source.tiers)
    speaking = [_speaking(source) for source in sources]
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


def _speaking(source: RawAnnotation) -> list[int]:
    """The tiers that may hold speech. One whose labels name several people counts twice."""
    found = []
    for index, (tier, use) in enumerate(zip(source.tiers, propose(source), strict=True)):
        if says_who(tier):
            found += [index] * len(use.speakers)
        elif use.role is Role.SPEAKER or (
            (use.doubt or use.role is Role.UNASSIGNED) and tier.segments and not are_codes(tier)
        ):
            found.append(index)
    return found


def _telling_parts(stems: Sequence[str]) -> list[str]:
    """`doctor` and `patient`, from `visit1_doctor` and `visit1_patient`."""
    words = [re.split(r"[\s._-]+", stem) for stem in stems]
    shared = set(words[0]).intersection(*words)
    parts = [" ".join(word for word in each if word not in shared) for each in words]
    return distinct(part or stem for part, stem in zip(parts, stems, strict=True))
