"""The legend of the segments' looks."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from annotator.model.annotation import Segment, Tier
from annotator.ui import theme
from annotator.ui.timeline.axis import GUTTER, Axis
from annotator.ui.timeline.lanes import LaneRow
from annotator.ui.timeline.rows import Frame


class Legend(QWidget):
    """What the segments' looks mean, drawn by the code that draws the segments."""

    SAMPLES = (
        ("found", Segment(0, 1)),
        ("doubtful", Segment(0, 1, confidence=0.0)),
        ("checked", Segment(0, 1, checked=True)),
        ("overlap", None),
    )
    SWATCH = 30

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = sum(metrics.horizontalAdvance(word) + self.SWATCH + 22 for word, _ in self.SAMPLES)
        return QSize(width, 24)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            frame = Frame(painter, Axis(0, 1, self.SWATCH, self.devicePixelRatioF()), colours)
            painter.translate(-GUTTER, 0)
            for word, segment in self.SAMPLES:
                if segment:
                    lane = LaneRow(Tier("", segments=(segment,)), 0, colours.speaker(0))
                    lane.height = self.height()
                    lane.paint(frame)
                else:
                    bar = frame.axis.band(self.height() // 2 - 2, 4)
                    painter.fillRect(bar, QColor(colours.text))
                width = self.fontMetrics().horizontalAdvance(word) + 16
                box = QRectF(GUTTER + self.SWATCH + 6, 0, width, self.height())
                frame.write(box, word, colours.muted)
                painter.translate(self.SWATCH + 6 + width, 0)
