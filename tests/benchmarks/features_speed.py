"""`annotator features` beside a plain parselmouth script, and an export after a few edits.

    python tests/benchmarks/features_speed.py RECORDING.wav ANNOTATION.rttm [--only PART ...]

Memory is the peak of the resident sizes of a process and its children, added up.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

PLAIN_SCRIPT = """
import sys, parselmouth
from parselmouth.praat import call
sound = parselmouth.Sound(sys.argv[1])
for fields in map(str.split, open(sys.argv[2])):
    start_s, duration_s = float(fields[3]), float(fields[4])
    part = sound.extract_part(start_s, start_s + duration_s).extract_channel(1)
    pitch = part.to_pitch()
    call(pitch, "Get quantile", 0, 0, 0.5, "Hertz")
    call(part.to_intensity(), "Get mean", 0, 0, "energy")
    call(part.to_harmonicity_cc(), "Get mean", 0, 0)
    pulses = call([part, pitch], "To PointProcess (cc)")
    call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3)
    call([part, pulses], "Get shimmer (local)", 0, 0, 0.0001, 0.02, 1.3, 1.6)
"""
ROUNDS, EDITS = 10, 3


def timed(name, *arguments):
    started, peak, before_s = time.perf_counter(), 0, sum(os.times()[2:4])
    process = psutil.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{name} failed")
    elapsed_s = time.perf_counter() - started
    cpu_s = sum(os.times()[2:4]) - before_s
    print(f"{name:20}{elapsed_s:7.1f} s{cpu_s:7.1f} s of CPU{peak / 1e6:7.0f} MB", flush=True)
    return elapsed_s


def edited(annotation, chance):
    """Return the annotation with one segment deleted, or one of its ends moved."""
    index = chance.randrange(len(annotation.tiers))
    segments = list(annotation.tiers[index].segments)
    at = chance.randrange(len(segments))
    if chance.random() < 0.3:
        del segments[at]
    else:
        segments[at] = replace(segments[at], end_s=segments[at].end_s - segments[at].duration_s / 5)
    return annotation.with_tier(index, replace(annotation.tiers[index], segments=tuple(segments)))


def exports_after_edits(recording_path, annotation_path, out):
    """Time exports from the window, and the longest wait of its event loop."""
    from unittest.mock import patch

    from PySide6.QtWidgets import QApplication

    from annotator.formats.annotations import read_annotation
    from annotator.ui.application import build_window
    from annotator.workflow.opening import new_session, open_checked

    app = QApplication.instance() or QApplication([])
    window = build_window()
    window.show()
    recording = open_checked([recording_path])[0]
    session = replace(new_session(recording), annotation=read_annotation(annotation_path))
    window.workspace.open(recording, session)

    def finish():
        started = last = time.perf_counter()
        stall_s = 0.0
        while not window.tasks.idle:
            app.processEvents()
            time.sleep(0.002)
            now = time.perf_counter()
            stall_s, last = max(stall_s, now - last), now
        return last - started, stall_s

    def export():
        target = out / "session.tables.xlsx"
        with patch("annotator.ui.plots.measuring.ask_save_path", return_value=target):
            window.commands.trigger("export.tables")
        return finish()

    finish()
    print("first export        {:7.1f} s, longest stall {:.3f} s".format(*export()))
    chance, later = random.Random(0), []
    for _ in range(ROUNDS):
        for _ in range(EDITS):
            window.workspace.edit("Edit", edited(window.workspace.annotation, chance))
        app.processEvents()
        later.append(export())
    times_s, stalls_s = map(sorted, zip(*later, strict=True))
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    print(
        f"after {EDITS} edits       {times_s[ROUNDS // 2]:7.2f} s (median; longest "
        f"{times_s[-1]:.2f} s), longest stall {stalls_s[-1]:.3f} s, "
        f"{sum(each.memory_info().rss for each in family) / 1e6:.0f} MB with the window"
    )
    window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("annotation", type=Path)
    parts = ["command", "plain", "window"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        if "command" in args.only:
            options = [args.recording, "--annotation", args.annotation, "--out", out]
            ours_s = timed("annotator features", "-m", "annotator", "features", *options)
        if "plain" in args.only:
            plain_s = timed("plain script", "-c", PLAIN_SCRIPT, args.recording, args.annotation)
            if "command" in args.only:
                print(f"{plain_s / ours_s:.1f} times faster")
        if "window" in args.only:
            exports_after_edits(args.recording, args.annotation, Path(out))


if __name__ == "__main__":
    main()
