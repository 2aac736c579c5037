"""SubRip and WebVTT: cues of a start, an end and text, which may name its speaker."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.times import read_time
from annotator.formats.transcript import Cue, speaker_tiers, with_leading_name
from annotator.model.annotation import Segment

TIMING = re.compile(
    r"^[ \t]*(\d+:[\d:.,]+)[ \t]*-->[ \t]*(\d+:[\d:.,]+)(?:[ \t].*)?$", re.MULTILINE
)
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?[ \t]+([^>]*)>")
_MARKUP = re.compile(
    r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[. \t][^>]*)?>|<\d[\d:.]*>|\{\\[^}]*\}", re.IGNORECASE
)


def read_subtitles(text: str, path: Path) -> RawAnnotation:
    lines = re.split(r"\r\n|\r|\n", text)
    timings = [number for number, line in enumerate(lines) if _is_timing(line)]
    if not timings and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise AnnotatorError(
            f"{path} has no subtitles: no line reads 00:00:01,000 --> 00:00:03,000."
        )
    cues: list[Cue] = []
    for number, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        try:
            start_s, end_s = _times_s(lines[number])
        except AnnotatorError as error:
            raise AnnotatorError(f"{path}, line {number + 1}: {error}") from error
        payload = _payload(lines[number + 1 : following], last=following == len(lines))
        cues += _voices(payload, start_s, end_s)
    return RawAnnotation.around(speaker_tiers(cues))


def _is_timing(line: str) -> bool:
    """Return whether a line gives a cue's times, even mistyped, so that it is never text."""
    return re.match(r"\s*-?\d+:[\d:.,]+\s*(--?>|—>|–>)", line) is not None


def _times_s(line: str) -> tuple[float, float]:
    if not (timing := TIMING.match(line)):
        raise AnnotatorError("A cue's times read 00:00:01,000 --> 00:00:03,000.")
    start_s, end_s = map(read_time, timing.groups())
    if end_s < start_s:
        raise AnnotatorError("The cue ends before it starts.")
    return start_s, end_s


def _payload(lines: list[str], *, last: bool) -> list[str]:
    """Return a cue's text, which ends at a blank line or else at the next cue's number."""
    blank = next((at for at, line in enumerate(lines) if not line), None)
    if blank is None and lines and not last and lines[-1].strip().isdecimal():
        blank = -1
    return lines[:blank]


def _voices(lines: list[str], start_s: float, end_s: float) -> Iterator[Cue]:
    """Yield a cue for each person who speaks in these lines."""

    def plain(text: str) -> str:
        return " ".join(html.unescape(_MARKUP.sub("", text)).split())

    before, *spans = _VOICE.split("\n".join(lines))
    for name, text in zip(spans[::2], spans[1::2], strict=True):
        yield Cue(Segment(start_s, end_s, plain(text)), plain(name), stated=True)
    for text in re.split(r"\n(?=\s*(?:-|>>|&gt;&gt;))", _MARKUP.sub("", before)):
        if plain(text):
            yield with_leading_name(Segment(start_s, end_s, plain(text)))
