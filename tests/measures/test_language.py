import numpy as np
import pytest

from annotator.errors import AnnotatorError
from annotator.formats.dictionary import read_dictionary
from annotator.measures import language
from annotator.model.annotation import Segment
from tests.speech import said

DIC = "%\n1\tppron (Personal pronouns)\n2\tSad\n3\tarticle\n%\n"
DIC += "i\t1\nwe'll\t1\ncri*\t2\ncrisp\t\nlet down\t2\nthe\t3\n"


def measured(segments, rows, dictionary=None):
    durations_s = np.array([each.duration_s for each in segments])
    count = max(rows) + 1
    return language.columns(
        segments, durations_s, np.array(rows), count, dictionary, diversity=True
    )


def test_counts_are_empty_where_nothing_was_transcribed():
    speech = [
        said(0, 2, "Why? (laughs) Why—not me?!"),
        Segment(3, 3.5),
        Segment(4, 9),
        said(9, 10, ""),
    ]
    found = measured(speech, [0, 0, 1, 2])
    np.testing.assert_equal(found["words"], [4, np.nan, 0])
    np.testing.assert_equal(found["words_per_min"], [120, np.nan, 0])
    np.testing.assert_equal(found["questions"], [2, np.nan, 0])


def test_diversity_does_not_depend_on_length():
    words = [f"w{n}" for n in np.random.default_rng(0).integers(60, size=4000)]
    by_definition = np.mean([len({*words[at : at + 50]}) / 50 for at in range(351)])
    assert language.moving_type_token_ratio(words[:400]) == pytest.approx(by_definition)
    assert language.moving_type_token_ratio(words) == pytest.approx(by_definition, abs=0.03)
    assert np.isnan(language.moving_type_token_ratio(words[:49]))


@pytest.mark.parametrize(
    "saved",
    [
        DIC.encode(),
        DIC.replace("\n", "\r\n").encode("utf-16"),
        ("Our words\n\n" + DIC.replace("\t", ";").replace("%", "%;;")).encode("utf-8-sig"),
        DIC.replace("\t", "  ").upper().encode(),
    ],
)
def test_a_dictionary_gives_shares_however_it_was_saved(tmp_path, saved):
    (tmp_path / "lab.dic").write_bytes(saved)
    text = "I cried, well, we’ll feel let down by crisp air."
    found = measured([said(0, 5, text)], [0], read_dictionary(tmp_path / "lab.dic"))
    shares = [found[f"dict_{name}_share"][0] for name in ("ppron", "sad", "article")]
    assert shares == [0.2, 0.3, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sad\nglad\n", "between two lines"),
        ("%\n1 sad\n%\ncry 7\n", "line 4: There is no category 7"),
    ],
)
def test_a_broken_dictionary_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "lab.dic").write_text(text)
    with pytest.raises(AnnotatorError, match=cause):
        read_dictionary(tmp_path / "lab.dic")


def test_style_matching_follows_its_formula():
    one = {"words": 100, "dict_ppron_share": 0.1, "dict_article_share": 0.05, "dict_sad_share": 0.3}
    other = one | {"dict_ppron_share": 0.3, "dict_sad_share": 0.0}
    assert language.style_matching(one, other) == pytest.approx((0.5 + 1) / 2, abs=1e-5)
    assert language.style_matching(one, other | {"words": 20}) is None
    assert language.style_matching({"words": 100}, {"words": 100}) is None


@pytest.mark.parametrize(
    ("text", "listening"),
    [
        *((each, True) for each in ("Mm-hmm.", "Uh-huh", "Oh, I see.", "Yeah, okay.", "uh huh")),
        *((each, False) for each in ("No, never.", "Me?", "Mum.", "Tuesday.", "I", "Ham")),
        ("", None),
    ],
)
def test_a_listeners_words_are_told_from_an_answer(text, listening):
    assert language.heard_as(said(0, 1, text)) is listening
