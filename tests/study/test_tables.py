"""A study's tables are one set of files, and their methods are true."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from annotator.errors import AnnotatorError
from annotator.formats.manifest import Listing
from annotator.progress import silent
from annotator.safe_write import replacing
from annotator.study import tables
from tests.measures.synthetic import hold, measured, two_voices

RUN_RECORD = SimpleNamespace(review=SimpleNamespace(speakers=("low", "high")))


@pytest.fixture
def done(tmp_path_factory, monkeypatch):
    """Return two finished recordings. In the second, a person checked half of the speech."""
    recording, low, high = two_voices(tmp_path_factory.mktemp("voices"))
    heard = replace(low, segments=tuple(replace(each, checked=True) for each in low.segments))
    found = {"a": measured(recording, low, high), "b": measured(recording, heard, high)}
    monkeypatch.setattr(tables, "read_measured", lambda entry: found[entry.name])
    return [(SimpleNamespace(name=name, listing=Listing()), RUN_RECORD) for name in found]


def contents(folder: Path):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_a_held_table_leaves_the_earlier_set_whole(done, tmp_path, monkeypatch):
    tables.stack(done[:1], tmp_path, silent)
    before = contents(tmp_path)
    assert set(before) == set(tables.stacked_files(tmp_path))
    hold(monkeypatch, "study.speakers.csv")
    with pytest.raises(AnnotatorError, match=r"study\.speakers\.csv: it is open in another"):
        tables.stack(done, tmp_path, silent)
    assert contents(tmp_path) == before


def test_the_tables_wait_for_the_rest_of_the_callers_set(done, tmp_path):
    with replacing() as files:
        tables.stack(done, tmp_path, silent, files)
        assert not any(path.exists() for path in tables.stacked_files(tmp_path))
    assert set(tmp_path.iterdir()) == set(tables.stacked_files(tmp_path))


def test_the_methods_claim_only_what_was_checked(done, tmp_path):
    paragraph = tmp_path / "study.methods.txt"
    tables.stack(done[:1], tmp_path, silent)
    assert "person" not in paragraph.read_text(encoding="utf-8")
    tables.stack(done, tmp_path, silent)
    said = paragraph.read_text(encoding="utf-8")
    assert "25% of the annotated speech, in 1 of 2 recordings" in said
