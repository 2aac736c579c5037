"""Reading and writing an annotation in the format that a file's extension names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.errors import AnnotatorError
from annotator.formats import audacity, elan, f4, rttm, segment_table, subtitles, textgrid, whisper
from annotator.formats.raw_annotation import MAX_TIERS, MAX_TIME_S, RawAnnotation, RawTier
from annotator.formats.reading import read_bytes, read_text
from annotator.formats.segment_table import is_header
from annotator.formats.session_file import SESSION_SUFFIX, is_session, read_session, session_path
from annotator.formats.textgrid import PraatioTextgrid
from annotator.formats.tier_mapping.layout import (
    Layout,
    choose,
    layout_of,
    recall,
    remember,
    require_applicable,
    with_remembered,
)
from annotator.formats.tier_mapping.mapping import Role, Use, apply_mapping, excluded_by
from annotator.formats.tier_mapping.proposal import join_files
from annotator.formats.times import UnknownUnit
from annotator.formats.transcript_files import TRANSCRIPT_FORMATS, transcript_format
from annotator.formats.word_tiers import folded
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Tier, spans_of
from annotator.model.exclusion import Redacted, redact
from annotator.model.spans import Spans
from annotator.safe_write import ESCAPE, write_bytes

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid

type Paths = Path | str | Sequence[Path | str]
"""One file, or the files of an annotation that has a file per speaker."""
_TIME = r"[\d:.,;]+"
_ELAN_ROW = re.compile(rf"(?!{_TIME}\t|\\)([^\t]*\t){{1,2}}{_TIME}\t{_TIME}(\t|$)|({_TIME}\t){{3}}")
"""A row of ELAN's export starts with its tier, or has a third time. Audacity's does neither."""
_FIX_TIER = "Use --speaker-tiers NAME,NAME, or --tier {}=speaker, speaker:NAME, codes or other"
_FIX_POINTS = "Mark the ranges on an interval tier, or use --tier {}=points"
_FIXES = {
    Role.LABELS: "Use --tier {}=labels, speaker or codes, and --label LABEL=NAME "
    "(NAME+NAME for two speakers, nothing for nobody)",
    Role.EXCLUDED: "Name it “Excluded”, or use --tier {}=excluded, speaker, codes, notes or other",
}


class AmbiguousLayout(AnnotatorError):
    """A person has to say what a file's tiers are."""

    def __init__(self, message: str, tiers: Tiers) -> None:
        super().__init__(message)
        self.tiers = tiers


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, Layout], RawAnnotation]
    text: Callable[[RawAnnotation, str], str] | None = None
    """Makes a file's text from the tiers and the recording's name. None if it is only read."""


def _read_plain_text(path: Path, layout: Layout) -> RawAnnotation:
    """Read a .txt file in the format that its first lines show, since many programs save one."""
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
)
ELAN = Format("ELAN", (".eaf",), elan.read_elan, lambda source, _: elan.elan_text(source))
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
"""The formats, from the one that holds most to the one that holds least."""


def format_of(path: Path, among: Sequence[Format] = FORMATS) -> Format:
    """Return the format that a file's extension names. For .json, its content decides."""
    for each in among:
        if path.suffix.lower() in map(str.lower, each.suffixes):
            return WHISPER if each is SESSION and not is_session(path) else each
    known = ", ".join(dict.fromkeys(suffix for each in among for suffix in each.suffixes))
    known += "" if among is FORMATS else "".join(f", {each.ending}" for each in TRANSCRIPT_FORMATS)
    document = among is FORMATS and path.suffix.lower() in (".rtf", ".doc", ".docx", ".odt")
    advice = " Save a transcript as plain text (.txt)." * document
    raise AnnotatorError(f"{path} does not end in one of these: {known}.{advice}")


