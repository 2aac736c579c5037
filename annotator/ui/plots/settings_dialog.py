"""The settings of the feature tables."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
)

from annotator.errors import AnnotatorError
from annotator.formats.times import read_time
from annotator.measures import settings as limits
from annotator.measures.settings import MeasureSettings
from annotator.model.spans import clock
from annotator.ui.controls import column, label, ok_and_cancel, row
from annotator.ui.shell.window import Window

USUAL_PITCH_RANGE_HZ = (75.0, 500.0)


class SettingsDialog(QDialog):
    def __init__(
        self,
        window: Window,
        now: MeasureSettings,
        apply: Callable[[MeasureSettings], None],
        reach: str,
    ) -> None:
        """Show the settings `now`. `reach` is a sentence that says what they apply to."""
        super().__init__(window)
        self.setWindowTitle("Analysis Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._now, self._apply = now, apply
        self.start = _time_field(now.start_s, "0:00", "Start of the analysis window")
        self.end = _time_field(now.end_s, "the end", "End of the analysis window")
        self.bin = _number_field(now.bin_s, (limits.SHORTEST_BIN_S, limits.LONGEST_BIN_S), "s")
        self.backchannel, self.pause, self.interruption = (
            _number_field(getattr(now, name), (0, limits.LONGEST_THRESHOLD_S), "s")
            for name in limits.THRESHOLDS
        )
        self.lag = _number_field(now.lag_s, (1, limits.LONGEST_LAG_S), "s")
        self.lag_window = _number_field(now.lag_window_s, limits.LAG_WINDOW_LIMITS_S, "s")
        self.lag.setAccessibleName("Longest lag")
        self.lag_window.setAccessibleName("Window of lagged synchrony")
        self.frames = QCheckBox("Also export a row for every 10 ms of speech")
        self.frames.setChecked(now.frames)
        self.dictionary = QLineEdit(now.dictionary, placeholderText="none", clearButtonEnabled=True)
        self.dictionary.setAccessibleName("Word categories")
        choose = QPushButton("Choose…", autoDefault=False)
        choose.clicked.connect(self._choose_dictionary)
        self.fitted = QCheckBox("Fit it to each speaker")
        self.floor, self.ceiling = (
            _number_field(hz, limits.PITCH_LIMITS_HZ, "Hz")
            for hz in now.pitch_range_hz or USUAL_PITCH_RANGE_HZ
        )
        for field, name in (self.floor, "Pitch floor"), (self.ceiling, "Pitch ceiling"):
            field.setAccessibleName(name)
            self.fitted.toggled.connect(field.setDisabled)
        self.fitted.setChecked(now.pitch_range_hz is None)
        low_hz, high_hz = limits.FORMANT_CEILING_LIMITS_HZ
        self.formants = _number_field(now.formant_ceiling_hz or 0, (low_hz - 100, high_hz), "Hz")
        self.formants.setSingleStep(100)
        self.formants.setSpecialValueText("By each speaker's pitch")
        self.separate = QCheckBox("Measure them in each person's separated voice")
        self.separate.setChecked(now.separate_overlaps)
        self.problem = label(role="warning", wrap=True)

        form = QFormLayout()
        form.addRow("Analyse from (min:s)", row(self.start, label("to"), self.end))
        form.addRow("Pitch range", self.fitted)
        form.addRow("", row(self.floor, label("to"), self.ceiling, None))
        form.addRow("Formant ceiling", row(self.formants, None))
        form.addRow("Overlaps", self.separate)
        form.addRow("Step of the time series", row(self.bin, None))
        form.addRow("Longest backchannel", row(self.backchannel, None))
        form.addRow("Longest pause around one", row(self.pause, None))
        form.addRow("Shortest interrupting overlap", row(self.interruption, None))
        form.addRow(
            "Synchrony at lags up to", row(self.lag, label("in windows of"), self.lag_window, None)
        )
        form.addRow("Word categories (.dic)", row(self.dictionary, choose))
        form.addRow("Frames", self.frames)
        hint = label(
            f"{reach} Ranges excluded on the timeline are left out too.",
            "muted",
            wrap=True,
        )
        layout = column(hint, self.problem, ok_and_cancel(self), margin=16, spacing=12)
        layout.insertLayout(0, form)
        self.setLayout(layout)

    def _choose_dictionary(self) -> None:
        title, kinds = "Choose a dictionary", "LIWC dictionaries (*.dic);;All files (*)"
        if path := QFileDialog.getOpenFileName(self, title, self.dictionary.text(), kinds)[0]:
            self.dictionary.setText(path)

    def accept(self) -> None:
        from annotator.workflow.features import dictionary_of

        pitch_range_hz = self.floor.value(), self.ceiling.value()
        formant_hz = self.formants.value()
        try:
            chosen = replace(
                self._now,
                start_s=_time_s(self.start) or 0.0,
                end_s=_time_s(self.end),
                bin_s=self.bin.value(),
                backchannel_s=self.backchannel.value(),
                backchannel_pause_s=self.pause.value(),
                interruption_s=self.interruption.value(),
                lag_s=self.lag.value(),
                lag_window_s=self.lag_window.value(),
                frames=self.frames.isChecked(),
                dictionary=self.dictionary.text().strip(),
                pitch_range_hz=None if self.fitted.isChecked() else pitch_range_hz,
                formant_ceiling_hz=formant_hz if formant_hz > self.formants.minimum() else None,
                separate_overlaps=self.separate.isChecked(),
            )
            dictionary_of(chosen)
        except AnnotatorError as error:
            self.problem.setText(str(error))
            return
        self._apply(chosen)
        super().accept()


def _time_s(field: QLineEdit) -> float | None:
    text = field.text().strip()
    if ":" not in text and text.strip("0"):  # 15 could be minutes or seconds
        raise AnnotatorError(f"Write '{text}' as minutes and seconds, such as 15:00 or 0:15.")
    return read_time(text) if text else None


def _time_field(time_s: float | None, placeholder: str, name: str) -> QLineEdit:
    field = QLineEdit(clock(time_s, 3 if time_s % 1 else 0) if time_s else "")
    field.setPlaceholderText(placeholder)
    field.setAccessibleName(name)
    return field


def _number_field(value: float, bounds: tuple[float, float], unit: str) -> QDoubleSpinBox:
    field = QDoubleSpinBox(suffix=f" {unit}", decimals=2 if unit == "s" else 0)
    field.setRange(*bounds)
    field.setSingleStep(0.25 if unit == "s" else 5)
    field.setValue(value)
    return field
