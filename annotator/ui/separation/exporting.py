"""File > Export > a track per speaker."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from annotator.progress import Progress
from annotator.ui.actions import Action
from annotator.ui.notices import showing
from annotator.ui.window import Window


def install_export(window: Window) -> None:
    window.add_action(
        Action(
            "File/Export",
            "A Track per Speaker (WAV)…",
            lambda: _export(window),
            enabled=lambda: any(tier.segments for tier in window.workspace.annotation.speakers),
            section=30,
        )
    )


def _export(window: Window) -> None:
    from annotator.separation.separator import require_separable
    from annotator.workflow.separate import export_tracks

    recording, annotation = window.workspace.recording, window.workspace.annotation
    require_separable(recording, annotation)
    folder = QFileDialog.getExistingDirectory(
        window, "Choose a folder for the tracks", str(recording.paths[0].parent)
    )
    if not folder:
        return

    def work(progress: Progress) -> list[Path]:
        return export_tracks(recording, annotation, Path(folder), progress=progress)

    def done(paths: list[Path]) -> None:
        window.notices.post(
            "tracks",
            f"Saved {', '.join(path.name for path in paths)} in {Path(folder)}",
            choices=showing(Path(folder)),
        )

    window.jobs.start("Exporting the tracks", work, done, outlives_recording=True)
