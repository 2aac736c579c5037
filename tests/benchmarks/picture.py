"""How closely the picture follows the sound, and how quickly the window answers while it shows.

    xvfb-run -s "-screen 0 1920x1080x24" python -m tests.benchmarks.picture VIDEO.mp4

The video is attached to a ramp, whose every sample says what time it is. A private PulseAudio
server plays that, and another process notes when each sample comes out. Each painted frame is
compared with what was being heard for as long as the frame stayed. It needs pulseaudio and parec.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

RATE_HZ = 48000
PLAY_S = 5
SEEKS = 40
EVENTS = 120
RAMP_S = 4096
"""The time at which the ramp would reach full scale."""
EAR = """
import subprocess, sys, time, struct
command = "parec -d room.monitor --format=float32le --rate=48000 --channels=1 --latency-msec=4"
with subprocess.Popen(command.split(), stdout=subprocess.PIPE, bufsize=0) as sound:
    while block := sound.stdout.read(2**16):
        print(time.monotonic(), *struct.unpack("f", block[-4:]), flush=True)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", type=Path)
    parser.add_argument("--parts", default="sync,seeks,answers")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        places = "HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"
        os.environ.update(dict.fromkeys(places, folder), PULSE_SERVER=f"unix:{folder}/socket")
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={folder}/no-bus"
        server = [
            *("pulseaudio", "-n", "--exit-idle-time=60", "--realtime=no", "--use-pid-file=no"),
            f"--load=module-null-sink sink_name=room format=float32le rate={RATE_HZ} norewinds=1",
            f"--load=module-native-protocol-unix socket={folder}/socket auth-anonymous=1",
        ]
        with subprocess.Popen(server, stderr=subprocess.DEVNULL) as pulse:
            try:
                time.sleep(1)
                with Path(folder, "heard").open("w") as heard:
                    ear = [sys.executable, "-c", EAR]
                    subprocess.Popen(ear, stdout=heard, stderr=subprocess.DEVNULL)
                run = Run(args.video.absolute(), Path(folder))
                for part in args.parts.split(","):
                    getattr(run, part)()
                run.window.close()
            finally:
                pulse.terminate()


