"""Transcribing in a process of its own, from the cursor onwards, while the window stays usable."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from annotator.errors import AnnotatorError
from annotator.inference.models import MODELS, Model, size_text
from annotator.model.annotation import Annotation, Kind, Segment
from annotator.model.exclusion import with_exclusions
from annotator.model.session import Session
from annotator.processes import Failure, WorkerPool, usable_cores
from annotator.progress import Progress, part
from annotator.transcription import transcriber
from annotator.transcription.choosing import choose, default_model, install_job
from annotator.transcription.languages import LANGUAGES
from annotator.transcription.transcriber import Heard
from annotator.transcription.windows import waiting_s
from annotator.ui import preferences
from annotator.ui.shell.messages import ask
from annotator.ui.shell.window import Window
from annotator.ui.tasks import BackgroundTask
from annotator.workflow.opening import unchanged

FIRST_WINDOWS, LATER_WINDOWS = 2, 8
"""The first round is short, so that there is soon something to read."""


class TranscriptionRunner(QObject):
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._task: BackgroundTask | None = None
        self._heard: list[Heard] = []
        self._undone = 0
        self.language = ""
        """The one that was chosen, or empty to detect it."""
        self.model = default_model()
        self._recall()
        self._workspace.opened.connect(lambda: QTimer.singleShot(0, self, self._resume))
        self._workspace.closing.connect(self._heard.clear)
        self._workspace.changed.connect(self._outlast_undo)

    @property
    def running(self) -> bool:
        return self._task is not None and not (self._task.ended or self._task.cancelled)

    def set_options(self, model: Model, language: str) -> None:
        self.model, self.language = model, language
        preferences.store().setValue("transcription/options", f"{model.name} {language}")
        self.changed.emit()

    def _recall(self) -> None:
        name, _, code = str(preferences.store().value("transcription/options", "")).partition(" ")
        self.model, self.language = MODELS.get(name, self.model), code * (code in LANGUAGES)

    def start(self, again: Callable[[Segment], bool] | None = None) -> None:
        """Transcribe what waits, and the segments chosen to be heard `again`.

        A model that is not here is fetched first, if the user agrees.
        """
        source = None
        if not self.model.is_installed:
            answer = ask(
                self._window,
                "The speech recogniser is not on this computer yet",
                f"It is OpenAI's Whisper “{self.model.name}”, a download of "
                f"{size_text(self.model.size_bytes)} from huggingface.co that is needed once. Your "
                "recordings never leave this computer.",
                ["Download", "Take It from a Folder…"],
            )
            if answer and answer != "Download":
                answer = QFileDialog.getExistingDirectory(self._window, "Choose the model's folder")
                source = Path(answer)
            if not answer:
                return
        if again:
            self._heard.clear()
            waiting = transcriber.to_hear_again(self._workspace.annotation, again)
            self._workspace.edit("Transcribe Again", waiting)
        self._run(self.model, self.language, source)

    @property
    def _unfinished_key(self) -> str:
        return f"transcription/unfinished/{self._workspace.recording.fingerprint}"

    def _resume(self) -> None:
        """Go on with a transcription that closing the recording interrupted."""
        if self._workspace.is_open and not self.running:
            name, _, code = str(preferences.store().value(self._unfinished_key, "")).partition(" ")
            if name in MODELS and MODELS[name].is_installed:
                self._run(MODELS[name], code, None)

    def _run(self, model: Model, language: str, source: Path | None) -> None:
        workspace, tasks, key = self._workspace, self._window.tasks, self._unfinished_key
        recording = workspace.recording
        redacted = self._window.saver.for_export(workspace.session, recording)
        preferences.store().setValue(key, f"{model.name} {language}")

        def work(progress: Progress) -> None:
            excluded, done = redacted()[0].time_of(Kind.EXCLUDED), 0.0

            def exchange(heard: list[Heard]) -> tuple[Annotation, float]:
                def on_window() -> tuple[Annotation, float]:
                    progress(done, transcriber.STEP)  # It raises if the recording has been closed.
                    self._take(heard)
                    return workspace.annotation, workspace.playhead_s

                own, from_s = tasks.on_window_thread(
                    on_window, lambda: progress(done, transcriber.STEP)
                )
                return with_exclusions(own, excluded), from_s

            with WorkerPool(1, yielding=True) as pool:
                if not model.is_installed:
                    step = f"Fetching the speech recogniser ({size_text(model.size_bytes)})"
                    _in_worker(pool, install_job, (model.name, source), progress, step)
                choice, windows = choose(model.name, language), FIRST_WINDOWS
                threads = min(usable_cores(), transcriber.MOST_THREADS)
                annotation, from_s = exchange([])
                while job := transcriber.plan(
                    recording, annotation, choice, windows=windows, threads=threads, from_s=from_s
                ):
                    share = (1 - done) * job.speech_s / waiting_s(annotation)
                    with unchanged(recording):
                        hearing = part(progress, done, done + share)
                        heard = _in_worker(pool, transcriber.hear, job, hearing, transcriber.STEP)
                    done, windows = done + share, LATER_WINDOWS
                    annotation, from_s = exchange(heard)

        def end(problem: AnnotatorError | None = None) -> None:
            if workspace.is_open and workspace.recording is recording:
                preferences.store().remove(key)
            if problem:
                self._window.report(str(problem))
            self.changed.emit()

        def finish(_: None) -> None:
            found = LANGUAGES.get(transcriber.language_of(workspace.annotation))
            self._window.say(f"Transcribed, as {found}." if found else "No words were heard.")
            end()

        # Closing cancels it too. Only a moment later does it show whether the recording has gone.
        cancelled = lambda: QTimer.singleShot(0, self, end)  # noqa: E731
        self._task = tasks.start(transcriber.STEP, work, finish, failed=end, cancelled=cancelled)
        self.changed.emit()

    def _take(self, heard: list[Heard]) -> None:
        self._heard += heard
        self._fill(heard)

    def _fill(self, heard: list[Heard]) -> None:
        def change(session: Session) -> Session:
            return replace(session, annotation=filled)

        before = self._workspace.annotation
        if (filled := transcriber.with_heard(before, heard)) is not before:
            self._workspace.fill_in(change)

    def _outlast_undo(self) -> None:
        """Put the words back after undo or redo has led to a snapshot from before they came."""
        undone, self._undone = self._undone, len(self._workspace.history.future)
        if undone != self._undone:
            self._fill(self._heard)


def _in_worker[Job, Result](
    pool: WorkerPool,
    work: Callable[[Job, Progress], Result],
    job: Job,
    progress: Progress,
    step: str,
) -> Result:
    done = {0: 0.0}

    def report(fractions: Mapping[int, float]) -> None:
        done.update(fractions)
        progress(done[0], step)

    with closing(pool.run(work, {0: job}, report)) as results:
        _, result = next(results)
    if isinstance(result, Failure):
        raise result.error
    return result