@dataclass(frozen=True)
class Tiers:
    """The tiers as some files hold them, with what each is to be used as."""

    paths: tuple[Path, ...]
    """Empty where the tiers come from a praatio Textgrid."""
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
        """Return the annotation, or refuse a doubt with the option that settles it."""
        self._refuse_doubts(*Role)
        annotation = apply_mapping(self.source, self.uses)
        if need_speakers and not annotation.speakers and any(t.segments for t in annotation.tiers):
            names = ", ".join(f"“{tier.name}”" for tier in self.source.tiers[:20])
            raise AmbiguousLayout(
                f"No tier of {self._name} says who speaks. It has {names}. Name the speakers' "
                "tiers with --speaker-tiers NAME,NAME.",
                self,
            )
        if self.layout.remember:
            remember(self.paths[0].parent, self.answers)
        return annotation

    def excluded_time(self) -> Spans:
        """Return the excluded ranges. Only a doubt about those is refused."""
        self._refuse_doubts(Role.EXCLUDED)
        return self._excluded

    @property
    def _excluded(self) -> Spans:
        return spans.union(
            *map(spans_of, map(excluded_by, self.source.tiers, self.uses, strict=True))
        )

    @property
    def _name(self) -> str:
        return str(self.paths[0]) if self.paths else "the Textgrid"

    def _refuse_doubts(self, *roles: Role) -> None:
        for number, (tier, use) in enumerate(zip(self.source.tiers, self.uses, strict=True), 1):
            if use.doubt and use.role in roles:
                fix = _FIX_POINTS if tier.kind is Kind.POINTS else _FIXES.get(use.role, _FIX_TIER)
                raise AmbiguousLayout(
                    f"Cannot tell what tier {number} (“{tier.name}”) of {self._name} is: "
                    f"{self._discreet(use.doubt, tier)}. {fix.format(number)}."
                    + " With --remember, the answer serves the whole folder."
                    * bool(self.paths),
                    self,
                )

    def _discreet(self, doubt: str, tier: RawTier) -> str:
        """Take out of a doubt any label that it quotes from excluded time."""
        everything = Annotation(0.0, (Tier(tier.name, Kind.OTHER, tier.segments),))
        (visible,) = redact(everything, self._excluded).tiers
        for label in tier.voices.keys() - map(tier.voice_of, visible.segments):
            doubt = doubt.replace(f"“{label[:30]}”", "in an excluded range")
        return doubt


def read_annotation(
    paths: Paths | PraatioTextgrid, *, layout: Layout | None = None, need_speakers: bool = False
) -> Annotation:
    """Read a file, a file per speaker, or a praatio Textgrid. An ambiguous layout is refused."""
    layout = layout or Layout()
    files = [] if isinstance(paths, PraatioTextgrid) else as_paths(paths)
    changed = layout.maps_tiers or layout.offset_s
    if len(files) == 1 and format_of(files[0]) is SESSION and not changed:
        return read_session(files[0]).annotation
    return read_tiers(files or paths, layout).annotation(need_speakers=need_speakers)


def excluded_time(path: Path) -> Spans:
    """Return the ranges that a file marks as excluded, however unclear its speakers are.

    Raises `AnnotatorError` if it cannot be read, or has a tier that may or may not mark them.
    """
    return read_tiers([path], Layout()).excluded_time()


def read_tiers(
    paths: Paths | PraatioTextgrid,
    layout: Layout,
    *,
    strict: bool = True,
    exported: Annotation | None = None,
) -> Tiers:
    """Read the tiers, and give each the use that the layout, the folder or the proposal has for it.

    Unless `strict`, the layout may mention tiers and labels that only other files have. What the
    file was `exported` from shows whether a label or its words were corrected.
    """
    if isinstance(paths, PraatioTextgrid):
        if layout.remember:
            raise AnnotatorError("A Textgrid object has no folder to remember a layout in.")
        files, earlier = [], Layout()
        source = _shifted(
            folded(_within_limits(textgrid.from_praatio(paths), "The Textgrid")), layout
        )
    else:
        files = as_paths(paths)
        earlier = recall(files[0].parent)
        try:
            source = read_source(files, layout, exported)
        except UnknownUnit:
            if layout.time_unit or not earlier.time_unit:
                raise
            source = read_source(files, replace(layout, time_unit=earlier.time_unit))
    require_applicable(layout if strict else Layout(speaker_tiers=layout.speaker_tiers), source)
    uses = choose(source, with_remembered(layout, earlier, source))
    return Tiers(tuple(files), source, uses, layout)


