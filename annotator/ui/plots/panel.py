"""The Plots tab: as many wide plots as there is room for, in step with the playhead."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QMenu

from annotator.ui import theme
from annotator.ui.controls import ElidedLabel, button, column, holding, label, row, tooltip
from annotator.ui.plots.charts import (
    AROUSAL,
    CODES,
    LATENCIES,
    LENGTHS,
    PITCH,
    RATINGS,
    TALK,
    Chart,
)
from annotator.ui.plots.measuring import TableUpdater
from annotator.ui.shell.window import Window

if TYPE_CHECKING:
    from annotator.ui.plots.chart_view import ChartView

OVER_TIME = (TALK, PITCH, AROUSAL, CODES, RATINGS)
CHOICES = (*OVER_TIME, LENGTHS)
"""The last shows the lengths and the gaps side by side."""
LEAST_HEIGHT = 150
HINT = "Click to go there. The wheel zooms."


class PlotsPanel(QFrame):
    """The charts, or a message until pyqtgraph is loaded and the session is measured."""

    def __init__(self, window: Window, updater: TableUpdater) -> None:
        super().__init__()
        self._updater, self._workspace = updater, window.workspace
        self.views: dict[str, ChartView] = {}
        self._wanted = [AROUSAL, TALK, CODES, RATINGS, PITCH]
        """The latest choice first. Those that there is no room for wait their turn."""
        self._playhead_s = 0.0
        self._drawn: dict[str, object] = {}
        self.chips = {word: button(word, partial(self._choose, word), "step") for word in CHOICES}
        self.caption, self.message = ElidedLabel("muted"), label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._show_all = button("Whole session", self._zoom_out, "link")
        more = button("More", lambda: None, "link")
        more.setMenu(menu := QMenu(more))
        window.commands.fill(menu, ("export.report", "export.tables", "plots.settings"))
        header = row(*self.chips.values(), self._show_all, more, spacing=4)
        header.insertWidget(len(CHOICES), self.caption, 1)
        header.insertSpacing(len(CHOICES), 12)
        header.setContentsMargins(6, 4, 4, 0)
        self._column = column(header, spacing=2)
        self._column.addWidget(self.message, 1)
        self.setLayout(self._column)
        self.setProperty("role", "sheet")
        for chip in self.chips.values():
            chip.setCheckable(True)
        self._show_all.hide()
        updater.updated.connect(self._fill)
        self._workspace.closing.connect(self._zoom_out)
        self._workspace.playhead_moved.connect(self._follow)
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

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    @property
    def _charts(self) -> dict[str, Chart]:
        return self._updater.measured.charts if self._updater.measured and self.views else {}

    @property
    def _shown(self) -> list[str]:
        room = max((self.height() - self.chips[TALK].height()) // LEAST_HEIGHT, 1)
        return [word for word in self._wanted if word in self._charts][:room]

    def _add_charts(self) -> None:
        from annotator.ui.plots.chart_view import ChartView

        self.views = {word: ChartView() for word in (*CHOICES, LATENCIES)}
        for word in OVER_TIME:
            self._column.addWidget(self.views[word], 1)
            self.views[word].box.sigXRangeChanged.connect(self._zoom_together)
        self._turns = holding(row(self.views[LENGTHS], self.views[LATENCIES], spacing=0))
        self._column.addWidget(self._turns, 1)
        for view in self.views.values():
            view.pointed.connect(self._describe)
            view.chosen.connect(self._go_to)
        self._fill()

    def _choose(self, word: str) -> None:
        shown = self._shown
        if word not in shown:
            self._wanted = [word, *(each for each in self._wanted if each != word)]
        elif len(shown) > 1:
            self._wanted = [each for each in shown if each != word]
        self._fill()

    def _fill(self) -> None:
        if not self.isVisible():
            return
        measured, charts = self._updater.measured, self._charts
        if charts and not self._shown:
            self._wanted.append(TALK)
        shown = self._shown
        waiting = "Measuring the voices…" if self._workspace.is_open else "No recording is open."
        self.message.setText(self._updater.problem or waiting)
        self.message.setVisible(not charts)
        for word, chip in self.chips.items():
            chip.setVisible(word in charts)
            chip.setChecked(word in shown)
        zoom = self._zoom()
        for word, view in self.views.items():
            wanted = (LENGTHS if word == LATENCIES else word) in shown
            (view if word in OVER_TIME else self._turns).setVisible(wanted)
            if measured and wanted and self._drawn.get(word) != (measured, theme.current()):
                self._drawn[word] = measured, theme.current()
                view.show_chart(charts[word], measured.speakers, theme.current())
                if word in OVER_TIME:
                    view.box.setXRange(*zoom or charts[word].x_range, padding=0)
            if word in OVER_TIME:
                view.move_playhead(self._workspace.playhead_s)
        self._describe("")

    def _zoom(self) -> list[float] | None:
        """Return the time that the plots show, or None if that is all of it."""
        for view in (self.views[word] for word in OVER_TIME if word in self._drawn):
            if view.chart and not np.allclose(view.box.viewRange()[0], view.chart.x_range):
                return list(view.box.viewRange()[0])
        return None

    def _zoom_together(self, _: object, x_range: list[float]) -> None:
        for view in (self.views[word] for word in OVER_TIME):
            if view.chart and not np.allclose(view.box.viewRange()[0], x_range):
                view.box.sigXRangeChanged.disconnect(self._zoom_together)
                view.box.setXRange(*x_range, padding=0)
                view.box.sigXRangeChanged.connect(self._zoom_together)
        self._show_all.setVisible(self._zoom() is not None)

    def _zoom_out(self) -> None:
        for view in self.views.values():
            view.show_all()

    def _follow(self, time_s: float) -> None:
        """Move the playhead's line, and turn the page of zoomed plots when it leaves them."""
        before_s, self._playhead_s = self._playhead_s, time_s
        if not self.views or not self.isVisible():
            return
        for word in OVER_TIME:
            self.views[word].move_playhead(time_s)
        if self._show_all.isVisible() and (zoom := self._zoom()):
            low_s, high_s = zoom
            if low_s <= before_s <= high_s and not low_s <= time_s <= high_s:
                box = next(self.views[word].box for word in OVER_TIME if word in self._drawn)
                box.translateBy(x=time_s - low_s - 0.1 * (high_s - low_s))

    def _describe(self, pointed: str) -> None:
        usual = ""
        if measured := self._updater.measured:
            usual = " ".join([*(measured.tables.warnings or [HINT]), f"{measured.scope}."])
        self.caption.setText(pointed or usual)
        self.caption.setToolTip(tooltip(usual))

    def _go_to(self, start_s: float, end_s: float) -> None:
        start_s, end_s = max(start_s, 0), min(end_s, self._workspace.recording.duration_s)
        self._workspace.seek(start_s)
        self._workspace.go_to(start_s, end_s)
