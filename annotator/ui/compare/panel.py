"""The Compare panel: which two annotations, how they are scored, and the figures."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLabel, QScrollArea, QWidget

from annotator.agreement import report
from annotator.agreement.comparison import (
    LONGEST_COLLAR_S,
    USUAL_COLLAR_S,
    Comparison,
    Scoring,
    describe,
)
from annotator.ui import theme
from annotator.ui.compare import importing
from annotator.ui.compare.choosers import Choosers
from annotator.ui.compare.comparer import Comparer
from annotator.ui.compare.sides import AUTOMATIC, SESSION, difference_colours
from annotator.ui.compare.tables import as_html, save_figures
from annotator.ui.compare.voices import Voices
from annotator.ui.controls import button, column, holding, label, row
from annotator.ui.window import Window
from annotator.ui.wording import counted


class ComparePanel(QScrollArea):
    def __init__(self, window: Window) -> None:
        super().__init__(window, widgetResizable=True)
        self._window = window
        self.comparer = Comparer(window)
        self.voices = Voices(window, self.comparer)
        self.choosers = Choosers(window, self.comparer)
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
        self._idle = holding(column(invitation, self._command("Compare with an Annotation…")))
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
        command = self._command
        return holding(
            column(
                self.choosers,
                self.annotated_only,
                self.warning,
                self.summary,
                self._legend,
                row(
                    command("Previous Disagreement", "Previous"),
                    command("Next Disagreement", "Next"),
                ),
                row(
                    command("Adopt the Reference", "Adopt reference"),
                    command("Adopt the Other", "Adopt other"),
                ),
                self.figures,
                self.measure,
                form,
                row(
                    self._button("Save the figures…", self._save), command("Stop Comparing", "Stop")
                ),
            )
        )

    def _button(self, text: str, run: Callable[[], object]) -> QWidget:
        return button(text, lambda: self._window.commands.attempt(run))

    def _command(self, name: str, text: str = "") -> QWidget:
        """A button for a menu's action, with its key as the tooltip."""
        action = self._window.commands.find(name)
        made = button(text or name, action.trigger)
        made.setToolTip(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        made.setEnabled(action.isEnabled())
        action.enabledChanged.connect(made.setEnabled)
        return made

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
        outcome = self.comparer.outcome
        return self.voices.measured or (outcome.comparison if outcome else None)

    def _save(self) -> None:
        if comparison := self._comparison():
            proposed = self._window.export_path(".agreement.csv")
            save_figures(self._window, {self._window.workspace.session.stem: comparison}, proposed)

    def _update(self) -> None:
        outcome, comparison = self.comparer.outcome, self._comparison()
        self._idle.setVisible(not self.comparer.active)
        self._working.setVisible(self.comparer.active)
        warning, summary, tables = self.comparer.problem, "", []
        if outcome and comparison:
            warning = " ".join(comparison.remarks)
            stops = counted(len(outcome.stops), "disagreement")
            summary = (
                f"{stops} of {self.shortest.value():g} s or more, in {describe(comparison.scored)}"
            )
            tables = report.pair_tables(comparison)
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self.summary.setText(summary)
        self.figures.setText("".join(map(as_html, tables)))
        self.measure.setVisible(bool(tables) and self.voices.measured is None)
        colours = difference_colours(theme.current()).items()
        self._legend.setText("&nbsp; ".join(f'<font color="{c}">■</font> {t}' for t, c in colours))
