"""What version 0.1 stored about a study still opens."""

import json

from annotator.storage.identity import describe
from annotator.storage.locate import files_elsewhere
from annotator.storage.paths import user_data_folder
from annotator.study.scan import reopen_study


def test_a_run_with_absolute_paths_reopens(folder):
    manifest = (folder / "manifest.csv").rename(folder.parent / "list.csv")
    settings = {"diarization": {"names": ["a", "b"]}, "measures": {"bin_s": 5.0}}
    stored = {"folder": str(folder), "manifest": str(manifest), "settings": settings}
    (folder / "out" / "study.batch.json").write_text(json.dumps(stored))
    study, found = reopen_study(folder / "out")
    assert (study.folder, study.manifest) == (folder, manifest)
    assert (found.diarization.names, found.measures.bin_s) == (("a", "b"), 5)


def test_a_note_with_one_absolute_path_is_followed(folder):
    file, session = describe(folder / "loud/visit.wav"), folder / "out/loud/visit.session.json"
    note = user_data_folder() / "last-saved" / f"{file.fingerprint}-{file.size_bytes}.txt"
    note.parent.mkdir(parents=True)
    note.write_text(str(session))
    assert files_elsewhere(file.path) == [session]
