"""Converting an annotation to another format, without what was written about excluded ranges."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import annotations
from annotator.formats.annotations import (
    AUDACITY,
    RTTM,
    SESSION,
    TEXTGRID,
    Format,
    Paths,
    Tiers,
    format_of,
)
from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.reading import read_bytes
from annotator.formats.session_file import read_session
from annotator.formats.textgrid import PraatioTextgrid
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.tier_mapping.mapping import Role, Use
from annotator.formats.transcript_files import transcript_format
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.exclusion import redact, with_exclusions
from annotator.model.session import Session
from annotator.model.spans import Spans, union
from annotator.model.transcript import has_transcript
from annotator.safe_write import write_bytes, write_text


def convert(
    sources: Annotation | Session | PraatioTextgrid | Paths,
    target: Path | str,
    *,
    layout: Layout | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write the annotation in the target's format, and return warnings of what was left out.

    A target that exists and says something else is replaced only with `overwrite`.
    """
    target, layout = Path(target), layout or Layout()
    if transcript_format(target.name):
        return _write_transcript(sources, target, layout, overwrite)
    annotations.writer_of(target)
    into, named_after = format_of(target), target
    if isinstance(sources, Annotation | Session):
        own = sources.annotation if isinstance(sources, Session) else sources
        also = _excluded_for(sources) if isinstance(sources, Session) else union()
        whole, redacted = map(RawAnnotation.of, (own, redact(with_exclusions(own, also))))
    else:
        tiers = annotations.read_tiers(sources, layout)
        also = excluded_by_sessions(tiers.paths) + (layout.offset_s or 0)
        whole, redacted = _whole_and_redacted(tiers, into, also)
        if list(map(format_of, tiers.paths)) == [SESSION] and not layout.offset_s:
            lacks_nothing = redacted == whole
            redacted = _with_codings(redacted, read_session(tiers.paths[0]))
            whole = redacted if lacks_nothing else whole
        named_after = tiers.paths[0] if len(tiers.paths) == 1 else target
    if overwrite or not target.exists():
        recording = layout.recording_id or annotations.annotation_stem(named_after)
        write_text(target, annotations.render(redacted, target, recording))
    elif not annotations.file_matches_raw(target, redacted):
        raise _would_overwrite(target)
    if into is RTTM:
        lost = [f"“{t.name}”" for t in whole.tiers if t.kind is not Kind.SPEAKER and t.segments]
        return [f"RTTM holds only speakers, so it lacks {', '.join(lost)}."] if lost else []
    if redacted != whole:
        return [f"{target.name} lacks what was written in or about the excluded ranges."]
    return []


def _write_transcript(
    sources: Annotation | Session | PraatioTextgrid | Paths,
    target: Path,
    layout: Layout,
    overwrite: bool,
) -> list[str]:
    title = target.name.partition(".")[0]
    if isinstance(sources, Session):
        whole, also, title = sources.annotation, _excluded_for(sources), sources.stem
    elif isinstance(sources, Annotation):
        whole, also = sources, union()
    else:
        tiers = annotations.read_tiers(sources, layout)
        also = union(
            tiers.excluded_time(), excluded_by_sessions(tiers.paths) + (layout.offset_s or 0)
        )
        whole = tiers.annotation()
        title = annotations.annotation_stem(tiers.paths[0]) if len(tiers.paths) == 1 else title
    shown = redact(with_exclusions(whole, also))
    if not has_transcript(shown):
        raise AnnotatorError(f"There are no words to write in {target.name}. Transcribe first.")
    content = annotations.file_content(shown, target, title)
    if not overwrite and target.exists() and read_bytes(target) != content:
        raise _would_overwrite(target)
    write_bytes(target, content)
    hidden = len(shown.time_of(Kind.EXCLUDED))
    return [f"{target.name} lacks what was said in the excluded ranges."] if hidden else []


def _would_overwrite(target: Path) -> AnnotatorError:
    return AnnotatorError(
        f"{target} exists and says something else, which may be someone's corrections. "
        "Choose another name, or add --overwrite."
    )


def _with_codings(redacted: RawAnnotation, session: Session) -> RawAnnotation:
    """Return the tiers with each coder's codes, which lie in files beside the recording."""
    from annotator.storage.codings import with_codings
    from annotator.workflow.opening import for_export

    shown, work, _ = for_export(session)
    codes = [t for t in RawAnnotation.of(with_codings(shown, work)).tiers if t.kind is Kind.CODES]
    if codes == [tier for tier in RawAnnotation.of(shown).tiers if tier.kind is Kind.CODES]:
        return redacted
    others = (tier for tier in redacted.tiers if tier.kind is not Kind.CODES)
    return replace(redacted, tiers=(*others, *codes))


