"""Take the README's screenshot and the guide's pictures from the real window, on the demo.

xvfb-run -s "-screen 0 2800x1600x24" python docs/screenshots.py
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter

from annotator.model.edits import segments
from annotator.ui.application import start
from annotator.ui.coding.codes import EXAMPLES, apply_code, use_codebook
from annotator.ui.review.naming import NamingDialog
from annotator.ui.shell.step_bar import StepBar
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


def illustrate(window, name, widget, area=None):
    """At both densities: Qt picks the @2x file on a dense screen."""
    settle(window)
    picture = (widget.grab(area) if area else widget.grab()).toImage()
    with QPainter(picture) as painter:
        painter.setPen(QColor(LIGHT.wave))
        painter.drawRect(QRectF(QPoint(), picture.deviceIndependentSize()))
    width = min(picture.width() // 2, GUIDE_WIDTH)
    for suffix, scale in (("", 1), ("@2x", 2)):
        scaled = picture.scaledToWidth(width * scale, Qt.TransformationMode.SmoothTransformation)
        scaled.save(str(GUIDE / f"{name}{suffix}.png"), quality=0)


def lanes_area(window):
    timeline = window.page.timeline
    settle(window)
    top = timeline.mapTo(window.page, QPoint(0, timeline.lanes[0].top)).y()
    return QRect(0, top, window.page.width(), window.page.height() - top)


def photograph(window):
    workspace, commands = window.workspace, window.commands
    workspace.play_requested.disconnect()
    window.resize(1100, 600)
    settle(window)
    window.notices.dismiss_all()
    illustrate(window, "window", window)

    commands.trigger("speakers.name")
    naming = window.findChild(NamingDialog)
    illustrate(window, "naming", naming)
    for field, name in zip(naming.fields.values(), ("Client", "Therapist"), strict=True):
        field.setText(name)
    naming.accept()

    commands.trigger("view.side_panel")
    window.resize(1100, 520)
    commands.trigger("review.start")
    settle(window)
    top = window.findChild(StepBar).y()
    illustrate(window, "review", window, QRect(0, top, window.width(), window.height() - top))
    commands.trigger("select.escape")

    use_codebook(window, EXAMPLES, "Use Example Codes")
    workspace.set_view(0, 30)
    workspace.edit("Check", segments.check(workspace.annotation, [(0, 0), (0, 1), (1, 0), (1, 1)]))
    for span, code in (((1, 4.1), "question"), ((15.5, 18.6), "reflection")):
        workspace.select(Selection(span))
        apply_code(window, next(each for each in EXAMPLES if each.name == code))
    workspace.select(Selection.of(workspace.annotation, [(0, 2)]))
    window.resize(GUIDE_WIDTH, 640)
    illustrate(window, "codes", window.page, lanes_area(window))

    commands.trigger("view.side_panel")
    commands.trigger("view.spectrogram")
    window.resize(1366, 768)
    window.statusBar().clearMessage()
    settle(window)
    window.grab().save(str(DOCS / "screenshot.png"), quality=0)


def main():
    with tempfile.TemporaryDirectory() as home:
        for variable in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[variable] = home
        os.environ["QT_SCALE_FACTOR"] = "2"
        _, window = start(["demo"])
        try:
            photograph(window)
        finally:
            window.close()


if __name__ == "__main__":
    main()
