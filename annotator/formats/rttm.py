"""NIST's RTTM: a line per stretch of speech, with the recording and the speaker."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import (
    RawAnnotation,
    RawTier,
    distinct,
    in_order,
    one_recording,
)
from annotator.formats.reading import read_text
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.times import in_seconds, is_whole, read_time
from annotator.model.annotation import UNASSIGNED_NAME, Kind, Segment

_OTHER_TYPES = {
    *("A/P", "CB", "EDIT", "FILLER", "IP", "LEXEME", "NO_RT_METADATA", "NON-LEX", "NON-SPEECH"),
    *("NOSCORE", "SEGMENT", "SPKR-INFO", "SU"),
}
_NUMBER = r"[-+]?(?:[\d.,]+(?:e[-+]?\d+)?|nan|inf)"
_SPEECH = re.compile(
    rf"""speaker \s+ (?P<recording>.+?) \s+ \S+
    \s+ (?P<start>{_NUMBER})\*? \s+ (?P<duration>{_NUMBER})\*?  # a star marks an estimate
    \s+ (?:<na>|na|-) \s+ \S+ \s+ (?P<name>.+?)
    (?:\s+ (?:<na>|na|\d*\.\d+(?:e-\d+)?) (?:\s.*)?)?  # its confidence and look-ahead""",
    re.VERBOSE | re.IGNORECASE,
)
"""The times are found by the empty field after them, since some programs put spaces in names."""
_FEWEST_TO_CHECK = 3


def read_rttm(path: Path, layout: Layout) -> RawAnnotation:
    recordings: dict[str, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    for number, line in enumerate(read_text(path).splitlines(), 1):
        kind = "".join(line.split(maxsplit=1)[:1]).upper()
        if not kind or kind.startswith((";", "#")) or kind in _OTHER_TYPES:
            continue
        try:
            recording, name, segment = _speech(line.partition(";;")[0].strip())
        except AnnotatorError as error:
            raise AnnotatorError(f"{path}, line {number}: {error}") from error
        recordings[recording][name].append(segment)
    speakers = one_recording(recordings, layout.recording_id, path)
    _require_durations(speakers, path)
    source = RawAnnotation.around(_tier(name, tuple(own)) for name, own in speakers.items())
    return in_seconds(source, layout, path) if is_whole(source) else source


def _tier(name: str, segments: tuple[Segment, ...]) -> RawTier:
    if name.upper() == "<NA>":
        return RawTier(UNASSIGNED_NAME, segments, Kind.UNASSIGNED)
    return RawTier(name, segments, Kind.EXCLUDED if vocabulary.is_exclusion(name) else Kind.SPEAKER)


def _speech(line: str) -> tuple[str, str, Segment]:
    """Return the recording, the speaker and the segment that a line gives."""
    if not (fields := _SPEECH.fullmatch(line)):
        raise AnnotatorError(
            "This is not RTTM. A line reads: SPEAKER recording 1 start duration <NA> <NA> name."
        )
    start_s, duration_s = read_time(fields["start"]), read_time(fields["duration"])
    if duration_s < 0:
        raise AnnotatorError(f"The duration {fields['duration']} is negative.")
    return fields["recording"], fields["name"], Segment(start_s, round(start_s + duration_s, 9))


def _require_durations(speakers: dict[str, list[Segment]], path: Path) -> None:
    """Refuse ends in the place of durations, which make every segment swallow the next."""
    segments = in_order(segment for own in speakers.values() for segment in own)
    if (
        len(segments) >= _FEWEST_TO_CHECK
        and all(segment.duration_s > segment.start_s for segment in segments)
        and any(
            a.end_s > b.start_s for own in speakers.values() for a, b in pairwise(in_order(own))
        )
    ):
        raise AnnotatorError(
            f"{path} seems to give each segment's end where RTTM has its duration. Have it "
            "written with durations, or save it as a table with “start” and “end”."
        )


def rttm_text(source: RawAnnotation, recording: str) -> str:
    """Return the speakers' speech in order of time. RTTM has no place for text or other tiers."""
    speakers = [tier for tier in source.tiers if tier.kind is Kind.SPEAKER]
    names = distinct((_field(tier.name) for tier in speakers), "_")
    speech = sorted(
        (round(segment.start_s, 6), round(segment.end_s, 6), name)
        for name, tier in zip(names, speakers, strict=True)
        for segment in tier.segments
    )
    head = f"SPEAKER {_field(recording)} 1"
    return "".join(
        f"{head} {_time(start_s)} {_time(end_s - start_s)} <NA> <NA> {name} <NA> <NA>\n"
        for start_s, end_s, name in speech
    )


def _field(name: str) -> str:
    return re.sub(r"[\s\0]+", "_", name.strip()) or "_"


def _time(time_s: float) -> str:
    return f"{time_s:.6f}".removesuffix("000")