def excluded_by_sessions(paths: Iterable[Path]) -> Spans:
    """Return what is excluded for session files, or for those that exports lie beside."""
    homes = filter(Path.exists, {*map(annotations.session_beside, paths)})
    return union(*(_excluded_for(read_session(home)) for home in homes))


def _excluded_for(session: Session) -> Spans:
    """Return all that is excluded from a session's recording, also by later copies of the work."""
    from annotator.workflow.opening import for_export  # Other sources need no audio libraries.

    return for_export(session)[0].time_of(Kind.EXCLUDED)


def _whole_and_redacted(
    tiers: Tiers, into: Format, also: Spans
) -> tuple[RawAnnotation, RawAnnotation]:
    """Return the tiers to write, before and after redaction.

    They are not mapped between TextGrids, nor where their meaning is open and not needed.
    """
    excluded = union(tiers.excluded_time(), also)
    decided = tiers.layout.maps_tiers or tiers.layout.remember
    one_textgrid = list(map(format_of, tiers.paths)) in ([], [TEXTGRID])
    copied = one_textgrid and into is TEXTGRID
    if decided or not (copied or (tiers.in_doubt and into not in (RTTM, AUDACITY))):
        annotation = tiers.annotation(need_speakers=into is RTTM)
        return RawAnnotation.of(annotation), RawAnnotation.of(
            redact(with_exclusions(annotation, also), excluded)
        )
    uses = tiers.uses
    whole = [_unmapped(tier, use, into) for tier, use in zip(tiers.source.tiers, uses, strict=True)]
    redacted = [_redacted(tier, use, excluded) for tier, use in zip(whole, uses, strict=True)]
    return replace(tiers.source, tiers=tuple(whole)), replace(tiers.source, tiers=tuple(redacted))


def _unmapped(tier: RawTier, use: Use, into: Format) -> RawTier:
    """Return a tier that is written under its own name, unless that hides that it is excluded."""
    if use.role is Role.EXCLUDED and vocabulary.named_kind(tier.name) is not Kind.EXCLUDED:
        return replace(tier, kind=Kind.EXCLUDED)
    return replace(tier, kind=None) if into is TEXTGRID and tier.kind is not Kind.POINTS else tier


def _redacted(tier: RawTier, use: Use, excluded: Spans) -> RawTier:
    """Redact a tier that is not mapped. One that may hold speech keeps its timing."""
    if not len(excluded):
        return tier
    if use.doubt or use.role is Role.LABELS:
        kind = Kind.SPEAKER
    else:
        kind = Kind.OTHER if use.role is Role.IGNORE else Kind(use.role)
    spoken = tuple(s for s in tier.segments if kind is not Kind.EXCLUDED or not s.text.isspace())
    (left,) = redact(Annotation(0.0, (Tier(tier.name, kind, spoken),)), excluded).tiers
    if kind not in (Kind.SPEAKER, Kind.UNASSIGNED, Kind.EXCLUDED):
        return replace(tier, segments=left.segments)
    segments = []
    for old, new in zip(spoken, left.segments, strict=True):
        if new.text == old.text:
            segments.append(new)
        elif label := new.text or _stand_in(tier, use, old):
            segments.append(replace(new, text=label))
    return replace(tier, segments=tuple(segments))


def _stand_in(tier: RawTier, use: Use, segment: Segment) -> str:
    """Return a label that says no more than who speaks, or an empty one where nobody does."""
    if use.role is Role.EXCLUDED:
        return vocabulary.PLACEHOLDERS[Kind.EXCLUDED]
    if vocabulary.is_silence(segment.text):
        return ""
    if vocabulary.is_speech(segment.text):
        return segment.text
    if use.role is not Role.LABELS:
        return vocabulary.PLACEHOLDERS[Kind.OTHER if use.doubt else Kind(use.role)]
    voice = tier.voice_of(segment)
    if vocabulary.is_exclusion(voice) or (use.labels.get(voice) and not use.doubt):
        return f"{voice}:" if tier.scripted else voice
    return vocabulary.PLACEHOLDERS[Kind.OTHER]
