"""The processes that measure voices, which every part of the window shares."""

from PySide6.QtCore import QObject

from annotator.measures.voice.analyser import Analyser
from annotator.ui.jobs import Jobs
from annotator.ui.workspace import Workspace

WORKERS = 2
"""More would be quicker only the first time, and they stay while the recording is open."""


class Analysing(QObject):
    """`analyser` remembers what it measured in the open recording, and goes when that closes."""

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__(workspace)
        self._jobs = jobs
        self.analyser = Analyser(WORKERS, yielding=True)
        workspace.closing.connect(self._renew)

    def _renew(self) -> None:
        old, self.analyser = self.analyser, Analyser(WORKERS, yielding=True)
        self._jobs.start(
            "Stopping", lambda _: old.close(), lambda _: None, quiet=True, outlives_recording=True
        )
