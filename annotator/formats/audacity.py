"""Audacity's labels: a line each of start, end and text. The text leads with the tier's name."""

import re
from collections import defaultdict
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation, RawTier, distinct
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.labels import names_nobody
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.times import in_seconds, read_time
from annotator.model.annotation import Kind, Segment
from annotator.model.settings import MAX_SPEAKERS

_TIER_AND_TEXT = ": "


def read_audacity(text: str, path: Path, layout: Layout) -> RawAnnotation:
    lines = re.split(r"\r\n|\r|\n", text)
    labels = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith(("\\", "# ")):  # \ leads a frequency range
            continue
        try:
            fields = [*line.split("\t" if "\t" in line else None, 2), ""]
            if len(fields) < 3:
                raise AnnotatorError("An Audacity label has a start, an end and a text.")
            label = Segment(read_time(fields[0]), read_time(fields[1]), _one_line(fields[2]))
            if label.end_s < label.start_s:
                raise AnnotatorError("The label ends before it starts.")
        except AnnotatorError as error:
            raise AnnotatorError(f"{path}, line {number}: {error}") from error
        labels.append(label)
    source = RawAnnotation.around(_tiers(labels))
    from_audacity = re.search(r"^\d+[.,]\d+\s", text, re.MULTILINE) or re.match(r"\s*\d+:", text)
    return source if from_audacity else in_seconds(source, layout, path)


def _tiers(labels: list[Segment]) -> list[RawTier]:
    """Return a tier for each name that leads a label, or one tier if the labels are free text."""
    named: dict[str, list[Segment]] = defaultdict(list)
    stated: dict[tuple[str, Kind], list[Segment]] = defaultdict(list)
    plain, points = [], []
    for label in labels:
        head, _, text = label.text.partition(_TIER_AND_TEXT)
        name, kind = vocabulary.unmarked(head)
        if kind:
            stated[name, kind].append(Segment(label.start_s, label.end_s, text))
        elif label.end_s == label.start_s:
            points.append(label)
        else:
            named[name].append(Segment(label.start_s, label.end_s, text))
            plain.append(label)
    leading = [name for name in named if not (name and names_nobody(name))]
    scripted = 2 * sum(_TIER_AND_TEXT in label.text for label in plain) > len(plain)
    if len(leading) <= MAX_SPEAKERS and all(
        map(vocabulary.could_be_name if scripted else vocabulary.is_person, leading)
    ):
        tiers = [RawTier(n, tuple(s), from_speaker_field=True) for n, s in named.items()]
    else:
        tiers = [RawTier("Labels", tuple(plain))]
    tiers += [RawTier(name, tuple(segments), kind) for (name, kind), segments in stated.items()]
    return tiers + [RawTier("Points", tuple(points), Kind.POINTS)] * bool(points)


def audacity_text(source: RawAnnotation) -> str:
    names = distinct(_one_line(tier.name).replace(_TIER_AND_TEXT, " ") for tier in source.tiers)
    labels = []
    for name, tier in zip(names, source.tiers, strict=True):
        kind = tier.kind or Kind.SPEAKER
        plain = kind is Kind.SPEAKER and vocabulary.is_person(name)
        head = name if plain else vocabulary.marked(name, kind)
        labels += [
            (s.start_s, s.end_s, f"{head}{_TIER_AND_TEXT}{_one_line(s.text)}" if s.text else head)
            for s in tier.segments
        ]
    return "".join(f"{start:.6f}\t{end:.6f}\t{text}\n" for start, end, text in sorted(labels))


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())
