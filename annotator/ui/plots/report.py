"""A session on one page, and its codes and ratings on the next.

It describes; it does not diagnose or grade anyone.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import QBuffer, QLineF, QLocale, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QPdfWriter, QPicture

from annotator.model.coding import coders
from annotator.model.spans import clock
from annotator.safe_write import write_bytes
from annotator.ui.controls import counted, isolated
from annotator.ui.plots.charts import CODES, RATINGS, Chart, Measured, in_parts
from annotator.ui.plots.drawing import chart_picture, draw_key
from annotator.ui.theme import LIGHT
from annotator.ui.timeline.rows import INSET, RIGHT, Pen

DOTS_PER_INCH = 96
MARGIN_MM = 15
ROW_HEIGHT = 20
NAME_WIDTH = 130
HEADING_GAP = 14
CODE_ROW_HEIGHT = 34
MOST_ROWS = 24
FOOT_HEIGHT = 92
type OnWindowThread = Callable[[Callable[[], QPicture]], QPicture]
type Draw = Callable[[Chart, QRectF], None]
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "Talk time": ("talk_time_s", clock),
    "Share": ("talk_share", "{:.0%}".format),
    "Turns": ("turns", str),
    "Median turn": ("turn_median_s", "{:.1f} s".format),
    "Median gap": ("latency_median_s", "{:.2f} s".format),
    "Backchannels": ("backchannels", str),
    "Median pitch": ("f0_median_hz", "{:.0f} Hz".format),
}
EXPLANATION = (
    "This page describes who spoke when and how the voices sounded. It is not a diagnosis, and "
    "does not grade anyone. A gap is the time from the end of one turn to the start of the next, "
    "negative where they overlap. A backchannel is a short response that does not take the floor. "
    "Vocal arousal combines pitch, loudness and brightness, relative to that person in this "
    "session; it does not tell which emotion is felt. Dots are segments and lines are moving "
    "averages."
)


def write_report(measured: Measured, path: Path, on_window_thread: OnWindowThread) -> None:
    """Write the report, in a worker.

    pyqtgraph only works on the window's thread, so the charts are drawn there, one at a time.
    """
    tables, memory = measured.tables, QBuffer()
    memory.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(memory)
    letter = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    pdf.setPageSize(QPageSize.PageSizeId.Letter if letter else QPageSize.PageSizeId.A4)
    pdf.setPageMargins(QMarginsF(*[MARGIN_MM] * 4))
    pdf.setResolution(DOTS_PER_INCH)
    pdf.setTitle(tables["speakers"]["recording"][0])
    pdf.setCreator(f"annotator {tables.provenance['annotator_version']}")
    with QPainter(pdf) as painter:
        page = QRectF(0, 0, pdf.width(), pdf.height())
        draw = partial(_draw_chart, painter, measured.speakers, on_window_thread)
        _draw_page(painter, page, measured, draw)
        _draw_coding(painter, page, measured, draw, pdf.newPage)
    write_bytes(path, bytes(memory.data().data()))


def _draw_page(painter: QPainter, page: QRectF, measured: Measured, draw: Draw) -> None:
    tables, width = measured.tables, page.width()
    title = f"Session report: {isolated(tables['speakers']['recording'][0])}"
    _pen(painter, 22, bold=True).write(QRectF(0, 0, width, 30), title, LIGHT.text)
    _pen(painter, 11).write(QRectF(0, 32, width, 18), _overview(measured), LIGHT.muted)
    top = _draw_speakers(painter, 62, width, measured) + 22

    height = (page.height() - FOOT_HEIGHT - top) / 4
    boxes = [QRectF(0, top + line * height, width, height - 14) for line in range(3)]
    boxes += [QRectF(left, top + 3 * height, width / 2, height - 14) for left in (0, width / 2)]
    voices = [chart for chart in measured.charts.values() if not chart.rows]
    for chart, box in zip(voices, boxes, strict=True):
        draw(chart, box)

    used = tables.provenance
    made = f"Made with annotator {used['annotator_version']} and Praat {used['praat_version']}."
    _pen(painter, 9).write(QRectF(0, page.height() - 14, width, 14), made, LIGHT.muted)
    foot = QRectF(0, page.height() - FOOT_HEIGHT, width, FOOT_HEIGHT - 14)
    text = "\n".join(filter(None, [EXPLANATION, " ".join(tables.warnings)]))
    painter.drawText(foot, Qt.TextFlag.TextWordWrap, text)


def _draw_coding(
    painter: QPainter, page: QRectF, measured: Measured, draw: Draw, new_page: Callable[[], object]
) -> None:
    names = ", ".join(filter(None, coders(measured.session.annotation))) if measured.session else ""
    top = page.height()
    for chart in filter(None, map(measured.charts.get, (CODES, RATINGS))):
        row_height = CODE_ROW_HEIGHT * (1 if chart.title == CODES else 2)
        for part in in_parts(chart, MOST_ROWS * CODE_ROW_HEIGHT // row_height):
            height = len(part.rows) * row_height + 28
            if top + 28 + height > page.height():
                new_page()
                top = 0
            title = f"{chart.title} by {isolated(names)}" if names else chart.title
            _pen(painter, 15, bold=True).write(QRectF(0, top, page.width(), 24), title, LIGHT.text)
            draw(part, QRectF(0, top + 28, page.width(), height))
            top += height + 52


def _draw_chart(
    painter: QPainter,
    slots: Mapping[str, int],
    on_window_thread: OnWindowThread,
    chart: Chart,
    box: QRectF,
) -> None:
    box = box.adjusted(-INSET, 0, 0, 0)  # so that the chart's words start at the margin
    picture = on_window_thread(partial(chart_picture, chart, slots, box.size().toSize()))
    painter.save()
    painter.translate(box.topLeft())
    # Qt scales a picture from the screen's resolution to the page's. Undo that.
    painter.scale(picture.logicalDpiX() / DOTS_PER_INCH, picture.logicalDpiY() / DOTS_PER_INCH)
    painter.drawPicture(0, 0, picture)
    painter.restore()


def _overview(measured: Measured) -> str:
    tables = measured.tables
    speakers = tables["speakers"]
    checked = sum(
        share * (fraction or 0)
        for share, fraction in zip(
            speakers["talk_share"], speakers["checked_fraction"], strict=True
        )
    )
    silences = counted(sum(tables["silences"]["long"]), "silence")
    return (
        f"{measured.scope}  ·  {silences} of 3 s or more  ·  "
        f"{checked:.0%} of the speech checked by a person"
    )


def _draw_speakers(painter: QPainter, top: float, width: float, measured: Measured) -> float:
    """Draw the table of speakers, which is the charts' legend too, and return where it ends."""
    table, metrics = measured.tables["speakers"], _pen(painter, 10).painter.fontMetrics()
    headings = [metrics.horizontalAdvance(heading) for heading in FIGURES]
    gap = max((width - NAME_WIDTH - sum(headings)) / len(FIGURES), HEADING_GAP)
    cells = [each + gap for each in headings]
    lefts = list(accumulate(cells, initial=width - sum(cells)))
    height = min(ROW_HEIGHT, 13 * ROW_HEIGHT / (len(measured.speakers) + 1))

    def draw_row(top: float, texts: Iterable[str], size: int, colour: str) -> None:
        for at, text in enumerate(texts):
            _pen(painter, size).write(
                QRectF(lefts[at], top, cells[at], height), text, colour, RIGHT
            )
        painter.setPen(QColor(LIGHT.line))
        painter.drawLine(QLineF(0, top + height, width, top + height))

    draw_row(top, FIGURES, 10, LIGHT.muted)
    for name, slot in measured.speakers.items():
        top, index = top + height, list(table["speaker"]).index(name)
        values = [(table[column][index], form) for column, form in FIGURES.values()]
        draw_row(
            top, ["–" if value is None else form(value) for value, form in values], 12, LIGHT.text
        )
        draw_key(painter, QRectF(0, top, lefts[0], height), name, slot, LIGHT)
    return top + height


def _pen(painter: QPainter, size: int, *, bold: bool = False) -> Pen:
    """Set the painter's font, with its size in pixels, and return a pen that writes in it."""
    font = painter.font()
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    painter.setFont(font)
    return Pen(painter)
