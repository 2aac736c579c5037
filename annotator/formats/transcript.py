"""What all transcripts share: timed pieces of text, and finding whose each one is."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from annotator.formats.raw_annotation import RawTier
from annotator.formats.tier_mapping import vocabulary
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Segment

_NEW_VOICE = re.compile(r"(>>|-(?=\D))\s*")


@dataclass(frozen=True)
class Cue:
    segment: Segment
    name: str = ""
    stated: bool = False
    """Whether the format itself gives the name or its absence. Otherwise a name led the text."""
    words: str = ""
    """The text after a leading name."""


def with_leading_name(segment: Segment) -> Cue:
    """Return a cue whose text may start with its speaker. A lone `>>` or dash marks a change."""
    dash = _NEW_VOICE.match(segment.text)
    name, words = vocabulary.leading_name(segment.text[dash.end() if dash else 0 :])
    return Cue(segment, name, stated=bool(dash) and not name, words=words)


def speaker_tiers(cues: Sequence[Cue]) -> list[RawTier]:
    """Return a tier for each speaker, and one for the speech that is nobody's.

    Where a file names a speaker only when they change, they go on until the next name.
    """
    counts = Counter(vocabulary.fold(cue.name) for cue in cues if cue.name)
    everywhere = 2 * counts.total() > len(cues)
    sure = {
        vocabulary.fold(cue.name)
        for cue in cues
        if cue.name
        and (cue.stated or vocabulary.is_person(cue.name) or counts[vocabulary.fold(cue.name)] > 1)
    }
    has_names = everywhere or any(map(vocabulary.is_person, sure)) or len(sure) > 1
    cues = [cue if has_names or cue.stated else Cue(cue.segment) for cue in cues]
    names = [vocabulary.fold(cue.name) for cue in cues if cue.name]
    repeated = 4 * sum(one == other for one, other in pairwise(names)) > len(names)

    spellings: dict[str, str] = {}
    speech: dict[str, list[Segment]] = defaultdict(list)
    name = ""
    for cue in cues:
        if cue.name or cue.stated or repeated:
            name = spellings.setdefault(vocabulary.fold(cue.name), cue.name)
        led = cue.name and not cue.stated
        segment = replace(cue.segment, text=cue.words) if led else cue.segment
        if not (segment.text and vocabulary.is_silence(segment.text)):
            speech[name].append(segment)

    def tier(name: str, segments: list[Segment]) -> RawTier:
        if not name:
            return RawTier(UNASSIGNED_NAME, tuple(segments), Kind.UNASSIGNED)
        certain = vocabulary.fold(name) in sure or len(names) == len(cues)
        doubt = "" if certain else "it leads one line only, and may be a word of the text"
        return RawTier(name, tuple(segments), from_speaker_field=True, doubt=doubt)

    return [tier(name, segments) for name, segments in speech.items()]
