"""What earlier versions stored about a study still opens."""

import json

from annotator.storage.identity import identify
from annotator.storage.locate import locate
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
    file, session = identify(folder / "loud/visit.wav"), folder / "out/loud/visit.session.json"
    note = user_data_folder() / "last-saved" / f"{file.fingerprint}-{file.size_bytes}.txt"
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(str(session))
    assert [copy.path for copy in locate([file.path]).copies] == [session]
