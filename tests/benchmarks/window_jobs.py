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
from annotator.ui.compare.importing import MappingDialog
from annotator.ui.compare.panel import ComparePanel
from annotator.ui.shell.panels import Place
from annotator.ui.shell.recording_panel import RecordingPanel
from annotator.ui.timeline.segment_list import SegmentList

SETTLE_S = 0.2
"""Some parts follow an edit a moment later."""


def tasks(window, wav):
    def choose(*action_ids):
        return lambda: [window.commands.trigger(each) for each in action_ids]

    def accept():
        window.findChildren(MappingDialog)[-1].accept()

    def regroup():
        choose("speakers.settings")()
        window.findChild(RecordingPanel).settings.pause.setValue(0.5)

    yield "open and diarize", lambda: window.open([wav])
    yield "search", lambda: window.findChild(SegmentList).search.setText("doubtful")
    yield "start the review", choose("review.start", "select.escape")
    yield "export a TextGrid", choose("export.textgrid")
    yield "first plots", choose("plots.show")
    yield "export the tables", choose("export.tables")
    yield "the report", choose("export.report")
    yield "read an annotation", choose("compare.file")
    yield "compare with it", accept
    yield "compare the voices", lambda: window.findChild(ComparePanel).measure.click()
    yield (
        "stop comparing",
        lambda: [choose("compare.stop")(), window.panels.put_away(Place.MAIN, True)],
    )
    yield "export the tracks", choose("export.tracks")
    yield "another shortest pause", regroup
    yield "check a whole lane", choose("select.all", "edit.check")
    yield "swap two speakers", choose("speakers.swap.1.2")
    yield "merge two speakers", choose("speakers.merge.1.2")
    yield "read it again", choose("file.import")
    yield "import it", accept
    yield "close", choose("file.close")
    yield "reopen", lambda: window.open([wav])


def timed(app, window, task):
    started_s = last_s = time.perf_counter()
    task()
    busy_s, stall_s = time.perf_counter(), 0.0
    while last_s - busy_s < SETTLE_S:
        working = not window.tasks.idle
        app.processEvents()
        now_s = time.perf_counter()
        stall_s, last_s = max(stall_s, now_s - last_s), now_s
        busy_s = now_s if working or not window.tasks.idle else busy_s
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
            for name, task in tasks(window, wav):
                seconds, stall_s = timed(app, window, task)
                print(f"{name:26}{seconds:8.2f}{1000 * stall_s:10.0f}", flush=True)
                assert "problem" not in window.notices.texts, window.notices.texts
        window.close()


if __name__ == "__main__":
    main()
