"""Laying an existing transcript onto segments."""

from dataclasses import replace

import docx
import pytest

from annotator.errors import AnnotatorError
from annotator.formats.annotations import write_annotation
from annotator.formats.script import read_script
from annotator.model.annotation import Segment, Tier
from annotator.model.edits import segments
from annotator.model.exclusion import redact, with_exclusions
from annotator.transcription.laying import lay
from tests.speech import TALK

BARE = replace(
    TALK,
    tiers=tuple(
        Tier(
            f"Speaker {n}",
            segments=tuple(Segment(*span, checked=True) for span in t.spans.tolist()),
        )
        for n, t in enumerate(TALK.tiers, 1)
    ),
)
SCRIPT = """Session 4
Date: 3 March

T: How was your week?
Zoë: My mother called on Tuesday and I froze.
T: Mm-hm.
Zoë: It was very strange.
(pause)
I never told anyone.
"""


def texts(annotation):
    return [[segment.text for segment in tier.segments] for tier in annotation.speakers]


def laid(folder, content, onto=BARE, name="script.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return lay(onto, read_script(folder / name))


@pytest.mark.parametrize(
    "saved",
    [
        SCRIPT,
        SCRIPT.replace("\n", "\r\n\r\n").encode("utf-16"),
        SCRIPT.replace(": ", ":\n"),
        SCRIPT.replace("T: ", "12  T\t").replace("Zoë: ", "13  Zoë\t"),
    ],
)
def test_names_without_times_find_their_speakers_and_segments(tmp_path, saved):
    result, notes = laid(tmp_path, saved)
    assert [tier.name for tier in result.tiers] == ["T", "Zoë"] and "no times" in notes[0]
    assert texts(result)[1] == texts(TALK)[1]
    assert texts(result)[0][0] == "How was your week?" and "Mm-hm." in texts(result)[0][1:]
    for new, old in zip(result.tiers, BARE.tiers, strict=True):
        assert new.spans.tolist() == old.spans.tolist() and all(s.checked for s in new.segments)


@pytest.mark.parametrize("ending", [".srt", ".vtt", ".docx", ".transcript.txt"])
def test_our_own_transcripts_go_back_onto_the_segments(tmp_path, ending):
    write_annotation(TALK, path := tmp_path / f"talk{ending}")
    result, _ = lay(BARE, read_script(path))
    assert [tier.name for tier in result.tiers] == ["Therapist", "Client"]
    assert [" ".join(each).split() for each in texts(result)] == [
        " ".join(each).split() for each in texts(TALK)
    ]
    assert texts(result)[1][2] == "I never told anyone."


def test_a_table_in_word_is_read(tmp_path):
    document = docx.Document()
    table = document.add_table(0, 2)
    for cells in ("Therapist", "How was it?"), ("Client", "Long."):
        for cell, text in zip(table.add_row().cells, cells, strict=True):
            cell.text = text
    document.save(tmp_path / "table.docx")
    assert [(u.name, u.text) for u in read_script(tmp_path / "table.docx")] == [
        ("Therapist", "How was it?"),
        ("Client", "Long."),
    ]


def test_a_subtitle_without_names_is_divided_where_the_speaker_changes(tmp_path):
    cue = "1\n00:00:00,800 --> 00:00:08,200\nHow was your week?"
    cue += " My mother called on Tuesday and I froze."
    result, _ = laid(tmp_path, cue, name="cue.srt")
    assert [each[0] for each in texts(result)] == [each[0] for each in texts(TALK)]
    assert not any(map(any, texts(redact(with_exclusions(result, [(2, 2.5)])))))


def test_recognised_words_place_each_word_and_corrections_stay(tmp_path):
    heard = segments.set_text(TALK, (0, 0), "How was the week?")
    result, notes = laid(tmp_path, SCRIPT.replace("mother", "brother").replace("T:", "Dr:"), heard)
    assert texts(result)[0][0] == "How was the week?" and "keep it" in notes[0]
    word = result.tiers[1].segments[0].words[1]
    assert (word.text, word.start_s, word.end_s) == ("brother", 4.5, 5)


def test_what_was_said_in_excluded_time_is_not_laid_beside_it(tmp_path):
    result, _ = laid(tmp_path, SCRIPT, redact(with_exclusions(TALK, [(4.4, 6.6)])))
    assert not {"mother", "called", "Tuesday"} & {*" ".join(texts(result)[1]).split()}
    assert "froze." in texts(result)[1][0]


@pytest.mark.parametrize(
    ("content", "onto", "cause"),
    [
        ("Just some prose.\nAnd more.", BARE, "neither times nor names"),
        ("A: Hi.\nB: Hi.\nC: Hi.\n", BARE, "same names"),
        ("A: " + "word " * 400 + "\nB: Yes.", BARE, "do not match"),
        (
            "A: Quite another talk.\nB: About other things.",
            TALK,
            "does not say what was recognised",
        ),
        ("1\n00:10:00,000 --> 00:10:03,000\nHello", BARE, "another recording"),
    ],
)
def test_a_transcript_that_does_not_fit_is_refused(tmp_path, content, onto, cause):
    with pytest.raises(AnnotatorError, match=cause):
        laid(tmp_path, content, onto)