def read_source(
    paths: Sequence[Path],
    layout: Layout | None = None,
    exported: Annotation | RawAnnotation | None = None,
) -> RawAnnotation:
    """Read the tiers as the files hold them."""
    layout = layout or Layout()
    sources = [_within_limits(format_of(path).read(path, layout), str(path)) for path in paths]
    sources = [folded(source, exported) for source in sources]
    return _shifted(join_files([path.stem for path in paths], sources), layout)


def _within_limits(source: RawAnnotation, name: str) -> RawAnnotation:
    if len(source.tiers) > MAX_TIERS:
        raise AnnotatorError(f"{name} has more than {MAX_TIERS} tiers or speakers.")
    if not (-source.start_s <= MAX_TIME_S and source.end_s <= MAX_TIME_S):
        raise AnnotatorError(f"{name} has times beyond {MAX_TIME_S:,.0f} seconds.")
    return source


def _shifted(source: RawAnnotation, layout: Layout) -> RawAnnotation:
    offset_s = layout.offset_s
    return source.retimed(lambda time_s: time_s + offset_s) if offset_s else source


def write_annotation(annotation: Redacted, path: Path | str, *, recording: str = "") -> None:
    """Write the file whole, replacing any that is there. RTTM names the `recording`."""
    write_bytes(Path(path), file_content(annotation, Path(path), recording))


def file_content(annotation: Redacted, path: Path, recording: str = "") -> bytes:
    """Return a file in the format that the path names, be it one of tiers or a transcript."""
    if form := transcript_format(path.name):
        return form.content(annotation, recording or path.stem)
    return render(RawAnnotation.of(annotation), path, recording).encode(errors=ESCAPE)


def to_textgrid(annotation: Redacted) -> Textgrid:
    """Return a praatio Textgrid with the tiers and labels that an exported file would have."""
    return textgrid.to_praatio(RawAnnotation.of(annotation))


def render(source: RawAnnotation, path: Path, recording: str = "") -> str:
    """Return the text of a file in the format that the path names."""
    return writer_of(path)(source, recording or path.stem)


def writer_of(path: Path) -> Callable[[RawAnnotation, str], str]:
    """Return the `Format.text` for a path, and refuse a format that cannot be written."""
    writers = {each: each.text for each in FORMATS if each.text}
    return writers[format_of(path, list(writers))]


def file_matches(path: Path, annotation: Annotation) -> bool:
    """Return whether the file says just what an export of the annotation would, unredacted.

    Saving it again in Praat, in any form, keeps the match, and moving a boundary ends it. A file
    that is missing or cannot be read matches nothing.
    """
    return file_matches_raw(path, RawAnnotation.of(annotation))


def file_matches_raw(path: Path, source: RawAnnotation) -> bool:
    expected = render(source, path)
    try:
        return (
            read_bytes(path) == expected.encode(errors=ESCAPE)
            or render(read_source([path], exported=source), path) == expected
        )
    except AnnotatorError:
        return False


def annotation_stem(path: Path) -> str:
    """Return the name of the recording that a file is named after."""
    return (
        path.name.removesuffix(SESSION_SUFFIX) if path.name.endswith(SESSION_SUFFIX) else path.stem
    )


def session_beside(path: Path) -> Path:
    """Return the session file that an annotation would have been exported from."""
    return path if is_session(path) else session_path(path.parent, path.stem)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
