"""Opening a recording or a session, and keeping what is open saved."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from annotator.audio.decode.readers import open_file
from annotator.audio.quality.check import RecordingCheck
from annotator.audio.recording import Recording
from annotator.audio.sync.arrangement import UnknownArrangement
from annotator.errors import AnnotatorError
from annotator.formats.session_file import is_session
from annotator.model.edits import lanes
from annotator.model.session import Session
from annotator.model.settings import Files
from annotator.progress import Progress
from annotator.ui import preferences
from annotator.ui.shell.messages import ask
from annotator.ui.shell.window import Window
from annotator.ui.tasks import BackgroundTask
from annotator.workflow.demo import demo_recording
from annotator.workflow.opening import check_channels, new_session, open_checked
from annotator.workflow.questions import FILES, Choice, Question, arrangement

type Opened = tuple[Recording, RecordingCheck]
DEMO_REMARK = "This is a demo: both voices are synthetic, and the dialogue is invented."


class Opener(QObject):
    """Opens what the user chose, in a worker, and passes every change on to the saver."""

    needs_diarizing = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._task: BackgroundTask | None = None
        self._channels: tuple[int, ...] | None = None
        """The choice that the open recording was narrowed to."""
        # Queued, so that a drop ends before any question is asked.
        window.open_requested.connect(self._open_requested, Qt.ConnectionType.QueuedConnection)
        window.workspace.changed.connect(self._keep)
        window.saver.replaced.connect(
            lambda session: window.workspace.edit("Take the Other Version", session)
        )

    def open(
        self,
        paths: Sequence[Path],
        *,
        blind: bool = False,
        demo: bool = False,
        files: Files | None = None,
        afresh: bool = False,
    ) -> None:
        """Open a recording or session. `blind` opens empty lanes that are saved apart from it."""
        if self._task:
            self._task.cancel()

        def read_through(progress: Progress) -> None:
            """Index any compressed file now, with progress and Cancel, and not in the search."""
            for path in paths:
                if not is_session(path):
                    open_file(path, progress)

        self._task = self._window.tasks.start(
            f"Opening {paths[0].name}",
            read_through,
            lambda _: self._window.commands.attempt(
                lambda: self._open(paths, blind, demo, files, afresh)
            ),
            outlives_recording=True,
        )

    def _open(
        self, paths: Sequence[Path], blind: bool, demo: bool, files: Files | None, afresh: bool
    ) -> None:
        window = self._window
        opening = window.saver.prepare(paths, afresh=afresh or demo, blind=blind)
        if opening is None:
            return
        stored, remark = opening.session, DEMO_REMARK if demo else ""
        if blind:
            remark = (
                f"This coding is saved as {opening.store.paths.path.name}, and feeds no study. "
                "Compare or import it from the recording's own session."
            )

        def work(progress: Progress) -> tuple[Opened, Session]:
            channels = stored.channels if stored else None
            opened = open_checked(
                opening.paths, files=files, session=stored, channels=channels, progress=progress
            )
            session = stored or new_session(opened[0])
            fresh = not session.annotation.tiers
            return opened, lanes.emptied(session) if blind and fresh else session

        def show(result: tuple[Opened, Session]) -> None:
            (recording, check), session = result
            window.notices.dismiss_all()
            if not window.saver.begin():
                return
            self._channels = session.channels
            self._workspace.open(recording, window.saver.for_window(session), check)
            preferences.remember([opening.store.paths.path] if blind else paths)
            if remark:
                window.notices.post("opening", remark)
            if session.diarization is None and not session.annotation.tiers:
                self.needs_diarizing.emit()

        def fail(error: AnnotatorError) -> None:
            window.saver.abandon()
            if not isinstance(error, UnknownArrangement):
                window.report(str(error))
            elif answer := self._ask(arrangement(error.cause, may_be_parts=error.may_be_parts)):
                self.open(paths, blind=blind, files=answer, afresh=stored is not None)

        self._task = window.tasks.start(
            f"Opening {opening.paths[0].name}",
            work,
            show,
            failed=fail,
            cancelled=window.saver.abandon,
            outlives_recording=True,
        )

    def open_demo(self) -> None:
        self.open([demo_recording()], demo=True)

    def rearrange(self) -> None:
        """Ask how the files belong together, and start again on them."""
        paths = self._workspace.recording.paths
        question = arrangement("The session starts again. Corrections are kept under another name.")
        if (answer := self._ask(question)) and self._window.close_recording():
            self.open(paths, files=answer, afresh=True)

    def choose_channels(self, channels: tuple[int, ...] | None) -> None:
        """Use these channels, or every usable one, and find the speakers in them."""
        self._reopen(channels, chosen=True)

    def _open_requested(self, paths: list[Path]) -> None:
        kind = "" if paths[0].is_dir() else paths[0].suffix.lower() or None
        importer = (
            None if kind is None or is_session(paths[0]) else self._window.importers.get(kind)
        )
        self._window.commands.attempt(lambda: (importer or self.open)(paths))

    def _ask(self, question: Question) -> Files | None:
        """Ask how the files belong together, with no default, since no answer is a safe one."""
        answer = ask(self._window, question.title, question.text, question.choices, default=False)
        return FILES[Choice(answer)] if answer else None

    def _keep(self) -> None:
        session = self._workspace.session
        self._window.saver.keep(session)
        if session.channels != self._channels:  # undo and redo step through the choice too
            self._reopen(session.channels, chosen=False)

    def _reopen(self, channels: tuple[int, ...] | None, *, chosen: bool) -> None:
        workspace, recording = self._workspace, self._workspace.recording

        def use(opened: Opened) -> None:
            self._channels = channels
            if chosen:
                workspace.edit("Choose Channels", replace(workspace.session, channels=channels))
            workspace.reopen(*opened)
            if chosen and workspace.session.diarization:
                self.needs_diarizing.emit()

        self._window.tasks.start(
            "Changing the channels",
            lambda progress: check_channels(recording, channels, progress=progress),
            use,
        )
