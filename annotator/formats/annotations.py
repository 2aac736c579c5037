"""Reading and writing an annotation in the format that a file's extension names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import audacity, elan, f4, rttm, segment_table, subtitles, textgrid, whisper
from annotator.formats.raw_annotation import MAX_TIERS, MAX_TIME_S, RawAnnotation
from annotator.formats.reading import read_bytes, read_text
from annotator.formats.segment_columns import is_header
from annotator.formats.session_file import SESSION_SUFFIX, is_session, read_session
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.files import join_files
from annotator.formats.tier_mapping.layout import Layout, choose, layout_of, require_applicable
from annotator.formats.tier_mapping.layout_file import recall, remember
from annotator.formats.tier_mapping.mapping import Role, Use, apply_mapping
from annotator.formats.tier_mapping.outgoing import lay_out
from annotator.formats.times import UnknownUnit
from annotator.model.annotation import Annotation
from annotator.model.exclusion import Redacted
from annotator.safe_write import ESCAPE, write_text

Paths = Path | str | Sequence[Path | str]
"""One file, or the files of an annotation that has a file per speaker."""
_TIME = r"[\d:.,;]+"
_ELAN_ROW = re.compile(rf"(?!{_TIME}\t|\\)([^\t]*\t){{1,2}}{_TIME}\t{_TIME}(\t|$)|({_TIME}\t){{3}}")
"""It starts with its tier, or has a third time. A row of Audacity's does neither."""


class AmbiguousLayout(AnnotatorError):
    """A person has to say which tiers hold the speakers."""

    def __init__(self, message: str, tiers: "Tiers") -> None:
        super().__init__(message)
        self.tiers = tiers


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, Layout], RawAnnotation]
    text: Callable[[RawAnnotation, str], str] | None = None
    """Takes the tiers and the recording's name. None where the format is only read."""
    lay_out: Callable[[Annotation], RawAnnotation] = RawAnnotation.of


def _read_plain_text(path: Path, layout: Layout) -> RawAnnotation:
    """Many programs save as .txt, so the first lines tell which one did."""
    text = read_text(path)
    lines = [line for line in text[:20_000].splitlines()[:100] if line.strip()]
    if any(map(subtitles.TIMING.match, lines)):
        return subtitles.read_subtitles(text, path)
    rows = [line.split("\t") for line in lines]
    if any(map(is_header, rows[:20])) or any(map(_ELAN_ROW.match, lines[:20])):
        return segment_table.read_segment_table(path, layout)
    if f4.STAMP.search(text):
        return f4.read_f4(text, path)
    return audacity.read_audacity(text, path, layout)


SESSION = Format(
    "Session", (".json",), lambda path, _: RawAnnotation.of(read_session(path).annotation)
)
TEXTGRID = Format(
    "Praat TextGrid",
    (".TextGrid",),
    lambda path, _: textgrid.read_textgrid(path),
    lambda source, _: textgrid.textgrid_text(source),
    lay_out,
)
ELAN = Format(
    "ELAN",
    (".eaf",),
    elan.read_elan,
    lambda source, _: elan.elan_text(source),
)
RTTM = Format("RTTM", (".rttm",), rttm.read_rttm, rttm.rttm_text)
CSV = Format(
    "CSV",
    (".csv",),
    segment_table.read_segment_table,
    lambda source, _: segment_table.segment_table_text(source),
)
TABLE = Format("Other tables", (".xlsx", ".tsv"), segment_table.read_segment_table)
AUDACITY = Format(
    "Audacity labels", (".txt",), _read_plain_text, lambda source, _: audacity.audacity_text(source)
)
WHISPER = Format("Whisper", (".json",), whisper.read_whisper)
SUBTITLES = Format(
    "Subtitles", (".vtt", ".srt"), lambda path, _: subtitles.read_subtitles(read_text(path), path)
)
FORMATS = (SESSION, TEXTGRID, ELAN, RTTM, CSV, TABLE, AUDACITY, WHISPER, SUBTITLES)
"""From the one that holds most to the one that holds least."""


def format_of(path: Path, among: Sequence[Format] = FORMATS) -> Format:
    for each in among:
        if path.suffix.lower() in map(str.lower, each.suffixes):
            return WHISPER if each is SESSION and not is_session(path) else each
    known = ", ".join(dict.fromkeys(suffix for each in among for suffix in each.suffixes))
    document = among is FORMATS and path.suffix.lower() in (".rtf", ".doc", ".docx", ".odt")
    advice = " Save a transcript as plain text (.txt)." * document
    raise AnnotatorError(f"{path} does not end in one of these: {known}.{advice}")


