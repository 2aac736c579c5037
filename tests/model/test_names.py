"""Finding, replacing and timing the names that must not be passed on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Origin, Segment, Tier, Word
from annotator.model.names import Names, likely_names, typed_names
from annotator.model.text import spread, with_words


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Anna", "ANNA, anna's and Annas_2", "X, X's and Xs_2"),
        ("Ann", "Ann's annual plan, Joann", "X's annual plan, Joann"),
        ("Anna Miller", "Anna  Miller, the Millers, Anna-Miller", "X, the Xs, X"),
        ("José", "Jose, Jose\u0301, JOSÉ", "X, X, X"),
        ("Weiss", "Frau Weiß sagt", "Frau X sagt"),
        ("Lukasz", "Łukasz", "X"),
        ("O'Brien", "O’Brien or OBrien, o yes", "X or X, o yes"),
        ("Jan van Dijk", "Van Dijk van hier", "Van X van hier"),
        ("Anna", "An\u00adna und Ａnna", "X und X"),
        ("Анна", "АННА и ванна", "X и ванна"),
        ("דנה", "אמרתי לדנה", "אמרתי לX"),
        ("李明", "我和李明说", "我和X说"),
        ("Anna", "和Anna说", "和X说"),
        ("P07", "p07 and P071", "X and P071"),
        ("A.* (B)", "a b, and all", "X, and all"),
    ],
)
def test_a_name_is_found_however_it_is_written(name, text, expected):
    assert Names({name: "X"}).replaced(text) == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["Anna", "miller,", "Anna's", "李", "明", "说", "so", "(Ben)"])))
def test_no_name_is_left_among_timed_words(texts):
    names = Names(["Anna Miller", "李明", "Ben"])
    segment = with_words(Segment(0, 9), spread(texts, (0, 9)))
    replaced = with_words(segment, names.replaced_words(segment.words))
    assert not names.found_in(replaced.text)
    assert replaced.text.replace(" ", "") == names.replaced(segment.text).replace(" ", "")


def said(*segments):
    return Annotation(20, (Tier("Client", segments=segments),))


def test_a_word_is_muted_alone_only_where_its_time_is_known():
    words = [Word(at, at + 1, text, None, Origin.PROGRAM) for at, text in enumerate("abcde", 1)]
    heard = with_words(Segment(1, 6), words)
    words[2] = Word(3, 3.1, "Ben", None, Origin.PERSON)
    typed = with_words(Segment(1, 6), words)
    untimed = Segment(10, 12, "and Ben said", text_span=(9, 12))
    assert Names("c").times(said(heard)).tolist() == [[2.8, 4.2]]
    assert Names("Ben").times(said(typed, untimed)).tolist() == [[1.8, 5.2], [8.8, 12.2]]


def test_names_and_near_spellings_are_suggested():
    text = "Well, I told Hannah. Then Hanna left Leeds. So I said so, and then Dr. Roy came."
    annotation = said(Segment(0, 9, text))
    assert {*likely_names(annotation)} == {"Hannah", "Hanna", "Leeds", "Dr", "Roy"}
    assert Names("Hannah").lookalikes(annotation) == ["Hanna"]


def test_a_typed_list_and_its_faults():
    names = Names(typed_names(" Anna Miller = Client; Leeds,, "))
    assert names.stand_ins == {"Anna Miller": "Client", "Leeds": "[name 2]"}
    with pytest.raises(AnnotatorError, match="would give away “Ben”"):
        Names({"Anna": "Ben's wife", "Ben": ""})
    with pytest.raises(AnnotatorError, match="not a name"):
        Names(typed_names("=Client"))
