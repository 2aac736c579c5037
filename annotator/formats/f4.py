"""Transcripts as f4 and its kin save them: `I: How was your week? #00:00:05-3#`.

A stamp at the end of a paragraph says when it ends, and one at its beginning when it starts. A
paragraph that has only one of them reaches to its neighbour's.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.times import read_time
from annotator.formats.transcript import Cue, speaker_tiers, with_leading_name
from annotator.model.annotation import Segment

STAMP = re.compile(r"[#\[](\d{1,2}:\d\d:\d\d)(?:[-.,](\d{1,3}))?[#\]]")
SECONDS_A_CHARACTER = 0.06
"""The pace of brisk speech, which times the last paragraph where only beginnings are stamped."""


@dataclass
class _Paragraph:
    line: int
    text: str
    start_s: float | None = None
    end_s: float | None = None


def read_f4(text: str, path: Path) -> RawAnnotation:
    paragraphs = _paragraphs(text)
    cues: list[Cue] = []
    waiting: list[_Paragraph] = []
    start_s = 0.0
    for paragraph, following in zip(paragraphs, [*paragraphs[1:], None], strict=True):
        start_s = start_s if paragraph.start_s is None else paragraph.start_s
        waiting.append(paragraph)
        end_s = paragraph.end_s
        if end_s is None and following:
            end_s = following.start_s
        elif end_s is None:
            end_s = start_s + SECONDS_A_CHARACTER * sum(len(each.text) for each in waiting)
        if end_s is None:
            continue
        if end_s < start_s:
            raise AnnotatorError(
                f"{path}, line {paragraph.line}: The time stamps run backwards here."
            )
        cues.append(_cue([each.text for each in waiting], start_s, end_s))
        start_s, waiting = end_s, []
    return RawAnnotation.around(speaker_tiers(cues))


def _paragraphs(text: str) -> list[_Paragraph]:
    """Return the paragraphs from the first to the last that has a stamp or a speaker's name.

    Those before and after are a title or a closing note.
    """
    found: list[_Paragraph] = []
    start_s = None
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub(r"^\d+[.)]?\s+(?=\S+:|[#\[])", "", line.strip())  # a paragraph's number
        words, stamps = " ".join(STAMP.sub("", line).split()), list(STAMP.finditer(line))
        if not words:
            if stamps and found and found[-1].start_s is None and found[-1].end_s is None:
                found[-1].end_s = _time_s(stamps[0])
            elif stamps:
                start_s = _time_s(stamps[0])
            continue
        paragraph, start_s = _Paragraph(number, words, start_s), None
        if stamps and not vocabulary.leading_name(line[: stamps[0].start()])[1]:
            paragraph.start_s = _time_s(stamps.pop(0))
        if stamps and stamps[-1].end() == len(line):
            paragraph.end_s = _time_s(stamps[-1])
        found.append(paragraph)
    stamped = [each for each in found if (each.start_s, each.end_s) != (None, None)]
    speakers = {vocabulary.leading_name(each.text)[0] for each in stamped} - {""}
    spoken = [
        at
        for at, each in enumerate(found)
        if (each.start_s, each.end_s) != (None, None)
        or vocabulary.leading_name(each.text)[0] in speakers
    ]
    return found[spoken[0] : spoken[-1] + 1] if spoken else []


def _time_s(stamp: re.Match[str]) -> float:
    return read_time(f"{stamp[1]}.{stamp[2] or 0}")


def _cue(texts: list[str], start_s: float, end_s: float) -> Cue:
    """Join the paragraphs between two stamps. The cue is nobody's if the speaker changes in it."""
    cue = with_leading_name(Segment(start_s, end_s, " ".join(texts)))
    later = {vocabulary.leading_name(text)[0] for text in texts[1:]}
    return replace(cue, name="", stated=True) if later - {"", cue.name} else cue
