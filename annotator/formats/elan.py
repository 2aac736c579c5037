"""ELAN's EAF: tiers of labels in whole milliseconds, where a tier may depend on another."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date
from graphlib import TopologicalSorter
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from pympi.Elan import Eaf, to_string

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import (
    OpenQuestion,
    RawAnnotation,
    RawTier,
    distinct,
    namesake,
    without_overlap,
)
from annotator.formats.reading import read_bytes
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.word_tiers import SUFFIX, word_intervals
from annotator.model.annotation import Kind, Segment
from annotator.model.spans import Span

_TYPES = {f"annotator-{kind}": kind for kind in Kind}
"""A tier's kind is kept as its linguistic type, which ELAN leaves alone."""
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNITS_S = {"milliseconds": 0.001, "PAL-frames": 1 / 25, "NTSC-frames": 1001 / 30_000}


def read_elan(path: Path, layout: Layout) -> RawAnnotation:
    """Read the file as plain XML, since pympi refuses files that the schema allows."""
    content = read_bytes(path)
    if b"ANNOTATION_DOCUMENT" not in content.replace(b"\0", b""):
        raise AnnotatorError(f"{path} is not an ELAN file.")
    try:
        document = ElementTree.fromstring(content)
        spans = _spans(document)
        offsets_s = _offsets_s(document)
    except KeyError as error:
        raise AnnotatorError(f"{path} is a damaged ELAN file: it lacks {error}.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise AnnotatorError(f"{path} is a damaged ELAN file: {error}.") from error
    types = {each.get("LINGUISTIC_TYPE_ID"): each for each in document.iter("LINGUISTIC_TYPE")}
    tiers = []
    for tier in document.iter("TIER"):
        kind = _kind(tier, types.get(tier.get("LINGUISTIC_TYPE_REF")))
        segments = tuple(
            Segment(span[0], span[0 if kind is Kind.POINTS else 1], label.findtext("*") or "")
            for label in tier.iterfind("ANNOTATION/*")
            for span in [spans[label.attrib["ANNOTATION_ID"]]]
        )
        participant = tier.get("PARTICIPANT", "").strip()
        tiers.append(RawTier(tier.get("TIER_ID", ""), segments, kind, participant=participant))
    offset_s = _offset_s(offsets_s, layout, path)
    source = RawAnnotation.around(tiers)
    return source.retimed(lambda time_s: time_s + offset_s) if offset_s else source


def _kind(tier: Element, its_type: Element | None) -> Kind | None:
    """Return the kind that a tier has by our own types, by a parent, or by a type like `gaze`."""
    name, type_name = tier.get("TIER_ID", ""), tier.get("LINGUISTIC_TYPE_REF", "")
    if type_name not in _TYPES and vocabulary.hints_at_exclusion(name):
        return None
    if "PARENT_REF" in tier.attrib:
        return Kind.OTHER
    if type_name in _TYPES:
        return _TYPES[type_name]
    if vocabulary.is_person(name) or vocabulary.says_nothing(name) or vocabulary.grain_of(name):
        return None
    coded = its_type is not None and "CONTROLLED_VOCABULARY_REF" in its_type.attrib
    named = vocabulary.named_kind(type_name)
    return Kind.CODES if coded and named is not Kind.EXCLUDED else named


def _unit_s(document: Element) -> float:
    header = document.find("HEADER")
    return _UNITS_S["milliseconds" if header is None else header.get("TIME_UNITS", "milliseconds")]


def _offsets_s(document: Element) -> dict[str, float]:
    """Return where the annotation's time 0 lies in each linked media file."""
    return {
        unquote(media.get("MEDIA_URL", "")): int(media.get("TIME_ORIGIN", 0)) * _unit_s(document)
        for media in document.iter("MEDIA_DESCRIPTOR")
    }


def _offset_s(offsets_s: dict[str, float], layout: Layout, path: Path) -> float:
    """Return the offset of the layout's recording, or 0 if the layout has its own offset."""
    if layout.offset_s is not None:
        return 0.0
    if len(set(offsets_s.values())) <= 1:
        return next(iter(offsets_s.values()), 0.0)
    if media := namesake(offsets_s, layout.recording_id):
        return offsets_s[media]
    named = {f"{PureWindowsPath(url).name} ({s:g} s)": s for url, s in offsets_s.items()}
    raise OpenQuestion(
        f"{path} links recordings with different offsets: {', '.join(named)}. Which one are its "
        "times to fit?",
        "Give that offset with --offset SECONDS.",
        {name: {"offset_s": offset_s} for name, offset_s in named.items()},
    )


def _spans(document: Element) -> dict[str, Span]:
    """Return the time of every label. Those without their own share their parent's equally."""
    unit_s = _unit_s(document)
    slot_times = {
        slot.attrib["TIME_SLOT_ID"]: float(slot.get("TIME_VALUE", "nan"))
        for slot in document.iter("TIME_SLOT")
    }
    spans: dict[str, Span] = {}
    children: dict[str, list[list[str]]] = defaultdict(list)
    for tier in document.iter("TIER"):
        aligned = {
            label.attrib["ANNOTATION_ID"]: [label.attrib[f"TIME_SLOT_REF{n}"] for n in "12"]
            for label in tier.iter("ALIGNABLE_ANNOTATION")
        }
        slots = list(dict.fromkeys(slot for pair in aligned.values() for slot in pair))
        times = np.array([slot_times[slot] for slot in slots], float)
        if (unaligned := np.isnan(times)).any():
            if unaligned.all():
                raise ValueError(f"the tier “{tier.get('TIER_ID')}” has no times")
            known = np.flatnonzero(~unaligned)
            times = np.interp(np.arange(len(slots)), known, times[known])
        times_s = dict(zip(slots, (times * unit_s).round(9).tolist(), strict=True))
        for key, (first, last) in aligned.items():
            if times_s[last] < times_s[first]:
                raise ValueError(f"the label at {times_s[first]:g} s ends before it starts")
            spans[key] = times_s[first], times_s[last]
        for parent, siblings in _dependents(tier).items():
            children[parent].append(siblings)
    timed = list(spans)
    while timed:
        parent = timed.pop()
        start_s, end_s = spans[parent]
        for siblings in children.pop(parent, []):
            step_s = (end_s - start_s) / len(siblings)
            edges_s = [start_s + step_s * place for place in range(len(siblings))] + [end_s]
            spans |= zip(siblings, pairwise(edges_s), strict=True)
            timed += siblings
    if children:
        raise ValueError(f"a label depends on {next(iter(children))}, which has no time")
    return spans


def _dependents(tier: Element) -> dict[str, list[str]]:
    """Return the labels that depend on each parent, in the order of their links."""
    previous: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for label in tier.iter("REF_ANNOTATION"):
        before = label.get("PREVIOUS_ANNOTATION")
        previous[label.attrib["ANNOTATION_REF"]][label.attrib["ANNOTATION_ID"]] = (
            [before] if before else []
        )
    return {
        parent: [key for key in TopologicalSorter(own).static_order() if key in own]
        if len(own) > 1
        else list(own)
        for parent, own in previous.items()
    }


def elan_text(source: RawAnnotation) -> str:
    if any(segment.start_s < 0 for tier in source.tiers for segment in tier.segments):
        raise AnnotatorError("ELAN cannot hold negative times. Use TextGrid or CSV.")
    document = Eaf(author="")
    document.adocument["DATE"] = f"{date.today()}T00:00:00"
    document.remove_tier("default")
    lanes = [(tier, lane) for tier in source.tiers for lane in without_overlap(tier.segments)]
    names = distinct(NOT_IN_XML.sub("", tier.name) or "Tier" for tier, _ in lanes)
    for name, (tier, segments) in zip(names, lanes, strict=True):
        linguistic_type = f"annotator-{tier.kind}" if tier.kind else "default-lt"
        document.add_linguistic_type(linguistic_type)
        document.add_tier(name, linguistic_type, part=name if tier.kind is Kind.SPEAKER else None)
        if timed := any(segment.words for segment in segments):
            document.add_linguistic_type("annotator-words", "Included_In")
            speaker = name if tier.kind is Kind.SPEAKER else None
            document.add_tier(name + SUFFIX, "annotator-words", parent=name, part=speaker)
        end_ms = 0
        for segment in segments:
            start_ms = max(round(segment.start_s * 1000), end_ms)
            end_ms = max(round(segment.end_s * 1000), start_ms + 1)  # ELAN has no points
            document.add_annotation(name, start_ms, end_ms, NOT_IN_XML.sub("", segment.text))
            whole_ms = replace(segment, start_s=start_ms / 1000, end_s=end_ms / 1000)
            for word in word_intervals([whole_ms]) if timed else ():
                if (from_ms := round(word.start_s * 1000)) < (to_ms := round(word.end_s * 1000)):
                    text = NOT_IN_XML.sub("", word.text)
                    document.add_annotation(name + SUFFIX, from_ms, to_ms, text)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{to_string(document)}'
