"""What a study has come to: one measure over a client's sessions, and the few tables to take."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout

from annotator.progress import Progress
from annotator.ui import theme
from annotator.ui.controls import ElidedLabel, button, column, label, row, shortened
from annotator.ui.plots.charts import Chart, Mark
from annotator.ui.shell.messages import open_with_system
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import speaker_slots

if TYPE_CHECKING:
    from annotator.study.course import Course
    from annotator.ui.plots.chart_view import ChartView

TABLES = {
    "study.sessions.csv": "Each session",
    "study.speakers.csv": "Each speaker",
    "study.episodes.csv": "Coded episodes",
    "study.ratings.csv": "Ratings",
    "study.methods.txt": "Methods paragraph",
}
MOST_TICKS = 16
HINT = "Click a dot to open its session."
UNCONFIRMED = "Confirm the Clients and Sessions to compare arousal across sessions."


def course_chart(
    title: str, lines: Mapping[str, Mapping[str, float]], numbers: Mapping[str, str]
) -> Chart:
    """Return a chart whose x counts the sessions in `numbers`. A mark's span is that count too."""
    share = title.startswith("Share")

    def written(value: float) -> str:
        return f"{value:.0%}" if share else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    marks, trends = [], {}
    for line, values in lines.items():
        points = [(at, values[name]) for at, name in enumerate(numbers) if name in values]
        trends[line] = np.array(points, float)
        for at, value in points:
            text = f"{written(value)} in session {list(numbers.values())[at]}"
            marks.append(Mark((at, at), (value, value), line, text, [(at, at)]))
    heights = [mark.y[0] for mark in marks] or [0.0, 1.0]
    ticks = _round_ticks(
        0 if 0 <= min(heights) <= 0.6 * max(heights) else min(heights), max(heights)
    )
    labels = [(float(at), shortened(number, 10)) for at, number in enumerate(numbers.values())]
    x_ticks = labels[:: len(labels) // MOST_TICKS + 1]
    y_ticks = [(tick, written(tick)) for tick in ticks]
    x_range, y_range = (-0.5, len(numbers) - 0.5), (ticks[0], ticks[-1])
    marks.sort(key=lambda mark: mark.x)
    return Chart("By session", x_range, y_range, x_ticks, y_ticks, marks, trends, dot_px=10)


def _round_ticks(low: float, high: float) -> list[float]:
    """Return round values, about five, from at or below `low` to at or above `high`."""
    reach = (high - low) or abs(high) / 5 or 1.0
    power = 10 ** np.floor(np.log10(reach / 5))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= reach / 5)
    first, last = np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9)
    ticks: list[float] = (np.arange(first, max(last, first + 1) + 1) * step + 0.0).tolist()
    return ticks


class Results(QFrame):
    chosen = Signal(str)
    """The name of the recording whose dot was clicked."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self._out, self._hint = Path(), HINT
        self._courses: list[Course] = []
        self._numbers: Mapping[str, str] = {}
        self.view: ChartView | None = None
        self.client, self.caption = ElidedLabel("heading"), ElidedLabel("muted")
        self.measure = QComboBox(maxVisibleItems=24, minimumContentsLength=24)
        self.measure.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.measure.setAccessibleName("What to plot")
        self.measure.activated.connect(self._draw)
        self.message = label(
            "Once the sessions are measured, they are plotted here.", "muted", wrap=True
        )
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.links = {
            name: button(title, partial(self._open, name), "link") for name, title in TABLES.items()
        }
        self.links[""] = button("All the files", partial(self._open, ""), "link")
        self._grid, self._heading = QGridLayout(), label("Tables to take away", "section")
        self._grid.setSpacing(0)
        top = row(self.measure)
        top.insertWidget(0, self.client, 1)
        self._column = column(top, self.caption, self._heading, margin=14, spacing=6)
        self._column.insertWidget(1, self.message, 1)
        self._column.addLayout(self._grid)
        self.setLayout(self._column)
        self.setProperty("role", "sheet")
        window.theme_changed.connect(self._draw)

    def load(self, out: Path, *, confirmed: bool) -> None:
        """Read any results in this folder. `confirmed` says that the tables know the clients."""
        self._hint = HINT if confirmed else UNCONFIRMED

        def read(_: Progress) -> list[Course]:
            import_module("annotator.ui.plots.chart_view")
            from annotator.study.course import read_courses

            return read_courses(out)

        self._out = out
        there = [name for name in TABLES if (self._out / name).is_file()]
        for link in self.links.values():
            self._grid.removeWidget(link)
            link.setParent(self)
            link.hide()
        for at, name in enumerate([*there, ""] if there else []):
            self._grid.addWidget(self.links[name], at // 3, at % 3)
            self.links[name].show()
        self._heading.setVisible(bool(there))
        self._offer([])
        if there:
            self._window.tasks.start(
                "Reading the results",
                read,
                lambda courses: self._offer(courses) if self._out == out else None,
                quiet=True,
                outlives_recording=True,
            )

    def show_client(self, client: str, numbers: Mapping[str, str]) -> None:
        self.client.setText(client)
        self._numbers = numbers
        self._draw()

    def _open(self, name: str) -> None:
        open_with_system(self._out / name)

    def _offer(self, courses: list[Course]) -> None:
        """List the courses under their groups' headings, and keep the choice if it is there."""
        self._courses, chosen, group = courses, self.measure.currentText(), ""
        if courses:
            self.measure.clear()
        for at, course in enumerate(courses):
            if course.group != group:
                self.measure.addItem((group := course.group).upper())
                model = self.measure.model()
                assert isinstance(model, QStandardItemModel)
                model.item(self.measure.count() - 1).setEnabled(False)
            self.measure.addItem(course.title, at)
        if courses:
            self.measure.setCurrentIndex(max(self.measure.findText(chosen), 1))
        self._draw()

    def _draw(self) -> None:
        ready = bool(self._courses and self._numbers)
        if ready and self.view is None:
            from annotator.ui.plots.chart_view import ChartView

            self.view = ChartView()
            self.view.pointed.connect(lambda text: self.caption.setText(text or self._hint))
            self.view.chosen.connect(lambda at: self.chosen.emit(list(self._numbers)[round(at)]))
            self._column.insertWidget(1, self.view, 1)
        self.message.setVisible(not ready)
        self.measure.setVisible(ready)
        self.caption.setVisible(ready)
        if self.view:
            self.view.setVisible(ready)
        if ready and self.view:
            course = self._courses[self.measure.currentData()]
            lines = course.of(list(self._numbers))
            chart = course_chart(course.title, lines, self._numbers)
            self.view.show_chart(chart, speaker_slots(lines), theme.current())
            self.caption.setText(self._hint)
