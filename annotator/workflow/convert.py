"""Converting an annotation to another format."""

from collections.abc import Sequence
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import annotations
from annotator.formats.annotations import (
    AUDACITY,
    RTTM,
    TEXTGRID,
    Paths,
    format_of,
)
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import Annotation, Kind
from annotator.safe_write import write_text


def convert(
    sources: Annotation | Paths,
    target: Path | str,
    *,
    layout: Layout | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write the annotation in the target's format, and return warnings of what that cannot hold.

    A target that exists and says something else is replaced only with `overwrite`.
    """
    target, layout = Path(target), layout or Layout()
    annotations.writer_of(target)
    if isinstance(sources, Annotation):
        paths, source = [], format_of(target).lay_out(sources)
    else:
        paths = annotations.as_paths(sources)
        source = _laid_out(paths, target, layout)
    recording = layout.recording_id or annotations.annotation_stem(
        paths[0] if len(paths) == 1 else target
    )
    if overwrite or not target.exists():
        write_text(target, annotations.render(source, target, recording))
    elif not annotations.file_matches_raw(target, source):
        raise AnnotatorError(
            f"{target} exists and says something else, which may be someone's corrections. "
            "Choose another name, or add --overwrite."
        )
    left_out = [f"“{t.name}”" for t in source.tiers if t.kind is not Kind.SPEAKER and t.segments]
    if format_of(target) is RTTM and left_out:
        return [f"RTTM holds only speakers, so it lacks {', '.join(left_out)}."]
    return []


def _laid_out(paths: Sequence[Path], target: Path, layout: Layout) -> RawAnnotation:
    """Tiers stay as they are between TextGrids, and where their meaning is open but not needed."""
    tiers = annotations.read_tiers(paths, layout)
    into, decided = format_of(target), layout.maps_tiers or layout.remember
    if into is TEXTGRID and list(map(format_of, paths)) == [TEXTGRID] and not decided:
        return tiers.source
    if tiers.in_doubt and into not in (RTTM, AUDACITY) and not decided:
        return tiers.source
    return into.lay_out(tiers.annotation(need_speakers=into is RTTM))
