"""Each larger job of the window, from its menu entry until it is done, and the longest stall in it.

    xvfb-run -a python tests/benchmarks/window_jobs.py RECORDING RTTM

The file dialogs take what they propose, in a temporary folder.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from PySide6.QtWidgets import QFileDialog

from annotator.ui.application import start
from annotator.ui.compare.mapping_dialog import MappingDialog
from annotator.ui.compare.panel import ComparePanel
from annotator.ui.panels.recording import RecordingPanel
from annotator.ui.panels.segment_list import SegmentList

SETTLE_S = 0.2
"""Some parts follow an edit a moment later."""


def jobs(window, wav):
    def choose(*texts):
        return lambda: [window.commands.find(text).trigger() for text in texts]

    def accept():
        window.findChildren(MappingDialog)[-1].accept()

    def regroup():
        choose("Recording and Settings")()
        window.findChild(RecordingPanel).settings.pause.setValue(0.5)

    yield "open and diarize", lambda: window.open([wav])
    yield "search", lambda: window.findChild(SegmentList).search.setText("doubtful")
    yield "start the review", choose("Review", "Stop or Leave")
    yield "export a TextGrid", choose("Praat TextGrid…")
    yield "first plots", choose("Plots")
    yield "export the tables", choose("Feature Tables…")
    yield "the report", choose("One-Page Report…")
    yield "read an annotation", choose("Compare with an Annotation…")
    yield "compare with it", accept
    yield "compare the voices", lambda: window.findChild(ComparePanel).measure.click()
    yield (
        "stop comparing",
        lambda: [choose("Stop Comparing")(), *(d.hide() for d in window.docks.all)],
    )
    yield "export the tracks", choose("A Track per Speaker (WAV)…")
    yield "another shortest pause", regroup
    yield "check a whole lane", choose("Segments in the Selection", "Mark as Checked")
    yield "swap two speakers", choose("Speaker 1 and Speaker 2")
    yield "merge two speakers", choose("Speaker 1 into Speaker 2")
    yield "read it again", choose("Import an Annotation…")
    yield "import it", accept
    yield "close", choose("Close")
    yield "reopen", lambda: window.open([wav])


def timed(app, window, job):
    started_s = last_s = time.perf_counter()
    job()
    busy_s, stall_s = time.perf_counter(), 0.0
    while last_s - busy_s < SETTLE_S:
        working = not window.jobs.idle
        app.processEvents()
        now_s = time.perf_counter()
        stall_s, last_s = max(stall_s, now_s - last_s), now_s
        busy_s = now_s if working or not window.jobs.idle else busy_s
        time.sleep(0.002)
    return busy_s - started_s, stall_s


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("rttm", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_DATA_HOME=scratch, XDG_CONFIG_HOME=scratch)
        wav = Path(scratch, args.recording.name)
        wav.symlink_to(args.recording.resolve())
        app, window = start([])
        with patch.multiple(
            QFileDialog,
            getSaveFileName=lambda *asked: (asked[2], ""),
            getOpenFileNames=lambda *_: ([str(args.rttm)], ""),
            getExistingDirectory=lambda *_: scratch,
        ):
            print(f"{'':26}{'seconds':>8}  longest stall, ms")
            for name, job in jobs(window, wav):
                seconds, stall_s = timed(app, window, job)
                print(f"{name:26}{seconds:8.2f}{1000 * stall_s:10.0f}", flush=True)
                assert "problem" not in window.notices.texts, window.notices.texts
        window.close()


if __name__ == "__main__":
    main()
