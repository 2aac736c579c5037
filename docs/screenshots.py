"""Take the README's screenshot and the guide's pictures from the real window, on the demo.

xvfb-run -s "-screen 0 2800x1600x24" python docs/screenshots.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile
from PySide6.QtCore import QEventLoop, QPoint, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter

from annotator.bundled import resource
from annotator.formats.script import read_script
from annotator.model.edits import codes, segments
from annotator.transcription.laying import lay
from annotator.ui.application import start
from annotator.ui.review.asking import QuestionCard
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.panels import Place
from annotator.ui.study.organiser import Organiser
from annotator.ui.study.screen import StudyScreen
from annotator.ui.theme import LIGHT
from annotator.ui.workspace import Selection

DOCS = Path(__file__).resolve().parent
GUIDE = DOCS.parent / "resources" / "guide"
GUIDE_WIDTH = 860


def settle(window):
    """Wait until no worker has run for two moments in a row."""
    quiet = 0
    while quiet < 2:
        loop = QEventLoop()
        QTimer.singleShot(150, loop.quit)
        loop.exec()
        window.repaint()  # drawing is what asks for the spectrogram
        quiet = quiet + 1 if window.tasks.idle else 0


def illustrate(window, name, widget):
    """At both densities: Qt picks the @2x file on a dense screen."""
    settle(window)
    picture = widget.grab().toImage()
    with QPainter(picture) as painter:
        painter.setPen(QColor(LIGHT.wave))
        painter.drawRect(QRectF(QPoint(), picture.deviceIndependentSize()))
    width = min(picture.width() // 2, GUIDE_WIDTH)
    for suffix, scale in (("", 1), ("@2x", 2)):
        scaled = picture.scaledToWidth(width * scale, Qt.TransformationMode.SmoothTransformation)
        scaled.save(str(GUIDE / f"{name}{suffix}.png"), quality=0)


def add_words(workspace, home):
    """Place the demo's own script on its segments, which needs no recogniser."""
    truth, script = resource("demo") / "synthetic-demo-truth.TextGrid", home / "script.vtt"
    subprocess.run([sys.executable, "-m", "annotator", "convert", truth, script], check=True)
    workspace.edit("Add a Transcript", lay(workspace.annotation, read_script(script))[0])


def add_coding(window):
    workspace, commands = window.workspace, window.commands
    window.saver.person = ""
    commands.trigger("codes.example")
    workspace.edit("Check", segments.check(workspace.annotation, [(0, 0), (0, 1), (1, 0), (1, 1)]))
    for span, code in ((1, 4.1), 4), ((31.4, 36.4), 4), ((45.4, 48.5), 3), ((15.5, 18.6), 3):
        workspace.select(Selection(span))
        commands.trigger(f"codes.apply.{code}")
    scale = workspace.session.scales[0]
    rated = codes.rate(workspace.annotation, scale.name, (0, workspace.annotation.end_s), 4)
    workspace.edit("Rate", rated)


def photograph_session(window, home):
    workspace, commands = window.workspace, window.commands
    workspace.play_requested.disconnect()
    window.resize(1280, 700)
    settle(window)
    window.notices.dismiss_all()
    illustrate(window, "window", window)

    commands.trigger("speakers.name")
    naming = window.findChild(NamingDialog)
    illustrate(window, "naming", naming)
    for field, name in zip(naming.fields.values(), ("Client", "Therapist"), strict=True):
        field.setText(name)
    naming.accept()

    commands.trigger("review.start")
    card = window.findChild(QuestionCard)
    while card.isVisible() and "too" not in card.question.text():
        commands.trigger("review.skip")
    illustrate(window, "review", window.page.timeline)
    commands.trigger("select.escape")

    add_words(workspace, home)
    add_coding(window)
    workspace.set_view(0, 30)
    window.notices.dismiss_all()
    window.statusBar().clearMessage()
    illustrate(window, "codes", window)
    window.resize(1366, 768)
    settle(window)
    window.grab().save(str(DOCS / "screenshot.png"), quality=0)

    commands.trigger("plots.show")
    commands.trigger("view.enlarge")
    illustrate(window, "plots", window.panels.places[Place.MAIN])
    window.close_recording()


def photograph_study(window, home):
    """Cut the demo into the sessions of two clients, one with a file for each microphone."""
    sound, rate = soundfile.read(resource("demo") / "synthetic-demo.flac")
    for client in "AB":
        (home / "Pilot study" / f"Client {client}").mkdir(parents=True)
    for number in range(1, 7):
        part = sound[(number - 1) * 8 * rate :][: 45 * rate]
        if number <= 4:
            soundfile.write(home / f"Pilot study/Client A/session {number}.wav", part, rate)
        for channel, role in enumerate(("client", "therapist") if number > 4 else ()):
            name = f"Pilot study/Client B/session {number - 4} {role}.wav"
            soundfile.write(home / name, part[:, channel], rate)
    window.resize(1200, 600)
    window.open([home / "Pilot study"])
    settle(window)
    screen = window.findChild(StudyScreen)
    screen.next.click()
    illustrate(window, "pairing", organiser := window.findChild(Organiser))
    organiser.accept()
    settle(window)
    screen.speakers.setText("Client, Therapist")
    screen.next.click()
    illustrate(window, "study", screen)


def main():
    with tempfile.TemporaryDirectory() as home:
        for variable in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[variable] = home
        os.environ["QT_SCALE_FACTOR"] = "2"
        _, window = start(["demo"])
        try:
            photograph_session(window, Path(home))
            photograph_study(window, Path(home))
        finally:
            window.close()


if __name__ == "__main__":
    main()
