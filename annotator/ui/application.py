"""Starting the Qt application, and putting the window together from its parts."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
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
from annotator.ui import coding, compare, plots, preferences, study, transcript
from annotator.ui.controls import focus_first
from annotator.ui.playback.play_menu import OneVoiceMenu, PlayMenu
from annotator.ui.review.reviewing import Review
from annotator.ui.sharing import sharer
from annotator.ui.shell import bars, file_menu, help_menu, transport, view_menu, welcome
from annotator.ui.shell.actions import Action
from annotator.ui.shell.bars import ToolBar
from annotator.ui.shell.diarizing import DiarizationRunner
from annotator.ui.shell.file_menu import AnnotationExporter
from annotator.ui.shell.menus import MENU_BAR
from annotator.ui.shell.opening import Opener
from annotator.ui.shell.panels import Panel, Place
from annotator.ui.shell.recording_panel import RecordingPanel, warn_of_findings
from annotator.ui.shell.step_bar import StepBar
from annotator.ui.shell.view_menu import apply_look
from annotator.ui.shell.window import Window
from annotator.ui.timeline import edit_menu, select_menu, speakers_menu
from annotator.ui.timeline.segment_list import SegmentList
from annotator.ui.video import picture

SWITCH_INTERVAL_S = 0.0005
"""A busy worker may keep the window waiting this long at each of its many calls into Qt."""
COLLECT_AFTER_OBJECTS = 20_000
FIRST_SIZE = (1440, 860)


def start(paths: list[str]) -> tuple[QApplication, Window]:
    """Return the application and its window, which opens the files once events are handled."""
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
        QTimer.singleShot(0, window.commands["file.open_demo"].trigger)
    elif paths:
        QTimer.singleShot(0, lambda: window.open([Path(path) for path in paths]))
    _report_faults(window)
    _close_on_interrupt(window)
    # A full collection visits every segment and stops all threads, so make them small and rare.
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    return app, window


def _explain_failure(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Exit with a plain message where Qt would abort on a display that it cannot use."""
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
    """Show any uncaught exception as a notice, and keep the window running."""

    def report(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
        traceback.print_tb(at)  # without the message, which may quote a label
        window.report(f"That did not work. {cause_of(error)}")

    sys.excepthook = report


def _close_on_interrupt(window: Window) -> None:
    """Make Ctrl+C in the terminal close the window as its button does, with the work saved."""
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    waker = QTimer(window, interval=300)  # Python only sees a signal while it runs
    waker.timeout.connect(lambda: None)
    waker.start()


def build_window() -> Window:
    """Put the window together. Each part adds its own actions and panels."""
    window = Window()
    opener, diarizer, review = Opener(window), DiarizationRunner(window), Review(window)
    opener.needs_diarizing.connect(diarizer.start)
    exporter = AnnotationExporter(window)
    PlayMenu(window)
    OneVoiceMenu(window)
    clock = transport.install(window)
    picture.install(window)
    sharer.install(window)
    file_menu.install(window, opener)
    select_menu.install(window, review)
    speakers_menu.install(window, diarizer)
    view_menu.install(window, diarizer)
    _install_side_tabs(window, opener, diarizer)
    for part in edit_menu, help_menu, transcript, plots, compare, study, welcome:
        part.install(window)
    for menu in MENU_BAR:
        window.menuBar().addMenu(window.commands.menu(menu))
    bars.fill_status_bar(window)
    window.page.set_toolbar(ToolBar(window, clock))
    window.addToolBar(StepBar(window, review, exporter))
    return window


def _install_side_tabs(window: Window, opener: Opener, diarizer: DiarizationRunner) -> None:
    """Add the Codes, Segments and Recording tabs, and the actions that lead to them."""
    segment_list, side = SegmentList(window), window.panels.places[Place.SIDE]
    coding.install(window)
    segments = window.add_panel("Segments", lambda: segment_list, offered=True)
    segments.built()
    recording = window.add_panel(
        "Recording", lambda: RecordingPanel(window, opener, diarizer), offered=True
    )

    def entering(panel: Panel) -> Callable[[], None]:
        def enter() -> None:
            window.show_panel(panel)
            focus_first(panel)

        return enter

    window.commands.add(
        Action("select.find", "Find a Segment…", entering(segments)),
        Action("select.find_again", "Find the Next Segment", segment_list.find_next),
        Action("speakers.settings", "Recording and Settings", entering(recording), ("Ctrl+,",)),
        Action(
            "view.side_panel",
            "Side Panel",
            lambda: window.panels.put_away(Place.SIDE, not side.put_away),
            ("Ctrl+Shift+B",),
            checked=lambda: not side.put_away,
        ),
    )
    warn_of_findings(window, lambda: window.show_panel(recording))
