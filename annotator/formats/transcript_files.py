"""Writing a transcript: to read in Word or as text, as a table of words, and as subtitles.

Each writer takes an annotation without its excluded text, and the title to give it.
"""

import csv
import html
import io
import textwrap
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from annotator.formats.elan import NOT_IN_XML
from annotator.formats.table_files import guarded
from annotator.model.annotation import SPEECH, Annotation, Segment, Word
from annotator.model.exclusion import Redacted
from annotator.model.spans import clock
from annotator.model.text import fitted, is_unspaced, joined_text, words_of
from annotator.model.transcript import Paragraph, ends_sentence, paragraphs
from annotator.safe_write import ESCAPE

LINE_CHARACTERS = 42
CUE_S = 6.0
"""A subtitle has at most two such lines, and lasts at most about this long."""
WORDLESS_S = 2.0
"""Speech without words is noted in a readable transcript from this length on."""


class Line(NamedTuple):
    """A paragraph of the readable transcript. A remark, such as a silence, has no speaker."""

    start_s: float
    speaker: str
    note: str
    text: str = ""


def readable_lines(annotation: Annotation) -> Iterator[Line]:
    for paragraph in paragraphs(annotation):
        start_s, name = paragraph.start_s, " ".join(paragraph.speaker.split())
        if paragraph.silence_s:
            yield Line(start_s - paragraph.silence_s, "", f"(silence, {paragraph.silence_s:.0f} s)")
        if paragraph.is_excluded:
            yield Line(start_s, "", f"(excluded, {paragraph.end_s - start_s:.0f} s)")
        elif paragraph.text:
            yield Line(start_s, name, "(overlapping) " * paragraph.overlaps, _said(paragraph))
        elif any(segment.duration_s >= WORDLESS_S for segment in paragraph.segments):
            yield Line(start_s, name, "(no words)")


def _said(paragraph: Paragraph) -> str:
    texts = (s.text or "(…)" * (s.duration_s >= WORDLESS_S) for s in paragraph.segments)
    return " ".join(joined_text(texts).split())


def _stamp(time_s: float) -> str:
    minutes, seconds = divmod(int(max(time_s, 0)), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def plain_text(annotation: Redacted, title: str) -> str:
    lines = (
        f"[{_stamp(line.start_s)}] {line.speaker}{': ' * bool(line.speaker)}{line.note}{line.text}"
        for line in readable_lines(annotation)
    )
    return "\n\n".join([title, *lines]) + "\n"


def word_document(annotation: Redacted, title: str) -> bytes:
    """Return a .docx with numbered lines. The same annotation always gives the same bytes.

    MAXQDA codes a paragraph by the name and colon that start it, and links a stamp like
    #00:01:02-3# to the recording. As f4 does, the stamp closes a paragraph with the time of the
    next, so each one can be played from the stamp before it.
    """
    from docx import Document
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Cm, Pt, RGBColor

    document, title = Document(), NOT_IN_XML.sub("", title.encode(errors=ESCAPE).decode())
    about = document.core_properties
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime(2000, 1, 1)
    body = document.styles["Normal"]
    body.font.name, body.font.size = "Calibri", Pt(11)
    body.paragraph_format.space_after, body.paragraph_format.line_spacing = Pt(6), 1.15
    spoken = Counter(s.language for t in annotation.tiers for s in t.segments if s.language)
    language = max(spoken, key=spoken.__getitem__, default="")
    if language:
        body.element.get_or_add_rPr().append(OxmlElement("w:lang", {qn("w:val"): language}))
    (section,) = document.sections
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin, section.right_margin = Cm(3), Cm(2.5)
    numbers = OxmlElement("w:lnNumType", {qn("w:countBy"): "1", qn("w:restart"): "continuous"})
    section._sectPr.find(qn("w:cols")).addprevious(numbers)
    section.header.paragraphs[0].text = title
    section.footer.paragraphs[0]._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    lines = [*readable_lines(annotation)]
    times_s = [*(line.start_s for line in lines), annotation.time_of(*SPEECH).max(initial=0)]
    last = document.add_paragraph()  # Adding at the end searches the whole document each time.
    for line, next_s in zip([Line(0, "", ""), *lines], times_s, strict=True):
        paragraph = last.insert_paragraph_before()
        name, text = (NOT_IN_XML.sub("", each) for each in (line.speaker, line.text))
        if _is_right_to_left(text):
            paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
        if name:
            paragraph.add_run(f"{name}: ").bold = True
        if line.note:
            paragraph.add_run(line.note).italic = True
        if text:
            paragraph.add_run(text).font.rtl = _is_right_to_left(text) or None
        stamp = paragraph.add_run(f" #{_stamp(next_s)}-{int(max(next_s, 0) % 1 * 10)}#").font
        stamp.size, stamp.color.rgb = Pt(8), RGBColor(0x70, 0x70, 0x70)
    last._p.getparent().remove(last._p)

    saved, undated = io.BytesIO(), io.BytesIO()
    document.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _is_right_to_left(text: str) -> bool:
    first = next(filter(str.isalpha, text), "")
    return "\u0590" <= first <= "\u08ff"


def _placed(segment: Segment) -> list[Word]:
    return fitted(words_of(segment), (segment.start_s, segment.end_s))


WORD_COLUMNS = ("speaker", "start_s", "end_s", "word", "confidence", "source")


def word_rows(annotation: Redacted) -> list[tuple[str, float, float, str, float | None, str]]:
    """Return the `WORD_COLUMNS` of each word, in order of time."""
    rows = [
        (
            tier.name,
            round(word.start_s, 3),
            round(word.end_s, 3),
            word.text,
            word.confidence,
            word.origin.value if segment.words else "untimed",
        )
        for tier in annotation.tiers
        if tier.kind in SPEECH
        for segment in tier.segments
        for word in _placed(segment)
    ]
    return sorted(rows, key=lambda row: row[1])


def words_table(annotation: Redacted, title: str) -> str:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(WORD_COLUMNS)
    writer.writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row]
        for row in word_rows(annotation)
    )
    return "\ufeff" + table.getvalue()  # Excel needs the mark to take the file as UTF-8.


