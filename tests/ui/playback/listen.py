"""Plays through the real player and prints, as JSON, what its signals said.

Qt connects to a sound server once per process, so the device tests run this as a process of its
own. Arguments: a recording, then a JSON list of [method, arguments...] steps.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer

from annotator.audio.recording import open_recording
from annotator.ui.playback.player import Player
from annotator.ui.playback.rendering import PlaybackSource


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def main():
    app = QCoreApplication([])
    recording = open_recording([Path(sys.argv[1])])
    player = Player(app)
    player.set_recording(recording)
    events = []
    for name in ("position_changed", "playing_changed", "failed"):
        getattr(player, name).connect(lambda value, name=name: events.append([name, value]))

    def until_quiet():
        while player.playing:
            wait(0.02)

    inverted = PlaybackSource(lambda *span: -recording.read(*span)[:1], recording.rate_hz)
    extras = {
        "wait": wait,
        "until_quiet": until_quiet,
        "freeze": time.sleep,
        "play_inverted": lambda *span: player.play(*span, source=inverted),
        "pactl": lambda *arguments: subprocess.run(["pactl", *arguments], check=True),
    }
    for name, *arguments in json.loads(sys.argv[2]):
        (extras.get(name) or getattr(player, name))(*arguments)
    player.close()
    wait(0.2)
    print(json.dumps(events))


if __name__ == "__main__":
    main()
