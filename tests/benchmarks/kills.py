"""Kills the real window at random moments while keys edit a session, and checks what reopens.

    xvfb-run -a python tests/benchmarks/kills.py RECORDING [--kills 200] [--segments 3000]

After each kill the session file must hold a state that the window really had, no edit older than a
second may be missing from it, and the next window must open that state without a question.
"""

import argparse
import hashlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from session_file import diarized, write_session

from annotator.audio.recording import open_recording
from annotator.formats.session_file import read_session, session_path
from annotator.storage.identity import identify

KEYS = ("Alt+Right", "Alt+Right", "Alt+Down", "Alt+Up", "Del", "1", "2", "Ctrl+Z", "Ctrl+Y")
SHARE_KILLED_WHILE_STARTING = 0.15
LONGEST_EDITING_S = 2.0


def digest(session):
    state = [
        (tier.name, tier.spans.tobytes(), [(each.text, each.checked) for each in tier.segments])
        for tier in session.annotation.tiers
    ]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def be_the_window(recording, seed):
    """Press keys for ever, printing each state with its time before it goes to autosave."""
    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    from annotator.ui.application import start

    app, window = start([recording])
    keep, keys = window.saver.keep, random.Random(seed)

    def tell_and_keep(session):
        print(time.time(), digest(session), flush=True)
        keep(session)

    def press():
        if app.activeModalWidget():
            sys.stderr.write("The window asked a question.\n")
            os._exit(1)
        window.activateWindow()
        if window.workspace.is_open:
            for key in ("Alt+Right", keys.choice(KEYS)):
                QTest.keySequence(window, QKeySequence(key))

    window.saver.keep = tell_and_keep
    QTimer(window, interval=25, timeout=press).start()
    app.exec()


def kill_once(recording, seed, start_s):
    """The states that the window went through, when it was killed, and how long it took to open."""
    moments, began = random.Random(seed), time.time()
    command = [sys.executable, __file__, str(recording), "--window", str(seed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as window:
        lines = []
        if start_s and moments.random() < SHARE_KILLED_WHILE_STARTING:
            time.sleep(moments.uniform(0, start_s))
        else:
            lines.append(window.stdout.readline())
            start_s = time.time() - began
            time.sleep(moments.uniform(0, LONGEST_EDITING_S))
        assert window.poll() is None, "the window ended by itself"
        killed = time.time()
        window.kill()
        lines += window.stdout.readlines()
    lines = [line for line in lines if line.endswith("\n")]  # the kill may cut the last one short
    return [(float(at), state) for at, state in map(str.split, lines)], killed, start_s


def run(original, seeds, segments, folder):
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        os.environ[variable] = str(folder / "user")
    recording = Path(shutil.copy(original, folder))
    path = session_path(folder, recording.stem)
    duration_s = open_recording([recording]).duration_s
    write_session(diarized(identify(recording), segments, duration_s), path)
    stored, start_s, edits, oldest_s, in_a_write = digest(read_session(path)), 0.0, 0, 0.0, 0
    for seed in seeds:
        states, killed, start_s = kill_once(recording, seed, start_s)
        assert not states or states[0][1] == stored, f"kill {seed}: it opened other work"
        history = [stored, *(state for _, state in states)]
        stored = digest(read_session(path))
        assert stored in history, f"kill {seed}: the file holds a state that never was"
        if unsaved := history[::-1].index(stored):
            oldest_s = max(oldest_s, killed - states[-unsaved][0])
        assert oldest_s < 1, f"kill {seed}: an edit was still unsaved after {oldest_s:.1f} s"
        edits += max(len(states) - 1, 0)
        in_a_write += bool(states and list(folder.glob(".*.partial")))
    assert edits, "no key changed anything"
    print(
        f"{len(seeds)} kills ({in_a_write} inside a write) during {edits} edits: the work was "
        f"whole every time, and the oldest edit not yet saved was {1000 * oldest_s:.0f} ms old."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--segments", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0, help="of the first kill")
    parser.add_argument("--window", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.window is not None:
        be_the_window(args.recording, args.window)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            run(
                args.recording,
                range(args.seed, args.seed + args.kills),
                args.segments,
                Path(scratch),
            )
