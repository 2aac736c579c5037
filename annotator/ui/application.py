"""The Qt application: its name, its look, and how it shares the interpreter with workers."""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import (
    QByteArray,
    QLoggingCategory,
    QMessageLogContext,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from annotator.bundled import resource
from annotator.errors import cause_of
from annotator.ui import preferences
from annotator.ui.assembly import build_window
from annotator.ui.look import apply_look
from annotator.ui.window import Window

SWITCH_INTERVAL_S = 0.0005
"""A busy worker may keep the window waiting this long at each of its many calls into Qt."""
COLLECT_AFTER_OBJECTS = 20_000
FIRST_SIZE = (1440, 860)


def start(paths: list[str]) -> tuple[QApplication, Window]:
    """The application and its window, which opens the files once events are handled."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    # Sharing out each small image among threads costs more than it saves, most of all when busy.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    qInstallMessageHandler(_explain_failure)
    app = QApplication(["annotator"])
    qInstallMessageHandler(None)
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")  # the window says why sound fails
    app.setApplicationName("annotator")
    app.setDesktopFileName("annotator")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    app.setStyle("Fusion")
    apply_look()
    window = build_window()
    _restore_size(window)
    window.show()
    if paths == ["demo"]:
        QTimer.singleShot(0, window.commands.find("Open the Demo").trigger)
    elif paths:
        QTimer.singleShot(0, lambda: window.open([Path(path) for path in paths]))
    _report_faults(window)
    _close_on_interrupt(window)
    # A full collection visits every segment and stops all threads, so make them small and rare.
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    return app, window


def _explain_failure(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """In place of the abort with which Qt meets a display that it cannot use."""
    if kind == QtMsgType.QtFatalMsg:
        print(
            "annotator: Cannot open the window on this display. "
            "The commands in `annotator --help` work without one.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)


def _restore_size(window: Window) -> None:
    saved = preferences.store().value("geometry")
    if not (isinstance(saved, QByteArray) and window.restoreGeometry(saved)):
        screen = window.screen().availableGeometry()
        window.resize(min(FIRST_SIZE[0], screen.width()), min(FIRST_SIZE[1], screen.height() - 30))


def _report_faults(window: Window) -> None:
    def report(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
        traceback.print_tb(at)  # without the message, which may quote a label
        window.report(f"That did not work. {cause_of(error)}")

    sys.excepthook = report


def _close_on_interrupt(window: Window) -> None:
    """Ctrl+C in the terminal closes the window as its own button does, with the work saved."""
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    waker = QTimer(window, interval=300)  # Python only sees a signal while it runs
    waker.timeout.connect(lambda: None)
    waker.start()
