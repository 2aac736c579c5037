import os
import subprocess
import sys
from pathlib import Path

import pytest

from annotator.errors import AnnotatorError
from annotator.safe_write import make_folder, replacing, write_text


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("held", ["a", "b", "new", "z"])
def test_a_held_file_leaves_the_whole_set_as_it_was(tmp_path, monkeypatch, held):
    def replace_unless_held(source, target):
        if Path(target).name == held:
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    for name in "a", "b", "outdated", "z":
        write_text(tmp_path / name, "old")
    before, replace = contents(tmp_path), os.replace
    monkeypatch.setattr(os, "replace", replace_unless_held)
    cause = "Permission denied" if held == "new" else "open in another program"
    with pytest.raises(AnnotatorError, match=f"{held}: .*{cause}"), replacing() as files:
        files.remove(tmp_path / "outdated")
        for name in "a", "b", "new", "z":
            files.write_text(tmp_path / name, "new")
    assert contents(tmp_path) == before


def test_a_set_replaces_and_removes_together(tmp_path):
    for name in "a", "outdated":
        write_text(tmp_path / name, "old")
    with replacing() as files:
        files.write_text(tmp_path / "a", "new")
        files.remove(tmp_path / "a")
        files.remove(tmp_path / "outdated")
    assert contents(tmp_path) == {"a": "new"}


DIE_WHILE_WRITING = """
import os, pathlib, sys
from annotator.safe_write import replacing
with replacing() as files:
    files.write_text(pathlib.Path(sys.argv[1], "a"), "private")
    os._exit(0)
"""


def test_what_a_killed_writer_left_is_removed_and_work_in_hand_is_not(tmp_path):
    subprocess.run([sys.executable, "-c", DIE_WHILE_WRITING, tmp_path], check=True)
    assert [*contents(tmp_path).values()] == ["private"]
    (tmp_path / ".0123456789abcdef.partial").write_text("left by version 0.2.0")
    with replacing() as files:
        files.write_text(tmp_path / "b", "in hand")
        make_folder(tmp_path)
    assert contents(tmp_path) == {"b": "in hand"}
