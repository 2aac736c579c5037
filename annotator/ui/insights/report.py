"""A session on one page. It describes; it does not diagnose or grade anyone."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPageSize, QPainter, QPdfWriter, QPen

from annotator.measures.tables import Tables
from annotator.model.spans import clock
from annotator.safe_write import write_bytes
from annotator.ui.insights.charts import charts, names, scope_text
from annotator.ui.insights.drawing import Align, draw_chart, draw_key, write
from annotator.ui.theme import LIGHT
from annotator.ui.wording import counted, isolated

DOTS_PER_INCH = 96
MARGIN_MM = 15
ROW_HEIGHT = 20
NAME_WIDTH = 130
FOOT_HEIGHT = 92
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "Talk time": ("talk_time_s", clock),
    "Share": ("talk_share", "{:.0%}".format),
    "Turns": ("turns", str),
    "Median turn": ("turn_median_s", "{:.1f} s".format),
    "Median latency": ("latency_median_s", "{:.2f} s".format),
    "Backchannels": ("backchannels", str),
    "Median pitch": ("f0_median_hz", "{:.0f} Hz".format),
}
EXPLANATION = (
    "This page describes who spoke when and how the voices sounded. It is not a diagnosis, and "
    "does not grade anyone. Latency is the time from the end of one turn to the start of the next, "
    "negative where they overlap. A backchannel is a short response that does not take the floor. "
    "Vocal arousal combines pitch, loudness and brightness, relative to that person in this "
    "session; it does not tell which emotion is felt. Dots are segments and lines are moving "
    "averages."
)


def write_report(tables: Tables, path: Path) -> None:
    """Qt allows painting a PDF outside the window's thread, so a job may call this."""
    memory = QBuffer()
    memory.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(memory)
    letter = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    pdf.setPageSize(QPageSize.PageSizeId.Letter if letter else QPageSize.PageSizeId.A4)
    pdf.setPageMargins(QMarginsF(*[MARGIN_MM] * 4))
    pdf.setResolution(DOTS_PER_INCH)
    pdf.setTitle(tables["speakers"]["recording"][0])
    pdf.setCreator(f"annotator {tables.provenance['annotator_version']}")
    with QPainter(pdf) as painter:
        _draw_page(painter, QRectF(0, 0, pdf.width(), pdf.height()), tables)
    write_bytes(path, bytes(memory.data().data()))


def _draw_page(painter: QPainter, page: QRectF, tables: Tables) -> None:
    width = page.width()
    title = f"Session report: {isolated(tables['speakers']['recording'][0])}"
    write(painter, QRectF(0, 0, width, 30), title, LIGHT.text, 22, bold=True)
    write(painter, QRectF(0, 32, width, 18), _overview(tables), LIGHT.muted, 11)
    top = _draw_speakers(painter, 62, width, tables) + 12

    *over_time, turns, latencies = charts(tables)
    height = (page.height() - FOOT_HEIGHT - top) / (len(over_time) + 1)
    for chart in over_time:
        draw_chart(painter, QRectF(0, top, width, height - 8), chart, LIGHT)
        top += height
    for left, chart in (0, turns), (width / 2, latencies):
        draw_chart(painter, QRectF(left, top, width / 2, height - 8), chart, LIGHT)

    used = tables.provenance
    made = f"Made with annotator {used['annotator_version']} and Praat {used['praat_version']}."
    write(painter, QRectF(0, page.height() - 14, width, 14), made, LIGHT.muted, 9)
    foot = QRectF(0, page.height() - FOOT_HEIGHT, width, FOOT_HEIGHT - 14)
    text = "\n".join(filter(None, [EXPLANATION, " ".join(tables.warnings)]))
    painter.drawText(foot, Qt.TextFlag.TextWordWrap, text)


def _overview(tables: Tables) -> str:
    speakers = tables["speakers"]
    checked = sum(
        share * (fraction or 0)
        for share, fraction in zip(
            speakers["talk_share"], speakers["checked_fraction"], strict=True
        )
    )
    silences = counted(sum(tables["silences"]["long"]), "silence")
    return (
        f"{scope_text(tables)}  ·  {silences} of 3 s or more  ·  "
        f"{checked:.0%} of the speech checked by a person"
    )


def _draw_speakers(painter: QPainter, top: float, width: float, tables: Tables) -> float:
    """Returns where the table ends."""
    speakers, cell = tables["speakers"], (width - NAME_WIDTH) / len(FIGURES)
    height = min(ROW_HEIGHT, 13 * ROW_HEIGHT / (len(names(tables)) + 1))
    rows = [list(FIGURES)] + [
        [
            "–" if speakers[column][index] is None else form(speakers[column][index])
            for column, form in FIGURES.values()
        ]
        for index in range(len(names(tables)))
    ]
    for index, texts in enumerate(rows):
        if index:
            name, colour = names(tables)[index - 1], LIGHT.speaker(index - 1)
            draw_key(painter, QRectF(0, top, NAME_WIDTH, height), name, colour, LIGHT)
        for at, text in enumerate(texts):
            box = QRectF(NAME_WIDTH + at * cell, top, cell, height)
            look = (LIGHT.text, 12) if index else (LIGHT.muted, 10)
            write(painter, box, text, *look, Align.AlignRight)
        top += height
        painter.setPen(QPen(QColor(LIGHT.line), 1))
        painter.drawLine(QPointF(0, top), QPointF(width, top))
    return top
