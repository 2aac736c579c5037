"""A study's files and manifest as people really have them."""

import os
import shutil
import sys

import pytest
import soundfile

from annotator import separate
from annotator.cli.main import run
from annotator.study.last_run import listed_recordings
from tests.diarization.talks import RATE, demo
from tests.study.results import rows


def batch(folder):
    return run(["batch", str(folder), "--out", str(folder / "out"), "--jobs", "1"], None)


def test_numbers_stay_numbers_in_every_table(tmp_path, record, capsys):
    record(tmp_path / "a.wav")
    shutil.copy(tmp_path / "a.wav", tmp_path / "a.wav.bak")
    (tmp_path / "manifest.csv").write_text("file,change,status,note\na.wav,-3.5,done,-1+2\n")
    assert batch(tmp_path) == 0
    assert "a.wav.bak is left out" in capsys.readouterr().err
    for table in ("segments", "dyads", "recordings"):
        row = rows(tmp_path / "out", table)[0]
        assert (row["change"], row["note"]) == ("-3.5", "'-1+2")
    summary = rows(tmp_path / "out", "recordings")
    assert [(row["status"], row["manifest_status"]) for row in summary] == [
        ("diarized", "done"),
        ("left out", ""),
    ]
    (tmp_path / "manifest.csv").write_text("file,analysis\na.wav,left out\n")
    assert batch(tmp_path) == 0
    assert listed_recordings(tmp_path / "out") == {"a"}


def test_the_manifests_word_joins_stereo_parts_and_mono_ones_need_more(tmp_path):
    sound = demo()[0]
    for name, start_s, channels in ("a", 0, 2), ("b", 30, 2), ("c", 0, 1), ("d", 30, 1):
        soundfile.write(
            tmp_path / f"{name}.wav", sound[:channels, start_s * RATE :].T[: 15 * RATE], RATE
        )
    (tmp_path / "manifest.csv").write_text("file,dyad,session\na,D,1\nb,D,1\nc,D,2\nd,D,2\n")
    assert batch(tmp_path) == 1
    joined, mono = rows(tmp_path / "out", "recordings")
    assert joined["duration_s"] == "30.0" and "manifest lists" in joined["recording_problems"]
    assert "“files_are”" in mono["warnings"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8_goes_through(tmp_path, record):
    record(tmp_path / "a.flac")
    folder = tmp_path / os.fsdecode(b"Z\xfcrich")
    folder.mkdir()
    path = (tmp_path / "a.flac").rename(folder / os.fsdecode(b"M\xfcller.flac"))
    assert batch(tmp_path) == batch(tmp_path) == 0
    assert rows(tmp_path / "out", "speakers")[0]["recording"].endswith("ller")
    assert len(separate(path, folder)) == 2
