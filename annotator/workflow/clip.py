"""Cutting clips for supervision: a stretch as sound or video, with its transcript beside it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.annotations import file_content
from annotator.formats.clips import MARK, is_clip
from annotator.model import spans
from annotator.model.annotation import Kind
from annotator.model.coding import coders, episodes, leading_coders
from annotator.model.disclosure import disclosed, excerpt
from annotator.model.names import Names
from annotator.model.spans import Span, clock
from annotator.model.transcript import has_transcript
from annotator.progress import Progress, part
from annotator.safe_write import make_folder, replacing
from annotator.video.encoding import CONTAINERS, Container, write_cut
from annotator.workflow.material import Material, Written
from annotator.workflow.opening import unchanged

TRANSCRIPTS = (".transcript.txt", ".vtt")
SHORTEST_S = 0.1
ROUNDED_END_S = 1.0
"""A range may end this much after the recording, whose length people see rounded."""


def container_for(path: Path) -> Container:
    if path.suffix.lower() not in CONTAINERS:
        raise AnnotatorError(f"A clip's name must end in one of these: {', '.join(CONTAINERS)}.")
    return CONTAINERS[path.suffix.lower()]


def episode_clips(material: Material, code: str, out: Path) -> dict[Path, Span]:
    """Return a numbered file for each episode of a code. Coders' overlapping ones are joined."""
    coded = material.coded
    leading = leading_coders(coders(coded))
    found = [each.segment for each in episodes(coded) if each.coder in leading]
    wanted = [(s.start_s, s.end_s) for s in found if s.text.casefold() == code.strip().casefold()]
    if not wanted:
        known = ", ".join(sorted({f"“{each.text}”" for each in found})) or "none"
        raise AnnotatorError(f"Nothing is coded “{code}”. The codes that were used are: {known}.")
    numbered = enumerate(spans.union(wanted).tolist(), 1)
    return {out.with_stem(f"{out.stem}-{number}"): (a, b) for number, (a, b) in numbered}


def write_clips(
    material: Material,
    clips: Mapping[Path, Span],
    *,
    names: Names | None = None,
    progress: Progress,
) -> Written:
    """Write each stretch to its file, all or none. Only an earlier clip is ever replaced."""
    names = names or Names()
    clips = {path: _checked(span, material) for path, span in clips.items()}
    for path in clips:
        _require_replaceable(path, material)
    warnings = material.warnings(names)
    shown, written = disclosed(material.shown, names), []
    with replacing() as files, unchanged(material.recording):
        for at, (path, span) in enumerate(clips.items()):
            make_folder(path.parent)
            container = container_for(path)
            cut, notes = material.cut(span, names, picture=container.takes_picture)
            step = part(progress, at / len(clips), (at + 1) / len(clips))
            write_cut(replace(cut, tags={"comment": MARK}), files.stage(path), container, step)
            written.append(path)
            text = excerpt(shown, span)
            title = f"Clip from {clock(span[0])} to {clock(span[1])}"
            for beside in _transcripts(path):
                if has_transcript(text):
                    files.write_bytes(beside, file_content(text, beside, title))
                    written.append(beside)
                elif is_clip(path):
                    files.remove(beside)
            warnings += notes
            if cut.footage and not cut.filmed:
                warnings.append(f"The camera was not filming then, so {path.name} has no picture.")
            if len(text.time_of(Kind.EXCLUDED)):
                warnings.append(f"Part of {path.name} is excluded, and is silent and blank.")
            if not has_transcript(text):
                warnings.append(f"{path.name} has no transcript, since that stretch has no text.")
    return Written(tuple(written), tuple(dict.fromkeys(warnings)))


def _transcripts(clip: Path) -> list[Path]:
    return [clip.with_name(clip.stem + ending) for ending in TRANSCRIPTS]


def _checked(span: Span, material: Material) -> Span:
    (start_s, end_s), duration_s = span, material.recording.duration_s
    if not (0 <= start_s < duration_s and end_s <= duration_s + ROUNDED_END_S):
        raise AnnotatorError(
            f"{clock(start_s)} to {clock(end_s)} is not within the recording, which ends at "
            f"{clock(duration_s)}."
        )
    span = start_s, min(end_s, duration_s)
    if span[1] - span[0] < SHORTEST_S - 1e-9:
        raise AnnotatorError(f"A clip must end at least {SHORTEST_S} s after it starts.")
    if not len(spans.subtract(spans.as_spans(span), material.shown.time_of(Kind.EXCLUDED))):
        raise AnnotatorError(f"All of {clock(start_s)} to {clock(end_s)} is excluded.")
    return span


def _require_replaceable(path: Path, material: Material) -> None:
    if path.exists() and any(map(path.samefile, filter(Path.exists, material.sources))):
        raise AnnotatorError(f"{path} is the recording itself. Give the clip another name.")
    if path.is_dir():
        raise AnnotatorError(f"{path} is a folder. Give the name of a file.")
    # A clip's transcripts serve its other formats too.
    siblings = (path, *(path.with_suffix(suffix) for suffix in CONTAINERS))
    is_ours = is_clip(path) if path.exists() else any(map(is_clip, siblings))
    theirs = [each for each in (path, *_transcripts(path)) if each.exists() and not is_ours]
    if theirs:
        raise AnnotatorError(
            f"{theirs[0]} is there already, and is not from an earlier clip. Nothing was written. "
            "Give the clip another name."
        )
