"""Use the built app itself as people will. Worker processes and Qt's plug-ins are what breaks.

    python packaging/check_app.py [SCREENSHOT.png]

The commands are checked on every system, and the window on Linux, on a display and a sound server
of its own: sudo apt-get install xvfb xdotool openbox pulseaudio pulseaudio-utils
"""

import array
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import av
import xlsxwriter
from PIL import ImageGrab

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT.joinpath(
    "dist",
    {
        "linux": "annotator/annotator",
        "win32": "annotator/annotator-cli.exe",
        "darwin": "Annotator.app/Contents/MacOS/annotator-cli",
    }[sys.platform],
)
STEM = "synthetic-demo"
PATIENCE_S = 120


def expect(what, found):
    """Wait until `found()` is true, and return it."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := found()):
        if time.monotonic() > deadline_s:
            sys.exit(f"Failed: {what}")
        time.sleep(0.2)
    print(f"Passed: {what}", flush=True)
    return result


def has_pitch(table):
    if not table.exists():
        return False
    with table.open(encoding="utf-8-sig") as file:
        return len({row["speaker"] for row in csv.DictReader(file) if row["f0_median_hz"]}) == 2


def check_commands(folder):
    def run(*arguments):
        return subprocess.run([PROGRAM, *arguments], cwd=folder, check=True, capture_output=True)

    shutil.copytree(ROOT / "resources" / "demo", folder / "study")
    recording, session = f"study/{STEM}.flac", f"out/{STEM}.session.json"
    run("diarize", recording, "--out", "out")
    scores = run("compare", f"study/{STEM}-truth.TextGrid", session, "--json").stdout
    expect("diarize and compare", lambda: json.loads(scores)["der"] < 0.1)
    run("features", recording, "--annotation", session, "--out", "out", "--jobs", "2")
    expect("features", lambda: has_pitch(folder / "out" / f"{STEM}.segments.csv"))
    run("convert", session, "out/session.eaf")
    run("convert", "out/session.eaf", "out/again.csv")
    expect("convert", (folder / "out" / "again.csv").exists)
    run("separate", recording, "--out", "study")  # where batch must then pass them over
    expect("separate", lambda: len(list(folder.glob("study/*.wav"))) == 2)
    write_video_sound(folder / recording, folder / "study" / "video.mp4")
    write_manifest(folder / "study" / "manifest.xlsx")
    run("batch", "study", "--out", "results", "--jobs", "2")
    expect("batch, with MP4 and XLSX", lambda: has_pitch(folder / "results" / "study.turns.csv"))
    (folder / "results" / "video.turns.csv").unlink()
    run("batch", "study", "--out", "results", "--jobs", "2")  # its one job starts workers too
    expect("batch, resumed", lambda: has_pitch(folder / "results" / "video.turns.csv"))


def write_video_sound(source, target):
    with av.open(source) as reading, av.open(target, "w") as writing:
        stream = writing.add_stream("aac", rate=48_000, layout="stereo")
        for frame in [*reading.decode(audio=0), None]:
            writing.mux(stream.encode(frame))


def write_manifest(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["file", STEM, "video"])
        sheet.write_column(0, 1, ["dyad", "D1", "D1"])


def check_window(folder, screenshot):
    environment = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "LANG": "C.UTF-8"}
    environment["PATH"] = os.defpath

    def start(*command, **options):
        process = running.enter_context(subprocess.Popen(command, env=environment, **options))
        running.callback(process.terminate)
        return process

    def tool(*command):
        return subprocess.run(command, env=environment, capture_output=True).stdout

    with ExitStack() as running:
        screen = ["-screen", "0", "1440x900x24", "-nolisten", "tcp"]
        display = start("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE)
        environment["DISPLAY"] = f":{int(display.stdout.readline())}"
        environment["PULSE_SERVER"] = f"unix:{folder / 'sound'}"
        start("openbox", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        listening = f"module-native-protocol-unix socket={folder / 'sound'}"
        modules = ["-L", "module-null-sink sink_name=ear", "-L", listening]
        start("pulseaudio", "-n", "--exit-idle-time=-1", *modules, stderr=subprocess.DEVNULL)
        expect("a sound server runs", lambda: tool("pactl", "list", "short", "sinks"))

        app, demo = start(PROGRAM, "demo"), folder / "Annotator demo"
        expect("the window opens the demo", lambda: tool("xdotool", "search", "--name", STEM))
        session = demo / f"{STEM}.session.json"
        expect("it diarizes", lambda: session.exists() and b"Speaker 2" in session.read_bytes())

        listener = ["parec", "--device=ear.monitor", "--format=s16ne", "--latency-msec=50"]
        heard = start(*listener, stdout=subprocess.PIPE).stdout
        tool("xdotool", "key", "alt+Right", "Tab")
        expect("it plays", lambda: max(array.array("h", heard.read(2**16))) > 1000)

        tool("xdotool", "key", "ctrl+shift+e")
        dialog = ["xdotool", "search", "--onlyvisible", "--name", "feature tables"]
        expect("it asks where to export", lambda: tool(*dialog))
        tool(*dialog, "windowactivate", "--sync", "key", "--window", "0", "Return")
        expect("it exports features", lambda: has_pitch(demo / f"{STEM}.segments.csv"))

        tool("xdotool", "key", "ctrl+p")
        dialog[-1] = "report"
        expect("it asks where to save the report", lambda: tool(*dialog))
        tool(*dialog, "windowactivate", "--sync", "key", "--window", "0", "Return")
        expect("it saves the report", (demo / f"{STEM}.report.pdf").exists)

        if screenshot:
            ImageGrab.grab(xdisplay=environment["DISPLAY"]).save(screenshot)
        tool("xdotool", "key", "ctrl+q")
        expect("it closes", lambda: app.poll() == 0)


def main(screenshot=None):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            check_commands(Path(scratch))
        except subprocess.CalledProcessError as error:
            sys.exit(f"Failed: {error.cmd[1]}\n{error.stderr.decode(errors='replace')}")
        if sys.platform == "linux":
            check_window(Path(scratch), screenshot)


if __name__ == "__main__":
    main(*sys.argv[1:])
