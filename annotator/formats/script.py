"""An existing transcript, read as utterances that are to be laid onto a session's segments."""

import io
import re
import zipfile
from collections import Counter
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import f4, subtitles
from annotator.formats.annotations import read_annotation
from annotator.formats.reading import MAX_BYTES, read_bytes, read_text
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import SPEECH, Kind
from annotator.transcription.laying import Utterance

SUFFIXES = (".txt", ".docx", ".srt", ".vtt", ".json")
_OUR_NOTES = re.compile(r"\((overlapping|no words|…|(excluded|silence), \d+ s)\) ?")
_NUMBER = re.compile(r"^\d+[.)]?\s+")


def read_script(path: Path, layout: Layout | None = None) -> list[Utterance]:
    """Read subtitles, any annotation with text, or paragraphs that start with names."""
    if path.suffix.lower() in (".txt", ".docx"):
        text = _word_text(path) if path.suffix.lower() == ".docx" else read_text(path)
        text = _OUR_NOTES.sub("", text)
        if subtitles.TIMING.search(text.replace("\r", "")):
            tiers = subtitles.read_subtitles(text, path).tiers
        elif len(f4.STAMP.findall(text)) * 4 >= len(turns := _turns(f4.STAMP.sub("", text))) + 4:
            tiers = f4.read_f4(text, path).tiers
        elif turns:
            return turns
        else:
            raise AnnotatorError(
                f"{path} has neither times nor names. Start each turn on a new line with a name "
                "and a colon, as in “Therapist: How was your week?”"
            )
        said = [("" if t.kind is Kind.UNASSIGNED else t.name, t.segments) for t in tiers]
    else:
        speech = (
            tier for tier in read_annotation(path, layout=layout).tiers if tier.kind in SPEECH
        )
        said = [(tier.name if tier.kind is Kind.SPEAKER else "", tier.segments) for tier in speech]
    timed = [
        Utterance(name, segment.text, (segment.start_s, segment.end_s))
        for name, segments in said
        for segment in segments
        if segment.text.strip()
    ]
    if not timed:
        raise AnnotatorError(f"{path} holds no text.")
    return sorted(timed, key=lambda each: each.span or ())


def _turns(text: str) -> list[Utterance]:
    """Return a turn for each paragraph that a name starts. What comes before the first is a title.

    A name is a role, or leads several paragraphs, so that `Date:` is none.
    """
    lines = [_NUMBER.sub("", line.strip()) for line in text.splitlines() if line.strip()]
    led = [_leading_name(line) for line in lines]
    counts = Counter(vocabulary.fold(name) for name, _ in led if name)
    names = {name for name, count in counts.items() if count > 1 or vocabulary.is_person(name)}
    spellings: dict[str, str] = {}
    turns: list[Utterance] = []
    for line, (name, words) in zip(lines, led, strict=True):
        if vocabulary.fold(name) in (names if len(names) > 1 else counts):
            turns.append(Utterance(spellings.setdefault(vocabulary.fold(name), name), words))
        elif turns and not vocabulary.is_silence(line):
            turns[-1] = Utterance(turns[-1].name, f"{turns[-1].text} {line}".strip())
    return [turn for turn in turns if turn.text]


def _leading_name(line: str) -> tuple[str, str]:
    """Split a line at a name's colon, or else at the tab after it."""
    name, words = vocabulary.leading_name(line)
    return (name, words) if name else vocabulary.leading_name(line.replace("\t", ": ", 1))


def _word_text(path: Path) -> str:
    """Return a Word document's paragraphs, and each row of a table as a line with tabs."""
    from docx import Document
    from docx.table import Table

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
        return "\n".join(
            "\n".join("\t".join(cell.text for cell in row.cells) for row in block.rows)
            if isinstance(block, Table)
            else block.text
            for block in Document(data).iter_inner_content()
        )
    except Exception as error:  # python-docx passes on whatever its zip and XML readers raise
        raise AnnotatorError(f"{path} is not a readable Word document: {error}.") from error
