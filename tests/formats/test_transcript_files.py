"""A transcript in each format that it leaves in."""

import csv
import io
import re
import zipfile
from dataclasses import replace

import docx
import parselmouth
import pytest
from pympi.Elan import Eaf

from annotator.errors import AnnotatorError
from annotator.formats.annotations import file_matches, read_annotation, write_annotation
from annotator.formats.transcript_files import TRANSCRIPT_FORMATS, WORD, plain_text, words_table
from annotator.model.annotation import Annotation, Tier
from annotator.model.exclusion import redact, with_exclusions
from annotator.workflow.convert import convert
from tests.speech import TALK, said


def timed(annotation):
    return [
        (tier.name, [(round(w.start_s, 3), w.text) for s in tier.segments for w in s.words])
        for tier in annotation.tiers
    ]


@pytest.mark.parametrize("name", ["talk.TextGrid", "talk.eaf"])
def test_the_tiers_of_words_go_back_into_their_speakers(tmp_path, name):
    write_annotation(TALK, path := tmp_path / name)
    assert timed(read_annotation(path)) == timed(TALK)
    assert file_matches(path, TALK)


def test_praat_and_elans_library_see_the_words(tmp_path):
    write_annotation(TALK, tmp_path / "talk.TextGrid")
    grid, call = parselmouth.read(str(tmp_path / "talk.TextGrid")), parselmouth.praat.call
    assert call(grid, "Get tier name", 4) == "Client (words)"
    assert (
        call(grid, "Get label of interval", 4, call(grid, "Get interval at time", 4, 4.7))
        == "mother"
    )
    write_annotation(TALK, tmp_path / "talk.eaf")
    eaf = Eaf(str(tmp_path / "talk.eaf"))
    assert eaf.get_parameters_for_tier("Client (words)")["PARENT_REF"] == "Client"
    assert eaf.get_annotation_data_at_time("Client (words)", 4700) == [(4500, 5000, "mother")]


@pytest.mark.parametrize("name", ["talk.srt", "talk.vtt"])
def test_subtitles_are_short_and_read_back(tmp_path, name):
    long = said(20, 50, " ".join(f"word{n}" for n in range(70)) + " a<b & c")
    client = replace(TALK.tiers[1], segments=(*TALK.tiers[1].segments, long))
    write_annotation(TALK.with_tier(1, client), path := tmp_path / name)
    for cue in path.read_text().strip().split("\n\n")[1:]:
        assert len(re.sub(r"(?s).*-->[^\n]*\n", "", cue).splitlines()) <= 2
    assert re.search(r"00:00:01[,.]000 --> 00:00:03[,.]000", path.read_text())
    back = {tier.name: tier for tier in read_annotation(path).tiers}["Client"]
    assert " ".join(s.text for s in back.segments) == " ".join(s.text for s in client.segments)


def test_the_readable_transcript():
    assert plain_text(TALK, "visit").split("\n\n") == [
        "visit",
        "[00:00:01] Therapist: How was your week?",
        "[00:00:04] Client: My mother called on Tuesday and I froze. It was very strange.",
        "[00:00:07] Therapist: (overlapping) Mm-hm.",
        "[00:00:10] (silence, 4 s)",
        "[00:00:15] Client: I never told anyone.\n",
    ]


def test_the_word_document_has_names_times_and_line_numbers():
    content = WORD.content(TALK, "visit")
    document = docx.Document(io.BytesIO(content))
    assert [each.text for each in document.paragraphs[:2]] == [
        " #00:00:01-0#",
        "Therapist: How was your week? #00:00:04-0#",
    ]
    assert "w:lnNumType" in document.sections[0]._sectPr.xml
    assert not document.core_properties.author and content == WORD.content(TALK, "visit")


def test_words_stay_text_in_a_spreadsheet():
    odd = Annotation(5, (Tier("=A1", segments=(said(1, 2, '-so "x",\x0b'),)),))
    rows = list(csv.reader(io.StringIO(words_table(odd, "").removeprefix("\ufeff"))))
    assert rows[0][:4] == ["speaker", "start_s", "end_s", "word"]
    assert [row[:4] for row in rows[1:]] == [
        ["'=A1", "1.0", "1.5", "'-so"],
        ["'=A1", "1.5", "2.0", '"x",'],
    ]


@pytest.mark.parametrize("ending", [*(f.ending for f in TRANSCRIPT_FORMATS), ".TextGrid", ".eaf"])
def test_no_format_has_an_excluded_word(tmp_path, ending):
    private = with_exclusions(TALK, [(4.6, 4.9), (14, 18)])
    write_annotation(TALK, source := tmp_path / "source.TextGrid")
    target = tmp_path / f"out{ending}"
    assert "excluded ranges" in convert(private, target)[0]
    is_zip = zipfile.is_zipfile(target)
    content = zipfile.ZipFile(target).read("word/document.xml") if is_zip else target.read_bytes()
    assert b"Tuesday" in content and b"mother" not in content and b"anyone" not in content
    with pytest.raises(AnnotatorError, match="--overwrite"):
        convert(source, target)


def test_there_is_no_transcript_without_words(tmp_path):
    with pytest.raises(AnnotatorError, match="Transcribe first"):
        convert(redact(with_exclusions(TALK, [(0, 20)])), tmp_path / "out.srt")
