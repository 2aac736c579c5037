"""The File menu: opening, saving and closing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.audio.decode.signatures import AUDIO_SUFFIXES
from annotator.formats.session_file import SESSION_SUFFIX
from annotator.ui import preferences
from annotator.ui.actions import Action
from annotator.ui.opening import Opener
from annotator.ui.questions import file_filter
from annotator.ui.window import Window
from annotator.ui.wording import isolated, shortened

RECENT = "File/Open Recent"


def install(window: Window, opener: Opener) -> None:
    def choose(open_files: Callable[[list[Path]], None]) -> None:
        if paths := _ask_recording(window):
            open_files(paths)

    def list_recent() -> None:
        entries = [
            always(RECENT, recent_title(paths), partial(window.open, paths))
            for paths in preferences.recent()
        ]
        window.commands.replace("recent", entries)

    def save() -> None:
        window.keeping.save_now()
        window.say("Every change is saved automatically. For a TextGrid, use Export.")

    always = partial(Action, needs_recording=False, section=10)
    window.add_action(always("File", "Open…", partial(choose, window.open), ("Ctrl+O",)))
    window.commands.menu(RECENT, 10).aboutToShow.connect(list_recent)
    window.commands.add_all(
        always("File", "Open for Blind Coding…", partial(choose, partial(opener.open, blind=True))),
        always("File", "Open the Demo", opener.open_demo),
        always(RECENT, "Forget These", preferences.forget, section=20),
        Action(
            "File",
            "Say How the Files Belong Together…",
            opener.rearrange,
            enabled=lambda: len(window.workspace.recording.paths) > 1 and not window.keeping.blind,
            section=20,
        ),
        Action("File", "Save Now", save, ("Ctrl+S",), section=40),
        Action("File", "Save Session As…", window.keeping.save_as, ("Ctrl+Shift+S",), section=40),
        Action("File", "Close", window.close_recording, ("Ctrl+W",), section=90),
        always("File", "Quit", window.close, ("Ctrl+Q",), section=90),
    )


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
