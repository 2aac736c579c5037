"""How quickly the window answers, on a long recording with a segment for every second of it.

    xvfb-run -s "-screen 0 1920x1080x24" python tests/benchmarks/window_speed.py RECORDING

The stored session has words and codes, and its transcript is in view. So is a video's picture.
`--repeat 10` first writes a recording ten times as long beside it. Each case runs in a process of
its own. An answer is timed from when its event was due, at a hand's pace, until it is on screen,
so whatever else keeps the window busy (saving, the list of segments) counts against it.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGETS = {"waveform": 1500, "p95": 16, "stall": 100, "memory": 700}
WORDS = ("I", "think", "that", "it", "was", "really", "difficult", "to", "say", "anything")
EVENTS = 120
REST_S = 11
"""By then the window has begun to measure voices ahead of an export, in worker processes."""
POINTER_S, KEY_S = 1 / 60, 1 / 30


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--cases", default="new,stored", help="new, stored or both")
    parser.add_argument("--started", type=float, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.started:
        print(json.dumps(Run(args.recording, args.started).measure(args.cases)))
        return 0
    missed = False
    with tempfile.TemporaryDirectory(dir=args.recording.parent) as folder:
        path = Path(folder, "session").with_suffix(args.recording.suffix)
        path = repeated(args.recording, path, args.repeat)
        environment = os.environ | {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        for case in args.cases.split(","):
            if case == "stored":
                store_session(path)
            command = [sys.executable, __file__, path, "--cases", case, f"--started={time.time()}"]
            output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
            for name, value in json.loads(output.stdout).items():
                target = next((limit for word, limit in TARGETS.items() if word in name), None)
                missed |= bool(target and value > target)
                verdict = f"{'over' if value > target else 'within'} {target}" if target else ""
                print(f"{case:7}{name:52}{value:9.1f}  {verdict}", flush=True)
    return int(missed)


def repeated(source, path, times):
    import soundfile

    if times == 1:
        os.link(source, path)
        return path
    info = soundfile.info(source)
    with soundfile.SoundFile(path, "w", info.samplerate, info.channels, format="RF64") as out:
        for _ in range(times):
            for block in soundfile.blocks(source, 2**20, dtype="int16"):
                out.write(block)
    return path


def store_session(path):
    from dataclasses import replace

    import numpy as np
    from session_file import write_session

    from annotator.audio.recording import open_recording
    from annotator.formats.session_file import session_path
    from annotator.model.annotation import Annotation, Kind, Segment, Tier, Word
    from annotator.model.session import Diarization
    from annotator.workflow.opening import new_session

    recording, random = open_recording([path]), np.random.default_rng(1)
    count = round(recording.duration_s)
    lengths_s, sure = random.uniform(0.5, 1.4, count), 1 - random.beta(0.6, 9, count)
    lengths_s[-1] = 0.5
    segments = []
    for n in range(count):
        edges = np.linspace(n, round(n + lengths_s[n], 2), 4).round(2).tolist()
        texts = random.choice(WORDS, 3).tolist()
        words = tuple(map(Word, edges[:-1], edges[1:], texts, strict=True))
        segments.append(Segment(n, edges[-1], " ".join(texts), round(sure[n], 3), words=words))
    codes = tuple(Segment(n, n + 8, "reflection") for n in range(5, count - 10, 30))
    tiers = tuple(Tier(name, segments=tuple(segments[n::2])) for n, name in enumerate("AB"))
    annotation = Annotation(recording.duration_s, (*tiers, Tier("Codes", Kind.CODES, codes)))
    session = replace(
        new_session(recording), annotation=annotation, diarization=Diarization(annotation, "0")
    )
    write_session(session, session_path(path.parent, path.stem))


class Run:
    def __init__(self, path, started):
        from annotator.ui.application import start

        self.started = started
        self.app, self.window = start([str(path)])
        sys.excepthook = sys.__excepthook__
        self.window.setGeometry(0, 0, 1920, 1080)
        self.workspace, self.timeline = self.window.workspace, self.window.page.timeline
        self.figures, self.workers_mb = {}, 0.0

    def measure(self, case):
        shown, sound = time.time(), self.window.page.contents.sound
        delays = [0.0]
        while not (sound.summary and sound.summary.filled_fraction):
            delays.append(self.answer_ms(lambda: None, 0.003))
        self.window.page.redraw()
        self.app.processEvents()
        self.figures["first waveform after opening, ms"] = 1000 * (time.time() - shown)
        self.figures["first waveform after the program starts, ms"] = 1000 * (
            time.time() - self.started
        )
        self.figures["longest stall while opening, ms"] = max(delays)
        self.window.activateWindow()
        self.while_working("reading" if case == "stored" else "reading and diarizing")
        usual = self.workspace.recording.duration_s < 3600
        if case == "stored":
            self.answers()
        if case == "stored" and usual:  # measuring a far longer recording takes many minutes
            self.wait(REST_S)
            self.while_working("measuring ahead")
            self.window.commands.trigger("speakers.diarize")
            self.while_working("diarizing again")
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        self.figures["worker processes' own peak, MB"] = self.workers_mb
        peak_mb += self.workers_mb
        self.figures["peak memory, MB" if usual else "peak, MB"] = peak_mb
        self.window.close()
        return self.figures

    def wait(self, seconds):
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop = QEventLoop()
        timer = QTimer(loop, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(loop.quit)
        timer.start(max(int(1000 * seconds), 0))
        loop.exec()

    def answer_ms(self, act, pace_s):
        due = time.perf_counter() + pace_s
        self.wait(pace_s)
        due = min(due, time.perf_counter())
        act()
        self.app.processEvents()
        return 1000 * (time.perf_counter() - due)

    def while_working(self, name):
        """Keep panning for as long as any worker runs."""
        import psutil

        delays, began = [0.0], time.perf_counter()
        while not self.window.tasks.idle:
            delays.append(self.answer_ms(lambda: self.wheel(-1), POINTER_S))
            if len(delays) % 60 == 0:
                workers = psutil.Process().children()
                held_mb = sum(worker.memory_full_info().uss for worker in workers) / 2**20
                self.workers_mb = max(self.workers_mb, held_mb)
        self.figures[f"longest stall while {name}, ms"] = max(delays)
        self.figures[f"time {name} while panning, s"] = time.perf_counter() - began

    def timed(self, name, act, pace_s=POINTER_S):
        delays = sorted(self.answer_ms(lambda n=n: act(n), pace_s) for n in range(EVENTS))
        self.figures[f"{name} p95, ms"] = delays[round(0.95 * EVENTS) - 1]

    def wheel(self, notches, *, zoom=False):
        from PySide6.QtCore import QPoint, QPointF, Qt
        from PySide6.QtGui import QWheelEvent

        keys = Qt.KeyboardModifier.ControlModifier if zoom else Qt.KeyboardModifier.NoModifier
        at, turn = QPointF(800, 200), QPoint(0, 120 * notches)
        state = Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False
        self.app.sendEvent(self.timeline, QWheelEvent(at, at, QPoint(), turn, *state))

    def answers(self):
        from PySide6.QtCore import QPoint, Qt
        from PySide6.QtTest import QTest

        workspace, timeline, left = self.workspace, self.timeline, Qt.MouseButton.LeftButton
        duration_s = workspace.recording.duration_s
        for view_s in (30, 130, 600):
            workspace.set_view(600, 600 + view_s)
            self.timed(f"pan {view_s} s of view", lambda n: self.wheel(-1 if n % 40 < 20 else 1))
        workspace.set_view(0, duration_s)
        self.timed("zoom", lambda n: self.wheel(1 if n % 60 < 30 else -1, zoom=True))

        workspace.set_view(1000, 1030)
        lane = timeline.lanes[0]

        def end_of(number):
            end_s = workspace.annotation.tiers[0].segments[501 + number % 13].end_s
            return QPoint(round(timeline.axis.x(end_s)), lane.top + lane.height // 2)

        QTest.mousePress(timeline, left, pos=(grip := end_of(0)))
        self.timed("drag", lambda n: QTest.mouseMove(timeline, grip + QPoint(n % 30 - 15, 0)))
        QTest.mouseRelease(timeline, left, pos=grip)

        def whole_drag(number):
            to = end_of(number) + QPoint(9 if number // 13 % 2 else -9, 0)
            QTest.mousePress(timeline, left, pos=end_of(number))
            QTest.mouseMove(timeline, to)
            QTest.mouseRelease(timeline, left, pos=to)

        self.timed("end of a drag", whole_drag, 0.1)
        assert len(workspace.history.past) >= EVENTS
        control = Qt.KeyboardModifier.ControlModifier
        self.timed("undo", lambda _: QTest.keyClick(timeline, Qt.Key.Key_Z, control), KEY_S)
        assert len(workspace.history.future) == EVENTS
        self.window.commands.trigger("view.spectrogram")
        self.wait(3)  # until the view and its neighbours are analysed
        self.timed("pan with the spectrogram", lambda n: self.wheel(-1 if n % 40 < 20 else 1))
        self.window.commands.trigger("view.spectrogram")


if __name__ == "__main__":
    sys.exit(main())