def _cues(annotation: Annotation) -> list[tuple[float, float, str, str]]:
    """Return each subtitle's start, end, speaker and text. Those of two speakers may overlap."""
    cues = []
    for tier in annotation.tiers:
        for segment in tier.segments if tier.kind in SPEECH else ():
            runs = [*_cue_words(_placed(segment), len(tier.name) + 2)]
            for at, words in enumerate(runs):
                start_s = words[0].start_s if at else segment.start_s
                end_s = runs[at + 1][0].start_s if at + 1 < len(runs) else segment.end_s
                text = joined_text(word.text for word in words)
                cues.append((start_s, end_s, " ".join(tier.name.split()), text))
    return sorted(cues)


def _cue_words(words: list[Word], name_length: int) -> Iterator[list[Word]]:
    run: list[Word] = []
    length = name_length = min(name_length, LINE_CHARACTERS // 2)
    for word in words:
        width = len(word.text) * 2 if is_unspaced(word.text[:1]) else len(word.text) + 1
        full = length + width > 2 * LINE_CHARACTERS - 8
        if run and (
            full
            or word.end_s - run[0].start_s > CUE_S
            or (ends_sentence(run[-1].text) and length > LINE_CHARACTERS)
        ):
            yield run
            run, length = [], name_length
        run.append(word)
        length += width
    if run:
        yield run


def _timing(start_s: float, end_s: float, mark: str) -> str:
    def time(time_s: float) -> str:
        text = clock(max(time_s, 0), 3).replace(".", mark)
        return ("00:00:00"[: max(12 - len(text), 0)]) + text

    return f"{time(start_s)} --> {time(end_s)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, LINE_CHARACTERS, break_long_words=False, break_on_hyphens=False)


def subrip(annotation: Redacted, title: str) -> str:
    return "".join(
        f"{number}\n{_timing(start_s, end_s, ',')}\n"
        f"{_wrapped(f'{name}: {text}').replace('-->', '→')}\n\n"
        for number, (start_s, end_s, name, text) in enumerate(_cues(annotation), 1)
    )


def webvtt(annotation: Redacted, title: str) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_timing(start_s, end_s, '.')}\n"
        f"<v {html.escape(name, False)}>{html.escape(_wrapped(text), False)}\n\n"
        for start_s, end_s, name, text in _cues(annotation)
    )


class TranscriptFormat(NamedTuple):
    name: str
    ending: str
    """What the file's name ends in, after the recording's."""
    write: Callable[[Redacted, str], str | bytes]

    def content(self, annotation: Redacted, title: str) -> bytes:
        written = self.write(annotation, title)
        return written.encode(errors=ESCAPE) if isinstance(written, str) else written


WORD = TranscriptFormat("Word Document", ".docx", word_document)
TEXT = TranscriptFormat("Plain Text", ".transcript.txt", plain_text)
WORDS = TranscriptFormat("Table of Words", ".words.csv", words_table)
TRANSCRIPT_FORMATS = (
    WORD,
    TEXT,
    WORDS,
    TranscriptFormat("SRT Subtitles", ".srt", subrip),
    TranscriptFormat("WebVTT Subtitles", ".vtt", webvtt),
)
WITH_RESULTS = {".words.csv": WORDS, ".transcript.txt": TEXT, ".transcript.docx": WORD}
"""The files that are written beside a session file that has words."""


def transcript_format(name: str) -> TranscriptFormat | None:
    """Return the format that a file's name asks for, if it is one of these."""
    return next((each for each in TRANSCRIPT_FORMATS if name.lower().endswith(each.ending)), None)