class Run:
    def __init__(self, video, folder):
        from annotator.audio.decode.readers import open_file
        from annotator.audio.recording import open_recording
        from annotator.model.annotation import Annotation, Segment, Tier
        from annotator.model.clock import ClockPiece
        from annotator.model.session import Camera
        from annotator.progress import silent
        from annotator.storage.identity import describe
        from annotator.ui.application import start
        from annotator.ui.video.picture import Picture
        from annotator.workflow.opening import new_session

        source, self.folder = open_file(video, silent), folder
        self.length_s = length_s = int(source.duration_s)
        with soundfile.SoundFile(folder / "ramp.wav", "w", RATE_HZ, 1, "FLOAT") as ramp:
            for second in range(length_s):
                ramp.write((second + np.arange(RATE_HZ) / RATE_HZ) / RAMP_S)
        recording = open_recording([folder / "ramp.wav"])
        text = "and then I said that it was"
        tiers = tuple(
            Tier(
                name, segments=tuple(Segment(s, s + 1.8, text) for s in range(at, length_s - 2, 4))
            )
            for at, name in ((0, "Client"), (2, "Therapist"))
        )
        camera = Camera(describe(video, source.fingerprint()), (ClockPiece(0, length_s, 0, 0),))
        session = new_session(recording)
        session = replace(session, annotation=Annotation(length_s, tiers), cameras=(camera,))
        self.app, self.window = start([])
        sys.excepthook = sys.__excepthook__
        self.window.setGeometry(self.window.screen().geometry())
        self.workspace, self.picture = self.window.workspace, self.window.findChild(Picture)
        self.workspace.open(recording, session)
        while not (self.window.tasks.idle and self.picture.view.image):
            self.wait(0.1)
        self.feed = self.picture._feed
        self.period_s = 1 / self.feed.footage[0].frame_rate_hz
        self.painted = [(time.monotonic(), 0.0)]
        self._note_painting(self.picture.view)
        print(f"The picture has {self.picture.view.room} pixels.")

    def _note_painting(self, view):
        paint, display, starts_s = view.paintEvent, view.display, [0.0]

        def displayed(image, remark=""):
            starts_s.extend(each.start_s for each in self.feed._stills if each.image is image)
            display(image, remark)

        def painted(event):
            paint(event)
            self.painted.append((time.monotonic(), starts_s[-1]))

        view.display, view.paintEvent = displayed, painted

    def wait(self, seconds):
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop = QEventLoop()
        timer = QTimer(loop, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(loop.quit)
        timer.start(round(1000 * seconds))
        loop.exec()

    def sync(self):
        from annotator.ui.playback.player import SPEEDS

        print("Frames by which the picture leads the sound: least, median, most; within two")
        player, random = self.window.player, np.random.default_rng(0)
        for speed in SPEEDS:
            player.set_speed(speed)
            self.workspace.seek(start_s := random.uniform(1, self.length_s - 2 * PLAY_S - 2))
            self.wait(0.6)
            self.compare(f"{speed:g}×", lambda s=start_s: self.workspace.play(s, self.length_s))
        player.set_speed(1)
        self.workspace.play(1, self.length_s)
        self.wait(0.5)
        self.compare("from 0.2 s after a seek", lambda: self.workspace.seek(start_s), after_s=0.2)
        player.set_loop(True)
        self.compare("in a loop", lambda: self.workspace.play(start_s, start_s + 1.3))
        player.set_loop(False)

    def compare(self, name, begin, after_s=0.0):
        began = time.monotonic()
        begin()
        self.wait(PLAY_S)
        ended = time.monotonic()
        self.window.player.stop()
        self.wait(0.3)
        lines = (self.folder / "heard").read_text().splitlines()[:-1]
        when, level = np.array([line.split() for line in lines], float).T
        sounding = (when > began + after_s) & (when < ended) & (level > 0.5 / RAMP_S)
        painted_at, start_s = np.array(self.painted).T
        shown_s = start_s[np.searchsorted(painted_at, when[sounding]) - 1]
        lead = np.round(shown_s / self.period_s) - level[sounding] * RAMP_S // self.period_s
        if self.window.player.loop:  # Its last frame is next to its first.
            start_s, end_s = self.window.player.span
            lap = round((end_s - start_s) / self.period_s)
            lead -= lap * np.round(lead / lap)
        least, median, most = np.quantile(lead, [0, 0.5, 1])
        print(f"  {name:26}{least:5.0f}{median:5.0f}{most:5.0f}{np.mean(abs(lead) <= 2):8.1%}")

    def seeks(self):
        rows = []
        for time_s in np.random.default_rng(1).uniform(0, self.length_s, SEEKS).round(3):
            began, used, first = time.monotonic(), time.process_time(), len(self.painted)
            self.workspace.seek(time_s)
            while not -1e-3 < time_s - self.painted[-1][1] < self.period_s:
                self.wait(0.002)
            near = next(at for at, s in self.painted[first - 1 :] if -1e-3 < time_s - s < 11)
            rows.append((near - began, self.painted[-1][0] - began, time.process_time() - used))
            self.wait(0.4)
        print("A seek, in ms: median, slowest")
        names = "to a picture near it", "to the very frame", "processor time, on all cores"
        for name, values in zip(names, 1000 * np.array(rows).T, strict=True):
            print(f"  {name:30}{np.median(values):6.0f}{values.max():6.0f}")

    def answers(self):
        from annotator.model.edits import segments

        workspace = self.workspace
        acts = {
            "pan": lambda n: workspace.scroll(0.02 if n % 40 < 20 else -0.02),
            "zoom": lambda n: workspace.zoom(1.1 if n % 40 < 20 else 1 / 1.1, 20),
            "edit": lambda n: (
                workspace.undo()
                if n % 2
                else workspace.edit("Add", segments.add(workspace.annotation, 0, (22, 23)))
            ),
        }
        print("The 95th percentile of an answer, in ms: elapsed, and on the window's thread")
        for state in "playing with the picture", "playing without it":
            for name, act in acts.items():
                workspace.set_view(5, 35)
                workspace.play(10, self.length_s)
                rows = []
                for number in range(EVENTS):
                    self.wait(1 / 60)
                    began, used = time.monotonic(), time.thread_time()
                    act(number)
                    self.app.processEvents()
                    rows.append((time.monotonic() - began, time.thread_time() - used))
                elapsed, used = 1000 * np.quantile(rows, 0.95, axis=0)
                print(f"  {name + ', ' + state:34}{elapsed:6.1f}{used:6.1f}")
            self.window.commands.trigger("video.show")


if __name__ == "__main__":
    main()
