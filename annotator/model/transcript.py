"""An annotation's speech in the order for reading, as paragraphs of one speaker each.

What someone says while another holds the floor follows that paragraph, and does not break it:

A  [--------------]  [------]          1  A: both segments
B      [-]      [-]           [----]   2  B: the two short ones, marked as overlapping
                                       3  B: the long one
"""

import re
from dataclasses import dataclass, field, replace

from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment
from annotator.model.session import Session
from annotator.model.text import is_written, joined_text, without_text

LONG_SILENCE_S = 3.0
INTERJECTION_S = 1.2
"""Speech as short as this, in the middle of another's sentence, does not take the floor."""
LEAST_OVERLAP_S = 0.2
PARAGRAPH_S = 30.0
"""A turn is divided at the first end of a sentence after this long, or else after twice that."""

_ENDS_SENTENCE = re.compile(r"[.?!。？！؟।][\W_]*$")


@dataclass(slots=True)
class Paragraph:
    lane: int
    speaker: str
    segments: list[Segment] = field(default_factory=list)
    silence_s: float = 0.0
    """The long silence before it, or 0."""
    overlaps: bool = False
    """It starts while someone else is speaking, or within their turn."""

    @property
    def start_s(self) -> float:
        return self.segments[0].start_s

    @property
    def end_s(self) -> float:
        return self.segments[-1].end_s

    @property
    def text(self) -> str:
        return " ".join(joined_text(segment.text for segment in self.segments).split())

    @property
    def is_excluded(self) -> bool:
        """Whether it stands for an excluded range, and not for speech."""
        return self.lane < 0


def has_transcript(annotation: Annotation) -> bool:
    """Tell whether any speech has text."""
    return any(s.text for tier in annotation.tiers if tier.kind in SPEECH for s in tier.segments)


def reads_alike(one: Annotation | None, other: Annotation) -> bool:
    """Tell whether two snapshots share their tiers of speech and exclusions, lane for lane."""

    def read(annotation: Annotation) -> list[tuple[int, int]]:
        kinds = (*SPEECH, Kind.EXCLUDED)
        return [(at, id(tier)) for at, tier in enumerate(annotation.tiers) if tier.kind in kinds]

    return one is not None and read(one) == read(other)


def ends_sentence(text: str) -> bool:
    return _ENDS_SENTENCE.search(text[-8:]) is not None


def paragraphs(annotation: Annotation) -> list[Paragraph]:
    """Return the speech and the excluded ranges, in order of their starts."""
    excluded = annotation.time_of(Kind.EXCLUDED)
    entries = [(Segment(*span), -1) for span in excluded.tolist()]
    for lane, tier in enumerate(annotation.tiers):
        if tier.kind in SPEECH:
            hidden_s = spans.covered_s(excluded, tier.spans).tolist()
            entries += [
                (segment, lane)
                for segment, each_s in zip(tier.segments, hidden_s, strict=True)
                if each_s < segment.duration_s - 1e-6
            ]
    entries.sort(key=lambda entry: (entry[0].start_s, -entry[0].end_s))

    found: list[Paragraph] = []
    floor: Paragraph | None = None
    asides: dict[int, Paragraph] = {}
    reach_s = entries[0][0].start_s if entries else 0.0
    for segment, lane in entries:
        silence_s = segment.start_s - reach_s
        reach_s = max(reach_s, segment.end_s)
        name = annotation.tiers[lane].name if lane >= 0 else ""
        goes_on = floor is not None and lane >= 0 and silence_s < LONG_SILENCE_S
        if floor and goes_on and lane == floor.lane and not _is_full(floor):
            floor.segments.append(segment)
        elif floor and goes_on and lane != floor.lane and _is_aside(segment, floor):
            if lane not in asides:
                found.append(asides.setdefault(lane, Paragraph(lane, name, overlaps=True)))
            asides[lane].segments.append(segment)
        else:
            overlaps = bool(floor) and lane >= 0 and silence_s < -LEAST_OVERLAP_S
            silence_s *= silence_s >= LONG_SILENCE_S
            paragraph, aside = Paragraph(lane, name, [], silence_s, overlaps), asides.get(lane)
            if floor and goes_on and aside and aside is found[-1] and aside.start_s >= floor.end_s:
                paragraph.segments = found.pop().segments  # It was the start of this turn.
            paragraph.segments.append(segment)
            found.append(paragraph)
            floor, asides = paragraph if lane >= 0 else None, {}
    return found


def _is_full(floor: Paragraph) -> bool:
    at_full_stop = ends_sentence(floor.segments[-1].text)
    return floor.end_s - floor.start_s > PARAGRAPH_S * (1 if at_full_stop else 2)


def _is_aside(segment: Segment, floor: Paragraph) -> bool:
    last = floor.segments[-1]
    interjected = segment.duration_s <= INTERJECTION_S and (
        not segment.text or (segment.start_s < last.end_s and not ends_sentence(last.text))
    )
    return segment.end_s <= last.end_s or interjected


def is_only_transcribed(session: Session) -> bool:
    """Tell whether a recogniser's words are all that sets a session apart from its diarization."""
    if session.diarization is None:
        return False

    def unheard(segment: Segment) -> Segment:
        if is_written(segment):
            return segment
        return replace(without_text(segment), recogniser="", language="")

    tiers = (replace(t, segments=tuple(map(unheard, t.segments))) for t in session.annotation.tiers)
    return replace(session.annotation, tiers=tuple(tiers)) == session.diarization.annotation
