"""What a clip or a shared copy says about a session.

Each value is built anew from the fields that are listed here. So a field that is added to the model
stays private until someone decides otherwise.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from annotator.model import spans
from annotator.model.annotation import (
    SPEECH,
    Annotation,
    Kind,
    Rating,
    Segment,
    Tier,
    Word,
    default_name,
)
from annotator.model.codebook import Anchor, Code, Scale
from annotator.model.coding import CONSENSUS, coders
from annotator.model.edits import splicing
from annotator.model.exclusion import Redacted, with_exclusions
from annotator.model.names import Names
from annotator.model.spans import Span
from annotator.model.text import fitted, with_words, words_of

CUT_OFF = "…"
RECOGNISERS = ("", "tiny", "base", "small", "turbo")
"""Any other is known by the name of someone's folder."""


def disclosed(shown: Redacted, names: Names, unnamed: Collection[str] = ()) -> Redacted:
    """Return the speech, codes and ratings with the names replaced and the coders numbered.

    Notes, comments and imported tiers go. An excluded range keeps its times and nothing else.
    The `unnamed` speakers get neutral names.
    """
    excluded = shown.time_of(Kind.EXCLUDED)
    people = [coder for coder in coders(shown) if coder not in ("", CONSENSUS)]
    aliases = {coder: f"Coder {at}" for at, coder in enumerate(people, 1)} | {CONSENSUS: CONSENSUS}
    tiers: list[Tier] = []
    for tier in (each for each in shown.tiers if each.kind in (*SPEECH, Kind.CODES)):
        for span in splicing.as_tuples(excluded) if tier.kind in SPEECH else ():
            tier, _ = splicing.cut(tier, span, check=False)
        is_unnamed = tier.kind is Kind.SPEAKER and tier.name in unnamed
        name = "" if is_unnamed else names.replaced(tier.name)
        if tier.kind is Kind.SPEAKER and name != tier.name:
            name = _speaker_name(name, tiers, shown)
        segments = tuple(_segment(segment, names) for segment in tier.segments)
        coder = aliases.get(tier.coder, "")
        tiers.append(Tier(name, tier.kind, segments, named_by=tier.named_by, coder=coder))
    ratings = tuple(
        Rating(
            names.replaced(each.scale),
            each.start_s,
            each.end_s,
            each.value,
            origin=each.origin,
            coder=aliases.get(each.coder, ""),
        )
        for each in shown.ratings
    )
    finished = tuple(aliases.get(coder, "") for coder in shown.finished)
    copy = Annotation(shown.end_s, tuple(tiers), shown.start_s, ratings, finished)
    return Redacted(with_exclusions(copy, excluded))


def disclosed_code(code: Code, names: Names) -> Code:
    name, tier, description = map(names.replaced, (code.name, code.tier, code.description))
    return Code(name, tier, code.colour, code.key, description)


def disclosed_scale(scale: Scale, names: Names) -> Scale:
    name, description = map(names.replaced, (scale.name, scale.description))
    anchors = tuple(Anchor(each.value, names.replaced(each.text)) for each in scale.anchors)
    return Scale(name, scale.lowest, scale.highest, scale.window_s, anchors, description)


def excerpt(shown: Redacted, span: Span) -> Redacted:
    """Return the speech and the excluded ranges of a stretch, on a clock that starts with it."""
    tiers = tuple(
        Tier(
            tier.name,
            tier.kind,
            tuple(_within(tier.segments[at], span) for at in splicing.within(tier, span)),
        )
        for tier in shown.tiers
        if tier.kind in (*SPEECH, Kind.EXCLUDED)
    )
    return Redacted(Annotation(span[1] - span[0], tiers))


def _segment(segment: Segment, names: Names) -> Segment:
    words = tuple(Word(w.start_s, w.end_s, w.text, w.confidence, w.origin) for w in segment.words)
    return Segment(
        segment.start_s,
        segment.end_s,
        names.replaced(segment.text),
        confidence=segment.confidence,
        checked=segment.checked,
        pauses=segment.pauses,
        locked=segment.locked,
        origin=segment.origin,
        words=names.replaced_words(words),
        text_span=segment.text_span,
        intensity=segment.intensity,
        recogniser=segment.recogniser if segment.recogniser in RECOGNISERS else "custom",
        language=segment.language,
        text_edited=segment.text_edited,
    )


def _speaker_name(wanted: str, earlier: list[Tier], original: Annotation) -> str:
    """Return the name of a speaker who is renamed: a neutral one, unless a new one was given."""
    taken = {tier.name.casefold() for tier in (*earlier, *original.speakers)}
    if wanted and not (wanted.startswith("[") or wanted.casefold() in taken):
        return wanted
    neutral = map(default_name, count(sum(tier.kind is Kind.SPEAKER for tier in earlier)))
    return next(name for name in neutral if name.casefold() not in taken)


def _within(segment: Segment, span: Span) -> Segment:
    """Shorten a segment to a stretch, with the words said there. Dots mark where it is cut off."""
    start_s, end_s = span
    words = fitted(words_of(segment), (segment.start_s, segment.end_s))
    middles_s = [(word.start_s + word.end_s) / 2 for word in words]
    inside = spans.contains(spans.as_spans(span), middles_s)
    kept = [
        replace(word, start_s=word.start_s - start_s, end_s=word.end_s - start_s)
        for word, is_inside in zip(words, inside, strict=True)
        if is_inside
    ]
    if kept and not inside[0]:
        kept[0] = replace(kept[0], text=CUT_OFF + kept[0].text)
    if kept and not inside[-1]:
        kept[-1] = replace(kept[-1], text=kept[-1].text + CUT_OFF)
    times_s = max(segment.start_s, start_s) - start_s, min(segment.end_s, end_s) - start_s
    return with_words(Segment(*times_s), kept)
