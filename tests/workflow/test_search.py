from dataclasses import replace

import pytest

from annotator.model.annotation import Annotation, Tier
from annotator.model.edits import segments
from annotator.model.exclusion import with_exclusions
from annotator.model.session import RecordingFile, Session
from annotator.workflow.search import Hit, search, search_study
from tests.sessions import write_session
from tests.speech import TALK, said


def test_a_phrase_is_found_across_segments_with_its_context():
    assert search(TALK, "froze, it WAS") == [
        Hit(
            "Client",
            7.5,
            9.5,
            "My mother called on Tuesday and I",
            "froze. It was",
            "very strange. I never told anyone.",
        )
    ]


@pytest.mark.parametrize(
    ("phrase", "found"),
    [
        ("sad", ["sadness"]),
        ("ness", []),
        ("there", []),
        ("self esteem", ["self-esteem"]),
        ("zaluje", ["żałuję"]),
        ("妈妈", ["我妈妈说"]),
        (".*", []),
    ],
)
def test_what_matches(phrase, found):
    text = "the rest sadness self-esteem żałuję 我妈妈说"
    talk = Annotation(9, (Tier("A", segments=(said(0, 6, text),)),))
    assert [hit.found for hit in search(talk, phrase)] == found


def test_a_study_is_searched_in_its_latest_work_and_not_in_excluded_time(tmp_path):
    def session(name, annotation):
        return Session(
            files=(RecordingFile(tmp_path / f"{name}.wav", 9, sound=name),), annotation=annotation
        )

    old, new = tmp_path / "results" / "a.session.json", tmp_path / "a.session.json"
    write_session(session("a", TALK), old)
    corrected = segments.set_text(TALK, (1, 0), "My brother called.")
    write_session(session("a", corrected), new, after=[old])
    write_session(session("b", TALK), tmp_path / "later" / "b.session.json")
    write_session(session("c", with_exclusions(TALK, [(4, 5)])), tmp_path / "c.session.json")
    write_session(session("d", replace(TALK, tiers=())), tmp_path / "d.session.json")
    (tmp_path / "e.session.json").write_text("{")
    assert [hit.recording for hit in search_study(tmp_path, "mother")] == ["b"]
    assert [hit.session_file for hit in search_study(tmp_path, "brother")] == [new]
