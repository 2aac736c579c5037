from dataclasses import replace

import pytest
import soundfile

from annotator.errors import AnnotatorError
from annotator.study.discovery import find_study
from annotator.study.organising import can_organise, propose, save, unpaired


def study_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, [0.0] * 160, 16000)
    return find_study(folder, folder / "out")


def filings(study):
    return [each for found in propose(study).values() for each in found]


@pytest.mark.parametrize(
    ("expected", "pairs"),
    [
        ({"ann/week 2.wav": "ann 2", "ann/week 10.wav": "ann 10", "ann/intake.wav": "ann 1"}, 0),
        ({"C01_s3_L.wav": "C01 3", "C01_s3_R.wav": "C01 3", "C02_s03.wav": "C02 3"}, 1),
        ({"bo/1/client.wav": "bo 1", "bo/1/therapist.wav": "bo 1", "bo/2/mic1.wav": "bo 2"}, 1),
        ({"jo 2024-03-01.wav": "jo 1", "jo 2024-03-08.wav": "jo 2"}, 0),
        ({"client 7 session 2.wav": "client 7 2", "james 4.wav": "james 4"}, 0),
        ({"al/visit.wav": "al 1", "al/visit.flac": "al 2"}, 0),
    ],
)
def test_names_suggest_clients_sessions_and_pairs(tmp_path, expected, pairs):
    study = study_of(tmp_path, *expected)
    found = {each.file: f"{each.client} {each.session}" for each in filings(study)}
    assert sorted(found.values()) == sorted(expected.values())
    assert found == expected or "al/visit.wav" in found
    assert unpaired(propose(study)) == pairs


def test_what_is_saved_comes_back_and_can_be_undone(tmp_path):
    study = study_of(tmp_path, "=a/s1 client.wav", "=a/s1 therapist.wav", "=a/s2.wav")
    save(study, proposed := filings(study))
    study = study_of(tmp_path)
    assert [len(entry.paths) for entry in study.entries] == [2, 1]
    assert filings(study) == proposed and can_organise(study) and not unpaired(propose(study))
    save(study, [replace(each, session=str(at)) for at, each in enumerate(proposed, 1)])
    assert [entry.listing.names for entry in study_of(tmp_path).entries] == [()] * 3
    with pytest.raises(AnnotatorError, match="wearer of its own"):
        save(study, [replace(each, session="1") for each in proposed])


def test_a_list_that_people_wrote_is_never_replaced(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,dyad,arm\nvisit.wav,D1,CBT\n")
    assert not can_organise(study_of(tmp_path, "visit.wav"))
