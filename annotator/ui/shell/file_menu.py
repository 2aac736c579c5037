"""The File menu: opening, saving and closing, and exporting annotations and separated tracks."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from annotator.audio.decode.signatures import AUDIO_SUFFIXES
from annotator.formats.annotations import FORMATS, TEXTGRID, Format
from annotator.formats.session_file import SESSION_SUFFIX
from annotator.model.annotation import Annotation
from annotator.model.settings import Pipeline, Scheme
from annotator.progress import Progress
from annotator.ui import preferences
from annotator.ui.controls import isolated, shortened
from annotator.ui.shell.actions import Action
from annotator.ui.shell.menus import RECENT_MENU
from annotator.ui.shell.messages import ask_save_path, file_filter, showing
from annotator.ui.shell.opening import Opener
from annotator.ui.shell.window import Window


def install(window: Window, opener: Opener) -> None:
    commands, workspace = window.commands, window.workspace
    always = partial(Action, needs_recording=False)

    def choose(open_files: Callable[[list[Path]], None]) -> None:
        if paths := _ask_recording(window):
            open_files(paths)

    def list_recent() -> None:
        entries = [
            always(f"file.recent.{number}", recent_title(paths), partial(window.open, paths))
            for number, paths in enumerate(preferences.recent(), 1)
        ]
        commands.set_family("file.recent.*", entries)

    def save() -> None:
        window.saver.save_now()
        window.say("Every change is saved automatically. For a TextGrid, use Export.")

    commands.add(
        always("file.open", "Open…", partial(choose, window.open), ("Ctrl+O",)),
        always(
            "file.open_blind",
            "Open to Mark Speakers Blind…",
            partial(choose, partial(opener.open, blind=True)),
        ),
        always("file.open_demo", "Open the Demo", opener.open_demo),
        always("file.forget_recent", "Forget These", preferences.forget),
        Action(
            "file.rearrange",
            "Say How the Files Belong Together…",
            opener.rearrange,
            enabled=lambda: len(workspace.recording.paths) > 1 and not window.saver.blind,
        ),
        Action(
            "export.tracks",
            "A Track per Speaker (WAV)…",
            partial(_export_tracks, window),
            enabled=lambda: any(tier.segments for tier in workspace.annotation.speakers),
        ),
        Action("file.save", "Save Now", save, ("Ctrl+S",)),
        Action("file.save_as", "Save Session As…", window.saver.save_as, ("Ctrl+Shift+S",)),
        Action("file.close", "Close", window.close_recording, ("Ctrl+W",)),
        always("file.quit", "Quit", window.close, ("Ctrl+Q",)),
    )
    commands.set_family("file.recent.*", ())
    commands.menu(RECENT_MENU).aboutToShow.connect(list_recent)


def recent_title(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    name, folder = shortened(paths[0].name, 44), shortened(paths[0].parent.name, 24)
    return f"{isolated(name)}{more}  ·  {isolated(folder)}"


def _ask_recording(window: Window) -> list[Path]:
    kinds = file_filter("Recordings and sessions", [*sorted(AUDIO_SUFFIXES), SESSION_SUFFIX])
    folder = next((str(paths[0].parent) for paths in preferences.recent()), str(Path.home()))
    names, _ = QFileDialog.getOpenFileNames(
        window,
        "Open a recording: choose all of its files",
        folder,
        f"{kinds};;All files (*)",
    )
    return sorted(map(Path, names))


class AnnotationExporter(QObject):
    """Adds an export action for each format that can be written, named after its suffix."""

    exported = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._written: Annotation | None = None
        for form in FORMATS:
            if form.text:
                keys, run = ("Ctrl+E",) if form is TEXTGRID else (), partial(self._export, form)
                window.commands.add(
                    Action(f"export{form.suffixes[0].lower()}", f"{form.name}…", run, keys)
                )

    @property
    def up_to_date(self) -> bool:
        return self._written is self._workspace.annotation

    def _export(self, form: Format) -> None:
        proposed = self._window.export_path(form.suffixes[0])
        if path := ask_save_path(self._window, "Export", proposed, form.name, form.suffixes):
            session = self._workspace.session
            write = self._window.saver.export(session, self._workspace.recording, path)
            self._window.tasks.start(
                f"Writing {path.name}",
                lambda _: write(),
                lambda notes: self._confirm(session.annotation, path, notes),
                outlives_recording=True,
            )

    def _confirm(self, annotation: Annotation, path: Path, notes: list[str]) -> None:
        self._written = annotation
        self._window.notices.dismiss("review")
        self._window.notices.post_written("export", path, notes)
        self.exported.emit()


def _export_tracks(window: Window) -> None:
    from annotator.separation.separator import require_separable
    from annotator.workflow.separate import Separated, export_tracks

    recording, session = window.workspace.recording, window.workspace.session
    require_separable(recording, session.annotation)
    folder = QFileDialog.getExistingDirectory(
        window, "Choose a folder for the tracks", str(recording.paths[0].parent)
    )
    if not folder:
        return

    redacted = window.saver.for_export(session, recording)
    scheme = Scheme.PUBLISHED if session.settings.pipeline is Pipeline.PUBLISHED else Scheme.AUTO

    def work(progress: Progress) -> Separated:
        annotation, located, notes = redacted()
        tracks = export_tracks(
            recording, annotation, located, Path(folder), scheme=scheme, progress=progress
        )
        return Separated(tracks.paths, (*notes, *tracks.warnings))

    def done(tracks: Separated) -> None:
        saved = f"Saved {', '.join(path.name for path in tracks.paths)} in {Path(folder)}"
        window.notices.post(
            "tracks",
            "\n".join([saved, *tracks.warnings]),
            choices=showing(Path(folder)),
        )

    window.tasks.start("Exporting the tracks", work, done, outlives_recording=True)
