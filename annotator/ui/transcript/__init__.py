"""The transcript in the window: making it, reading, correcting, searching and exporting it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from annotator.errors import AnnotatorError
from annotator.formats.script import SUFFIXES, read_script
from annotator.formats.transcript_files import TRANSCRIPT_FORMATS, TranscriptFormat
from annotator.model.annotation import SPEECH, Annotation
from annotator.model.transcript import has_transcript
from annotator.safe_write import write_bytes
from annotator.transcription.laying import lay
from annotator.transcription.windows import waiting
from annotator.ui.controls import column, label, ok_and_cancel
from annotator.ui.shell.actions import Action
from annotator.ui.shell.messages import ask_save_path, file_filter
from annotator.ui.shell.panels import Place
from annotator.ui.shell.window import Window
from annotator.ui.transcript import reading
from annotator.ui.transcript.correcting import selected_text, split_before
from annotator.ui.transcript.pane import Options, TranscriptPane
from annotator.ui.transcript.running import TranscriptionRunner


def install(window: Window) -> None:
    workspace, runner = window.workspace, TranscriptionRunner(window)
    panel = window.add_panel(
        "Transcript", lambda: TranscriptPane(window, runner), Place.MAIN, offered=True
    )

    def pane() -> TranscriptPane:
        window.show_panel(panel)
        shown = panel.built()
        assert isinstance(shown, TranscriptPane)
        shown.view.refresh()
        return shown

    def has_speech() -> bool:
        return any(tier.segments for tier in workspace.annotation.tiers if tier.kind in SPEECH)

    known: dict[bool, Annotation] = {}

    def has_words() -> bool:
        """Look once for each annotation, since every change of the selection asks again."""
        if not any(each is workspace.annotation for each in known.values()):
            known.clear()
            known[has_transcript(workspace.annotation)] = workspace.annotation
        return True in known

    def idle() -> bool:
        return has_speech() and not runner.running

    def make() -> None:
        pane()
        if waiting(workspace.annotation):
            runner.start()
        else:
            _transcribe_again(window, runner)

    def find() -> None:
        """Search the words or, in a session without any, the list of segments."""
        pane().start_search() if has_words() else window.commands.trigger("select.find")

    def find_again() -> None:
        searching = isinstance(panel.content, TranscriptPane) and panel.content.box.text()
        pane().hits.step() if searching else window.commands.trigger("select.find_again")

    def word_at_cursor() -> reading.Place:
        if not (places := pane().view.places_at(workspace.selection.span[0])):
            raise AnnotatorError("First click a word, or put the cursor in someone's speech.")
        return places[0]

    window.commands.add(
        Action("transcript.show", "Show the Transcript", pane),
        Action("transcript.make", "Transcribe", make, enabled=idle),
        Action(
            "transcript.again",
            "Transcribe Again…",
            partial(_transcribe_again, window, runner),
            enabled=lambda: idle() and has_words(),
        ),
        Action("transcript.lay", "Add an Existing Transcript…", partial(_lay, window), (), idle),
        Action("transcript.find", "Find…", find, ("Ctrl+F",)),
        Action("transcript.find_again", "Find Again", find_again, ("Ctrl+G",)),
        Action(
            "transcript.correct",
            "Correct the Text",
            lambda: pane().editor.start(word_at_cursor()),
            ("Shift+F2",),
            has_words,
        ),
        Action(
            "transcript.split",
            "Split Before the Word",
            lambda: split_before(window, pane().view, word_at_cursor()),
            enabled=has_words,
        ),
        Action(
            "transcript.copy",
            "Copy the Selected Words",
            lambda: QApplication.clipboard().setText(selected_text(pane().view, window)),
            ("Ctrl+C",),
            lambda: not workspace.selection.is_cursor and has_words(),
        ),
    )
    window.commands.set_family(
        "export.transcript.*",
        [
            Action(
                f"export.transcript.{form.ending.rpartition('.')[2]}",
                f"Transcript as {form.name}…",
                partial(_export, window, form),
                enabled=has_words,
            )
            for form in TRANSCRIPT_FORMATS
        ],
    )
    runner.changed.connect(window.commands.refresh)


def _transcribe_again(window: Window, runner: TranscriptionRunner) -> None:
    selection = window.workspace.selection
    start_s, end_s = (0.0, float("inf")) if selection.is_cursor else selection.span
    what = "The whole recording" if selection.is_cursor else "The selected speech"
    dialog = QDialog(window)
    dialog.setWindowTitle("Transcribe Again")
    note = label(f"{what} is transcribed again. Text that a person wrote or corrected stays.")
    dialog.setLayout(column(note, Options(runner), ok_and_cancel(dialog), margin=16, spacing=12))
    accepted = dialog.exec()
    dialog.deleteLater()
    if accepted:
        runner.start(lambda segment: segment.start_s < end_s and start_s < segment.end_s)


def _lay(window: Window) -> None:
    workspace = window.workspace
    kinds = f"{file_filter('Transcripts', SUFFIXES)};;All files (*)"
    folder = str(workspace.recording.paths[0].parent)
    name, _ = QFileDialog.getOpenFileName(window, "Choose the transcript", folder, kinds)

    def start() -> None:
        basis = workspace.annotation

        def show(result: tuple[Annotation, list[str]]) -> None:
            if workspace.annotation is not basis:
                start()
                return
            workspace.edit("Add a Transcript", replace(workspace.session, annotation=result[0]))
            window.commands.trigger("transcript.show")
            if result[1]:
                window.notices.post("transcript", " ".join(result[1]))

        window.tasks.start("Placing the text", lambda _: lay(basis, read_script(Path(name))), show)

    if name:
        start()


def _export(window: Window, form: TranscriptFormat) -> None:
    session, proposed = window.workspace.session, window.export_path(form.ending)
    if not (path := ask_save_path(window, "Export", proposed, form.name, [proposed.suffix])):
        return
    redacted = window.saver.for_export(session, window.workspace.recording)

    def write(_: object) -> list[str]:
        shown, _, notes = redacted()
        write_bytes(path, form.content(shown, session.stem))
        return notes

    done = partial(window.notices.post_written, "export", path)
    window.tasks.start(f"Writing {path.name}", write, done, outlives_recording=True)
