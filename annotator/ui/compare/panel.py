"""The Compare tab: a sentence and a picture, the two sides, and behind a button every figure."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QScrollArea,
    QTextBrowser,
    QWidget,
)

from annotator.agreement import report
from annotator.agreement.comparison import (
    LONGEST_COLLAR_S,
    USUAL_COLLAR_S,
    Comparison,
    Scoring,
    describe,
)
from annotator.model.annotation import Annotation
from annotator.ui.compare import importing
from annotator.ui.compare.comparer import (
    AUTOMATIC,
    SESSION,
    Comparer,
    Side,
    VoiceComparer,
)
from annotator.ui.compare.picture import ComparisonPicture
from annotator.ui.compare.tables import as_html
from annotator.ui.controls import advanced, button, column, counted, holding, label, row
from annotator.ui.shell.messages import ask_save_path
from annotator.ui.shell.window import Window
from annotator.workflow.compare import write_figures


class ComparePanel(QScrollArea):
    def __init__(self, window: Window) -> None:
        super().__init__(window, widgetResizable=True)
        self._window = window
        self.comparer = Comparer(window)
        self.choosers = SideChoosers(window, self.comparer)
        self.details = FiguresDialog(window, self.comparer)
        self.sentence, self.warning = (
            label("", "heading", wrap=True),
            label("", "warning", wrap=True),
        )
        self.picture, self.summary = ComparisonPicture(window.workspace), label(role="muted")
        self.only_annotated = button("Score only that part", self.details.annotated_only.toggle)
        command = window.commands.button
        taking = row(
            command("compare.adopt_reference", "Take the reference's"),
            command("compare.adopt_other", "Take the other's"),
            None,
        )
        stepping = row(
            self.summary,
            command("compare.previous", "Previous", "link"),
            command("compare.next", "Next", "link"),
            None,
            button("All the figures…", self.details.show, "link"),
            command("compare.stop", "Stop", "link"),
        )
        warned = row(self.warning, self.only_annotated)
        warned.setStretch(0, 1)
        parts = self.sentence, warned, self.picture, stepping, taking, self.choosers, None
        self.setWidget(holding(column(*parts, margin=10, spacing=5)))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.comparer.changed.connect(self._update)
        self._update()

    def compare_with_files(self, paths: list[Path] | None = None) -> None:
        title = "Compare with an annotation"
        self.choosers.open_side(0, paths or importing.ask_for_files(self._window, title))

    def compare_with_automatic(self) -> None:
        self.comparer.start(SESSION, AUTOMATIC)

    def _update(self) -> None:
        result = self.comparer.result
        warning = " ".join(result.comparison.remarks) if result else self.comparer.problem
        self.sentence.setText(report.sentence(result.comparison) if result else "")
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self.only_annotated.setVisible(bool(result and result.comparison.partial))
        self.summary.setText(counted(len(result.stops), "disagreement") if result else "")
        self.picture.show_result(result, self.comparer.sides or ())


class FiguresDialog(QDialog):
    """Every figure, and the settings by which they are scored. It follows the edits."""

    def __init__(self, window: Window, comparer: Comparer) -> None:
        super().__init__(window)
        self.setWindowTitle("The comparison's figures")
        self.resize(560, 660)
        self._window, self._comparer = window, comparer
        self.voices = VoiceComparer(window, comparer)
        self.figures = QTextBrowser()
        self.annotated_only = QCheckBox("Score only the annotated part")
        self.annotated_only.toggled.connect(self._rescore)
        self.collar = self._seconds(USUAL_COLLAR_S, 0.01, LONGEST_COLLAR_S)
        self.shortest = self._seconds(comparer.shortest_stop_s, 0.0, 60.0)
        self.measure = self._button("Compare the vocal measures too", self.voices.measure)
        settings = QWidget()
        form = QFormLayout(settings)
        form.addRow("Collar on each side", self.collar)
        form.addRow("Shortest disagreement to show", self.shortest)
        foot = row(
            self.measure,
            self._button("Save the figures…", self._save),
            None,
            button("Close", self.hide),
        )
        self.setLayout(
            column(self.figures, self.annotated_only, advanced(settings), foot, margin=14)
        )
        comparer.changed.connect(self._update)
        self.voices.changed.connect(self._update)
        window.workspace.closed.connect(lambda: self.annotated_only.setChecked(False))

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _button(self, text: str, run: Callable[[], object]) -> QWidget:
        return button(text, lambda: self._window.commands.attempt(run))

    def _seconds(self, value_s: float, least_s: float, most_s: float) -> QDoubleSpinBox:
        box = QDoubleSpinBox(suffix=" s", minimum=least_s, maximum=most_s, singleStep=0.05)
        box.setValue(value_s)
        box.valueChanged.connect(self._rescore)
        return box

    def _rescore(self) -> None:
        self._comparer.scoring = Scoring(
            collar_s=self.collar.value(), annotated_only=self.annotated_only.isChecked()
        )
        self._comparer.shortest_stop_s = self.shortest.value()
        self._comparer.refresh()

    def _comparison(self) -> Comparison | None:
        result = self._comparer.result
        return self.voices.measured or (result.comparison if result else None)

    def _save(self) -> None:
        if comparison := self._comparison():
            proposed = self._window.export_path(".agreement.csv")
            save_figures(self._window, {self._window.workspace.session.stem: comparison}, proposed)

    def _update(self) -> None:
        if not self._comparer.active:
            self.hide()
        elif self.isVisible():
            comparison, place = self._comparison(), self.figures.verticalScrollBar().value()
            scored = f"<p>Scored: {describe(comparison.scored)}</p>" if comparison else ""
            tables = report.pair_tables(comparison) if comparison else []
            self.figures.setHtml(scored + "".join(map(as_html, tables)))
            self.figures.verticalScrollBar().setValue(place)
            self.measure.setVisible(
                bool(comparison and comparison.has_speech and not comparison.voices)
            )


class SideChoosers(QWidget):
    """The two lists that choose the reference and the other annotation."""

    def __init__(self, window: Window, comparer: Comparer) -> None:
        super().__init__()
        self._window, self._comparer = window, comparer
        self._known = [SESSION, AUTOMATIC]
        self.boxes = (QComboBox(), QComboBox())
        layout = row()
        self.setLayout(layout)
        for index, (title, box) in enumerate(zip(("Reference", "Other"), self.boxes, strict=True)):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setAccessibleName(title)
            box.activated.connect(partial(self._choose, index))
            layout.addWidget(label(title))
            layout.addWidget(box, 1)
        comparer.started.connect(self._update)
        window.workspace.closing.connect(self._forget)

    def open_side(self, index: int, paths: list[Path]) -> None:
        """Make these files the reference (0) or the other (1)."""

        def opened(annotation: Annotation, _: bool) -> None:
            self._known.append(Side(" + ".join(path.name for path in paths), annotation))
            self._set_side(index, self._known[-1])

        importing.read_files(self._window, paths, opened, importing=False)

    def _choose(self, index: int, entry: int) -> None:
        if entry < len(self._known):
            self._set_side(index, self._known[entry])
        else:
            self._update()
            self.open_side(index, importing.ask_for_files(self._window, "Compare an annotation"))

    def _set_side(self, index: int, side: Side) -> None:
        """Choose one side. If the opposite side shows it already, exchange the two."""
        sides = list(self._comparer.sides or (SESSION, SESSION))
        if sides[1 - index] is side:
            sides[1 - index] = sides[index]
        sides[index] = side
        self._comparer.start(*sides)

    def _forget(self) -> None:
        self._known = [SESSION, AUTOMATIC]

    def _update(self) -> None:
        for box, side in zip(self.boxes, self._comparer.sides or (), strict=False):
            box.clear()
            box.addItems([*(each.title for each in self._known), "A file…"])
            box.setCurrentIndex(self._known.index(side))


def save_figures(window: Window, comparisons: Mapping[str, Comparison], suggested: Path) -> None:
    if path := ask_save_path(window, "Save the figures", suggested, "CSV", [".csv"]):
        write_figures(comparisons, path)
        window.notices.post_written("figures", path)
