"""Finding the speakers in a worker, while the window stays usable."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from annotator.diarization.merge import Detection, adopt, named
from annotator.model.session import Session
from annotator.progress import Progress
from annotator.ui.shell.window import Window
from annotator.ui.tasks import BackgroundTask
from annotator.workflow.opening import unchanged


class DiarizationRunner(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._task: BackgroundTask | None = None
        window.workspace.closing.connect(lambda: window.page.contents.set_detection(None))

    @property
    def running(self) -> bool:
        return self._task in self._window.tasks.shown

    def start(self) -> None:
        """Diarize, keeping the user's corrections, including those that they make meanwhile."""
        if self._window.saver.blind:
            self._window.report(
                "Speakers are never found automatically while you mark them blind. "
                "For that, use File > Open."
            )
            return
        check = self._workspace.check
        self._run("Finding the speakers" if check.spatial else "Finding the speech", self._adopt)

    def show_activity(self) -> None:
        """Work out the probabilities, which are not saved, and leave the segments alone."""
        if not self.running and self._window.page.contents.detection is None:
            self._run("Working out the probabilities", self._window.page.contents.set_detection)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _run(self, title: str, done: Callable[[Any], None]) -> None:
        recording, session = self._workspace.recording, self._workspace.session

        def work(progress: Progress) -> Detection:
            from annotator.diarization.diarizer import detect

            with unchanged(recording):
                return named(detect(recording, session, progress=progress), session)

        self.cancel()
        self._task = self._window.tasks.start(title, work, done)

    def _adopt(self, detection: Detection) -> None:
        """Merge the result into the session, and again if that changed in the meantime."""

        workspace, basis = self._workspace, self._workspace.session

        def show(session: Session) -> None:
            if workspace.session is not basis:
                self._adopt(detection)
                return
            self._window.page.contents.set_detection(detection)
            if basis.annotation.tiers or workspace.history.past:
                workspace.edit("Find Speakers", session)
            else:
                workspace.start_from(session)
            self._window.say("Done. Your corrections were kept." if basis.corrected else "")

        self._task = self._window.tasks.start("Finishing", lambda _: adopt(basis, detection), show)
