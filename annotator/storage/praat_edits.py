"""Taking in the changes that someone made in Praat to a session's exported TextGrid."""

from dataclasses import replace
from pathlib import Path

from annotator.agreement.overlay import match_speakers
from annotator.errors import AnnotatorError
from annotator.formats.annotations import file_matches, read_tiers
from annotator.formats.reading import read_bytes
from annotator.formats.session_file import content_digest, digest
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.word_tiers import as_edited
from annotator.measures.scope import require_within
from annotator.model.annotation import SPEECH, Annotation, Kind, NamedBy, Origin, Segment, Tier
from annotator.model.edits import lanes, splicing
from annotator.model.exclusion import redact, visible_pieces, with_exclusions
from annotator.model.grouping import carry_text
from annotator.model.session import Session
from annotator.model.spans import Spans
from annotator.model.text import has_text
from annotator.storage.ancestry import Copy


def is_untouched(export: Path, copy: Copy) -> bool:
    """Tell whether an export beside a session file is still as this program wrote it."""
    if copy.exports and digest(read_bytes(export)) in copy.exports.digests:
        return True
    # Without a record, it may be of the automatic result, or from before exports were redacted.
    session = copy.session
    earlier = () if copy.exports else session.annotations
    return any(file_matches(export, each) for each in (redact(session.annotation), *earlier))


def edited_copy(grid: Path, exported: Copy) -> Copy:
    """Return the work as it stands in a changed TextGrid. It descends from what was exported."""
    session, change = exported.session, digest(read_bytes(grid))
    try:
        known = Layout(tiers={tier.name: "speaker" for tier in session.annotation.speakers})
        tiers = read_tiers([grid], known, strict=False, exported=redact(session.annotation))
        edited = tiers.annotation(need_speakers=True)
        session = with_edits(session, edited)
    except AnnotatorError as error:
        raise AnnotatorError(
            f"{grid} was changed, and cannot be used as it is. Import it in the window, or delete "
            f"it. {error}"
        ) from error
    origin = {} if exported.session.corrected else exported.ancestry
    # An RTTM that it does not know shows that the session file came here without its exports.
    rttm = content_digest(grid.with_suffix(".rttm"))
    if exported.exports and rttm in ("", *exported.exports.digests):
        origin = exported.exports.ancestry
    return Copy(grid, exported.home, session, {**origin, change: origin.get(change, 0) + 1})


def with_edits(session: Session, edited: Annotation) -> Session:
    """Return the session as its export was edited.

    Speech whose times changed becomes checked. What the export left out, because it lies in an
    excluded range, stays.
    """
    own = session.annotation
    require_within(float(edited.time_of(*Kind).max(initial=0)), own.end_s)
    excluded = own.time_of(Kind.EXCLUDED)
    pairs = match_speakers(edited, own)
    speakers = (None if old is None else own.speakers[old] for _, old in pairs)
    others = [tier for tier in own.tiers if tier.kind is not Kind.SPEAKER]
    tiers = []
    for new in edited.tiers:
        if new.kind is Kind.SPEAKER:
            old = next(speakers)
        elif old := next((t for t in others if _lane(t) == _lane(new)), None):
            others.remove(old)
        tiers.append(_edited_tier(old or replace(new, segments=()), new, excluded))
    # A tier that is missing may have been lost by another program, but its speech was given out.
    tiers += [tier for tier in others if tier.kind not in SPEECH]
    annotation = lanes.with_tiers(own, tiers, edited.start_s)
    # Praat may have held an older export, so a range that was excluded in the window stays so.
    marked = (
        s for t in own.of_kind(Kind.EXCLUDED) for s in t.segments if s.origin is Origin.PERSON
    )
    annotation = with_exclusions(annotation, splicing.time_of(marked), Origin.PERSON)
    same_people = [tier.name for tier in own.speakers] == [tier.name for tier in edited.speakers]
    if same_people:
        return replace(session, annotation=annotation)
    return lanes.recounted(session, annotation)


def _edited_tier(old: Tier, new: Tier, excluded: Spans) -> Tier:
    """Merge three versions of a tier: the session's, its redacted export, and the edited one."""
    left = {_times(segment): segment for segment in new.segments}
    kept: list[Segment] = []
    unseen: list[Segment] = []
    for segment, shown in zip(old.segments, visible_pieces(old, excluded), strict=True):
        now = [left.get(_times(piece)) for piece in shown]
        if old.kind in SPEECH and now[0] and shown[0] is segment:
            kept.append(as_edited(segment, now[0]))
        elif [piece and piece.text for piece in now] == [piece.text for piece in shown]:
            kept.append(segment)
        else:
            unseen += [segment] * (has_text(segment) and shown != [segment])
            continue
        for piece in shown:
            del left[_times(piece)]
    made = [replace(each, checked=True) for each in left.values()]
    if old.kind is not Kind.CODES:
        made = carry_text(unseen, made, keep_stranded=False)
    if old.kind is Kind.POINTS:
        segments = tuple(sorted([*kept, *made], key=_times))
    else:
        segments = splicing.fused([*kept, *made], old.kind)
    tier = splicing.spliced(old, range(len(old.segments)), segments)
    return tier if new.name == old.name else replace(tier, name=new.name, named_by=NamedBy.PERSON)


def _lane(tier: Tier) -> tuple[str, Kind, str]:
    return tier.name, tier.kind, tier.coder


def _times(segment: Segment) -> tuple[float, float]:
    return round(segment.start_s, 6), round(segment.end_s, 6)