@dataclass(frozen=True)
class Tiers:
    """The tiers as some files hold them, with what each is to be used as."""

    paths: tuple[Path, ...]
    source: RawAnnotation
    uses: list[Use]
    layout: Layout

    @property
    def in_doubt(self) -> bool:
        return any(use.doubt for use in self.uses)

    @property
    def answers(self) -> Layout:
        """The uses as decisions that can serve other files."""
        return replace(layout_of(self.source, self.uses), time_unit=self.layout.time_unit)

    def annotation(self, *, need_speakers: bool = False) -> Annotation:
        """What the tiers amount to. Any doubt is refused, with the option that settles it."""
        for number, use in enumerate(self.uses, 1):
            if use.doubt:
                raise self._ambiguous(number)
        annotation = apply_mapping(self.source, self.uses)
        if need_speakers and not annotation.speakers and any(t.segments for t in annotation.tiers):
            names = ", ".join(f"“{tier.name}”" for tier in self.source.tiers[:20])
            raise AmbiguousLayout(
                f"No tier of {self.paths[0]} says who speaks. It has {names}. Name the speakers' "
                "tiers with --speaker-tiers NAME,NAME.",
                self,
            )
        if self.layout.remember:
            remember(self.paths[0].parent, self.answers)
        return annotation

    def _ambiguous(self, number: int) -> AnnotatorError:
        tier, use = self.source.tiers[number - 1], self.uses[number - 1]
        fix = (
            f"Use --tier {number}=labels, speaker or codes, and --label LABEL=NAME "
            "(NAME+NAME for two speakers, nothing for nobody)"
            if use.role is Role.LABELS
            else f"Use --speaker-tiers NAME,NAME, or --tier {number}=speaker, speaker:NAME, codes "
            "or other"
        )
        return AmbiguousLayout(
            f"Cannot tell what tier {number} (“{tier.name}”) of {self.paths[0]} is: {use.doubt}. "
            f"{fix}. With --remember, the answer serves the whole folder.",
            self,
        )


def read_annotation(
    paths: Paths, *, layout: Layout | None = None, need_speakers: bool = False
) -> Annotation:
    """The annotation in a file, or in a file per speaker. An ambiguous layout is refused."""
    files = as_paths(paths)
    layout = layout or Layout()
    changed = layout.maps_tiers or layout.offset_s
    if len(files) == 1 and format_of(files[0]) is SESSION and not changed:
        return read_session(files[0]).annotation
    return read_tiers(files, layout).annotation(need_speakers=need_speakers)


def read_tiers(paths: Sequence[Path], layout: Layout, *, strict: bool = True) -> Tiers:
    """The files' tiers, used as the layout says, or else as was answered for their folder.

    Unless `strict`, the layout may mention tiers and labels that only other files have.
    """
    earlier = recall(paths[0].parent)
    try:
        source = read_source(paths, layout)
    except UnknownUnit:
        if layout.time_unit or not earlier.time_unit:
            raise
        source = read_source(paths, replace(layout, time_unit=earlier.time_unit))
    require_applicable(layout if strict else Layout(speaker_tiers=layout.speaker_tiers), source)
    unstated = {vocabulary.fold(tier.name) for tier in source.tiers if not tier.kind}
    tiers = {
        name: role for name, role in earlier.tiers.items() if vocabulary.fold(name) in unstated
    }
    decisions = layout if layout.maps_tiers else Layout(tiers=tiers, labels=earlier.labels)
    return Tiers(tuple(paths), source, choose(source, decisions), layout)


def read_source(paths: Sequence[Path], layout: Layout | None = None) -> RawAnnotation:
    """The tiers as the files hold them."""
    layout = layout or Layout()
    sources = [format_of(path).read(path, layout) for path in paths]
    for path, source in zip(paths, sources, strict=True):
        if len(source.tiers) > MAX_TIERS:
            raise AnnotatorError(f"{path} has more than {MAX_TIERS} tiers or speakers.")
        if not max(-source.start_s, source.end_s) <= MAX_TIME_S:
            raise AnnotatorError(f"{path} has times beyond {MAX_TIME_S:,.0f} seconds.")
    joined, offset_s = join_files([path.stem for path in paths], sources), layout.offset_s
    return joined.retimed(lambda time_s: time_s + offset_s) if offset_s else joined


def write_annotation(annotation: Redacted, path: Path | str, *, recording: str = "") -> None:
    """Write the file whole, replacing any that is there. RTTM names the `recording`."""
    path = Path(path)
    write_text(path, render(format_of(path).lay_out(annotation), path, recording))


def render(source: RawAnnotation, path: Path, recording: str = "") -> str:
    """The text of the file, in the format that the path names."""
    return writer_of(path)(source, recording or path.stem)


def writer_of(path: Path) -> Callable[[RawAnnotation, str], str]:
    writers = {each: each.text for each in FORMATS if each.text}
    return writers[format_of(path, list(writers))]


def file_matches(path: Path, annotation: Annotation) -> bool:
    """Whether the file says just what the annotation says, so that replacing it loses nothing.

    Saving it again in Praat, in any form, changes nothing. Moving a boundary does. A file that
    is missing or cannot be read holds nothing.
    """
    return file_matches_raw(path, format_of(path).lay_out(annotation))


def file_matches_raw(path: Path, source: RawAnnotation) -> bool:
    expected = render(source, path)
    try:
        return (
            read_bytes(path) == expected.encode(errors=ESCAPE)
            or render(read_source([path]), path) == expected
        )
    except AnnotatorError:
        return False


def annotation_stem(path: Path) -> str:
    """The name of the recording that a file is named after."""
    return (
        path.name.removesuffix(SESSION_SUFFIX) if path.name.endswith(SESSION_SUFFIX) else path.stem
    )


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
