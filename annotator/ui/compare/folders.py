"""Comparing two folders of annotations, pair by pair."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QPlainTextEdit, QTableWidget, QTableWidgetItem

from annotator.agreement import report
from annotator.agreement.comparison import Scoring
from annotator.errors import AnnotatorError
from annotator.formats.annotations import AmbiguousLayout
from annotator.formats.tier_mapping.layout import Layout, remember
from annotator.formats.times import UnknownUnit
from annotator.ui.compare.importing import MappingDialog, ask_open_question
from annotator.ui.compare.panel import save_figures
from annotator.ui.controls import button, column, label, row
from annotator.ui.shell.window import Window
from annotator.workflow.compare import FolderComparison, compare_folders


def ask_and_compare(window: Window) -> None:
    reference = QFileDialog.getExistingDirectory(window, "The folder of reference annotations")
    if reference and (
        other := QFileDialog.getExistingDirectory(window, "The folder to score", reference)
    ):
        start(window, Path(reference), Path(other), Scoring())


def start(
    window: Window, reference: Path, other: Path, scoring: Scoring, *, asking: bool = True
) -> None:
    """Compare two folders in a worker, and show the figures.

    An unclear file is asked about, and the answer serves its whole folder. If the user cancels the
    question, such files are listed as not compared.
    """

    def again(folder: Path, answers: Layout | None) -> None:
        changed = answers is not None and remember(folder, answers)
        start(window, reference, other, scoring, asking=changed)

    def failed(error: AnnotatorError) -> None:
        if isinstance(error, UnknownUnit):
            again(error.path.parent, ask_open_question(window, error, Layout()))
        elif isinstance(error, AmbiguousLayout):
            dialog = MappingDialog(window, error.tiers, importing=False)
            dialog.for_folder.setChecked(True)
            dialog.for_folder.setEnabled(False)
            folder = error.tiers.paths[0].parent
            dialog.finished.connect(
                lambda accepted: window.commands.attempt(
                    lambda: again(folder, dialog.answers() if accepted else None)
                )
            )
            dialog.open()
        else:
            window.report(str(error))

    window.tasks.start(
        "Comparing the folders",
        lambda progress: compare_folders(
            reference, other, scoring, asking=asking, progress=progress
        ),
        lambda found: FolderDialog(window, reference, other, found).show(),
        failed=failed,
        outlives_recording=True,
    )


class FolderDialog(QDialog):
    def __init__(
        self, window: Window, reference: Path, other: Path, found: FolderComparison
    ) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Two folders compared")
        header, *lines = report.folder_table(found.rows)
        self.table = QTableWidget(len(lines), len(header))
        self.table.setHorizontalHeaderLabels(header)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        for line, cells in enumerate([lines[-1], *lines[:-1]]):  # the pooled figures lead
            for place, cell in enumerate(cells):
                self.table.setItem(line, place, QTableWidgetItem(cell))
        self.table.resizeColumnsToContents()

        remarks = [f"{name} was not compared. {why}" for name, why in found.failed.items()]
        remarks += [
            f"{name}: {note}" for name, pair in found.pairs.items() for note in pair.remarks
        ]
        remarks += [f"{path.name} has no counterpart." for path in found.unpaired]
        self.remarks = QPlainTextEdit("\n".join(remarks), readOnly=True)
        self.remarks.setMaximumHeight(110)

        def annotated_only() -> None:
            start(window, reference, other, Scoring(annotated_only=True))
            self.close()

        def save() -> None:
            window.commands.attempt(
                lambda: save_figures(window, found.rows, other / "study.agreement.csv")
            )

        narrow = button("Score only the annotated parts", annotated_only)
        buttons = row(narrow, None, button("Save the figures…", save), button("Close", self.close))
        heading = label(f"{other.name}, scored against {reference.name}", "heading")
        self.setLayout(column(heading, self.table, self.remarks, buttons, margin=16))
        self.remarks.setVisible(bool(remarks))
        narrow.setVisible(any(pair.partial for pair in found.pairs.values()))
        self.resize(1120, 480)
