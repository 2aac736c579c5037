"""The actions that save the selection as a clip, and make a copy to pass on."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_documents_path
from PySide6.QtWidgets import QFileDialog

from annotator.errors import AnnotatorError
from annotator.model.annotation import Kind
from annotator.model.spans import clock, subtract
from annotator.progress import Progress
from annotator.ui.shell.actions import Action
from annotator.ui.shell.messages import file_filter, showing
from annotator.ui.shell.window import Window

if TYPE_CHECKING:  # FFmpeg is loaded only when it is needed.
    from annotator.model.names import Names
    from annotator.workflow.material import Material, Written

VIDEO = {file_filter("Video", [".mp4"]): ".mp4"}
SOUND = {
    file_filter("Sound", [".wav"]): ".wav",
    file_filter("Sound, small enough to send", [".m4a"]): ".m4a",
}


def install(window: Window) -> None:
    window.commands.add(
        Action(
            "share.clip", "Save the Selection as a Clip…", lambda: _clip(window), ("Ctrl+Shift+C",)
        ),
        Action("share.copy", "Make a Copy to Share…", lambda: _ask_about_copy(window)),
    )


def _has_picture(window: Window) -> bool:
    return window.workspace.recording.has_picture or bool(window.workspace.session.cameras)


def _clip(window: Window) -> None:
    from annotator.video.encoding import CONTAINERS
    from annotator.workflow.clip import write_clips

    span = window.workspace.selection.span
    if window.workspace.selection.is_cursor:
        raise AnnotatorError("First select the stretch, the words or the code to make a clip of.")
    kinds = VIDEO | SOUND if _has_picture(window) else SOUND
    usual, times = next(iter(kinds.values())), "-".join(map(clock, span)).replace(":", "m")
    proposed = window.export_path(usual).with_name(f"Clip {times}{usual}")
    name, kind = QFileDialog.getSaveFileName(window, "Save a clip", str(proposed), ";;".join(kinds))
    if not name:
        return
    path, chosen = Path(name), kinds.get(kind, usual)
    if path.suffix.lower() not in CONTAINERS:
        path = Path(name + chosen)
    elif path.suffix == usual:  # Some dialogs keep the proposed ending when the kind is changed.
        path = path.with_suffix(chosen)
    _write(
        window,
        f"Writing {path.name}",
        lambda material, progress: write_clips(material, {path: span}, progress=progress),
        lambda written: f"Saved {', '.join(each.name for each in written.paths)}.",
    )


def _ask_about_copy(window: Window) -> None:
    from annotator.ui.sharing.copy_dialog import CopyDialog
    from annotator.workflow.share import copy_name, write_copy

    def make(names: Names, picture: bool) -> bool:
        title = "Choose where to put the copy's folder"
        if not (
            place := QFileDialog.getExistingDirectory(dialog, title, str(user_documents_path()))
        ):
            return False
        name = copy_name(window.workspace.recording)
        out = Path(place) if Path(place).name == name else Path(place, name)
        _write(
            window,
            "Making the copy",
            lambda material, progress: write_copy(
                material, out, names=names, picture=picture, progress=progress
            ),
            lambda _: f"The copy is the folder {out}.",
        )
        return True

    dialog = CopyDialog(window, window.workspace.annotation, _has_picture(window), make)
    dialog.open()


def _write(
    window: Window,
    title: str,
    write: Callable[[Material, Progress], Written],
    summary: Callable[[Written], str],
) -> None:
    """Write from the session as it is now, in a worker."""
    from annotator.workflow.material import Material

    recording, session = window.workspace.recording, window.workspace.session
    redacted = window.saver.for_export(session, recording)

    def work(progress: Progress) -> Written:
        shown, located, notes = redacted()
        return write(Material(recording, session, shown, located, tuple(notes)), progress)

    def done(written: Written) -> None:
        text, workspace = " ".join([summary(written), *written.warnings]), window.workspace
        if workspace.is_open and workspace.recording == recording:
            now, then = (each.annotation.time_of(Kind.EXCLUDED) for each in (workspace, session))
            if len(subtract(now, then)):
                text = f"What you have excluded meanwhile is still in it, so make it again. {text}"
        window.notices.post("export", text, choices=showing(written.paths[0].parent))

    window.tasks.start(title, work, done, outlives_recording=True)
