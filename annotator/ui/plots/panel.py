"""The panel of plots under the timeline."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotator.ui import theme
from annotator.ui.controls import button, column, holding, label, row
from annotator.ui.plots.charts import Measured
from annotator.ui.plots.measuring import TableUpdater
from annotator.ui.shell.window import Window
from annotator.ui.theme import Theme

if TYPE_CHECKING:
    from annotator.ui.plots.chart_view import ChartLegend, ChartView

WIDTHS = (5, 5, 5, 4, 4)
OVER_TIME = 3
"""The first charts have time as their x, and zoom together."""
HINT = "Click a dot or a bar to go there. The wheel zooms."


class PlotsPanel(QWidget):
    """The five charts, or a message until pyqtgraph is loaded and the voices are measured."""

    def __init__(self, window: Window, updater: TableUpdater) -> None:
        super().__init__()
        self._updater, self._workspace = updater, window.workspace
        self.views: list[ChartView] = []
        self._titles = [label(role="heading") for _ in WIDTHS]
        self._legend: ChartLegend | None = None
        self._shown: tuple[Measured, Theme] | None = None
        self.caption, self.message = label(role="muted"), label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for text in self.caption, *self._titles:
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._show_all = button("Whole session", self._zoom_out, "link")
        self._header = row(
            self._show_all,
            window.commands.button("plots.settings", "Settings…", "link"),
            window.commands.button("export.report", "Report…", "link"),
            window.commands.button("export.tables", "Tables…", "link"),
        )
        self._header.insertWidget(0, self.caption, 1)
        self._row = row(spacing=6)
        self._plots = holding(self._row)
        layout = column(self._header, margin=6, spacing=4)
        layout.addWidget(self.message, 1)
        layout.addWidget(self._plots, 1)
        self.setLayout(layout)
        self._show_all.hide()
        updater.updated.connect(self._fill)
        self._workspace.closing.connect(self._zoom_out)
        for signal in window.theme_changed, self._workspace.opened, self._workspace.closed:
            signal.connect(self._fill)
        window.tasks.start(
            "Loading the plots",
            lambda _: import_module("annotator.ui.plots.chart_view"),
            lambda _: self._add_charts(),
            quiet=True,
            outlives_recording=True,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()
        self._updater.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._updater.watch(False)

    def _add_charts(self) -> None:
        from annotator.ui.plots.chart_view import ChartLegend, ChartView

        self._legend, self.views = ChartLegend(), [ChartView() for _ in WIDTHS]
        self._header.insertWidget(0, self._legend)
        for title, view, width in zip(self._titles, self.views, WIDTHS, strict=True):
            self._row.addLayout(column(title, view, spacing=2), width)
            view.pointed.connect(self._describe)
            view.chosen.connect(self._go_to)
        for view in self.views[1:OVER_TIME]:
            view.box.setXLink(self.views[0].box)
        self.views[0].box.sigXRangeChanged.connect(self._offer_whole_session)
        self._fill()

    def _fill(self) -> None:
        if not self.isVisible():
            return
        measured = self._updater.measured if self.views else None
        waiting = "Measuring the voices…" if self._workspace.is_open else "No recording is open."
        self.message.setText(self._updater.problem or waiting)
        self.message.setVisible(measured is None)
        self._plots.setVisible(measured is not None)
        if self._legend:
            self._legend.show_speakers(measured.speakers if measured else {})
        if measured and (measured, theme.current()) != self._shown:
            self._shown = measured, theme.current()
            for title, view, chart in zip(self._titles, self.views, measured.charts, strict=True):
                title.setText(chart.title)
                view.show_chart(chart, measured.speakers, theme.current())
        self._describe("")
        self._offer_whole_session()

    def _offer_whole_session(self) -> None:
        view = self.views[0] if self.views and self._updater.measured else None
        zoomed = (
            view and view.chart and not np.allclose(view.box.viewRange()[0], view.chart.x_range)
        )
        self._show_all.setVisible(bool(zoomed))

    def _zoom_out(self) -> None:
        for view in self.views[:OVER_TIME]:
            view.show_all()

    def _describe(self, pointed: str) -> None:
        usual = ""
        if measured := self._updater.measured:
            usual = " ".join([f"{measured.scope}.", *(measured.tables.warnings or [HINT])])
        self.caption.setText(pointed or usual)

    def _go_to(self, start_s: float, end_s: float) -> None:
        self._workspace.go_to(max(start_s, 0), min(end_s, self._workspace.recording.duration_s))
