#!/usr/bin/env python3
"""Time "Hear Only This Speaker" in the real window, from the key to the device taking sound.

    separation_listening.py RECORDING ANNOTATION

It needs a sound device, for which PulseAudio's null sink will do.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from annotator.formats.annotations import read_annotation
from annotator.ui.application import build_window
from annotator.ui.workspace import Selection
from annotator.workflow.opening import new_session, open_checked

TRIALS = 20


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def start_ms(window, span, lane):
    window.workspace.select(Selection(span, lane))
    wait(500)
    pressed_s = time.perf_counter()
    modifiers = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    QTest.keyClick(window, Qt.Key.Key_H, modifiers)
    while window.player.position_s <= span[0]:
        if not window.player.playing:
            raise SystemExit(f"Nothing played: {window.notices.texts}")
        wait(2)
    taken_s = time.perf_counter() - pressed_s
    window.player.stop()
    return 1000 * taken_s


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("annotation", type=Path)
    args = parser.parse_args()

    app = QApplication([])
    window = build_window()
    window.show()
    window.activateWindow()
    recording, _ = open_checked([args.recording])
    annotation = replace(read_annotation(args.annotation), end_s=recording.duration_s)
    window.workspace.open(recording, replace(new_session(recording), annotation=annotation))
    while not window.tasks.idle:
        wait(50)

    random = np.random.default_rng(0)
    times_ms = []
    for trial in range(TRIALS):
        start_s = random.uniform(0, recording.duration_s - 2)
        end_s = min(start_s + (2, 30, 3000)[trial % 3], recording.duration_s)
        times_ms.append(start_ms(window, (start_s, end_s), trial % len(annotation.speakers)))
    print(
        f"first {times_ms[0]:.0f} ms, median {np.median(times_ms):.0f}, worst {max(times_ms):.0f}"
    )
    window.close()
    app.quit()


if __name__ == "__main__":
    main()
