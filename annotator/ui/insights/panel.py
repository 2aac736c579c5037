"""The panel of plots."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotator.ui import theme
from annotator.ui.controls import button, column, label, row
from annotator.ui.insights.chart_view import ChartView
from annotator.ui.insights.charts import charts, names, scope_text
from annotator.ui.insights.drawing import draw_key
from annotator.ui.insights.exports import Exports
from annotator.ui.insights.measuring import Measuring
from annotator.ui.window import Window

WIDTHS = (5, 5, 5, 4, 4)
KEY_WIDTH = 120
HINT = "Click a dot or a bar to go there."


class PlotsPanel(QWidget):
    def __init__(
        self,
        window: Window,
        measuring: Measuring,
        exports: Exports,
        edit_settings: Callable[[], None],
    ) -> None:
        super().__init__()
        self._measuring, self._workspace = measuring, window.workspace
        self._legend = _Legend()
        self.caption = label(role="muted")
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.views = [ChartView() for _ in WIDTHS]

        header = row(self._legend)
        header.addWidget(self.caption, 1)
        for text, run in (
            ("Settings…", edit_settings),
            ("Report…", exports.report),
            ("Tables…", exports.tables),
        ):
            header.addWidget(button(text, partial(window.commands.attempt, run), "link"))
        plots = row(spacing=6)
        plots.addWidget(self.message, 1)
        for view, width in zip(self.views, WIDTHS, strict=True):
            plots.addWidget(view, width)
            view.pointed.connect(self._describe)
            view.chosen.connect(self._go_to)
        layout = column(header, margin=6, spacing=4)
        layout.addLayout(plots, 1)
        self.setLayout(layout)
        measuring.updated.connect(self._fill)
        for signal in window.theme_changed, self._workspace.opened, self._workspace.closed:
            signal.connect(self._fill)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()
        self._measuring.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._measuring.watch(False)

    def _fill(self) -> None:
        if not self.isVisible():
            return
        tables = self._measuring.tables
        waiting = "Measuring the voices…" if self._workspace.is_open else "No recording is open."
        self.message.setText(self._measuring.problem or waiting)
        self.message.setVisible(tables is None)
        self._legend.show_names(names(tables) if tables else [])
        for view in self.views:
            view.setVisible(tables is not None)
        for view, chart in zip(self.views, charts(tables) if tables else [], strict=False):
            view.show_chart(chart)
        self._describe("")

    def _describe(self, pointed: str) -> None:
        tables = self._measuring.tables
        usual = " ".join([f"{scope_text(tables)}.", *(tables.warnings or [HINT])]) if tables else ""
        self.caption.setText(pointed or usual)

    def _go_to(self, start_s: float, end_s: float) -> None:
        self._workspace.go_to(max(start_s, 0), min(end_s, self._workspace.recording.duration_s))


class _Legend(QWidget):
    _names: tuple[str, ...] = ()

    def show_names(self, speakers: list[str]) -> None:
        self._names = tuple(speakers)
        self.setFixedWidth(min(len(speakers), 5) * KEY_WIDTH)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            for index, name in enumerate(self._names):
                width = self.width() / len(self._names)
                box = QRectF(index * width + 4, 0, width - 8, self.height())
                draw_key(painter, box, name, colours.speaker(index), colours)
