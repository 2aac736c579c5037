import pytest

from annotator.bundled import resource
from annotator.diarization.merge import adopt
from annotator.formats.annotations import read_annotation
from annotator.model.spans import intersect, subtract, total_s
from annotator.workflow.demo import TRUTH, demo_recording
from annotator.workflow.diarize import detect
from annotator.workflow.opening import new_session, open_checked


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))


def test_the_demo_is_a_small_copy_that_is_never_replaced(tmp_path):
    path = demo_recording()
    assert path.is_relative_to(tmp_path)
    assert sum(file.stat().st_size for file in resource("demo").iterdir()) < 3e6
    path.with_name(TRUTH).write_text("edited")
    assert demo_recording().with_name(TRUTH).read_text() == "edited"


def test_the_diarizer_finds_the_true_annotation():
    recording, check = open_checked([demo_recording()])
    session = new_session(recording)
    found = adopt(session, detect(recording, session)).annotation.speakers
    true = read_annotation(resource("demo") / TRUTH).speakers
    assert not check.issues
    assert total_s(intersect(true[0].spans, true[1].spans)) > 3
    for ours, theirs in zip(found, true, strict=True):
        wrong_s = total_s(subtract(ours.spans, theirs.spans))
        wrong_s += total_s(subtract(theirs.spans, ours.spans))
        assert wrong_s < 0.1 * total_s(theirs.spans)
