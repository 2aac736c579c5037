"""The Compare panel: which two annotations, how they are scored, and the figures."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QScrollArea,
    QWidget,
)

from annotator.agreement import report
from annotator.agreement.coder_report import TextTable
from annotator.agreement.comparison import (
    LONGEST_COLLAR_S,
    USUAL_COLLAR_S,
    Comparison,
    Scoring,
    describe,
)
from annotator.model.annotation import Annotation
from annotator.ui import theme
from annotator.ui.compare import importing
from annotator.ui.compare.comparer import (
    AUTOMATIC,
    SESSION,
    Comparer,
    Side,
    VoiceComparer,
    difference_colours,
)
from annotator.ui.controls import button, column, counted, holding, label, row
from annotator.ui.shell.messages import ask_save_path
from annotator.ui.shell.window import Window
from annotator.workflow.compare import write_figures


class ComparePanel(QScrollArea):
    def __init__(self, window: Window) -> None:
        super().__init__(window, widgetResizable=True)
        self._window = window
        self.comparer = Comparer(window)
        self.voices = VoiceComparer(window, self.comparer)
        self.choosers = SideChoosers(window, self.comparer)
        self.annotated_only = QCheckBox("Score only the annotated part")
        self.annotated_only.toggled.connect(self._rescore)
        self.collar = self._seconds(USUAL_COLLAR_S, 0.01, LONGEST_COLLAR_S)
        self.shortest = self._seconds(self.comparer.shortest_stop_s, 0.0, 60.0)
        self.summary, self.warning = label(wrap=True), label("", "warning", wrap=True)
        self._legend, self.figures = (QLabel(textFormat=Qt.TextFormat.RichText) for _ in range(2))
        self.figures.setWordWrap(True)
        self.figures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.figures.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.measure = self._button("Compare the vocal measures too", self.voices.measure)

        invitation = label("Hold this session against a coder's annotation.", "muted", wrap=True)
        self._idle = holding(column(invitation, window.commands.button("compare.file")))
        self._working = self._lay_out()
        self.setWidget(holding(column(self._idle, self._working, None, margin=10)))
        self.comparer.changed.connect(self._update)
        self.voices.changed.connect(self._update)
        window.workspace.closed.connect(lambda: self.annotated_only.setChecked(False))
        self._update()

    def compare_with_files(self, paths: list[Path] | None = None) -> None:
        title = "Compare with an annotation"
        self.choosers.open_side(0, paths or importing.ask_for_files(self._window, title))

    def compare_with_automatic(self) -> None:
        self.comparer.start(SESSION, AUTOMATIC)

    def _lay_out(self) -> QWidget:
        form = QWidget()
        options = QFormLayout(form)
        options.setContentsMargins(0, 0, 0, 0)
        options.addRow("Collar on each side", self.collar)
        options.addRow("Shortest disagreement", self.shortest)
        command = self._window.commands.button
        return holding(
            column(
                self.choosers,
                self.annotated_only,
                self.warning,
                self.summary,
                self._legend,
                row(
                    command("compare.previous", "Previous"),
                    command("compare.next", "Next"),
                ),
                row(
                    command("compare.adopt_reference", "Adopt reference"),
                    command("compare.adopt_other", "Adopt other"),
                ),
                self.figures,
                self.measure,
                form,
                row(self._button("Save the figures…", self._save), command("compare.stop", "Stop")),
            )
        )

    def _button(self, text: str, run: Callable[[], object]) -> QWidget:
        return button(text, lambda: self._window.commands.attempt(run))

    def _seconds(self, value_s: float, least_s: float, most_s: float) -> QDoubleSpinBox:
        box = QDoubleSpinBox(suffix=" s", minimum=least_s, maximum=most_s, singleStep=0.05)
        box.setValue(value_s)
        box.valueChanged.connect(self._rescore)
        return box

    def _rescore(self) -> None:
        self.comparer.scoring = Scoring(
            collar_s=self.collar.value(), annotated_only=self.annotated_only.isChecked()
        )
        self.comparer.shortest_stop_s = self.shortest.value()
        self.comparer.refresh()

    def _comparison(self) -> Comparison | None:
        result = self.comparer.result
        return self.voices.measured or (result.comparison if result else None)

    def _save(self) -> None:
        if comparison := self._comparison():
            proposed = self._window.export_path(".agreement.csv")
            save_figures(self._window, {self._window.workspace.session.stem: comparison}, proposed)

    def _update(self) -> None:
        result, comparison = self.comparer.result, self._comparison()
        self._idle.setVisible(not self.comparer.active)
        self._working.setVisible(self.comparer.active)
        warning, summary, tables = self.comparer.problem, "", []
        if result and comparison:
            warning = " ".join(comparison.remarks)
            stops = counted(len(result.stops), "disagreement")
            summary = (
                f"{stops} of {self.shortest.value():g} s or more, in {describe(comparison.scored)}"
            )
            tables = report.pair_tables(comparison)
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self.summary.setText(summary)
        self.figures.setText("".join(map(_as_html, tables)))
        self.measure.setVisible(bool(tables) and self.voices.measured is None)
        colours = difference_colours(theme.current()).items()
        self._legend.setText("&nbsp; ".join(f'<font color="{c}">■</font> {t}' for t, c in colours))


class SideChoosers(QWidget):
    """The two lists that choose the reference and the other annotation."""

    def __init__(self, window: Window, comparer: Comparer) -> None:
        super().__init__()
        self._window, self._comparer = window, comparer
        self._known = [SESSION, AUTOMATIC]
        self.boxes = (QComboBox(), QComboBox())
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for index, (title, box) in enumerate(zip(("Reference", "Other"), self.boxes, strict=True)):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.activated.connect(partial(self._choose, index))
            form.addRow(title, box)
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


def _as_html(table: TextTable) -> str:
    colours = theme.current()

    def cells(row: list[str], style: str = "") -> str:
        return "".join(
            f'<td align="{"right" if place else "left"}" style="{style}">'
            f"\N{LEFT-TO-RIGHT MARK}{escape(cell)}</td>"
            for place, cell in enumerate(row)
        )

    heading = cells(table[0], f"color: {colours.muted}; border-bottom: 1px solid {colours.line}")
    body = "".join(f"<tr>{cells(row)}</tr>" for row in table[1:])
    style = "border-collapse: collapse; margin-bottom: 12px"
    return f'<table width="100%" cellpadding="2" style="{style}"><tr>{heading}</tr>{body}</table>'


def save_figures(window: Window, comparisons: Mapping[str, Comparison], suggested: Path) -> None:
    if path := ask_save_path(window, "Save the figures", suggested, "CSV", [".csv"]):
        write_figures(comparisons, path)
        window.notices.post_written("figures", path)
