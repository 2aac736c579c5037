import pytest

from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Tier
from annotator.model.session import Session
from annotator.storage.identity import describe
from annotator.study.discovery import find_study
from tests.audio.sounds import dialogue, encode
from tests.sessions import write_session


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name, encoding="utf-8")


def found(folder):
    return {
        entry.name: [path.relative_to(folder).as_posix() for path in entry.paths]
        for entry in find_study(folder, folder / "out").entries
    }


def save_session(path, *files):
    write_session(
        Session(
            files=tuple(describe(file, "") for file in files),
            annotation=Annotation(1.0, (Tier("A"),)),
        ),
        path,
    )


def test_finds_recordings_in_natural_order(tmp_path):
    touch(tmp_path, "b/s10.WAV", "b/s2.flac", "a/s2.m4a", "a/._s2.m4a", "a/s.txt", "out/x.wav")
    assert list(found(tmp_path)) == ["a/s2", "b/s2", "b/s10"]


def test_no_two_recordings_share_their_results(tmp_path):
    touch(tmp_path, "visit.wav", "Visit.mp4", "study.wav")
    assert list(found(tmp_path)) == ["study_wav/study", "Visit_mp4/Visit", "visit_wav/visit"]


def test_a_recording_keeps_its_place_when_a_namesake_arrives(tmp_path):
    touch(tmp_path, "visit.wav", "visit.mp4")
    save_session(tmp_path / "out" / "visit.session.json", tmp_path / "visit.wav")
    assert found(tmp_path) == {"visit": ["visit.wav"], "visit_mp4/visit": ["visit.mp4"]}


def test_a_missing_file_does_not_displace_its_namesake(tmp_path):
    touch(tmp_path, "visit.wav", "b.wav")
    (tmp_path / "manifest.csv").write_text("file\nvisit.mp3\nb\n")
    assert found(tmp_path) == {"b": ["b.wav"], "visit": ["visit.wav"], "visit.mp3": ["visit.mp3"]}


def test_a_table_that_lists_none_of_the_recordings_is_no_manifest(tmp_path):
    touch(tmp_path, "visit.wav")
    (tmp_path / "manifest.csv").write_text("recording\nother\n")
    with pytest.raises(AnnotatorError, match="lists none"):
        find_study(str(tmp_path), str(tmp_path / "out"))


def test_files_that_were_opened_together_stay_together(tmp_path):
    touch(tmp_path, "a.wav", "b.wav", "c.wav")
    save_session(tmp_path / "b.session.json", tmp_path / "b.wav", tmp_path / "a.wav")
    assert found(tmp_path) == {"b": ["b.wav", "a.wav"], "c": ["c.wav"]}


def test_the_manifest_may_name_files_as_people_do(tmp_path):
    touch(tmp_path, "d1/L.wav", "d1/R.wav", "d2/R.wav", "d2/other.wav")
    (tmp_path / "Manifest.csv").write_text(
        "file,session,dyad\nl,1,D\nD1\\r.WAV,1,D\n./d2/R.wav,2,D\ngone,3,D\n"
    )
    assert found(tmp_path) == {
        "d1/L": ["d1/L.wav", "d1/R.wav"],
        "d2/other": ["d2/other.wav"],
        "d2/R": ["d2/R.wav"],
        "gone": ["gone"],
    }
    assert "“gone”, which is not among" in find_study(tmp_path, tmp_path).entries[-1].problem


@pytest.mark.parametrize(
    ("rows", "cause"), [("s.wav", "could be .* or "), ("a/s.wav\na/s", "lists .* twice")]
)
def test_an_ambiguous_manifest_is_refused(tmp_path, rows, cause):
    touch(tmp_path, "a/s.wav", "b/s.wav")
    (tmp_path / "manifest.csv").write_text(f"file\n{rows}\n")
    with pytest.raises(AnnotatorError, match=cause):
        found(tmp_path)


def test_a_folder_without_recordings_is_refused(tmp_path):
    with pytest.raises(AnnotatorError, match="no recordings"):
        found(tmp_path)
    with pytest.raises(AnnotatorError, match="not a folder"):
        found(tmp_path / "nowhere")


def test_takes_whatever_holds_sound_and_lists_what_it_leaves_out(tmp_path):
    sound = encode(tmp_path / "a.mkv", dialogue(1), "flac").read_bytes()
    for name in ("no extension", "b.dat", ".hidden.mkv", "a.mkv.bak", "GL010007.LRV"):
        (tmp_path / name).write_bytes(sound)
    touch(tmp_path, "c.MTS", "memo.DS2", ".d.wav.icloud", "notes.rtf", "analysis.R", ".DS_Store")
    study = find_study(tmp_path, tmp_path / "out")
    names = [entry.paths[0].name for entry in study.entries]
    assert names == [".d.wav.icloud", "a.mkv", "b.dat", "c.MTS", "memo.DS2", "no extension"]
    assert [name for name, _ in study.left_out] == [".hidden.mkv", "GL010007.LRV", "a.mkv.bak"]
